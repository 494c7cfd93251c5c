//! Stages that are slow but even.

use super::Words;
use crate::render::language::tr;
use crate::render::units::{bytes, factor, percent};
use crate::report::{Advice, Bottleneck, BottleneckKind, Load};
use crate::stats::{Measure, ratio};

impl Words {
    /// `slow[few_tasks]`.
    pub fn bottleneck_label(self, bottleneck: &Bottleneck) -> String {
        format!("{}[{}]", self.pick("slow", "耗时"), bottleneck.kind.name())
    }

    pub fn bottleneck_headline(self, bottleneck: &Bottleneck) -> String {
        let (stage, time) = (self.stage(&bottleneck.stage), self.duration(bottleneck.load.wall_s));
        let share = (bottleneck.job_share.map(percent))
            .map(|share| tr!(self.lang, " ({share} of the job)", "（占作业的 {share}）"))
            .unwrap_or_default();
        let why = match bottleneck.kind {
            BottleneckKind::FewTasks => self.pick("too little runs at once", "并行度不足"),
            BottleneckKind::RowExplosion => self.pick("its rows multiply", "数据膨胀"),
            BottleneckKind::SmallFiles => {
                self.pick("probably many small files", "很可能是小文件过多")
            }
            BottleneckKind::SlowRows => self.pick("each row takes long", "单行处理慢"),
        };
        tr!(self.lang, "{stage} takes {time}{share}: {why}", "{stage} 耗时 {time}{share}：{why}")
    }

    /// Its figures, and then what to try.
    pub fn bottleneck_lines(self, bottleneck: &Bottleneck) -> [String; 2] {
        [self.load(bottleneck.kind, &bottleneck.load), self.advice(bottleneck)]
    }

    fn load(self, kind: BottleneckKind, load: &Load) -> String {
        let rows = |rows: f64| self.size(rows.round(), Measure::Rows);
        let sizes = [load.rows.map(rows), load.bytes.map(bytes)];
        let read = sizes.into_iter().flatten().collect::<Vec<_>>().join(self.pick(", ", "、"));
        let (tasks, task, time) = (self.tasks(load.tasks), self.task(), self.duration(load.task_s));
        let detail = match kind {
            BottleneckKind::FewTasks => (load.tasks > 1)
                .then(|| tr!(self.lang, "each took about {time}", "每个约耗时 {time}")),
            BottleneckKind::RowExplosion => {
                load.output_rows.zip(load.rows).and_then(|(out, read)| {
                    let (times, out) = (factor(ratio(out, read)?), rows(out));
                    Some(tr!(
                        self.lang,
                        "the output is {out}, {times} the input",
                        "输出 {out}，是输入的 {times}"
                    ))
                })
            }
            BottleneckKind::SmallFiles => (load.each(load.bytes).map(bytes))
                .map(|size| tr!(self.lang, "each read only {size}", "每个只读取 {size}")),
            BottleneckKind::SlowRows => {
                let by_rows = load.pace(load.rows).filter(|&pace| pace >= 1.0).map(rows);
                let pace = by_rows.or(load.pace(load.bytes).map(bytes));
                pace.map(|pace| {
                    tr!(
                        self.lang,
                        "a {task} gets through {pace} a second",
                        "每个{task}每秒处理 {pace}"
                    )
                })
            }
        };
        self.clauses([Some(tr!(self.lang, "{tasks} read {read}", "{tasks}读取了 {read}")), detail])
    }

    fn advice(self, bottleneck: &Bottleneck) -> String {
        let advice = match bottleneck.advice {
            Advice::SmallerSplits => self.pick(
                "use a smaller split size; a gzip file cannot be cut, and must be stored as several",
                "调小分片大小；gzip 文件无法切分，需存成多个文件",
            ),
            Advice::MorePartitions => self.pick(
                "shuffle into more partitions, which helps if the stage has a key with many values",
                "增加 Shuffle 分区数；该阶段的键取值足够多时才有效",
            ),
            Advice::AskForMore => self.pick(
                "raise the number of partitions where the job asks for it: in coalesce, repartition or the source's options",
                "在作业指定分区数的地方调大它：coalesce、repartition 或数据源的选项",
            ),
            Advice::DivideWork => self.pick(
                "the plan gathers all rows in one task; divide the work by a key, then combine the parts",
                "执行计划把所有数据汇集到一个任务；请按键分段计算后再合并",
            ),
            Advice::MoreSlots => self.pick(
                "the tasks work at an ordinary pace but wait their turn; give the job more cores, or read less",
                "任务处理速度正常，但需要排队；请增加核数，或减少读取的数据",
            ),
            Advice::CheckJoinKey => self.pick(
                "the join's key probably repeats on both sides; look for a missing condition in ON, or aggregate one side first",
                "JOIN 键很可能在两侧都有重复；请检查 ON 是否漏了条件，或先对一侧聚合",
            ),
            Advice::ExpandLess => self.pick(
                "look for a LATERAL VIEW, table function, CUBE or map join, and filter before it",
                "请查找 LATERAL VIEW、表函数、CUBE 或 MapJoin，并在它之前先过滤",
            ),
            Advice::CompactFiles => self.pick(
                "rewrite the input as fewer, larger files, and have its writer merge them",
                "把输入重写为少量大文件，并让上游写入时合并小文件",
            ),
            Advice::CheckRowCost => self.pick(
                "look for a UDF, regular expression, JSON parsing, remote call or join without an equality; filter before it, and compute it once",
                "请查找 UDF、正则表达式、JSON 解析、远程调用或非等值 JOIN；先过滤，并避免重复计算",
            ),
        };
        advice.to_owned()
    }
}
