//! The segments of an uneven table that are full, besides the fullest.

use super::{Cause, Diagnosis, Observation, Run, TaskFacts};
use crate::stats::{Coverage, LEAST_SIZE_RATIO};

impl Diagnosis {
    pub(super) fn name_full_segments(&mut self, run: &Run) {
        let work = run.work(self.stage);
        let is_listed = self.cause == Cause::StorageSkew && work.coverage >= Coverage::Partial;
        let Some(measure) = self.evidence.measure.filter(|_| is_listed) else { return };
        let mean = work.sizes(measure).sum::<f64>() / work.partitions.len() as f64;
        let full = work.partitions.iter().filter(|it| {
            it.size(measure) >= Some(mean * LEAST_SIZE_RATIO)
                && it.partition != self.evidence.slowest.partition
        });
        let mut segments: Vec<TaskFacts> =
            full.map(|it| TaskFacts::of(run, self.stage, &it, Some(measure))).collect();
        segments.sort_by(|a, b| b.size.unwrap_or(0.0).total_cmp(&a.size.unwrap_or(0.0)));
        if !segments.is_empty() {
            self.evidence.observations.insert(0, Observation::AlsoFull { segments });
        }
    }
}
