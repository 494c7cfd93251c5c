//! A hot join key whose other side is too large to broadcast: look that side up in shards.

mod edit;

use super::prelude::*;
use crate::page::Translated;

/// The sizes of the light side for which the vendor recommends it.
const LIGHT_BYTES: std::ops::RangeInclusive<f64> = 1024.0 * MB..=100.0 * 1024.0 * MB;
/// How many times larger the heavy side must be, since each of its rows becomes a remote lookup.
const LEAST_HEAVY_FACTOR: f64 = 100.0;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated {
        en: "look the other side up in shards instead of shuffling",
        zh: "用分布式 MAPJOIN 代替 Shuffle",
    },
    is_available: |features| features.sharded_join_hint.is_some(),
    propose,
    edit: edit::write,
    template,
    dataframe: |_| None,
};

fn propose(context: &Context) -> Option<Proposal> {
    let (light, heavy) = (context.light_bytes()?, context.heavy_bytes()?);
    let suits = LIGHT_BYTES.contains(&light) && heavy >= light * LEAST_HEAVY_FACTOR;
    let effect = Effect::Bypass { hot_only: false, second_scan: false };
    Proposal::new(effect).for_joins(context).filter(|_| suits)
}

fn template(blanks: &Blanks) -> Option<Vec<String>> {
    let (hint, side) = (blanks.features.sharded_join_hint?, blanks.small_side);
    Some(vec![format!("SELECT /*+ {hint}({side}(shard_count=5,replica_count=2)) */")])
}
