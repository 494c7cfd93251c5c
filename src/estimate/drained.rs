//! A skewed stage with its hot rows taken out, and the tasks that it has once they are dealt again.

use std::rc::Rc;

use super::chords;
use super::cost::{CostModel, Sort};
use super::effect::SkewedStage;
use super::scenario::Scenario;
use super::schedule::{Item, Schedule};
use crate::profile::StageIndex;
use crate::stats::{Measure, lower_median, ratio};

/// An engine that merges partitions stops short of its target by up to one of them. Tasks of at
/// least this share of an even division were therefore packed to give each slot one task.
const NEARLY_FULL: f64 = 0.75;

/// A task without its hot rows.
struct DrainedTask {
    /// How long after the stage's first task it started.
    offset_s: f64,
    size: f64,
    /// How much longer than modelled it took.
    noise_s: f64,
}

/// A skewed stage with the hot rows taken out. Sizes count the hot input alone: the other side of
/// a join stays where it is, so its rows are part of each task's fixed cost.
pub(super) struct Drained {
    pub stage: StageIndex,
    pub sender: Option<StageIndex>,
    pub is_window: bool,
    repacked_from: Option<u32>,
    pub scenario: Scenario,
    pub model: CostModel,
    tasks: Rc<Vec<DrainedTask>>,
    /// The size of the rows that were taken out.
    pub moved: f64,
    /// The size of the hot input, those rows included.
    pub total: f64,
    /// The size of the other inputs.
    others: f64,
    /// The median size of all inputs of the tasks that are not hot, where the engine merges them.
    usual: f64,
    /// The rows of all inputs.
    all_rows: f64,
}

impl Drained {
    /// With good, ordinary and bad luck.
    pub fn three(skewed: SkewedStage, before: &Schedule) -> Option<[Self; 3]> {
        let SkewedStage { work, hot, measure, .. } = skewed;
        let typical = if work.partitions.len() > 1 { work.typical(measure)? } else { 0.0 };
        let whole = |at: usize| work.partitions.at(at).size(measure).unwrap_or(typical);
        let excess_of = |at: usize| (whole(at) - typical).max(0.0);
        let all: f64 = (0..work.partitions.len()).map(whole).sum();
        let ordinary: f64 = (0..work.partitions.len()).map(|at| whole(at).min(typical)).sum();
        let others = skewed.hot_input.map_or(0.0, |hot| (all - hot).clamp(0.0, ordinary));
        let others_share = ratio(others, ordinary).unwrap_or(0.0);
        let size_of = |at: usize| whole(at) - whole(at).min(typical) * others_share;

        let excess: f64 = hot.iter().map(|&at| excess_of(at)).sum();
        let moved = Some(excess * skewed.moves).filter(|_| excess > 0.0)?;
        let mut is_hot = vec![false; work.partitions.len()];
        hot.iter().for_each(|&at| is_hot[at] = true);
        let cold = (0..is_hot.len()).filter(|&at| !is_hot[at]).map(whole);
        let usual = skewed.repacked_from.and_then(|_| lower_median(cold)).unwrap_or(0.0);
        let all_rows = work.sizes(Measure::Rows).sum();

        let sort_s = before.steps[skewed.stage.0].split.sort_s.map(f64::from);
        let fit = |growth: f64| {
            let point = |at: usize| {
                let partition = work.partitions.at(at);
                Some((partition.size(measure).map(|_| size_of(at))?, partition.duration_s?))
            };
            let rows_per_unit = ratio(all_rows, all).unwrap_or(0.0);
            let sort = Sort { total_s: sort_s, rows_per_unit, growth, scale: 0.0 };
            let model = CostModel::fit(work.partitions.len(), point, hot, sort)?;
            let mut modelled_s = chords::along(|size| model.seconds(size), is_hot.len());
            let task = |(at, offset_s): (usize, f64)| {
                let (partition, size) = (work.partitions.at(at), size_of(at));
                if is_hot[at] {
                    // Its failed attempts go with the rows that caused them.
                    let size = size - excess_of(at) * skewed.moves;
                    return DrainedTask { offset_s, size, noise_s: 0.0 };
                }
                let noise_s =
                    partition.duration_s.map_or(0.0, |seconds| seconds - modelled_s(size));
                DrainedTask { offset_s, size, noise_s: noise_s + partition.retry_s }
            };
            let tasks: Vec<DrainedTask> = work.by_start().map(task).collect();
            Some((model, Rc::new(tasks)))
        };
        let mut fitted = None;
        let [good, ordinary, bad] = Scenario::three(work.coverage).map(|scenario| {
            // Luck bears on the fit only through the cost of a sort.
            if fitted.is_none() || sort_s.is_some() {
                fitted = fit(scenario.sort_growth);
            }
            let (model, tasks) = fitted.clone()?;
            Some(Self {
                stage: skewed.stage,
                sender: skewed.sender,
                is_window: skewed.is_window,
                repacked_from: skewed.repacked_from,
                scenario,
                model,
                tasks,
                moved,
                total: all - others,
                others,
                usual,
                all_rows,
            })
        });
        Some([good?, ordinary?, bad?])
    }

    pub fn count(&self) -> usize {
        self.tasks.len()
    }

    /// The size of so many rows.
    pub fn size_of_rows(&self, rows: f64) -> f64 {
        rows * ratio(self.total + self.others, self.all_rows).unwrap_or(0.0)
    }

    /// The stage's tasks, each with an equal part of `added`.
    pub fn levelled(&self, added: f64) -> Vec<Item> {
        let each = added / self.count() as f64;
        self.items(std::iter::repeat(each), |size| self.model.seconds(size))
    }

    /// So many tasks that share `total` equally.
    pub fn uniform(&self, count: usize, total: f64) -> Vec<Item> {
        vec![Item::at_once(self.model.seconds(total / count as f64) * self.scenario.work); count]
    }

    /// The stage's tasks once the moved rows are hashed over its partitions, in equal pieces of
    /// which some collide, and `copied` is added. `seed` picks one of the ways in which they may.
    pub fn salted(
        &self,
        salts: Option<u32>,
        copied: f64,
        slots: Option<u32>,
        seed: u64,
    ) -> Vec<Item> {
        let merged = self.repacked_from.filter(|_| self.usual > 0.0);
        let partitions = merged.map_or(self.count(), |from| self.count().max(from as usize));
        let spread = copied + salts.map_or(self.moved, |_| 0.0);
        let mut added = vec![spread / partitions as f64; partitions];
        for salt in 0..salts.unwrap_or(0) {
            let hash = twox_hash::XxHash64::oneshot(seed, &salt.to_le_bytes());
            added[(hash % partitions as u64) as usize] +=
                self.moved / f64::from(salts.unwrap_or(1));
        }
        let seconds = |size| self.model.salted_s(size, self.scenario.comparison_s);
        match merged {
            None => self.items(added.into_iter(), seconds),
            Some(_) => (self.packed(&added, slots).into_iter())
                .map(|size| Item::at_once(seconds(size) * self.scenario.work))
                .collect(),
        }
    }

    fn items(&self, added: impl Iterator<Item = f64>, seconds: impl Fn(f64) -> f64) -> Vec<Item> {
        let mut seconds = chords::along(seconds, self.count());
        let item = |(&DrainedTask { offset_s, size, noise_s }, added): (_, f64)| Item {
            offset_s,
            duration_s: (seconds(size + added) * self.scenario.work + noise_s).max(0.0),
            rows: 0.0,
        };
        self.tasks.iter().zip(added).map(item).collect()
    }

    /// The sizes of the tasks of an engine that merges neighbouring partitions up to a target.
    /// What they fall short by adds up to one more task, which may have to wait for a slot.
    fn packed(&self, added: &[f64], slots: Option<u32>) -> Vec<f64> {
        let [kept, other] =
            [self.total - self.moved, self.others].map(|it| it / added.len() as f64);
        let even = slots.map(|slots| (self.total + self.others) / f64::from(slots));
        let target = even
            .filter(|even| (even * NEARLY_FULL..=*even).contains(&self.usual))
            .unwrap_or(self.usual + (kept + other) / 2.0);
        let (mut tasks, mut filled) = (vec![0.0], 0.0);
        for size in added.iter().map(|added| kept + added) {
            if filled > 0.0 && filled + size + other > target {
                tasks.push(0.0);
                filled = 0.0;
            }
            filled += size + other;
            tasks.last_mut().into_iter().for_each(|last| *last += size);
        }
        tasks
    }
}
