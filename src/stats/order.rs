//! Putting many figures in order quickly.

use crate::parallel;

/// An integer that sorts as [`f64::total_cmp`] does, and is quicker to compare.
pub fn sort_key(value: f64) -> u64 {
    let bits = value.to_bits();
    if value.is_sign_negative() { !bits } else { bits | SIGN }
}

const SIGN: u64 = 1 << 63;

fn of_sort_key(key: u64) -> f64 {
    f64::from_bits(if key & SIGN == 0 { !key } else { key & !SIGN })
}

pub fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut keys = Vec::new();
    values.into_iter().for_each(|value| keys.push(sort_key(value)));
    keys.sort_unstable();
    keys.into_iter().map(of_sort_key).collect()
}

/// The lower middle, which of two tasks is never the hot one.
pub fn lower_median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut keys = Vec::new();
    values.into_iter().for_each(|value| keys.push(sort_key(value)));
    let middle = keys.len().checked_sub(1)? / 2;
    Some(of_sort_key(*keys.select_nth_unstable(middle).1))
}

/// Puts the items of these rising `ranks` where a sort would, and spares the rest of the sort.
pub fn select<T: Ord + Send>(items: &mut [T], ranks: &[usize]) {
    fn from<T: Ord + Send>(first: usize, items: &mut [T], ranks: &[usize]) {
        let (lower, [rank, higher @ ..]) = ranks.split_at(ranks.len() / 2) else { return };
        let count = items.len();
        let (below, _, above) = items.select_nth_unstable(rank - first);
        parallel::join(count, || from(first, below, lower), || from(rank + 1, above, higher));
    }
    from(0, items, ranks);
}
