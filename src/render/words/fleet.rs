//! What a scan of many jobs found.

use super::{Words, plural};
use crate::profile::JobStatus;
use crate::render::language::tr;
use crate::render::units::number;
use crate::report::compare::Verdict;
use crate::report::fleet::{Fleet, FleetJob, Health};
use crate::stats::total;

impl Words {
    /// How many jobs are skewed, and what fixing them would have saved.
    pub fn fleet(self, fleet: &Fleet) -> String {
        let count = |health| fleet.jobs.iter().filter(|job| job.health == health).count();
        let (jobs, skewed) = (fleet.jobs.len(), count(Health::Skewed));
        let runs: usize = fleet.jobs.iter().map(|job| job.runs.len()).sum();
        let [jobs_s, runs_s] = [jobs, runs].map(|count| plural(count as u32));
        let won = fleet.recoverable();
        let wall_s = total(fleet.jobs.iter().filter_map(|job| job.wall_s));
        self.clauses([
            Some(tr!(
                self.lang,
                "Skew in {skewed} of {jobs} job{jobs_s} ({runs} run{runs_s})",
                "{jobs} 个作业（{runs} 次运行）中有 {skewed} 个存在数据倾斜"
            )),
            wall_s.filter(|_| won.wall_s > 0.0).map(|it| self.duration(it)).map(|all| {
                let saved = self.duration(won.wall_s);
                tr!(
                    self.lang,
                    "fixing it would save about {saved} of {all}",
                    "修复后预计可从 {all} 中节省 {saved}"
                )
            }),
            (won.billed_core_min() >= 0.005).then(|| number(won.billed_core_min())).map(|saved| {
                tr!(self.lang, "it would save about {saved} CoreMin", "约可节省 {saved} CoreMin")
            }),
        ])
    }

    /// What the count of jobs leaves out or cannot vouch for. Empty if there is nothing.
    pub fn fleet_remainder(self, fleet: &Fleet, skipped: usize) -> String {
        let unknown = fleet.jobs.iter().filter(|job| job.health == Health::Unknown).count();
        let latest = |status| {
            let runs = fleet.jobs.iter().filter_map(|job| job.runs.last());
            runs.filter(|run| run.status == status).count()
        };
        let counts = [
            (
                latest(JobStatus::Failed),
                self.pick("jobs whose last run failed", "最近一次运行失败的作业"),
            ),
            (latest(JobStatus::Running), self.pick("jobs that have not ended", "尚未结束的作业")),
            (unknown, self.pick("jobs that cannot be judged", "无法判断的作业")),
            (fleet.unreadable.len(), self.pick("unreadable files", "无法读取的文件")),
            (fleet.duplicates, self.pick("duplicates", "重复的导出")),
            (skipped, self.pick("other files skipped", "跳过的其他文件")),
        ];
        self.clauses(counts.map(|(count, what)| {
            (count > 0).then(|| tr!(self.lang, "{what}: {count}", "{what}：{count}"))
        }))
    }

    /// The last run beside the earlier ones: `35% longer`, or a word where the change is noise.
    pub fn trend(self, job: &FleetJob) -> String {
        match job.trend.and_then(|trend| trend.verdict.zip(trend.percent)) {
            Some((Verdict::Unchanged, _)) => self.pick("steady", "持平").to_owned(),
            Some((Verdict::Regressed, percent)) => {
                tr!(self.lang, "{percent:.0}% longer", "慢 {percent:.0}%")
            }
            Some((Verdict::Improved, percent)) => {
                tr!(self.lang, "{less:.0}% shorter", "快 {less:.0}%", less = -percent)
            }
            None => "-".to_owned(),
        }
    }

    /// The job's latest skew, its remedy, and whether it is still there.
    pub fn latest_skew(self, job: &FleetJob) -> Option<String> {
        let finding = job.latest_skewed()?.finding.as_ref()?;
        let (cause, stage) = (finding.cause.name(), self.stage(&finding.stage));
        let runs = job.runs.len();
        let skewed = job.runs.iter().filter(|run| run.health == Health::Skewed).count();
        Some(self.clauses([
            Some(
                match finding.key.as_ref().filter(|key| !key.is_empty()).map(|key| key.join(", ")) {
                    Some(key) => tr!(
                        self.lang,
                        "{cause} in {stage} on {key}",
                        "{stage} 存在 {cause}，键为 {key}"
                    ),
                    None => tr!(self.lang, "{cause} in {stage}", "{stage} 存在 {cause}"),
                },
            ),
            (skewed < runs).then(|| {
                tr!(self.lang, "in {skewed} of {runs} runs", "{runs} 次运行中出现 {skewed} 次")
            }),
            match job.health {
                Health::Skewed => finding.remedy.map(|remedy| {
                    let remedy = remedy.name();
                    match finding.condition.map(|condition| self.condition(condition)) {
                        Some(condition) => {
                            tr!(self.lang, "try {remedy} {condition}", "{condition}，可用 {remedy}")
                        }
                        None => tr!(self.lang, "try {remedy}", "可用 {remedy}"),
                    }
                }),
                _ => Some(self.pick("gone in the last run", "最近一次已消失").to_owned()),
            },
        ]))
    }
}
