//! Changing the user's own SQL by position: what the edits of all remedies share.

mod change;
mod clauses;
mod columns;
mod copies;
mod dependencies;
pub(crate) mod editor;
mod hooks;
mod jinja;
pub(crate) mod join;
mod layout;
mod null_guard;
pub(crate) mod placeholder;
mod probe;
mod refusal;
pub(crate) mod salt;
mod session;
mod settings;
mod shared_shuffle;
mod stored_table;
pub(crate) mod subquery_filter;
pub(crate) mod target;
mod unknowns;
mod using;
pub(crate) mod verify;
pub(crate) mod widen;

pub use probe::{branch_of, probe, probe_branches, probe_table, unqualified};
pub use refusal::{ChangedRows, Grade, Refusal, Refused};
pub use salt::{DEFAULT_SALTS, SaltChoice, SaltedFiles, prime_from};

use self::editor::{EditResult, Editor};
use crate::profile::{Side, Version};
use crate::sql::{Script, SqlOperatorIndex, redact};

/// Where a remedy applies, and what the profile knows about that place.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Target {
    /// The version of the engine that runs the script.
    pub version: Option<Version>,
    /// Remedies that only add settings also take an operator that the script does not have.
    pub operator: SqlOperatorIndex,
    /// Then, where the statement starts that they are for; without it, the first query.
    pub statement_start: Option<usize>,
    /// Without it, the preserved side of an outer join or else the left one.
    pub heavy_side: Option<Side>,
    pub salts: u32,
    /// The columns that the user wants hashed into the salt.
    pub salt_by: Vec<String>,
    /// How many values a probe counted for the salt's columns within the hottest key.
    pub salt_values: Option<u64>,
    /// The job ran with adaptive execution turned off.
    pub adaptive_off: bool,
    /// Heaviest first, each with one value for each key column; `None` is NULL.
    pub hot_values: Vec<Vec<Option<String>>>,
    /// SET lines to add, for `aqe_skew_join` and `split_input`.
    pub settings: Vec<(String, String)>,
    /// The settings that the job ran with, as its profile records them.
    pub recorded_settings: std::collections::BTreeMap<String, String>,
    pub small_side_bytes: Option<u64>,
    /// The tables that the plan scans, and those of them that are partitioned.
    pub scanned_tables: Vec<String>,
    pub partitioned_tables: Vec<String>,
    /// dbt sent the statement, so a bare query is a model even without Jinja.
    pub ran_in_dbt: bool,
    /// The language of the comments in a probe, or in a statement that is only shown. Comments that
    /// go into the user's file are always English.
    pub lang: crate::Lang,
}

/// A script with a remedy written into it.
#[derive(Debug, Clone, PartialEq)]
pub struct Rewrite {
    /// The whole script.
    pub sql: String,
    pub grade: Grade,
    pub changed_rows: Option<ChangedRows>,
    pub salt: Option<SaltChoice>,
}

/// The edit before its result is laid out and read again, which takes most of the time.
pub(crate) fn draft<'a>(
    script: &'a Script,
    target: &'a Target,
    edit: fn(&mut Editor) -> EditResult,
) -> EditResult<Editor<'a>> {
    let mut editor = Editor::new(script, target);
    editor.shared_salt = jinja::plainest_salt(script, target, edit).unwrap_or_default();
    edit(&mut editor)?;
    editor.require_changes_intact()?;
    editor.write_hooks();
    if editor.edited(&(0..script.text().len())) == script.text() {
        return Err(Refusal::AlreadyApplied.into());
    }
    Ok(editor)
}

/// Makes an edit in the script. Every byte outside it stays as it was.
pub(crate) fn write(
    script: &Script,
    target: &Target,
    edit: fn(&mut Editor) -> EditResult,
) -> Result<Rewrite, Refused> {
    let mut editor = draft(script, target, edit)?;
    let sql = editor.finished();
    let after = Script::parse(&sql, script.engine());
    editor.require_every_rendering(&after, edit)?;
    // Near text that was not understood, even a SET line can land in the wrong place.
    let problems = after.problems();
    if problems.len() > script.problems().len() {
        return Err(Refusal::NotUnderstood {
            line: script.problems().first().copied().unwrap_or(problems[0]),
        }
        .into());
    }
    let grade = if editor.changed_rows.is_some() { Grade::ChangesRows } else { Grade::SameRows };
    Ok(Rewrite { sql, grade, changed_rows: editor.changed_rows, salt: editor.salt.take() })
}

/// A unified diff that `patch -p1` and `git apply` take. Empty if the texts are equal.
/// A masked line would not apply, so the context stops short of lines with credentials.
pub fn diff(path: &str, before: &str, after: &str) -> String {
    let path = path.trim_start_matches("./").trim_start_matches('/');
    let diff = similar::TextDiff::from_lines(before, after);
    // A tab tells `patch` where a name with spaces ends.
    let end = if path.contains(' ') { "\t" } else { "" };
    let masked = redact(before);
    let is_secret: Vec<bool> = before
        .split_inclusive('\n')
        .zip(masked.split_inclusive('\n'))
        .map(|(line, masked)| line != masked)
        .collect();
    let shows_secret = |radius| {
        let context = diff
            .grouped_ops(radius)
            .into_iter()
            .flatten()
            .filter(|op| op.tag() == similar::DiffTag::Equal);
        context.flat_map(|op| op.old_range()).any(|line| is_secret.get(line) == Some(&true))
    };
    let radius = (1..=3).rev().find(|&radius| !shows_secret(radius)).unwrap_or(0);
    diff.unified_diff()
        .context_radius(radius)
        .header(&format!("a/{path}{end}"), &format!("b/{path}{end}"))
        .to_string()
}
