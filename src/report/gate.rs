//! Reports held against a budget and a baseline.

use serde::Serialize;

use super::clean::clean;
use super::compare::{Change, Fate, Note, Verdict, latest_before};
use super::{
    Accepted, Budget, Comparison, Finding, Job, Report, SCHEMA_VERSION, Settings, SettingsError,
    StageRef, Warning,
};
use crate::Message;
use crate::profile::Caveat;

/// What `unskew check --format json` prints.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Gate {
    /// The version of this JSON format.
    pub schema_version: u32,
    /// The worst status of any file.
    pub status: Status,
    /// One for each run, in the order given.
    pub files: Vec<Checked>,
}

/// From best to worst: a breach is a fact, whatever else could not be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Every budget is met.
    Pass,
    /// The evidence is not enough to say.
    Error,
    /// There is a breach that is not accepted.
    Fail,
}

/// One run, held against the budget.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Checked {
    /// The file, as it was named.
    pub path: String,
    /// Whether it passed.
    pub status: Status,
    /// What a folder of baselines had for it. `None` without such a folder.
    pub baseline: Option<Baseline>,
    /// What is over the budget, accepted or not.
    pub breaches: Vec<Breach>,
    /// Why the evidence cannot carry a pass.
    pub doubts: Vec<Doubt>,
    /// Without its task samples. `None` if the file could not be read.
    pub report: Option<Report>,
}

/// A finding or a figure that the budget does not allow.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Breach {
    /// A position in the report's findings; `None` for a budget of the whole job.
    pub finding: Option<usize>,
    /// `None` where no budget allows any skew.
    pub limit: Option<Limit>,
    /// The reason for which it does not fail the check.
    pub accepted: Option<String>,
    /// How it differs from the baseline, if there is one.
    pub worse: Option<Worsening>,
}

/// What a folder of earlier runs had for one run.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Baseline {
    /// The latest earlier run of its job.
    Found {
        /// The file, as it was named.
        path: String,
    },
    /// No earlier run of its job, so every breach counts.
    Missing,
}

/// What got worse since the baseline.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Worsening {
    /// The baseline does not have the finding.
    New,
    /// The time that the finding loses.
    LostS(Change),
    /// Its slowest task over the typical one.
    Ratio(Change),
    /// The job's time.
    WallS(Change),
    /// The job's cost.
    CoreMin(Change),
}

/// A budget that was exceeded.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "budget", rename_all = "snake_case")]
pub enum Limit {
    /// The time that a stage loses to skew.
    MaxLostS {
        /// The budget.
        allowed: f64,
        /// The run's figure.
        measured: Option<f64>,
    },
    /// The slowest task's time over the typical one's.
    MaxRatio {
        /// The budget.
        allowed: f64,
        /// The run's figure.
        measured: Option<f64>,
    },
    /// The job's time.
    MaxWallS {
        /// The budget.
        allowed: f64,
        /// The run's figure.
        measured: f64,
    },
    /// The job's cost.
    MaxCoreMin {
        /// The budget.
        allowed: f64,
        /// The run's figure.
        measured: f64,
    },
}

/// Why a run cannot pass, although it may have no breach.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Doubt {
    /// The file could not be read.
    Unreadable {
        /// Why not.
        message: String,
    },
    /// The job failed or has not ended.
    FellShort {
        /// The job, with its status and its failure.
        job: Box<Job>,
    },
    /// The baseline is another job's, so it was not used.
    OtherJobsBaseline,
    /// The export has no times or sizes.
    Unmeasured,
    /// Part of the run is absent.
    Incomplete {
        /// What is absent.
        warning: Warning,
    },
    /// A long tail in an export without sizes.
    Undecided {
        /// The stage's query.
        query: String,
        /// The stage's id within its query.
        stage: String,
    },
    /// An accepted stage id has skew in several queries, and the reason may hold for only one.
    AmbiguousStage {
        /// The id as it was given.
        name: String,
        /// The stages that it could mean.
        choices: Vec<StageRef>,
    },
    /// The export lacks the figure that a budget limits.
    NoFigure {
        /// The budget's name.
        budget: &'static str,
    },
}

/// Why [`check`](crate::check) could not start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message())]
pub enum CheckError {
    /// The settings make no sense.
    Settings(#[from] SettingsError),
    /// The baseline is a plan without measurements.
    UnmeasuredBaseline,
}

impl CheckError {
    /// What is wrong, in every language.
    pub fn message(&self) -> Message {
        match self {
            Self::Settings(error) => error.message(),
            Self::UnmeasuredBaseline => super::Unmeasured::Before.message(),
        }
    }
}

impl Gate {
    pub(crate) fn of(
        runs: impl IntoIterator<Item = (String, Result<Report, String>)>,
        settings: &Settings,
        baseline: Option<&Report>,
    ) -> Result<Self, CheckError> {
        settings.validate()?;
        if baseline.is_some_and(|baseline| !baseline.is_measured()) {
            return Err(CheckError::UnmeasuredBaseline);
        }
        Ok(Self::each(runs, |name, report| Checked::of(name, report, settings, baseline)))
    }

    /// As [`check`](crate::check), but each run's baseline is the latest earlier run of its own job
    /// among the named reports of `history`. A run that has none is checked without one.
    pub fn with_history(
        runs: impl IntoIterator<Item = (String, Result<Report, String>)>,
        settings: &Settings,
        history: &[(String, Report)],
    ) -> Result<Self, CheckError> {
        settings.validate()?;
        Ok(Self::each(runs, |name, report| {
            let found = latest_before(&report, history);
            let baseline =
                found.map_or(Baseline::Missing, |(path, _)| Baseline::Found { path: clean(path) });
            let checked = Checked::of(name, report, settings, found.map(|(_, earlier)| earlier));
            Checked { baseline: Some(baseline), ..checked }
        }))
    }

    fn each(
        runs: impl IntoIterator<Item = (String, Result<Report, String>)>,
        check: impl Fn(&str, Report) -> Checked,
    ) -> Self {
        let check = |(name, report): (String, Result<Report, String>)| match report {
            Ok(report) => check(&name, report),
            Err(why) => Checked::unreadable(&name, &why),
        };
        let files: Vec<_> = runs.into_iter().map(check).collect();
        let status = files.iter().map(|file| file.status).max().unwrap_or(Status::Error);
        Self { schema_version: SCHEMA_VERSION, status, files }
    }
}

impl Checked {
    fn unreadable(path: &str, message: &str) -> Self {
        let doubts = vec![Doubt::Unreadable { message: clean(message) }];
        Self {
            path: clean(path),
            status: Status::Error,
            baseline: None,
            breaches: Vec::new(),
            doubts,
            report: None,
        }
    }

    /// With a baseline, only what got worse is a breach.
    fn of(path: &str, mut report: Report, settings: &Settings, baseline: Option<&Report>) -> Self {
        let mut since =
            baseline.map(|baseline| Comparison::of(baseline, &report, &Default::default()));
        let of_other_job = since.take_if(|since| since.notes.contains(&Note::DifferentJobs));
        let accepted: Vec<_> =
            settings.accept.iter().map(|accepted| (accepted, accepted.stages(&report))).collect();
        let mut breaches = skew_breaches(&report, settings.budget, &accepted, since.as_ref());
        let mut doubts = doubts(&report);
        doubts.extend(of_other_job.map(|_| Doubt::OtherJobsBaseline));
        doubts.extend(accepted.into_iter().filter_map(|(accepted, choices)| {
            let name = accepted.stage.as_deref().filter(|_| choices.len() > 1)?;
            Some(Doubt::AmbiguousStage { name: clean(name), choices })
        }));
        let mut job_budget = |budget,
                              allowed: Option<f64>,
                              measured: Option<f64>,
                              change: Option<Change>,
                              worse: fn(Change) -> Worsening,
                              limit: fn(f64, f64) -> Limit| {
            let got_worse = change
                .and_then(|change| change.verdict)
                .is_none_or(|verdict| verdict == Verdict::Regressed);
            match (allowed, measured) {
                (Some(allowed), Some(measured)) if measured > allowed && got_worse => {
                    breaches.push(Breach {
                        finding: None,
                        limit: Some(limit(allowed, measured)),
                        accepted: None,
                        worse: change.filter(|change| change.verdict.is_some()).map(worse),
                    });
                }
                (Some(_), None) => doubts.push(Doubt::NoFigure { budget }),
                _ => {}
            }
        };
        let (budget, job, since) = (settings.budget, &report.job, since.as_ref());
        job_budget(
            "max_wall_s",
            budget.max_wall_s,
            job.wall_s,
            since.map(|since| since.wall_s),
            Worsening::WallS,
            |allowed, measured| Limit::MaxWallS { allowed, measured },
        );
        job_budget(
            "max_core_min",
            budget.max_core_min,
            job.core_min,
            since.map(|since| since.core_min),
            Worsening::CoreMin,
            |allowed, measured| Limit::MaxCoreMin { allowed, measured },
        );

        let status = match () {
            () if breaches.iter().any(|breach| breach.accepted.is_none()) => Status::Fail,
            () if !doubts.is_empty() => Status::Error,
            () => Status::Pass,
        };
        report.stages.iter_mut().for_each(|stage| stage.sample = Vec::new());
        Self { path: clean(path), status, baseline: None, breaches, doubts, report: Some(report) }
    }

    /// The finding that a breach is about.
    pub fn finding(&self, breach: &Breach) -> Option<&Finding> {
        self.report.as_ref()?.findings.get(breach.finding?)
    }
}

fn skew_breaches(
    report: &Report,
    budget: Budget,
    accepted: &[(&Accepted, Vec<StageRef>)],
    since: Option<&Comparison>,
) -> Vec<Breach> {
    let breach = |(at, finding): (usize, &Finding)| {
        let worse = match since {
            Some(since) => Some(worsening(since, at)?),
            None => None,
        };
        let stage = finding.place.stage_ref();
        let accepted = accepted.iter().find(|(_, stages)| stages.contains(&stage));
        let limit = exceeded(budget, finding);
        (limit.is_some() || !budget.allows_skew()).then(|| Breach {
            finding: Some(at),
            limit,
            accepted: accepted.map(|(accepted, _)| clean(&accepted.reason)),
            worse,
        })
    };
    let findings = report.findings.iter().enumerate();
    findings.filter(|(_, finding)| finding.cause.is_skew()).filter_map(breach).collect()
}

/// How the later run's finding at this position got worse, if it did.
fn worsening(since: &Comparison, at: usize) -> Option<Worsening> {
    let change = since.findings.iter().find(|change| change.after_index == Some(at));
    let Some(change) = change.filter(|change| change.status != Fate::New) else {
        return Some(Worsening::New);
    };
    match (change.lost_s.verdict, change.ratio.verdict) {
        (Some(Verdict::Regressed), _) => Some(Worsening::LostS(change.lost_s)),
        (None, Some(Verdict::Regressed)) => Some(Worsening::Ratio(change.ratio)),
        _ => None,
    }
}

/// The limit that the finding is over. A figure that is unknown is not within its budget.
fn exceeded(budget: Budget, finding: &Finding) -> Option<Limit> {
    let over = |allowed: Option<f64>, measured: Option<f64>| {
        allowed.filter(|&allowed| measured.is_none_or(|measured| measured > allowed))
    };
    let (lost_s, ratio) = (finding.evidence.lost_s, finding.ratio());
    over(budget.max_lost_s, lost_s)
        .map(|allowed| Limit::MaxLostS { allowed, measured: lost_s })
        .or(over(budget.max_ratio, ratio)
            .map(|allowed| Limit::MaxRatio { allowed, measured: ratio }))
}

fn doubts(report: &Report) -> Vec<Doubt> {
    let status = report.job.status;
    let is_told =
        |warning: &Warning| status.fell_short() && *warning == Warning::Export(Caveat::Unfinished);
    let incomplete =
        report.warnings.iter().filter(|warning| warning.hides_evidence() && !is_told(warning));
    let undecided = report.findings.iter().filter(|finding| finding.is_undecided());
    (status.fell_short().then(|| Doubt::FellShort { job: report.job.clone().into() }).into_iter())
        .chain((!report.is_measured()).then_some(Doubt::Unmeasured))
        .chain(incomplete.map(|warning| Doubt::Incomplete { warning: warning.clone() }))
        .chain(undecided.map(|finding| Doubt::Undecided {
            query: finding.place.query.clone(),
            stage: finding.place.stage.clone(),
        }))
        .collect()
}
