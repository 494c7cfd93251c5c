//! Rows of workers and stages whose columns no header can place: a paste without its header, one
//! with a cell on each line and the empty ones gone, or `status extended`. Each cell is known by
//! what it looks like, and each id opens a row.

use super::names::{StageName, WorkerId};
use crate::read::cells::{self, Calendar, Mark};
use crate::read::grid::{self, Cell, Row, Style};
use crate::read::table::attempts::Status;
use crate::read::table::sheet::Sheet;
use crate::read::{ReadError, limits};

const TITLES: [&str; 10] = [
    "task",
    "job",
    "Failed/Terminated/ALL",
    "I/O Record",
    "I/O Bytes",
    "Status",
    "Start Time",
    "End Time",
    "Latency",
    "host",
];

#[derive(Clone, Copy)]
enum Slot {
    Name,
    Job,
    Tally,
    Rows,
    Bytes,
    Status,
    Start,
    End,
    Latency,
    Host,
}

/// Whether separators keep the place of every cell, empty ones too.
pub fn keeps_columns(text: &str) -> bool {
    let is_alone = |line: &str| {
        WorkerId::parse(line).is_some() && !line.contains([',', ';', '|']) || is_stage(line)
    };
    let one_a_line = text.lines().take(200).map(str::trim).any(is_alone);
    !one_a_line && !matches!(Style::of(text), Style::Aligned | Style::Words)
}

fn is_stage(text: &str) -> bool {
    StageName::parse(text).is_some() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// A sheet of workers and one of stages.
pub fn sheets(text: &str) -> Result<Vec<Sheet<'_>>, ReadError> {
    let mut rows: Vec<Row> = Vec::new();
    let (mut fuxi_job, mut open, mut before) = ("", false, "");
    let mut calendar = None;
    for (line, content) in grid::numbered_lines(text) {
        fuxi_job = content.trim().strip_prefix("Job:").map_or(fuxi_job, str::trim);
        for text in pieces(content) {
            if WorkerId::parse(text).is_some() || is_stage(text) {
                let mut cells = vec![Cell::default(); TITLES.len()];
                cells[Slot::Name as usize] = Cell::plain(text);
                cells[Slot::Job as usize] = Cell::plain(fuxi_job);
                rows.push(Row { line, cells });
                limits::TABLE_ROWS.check(rows.len())?;
                open = true;
            } else if text == "No." || text.ends_with(':') {
                open = false;
            } else if is_filter_count(text) {
                // `Terminated (24)` is a filter above the table, and the name before it a title.
                if let Some(row) = rows.last_mut().filter(|row| {
                    open && row.get(Slot::Status as usize) == before
                        && row.get(Slot::Rows as usize).is_empty()
                }) {
                    row.cells[Slot::Status as usize] = Cell::default();
                }
            } else if let Some(row) = rows.last_mut().filter(|_| open)
                && let Some(slot) =
                    slot(row, text, &mut calendar).filter(|&slot| row.get(slot as usize).is_empty())
            {
                row.cells[slot as usize] = Cell::plain(text);
            }
            before = text;
        }
    }
    let sheet = |of_stages: bool| {
        let title = |(at, title)| {
            Cell::plain(if at == Slot::Tally as usize && !of_stages { "" } else { title })
        };
        Sheet::headed_by(&Row {
            line: 1,
            cells: TITLES.into_iter().enumerate().map(title).collect(),
        })
    };
    let mut sheets: Vec<Sheet> = [false, true].into_iter().filter_map(sheet).collect();
    // Without a status, the name stood in a heading or the row was cut off.
    for row in rows.into_iter().filter(|row| !row.get(Slot::Status as usize).is_empty()) {
        sheets[usize::from(is_stage(row.get(Slot::Name as usize)))].push(row);
    }
    Ok(sheets)
}

fn is_filter_count(text: &str) -> bool {
    let inside = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    inside.and_then(cells::count).is_some()
}

fn pieces(line: &str) -> impl Iterator<Item = &str> {
    // In `status extended` a long id runs straight into the year, or into the dash for no time.
    let glued = line.find('#').and_then(|hash| {
        let dash = hash + line[hash..].find(|c: char| !c.is_ascii_digit() && !"#_ ".contains(c))?;
        let year = if line[dash..].starts_with("- ") { 0 } else { "2025".len() };
        line[dash..].starts_with('-').then(|| dash.saturating_sub(year).max(hash))
    });
    let (id, rest) = line.split_at(glued.unwrap_or(0));
    Some(id.trim()).filter(|id| !id.is_empty()).into_iter().chain(phrases(rest))
}

/// The words of a line, with a size kept beside its unit and a date beside its time.
fn phrases(line: &str) -> impl Iterator<Item = &str> {
    let mut spans: Vec<std::ops::Range<usize>> = Vec::new();
    let mut start = 0;
    for piece in line.split_inclusive([' ', '\t', '|']) {
        let word = piece.trim_end_matches([' ', '\t', '|']);
        let continues = |before: &str| {
            let is_date = before.matches(['/', '-']).count() == 2 && !before.contains(':');
            let is_unit = word.split('/').next().and_then(cells::byte_unit).is_some();
            is_unit || is_date && word.contains(':') || word == "/" || before.ends_with('/')
        };
        let end = start + word.len();
        match spans.last_mut() {
            _ if word.is_empty() => {}
            Some(last)
                if last.len() < 32
                    && &line[last.end..start] == " "
                    && continues(&line[last.clone()]) =>
            {
                last.end = end
            }
            _ => spans.push(start..end),
        }
        start += piece.len();
    }
    spans.into_iter().map(|span| &line[span])
}

/// `calendar` is that of the last date, which the next one most likely shares.
fn slot(row: &Row, text: &str, calendar: &mut Option<Calendar>) -> Option<Slot> {
    let has = |slot: Slot| !row.get(slot as usize).is_empty();
    let is_pair =
        |parse: fn(&str) -> Option<u64>| text.split('/').all(|part| parse(part.trim()).is_some());
    let slashes = text.matches('/').count();
    let mut is_date = || {
        calendar.is_some_and(|last| last.seconds(text).is_some())
            || Calendar::reading(text).next().map(|found| *calendar = Some(found)).is_some()
    };
    let is_figure = text.starts_with(|c: char| c.is_ascii_digit());
    Some(if !is_figure && Status::of(text).is_some() {
        Slot::Status
    } else if text.contains(':') && text.len() > 12 && is_date() {
        if has(Slot::Start) { Slot::End } else { Slot::Start }
    } else if slashes > 0 && is_stage(row.get(Slot::Name as usize)) && !has(Slot::Tally) {
        Slot::Tally
    } else if slashes == 1 && !has(Slot::Rows) && !text.contains(" B") && is_pair(cells::count) {
        Slot::Rows
    } else if slashes == 1 && is_pair(cells::bytes) {
        Slot::Bytes
    } else if text.parse::<std::net::IpAddr>().is_ok() {
        Slot::Host
    } else if has(Slot::End) && cells::seconds(text, 1.0, Mark::Point).is_some() {
        Slot::Latency
    } else {
        return None;
    })
}
