//! One cause is one finding: its stages are summed, and the sum is weighed against the whole job.

use std::collections::{BTreeMap, HashMap};

use super::rerun::is_rerun;
use super::threshold::matters;
use super::warm_up::Proof;
use super::{Diagnosis, Run, Signature};
use crate::estimate::core_min;
use crate::profile::StageIndex;
use crate::stats::{PartitionWork, lower_median, ratio};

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

/// A longer list of a cause's stages would not be read.
const MOST_MEMBERS: usize = 21;

/// Past this many causes, the half that loses least is forgotten. It takes about 10 MB.
const MOST_GROUPS: usize = 20_000;

/// Which stage a finding is worked out for: one that the user named, then one that is no rerun,
/// then one on a critical path, then the one that loses most.
pub type Rank = (bool, bool, bool, f64);

/// The number of a [`Group`] among a job's.
pub type GroupId = usize;

/// The stages of one cause, summed.
#[derive(Debug, Clone, Default)]
pub struct Group {
    /// The costliest stage of the queries that are kept: its query's position, and that of its diagnosis there.
    pub leader: Option<(usize, usize)>,
    /// The first few stages: the ids of the query and the stage, and the time lost.
    pub members: Vec<(String, String, Option<f64>)>,
    pub stages: u32,
    pub queries: u32,
    pub loss: Loss,
    /// The part of `loss` in stages that only repeat a hot task, and go with it.
    reruns: Loss,
    leader_loss: Loss,
    leader_rank: Option<Rank>,
    /// The time of the queries that have the cause.
    queries_s: f64,
    proof: Option<Proof>,
    is_untimed: bool,
}

/// A job's causes. Queries are added one at a time, and none is kept.
#[derive(Debug, Clone, Default)]
pub struct Groups {
    known: HashMap<Signature, GroupId>,
    pub all: BTreeMap<GroupId, Group>,
    next_id: GroupId,
}

/// How a diagnosis joins a group.
pub struct Membership {
    pub signature: Option<Signature>,
    /// The user linked this stage to a line, so the finding is to be worked out for it.
    pub is_named: bool,
}

/// All that grouping needs of one query's diagnoses.
#[derive(Default)]
pub struct QueryLosses {
    query: String,
    wall_s: Option<f64>,
    pub stages: Vec<StageLoss>,
}

/// All that grouping needs of one diagnosis.
pub struct StageLoss {
    pub index: StageIndex,
    pub is_skew: bool,
    pub signature: Option<Signature>,
    pub rank: Rank,
    pub lost_s: Option<f64>,
    id: String,
    loss: Loss,
    proof: Proof,
}

impl QueryLosses {
    pub fn of(run: &Run, diagnoses: &[Diagnosis], memberships: Vec<Membership>) -> Self {
        if diagnoses.is_empty() {
            return Self::default();
        }
        let mut critical = run.schedule.critical_path();
        critical.sort_unstable();
        let stage = |(diagnosis, membership): (&Diagnosis, Membership)| {
            let is_critical = critical.binary_search(&diagnosis.stage).is_ok();
            let loss = Loss::of(run, diagnosis, is_critical);
            StageLoss {
                index: diagnosis.stage,
                is_skew: diagnosis.cause.is_skew(),
                signature: membership.signature,
                rank: (membership.is_named, !is_rerun(run, diagnosis), is_critical, loss.lost_s),
                lost_s: diagnosis.evidence.lost_s,
                id: run.stage(diagnosis.stage).id.clone(),
                loss,
                proof: diagnosis.proof(),
            }
        };
        let stages = diagnoses.iter().zip(memberships).map(stage).collect();
        Self { query: run.query.id.clone(), wall_s: run.wall_s, stages }
    }
}

impl Groups {
    /// The group that has this signature.
    pub fn get(&self, signature: Option<Signature>) -> Option<&Group> {
        self.all.get(self.known.get(&signature?)?)
    }

    /// Adds a query, and gives the group of each of its diagnoses. Only one that is kept, at
    /// `position`, can lead a group.
    pub fn add(&mut self, query: &QueryLosses, position: Option<usize>) -> Vec<GroupId> {
        // By group: the sum over the critical path, and the costliest stage beside it.
        let mut here: BTreeMap<GroupId, [Loss; 2]> = BTreeMap::new();
        let join = |(at, stage): (usize, &StageLoss)| {
            let (loss, rank, fresh) = (stage.loss, stage.rank, self.next_id);
            let (_, is_original, is_critical, _) = rank;
            let id = stage.signature.map_or(fresh, |it| *self.known.entry(it).or_insert(fresh));
            self.next_id += usize::from(id == fresh);
            let group = self.all.entry(id).or_default();
            if let Some(query) = position.filter(|_| Some(rank) > group.leader_rank) {
                (group.leader, group.leader_rank, group.leader_loss) =
                    (Some((query, at)), Some(rank), loss);
            }
            if group.members.len() < MOST_MEMBERS {
                group.members.push((query.query.clone(), stage.id.clone(), stage.lost_s));
            }
            group.stages += 1;
            group.loss.critical_s += loss.critical_s;
            group.loss.core_min += loss.core_min;
            if is_original {
                group.loss.even_s += loss.even_s;
            } else {
                group.reruns.critical_s += loss.critical_s;
                group.reruns.core_min += loss.core_min;
            }
            group.proof = group.proof.max(Some(stage.proof));
            group.is_untimed |= stage.lost_s.is_none();
            let [on_path, beside] = here.entry(id).or_default();
            if is_critical {
                on_path.lost_s += loss.lost_s;
                on_path.waited_s += loss.waited_s;
            } else if loss.lost_s > beside.lost_s {
                *beside = loss;
            }
            id
        };
        let ids = query.stages.iter().enumerate().map(join).collect();
        let within_query = |seconds: f64| seconds.min(query.wall_s.unwrap_or(seconds));
        for (id, [on_path, beside]) in here {
            // Stages that run side by side lose the same seconds.
            let group = self.all.entry(id).or_default();
            group.loss.lost_s += within_query(on_path.lost_s.max(beside.lost_s));
            group.loss.waited_s += within_query(on_path.waited_s.max(beside.waited_s));
            group.queries += 1;
            group.queries_s += query.wall_s.unwrap_or(0.0);
        }
        ids
    }

    /// Keeps a log of ever new statements from filling the memory.
    pub fn forget_least(&mut self) {
        if self.all.len() > MOST_GROUPS {
            let least_s = lower_median(self.all.values().map(|group| group.loss.lost_s));
            self.all.retain(|_, group| Some(group.loss.lost_s) > least_s);
            self.known.retain(|_, id| self.all.contains_key(id));
        }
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
