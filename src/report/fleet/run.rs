//! One run, cut down to what a ranking needs.

use std::collections::HashMap;
use std::iter::Sum;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash64;

use crate::diagnose::Cause;
use crate::profile::{Engine, ExportKind, JobStatus};
use crate::remedy::{Condition, RemedyId};
use crate::report::{Finding, Job, QueryReport, Report, clean};
use crate::stats::{Coverage, ratio, rounded};

/// One run, cut down to what a ranking needs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunSummary {
    /// The file, as it was named.
    pub path: String,
    /// The same for every export of this run, wherever it lies.
    pub fingerprint: String,
    /// The engine that ran it.
    pub engine: Engine,
    /// What people call the job.
    pub name: Option<String>,
    /// The engine's id of this one run.
    pub run_id: Option<String>,
    /// Seconds since the Unix epoch.
    pub started_at: Option<f64>,
    /// The time from start to end.
    pub wall_s: Option<f64>,
    /// Task time multiplied by reserved cores, in minutes.
    pub core_min: Option<f64>,
    /// The most that the export says about any stage.
    pub detail: Coverage,
    /// False if the job fell short or the export is partial, so that its figures are lower bounds.
    pub complete: bool,
    /// What had become of it when it was exported.
    #[serde(default)]
    pub status: JobStatus,
    /// Whether it has skew.
    pub health: Health,
    /// What fixing its skew would win back.
    pub recoverable: Recoverable,
    /// The costliest skew; without any, the costliest other finding.
    pub finding: Option<TopFinding>,
}

/// Whether a run has skew.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    /// It has a skew finding.
    Skewed,
    /// No skew, although there may be a straggler.
    Even,
    /// No skew was found, in an export that could have hidden it.
    #[default]
    Unknown,
}

/// What the best remedy for each skew finding should save. Skew without an estimate adds nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recoverable {
    /// The time saved.
    pub wall_s: f64,
    /// Negative where the remedies cost more than they save.
    pub core_min: f64,
    /// Reserved cores that would no longer sit idle. Not part of `core_min`.
    pub idle_core_min: f64,
}

/// A run's costliest finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TopFinding {
    /// The id of the stage's query.
    pub query: String,
    /// The stage's id within its query.
    pub stage: String,
    /// Why the stage is slow.
    pub cause: Cause,
    /// The key's expressions.
    pub key: Option<Vec<String>>,
    /// Its best remedy.
    pub remedy: Option<RemedyId>,
    /// What must be true for that remedy to help.
    #[serde(default)]
    pub condition: Option<Condition>,
}

impl RunSummary {
    /// Sums up the report of the export at `path`.
    pub fn of(path: &str, report: &Report) -> Self {
        let job = &report.job;
        let complete = report.is_complete();
        let decided = report.is_measured() && !report.findings.iter().any(Finding::is_undecided);
        let skew = report.skew().next();
        Self {
            path: clean(path),
            fingerprint: fingerprint(report),
            engine: job.engine,
            name: job.name.clone(),
            run_id: job.run_id.clone(),
            started_at: job.started_at,
            wall_s: job.wall_s,
            core_min: job.core_min,
            detail: report.stages.iter().map(|stage| stage.detail).max().unwrap_or_default(),
            complete,
            status: job.status,
            health: match skew {
                Some(_) => Health::Skewed,
                None if complete && decided => Health::Even,
                None => Health::Unknown,
            },
            recoverable: Recoverable::of(report),
            finding: skew.or(report.findings.first()).map(|finding| TopFinding {
                query: finding.place.query.clone(),
                stage: finding.place.stage.clone(),
                cause: finding.cause,
                key: finding.place.key.clone(),
                remedy: finding.remedies.first().map(|remedy| remedy.id),
                condition: finding.remedies.first().and_then(|remedy| remedy.condition),
            }),
        }
    }
}

/// A run's id and time are the same in its summary and its detail. The time is needed because one
/// id can cover several exports, as with the hourly slices of a log. Without an id, the figures tell.
pub(crate) fn fingerprint(report: &Report) -> String {
    let Job { engine, run_id, name, wall_s, .. } = &report.job;
    let facts = match run_id {
        Some(_) => serde_json::to_vec(&(engine, run_id, name, wall_s.map(f64::round))),
        None => {
            let stages = report.stages.iter();
            let stages: Vec<_> =
                stages.map(|s| (&s.id, &s.tables, &s.duration_s, &s.rows, &s.bytes)).collect();
            let findings: Vec<_> = report.findings.iter().map(Finding::ratio).collect();
            // Records that were saved without a status must keep their fingerprints.
            let Job { version, layout, started_at, core_min, cores_assumed, gb_min, .. } =
                &report.job;
            let job = Figures {
                engine,
                version,
                layout,
                name,
                run_id,
                started_at,
                wall_s,
                core_min,
                cores_assumed,
                gb_min,
            };
            serde_json::to_vec(&(job, stages, findings))
        }
    };
    format!("{:016x}", XxHash64::oneshot(0, &facts.expect("figures and strings")))
}

/// The fields of a [`Job`] that a fingerprint is made of, in a fixed order.
#[derive(Serialize)]
struct Figures<'a> {
    engine: &'a Engine,
    version: &'a Option<String>,
    layout: &'a ExportKind,
    name: &'a Option<String>,
    run_id: &'a Option<String>,
    started_at: &'a Option<f64>,
    wall_s: &'a Option<f64>,
    core_min: &'a Option<f64>,
    cores_assumed: &'a bool,
    gb_min: &'a Option<f64>,
}

impl Recoverable {
    /// The core-minutes that it takes off the bill.
    pub fn billed_core_min(&self) -> f64 {
        self.core_min + self.idle_core_min
    }

    /// Each saving was estimated alone, so their sum is held to what each query took.
    fn of<'a>(report: &'a Report) -> Self {
        let mut by_query = HashMap::<Option<&String>, Vec<Self>>::new();
        for finding in report.skew() {
            let query = Some(&finding.place.query).filter(|_| !finding.spans_queries());
            by_query.entry(query).or_default().push(Self::of_finding(finding));
        }
        let repeated: Self = by_query.remove(&None).into_iter().flatten().sum();
        let of_query = |query: &'a QueryReport| {
            Some(
                by_query
                    .remove(&Some(&query.id))?
                    .into_iter()
                    .sum::<Self>()
                    .at_most(query.wall_s, query.core_min),
            )
        };
        let sum: Self = report.queries.iter().filter_map(of_query).chain([repeated]).sum();
        // Where queries overlap, a second saved in one is less than a second of the job.
        let queries_s = report
            .queries
            .iter()
            .filter_map(|query| query.wall_s)
            .chain(report.omitted.wall_s)
            .sum();
        let share = report.job.wall_s.and_then(|wall_s| ratio(wall_s, queries_s));
        Self { wall_s: rounded(sum.wall_s * share.map_or(1.0, |share| share.min(1.0))), ..sum }
            .at_most(report.job.wall_s, report.job.core_min)
    }

    fn of_finding(finding: &Finding) -> Self {
        let saving = finding.remedies.iter().find_map(|remedy| remedy.saving).unwrap_or_default();
        // A range around zero is noise, which would add up over many runs.
        let is_clear = saving.core_min.low > 0.0 || saving.core_min.high < 0.0;
        let core_min = if is_clear { saving.core_min.expected } else { 0.0 };
        Self {
            wall_s: finding.recoverable_s.unwrap_or(0.0),
            core_min,
            idle_core_min: (saving.held_core_min.map(|held| held.expected - core_min))
                .or(saving.idle_core_min)
                .unwrap_or(0.0),
        }
    }

    fn at_most(self, wall_s: Option<f64>, core_min: Option<f64>) -> Self {
        Self {
            wall_s: self.wall_s.min(wall_s.unwrap_or(f64::MAX)),
            core_min: self.core_min.min(core_min.unwrap_or(f64::MAX)),
            ..self
        }
    }
}

impl Sum for Recoverable {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            wall_s: rounded(sum.wall_s + part.wall_s),
            core_min: rounded(sum.core_min + part.core_min),
            idle_core_min: rounded(sum.idle_core_min + part.idle_core_min),
        })
    }
}
