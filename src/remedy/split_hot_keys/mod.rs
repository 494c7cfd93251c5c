//! A hot join key: its rows are joined apart, against a broadcast of their few matches.

mod dataframe;
mod edit;
mod matches;

use super::prelude::*;
use crate::page::Translated;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated {
        en: "join the hot values apart, against a broadcast of their matches",
        zh: "把热点值拆出来单独关联，并广播与之匹配的行",
    },
    is_available: |_| true,
    propose,
    edit: edit::write,
    template,
    dataframe: dataframe::write,
};

fn propose(context: &Context) -> Option<Proposal> {
    // Where the join multiplies its rows, the matches are not few.
    let has_few_matches = context.diagnosis.cause != Cause::JoinExplosion;
    let proposal = Proposal::new(Effect::Bypass { hot_only: true, second_scan: true });
    // Its edit has to wait for a probe.
    let is_guess = context.diagnosis.hot_values.is_none();
    Proposal { is_guess, ..proposal }.for_joins(context).filter(|_| has_few_matches)
}

fn template(blanks: &Blanks) -> Option<Vec<String>> {
    let Blanks { first, any_key, small_side, .. } = blanks;
    let hot = blanks.lang.pick("<hot values>", "<热点值>");
    let is_hot = format!("{first} IN ({hot})");
    let hint = blanks.features.broadcast_hint("s").map(|hint| format!("/*+ {hint} */ "));
    Some(vec![
        blanks.commented("SELECT ...", "the join as it is", "原来的 JOIN"),
        format!("WHERE NOT coalesce({is_hot}, false)"),
        "UNION ALL".into(),
        format!("SELECT {}...", hint.unwrap_or_default()),
        format!("JOIN (SELECT * FROM {small_side} WHERE {any_key} IN ({hot})) s ON ..."),
        format!("WHERE {is_hot}"),
    ])
}
