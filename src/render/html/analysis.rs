//! The page of one run: the verdict, then each finding, then the stages.

use std::collections::HashMap;

use askama::Template;

use super::code::Code;
use super::finding::FindingView;
use super::graph::{Graph, SCREEN_STAGES, end_s, finding_of};
use super::plot::Plot;
use super::tasks::{Charts, Scale};
use super::tiles::{self, Tile};
use super::{LISTED, TABLE_ROWS, TableView, Tone, page};
use crate::render::language::tr;
use crate::render::{Lang, Words, tables};
use crate::report::{Finding, QueryReport, Report, Risk, StageReport};

const FULL_FINDINGS: usize = 8;
const QUERIES: usize = 12;

/// Rows for the unabridged graphs of all queries together.
const GRAPH_ROWS: usize = 600;

#[derive(Template)]
#[template(path = "analysis.html")]
struct Analysis {
    words: Words,
    /// The first is the verdict.
    shortfall: Option<String>,
    sections: Vec<Section>,
    tiles: Vec<Tile>,
    warnings: Listed<String>,
    further_findings: Listed<String>,
    risks: Listed<RiskView>,
    protected: Listed<String>,
    queries: Listed<QueryView>,
    timelines: Vec<Plot>,
    stages: Option<TableView>,
}

struct Section {
    tone: Tone,
    label: Option<String>,
    headline: String,
    lines: Vec<String>,
    finding: Option<FindingView>,
}

/// The start of a list, and a line about the rest.
struct Listed<Item> {
    items: Vec<Item>,
    more: Option<String>,
}

struct RiskView {
    sentence: String,
    code: Vec<Code>,
}

struct QueryView {
    /// `None` for the only query.
    title: Option<String>,
    open: bool,
    graph: Graph,
    unabridged: Option<Graph>,
}

/// The report of one run.
pub fn analysis(report: &Report, lang: Lang) -> String {
    let words = Words::of(report, lang);
    let mut findings: Vec<&Finding> = report.findings.iter().collect();
    if let Some(first_skew) = findings.iter().position(|finding| finding.cause.is_skew()) {
        findings[..=first_skew].rotate_right(1);
    }
    let (full, further) = findings.split_at(findings.len().min(FULL_FINDINGS));
    let all_clear = report.skew().next().is_none().then(|| Section {
        tone: if report.is_healthy() { Tone::Good } else { Tone::Doubtful },
        label: None,
        headline: words.all_clear(report),
        lines: Vec::new(),
        finding: None,
    });
    let sections = full.iter().map(|finding| Section::of(report, finding, words));
    let slow = report.bottlenecks.iter().map(|it| Section {
        tone: Tone::Doubtful,
        label: Some(words.bottleneck_label(it)),
        headline: words.bottleneck_headline(it),
        lines: (words.bottleneck_lines(it).into_iter())
            .chain(it.set_lines().lines().map(String::from))
            .collect(),
        finding: None,
    });
    let brief = |it: &&Finding| format!("{} {}", words.label(it), words.headline(report, it));
    let body = Analysis {
        words,
        sections: all_clear.into_iter().chain(sections).chain(slow).collect(),
        shortfall: words.shortfall(&report.job),
        tiles: tiles::of_report(report, words),
        warnings: Listed::of(&words.warnings(report), String::clone, words),
        further_findings: Listed::of(further, brief, words),
        risks: Listed::of(&report.risks, |risk| RiskView::of(report, risk, words), words),
        protected: Listed::of(&report.protected, |risk| words.protected(risk), words),
        queries: queries(report, words),
        timelines: timelines(report, words),
        stages: report.is_measured().then(|| TableView {
            words,
            title: words.pick("Stage statistics", "各阶段统计"),
            table: tables::stages(report, words, TABLE_ROWS),
        }),
    };
    page(words, &words.job(&report.job), body)
}

impl Section {
    fn of(report: &Report, finding: &Finding, words: Words) -> Self {
        Self {
            tone: Tone::of(Some(finding)),
            label: Some(words.label(finding)),
            headline: words.headline(report, finding),
            lines: words.blame(finding).into_iter().chain(words.contrast(finding)).collect(),
            finding: Some(FindingView::of(report, finding, words)),
        }
    }
}

impl<Item> Listed<Item> {
    fn of<Source>(all: &[Source], view: impl Fn(&Source) -> Item, words: Words) -> Self {
        Self {
            items: all.iter().take(LISTED).map(view).collect(),
            more: (all.len() > LISTED).then(|| words.more(all.len() - LISTED, "json")),
        }
    }
}

impl RiskView {
    fn of(report: &Report, risk: &Risk, words: Words) -> Self {
        let place = &risk.place;
        let excerpt = place.excerpt.as_ref().map(|excerpt| {
            let title = words.location(report, place).unwrap_or_default();
            Code::excerpt(title, excerpt, words.operation(place).unwrap_or_default(), words)
        });
        let title = words.pick("Count the heaviest values", "统计最多的取值");
        let probe = place.probe.as_ref().map(|probe| Code::sql(title, probe, words));
        Self { sentence: words.risk(risk), code: excerpt.into_iter().chain(probe).collect() }
    }
}

/// Queries with findings, then the longest.
fn queries(report: &Report, words: Words) -> Listed<QueryView> {
    let ranks = report.findings.iter().enumerate().rev();
    let ranks: HashMap<&String, usize> = ranks.map(|(at, it)| (&it.place.query, at)).collect();
    let first_finding = |query: &QueryReport| ranks.get(&query.id).copied().unwrap_or(usize::MAX);
    let mut ranked: Vec<_> = report.queries.iter().map(|it| (first_finding(it), it)).collect();
    let seconds = |query: &QueryReport| query.wall_s.unwrap_or(0.0);
    ranked.sort_by(|a, b| a.0.cmp(&b.0).then(seconds(b.1).total_cmp(&seconds(a.1))));
    let (mut items, mut rows_left) = (Vec::new(), GRAPH_ROWS);
    for &(finding, query) in ranked.iter().take(QUERIES) {
        let graph = |most| Graph::of(report, &query.id, end_s(report, &query.id), most, words);
        let Some(abridged) = graph(SCREEN_STAGES) else { continue };
        let rows = (SCREEN_STAGES + abridged.omitted).min(rows_left);
        let unabridged = (rows > SCREEN_STAGES).then(|| graph(rows)).flatten();
        rows_left -= unabridged.as_ref().map_or(0, |_| rows);
        items.push(QueryView {
            title: (ranked.len() > 1).then(|| query_title(query, words)),
            open: items.is_empty() || finding < FULL_FINDINGS,
            graph: abridged,
            unabridged,
        });
    }
    let more = (ranked.len() > QUERIES).then(|| words.more(ranked.len() - QUERIES, "json"));
    Listed { items, more }
}

fn query_title(query: &QueryReport, words: Words) -> String {
    let id = tr!(words.lang, "Query {id}", "查询 {id}", id = query.id);
    let name = query.name.as_ref().map(|name| name.chars().take(200).collect());
    [Some(id), query.wall_s.map(|it| words.duration(it)), name]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" · ")
}

/// Of the sampled stages that no finding has shown, the longest first.
fn timelines(report: &Report, words: Words) -> Vec<Plot> {
    let mut sampled: Vec<_> = report.stages.iter().filter(|it| it.sample.len() > 1).collect();
    let seconds = |stage: &StageReport| stage.wall_s.unwrap_or(0.0);
    sampled.sort_by(|a, b| seconds(b).total_cmp(&seconds(a)));
    let timeline = |stage| {
        let finding = finding_of(report, stage);
        let is_shown =
            |it: &Finding| report.findings.iter().take(FULL_FINDINGS).any(|f| std::ptr::eq(f, it));
        let charts = Charts { stage, finding, scale: Scale::of(&[stage], finding), words };
        let plot = charts.timeline().filter(|_| !finding.is_some_and(is_shown))?;
        Some(Plot { title: words.stage(&stage.id), ..plot })
    };
    sampled.into_iter().filter_map(timeline).collect()
}
