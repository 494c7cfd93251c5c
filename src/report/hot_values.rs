//! Keeps the hot values, which are often phone numbers or accounts, out of a report that others read.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Finding, Report};
use crate::diagnose::Observation;
use crate::edit::placeholder::is_placeholder;
use crate::sql::names_secret;

/// What stands for a hot value that is not shown. It does not give the length away.
pub const MASKED_VALUE: &str = "***";

/// Shorter text occurs by chance, so it counts as a value only in quotes or in a comparison.
const LEAST_TELLING_BYTES: usize = 4;

/// Fields that name a part of the run, which may be spelt like a value.
const NAMING_FIELDS: [&str; 3] = ["query", "stage", "id"];

impl Report {
    /// Masks every hot value but NULL and its placeholders, also in SQL and diffs. A diff that held
    /// one no longer applies; [`fix`](crate::fix) gives the real one.
    pub fn mask_values(&mut self) {
        self.mask_values_of(|_| true);
    }

    /// The values of a key such as `session_token` are credentials.
    pub(super) fn mask_secret_values(&mut self) {
        self.mask_values_of(|finding| {
            finding.place.key.iter().flatten().any(|key| names_secret(key))
        });
    }

    fn mask_values_of(&mut self, is_private: impl Fn(&Finding) -> bool) {
        let findings = self.findings.iter_mut().filter(|finding| is_private(finding));
        let observations = findings.flat_map(|finding| &mut finding.evidence.observations);
        let counted = observations.flat_map(|observation| match observation {
            Observation::HotValues { heaviest } => heaviest.as_mut_slice(),
            _ => &mut [],
        });
        let values = counted.flat_map(|hot| hot.values.iter_mut().flatten());
        let mut spellings = Vec::new();
        for value in values.filter(|value| !is_placeholder(value)) {
            let value = std::mem::replace(value, MASKED_VALUE.to_owned());
            let literal = self.job.engine.dialect().string(&value);
            let escaped = literal.split_once('\'').and_then(|(_, rest)| rest.strip_suffix('\''));
            spellings.extend(escaped.map(str::to_owned));
            spellings.extend([value.replace('\'', "''"), value.replace('"', "\\\""), value]);
        }
        if spellings.is_empty() {
            return;
        }
        // One value may hold another.
        spellings.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        spellings.dedup();
        let remedies = self.findings.iter_mut().flat_map(|finding| &mut finding.remedies);
        for fixed in remedies.filter_map(|remedy| remedy.fixed_sql.as_mut()) {
            let mut masked = fixed.text.clone();
            mask_text(&mut masked, &spellings);
            fixed.is_masked |= masked != fixed.text;
        }
        mask_records(&mut self.findings, &spellings);
        mask_records(&mut self.risks, &spellings);
        mask_records(&mut self.protected, &spellings);
        mask_records(&mut self.warnings, &spellings);
        mask_records(&mut self.queries, &spellings);
        mask_records(&mut self.stages, &spellings);
        self.job.name.iter_mut().for_each(|name| mask_text(name, &spellings));
    }
}

fn mask_records<T: Serialize + DeserializeOwned>(records: &mut Vec<T>, spellings: &[String]) {
    let masked = |record: &T| {
        let mut value = serde_json::to_value(record).ok()?;
        mask_json(&mut value, spellings);
        serde_json::from_value(value).ok()
    };
    *records = records.iter().filter_map(masked).collect();
}

fn mask_json(value: &mut Value, spellings: &[String]) {
    match value {
        Value::String(text) => mask_text(text, spellings),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_json(item, spellings)),
        Value::Object(fields) => (fields.iter_mut())
            .filter(|(name, _)| !NAMING_FIELDS.contains(&name.as_str()))
            .for_each(|(_, field)| mask_json(field, spellings)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn mask_text(text: &mut String, spellings: &[String]) {
    for spelling in spellings {
        let (mut masked, mut copied) = (String::new(), 0);
        for (at, _) in text.match_indices(spelling) {
            if is_value(&text[..at], spelling, &text[at + spelling.len()..]) {
                masked.extend([&text[copied..at], MASKED_VALUE]);
                copied = at + spelling.len();
            }
        }
        if copied > 0 {
            *text = masked + &text[copied..];
        }
    }
}

/// Whether `found` is the value here, and not a name or a part of another number.
fn is_value(before: &str, found: &str, after: &str) -> bool {
    let is_quoted =
        ['\'', '"'].iter().any(|&quote| before.ends_with(quote) && after.starts_with(quote));
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_name = found.chars().all(in_word) && !found.starts_with(|c: char| c.is_ascii_digit());
    // SQL may give a number its type, as in `7L`.
    let stands_alone =
        !before.ends_with(in_word) && !after.trim_start_matches('L').starts_with(in_word);
    let is_compared = || {
        let lead = before.trim_end_matches(|c: char| c.is_ascii_digit() || " ,(".contains(c));
        lead.ends_with('=') || lead.ends_with(" in") || lead.ends_with(" IN")
    };
    is_quoted || (stands_alone && !is_name && (found.len() >= LEAST_TELLING_BYTES || is_compared()))
}
