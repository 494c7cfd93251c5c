//! A header and the rows under it.

use std::sync::OnceLock;

pub use super::gather::sheets;

use super::attempts::Status;
use super::block::Block;
use super::header::{self, Column, Field};
use crate::page::Translated;
use crate::parallel;
use crate::read::cells::{self, Mark};
use crate::read::grid::Row;
use crate::read::{Fault, ReadError};
use crate::{Message, say};

/// Rows under one header, cut down to the known columns.
pub struct Sheet<'a> {
    pub fields: Vec<Field>,
    pub header_line: u64,
    pub titles: Vec<String>,
    /// The text in which its cells stand, where that is known.
    pub(super) text: &'a str,
    /// None is empty.
    pub(super) blocks: Vec<Block<'a>>,
    /// Each column's position in `fields`.
    places: [Option<u8>; Column::COUNT],
    marks: [OnceLock<Option<Mark>>; Column::COUNT],
}

impl<'a> Sheet<'a> {
    /// An empty sheet, if the row is the header of a table of tasks or stages.
    pub fn headed_by(row: &Row) -> Option<Self> {
        let mut sheet = Self {
            fields: header::fields(row.texts()),
            header_line: row.line,
            titles: row.texts().map(str::to_owned).collect(),
            text: "",
            blocks: Vec::new(),
            places: Default::default(),
            marks: Default::default(),
        };
        for (field, place) in sheet.fields.iter().zip(0..) {
            sheet.places[field.column as usize] = Some(place);
        }
        let has = |column| sheet.field(column).is_some();
        // Any table at all may have an `id` and a `duration`.
        let vague = |title: &&str| ["id", "index"].iter().any(|it| title.eq_ignore_ascii_case(it));
        let names_task = || {
            let telling = header::fields(row.texts().filter(|title| !vague(title)));
            telling.iter().any(|field| field.column == Column::Task)
        };
        let identified =
            has(Column::Stage) || has(Column::Task) && (sheet.fields.len() > 3 || names_task());
        let fits = identified && (sheet.is_timed() || has(Column::Stage) && has(Column::Task));
        fits.then_some(sheet)
    }

    #[inline]
    pub fn field(&self, column: Column) -> Option<(usize, &Field)> {
        let place = usize::from(self.places[column as usize]?);
        Some((place, &self.fields[place]))
    }

    pub fn is_timed(&self) -> bool {
        let has = |column| self.field(column).is_some();
        has(Column::Duration) || has(Column::Start) && has(Column::End)
    }

    pub fn row_count(&self) -> usize {
        self.blocks.iter().map(Block::len).sum()
    }

    pub(super) fn rows_of<'s>(
        &'s self,
        block: &'s Block,
    ) -> impl DoubleEndedIterator<Item = SheetRow<'s>> + Clone {
        (0..block.len()).map(move |index| SheetRow { sheet: self, block, index })
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = SheetRow<'_>> + Clone {
        self.blocks.iter().flat_map(|block| self.rows_of(block))
    }

    /// The column's cells that are not blank, with their lines.
    pub fn column(&self, column: Column) -> impl Iterator<Item = (u64, &str)> + Clone {
        let rows = self.field(column).map(|_| self.rows()).into_iter().flatten();
        rows.filter_map(move |row| Some((row.line(), row.text(column)?)))
    }

    /// The figures of a column that have a point or a comma, with their lines.
    pub fn punctuated(&self, column: Column) -> impl Iterator<Item = (u64, &str)> {
        self.blocks.iter().flat_map(move |block| self.punctuated_in(block, column))
    }

    fn punctuated_in<'s>(
        &'s self,
        block: &'s Block,
        column: Column,
    ) -> impl Iterator<Item = (u64, &'s str)> {
        let has_any = self.field(column).is_some_and(|(at, _)| block.is_punctuated(at));
        let rows = self.rows_of(block).take_while(move |_| has_any);
        let filled = rows.filter_map(move |row| Some((row.line(), row.text(column)?)));
        filled.filter(|(_, text)| cells::is_punctuated(text))
    }

    /// The decimal mark that some cell of the column cannot do without.
    pub fn mark(&self, column: Column) -> Option<Mark> {
        let shown = |block: &Block| {
            let mut texts = self.punctuated_in(block, column);
            texts.find_map(|(_, text)| text.split('/').map(str::trim).find_map(Mark::shown_by))
        };
        let mark = &self.marks[column as usize];
        mark.get().copied().unwrap_or_else(|| {
            let found = parallel::find_map(&self.blocks, self.row_count(), shown);
            *mark.get_or_init(|| found)
        })
    }

    pub fn push(&mut self, row: Row<'a>) {
        if self.blocks.last().is_none_or(Block::is_full) {
            self.blocks.push(Block::new(self.text, self.fields.len()));
        }
        self.blocks.last_mut().into_iter().for_each(|block| block.push(&self.fields, &row));
    }

    /// A row that sums up the others has no task of its own, or is the last and alone in its stage.
    pub(super) fn is_total(&self, row: &Row, is_last: bool) -> bool {
        let text = |column| self.field(column).map(|(_, field)| row.get(field.position));
        let stage_before = || self.rows().next_back().and_then(|before| before.text(Column::Stage));
        match text(Column::Task) {
            Some("") => row.texts().any(cells::says_total),
            Some(task) if cells::says_total(task) => true,
            _ => {
                is_last
                    && text(Column::Stage).is_some_and(|stage| {
                        cells::says_total(stage) && stage_before() != Some(stage)
                    })
            }
        }
    }

    /// Takes a row of units, or DuckDB's row of types, from right under the header.
    pub(super) fn takes_units(&mut self, row: &Row) -> bool {
        if !self.blocks.is_empty() {
            return false;
        }
        let timed = [Column::Start, Column::End, Column::Duration];
        let mut times = self.fields.iter().filter(|field| timed.contains(&field.column));
        let has_time = times.any(|field| {
            row.get(field.position).contains(char::is_numeric)
                && !row.get(field.position).contains("int")
        });
        let has_status = self
            .field(Column::Status)
            .is_some_and(|(_, field)| Status::of(row.get(field.position)).is_some());
        if has_time || has_status || row.texts().any(is_figure) {
            return false;
        }
        for field in &mut self.fields {
            let unit: String = cells::folded(row.get(field.position)).collect();
            field.unit = field.column.unit(&unit).or(field.unit);
        }
        true
    }
}

/// A row of a sheet.
#[derive(Clone, Copy)]
pub struct SheetRow<'s> {
    pub sheet: &'s Sheet<'s>,
    pub block: &'s Block<'s>,
    /// Its position in the block.
    pub index: usize,
}

impl<'s> SheetRow<'s> {
    pub fn line(&self) -> u64 {
        self.block.line(self.index)
    }

    /// The column's cell, unless it is blank.
    #[inline]
    pub fn text(&self, column: Column) -> Option<&'s str> {
        self.block.cell(self.index, self.sheet.places[column as usize]?.into())
    }

    pub fn fault(&self, message: Message) -> ReadError {
        ReadError::from(Fault::Malformed(message)).at_line(self.line())
    }

    /// The column's value; an error if the cell is filled with something else than `expected`.
    #[inline(always)]
    pub fn value<T>(
        &self,
        column: Column,
        expected: Translated,
        parse: impl Fn(&'s str) -> Option<T>,
    ) -> Result<Option<T>, ReadError> {
        let Some(text) = self.text(column) else { return Ok(None) };
        parse(text).map(Some).ok_or_else(|| self.wrong(column, text, expected))
    }

    #[cold]
    fn wrong(&self, column: Column, text: &str, expected: Translated) -> ReadError {
        let title = self.sheet.field(column).map_or("", |(_, field)| &field.title);
        let (value, Translated { en, zh }) = (cells::excerpt(text), expected);
        self.fault(say!(
            "{value} under `{title}` is not {en}",
            "`{title}` 列的值应是{zh}，这里却是 {value}"
        ))
    }
}

pub(super) fn is_figure(text: &str) -> bool {
    cells::begins_with_digit(text.trim_start())
}
