//! One task that does much of the query's work because the plan gave it all the rows.

use super::{Cause, Culprit, Diagnosis, Rule, Suspect};
use crate::diagnose::Evidence;
use crate::diagnose::memory::memory_observations;
use crate::diagnose::threshold::adds_up;
use crate::profile::{OperatorKind, Partitioning, Source, Stage};
use crate::stats::{Measure, rounded};

pub(super) const RULE: Rule = Rule { culprit: Culprit::Gather, find };

/// The share of a query's time from which a lone task is a problem. Most queries end in a short one.
const LEAST_QUERY_SHARE: f64 = 0.25;

/// The fewest rows that can explain the time. Fewer take milliseconds.
const LEAST_ROWS: f64 = 10_000.0;

fn find(suspect: &Suspect) -> Option<Diagnosis> {
    let is_shuffled = matches!(suspect.stage.source, Source::Shuffle | Source::Unknown);
    (is_shuffled && gathers_to_work(suspect.stage))
        .then(|| lone_task(suspect, Cause::SinglePartition))?
}

/// The diagnosis of a stage of one task, if that takes much of the query's time.
pub(super) fn lone_task(suspect: &Suspect, cause: Cause) -> Option<Diagnosis> {
    let &Suspect { run, index, stage, work, .. } = suspect;
    let partition = work.partitions.get(0).filter(|_| work.partitions.len() == 1)?;
    let seconds = partition.duration_s?;
    let parallel =
        run.parallel_tasks().or(stage.upstream.iter().map(|edge| run.width(edge.from)).max())?;
    let lost_s = seconds - seconds / f64::from(parallel.max(1));
    let matters = run.width(index) == 1
        && adds_up(lost_s, run.wall_s)
        && seconds >= run.wall_s? * LEAST_QUERY_SHARE
        && partition.rows.is_none_or(|rows| rows >= LEAST_ROWS);
    if !matters {
        return None;
    }
    let mut evidence = Evidence::of(run, index, &[0], partition.rows.map(|_| Measure::Rows));
    (evidence.waited_s, evidence.lost_s) = (Some(rounded(seconds)), Some(rounded(lost_s)));
    evidence.observations.extend(memory_observations(run, index, 0));
    Some(Diagnosis::new(index, cause, vec![0], evidence))
}

/// Whether rows were gathered for an operator or at the query's wish: not just for the client, nor by merging partitions.
fn gathers_to_work(stage: &Stage) -> bool {
    let gathers = |partitioning| matches!(partitioning, Partitioning::Single | Partitioning::Range);
    let mut gathered = stage.shuffles.iter().filter(|shuffle| gathers(shuffle.distribution));
    if let Some(gather) = gathered.next() {
        return gather.requested
            || stage
                .operators
                .iter()
                .any(|operator| operator.kind.is_some_and(|kind| kind != OperatorKind::Scan));
    }
    let keyed =
        stage.repacked_from.is_some() || stage.shuffles.iter().any(|shuffle| shuffle.key.is_some());
    !keyed && !stage.upstream.is_empty()
}
