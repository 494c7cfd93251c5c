//! Lines and tables that fit 80 columns.

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, ContentArrangement, Table, presets};
use textwrap::core::display_width;

use crate::render::language::UNIT_CHARS;
use crate::render::{Words, tables};

pub(super) const WIDTH: usize = 80;

/// The space between the columns of a table, and what ends its flagged rows.
const GAP: u16 = 2;
const MARK: &str = "<";

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(super) const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const GOOD: Style = AnsiColor::Green.on_default().bold();

pub(super) fn styled(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

/// Forbids a line break.
const WORD_JOINER: char = '\u{2060}';

/// Chinese may break between any two characters, but `2分53秒` must stay whole.
fn joined_figures(text: &str) -> String {
    let (mut joined, mut in_figure) = (String::with_capacity(text.len()), false);
    for c in text.chars() {
        let continues = c.is_ascii_digit() || UNIT_CHARS.contains(&c);
        if in_figure && continues {
            joined.push(WORD_JOINER);
        }
        in_figure = continues && (in_figure || c.is_ascii_digit());
        joined.push(c);
    }
    joined
}

#[derive(Default)]
pub(super) struct Page(pub String);

impl Page {
    /// As it is, for commands and SQL, which a break would spoil.
    pub fn verbatim(&mut self, indent: usize, text: &str) {
        for line in text.lines() {
            self.0 += format!("{:indent$}{line}", "").trim_end();
            self.0.push('\n');
        }
    }

    /// Wrapped, with later lines indented further.
    pub fn line(&mut self, indent: usize, text: &str) {
        let (first, later) = (" ".repeat(indent), " ".repeat(indent + 2));
        let options =
            textwrap::Options::new(WIDTH).initial_indent(&first).subsequent_indent(&later);
        // Breaking at hyphens and slashes would split flags and paths.
        let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
        let text = text.replace(['\n', '\t'], " ");
        let wrapped = if text.chars().any(|c| c >= '\u{3000}') {
            textwrap::fill(&joined_figures(&text), options).replace(WORD_JOINER, "")
        } else {
            textwrap::fill(&text, options.word_separator(textwrap::WordSeparator::AsciiSpace))
        };
        self.verbatim(0, &wrapped);
    }

    /// Breaks long lines of SQL at their spaces, except where that could fall inside a string.
    pub fn sql(&mut self, indent: usize, text: &str) {
        for line in text.lines() {
            let code = line.trim_start();
            let is_comment = code.starts_with("--");
            let later =
                " ".repeat(line.len() - code.len()) + if is_comment { "-- " } else { "    " };
            let options = textwrap::Options::new(WIDTH - indent)
                .subsequent_indent(&later)
                .break_words(false)
                .word_separator(textwrap::WordSeparator::AsciiSpace)
                .word_splitter(textwrap::WordSplitter::NoHyphenation);
            let in_string = |piece: &str| piece.contains([' ', '\\']);
            let is_fragile = !is_comment
                && (line.contains("--")
                    || line.contains(['"', '`'])
                    || line.split('\'').skip(1).step_by(2).any(in_string));
            self.verbatim(
                indent,
                &if is_fragile { line.to_owned() } else { textwrap::fill(line, options) },
            );
        }
    }

    /// Continues a long command before its options, in the way of POSIX shells.
    pub fn command(&mut self, indent: usize, text: &str) {
        let fits = indent + display_width(text) <= WIDTH;
        let is_fragile = cfg!(windows) || text.contains(['\'', '"']);
        self.verbatim(
            indent,
            &if fits || is_fragile { text.to_owned() } else { text.replace(" --", " \\\n    --") },
        );
    }

    pub fn labelled(&mut self, style: Style, label: &str, text: &str) {
        self.line(0, &format!("{}  {text}", styled(style, label)));
    }

    /// One empty line, unless there is one already.
    pub fn gap(&mut self) {
        if !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    /// A table, and where the rows that it leaves out can be had.
    pub fn cut_table(&mut self, mut table: tables::Table, words: Words) {
        let (omitted, notes) = (table.omitted, std::mem::take(&mut table.notes));
        self.table(0, table);
        if omitted > 0 {
            self.line(0, &words.more(omitted, "csv"));
        }
        notes.iter().for_each(|note| self.line(0, note));
    }

    /// Flagged rows end in a mark.
    pub fn table(&mut self, indent: usize, cells: tables::Table) {
        let is_wide = indent + cells.width() > WIDTH;
        let tables::Table { mut header, rows, figures, notes, .. } = cells;
        // The headings of figures are wider than the figures, so they give way first.
        let mut header_lines = 1;
        for name in header[figures.clone()].iter_mut().filter(|name| is_wide && name.contains(' '))
        {
            (*name, header_lines) = (name.replacen(' ', "\n", 1), 2);
        }
        let rows = rows.into_iter().map(|mut row| {
            row.cells.extend(row.flagged.then(|| MARK.to_owned()));
            row.cells
        });

        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
        table.set_width((WIDTH - indent) as u16 + GAP).set_header(header).add_rows(rows);
        for (at, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, GAP));
            if figures.contains(&at) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        for (at, line) in table.lines().enumerate() {
            self.verbatim(
                indent,
                &if at < header_lines { styled(DIM, line.trim_end()) } else { line },
            );
        }
        notes.iter().for_each(|note| self.line(indent, note));
    }
}

impl tables::Table {
    /// The columns of a terminal that it needs, with its marks.
    pub(super) fn width(&self) -> usize {
        let widest = |at: usize| {
            let cells = self.rows.iter().filter_map(|row| row.cells.get(at));
            cells.chain([&self.header[at]]).map(|cell| display_width(cell)).max().unwrap_or(0)
        };
        let mark = self.rows.iter().any(|row| row.flagged).then_some(MARK.len());
        let widths = (0..self.header.len()).map(widest).chain(mark);
        widths.reduce(|sum, width| sum + usize::from(GAP) + width).unwrap_or(0)
    }
}
