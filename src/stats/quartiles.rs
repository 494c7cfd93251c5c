//! A stage's work from the five figures of each measure: least, quartiles and most.

use super::work::WIDEST_SUMMARY;
use super::{Coverage, PartitionWork, Partitions, StageWork};
use crate::profile::{Spread, Stage};

/// How many tasks stand in for an unknown number: the default of `spark.sql.shuffle.partitions`.
pub const ASSUMED_TASKS: u32 = 200;

impl StageWork {
    /// Stand-ins for the tasks, each with the figures of the quartile nearest its rank. Only one is
    /// given the maximum, as the export proves no more.
    pub(super) fn of_quartiles(stage: &Stage) -> Option<Self> {
        let summary = &stage.summary;
        summary.duration_s.quartiles.filter(|_| stage.width <= Some(WIDEST_SUMMARY))?;
        let count = stage.width.unwrap_or(ASSUMED_TASKS) as usize;
        let at_rank = |rank: usize| {
            let nearest = (0..4).rev().min_by_key(|quarter| (quarter * count / 4).abs_diff(rank));
            let figure = |spread: Spread| match nearest? {
                _ if rank + 1 == count => spread.max,
                0 => spread.min,
                quarter => Some(spread.quartiles?[quarter - 1]),
            };
            PartitionWork {
                duration_s: figure(summary.duration_s),
                rows: figure(summary.rows),
                bytes: figure(summary.bytes),
                output_rows: figure(summary.output_rows),
                ..PartitionWork::default()
            }
        };
        let partitions = Partitions::of(count, (0..count).rev().map(at_rank));
        Some(Self::new(partitions, Coverage::Quartiles))
    }
}
