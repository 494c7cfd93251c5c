//! What every format says in the same place.

use super::Words;
use crate::diagnose::Cause;
use crate::profile::Caveat;
use crate::remedy::Remedy;
use crate::render::Lang;
use crate::render::language::tr;
use crate::render::listed::Listed;
use crate::report::{Comparison, Finding, Place, Report, Warning};

impl Words {
    pub fn of_comparison(comparison: &Comparison, lang: Lang) -> Self {
        Self { lang, engine: comparison.before.engine }
    }

    /// The warnings that no finding has said already.
    pub fn warnings(self, report: &Report) -> Vec<String> {
        let repeated = |warning: &Warning| {
            *warning == Warning::Export(Caveat::OneSegmentView) && report.skew().next().is_some()
        };
        let fresh = report.warnings.iter().filter(|warning| !repeated(warning));
        fresh.map(|warning| self.warning(warning)).collect()
    }

    /// `window: probably NULL in 79% of rows`, for beside the marked SQL.
    pub fn mark(self, finding: &Finding) -> String {
        let operator = finding.place.kind().map_or("", |kind| self.operator(kind));
        format!("{operator}{}{}", self.pick(": ", "："), self.key_note(finding))
    }

    /// The further observations, and how far the link to the SQL can be trusted.
    pub fn remarks(self, report: &Report, finding: &Finding) -> Vec<String> {
        let headline = self.headline(report, finding);
        [self.origin(&finding.place, &headline), self.api_note(&finding.place)]
            .into_iter()
            .flatten()
            .chain(self.observations(finding))
            .chain(self.no_saving(report, finding))
            .chain(self.link_note(report, finding))
            .collect()
    }

    /// The remedy's note, with what it saves beside time and CoreMin.
    pub fn full_remedy_note(self, remedy: &Remedy) -> String {
        let others = remedy.saving.and_then(|saving| self.memory_change(&saving));
        self.clauses([Some(self.remedy_note(remedy)), others])
    }

    /// The first remedy in one line: its name, grade, idea and expected time.
    pub fn best_remedy(self, report: &Report, finding: &Finding) -> Option<String> {
        let remedy = *Listed::of(report, finding).remedies.first()?;
        let (name, grade) = (remedy.id.name(), self.grade(remedy.grade));
        let wall_s = report.wall_s_of(finding);
        let time =
            remedy.saving.zip(wall_s).map(|(saving, wall_s)| self.time_after(&saving, wall_s));
        let note = self.clauses([Some(self.remedy_note(remedy)), time]);
        Some(tr!(self.lang, "{name} ({grade}): {note}", "{name}（{grade}）：{note}"))
    }

    /// `job.sql:6`.
    pub fn location(self, report: &Report, place: &Place) -> Option<String> {
        let line = place.line().or(place.view().map(|view| view.line))?;
        Some(format!("{}:{line}", self.file_of(report, place)))
    }

    pub fn cause_title(self, cause: Cause) -> &'static str {
        match cause {
            Cause::HotKey => {
                self.pick("A few key values hold most rows", "少数热点值占了大部分数据")
            }
            Cause::NullKey => self.pick("NULL keys all go to one task", "大量 NULL 键集中到一处"),
            Cause::LowCardinality => {
                self.pick("The key has too few values", "键的取值太少（基数低）")
            }
            Cause::SinglePartition => {
                self.pick("One task does all the work", "全部数据汇到一处，没有并行")
            }
            Cause::JoinExplosion => self.pick("A join multiplies some rows", "JOIN 导致数据膨胀"),
            Cause::RowExplosion => self.pick("Some rows expand into many", "部分行展开后数据膨胀"),
            Cause::InputSkew => self.pick("The input splits are uneven", "输入分片不均"),
            Cause::StorageSkew => self.pick("The data is stored unevenly", "存储倾斜"),
            Cause::Straggler => {
                self.pick("A task is slow with ordinary data", "长尾，但数据量正常")
            }
            Cause::Retries => self.pick("Time went to failed attempts", "时间耗在失败重试上"),
        }
    }

    /// The name and engine of the job that was compared.
    pub fn compared_job(self, comparison: &Comparison) -> String {
        let name = comparison.after.name.as_ref().or(comparison.before.name.as_ref());
        name.map(|name| format!("{name} · ")).unwrap_or_default() + self.engine_name()
    }
}
