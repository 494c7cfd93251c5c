//! Time that went to attempts whose work was thrown away.

use rustc_hash::FxHashSet;

use super::{Cause, Culprit, Diagnosis, Rule, Suspect};
use crate::diagnose::evidence::bars;
use crate::diagnose::threshold::adds_up;
use crate::diagnose::{Evidence, Observation, Run, is_costly};
use crate::profile::{Stage, StageIndex, TaskStatus};
use crate::stats::{Measure, PartitionWork, rounded};

pub(super) const RULE: Rule = Rule { culprit: Culprit::Failures, find };

/// The cost of a stage's failures takes a replay of the whole query. A report lists no more findings.
const MOST_REPLAYED: usize = 200;

/// The stages whose failures may have cost the query time. Of too many, those on the critical path
/// go first, and then those that threw most away.
pub(in crate::diagnose) fn worth_replaying(run: &Run) -> FxHashSet<StageIndex> {
    let wasted_s = |at| run.work(at).partitions.iter().map(|it| it.retry_s).sum::<f64>();
    let stages = run.stage_indexes().map(|at| (at, wasted_s(at)));
    let mut stages: Vec<_> = stages.filter(|&(_, seconds)| adds_up(seconds, run.wall_s)).collect();
    if stages.len() > MOST_REPLAYED {
        let critical: FxHashSet<_> = run.schedule.critical_path().into_iter().collect();
        stages.sort_by(|a, b| b.1.total_cmp(&a.1));
        stages.sort_by_key(|(at, _)| !critical.contains(at));
    }
    stages.into_iter().take(MOST_REPLAYED).map(|(at, _)| at).collect()
}

fn find(suspect: &Suspect) -> Option<Diagnosis> {
    let &Suspect { run, index, stage, work, .. } = suspect;
    let mut retried: Vec<usize> =
        (0..work.partitions.len()).filter(|&at| work.partitions.at(at).retry_s > 0.0).collect();
    retried.first()?;
    // A hot task's failures are an effect of the skew, and that finding tells of them.
    let hot = suspect.imbalanced_by(Cause::HotKey).map(|skew| skew.slow_partitions);
    let hot: FxHashSet<usize> = hot.into_iter().flatten().collect();
    retried.retain(|at| !hot.contains(at));
    retried
        .sort_by(|&a, &b| work.partitions.at(b).retry_s.total_cmp(&work.partitions.at(a).retry_s));
    retried.first()?;

    let seconds = |at, partition: &PartitionWork| {
        partition.seconds() + if hot.contains(&at) { partition.retry_s } else { 0.0 }
    };
    let lost_s = run.within_query(run.schedule.sooner_with(index, work, seconds));
    if !is_costly(lost_s, run.wall_s) {
        return None;
    }
    let measure = work.partitions.at(retried[0]).rows.map(|_| Measure::Rows);
    let mut evidence = Evidence::of(run, index, &retried, measure);
    (evidence.waited_s, evidence.lost_s) = (Some(rounded(lost_s)), Some(rounded(lost_s)));
    evidence.bars = bars(work, |partition| Some(partition.duration_s? + partition.retry_s));
    let others: Vec<usize> = (0..work.partitions.len()).filter(|at| !hot.contains(at)).collect();
    evidence.observations.extend(failed_attempts(suspect, &others));
    let repeated: Vec<f64> =
        stage.upstream.iter().flat_map(|edge| repeated_successes(run.stage(edge.from))).collect();
    if !repeated.is_empty() {
        evidence.observations.push(Observation::Recomputed {
            tasks: repeated.len() as u32,
            seconds: rounded(repeated.iter().sum()),
        });
    }
    Some(Diagnosis::new(index, Cause::Retries, retried, evidence))
}

/// The attempts that failed at the partitions in these positions.
pub(in crate::diagnose) fn failed_attempts(suspect: &Suspect, at: &[usize]) -> Option<Observation> {
    let partitions: FxHashSet<u32> =
        at.iter().filter_map(|&at| suspect.work.partitions.at(at).partition).collect();
    let failed = || {
        let failed = suspect.stage.tasks.iter().filter(|task| task.outcome == TaskStatus::Failed);
        failed.filter(|task| partitions.contains(&task.partition))
    };
    failed().next().map(|_| Observation::FailedAttempts {
        count: failed().count() as u32,
        seconds: rounded(failed().filter_map(|task| task.duration_s.get()).sum()),
    })
}

/// The times of attempts that succeeded at a partition which had succeeded before.
fn repeated_successes(stage: &Stage) -> Vec<f64> {
    let done =
        stage.tasks.iter().filter(|task| task.outcome == TaskStatus::Succeeded && !task.backup);
    let mut done: Vec<_> =
        done.map(|task| (task.partition, task.attempt, task.duration_s.get())).collect();
    done.sort_by_key(|&(partition, attempt, _)| (partition, attempt));
    done.windows(2).filter(|pair| pair[0].0 == pair[1].0).filter_map(|pair| pair[1].2).collect()
}
