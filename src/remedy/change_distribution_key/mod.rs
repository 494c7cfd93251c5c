//! A table that is read unevenly, or about to be written so: distribute it another way.

mod choice;
mod edit;

pub(crate) use choice::join_keys;
pub use choice::{CandidateKey, KeyAdvice, KeyFlaw};

use super::prelude::*;
use crate::page::Translated;
use crate::profile::Source;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated {
        en: "distribute the table by another column, several, or randomly",
        zh: "改用其他列、多列或随机分布",
    },
    is_available: |features| features.distribution_keys,
    propose,
    edit: edit::write,
    template,
    dataframe: |_| None,
};

fn propose(context: &Context) -> Option<Proposal> {
    let cause = context.diagnosis.cause;
    let explodes_in_place =
        cause == Cause::JoinExplosion && context.stage().source == Source::Segments;
    let is_written = context.is_on(&[OperatorKind::Write]) == Some(Certainty::Known);
    let proposal = (cause == Cause::StorageSkew || explodes_in_place || is_written)
        .then(|| Proposal::new(Effect::Level).graded(Grade::Advice))?;
    match KeyAdvice::of(context) {
        Some(advice) => Some(Proposal { script: Some(advice.script(context.lang)?), ..proposal }),
        None => Some(proposal),
    }
}

fn template(blanks: &Blanks) -> Option<Vec<String>> {
    Some(vec![
        blanks.comment(
            "`unskew probe --storage --table` measures keys. ALTER locks the table.",
            "可用 `unskew probe --storage --table` 评估候选键。ALTER 会锁表。",
        ),
        format!("ALTER TABLE {}", blanks.table.unwrap_or(blanks.lang.pick("<table>", "<表名>"))),
        format!("  SET DISTRIBUTED BY ({}, {});", blanks.columns, blanks.unique_column),
    ])
}
