//! Why a table's key is uneven, and which of the measured keys to give it.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Lang;
use crate::edit::unqualified;
use crate::profile::{KeySurvey, MeasuredKey, OperatorKind, same_table};
use crate::remedy::Context;
use crate::sql::{Origin, Script};
use crate::stats::rounded;

/// The fullest segment over the mean up to which a key is even: Greenplum's manual allows 10%.
const EVEN: f64 = 1.1;

/// The same for a key that spares a join its motion, or the only one: just short of a finding.
const TOLERABLE: f64 = 1.3;

/// A value is hot from this many times the rows of an average one.
const HOT_OVER_AVERAGE: f64 = 2.0;

/// With more values for each segment, chance alone leaves the segments within about 10%.
const FEW_VALUES_PER_SEGMENT: u64 = 100;

/// What `probe --storage --table` showed about a table's key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KeyAdvice {
    /// The table, with its schema.
    pub table: String,
    /// Its distribution key. Empty if it is distributed randomly.
    pub present: Vec<String>,
    /// Why that is uneven.
    pub flaw: KeyFlaw,
    /// The columns of each index that must contain the distribution key.
    pub unique_indexes: Vec<Vec<String>>,
    /// The best of `candidates`, if any is even enough.
    pub recommended: Option<CandidateKey>,
    /// The legal keys that were measured, best first.
    pub candidates: Vec<CandidateKey>,
    /// The SQL joins on the present key.
    pub present_is_joined: bool,
}

/// Why a table lies unevenly.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum KeyFlaw {
    /// The key is often NULL.
    Nulls {
        /// Their share of the rows.
        share: f64,
    },
    /// One value is common.
    HotValue {
        /// Its share of the rows.
        share: f64,
    },
    /// The key has too few values for the segments.
    FewValues {
        /// How many.
        values: u64,
    },
    /// Several common values share a segment.
    SeveralValues,
    /// The rows are not where the key, or a random distribution, would put them today.
    Misplaced,
}

/// A key that the table could have.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CandidateKey {
    /// Its columns, in order.
    pub columns: Vec<String>,
    /// The rows of the fullest segment over the mean, as measured.
    pub max_over_mean: f64,
    /// How many different values it has.
    pub values: u64,
    /// The SQL joins the table on these columns.
    pub is_joined: bool,
}

impl KeyAdvice {
    pub(crate) fn of(context: &Context) -> Option<Self> {
        let survey = context.stage().key_survey.as_deref()?;
        let joins = context.script.map(|script| join_keys(script, &survey.table));
        let is_joined = |key: &MeasuredKey| {
            joins.iter().flatten().any(|join| {
                join.len() == key.columns.len()
                    && key.columns.iter().all(|column| join.contains(&folded(column)))
            })
        };
        let mut candidates: Vec<CandidateKey> = (survey.candidates.iter())
            .filter(|key| is_legal(key, survey) && key.values > 0)
            .map(|key| CandidateKey {
                columns: key.columns.clone(),
                max_over_mean: rounded(key.max_over_mean()),
                values: key.values,
                is_joined: is_joined(key),
            })
            .collect();
        candidates.sort_by_key(|key| {
            let unevenness = (key.max_over_mean > EVEN).then_some(key.max_over_mean.to_bits());
            let is_uneven = key.max_over_mean >= TOLERABLE;
            let spares_motion = key.is_joined && !is_uneven;
            (!spares_motion, unevenness, key.columns.len(), Reverse(key.values))
        });
        let present = survey.present.as_ref();
        Some(Self {
            table: survey.table.clone(),
            present: present.map(|key| key.columns.clone()).unwrap_or_default(),
            flaw: present.map_or(KeyFlaw::Misplaced, flaw),
            unique_indexes: survey.unique_indexes.clone(),
            recommended: candidates.first().filter(|key| key.max_over_mean < TOLERABLE).cloned(),
            candidates,
            present_is_joined: present.is_some_and(is_joined),
        })
    }

    /// The script to run once. `None` if no even distribution is legal.
    pub(crate) fn script(&self, lang: Lang) -> Option<String> {
        // Without REORGANIZE the rows may stay where they are.
        let change = match &self.recommended {
            _ if self.keeps_key() => "WITH (REORGANIZE=true)".to_owned(),
            Some(key) => format!("DISTRIBUTED BY ({})", key.columns.join(", ")),
            None if self.unique_indexes.is_empty() => {
                "WITH (REORGANIZE=true) DISTRIBUTED RANDOMLY".to_owned()
            }
            None => return None,
        };
        let table = &self.table;
        let warning = lang.pick(
            "Run once. Takes an ACCESS EXCLUSIVE lock until the table is rewritten.",
            "只需执行一次。重写整张表期间会一直持有 ACCESS EXCLUSIVE 锁。",
        );
        Some(format!("-- {warning}\nALTER TABLE {table} SET {change};\nANALYZE {table};"))
    }

    /// Whether the key is good, and the rows only need to be placed by it again.
    pub fn keeps_key(&self) -> bool {
        self.flaw == KeyFlaw::Misplaced && !self.present.is_empty()
    }
}

fn is_legal(key: &MeasuredKey, survey: &KeySurvey) -> bool {
    let mut indexes = survey.unique_indexes.iter();
    indexes.all(|index| key.columns.iter().all(|column| index.contains(column)))
}

fn flaw(key: &MeasuredKey) -> KeyFlaw {
    let (total, segments) = (key.total_rows(), key.rows.len());
    let excess = (key.max_over_mean() - 1.0) * total / segments as f64;
    let explains = |rows: u64| 2.0 * rows as f64 >= excess;
    let is_hot = key.heaviest_rows as f64 * key.values as f64 >= HOT_OVER_AVERAGE * total;
    if key.values == 0 {
        KeyFlaw::SeveralValues
    } else if key.max_over_mean() <= EVEN {
        KeyFlaw::Misplaced
    } else if key.null_rows == key.heaviest_rows && explains(key.null_rows) {
        KeyFlaw::Nulls { share: rounded(key.null_rows as f64 / total) }
    } else if is_hot && explains(key.heaviest_rows) {
        KeyFlaw::HotValue { share: rounded(key.heaviest_rows as f64 / total) }
    } else if key.values < FEW_VALUES_PER_SEGMENT * segments as u64 {
        KeyFlaw::FewValues { values: key.values }
    } else {
        KeyFlaw::SeveralValues
    }
}

/// The keys on which the script joins a table, with names as the catalog stores them.
pub(crate) fn join_keys(script: &Script, table: &str) -> Vec<Vec<String>> {
    let joins = script.operators().iter().filter(|operator| operator.kind == OperatorKind::Join);
    let column = |expr: &String| folded(&unqualified(script.engine(), expr));
    (joins.flat_map(|join| &join.inputs))
        .filter(
            |it| matches!(&it.key_origins[..], [Origin::Table(name)] if same_table(name, table)),
        )
        .map(|input| input.key.iter().map(column).collect())
        .collect()
}

fn folded(name: &str) -> String {
    let quoted = name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    quoted.map_or_else(|| name.to_ascii_lowercase(), |inner| inner.replace("\"\"", "\""))
}
