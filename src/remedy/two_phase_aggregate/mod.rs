//! A hot GROUP BY key: aggregate parts of it, then combine them.

mod dataframe;
mod edit;
mod key;
mod partials;
mod typed;
mod wider_sum;

use super::prelude::*;
use crate::page::Translated;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated {
        en: "aggregate parts of a key, then combine them",
        zh: "两阶段聚合，先局部再合并",
    },
    is_available: |_| true,
    propose,
    edit: edit::write,
    template,
    dataframe: dataframe::write,
};

fn propose(context: &Context) -> Option<Proposal> {
    let is_distinct = context.diagnosis.blame.kind == Some(OperatorKind::Distinct);
    Proposal::new(context.rehash(true))
        .for_groups(context)
        .or_else(|| Proposal::divided(context).filter(|_| is_distinct))
}

fn template(blanks: &Blanks) -> Option<Vec<String>> {
    Some(vec![
        blanks.comment(
            "sum the parts of this; for count(DISTINCT x), x replaces the hash",
            "外层再对 part 求和；count(DISTINCT x) 要用 x 代替哈希值",
        ),
        format!("SELECT {}, sum(...) AS part FROM ...", blanks.list),
        format!("GROUP BY {}", blanks.before_more),
        format!("    {}", blanks.salt),
    ])
}
