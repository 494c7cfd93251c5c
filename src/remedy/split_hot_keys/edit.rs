//! Moves the rows with a hot value to a second branch of a UNION ALL.

use super::matches::{KeyColumn, equals};
use crate::edit::Refusal;
use crate::edit::editor::{EditResult, Editor, sql};
use crate::edit::join::JoinOperator;
use crate::remedy::branches::join::{join_apart, require_divisible};
use crate::remedy::branches::{siblings, tests_placeholder};
use crate::sql::tree::{Expr, Kind, Select};

const WHY: &str = "the hot values stay where they are, and their few matches are broadcast";

pub(super) fn write(editor: &mut Editor) -> EditResult {
    let operator = editor.join()?;
    if is_split(editor, &operator) {
        return Err(Refusal::AlreadyApplied.into());
    }
    // A salt is another remedy's work, and the key is no longer the one that was probed.
    operator.require_shuffled().map_err(|refused| match refused.reason {
        Refusal::AlreadyApplied => Refusal::WrongOperator.into(),
        _ => refused,
    })?;
    operator.require_copyable()?;
    let heavy = KeyColumn::all(editor, &operator, operator.heavy)?;
    let light = KeyColumn::all(editor, &operator, operator.light())?;
    require_divisible(editor, &operator, &Vec::from_iter(0..operator.pairs.len()))?;
    let hot = editor.hot_values(heavy.len())?;
    if hot.is_empty() {
        return Err(Refusal::NeedsHotValues.into());
    }

    let (mut is_hot, mut may_match) = (Vec::new(), Vec::new());
    for values in hot {
        let own =
            heavy.iter().zip(values).map(|(key, value)| equals(editor, key, value.as_deref()));
        is_hot.push(own.collect());
        if values.iter().zip(&operator.pairs).all(|(value, pair)| value.is_some() || pair.null_safe)
        {
            let other = light.iter().zip(&heavy).zip(values).map(|((light, heavy), value)| {
                light.may_match(editor, operator.select, heavy, value.as_deref())
            });
            may_match.push(other.collect::<EditResult<_>>()?);
        }
    }
    if may_match.is_empty() {
        return Err(Refusal::HotValueIsNull.into());
    }
    let (is_hot, may_match) = (any(editor, &is_hot), any(editor, &may_match));
    join_apart(editor, &operator, &is_hot, vec![may_match], WHY)
}

/// True where all the tests of one of the keys are. It is safe beside an AND.
fn any(editor: &Editor, keys: &[Vec<String>]) -> String {
    let each: Vec<_> = keys.iter().map(|tests| tests.join(&sql!(editor, " AND "))).collect();
    let any = each.join(&sql!(editor, " OR "));
    if each.len() > 1 { format!("({any})") } else { any }
}

/// Whether one branch of the select's UNION ALL leaves out values of this key that another takes,
/// and every known hot value is among them.
fn is_split(editor: &Editor, operator: &JoinOperator) -> bool {
    let branches = siblings(editor, operator.select);
    let dense = |text: &str| text.split_whitespace().collect::<String>();
    let text = |expr: &Expr| dense(&editor.text(expr.bare()));
    let key = operator.key(operator.heavy);
    let is_taken = |rest: &Select, test: &Expr| {
        let own = text(test);
        let others = branches.iter().filter(|other| other.span != rest.span);
        let names = |value: &String| {
            let is_value =
                |part: &Expr| [dense(&editor.string(value)), dense(value)].contains(&text(part));
            test.walk().any(is_value)
        };
        let mut known = editor.target.hot_values.iter().flatten().flatten().peekable();
        let is_for_hot = match known.peek() {
            Some(_) => known.all(names),
            None => !test.conjuncts().iter().all(|test| tests_placeholder(editor, rest, test)),
        };
        is_for_hot
            && key.iter().all(|part| own.contains(&text(part)))
            && others.flat_map(|other| &other.filter).any(|filter| text(filter).contains(&own))
    };
    branches.iter().any(|rest| left_out(rest).any(|test| is_taken(rest, test)))
}

/// The conditions that the select's WHERE has as `NOT coalesce(condition, false)`.
fn left_out(select: &Select) -> impl Iterator<Item = &Expr> {
    let conditions = select.filter.iter().flat_map(Expr::conjuncts);
    let negated = conditions.filter(|it| matches!(it.kind, Kind::Not)).flat_map(|it| &it.args);
    negated.filter(|it| it.is_coalesce()).filter_map(|it| it.args.first())
}
