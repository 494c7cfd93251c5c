//! A column for each segment, with the full ones named.

use super::Key;
use super::axis::{Axis, Tick, share};
use super::plot::Plot;
use crate::diagnose::{Cause, Evidence, Observation, TaskFacts};
use crate::render::Words;
use crate::render::language::tr;
use crate::report::{Finding, StageReport};
use crate::stats::{Coverage, LEAST_SIZE_RATIO, largest};

/// As many names as fit under the columns on a phone.
const MOST_TICKS: usize = 8;

/// `None` unless the finding has this stage's sizes, one by one.
pub(super) fn columns(stage: &StageReport, finding: &Finding, words: Words) -> Option<Plot> {
    let is_own = finding.place.query == stage.query && finding.place.stage == stage.id;
    let evidence = is_own.then_some(&finding.evidence)?;
    let (bars, measure) = (&evidence.bars, evidence.measure?);
    let axis = Axis::size(largest(bars.iter().copied())?, measure, words);
    let numbers = numbers(stage, evidence);
    let each = numbers.len().div_ceil(bars.len()).max(1);
    let prefix = words.terms().task_prefix.unwrap_or("#");
    let named = |segment: &TaskFacts| {
        let column = numbers.binary_search(&segment.partition?).ok()? / each;
        let name = words.full_segment(segment, measure).or_else(|| {
            Some(format!("{prefix}{} · {}", segment.partition?, words.size(segment.size?, measure)))
        });
        Some((column, name?))
    };
    let full: Vec<_> = full(finding, &numbers).iter().filter_map(named).collect();

    let mut plot = Plot::columns(words.bars_title(finding), bars, &full, axis);
    // A listing by dbid names its rows, which are not segment numbers.
    let is_numbered = evidence.slowest.host.is_none() || finding.cause != Cause::StorageSkew;
    let tick = |(column, number): (usize, &u32)| Tick {
        at: share(column as f64 + 0.5, bars.len() as f64),
        label: format!("{prefix}{number}"),
    };
    let ticks = numbers.iter().step_by(each).enumerate().step_by(bars.len().div_ceil(MOST_TICKS));
    plot.below = ticks.filter(|_| is_numbered).map(tick).collect();
    plot.legend = vec![Key::new("tail", words.pick("far above the mean", "远高于平均值"))];
    if full.len() < bars.len() {
        plot.legend.push(Key::new("task", words.pick("others", "其他")));
    }
    if !is_numbered {
        let order =
            words.pick("The columns are in the listing's order.", "各列按清单中的顺序排列。");
        plot.notes.push(order.to_owned());
    }
    if each > 1 {
        plot.notes.push(tr!(
            words.lang,
            "Each column is the fullest of {tasks}.",
            "每一列是 {tasks}中最满的一个。",
            tasks = words.tasks(each as u32)
        ));
    }
    if full.len() > 1 {
        let names = Vec::from_iter(full.into_iter().map(|it| it.1)).join(words.pick(", ", "、"));
        plot.notes.push(tr!(words.lang, "Far above the mean: {names}.", "远高于平均值：{names}。"));
    }
    Some(plot)
}

/// The numbers of the segments that the columns stand for, in order.
fn numbers(stage: &StageReport, evidence: &Evidence) -> Vec<u32> {
    let mut sampled: Vec<u32> = stage.sample.iter().map(|task| task.partition).collect();
    sampled.sort_unstable();
    sampled.dedup();
    let is_whole = sampled.len() == evidence.tasks as usize
        || evidence.detail == Coverage::Partial && sampled.len() == evidence.bars.len();
    if is_whole { sampled } else { (0..evidence.tasks).collect() }
}

/// Fullest first. Where the finding does not name the others, columns of one segment each tell.
fn full(finding: &Finding, numbers: &[u32]) -> Vec<TaskFacts> {
    let Evidence { slowest, observations, bars, .. } = &finding.evidence;
    let named = observations.iter().find_map(|observation| match observation {
        Observation::AlsoFull { segments } => Some(segments.clone()),
        _ => None,
    });
    let others = named.unwrap_or_else(|| {
        let least = bars.iter().sum::<f64>() / bars.len() as f64 * LEAST_SIZE_RATIO;
        let sized = numbers.iter().zip(bars).filter(|_| numbers.len() == bars.len());
        let sized = sized.filter(|&(&it, &size)| size >= least && Some(it) != slowest.partition);
        let facts = |(&number, &size)| TaskFacts {
            partition: Some(number),
            size: Some(size),
            ..TaskFacts::default()
        };
        let mut others: Vec<TaskFacts> = sized.map(facts).collect();
        others.sort_by(|a, b| b.size.unwrap_or(0.0).total_cmp(&a.size.unwrap_or(0.0)));
        others
    });
    [slowest.clone()].into_iter().chain(others).collect()
}
