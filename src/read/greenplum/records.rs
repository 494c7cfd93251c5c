//! What the queries of `probe --storage` print: a record a row, `unskew KIND TABLE FIELD… ;`.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

use super::MOST_SEGMENTS;
use crate::profile::{
    Capacity, Caveat, Engine, ExportKind, KeySurvey, MeasuredKey, Profile, Query, Source, Stage,
    Task,
};
use crate::read::{Fault, ReadError};
use crate::say;

const MARK: &str = "unskew ";
const KINDS: [&str; 6] = ["bytes", "rows", "unique", "key", "candidate", "measured"];

/// The records so far.
#[derive(Default)]
struct Records {
    /// By the table's full name.
    stages: BTreeMap<String, Stage>,
    /// The survey that is being read, and how many records it has had.
    open: Option<(KeySurvey, usize)>,
    cut_off: bool,
}

pub fn read(text: &str) -> Option<Result<Profile, ReadError>> {
    memchr::memmem::find(text.as_bytes(), MARK.as_bytes())?;
    let (mut records, mut skipped) = (Records::default(), Vec::new());
    for (number, line) in unwrapped(text) {
        let Some((_, record)) = line.split_once(MARK) else { continue };
        let fields: Vec<&str> = record.split_whitespace().collect();
        if fields.first().is_some_and(|kind| KINDS.contains(kind)) {
            let end = fields.iter().position(|field| field.starts_with(';'));
            if end.and_then(|end| records.add(&fields[..end])).is_none() {
                skipped.push(number);
            }
        }
    }
    if records.stages.is_empty() {
        let fault = Fault::Malformed(say!(
            "no row of the storage probe's result is whole",
            "存储探查的结果中没有一行是完整的"
        ));
        return Some(Err(ReadError::from(fault).at_line(*skipped.first()?)));
    }
    let count = skipped.len() as u64;
    let skipped = skipped.first().map(|&first_line| Caveat::SkippedLines { count, first_line });
    let cut_off = (records.cut_off || records.open.is_some()).then_some(Caveat::CutOff);
    let stages: Vec<Stage> = records.stages.into_values().collect();
    Some(Ok(Profile {
        engine: Engine::Greenplum,
        layout: ExportKind::StorageListing,
        queries: vec![Query {
            id: "1".into(),
            capacity: Capacity::Segments(stages.iter().filter_map(|stage| stage.width).max()?),
            scan_source: Source::Segments,
            stages,
            ..Query::default()
        }],
        caveats: skipped.into_iter().chain(cut_off).collect(),
        ..Profile::default()
    }))
}

/// Numbered lines, joined where psql's wrapped mode has put a dot on both sides of a break.
fn unwrapped(text: &str) -> Vec<(u64, String)> {
    const DOTS: [char; 2] = ['.', '…'];
    const FRAME: [char; 3] = ['|', '│', '║'];
    let mut lines: Vec<(u64, String)> = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.trim_end_matches(FRAME);
        let rest = line.trim_start_matches(FRAME).trim_start().trim_start_matches(FRAME);
        match (lines.last_mut(), rest.strip_prefix(DOTS)) {
            (Some((_, last)), Some(rest)) if last.ends_with(DOTS) => {
                last.pop();
                last.push_str(rest);
            }
            _ => lines.push((number, line.to_owned())),
        }
    }
    lines
}

impl Records {
    /// `None` if the record cannot be read.
    fn add(&mut self, fields: &[&str]) -> Option<()> {
        let [kind, table, fields @ ..] = fields else { return None };
        let table = name(table)?;
        match (*kind, fields) {
            ("bytes", [sizes]) => {
                let stage =
                    stage(&table, sizes, |task, bytes| Task { bytes: Some(bytes).into(), ..task })?;
                self.stages.entry(table).or_insert(stage);
            }
            ("rows", [sizes]) => {
                let stage =
                    stage(&table, sizes, |task, rows| Task { rows: Some(rows).into(), ..task })?;
                self.stages.insert(table.clone(), stage);
                let survey = KeySurvey { table, ..KeySurvey::default() };
                self.cut_off |= self.open.replace((survey, 1)).is_some();
            }
            // A survey with a record missing could lack the index that forbids a key.
            ("measured", [count]) => {
                let is_whole = |(survey, records): &(KeySurvey, usize)| {
                    survey.table == table && count.parse() == Ok(*records)
                };
                let survey = self.open.take().filter(is_whole).map(|(survey, _)| Box::new(survey));
                self.cut_off |= survey.is_none();
                self.stages.get_mut(&table)?.key_survey = survey;
            }
            _ => {
                let (survey, records) = self.open.as_mut().filter(|(it, _)| it.table == table)?;
                match (*kind, fields) {
                    ("unique", [columns]) => survey.unique_indexes.push(list(columns, name)?),
                    ("key", _) => survey.present = Some(measured_key(fields)?),
                    // The planner may group on the coordinator, which measures nothing.
                    ("candidate", [_, _]) => {}
                    ("candidate", _) => survey.candidates.push(measured_key(fields)?),
                    _ => return None,
                }
                *records += 1;
            }
        }
        Some(())
    }
}

fn stage(table: &str, sizes: &str, sized: fn(Task, u64) -> Task) -> Option<Stage> {
    let task = |(partition, size)| sized(Task { partition, ..Task::default() }, size);
    let tasks: Vec<Task> = (0..).zip(by_segment(sizes)?).map(task).collect();
    let id = table.strip_prefix("public.").unwrap_or(table);
    Some(Stage {
        width: Some(tasks.len() as u32),
        tables: vec![table.to_owned()],
        ..Stage::with_tasks(id, Source::Segments, tasks)
    })
}

fn measured_key(fields: &[&str]) -> Option<MeasuredKey> {
    let (columns, counts, rows) = match *fields {
        [columns, values, heaviest, nulls, rows] => (columns, [values, heaviest, nulls], rows),
        // The sums of an empty table are NULL.
        [columns, rows] => (columns, ["0"; 3], rows),
        _ => return None,
    };
    let [values, heaviest_rows, null_rows] = counts.map(|count| count.parse().ok());
    Some(MeasuredKey {
        columns: list(columns, name)?,
        values: values?,
        heaviest_rows: heaviest_rows?,
        null_rows: null_rows?,
        rows: by_segment(rows)?,
    })
}

fn by_segment(field: &str) -> Option<Vec<u64>> {
    list(field, |size| size.parse().ok()).filter(|sizes| sizes.len() <= MOST_SEGMENTS as usize)
}

fn list<T>(field: &str, item: impl Fn(&str) -> Option<T>) -> Option<Vec<T>> {
    field.split('/').map(item).collect()
}

/// Only what `quote_ident` can have written, since it goes into DDL.
fn name(field: &str) -> Option<String> {
    let name = percent_decode_str(field).decode_utf8().ok()?;
    let mut unquoted = name.split('"').step_by(2).flat_map(str::chars);
    let is_plain = unquoted.all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '.');
    (is_plain && !name.is_empty() && name.matches('"').count() % 2 == 0).then(|| name.into_owned())
}
