//! Stage statistics for a spreadsheet. Like JSON keys, column names are the same in every language.

use std::io::{self, Write};

use super::findings::Findings;
use super::log;
use crate::report::compare::{Change, StagePair};
use crate::report::{Comparison, Finding, Report, StageReport};
use crate::stats::Distribution;

/// A row's cells under their column names.
#[derive(Default)]
struct Record(Vec<(String, String)>);

/// Every statistic of every stage.
pub fn stages(report: &Report) -> String {
    in_memory(|bytes| write_stages(report, bytes))
}

/// The same, row by row, for a log of more stages than fit in memory.
pub fn write_stages(report: &Report, output: &mut dyn Write) -> io::Result<()> {
    let findings = Findings::of(report);
    let mut table = Table::new(output, &stage(&StageReport::default(), &[]))?;
    report.each_stage(|it| table.add(&stage(it, &findings.at(it))))?;
    table.0.flush()
}

/// Every pair of stages of two runs.
pub fn pairs(comparison: &Comparison) -> String {
    in_memory(|bytes| {
        let mut table = Table::new(bytes, &pair(None))?;
        comparison.stages.iter().try_for_each(|it| table.add(&pair(Some(it))))?;
        table.0.flush()
    })
}

fn stage(stage: &StageReport, findings: &[&Finding]) -> Record {
    let mut record = Record::default();
    let causes: Vec<&str> = findings.iter().map(|finding| finding.cause.name()).collect();
    let operators: Vec<&str> = stage.operators.iter().map(|it| it.name.as_str()).collect();
    record.text("query", &stage.query);
    record.text("stage", &stage.id);
    record.text("cause", &causes.join(" "));
    record.text("critical", &stage.critical.to_string());
    let tail = stage.tail.as_ref();
    for (name, value) in [
        ("tasks", stage.tasks.map(f64::from)),
        ("start_s", stage.start_s),
        ("wall_s", stage.wall_s),
        ("core_min", stage.core_min),
        ("gb_min", stage.gb_min),
        ("tail_tasks", tail.map(|tail| tail.tasks.into())),
        ("tail_waited_s", tail.map(|tail| tail.waited_s)),
        ("tail_lost_s", tail.map(|tail| tail.lost_s)),
        ("failed_attempts", Some(stage.failed_attempts.into())),
        ("spill_bytes", stage.spill_bytes),
    ] {
        record.figure(name.to_owned(), value);
    }
    record.distribution("duration_s", &stage.duration_s);
    record.distribution("rows", &stage.rows);
    record.distribution("bytes", &stage.bytes);
    record.distribution("output_rows", &stage.output_rows);
    record.text("upstream", &stage.upstream.join(" "));
    record.text("tables", &stage.tables.join(" "));
    record.text("operators", &operators.join(", "));
    record
}

fn pair(pair: Option<&StagePair>) -> Record {
    let mut record = Record::default();
    let name = |side: fn(&StagePair) -> Option<&str>| pair.and_then(side).unwrap_or("");
    record.text("before_query", name(|pair| pair.before_query.as_deref()));
    record.text("before", name(|pair| pair.before.as_deref()));
    record.text("after_query", name(|pair| pair.after_query.as_deref()));
    record.text("after", name(|pair| pair.after.as_deref()));
    record.change("wall_s", pair.map(|pair| pair.wall_s));
    record.change("slowest_s", pair.map(|pair| pair.slowest_s));
    record.change("imbalance", pair.map(|pair| pair.imbalance));
    record.change("core_min", pair.map(|pair| pair.core_min));
    record
}

impl Record {
    /// On one line, and behind an apostrophe if a spreadsheet would take it for a formula.
    fn text(&mut self, name: &str, text: &str) {
        let line = text.replace(['\n', '\r', '\t'], " ");
        let mark = if line.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        self.0.push((name.to_owned(), log::plain(&format!("{mark}{line}"))));
    }

    fn figure(&mut self, name: String, value: Option<f64>) {
        self.0.push((name, value.map(|value| value.to_string()).unwrap_or_default()));
    }

    fn distribution(&mut self, measure: &str, distribution: &Option<Distribution>) {
        let of = distribution.clone().unwrap_or_default();
        for (name, value) in [
            ("min", of.min),
            ("p25", of.p25),
            ("median", of.median),
            ("p75", of.p75),
            ("p95", of.p95),
            ("p99", of.p99),
            ("max", of.max),
            ("mean", of.mean),
            ("total", of.total),
            ("max_over_median", of.max_over_median),
            ("max_over_mean", of.max_over_mean),
            ("variation", of.variation),
            ("gini", of.gini),
            ("max_share", of.max_share),
        ] {
            self.figure(format!("{measure}_{name}"), value);
        }
    }

    fn change(&mut self, measure: &str, change: Option<Change>) {
        let Change { before, after, percent, factor, verdict } =
            change.unwrap_or(Change::of(None, None, 0.0));
        for (name, value) in
            [("before", before), ("after", after), ("percent", percent), ("factor", factor)]
        {
            self.figure(format!("{measure}_{name}"), value);
        }
        let verdict = serde_json::json!(verdict);
        self.text(&format!("{measure}_verdict"), verdict.as_str().unwrap_or(""));
    }
}

struct Table<'a>(csv::Writer<&'a mut dyn Write>);

impl<'a> Table<'a> {
    /// `blank` names the columns, so that a table without rows still has its header.
    fn new(output: &'a mut dyn Write, blank: &Record) -> io::Result<Self> {
        let mut writer = csv::Writer::from_writer(output);
        writer.write_record(blank.0.iter().map(|(name, _)| name.to_string()))?;
        Ok(Self(writer))
    }

    fn add(&mut self, record: &Record) -> io::Result<()> {
        self.0.write_record(record.0.iter().map(|(_, cell)| cell)).map_err(|error| {
            match error.into_kind() {
                csv::ErrorKind::Io(error) => error,
                other => io::Error::other(format!("{other:?}")),
            }
        })
    }
}

fn in_memory(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> String {
    let mut bytes = Vec::new();
    // Only the temporary file of a long log can fail, and `write_stages` reports that.
    _ = write(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}
