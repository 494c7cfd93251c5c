//! How much data a row's task read and wrote, from whichever columns the sheet has.

use super::columns;
use super::header::Column;
use super::sheet::{Sheet, SheetRow};
use crate::page::Translated;
use crate::profile::{Source, Task};
use crate::read::ReadError;
use crate::read::cells::{self, Mark};
use crate::read::grid::trimmed;

/// A cell's figure, and the one after its `/`.
type Pair = (Option<u64>, Option<u64>);

/// How a sheet writes its sizes.
pub struct Sizes {
    /// The columns of sizes that it has, each with its decimal mark and the bytes of its unit.
    columns: Vec<(Column, Option<Mark>, f64)>,
    /// The input is named as such, so a shuffle comes on top. A bare `rows` may include it.
    input_is_apart: bool,
    /// The headers tell a scan's input from a shuffle's.
    tells_source: bool,
}

impl Sizes {
    pub fn of(sheet: &Sheet) -> Self {
        let has = |column| sheet.field(column).is_some();
        let notation = |column| {
            let unit = sheet.field(column)?.1.unit.unwrap_or(1.0);
            Some((column, sheet.mark(column), unit))
        };
        let mut inputs = [Column::Rows, Column::Bytes].into_iter().filter_map(|it| sheet.field(it));
        let input_is_apart = inputs.all(|(_, field)| {
            let title = field.title.to_lowercase();
            ["input", "read", "输入"].iter().any(|word| title.contains(word))
        });
        Self {
            columns: columns::SIZES
                .into_iter()
                .chain([Column::Spill])
                .filter_map(notation)
                .collect(),
            input_is_apart,
            tells_source: has(Column::BytesAndRows)
                || input_is_apart && (has(Column::ShuffleRows) || has(Column::ShuffleBytes)),
        }
    }

    /// Sets the task's sizes, and says where most of its data came from.
    pub fn fill(&self, row: &SheetRow, task: &mut Task) -> Result<Source, ReadError> {
        let (rows, rows_out) = self.cell(row, Column::Rows)?;
        let both = self.cell(row, Column::BytesAndRows)?;
        let input = (self.cell(row, Column::Bytes)?.0.or(both.0), rows.or(both.1));
        let (bytes, rows) = self.cell(row, Column::ShuffleBytes)?;
        let shuffled = (bytes, self.cell(row, Column::ShuffleRows)?.0.or(rows));
        let combined = |input: Option<u64>, shuffled: Option<u64>| match input.zip(shuffled) {
            Some((input, shuffled)) if self.input_is_apart => Some(input.saturating_add(shuffled)),
            _ => input.max(shuffled),
        };
        task.bytes = combined(input.0, shuffled.0).into();
        task.rows = combined(input.1, shuffled.1).into();
        let written = self.cell(row, Column::OutputRows)?;
        task.output_rows = written.1.or(written.0).or(rows_out).into();
        task.spill_bytes = self.cell(row, Column::Spill)?.0.into();
        let is_most = |part: Option<u64>, all: Option<u64>| Some(part? > all? / 2);
        let is_shuffled =
            is_most(shuffled.1, task.rows.get()).or(is_most(shuffled.0, task.bytes.get()));
        Ok(match is_shuffled {
            Some(true) => Source::Shuffle,
            _ if self.tells_source && task.rows.get().max(task.bytes.get()) > Some(0) => {
                Source::Splits
            }
            _ => Source::Unknown,
        })
    }

    #[inline(always)]
    fn cell(&self, row: &SheetRow, column: Column) -> Result<Pair, ReadError> {
        if row.sheet.field(column).is_some() { self.read(row, column) } else { Ok((None, None)) }
    }

    fn read(&self, row: &SheetRow, column: Column) -> Result<Pair, ReadError> {
        let Some(&(_, mark, unit)) = self.columns.iter().find(|known| known.0 == column) else {
            return Ok((None, None));
        };
        let count = |text: &str| cells::marked_count(trimmed(text), mark);
        let size = |text: &str| cells::marked_bytes(trimmed(text), unit, mark);
        let counts = matches!(column, Column::Rows | Column::ShuffleRows | Column::OutputRows);
        let parse = |text: &str| {
            let Some(slash) = text.bytes().position(|byte| byte == b'/') else {
                return Some((Some(if counts { count(text) } else { size(text) }?), None));
            };
            let (first, second) = (&text[..slash], &text[slash + 1..]);
            let (first, second) = match column {
                Column::Rows | Column::ShuffleRows => (count(first), count(second)),
                Column::Bytes | Column::Spill => (size(first), size(second)),
                // The size's mark says nothing of the count, which has no fraction.
                _ => (size(first), cells::count(second.trim())),
            };
            Some((Some(first?), Some(second?)))
        };
        let expected = match column {
            Column::BytesAndRows => Translated { en: "a size and a count", zh: "大小和条数" },
            _ if counts => Translated { en: "a count", zh: "整数" },
            _ => Translated { en: "a size", zh: "数据大小" },
        };
        Ok(row.value(column, expected, parse)?.unwrap_or_default())
    }
}
