//! The rows of listings of storage by segment, and of the skew views.

use std::collections::BTreeMap;

use super::columns::{self, Columns, Figure, Numbering};
use super::storage::{Listing, Table};
use super::{MOST_SEGMENTS, statement, too_many_segments};
use crate::profile::{Profile, Summary};
use crate::read::cells::{self, Mark};
use crate::read::grid::{self, Row};
use crate::read::{Fault, ReadError};
use crate::say;

const COORDINATOR_DBID: u64 = 1;

pub fn read(text: &str) -> Option<Result<Profile, ReadError>> {
    if !columns::may_follow(text) {
        return None;
    }
    let lines: Vec<&str> = text.lines().collect();
    let mut listing =
        Listing { cut_off: lines.iter().any(|line| is_ellipsis(line)), ..Listing::default() };
    let (mut result, mut read_to): (Option<ResultSet>, usize) = (None, 0);
    let (mut faults, mut last_row) = (Vec::new(), 0);
    for row in grid::rows(text) {
        let line = (row.line as usize).min(lines.len());
        // What follows a result's footer is not its rows.
        if lines.get(last_row..line).unwrap_or_default().iter().any(|line| is_row_count(line)) {
            result.iter_mut().for_each(|result| result.ended = true);
        }
        last_row = line;
        if let Some(columns) = Columns::of(&row) {
            let sql = statement::above(
                lines.get(read_to..line.saturating_sub(1)).unwrap_or_default().iter().copied(),
            );
            // A header that is repeated on each page has no query of its own.
            let sql = sql.or(result
                .take()
                .filter(|earlier| earlier.columns == columns)
                .and_then(|earlier| earlier.sql));
            let table = sql.as_deref().and_then(statement::table);
            (result, read_to) = (Some(ResultSet { columns, sql, table, line, ended: false }), line);
        } else if let Some(result) = result.as_mut().filter(|result| !result.ended) {
            match listing.add(result, &row) {
                Ok(true) => read_to = line,
                Ok(false) => {}
                Err(fault) => {
                    result.ended = true;
                    listing.skipped_results.push(row.line);
                    faults.push((result.line, ReadError::from(fault).at_line(row.line)));
                }
            }
        }
    }
    listing.tables.retain(|table| faults.binary_search_by_key(&table.line, |it| it.0).is_err());
    if listing.tables.is_empty() {
        if let Some((_, first)) = faults.into_iter().next() {
            return Some(Err(first));
        }
        return result.map(|_| {
            Err(Fault::Malformed(say!(
                "the listing has a header but no rows",
                "查询结果只有表头，没有数据行"
            ))
            .into())
        });
    }
    Some(listing.into_profile().map_err(Into::into))
}

/// psql's `(8 rows)`.
fn is_row_count(line: &str) -> bool {
    let count = line.trim().strip_prefix('(').and_then(|rest| rest.split_once(' '));
    count.is_some_and(|(count, unit)| {
        count.parse::<u64>().is_ok() && ["row)", "rows)", "行记录)"].contains(&unit)
    })
}

/// Where rows were left out by hand.
fn is_ellipsis(line: &str) -> bool {
    let line = line.trim();
    (line.starts_with("...") || line.starts_with('…')) && line.chars().all(|c| ".… |".contains(c))
}

/// The result of one query.
struct ResultSet {
    columns: Columns,
    sql: Option<String>,
    table: Option<String>,
    /// Of its header.
    line: usize,
    /// Its footer has come, or a row that makes it unreadable.
    ended: bool,
}

impl Listing {
    /// Whether the row held a figure. Totals, the coordinator's row and stray lines do not.
    fn add(&mut self, result: &ResultSet, row: &Row) -> Result<bool, Fault> {
        let columns = &result.columns;
        let (cell, figure) = (columns.figure_in(row), columns.figure.1);
        let name = || {
            columns.label_in(row).or_else(|| result.table.clone()).unwrap_or_else(|| "table".into())
        };
        let Some(numbering) = columns.numbering else { return self.add_view(name(), result, row) };
        let (Numbering::Segment(at) | Numbering::Dbid(at)) = numbering;
        let number = cells::count(row.get(at));
        let is_coordinator = row.get(at) == "-1"
            || (numbering, number) == (Numbering::Dbid(at), Some(COORDINATOR_DBID));
        let is_total = ["total", "sum", "合计", "总计"]
            .iter()
            .any(|word| row.texts().any(|text| text.eq_ignore_ascii_case(word)));
        if is_coordinator || is_total && number.is_none() {
            return Ok(false);
        }
        let Some(number) = number.filter(|_| !cells::is_blank(&cell)) else {
            if number.is_some() || row.cells.len() == columns.count && cells::bytes(&cell).is_some()
            {
                self.skipped.push(row.line);
            }
            return Ok(false);
        };
        // A mirror's dbid comes after those of all primaries.
        let number = u32::try_from(number)
            .ok()
            .filter(|&number| number <= 2 * MOST_SEGMENTS)
            .ok_or_else(too_many_segments)?;
        let value = match figure {
            Figure::Size(unit) => cells::bytes_in(&cell, unit),
            _ => cells::count(&cell),
        };
        let value = value.ok_or_else(|| {
            let shown: String = cell.chars().take(24).collect();
            Fault::Malformed(say!(
                "`{shown}` is neither a count of rows nor a size",
                "`{shown}` 既不是行数，也不是大小"
            ))
        })?;
        self.rounded |= matches!(figure, Figure::Size(unit) if unit > 1.0 || cell.ends_with('B'));
        let continues = |table: &Table| {
            table.columns == *columns
                && (table.line == result.line || !table.by_number.contains_key(&number))
        };
        match self.table(name(), result, continues).by_number.insert(number, value) {
            Some(earlier) if earlier != value => Err(Fault::Malformed(say!(
                "segment {number} is listed twice with different figures: group by the segment alone, or add a column with each table's name",
                "segment {number} 出现了两次，且数值不同：请只按 segment 分组，或增加一列表名"
            ))),
            _ => Ok(true),
        }
    }

    fn add_view(&mut self, name: String, result: &ResultSet, row: &Row) -> Result<bool, Fault> {
        let cell = result.columns.figure_in(row);
        // An empty table has NULL.
        if cells::is_blank(&cell) {
            return Ok(false);
        }
        // These figures stay far below a thousand, so a comma is no separator of thousands.
        let Some(value) = Mark::Point.number(&cell.replace(',', ".")) else {
            if row.cells.len() == result.columns.count {
                self.skipped.push(row.line);
            }
            return Ok(false);
        };
        let summary = &mut self.table(name, result, |table| table.by_number.is_empty()).summary;
        match result.columns.figure.1 {
            Figure::Coefficient => summary.variation = Some(value / 100.0),
            _ if value < 1.0 => summary.max_over_mean = Some(1.0 / (1.0 - value)),
            _ => {
                return Err(Fault::Malformed(say!(
                    "siffraction is {value}, and must be below 1",
                    "siffraction 应小于 1，这里却是 {value}"
                )));
            }
        }
        Ok(true)
    }

    /// The table of this name that the row continues, or else a new one.
    fn table(
        &mut self,
        name: String,
        result: &ResultSet,
        continues: impl Fn(&Table) -> bool,
    ) -> &mut Table {
        let (at, namesakes) = self.named.entry(name.clone()).or_insert((0, 0));
        if *namesakes == 0 || !continues(&self.tables[*at]) {
            (*at, *namesakes) = (self.tables.len(), *namesakes + 1);
            self.tables.push(Table {
                name: if *namesakes == 1 { name } else { format!("{name} ({namesakes})") },
                columns: result.columns.clone(),
                line: result.line,
                limited: result.sql.as_deref().is_some_and(statement::has_limit),
                by_number: BTreeMap::new(),
                summary: Summary::default(),
            });
        }
        let table = &mut self.tables[*at];
        table.line = result.line;
        table
    }
}
