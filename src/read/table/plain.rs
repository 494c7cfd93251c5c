//! Sheets of any engine's tasks → a profile.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

pub use super::listed::distinct;

use super::grouped::{Group, Table};
use super::header::Column;
use super::listed::Listed;
use super::record::{self, Notation};
use super::sheet::Sheet;
use super::{attempts, stages};
use crate::page::Translated;
use crate::parallel;
use crate::profile::{
    Caveat, Edge, Flow, HostIndex, Operator, OperatorKind, Profile, Query, Shuffle, Source, Stage,
    StageIndex,
};
use crate::read::{ReadError, cells, limits};
use crate::say;

pub fn profile(sheets: &[Sheet], caveats: Vec<Caveat>) -> Result<Profile, ReadError> {
    let notations = sheets.iter().map(Notation::of).collect::<Result<Vec<_>, _>>()?;
    record::refuse_empty(sheets)?;
    let table = Table::of(sheets, &notations);
    let groups = table.groups()?;
    for query in groups.chunk_by(|a, b| a.query == b.query) {
        limits::QUERY_STAGES.check(query.len())?;
        check_spelling(&table, query)?;
    }
    let hosts = table.hosts();
    let indexes = hosts.iter().copied().zip((0..).map(HostIndex)).collect();
    let listed =
        parallel::map(groups, table.row_count, |group| Listed::of(&table, group, &indexes));
    let mut listed = listed.into_iter().collect::<Result<Vec<_>, _>>()?;
    let mut profile = Profile {
        started_at: listed.iter().filter_map(|stage| stage.started_at).reduce(f64::min),
        hosts: hosts.into_iter().map(str::to_owned).collect(),
        caveats,
        ..Profile::default()
    };
    let mut edges = 0;
    for listed in listed.chunk_by_mut(|a, b| a.query == b.query) {
        listed.sort_by_key(|stage| stage.period.map(|(start, _)| (start * 1e3) as i64));
        let positions =
            listed.iter().zip(0..).map(|(stage, at)| (stage.id, StageIndex(at))).collect();
        let periods = listed.iter().filter_map(|stage| stage.period);
        let period = periods.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let id = listed[0].query.to_owned();
        let mut query = Query { id, start_s: period.map(|p| p.0), ..Query::default() };
        let mut is_running = false;
        for listed in listed {
            let mut stage = described(listed, &positions)?;
            edges += stage.upstream.len();
            limits::STAGE_EDGES.check(edges)?;
            stage.tasks = std::mem::take(&mut listed.tasks);
            let mut partitions = stage.tasks.len() as u32;
            if !listed.is_settled {
                attempts::settle(&mut stage.tasks, period.map(|(_, end)| end));
                partitions = attempts::partitions(&stage.tasks);
                is_running |= stages::is_running(std::slice::from_ref(&stage));
            }
            stage.width = stage.width.max(Some(partitions));
            query.stages.push(stage);
        }
        stages::check(&query.stages, &mut profile.caveats)?;
        if !is_running {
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

/// Refuses `Load` beside `load`, which would split one stage in two.
fn check_spelling(table: &Table, groups: &[Group]) -> Result<(), ReadError> {
    let mut seen = FxHashMap::default();
    for Group { stage: id, entries, .. } in groups {
        let plain: String = id.trim_end_matches('.').chars().map(cells::narrow).collect();
        if let Some(other) = seen.insert(plain.to_lowercase(), id) {
            let (id, other) = (cells::excerpt(id), cells::excerpt(other));
            return Err(table.row(&entries[0]).fault(say!(
                "stage {id} is also spelled {other}; use one spelling",
                "阶段 {id} 还被写成了 {other}，请统一写法"
            )));
        }
    }
    Ok(())
}

/// The stage with what its rows say about it as a whole.
fn described(stage: &Listed, positions: &FxHashMap<&str, StageIndex>) -> Result<Stage, ReadError> {
    let position = |name: &str| {
        positions.get(name.strip_suffix(".0").unwrap_or(name)).or(positions.get(name)).copied()
    };
    let listed = stage.upstream.unwrap_or("").trim_matches(['[', ']']);
    let upstream: BTreeSet<StageIndex> = cells::items(listed, &[",", ";", "|", "，", "、"])
        .flat_map(|item| match position(item) {
            Some(index) => vec![index],
            None => item.split_whitespace().filter_map(position).collect(),
        })
        .collect();
    let key: Option<Vec<String>> =
        stage.key.map(|key| cells::items(key, &[",", ";", "，"]).map(str::to_owned).collect());
    let names = cells::items(stage.operators.unwrap_or(""), &[",", ";", "|", "+", "，"]);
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
        _ if stage.first_row.sheet.field(Column::Upstream).is_some() => Source::Splits,
        _ => stage.source,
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
    let width = stage.first_row.value(
        Column::Width,
        Translated { en: "a count", zh: "整数" },
        |text| u32::try_from(cells::count(text)?).ok(),
    )?;
    let upstream = upstream.into_iter().map(|from| Edge { from, flow: Flow::Barrier }).collect();
    Ok(Stage {
        id: stage.id.to_owned(),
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
