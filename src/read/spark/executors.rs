//! How many tasks could run at once, from the executors that were alive.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Millis;

#[derive(Default)]
pub struct Executors {
    alive: FxHashMap<String, u32>,
    /// An executor of so many cores came (`true`) or went.
    changes: Vec<(Millis, bool, u32)>,
}

impl Executors {
    pub fn add(&mut self, id: String, cores: u32, at: Millis) {
        if self.alive.insert(id, cores).is_none() {
            self.changes.push((at, true, cores));
        }
    }

    pub fn remove(&mut self, id: &str, at: Millis) {
        if let Some(cores) = self.alive.remove(id) {
            self.changes.push((at, false, cores));
        }
    }

    pub fn len(&self) -> usize {
        self.changes.len()
    }

    /// Replaces the changes before this moment by the executors that were then alive.
    pub fn forget_before(&mut self, moment: Millis) {
        let mut alive = BTreeMap::<u32, usize>::new();
        self.changes.sort_unstable_by_key(|&(at, came, _)| (at, !came));
        for (_, came, cores) in self.changes.extract_if(.., |change| change.0 < moment) {
            let count = alive.entry(cores).or_default();
            *count = if came { *count + 1 } else { count.saturating_sub(1) };
        }
        let each = |(cores, count)| std::iter::repeat_n((0, true, cores), count);
        self.changes.splice(..0, alive.into_iter().flat_map(each));
    }

    pub fn slots(&self, task_cpus: f64) -> Slots {
        let slots_of = |cores: u32| (f64::from(cores) / task_cpus) as i64;
        let per_executor = self.changes.first().map(|change| slots_of(change.2));
        let mut changes = self.changes.clone();
        changes.sort_unstable();
        let mut slots = 0;
        let timeline = changes.into_iter().map(|(at, came, cores)| {
            slots += if came { slots_of(cores) } else { -slots_of(cores) };
            (at, slots)
        });
        Slots { timeline: timeline.collect(), per_executor: per_executor.and_then(positive) }
    }
}

pub struct Slots {
    /// How many there were from each moment on.
    timeline: Vec<(Millis, i64)>,
    pub per_executor: Option<u32>,
}

impl Slots {
    /// The most that there were at any moment of the period.
    pub fn peak(&self, start: Millis, end: Millis) -> Option<u32> {
        let first = self.timeline.partition_point(|change| change.0 <= start).saturating_sub(1);
        let during = self.timeline[first..].iter().take_while(|change| change.0 <= end);
        positive(during.map(|change| change.1).max()?)
    }
}

fn positive(slots: i64) -> Option<u32> {
    slots.try_into().ok().filter(|&slots| slots > 0)
}
