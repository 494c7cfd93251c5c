//! The saved result of a probe: one column for each key column, then a count.

use std::ops::Range;

use crate::profile::{AmbiguousBlank, KeyCount, KeyCounts};
use crate::read::grid::{self, Cell, Row};
use crate::read::{Fault, ReadError, cells, limits};
use crate::say;

const NULLS: [&str; 5] = ["null", "\\n", "<null>", "[null]", "(null)"];
/// The probe's own titles, folded.
const PROBE_TITLE: &str = "rowcount";
const SALT_TITLE: &str = "saltvalues";
const COUNT_TITLES: [&str; 9] =
    [PROBE_TITLE, "count", "cnt", "n", "rows", "numrows", "count1", "行数", "数量"];

/// Reads key counts from CSV, TSV or a console's table, with or without a header.
pub fn parse_keys(text: &str) -> Result<KeyCounts, ReadError> {
    let text = grid::tidy(text);
    if text.trim().is_empty() {
        return Err(Fault::Empty.into());
    }
    let mut rows: Vec<Row> = grid::rows(&text).take(limits::TABLE_ROWS.max as usize + 1).collect();
    limits::TABLE_ROWS.check(rows.len())?;
    drop_empty_columns(&mut rows);
    let message = say!(
        "no row has a key and then its count; save the probe's result as CSV, or as the console prints it",
        "没有一行是“键、行数”的格式；请把探查结果存为 CSV，或原样保存控制台的输出"
    );
    let table = Table::marked(&rows)
        .or_else(|| Table::of(&rows))
        .filter(|table| !table.body.is_empty())
        .filter(|table| table.column(SALT_TITLE).is_none_or(|at| !table.key_columns.contains(&at)))
        .ok_or(Fault::Malformed(message))?;

    let cells = || table.body.iter().flat_map(|row| table.key_of(row));
    // Where every cell is quoted, quotes do not set a string apart from NULL.
    let all_quoted = table.body.iter().all(|row| row.cells.iter().all(|cell| cell.quoted));
    let spells_null = |cell: &Cell| (all_quoted || !cell.quoted) && is_null_word(&cell.text);
    let null_is_spelled = cells().any(spells_null);
    let is_blank = |cell: &Cell| cell.text.is_empty() && !cell.quoted && !null_is_spelled;
    let value = |cell: &Cell| match table.is_marked {
        _ if spells_null(cell) || is_blank(cell) => Ok(None),
        true => unmarked(&cell.text).map(|text| Some(text.to_owned())),
        false => Ok(Some(cell.text.to_string())),
    };
    let mut counts = Vec::with_capacity(table.body.len());
    for row in &table.body {
        let rows = table.count_of(row)?;
        let values = table.key_of(row).iter().map(value).collect::<Result<_, ReadError>>();
        let values = values.map_err(|error| error.at_line(row.line))?;
        counts.push(KeyCount { values, rows, salt_values: table.salt_values_of(row) });
    }
    let all: u128 = counts.iter().map(|count| u128::from(count.rows)).sum();
    let sums_the_rest = |count: &KeyCount| !table.is_marked && u128::from(count.rows) * 2 == all;
    counts.pop_if(|last| {
        sums_the_rest(last) && last.values.iter().flatten().any(|value| cells::says_total(value))
    });
    counts.sort_by_key(|count| std::cmp::Reverse(count.rows));
    let quotes_empty_text = cells().any(|cell| cell.text.is_empty() && cell.quoted);
    let blank = (cells().any(is_blank) && !quotes_empty_text)
        .then(|| settle_blanks(&mut counts, table.column(PROBE_TITLE).is_some()))
        .flatten();
    let titles = table.header.map_or(&[][..], |header| table.key_of(header));
    let columns = titles.iter().map(|cell| cell.text.to_string()).collect();
    Ok(KeyCounts { columns, counts, blank })
}

/// Tells NULL from the empty string where both were printed as nothing, and so far read as NULL.
/// A probe lists NULL exactly once, and no other value with a count of 0.
fn settle_blanks(counts: &mut Vec<KeyCount>, is_from_probe: bool) -> Option<AmbiguousBlank> {
    let is_blank = |count: &KeyCount| count.values.contains(&None);
    let blanks: Vec<usize> = (0..counts.len()).filter(|&at| is_blank(&counts[at])).collect();
    match blanks[..] {
        [] => return None,
        [only] if is_from_probe || counts[only].rows == 0 => return None,
        [text, null] if counts[null].rows == 0 && counts[text].values.len() == 1 => {
            counts[text].values = vec![Some(String::new())];
            return None;
        }
        _ => {}
    }
    if is_blank(&counts[0]) && counts[1..].iter().any(|other| other.values == counts[0].values) {
        counts.clear();
        return Some(AmbiguousBlank::Unreadable);
    }
    Some(AmbiguousBlank::ReadAsNull)
}

fn is_marked(text: &str) -> bool {
    text == KeyCounts::NULL_MARK || text.starts_with(KeyCounts::VALUE_MARKS.0)
}

fn unmarked(text: &str) -> Result<&str, ReadError> {
    let (open, close) = KeyCounts::VALUE_MARKS;
    text.strip_prefix(open).and_then(|rest| rest.strip_suffix(close)).ok_or_else(|| {
        let value = cells::excerpt(text);
        let message = say!("{value} is not a whole {open}value{close}; save the result as CSV, or print it without shortening its cells", "{value} 不完整，应形如 {open}值{close}；请把结果存为 CSV，或在输出时不要截断单元格"
        );
        Fault::Malformed(message).into()
    })
}

struct Table<'r> {
    header: Option<&'r Row<'r>>,
    body: Vec<&'r Row<'r>>,
    width: usize,
    key_columns: Range<usize>,
    count_column: usize,
    /// Its values stand in the probe's marks.
    is_marked: bool,
}

impl<'r> Table<'r> {
    /// A probe's result, whose marks show the key columns even without a header, or behind the
    /// row numbers that pandas adds.
    fn marked(rows: &'r [Row<'r>]) -> Option<Self> {
        let is_data = |row: &Row| {
            row.texts().any(is_marked) && row.texts().any(|text| cells::count(text).is_some())
        };
        let data = || rows.iter().filter(|row| is_data(row));
        data().flat_map(Row::texts).find(|text| unmarked(text).is_ok())?;
        let first = rows.iter().position(is_data)?;
        let (width, start) = (rows[first].cells.len(), rows[first].texts().position(is_marked)?);
        let end = (start..width).find(|&at| !is_marked(rows[first].get(at))).unwrap_or(width);
        let is_header = |row: &&Row| row.cells.len() == width && titled(row, PROBE_TITLE).is_some();
        let header = rows[..first].iter().rfind(is_header);
        let count_column = header.and_then(|header| titled(header, PROBE_TITLE)).unwrap_or(end);
        let below = header.map_or(0, |header| header.line);
        let body = rows.iter().filter(|row| row.line > below && row.texts().any(is_marked));
        let key_columns = start..end;
        Some(Self {
            header,
            body: body.collect(),
            width,
            key_columns,
            count_column,
            is_marked: true,
        })
    }

    fn of(rows: &'r [Row<'r>]) -> Option<Self> {
        let is_count = |text: &str| cells::count(text).is_some();
        let found = rows.iter().enumerate().filter(|(_, row)| !row.texts().any(is_count)).find_map(
            |(index, row)| {
                let column = |title: &&str| titled(row, title);
                // A query that is echoed above its result may mention a count too.
                let aligned = rows.get(index + 1)?.cells.len() == row.cells.len();
                Some((index, COUNT_TITLES.iter().find_map(column).filter(|_| aligned)?))
            },
        );
        let (header, first, count_column) = match found {
            Some((index, column)) => (Some(&rows[index]), index + 1, column),
            None => {
                let first = rows.iter().position(|row| row.texts().last().is_some_and(is_count))?;
                let last = rows[first].cells.len() - 1;
                let above = first
                    .checked_sub(1)
                    .map(|above| &rows[above])
                    .filter(|row| row.cells.len() == last + 1);
                match above {
                    // A row whose count is broken must not pass for a header.
                    Some(row) if row.texts().any(is_null_word) => (None, first - 1, last),
                    _ => (above.filter(|row| !row.get(last).is_empty()), first, last),
                }
            }
        };
        // DuckDB prints each column's type under its title, and a spreadsheet may have its unit there.
        let is_note = |row: &Row| {
            let count = row.get(count_column);
            ["int32", "int64", "int128"].contains(&count)
                || !is_count(count) && row.texts().all(|text| ["", "-"].contains(&text))
        };
        let is_header = |row: &Row| header.is_some_and(|header| header.cells == row.cells);
        let width = header.unwrap_or(&rows[first]).cells.len();
        Some(Self {
            header,
            body: rows[first..].iter().filter(|row| !is_header(row) && !is_note(row)).collect(),
            width,
            // What follows the count is a share or a remark, unless the count comes first.
            key_columns: if count_column == 0 { 1..width } else { 0..count_column },
            count_column,
            is_marked: false,
        })
    }

    fn column(&self, title: &str) -> Option<usize> {
        titled(self.header?, title)
    }

    fn salt_values_of(&self, row: &Row) -> Option<u64> {
        let untitled = (self.is_marked && self.header.is_none()).then_some(self.count_column + 1);
        cells::count(row.get(self.column(SALT_TITLE).or(untitled)?)).filter(|&values| values > 0)
    }

    fn key_of(&self, row: &'r Row<'r>) -> &'r [Cell<'r>] {
        row.cells.get(self.key_columns.clone()).unwrap_or_default()
    }

    fn count_of(&self, row: &Row) -> Result<u64, ReadError> {
        let (found, width, count) = (row.cells.len(), self.width, row.get(self.count_column));
        let message = match cells::count(count) {
            _ if found != width => say!(
                "the row has {found} cells and the first one {width}; save the result as CSV, with quotes around a value that holds the separator",
                "该行有 {found} 列，而第一行有 {width} 列；请把结果存为 CSV，含有分隔符的值加上引号"
            ),
            Some(count) => return Ok(count),
            None => {
                say!("{value} is not a count", "{value} 不是行数", value = cells::excerpt(count))
            }
        };
        Err(ReadError::from(Fault::Malformed(message)).at_line(row.line))
    }
}

/// The last column of a header that has this folded title.
fn titled(header: &Row, title: &str) -> Option<usize> {
    (0..header.cells.len()).rfind(|&at| cells::folded(header.get(at)).eq(title.chars()))
}

fn is_null_word(text: &str) -> bool {
    NULLS.iter().any(|null| null.eq_ignore_ascii_case(text))
}

/// Drops the empty columns that a separator at the end of every line makes.
fn drop_empty_columns(rows: &mut [Row]) {
    let filled = |row: &Row| {
        row.cells.iter().rposition(|cell| !cell.text.is_empty()).map_or(0, |last| last + 1)
    };
    let width = rows.iter().map(filled).max().unwrap_or(0);
    for row in rows {
        row.cells.truncate(width.max(2));
    }
}
