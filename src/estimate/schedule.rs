//! The query as a graph of timed tasks, which can be run again with some of them changed.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Deref;
use std::sync::Arc;

use crate::parallel;
use crate::profile::graph::{reachable, reversed};
use crate::profile::{Capacity, Flow, Query, StageIndex, TimeSplit};
use crate::stats::{PartitionWork, StageWork, largest, ratio, smallest};

/// A task to replay.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Item {
    /// How long after the stage's first task it started. With limited slots it only gives the order.
    pub offset_s: f64,
    pub duration_s: f64,
    /// The rows that it reads; 0 where that is unknown.
    pub rows: f64,
}

impl Item {
    pub fn at_once(duration_s: f64) -> Self {
        Self { offset_s: 0.0, duration_s, rows: 0.0 }
    }
}

/// The tasks of a step, which copies of a schedule share, and the sums that each replay asks for.
#[derive(Debug, Clone, Default)]
pub(super) struct Items {
    all: Arc<Vec<Item>>,
    pub rows: f64,
    seconds: f64,
    slowest_s: f64,
    /// The one that ends last if each starts at its offset.
    last: Option<Item>,
}

impl From<Vec<Item>> for Items {
    fn from(all: Vec<Item>) -> Self {
        let (mut rows, mut seconds, mut slowest_s) = (0.0, 0.0, 0.0);
        let (mut last, mut last_end_s) = (None, f64::MIN);
        for item in &all {
            rows += item.rows;
            seconds += item.duration_s;
            if item.duration_s > slowest_s {
                slowest_s = item.duration_s;
            }
            if item.offset_s + item.duration_s > last_end_s {
                (last, last_end_s) = (Some(item), item.offset_s + item.duration_s);
            }
        }
        Self { last: last.copied(), all: all.into(), rows, seconds, slowest_s }
    }
}

impl FromIterator<Item> for Items {
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl Deref for Items {
    type Target = [Item];

    fn deref(&self) -> &[Item] {
        &self.all
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Step {
    pub after: Vec<usize>,
    /// From the end of its upstream, or the query's start, to its first task.
    pub lag_s: f64,
    /// In the order in which they started.
    pub items: Items,
    /// In a pipeline: its slowest task, and how long it ran on after its senders, as measured.
    pub overlap: Option<(f64, f64)>,
    pub cores: f64,
    pub gb: Option<f64>,
    pub split: TimeSplit,
}

impl Step {
    pub fn task_seconds(&self) -> f64 {
        self.items.seconds
    }

    fn slowest_s(&self) -> f64 {
        self.items.slowest_s
    }
}

/// A query, ready to be replayed.
#[derive(Debug, Clone)]
pub struct Schedule {
    /// One for each stage, in the query's order; a remedy may add more.
    pub(super) steps: Vec<Step>,
    pub(super) slots: Option<u32>,
    /// How many processes share the work of a pipeline.
    segments: Option<u32>,
    /// What follows the last stage, such as committing the output.
    closing_s: f64,
    /// When each stage ended, from the query's start.
    measured_ends: Arc<[Option<f64>]>,
}

impl Schedule {
    /// The query as it ran. `works` has one entry for each of its stages.
    pub fn of(query: &Query, works: &[StageWork]) -> Self {
        let segments =
            if let Capacity::Segments(count) = query.capacity { Some(count) } else { None };
        let pipelined = segments.is_some()
            || query
                .stages
                .iter()
                .flat_map(|stage| &stage.upstream)
                .any(|edge| edge.flow == Flow::Pipeline);
        let starts: Vec<Option<f64>> = works.iter().map(StageWork::start_s).collect();
        let ends: Vec<Option<f64>> = works
            .iter()
            .zip(&query.stages)
            .map(|(work, stage)| work.end_s().or(stage.end_s))
            .collect();
        let origin_s = smallest(query.start_s.into_iter().chain(starts.iter().flatten().copied()))
            .unwrap_or(0.0);
        let predecessors = if pipelined {
            vec![None; works.len()]
        } else {
            sequential_predecessors(&starts, &ends)
        };

        let count = works.iter().map(|work| work.partitions.len()).sum();
        let as_run = |work| items(work, |_, partition| partition.seconds() + partition.retry_s);
        let as_run = parallel::map(works.iter().collect(), count, as_run);
        let steps = query.stages.iter().zip(as_run).enumerate().map(|(at, (stage, items))| {
            let mut after: Vec<usize> =
                stage.upstream.iter().map(|edge| edge.from.0).chain(predecessors[at]).collect();
            after.sort_unstable();
            after.dedup();
            let ready_s = largest(after.iter().filter_map(|&from| ends[from])).unwrap_or(origin_s);
            let mut step = Step {
                after,
                lag_s: starts[at].map_or(0.0, |start| (start - ready_s).max(0.0)),
                items,
                overlap: None,
                cores: stage.cores_per_task.unwrap_or(1.0),
                gb: stage.gb_per_task,
                split: stage.time_split,
            };
            if pipelined {
                step.overlap =
                    Some((step.slowest_s(), ends[at].map_or(0.0, |end| (end - ready_s).max(0.0))));
            }
            step
        });
        let mut schedule = Self {
            steps: steps.collect(),
            slots: usable_slots(query, works),
            segments,
            closing_s: 0.0,
            measured_ends: ends.iter().map(|end| end.map(|end| end - origin_s)).collect(),
        };
        let last_end_s = largest(schedule.measured_ends.iter().flatten().copied())
            .unwrap_or_else(|| schedule.replay());
        schedule.closing_s = query.wall_s.map_or(0.0, |wall_s| (wall_s - last_end_s).max(0.0));
        schedule
    }

    /// How many tasks could run at once, where that is limited.
    pub fn slots(&self) -> Option<u32> {
        self.slots
    }

    /// The query's time.
    pub fn replay(&self) -> f64 {
        largest(self.ends()).unwrap_or(0.0) + self.closing_s
    }

    /// The query's time if all its work were shared evenly between its slots or segments.
    pub(super) fn even_s(&self) -> f64 {
        let task_s = self.steps.iter().map(Step::task_seconds).sum();
        ratio(task_s, self.slots.or(self.segments).unwrap_or(0).into()).unwrap_or(0.0)
    }

    /// How much sooner the query would end if a stage's partitions, by position, took these times.
    pub fn sooner_with(
        &self,
        stage: StageIndex,
        work: &StageWork,
        seconds: impl Fn(usize, &PartitionWork) -> f64,
    ) -> f64 {
        let mut changed = self.clone();
        changed.steps[stage.0].items = items(work, seconds);
        (self.replay() - changed.replay()).max(0.0)
    }

    /// The chain of stages that ends last in a replay.
    pub fn critical_path(&self) -> Vec<StageIndex> {
        self.last_chain(&self.ends())
    }

    /// The chain that did end last. A replay may hand out the slots in another order than the engine did.
    pub fn measured_path(&self) -> Vec<StageIndex> {
        let replayed = LazyCell::new(|| self.ends());
        let end_s = |(at, end): (usize, &Option<f64>)| end.unwrap_or_else(|| replayed[at]);
        self.last_chain(&Vec::from_iter(self.measured_ends.iter().enumerate().map(end_s)))
    }

    fn last_chain(&self, ends: &[f64]) -> Vec<StageIndex> {
        let latest = |among: &mut dyn Iterator<Item = usize>| {
            among.max_by(|&a, &b| ends[a].total_cmp(&ends[b]))
        };
        // Of stages that end together, start from the one that nothing waits for.
        let mut awaited = vec![false; ends.len()];
        self.steps.iter().flat_map(|step| &step.after).for_each(|&from| awaited[from] = true);
        let last = latest(&mut (0..ends.len()).filter(|&at| !awaited[at]));
        std::iter::successors(last, |&at| latest(&mut self.steps[at].after.iter().copied()))
            .take(ends.len())
            .map(StageIndex)
            .collect()
    }

    /// Runs each step once its upstream has ended, first come first served on the free slots.
    fn ends(&self) -> Vec<f64> {
        let mut waiting: Vec<usize> = self.steps.iter().map(|step| step.after.len()).collect();
        let downstream = reversed(self.steps.len(), |at| self.steps[at].after.iter().copied());
        let mut ends = vec![0.0; self.steps.len()];
        let roots = (0..self.steps.len()).filter(|&at| waiting[at] == 0);
        let mut ready: BinaryHeap<_> =
            roots.map(|at| Reverse((Moment::at(self.steps[at].lag_s), at))).collect();
        let task_count: usize = self.steps.iter().map(|step| step.items.len()).sum();
        let mut free: Option<BinaryHeap<_>> = self
            .slots
            .map(|slots| vec![Reverse(Moment::at(0.0)); task_count.min(slots as usize)].into());

        let upstream_end =
            |ends: &[f64], at: usize| largest(self.steps[at].after.iter().map(|&from| ends[from]));
        while let Some(Reverse((start, at))) = ready.pop() {
            let (step, start_s) = (&self.steps[at], start.seconds());
            ends[at] = if let Some((measured_s, ran_on_s)) = step.overlap {
                let slowest_s = step.slowest_s();
                slowest_s.max(
                    upstream_end(&ends, at).unwrap_or(0.0)
                        + (ran_on_s + slowest_s - measured_s).max(0.0),
                )
            } else if let Some(free) = &mut free {
                let item_ends = step.items.iter().filter_map(|item| {
                    let mut slot = free.peek_mut()?;
                    let end_s = slot.0.seconds().max(start_s) + item.duration_s;
                    *slot = Reverse(Moment::at(end_s));
                    Some(end_s)
                });
                largest(item_ends).unwrap_or(start_s)
            } else {
                step.items.last.map_or(start_s, |last| start_s + last.offset_s + last.duration_s)
            };
            for &next in &downstream[at] {
                waiting[next] -= 1;
                if waiting[next] == 0 {
                    let start_s = upstream_end(&ends, next).unwrap_or(0.0) + self.steps[next].lag_s;
                    ready.push(Reverse((Moment::at(start_s), next)));
                }
            }
        }
        ends
    }

    /// Puts a step of these tasks between `at` and everything that waits for it.
    pub(super) fn insert_after(&mut self, at: usize, items: Vec<Item>) {
        let added = self.steps.len();
        self.steps
            .iter_mut()
            .flat_map(|step| &mut step.after)
            .filter(|from| **from == at)
            .for_each(|from| *from = added);
        let first = &self.steps[at];
        let overlap = first.overlap.map(|_| (0.0, 0.0));
        self.steps.push(Step { after: vec![at], items: items.into(), overlap, ..first.clone() });
    }

    /// Whether `later` is `earlier`, or waits for it, directly or not.
    pub(super) fn waits_for(&self, later: usize, earlier: usize) -> bool {
        later == earlier
            || reachable(later, |at| self.steps[at].after.iter().copied()).contains(&earlier)
    }
}

fn items(work: &StageWork, seconds: impl Fn(usize, &PartitionWork) -> f64) -> Items {
    let item = |(at, offset_s)| {
        let partition = work.partitions.at(at);
        Item { offset_s, duration_s: seconds(at, &partition), rows: partition.rows.unwrap_or(0.0) }
    };
    work.by_start().map(item).collect()
}

/// A time that a heap can order: the bits of floats that are not negative sort as the floats do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Moment(u64);

impl Moment {
    fn at(seconds: f64) -> Self {
        Self(seconds.abs().to_bits())
    }

    fn seconds(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// For each stage that began only after all before it had ended, the last of those. It was waiting
/// even without an edge: drivers run subqueries and samples one after another.
fn sequential_predecessors(starts: &[Option<f64>], ends: &[Option<f64>]) -> Vec<Option<usize>> {
    let mut timed: Vec<(f64, f64, usize)> =
        (0..starts.len()).filter_map(|at| Some((starts[at]?, ends[at]?, at))).collect();
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut predecessors = vec![None; starts.len()];
    let (mut latest, mut barrier): (Option<(f64, f64, usize)>, Option<usize>) = (None, None);
    for (start_s, end_s, at) in timed {
        if let Some((began_s, ended_s, last)) = latest
            && ended_s <= start_s
            && began_s < start_s
        {
            barrier = Some(last);
        }
        predecessors[at] = barrier;
        if latest.is_none_or(|(_, ended_s, _)| end_s >= ended_s) {
            latest = Some((start_s, end_s, at));
        }
    }
    predecessors
}

/// The slots that the query really got: fewer than declared if its tasks queued for a lower peak.
fn usable_slots(query: &Query, works: &[StageWork]) -> Option<u32> {
    let Capacity::Slots(declared @ 1..) = query.capacity else { return None };
    let fills_slots = |work: &StageWork| {
        let first_end_s = smallest(work.partitions.iter().filter_map(PartitionWork::end_s));
        work.partitions
            .iter()
            .filter(|partition| partition.start_s.is_some() && partition.start_s < first_end_s)
            .count()
            >= declared as usize
    };
    if works.iter().all(|work| work.partitions.len() <= declared as usize)
        || works.iter().any(fills_slots)
    {
        return Some(declared);
    }
    let timed = works
        .iter()
        .flat_map(|work| work.partitions.iter())
        .filter_map(|partition| partition.start_s.zip(partition.end_s()));
    let mut changes: Vec<(f64, i32)> =
        timed.flat_map(|(start, end)| [(start, 1), (end, -1)]).collect();
    changes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let running = changes.iter().scan(0, |running, (_, change)| {
        *running += change;
        Some(*running)
    });
    Some(running.max().filter(|&peak| peak > 0).map_or(declared, |peak| declared.min(peak as u32)))
}
