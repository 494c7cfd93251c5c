//! What `unskew fetch` saves beside each detail: the task as it was submitted, and how it stands.

use std::collections::BTreeMap;

use super::facts::Statement;
use super::names;
use super::tree::Json;

/// Adds what `task` says to the statements that were found inside it, if it is such a record.
pub fn describe(task: &Json, statements: &mut [Statement]) {
    let Some(name) = task.get("odpstask").text() else { return };
    let status = task.get("status").text().unwrap_or_default();
    for statement in statements {
        statement.task = Some(name.to_owned());
        statement.fetched_as = task.get("run").text().map(str::to_owned);
        statement.sql = task.get("query").text().map(str::to_owned).or(statement.sql.take());
        statement.failed |= ["Failed", "Cancelled"].contains(&status);
        statement.running |= ["Waiting", "Running", "Suspended"].contains(&status);
        note_skew_settings(task.get("settings"), &mut statement.settings);
    }
}

pub fn note_skew_settings(json: &Json, settings: &mut BTreeMap<String, String>) {
    json.walk(&mut |key, value| {
        if names::is_skew_setting(key) {
            let value = value.text().map(str::to_owned).or(value.number().map(|n| n.to_string()));
            settings.extend(value.map(|value| (key.to_owned(), value)));
        }
    });
}
