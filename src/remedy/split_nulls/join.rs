//! The second branch of a join: its rows with a NULL key, or with a placeholder.

use super::edit::is_split;
use crate::edit::Refusal;
use crate::edit::editor::{EditResult, Editor, sql};
use crate::edit::join::JoinOperator;
use crate::profile::JoinKind;
use crate::remedy::branches::append_branch;
use crate::remedy::branches::join::{join_apart, narrow_light_side, require_divisible, set_hint};
use crate::sql::tree::{Expr, Kind, encloses};
use crate::sql::{Binding, DataType};

pub(super) fn join(editor: &mut Editor) -> EditResult {
    let operator = editor.join()?;
    let heavy = operator.key(operator.heavy);
    if is_split(editor, operator.select, &heavy) {
        return Err(Refusal::AlreadyApplied.into());
    }
    match editor.join_placeholder(operator.select, &heavy) {
        Some(values) => split_placeholder(editor, &operator, &values),
        None => split_null(editor, &operator),
    }
}

fn split_null(editor: &mut Editor, operator: &JoinOperator) -> EditResult {
    let select = operator.select;
    let nullable = editor.nullable_pairs(operator)?;
    require_divisible(editor, operator, &nullable)?;
    let key = editor.key_operands(operator, operator.heavy)?;

    let mut nulls = editor.draft();
    if let Some(items) = bare_light_items(editor, operator) {
        // The union gives each NULL the type that its column has in the first branch.
        items.iter().for_each(|item| nulls.replace(&item.span, sql!(editor, "NULL")));
        let before = editor.script.tokens_in(&(0..operator.join.span.start));
        nulls.replace(&(before[before.len() - 1].span.end..operator.join.span.end), "");
        set_hint(&mut nulls, operator, None)?;
    } else {
        // Joining an empty relation keeps every column with its name and type, and needs no shuffle.
        narrow_light_side(&mut nulls, operator, vec!["1 = 0".to_owned()])?;
        let hint = editor.features.broadcast_hint(&editor.light_name(operator)?);
        if hint.is_none() {
            // Without a hint the empty side is still hashed, unless no equality is left to hash.
            let on = operator.join.on().ok_or_else(|| editor.construct(&operator.join.span))?;
            nulls.replace(&on.span, "false");
        }
        set_hint(&mut nulls, operator, hint.filter(|_| !editor.grammar.drops_empty_joins))?;
    }
    let any_null = editor.each_key(&key, &nullable, "{} IS NULL", " OR ");
    nulls.add_filter(select, &if nullable.len() > 1 { format!("({any_null})") } else { any_null });
    editor.add_filter(select, &editor.each_key(&key, &nullable, "{} IS NOT NULL", " AND "));
    append_branch(editor, select, &nulls, "NULL keys match nothing, so they skip the shuffle");
    Ok(())
}

/// The other side may have the placeholder too, so its rows with that value are broadcast.
fn split_placeholder(
    editor: &mut Editor,
    operator: &JoinOperator,
    values: &[String],
) -> EditResult {
    let select = operator.select;
    operator.require_shuffled()?;
    operator.require_copyable()?;
    require_divisible(editor, operator, &Vec::from_iter(0..values.len()))?;
    for (pair, value) in operator.pairs.iter().zip(values) {
        // A join of text with numbers takes '00' for 0, which a filter on the text would miss.
        let is_word = !value.contains(|c: char| c.is_ascii_digit());
        let family = |side| match editor.script.type_of(select, pair.side(side))? {
            DataType::String => Some(true),
            number => number.is_integer().then_some(false),
        };
        let (heavy, light) = (family(operator.heavy), family(operator.light()));
        // Where literals are untyped, a join does not convert between text and numbers.
        if !(is_word || editor.grammar.untyped_literals || heavy.is_some() && heavy == light) {
            let unsure = pair.side(if heavy.is_none() { operator.heavy } else { operator.light() });
            return Err(match editor.script.type_of(select, unsure) {
                None => editor.needs_type(select, unsure),
                Some(_) => {
                    Refusal::UnsupportedType { expression: editor.text(unsure) }.at(&unsure.span)
                }
            });
        }
    }
    let has_value = |side| -> EditResult<Vec<String>> {
        let key = editor.key_operands(operator, side)?;
        Ok(key.iter().zip(values).map(|(column, value)| editor.equals(column, value)).collect())
    };
    let is_hot = has_value(operator.heavy)?.join(&sql!(editor, " AND "));
    let why = "the placeholder is joined apart, with its matches kept";
    let matches = has_value(operator.light())?;
    join_apart(editor, operator, &is_hot, matches, why)
}

/// The items that are columns of a left join's other side, if nothing else outside ON reads it.
fn bare_light_items<'a>(editor: &Editor, operator: &JoinOperator<'a>) -> Option<Vec<&'a Expr>> {
    let (select, light) = (operator.select, operator.light_relation().ok()?);
    let owner = |column: &Expr| match editor.script.bind(select, column) {
        Binding::Column { relation, .. } => relation,
        _ => None,
    };
    let items = select.items.iter().map(|item| &item.expr);
    let bare: Vec<_> = items.filter(|expr| owner(expr.bare()) == Some(light)).collect();
    let is_apart = |expr: &Expr| match expr.kind {
        Kind::Column(_) => owner(expr).is_some_and(|owner| owner != light),
        Kind::Subquery(_) => false,
        _ => !expr.is_opaque(),
    };
    let elsewhere = select.exprs().filter(|expr| {
        !encloses(&operator.join.span, &expr.span) && bare.iter().all(|own| own.span != expr.span)
    });
    let from = &select.from;
    let can_go = operator.join.kind == JoinKind::Left
        && operator.join.on().is_some()
        && select.stars_over(light).next().is_none()
        && !editor.reads_whole_rows(select, light)
        && from.joins.iter().all(|join| !join.merges_columns())
        && from.relations.iter().all(|relation| !relation.lateral)
        && elsewhere.flat_map(Expr::walk).all(is_apart);
    can_go.then_some(bare)
}
