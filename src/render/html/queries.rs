//! Every query of a run, each with its graph.

use std::collections::{BTreeSet, HashMap};

use askama::Template;

use super::Tone;
use super::graph::{Graph, SCREEN_STAGES, end_s};
use super::listing::{Cell, Entry, Listing, Search};
use super::places::{Link, Part, Places, query_anchor};
use crate::render::Words;
use crate::render::language::tr;
use crate::render::units::cost;
use crate::report::{QueryReport, Report};

/// Rows for the graphs of all queries together, and the most of them for one.
const ALL_ROWS: usize = 1500;
const QUERY_ROWS: usize = 600;

/// More open graphs would bury the list.
const OPEN_GRAPHS: usize = 1;

pub(super) enum Queries {
    One(Box<QueryView>),
    Several(Listing<QueryView>),
}

#[derive(Template)]
#[template(path = "query.html")]
pub(super) struct QueryView {
    words: Words,
    graph: Option<Graph>,
    unabridged: Option<Graph>,
    /// In place of a graph.
    rows: Option<Link>,
}

impl Queries {
    /// Those with findings first, then the longest. `None` if there is nothing to list or draw.
    pub fn of(places: &mut Places, words: Words) -> Option<Self> {
        let (report, mut rows_left) = (places.report, ALL_ROWS);
        if !places.has_several_queries() {
            let view = QueryView::of(places, report.queries.first()?, &mut rows_left, words);
            return view.graph.is_some().then(|| Self::One(Box::new(view)));
        }
        let order = ranked(places);
        let entry = |(rank, at): (usize, usize)| {
            let body = QueryView::of(places, &report.queries[at], &mut rows_left, words);
            Entry { open: rank < OPEN_GRAPHS, ..entry(places, at, body, words) }
        };
        let entries: Vec<_> = order.into_iter().enumerate().map(entry).collect();

        let hint = words.pick("Find a query by id, name or table", "按编号、名称或表名查找");
        Some(Self::Several(Listing {
            search: Search { words, hint },
            columns: vec![
                words.pick("query, findings first", "查询（有问题的在前）"),
                words.pick("run order", "执行顺序"),
                words.pick("time", "耗时"),
                words.used_unit(report),
            ],
            legend: Tone::legend(entries.iter().map(|it| it.tone), words),
            entries,
        }))
    }
}

/// What the report itself leaves out.
pub(super) fn omitted(report: &Report, words: Words) -> Option<String> {
    let (listed, others) = (report.queries.len(), report.omitted.queries);
    let time = report.omitted.wall_s.map(|seconds| words.duration(seconds));
    let time = time.map(|time| tr!(words.lang, ", which took {time} in all", "（共耗时 {time}）"));
    let time = time.unwrap_or_default();
    (others > 0).then(|| {
        tr!(
            words.lang,
            "This list has {listed} queries: those with findings and the longest. It leaves out {others} more{time}. The job's totals count them too.",
            "这里列出有问题的和耗时最长的 {listed} 个查询，另有 {others} 个未列出{time}。作业总计包含全部查询。"
        )
    })
}

fn ranked(places: &Places) -> Vec<usize> {
    let report = places.report;
    let ranks = report.findings.iter().enumerate().rev();
    let ranks: HashMap<&String, usize> = ranks.map(|(at, it)| (&it.place.query, at)).collect();
    let rank = |query: &QueryReport| {
        (ranks.get(&query.id).copied().unwrap_or(usize::MAX), tone(places, query) == Tone::Plain)
    };
    let ranks: Vec<_> = report.queries.iter().map(rank).collect();
    let seconds = |at: usize| report.queries[at].wall_s.unwrap_or(0.0);
    let mut order = Vec::from_iter(0..ranks.len());
    order.sort_by(|&a, &b| ranks[a].cmp(&ranks[b]).then(seconds(b).total_cmp(&seconds(a))));
    order
}

fn tone(places: &Places, query: &QueryReport) -> Tone {
    let has = |tone: &Tone| places.of_query(&query.id).iter().any(|&at| places.tone(at) == *tone);
    [Tone::Bad, Tone::Doubtful].into_iter().find(has).unwrap_or(Tone::Plain)
}

fn entry(places: &Places, at: usize, body: QueryView, words: Words) -> Entry<QueryView> {
    let query = &places.report.queries[at];
    let stages = || places.of_query(&query.id).iter().map(|&at| places.stage(at));
    let tables = stages().flat_map(|it| &it.tables);
    let keywords: BTreeSet<&str> = tables.chain(&query.name).map(String::as_str).collect();
    let found = stages().find_map(|stage| Some((stage, places.finding(stage)?)));
    Entry {
        anchor: query_anchor(at),
        tone: tone(places, query),
        open: false,
        name: format!("{} {}", words.pick("Query", "查询"), query.id),
        subtitle: words.query_hint(query).unwrap_or_default(),
        about: found.map(|(stage, it)| format!("{} · {}", words.label(it), words.stage(&stage.id))),
        keywords: Vec::from_iter(keywords).join(" "),
        cells: vec![
            Cell { text: format!("{}", at + 1), value: Some(-(at as f64)), bars: Vec::new() },
            Cell::of(query.wall_s, |seconds| words.duration(seconds)),
            Cell::of(query.core_min, cost),
        ],
        body,
    }
}

impl QueryView {
    fn of(places: &mut Places, query: &QueryReport, rows_left: &mut usize, words: Words) -> Self {
        let (stages, end_s) = (places.of_query(&query.id), end_s(places, query));
        let rows = stages.first().and_then(|&at| places.anchor(at, Part::Table));
        let text = words.pick("Its stages are in the table.", "详见统计表。").to_owned();
        let count = stages.len();
        let mut draw = |rows: usize| {
            *rows_left = rows_left.checked_sub(rows)?;
            Graph::of(places, query, end_s, rows, words)
        };
        let graph = draw(count.min(SCREEN_STAGES));
        let is_abridged = graph.as_ref().is_some_and(|graph| graph.omitted > 0);
        Self {
            words,
            graph,
            unabridged: is_abridged.then(|| draw(count.min(QUERY_ROWS))).flatten(),
            rows: rows.map(|target| Link { target, text }),
        }
    }
}
