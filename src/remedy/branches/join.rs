//! A join's second branch, which takes some of the heavy side's rows and does not shuffle them.

use super::{append_branch, require_splittable};
use crate::edit::Refusal;
use crate::edit::editor::{EditResult, Editor, sql};
use crate::edit::join::JoinOperator;
use crate::profile::{JoinKind, Side};
use crate::sql::tree::{Expr, Hint, Kind};

/// Joins the heavy rows that are `hot` to a broadcast of the light rows that pass all of `matches`.
pub fn join_apart(
    editor: &mut Editor,
    operator: &JoinOperator,
    hot: &str,
    matches: Vec<String>,
    why: &str,
) -> EditResult {
    let mut branch = editor.draft();
    narrow_light_side(&mut branch, operator, matches)?;
    set_hint(&mut branch, operator, editor.features.broadcast_hint(&editor.light_name(operator)?))?;
    branch.add_filter(operator.select, hot);
    editor.add_filter(operator.select, &editor.unless(hot));
    append_branch(editor, operator.select, &branch, why);
    Ok(())
}

/// Refuses unless a filter on these equalities' heavy side, in WHERE, divides the join's rows.
pub fn require_divisible(editor: &Editor, operator: &JoinOperator, tested: &[usize]) -> EditResult {
    let select = operator.select;
    if let Some(pair) = tested.iter().map(|&at| &operator.pairs[at]).find(|pair| pair.shown < 2) {
        let key = pair.side(operator.heavy);
        return Err(Refusal::AmbiguousColumn { column: editor.text(key) }.at(&key.span));
    }
    // A row that a later join pads with NULLs would pass for one that had a NULL key here.
    let mut later = select.from.joins[operator.position + 1..].iter();
    let padding = later.find(|join| {
        join.side_of(operator.join.left.start)
            .is_some_and(|side| join.pads(side) || side == Side::Right)
    });
    if let Some(join) = padding.or(Some(operator.join).filter(|join| join.kind == JoinKind::Full)) {
        return Err(editor.construct(&join.span));
    }
    editor.require_fixed_equalities(operator)?;
    require_splittable(editor, select, &[], &operator.key(operator.heavy))?;
    // If every item is a call, they could all be the user's own aggregates.
    if !select.items.iter().any(|item| shows_row(&item.expr)) {
        return Err(editor.construct(&select.items[0].span));
    }
    editor.require_wrappable(select, operator.light_relation()?)
}

/// Whether it has a column or star outside any call.
fn shows_row(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Column(_) | Kind::Star(_))
        || expr.call().is_none() && expr.args.iter().any(shows_row)
}

/// Reads only the light side's rows that pass these tests and its own filters, such as its partition's.
pub fn narrow_light_side(
    branch: &mut Editor,
    operator: &JoinOperator,
    tests: Vec<String>,
) -> EditResult {
    let (select, light) = (operator.select, operator.light_relation()?);
    let is_own = |test: &&Expr| {
        test.columns().next().is_some()
            && test.columns().all(|column| branch.tree.owner(select, column) == Some(light))
            && !test.walk().any(|part| matches!(part.kind, Kind::Subquery(_)) || part.is_opaque())
    };
    // WHERE also sees the NULLs of an outer join, so its tests cannot move into one.
    let filter = select.filter.iter().filter(|_| operator.join.kind == JoinKind::Inner);
    let conditions = operator.join.on().into_iter().chain(filter).flat_map(Expr::conjuncts);
    let own = conditions.filter(is_own).map(|test| match test.kind {
        Kind::Or => branch.operand(test),
        _ => branch.text(test),
    });
    let tests = own.chain(tests).collect::<Vec<_>>().join(&sql!(branch, " AND "));
    let relation = &select.from.relations[light].span;
    let (whole, name) = (branch.script.source(relation), branch.light_name(operator)?);
    branch.replace(relation, sql!(branch, "(SELECT * FROM {} WHERE {}) {}", whole, tests, name));
    Ok(())
}

/// Gives the branch this hint in place of those that were meant for the join's shuffle.
pub fn set_hint(branch: &mut Editor, operator: &JoinOperator, hint: Option<String>) -> EditResult {
    let select = operator.select;
    let light = select.from.relations[operator.light_relation()?].name.as_ref();
    let is_outdated = |own: &&Hint| {
        branch.features.skew_join_hint.is_some_and(|name| name.eq_ignore_ascii_case(&own.name))
            || own.arguments.iter().any(|name| light.is_some_and(|l| l.folded == name.folded))
    };
    let kept = select.hints.iter().filter(|own| !is_outdated(own));
    let mut hints: Vec<_> = kept.map(|own| branch.script.source(&own.span).to_owned()).collect();
    hints.extend(hint);
    select.hint_comments.iter().for_each(|comment| branch.remove(comment));
    if !hints.is_empty() {
        branch.insert(select.keyword.end, format!(" /*+ {} */", hints.join(", ")));
    }
    Ok(())
}
