//! Whether a stage's slow tasks had more data, by enough to explain their time.

use super::memory::memory_observations;
use super::threshold::{WARM_UP_S, adds_up, is_costly};
use super::{Cause, Diagnosis, Evidence, Observation, Run};
use crate::profile::{OperatorKind, Partitioning, Source, Stage, StageIndex};
use crate::stats::{
    LEAST_SIZE_RATIO, Measure, StageWork, Tail, largest, lower_median, ratio, smallest, total,
};

/// The factor from which one time or size is clearly above another: noise is only tens of percent.
const CLEAR_FACTOR: f64 = 2.0;

/// The least share of the slow task that the typical one counts as, so that no ratio is endless.
const SMALLEST_TYPICAL: f64 = 0.01;

/// Tasks with this much of a slow task's data show what that data costs.
const PEER_SIZE: f64 = 0.8;

/// How many such peers are compared: enough that a few odd ones do not move their median.
const MOST_PEERS: usize = 15;

/// Without times, a task with this many times the typical rows is the one that the stage waits for.
const UNTIMED_SIZE_RATIO: f64 = 5.0;

/// Engines handle about a million rows a second, so this many extra rows take several seconds.
const UNTIMED_EXCESS_ROWS: f64 = 5e6;

/// A stage, measured once for all the causes that are asked about it.
pub(super) struct Suspect<'a> {
    pub run: &'a Run<'a>,
    pub index: StageIndex,
    pub stage: &'a Stage,
    pub work: &'a StageWork,
    /// Present where uneven data costs the query time.
    pub imbalance: Option<Imbalance>,
}

/// The slow partitions that their size explains.
pub(super) struct Imbalance {
    pub measure: Measure,
    /// Positions in [`StageWork::partitions`], slowest first. Never empty.
    pub hot: Vec<usize>,
    /// The first one's size over the typical size.
    size_ratio: f64,
}

impl<'a> Suspect<'a> {
    pub fn of(run: &'a Run<'a>, index: StageIndex) -> Self {
        let work = run.work(index);
        let imbalance = if work.is_timed() {
            let tail = run.tail(index).filter(|tail| adds_up(tail.lost_s, run.wall_s));
            tail.and_then(|_| explained_tail(run, index))
        } else {
            untimed_imbalance(run, index)
        };
        // A hot task that failed for good cost the whole job, however soon it failed.
        let imbalance = imbalance.or_else(|| {
            let (at, size_ratio) = work.fatal_partition()?;
            Some(Imbalance { measure: Measure::Rows, hot: vec![at], size_ratio })
        });
        Self { run, index, stage: run.stage(index), work, imbalance }
    }

    /// The diagnosis that puts the imbalance, if there is one, down to `cause`.
    pub fn imbalanced_by(&self, cause: Cause) -> Option<Diagnosis> {
        let (&Self { run, index, stage, work, .. }, imbalance) = (self, self.imbalance.as_ref()?);
        let mut evidence = Evidence::of(run, index, &imbalance.hot, Some(imbalance.measure));
        let is_bound = stage.tasks.is_empty() && stage.summary.total_is_bound;
        evidence.observations.extend(is_bound.then_some(Observation::ShareIsBound));
        evidence.observations.extend(super::causes::retries::failed_attempts(self, &imbalance.hot));
        evidence.observations.extend(work.projected.then_some(Observation::Projected));
        evidence.observations.extend(memory_observations(run, index, imbalance.hot[0]));
        Some(Diagnosis::new(index, cause, imbalance.hot.clone(), evidence))
    }

    /// What gave the hot task its extra data, which may be a table that is scanned beside a shuffle.
    pub fn excess_source(&self) -> Option<Source> {
        let (stage, imbalance) = (self.stage, self.imbalance.as_ref()?);
        let only_scans = !stage.operators.is_empty()
            && stage.operators.iter().all(|operator| operator.kind == Some(OperatorKind::Scan));
        Some(match stage.source {
            Source::Unknown if only_scans => Source::Splits,
            Source::Unknown | Source::Shuffle if self.is_mostly_scanned(imbalance) => {
                let is_stored = self.run.query.scan_source == Source::Segments;
                if is_stored { Source::Segments } else { Source::Splits }
            }
            source => source,
        })
    }

    /// Whether one uneven shuffle brought a join as many rows as any task put out, as when it joins
    /// to a unique key. A large and even other side hides that in the sum of the inputs.
    pub fn passes_rows_on(&self) -> bool {
        let others = f64::from(self.run.width(self.index)) - 1.0;
        let mut sizes = self.stage.shuffles.iter().filter_map(|it| it.rows.max.zip(it.rows.total));
        has_join(self.stage)
            && sizes.any(|(most, all)| {
                most * others >= (all - most) * LEAST_SIZE_RATIO
                    && self.work.sizes(Measure::OutputRows).all(|output| output <= most)
            })
    }

    /// Whether the hot task read clearly more rows than its shuffles gave to any task.
    fn is_mostly_scanned(&self, imbalance: &Imbalance) -> bool {
        let shuffles = self.stage.shuffles.iter();
        let shuffles = shuffles.filter(|shuffle| shuffle.distribution != Partitioning::Broadcast);
        let most: Option<Vec<f64>> = shuffles.map(|shuffle| shuffle.rows.max).collect();
        let rows = most.and_then(total).zip(self.work.partitions.at(imbalance.hot[0]).rows);
        imbalance.measure == Measure::Rows
            && !self.stage.tables.is_empty()
            && !self.work.projected
            && rows.is_some_and(|(shuffled, read)| shuffled * CLEAR_FACTOR < read)
    }
}

/// A tail that counts by its time alone, without data to explain it.
pub(super) fn costly_tail<'a>(run: &'a Run, index: StageIndex) -> Option<&'a Tail> {
    run.tail(index).filter(|tail| {
        tail.stands_out
            && run.work(index).partitions.at(tail.partitions[0]).seconds() >= WARM_UP_S
            && is_costly(tail.lost_s, run.wall_s)
    })
}

/// The slow partitions that a size explains, whether or not they cost the query time.
pub(super) fn explained_tail(run: &Run, index: StageIndex) -> Option<Imbalance> {
    let (work, tail, has_join) = (run.work(index), run.tail(index)?, has_join(run.stage(index)));
    let slowest_s = work.partitions.at(tail.partitions[0]).seconds();
    let by = |measure| {
        let sizes = Sizes::of(work, measure, &tail.partitions)?;
        let mut hot = tail.partitions.clone();
        hot.retain(|&at| sizes.explain(at, tail.typical_s));
        // A straggler beside the hot task must not hide it, but one that dwarfs it is the story.
        let first = *hot
            .first()
            .filter(|&&at| work.partitions.at(at).seconds() * CLEAR_FACTOR >= slowest_s)?;
        Some(Imbalance { measure, hot, size_ratio: sizes.ratio(first)? })
    };
    // Rows are what people count; another size wins only where it is clearly more lopsided.
    let clearer = |known: Option<Imbalance>, other: Option<Imbalance>, factor: f64| {
        let to_beat = known.as_ref().map(|known| known.size_ratio * factor);
        other.filter(|other| Some(other.size_ratio) > to_beat).or(known)
    };
    let input = clearer(by(Measure::Rows), by(Measure::Bytes), LEAST_SIZE_RATIO);
    let time_ratio = slowest_s / tail.typical_s.max(slowest_s * SMALLEST_TYPICAL);
    let input_falls_short = input.as_ref().is_none_or(|input| {
        (has_join || input.measure == Measure::Bytes)
            && input.size_ratio * CLEAR_FACTOR < time_ratio
    });
    let output = by(Measure::OutputRows).filter(|_| input_falls_short);
    clearer(input, output.map(|output| mirrored_input(work, output)), CLEAR_FACTOR)
}

/// Uneven output is the input's doing where the task read more than the others, and multiplied nothing.
fn mirrored_input(work: &StageWork, output: Imbalance) -> Imbalance {
    let (at, hot) = (output.hot[0], &work.partitions.at(output.hot[0]));
    let size_ratio = Sizes::of(work, Measure::Rows, &[]).and_then(|sizes| sizes.ratio(at));
    match size_ratio.filter(|&times| times >= LEAST_SIZE_RATIO && hot.output_rows <= hot.rows) {
        Some(size_ratio) => Imbalance { measure: Measure::Rows, size_ratio, ..output },
        None => output,
    }
}

struct Sizes<'a> {
    work: &'a StageWork,
    measure: Measure,
    typical: f64,
    /// Size and time of every partition that may be a large slow one's peer, by size.
    points: Vec<(f64, f64)>,
}

impl<'a> Sizes<'a> {
    /// Ready to explain the partitions in the positions `slow`.
    fn of(work: &'a StageWork, measure: Measure, slow: &[usize]) -> Option<Self> {
        let mut sizes = Self { work, measure, typical: work.typical(measure)?, points: Vec::new() };
        let large = slow.iter().filter(|&&at| sizes.ratio(at) >= Some(LEAST_SIZE_RATIO));
        if let Some(least) = smallest(large.filter_map(|&at| work.partitions.at(at).size(measure)))
        {
            let points =
                work.partitions.iter().filter_map(|it| it.size(measure).zip(it.duration_s));
            sizes.points = points.filter(|point| point.0 >= least * PEER_SIZE).collect();
            sizes.points.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        }
        Some(sizes)
    }

    fn ratio(&self, at: usize) -> Option<f64> {
        let size = self.work.partitions.at(at).size(self.measure)?;
        ratio(size, self.typical.max(size * SMALLEST_TYPICAL))
    }

    /// Whether size explains a time. With sorts and spills, time can grow with the square of size.
    fn explain(&self, at: usize, typical_s: f64) -> bool {
        let partition = &self.work.partitions.at(at);
        let (Some(size), Some(size_ratio)) = (partition.size(self.measure), self.ratio(at)) else {
            return false;
        };
        let time_ratio =
            partition.seconds() / typical_s.max(partition.seconds() * SMALLEST_TYPICAL);
        let peers = &self.points[self.points.partition_point(|point| point.0 < size * PEER_SIZE)..];
        let peer_s = lower_median(peers.iter().take(MOST_PEERS).map(|point| point.1))
            .unwrap_or(partition.seconds());
        size_ratio >= time_ratio.sqrt().max(LEAST_SIZE_RATIO)
            && peer_s * CLEAR_FACTOR >= partition.seconds()
    }
}

fn untimed_imbalance(run: &Run, index: StageIndex) -> Option<Imbalance> {
    let work = run.work(index);
    let (most, typical) = (largest(work.sizes(Measure::Rows))?, work.typical(Measure::Rows)?);
    // Where only the whole query is timed, rows share it as if each stage waited for its largest task.

    let lost_s = run
        .query
        .wall_s
        .zip(ratio(most - typical, run.largest_tasks_rows()))
        .map(|(wall_s, share)| wall_s * share);
    let matters = lost_s.map_or(most - typical >= UNTIMED_EXCESS_ROWS, |lost_s| {
        lost_s >= WARM_UP_S && is_costly(lost_s, run.wall_s)
    });
    let is_hot = matters && most >= typical * UNTIMED_SIZE_RATIO;
    let hot =
        vec![work.partitions.iter().position(|partition| is_hot && partition.rows == Some(most))?];
    Some(Imbalance { measure: Measure::Rows, hot, size_ratio: most / typical })
}

pub(super) fn has_join(stage: &Stage) -> bool {
    stage.operators.iter().any(|operator| operator.kind == Some(OperatorKind::Join))
}
