//! Which rows of a table belong to each stage.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::block::Block;
use super::header::Column;
use super::record::{Notation, Record};
use super::sheet::{Sheet, SheetRow};
use crate::parallel;
use crate::read::{ReadError, limits};
use crate::say;

/// Orders `2` before `10`.
pub fn natural(name: &str) -> (usize, &str) {
    (name.len(), name)
}

/// The row's query, stage or task. A table without that column has only one.
#[inline]
pub fn name<'s>(row: SheetRow<'s>, column: Column) -> Result<&'s str, ReadError> {
    match (row.text(column), row.sheet.field(column)) {
        // A spreadsheet or data frame may have made a fraction of a whole number.
        (Some(text), _) => {
            Ok(text.strip_suffix(".0").filter(|n| n.parse::<u64>().is_ok()).unwrap_or(text))
        }
        (None, Some((_, field))) => Err(row.fault(say!(
            "the cell under `{title}` is empty",
            "`{title}` 列的值为空",
            title = field.title
        ))),
        (None, None) => Ok("1"),
    }
}

/// A row on its way to being a task.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    block: u32,
    index: u16,
    pub partition: u32,
    /// False for a task that is still waiting.
    pub started: bool,
    /// Its start counts from 1970.
    pub dated: bool,
}

impl Entry {
    /// Orders rows as the text does.
    pub fn position(&self) -> (u32, u16) {
        (self.block, self.index)
    }
}

/// The rows of one stage, in the order of the text. Never empty.
pub struct Group<'s> {
    pub query: &'s str,
    pub stage: &'s str,
    pub entries: Vec<Entry>,
}

/// The sheets of a text as one run of blocks.
pub struct Table<'s> {
    blocks: Vec<(&'s Sheet<'s>, &'s Notation, &'s Block<'s>)>,
    columns: [bool; Column::COUNT],
    pub row_count: usize,
}

/// The stages of one block.
#[derive(Default)]
struct Sorted<'s> {
    /// Each query and stage, with its number of rows.
    stages: Vec<((&'s str, &'s str), usize)>,
    /// For each row, a position in `stages`.
    rows: Vec<u16>,
}

impl<'s> Table<'s> {
    pub fn of(sheets: &'s [Sheet<'s>], notations: &'s [Notation]) -> Self {
        let mut table = Self { blocks: Vec::new(), columns: Default::default(), row_count: 0 };
        for (sheet, notation) in sheets.iter().zip(notations) {
            table.blocks.extend(sheet.blocks.iter().map(|block| (sheet, notation, block)));
            sheet.fields.iter().for_each(|field| table.columns[field.column as usize] = true);
            table.row_count += sheet.row_count();
        }
        table
    }

    /// Whether any sheet has the column.
    pub fn has(&self, column: Column) -> bool {
        self.columns[column as usize]
    }

    #[inline]
    pub fn row(&self, entry: &Entry) -> SheetRow<'s> {
        let (sheet, _, block) = self.blocks[entry.block as usize];
        SheetRow { sheet, block, index: entry.index.into() }
    }

    #[inline]
    pub fn record(&self, entry: &Entry) -> Result<Record<'s>, ReadError> {
        self.blocks[entry.block as usize].1.record(self.row(entry))
    }

    fn map_blocks<R: Send>(
        &self,
        work: impl Fn(&'s Sheet<'s>, &'s Block<'s>) -> R + Send + Sync,
    ) -> Vec<R> {
        parallel::map(self.blocks.clone(), self.row_count, |(sheet, _, block)| work(sheet, block))
    }

    /// In alphabetical order.
    pub fn hosts(&self) -> BTreeSet<&'s str> {
        let hosts = |sheet, block| -> FxHashSet<_> {
            Sheet::rows_of(sheet, block).filter_map(|row| row.text(Column::Host)).collect()
        };
        self.has(Column::Host)
            .then(|| self.map_blocks(hosts))
            .into_iter()
            .flatten()
            .flatten()
            .collect()
    }

    /// In the natural order of queries, and then of stages.
    pub fn groups(&self) -> Result<Vec<Group<'s>>, ReadError> {
        let blocks = self.map_blocks(Sorted::of).into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut sizes: FxHashMap<_, (usize, usize)> = FxHashMap::default();
        for &(names, rows) in blocks.iter().flat_map(|block| &block.stages) {
            let position = sizes.len();
            sizes.entry(names).or_insert((position, 0)).1 += rows;
            limits::TABLE_STAGES.check(sizes.len())?;
        }
        let mut entries = vec![Vec::new(); sizes.len()];
        sizes.values().for_each(|&(position, rows)| entries[position].reserve_exact(rows));
        for (sorted, block) in blocks.into_iter().zip(0..) {
            let positions: Vec<usize> =
                sorted.stages.iter().map(|stage| sizes[&stage.0].0).collect();
            for (&stage, index) in sorted.rows.iter().zip(0..) {
                entries[positions[usize::from(stage)]].push(Entry {
                    block,
                    index,
                    ..Entry::default()
                });
            }
        }
        let group = |((query, stage), (position, _)): (_, (usize, _))| Group {
            query,
            stage,
            entries: std::mem::take(&mut entries[position]),
        };
        let mut groups: Vec<Group> = sizes.into_iter().map(group).collect();
        groups.sort_unstable_by_key(|group| (natural(group.query), natural(group.stage)));
        Ok(groups)
    }
}

impl<'s> Sorted<'s> {
    fn of(sheet: &'s Sheet<'s>, block: &'s Block<'s>) -> Result<Self, ReadError> {
        let mut sorted = Self { rows: Vec::with_capacity(block.len()), ..Self::default() };
        let mut positions = FxHashMap::default();
        for row in sheet.rows_of(block) {
            let written = (row.text(Column::Query), row.text(Column::Stage));
            let position = match positions.get(&written) {
                Some(&position) => position,
                None => {
                    sorted.stages.push(((name(row, Column::Query)?, name(row, Column::Stage)?), 0));
                    *positions.entry(written).or_insert(sorted.stages.len() - 1)
                }
            };
            sorted.stages[position].1 += 1;
            sorted.rows.push(position as u16);
        }
        Ok(sorted)
    }
}
