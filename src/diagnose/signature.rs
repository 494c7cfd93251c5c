//! What makes the diagnoses of two stages one cause, which one change would cure.

use std::hash::{Hash, Hasher};

use twox_hash::XxHash64;

use super::{Cause, Diagnosis, Linker, Run};
use crate::profile::OperatorKind;

/// Equal for the stages of one cause, in any query of a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Signature(u64);

/// What a signature is a hash of.
#[derive(Hash)]
struct Marks {
    cause: Cause,
    kind: Option<OperatorKind>,
    functions: Vec<String>,
    tables: Vec<String>,
    /// The plan's key; failing that, the query's name and text, and the stage's operators.
    names: Vec<String>,
    /// Two places in the SQL need two edits, even where they have one key.
    sql_operator: Option<usize>,
    /// The stage's place in its query, where neither a key nor the SQL tells it from the others.
    position: Option<usize>,
}

impl Signature {
    /// `None` where the export says too little to know the cause again.
    pub fn of(run: &Run, diagnosis: &Diagnosis) -> Option<Self> {
        diagnosis.evidence.lost_s?;
        let (stage, query) = (run.stage(diagnosis.stage), run.query);
        // Whether a stage shows NULL's fingerprint, or empty tasks, can differ from batch to batch.
        let cause = match diagnosis.cause {
            Cause::NullKey | Cause::LowCardinality => Cause::HotKey,
            cause => cause,
        };
        let blame = Linker::default().blame(run, diagnosis.stage, cause);
        let key = blame.key.filter(|_| cause.is_keyed());
        let sql_operator = diagnosis.blame.sql_operator.map(|(operator, _)| operator.0);
        let position = (key.is_none() && sql_operator.is_none()).then_some(diagnosis.stage.0);
        let names = key.unwrap_or_else(|| {
            let operators = stage.operators.iter().map(|operator| &operator.name);
            query.name.iter().chain(&query.sql).chain(operators).map(|it| undated(it)).collect()
        });
        let mut tables: Vec<String> = blame.tables.iter().map(|name| undated(name)).collect();
        tables.sort_unstable();
        tables.dedup();
        let (kind, functions) = (blame.kind, blame.functions);
        (!names.is_empty() || sql_operator.is_some()).then_some(())?;
        let mut hasher = XxHash64::default();
        Marks { cause, kind, functions, tables, names, sql_operator, position }.hash(&mut hasher);
        Some(Self(hasher.finish()))
    }
}

/// A name without the numbers that differ between the batches or days of a loop. A number after a
/// colon stays: it is the line of a call site, as in `job.py:14`.
fn undated(name: &str) -> String {
    let mut is_line = false;
    let is_kept = |&c: &char| {
        is_line = c == ':' || (is_line && c.is_ascii_digit());
        is_line || !c.is_ascii_digit()
    };
    name.chars().filter(is_kept).collect()
}
