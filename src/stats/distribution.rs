use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use statrs::statistics::Statistics;

use super::{order, ratio, rounded};
use crate::profile::Spread;

/// One measure over a stage's partitions. An export that only sums a stage up has no quantiles.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Distribution {
    /// The smallest value.
    pub min: Option<f64>,
    /// The lower quartile.
    pub p25: Option<f64>,
    /// The middle value; the upper middle of an even count.
    pub median: Option<f64>,
    /// The upper quartile.
    pub p75: Option<f64>,
    /// The 95th percentile.
    pub p95: Option<f64>,
    /// The 99th percentile.
    pub p99: Option<f64>,
    /// The largest value.
    pub max: Option<f64>,
    /// The total over the number of partitions.
    pub mean: Option<f64>,
    /// The sum of the values.
    pub total: Option<f64>,
    /// The largest value over the median, unless that is zero.
    pub max_over_median: Option<f64>,
    /// The largest value over the mean.
    pub max_over_mean: Option<f64>,
    /// Sample standard deviation over the mean.
    pub variation: Option<f64>,
    /// The Gini coefficient: 0 when even; near 1 when one task has everything.
    pub gini: Option<f64>,
    /// The largest value's share of the total.
    pub max_share: Option<f64>,
}

/// The quantile that Spark's UI shows: no interpolation, and the upper middle of an even count.
pub fn quantile(sorted: &[f64], q: f64) -> Option<f64> {
    let last = sorted.len().checked_sub(1)?;
    Some(sorted[((q * sorted.len() as f64) as usize).min(last)])
}

impl Distribution {
    pub(crate) fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let sorted = order::sorted(values);
        let (&min, &max) = sorted.first().zip(sorted.last())?;
        let total: f64 = sorted.iter().sum();
        let count = sorted.len() as f64;
        let at = |q| quantile(&sorted, q).map(rounded);
        let among_several = |value: Option<f64>| value.filter(|_| sorted.len() > 1).map(rounded);
        let rank_weighted: f64 =
            sorted.iter().zip(1..).map(|(value, rank)| value * f64::from(rank)).sum();
        let spread =
            Spread { min: Some(min), max: Some(max), total: Some(total), ..Spread::default() };
        Some(Self {
            p25: at(0.25),
            median: at(0.5),
            p75: at(0.75),
            p95: at(0.95),
            p99: at(0.99),
            max_over_median: among_several(
                quantile(&sorted, 0.5).and_then(|median| ratio(max, median)),
            ),
            variation: among_several(ratio(sorted.iter().std_dev(), total / count)),
            gini: among_several(
                ratio(2.0 * rank_weighted, count * total).map(|g| g - (count + 1.0) / count),
            ),
            ..Self::of_spread(spread, Some(sorted.len() as u32))?
        })
    }

    pub(crate) fn of_spread(spread: Spread, count: Option<u32>) -> Option<Self> {
        spread.max.or(spread.total)?;
        let mean = spread.total.zip(count).and_then(|(total, count)| ratio(total, count.into()));
        let max_over = |divisor: Option<f64>| ratio(spread.max?, divisor?).map(rounded);
        let [p25, median, p75] = [0, 1, 2].map(|at| Some(rounded(spread.quartiles?[at])));
        Some(Self {
            min: spread.min.map(rounded),
            p25,
            median,
            p75,
            max_over_median: max_over(median).filter(|_| count != Some(1)),
            max: spread.max.map(rounded),
            mean: mean.map(rounded),
            total: spread.total.map(rounded),
            max_over_mean: max_over(mean).filter(|_| count > Some(1)),
            max_share: max_over(spread.total),
            ..Self::default()
        })
    }
}
