//! What lies upstream of each stage of a query.

use rustc_hash::FxHashMap;

use crate::profile::bare_table_name;
use crate::profile::graph::{Bits, gathered};
use crate::report::{Report, StageReport};

/// A number for each table that either of two runs scans.
pub(super) struct TableIds<'a>(FxHashMap<&'a str, usize>);

impl<'a> TableIds<'a> {
    pub fn of(runs: [&'a Report; 2]) -> Self {
        let mut ids = FxHashMap::default();
        for table in runs.iter().flat_map(|run| &run.stages).flat_map(|stage| &stage.tables) {
            let next = ids.len();
            ids.entry(bare_table_name(table)).or_insert(next);
        }
        Self(ids)
    }

    /// The tables that a stage of either run scans itself.
    pub fn scanned(&self, stage: &StageReport) -> impl Iterator<Item = usize> {
        stage.tables.iter().filter_map(|table| self.0.get(bare_table_name(table)).copied())
    }
}

/// The stages of one query, by their positions.
pub(super) struct Lineage<'a> {
    pub stages: &'a [StageReport],
    positions: FxHashMap<&'a str, usize>,
}

impl<'a> Lineage<'a> {
    pub fn of_queries(report: &'a Report) -> impl Iterator<Item = Self> {
        report.stages.chunk_by(|a, b| a.query == b.query).map(|stages| Self {
            stages,
            positions: stages.iter().map(|stage| stage.id.as_str()).zip(0..).collect(),
        })
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    pub fn inputs(&self, at: usize) -> impl Iterator<Item = usize> {
        self.stages[at].upstream.iter().filter_map(|id| self.position(id))
    }

    /// For each stage, those that it or anything upstream scans.
    pub fn tables(&self, ids: &TableIds) -> Vec<Bits> {
        gathered(self.stages.len(), |at| self.inputs(at), |at| ids.scanned(&self.stages[at]))
    }

    /// For each stage, how many feed it, directly or not.
    pub fn depths(&self) -> Vec<usize> {
        let upstream = gathered(self.stages.len(), |at| self.inputs(at), |at| self.inputs(at));
        upstream.iter().map(Bits::len).collect()
    }
}
