//! A few rows that become very many: deal the new rows to all tasks before working on them.

use super::prelude::*;
use crate::page::Translated;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated {
        en: "deal the multiplied rows to all tasks before working on them",
        zh: "先把膨胀后的数据打散，再做后续计算",
    },
    is_available: |features| features.distribute_by,
    propose,
    // Only the author knows which expressions are slow, and so where the shuffle belongs.
    edit: |_| Err(Refusal::AdviceOnly.into()),
    template: |blanks| {
        Some(blanks.dealt(
            "... LATERAL VIEW ...",
            blanks.lang.pick("<the exploded column>", "<展开后的列>"),
        ))
    },
    dataframe: |frame| {
        frame.dealt(
            "right after the explode, before the slow columns",
            "紧跟在 explode 之后，放在耗时的列之前",
        )
    },
};

fn propose(context: &Context) -> Option<Proposal> {
    let effect = Effect::Rehash { salts: None, second_stage: true, copied_rows: 0.0 };
    (context.diagnosis.cause == Cause::RowExplosion).then(|| {
        Proposal::new(effect).graded(Grade::Advice).only_if(Some(Condition::WorkFollowsExpansion))
    })
}
