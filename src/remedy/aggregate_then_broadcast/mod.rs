//! An aggregate over a whole window partition: compute it with GROUP BY and join it back.

mod dataframe;
mod edit;

use super::prelude::*;
use crate::page::Translated;
use crate::sql::functions::ORDER_FREE_AGGREGATES;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated {
        en: "compute the aggregate with GROUP BY and join it back",
        zh: "先用 GROUP BY 聚合，再关联回原表",
    },
    is_available: |_| true,
    propose,
    edit: edit::write,
    template,
    dataframe: dataframe::write,
};

fn propose(context: &Context) -> Option<Proposal> {
    context.is_on(&[OperatorKind::Window])?;
    let ordered = context.diagnosis.blame.ordered;
    let condition = ordered.is_none().then_some(Condition::WholePartitionAggregate);
    let effect = Effect::Bypass { hot_only: false, second_scan: true };
    (ordered != Some(true) && context.only_calls(ORDER_FREE_AGGREGATES))
        .then(|| Proposal::new(effect).only_if(condition))
}

fn template(blanks: &Blanks) -> Option<Vec<String>> {
    let hint = blanks.features.broadcast_hint("totals").map(|hint| format!("/*+ {hint} */ "));
    let Some(hint) = hint else {
        return Some(vec![
            "SELECT ..., CASE WHEN hot.n > 0 THEN hot.total".into(),
            format!("  ELSE sum(...) OVER (PARTITION BY {}", blanks.before_more),
            "    CASE WHEN hot.n > 0".into(),
            format!("    THEN {} END) END", blanks.salt),
            "FROM ... LEFT JOIN (".into(),
            format!("  SELECT {}, sum(...) AS total, count(*) AS n", blanks.list),
            format!("  FROM ... GROUP BY {}", blanks.list),
            format!("  ORDER BY n DESC LIMIT {}) hot", blanks.salts),
            blanks.commented("  ON ...", "let NULL match NULL", "要让 NULL 与 NULL 也能匹配"),
        ]);
    };
    Some(vec![
        format!("SELECT {hint}..., totals.total FROM ..."),
        format!("JOIN (SELECT {}, sum(...) AS total FROM ...", blanks.list),
        format!("      GROUP BY {}) totals", blanks.list),
        blanks.commented("  ON ...", "let NULL match NULL", "要让 NULL 与 NULL 也能匹配"),
    ])
}
