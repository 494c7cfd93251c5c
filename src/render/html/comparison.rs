//! The page of two runs: the verdict, then before beside after, on the same axes.

use askama::Template;

use super::graph::{Graph, SCREEN_STAGES, end_s, finding_of};
use super::plot::Plot;
use super::tasks::{Charts, Scale};
use super::tiles::{self, Tile};
use super::{LISTED, TABLE_ROWS, TableView, Tone, page};
use crate::render::comparison_tables;
use crate::render::units::Unit;
use crate::render::{Lang, Words};
use crate::report::compare::{Change, StagePair, Verdict};
use crate::report::{Comparison, Report, StageReport};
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
        let tone =
            change.is_resolved().map_or(Tone::Plain, |is| if is { Tone::Good } else { Tone::Bad });
        (tone, words.fate(change.status), words.finding_change(change))
    });
    let has_run = !comparison.is_plan_only();
    let mut pairs: Vec<_> = comparison
        .stages
        .iter()
        .filter(|_| has_run)
        .take(TABLE_ROWS)
        .map(|it| (it, sides(it, runs)))
        .collect();
    let has_finding = |sides: &[Side; 2]| {
        sides.iter().any(|&(run, stage)| stage.is_some_and(|it| finding_of(run, it).is_some()))
    };
    pairs.sort_by_cached_key(|(_, sides)| !has_finding(sides));
    let body = ComparisonView {
        words,
        tone: Tone::of_verdict(Some(comparison.verdict)),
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
        graphs: graphs(pairs.iter().map(|(_, sides)| sides), words),
        stages: has_run.then(|| TableView {
            words,
            title: words.pick("Each stage", "各阶段对比"),
            table: comparison_tables::pairs(comparison, words, TABLE_ROWS),
        }),
    };
    page(words, &words.compared_job(comparison), body)
}

/// A run, and its stage of a pair if it has one.
type Side<'a> = (&'a Report, Option<&'a StageReport>);

fn sides<'a>(pair: &StagePair, [before, after]: [&'a Report; 2]) -> [Side<'a>; 2] {
    let side = |run: &'a Report, query: &Option<String>, id: &Option<String>| {
        let is_it =
            |it: &&StageReport| Some(&it.id) == id.as_ref() && Some(&it.query) == query.as_ref();
        (run, run.stages.iter().find(is_it))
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
        let stages: Vec<&StageReport> = sides.iter().filter_map(|side| side.1).collect();
        let findings = sides.map(|(run, stage)| finding_of(run, stage?));
        let finding = findings[0].or(findings[1]);
        if finding.is_none() && pair.wall_s.verdict.is_none_or(|it| it == Verdict::Unchanged) {
            return None;
        }
        let scale = Scale::of(&stages, finding);
        let side = |at: usize| {
            let finding = findings[at];
            let plots = sides[at].1.map(|stage| Charts { stage, finding, scale, words }.both());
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
    words: Words,
) -> Vec<(&'static str, Graph)> {
    let queries = [0, 1].map(|at| pairs.clone().find_map(|it| Some((it[at].0, &it[at].1?.query))));
    let end_s = largest(queries.iter().flatten().filter_map(|(run, query)| end_s(run, query)));
    let graph = |(name, query): (&'static str, Option<(&Report, &String)>)| {
        Some((name, Graph::of(query?.0, query?.1, end_s, SCREEN_STAGES, words)?))
    };
    side_names(words).into_iter().zip(queries).filter_map(graph).collect()
}
