//! The page of two runs: the verdict, then before beside after, on the same axes.

use askama::Template;

use super::analysis::is_all_well;
use super::graph::{Graph, SCREEN_STAGES, end_s};
use super::places::Places;
use super::plot::Plot;
use super::tasks::{Charts, Scale};
use super::tiles::{self, Tile};
use super::{LISTED, TABLE_ROWS, TableView, Tone, page};
use crate::render::comparison_tables;
use crate::render::units::Unit;
use crate::render::{Lang, Words};
use crate::report::compare::{Change, StagePair, Verdict};
use crate::report::{Comparison, Finding, Report, StageReport};
use crate::stats::largest;

const DRAWN_PAIRS: usize = 4;

#[derive(Template)]
#[template(path = "comparison.html")]
struct ComparisonView {
    words: Words,
    tone: Tone,
    verdict: &'static str,
    headline: String,
    prediction: Option<String>,
    tiles: Vec<Tile>,
    notes: Vec<String>,
    findings: Vec<(Tone, &'static str, String)>,
    more_findings: Option<String>,
    pairs: Vec<PairView>,
    graphs: Vec<(&'static str, Graph)>,
    stages: Option<TableView>,
}

struct PairView {
    title: String,
    change: String,
    sides: Vec<(&'static str, Tone, Vec<Plot>)>,
}

/// `runs` are the two reports from which the comparison was made.
pub fn comparison(comparison: &Comparison, runs: [&Report; 2], lang: Lang) -> String {
    let words = Words::of_comparison(comparison, lang);
    let findings = comparison.findings.iter().take(LISTED).map(|change| {
        let tone = change
            .is_resolved()
            .map_or(Tone::Plain, |is| if is { Tone::Better } else { Tone::Bad });
        (tone, words.fate(change.status), words.finding_change(change))
    });
    let places = runs.map(Places::of);
    let has_run = !comparison.is_plan_only();
    let mut pairs: Vec<_> = comparison
        .stages
        .iter()
        .filter(|_| has_run)
        .take(TABLE_ROWS)
        .map(|it| (it, sides(it, &places)))
        .collect();
    pairs.sort_by_key(|(_, sides)| sides.iter().all(|side| side.finding.is_none()));
    let body = ComparisonView {
        words,
        tone: match Tone::of_verdict(Some(comparison.verdict)) {
            _ if comparison.is_unrelated() => Tone::Doubtful,
            Tone::Better if is_all_well(runs[1]) => Tone::Healthy,
            tone => tone,
        },
        verdict: words.outcome(comparison),
        headline: match comparison.wall_s.verdict {
            Some(_) => time_change(comparison.wall_s, words),
            None => words.compared_job(comparison),
        },
        prediction: comparison.prediction.as_ref().map(|it| words.prediction(it)),
        tiles: tiles::of_comparison(comparison, words),
        notes: comparison.notes.iter().map(|note| words.note(note)).collect(),
        findings: findings.collect(),
        more_findings: (comparison.findings.len() > LISTED)
            .then(|| words.more(comparison.findings.len() - LISTED, "json")),
        pairs: (pairs.iter().filter_map(|(pair, sides)| PairView::of(pair, *sides, words)))
            .take(DRAWN_PAIRS)
            .collect(),
        graphs: graphs(pairs.iter().map(|(_, sides)| sides), places, words),
        stages: has_run.then(|| TableView {
            words,
            title: words.pick("Each stage", "逐项对比"),
            table: comparison_tables::pairs(comparison, words, TABLE_ROWS),
        }),
    };
    page(words, &words.compared_job(comparison), body)
}

/// A run's stage of a pair, if it has one.
#[derive(Clone, Copy)]
struct Side<'a> {
    stage: Option<&'a StageReport>,
    finding: Option<&'a Finding>,
}

fn sides<'a>(pair: &StagePair, [before, after]: &[Places<'a>; 2]) -> [Side<'a>; 2] {
    let side = |run: &Places<'a>, query: &Option<String>, id: &Option<String>| {
        let at = query.as_ref().zip(id.as_ref()).and_then(|(query, id)| run.position(query, id));
        let stage = at.map(|at| run.stage(at));
        Side { stage, finding: stage.and_then(|stage| run.finding(stage)) }
    };
    [side(before, &pair.before_query, &pair.before), side(after, &pair.after_query, &pair.after)]
}

fn side_names(words: Words) -> [&'static str; 2] {
    [words.pick("Before", "之前"), words.pick("After", "之后")]
}

/// `3m29s → 46s: -78%, 4.5× faster`.
fn time_change(change: Change, words: Words) -> String {
    let parts = [words.transition(change, Unit::Seconds), words.difference(change, true)];
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(words.pick(": ", "："))
}

impl PairView {
    /// `None` for a pair that has nothing to draw, or is ordinary and did not change.
    fn of(pair: &StagePair, sides: [Side; 2], words: Words) -> Option<Self> {
        let stages: Vec<&StageReport> = sides.iter().filter_map(|side| side.stage).collect();
        let findings = sides.map(|side| side.finding);
        let finding = findings[0].or(findings[1]);
        if finding.is_none() && pair.wall_s.verdict.is_none_or(|it| it == Verdict::Unchanged) {
            return None;
        }
        let scale = Scale::of(&stages, finding);
        let side = |at: usize| {
            let finding = findings[at];
            let plots = sides[at].stage.map(|stage| Charts { stage, finding, scale, words }.both());
            (side_names(words)[at], Tone::of(finding), plots.unwrap_or_default())
        };
        let sides = vec![side(0), side(1)];
        let is_timed = pair.wall_s.before.or(pair.wall_s.after).is_some();
        sides.iter().any(|side| !side.2.is_empty()).then(|| Self {
            title: words.pair(pair),
            change: if is_timed { time_change(pair.wall_s, words) } else { String::new() },
            sides,
        })
    }
}

/// In each run, the query of the first stage that it has among these.
fn graphs<'a>(
    pairs: impl Iterator<Item = &'a [Side<'a>; 2]> + Clone,
    mut runs: [Places; 2],
    words: Words,
) -> Vec<(&'static str, Graph)> {
    let query =
        |at: usize| runs[at].report.query(&pairs.clone().find_map(|it| it[at].stage)?.query);
    let queries = [0, 1].map(query);
    let end_s = largest([0, 1].into_iter().filter_map(|at| end_s(&runs[at], queries[at]?)));
    let graph = |(at, name): (usize, &'static str)| {
        Some((name, Graph::of(&mut runs[at], queries[at]?, end_s, SCREEN_STAGES, words)?))
    };
    side_names(words).into_iter().enumerate().filter_map(graph).collect()
}
