//! A set of ids that mostly follow each other, such as those of stages or partitions.

use rustc_hash::FxHashMap;

/// One bit for each id, in words of 64. A stray large id costs only one more word.
#[derive(Default)]
pub struct IdSet(FxHashMap<u32, u64>);

impl IdSet {
    pub fn contains(&self, id: u32) -> bool {
        self.0.get(&(id / u64::BITS)).is_some_and(|word| word & bit(id) != 0)
    }

    /// Whether the id is new.
    pub fn insert(&mut self, id: u32) -> bool {
        let word = self.0.entry(id / u64::BITS).or_default();
        std::mem::replace(word, *word | bit(id)) & bit(id) == 0
    }

    pub fn remove(&mut self, id: u32) {
        self.0.entry(id / u64::BITS).and_modify(|word| *word &= !bit(id));
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(at, word)| *self.0.entry(at).or_default() |= word);
    }

    pub fn count(&self) -> u32 {
        self.0.values().map(|word| word.count_ones()).sum()
    }
}

fn bit(id: u32) -> u64 {
    1 << (id % u64::BITS)
}
