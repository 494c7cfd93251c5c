//! How a sheet writes points in time, told from its start and end columns as a whole.

use super::header::Column;
use super::sheet::Sheet;
use crate::read::cells::{self, Calendar, DAY_S, Mark};
use crate::read::{Fault, ReadError};
use crate::say;

/// A spreadsheet's day numbers for the years 2000 to 2099, and for 1 January 1970.
const SERIAL_DAYS: std::ops::Range<f64> = 36_526.0..73_051.0;
const SERIAL_EPOCH: f64 = 25_569.0;
/// 1 January 2000. A smaller number counts from the start of the job, or of a day.
const EARLIEST_EPOCH_S: f64 = 946_684_800.0;

#[derive(Clone, Copy)]
pub enum Clock {
    /// `certain` is false where day and month could be swapped without changing any duration.
    Dates {
        calendar: Calendar,
        certain: bool,
    },
    SerialDays,
    /// Numbers of this many seconds, or times of day.
    Count {
        unit_s: f64,
    },
}

impl Clock {
    pub fn of(sheet: &Sheet, mark: Mark) -> Result<Self, ReadError> {
        let texts = sheet.column(Column::Start).chain(sheet.column(Column::End));
        let Some((line, first)) = texts.clone().next() else {
            return Ok(Self::Count { unit_s: 1.0 });
        };
        let span = |clock: Self| {
            let mut times = texts.clone().map(|(_, text)| clock.seconds(text, mark));
            let bounds = times.try_fold((f64::MAX, f64::MIN), |(low, high), time| {
                Some((low.min(time?), high.max(time?)))
            });
            bounds.map_or(f64::INFINITY, |(low, high)| high - low)
        };
        let dates = |calendar, certain| Self::Dates { calendar, certain };
        match Calendar::reading(first).collect::<Vec<_>>()[..] {
            [] => {}
            [one, other]
                if one.seconds(first) != other.seconds(first)
                    || span(dates(one, true)) != span(dates(other, true)) =>
            {
                // Read the wrong way round, a run that passes midnight lasts a month.
                let (a, b) = (span(dates(one, true)), span(dates(other, true)));
                if a.max(b).is_finite() && a.min(b) > 7.0 * DAY_S {
                    let value = cells::excerpt(first);
                    let message = say!(
                        "{value} may have the day or the month first; write dates as 2025-01-31",
                        "无法判断 {value} 是日在前还是月在前；请把日期写成 2025-01-31 的形式"
                    );
                    return Err(ReadError::from(Fault::Malformed(message)).at_line(line));
                }
                return Ok(dates(if a <= b { one } else { other }, a != b));
            }
            [calendar, ..] => return Ok(dates(calendar, true)),
        }
        let stated = [Column::Start, Column::End].iter().find_map(|&c| sheet.field(c)?.1.unit);
        let number = mark.number(first).unwrap_or(0.0);
        Ok(match stated {
            Some(unit_s) => Self::Count { unit_s },
            None if SERIAL_DAYS.contains(&number) && span(Self::SerialDays) < 2.0 * DAY_S => {
                Self::SerialDays
            }
            None if number > 0.0 => Self::Count { unit_s: cells::epoch_seconds(number) / number },
            None => Self::Count { unit_s: 1.0 },
        })
    }

    pub fn seconds(self, text: &str, mark: Mark) -> Option<f64> {
        let time = match self {
            Self::Dates { calendar, .. } => calendar.seconds(text)?,
            Self::SerialDays => (mark.number(text)? - SERIAL_EPOCH) * DAY_S,
            Self::Count { unit_s } => cells::seconds(text, unit_s, mark)?,
        };
        // Scaling leaves noise below a millisecond.
        Some(if time > EARLIEST_EPOCH_S { (time * 1e3).round() / 1e3 } else { time })
    }

    /// Whether this reading of the clock counts from 1970.
    pub fn is_dated(self, time: f64) -> bool {
        time > EARLIEST_EPOCH_S && !matches!(self, Self::Dates { certain: false, .. })
    }
}
