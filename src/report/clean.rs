//! Every string of a report passes through here once, so that no output can leak or be steered by one.

use std::borrow::Cow;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::diagnose::Blame;
use crate::sql::{redact, redact_plan};

/// Masks credentials, and replaces what could move a terminal's cursor or reorder text.
pub fn clean(text: &str) -> String {
    changed(text).unwrap_or_else(|| text.to_owned())
}

/// The clean text, unless it is surely clean as it is.
fn changed(text: &str) -> Option<String> {
    match redact(text) {
        Cow::Borrowed(_) if !text.contains(steers) => None,
        masked => Some(defused(&masked)),
    }
}

fn steers(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Replaces what could move a terminal's cursor or reorder text.
pub(super) fn defused(text: &str) -> String {
    // A diff of a Windows file needs its line ends.
    let ends_line = |at: usize| text[at..].starts_with("\r\n");
    text.char_indices().map(|(at, c)| if steers(c) && !ends_line(at) { '?' } else { c }).collect()
}

pub(super) fn clean_json(value: &mut Value) {
    match value {
        Value::String(text) => *text = changed(text).unwrap_or_else(|| std::mem::take(text)),
        Value::Array(items) => items.iter_mut().for_each(clean_json),
        Value::Object(fields) => {
            if fields.keys().any(|name| changed(name).is_some()) {
                let named = std::mem::take(fields).into_iter();
                *fields = named.map(|(name, field)| (clean(&name), field)).collect();
            }
            fields.values_mut().for_each(clean_json);
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Cleans every string of a record. `None` for one whose figures overflowed, which JSON cannot hold.
pub(super) fn cleaned<T: Serialize + DeserializeOwned>(record: &T) -> Option<T> {
    let mut value = serde_json::to_value(record).ok()?;
    clean_json(&mut value);
    serde_json::from_value(value).ok()
}

/// Who will see a report's findings.
#[derive(Clone, Copy)]
pub(super) enum Audience {
    Anyone,
    /// `fix` and `probe`, whose SQL must run as it was written. Such a report never leaves the library.
    Author,
}

impl Audience {
    /// Masks a key that comes from a plan, before probes and sketches quote it as if it were SQL.
    pub fn screen(self, blame: &mut Blame) {
        if matches!(self, Self::Anyone) && blame.sql_operator.is_none() {
            blame.key.iter_mut().flatten().for_each(|key| *key = redact_plan(key).into_owned());
        }
    }

    /// The record as they may see it. Both see the same records.
    pub fn view<T: Serialize + DeserializeOwned>(self, record: T) -> Option<T> {
        let clean = cleaned(&record)?;
        Some(match self {
            Self::Anyone => clean,
            Self::Author => record,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::clean;

    #[test]
    fn escapes_and_reordering_marks_are_replaced_but_not_line_ends() {
        assert_eq!(clean("a\u{1b}[2J\u{9b}b\u{202e}表\rc\r\n"), "a?[2J?b?表?c\r\n");
    }
}
