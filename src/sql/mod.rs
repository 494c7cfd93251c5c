//! SQL text → windows, joins and aggregates with their keys and spans.
//!
//! The reader is tolerant: what it cannot follow costs one expression or statement, never the
//! script. Its tree only points into the text, so an edit leaves every other byte alone.

mod bind;
mod compare;
mod data_type;
mod find_operators;
pub(crate) mod functions;
mod index;
pub(crate) mod jinja;
mod join_keys;
pub(crate) mod lexer;
mod limit;
mod nulls;
mod operator;
mod parser;
mod rank;
mod redact;
mod schema;
mod scope;
mod script;
#[cfg(test)]
mod tests;
pub(crate) mod tree;

pub(crate) use compare::essence;
pub(crate) use find_operators::{Anchor, BROADCAST_HINTS, REPARTITION_HINTS, SubqueryTest};
pub(crate) use index::Spans;
pub(crate) use join_keys::KeyPair;
pub(crate) use rank::RankLimit;
pub(crate) use scope::MAX_HOPS;

pub use bind::Binding;
pub use compare::same_expression;
pub use data_type::{DataType, Digits};
pub use limit::SqlLimit;
pub use operator::{Clause, Expansion, Input, Origin, Span, SqlOperator, SqlOperatorIndex};
pub use redact::{names_secret, redact, redact_plan};
pub use schema::{Schema, Table, TableColumn};
pub use script::Script;
