//! What a reader of the table of stages could take wrongly.

use super::Words;
use crate::diagnose::is_costly;
use crate::profile::ExportKind;
use crate::render::language::tr;
use crate::render::units::factor;
use crate::report::{Report, StageReport};
use crate::stats::largest;

/// From twice the mean, a stage looks skewed to someone who reads the table.
const LOOKS_SKEWED: f64 = 2.0;

impl Words {
    /// The heading of the stages' names. The rows of a storage listing are tables or databases.
    pub fn stage_title(self, report: &Report) -> String {
        let stage = match report.job.layout {
            ExportKind::StorageListing => self.pick("name", "名称"),
            _ => self.stage_noun(),
        };
        match report.queries.len() {
            0 | 1 => stage.to_owned(),
            _ => tr!(self.lang, "query/{stage}", "查询/{stage}"),
        }
    }

    /// The heading of [`StageReport::imbalance`], which goes by bytes where a stage has no rows.
    pub fn imbalance_title(self, stages: &[&StageReport]) -> &'static str {
        let by_rows =
            |stage: &&StageReport| stage.rows.as_ref().is_some_and(|it| it.max_over_mean.is_some());
        let mut measured = stages.iter().copied().filter(|stage| stage.imbalance().is_some());
        match (measured.clone().all(|it| by_rows(&it)), measured.any(|it| by_rows(&it))) {
            (true, _) => self.pick("max/mean rows", "行数 最大/平均"),
            (false, false) => self.pick("max/mean bytes", "字节数 最大/平均"),
            (false, true) => self.pick("max/mean data", "数据量 最大/平均"),
        }
    }

    /// The heading of the stages' own cost, which is less than that of the cores that a job holds.
    pub fn used_unit(self, report: &Report) -> &'static str {
        match report.job.held_core_min {
            Some(_) => self.pick("used CoreMin", "实际 CoreMin"),
            None => self.cost_unit(),
        }
    }

    pub fn used_cost_note(self, report: &Report) -> Option<String> {
        report.job.held_core_min.map(|_| {
            tr!(
                self.lang,
                "Used CoreMin counts only running tasks; held CoreMin counts idle cores too.",
                "实际 CoreMin 只算任务运行的时间；占用 CoreMin 还包括空闲的核。"
            )
        })
    }

    /// Why stages that look skewed have no finding. `stages` are those without one.
    pub fn harmless_note(self, report: &Report, stages: &[&StageReport]) -> Option<String> {
        let (lang, stage, task) = (self.lang, self.stage_noun(), self.task());
        let uneven = || stages.iter().filter(|it| it.imbalance() >= Some(LOOKS_SKEWED));
        let times = factor(largest(uneven().filter_map(|it| it.imbalance()))?);
        let wait_s = |it: &&StageReport| {
            let times = it.duration_s.as_ref()?;
            Some(times.max? - times.median.or(times.mean).unwrap_or(0.0))
        };
        let waits: Option<Vec<f64>> = uneven().map(wait_s).collect();
        let longest =
            waits.and_then(largest).filter(|&s| s > 0.0 && !is_costly(s, report.job.wall_s));
        let which = match report.findings.is_empty() {
            true => tr!(
                lang,
                "The uneven {stage}s (up to {times})",
                "表中数据不均的{stage}（最高 {times}）"
            ),
            false => tr!(
                lang,
                "The other uneven {stage}s (up to {times})",
                "表中其他数据不均的{stage}（最高 {times}）"
            ),
        };
        Some(match longest.map(|seconds| self.duration(seconds)) {
            Some(time) => tr!(
                lang,
                "{which} have tails too short to matter: none waits more than {time} for its slowest {task}.",
                "{which}长尾都很短，可以忽略：最慢的{task}最多只多跑了 {time}。"
            ),
            None => tr!(
                lang,
                "{which} are too small, or cost too little time, to be reported.",
                "{which}数据量小或对耗时影响不大，因此不算问题。"
            ),
        })
    }
}
