//! MaxCompute's facts → the engine-neutral profile.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::dataflow;
use super::facts::{Port, StageFacts, Statement, period};
use super::graph::Graph;
use super::names;
use crate::profile::{
    Caveat, Edge, Engine, ExportKind, Flow, JobStatus, Memory, Profile, Query, Source, Spread,
    Stage, StageIndex, Summary, bare_table_name,
};
use crate::read::table::{attempts, stages};
use crate::read::{ReadError, limits};

/// One query for each statement, and in it one stage for each of the statement's, in order.
pub fn profile(
    layout: ExportKind,
    statements: Vec<Statement>,
    mut caveats: Vec<Caveat>,
) -> Result<Profile, ReadError> {
    let mut profile = Profile { engine: Engine::MaxCompute, layout, ..Profile::default() };
    let mut unfinished = caveats.contains(&Caveat::Unfinished);
    // A list of workers may be of one stage alone, so it cannot show that the job succeeded.
    let mut succeeded =
        matches!(layout, ExportKind::Detail | ExportKind::JsonSummary | ExportKind::TextSummary);
    let mut failed = false;
    let mut edges = 0;
    let has_several_tasks = statements.windows(2).any(|pair| pair[0].task != pair[1].task);
    for (position, mut statement) in (1..).zip(statements) {
        limits::QUERY_STAGES.check(statement.stages.len())?;
        let graph = Graph::of(&statement.stages);
        edges += graph.edges();
        limits::STAGE_EDGES.check(edges)?;
        for stage in &statement.stages {
            limits::STAGE_PARTS.check(stage.inputs.len().max(stage.outputs.len()))?;
        }
        let named = statement.stages.iter().find_map(|stage| names::instance_id(&stage.fuxi_job));
        let instance_id = statement.instance_id.take().or(named.map(str::to_owned));
        let period = period(&statement.stages);
        let stages = model_stages(&mut statement, &graph, period.map(|(_, end)| end));
        stages::check(&stages, &mut caveats)?;

        let run_times = &statement.run_times_s;
        let waits = statement.running || (statement.pending && run_times.is_empty());
        let running = !statement.failed && (waits || stages::is_running(&stages));
        failed |= statement.failed;
        succeeded &= !waits && stages.iter().all(|stage| !stage.gave_up());
        let stated_s = run_times.iter().copied().reduce(|sum, time| sum + time);
        let elapsed_s = period.map(|(start, end)| end - start);
        let table = statement.outputs.first().map(|table| bare_table_name(names::table(table)));
        if running && !std::mem::replace(&mut unfinished, true) {
            caveats.push(Caveat::Unfinished);
        }
        let submitted_at = instance_id.as_deref().and_then(names::submitted_at);
        profile.started_at = profile.started_at.or(submitted_at).or(period.map(|(start, _)| start));
        profile.name = table.map(str::to_owned).or(profile.name);
        profile.run_id = profile.run_id.or(statement.fetched_as).or(instance_id.clone());
        let outputs: BTreeSet<_> = statement.outputs.iter().map(|to| names::table(to)).collect();
        profile.queries.push(Query {
            id: (statement.task.filter(|_| has_several_tasks).or(instance_id))
                .unwrap_or_else(|| position.to_string()),
            name: table.map(str::to_owned),
            outputs: outputs.into_iter().map(str::to_owned).collect(),
            sql: statement.sql,
            start_s: period.map(|(start, _)| start).or(stated_s.map(|_| 0.0)),
            // Several Fuxi jobs may overlap or leave gaps, which only their clocks show.
            wall_s: if run_times.len() > 1 {
                elapsed_s.or(stated_s)
            } else {
                stated_s.or(elapsed_s)
            }
            .filter(|_| !running),
            core_min: statement.core_min,
            gb_min: statement.gb_min,
            scan_source: Source::Splits,
            settings: statement.settings,
            stages,
            ..Query::default()
        });
    }
    let status = match () {
        () if failed => Some(JobStatus::Failed),
        () if succeeded && !unfinished && !caveats.contains(&Caveat::CutOff) => {
            Some(JobStatus::Succeeded)
        }
        () => None,
    };
    Ok(Profile { status, caveats, ..profile })
}

fn model_stages(statement: &mut Statement, graph: &Graph, now_s: Option<f64>) -> Vec<Stage> {
    let facts = &statement.stages;
    let parents = &graph.parents;
    let ends = ends(statement, parents, now_s.is_some());
    let mut namesakes: FxHashMap<&str, usize> = FxHashMap::default();
    let mut stages: Vec<Stage> = Vec::with_capacity(facts.len());
    for (index, (stage, tables)) in facts.iter().zip(tables(statement)).enumerate() {
        let source = match stage.letter() {
            Some('M') => Source::Splits,
            Some('R' | 'J') => Source::Shuffle,
            _ => Source::Unknown,
        };
        // Progress lines tell namesakes apart in the same way.
        let earlier = *namesakes.entry(&stage.name).and_modify(|seen| *seen += 1).or_default();
        let (operators, shuffles) = dataflow::of(statement, stage, &parents[index]);
        let upstream = parents[index].iter().chain(&graph.earlier_jobs[index]).copied();
        stages.push(Stage {
            id: if earlier == 0 {
                stage.name.clone()
            } else {
                format!("{}_job{earlier}", stage.name)
            },
            upstream: upstream.map(|from| Edge { from, flow: Flow::Barrier }).collect(),
            source,
            summary: Summary {
                duration_s: stage.worker_time_s,
                rows: sum(&stage.inputs, |port| port.rows),
                bytes: sum(&stage.inputs, |port| port.bytes),
                output_rows: sum(&stage.outputs, |port| port.rows),
                ..Summary::default()
            },
            end_s: stage.end_s.or(ends[index]),
            operators,
            shuffles,
            tables,
            partitions: stage.partitions.clone(),
            // NULL hashes to 0.
            null_partition: (source == Source::Shuffle).then_some(0),
            cores_per_task: stage.cores,
            gb_per_task: stage.gb,
            memory: Memory {
                spilled: stage.dumped,
                spilling_tasks: stage.dumping_workers,
                ..Memory::default()
            },
            ..Stage::default()
        });
    }
    for (stage, facts) in stages.iter_mut().zip(&mut statement.stages) {
        stage.tasks = std::mem::take(&mut facts.workers);
        attempts::settle(&mut stage.tasks, now_s);
        // Workers count from 0, so the highest index shows some that a table leaves out.
        stage.width =
            facts.width.max(stage.tasks.last().map(|last| last.partition.saturating_add(1)));
    }
    stages
}

/// A Summary's `run time` is the stage's end where it counts from the job's start, which shows in
/// its leaving room for the upstream stages and the slowest worker.
fn ends(statement: &Statement, parents: &[Vec<StageIndex>], has_clock: bool) -> Vec<Option<f64>> {
    let stages = &statement.stages;
    let leaves_room = |(stage, parents): (&StageFacts, &Vec<StageIndex>)| {
        // Each figure is rounded to a second.
        let began_s =
            stage.run_time_s.unwrap_or(0.0) - stage.worker_time_s.max.unwrap_or(0.0) + 2.0;
        parents.iter().all(|parent| stages[parent.0].run_time_s.unwrap_or(0.0) <= began_s)
    };
    let usable = !has_clock && stages.iter().zip(parents).all(leaves_room);
    let (mut ends, mut offset_s) = (Vec::new(), 0.0);
    for (index, job) in stages.chunk_by(|a, b| a.fuxi_job == b.fuxi_job).enumerate() {
        ends.extend(job.iter().map(|stage| Some(offset_s + stage.run_time_s.filter(|_| usable)?)));
        offset_s += statement.run_times_s.get(index).unwrap_or(&0.0);
    }
    ends
}

/// All inputs are hashed on one key, so one worker is taken to have the largest part of each.
fn sum(ports: &[Port], measure: fn(&Port) -> Spread) -> Spread {
    let add = |a: Option<f64>, b: Option<f64>| Some(a? + b?);
    let sum = ports.iter().map(measure).reduce(|a, b| Spread {
        min: add(a.min, b.min),
        max: add(a.max, b.max),
        total: add(a.total, b.total),
        max_at: if a.max >= b.max { a.max_at } else { b.max_at },
        quartiles: None,
    });
    sum.unwrap_or_default()
}

/// A Summary lists tables apart from stages. A lone scan reads them all, and any other the one
/// table that has as many rows as it read.
fn tables(statement: &Statement) -> Vec<Vec<String>> {
    let mut by_rows: FxHashMap<u64, Option<&str>> = FxHashMap::default();
    for (source, rows) in &statement.inputs {
        if let Some(rows) = rows {
            by_rows.entry(*rows as u64).and_modify(|table| *table = None).or_insert(Some(source));
        }
    }
    let scans = statement.stages.iter().filter(|stage| stage.letter() == Some('M')).count();
    let of = |stage: &StageFacts| {
        if !stage.tables.is_empty() || stage.letter() != Some('M') {
            return stage.tables.clone();
        }
        let sources: Vec<&str> = match scans {
            1 => statement.inputs.iter().map(|(source, _)| source.as_str()).collect(),
            _ => stage
                .inputs
                .iter()
                .filter_map(|port| *by_rows.get(&(port.rows.total? as u64))?)
                .collect(),
        };
        let tables: BTreeSet<&str> = sources.into_iter().map(names::table).collect();
        tables.into_iter().map(str::to_owned).collect()
    };
    statement.stages.iter().map(of).collect()
}
