//! What a slice's segments did themselves, apart from waiting.
//!
//! A node's time includes its children's, and a motion's is spent waiting for senders. The time that
//! a sender spends on sending, or blocked by a slow receiver, is in none of its nodes.

use std::collections::BTreeMap;

use super::plan::{FEW_ROWS, Plan};
use super::role::{Motion, Role};
use super::rows::{Rows, STANDS_OUT};
use super::slice::{Slice, Slices};
use crate::profile::{Spread, Summary, Task};

/// A process takes about a million rows a second off the interconnect.
const RECEIVED_ROWS_PER_S: f64 = 1e6;

/// Receiving fewer rows takes so short a time that scheduling could account for it as well.
const MANY_RECEIVED_ROWS: f64 = 5e5;

/// A plan with what has been worked out about its slices and rows.
pub struct Measured<'a> {
    pub plan: &'a Plan,
    pub slices: &'a Slices,
    pub rows: &'a [Option<Rows>],
    /// When each slice ended. Senders are filled in before their receivers are looked at.
    pub ends: Vec<Option<f64>>,
}

/// Whose speed a motion's time shows. Senders block once any receiver's buffers are full, so rows
/// flow at the pace of the slowest process at either end.
#[derive(PartialEq)]
enum Pace {
    /// The motion ends when its slowest sender does.
    Sender,
    /// What it takes after the senders have their rows ready is the shown receiver's own work.
    Receiver,
    /// A receiver that the plan does not show may have held up the senders.
    Unknown,
}

#[derive(Default)]
struct Segment {
    offset_s: Option<f64>,
    elapsed_s: f64,
    waiting_s: f64,
    rows: f64,
    output_rows: f64,
}

impl Segment {
    fn own_s(&self) -> f64 {
        (self.elapsed_s - self.waiting_s).max(0.0)
    }
}

impl Measured<'_> {
    /// One task for each segment, from `allstat`. None for a slice on the coordinator.
    pub fn tasks(&self, slice: &Slice) -> Vec<Task> {
        let runs = |at: usize| self.plan.nodes[at].runs.iter();
        let mut segments: BTreeMap<u32, Segment> = BTreeMap::new();
        for run in slice.nodes.iter().flat_map(|&at| runs(at)) {
            let segment = segments.entry(run.segment).or_default();
            segment.offset_s.get_or_insert(run.offset_s.max(0.0));
            segment.elapsed_s = segment.elapsed_s.max(run.time_s);
        }
        for at in self.slices.inputs(self.plan, slice) {
            let node = &self.plan.nodes[at];
            for run in runs(at) {
                let segment = segments.entry(run.segment).or_default();
                segment.rows += run.rows;
                segment.waiting_s +=
                    node.motion().map_or(run.time_s.min(self.shared_wait_s(at)), |_| run.time_s);
            }
        }
        runs(slice.top())
            .for_each(|run| segments.entry(run.segment).or_default().output_rows = run.rows);
        if let Some(row_s) = self.write_s_per_row(slice, &segments) {
            segments.values_mut().for_each(|it| it.elapsed_s += it.output_rows * row_s);
        }

        // A slow segment holds up the senders, and they the other segments. Those would have had
        // their rows as soon as the senders could make them, so that is when their work begins.
        let busiest = segments.values().max_by(|a, b| a.own_s().total_cmp(&b.own_s()));
        let senders_end_s = slice.motions(self.plan).filter_map(|motion| self.sender_end_s(motion));
        let longest_wait_s =
            senders_end_s.fold(busiest.map_or(0.0, |segment| segment.waiting_s), f64::max);
        let task = |(&partition, segment): (&u32, &Segment)| Task {
            partition,
            start_s: Some(
                segment.offset_s.unwrap_or(0.0)
                    + segment.waiting_s.min(longest_wait_s).min(segment.elapsed_s),
            )
            .into(),
            duration_s: Some(segment.own_s()).into(),
            rows: Some(segment.rows as u64).into(),
            output_rows: Some(segment.output_rows as u64).into(),
            ..Task::default()
        };
        segments.iter().map(task).collect()
    }

    /// Writing a row is in no node's time. Where one segment writes far more than the others, it
    /// is what that segment did between the end of its nodes and the end of the query.
    fn write_s_per_row(&self, slice: &Slice, segments: &BTreeMap<u32, Segment>) -> Option<f64> {
        self.rows[slice.top()].filter(|rows| slice.writes() && rows.is_uneven(slice.width))?;
        let fullest = segments.values().max_by(|a, b| a.output_rows.total_cmp(&b.output_rows))?;
        let untimed_s = self.plan.wall_s? - fullest.offset_s? - fullest.elapsed_s;
        // Another segment that worked for so long is what the query waited for.
        let is_last = segments.values().all(|it| it.own_s() < fullest.own_s() + untimed_s);
        is_last.then(|| untimed_s / fullest.output_rows)
    }

    /// The busiest segment's figures and when it ended. `hot` is its number, where there is a sign of it.
    pub fn summary(&self, slice: &Slice, hot: Option<u32>) -> (Summary, Option<f64>) {
        let Some(rows) = self.input_rows(slice) else { return Default::default() };
        let output = self.rows[slice.top()].filter(|output| output.max >= FEW_ROWS);
        let uneven = self.imbalance(slice).is_some();
        let span = self.span_s(slice);
        let own_s =
            span.map(|(start_s, end_s)| (end_s - start_s - self.waiting_s(slice, uneven)).max(0.0));
        let end_s = span.map(|(_, end_s)| end_s);
        // The busiest segment's time, and the total if each of the others took `lead_s` less.
        let durations = |lead_s: Option<f64>| {
            let others = f64::from(slice.width - 1);
            let total = own_s.zip(lead_s).map(|(own_s, lead_s)| own_s + others * (own_s - lead_s));
            Spread { max: own_s, total, ..Spread::default() }
        };
        let is_most = |part_s: f64| own_s.is_some_and(|own_s| part_s * 2.0 >= own_s);
        if let Some(lead_s) = self.unseen_s(slice).filter(|&lead_s| !uneven && is_most(lead_s)) {
            // The plan's rows are those of a segment that was quick.
            let duration_s = durations(own_s.map(|own_s| lead_s.min(own_s)));
            return (Summary { duration_s, ..Summary::default() }, end_s);
        }
        let joining_s = end_s.and_then(|end_s| self.joining_s(slice, end_s));
        let lead_s = joining_s.filter(|&joining_s| uneven && !is_most(joining_s));
        let mut summary = Summary {
            duration_s: durations(if slice.width == 1 { Some(0.0) } else { lead_s }),
            rows: rows.spread(slice.width, hot),
            output_rows: output.map(|output| output.spread(slice.width, hot)).unwrap_or_default(),
            total_is_bound: !rows.exact,
            tasks_with_rows: rows.segments_with_rows,
            ..Summary::default()
        };
        // Where only the output is uneven, the segment that has it is the busiest.
        if uneven && !rows.is_uneven(slice.width) {
            summary.rows.max_at = summary.output_rows.max_at;
        }
        (summary, end_s)
    }

    /// How long the slice's motion went on waiting after every segment that the plan shows had
    /// ended. Sending many rows takes time of its own, so only a motion of few can tell.
    fn unseen_s(&self, slice: &Slice) -> Option<f64> {
        let motion = slice.outlet.filter(|&at| self.plan.nodes[at].rows() < FEW_ROWS)?;
        let shown_end_s = slice.nodes.iter().filter_map(|&at| self.end_s(at)).reduce(f64::max)?;
        let unseen_s = self.end_s(motion)? - shown_end_s.max(self.start_s(motion));
        (slice.width > 1 && unseen_s > 0.0).then_some(unseen_s)
    }

    /// The time from the largest join's first row to `end_s`, if all the slice's inputs are even.
    /// Until that row, as while a hash table is built, every segment has the same work.
    fn joining_s(&self, slice: &Slice, end_s: f64) -> Option<f64> {
        let nodes = &self.plan.nodes;
        let joins = slice.nodes.iter().filter(|&&at| matches!(nodes[at].role, Role::Join(_)));
        let &join = joins.max_by(|&&a, &&b| nodes[a].rows().total_cmp(&nodes[b].rows()))?;
        let first_row_s = self.start_s(join) + nodes[join].actual?.first_row_s?;
        let mut inputs = self.slices.inputs(self.plan, slice).filter_map(|at| self.rows[at]);
        inputs.all(|rows| !rows.is_uneven(slice.width)).then(|| (end_s - first_row_s).max(0.0))
    }

    /// The largest count over the mean, where the slice's input or output is uneven.
    fn imbalance(&self, slice: &Slice) -> Option<f64> {
        let uneven = [self.input_rows(slice), self.rows[slice.top()]]
            .into_iter()
            .flatten()
            .filter(|rows| rows.is_uneven(slice.width));
        uneven.map(|rows| rows.max * f64::from(slice.width) / rows.total).reduce(f64::max)
    }

    /// What the slice received and scanned, as the segment with most of its most uneven input saw it.
    fn input_rows(&self, slice: &Slice) -> Option<Rows> {
        let width = f64::from(slice.width);
        let inputs: Vec<Rows> = self
            .slices
            .inputs(self.plan, slice)
            .filter_map(|at| self.read_rows(at, width))
            .collect();
        let excess = |rows: &Rows| rows.max - rows.total / width;
        let Some(leading) = inputs.iter().max_by(|a, b| excess(a).total_cmp(&excess(b))) else {
            return self.rows[slice.top()].map(|_| Rows::default());
        };
        let there =
            |rows: &Rows| if rows.max_at == leading.max_at { rows.max } else { rows.total / width };
        let total: f64 = inputs.iter().map(|rows| rows.total).sum();
        Some(Rows {
            max: inputs.iter().map(there).sum::<f64>().round(),
            total,
            exact: inputs.iter().all(|rows| rows.exact),
            max_at: leading.max_at.filter(|_| total > 0.0),
            segments_with_rows: inputs
                .iter()
                .filter_map(|rows| rows.segments_with_rows)
                .max()
                .filter(|_| total > 0.0),
        })
    }

    /// A scan's work is in the rows that it reads, of which a filter lets the plan show only some.
    fn read_rows(&self, at: usize, width: f64) -> Option<Rows> {
        let (node, rows) = (&self.plan.nodes[at], self.rows[at]?);
        if node.role != Role::Scan || node.filter.is_none() {
            return Some(rows);
        }
        // Where the few matches lie says nothing of where the table does.
        let (total, segments_with_rows) = if rows.max < FEW_ROWS {
            (rows.max * width, None)
        } else {
            (rows.total, rows.segments_with_rows)
        };
        let exact = rows.exact && total == rows.total && node.removed_rows == 0.0;
        let (max, total) = (rows.max + node.removed_rows, total + node.removed_rows * width);
        Some(Rows { max, total, exact, segments_with_rows, ..rows })
    }

    /// From the slice's start to the end of its busiest segment.
    fn span_s(&self, slice: &Slice) -> Option<(f64, f64)> {
        // Each node shows a segment of its own choice, so the top one need not be the slowest.
        let longest_s =
            slice.nodes.iter().filter_map(|&at| self.plan.nodes[at].time_s()).reduce(f64::max);
        let start_s = self.start_s(slice.top());
        let seen_end_s = match slice.outlet {
            Some(motion) => self.end_s(motion).filter(|_| self.pace(motion) == Pace::Sender),
            // A write has no time of its own on 6, and is the last thing to end.
            None if slice.writes() => self.plan.wall_s.filter(|_| longest_s.is_some()),
            None => None,
        };
        let end_s = longest_s
            .map(|longest_s| start_s + longest_s)
            .into_iter()
            .chain(seen_end_s)
            .reduce(f64::max)?;
        let end_s = self.plan.wall_s.map_or(end_s, |wall_s| end_s.min(wall_s));
        Some((start_s.min(end_s), end_s))
    }

    fn pace(&self, motion: usize) -> Pace {
        let node = &self.plan.nodes[motion];
        // Few rows fit in the buffers, so no receiver can hold them up.
        if node.rows() < FEW_ROWS {
            return Pace::Sender;
        }
        // A gather has no other receiver. Below a window it does more than receive: that one
        // process merges the sorted rows of every sender.
        if node.motion() == Some(Motion::Gather) {
            let reader = self.plan.working_above(motion).map(|(at, _)| self.plan.nodes[at].role);
            return if reader == Some(Role::Window) { Pace::Receiver } else { Pace::Sender };
        }
        // An uneven sender is the slow end, unless a receiver that is not shown is far more uneven.
        let receiver = &self.slices.all[self.slices.of_node[motion]];
        let shows_busiest = self.rows[motion].is_some_and(|rows| rows.is_uneven(receiver.width));
        let hides_worse = |own: f64| {
            !shows_busiest && self.imbalance(receiver).is_some_and(|other| other > STANDS_OUT * own)
        };
        let sender = self.slices.sender(self.plan, motion).map(|at| &self.slices.all[at]);
        match sender.and_then(|sender| self.imbalance(sender)) {
            Some(own) if !hides_worse(own) => Pace::Sender,
            _ => Pace::Unknown,
        }
    }

    fn waiting_s(&self, slice: &Slice, uneven: bool) -> f64 {
        let on_motion = |motion: usize| {
            let until_sent_s =
                self.sender_end_s(motion).map(|end_s| (end_s - self.start_s(motion)).max(0.0));
            // An even motion into an uneven slice shows an idle segment, which waited for the busy one.
            let hot_rows = self.rows[motion].filter(|rows| rows.is_uneven(slice.width));
            let shows_idle = uneven && hot_rows.is_none();
            match self.plan.nodes[motion].time_s() {
                Some(time_s) if shows_idle || self.pace(motion) == Pace::Receiver => {
                    time_s.min(until_sent_s.unwrap_or(time_s))
                }
                // The busiest receiver spent some of the motion's time on taking its rows in.
                Some(time_s)
                    if let Some(rows) = hot_rows.filter(|it| it.max >= MANY_RECEIVED_ROWS)
                        && self.pace(motion) == Pace::Unknown =>
                {
                    let least_s = time_s.min(until_sent_s.unwrap_or(time_s));
                    (time_s - rows.max / RECEIVED_ROWS_PER_S).max(least_s)
                }
                time_s => time_s.or(until_sent_s).unwrap_or(0.0),
            }
        };
        slice
            .motions(self.plan)
            .map(on_motion)
            .chain(slice.nodes.iter().map(|&at| self.shared_wait_s(at)))
            .sum()
    }

    /// How long a Shared Scan waited for another slice to write its CTE.
    pub fn shared_wait_s(&self, at: usize) -> f64 {
        let actual =
            self.plan.nodes[at].actual.filter(|_| self.slices.shared_from.contains_key(&at));
        actual.and_then(|actual| actual.first_row_s).unwrap_or(0.0)
    }

    /// The hosts' clocks differ, so an offset can be negative or run past the query's end.
    fn start_s(&self, at: usize) -> f64 {
        let actual = self.plan.nodes[at].actual.unwrap_or_default();
        let latest_s =
            self.plan.wall_s.map_or(f64::MAX, |wall_s| wall_s - actual.time_s.unwrap_or(0.0));
        actual.offset_s.min(latest_s).max(0.0)
    }

    fn end_s(&self, at: usize) -> Option<f64> {
        Some(self.start_s(at) + self.plan.nodes[at].time_s()?)
    }

    fn sender_end_s(&self, motion: usize) -> Option<f64> {
        self.ends[self.slices.sender(self.plan, motion)?]
    }
}
