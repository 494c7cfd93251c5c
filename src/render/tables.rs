//! Each table is built once, as plain cells. A markup supplies only its punctuation.

use std::ops::Range;

use super::Words;
use super::findings::Findings;
use super::language::tr;
use super::listed::Listed;
use super::units::Unit;
use crate::diagnose::bottleneck::explodes;
use crate::remedy::Remedy;

use crate::report::{Finding, Report, StageReport};
use crate::stats::Distribution;

/// Half a screen.
pub const SCREEN_ROWS: usize = 12;

#[derive(Default)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Row>,
    /// The columns to align to the right.
    pub figures: Range<usize>,
    /// How many rows did not fit.
    pub omitted: usize,
    /// Sentences for below it.
    pub notes: Vec<String>,
}

pub struct Row {
    pub cells: Vec<String>,
    /// It is about a stage with a finding.
    pub flagged: bool,
}

impl Table {
    pub fn new(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self {
            header: header.iter().map(|&name| name.to_owned()).collect(),
            rows: rows.into_iter().map(|cells| Row { cells, flagged: false }).collect(),
            ..Self::default()
        }
    }
}

/// Every stage of a small job in order; of a large one, those with findings and the longest.
pub fn stages(report: &Report, words: Words, most: usize) -> Table {
    let findings = Findings::of(report);
    let has_finding = |stage: &StageReport| !findings.at(stage).is_empty();
    let weight = |stage: &StageReport| {
        (has_finding(stage), stage.wall_s.or(stage.imbalance()).unwrap_or(0.0))
    };
    let mut shown: Vec<(usize, &StageReport)> = report.stages.iter().enumerate().collect();
    shown
        .sort_by(|a, b| weight(b.1).partial_cmp(&weight(a.1)).unwrap_or(std::cmp::Ordering::Equal));
    shown.truncate(most);
    shown.sort_by_key(|&(at, _)| at);
    let shown: Vec<&StageReport> = shown.into_iter().map(|(_, stage)| stage).collect();

    let of = |measure: &Option<Distribution>, figure: fn(&Distribution) -> Option<f64>| {
        measure.as_ref().and_then(figure)
    };
    let by_median = report.stages.iter().any(|stage| of(&stage.duration_s, |d| d.median).is_some());
    let typical = |stage: &StageReport| match by_median {
        true => stage.median(None, findings.at(stage)),
        false => of(&stage.duration_s, |d| d.mean),
    };
    let sized_in_bytes = report.stages.iter().all(|stage| stage.rows.is_none());
    let output = |stage: &StageReport| of(&stage.output_rows, |d| d.total);
    let multiplies =
        shown.iter().any(|stage| explodes(of(&stage.rows, |d| d.total), output(stage)));
    type Figure<'a> = &'a dyn Fn(&StageReport) -> Option<f64>;
    type Column<'a> = (&'a str, Figure<'a>, Unit);
    let task = words.task();
    let tasks = tr!(words.lang, "{task}s", "{task}数");
    let columns: [Column; 9] = [
        (&tasks, &|stage| stage.tasks.map(f64::from), Unit::Exact),
        (words.pick("time", "耗时"), &|stage| stage.wall_s, Unit::Seconds),
        (
            if by_median {
                words.pick("median", "中位数")
            } else {
                words.pick("mean", "平均")
            },
            &typical,
            Unit::Seconds,
        ),
        (words.pick("slowest", "最慢"), &StageReport::slowest_s, Unit::Seconds),
        (words.pick("rows", "行数"), &|stage| of(&stage.rows, |d| d.total), Unit::Count),
        (
            words.pick("size", "大小"),
            &|stage| of(&stage.bytes, |d| d.total).filter(|_| sized_in_bytes),
            Unit::Bytes,
        ),
        (words.pick("output", "输出"), &|stage| output(stage).filter(|_| multiplies), Unit::Count),
        (words.imbalance_title(&shown), &StageReport::imbalance, Unit::Factor),
        (words.used_unit(report), &|stage| stage.core_min, Unit::Cost),
    ];
    let columns: Vec<_> = columns
        .iter()
        .filter(|(_, figure, _)| shown.iter().any(|stage| figure(stage).is_some()))
        .collect();
    let names_query = report.queries.len() > 1;
    let row = |&stage: &&StageReport| {
        let name =
            if names_query { format!("{}/{}", stage.query, stage.id) } else { stage.id.clone() };
        let figures = columns.iter().map(|(_, figure, unit)| words.or_dash(figure(stage), *unit));
        Row { cells: [name].into_iter().chain(figures).collect(), flagged: has_finding(stage) }
    };
    let names = columns.iter().map(|column| column.0);

    let unflagged: Vec<_> = shown.iter().copied().filter(|stage| !has_finding(stage)).collect();
    let has_costs = shown.iter().any(|stage| stage.core_min.is_some());
    let notes = [
        words.harmless_note(report, &unflagged),
        words.used_cost_note(report).filter(|_| has_costs),
    ];
    Table {
        header: [words.stage_title(report)].into_iter().chain(names.map(String::from)).collect(),
        notes: notes.into_iter().flatten().collect(),
        rows: shown.iter().map(row).collect(),
        figures: 1..columns.len() + 1,
        omitted: report.stages.len() - shown.len() + report.omitted.stages,
    }
}

/// A finding's best remedies with what they save. `None` where that cannot be estimated.
pub fn savings(report: &Report, finding: &Finding, words: Words, most: usize) -> Option<Table> {
    let wall_s = report.wall_s_of(finding)?;
    let listed = Listed::of(report, finding);
    let (shown, _) = listed.split(most);
    let first = shown.iter().find_map(|remedy| remedy.saving)?;
    let cost = words.billed_unit(first.held_core_min.is_some());
    let time = if report.queries.len() > 1 && !finding.spans_queries() {
        words.pick("query time", "查询耗时")
    } else {
        words.pick("job time", "作业耗时")
    };
    let row = |remedy: &&Remedy| {
        let [time, cost] = remedy.saving.map_or_else(
            || ["-"; 2].map(String::from),
            |saving| {
                [words.time_after(&saving, wall_s), words.cost_change(saving.billed_core_min())]
            },
        );
        vec![remedy.id.name().to_owned(), time, cost, words.grade(remedy.grade).to_owned()]
    };
    let header = [words.pick("remedy", "方案"), time, cost, words.pick("result", "结果")];
    Some(Table {
        notes: words.order_notes(report, finding, most),
        ..Table::new(&header, shown.iter().map(row))
    })
}
