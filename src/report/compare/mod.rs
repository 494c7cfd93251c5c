//! What changed between two runs.

mod baseline;
mod change;
mod findings;
mod identity;
mod input;
mod key;
mod lineage;
mod matching;
mod pairing;
mod planned;
mod prediction;
mod recognise;
mod route;

pub(super) use baseline::latest_before;
pub use change::{Change, Verdict};
pub use findings::{Fate, FindingChange};
pub use prediction::{Applied, KnownFrom, Prediction};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Job, Report, SCHEMA_VERSION, StageReport};

use crate::remedy::RemedyId;
use crate::{Message, say};

/// What `unskew compare --format json` prints.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Comparison {
    /// The version of this JSON format.
    pub schema_version: u32,
    /// By the job's time, or without times by its findings, or by what a plan does with them.
    pub verdict: Verdict,
    /// The earlier run.
    pub before: Job,
    /// The later run.
    pub after: Job,
    /// The time from start to end.
    pub wall_s: Change,
    /// Task time multiplied by reserved cores, in minutes.
    pub core_min: Change,
    /// The cores held, multiplied by the time, where both runs pay for those.
    #[serde(default)]
    pub held_core_min: Option<Change>,
    /// Task time multiplied by memory, in gigabyte-minutes.
    pub gb_min: Change,
    /// New findings first, then those that remain, then the fixed ones.
    pub findings: Vec<FindingChange>,
    /// The promised saving of the remedy that was applied, beside the real one.
    pub prediction: Option<Prediction>,
    /// What limits the comparison.
    pub notes: Vec<Note>,
    /// The largest changes of time first.
    pub stages: Vec<StagePair>,
}

/// A stage of the earlier run with the one that does its work in the later run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StagePair {
    /// Null on the side that lacks the stage.
    pub before: Option<String>,
    /// The stage's id in the later run.
    pub after: Option<String>,
    /// The query of `before`.
    pub before_query: Option<String>,
    /// The query of `after`.
    pub after_query: Option<String>,
    /// The time from start to end.
    pub wall_s: Change,
    /// The slowest task's time.
    pub slowest_s: Change,
    /// The largest task's data over the mean.
    pub imbalance: Change,
    /// Task time multiplied by reserved cores, in minutes.
    pub core_min: Change,
}

/// Something that limits a comparison.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Note {
    /// The runs have too little in common to be one job.
    DifferentJobs,
    /// The runs read clearly different amounts of data.
    InputDiffers {
        /// The rows that the earlier run scanned.
        before_rows: f64,
        /// The rows that the later run scanned.
        after_rows: f64,
    },
    /// A run is cut off or partial, so its times are lower bounds and findings may be missing.
    Incomplete,
    /// A run has no times, so the verdict goes by the findings.
    Untimed,
    /// The later side is a plan that has not run, so only its shuffles are compared.
    PlanOnly,
    /// The skew or the time changed, but nothing shows by which remedy, so none is graded.
    RemedyUnknown,
    /// The earlier run's report has no estimate for the remedy that was applied.
    NotPredicted {
        /// That remedy.
        remedy: RemedyId,
    },
}

/// The run that has no times or sizes to compare.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message())]
pub enum Unmeasured {
    /// The earlier run.
    Before,
    /// The later run.
    After,
}

impl Unmeasured {
    /// What is wrong, in every language.
    pub fn message(&self) -> Message {
        say!("the export has no measurements to compare", "导出文件中没有实际运行的数据，无法比较")
    }
}

impl Comparison {
    /// Whether the later side is a plan that has not run.
    pub fn is_plan_only(&self) -> bool {
        self.notes.contains(&Note::PlanOnly)
    }

    /// Whether the runs look like different jobs. The verdict is then `unchanged`, and no finding is matched.
    pub fn is_unrelated(&self) -> bool {
        self.notes.contains(&Note::DifferentJobs) && !self.is_plan_only()
    }

    /// Whether a plan leaves it open if the skew is dealt with. The verdict is then `unchanged`.
    pub fn is_undecided(&self) -> bool {
        let any = |state| self.findings.iter().any(|change| change.is_resolved() == state);
        any(None) && !any(Some(false))
    }

    pub(crate) fn of(before: &Report, after: &Report, applied: &Applied) -> Self {
        let pairs = matching::pair_stages(before, after);
        let is_same_job = applied.vouches() || identity::is_same_job(before, after);
        let mut findings = findings::finding_changes(before, after, &pairs);
        findings.retain(|_| is_same_job);
        let wall_s = Change::of_seconds(before.job.wall_s, after.job.wall_s);
        let any =
            |fate| findings.iter().any(|change| change.status == fate && change.cause.is_skew());
        let by_findings = match (any(Fate::Fixed), any(Fate::New)) {
            (true, false) => Verdict::Improved,
            (false, true) => Verdict::Regressed,
            _ => Verdict::Unchanged,
        };
        let mut stages: Vec<StagePair> =
            pairs.iter().map(|&(before, after)| StagePair::of(before, after)).collect();
        let moved_s = |pair: &StagePair| {
            (pair.wall_s.before.unwrap_or(0.0) - pair.wall_s.after.unwrap_or(0.0)).abs()
        };
        stages.sort_by(|a, b| moved_s(b).total_cmp(&moved_s(a)));
        let mut notes = notes(before, after, wall_s, is_same_job);
        let is_changed =
            any(Fate::Fixed) || wall_s.verdict.is_some_and(|it| it != Verdict::Unchanged);
        let is_graded = wall_s.verdict.is_some() && is_same_job;
        let prediction = match is_graded.then(|| Prediction::of(before, after, &pairs, applied)) {
            Some(Ok(prediction)) => Some(prediction),
            Some(Err(Some(note))) if is_changed || note != Note::RemedyUnknown => {
                notes.push(note);
                None
            }
            _ => None,
        };
        let held = [before, after].map(|run| run.job.held_core_min);
        Self {
            held_core_min: held[0].and(held[1]).map(|_| Change::of_minutes(held[0], held[1])),
            schema_version: SCHEMA_VERSION,
            verdict: wall_s.verdict.filter(|_| is_same_job).unwrap_or(by_findings),
            before: before.job.clone(),
            after: after.job.clone(),
            wall_s,
            core_min: Change::of_minutes(before.job.core_min, after.job.core_min),
            gb_min: Change::of_minutes(before.job.gb_min, after.job.gb_min),
            prediction,
            notes,
            findings,
            stages,
        }
    }
}

impl StagePair {
    fn of(before: Option<&StageReport>, after: Option<&StageReport>) -> Self {
        let both = |figure: fn(&StageReport) -> Option<f64>,
                    change: fn(Option<f64>, Option<f64>) -> Change| {
            change(before.and_then(figure), after.and_then(figure))
        };
        Self {
            before: before.map(|stage| stage.id.clone()),
            after: after.map(|stage| stage.id.clone()),
            before_query: before.map(|stage| stage.query.clone()),
            after_query: after.map(|stage| stage.query.clone()),
            wall_s: both(|stage| stage.wall_s, Change::of_seconds),
            slowest_s: both(StageReport::slowest_s, Change::of_seconds),
            imbalance: both(StageReport::imbalance, |before, after| Change::of(before, after, 0.0)),
            core_min: both(|stage| stage.core_min, Change::of_minutes),
        }
    }
}

fn notes(before: &Report, after: &Report, wall_s: Change, is_same_job: bool) -> Vec<Note> {
    let notes = [
        (!is_same_job).then_some(Note::DifferentJobs),
        input::difference(before, after),
        (!(before.is_complete() && after.is_complete())).then_some(Note::Incomplete),
        wall_s.verdict.is_none().then_some(Note::Untimed),
    ];
    notes.into_iter().flatten().collect()
}
