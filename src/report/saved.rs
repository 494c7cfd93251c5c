//! Reports that were saved as JSON.

use memchr::memmem;
use serde_json::Value;

use super::clean::clean_json;
use super::{Report, SCHEMA_VERSION};
use crate::{Message, say};

/// Why a saved report cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.message())]
pub enum SavedError {
    /// It is not whole.
    Damaged(#[from] serde_json::Error),
    /// It has this schema version, which is later than ours.
    Newer(u64),
    /// It is the JSON of a command other than `analyze`.
    OtherCommand,
}

impl SavedError {
    /// What is wrong, in every language.
    pub fn message(&self) -> Message {
        match self {
            Self::Damaged(why) => {
                say!("this saved report is damaged: {why}", "这份保存的报告已损坏（{why}）")
            }
            Self::Newer(version) => say!(
                "this report has schema version {version}, and this unskew reads up to {SCHEMA_VERSION}: upgrade unskew",
                "这份报告的格式版本是 {version}，当前的 unskew 最高支持 {SCHEMA_VERSION}，请升级 unskew"
            ),
            Self::OtherCommand => say!(
                "this is the JSON of another unskew command; save a report with `unskew analyze --format json`",
                "这是 unskew 其他命令输出的 JSON；请用 `unskew analyze --format json` 保存报告"
            ),
        }
    }

    pub(super) fn check_version(saved: &Value) -> Result<(), Self> {
        match saved["schema_version"].as_u64() {
            Some(version) if version > SCHEMA_VERSION.into() => Err(Self::Newer(version)),
            _ => Ok(()),
        }
    }
}

fn is_ours(text: &str) -> bool {
    text.trim_start().starts_with('{')
        && memmem::find(text.as_bytes(), b"\"schema_version\"").is_some()
}

/// Only the output of `scan` has this key. Within a string its quotes would be escaped.
pub(super) fn is_scan(text: &str) -> bool {
    is_ours(text) && text.contains("\"record\":")
}

impl Report {
    /// `None` for text that is not a saved report.
    pub fn from_json(text: &str) -> Option<Result<Self, SavedError>> {
        is_ours(text).then(|| {
            if is_scan(text) {
                return Err(SavedError::OtherCommand);
            }
            let mut value: Value = serde_json::from_str(text)?;
            SavedError::check_version(&value)?;
            value.get("job").ok_or(SavedError::OtherCommand)?;
            clean_json(&mut value);
            Ok(serde_json::from_value(value)?)
        })
    }
}
