//! A plan as a query of the model: one stage for each slice.

use rustc_hash::FxHashSet;

use super::line::cut;
use super::operators::Operators;
use super::plan::{FEW_ROWS, Generation, Node, Plan};
use super::role::{Motion, Role};
use super::rows::{Rows, stands_out};
use super::slice::{Slice, Slices};
use super::work::Measured;
use crate::profile::graph::reachable;
use crate::profile::{
    Capacity, Caveat, Edge, Flow, Memory, Query, Source, Stage, StageIndex, Task, TimeSplit,
};

/// What 4 and 5 hash a NULL to, before taking the remainder.
const LEGACY_NULL_HASH: u32 = 4_149_882_634;

/// A scan that is over sooner is not worth a second look.
const SHORTEST_HINT_S: f64 = 1.0;

/// A segment hints at storage skew with this many times the rows or time that the others seem to have.
const HINT_FACTOR: f64 = 2.0;

/// Stages are in the order of their slices, reversed: senders first.
pub fn query(plan: &Plan, caveats: &mut Vec<Caveat>) -> Query {
    let slices = Slices::of(plan);
    let rows = Rows::of_plan(plan, &slices);
    let count = slices.all.len();
    let index = |slice: usize| StageIndex(count - 1 - slice);
    let segments = slices.all.iter().map(|slice| slice.width).max().unwrap_or(1);
    let mut measured = Measured { plan, slices: &slices, rows: &rows, ends: vec![None; count] };
    let mut stages: Vec<Stage> = Vec::with_capacity(count);
    for (at, slice) in slices.all.iter().enumerate().rev() {
        let stage = stage(&measured, slice, segments, index);
        measured.ends[at] =
            stage.tasks.iter().filter_map(Task::end_s).reduce(f64::max).or(stage.end_s);
        let hinted = storage_hint(&measured, slice, &stage);
        caveats.extend(hinted.map(|table| Caveat::StorageHint { stage: stage.id.clone(), table }));
        stages.push(stage);
    }
    for (at, slice) in slices.all.iter().enumerate().rev() {
        if let Some(receiver) = slice.receiver {
            stages[index(receiver).0].upstream.push(Edge { from: index(at), flow: Flow::Pipeline });
        }
    }
    link_shared_scans(&measured, &mut stages, index);
    let optimizer =
        plan.orca.map(|on| ("optimizer".to_owned(), if on { "on" } else { "off" }.to_owned()));
    Query {
        sql: plan.sql.clone(),
        start_s: Some(0.0),
        wall_s: plan.wall_s.or_else(|| measured.ends.iter().flatten().copied().reduce(f64::max)),
        capacity: Capacity::Segments(segments),
        scan_source: Source::Segments,
        settings: optimizer.into_iter().collect(),
        stages,
        ..Query::default()
    }
}

/// A node shows the time of its fullest segment, and the others are taken to work at that pace.
fn time_split(measured: &Measured, slice: &Slice) -> TimeSplit {
    let Measured { plan, rows, .. } = *measured;
    let total_s = |role: Role| {
        let own_s = |&at: &usize| {
            let rows = rows[at].filter(|_| plan.nodes[at].role == role)?;
            // Whoever builds a hash table also scans the table that goes into it.
            let below = plan.inputs(at).map(|at| &plan.nodes[at]);
            let below = below.filter(|node| (role, node.role) != (Role::Hash, Role::Scan));
            let own_s = plan.nodes[at].time_s()? - below.filter_map(Node::time_s).sum::<f64>();
            Some((own_s.max(0.0) * rows.total / rows.max.max(1.0)) as f32)
        };
        slice.nodes.iter().filter_map(own_s).reduce(|sum, seconds| sum + seconds)
    };
    TimeSplit {
        sort_s: total_s(Role::Sort),
        aggregate_s: total_s(Role::Aggregate),
        scan_s: total_s(Role::Scan),
        shuffle_write_s: None,
        hash_build_s: total_s(Role::Hash),
    }
}

fn stage(
    measured: &Measured,
    slice: &Slice,
    segments: u32,
    index: impl Fn(usize) -> StageIndex,
) -> Stage {
    let Measured { plan, slices, rows, .. } = *measured;
    let nodes = || slice.nodes.iter().map(|&at| &plan.nodes[at]);
    let memory = memory(slice, nodes());
    let hot = named_by_join(plan, slice).or(memory.max_at);
    let spread = |at: usize| rows[at].map(|rows| rows.spread(slice.width, hot)).unwrap_or_default();

    let mut operators = Operators::of(plan, slice);
    for (&at, &position) in
        operators.of_node.iter().filter(|&(&at, _)| matches!(plan.nodes[at].role, Role::Join(_)))
    {
        operators.all[position].output_rows = spread(at);
    }
    let shuffle = |at: usize| crate::profile::Shuffle {
        from: slices.sender(plan, at).map(&index),
        rows: spread(at),
        ..operators.shuffle(plan, at)
    };
    let shuffles: Vec<_> = slice.motions(plan).map(shuffle).collect();
    let mut seen = FxHashSet::default();
    let tables: Vec<String> = nodes()
        .filter_map(scanned_table)
        .filter(|&name| seen.insert(name))
        .map(Into::into)
        .collect();

    let mut tasks = measured.tasks(slice);
    if slice.width == segments {
        add_unstarted(&mut tasks, segments);
    }
    let (summary, end_s) =
        if tasks.is_empty() { measured.summary(slice, hot) } else { Default::default() };
    let one_column =
        shuffles.iter().filter_map(|shuffle| shuffle.key.as_ref()).all(|key| key.len() == 1);
    Stage {
        id: slice.id.clone(),
        source: match nodes().filter_map(Node::motion).any(|motion| motion != Motion::Broadcast) {
            true => Source::Shuffle,
            false if nodes().any(|node| node.role == Role::Scan) => Source::Segments,
            false => Source::Unknown,
        },
        width: Some(slice.width),
        null_partition: plan.generation.filter(|_| slice.width > 1).and_then(|generation| {
            match generation {
                Generation::FourOrFive => one_column.then_some(LEGACY_NULL_HASH % slice.width),
                Generation::Six | Generation::Seven => Some(0),
            }
        }),
        operators: operators.all,
        tasks,
        summary,
        end_s,
        shuffles,
        tables,
        partitioned_tables: nodes().filter_map(partitioned_table).map(Into::into).collect(),
        memory,
        time_split: time_split(measured, slice),
        ..Stage::default()
    }
}

/// The Postgres planner scans each partition by name, and GPORCA all of them in one dynamic scan.
fn partitioned_table(node: &Node) -> Option<&str> {
    scanned_table(node)
        .filter(|&table| node.name.starts_with("Dynamic ") || node.table.as_deref() != Some(table))
}

/// The table itself, where the node scans one of its partitions.
fn scanned_table(node: &Node) -> Option<&str> {
    let table = node.table.as_deref().filter(|_| node.role == Role::Scan)?;
    Some(cut(table, "_1_prt_").filter(|_| !table.contains('"')).map_or(table, |(parent, _)| parent))
}

/// `allstat` leaves out the segments that never started a node.
fn add_unstarted(tasks: &mut Vec<Task>, segments: u32) {
    let Some(first) = tasks.first() else { return };
    let idle = Task {
        duration_s: Some(0.0).into(),
        rows: Some(0).into(),
        output_rows: Some(0).into(),
        ..first.clone()
    };
    let listed: FxHashSet<u32> = tasks.iter().map(|task| task.partition).collect();
    let absent = (0..segments).filter(|segment| !listed.contains(segment));
    // Parallel workers share their segment's number, so there may be fewer numbers than processes.
    let absent = absent.take((segments as usize).saturating_sub(listed.len()));
    tasks.extend(absent.map(|partition| Task { partition, ..idle.clone() }));
}

fn memory<'a>(slice: &Slice, nodes: impl Iterator<Item = &'a Node> + Clone) -> Memory {
    let line = slice.memory.unwrap_or_default();
    let whole = |bytes: Option<f64>| bytes.map(|bytes| bytes as u64);
    let uneven =
        |(max, mean): (f64, f64)| stands_out(max, mean * f64::from(slice.width), slice.width);
    let spilling_tasks = nodes.clone().filter_map(|node| node.spilling_segments).max();
    Memory {
        mean_bytes: whole(line.mean_bytes),
        max_bytes: whole(line.max_bytes),
        // On a tie the server names the first segment.
        max_at: line.max_at.filter(|_| line.max_bytes.zip(line.mean_bytes).is_some_and(uneven)),
        wanted_bytes: whole(line.wanted_bytes),
        spilled: line.wanted_bytes.is_some()
            || spilling_tasks.is_some()
            || nodes.into_iter().any(|node| node.spilled),
        spilling_tasks,
    }
}

/// A join's Extra Text comes from the segment with most rows and from those that stand out in
/// memory, so where only one is named it is the former.
fn named_by_join(plan: &Plan, slice: &Slice) -> Option<u32> {
    let joins = slice
        .nodes
        .iter()
        .map(|&at| &plan.nodes[at])
        .filter(|node| matches!(node.role, Role::Join(_)));
    let (&first, others) =
        joins.max_by(|a, b| a.rows().total_cmp(&b.rows()))?.named_segments.split_first()?;
    others.iter().all(|&other| other == first).then_some(first)
}

/// The table that may be stored unevenly, where the plan has signs of it but no counts to show it.
fn storage_hint(measured: &Measured, slice: &Slice, stage: &Stage) -> Option<String> {
    let (plan, summary) = (measured.plan, &stage.summary);
    let shown =
        !summary.total_is_bound || stands_out(summary.rows.max?, summary.rows.total?, slice.width);
    if stage.source != Source::Segments || shown || summary.duration_s.max? < SHORTEST_HINT_S {
        return None;
    }
    let scans =
        slice.nodes.iter().map(|&at| &plan.nodes[at]).filter(|node| node.role == Role::Scan);
    let scan = scans
        .max_by(|a, b| a.rows().total_cmp(&b.rows()))
        .filter(|scan| scan.rows() >= FEW_ROWS)?;
    // GPORCA and unanalysed tables give an estimate of one row.
    let estimate = scan.estimated_rows.filter(|&rows| scan.filter.is_none() && rows > 1.0);
    let above_estimate = estimate.is_some_and(|rows| scan.rows() > HINT_FACTOR * rows);
    // An aggregate sends nothing until it is done, so an early first row means that a sender was,
    // unless the rows are so many that receiving them takes that long.
    let aggregates = plan
        .working_below(slice.top())
        .is_some_and(|top| plan.nodes[top].name.contains("Aggregate"));
    let received = slice.outlet.and_then(|motion| plan.nodes[motion].actual).filter(|_| aggregates);
    let times = received
        .filter(|actual| actual.rows < FEW_ROWS)
        .and_then(|actual| actual.first_row_s.zip(actual.time_s));
    let early = times.is_some_and(|(first_s, last_s)| {
        last_s > HINT_FACTOR * first_s && last_s >= SHORTEST_HINT_S
    });
    scanned_table(scan).filter(|_| above_estimate || early).map(Into::into)
}

/// A slice that reads a CTE waits for the one that writes it. If that one also waits for the
/// reader's rows, an edge would close a cycle; the reader's clock then leaves the wait out.
fn link_shared_scans(
    measured: &Measured,
    stages: &mut [Stage],
    index: impl Fn(usize) -> StageIndex,
) {
    let mut scans: Vec<(usize, usize)> =
        measured.slices.shared_from.iter().map(|(&at, &from)| (at, from)).collect();
    scans.sort_unstable();
    let mut seen = FxHashSet::default();
    for (at, writer) in scans {
        let (reader, writer) = (index(measured.slices.of_node[at]), index(writer));
        if !seen.insert((reader, writer)) {
            continue;
        }
        let edge = Edge { from: writer, flow: Flow::Pipeline };
        if waits_for(stages, writer, reader) {
            let (stage, wait_s) = (&mut stages[reader.0], measured.shared_wait_s(at));
            let own_s = stage.summary.duration_s.max.unwrap_or(0.0);
            stage.end_s = stage.end_s.map(|end_s| (end_s - wait_s).max(own_s));
            stage.tasks.iter_mut().for_each(|task| {
                task.start_s = task.start_s.get().map(|start| (start - wait_s).max(0.0)).into()
            });
        } else if !stages[reader.0].upstream.contains(&edge) {
            stages[reader.0].upstream.push(edge);
        }
    }
}

fn waits_for(stages: &[Stage], later: StageIndex, earlier: StageIndex) -> bool {
    let senders = |at: StageIndex| stages[at.0].upstream.iter().map(|edge| edge.from);
    later == earlier || reachable(later, senders).contains(&earlier)
}
