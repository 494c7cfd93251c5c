//! The few figures that stand beside the verdict.

use askama::Template;

use super::Tone;
use crate::render::Words;
use crate::render::comparison_tables;
use crate::render::language::tr;
use crate::render::listed::Listed;
use crate::render::units::{Unit, factor, percent};
use crate::report::compare::Change;
use crate::report::{Comparison, Finding, Report};
use crate::stats::total;

#[derive(Template)]
#[template(path = "tile.html")]
pub(super) struct Tile {
    name: String,
    value: String,
    note: String,
    tone: Tone,
}

pub(super) fn of_report(report: &Report, words: Words) -> Vec<Tile> {
    match report.skew().next() {
        Some(finding) => of_skew(report, finding, words),
        None if report.is_healthy() => of_health(report, words),
        None => Vec::new(),
    }
}

pub(super) fn of_comparison(comparison: &Comparison, words: Words) -> Vec<Tile> {
    let total = |(name, change, is_time): (&str, Change, bool)| {
        let value = words.transition(change, if is_time { Unit::Seconds } else { Unit::Number });
        tile(name, value, words.difference(change, is_time), Tone::of_verdict(change.verdict))
    };
    comparison_tables::total_changes(comparison, words).map(total).collect()
}

fn tile(name: &str, value: String, note: String, tone: Tone) -> Tile {
    Tile { name: name.to_owned(), value, note, tone }
}

/// How uneven, what that costs, and what the best remedy would leave.
fn of_skew(report: &Report, finding: &Finding, words: Words) -> Vec<Tile> {
    let (lang, task) = (words.lang, words.task());
    let wall_s = report.wall_s_of(finding);
    let waited = finding.evidence.waited_s.map(|waited_s| {
        let note = finding.query_share.map(percent).zip(wall_s.map(|it| words.duration(it)));
        let note = note.map(|(share, all)| tr!(lang, "{share} of {all}", "占 {all} 的 {share}"));
        let name = words.pick("Time spent waiting", "等待时间");
        tile(name, words.duration(waited_s), note.unwrap_or_default(), Tone::Bad)
    });
    let imbalance = report.stage_of(&finding.place).and_then(|stage| stage.imbalance());
    let uneven = imbalance.filter(|&times| times >= 1.05).map(|times| {
        let name = tr!(lang, "Data in the fullest {task}", "最大{task}的数据量");
        tile(&name, factor(times), tr!(lang, "against the mean", "相对于平均值"), Tone::Plain)
    });
    let remedied = Listed::of(report, finding).remedies.first().and_then(|remedy| {
        let (saved, wall_s) = (remedy.saving?.wall_s, wall_s?);
        let [expected, least, most] = [saved.expected, saved.high, saved.low]
            .map(|it| words.duration((wall_s - it).max(0.0)));
        let name =
            tr!(lang, "Expected time with {id}", "采用 {id} 后的预计耗时", id = remedy.id.name());
        let range = (least != most).then(|| tr!(lang, "{least} to {most}", "{least}～{most}"));
        let condition = remedy.condition.map(|condition| words.condition(condition).to_owned());
        let note =
            range.into_iter().chain(condition).collect::<Vec<_>>().join(words.pick(", ", "，"));
        Some(tile(&name, expected, note, if saved.low > 0.0 { Tone::Better } else { Tone::Plain }))
    });
    [waited, uneven, remedied].into_iter().flatten().collect()
}

/// What was examined, and the nearest thing to a finding.
fn of_health(report: &Report, words: Words) -> Vec<Tile> {
    let Some(wall_s) = report.job.wall_s else { return Vec::new() };
    let plain = |name: &str, value, note| tile(name, value, note, Tone::Plain);
    let widths = report.stages.iter().filter_map(|stage| stage.tasks).map(f64::from);
    // Tasks that have names, like segments, are the same ones in every stage.
    let are_named = words.terms().task_prefix.is_some();
    let tasks = if are_named { widths.reduce(f64::max) } else { total(widths) };
    let tasks = tasks
        .filter(|_| report.omitted.stages == 0)
        .map(|tasks| words.tasks(tasks as u32))
        .unwrap_or_default();
    let tails = report.stages.iter().filter_map(|it| Some((it, it.tail.as_ref()?.waited_s)));
    let longest = tails.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(stage, waited_s)| {
        plain(
            words.pick("Longest tail", "最长的长尾"),
            words.duration(waited_s),
            words.stage(&stage.id),
        )
    });
    let known = [
        plain(words.pick("job time", "作业耗时"), words.duration(wall_s), String::new()),
        plain(
            &tr!(words.lang, "{stage}s", "{stage}数", stage = words.stage_noun()),
            words.count((report.stages.len() + report.omitted.stages) as f64),
            tasks,
        ),
    ];
    known.into_iter().chain(longest).collect()
}
