//! A sheet's cells → typed rows.

use std::ops::Deref;

use super::attempts::Status;
use super::clock::Clock;
use super::header::Column;
use super::sheet::{Sheet, SheetRow};
use super::sizes::Sizes;
use crate::profile::{Source, Task, TaskStatus};
use crate::read::cells::{self, Mark};
use crate::read::{Fault, ReadError};

pub struct Record<'s> {
    pub row: SheetRow<'s>,
    /// Without its partition and host, which only the whole table can number.
    pub task: Task,
    /// Where most of its data came from, if the columns tell.
    pub source: Source,
    /// False for a task that is still waiting.
    pub started: bool,
    /// Its start, where that counts from 1970.
    pub started_at: Option<f64>,
}

impl<'s> Deref for Record<'s> {
    type Target = SheetRow<'s>;

    fn deref(&self) -> &Self::Target {
        &self.row
    }
}

/// Every row of the sheets, or the first fault.
pub fn records<'s>(sheets: &'s [Sheet<'s>]) -> Result<Vec<Record<'s>>, ReadError> {
    let mut records = Vec::with_capacity(sheets.iter().map(Sheet::row_count).sum());
    for_each(sheets, |record| records.push(record))?;
    Ok(records)
}

/// Goes through the rows in the order of the text, up to the first fault.
pub fn for_each<'s>(
    sheets: &'s [Sheet<'s>],
    mut take: impl FnMut(Record<'s>),
) -> Result<(), ReadError> {
    for sheet in sheets {
        let notation = Notation::of(sheet)?;
        sheet.rows().try_for_each(|row| notation.record(row).map(&mut take))?;
    }
    refuse_empty(sheets)
}

pub fn refuse_empty(sheets: &[Sheet]) -> Result<(), ReadError> {
    if sheets.iter().all(|sheet| sheet.row_count() == 0) {
        return Err(Fault::Malformed("the table has a header and no rows".into()).into());
    }
    Ok(())
}

/// What one cell cannot tell about how a sheet writes its figures.
pub struct Notation {
    mark: Mark,
    gc_mark: Mark,
    sizes: Sizes,
    clock: Clock,
    duration_unit_s: f64,
}

impl Notation {
    pub fn of(sheet: &Sheet) -> Result<Self, ReadError> {
        if !sheet.is_timed() {
            let message = "the table needs a `duration` column, or both `start` and `end`";
            return Err(
                ReadError::from(Fault::Malformed(message.into())).at_line(sheet.header_line)
            );
        }
        let stated = sheet.field(Column::Duration).and_then(|(_, field)| field.unit);
        // Times that show no mark of their own take that of the table.
        let figures = [Column::Duration, Column::Start, Column::End, Column::Bytes, Column::Rows];
        let shown = figures.iter().find_map(|&column| sheet.mark(column));
        let mark = shown.map_or_else(|| unshown_mark(sheet, stated), Ok)?;
        let clock = Clock::of(sheet, mark)?;
        // A bare `duration` is in seconds, unless start and end show that it is in milliseconds.
        let has_all = [Column::Start, Column::End, Column::Duration]
            .iter()
            .all(|&it| sheet.field(it).is_some());
        let in_milliseconds =
            sheet.rows().take_while(|_| has_all && stated.is_none()).find_map(|row| {
                let time = |column| clock.seconds(row.text(column)?, mark);
                let elapsed =
                    Some(time(Column::End)? - time(Column::Start)?).filter(|&s| s >= 2.0)?;
                Some(mark.number(row.text(Column::Duration)?)? > 300.0 * elapsed)
            });
        let duration_unit_s =
            stated.unwrap_or(if in_milliseconds == Some(true) { 1e-3 } else { 1.0 });
        let gc_mark = sheet.mark(Column::Gc).unwrap_or(mark);
        Ok(Self { mark, gc_mark, sizes: Sizes::of(sheet), clock, duration_unit_s })
    }

    #[inline]
    pub fn record<'s>(&self, row: SheetRow<'s>) -> Result<Record<'s>, ReadError> {
        let sheet = row.sheet;
        let unit = |column| sheet.field(column).and_then(|(_, field)| field.unit).unwrap_or(1.0);
        let time = |column| {
            row.value(column, "a point in time", |text| self.clock.seconds(text, self.mark))
        };
        let duration = |column, unit_s, mark| {
            row.value(column, "a duration", |text| cells::seconds(text, unit_s, mark))
        };

        let statuses = "a status such as success, failed, killed or running";
        let status = row.value(Column::Status, statuses, Status::of)?;
        let open_ended = row.text(Column::Start).is_some()
            && row.text(Column::End).or(row.text(Column::Duration)).is_none();
        let status = status.unwrap_or(Status::Started(if open_ended {
            TaskStatus::Running
        } else {
            TaskStatus::Succeeded
        }));
        let outcome = status.outcome();
        let attempt = row.value(Column::Attempt, "a small number", |text| {
            u16::try_from(cells::count(text.trim_end_matches(" (speculative)"))?).ok()
        })?;
        let (start_s, end_s) = (time(Column::Start)?, time(Column::End)?);
        let elapsed = start_s.zip(end_s).map(|(start, end)| end - start);
        let ended = status.has_ended();
        let duration_s = duration(Column::Duration, self.duration_unit_s, self.mark)?
            .or(elapsed.filter(|_| ended));
        if ended && elapsed.is_some_and(|elapsed| elapsed < 0.0) {
            return Err(row.fault(
                "the task ends before it starts; if it ran past midnight, add the dates".into(),
            ));
        }
        if outcome == Some(TaskStatus::Succeeded) && duration_s.is_none() {
            return Err(row.fault("the row has no duration, nor a start and an end".into()));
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
        let source = self.sizes.fill(&row, &mut task)?;
        let started_at = task.start_s.get().filter(|&start| self.clock.is_dated(start));
        Ok(Record { row, task, source, started: outcome.is_some(), started_at })
    }
}

/// Where every separator has three digits after it, a point is decimal and a comma groups
/// thousands, unless the durations look just like the opposite.
fn unshown_mark(sheet: &Sheet, unit_s: Option<f64>) -> Result<Mark, ReadError> {
    let is_number = |text| Mark::Point.number(text).is_some();
    let mut durations = sheet.column(Column::Duration);
    let some_whole = durations.any(|(_, text)| !cells::is_punctuated(text) && is_number(text));
    let fine = unit_s.is_some_and(|unit_s| unit_s < 1.0);
    let doubtful = match (fine, some_whole) {
        (false, false) => ',',
        (true, true) => '.',
        _ => return Ok(Mark::Point),
    };
    let mut punctuated = sheet.punctuated(Column::Duration);
    let Some((line, text)) =
        punctuated.find(|(_, text)| text.contains(doubtful) && is_number(text))
    else {
        return Ok(Mark::Point);
    };
    let message = format!(
        "in {} the `{doubtful}` may mark thousands or decimals; save the column without thousands separators, and decimals as 1.2340",
        cells::excerpt(text)
    );
    Err(ReadError::from(Fault::Malformed(message)).at_line(line))
}
