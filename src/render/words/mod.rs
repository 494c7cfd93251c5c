//! The sentences that every format shares, in each language. They are plain text, to be escaped by
//! whichever format takes them.

mod bottleneck;
mod comparison;
pub(super) mod dbt;
mod elsewhere;
mod finding;
mod fleet;
mod full_segments;
mod gate;
mod next_step;
mod observation;
mod pasted;
mod place;
mod priority;
mod program;
mod query;
mod remedy;
mod salt;
mod shared;
mod stage_table;
mod status;
pub(super) mod storage;
mod warning;

use super::language::tr;
use super::{Lang, units};
use crate::dialect::Terms;
use crate::page::Translated;
use crate::profile::{Caveat, Engine, ExportKind, OperatorKind};
use crate::report::{Job, Report, Warning};
use crate::stats::Measure;

#[derive(Debug, Clone, Copy)]
pub struct Words {
    pub lang: Lang,
    pub engine: Engine,
}

impl Words {
    pub fn of(report: &Report, lang: Lang) -> Self {
        Self { lang, engine: report.job.engine }
    }

    /// For text that is about no one engine.
    pub fn general(lang: Lang) -> Self {
        Self { lang, engine: Engine::default() }
    }

    /// A fixed phrase in this language.
    pub fn pick(self, en: &'static str, zh: &'static str) -> &'static str {
        match self.lang {
            Lang::En => en,
            Lang::Zh => zh,
        }
    }

    fn say(self, text: Translated) -> &'static str {
        self.pick(text.en, text.zh)
    }

    pub fn terms(self) -> Terms {
        self.engine.dialect().terms()
    }

    /// What this engine's users call a task.
    pub fn task(self) -> &'static str {
        self.say(self.terms().task)
    }

    /// What they call a stage.
    pub fn stage_noun(self) -> &'static str {
        self.say(self.terms().stage)
    }

    /// `24 workers`.
    pub fn tasks(self, count: u32) -> String {
        let (task, s, count) = (self.task(), plural(count), self.exact(count.into()));
        tr!(self.lang, "{count} {task}{s}", "{count} 个{task}")
    }

    /// A bare number needs a word before it.
    pub fn stage(self, id: &str) -> String {
        if id.bytes().all(|byte| byte.is_ascii_digit()) {
            format!("Stage {id}")
        } else {
            id.to_owned()
        }
    }

    pub fn engine_name(self) -> &'static str {
        self.say(self.terms().engine)
    }

    pub fn cost_unit(self) -> &'static str {
        self.say(self.terms().cost_unit)
    }

    /// The name of the cost that is paid for: that of the cores held, or of those that tasks use.
    pub fn billed_unit(self, is_held: bool) -> &'static str {
        if is_held { self.pick("held CoreMin", "占用 CoreMin") } else { self.cost_unit() }
    }

    pub fn operator(self, kind: OperatorKind) -> &'static str {
        match kind {
            OperatorKind::Window => self.pick("window", "窗口函数"),
            OperatorKind::Join => self.pick("join", "JOIN"),
            OperatorKind::Aggregate => self.pick("aggregate", "聚合"),
            OperatorKind::Distinct => self.pick("distinct", "去重聚合"),
            OperatorKind::Scan => self.pick("scan", "扫描"),
            OperatorKind::Sort => self.pick("sort", "排序"),
            OperatorKind::Expand => self.pick("row expansion", "数据膨胀"),
            OperatorKind::Write => self.pick("write", "写入"),
        }
    }

    /// `16.5M rows`, `3.2 GB`.
    pub fn size(self, size: f64, measure: Measure) -> String {
        match measure {
            Measure::Bytes => units::bytes(size),
            _ if size == 1.0 => tr!(self.lang, "1 row", "1 行"),
            Measure::Rows | Measure::OutputRows => {
                tr!(self.lang, "{n} rows", "{n} 行", n = self.count(size))
            }
        }
    }

    /// The job's name, engine, time and cost, as far as they are known.
    pub fn job(self, job: &Job) -> String {
        let version =
            job.version.as_deref().map(|version| format!(" {version}")).unwrap_or_default();
        let (assumed, task) = (job.cores_assumed && self.terms().reserves_cores, self.task());
        let assumed = if assumed {
            tr!(self.lang, " (1 core assumed)", "（按每个{task} 1 核计）")
        } else {
            String::new()
        };
        let parts = [
            job.name.clone(),
            Some(format!("{}{version}", self.engine_name())),
            self.job_status(job).map(str::to_owned),
            job.wall_s.map(|it| self.duration(it)),
            job.billed_core_min().map(|cost| {
                let (cost, unit) = (units::cost(cost), self.cost_unit());
                match job.held_core_min {
                    Some(_) => {
                        tr!(self.lang, "{cost} held {unit}{assumed}", "占用 {cost} {unit}{assumed}")
                    }
                    None => format!("{cost} {unit}{assumed}"),
                }
            }),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }

    /// The one line for a report without skew.
    pub fn all_clear(self, report: &Report) -> String {
        let line = match report.job.layout {
            ExportKind::StageTable => self.pick(
                "A table of stages cannot show skew within one: paste the slow stage's workers too.",
                "Task 列表看不出 Task 内部有没有数据倾斜：请再粘贴慢 Task 的实例列表。",
            ),
            _ if !report.is_measured() => self.pick(
                "This export has no measurements, so it cannot show skew.",
                "该导出不含运行数据，无法判断是否存在数据倾斜。",
            ),
            _ if report.findings.iter().any(|finding| finding.is_undecided()) => self.pick(
                "There is a long tail, but this export cannot tell whether it is skew.",
                "存在长尾，但仅凭这份导出无法判断是不是数据倾斜。",
            ),
            _ if report.warnings.iter().any(|w| matches!(w, Warning::Export(Caveat::StorageHint { .. }))) => self.pick(
                "No skew in the shuffles, but a table may be stored unevenly: see the note below.",
                "Shuffle 没有数据倾斜，但可能存在存储倾斜：见下方说明。",
            ),
            _ if !report.is_complete() => self.pick(
                "No skew in the part of the run that this export shows.",
                "导出不完整，已有的部分没有数据倾斜。",
            ),
            _ if !report.findings.is_empty() => self.pick(
                "No data skew. Time was lost for another reason.",
                "没有数据倾斜，慢是其他原因造成的。",
            ),
            ExportKind::SummaryMetrics => self.pick(
                "No skew among the completed tasks of this stage.",
                "该 Stage 已完成的任务中没有数据倾斜。",
            ),
            ExportKind::StorageListing => self
                .pick("No skew: the data lies evenly enough.", "没有数据倾斜：数据分布足够均匀。"),
            _ => self.pick(
                "No skew: no stage loses time to uneven data.",
                "没有数据倾斜：未发现因数据不均造成的长尾。",
            ),
        };
        line.to_owned()
    }

    /// Joins clauses into one sentence.
    fn clauses(self, clauses: impl IntoIterator<Item = Option<String>>) -> String {
        clauses.into_iter().flatten().collect::<Vec<_>>().join(self.pick("; ", "；"))
    }
}

fn plural(count: u32) -> &'static str {
    if count == 1 { "" } else { "s" }
}
