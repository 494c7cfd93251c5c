//! A select as two branches of a UNION ALL, each over a part of its rows.

pub(super) mod join;

use crate::edit::Refusal;
use crate::edit::editor::{EditResult, Editor, sql};
use crate::edit::placeholder::is_placeholder;
use crate::sql::MAX_HOPS;
use crate::sql::tree::{Branch, Comparison, Expr, Kind, Role, Select, encloses};

/// The selects of the UNION that this one is a branch of.
pub(super) fn siblings<'a>(editor: &Editor<'a>, select: &Select) -> Vec<&'a Select> {
    let branches = select.query.map_or(&[][..], |query| &editor.tree[query].branches);
    let selects = branches.iter().filter_map(|branch| match *branch {
        Branch::Select(other) if branches.len() > 1 => Some(&editor.tree[other]),
        _ => None,
    });
    selects.collect()
}

/// Whether the condition compares a key with a value that stands in for a missing one.
pub(super) fn tests_placeholder(editor: &Editor, select: &Select, condition: &Expr) -> bool {
    let (Kind::Compare(Comparison::Equal), [key, value]) = (&condition.kind, &condition.args[..])
    else {
        return false;
    };
    let (text, named) = (editor.text(value), editor.named_placeholder(select, key, MAX_HOPS));
    let value = text.trim_matches('\'');
    is_placeholder(value) || named.is_some_and(|named| named == value)
}

pub(super) fn append_branch(editor: &mut Editor, select: &Select, branch: &Editor, why: &str) {
    let margin = editor.margin(select.span.start);
    let (why, branch) = (editor.comment(why, &margin), branch.edited(&select.span));
    let text = sql!(editor, "{}UNION ALL{}{}{}", margin, margin, why, branch);
    editor.insert(select.span.end, text);
}

/// Refuses unless the select over two halves of its rows gives the two halves of its result.
pub(super) fn require_splittable(
    editor: &Editor,
    select: &Select,
    windows: &[&Expr],
    key: &[&Expr],
) -> EditResult {
    editor.require_plain(select)?;
    let query = &editor.tree[select.query.ok_or(Refusal::WrongOperator)?];
    let is_output = |expr: &&Expr| editor.script.integer(expr).is_some() || select.is_output(expr);

    let binds_to_branch = editor.grammar.arranges_last_branch;
    // A union makes text of a bare literal, which an INSERT no longer converts.
    let loses_type = |expr: &&Expr| {
        editor.grammar.untyped_literals
            && query.role == Role::Positional
            && (matches!(expr.kind, Kind::Null)
                || editor.text(expr).starts_with('\'') && expr.args.is_empty())
    };
    let other_window = select
        .window_calls()
        .find(|call| !windows.iter().any(|own| encloses(&own.span, &call.span)));
    let in_the_way = select
        .aggregates()
        .next()
        .or(other_window)
        .or(select.qualify.as_ref())
        .or(query.arranging().find(|expr| binds_to_branch || !is_output(expr)))
        .or(select.items.iter().map(|item| &item.expr).find(loses_type));
    let clause = select
        .group_by
        .as_ref()
        .or(select.distinct.as_ref())
        .map(|list| &list.span)
        .or(query.deduplicates.as_ref());
    if let Some(span) = clause.or(in_the_way.map(|expr| &expr.span)) {
        return Err(editor.construct(span));
    }
    if query.limited && binds_to_branch {
        return Err(Refusal::Construct { sql: "LIMIT".to_owned() }.into());
    }
    editor.require_no_variable(select.items.iter().map(|item| &item.expr))?;
    // Each branch numbers its partitions from 0, so both would put out the same values.
    let is_per_partition = |expr: &&Expr| {
        expr.calls(&["monotonically_increasing_id", "spark_partition_id", "unique_id"])
            || expr.is_volatile() && !expr.args.is_empty() && !expr.calls(&["nextval"])
    };
    if let Some(call) = select.computed().flat_map(Expr::walk).find(is_per_partition) {
        return Err(Refusal::Unrepeatable { expression: editor.text(call) }.at(&call.span));
    }
    editor.require_repeatable(select, key.iter().copied())
}
