//! Slow tasks whose data was ordinary, and what the profile shows about them instead.

use super::{Cause, Culprit, Diagnosis, Rule, Suspect};
use crate::diagnose::evidence::{bars, task_of};
use crate::diagnose::imbalance::{costly_tail, explained_tail};
use crate::diagnose::{Evidence, Observation, Run, is_costly};
use crate::profile::{StageIndex, Task};
use crate::stats::{Measure, rounded};

pub(super) const RULE: Rule = Rule { culprit: Culprit::Machine, find };

/// A pause is named when it is this much of the slow task's extra time.
const TELLING_SHARE: f64 = 0.25;

/// The time from which a task is not merely one of the first wave: a JVM has warmed up by then.
const PAST_WARM_UP_S: f64 = 10.0;

/// The same, as a multiple of the median task: code that is not compiled yet is a few times slower.
const PAST_WARM_UP_FACTOR: f64 = 5.0;

fn find(&Suspect { run, index, work, .. }: &Suspect) -> Option<Diagnosis> {
    let tail = run.tail(index)?;
    let lost_s = costly_tail(run, index)
        .map(|tail| tail.lost_s)
        .or_else(|| lost_in_mid_stage(run, index))?;
    if explained_tail(run, index).is_some() {
        return None;
    }
    let slowest = &work.partitions.at(tail.partitions[0]);
    let measure = [Measure::Rows, Measure::Bytes]
        .into_iter()
        .find(|&measure| slowest.size(measure).is_some());
    let mut evidence = Evidence::of(run, index, &tail.partitions, measure);
    (evidence.waited_s, evidence.lost_s) =
        (Some(rounded(tail.waited_s.max(lost_s))), Some(rounded(lost_s)));
    evidence.bars = bars(work, |partition| partition.duration_s);
    evidence.observations.extend(measure.is_none().then_some(Observation::NoSizes));
    evidence.observations.extend(slow_host(run, index, &tail.partitions));
    if let Some(task) = task_of(run, index, slowest) {
        evidence.observations.extend(pauses(task, slowest.seconds() - tail.typical_s));
    }
    Some(Diagnosis::new(index, Cause::Straggler, tail.partitions.clone(), evidence))
}

/// The time lost to slow tasks that leave no tail, but keep slots from those queued behind them.
fn lost_in_mid_stage(run: &Run, index: StageIndex) -> Option<f64> {
    let tail = run.tail(index)?;
    let slowest_s = run.work(index).partitions.at(tail.partitions[0]).seconds();
    let is_beyond_warm_up = slowest_s >= PAST_WARM_UP_S.max(tail.typical_s * PAST_WARM_UP_FACTOR);
    is_beyond_warm_up
        .then(|| run.sooner_without(index, &tail.partitions, tail.typical_s))
        .filter(|&lost_s| is_costly(lost_s, run.wall_s))
}

fn pauses(task: &Task, extra_s: f64) -> impl Iterator<Item = Observation> {
    let telling = |seconds: Option<f32>| {
        seconds.map(f64::from).filter(|&s| s >= extra_s * TELLING_SHARE).map(rounded)
    };
    let observations = [
        telling(task.gc_s.get()).map(|seconds| Observation::GarbageCollection { seconds }),
        telling(task.fetch_wait_s.get()).map(|seconds| Observation::FetchWait { seconds }),
        telling(task.startup_s.get()).map(|seconds| Observation::SlowStart { seconds }),
        task.remote.then_some(Observation::RemoteInput),
        task.duration_s
            .get()
            .filter(|_| task.backup)
            .map(|seconds| Observation::BackupWon { seconds: rounded(seconds) }),
    ];
    observations.into_iter().flatten()
}

/// A host that ran most of the slow tasks, at least two, and a minority of all.
fn slow_host(run: &Run, index: StageIndex, slow: &[usize]) -> Option<Observation> {
    let partitions = &run.work(index).partitions;
    let host_of = |at: usize| run.profile.host(task_of(run, index, &partitions.at(at))?);
    let host = host_of(slow[0])?;
    let slow_tasks = slow.iter().filter(|&&at| host_of(at) == Some(host)).count();
    let all_tasks = (0..partitions.len()).filter(|&at| host_of(at) == Some(host)).count();
    (slow_tasks >= 2 && slow_tasks * 2 > slow.len() && all_tasks * 2 <= partitions.len())
        .then(|| Observation::SlowHost { host: host.to_owned(), slow_tasks: slow_tasks as u32 })
}
