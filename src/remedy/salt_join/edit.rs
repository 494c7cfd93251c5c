//! Gives each heavy row one of N salts, and the other side's matching rows all N.

use super::hot::HotValues;
use super::outer;
use crate::dialect::RowCopies;
use crate::edit::editor::{EditResult, Editor};
use crate::edit::join::{AddedKey, JoinOperator};
use crate::edit::salt::SALT_COLUMN;
use crate::edit::widen::{Value, Widening};

const COPIES_HOT: &str = "A hot key is split by a salt, so rows that may match it get every salt.";
const COPIES_ALL: &str = "A hot key is split by a salt, so each row here gets every salt.";
const COPIES_UNTESTED: &str =
    "Each row gets every salt: the keys' types do not show which rows match the hot ones.";

pub(super) fn write(editor: &mut Editor) -> EditResult {
    if let Some(filter) = editor.subquery_filter()? {
        return super::subquery::write(editor, &filter);
    }
    let operator = editor.join()?;
    operator.require_shuffled()?;
    operator.require_copyable()?;
    editor.light_name(&operator)?;
    editor.key_operands(&operator, operator.heavy)?;

    let mut together = editor.clone();
    if salt(&mut together, &operator, &editor.joins_sharing_shuffle(&operator)).is_ok() {
        *editor = together;
        return Ok(());
    }
    salt(editor, &operator, std::slice::from_ref(&operator))
}

/// Whether the edit limits the copies to the matches of the hot values.
pub(super) fn copies_only_hot(editor: &Editor) -> bool {
    let is_tested = |join: JoinOperator| matches!(HotValues::of(editor, &[&join]), Ok(Some(_)));
    match editor.subquery_filter() {
        Ok(Some(filter)) => is_tested(filter.as_join()),
        _ => editor.join().is_ok_and(is_tested),
    }
}

/// The copies of the light side's rows that pass the test, or of all of them.
pub(super) fn copies(editor: &Editor, test: Option<String>) -> Value {
    let why = match test {
        Some(_) => COPIES_HOT,
        None if editor.target.hot_values.is_empty() => COPIES_ALL,
        None => COPIES_UNTESTED,
    };
    Value::Series { test, why }
}

/// Gives one salt to `joins`, of which the hot values describe `operator`.
fn salt<'a>(
    editor: &mut Editor<'a>,
    operator: &JoinOperator<'a>,
    joins: &[JoinOperator<'a>],
) -> EditResult {
    let (select, first) = (operator.select, &joins[0]);
    let reader = editor.clone();
    let (mut salt, heavy_widening) = editor.heavy_salt(first)?;
    let margin = editor.margin(select.span.start);
    let test_gap = format!("{margin}            ");

    // A join that reaches the key through another's, or in another order, copies all its rows.
    let key = editor.key_operands(operator, operator.heavy)?;
    let has_same_key =
        |join: &JoinOperator| reader.key_operands(join, join.heavy).is_ok_and(|own| own == key);
    let tested = std::iter::once(operator).chain(joins.iter().filter(|join| has_same_key(join)));
    let hot = HotValues::of(&reader, &tested.collect::<Vec<_>>())?.filter(|_| has_same_key(first));
    if let Some(hot) = &hot {
        salt = editor.or_zero(&hot.heavy_test(editor, &key, &test_gap), &salt, &margin);
    }
    let (salt, heavy_widening) = editor.computed_once(first, salt, heavy_widening)?;

    let (mut keys, mut widenings) = (Vec::new(), Vec::from_iter(heavy_widening));
    for join in joins {
        let key = editor.key_operands(join, join.light())?;
        let hot = hot.as_ref().filter(|_| has_same_key(join));
        let value = copies(editor, hot.map(|hot| hot.light_test(editor, &key, &test_gap)));
        widenings.push(Widening { relation: join.light_relation()?, column: SALT_COLUMN, value });
        let light = format!("{}.{SALT_COLUMN}", editor.light_name(join)?);
        keys.push(AddedKey { operator: join, heavy: salt.clone(), light });
    }
    editor.add_join_keys(&keys)?;
    if matches!(editor.grammar.row_copies, RowCopies::Joined { .. }) {
        outer::preserve_heavy_side(editor, &keys);
    }
    editor.widen(select, &widenings)
}
