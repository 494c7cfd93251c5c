//! The tests that limit the salt and the copies to the hot values.
//!
//! A row that passes the heavy side's test must find every match among the rows that pass the
//! light side's, however the join converts or collates its keys. A copy too many does no harm.
//! The light side's key is compared as text, which cannot fail.

use crate::edit::Refusal;
use crate::edit::editor::{EditResult, Editor, sql};
use crate::edit::join::{JoinOperator, is_converted_word};
use crate::sql::{DataType, KeyPair};

/// A join may compare integers as doubles, which tell them apart up to this many digits.
const EXACT_DIGITS: usize = 15;

/// How a side finds the matches of one key column's hot values.
#[derive(Clone, Copy)]
enum Matching {
    /// The engine converts the hot values to the key's type once, and not each row's key to text.
    Typed,
    /// Both sides have one type, whose equal values print alike.
    SameText,
    /// Only a key that prints as another plain integer surely differs: `007` and `7.0` may be 7.
    Integers,
    /// Only a key that prints as another ASCII word, in any letter case, surely differs.
    Words,
}

/// The hot values of the key columns that can be tested, by their position in the key.
pub(super) struct HotValues<'a> {
    columns: Vec<(usize, Matching, Vec<Option<&'a str>>)>,
}

impl<'a> HotValues<'a> {
    /// `None` if no hot values are known, or if no test is right for every type of the key.
    pub fn of(editor: &'a Editor, joins: &[&JoinOperator]) -> EditResult<Option<Self>> {
        let pairs = &joins[0].pairs;
        let all = editor.hot_values(pairs.len())?;
        let can_match = |values: &&Vec<Option<String>>| {
            values.iter().zip(pairs).all(|(value, pair)| value.is_some() || pair.null_safe)
        };
        let hot: Vec<_> = all.iter().filter(can_match).collect();
        if hot.is_empty() {
            return if all.is_empty() { Ok(None) } else { Err(Refusal::HotValueIsNull.into()) };
        }
        let column = |at: usize| {
            let mut values: Vec<_> = Vec::new();
            for value in hot.iter().map(|row| row[at].as_deref()) {
                values.extend((!values.contains(&value)).then_some(value));
            }
            let pairs = || joins.iter().map(|join| (join, &join.pairs[at]));
            let texts = || values.iter().flatten().filter(|value| !value.is_empty());
            let matching =
                if pairs().any(|(_, pair)| pair.left.has_opaque() || pair.right.has_opaque()) {
                    return None;
                } else if pairs().all(|(join, pair)| prints_alike(editor, join, pair)) {
                    Matching::SameText
                } else if texts().all(|value| is_integer(value)) {
                    Matching::Integers
                } else if texts().all(|value| is_word(value)) {
                    Matching::Words
                } else {
                    return None;
                };
            Some((at, matching, values))
        };
        let columns: Vec<_> = (0..pairs.len()).filter_map(column).collect();
        Ok((!columns.is_empty()).then_some(Self { columns }))
    }

    /// The test of the heavy side's key. `gap` goes before each AND and OR.
    pub fn heavy_test(&self, editor: &Editor, key: &[String], gap: &str) -> String {
        // The hot values were read from this key, so it can hold a whole number among them.
        let are_integers =
            |values: &[Option<&str>]| values.iter().flatten().all(|it| is_integer(it));
        self.test(editor, key, gap, |_, values| match are_integers(values) {
            true => Matching::Typed,
            false => Matching::SameText,
        })
    }

    pub fn light_test(&self, editor: &Editor, key: &[String], gap: &str) -> String {
        self.test(editor, key, gap, |matching, _| matching)
    }

    fn test(
        &self,
        editor: &Editor,
        key: &[String],
        gap: &str,
        chosen: impl Fn(Matching, &[Option<&str>]) -> Matching,
    ) -> String {
        let one = |(at, matching, values): &(usize, Matching, Vec<Option<&str>>)| {
            let text = sql!(editor, editor.grammar.key_as_text, key[*at]);
            let matching = chosen(*matching, values);
            let mut listed: Vec<_> = values.iter().flatten().map(|&v| v.to_owned()).collect();
            let (compared, doubtful) = match matching {
                Matching::Typed => (key[*at].clone(), None),
                Matching::SameText => (text.clone(), None),
                Matching::Integers => (text.clone(), Some("'[^0-9]|^0.'")),
                Matching::Words => {
                    listed.iter_mut().for_each(|value| value.make_ascii_lowercase());
                    (format!("lower({text})"), Some("'[^0-9A-Za-z_]'"))
                }
            };
            let listed: Vec<_> = listed.iter().map(|value| editor.string(value)).collect();
            let mut tests = Vec::new();
            if let Matching::Typed = matching {
                // Unlike `=`, an IN list of text can make the engine convert the key after all.
                tests.extend(listed.iter().map(|value| format!("{compared} = {value}")));
            } else if !listed.is_empty() {
                tests.push(sql!(editor, "{} IN ({})", compared, editor.list(&listed, gap)));
                let has_match =
                    |pattern: &str| sql!(editor, editor.features.has_match, text, pattern);
                tests.extend(doubtful.map(has_match));
            }
            if values.contains(&None) {
                tests.push(sql!(editor, "{} IS NULL", key[*at]));
            }
            let any = tests.join(&sql!(editor, "{}  OR ", gap));
            if tests.len() > 1 && self.columns.len() > 1 { format!("({any})") } else { any }
        };
        self.columns.iter().map(one).collect::<Vec<_>>().join(&sql!(editor, "{} AND ", gap))
    }
}

fn prints_alike(editor: &Editor, join: &JoinOperator, pair: &KeyPair) -> bool {
    // USING has one name for both sides, so the type of that name says nothing of the other's.
    let types = [&pair.left, &pair.right].map(|key| editor.script.type_of(join.select, key));
    let [Some(left), Some(right)] = types else { return false };
    let is_unpadded = |key: &DataType| matches!(key, DataType::String | DataType::Varchar(_));
    let is_time = matches!(left, DataType::Date | DataType::Timestamp | DataType::TimestampNtz);
    !join.join.merges_columns()
        && (left.is_integer() && right.is_integer()
            || is_unpadded(&left) && is_unpadded(&right)
            || is_time && left == right)
}

fn is_integer(value: &str) -> bool {
    value.len() <= EXACT_DIGITS && value.parse::<i64>().is_ok_and(|n| n.to_string() == value)
}

fn is_word(value: &str) -> bool {
    value.starts_with(|c: char| c.is_ascii_alphabetic())
        && value.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !is_converted_word(value)
}
