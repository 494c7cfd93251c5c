//! A hot join key: spread its rows with a salt, and copy their matches for each salt.

mod dataframe;
mod edit;
mod hot;
mod outer;
mod subquery;

use super::prelude::*;
use crate::dialect::RowCopies;
use crate::page::Translated;
use crate::stats::ratio;

/// The fewest copies of the light side that are worth an edit: fewer leave a long tail.
const LEAST_COPIES: u32 = 8;
/// The copies where the sides' sizes are unknown. A dimension is seldom over a sixteenth of its facts.
const COPIES_IF_UNKNOWN: u32 = 16;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated {
        en: "spread the hot rows with a salt and copy their matches",
        zh: "给热点行加盐，并复制与之匹配的行",
    },
    is_available: |_| true,
    propose,
    edit: edit::write,
    template,
    dataframe: dataframe::write,
};

fn propose(context: &Context) -> Option<Proposal> {
    let heavy_rows = context.heavy_shuffle().and_then(|shuffle| shuffle.rows.total);
    let light_rows = context.light_shuffle().and_then(|shuffle| shuffle.rows.total);
    // Until the hot values are known all of the other side is copied, so the copies are kept to
    // about as many rows as the heavy side has.
    let affordable = heavy_rows.zip(light_rows).and_then(|(heavy, light)| ratio(heavy, light));
    let salts = affordable
        .map_or(COPIES_IF_UNKNOWN, |copies| copies as u32)
        .clamp(LEAST_COPIES, context.salts());
    let salts = crate::edit::prime_from(salts);
    let copied_rows = light_rows.unwrap_or(0.0) * f64::from(salts - 1);
    let copy_all = Effect::Rehash { salts: Some(salts), second_stage: false, copied_rows };
    let without_keys = context.diagnosis.hot_values.is_none().then_some(copy_all);
    let copies_all = without_keys.is_none()
        && (context.script.zip(context.target()))
            .is_some_and(|(script, target)| !edit::copies_only_hot(&Editor::new(script, &target)));
    let effect = if copies_all { copy_all } else { context.rehash(false) };
    Proposal { without_keys, ..Proposal::new(effect) }.for_joins(context)
}

fn template(blanks: &Blanks) -> Option<Vec<String>> {
    let (last, salts) = ((blanks.salts - 1).to_string(), blanks.salts.to_string());
    let copies =
        |form: &str| form.replacen("{}", &last, 1).replacen("{}", "salt", 1).replace("{}", &salts);
    let rest = match blanks.grammar.row_copies {
        RowCopies::Joined { numbers, fence } => {
            format!("CROSS JOIN {} n\n      {fence}", copies(numbers))
        }
        RowCopies::AfterFrom(view) => copies(view),
    };
    let mut lines =
        vec![format!("JOIN (SELECT * FROM {}", blanks.small_side), format!("      {rest}) s")];
    let other = blanks
        .grammar
        .disguised_key
        .unwrap_or("{}")
        .replace("{}", &format!("s.{}", blanks.any_key));
    let equalities: Vec<_> = blanks.key.iter().map(|expr| format!("{expr} = {other}")).collect();
    lines.push(format!("  ON {}", equalities.join("\n AND ")));
    lines.push(format!(" AND {} = s.salt", blanks.salt));
    Some(lines)
}
