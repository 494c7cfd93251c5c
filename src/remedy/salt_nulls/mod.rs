//! NULL keys of a window or an outer join need not meet, so a salt spreads them.

mod dataframe;
mod edit;
mod subquery;

use super::prelude::*;
use crate::page::Translated;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated { en: "spread the NULL keys with a salt", zh: "给 NULL 键加盐打散" },
    is_available: |_| true,
    propose,
    edit: edit::write,
    template,
    dataframe: dataframe::write,
};

fn propose(context: &Context) -> Option<Proposal> {
    Proposal::new(context.rehash_finely()).for_missing_keys(context)
}

fn template(blanks: &Blanks) -> Option<Vec<String>> {
    let Blanks { first, salt, .. } = blanks;
    Some(vec![
        blanks.comment(
            "one more key, in PARTITION BY or on the preserved side of the join",
            "作为额外的键，加到 PARTITION BY 中，或加到外连接保留的一侧",
        ),
        format!("CASE WHEN {first} IS NULL"),
        format!("     THEN {salt} ELSE 0 END"),
        blanks.comment(
            "use a window's value only where the key IS NOT NULL",
            "窗口函数的值只在键 IS NOT NULL 的行上有效",
        ),
    ])
}
