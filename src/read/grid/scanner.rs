//! Cuts a text into rows from any line on, so that its parts can be read side by side.

use std::borrow::Cow;

use super::{
    BARS, Cell, MAX_COLUMNS, Row, SAMPLE_LINES, Style, aligned_cells, content_lines, is_footer,
    is_rule, trimmed,
};

/// The start of a line, or just past the text if its last line has no end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub byte: usize,
    line: u64,
}

/// A style with what its first lines show.
enum Cut {
    Delimited(u8),
    Bars {
        has_frame: bool,
    },
    /// With the screen column of each column's middle.
    Aligned(Vec<usize>),
    Words,
}

pub struct Scanner<'a> {
    text: &'a str,
    cut: Cut,
}

impl<'a> Scanner<'a> {
    /// `None` for a style whose rows are not lines.
    pub fn new(style: Style, text: &'a str) -> Option<Self> {
        let lines = content_lines(text).map(|(_, line)| line);
        let cut = match style {
            Style::Delimited(separator) => Cut::Delimited(separator),
            Style::Bars => {
                // One row cannot tell a frame from empty first and last cells.
                let framed = |line: &str| line.starts_with(BARS) && line.ends_with(BARS);
                let sample = lines.filter(|line| line.contains(BARS)).take(SAMPLE_LINES);
                let votes = sample.map(|line| if framed(line.trim()) { 1 } else { -1 });
                Cut::Bars { has_frame: votes.sum::<i32>() > 0 }
            }
            Style::Aligned => {
                let middles = |line| Vec::from_iter(aligned_cells(line).map(|(middle, _)| middle));
                let sample = lines.take(SAMPLE_LINES).map(middles);
                Cut::Aligned(sample.min_by_key(|row| usize::MAX - row.len()).unwrap_or_default())
            }
            Style::Words => Cut::Words,
            Style::Expanded => return None,
        };
        Some(Self { text, cut })
    }

    pub fn start(&self) -> Place {
        Place { byte: self.text.len() - self.text.trim_start_matches('\u{feff}').len(), line: 1 }
    }

    /// The first line that starts more than `bytes` further on. It may lie inside a quoted cell.
    pub fn skip(&self, from: Place, bytes: usize) -> Option<Place> {
        let rest = self.text.as_bytes().get(from.byte..)?;
        let length = bytes + memchr::memchr(b'\n', rest.get(bytes..)?)? + 1;
        Some(Place { byte: from.byte + length, line: from.line + line_ends(&rest[..length]) })
    }

    /// Puts the next row in `row`, and moves past it. False at the end of the text.
    pub fn read(&self, place: &mut Place, row: &mut Row<'a>) -> bool {
        while place.byte < self.text.len() {
            row.line = place.line;
            row.cells.clear();
            let rest = &self.text[place.byte..];
            place.line += 1;
            place.byte += match self.cut {
                Cut::Delimited(separator) => delimited(rest, separator, row, &mut place.line),
                _ => {
                    let line = rest.lines().next().unwrap_or(rest);
                    if !is_rule(line) && !is_footer(line) {
                        self.cut_line(line, &mut row.cells);
                    }
                    line.len() + if rest[line.len()..].starts_with('\r') { 2 } else { 1 }
                }
            };
            if row.is_filled() {
                return true;
            }
        }
        false
    }

    fn cut_line(&self, mut line: &'a str, cells: &mut Vec<Cell<'a>>) {
        match &self.cut {
            Cut::Bars { has_frame } => {
                if *has_frame {
                    line = line.trim();
                    line = line.strip_prefix(BARS).unwrap_or(line);
                    line = line.strip_suffix(BARS).unwrap_or(line);
                }
                cells.extend(line.split(BARS).take(MAX_COLUMNS).map(Cell::plain));
            }
            Cut::Aligned(columns) => {
                let mut spare = columns.len().saturating_sub(aligned_cells(line).count());
                // Where cells are empty, each of the others goes to the column that it stands nearest.
                for (middle, cell) in aligned_cells(line) {
                    let distance = |column: usize| columns[column].abs_diff(middle);
                    while spare > 0 && distance(cells.len() + 1) < distance(cells.len()) {
                        cells.push(Cell::default());
                        spare -= 1;
                    }
                    cells.push(Cell::plain(cell));
                }
            }
            _ => cells.extend(line.split_whitespace().take(MAX_COLUMNS).map(Cell::plain)),
        }
    }
}

fn line_ends(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

/// Cuts the record with which `text` begins, and gives its length. The `csv` crate would copy each
/// cell, and does not tell which were quoted.
fn delimited<'a>(text: &'a str, separator: u8, row: &mut Row<'a>, line: &mut u64) -> usize {
    let bytes = text.as_bytes();
    let cell_end = |mut at: usize| {
        while bytes.get(at).is_some_and(|&byte| byte != separator && byte != b'\n') {
            at += 1;
        }
        at
    };
    let mut start = 0;
    loop {
        let (cell, end) = if bytes.get(start) == Some(&b'"') {
            let (inner, length) = unquoted(&text[start + 1..]);
            let closed = start + 1 + length;
            *line += bytes[start..closed].iter().filter(|&&byte| byte == b'\n').count() as u64;
            let end = cell_end(closed);
            let text = match (inner, text[closed..end].trim_end()) {
                (Cow::Borrowed(inner), "") => trimmed(inner).into(),
                (inner, stray) => [&inner, stray].concat().trim().to_owned().into(),
            };
            (Cell { text, quoted: true }, end)
        } else {
            let end = cell_end(start);
            let written = trimmed(&text[start..end]);
            // Quotes that follow a space still set a cell apart, but hide no separator.
            let inner = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            (Cell { text: inner.unwrap_or(written).into(), quoted: inner.is_some() }, end)
        };
        if row.cells.len() < MAX_COLUMNS {
            row.cells.push(cell);
        }
        start = end + 1;
        if bytes.get(end) != Some(&separator) {
            if is_footer(&text[..end]) {
                row.cells.clear();
            }
            return start;
        }
    }
}

/// What stands before the closing quote, and the length of both. Two quotes stand for one.
fn unquoted(text: &str) -> (Cow<'_, str>, usize) {
    let (bytes, mut from) = (text.as_bytes(), 0);
    let end = loop {
        match bytes[from..].iter().position(|&byte| byte == b'"') {
            Some(at) if bytes.get(from + at + 1) == Some(&b'"') => from += at + 2,
            at => break at.map_or(text.len(), |at| from + at),
        }
    };
    let inner = &text[..end];
    let inner = if from == 0 { inner.into() } else { inner.replace("\"\"", "\"").into() };
    (inner, text.len().min(end + 1))
}
