//! A few rows that become very many: deal the new rows to all tasks before working on them.

use super::prelude::*;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated {
        en: "deal the multiplied rows to all tasks before working on them",
        zh: "先把膨胀后的数据打散，再做后续计算",
    },
    is_available: |features| features.distribute_by,
    propose,
    // Only the author knows which expressions are slow, and so where the shuffle belongs.
    edit: |_| Err(Refusal::AdviceOnly.into()),
    template: |blanks| Some(blanks.dealt("... LATERAL VIEW ...", "<the exploded column>")),
    dataframe: |frame| frame.dealt("right after the explode, before the slow columns"),
};

fn propose(context: &Context) -> Option<Proposal> {
    let effect = Effect::Rehash { salts: None, second_stage: true, copied_rows: 0.0 };
    (context.diagnosis.cause == Cause::RowExplosion).then(|| {
        Proposal::new(effect).graded(Grade::Advice).only_if(Some(Condition::WorkFollowsExpansion))
    })
}
