//! Every output and all wording, over the report alone.

mod comparison_tables;
pub mod csv;
mod findings;
mod github;
pub mod html;
mod junit;
mod language;
mod listed;
pub mod log;
pub mod markdown;
mod notice;
pub mod pages;
mod rewrite_wording;
mod sarif;
mod tables;
pub mod text;
mod units;
mod words;

pub use github::annotations;
pub use junit::junit;
pub use language::Lang;
pub(crate) use language::spaced;
pub use notice::Notices;
pub use sarif::sarif;
use words::Words;

/// Any of the reports as indented JSON.
pub fn json(report: &impl serde::Serialize) -> String {
    log::json(&serde_json::to_string_pretty(report).expect("reports have only string keys")) + "\n"
}

/// A record as one line of JSON.
pub fn json_line(record: &impl serde::Serialize) -> String {
    log::json(&serde_json::to_string(record).expect("records have only string keys")) + "\n"
}
