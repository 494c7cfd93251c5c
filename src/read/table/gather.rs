//! Finds the headers in a text and the rows under each.

use std::collections::VecDeque;

use super::block::Block;
use super::header;
use super::sheet::{Sheet, is_figure};
use crate::parallel;
use crate::profile::Caveat;
use crate::read::grid::{self, Cell, Place, Row, Scanner, Style};
use crate::read::{Fault, ReadError, cells, limits};
use crate::say;

/// How far down the first header may stand.
const HEADER_WITHIN_ROWS: usize = 200;
/// So much text is one job for a core. Even the shortest rows of it fit in a block.
const STRETCH_BYTES: usize = 192 << 10;
/// Few enough that a table past the limit is refused before it fills the memory.
const STRETCHES_AT_ONCE: usize = 64;

/// The tables of tasks in a text. Empty if it has no such header.
pub fn sheets<'a>(text: &'a str, caveats: &mut Vec<Caveat>) -> Result<Vec<Sheet<'a>>, ReadError> {
    let style = Style::of(text);
    let mut found =
        Gathering { text, ends_in_mid_line: !text.ends_with('\n'), ..Gathering::default() };
    match Scanner::new(style, text) {
        Some(scanner) => found.scan(&scanner)?,
        None => found.take_all(style.rows(text))?,
    }
    if found.sheets.is_empty() {
        found = Gathering { text, ..Gathering::default() };
        found.take_all(unfolded(text).into_iter().flatten())?;
    }
    caveats.extend(found.caveats());
    Ok(found.sheets)
}

/// What a row is to the sheet above it.
enum Kind<'a> {
    Task,
    /// The sheet's header again.
    Repeat,
    Header(Box<Sheet<'a>>),
    Long,
    Short,
    Total,
}

impl Kind<'_> {
    fn of(row: &Row, sheet: &Sheet, is_last: bool) -> Self {
        // Cells have no padding, but for what stood inside quotes.
        let has_figure = row.texts().any(cells::begins_with_digit) || row.texts().any(is_figure);
        let expected = sheet.titles.len();
        if row.texts().eq(&sheet.titles) {
            Self::Repeat
        } else if !has_figure && let Some(header) = Sheet::headed_by(row) {
            Self::Header(Box::new(header))
        } else if row.cells.iter().skip(expected).any(|cell| !cell.text.is_empty()) {
            Self::Long
        } else if row.cells.len() * 2 <= expected {
            Self::Short
        } else if sheet.is_total(row, is_last) {
            Self::Total
        } else {
            Self::Task
        }
    }
}

/// Rows of tasks that were read ahead, on the guess that a row of the same sheet begins at `start`.
struct Stretch<'a> {
    start: Place,
    header_line: u64,
    block: Block<'a>,
    /// How many cells its last row has.
    length: usize,
    /// A row always follows, so that none of these is the text's last.
    end: Place,
}

impl<'a> Stretch<'a> {
    fn read(scanner: &Scanner<'a>, sheet: &Sheet<'a>, start: Place, until: Place) -> Self {
        let block = Block::new(sheet.text, sheet.fields.len());
        let empty =
            |block| Self { start, header_line: sheet.header_line, block, length: 0, end: start };
        let (mut stretch, mut place, mut row) = (empty(block), start, Row::default());
        while scanner.read(&mut place, &mut row) {
            let is_inside = place.byte < until.byte && !stretch.block.is_full();
            if !is_inside || !matches!(Kind::of(&row, sheet, false), Kind::Task) {
                stretch.block.shrink_to_fit();
                return stretch;
            }
            stretch.block.push(&sheet.fields, &row);
            (stretch.length, stretch.end) = (row.cells.len(), place);
        }
        empty(Block::new("", 0))
    }

    /// The next stretches, read on all cores.
    fn ahead(scanner: &Scanner<'a>, sheet: &Sheet<'a>, from: Place) -> VecDeque<Self> {
        let places = std::iter::successors(Some(from), |&at| scanner.skip(at, STRETCH_BYTES));
        let places: Vec<Place> = places.take(STRETCHES_AT_ONCE + 1).collect();
        let read = |ends: &[Place]| Self::read(scanner, sheet, ends[0], ends[1]);
        parallel::map(places.windows(2).collect(), usize::MAX, read).into()
    }
}

#[derive(Default)]
struct Gathering<'a> {
    text: &'a str,
    ends_in_mid_line: bool,
    sheets: Vec<Sheet<'a>>,
    /// The latest row, which waits until it is known whether it is the last.
    held: Option<Row<'a>>,
    rows: usize,
    usual_length: usize,
    skipped: u64,
    first_skipped: Option<u64>,
    cut_off: bool,
}

impl<'a> Gathering<'a> {
    fn gives_up(&self) -> bool {
        self.sheets.is_empty() && self.rows > HEADER_WITHIN_ROWS
    }

    fn take_all(&mut self, rows: impl Iterator<Item = Row<'a>>) -> Result<(), ReadError> {
        for row in rows {
            if self.gives_up() {
                break;
            }
            self.hold(Some(row), false)?;
        }
        self.hold(None, true)
    }

    /// Takes the rows in order, and a whole stretch wherever its guess proves right.
    fn scan(&mut self, scanner: &Scanner<'a>) -> Result<(), ReadError> {
        let (mut place, mut ahead, mut may_look_ahead) = (scanner.start(), VecDeque::new(), true);
        while !self.gives_up() {
            if let Some(sheet) = self.sheets.last().filter(|sheet| !sheet.blocks.is_empty())
                && may_look_ahead
                && ahead.is_empty()
            {
                ahead = Stretch::ahead(scanner, sheet, place);
                may_look_ahead = ahead.len() == STRETCHES_AT_ONCE;
            }
            while let Some(stretch) = ahead.pop_front_if(|next| next.start.byte <= place.byte) {
                if stretch.start == place && stretch.block.len() > 0 {
                    self.hold(None, false)?;
                    place = self.append(stretch)?;
                }
            }
            let mut row = Row::default();
            if !scanner.read(&mut place, &mut row) {
                break;
            }
            self.hold(Some(row), false)?;
        }
        self.hold(None, true)
    }

    /// Adds the stretch unless another sheet has begun, and says where to read on.
    fn append(&mut self, stretch: Stretch<'a>) -> Result<Place, ReadError> {
        let sheet = self.sheets.last_mut().filter(|sheet| sheet.header_line == stretch.header_line);
        let Some(sheet) = sheet else { return Ok(stretch.start) };
        self.rows += stretch.block.len();
        limits::TASK_ROWS.check(self.rows - 1)?;
        self.usual_length = stretch.length.min(sheet.titles.len());
        sheet.blocks.push(stretch.block);
        Ok(stretch.end)
    }

    /// Takes the row that was held, and holds `next`.
    fn hold(&mut self, next: Option<Row<'a>>, is_last: bool) -> Result<(), ReadError> {
        let Some(row) = std::mem::replace(&mut self.held, next).filter(|_| !self.gives_up()) else {
            return Ok(());
        };
        limits::TASK_ROWS.check(self.rows)?;
        self.rows += 1;
        let Some(sheet) = self.sheets.last_mut() else {
            return Sheet::headed_by(&row).map_or(Ok(()), |sheet| self.begin(sheet));
        };
        let (length, expected) = (row.cells.len(), sheet.titles.len());
        match Kind::of(&row, sheet, is_last) {
            Kind::Repeat => {}
            Kind::Header(sheet) => self.begin(*sheet)?,
            Kind::Long => {
                let message = say!(
                    "the row has {length} cells and the header {expected}; put quotes around a value that holds the separator",
                    "该行有 {length} 列，而表头有 {expected} 列；含有分隔符的值请加上引号"
                );
                return Err(ReadError::from(Fault::Malformed(message)).at_line(row.line));
            }
            _ if self.ends_in_mid_line && is_last && length < self.usual_length => {
                self.cut_off = true
            }
            Kind::Short => {
                self.skipped += 1;
                self.first_skipped.get_or_insert(row.line);
            }
            Kind::Task if !sheet.takes_units(&row) => {
                self.usual_length = length.min(expected);
                sheet.push(row);
            }
            Kind::Task | Kind::Total => {}
        }
        Ok(())
    }

    fn begin(&mut self, mut sheet: Sheet<'a>) -> Result<(), ReadError> {
        sheet.text = self.text;
        self.sheets.push(sheet);
        Ok(limits::TABLE_STAGES.check(self.sheets.len())?)
    }

    fn caveats(&self) -> impl Iterator<Item = Caveat> + use<> {
        let skipped = |first_line| Caveat::SkippedLines { count: self.skipped, first_line };
        self.cut_off.then_some(Caveat::CutOff).into_iter().chain(self.first_skipped.map(skipped))
    }
}

/// Rows from a table that was pasted one cell a line, header first.
fn unfolded(text: &str) -> Option<impl Iterator<Item = Row<'_>>> {
    let is_title = |line: &str| !header::fields([line].into_iter()).is_empty();
    let filled = grid::numbered_lines(text).filter(|(_, line)| !line.trim().is_empty());
    let head = filled.take(HEADER_WITHIN_ROWS).skip_while(|(_, line)| !is_title(line));
    let (numbers, words): (Vec<u64>, Vec<&str>) =
        head.take_while(|(_, line)| !is_figure(line)).unzip();
    let known =
        header::fields(words.iter().copied()).iter().map(|field| field.position + 1).max()?;
    // Blank lines are empty cells unless they also stand between the titles.
    let (first, spaced) = (numbers[0], *numbers.get(1)? > numbers[0] + 1);
    let lines = || {
        let is_cell = move |&(number, line): &(u64, &str)| {
            number >= first && !(spaced && line.trim().is_empty())
        };
        grid::numbered_lines(text).filter(is_cell)
    };
    // Unknown titles may follow the known ones. The right width puts figures under figures.
    let figures: Vec<bool> =
        lines().take(3 * words.len()).map(|(_, line)| is_figure(line)).collect();
    let repeats = |&width: &usize| {
        let below = figures.iter().skip(2 * width).take(width);
        figures.iter().skip(width).zip(below).all(|(above, below)| above == below)
    };
    let width = (known..=words.len()).find(repeats).unwrap_or(known);
    let mut lines = lines().peekable();
    let rows = std::iter::from_fn(move || {
        let line = lines.peek()?.0;
        Some(Row {
            line,
            cells: lines.by_ref().take(width).map(|(_, line)| Cell::plain(line)).collect(),
        })
    });
    Some(rows.filter(|row| row.texts().any(|text| !text.is_empty())))
}
