//! A sheet's cells → typed rows.

use super::attempts::Status;
use super::clock::Clock;
use super::columns;
use super::header::Column;
use super::sheet::Sheet;
use super::sizes::Sizes;
use crate::profile::{Source, Task, TaskStatus};
use crate::read::cells::{self, Mark};
use crate::read::grid::Row;
use crate::read::{Fault, ReadError};

pub struct Record<'s> {
    pub sheet: &'s Sheet<'s>,
    pub row: &'s Row<'s>,
    /// Without its partition and host, which only the whole table can number.
    pub task: Task,
    /// Where most of its data came from, if the columns tell.
    pub source: Source,
    /// False for a task that is still waiting.
    pub started: bool,
    /// Its start, where that counts from 1970.
    pub started_at: Option<f64>,
}

impl<'s> Record<'s> {
    pub fn text(&self, column: Column) -> Option<&'s str> {
        self.sheet.cell(self.row, column)
    }

    pub fn fault(&self, message: String) -> ReadError {
        ReadError::from(Fault::Malformed(message)).at_line(self.row.line)
    }

    /// The column's value; an error if the cell is filled with something else than `expected`.
    pub fn value<T>(
        &self,
        column: Column,
        expected: &str,
        parse: impl Fn(&'s str) -> Option<T>,
    ) -> Result<Option<T>, ReadError> {
        let (Some(text), Some((_, field))) = (self.text(column), self.sheet.field(column)) else {
            return Ok(None);
        };
        let wrong =
            || format!("{} under `{}` is not {expected}", cells::excerpt(text), field.title);
        parse(text).map(Some).ok_or_else(|| self.fault(wrong()))
    }
}

pub fn records<'s>(sheets: &'s [Sheet<'s>]) -> Result<Vec<Record<'s>>, ReadError> {
    let mut records = Vec::with_capacity(sheets.iter().map(|sheet| sheet.rows.len()).sum());
    for sheet in sheets {
        if !sheet.is_timed() {
            let message = "the table needs a `duration` column, or both `start` and `end`";
            return Err(
                ReadError::from(Fault::Malformed(message.into())).at_line(sheet.header_line)
            );
        }
        let notation = Notation::of(sheet)?;
        for row in &sheet.rows {
            records.push(notation.record(sheet, row)?);
        }
    }
    if records.is_empty() {
        return Err(Fault::Malformed("the table has a header and no rows".into()).into());
    }
    Ok(records)
}

/// What one cell cannot tell about how a sheet writes its figures.
struct Notation {
    mark: Mark,
    gc_mark: Mark,
    sizes: Sizes,
    clock: Clock,
    duration_unit_s: f64,
}

impl Notation {
    fn of(sheet: &Sheet) -> Result<Self, ReadError> {
        let stated = sheet.field(Column::Duration).and_then(|(_, field)| field.unit);
        // Times that show no mark of their own take that of the table.
        let figures = [Column::Duration, Column::Start, Column::End, Column::Bytes, Column::Rows];
        let shown = figures.iter().find_map(|&column| columns::mark(sheet, column));
        let mark = shown.map_or_else(|| unshown_mark(sheet, stated), Ok)?;
        let clock = Clock::of(sheet, mark)?;
        // A bare `duration` is in seconds, unless start and end show that it is in milliseconds.
        let in_milliseconds = sheet.rows.iter().find_map(|row| {
            let time = |column| clock.seconds(sheet.cell(row, column)?, mark);
            let elapsed = Some(time(Column::End)? - time(Column::Start)?).filter(|&s| s >= 2.0)?;
            Some(mark.number(sheet.cell(row, Column::Duration)?)? > 300.0 * elapsed)
        });
        let duration_unit_s =
            stated.unwrap_or(if in_milliseconds == Some(true) { 1e-3 } else { 1.0 });
        let gc_mark = columns::mark(sheet, Column::Gc).unwrap_or(mark);
        Ok(Self { mark, gc_mark, sizes: Sizes::of(sheet), clock, duration_unit_s })
    }

    fn record<'s>(&self, sheet: &'s Sheet<'s>, row: &'s Row<'s>) -> Result<Record<'s>, ReadError> {
        let mut record = Record {
            sheet,
            row,
            task: Task::default(),
            source: Source::Unknown,
            started: true,
            started_at: None,
        };
        let unit = |column| sheet.field(column).and_then(|(_, field)| field.unit).unwrap_or(1.0);
        let time = |column| {
            record.value(column, "a point in time", |text| self.clock.seconds(text, self.mark))
        };
        let duration = |column, unit_s, mark| {
            record.value(column, "a duration", |text| cells::seconds(text, unit_s, mark))
        };

        let statuses = "a status such as success, failed, killed or running";
        let status = record.value(Column::Status, statuses, Status::of)?;
        let open_ended = record.text(Column::Start).is_some()
            && record.text(Column::End).or(record.text(Column::Duration)).is_none();
        let status = status.unwrap_or(Status::Started(if open_ended {
            TaskStatus::Running
        } else {
            TaskStatus::Succeeded
        }));
        let outcome = status.outcome();
        let attempt = record.value(Column::Attempt, "a small number", |text| {
            u16::try_from(cells::count(text.trim_end_matches(" (speculative)"))?).ok()
        })?;
        let (start_s, end_s) = (time(Column::Start)?, time(Column::End)?);
        let elapsed = start_s.zip(end_s).map(|(start, end)| end - start);
        let ended = status.has_ended();
        let duration_s = duration(Column::Duration, self.duration_unit_s, self.mark)?
            .or(elapsed.filter(|_| ended));
        if ended && elapsed.is_some_and(|elapsed| elapsed < 0.0) {
            return Err(record.fault(
                "the task ends before it starts; if it ran past midnight, add the dates".into(),
            ));
        }
        if outcome == Some(TaskStatus::Succeeded) && duration_s.is_none() {
            return Err(record.fault("the row has no duration, nor a start and an end".into()));
        }
        let mut task = Task {
            attempt: attempt.unwrap_or(0),
            outcome: outcome.unwrap_or_default(),
            start_s: start_s.or_else(|| Some(end_s? - duration_s?)).into(),
            duration_s: duration_s.into(),
            gc_s: duration(Column::Gc, unit(Column::Gc), self.gc_mark)?
                .map(|seconds| seconds as f32)
                .into(),
            ..Task::default()
        };
        record.source = self.sizes.fill(&record, &mut task)?;
        record.started = outcome.is_some();
        record.started_at = task.start_s.get().filter(|&start| self.clock.is_dated(start));
        record.task = task;
        Ok(record)
    }
}

/// Where every separator has three digits after it, a point is decimal and a comma groups
/// thousands, unless the durations look just like the opposite.
fn unshown_mark(sheet: &Sheet, unit_s: Option<f64>) -> Result<Mark, ReadError> {
    let mut durations =
        sheet.column(Column::Duration).filter(|(_, text)| Mark::Point.number(text).is_some());
    let some_whole = durations.clone().any(|(_, text)| !text.contains(['.', ',']));
    let fine = unit_s.is_some_and(|unit_s| unit_s < 1.0);
    let doubtful = match (fine, some_whole) {
        (false, false) => ',',
        (true, true) => '.',
        _ => return Ok(Mark::Point),
    };
    let Some((line, text)) = durations.find(|(_, text)| text.contains(doubtful)) else {
        return Ok(Mark::Point);
    };
    let message = format!(
        "in {} the `{doubtful}` may mark thousands or decimals; save the column without thousands separators, and decimals as 1.2340",
        cells::excerpt(text)
    );
    Err(ReadError::from(Fault::Malformed(message)).at_line(line))
}
