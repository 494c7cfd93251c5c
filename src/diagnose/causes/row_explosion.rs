//! A slow task that put out far more rows than the others, from about the same input, without a join.

use super::{Cause, Culprit, Diagnosis, Rule, Suspect};
use crate::stats::Measure;

pub(super) const RULE: Rule = Rule { culprit: Culprit::Expansion, find };

fn find(suspect: &Suspect) -> Option<Diagnosis> {
    let imbalance = suspect.imbalance.as_ref()?;
    // Where the input is not measured, uneven output may only mirror it.
    let hot = &suspect.work.partitions.at(imbalance.hot[0]);
    let input_is_known = hot.rows.or(hot.bytes).is_some_and(|size| size > 0.0);
    (imbalance.measure == Measure::OutputRows && input_is_known && !suspect.passes_rows_on())
        .then(|| suspect.imbalanced_by(Cause::RowExplosion))?
}
