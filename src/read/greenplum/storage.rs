//! What the listings in a file hold, and its form in the model: one stage for each table or database.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::columns::{Columns, Figure, Numbering};
use super::rows::stands_out;
use super::{MOST_SEGMENTS, too_many_segments};
use crate::profile::{
    Capacity, Caveat, Engine, ExportKind, HostIndex, Profile, Query, Source, Stage, Summary, Task,
};
use crate::read::Fault;
use crate::read::limits::Limit;

/// Tables times segments. Empty segments are filled in, so a short file could otherwise ask for any number.
const MOST_ENTRIES: usize = 5_000_000;

pub struct Table {
    pub name: String,
    pub columns: Columns,
    /// The header line of the last result that added to it.
    pub line: usize,
    /// Its query had a LIMIT, so absent segments need not be empty.
    pub limited: bool,
    pub by_number: BTreeMap<u32, u64>,
    pub summary: Summary,
}

#[derive(Default)]
pub struct Listing {
    pub tables: Vec<Table>,
    /// The latest table of each name, and how many have had the name.
    pub named: FxHashMap<String, (usize, usize)>,
    pub rounded: bool,
    pub cut_off: bool,
    /// The lines of rows that lack a readable segment or figure.
    pub skipped: Vec<u64>,
    /// The lines for which a whole result was left out.
    pub skipped_results: Vec<u64>,
}

impl Listing {
    pub fn into_profile(self) -> Result<Profile, Fault> {
        let by_dbid = |table: &&Table| matches!(table.columns.numbering, Some(Numbering::Dbid(_)));
        let mut dbids: Vec<u32> = self
            .tables
            .iter()
            .filter(by_dbid)
            .flat_map(|table| table.by_number.keys())
            .copied()
            .collect();
        dbids.sort_unstable();
        dbids.dedup();
        let last = self
            .tables
            .iter()
            .filter(|table| !by_dbid(table))
            .filter_map(|table| table.by_number.keys().last())
            .max();
        let segments = last.map_or(0, |last| last + 1).max(dbids.len() as u32);
        if segments > MOST_SEGMENTS {
            return Err(too_many_segments());
        }
        if self.tables.len() * segments as usize > MOST_ENTRIES {
            return Err(Limit::count(
                "the number of tables times the number of segments",
                "表数与 segment 数的乘积",
                MOST_ENTRIES as u64,
            )
            .fault());
        }
        let unread = || self.skipped.iter().chain(&self.skipped_results);
        let skipped =
            |&first_line: &u64| Caveat::SkippedLines { count: unread().count() as u64, first_line };
        let mut caveats = Vec::from_iter(unread().min().map(skipped));
        let incomplete = self.cut_off || !self.skipped.is_empty();
        let stage = |table: Table| table.into_stage(segments, &dbids, incomplete, &mut caveats);
        let stages = self.tables.into_iter().map(stage).collect();
        caveats.extend(self.cut_off.then_some(Caveat::CutOff));
        caveats.extend(self.rounded.then_some(Caveat::RoundedSizes));
        let capacity =
            if segments > 0 { Capacity::Segments(segments) } else { Capacity::default() };
        Ok(Profile {
            engine: Engine::Greenplum,
            layout: ExportKind::StorageListing,
            queries: vec![Query {
                id: "1".into(),
                capacity,
                scan_source: Source::Segments,
                stages,
                ..Query::default()
            }],
            hosts: dbids.iter().map(|dbid| format!("dbid {dbid}")).collect(),
            caveats,
            ..Profile::default()
        })
    }
}

impl Table {
    /// Segments that are known by dbid are numbered in its order, which is theirs until a failover.
    fn into_stage(
        mut self,
        segments: u32,
        dbids: &[u32],
        incomplete: bool,
        caveats: &mut Vec<Caveat>,
    ) -> Stage {
        let counts_rows = self.columns.figure.1 == Figure::Rows;
        let listed = self.by_number.len() as u32;
        let stage = || self.name.clone();
        let mut width = (listed > 0).then_some(listed);
        if let Some(Numbering::Segment(_)) = self.columns.numbering {
            width = Some(segments);
            let absent: Vec<u32> =
                (0..segments).filter(|segment| !self.by_number.contains_key(segment)).collect();
            let sizes = || self.by_number.values().map(|&size| size as f64);
            // Hashing that fills every listed segment evenly would have reached any further ones.
            if counts_rows
                && (segments == 1
                    || stands_out(sizes().fold(0.0, f64::max), sizes().sum(), segments)
                    || listed < segments)
            {
                caveats.push(Caveat::SegmentCountUnknown { stage: stage() });
            }
            if listed < segments && (self.limited || incomplete) {
                caveats.push(Caveat::PartialStage { stage: stage(), listed, expected: segments });
            } else if listed < segments {
                self.by_number.extend(absent.iter().map(|&segment| (segment, 0)));
                caveats.push(Caveat::EmptySegments { stage: stage(), segments: absent });
            }
        }
        let task = |(&number, &size): (&u32, &u64)| {
            let by_dbid = matches!(self.columns.numbering, Some(Numbering::Dbid(_)));
            let rank =
                dbids.binary_search(&number).ok().filter(|_| by_dbid).map(|rank| rank as u32);
            Task {
                partition: rank.unwrap_or(number),
                host: rank.map(HostIndex),
                rows: counts_rows.then_some(size).into(),
                bytes: (!counts_rows).then_some(size).into(),
                ..Task::default()
            }
        };
        let tasks = self.by_number.iter().map(task).collect();
        Stage {
            width,
            summary: self.summary,
            ..Stage::with_tasks(self.name, Source::Segments, tasks)
        }
    }
}
