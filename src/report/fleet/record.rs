//! The lines of `scan --format ndjson`, which a later scan reads back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Fleet, RunSummary};
use crate::report::clean::clean_json;
use crate::report::saved::is_scan;
use crate::report::{SCHEMA_VERSION, SavedError, clean};
use crate::{Lang, Message, say};

/// What a scan made of one export.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "record", rename_all = "snake_case")]
pub enum Record {
    /// A run that was read.
    Run(Box<RunSummary>),
    /// A file that was not.
    Unreadable(Unreadable),
}

/// A file that gave no run.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Unreadable {
    /// The file, as it was named.
    pub path: String,
    /// Why it could not be read.
    pub error: String,
}

#[derive(Serialize)]
struct Line<'a> {
    schema_version: u32,
    #[serde(flatten)]
    record: &'a Record,
}

impl Record {
    /// The record of a file that could not be read, with the reason in one language.
    pub fn unreadable(path: &str, error: &Message, lang: Lang) -> Self {
        Self::Unreadable(Unreadable { path: clean(path), error: clean(error.text(lang)) })
    }

    /// Each line states its version, because lines of many scans get mixed.
    pub fn versioned(&self) -> impl Serialize {
        Line { schema_version: SCHEMA_VERSION, record: self }
    }

    /// The records of earlier scans, in either JSON format; `None` for any other text.
    pub fn all_in(path: &str, text: &str, lang: Lang) -> Option<Vec<Self>> {
        if !is_scan(text) {
            return None;
        }
        let values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
        let whole: Result<Vec<_>, SavedError> = values.map(|value| Self::of(value?)).collect();
        Some(match whole {
            Ok(records) => records.into_iter().flatten().collect(),
            Err(error) if text.lines().any(|line| line == "{") => {
                vec![Self::unreadable(path, &error.message(), lang)]
            }
            Err(_) => Self::line_by_line(path, text, lang),
        })
    }

    /// Damaged lines become one record of their own and cost none of the others.
    fn line_by_line(path: &str, text: &str, lang: Lang) -> Vec<Self> {
        let (mut records, mut first_fault, mut faults) = (Vec::new(), None, 0);
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            match serde_json::from_str(line).map_err(SavedError::from).and_then(Self::of) {
                Ok(found) => records.extend(found),
                Err(error) => {
                    first_fault.get_or_insert((number, error));
                    faults += 1;
                }
            }
        }
        records.extend(first_fault.map(|(number, error): (u64, _)| {
            let lines = match faults - 1 {
                0 => say!("line {number}", "第 {number} 行"),
                more => say!("line {number} and {more} more", "第 {number} 行及另外 {more} 行"),
            };
            let why = match error {
                SavedError::Damaged(_) => say!("not a whole record", "记录不完整"),
                error => error.message(),
            };
            Self::unreadable(path, &lines.colon(&why), lang)
        }));
        records
    }

    fn of(mut value: Value) -> Result<Vec<Self>, SavedError> {
        SavedError::check_version(&value)?;
        clean_json(&mut value);
        if value["record"] != "fleet" {
            return Ok(vec![serde_json::from_value(value)?]);
        }
        let Fleet { jobs, unreadable, .. } = serde_json::from_value(value)?;
        let runs = jobs.into_iter().flat_map(|job| job.runs).map(|run| Self::Run(run.into()));
        Ok(runs.chain(unreadable.into_iter().map(Self::Unreadable)).collect())
    }
}
