//! One cause is one finding: its stages are summed, and the sum is weighed against the whole job.

use std::collections::HashMap;

use super::rerun::is_rerun;
use super::threshold::matters;
use super::warm_up::Proof;
use super::{Diagnosis, Run, Signature};
use crate::estimate::core_min;
use crate::stats::{PartitionWork, ratio};

/// A JVM warms up in the first query, and a late executor in another; a third time is the data.
const QUERIES_PAST_WARM_UP: u32 = 3;

/// What some stages lose, wait and cost.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Loss {
    pub lost_s: f64,
    pub waited_s: f64,
    /// The part of `lost_s` that is on a critical path.
    critical_s: f64,
    core_min: f64,
    /// The time of the same work if every slot had an equal share.
    even_s: f64,
}

/// The stages of one cause, summed.
#[derive(Debug, Clone, Default)]
pub struct Group {
    /// The costliest stage: its query's position, and that of its diagnosis there.
    pub leader: (usize, usize),
    pub stages: u32,
    pub queries: u32,
    pub loss: Loss,
    /// The part of `loss` in stages that only repeat a hot task, and go with it.
    reruns: Loss,
    leader_loss: Loss,
    leader_rank: Option<(bool, bool, bool, f64)>,
    /// The time of the queries that have the cause.
    queries_s: f64,
    proof: Option<Proof>,
    is_untimed: bool,
}

/// A job's causes. Queries are added one at a time, and none is kept.
#[derive(Default)]
pub struct Groups {
    known: HashMap<Signature, usize>,
    pub all: Vec<Group>,
    queries: usize,
}

/// How a diagnosis joins a group.
pub struct Membership {
    pub signature: Option<Signature>,
    /// The user linked this stage to a line, so the finding is to be worked out for it.
    pub is_named: bool,
}

impl Groups {
    /// Adds the next query, and gives the position in `all` of each diagnosis's group.
    pub fn add(
        &mut self,
        run: &Run,
        diagnoses: &[Diagnosis],
        memberships: Vec<Membership>,
    ) -> Vec<usize> {
        let query = self.queries;
        self.queries += 1;
        if diagnoses.is_empty() {
            return Vec::new();
        }
        let mut critical = run.schedule.critical_path();
        critical.sort_unstable();
        // By group: the sum over the critical path, and the costliest stage beside it.
        let mut here: HashMap<usize, [Loss; 2]> = HashMap::new();
        let join = |(at, (diagnosis, membership)): (usize, (&Diagnosis, Membership))| {
            let fresh = self.all.len();
            let id =
                membership.signature.map_or(fresh, |it| *self.known.entry(it).or_insert(fresh));
            self.all.extend((id == fresh).then(Group::default));
            let is_critical = critical.binary_search(&diagnosis.stage).is_ok();
            let (group, loss) = (&mut self.all[id], Loss::of(run, diagnosis, is_critical));
            let is_rerun = is_rerun(run, diagnosis);
            let rank = Some((membership.is_named, !is_rerun, is_critical, loss.lost_s));
            if group.stages == 0 || rank > group.leader_rank {
                (group.leader, group.leader_rank, group.leader_loss) = ((query, at), rank, loss);
            }
            group.stages += 1;
            group.loss.critical_s += loss.critical_s;
            group.loss.core_min += loss.core_min;
            if is_rerun {
                group.reruns.critical_s += loss.critical_s;
                group.reruns.core_min += loss.core_min;
            } else {
                group.loss.even_s += loss.even_s;
            }
            group.proof = group.proof.max(Some(diagnosis.proof()));
            group.is_untimed |= diagnosis.evidence.lost_s.is_none();
            let [on_path, beside] = here.entry(id).or_default();
            if is_critical {
                on_path.lost_s += loss.lost_s;
                on_path.waited_s += loss.waited_s;
            } else if loss.lost_s > beside.lost_s {
                *beside = loss;
            }
            id
        };
        let ids = diagnoses.iter().zip(memberships).enumerate().map(join).collect();
        for (id, [on_path, beside]) in here {
            // Stages that run side by side lose the same seconds.
            let group = &mut self.all[id];
            group.loss.lost_s += run.within_query(on_path.lost_s.max(beside.lost_s));
            group.loss.waited_s += run.within_query(on_path.waited_s.max(beside.waited_s));
            group.queries += 1;
            group.queries_s += run.wall_s.unwrap_or(0.0);
        }
        ids
    }
}

impl Loss {
    fn of(run: &Run, diagnosis: &Diagnosis, is_critical: bool) -> Self {
        let (stage, lost_s) = (diagnosis.stage, diagnosis.evidence.lost_s.unwrap_or(0.0));
        let task_s = run.work(stage).partitions.iter().map(PartitionWork::seconds).sum();
        Self {
            lost_s,
            waited_s: diagnosis.evidence.waited_s.unwrap_or(0.0),
            critical_s: if is_critical { lost_s } else { 0.0 },
            core_min: core_min(run.stage(stage), run.work(stage)).unwrap_or(0.0),
            even_s: ratio(task_s, run.parallel_tasks().unwrap_or(0).into()).unwrap_or(0.0),
        }
    }
}

impl Group {
    /// Whether it is worth a finding in a job that took `job_s`.
    pub fn is_finding(&self, job_s: f64) -> bool {
        let needed =
            if self.queries >= QUERIES_PAST_WARM_UP { Proof::IfRepeated } else { Proof::Enough };
        self.is_untimed
            || (self.proof >= Some(needed) && matters(self.loss.lost_s, self.queries_s, job_s))
    }

    /// The time that a cure of every stage saves, if that of the leader alone saves `leader_s`.
    pub fn wall_saved_s(&self, leader_s: f64) -> f64 {
        self.saved(leader_s, |loss| loss.critical_s)
    }

    /// The same for the cost.
    pub fn core_saved_min(&self, leader_min: f64) -> f64 {
        self.saved(leader_min, |loss| loss.core_min)
    }

    /// How many times the leader's work the stages have, apart from reruns.
    pub fn cost_factor(&self) -> f64 {
        self.core_saved_min(1.0) - self.reruns.core_min
    }

    /// The least time that its stages take on their slots, if the leader's work shrinks by `leader_min`.
    pub fn least_s(&self, leader_min: f64) -> f64 {
        let saved = ratio(leader_min, self.leader_loss.core_min).unwrap_or(0.0);
        self.loss.even_s * (1.0 - saved).max(0.0)
    }

    fn saved(&self, by_leader: f64, part: fn(&Loss) -> f64) -> f64 {
        let like_leader = part(&self.loss) - part(&self.reruns);
        by_leader * ratio(like_leader, part(&self.leader_loss)).unwrap_or(1.0) + part(&self.reruns)
    }
}
