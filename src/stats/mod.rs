//! Distributions, imbalance and the long tail.

mod distribution;
mod order;
mod partitions;
mod quartiles;
mod tail;
#[cfg(test)]
mod tests;
mod work;

pub use distribution::Distribution;
pub use order::{lower_median, select, sort_key};
pub use partitions::Partitions;
pub use quartiles::ASSUMED_TASKS;
pub use tail::{LEAST_SIZE_RATIO, Tail};
pub use work::{Coverage, Measure, PartitionWork, StageWork};

/// A quotient; `None` where the divisor is zero, so that no ratio is ever infinite.
pub fn ratio(value: f64, divisor: f64) -> Option<f64> {
    (divisor > 0.0).then(|| value / divisor).filter(|ratio| ratio.is_finite())
}

/// Drops the digits that no export measures.
pub fn rounded(value: f64) -> f64 {
    // Adding zero turns -0 into 0.
    (value * 1e4).round() / 1e4 + 0.0
}

pub fn largest(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    values.into_iter().reduce(f64::max)
}

pub fn smallest(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    values.into_iter().reduce(f64::min)
}

/// The sum; `None` for no values, where a plain sum would claim 0.
pub fn total(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    values.into_iter().reduce(|sum, value| sum + value)
}
