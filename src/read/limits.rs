//! How large an input may be. Each limit is meant to be met before memory reaches 2 GB.

use super::Fault;

const MIB: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limit {
    what: &'static str,
    pub max: u64,
    unit: Unit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Unit {
    Bytes,
    Count,
}

pub const TEXT: Limit = Limit::bytes("the size of an export that is not an event log", 256 * MIB);
/// Reading one takes little more memory than its text.
pub const DETAIL: Limit = Limit::bytes("the size of a MaxCompute detail", 1024 * MIB);
pub const LINE: Limit = Limit::bytes("the length of a line", 128 * MIB);
pub const PLAN_MEMORY: Limit = Limit::bytes("the size of the log's plans", 512 * MIB);
pub const PLAN_DEPTH: Limit = Limit::count("the depth of a plan", 5_000);
pub const PLAN_NODES: Limit = Limit::count("the number of operators in a plan", 500_000);
pub const TASKS: Limit = Limit::count("the number of task attempts", 4_000_000);
pub const RUNNING_TASKS: Limit = Limit::count("the number of tasks running at once", 500_000);
pub const LOG_STAGES: Limit = Limit::count("the number of stages in a log", 100_000);
pub const RECORDS: Limit =
    Limit::count("the number of stages, jobs, queries and executors together", 200_000);
pub const TASK_ROWS: Limit = Limit::count("the number of rows in a table of tasks", 8_000_000);
pub const TABLE_STAGES: Limit =
    Limit::count("the number of stages or headers in a table", 1_000_000);
pub const TABLE_ROWS: Limit = Limit::count("the number of rows in a table", 2_000_000);
pub const WORKERS: Limit = Limit::count("the number of workers in a MaxCompute export", 5_000_000);
pub const JSON_VALUES: Limit =
    Limit::count("the number of values other than workers in a MaxCompute export", 2_000_000);
/// The largest real statements have a few hundred.
pub const QUERY_STAGES: Limit = Limit::count("the number of stages in one query", 5_000);
pub const STAGE_EDGES: Limit = Limit::count("the number of edges between stages", 500_000);
pub const STAGE_PARTS: Limit =
    Limit::count("the number of inputs, outputs or operators of one stage", 1_000);
/// MaxCompute stops at 99,999.
pub const STAGE_WIDTH: Limit = Limit::count("the number of tasks in one stage", 4_000_000);
pub const LAYERS: Limit = Limit::count("the number of nested archives and compressions", 4);

/// Event logs compress 10 to 60 times. Only data made to exhaust its reader nears this.
pub const EXPANSION: Limit = Limit::count("the ratio of unpacked to packed size", 1_000);
/// Up to this many unpacked bytes any ratio is harmless.
pub const EXPANSION_FLOOR: u64 = 256 * MIB;

impl Limit {
    const fn bytes(what: &'static str, max: u64) -> Self {
        Self { what, max, unit: Unit::Bytes }
    }

    const fn count(what: &'static str, max: u64) -> Self {
        Self { what, max, unit: Unit::Count }
    }

    pub fn allows(self, amount: usize) -> bool {
        amount as u64 <= self.max
    }

    pub fn check(self, amount: usize) -> Result<(), Fault> {
        if self.allows(amount) { Ok(()) } else { Err(self.fault()) }
    }

    pub fn fault(self) -> Fault {
        let limit = match self.unit {
            Unit::Bytes => format!("{} MiB", self.max / MIB),
            Unit::Count => self.max.to_string(),
        };
        Fault::Limit { what: self.what, limit }
    }
}
