//! What odpscmd and DataWorks print around a Summary.

use std::collections::BTreeMap;

use super::names;
use crate::profile::Failure;

/// Every statement gets a copy. MaxCompute has some thirty flags that bear on skew.
const MAX_SETTINGS: usize = 100;

/// The line without padding, and without DataWorks' `2025-01-15 02:00:00 INFO `.
pub fn unprefixed(line: &str) -> &str {
    let line = line.trim();
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit() || "-/:., ".contains(c));
    let is_dated = line.len() - rest.len() >= "2025-01-15 02:00:00 ".len();
    rest.strip_prefix("INFO").filter(|_| is_dated).map_or(line, str::trim_start)
}

/// Whether the text has `R2_1_job0:1/1046/1047[99%]`.
pub fn is_progress(text: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), "_job").any(|at| {
        let rest = &text[at + "_job".len()..];
        let counts =
            rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '_').strip_prefix(':');
        let after =
            |counts: &str| counts.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('/');
        counts.is_some_and(after)
    })
}

/// The last `FAILED: ODPS-0010000:…`, with which odpscmd ends a statement that failed.
pub fn failure(text: &str) -> Option<Failure> {
    let mut went_on = false;
    text.lines().rev().map(unprefixed).find_map(|line| {
        went_on |= line.starts_with("ID = ");
        let reason = line.strip_prefix("FAILED:")?.trim();
        Some(Failure { reason: Some(reason.to_owned()), went_on })
    })
}

/// What was typed at the prompt since the last statement was submitted.
#[derive(Default)]
pub struct Typed {
    sql: String,
    settings: BTreeMap<String, String>,
}

impl Typed {
    /// Takes the line if it follows a prompt: `odps@ project>`, or `>` where a statement goes on.
    pub fn takes(&mut self, line: &str) -> bool {
        let open = !self.sql.is_empty() && !self.sql.ends_with(';');
        let (prompt, typed) = line.split_once('>').unwrap_or(("-", line));
        if prompt.starts_with("odps@") || prompt.starts_with("odps:") {
            self.sql = typed.trim().to_owned();
        } else if open && prompt.is_empty() {
            self.sql.push('\n');
            self.sql.push_str(typed);
        } else {
            self.note_setting(line);
            return false;
        }
        self.note_setting(typed.trim());
        true
    }

    fn note_setting(&mut self, command: &str) {
        let assignment =
            command.split_at_checked(4).filter(|(set, _)| set.eq_ignore_ascii_case("set "));
        if let Some((name, value)) = assignment.and_then(|(_, rest)| rest.split_once('='))
            && names::is_skew_setting(name.trim())
            && self.settings.len() < MAX_SETTINGS
        {
            let value = value.split(';').next().unwrap_or(value);
            self.settings.insert(name.trim().to_owned(), value.trim().to_owned());
        }
    }

    /// The query that was typed last, if it is whole, and the flags in force.
    pub fn submit(&mut self) -> (Option<String>, BTreeMap<String, String>) {
        let sql = std::mem::take(&mut self.sql);
        let verb = sql.split(|c: char| !c.is_alphabetic()).next().unwrap_or("").to_lowercase();
        let is_query = ["select", "insert", "with", "from", "create"].contains(&verb.as_str());
        ((is_query && sql.ends_with(';')).then_some(sql), self.settings.clone())
    }
}
