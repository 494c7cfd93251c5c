//! What the slow task's memory adds to a finding.

use super::evidence::task_of;
use super::{Observation, Run};
use crate::profile::StageIndex;

/// A task that needs this many times the mean memory will be the first to run out.
const HUNGRY_FACTOR: f64 = 2.0;

const GB: f64 = 1024.0 * 1024.0 * 1024.0;

/// The share of a task's memory from which its use is a risk: the engine needs the rest for itself.
const RISKY_SHARE: f64 = 0.75;

/// A task's memory where that is unknown: about the most that these engines give by default.
const USUAL_TASK_GB: f64 = 4.0;

pub(super) fn memory_observations(
    run: &Run,
    index: StageIndex,
    hot: usize,
) -> impl Iterator<Item = Observation> {
    let memory = &run.stage(index).memory;
    let task = task_of(run, index, &run.work(index).partitions.at(hot));
    let bytes = task.and_then(|task| task.spill_bytes.get()).filter(|&bytes| bytes > 0);
    let spilled = (bytes.is_some() || memory.spilled).then_some(Observation::Spilled { bytes });
    let least = (run.stage(index).gb_per_task.unwrap_or(USUAL_TASK_GB) * GB * RISKY_SHARE) as u64;
    let stands_out = |&bytes: &u64| {
        memory.mean_bytes.is_some_and(|mean| bytes as f64 >= mean as f64 * HUNGRY_FACTOR)
    };
    let hungry =
        memory.wanted_bytes.or(memory.max_bytes.filter(stands_out)).filter(|&bytes| bytes >= least);
    spilled.into_iter().chain(
        // What one operator wanted can be less than what a whole task used.
        hungry.map(|bytes| Observation::MemoryHungry {
            bytes,
            mean_bytes: memory.mean_bytes.filter(|&mean| mean < bytes),
        }),
    )
}
