//! Stages that are slow but even.

use super::Words;
use crate::render::language::tr;
use crate::render::units::{bytes, factor, percent};
use crate::report::{Advice, Bottleneck, BottleneckKind, Load};
use crate::stats::{Measure, ratio};

impl Words {
    /// `slow[few_tasks]`.
    pub fn bottleneck_label(self, bottleneck: &Bottleneck) -> String {
        format!("{}[{}]", self.pick("slow", "瓶颈"), bottleneck.kind.name())
    }

    pub fn bottleneck_headline(self, bottleneck: &Bottleneck) -> String {
        let (stage, time) = (self.stage(&bottleneck.stage), self.duration(bottleneck.load.wall_s));
        let share = (bottleneck.job_share.map(percent))
            .map(|share| tr!(self.lang, " ({share} of the job)", "（占作业耗时的 {share}）"))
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
        let (lang, task, terms) = (self.lang, self.task(), self.terms());
        match bottleneck.advice {
            Advice::SmallerSplits => self.clauses([
                Some(tr!(lang, "use a smaller split size", "调小输入分片（split size）")),
                self.split_note(),
            ]),
            Advice::MorePartitions => tr!(
                lang,
                "shuffle into more partitions, which helps if the stage has a key with many values",
                "增加 Shuffle 后的{task}数；键的取值足够多时才有效"
            ),
            Advice::AskForMore => self.say(terms.more_tasks_note).to_owned(),
            Advice::DivideWork => tr!(
                lang,
                "the plan gathers all rows in one {task}; divide the work by a key, then combine the parts",
                "执行计划把所有数据汇到一个{task}；请按键分段计算，再合并"
            ),
            Advice::MoreSlots => tr!(
                lang,
                "the {task}s work at an ordinary pace but wait their turn; give the job more cores, or read less",
                "{task}处理速度正常，但在排队等资源；请增加计算资源，或少读数据"
            ),
            Advice::CheckJoinKey => tr!(
                lang,
                "the join's key probably repeats on both sides; look for a missing condition in ON, or aggregate one side first",
                "关联键很可能在两侧都有重复；请检查 ON 是否漏了条件，或先对一侧聚合"
            ),
            Advice::ExpandLess => tr!(
                lang,
                "look for {what}, and filter before it",
                "请排查 {what}，尽量先过滤再展开",
                what = self.say(terms.expanders)
            ),
            Advice::CompactFiles => tr!(
                lang,
                "rewrite the input as fewer, larger files, and have its writer merge them",
                "合并输入表的小文件，并让上游在写入时就合并"
            ),
            Advice::CheckRowCost => tr!(
                lang,
                "look for a UDF, regular expression, JSON parsing, remote call or join without an equality; filter before it, and compute it once",
                "请排查 UDF、正则表达式、JSON 解析、远程调用或非等值 JOIN；先过滤，并避免重复计算"
            ),
        }
    }
}
