//! Text → rows of cells, however the table was printed: delimited, drawn with bars, aligned with
//! spaces, or expanded to one field a line.

mod scanner;

pub use scanner::{Place, Scanner};

use std::borrow::Cow;

use unicode_width::UnicodeWidthStr;

const BARS: [char; 4] = ['|', '│', '║', '┃'];
/// Enough lines to get past a console's preamble when telling the style.
const SAMPLE_LINES: usize = 400;
/// Cells past this column are dropped, so that a line of separators cannot fill the memory.
const MAX_COLUMNS: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// CSV with this separator.
    Delimited(u8),
    /// psql, odpscmd, spark-sql, MySQL and Markdown tables.
    Bars,
    /// Two or more spaces between columns.
    Aligned,
    /// Any white space between columns.
    Words,
    /// psql's `\x`, Spark's vertical `show` and MySQL's `\G`.
    Expanded,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cell<'a> {
    /// Without padding.
    pub text: Cow<'a, str>,
    pub quoted: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Row<'a> {
    /// Counts from 1.
    pub line: u64,
    pub cells: Vec<Cell<'a>>,
}

impl<'a> Cell<'a> {
    pub fn plain(text: &'a str) -> Self {
        Self { text: trimmed(text).into(), quoted: false }
    }
}

impl Row<'_> {
    /// Empty past the row's end.
    #[inline]
    pub fn get(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| &cell.text)
    }

    fn is_filled(&self) -> bool {
        self.cells.len() > 1 && !self.texts().all(|cell| cell.is_empty() || is_rule(cell))
    }

    #[inline]
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| &*cell.text)
    }
}

/// The rows of two or more cells, headers included. Rules, empty rows, and titles and footers
/// without a separator are left out. The text may hold several tables of one style.
pub fn rows(text: &str) -> impl Iterator<Item = Row<'_>> {
    Style::of(text).rows(text)
}

impl Style {
    pub fn of(text: &str) -> Self {
        let sample = || text.lines().filter(|line| !line.trim().is_empty()).take(SAMPLE_LINES);
        if sample().any(opens_record) {
            return Self::Expanded;
        }
        let lines: Vec<&str> = sample().filter(|line| !is_rule(line)).collect();
        let has_bars = lines.iter().any(|line| line.contains(BARS));
        if has_bars && sample().any(|line| is_rule(line) && line.contains(['+', '|', '┼', '╪']))
        {
            return Self::Bars;
        }
        // The true separator cuts neighbouring lines, the header too, into equally many cells.
        let agreement = |style: Self| {
            let counts: Vec<usize> = lines.iter().map(|line| style.separators(line)).collect();
            let pairs = counts.windows(2).filter(|pair| pair[0] > 0 && pair[0] == pair[1]).count();
            // Spaces also occur inside cells, so they must win by a wide margin.
            let weight = if style == Self::Words { 1 } else { 3 };
            weight * pairs + usize::from(counts.iter().any(|&count| count > 0))
        };
        let [tab, semicolon, comma] = [b'\t', b';', b','].map(Self::Delimited);
        // Of equals, the last wins.
        [Self::Words, Self::Aligned, comma, semicolon, Self::Bars, tab]
            .into_iter()
            .max_by_key(|&style| agreement(style))
            .unwrap_or(comma)
    }

    fn separators(self, line: &str) -> usize {
        match self {
            // Editors strip trailing tabs and cells seldom hold one, so their number says little.
            Self::Delimited(b'\t') => usize::from(line.trim_end().contains('\t')),
            Self::Delimited(separator) => {
                let unquoted = line.split('"').step_by(2);
                unquoted.flat_map(str::bytes).filter(|&byte| byte == separator).count()
            }
            Self::Bars | Self::Expanded => line.matches(BARS).count(),
            Self::Aligned => aligned_cells(line).count().saturating_sub(1),
            Self::Words => line.split_whitespace().count().saturating_sub(1),
        }
    }

    pub fn rows(self, text: &str) -> Box<dyn Iterator<Item = Row<'_>> + '_> {
        let Some(scanner) = Scanner::new(self, text) else {
            return Box::new(expanded(text).into_iter().filter(Row::is_filled));
        };
        let mut place = scanner.start();
        Box::new(std::iter::from_fn(move || {
            let mut row = Row::default();
            scanner.read(&mut place, &mut row).then_some(row)
        }))
    }
}

/// `str::trim`, which decodes characters, only where an end may be white space.
#[inline]
pub fn trimmed(text: &str) -> &str {
    let is_ink = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if is_ink(text.as_bytes().first()) && is_ink(text.as_bytes().last()) {
        text
    } else {
        text.trim()
    }
}

/// Without what terminals and web pages add: colours, NULs, no-break spaces, bare carriage returns.
pub fn tidy(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let bare_return = memchr::memchr_iter(b'\r', bytes).any(|at| bytes.get(at + 1) != Some(&b'\n'));
    if !bare_return
        && memchr::memchr2(0x1b, 0, bytes).is_none()
        && memchr::memmem::find(bytes, "\u{a0}".as_bytes()).is_none()
    {
        return text.into();
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
    anstream::adapter::strip_str(&text).to_string().into()
}

/// Each line with its number.
pub fn numbered_lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    (1..).zip(text.lines())
}

fn content_lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    numbered_lines(text).filter(|(_, line)| !is_rule(line) && !is_footer(line))
}

fn is_rule(line: &str) -> bool {
    let draws = |c: char| "-=+|: \t".contains(c) || ('\u{2500}'..='\u{257f}').contains(&c);
    !line.as_bytes().first().is_some_and(u8::is_ascii_alphanumeric)
        && line.chars().all(draws)
        && ["--", "==", "─", "═", "━", ":-", "-:"].iter().any(|s| line.contains(s))
}

/// `(8 rows)`, `8 rows in set (0.01 sec)`, `Time taken: 2.1 seconds, Fetched 8 row(s)`.
fn is_footer(line: &str) -> bool {
    let line = trimmed(line);
    let count = line.bytes().take_while(|&byte| byte == b'(').count();
    let count = count + line[count..].bytes().take_while(u8::is_ascii_digit).count();
    let after_count = &line[count..];
    let counted = [" row)", " rows)", " row in set", " rows in set", " rows selected", " 行记录)"];
    after_count.starts_with(' ') && counted.iter().any(|words| after_count.starts_with(words))
        || ["Time taken: ", "Time: ", "only showing top "].iter().any(|s| line.starts_with(s))
}

/// Each cell with the screen column of its middle.
fn aligned_cells(line: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut column = 0;
    line.split("  ")
        .filter_map(move |piece| {
            let width = piece.width();
            let middle = column + width / 2;
            column += width + 2;
            Some((middle, piece.trim())).filter(|(_, cell)| !cell.is_empty())
        })
        .take(MAX_COLUMNS)
}

fn opens_record(line: &str) -> bool {
    let line = line.trim_start();
    let title = line.trim_start_matches(['-', '+', '─', '┌', '├', '*', '[', ' ']);
    title.len() < line.len() && (title.starts_with("RECORD ") || title.contains(". row *"))
}

/// A row of values for each record, and a row of names wherever those change.
fn expanded(text: &str) -> Vec<Row<'_>> {
    let mut records: Vec<(u64, Vec<Cell>, Vec<Cell>)> = Vec::new();
    let mut in_record = false;
    for (line, content) in content_lines(text) {
        let framed = content.trim().strip_prefix(BARS).and_then(|rest| rest.strip_suffix(BARS));
        let content = framed.unwrap_or(content);
        let field = content.split_once(BARS).or_else(|| content.split_once(':'));
        if opens_record(content) {
            records.push((line, Vec::new(), Vec::new()));
            in_record = true;
        } else if let (true, Some((name, value)), Some((_, names, values))) =
            (in_record, field, records.last_mut())
        {
            names.push(Cell::plain(name));
            values.push(Cell::plain(value));
        } else {
            in_record = false;
        }
    }
    let mut rows = Vec::new();
    let mut header = Vec::new();
    for (line, names, cells) in records {
        if names != header {
            header.clone_from(&names);
            rows.push(Row { line, cells: names });
        }
        rows.push(Row { line, cells });
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(text: &str) -> Vec<Vec<String>> {
        rows(text).map(|row| row.texts().map(str::to_owned).collect()).collect()
    }

    #[test]
    fn every_style_gives_the_same_cells() {
        for text in [
            "Heavy keys\r\n\r\ncity,n\r\n深圳 市,\"1,200\"\r\n,\r\n,7\r\n",
            "city;n\n深圳 市;1,200\n---;---\n;7",
            "city\tn\n深圳 市\t1,200\n\t7\nTime taken: 2.1 seconds, Fetched 2 row(s)\n",
            "db=# select a, b from t;\n  city   |   n\n---------+------\n 深圳 市 | 1,200\n         |     7\n(2 rows)\n",
            "city|n\n深圳 市|1,200\n|7\n(2 rows)\n",
            "+----+---+\n|city|  n|\n+----+---+\n|深圳 市|1,200|\n|    |  7|\n+----+---+\n",
            "┌──────┬───┐\n│ city │ n │\n├──────┼───┤\n│ 深圳 市 │ 1,200 │\n│      │ 7 │\n└──────┴───┘\n",
            "| city | n |\n|:--|--:|\n| 深圳 市 | 1,200 |\n| | 7 |\n",
            "city         n\n-------  -----\n深圳 市  1,200\n             7\n",
            "-[ RECORD 1 ]-\ncity | 深圳 市\nn    | 1,200\n-[ RECORD 2 ]-\ncity |\nn    | 7\n\nTime: 3 ms\n",
            "*** 1. row ***\ncity: 深圳 市\n   n: 1,200\n*** 2. row ***\ncity:\n   n: 7\n",
        ] {
            assert_eq!(cells(text), [["city", "n"], ["深圳 市", "1,200"], ["", "7"]], "{text}");
        }
    }

    #[test]
    fn a_separator_inside_every_value_does_not_fool_it() {
        assert_eq!(cells("k,n\na|b;c,1\nd|e;f,2\n")[2], ["d|e;f", "2"]);
    }

    #[test]
    fn rows_know_their_lines_and_cells_their_quotes() {
        let rows: Vec<_> = rows("a,b,c\r\n\r\n\"x\"\"\ny\",\"\",\r\n1,2,3\r\n4,5,6").collect();
        assert_eq!(rows.iter().map(|row| row.line).collect::<Vec<_>>(), [1, 3, 5, 6]);
        let quoted: Vec<_> = rows[1].cells.iter().map(|cell| cell.quoted).collect();
        assert_eq!((rows[1].get(0), quoted), ("x\"\ny", vec![true, true, false]));
    }
}
