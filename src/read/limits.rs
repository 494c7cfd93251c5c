//! How large an input may be. Each limit is meant to be met before memory reaches 2 GB.

use super::Fault;
use crate::page::Translated;
use crate::say;

const MIB: u64 = 1 << 20;
/// Chinese counts in units of 万.
const WAN: u64 = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limit {
    what: Translated,
    pub max: u64,
    unit: Unit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Unit {
    Bytes,
    Count,
}

pub const TEXT: Limit = Limit::bytes(
    "the size of an export that is not an event log",
    "导出文件（事件日志除外）的大小",
    256 * MIB,
);
/// Reading one takes little more memory than its text.
pub const DETAIL: Limit =
    Limit::bytes("the size of a MaxCompute detail", "MaxCompute 作业详情的大小", 1024 * MIB);
pub const LINE: Limit = Limit::bytes("the length of a line", "单行的长度", 128 * MIB);
pub const PLAN_MEMORY: Limit =
    Limit::bytes("the size of the log's plans", "日志中执行计划的总大小", 512 * MIB);
pub const PLAN_DEPTH: Limit = Limit::count("the depth of a plan", "执行计划的层数", 5_000);
pub const PLAN_NODES: Limit =
    Limit::count("the number of operators in a plan", "执行计划中的算子数", 500_000);
pub const TASKS: Limit = Limit::count("the number of task attempts", "任务数（含重试）", 4_000_000);
pub const RUNNING_TASKS: Limit =
    Limit::count("the number of tasks running at once", "同时运行的任务数", 500_000);
pub const LOG_STAGES: Limit =
    Limit::count("the number of stages in a log", "日志中的 Stage 数", 100_000);
pub const RECORDS: Limit = Limit::count(
    "the number of stages, jobs, queries and executors together",
    "Stage、Job、查询和 Executor 的总数",
    200_000,
);
pub const TASK_ROWS: Limit =
    Limit::count("the number of rows in a table of tasks", "任务表的行数", 8_000_000);
pub const TABLE_STAGES: Limit =
    Limit::count("the number of stages or headers in a table", "表格中的阶段数或表头数", 1_000_000);
pub const TABLE_ROWS: Limit =
    Limit::count("the number of rows in a table", "表格的行数", 2_000_000);
pub const WORKERS: Limit = Limit::count(
    "the number of workers in a MaxCompute export",
    "MaxCompute 导出文件中的实例数",
    5_000_000,
);
pub const JSON_VALUES: Limit = Limit::count(
    "the number of values other than workers in a MaxCompute export",
    "MaxCompute 导出文件中实例以外的 JSON 值个数",
    2_000_000,
);
/// The largest real statements have a few hundred.
pub const QUERY_STAGES: Limit =
    Limit::count("the number of stages in one query", "单个查询的阶段数", 5_000);
pub const STAGE_EDGES: Limit =
    Limit::count("the number of edges between stages", "阶段之间的依赖数", 500_000);
pub const STAGE_PARTS: Limit = Limit::count(
    "the number of inputs, outputs or operators of one stage",
    "单个阶段的输入、输出或算子个数",
    1_000,
);
/// MaxCompute stops at 99,999.
pub const STAGE_WIDTH: Limit =
    Limit::count("the number of tasks in one stage", "单个阶段的任务数", 4_000_000);
pub const LAYERS: Limit =
    Limit::count("the number of nested archives and compressions", "压缩和打包的嵌套层数", 4);

/// Event logs compress 10 to 60 times. Only data made to exhaust its reader nears this.
pub const EXPANSION: Limit =
    Limit::count("the ratio of unpacked to packed size", "解压后与解压前的大小之比", 1_000);
/// Up to this many unpacked bytes any ratio is harmless.
pub const EXPANSION_FLOOR: u64 = 256 * MIB;

impl Limit {
    const fn bytes(en: &'static str, zh: &'static str, max: u64) -> Self {
        Self { what: Translated { en, zh }, max, unit: Unit::Bytes }
    }

    pub const fn count(en: &'static str, zh: &'static str, max: u64) -> Self {
        Self { what: Translated { en, zh }, max, unit: Unit::Count }
    }

    pub fn allows(self, amount: usize) -> bool {
        amount as u64 <= self.max
    }

    pub fn check(self, amount: usize) -> Result<(), Fault> {
        if self.allows(amount) { Ok(()) } else { Err(self.fault()) }
    }

    pub fn fault(self) -> Fault {
        let (limit, chinese) = match self.unit {
            Unit::Bytes => (format!("{} MiB", self.max / MIB), None),
            Unit::Count => (
                self.max.to_string(),
                self.max.is_multiple_of(WAN).then(|| format!("{}万", self.max / WAN)),
            ),
        };
        let (Translated { en, zh }, chinese) = (self.what, chinese.as_ref().unwrap_or(&limit));
        Fault::Limit(say!("{en} is past the limit of {limit}", "{zh}超过了上限 {chinese}"))
    }
}
