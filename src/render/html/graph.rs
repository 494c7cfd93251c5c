//! A query's stages: what feeds what, beside when each ran.

use std::collections::{HashMap, HashSet};

use askama::Template;

use super::Tone;
use super::axis::{Axis, Tick};
use super::graph_layout::{Arrangement, layout};
use crate::profile::OperatorKind;
use crate::render::Words;
use crate::render::findings::Findings;
use crate::report::{Finding, Report, StageReport};
use crate::stats::largest;

/// As many rows as a screen shows.
pub(super) const SCREEN_STAGES: usize = 24;

/// In pixels. style.css gives a row the same height.
const ROW: usize = 28;
const LANE: f64 = 16.0;
const ALL_LANES: f64 = 80.0;

#[derive(Template)]
#[template(path = "graph.html")]
pub(super) struct Graph {
    words: Words,
    width: f64,
    height: usize,
    /// The SVG paths of ordinary edges, critical ones, and critical ones that skip stages.
    edges: [String; 3],
    nodes: Vec<Node>,
    ticks: Vec<Tick>,
    pub omitted: usize,
}

struct Node {
    name: String,
    work: String,
    tip: String,
    tone: Tone,
    critical: bool,
    x: f64,
    y: usize,
    bar: Option<Bar>,
}

struct Bar {
    x: f64,
    width: f64,
    time: String,
}

/// When the query's last stage ends.
pub(super) fn end_s(report: &Report, query: &str) -> Option<f64> {
    let stages = report.stages.iter().filter(|stage| stage.query == query);
    largest(stages.filter_map(|stage| Some(stage.start_s.unwrap_or(0.0) + stage.wall_s?)))
}

pub(super) fn finding_of<'a>(report: &'a Report, stage: &StageReport) -> Option<&'a Finding> {
    report.findings.iter().find(|it| it.place.stage == stage.id && it.place.query == stage.query)
}

impl Graph {
    /// The time axis reaches `end_s`. `None` for stages that have neither edges nor times.
    pub fn of(
        report: &Report,
        query: &str,
        end_s: Option<f64>,
        most: usize,
        words: Words,
    ) -> Option<Self> {
        let findings = Findings::of(report);
        let risks = report.risks.iter().filter(|risk| risk.place.query == query);
        let risky: HashSet<&String> = risks.map(|risk| &risk.place.stage).collect();
        let tone = |stage: &StageReport| match findings.at(stage).first().copied() {
            None if risky.contains(&stage.id) => Tone::Doubtful,
            finding => Tone::of(finding),
        };
        let all = report.stages.iter().filter(|stage| stage.query == query);
        let all: Vec<(&StageReport, Tone)> = all.map(|stage| (stage, tone(stage))).collect();
        if end_s.is_none() && all.iter().all(|(stage, _)| stage.upstream.is_empty()) {
            return None;
        }
        let kept = weightiest(&all, most);
        let (stages, tones): (Vec<_>, Vec<_>) = kept.iter().map(|&at| all[at]).unzip();
        let whole: Vec<&StageReport> = all.iter().map(|&(stage, _)| stage).collect();
        let upstream = among(&kept, &upstream(&whole), &whole);
        let Arrangement { order, row, lane } = layout(&upstream);
        let lanes = lane.iter().max().map_or(0.0, |&last| last as f64);
        let pitch = (ALL_LANES / lanes).min(LANE);
        let place =
            |node: usize| ((8.0 + pitch * lane[node] as f64).round(), row[node] * ROW + ROW / 2);

        let mut edges = <[String; 3]>::default();
        for (node, feeders) in upstream.iter().enumerate() {
            for (at, &feeder) in feeders.iter().enumerate() {
                let is_critical = at == 0 && stages[node].critical && stages[feeder].critical;
                let skips = !stages[node].upstream.contains(&stages[feeder].id);
                edges[usize::from(is_critical) + usize::from(is_critical && skips)] +=
                    &edge(place(feeder), place(node));
            }
        }
        let axis = end_s.map(|end_s| Axis::seconds(end_s, words));
        let node = |&at: &usize| {
            let blamed = findings.at(stages[at]).first().and_then(|finding| finding.place.kind());
            Node::of(stages[at], work(stages[at], blamed, words), tones[at], place(at), axis, words)
        };
        Some(Self {
            words,
            width: (16.0 + pitch * lanes).round(),
            height: order.len() * ROW,
            edges,
            nodes: order.iter().map(node).collect(),
            ticks: axis.map(Axis::ticks).unwrap_or_default(),
            omitted: all.len() - stages.len(),
        })
    }

    fn has_critical_path(&self) -> bool {
        self.nodes.iter().any(|node| node.critical)
    }
}

/// Stages with findings, then the critical path, then the longest; in their own order.
fn weightiest(all: &[(&StageReport, Tone)], most: usize) -> Vec<usize> {
    let rank = |at: usize| (all[at].1 != Tone::Plain, all[at].0.critical);
    let seconds = |at: usize| all[at].0.wall_s.unwrap_or(0.0);
    let mut kept: Vec<usize> = (0..all.len()).collect();
    kept.sort_by(|&a, &b| rank(b).cmp(&rank(a)).then(seconds(b).total_cmp(&seconds(a))));
    kept.truncate(most);
    kept.sort_unstable();
    kept
}

/// The edges between the kept stages, by their positions in `kept`. The critical path is carried
/// over the stages that are left out.
fn among(kept: &[usize], upstream: &[Vec<usize>], stages: &[&StageReport]) -> Vec<Vec<usize>> {
    let position = |at: usize| kept.binary_search(&at).ok();
    let waited_for = |&at: &usize| {
        upstream[at].first().copied().filter(|&first| stages[at].critical && stages[first].critical)
    };
    let feeders = |at: &usize| {
        // A cycle would never end.
        let path = std::iter::successors(waited_for(at), waited_for).take(stages.len());
        let critical = path.filter_map(position).next();
        let direct = upstream[*at].iter().filter_map(|&feeder| position(feeder));
        critical.into_iter().chain(direct.filter(|&it| Some(it) != critical)).collect()
    };
    kept.iter().map(feeders).collect()
}

/// Each stage's feeders. The first is the one that it waited for: critical, and the last to end.
fn upstream(stages: &[&StageReport]) -> Vec<Vec<usize>> {
    let by_id: HashMap<&String, usize> = stages.iter().map(|stage| &stage.id).zip(0..).collect();
    let end_s = |at: usize| stages[at].start_s.unwrap_or(0.0) + stages[at].wall_s.unwrap_or(0.0);
    let feeders = |stage: &&StageReport| {
        let mut feeders: Vec<usize> =
            stage.upstream.iter().filter_map(|id| by_id.get(id).copied()).collect();
        feeders.sort_by(|&a, &b| {
            stages[b].critical.cmp(&stages[a].critical).then(end_s(b).total_cmp(&end_s(a)))
        });
        feeders
    };
    stages.iter().map(feeders).collect()
}

/// Bends into the lower node's lane within one row, then runs down it.
fn edge((x1, y1): (f64, usize), (x2, y2): (f64, usize)) -> String {
    let (middle, below) = (y1 + ROW * 2 / 3, y1 + ROW);
    format!("M{x1} {y1}C{x1} {middle} {x2} {} {x2} {below}V{y2}", below - ROW * 2 / 3)
}

/// `24 workers · window · write`. The SQL may show an operator that the export does not.
fn work(stage: &StageReport, blamed: Option<OperatorKind>, words: Words) -> String {
    let mut parts: Vec<String> = stage.tasks.map(|tasks| words.tasks(tasks)).into_iter().collect();
    for kind in blamed.into_iter().chain(stage.operators.iter().filter_map(|it| it.kind)) {
        let name = words.operator(kind).to_owned();
        parts.extend((!parts.contains(&name)).then_some(name));
    }
    parts.extend(stage.tables.iter().take(2).cloned());
    parts.join(" · ")
}

impl Node {
    fn of(
        stage: &StageReport,
        work: String,
        tone: Tone,
        (x, y): (f64, usize),
        axis: Option<Axis>,
        words: Words,
    ) -> Self {
        let name = words.stage(&stage.id);
        let feeders =
            (!stage.upstream.is_empty()).then(|| format!(" ← {}", stage.upstream.join(", ")));
        let bar = axis.zip(stage.wall_s).map(|(axis, wall_s)| Bar {
            x: axis.at(stage.start_s.unwrap_or(0.0)),
            width: axis.at(wall_s).max(0.4),
            time: words.duration(wall_s),
        });
        let tip = format!("{name}{}", feeders.unwrap_or_default());
        Self { name, work, tip, tone, critical: stage.critical, x, y, bar }
    }
}
