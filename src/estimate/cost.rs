//! What tasks cost: time as a function of size, and reserved cores and memory.

use crate::profile::Stage;
use crate::stats::{Coverage, StageWork, ratio, total};

/// A task's size and its time.
pub(super) type Point = (f64, f64);

/// A task's time for a given size: its sort, and the rest of its work.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct CostModel {
    sort: Sort,
    rest: Curve,
}

/// A sort costs more for each row the more rows it has, so splitting one removes work.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Sort {
    /// The stage's time for all its sorts, if it has any.
    pub total_s: Option<f64>,
    /// The rows in one unit of size.
    pub rows_per_unit: f64,
    /// The power of the logarithm of the rows by which each row's cost grows.
    pub growth: f64,
    /// Seconds for one unit of `effort`.
    pub scale: f64,
}

impl Sort {
    fn effort(&self, size: f64, growth: f64) -> f64 {
        let rows = size * self.rows_per_unit;
        rows * rows.max(1.0).log2().powf(growth)
    }

    fn seconds(&self, size: f64) -> f64 {
        if self.scale > 0.0 { self.scale * self.effort(size, self.growth) } else { 0.0 }
    }
}

/// A curve through two points: the stage's ordinary and its hot tasks.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Curve {
    /// A start-up cost and a steady rate.
    Linear { fixed_s: f64, unit_s: f64 },
    /// The hot tasks were slower for each row, as in a spill. Splitting them removes that surcharge.
    Power { size: f64, seconds: f64, exponent: f64 },
}

impl CostModel {
    /// `hot` are positions among `count` tasks. A task without a size or a time is `None`.
    pub fn fit(
        count: usize,
        task: impl Fn(usize) -> Option<Point>,
        hot: &[usize],
        mut sort: Sort,
    ) -> Option<Self> {
        let tasks = || (0..count).filter_map(&task);
        if let Some(total_s) = sort.total_s {
            let effort = tasks().map(|(size, _)| sort.effort(size, sort.growth));
            // No task sorted for longer than it ran.
            let most = (hot.iter().filter_map(|&at| task(at)))
                .filter_map(|(size, seconds)| ratio(seconds, sort.effort(size, sort.growth)));
            sort.scale = most.fold(ratio(total_s, effort.sum()).unwrap_or(0.0), f64::min);
        }
        let unsorted = |(size, seconds): Point| (size, seconds - sort.seconds(size));
        let [all_count, all_size, all_s] = sums(tasks().map(unsorted));
        let [count, size, seconds] = sums(hot.iter().filter_map(|&at| task(at)).map(unsorted));
        let hot = (ratio(size, count)?, seconds / count);
        let ordinary = |rest: f64| ratio(rest.max(0.0), all_count - count).unwrap_or(0.0);
        let rest = Curve::through((ordinary(all_size - size), ordinary(all_s - seconds)), hot)?;
        Some(Self { sort, rest })
    }

    pub fn seconds(&self, size: f64) -> f64 {
        self.unsorted_s(size) + self.sort.seconds(size)
    }

    /// The time of a task that no longer sorts its rows.
    pub fn unsorted_s(&self, of_size: f64) -> f64 {
        match self.rest {
            Curve::Linear { fixed_s, unit_s } => fixed_s + unit_s * of_size,
            Curve::Power { size, seconds, exponent } => seconds * (of_size / size).powf(exponent),
        }
    }

    /// The time of a task that also sorts by a salt. One key alone can be sorted by its digits,
    /// but two have to be compared, at `comparison_s` each time.
    pub fn salted_s(&self, size: f64, comparison_s: f64) -> f64 {
        let comparing_s =
            self.sort.total_s.map_or(0.0, |_| self.sort.effort(size, 1.0) * comparison_s);
        self.unsorted_s(size) + self.sort.seconds(size).max(comparing_s)
    }

    pub fn fixed_s(&self) -> f64 {
        self.unsorted_s(0.0)
    }
}

impl Curve {
    fn through((size, seconds): Point, (hot_size, hot_s): Point) -> Option<Self> {
        let unit_s = ratio((hot_s - seconds).max(0.0), hot_size - size)?;
        let fixed_s = seconds - unit_s * size;
        // Times in whole seconds can round ordinary tasks down to nothing, which no curve passes through.
        Some(if fixed_s >= 0.0 || seconds <= 0.0 {
            Self::Linear { fixed_s: fixed_s.max(0.0), unit_s }
        } else {
            Self::Power { size, seconds, exponent: (hot_s / seconds).ln() / (hot_size / size).ln() }
        })
    }
}

/// How many points there are, and the sums of their sizes and of their times.
fn sums(points: impl Iterator<Item = Point>) -> [f64; 3] {
    points.fold([0.0; 3], |[n, sizes, times], (size, time)| [n + 1.0, sizes + size, times + time])
}

/// The time of every attempt, summed. Quartiles do not tell it.
fn task_seconds(stage: &Stage, work: &StageWork) -> Option<f64> {
    total(
        stage.tasks.iter().filter_map(|task| task.duration_s.get().map(|seconds| seconds.max(0.0))),
    )
    .or(stage.summary.duration_s.total)
    .or_else(|| total(work.partitions.durations()))
    .filter(|_| work.coverage != Coverage::Quartiles)
}

/// Reserved cores times minutes; one core a task where the export is silent.
pub fn core_min(stage: &Stage, work: &StageWork) -> Option<f64> {
    Some(task_seconds(stage, work)? * stage.cores_per_task.unwrap_or(1.0) / 60.0)
}

pub fn gb_min(stage: &Stage, work: &StageWork) -> Option<f64> {
    Some(stage.gb_per_task? * task_seconds(stage, work)? / 60.0)
}
