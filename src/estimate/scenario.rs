//! The good, ordinary and bad luck under which a change is replayed.

use crate::stats::Coverage;

/// What a profile cannot tell about a rerun. docs/estimates.md gives the reasons for the values.
#[derive(Debug, Clone, Copy)]
pub(super) struct Scenario {
    /// A factor on the changed tasks' modelled time.
    pub work: f64,
    /// Computing and carrying a salt, as a share of the sender's cost for the shuffle.
    pub salting: f64,
    /// The share of the sender's untimed work that goes when rows skip the shuffle.
    pub shuffle_saved: f64,
    /// A second stage's work, as a share of the first stage's work on ordinary keys.
    pub second_stage: f64,
    /// The power of log(rows) by which a sort's cost for each row grows.
    pub sort_growth: f64,
    /// The time to compare two rows by a key and a salt.
    pub comparison_s: f64,
    /// The quantile to take of the ways in which salts may hash.
    pub luck: f64,
}

impl Scenario {
    /// Good, ordinary and bad; further apart where the export shows less.
    pub fn three(coverage: Coverage) -> [Self; 3] {
        let [good, ordinary, bad] = match coverage {
            Coverage::EveryTask => [0.85, 1.0, 1.15],
            Coverage::Summary => [0.8, 1.0, 1.2],
            Coverage::Partial | Coverage::Quartiles => [0.75, 1.0, 1.25],
            // That task had its host to itself for most of its time, and will have to share it.
            Coverage::BusiestOnly | Coverage::Unmeasured => [0.85, 1.05, 1.35],
        };
        [
            Self {
                work: good,
                salting: 0.0,
                shuffle_saved: 0.8,
                second_stage: 0.0,
                sort_growth: 3.0,
                comparison_s: 10e-9,
                luck: 0.25,
            },
            Self {
                work: ordinary,
                salting: 0.2,
                shuffle_saved: 0.5,
                second_stage: 0.1,
                sort_growth: 2.0,
                comparison_s: 20e-9,
                luck: 0.5,
            },
            Self {
                work: bad,
                salting: 0.5,
                shuffle_saved: 0.2,
                second_stage: 0.3,
                sort_growth: 1.0,
                comparison_s: 30e-9,
                luck: 0.75,
            },
        ]
    }
}
