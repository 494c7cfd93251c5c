//! A hot join key: copy the small side to every task, so that nothing is shuffled.

mod dataframe;
mod edit;

use super::prelude::*;
use crate::dialect::Broadcast;
use crate::page::Translated;

/// The shuffled size up to which a side surely fits. It grows about fivefold in a hash table, for
/// which 512 MB is a usual limit.
const FITS_BYTES: f64 = 100.0 * MB;
/// The size up to which it may fit with raised limits. Engines refuse at 8 GB in memory.
const MAY_FIT_BYTES: f64 = 1024.0 * MB;
/// The share of the heavy side up to which a table is worth storing on every node for good.
const MOST_REPLICATED_SHARE: f64 = 0.25;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated {
        en: "copy the small side everywhere, so that nothing is shuffled",
        zh: "广播小表，省去 Shuffle",
    },
    is_available: |features| features.broadcast.is_some(),
    propose,
    edit: edit::write,
    template,
    dataframe: dataframe::write,
};

fn propose(context: &Context) -> Option<Proposal> {
    let (light, heavy) = (context.light_bytes(), context.heavy_bytes());
    let proposal =
        Proposal::new(Effect::Bypass { hot_only: false, second_scan: false }).for_joins(context)?;
    let doubt = light.is_none_or(|bytes| bytes > FITS_BYTES).then_some(Condition::OtherSideFits);
    let condition = proposal.condition.or(doubt);
    let is_for_good = matches!(context.features().broadcast, Some(Broadcast::ReplicatedTable));
    let is_comparable =
        light.zip(heavy).is_some_and(|(light, heavy)| light > heavy * MOST_REPLICATED_SHARE);
    (light <= Some(MAY_FIT_BYTES)
        && !(is_for_good && (is_comparable || is_light_partitioned(context))))
    .then(|| proposal.only_if(condition))
}

/// The light side is scanned by its sender, or else in the join's own stage.
fn is_light_partitioned(context: &Context) -> bool {
    let sender = context.light_shuffle().and_then(|shuffle| shuffle.from);
    let stage = sender.map_or(context.stage(), |sender| context.run.stage(sender));
    !stage.tables.is_empty()
        && stage.tables.iter().all(|table| stage.partitioned_tables.contains(table))
}

fn template(blanks: &Blanks) -> Option<Vec<String>> {
    Some(vec![match blanks.features.broadcast_hint(blanks.small_side) {
        Some(hint) => format!("SELECT /*+ {hint} */ ..."),
        None => format!(
            "ALTER TABLE {} SET DISTRIBUTED REPLICATED;",
            blanks.lang.pick("<small table>", "<小表>")
        ),
    }])
}
