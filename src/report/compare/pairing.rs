//! Pairs the items of two lists by their similarity, without comparing each with each.

use std::collections::BTreeSet;

/// Positions in the earlier and the later list.
pub(super) type Positions = (Option<usize>, Option<usize>);

/// An item's place in one order of the items: its group, and its size within that.
pub(super) type Rank = (u64, u64);

/// Items less alike than this are reported as removed and added.
const LEAST_SIMILARITY: f64 = 0.4;

/// Among this many, each is tried. The longest queries that people write have fewer stages.
const MOST_SEARCHED: usize = 200;

/// Among more, this many are tried on each side of the item's own place in each order.
const NEIGHBOURS: usize = 4;

/// Gives each of `old`, in order, the most similar of `new` that is still free. Both come with
/// their ranks in `ORDERS` orders, which put similar items side by side.
pub(super) fn assign<const ORDERS: usize>(
    old: impl IntoIterator<Item = (usize, [Rank; ORDERS])>,
    new: impl IntoIterator<Item = (usize, [Rank; ORDERS])>,
    similarity: impl Fn(usize, usize) -> f64,
) -> Vec<Positions> {
    let mut free: std::collections::BTreeMap<_, _> = new.into_iter().collect();
    let mut orders: [BTreeSet<(Rank, usize)>; ORDERS] =
        std::array::from_fn(|order| free.iter().map(|(&b, ranks)| (ranks[order], b)).collect());
    let mut pairs = Vec::new();
    for (a, ranks) in old {
        let mut tried: Vec<usize> = Vec::new();
        if free.len() <= MOST_SEARCHED {
            tried.extend(free.keys());
        } else {
            for (order, rank) in orders.iter().zip(ranks) {
                let below = order.range(..(rank, a)).rev().take(NEIGHBOURS);
                let above = order.range((rank, a)..).take(NEIGHBOURS);
                tried.extend(below.chain(above).map(|&(_, b)| b));
            }
            tried.sort_unstable();
            tried.dedup();
        }
        let scores = tried.into_iter().rev().map(|b| (b, similarity(a, b)));
        let best = scores.max_by(|x, y| x.1.total_cmp(&y.1));
        let best = best.filter(|&(_, score)| score >= LEAST_SIMILARITY).map(|(b, _)| b);
        if let Some((b, ranks)) = best.and_then(|b| free.remove_entry(&b)) {
            for (order, rank) in orders.iter_mut().zip(ranks) {
                order.remove(&(rank, b));
            }
        }
        pairs.push((Some(a), best));
    }
    pairs.extend(free.into_keys().map(|b| (None, Some(b))));
    pairs
}
