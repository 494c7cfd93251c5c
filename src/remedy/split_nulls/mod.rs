//! NULL keys of a window or an outer join need not meet, so they skip the shuffle.

mod dataframe;
mod edit;
mod join;

use super::prelude::*;
use crate::page::Translated;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated {
        en: "route the NULL keys around the shuffle", zh: "让 NULL 键绕过 Shuffle"
    },
    is_available: |_| true,
    propose,
    edit: edit::write,
    template,
    dataframe: dataframe::write,
};

fn propose(context: &Context) -> Option<Proposal> {
    Proposal::new(Effect::Bypass { hot_only: true, second_scan: true }).for_missing_keys(context)
}

fn template(blanks: &Blanks) -> Option<Vec<String>> {
    Some(vec![
        blanks.commented("SELECT ...", "with the window or join", "照常做窗口计算或 JOIN"),
        format!("WHERE {} IS NOT NULL", blanks.first),
        "UNION ALL".into(),
        blanks.commented("SELECT ...", "without it", "不做窗口计算或 JOIN"),
        format!("WHERE {} IS NULL", blanks.first),
    ])
}
