//! Sends the rows with a missing key around the shuffle, in a second branch of a UNION ALL.

use super::join::join;
use crate::edit::Refusal;
use crate::edit::editor::{EditResult, Editor, sql};
use crate::edit::placeholder::Missing;
use crate::edit::salt::is_salted;
use crate::remedy::branches::{append_branch, require_splittable, siblings, tests_placeholder};
use crate::sql::Anchor;
use crate::sql::tree::{Expr, Kind, Select};

pub(super) fn write(editor: &mut Editor) -> EditResult {
    match editor.anchor()? {
        Anchor::Join(..) | Anchor::SubqueryFilter(..) => join(editor),
        _ => window(editor),
    }
}

fn window(editor: &mut Editor) -> EditResult {
    let window = editor.window()?;
    let select = window.select;
    if is_salted(window.key) || is_split(editor, select, &window.key.iter().collect::<Vec<_>>()) {
        return Err(Refusal::AlreadyApplied.into());
    }
    let rows = editor.null_rows(&window)?;
    let key: Vec<_> = rows.key.iter().map(|part| part.expr).collect();
    require_splittable(editor, select, &window.calls, &key)?;

    let mut nulls = editor.draft();
    for item in select.items.iter().map(|item| item.expr.bare()) {
        let calls: Vec<_> = item.walk().filter(|expr| expr.over().is_some()).collect();
        let flag = rows.flag.as_ref().filter(|flag| flag.whole.span == item.span);
        let settled = flag.map(|flag| flag.otherwise.clone());
        match settled.or_else(|| settled_value(editor, item, &rows.key)) {
            // The union gives it the type that the whole item has in the first branch.
            Some(value) if !calls.is_empty() => nulls.replace(&item.span, value),
            // A bare NULL would change the types around it. Planners drop the unreachable window.
            _ => calls.iter().for_each(|call| {
                nulls.insert(call.span.start, sql!(editor, "CASE WHEN false THEN "));
                nulls.insert(call.span.end, sql!(editor, " END"));
            }),
        }
    }
    nulls.add_filter(select, &editor.all_missing(&rows.key));
    editor.add_filter(select, &editor.not_all_missing(&rows.key));
    append_branch(editor, select, &nulls, "rows without a key skip the window's shuffle");
    Ok(())
}

/// The literal that an item with a window is where the key is missing, if the text shows one.
fn settled_value(editor: &Editor, item: &Expr, key: &[Missing]) -> Option<String> {
    if item.over().is_some() {
        return Some(sql!(editor, "NULL"));
    }
    let (choices, otherwise) = item.choices()?;
    let result = match choices[..] {
        [(when, then), ..] if key.iter().any(|part| editor.holds(when, part)) => Some(then),
        [(when, _)] if key.iter().any(|part| editor.rejects(when, part)) => otherwise,
        [(_, then)] if otherwise.is_none() && then.over().is_some() => None,
        _ => return None,
    };
    // Engines unite text with other types by other rules than they use for a CASE.
    let is_plain = |value: &Expr| matches!(value.kind, Kind::Null | Kind::Number);
    result.map_or(Some(sql!(editor, "NULL")), |value| is_plain(value).then(|| editor.text(value)))
}

/// Whether a branch of the select's UNION ALL takes the rows with a missing key.
pub(super) fn is_split(editor: &Editor, select: &Select, key: &[&Expr]) -> bool {
    let takes_nulls = |other: &Select| {
        let mut conditions = other.filter.iter().flat_map(Expr::conjuncts);
        let takes = |condition| {
            key.iter().any(|part| editor.script.holds_for_null(condition, part))
                || is_other_half(editor, select, condition)
        };
        conditions.any(takes)
    };
    siblings(editor, select).into_iter().any(takes_nulls)
}

/// Whether the select's WHERE ends by leaving out just the placeholder that this condition takes.
fn is_other_half(editor: &Editor, select: &Select, condition: &Expr) -> bool {
    let text = editor.text(condition);
    let opposites = [text.replacen(" = ", " <> ", 1), format!("coalesce({text}, false)")];
    tests_placeholder(editor, select, condition)
        && select.filter.iter().map(|filter| editor.text(filter)).any(|filter| {
            opposites.iter().any(|opposite| {
                filter.trim_end_matches(')').ends_with(opposite.trim_end_matches(')'))
            })
        })
}
