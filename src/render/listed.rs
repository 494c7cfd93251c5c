//! Which remedies a report for people lists. The JSON has them all.

use crate::remedy::Remedy;
use crate::report::{Finding, Report};

/// A saving under this share of the time disappears in the two or three digits that are printed.
const VISIBLE_SHARE: f64 = 0.01;

/// A saving that shows however long the job is: long times are printed to the minute.
const VISIBLE_S: f64 = 60.0;

/// A cost is printed with two decimals.
pub(super) const VISIBLE_COST: f64 = 0.005;

/// The remedies of one finding, judged by what they save.
pub(super) struct Listed<'a> {
    /// Those that save time or cost, or may do so, best first.
    pub remedies: Vec<&'a Remedy>,
    /// The query takes as long even if the stage's slow tasks do not.
    pub is_hidden: bool,
    /// The least saving of time that counts.
    pub least_s: f64,
}

impl<'a> Listed<'a> {
    pub fn of(report: &Report, finding: &'a Finding) -> Self {
        let least_s = report.wall_s_of(finding).map_or(0.0, |s| (s * VISIBLE_SHARE).min(VISIBLE_S));
        let savings = || finding.remedies.iter().filter_map(|remedy| remedy.saving);
        let is_hidden = finding.recoverable_s.is_some_and(|saved_s| saved_s < least_s)
            && savings().all(|saving| saving.wall_s.high < least_s)
            // A remedy that only costs time says nothing of what the query waits for.
            && (savings().next().is_none() || savings().any(|it| it.wall_s.expected > -least_s));
        let saves = |remedy: &&Remedy| match remedy.saving {
            // Held cores are paid for by the query's time.
            Some(saving) if saving.held_core_min.is_some() => saving.wall_s.expected >= least_s,
            Some(saving) => {
                saving.wall_s.expected >= least_s || saving.core_min.low >= VISIBLE_COST
            }
            None => !is_hidden,
        };
        Self { remedies: finding.remedies.iter().filter(saves).collect(), is_hidden, least_s }
    }

    /// The first `most`, and the others.
    pub fn split(&self, most: usize) -> (&[&'a Remedy], &[&'a Remedy]) {
        self.remedies.split_at(self.remedies.len().min(most))
    }
}
