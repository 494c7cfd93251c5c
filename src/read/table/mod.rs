//! Tables of tasks from any engine, and a probe's table of key counts.
//!
//! [`gather`] finds headers and rows, and [`record`] types the cells. [`grouped`] sorts the rows
//! into stages, [`listed`] makes their tasks, and [`plain`] the profile.
//! MaxCompute's LogView tables take the same first two steps. Spark's [`summary_metrics`] list no
//! tasks, and have a reader of their own.

pub(super) mod attempts;
mod block;
mod clock;
mod columns;
mod gather;
mod grouped;
pub(super) mod header;
mod keys;
mod listed;
mod metric_rows;
pub(super) mod plain;
pub(super) mod record;
pub(super) mod sheet;
mod sizes;
pub(super) mod stages;
mod summary_metrics;

pub use keys::parse_keys;
pub use summary_metrics::SummaryMetrics;

use super::ReadError;
use super::reader::Reader;
use crate::profile::{Engine, Profile};

pub struct TaskTable;

impl Reader for TaskTable {
    fn engine(&self) -> Engine {
        Engine::Other
    }

    fn read(&self, text: &str) -> Option<Result<Profile, ReadError>> {
        let mut caveats = Vec::new();
        match sheet::sheets(text, &mut caveats) {
            Ok(sheets) if sheets.is_empty() => None,
            sheets => Some(sheets.and_then(|sheets| {
                stages::refuse_list(&sheets)?;
                caveats.extend(columns::caveats(&sheets));
                // Rows are typed stage by stage, but the fault to name is the first in the text.
                let first = |fault| record::for_each(&sheets, drop).err().unwrap_or(fault);
                plain::profile(&sheets, caveats).map_err(first)
            })),
        }
    }
}
