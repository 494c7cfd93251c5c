//! A scan whose splits are uneven, or whose input could not be split at all.

use super::single_partition::lone_task;
use super::{Cause, Culprit, Diagnosis, Rule, Suspect};
use crate::profile::Source;

pub(super) const RULE: Rule = Rule { culprit: Culprit::Scan, find };

/// A lone task that scans this much had no choice, as engines split files at 128 to 256 MB.
const UNSPLIT_BYTES: f64 = 512.0 * 1024.0 * 1024.0;

fn find(suspect: &Suspect) -> Option<Diagnosis> {
    if suspect.excess_source() == Some(Source::Splits) {
        return suspect.imbalanced_by(Cause::InputSkew);
    }
    let is_unsplit = suspect.stage.source == Source::Splits
        && suspect.work.partitions.get(0)?.bytes >= Some(UNSPLIT_BYTES);
    is_unsplit.then(|| lone_task(suspect, Cause::InputSkew))?
}
