//! A query's stages: what feeds what, beside when each ran.

use std::collections::HashMap;

use askama::Template;

use super::axis::{Axis, Tick};
use super::critical_path::{self, Phase, Stretch, stretches};
use super::graph_edges::{among, upstream};
use super::graph_layout::{Arrangement, layout};
use super::places::{Link, Part, Places};
use super::{Key, Tone};
use crate::profile::OperatorKind;
use crate::render::Words;
use crate::render::language::tr;
use crate::report::{QueryReport, StageReport};
use crate::stats::{largest, total};

/// As many rows as a screen shows.
pub(super) const SCREEN_STAGES: usize = 24;

/// In pixels. style.css gives a row the same height.
const ROW: usize = 28;
const LANE: f64 = 16.0;
const ALL_LANES: f64 = 80.0;

/// In percent of the axis, so that the shortest stage can still be seen.
const LEAST_BAR: f64 = 0.4;

#[derive(Template)]
#[template(path = "graph.html")]
pub(super) struct Graph {
    words: Words,
    width: f64,
    height: usize,
    /// The SVG paths of ordinary edges, critical ones, and critical ones that carry no data.
    edges: [String; 3],
    nodes: Vec<Node>,
    ticks: Vec<Tick>,
    /// The length of the critical path, and its parts.
    account: Option<(String, Vec<Key>)>,
    legend: Vec<Key>,
    pub omitted: usize,
}

struct Node {
    anchor: Option<String>,
    name: String,
    /// The anchor of its row in the table.
    row: Option<String>,
    links: Vec<Link>,
    work: String,
    tip: String,
    tone: Tone,
    critical: bool,
    x: f64,
    y: usize,
    bar: Option<Bar>,
    waits: Vec<Bar>,
}

struct Bar {
    class: &'static str,
    x: f64,
    width: f64,
    text: String,
}

/// When the query ends.
pub(super) fn end_s(places: &Places, query: &QueryReport) -> Option<f64> {
    let stages = places.of_query(&query.id).iter().map(|&at| places.stage(at));
    let last_s = largest(stages.filter_map(critical_path::end_s))?;
    Some(last_s.max(query.wall_s.unwrap_or(0.0)))
}

impl Graph {
    /// The time axis reaches `end_s`. `None` for stages that have neither edges nor times. Links to
    /// a stage lead to the first graph that has it.
    pub fn of(
        places: &mut Places,
        query: &QueryReport,
        end_s: Option<f64>,
        most: usize,
        words: Words,
    ) -> Option<Self> {
        let positions = places.of_query(&query.id).to_vec();
        let all: Vec<&StageReport> = positions.iter().map(|&at| places.stage(at)).collect();
        if all.is_empty() || end_s.is_none() && all.iter().all(|stage| stage.upstream.is_empty()) {
            return None;
        }
        let tones: Vec<Tone> = positions.iter().map(|&at| places.tone(at)).collect();
        let kept = weightiest(&all, &tones, most);
        let upstream = among(&kept, &upstream(&all), &all);
        let Arrangement { order, row, lane } = layout(&upstream);
        let lanes = lane.iter().max().map_or(0.0, |&last| last as f64);
        let pitch = (ALL_LANES / lanes).min(LANE);
        let place =
            |node: usize| ((8.0 + pitch * lane[node] as f64).round(), row[node] * ROW + ROW / 2);

        let mut edges = <[String; 3]>::default();
        for (node, feeders) in upstream.iter().enumerate() {
            for (at, &feeder) in feeders.iter().enumerate() {
                let (from, to) = (all[kept[feeder]], all[kept[node]]);
                let is_critical = at == 0 && to.critical && from.critical;
                let is_bridge = is_critical && !to.upstream.contains(&from.id);
                edges[usize::from(is_critical) + usize::from(is_bridge)] +=
                    &edge(place(feeder), place(node));
            }
        }
        let axis = end_s.map(|end_s| Axis::seconds(end_s, words));
        let stretches =
            stretches(query, &all, query.slots.filter(|_| words.terms().reserves_cores));
        let mut waits = axis.map(|axis| waits(&stretches, axis, words)).unwrap_or_default();
        let node = |&node: &usize| {
            let (own, (x, y)) = (kept[node], place(node));
            let waits = waits.remove(&own).unwrap_or_default();
            Node { x, y, waits, ..Node::of(places, positions[own], axis, words) }
        };
        let nodes: Vec<Node> = order.iter().map(node).collect();
        Some(Self {
            words,
            width: (16.0 + pitch * lanes).round(),
            height: order.len() * ROW,
            account: account(&stretches, words),
            legend: legend(&nodes, !edges[2].is_empty(), words),
            edges,
            nodes,
            ticks: axis.map(Axis::ticks).unwrap_or_default(),
            omitted: all.len() - kept.len(),
        })
    }
}

/// Stages with findings, then the critical path, then the longest; in their own order.
fn weightiest(all: &[&StageReport], tones: &[Tone], most: usize) -> Vec<usize> {
    let rank = |at: usize| (tones[at] != Tone::Plain, all[at].critical);
    let seconds = |at: usize| all[at].wall_s.unwrap_or(0.0);
    let mut kept: Vec<usize> = (0..all.len()).collect();
    kept.sort_by(|&a, &b| rank(b).cmp(&rank(a)).then(seconds(b).total_cmp(&seconds(a))));
    kept.truncate(most);
    kept.sort_unstable();
    kept
}

/// The waits of the critical path, by the stage in whose row they are drawn.
fn waits(stretches: &[Stretch], axis: Axis, words: Words) -> HashMap<usize, Vec<Bar>> {
    let mut waits = HashMap::<_, Vec<_>>::new();
    for stretch in stretches.iter().filter(|it| it.phase != Phase::Running) {
        waits.entry(stretch.stage).or_default().extend(stretch.start_s.map(|start_s| Bar {
            class: stretch.phase.class(),
            x: axis.at(start_s),
            width: axis.at(stretch.seconds),
            text: format!("{} {}", words.duration(stretch.seconds), stretch.phase.meaning(words)),
        }));
    }
    waits
}

fn account(stretches: &[Stretch], words: Words) -> Option<(String, Vec<Key>)> {
    let part = |phase: Phase| {
        let own = stretches.iter().filter(|it| it.phase == phase);
        let (time, what) = (words.duration(total(own.map(|it| it.seconds))?), phase.meaning(words));
        Some(Key::new(phase.class(), tr!(words.lang, "{time} {what}", "{what} {time}")))
    };
    let time = words.duration(total(stretches.iter().map(|it| it.seconds))?);
    let title = tr!(words.lang, "Critical path, {time}:", "关键路径共 {time}：");
    Some((title, Phase::ALL.into_iter().filter_map(part).collect()))
}

fn legend(nodes: &[Node], has_bridge: bool, words: Words) -> Vec<Key> {
    let others = [
        (
            nodes.iter().any(|it| it.critical),
            "critical",
            words.pick("on the critical path, which sets the time", "在关键路径上，决定总耗时"),
        ),
        (
            nodes.iter().any(|it| it.tone == Tone::Plain && !it.critical),
            "task",
            words.pick("other stage", "其他"),
        ),
        (
            has_bridge,
            "bridge",
            words
                .pick("follows it, but not by reading it directly", "先后执行，但不直接读取其输出"),
        ),
    ];
    let others = others.into_iter().filter(|it| it.0).map(|(_, class, text)| Key::new(class, text));
    Tone::legend(nodes.iter().map(|it| it.tone), words).into_iter().chain(others).collect()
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
    /// It is yet to be placed.
    fn of(places: &mut Places, at: usize, axis: Option<Axis>, words: Words) -> Self {
        let stage = places.stage(at);
        let name = words.stage(&stage.id);
        let feeders =
            (!stage.upstream.is_empty()).then(|| format!(" ← {}", stage.upstream.join(", ")));
        let bar = axis.zip(stage.wall_s).map(|(axis, wall_s)| Bar {
            class: "",
            x: axis.at(stage.start_s.unwrap_or(0.0)),
            width: axis.at(wall_s).max(LEAST_BAR),
            text: words.duration(wall_s),
        });
        let is_first = places.in_graph.insert(at);
        Self {
            anchor: places.anchor(at, Part::Graph).filter(|_| is_first && places.is_linked),
            row: places.anchor(at, Part::Table),
            links: places.links(at, &[Part::Finding, Part::Timeline], words),
            work: work(stage, places.finding(stage).and_then(|it| it.place.kind()), words),
            tip: format!("{name}{}", feeders.unwrap_or_default()),
            name,
            tone: places.tone(at),
            critical: stage.critical,
            x: 0.0,
            y: 0,
            bar,
            waits: Vec::new(),
        }
    }
}
