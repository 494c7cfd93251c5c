//! Greenplum and its relatives: plans, and listings of storage by segment.
//!
//! `wrap` and `line` undo what pasting did; `text` and `json` read a `plan`; `slice`, `rows`, `work`
//! and `operators` work out what it shows; and `stages` puts that into the model.
//! `columns` and `listing` read the listings, and `storage` does the same for them.

mod columns;
mod expression;
mod figures;
mod json;
mod line;
mod listing;
mod operators;
mod plan;
mod records;
mod role;
mod rows;
mod slice;
mod stages;
mod statement;
mod storage;
mod text;
mod tree;
mod work;
mod wrap;

use std::collections::BTreeSet;

use self::plan::{Generation, Plan};
use self::role::Role;
use super::reader::Reader;
use super::{Fault, ReadError};
use crate::profile::{Caveat, Engine, ExportKind, Failure, JobStatus, Profile, Query};
use crate::read::limits::Limit;
use crate::say;

/// The largest clusters have a few thousand.
const MOST_SEGMENTS: u32 = 10_000;

/// Real plans are a few dozen nodes deep.
const DEEPEST_PLAN: usize = 500;

/// Each slice is a process on every segment, so servers give up at a few hundred.
const MOST_SLICES: usize = 2_000;

pub struct Greenplum;

impl Reader for Greenplum {
    fn engine(&self) -> Engine {
        Engine::Greenplum
    }

    fn read(&self, text: &str) -> Option<Result<Profile, ReadError>> {
        read_plans(text).or_else(|| records::read(text)).or_else(|| listing::read(text))
    }
}

fn read_plans(text: &str) -> Option<Result<Profile, ReadError>> {
    let has = |mark: &str| memchr::memmem::find(text.as_bytes(), mark.as_bytes()).is_some();
    if has("<Node-Type>") || has("Node Type: \"") {
        let message = say!(
            "plans in XML and YAML are not read: run EXPLAIN without FORMAT, or with FORMAT JSON",
            "不支持 XML 和 YAML 格式的执行计划：运行 EXPLAIN 时请去掉 FORMAT，或改用 FORMAT JSON"
        );
        return Some(Err(Fault::Malformed(message).into()));
    }
    let is_json = has("\"Node Type\"");
    if !is_json && !["Motion", "(cost=", "(actual"].into_iter().any(has) {
        return None;
    }
    let lines = wrap::rejoin(text);
    let mut plans = text::plans(&lines);
    if is_json {
        match json::plans(&lines) {
            Ok(more) => plans.extend(more),
            Err(error) => return Some(Err(error)),
        }
        plans.sort_by_key(|plan| plan.line);
    }
    let failure = last_error(text, plans.last()?.line);
    Some(profile(plans, failure))
}

/// The last `ERROR:  …`, which psql may begin with `psql:job.sql:3: `.
fn last_error(text: &str, last_plan_line: usize) -> Option<Failure> {
    let errors = text.lines().zip(1..).filter_map(|(line, number)| {
        let line = line.trim_start();
        let message = line.strip_prefix("psql:").and_then(|rest| rest.split_once(": "));
        let (level, reason) =
            message.map_or(line, |(_, message)| message).split_once([':', '：'])?;
        ["ERROR", "FATAL", "PANIC", "错误", "致命错误"].contains(&level).then_some((number, reason))
    });
    let (number, reason) = errors.last()?;
    // A segment adds its address: `(seg0 slice1 10.0.0.1:6000 pid=7)`.
    let reason = reason.split(" (seg").next().unwrap_or(reason).trim();
    Some(Failure { reason: Some(reason.to_owned()), went_on: number < last_plan_line })
}

fn profile(mut plans: Vec<Plan>, failure: Option<Failure>) -> Result<Profile, ReadError> {
    let first_line = plans[0].line as u64;
    plans.retain(is_greenplum);
    if plans.is_empty() {
        let message = say!(
            "the plan has no Motion and no slices: either it is PostgreSQL's, or only a part of it was copied",
            "执行计划中没有 Motion 和 slice：它可能来自 PostgreSQL，也可能没有复制完整"
        );
        return Err(ReadError::from(Fault::Malformed(message)).at_line(first_line));
    }
    let (mut queries, mut caveats) = (Vec::new(), Vec::new());
    for plan in &plans {
        check_limits(plan).map_err(|fault| ReadError::from(fault).at_line(plan.line as u64))?;
        queries.push(Query {
            id: (queries.len() + 1).to_string(),
            ..stages::query(plan, &mut caveats)
        });
    }
    let nodes = || plans.iter().flat_map(|plan| &plan.nodes);
    let unknown = nodes().filter(|node| node.role == Role::Unknown && !node.name.is_empty());
    let names = Vec::from_iter(unknown.map(|node| node.name.clone()).collect::<BTreeSet<_>>());
    let shows_one = |plan: &Plan| {
        plan.is_measured() && !plan.lists_segments() && plan.generation >= Some(Generation::Six)
    };
    caveats.extend(plans.iter().any(|plan| plan.cut_off).then_some(Caveat::CutOff));
    caveats.extend(plans.iter().any(shows_one).then_some(Caveat::OneSegmentView));
    caveats.extend((!names.is_empty()).then_some(Caveat::UnknownOperators { names }));
    // Of plans from several servers, the oldest decides which remedies are safe to offer.
    let version =
        plans.iter().filter_map(|plan| plan.generation).min().map(|generation| match generation {
            Generation::FourOrFive => "4 or 5",
            Generation::Six => "6",
            Generation::Seven => "7",
        });
    Ok(Profile {
        engine: Engine::Greenplum,
        version: version.map(Into::into),
        layout: match (plans.iter().any(Plan::lists_segments), plans.iter().any(Plan::is_measured))
        {
            (true, _) => ExportKind::ExplainAllstat,
            (false, true) => ExportKind::ExplainAnalyze,
            (false, false) => ExportKind::Explain,
        },
        name: nodes()
            .find(|node| node.role == Role::Write && plans.len() == 1)
            .and_then(|node| node.table.clone()),
        status: Some(match failure {
            Some(_) => JobStatus::Failed,
            // The server prints a measured plan only once its statement has ended.
            None if plans.iter().any(Plan::is_measured) => JobStatus::Succeeded,
            None => JobStatus::Unknown,
        }),
        failure,
        queries,
        caveats,
        ..Profile::default()
    })
}

fn is_greenplum(plan: &Plan) -> bool {
    plan.orca.is_some()
        || !plan.memory.is_empty()
        || plan.nodes.iter().any(|node| node.senders.is_some())
}

fn check_limits(plan: &Plan) -> Result<(), Fault> {
    let counts = plan.nodes.iter().flat_map(|node| [node.senders, node.receivers]);
    if counts
        .chain(plan.memory.iter().map(|line| line.workers))
        .flatten()
        .any(|count| count > MOST_SEGMENTS)
    {
        return Err(too_many_segments());
    }
    if plan.nodes.iter().filter(|node| node.motion().is_some() || node.subplan.is_some()).count()
        > MOST_SLICES
    {
        return Err(Limit::count(
            "the number of slices and subplans",
            "slice 和子计划的个数",
            MOST_SLICES as u64,
        )
        .fault());
    }
    let mut depths: Vec<usize> = Vec::with_capacity(plan.nodes.len());
    for node in &plan.nodes {
        depths.push(node.parent.map_or(1, |parent| depths[parent] + 1));
    }
    if depths.iter().any(|&depth| depth > DEEPEST_PLAN) { Err(too_deep()) } else { Ok(()) }
}

fn too_many_segments() -> Fault {
    Limit::count("the number of segments", "segment 的个数", MOST_SEGMENTS.into()).fault()
}

fn too_deep() -> Fault {
    Limit::count("the depth of the plan", "执行计划的层数", DEEPEST_PLAN as u64).fault()
}
