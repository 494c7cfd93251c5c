//! Spreads the rows with a NULL or placeholder key, by one more key that is constant for all other rows.

use crate::edit::editor::{EditResult, Editor, sql};
use crate::edit::join::AddedKey;
use crate::edit::salt::is_salted;
use crate::edit::{Refusal, Target};
use crate::remedy::RemedyId;
use crate::sql::Anchor;

pub(super) fn write(editor: &mut Editor) -> EditResult {
    if let Some(filter) = editor.subquery_filter()? {
        return super::subquery::write(editor, &filter);
    }
    match editor.anchor()? {
        Anchor::Join(..) => join(editor),
        _ => window(editor),
    }
}

fn window(editor: &mut Editor) -> EditResult {
    let window = editor.window()?;
    let select = window.select;
    if is_salted(window.key) {
        return Err(Refusal::AlreadyApplied.into());
    }
    editor.follow_case_of(&window.calls[0].span, "over");
    let rows = editor.null_rows(&window)?;
    if select.grouping_sets {
        editor.require_plain(select)?;
    }
    // One salt for all calls, so that they still share their shuffle.
    let salt = editor.window_salt(select, window.calls[0])?;
    let mut specs: Vec<_> = window.calls.iter().map(|call| select.spec(call)).collect();
    specs.sort_by_key(|spec| spec.partition[0].span.start);
    specs.dedup_by_key(|spec| spec.partition[0].span.start);
    for spec in specs {
        let (start, end) =
            (spec.partition[0].span.start, spec.partition[spec.partition.len() - 1].span.end);
        let margin = editor.margin(start);
        let why = editor.comment("spread the rows without a key over many tasks", &margin);
        let is_missing = editor.all_missing(&rows.key);
        let spread = sql!(editor, "CASE WHEN {}{}     THEN {} END", is_missing, margin, salt);
        editor.insert(end, format!(",{margin}{why}{spread}"));
        // An ORDER BY on the same line moves under PARTITION BY.
        let gap = spec
            .order
            .map(|order| end..order.span.start)
            .filter(|gap| editor.script.text().get(gap.clone()) == Some(" "));
        if let (Some(gap), [.., partition, _]) = (gap, editor.script.tokens_in(&(0..start))) {
            editor.replace(&gap, editor.margin(partition.span.start));
        }
    }

    let has_key = editor.not_all_missing(&rows.key);
    match &rows.flag {
        Some(flag) => {
            editor.and(flag.condition, &editor.margin(flag.condition.span.start), &has_key)
        }
        None => {
            for call in &rows.exposed {
                let margin = editor.margin(call.span.start);
                editor
                    .insert(call.span.start, sql!(editor, "CASE WHEN {} THEN{}", has_key, margin));
                editor.insert(call.span.end, sql!(editor, " END"));
            }
        }
    }
    editor.keep_names(select)
}

/// A placeholder can have matches, so the other side's rows with it go to every salt.
fn join_on_placeholder(editor: &mut Editor, values: Vec<String>) -> EditResult {
    let hot_values = vec![values.into_iter().map(Some).collect()];
    let target = Target { hot_values, ..editor.target.clone() };
    let mut salted = Editor::new(editor.script, &target);
    (RemedyId::SaltJoin.definition().edit)(&mut salted)?;
    let whole = 0..editor.script.text().len();
    editor.replace(&whole, salted.edited(&whole));
    editor.salt = salted.salt;
    Ok(())
}

/// Both sides of the new equality are 0 wherever the keys are equal, so no match is lost or gained.
fn join(editor: &mut Editor) -> EditResult {
    let operator = editor.join()?;
    editor.require_fixed_equalities(&operator)?;
    if let Some(values) = editor.join_placeholder(operator.select, &operator.key(operator.heavy)) {
        return join_on_placeholder(editor, values);
    }
    let nullable = editor.nullable_pairs(&operator)?;
    let key = editor.key_operands(&operator, operator.heavy)?;
    let mut joins = editor.joins_sharing_shuffle(&operator);
    joins.retain(|join| {
        editor.key_operands(join, join.heavy).is_ok_and(|own| own == key)
            && editor.nullable_pairs(join).is_ok_and(|own| own == nullable)
    });
    let (salt, widening) = editor.heavy_salt(&joins[0])?;

    let if_null = |key: &[String], value: &str| {
        let is_null = editor.each_key(key, &nullable, "{} IS NULL", " OR ");
        sql!(editor, "CASE WHEN {} THEN {} ELSE 0 END", is_null, value)
    };
    let (heavy, widening) = editor.computed_once(&joins[0], if_null(&key, &salt), widening)?;
    let mut keys = Vec::new();
    for operator in &joins {
        let light = if_null(&editor.key_operands(operator, operator.light())?, "-1");
        keys.push(AddedKey { operator, heavy: heavy.clone(), light });
    }
    editor.widen(operator.select, widening.as_slice())?;
    editor.add_join_keys(&keys)
}
