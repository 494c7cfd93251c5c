//! A sheet's cells → typed rows.

use std::ops::Deref;

use super::attempts::Status;
use super::clock::Clock;
use super::header::Column;
use super::sheet::{Sheet, SheetRow};
use super::sizes::Sizes;
use crate::page::Translated;
use crate::profile::{Source, Task, TaskStatus};
use crate::read::cells::{self, Mark};
use crate::read::{Fault, ReadError};
use crate::say;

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
        return Err(Fault::Malformed(say!(
            "the table has a header and no rows",
            "表格只有表头，没有数据行"
        ))
        .into());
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
            let message = say!(
                "the table needs a `duration` column, or both `start` and `end`",
                "表格需要有 `duration` 列，或同时有 `start` 和 `end` 两列"
            );
            return Err(ReadError::from(Fault::Malformed(message)).at_line(sheet.header_line));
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
            row.value(column, Translated { en: "a point in time", zh: "时间点" }, |text| {
                self.clock.seconds(text, self.mark)
            })
        };
        let duration = |column, unit_s, mark| {
            row.value(column, Translated { en: "a duration", zh: "时长" }, |text| {
                cells::seconds(text, unit_s, mark)
            })
        };

        let statuses = Translated {
            en: "a status such as success, failed, killed or running",
            zh: "状态（如 success、failed、killed 或 running）",
        };
        let status = row.value(Column::Status, statuses, Status::of)?;
        let open_ended = row.text(Column::Start).is_some()
            && row.text(Column::End).or(row.text(Column::Duration)).is_none();
        let status = status.unwrap_or(Status::Started(if open_ended {
            TaskStatus::Running
        } else {
            TaskStatus::Succeeded
        }));
        let outcome = status.outcome();
        let attempt = row.value(
            Column::Attempt,
            Translated { en: "a small number", zh: "较小的整数" },
            |text| u16::try_from(cells::count(text.trim_end_matches(" (speculative)"))?).ok(),
        )?;
        let (start_s, end_s) = (time(Column::Start)?, time(Column::End)?);
        let elapsed = start_s.zip(end_s).map(|(start, end)| end - start);
        let ended = status.has_ended();
        let duration_s = duration(Column::Duration, self.duration_unit_s, self.mark)?
            .or(elapsed.filter(|_| ended));
        if ended && elapsed.is_some_and(|elapsed| elapsed < 0.0) {
            return Err(row.fault(say!(
                "the task ends before it starts; if it ran past midnight, add the dates",
                "任务的结束时间早于开始时间；如果跨过了零点，请补上日期"
            )));
        }
        if outcome == Some(TaskStatus::Succeeded) && duration_s.is_none() {
            return Err(row.fault(say!(
                "the row has no duration, nor a start and an end",
                "该行既没有耗时，也没有起止时间"
            )));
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
    let message = say!(
        "in {value} the `{doubtful}` may mark thousands or decimals; save the column without thousands separators, and decimals as 1.2340",
        "无法判断 {value} 中的 `{doubtful}` 是千位分隔符还是小数点；保存该列时请去掉千位分隔符，小数写成 1.2340 的形式",
        value = cells::excerpt(text)
    );
    Err(ReadError::from(Fault::Malformed(message)).at_line(line))
}
