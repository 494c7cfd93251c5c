//! Why a check passed or did not.

use super::Words;
use crate::render::Lang;
use crate::render::language::tr;
use crate::render::units::Unit;
use crate::report::{Baseline, Breach, Checked, Doubt, Gate, Limit, StageRef, Status, Worsening};

impl Words {
    pub fn of_checked(file: &Checked, lang: Lang) -> Self {
        file.report.as_ref().map_or(Self::general(lang), |report| Self::of(report, lang))
    }

    pub fn status(self, status: Status) -> &'static str {
        match status {
            Status::Pass => self.pick("pass", "通过"),
            Status::Fail => self.pick("fail", "未通过"),
            Status::Error => self.pick("error", "无法判断"),
        }
    }

    pub fn breach(self, file: &Checked, breach: &Breach) -> String {
        let finding = file.report.as_ref().zip(file.finding(breach));
        self.clauses([
            finding.map(|(report, finding)| {
                format!("{} {}", self.label(finding), self.headline(report, finding))
            }),
            finding.and_then(|(_, finding)| self.blame(finding)),
            breach.limit.map(|limit| self.limit(limit)),
            breach.worse.map(|worse| self.worsening(worse)),
            breach
                .accepted
                .as_ref()
                .map(|reason| tr!(self.lang, "accepted: {reason}", "已接受：{reason}")),
        ])
    }

    /// Which run of a folder the file was held against.
    pub fn baseline(self, file: &Checked) -> Option<String> {
        Some(match file.baseline.as_ref()? {
            Baseline::Found { path } => tr!(self.lang, "baseline: {path}", "基线：{path}"),
            Baseline::Missing => tr!(
                self.lang,
                "the folder has no earlier whole run of this job, so it was checked without a baseline",
                "目录中没有该作业更早的完整运行记录，已按无基线检查"
            ),
        })
    }

    fn worsening(self, worse: Worsening) -> String {
        let (what, change, unit): (_, _, Unit) = match worse {
            Worsening::New => return tr!(self.lang, "new since the baseline", "基线中没有此问题"),
            Worsening::LostS(change) => (self.pick("time lost", "损失时间"), change, Unit::Seconds),
            Worsening::Ratio(change) => (self.pick("ratio", "倾斜倍数"), change, Unit::Factor),
            Worsening::WallS(change) => (self.pick("job time", "作业耗时"), change, Unit::Seconds),
            Worsening::CoreMin(change) => (self.cost_unit(), change, Unit::Number),
        };
        let [before, after] =
            [change.before, change.after].map(|figure| self.or_dash(figure, unit));
        tr!(
            self.lang,
            "{what} grew from {before} in the baseline to {after}",
            "{what}从基线的 {before} 增至 {after}"
        )
    }

    fn limit(self, limit: Limit) -> String {
        let (what, allowed, measured, unit): (_, _, _, Unit) = match limit {
            Limit::MaxLostS { allowed, measured } => {
                (self.pick("time lost", "损失时间"), allowed, measured, Unit::Seconds)
            }
            Limit::MaxRatio { allowed, measured } => {
                (self.pick("ratio", "倾斜倍数"), allowed, measured, Unit::Factor)
            }
            Limit::MaxWallS { allowed, measured } => {
                (self.pick("job time", "作业耗时"), allowed, Some(measured), Unit::Seconds)
            }
            Limit::MaxCoreMin { allowed, measured } => {
                (self.cost_unit(), allowed, Some(measured), Unit::Number)
            }
        };
        let (measured, allowed) = (self.or_dash(measured, unit), self.figure(allowed, unit));
        tr!(
            self.lang,
            "{what} {measured} is over the budget of {allowed}",
            "{what} {measured} 超出预算 {allowed}"
        )
    }

    pub fn doubt(self, doubt: &Doubt) -> String {
        match doubt {
            Doubt::Unreadable { message } => message.clone(),
            Doubt::FellShort { job } => self.shortfall(job).unwrap_or_default(),
            Doubt::OtherJobsBaseline => tr!(
                self.lang,
                "the baseline was not used: its engine, name, tables or keys show that it is another job's",
                "未使用基线：从引擎、名称、表或键来看，它属于另一个作业"
            ),
            Doubt::Unmeasured => {
                tr!(self.lang, "the export has no measurements", "该导出不含运行数据")
            }
            Doubt::Incomplete { warning } => self.warning(warning),
            Doubt::Undecided { stage, .. } => tr!(
                self.lang,
                "{stage} has a long tail, and the export has no sizes to tell whether it is skew",
                "{stage} 存在长尾，但导出中没有数据量，无法判断是否为数据倾斜",
                stage = self.stage(stage)
            ),
            Doubt::AmbiguousStage { name, choices } => tr!(
                self.lang,
                "the accepted stage {name} has skew in several queries; name each that you accept: {choices}",
                "被接受的阶段 {name} 在多个查询中存在倾斜，请逐个指定：{choices}",
                choices = StageRef::list(choices)
            ),
            Doubt::NoFigure { budget } => tr!(
                self.lang,
                "the export lacks the figure that {budget} limits",
                "导出中没有 {budget} 所限制的指标"
            ),
        }
    }

    pub fn tally(self, gate: &Gate) -> String {
        let [passed, failed, undecided] = [Status::Pass, Status::Fail, Status::Error]
            .map(|status| gate.files.iter().filter(|file| file.status == status).count());
        tr!(
            self.lang,
            "{passed} passed, {failed} failed, {undecided} could not be judged",
            "{passed} 个通过，{failed} 个未通过，{undecided} 个无法判断"
        )
    }
}
