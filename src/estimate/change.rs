//! What each kind of change does to the tasks of a query.

use super::drained::Drained;
use super::effect::Effect;
use super::schedule::{Item, Schedule, Step};
use crate::stats::ratio;

/// How often a window's stage copies a row: out of the shuffle, out of the sort, and into and out
/// of the window's own buffer.
const WINDOW_COPIES: f64 = 4.0;

impl Drained {
    /// The schedule after the change. `seed` picks one of the ways in which salts may hash.
    pub fn apply(&self, before: &Schedule, effect: Effect, seed: u64) -> Schedule {
        let mut after = before.clone();
        let at = self.stage.0;
        let items = match effect {
            Effect::Level => self.levelled(self.moved),
            Effect::Rehash { salts, second_stage, copied_rows } => {
                self.charge_salt(&mut after);
                if second_stage {
                    self.add_second_stage(&mut after, self.count());
                }
                self.salted(salts, self.size_of_rows(copied_rows), before.slots, seed)
            }
            Effect::RehashTwice { salts } => {
                self.charge_salt(&mut after);
                let items = self.salted(Some(salts), 0.0, before.slots, seed);
                after.insert_after(at, items.clone());
                items
            }
            Effect::Bypass { hot_only, second_scan } => {
                let has_time = |&from: &usize| before.steps[from].task_seconds() > 0.0;
                match self.sender.map(|sender| sender.0).filter(has_time) {
                    Some(sender) if hot_only => self.bypass_hot(&mut after, sender, second_scan),
                    Some(sender) => self.bypass_all(&mut after, sender, second_scan),
                    None => self.levelled(self.moved),
                }
            }
            Effect::Split { most_pieces } => {
                let parallel = self.count().max(before.slots.unwrap_or(0) as usize);
                let pieces = (self.moved / self.total * parallel as f64)
                    .ceil()
                    .clamp(1.0, most_pieces.max(1).into());
                [self.uniform(pieces as usize, self.moved), self.levelled(0.0)].concat()
            }
            Effect::Divide { tasks } => {
                let tasks = tasks.max(1) as usize;
                self.charge_salt(&mut after);
                self.add_second_stage(&mut after, tasks);
                self.uniform(tasks, self.total)
            }
        };
        after.steps[at].items = items.into();
        after
    }

    /// The stage's time for rows that are spread, without start-up costs and without their sort.
    fn row_seconds(&self, size: f64) -> f64 {
        let each = self.total / self.count() as f64;
        (self.model.unsorted_s(each) - self.model.fixed_s()) * size / each
    }

    /// The least and the most that the sender can have spent on putting the rows into the shuffle.
    /// Only the writing is timed. Encoding them is part of what no other figure accounts for, and
    /// costs about as much as decoding them, which is part of this stage's time.
    fn shuffling_s(&self, sender: &Step) -> (f64, f64) {
        let seconds = |part: Option<f32>| f64::from(part.unwrap_or(0.0));
        let split = sender.split;
        let known_s = seconds(split.scan_s).max(seconds(split.aggregate_s)) + seconds(split.sort_s);
        let most_s = (sender.task_seconds() - known_s).max(0.0).min(self.row_seconds(self.total));
        (seconds(split.shuffle_write_s).min(most_s), most_s)
    }

    /// What each end of the shuffle saves when rows of this size skip it.
    fn unshuffled_s(&self, sender: &Step, size: f64) -> (f64, f64) {
        let (writing_s, most_s) = self.shuffling_s(sender);
        let coding_s = (most_s - writing_s) * self.scenario.shuffle_saved;
        let copies = if self.is_window { WINDOW_COPIES } else { 1.0 };
        let most_reading_s = self.row_seconds(self.total) * self.scenario.shuffle_saved;
        let share = size / self.total;
        ((writing_s + coding_s) * share, (coding_s * copies).min(most_reading_s) * share)
    }

    /// Makes the sender compute the salt and carry it through the shuffle.
    fn charge_salt(&self, schedule: &mut Schedule) {
        if let Some(sender) = self.sender {
            let sender = &mut schedule.steps[sender.0];
            add_work(sender, self.shuffling_s(sender).1 * self.scenario.salting);
        }
    }

    /// Adds a stage of so many tasks, for the rows that the first one lets through.
    fn add_second_stage(&self, schedule: &mut Schedule, count: usize) {
        let at = self.stage.0;
        let durations = schedule.steps[at].items.iter().map(|item| item.duration_s);
        let start_up_s = durations.fold(self.model.fixed_s(), f64::min) * self.scenario.work;
        let rows_s = self.row_seconds(self.total - self.moved) * self.scenario.second_stage;
        schedule.insert_after(at, vec![Item::at_once(start_up_s + rows_s / count as f64); count]);
    }

    /// The sender's step when it works on rows of this size itself, and shuffles `shuffled` of them.
    fn working_sender(&self, before: &Schedule, sender: usize, size: f64, shuffled: f64) -> Step {
        let mut step = before.steps[sender].clone();
        let (writing_s, _) = self.unshuffled_s(&step, self.total - shuffled);
        let (_, reading_s) = self.unshuffled_s(&step, size);
        add_work(&mut step, (self.row_seconds(size) - reading_s) * self.scenario.work - writing_s);
        step
    }

    /// Only the hot rows skip the shuffle. Returns the stage's tasks.
    fn bypass_hot(&self, schedule: &mut Schedule, sender: usize, second_scan: bool) -> Vec<Item> {
        let (at, cold) = (self.stage.0, self.total - self.moved);
        let is_pipelined = schedule.steps[at].overlap.is_some();
        if !second_scan && !is_pipelined {
            schedule.steps[sender] = self.working_sender(schedule, sender, self.moved, cold);
            return self.levelled(0.0);
        }
        // The branches of a UNION ALL are one stage, so the hot one waits for the other's shuffle.
        let hot_branch = self.working_sender(schedule, sender, self.moved, 0.0);
        let (writing_s, _) = self.unshuffled_s(&schedule.steps[sender], self.moved);
        add_work(&mut schedule.steps[sender], -writing_s);
        let mut items = self.levelled(0.0);
        if is_pipelined {
            // Each process runs one branch after the other.
            let each_s = hot_branch.task_seconds() / items.len() as f64;
            items.iter_mut().for_each(|item| item.duration_s += each_s);
        } else {
            items.extend(hot_branch.items.iter().map(|item| Item::at_once(item.duration_s)));
        }
        items
    }

    /// All rows skip the shuffle, and the stage has no tasks left.
    fn bypass_all(&self, schedule: &mut Schedule, sender: usize, second_scan: bool) -> Vec<Item> {
        let at = self.stage.0;
        let mut worker = self.working_sender(schedule, sender, self.total, 0.0);
        // Each task now builds the hash table of the whole other side.
        let build_s = f64::from(schedule.steps[at].split.hash_build_s.unwrap_or(0.0));
        let built = |item: &Item| Item { duration_s: item.duration_s + build_s, ..*item };
        worker.items = worker.items.iter().map(built).collect();
        // It needs the stage's other inputs before it can start, so they no longer queue behind it.
        for other in schedule.steps[at].after.clone() {
            if !schedule.waits_for(other, sender) {
                worker.after.push(other);
                schedule.steps[other].lag_s = schedule.steps[other].lag_s.min(worker.lag_s);
            }
        }
        if second_scan {
            worker.after.push(schedule.steps.len());
            schedule.steps.push(self.working_sender(schedule, sender, 0.0, 0.0));
        }
        schedule.steps[sender] = worker;
        schedule.steps[at].lag_s = 0.0;
        Vec::new()
    }
}

/// Shares extra work between a step's tasks by their rows, or by their time where rows are unknown.
fn add_work(step: &mut Step, seconds: f64) {
    let (rows, task_s) = (step.items.rows, step.task_seconds());
    let share =
        |item: &Item| ratio(item.rows, rows).or(ratio(item.duration_s, task_s)).unwrap_or(0.0);
    let with_work = |item: &Item| Item {
        duration_s: (item.duration_s + seconds * share(item)).max(0.0),
        ..*item
    };
    step.items = step.items.iter().map(with_work).collect();
}
