//! What a rewrite does to the result, or why there is none.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::sql::Span;

/// What a remedy does to the query's result.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    /// A result that the original could have returned.
    SameRows,
    /// Some rows differ, and the remedy says which.
    ChangesRows,
    /// There is no automatic edit.
    Advice,
}

/// The rows that differ after a rewrite graded `changes_rows`. All other rows stay as they were.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum ChangedRows {
    /// If this sum is a bigint, it becomes a numeric of the same value. `schema_line` would tell.
    SumBecomesNumeric { expression: String, schema_line: String },
    /// Rows with a NULL or placeholder key are no longer one partition, and all get this value.
    NullKeysGet {
        key: Vec<String>,
        value: String,
        /// What the columns held before, in those rows that change.
        #[serde(default)]
        was: Option<String>,
        /// The output columns that change.
        #[serde(default)]
        columns: Vec<String>,
        /// The rows, as a condition in SQL.
        #[serde(default)]
        rows: Option<String>,
    },
    /// The window's value is NULL in those rows, and what is computed from it follows.
    NullKeysLoseWindow {
        key: Vec<String>,
        /// The output columns that change.
        #[serde(default)]
        columns: Vec<String>,
        /// The rows, as a condition in SQL.
        #[serde(default)]
        rows: Option<String>,
    },
    /// Those rows get no rank, so the filter on the rank drops them all.
    NullKeysDropped {
        key: Vec<String>,
        /// The rows, as a condition in SQL.
        #[serde(default)]
        rows: Option<String>,
    },
}

/// Why an edit was not made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Refusal {
    /// The SQL has this remedy.
    AlreadyApplied,
    /// The engine lacks the hint, setting or statement.
    NotInDialect,
    /// The remedy is for another kind of operator.
    WrongOperator,
    /// The window or write has no key, or the join no equality.
    NoKey,
    /// The SQL shows that the key is never NULL.
    NullsExcluded,
    /// The join matches NULL with NULL.
    NullSafeJoin,
    /// The heavy side's rows without a match are dropped, so NULL keys never reach the join.
    NotPreserved,
    /// Copies of the side whose unmatched rows are kept would repeat those rows.
    PreservedSide,
    /// The edit would copy the rows of the table that the statement changes.
    TargetTable { table: String },
    /// The only hot value is NULL, which matches nothing.
    HotValueIsNull,
    /// The edit is written for the hot values, and no probe has named them.
    NeedsHotValues,
    /// A hint broadcasts a side of the join, so its key divides nothing.
    AlreadyBroadcast,
    /// The job's plan shows that no setting makes the engine split this join.
    NeverSplit,
    /// The small side is past the most that the engine broadcasts.
    TooLargeToBroadcast { bytes: u64, limit: u64 },
    /// No filter or flag bounds `row_number`, `rank` or `dense_rank` for every reader.
    RankNotBounded,
    /// Another window over the same key needs all of its rows.
    OtherWindow { function: String },
    /// The window's value depends on the order of rows, or on a frame.
    NotWholePartition { function: String },
    /// The remedy needs a decision that only the author can take.
    AdviceOnly,
    /// The remedy changes a table for good. Its statement is run once, apart from the job.
    ChangesTable { statement: String },
    /// A partitioned table cannot be stored whole on every node.
    PartitionedTable { table: String },
    /// More key columns or window calls than an edit is written for.
    TooWide { limit: usize },
    /// Part of the statement that starts on this line could not be read.
    NotUnderstood { line: usize },
    /// The aggregate cannot be computed from partial results.
    NotDecomposable { expression: String },
    /// DISTINCT aggregates over different values, of which some are not plain columns.
    SeveralDistincts,
    /// Only in reports of release 0.1: a second `sum` would have ended an integer division.
    IntegerDivision,
    /// The edit would evaluate this twice, and it can give another result each time.
    Unrepeatable { expression: String },
    /// The text names no column, apart from the key, to hash into a salt.
    NoSaltColumn,
    /// The text does not show which table this column belongs to.
    AmbiguousColumn { column: String },
    /// The side of the join is not one named table or subquery.
    SideNotNamed,
    /// The engine names this column after its text, which the edit changes.
    UnnamedColumn { expression: String },
    /// The hot values have another number of columns than the key.
    KeyWidth { key: usize, values: usize },
    /// The edit is right only for some types of this value. `schema_line` would tell its type.
    NeedsType { expression: String, schema_line: String },
    /// This name may be an alias or a column. `schema_line` would tell which.
    NeedsColumns { name: String, schema_line: String },
    /// The edit would change the result for a value of this type.
    UnsupportedType { expression: String },
    /// The edit depends on what this variable stands for.
    Variable { name: String },
    /// The edit would not be right for everything that this Jinja can give.
    Jinja { tag: String },
    /// The engine does not take the remedy's hint together with this one.
    HintConflict { hint: String },
    /// The job's own setting already goes at least as far.
    SettingGoesFurther { name: String, value: String },
    /// The edit cannot carry this construct along.
    Construct { sql: String },
}

/// A refusal, with the text that caused it.
#[derive(Debug, Clone, PartialEq)]
pub struct Refused {
    pub reason: Refusal,
    pub at: Option<Span>,
}

impl From<Refusal> for Refused {
    fn from(reason: Refusal) -> Self {
        Self { reason, at: None }
    }
}

impl Refusal {
    pub(crate) fn at(self, span: &Span) -> Refused {
        Refused { reason: self, at: Some(span.clone()) }
    }

    /// True if the remedy is illegal or pointless for this query; false if it might work by hand.
    pub fn rules_out(&self) -> bool {
        matches!(
            self,
            Self::AlreadyApplied
                | Self::NotInDialect
                | Self::WrongOperator
                | Self::NoKey
                | Self::NullsExcluded
                | Self::NullSafeJoin
                | Self::NotPreserved
                | Self::PreservedSide
                | Self::TargetTable { .. }
                | Self::HotValueIsNull
                | Self::AlreadyBroadcast
                | Self::PartitionedTable { .. }
                | Self::TooLargeToBroadcast { .. }
                | Self::HintConflict { .. }
                | Self::SettingGoesFurther { .. }
                | Self::RankNotBounded
                | Self::OtherWindow { .. }
                | Self::NotWholePartition { .. }
        )
    }
}
