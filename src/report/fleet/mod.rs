//! Many runs, grouped into jobs and ranked by what fixing their skew would win back.

pub(super) mod name;
mod read;
mod record;
mod run;

pub use read::with_records;
pub use record::{Record, Unreadable};
pub(super) use run::fingerprint;
pub use run::{Health, Recoverable, RunSummary, TopFinding};

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SCHEMA_VERSION;
use super::compare::Change;
use crate::profile::Engine;
use crate::stats::{Coverage, lower_median, rounded, total};

/// What `unskew scan --format json` prints.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "record", rename = "fleet")]
pub struct Fleet {
    /// The version of this JSON format.
    pub schema_version: u32,
    /// Most to win back first.
    pub jobs: Vec<FleetJob>,
    /// Files that gave no run.
    pub unreadable: Vec<Unreadable>,
    /// Further exports of runs that are counted already.
    pub duplicates: usize,
}

/// The runs of one job.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FleetJob {
    /// What its runs are called, with `*` for the dates and ids in which they differ.
    pub name: String,
    /// The engine that ran it.
    pub engine: Engine,
    /// That of its latest run that was skewed or even. Never even if its last run failed or has not ended.
    pub health: Health,
    /// Summed over its runs.
    pub wall_s: Option<f64>,
    /// Task time multiplied by reserved cores, in minutes.
    pub core_min: Option<f64>,
    /// Summed over its runs; none once the skew has gone.
    pub recoverable: Recoverable,
    /// The time of its latest whole run against the median of the earlier ones.
    pub trend: Option<Change>,
    /// Oldest first; by path where the exports have no dates.
    pub runs: Vec<RunSummary>,
}

/// What jobs are ranked by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Ranking {
    /// The time that can be won back.
    #[default]
    Time,
    /// The CoreMin that can be won back, with that of idle held cores.
    CoreMin,
}

/// Tells the records that add something from those that repeat an earlier one.
#[derive(Default)]
pub struct Seen {
    runs: FxHashMap<String, Coverage>,
    unreadable: FxHashSet<Unreadable>,
}

impl Seen {
    /// A more detailed export of a known run adds something.
    pub fn adds(&mut self, record: &Record) -> bool {
        match record {
            Record::Unreadable(file) => self.unreadable.insert(file.clone()),
            Record::Run(run) if self.runs.get(&run.fingerprint) >= Some(&run.detail) => false,
            Record::Run(run) => {
                self.runs.insert(run.fingerprint.clone(), run.detail);
                true
            }
        }
    }
}

impl Fleet {
    /// Groups the runs into jobs, counting each run once, and ranks the jobs.
    pub fn of(records: impl IntoIterator<Item = Record>, ranking: Ranking) -> Self {
        let (mut seen, mut runs, mut unreadable) = (Seen::default(), BTreeMap::new(), Vec::new());
        let mut exports = 0;
        for record in records {
            exports += usize::from(matches!(record, Record::Run(_)));
            match record {
                _ if !seen.adds(&record) => {}
                Record::Run(run) => drop(runs.insert(run.fingerprint.clone(), *run)),
                Record::Unreadable(file) => unreadable.push(file),
            }
        }
        let mut groups: FxHashMap<(Engine, String), Vec<RunSummary>> = FxHashMap::default();
        for run in runs.into_values() {
            groups.entry((run.engine, name::pattern(&run))).or_default().push(run);
        }
        let mut jobs: Vec<FleetJob> = groups
            .into_iter()
            .map(|((engine, name), runs)| FleetJob::of(engine, name, runs))
            .collect();
        jobs.sort_by(|a, b| {
            let by_worth = b.worth(ranking).partial_cmp(&a.worth(ranking));
            by_worth.unwrap_or(std::cmp::Ordering::Equal).then_with(|| a.place().cmp(&b.place()))
        });
        let duplicates = exports - jobs.iter().map(|job| job.runs.len()).sum::<usize>();
        Self { schema_version: SCHEMA_VERSION, jobs, unreadable, duplicates }
    }

    /// The sum over all jobs.
    pub fn recoverable(&self) -> Recoverable {
        self.jobs.iter().map(|job| job.recoverable).sum()
    }
}

impl FleetJob {
    fn of(engine: Engine, pattern: String, mut runs: Vec<RunSummary>) -> Self {
        drop_earlier_copies(&mut runs);
        runs.sort_by(|a, b| {
            let [a_s, b_s] = [a, b].map(|run| run.started_at.unwrap_or(f64::MIN));
            a_s.total_cmp(&b_s).then_with(|| a.path.cmp(&b.path))
        });
        let fell_short = runs.last().is_some_and(|run| run.status.fell_short());
        let mut latest_first = runs.iter().rev().map(|run| run.health);
        let health = latest_first
            .find(|&health| health != Health::Unknown)
            .filter(|&health| health == Health::Skewed || !fell_short)
            .unwrap_or_default();
        let whole: Vec<f64> =
            runs.iter().filter(|run| run.complete).filter_map(|run| run.wall_s).collect();
        let trend = whole.split_last().and_then(|(&latest, earlier)| {
            Some(Change::of_seconds(Some(lower_median(earlier.iter().copied())?), Some(latest)))
        });
        let one_name = runs.iter().all(|run| name::of(run) == name::of(&runs[0]));
        let counted = runs.iter().filter(|_| health == Health::Skewed);
        Self {
            name: if one_name { name::of(&runs[0]).to_owned() } else { pattern },
            engine,
            health,
            wall_s: total(runs.iter().filter_map(|run| run.wall_s)).map(rounded),
            core_min: total(runs.iter().filter_map(|run| run.core_min)).map(rounded),
            recoverable: counted.map(|run| run.recoverable).sum(),
            trend,
            runs,
        }
    }

    /// The run to look into: the latest that showed skew.
    pub fn latest_skewed(&self) -> Option<&RunSummary> {
        self.runs.iter().rfind(|run| run.health == Health::Skewed)
    }

    fn worth(&self, ranking: Ranking) -> (bool, [f64; 2], bool) {
        let (wall_s, core_min) = (self.recoverable.wall_s, self.recoverable.billed_core_min());
        let figures = match ranking {
            Ranking::Time => [wall_s, core_min],
            Ranking::CoreMin => [core_min, wall_s],
        };
        (self.health == Health::Skewed, figures, self.latest_skewed().is_some())
    }

    /// Orders jobs that are worth the same.
    fn place(&self) -> (&str, Option<&str>) {
        (&self.name, self.runs.first().map(|run| run.fingerprint.as_str()))
    }
}

/// A log that was copied while its job ran is part of any later copy.
fn drop_earlier_copies(runs: &mut Vec<RunSummary>) {
    let start = |run: &RunSummary| Some((run.run_id.clone()?, run.started_at?.to_bits()));
    let progress = |run: &RunSummary| (run.complete, run.wall_s.unwrap_or(0.0));
    let mut furthest = FxHashMap::default();
    for (start, run) in runs.iter().filter_map(|run| Some((start(run)?, run))) {
        let known = furthest.entry(start).or_insert(progress(run));
        if progress(run) > *known {
            *known = progress(run);
        }
    }
    runs.retain(|run| run.complete || start(run).is_none_or(|at| furthest[&at] <= progress(run)));
}
