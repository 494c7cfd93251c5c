//! Typed rows of any engine's tasks → a profile.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::header::Column;
use super::record::Record;
use super::{attempts, sizes, stages};
use crate::profile::{
    Caveat, Edge, Flow, HostIndex, Operator, OperatorKind, Profile, Query, Shuffle, Source, Stage,
    StageIndex, Task, TaskStatus,
};
use crate::read::{ReadError, cells, limits};

/// Orders `2` before `10`.
type Natural<'s> = (usize, &'s str);

fn natural(name: &str) -> Natural<'_> {
    (name.len(), name)
}

pub fn profile(records: &[Record], caveats: Vec<Caveat>) -> Result<Profile, ReadError> {
    let hosts: BTreeSet<&str> = records.iter().filter_map(|r| r.text(Column::Host)).collect();
    let mut profile = Profile {
        started_at: records.iter().filter_map(|record| record.started_at).reduce(f64::min),
        hosts: hosts.into_iter().map(str::to_owned).collect(),
        caveats,
        ..Profile::default()
    };
    let mut queries: BTreeMap<Natural, BTreeMap<Natural, Vec<&Record>>> = BTreeMap::new();
    for record in records {
        let query = queries.entry(natural(name(record, Column::Query)?)).or_default();
        query.entry(natural(name(record, Column::Stage)?)).or_default().push(record);
    }
    let mut edges = 0;
    for ((_, id), groups) in queries {
        limits::QUERY_STAGES.check(groups.len())?;
        let mut groups: Vec<_> = groups.into_iter().map(|((_, id), rows)| (id, rows)).collect();
        check_spelling(&groups)?;
        let began = |rows: &[&Record]| attempts::period(rows.iter().map(|record| &record.task));
        groups.sort_by_cached_key(|(_, rows)| began(rows).map(|(start, _)| (start * 1e3) as i64));
        let positions =
            groups.iter().zip(0..).map(|(group, at)| (group.0, StageIndex(at))).collect();
        let period = attempts::period(groups.iter().flat_map(|g| &g.1).map(|record| &record.task));
        let mut query =
            Query { id: id.to_owned(), start_s: period.map(|p| p.0), ..Query::default() };
        for (id, rows) in &groups {
            let mut stage = described(id, rows, &positions)?;
            edges += stage.upstream.len();
            limits::STAGE_EDGES.check(edges)?;
            stage.tasks = tasks(id, rows, &profile.hosts)?;
            sizes::forget_zeros(&mut stage.tasks);
            attempts::settle(&mut stage.tasks, period.map(|(_, end)| end));
            stage.width = stage.width.max(Some(attempts::partitions(&stage.tasks)));
            query.stages.push(stage);
        }
        stages::check(&query.stages, &mut profile.caveats)?;
        if !stages::is_running(&query.stages) {
            query.wall_s = period.map(|(start, end)| end - start);
        } else if !profile.caveats.contains(&Caveat::Unfinished) {
            profile.caveats.push(Caveat::Unfinished);
        }
        profile.queries.push(query);
    }
    let operators = profile.queries.iter().flat_map(|q| &q.stages).flat_map(|s| &s.operators);
    let unknown: BTreeSet<_> =
        operators.filter(|op| op.kind.is_none()).map(|op| op.name.clone()).collect();
    if !unknown.is_empty() {
        profile.caveats.push(Caveat::UnknownOperators { names: unknown.into_iter().collect() });
    }
    Ok(profile)
}

/// The row's query, stage or task. A table without that column has only one.
fn name<'s>(record: &Record<'s>, column: Column) -> Result<&'s str, ReadError> {
    match (record.text(column), record.sheet.field(column)) {
        // A spreadsheet or data frame may have made a fraction of a whole number.
        (Some(text), _) => {
            Ok(text.strip_suffix(".0").filter(|n| n.parse::<u64>().is_ok()).unwrap_or(text))
        }
        (None, Some((_, field))) => {
            Err(record.fault(format!("the cell under `{}` is empty", field.title)))
        }
        (None, None) => Ok("1"),
    }
}

/// Refuses `Load` beside `load`, which would split one stage in two.
fn check_spelling(groups: &[(&str, Vec<&Record>)]) -> Result<(), ReadError> {
    let mut seen = FxHashMap::default();
    for (id, rows) in groups {
        let plain: String = id.trim_end_matches('.').chars().map(cells::narrow).collect();
        if let Some(other) = seen.insert(plain.to_lowercase(), id) {
            let (id, other) = (cells::excerpt(id), cells::excerpt(other));
            return Err(
                rows[0].fault(format!("stage {id} is also spelled {other}; use one spelling"))
            );
        }
    }
    Ok(())
}

/// The stage with what its rows say about it as a whole.
fn described(
    id: &str,
    rows: &[&Record],
    positions: &FxHashMap<&str, StageIndex>,
) -> Result<Stage, ReadError> {
    let said = |column| rows.iter().find_map(|record| record.text(column));
    let position = |name: &str| {
        positions.get(name.strip_suffix(".0").unwrap_or(name)).or(positions.get(name)).copied()
    };
    let listed = said(Column::Upstream).unwrap_or("").trim_matches(['[', ']']);
    let upstream: BTreeSet<StageIndex> = cells::items(listed, &[",", ";", "|", "，", "、"])
        .flat_map(|item| match position(item) {
            Some(index) => vec![index],
            None => item.split_whitespace().filter_map(position).collect(),
        })
        .collect();
    let key: Option<Vec<String>> = said(Column::Key)
        .map(|key| cells::items(key, &[",", ";", "，"]).map(str::to_owned).collect());
    let names = cells::items(said(Column::Operator).unwrap_or(""), &[",", ";", "|", "+", "，"]);
    let mut operators: Vec<Operator> = names
        .map(|name| Operator { name: name.to_owned(), kind: kind(name), ..Operator::default() })
        .collect();
    limits::STAGE_PARTS.check(operators.len().max(key.as_ref().map_or(0, Vec::len)))?;
    let scans = operators.first().is_some_and(|first| first.kind == Some(OperatorKind::Scan));
    let consumer = operators.iter().position(|op| op.kind != Some(OperatorKind::Scan));
    let gathers = operators.iter().any(|op| !matches!(op.kind, None | Some(OperatorKind::Write)));
    let source = match (scans, gathers || key.is_some() || !listed.is_empty()) {
        (true, _) if listed.is_empty() || consumer.is_none() => Source::Splits,
        (_, true) => Source::Shuffle,
        _ if rows[0].sheet.field(Column::Upstream).is_some() => Source::Splits,
        _ => {
            let largest =
                rows.iter().max_by_key(|record| (record.task.rows.get(), record.task.bytes.get()));
            largest.map(|record| record.source).unwrap_or_default()
        }
    };
    let mut shuffles = Vec::new();
    if source == Source::Shuffle {
        if let Some(consumer) = consumer {
            operators[consumer].key.clone_from(&key);
        }
        let senders = upstream.iter().copied().map(Some).chain(upstream.is_empty().then_some(None));
        shuffles.extend(senders.map(|from| Shuffle {
            from,
            key: key.clone(),
            consumer,
            ..Shuffle::default()
        }));
    }
    let width =
        rows[0].value(Column::Width, "a count", |text| u32::try_from(cells::count(text)?).ok())?;
    let upstream = upstream.into_iter().map(|from| Edge { from, flow: Flow::Barrier }).collect();
    Ok(Stage {
        id: id.to_owned(),
        upstream,
        source,
        width,
        operators,
        shuffles,
        ..Stage::default()
    })
}

fn kind(name: &str) -> Option<OperatorKind> {
    let name: String = cells::folded(name).collect();
    let kinds = [
        (OperatorKind::Window, "window rownumber rank 窗口 开窗"),
        (OperatorKind::Join, "join 连接 关联"),
        (OperatorKind::Distinct, "distinct 去重"),
        (OperatorKind::Aggregate, "agg group 聚合 分组"),
        (OperatorKind::Sort, "sort orderby 排序"),
        (OperatorKind::Scan, "scan read source 扫描 读"),
        (OperatorKind::Write, "write sink insert 写"),
    ];
    let named = |words: &str| words.split(' ').any(|word| name.contains(word));
    kinds.into_iter().find(|(_, words)| named(words)).map(|(kind, _)| kind)
}

fn tasks(stage: &str, rows: &[&Record], hosts: &[String]) -> Result<Vec<Task>, ReadError> {
    let mut listed = Vec::with_capacity(rows.len());
    for (record, partition) in
        rows.iter().zip(partitions(rows)?).filter(|(record, _)| record.started)
    {
        let host = record
            .text(Column::Host)
            .and_then(|host| hosts.binary_search_by(|h| h.as_str().cmp(host)).ok());
        let host = host.map(|index| HostIndex(index as u32));
        listed.push((*record, Task { partition, host, ..record.task.clone() }));
    }
    distinct(stage, listed)
}

/// Each row's partition: the number that ends its task's name, if that tells the tasks apart.
fn partitions(rows: &[&Record]) -> Result<Vec<u32>, ReadError> {
    if rows[0].sheet.field(Column::Task).is_none() {
        return Ok((0..rows.len() as u32).collect());
    }
    let names =
        rows.iter().map(|record| name(record, Column::Task)).collect::<Result<Vec<_>, _>>()?;
    let mut sorted: Vec<Natural> = names.iter().map(|name| natural(name)).collect();
    sorted.sort_unstable();
    sorted.dedup();
    let number = |name: &str| {
        u32::try_from(cells::count(name.rsplit(|c: char| !c.is_numeric()).next()?)?).ok()
    };
    let numbers: BTreeSet<u32> = sorted.iter().filter_map(|(_, name)| number(name)).collect();
    let rank = |name| sorted.partition_point(|&other| other < natural(name)) as u32;
    let telling = numbers.len() == sorted.len();
    Ok(names
        .into_iter()
        .map(|name| number(name).filter(|_| telling).unwrap_or_else(|| rank(name)))
        .collect())
}

/// One task for each attempt. Pages that overlap repeat rows, and a table without attempt numbers
/// repeats the task that was tried again.
pub fn distinct(stage: &str, mut listed: Vec<(&Record, Task)>) -> Result<Vec<Task>, ReadError> {
    let order = |task: &Task| {
        let start = task.start_s.get().map(|start| (start * 1e3) as i64);
        (
            task.partition,
            task.attempt,
            start,
            task.outcome == TaskStatus::Succeeded,
            task.duration_s.get().map(f64::to_bits),
        )
    };
    listed.sort_by_key(|(_, task)| order(task));
    listed.dedup_by(|a, b| a.1 == b.1);
    let mut tasks = Vec::with_capacity(listed.len());
    for twins in
        listed.chunk_by(|a, b| (a.1.partition, a.1.attempt) == (b.1.partition, b.1.attempt))
    {
        let mut succeeded = twins.iter().filter(|(_, task)| task.outcome == TaskStatus::Succeeded);
        if let (Some((first, _)), Some((second, _))) = (succeeded.next(), succeeded.next()) {
            let task = cells::excerpt(second.text(Column::Task).unwrap_or_default());
            return Err(second.fault(format!(
                "task {task} of stage {stage} also succeeds on line {}, with other figures; keep one run in a file, or tell the rows apart with a `query`, `stage` or `attempt` column",
                first.row.line
            )));
        }
        let renumbered = |(extra, (_, task)): (usize, &(_, Task))| Task {
            attempt: task.attempt.saturating_add(u16::try_from(extra).unwrap_or(u16::MAX)),
            ..task.clone()
        };
        tasks.extend(twins.iter().enumerate().map(renumbered));
    }
    Ok(tasks)
}
