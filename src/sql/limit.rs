//! How much of a statement is read.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A size past which a statement is not read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SqlLimit {
    /// The tables and subqueries of one FROM clause.
    Relations,
    /// Expressions and subqueries inside each other.
    Nesting,
}

impl SqlLimit {
    /// The most that are read.
    pub const fn most(self) -> usize {
        match self {
            // A bare column is looked for in each relation, so time grows with the square of this.
            Self::Relations => 1024,
            // Far deeper than people or query builders nest, and shallow enough for any thread's stack.
            Self::Nesting => 100,
        }
    }
}
