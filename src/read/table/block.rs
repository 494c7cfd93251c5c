//! Rows of a sheet in four bytes a cell.

use std::borrow::Cow;

use super::header::Field;
use crate::read::cells;
use crate::read::grid::Row;

/// The most rows in a block.
const MOST_ROWS: usize = 1 << 15;
/// A cell is its offset in the block's text, followed by so many bits of its length.
const LENGTH_BITS: u32 = 8;
/// The length that makes the offset a position in [`Block::apart`].
const APART: usize = (1 << LENGTH_BITS) - 1;
const MOST_OFFSET: usize = (u32::MAX >> LENGTH_BITS) as usize;

/// Rows that follow each other, cut down to the known columns.
pub struct Block<'a> {
    /// From the first row on.
    text: &'a str,
    width: usize,
    lines: Vec<u32>,
    cells: Vec<u32>,
    /// The cells that are long, or not a piece of the text.
    apart: Vec<Cow<'a, str>>,
    /// A bit for each column of figures in which some cell has a point or a comma.
    punctuated: u32,
}

impl<'a> Block<'a> {
    pub fn new(text: &'a str, width: usize) -> Self {
        Self { text, width, lines: Vec::new(), cells: Vec::new(), apart: Vec::new(), punctuated: 0 }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn is_full(&self) -> bool {
        self.len() == MOST_ROWS
    }

    pub fn line(&self, row: usize) -> u64 {
        self.lines[row].into()
    }

    /// The cell of a field, unless it is blank.
    #[inline]
    pub fn cell(&self, row: usize, field: usize) -> Option<&str> {
        let cell = self.cells[row * self.width + field] as usize;
        match (cell >> LENGTH_BITS, cell & APART) {
            (_, 0) => None,
            (position, APART) => Some(&self.apart[position]),
            (offset, length) => self.text.get(offset..offset + length),
        }
    }

    pub fn is_punctuated(&self, field: usize) -> bool {
        self.punctuated & (1 << field) != 0
    }

    pub fn push(&mut self, fields: &[Field], row: &Row<'a>) {
        if self.lines.is_empty() {
            let first = row.texts().find_map(|text| self.offset_of(text));
            self.text = &self.text[first.unwrap_or(0)..];
        }
        self.lines.push(u32::try_from(row.line).unwrap_or(u32::MAX));
        for (at, field) in fields.iter().enumerate() {
            let cell = row.cells.get(field.position).filter(|cell| !cells::is_blank(&cell.text));
            let Some(text) = cell.map(|cell| &cell.text) else {
                self.cells.push(0);
                continue;
            };
            if !self.is_punctuated(at) && field.column.is_figure() && cells::is_punctuated(text) {
                self.punctuated |= 1 << at;
            }
            let (offset, length) = match self.offset_of(text) {
                Some(offset) if offset <= MOST_OFFSET && text.len() < APART => (offset, text.len()),
                _ => {
                    self.apart.push(text.clone());
                    (self.apart.len() - 1, APART)
                }
            };
            self.cells.push((offset << LENGTH_BITS | length) as u32);
        }
    }

    pub fn shrink_to_fit(&mut self) {
        self.lines.shrink_to_fit();
        self.cells.shrink_to_fit();
    }

    /// Where a piece of the block's text begins in it.
    fn offset_of(&self, piece: &str) -> Option<usize> {
        let offset = piece.as_ptr().addr().checked_sub(self.text.as_ptr().addr())?;
        (offset < self.text.len()).then_some(offset)
    }
}
