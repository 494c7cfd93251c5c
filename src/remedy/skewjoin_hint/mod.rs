//! A hot join key: the engine's own hint joins the hot values apart.

mod edit;

use super::prelude::*;
use crate::page::Translated;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated {
        en: "let MaxCompute map-join the hot values apart",
        zh: "用 SKEWJOIN Hint 让热点值单独走 MAPJOIN",
    },
    is_available: |features| features.skew_join_hint.is_some(),
    propose,
    edit: edit::write,
    template,
    dataframe: |_| None,
};

fn propose(context: &Context) -> Option<Proposal> {
    // Without the hot values, the engine first reads the heavy side to find them.
    let second_scan = context.diagnosis.hot_values.is_none();
    Proposal::new(Effect::Bypass { hot_only: true, second_scan }).for_joins(context)
}

fn template(blanks: &Blanks) -> Option<Vec<String>> {
    let Blanks { first, columns, features, .. } = blanks;
    let qualified = first.split_once('.').filter(|_| !first.contains('('));
    let side = qualified.map_or(blanks.lang.pick("<large side>", "<大表>"), |(alias, _)| alias);
    Some(vec![format!("SELECT /*+ {}({side}({columns})) */ ...", features.skew_join_hint?)])
}
