//! Which stages cost time, why, and which operator and line of SQL are to blame.

pub(crate) mod bottleneck;
mod causes;
mod evidence;
mod full_segments;
mod group;
mod hot_values;
mod imbalance;
mod link;
mod memory;
mod rerun;
mod risk;
mod run;
mod signature;
mod threshold;
mod warm_up;

pub use causes::Cause;
pub use evidence::{Evidence, HotValue, Observation, TaskFacts};
pub(crate) use group::{Group, GroupId, Groups, Membership, QueryLosses, Rank};
pub(crate) use hot_values::HotValues;
pub use link::{Ambiguity, Basis, Elsewhere};
pub(crate) use link::{Blame, Linker};
pub(crate) use risk::{Exposure, exposures};
pub(crate) use run::Run;
pub(crate) use signature::Signature;
pub(crate) use threshold::is_costly;

use crate::profile::StageIndex;
use crate::stats::{Measure, ratio, rounded};
use imbalance::Suspect;

/// Why one stage is slow.
#[derive(Debug, Clone)]
pub(crate) struct Diagnosis {
    pub stage: StageIndex,
    pub cause: Cause,
    /// Positions in the stage's [`StageWork::partitions`](crate::stats::StageWork::partitions), slowest first.
    pub slow_partitions: Vec<usize>,
    pub evidence: Evidence,
    pub blame: Blame,
    /// What a probe counted, once [`Diagnosis::apply_keys`] has been given it.
    pub hot_values: Option<HotValues>,
}

/// Every imbalance of a query that is more than noise. [`Diagnosis::link`] completes each, and
/// [`Groups`] tells which of them add up to a finding.
pub(crate) fn diagnose(run: &Run) -> Vec<Diagnosis> {
    let replayed = causes::retries::worth_replaying(run);
    let of_stage = |stage| causes::diagnose(&Suspect::of(run, stage), replayed.contains(&stage));
    let mut diagnoses: Vec<Diagnosis> = run.stage_indexes().flat_map(of_stage).collect();
    diagnoses.retain(|diagnosis| diagnosis.proof() > warm_up::Proof::Absent);
    diagnoses.iter_mut().for_each(|diagnosis| diagnosis.name_full_segments(run));
    diagnoses.extend(rerun::reruns(run, &diagnoses));
    diagnoses
}

impl Diagnosis {
    /// Finds the operator, key and place in the SQL, which may show that the hot value is NULL.
    pub fn link(&mut self, run: &Run, linker: &Linker) {
        if self.cause.is_skew() {
            self.blame = linker.blame(run, self.stage, self.cause);
            causes::null_key::check_fingerprint(run, self);
        }
    }

    /// The hot value's share of the stage's size, or of a join's heavy side: the slowest task's,
    /// less the ordinary keys that share its partition.
    pub fn hot_share(&self, run: &Run) -> Option<f64> {
        let stage = run.stage(self.stage);
        self.share_among(run, stage.shuffles.len() + stage.tables.len())
    }

    /// The same, but a table that is scanned beside one shuffle counts too: it is part of each task's load.
    pub fn hot_load(&self, run: &Run) -> Option<f64> {
        self.share_among(run, run.stage(self.stage).shuffles.len())
    }

    fn share_among(&self, run: &Run, inputs: usize) -> Option<f64> {
        let Evidence { slowest, typical, share, tasks, .. } = &self.evidence;
        let partitions = run.stage(self.stage).repacked_from.unwrap_or(*tasks).max(*tasks);
        if let Some(share) =
            self.share_of_heavy_side(run, f64::from(partitions)).filter(|_| inputs > 1)
        {
            return Some(rounded(share));
        }
        let ordinary = if *tasks > 1 {
            typical.size? * f64::from(*tasks) / f64::from(partitions)
        } else {
            0.0
        };
        Some(rounded((*share)? * (1.0 - ratio(ordinary, slowest.size?)?).max(0.0)))
    }

    /// Where the stage reads more than the heavy shuffle, and the export tells that one apart.
    fn share_of_heavy_side(&self, run: &Run, partitions: f64) -> Option<f64> {
        let (stage, evidence) = (run.stage(self.stage), &self.evidence);
        let is_keyed = self.cause.is_keyed();
        let is_measured = evidence.share.is_some() && !run.work(self.stage).projected;
        let heavy = stage.shuffles.get(self.blame.shuffle?).filter(|_| is_keyed && is_measured)?;
        let spread = match evidence.measure? {
            Measure::Rows => heavy.rows,
            Measure::Bytes => heavy.bytes,
            Measure::OutputRows => return None,
        };
        let (most, all) = (spread.max?, spread.total?);
        let ordinary = ratio(all - most, partitions - 1.0)?;
        ratio(most - ordinary, all).filter(|share| *share > 0.0 && *share <= 1.0)
    }

    fn new(
        stage: StageIndex,
        cause: Cause,
        slow_partitions: Vec<usize>,
        evidence: Evidence,
    ) -> Self {
        Self { stage, cause, slow_partitions, evidence, blame: Blame::default(), hot_values: None }
    }
}
