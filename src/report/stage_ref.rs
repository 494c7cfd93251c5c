//! Naming a stage. Stage ids repeat between the queries of one export.

use std::fmt::{self, Display};

use crate::{Message, say};
use serde::Serialize;

/// A stage with its query. It prints as `QUERY/STAGE`, the name that selects it anywhere.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct StageRef {
    /// The query's id.
    pub query: String,
    /// The stage's id within that query.
    pub stage: String,
}

/// Why a name does not select one stage.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message())]
pub enum StageError {
    /// No query has a stage of this name.
    Unknown(String),
    /// Several queries have it.
    Ambiguous {
        /// The name as it was given.
        name: String,
        /// The stages that it could mean.
        choices: Vec<StageRef>,
    },
}

impl StageError {
    /// What is wrong, in every language.
    pub fn message(&self) -> Message {
        match self {
            Self::Unknown(name) => {
                say!(
                    "the profile has no stage `{name}`",
                    "导出中没有 `{name}`，请核对 Task、Stage 或 slice 的名称"
                )
            }
            Self::Ambiguous { name, choices } => say!(
                "several queries have a stage `{name}`; name one of {choices}",
                "多个查询都有 `{name}`，请指定其中之一：{choices}",
                choices = StageRef::list(choices)
            ),
        }
    }
}

/// A longer list would not be read; the report has the others.
const MOST_LISTED: usize = 12;

impl StageRef {
    pub(crate) fn new(query: &str, stage: &str) -> Self {
        Self { query: query.to_owned(), stage: stage.to_owned() }
    }

    /// Those of `stages` that `name` could mean. Ids may hold slashes, so the name is never split.
    pub(super) fn named(name: &str, stages: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let fit = |stage: &Self| {
            let whole = stage.to_string();
            let exact = [whole == name, stage.stage == name];
            let loose = [&whole, &stage.stage].map(|own| own.eq_ignore_ascii_case(name));
            exact.into_iter().chain(loose).position(|fits| fits)
        };
        let fitting: Vec<_> =
            stages.into_iter().filter_map(|stage| Some((fit(&stage)?, stage))).collect();
        let best = fitting.iter().map(|&(fit, _)| fit).min();
        fitting.into_iter().filter(|&(fit, _)| Some(fit) == best).map(|(_, stage)| stage).collect()
    }

    /// The one stage of this name, or else the one of this name that has a finding.
    pub(super) fn resolve(
        name: &str,
        stages: impl IntoIterator<Item = Self>,
        has_finding: impl Fn(&Self) -> bool,
    ) -> Result<Self, StageError> {
        let mut choices = Self::named(name, stages);
        if choices.len() > 1 {
            let found: Vec<_> =
                choices.iter().filter(|stage| has_finding(stage)).cloned().collect();
            if !found.is_empty() {
                choices = found;
            }
        }
        match choices.len() {
            0 => Err(StageError::Unknown(name.to_owned())),
            1 => Ok(choices.remove(0)),
            _ => Err(StageError::Ambiguous { name: name.to_owned(), choices }),
        }
    }

    pub(crate) fn list(stages: &[Self]) -> String {
        let names: Vec<_> = stages.iter().take(MOST_LISTED).map(Self::to_string).collect();
        names.join(", ") + if stages.len() > MOST_LISTED { ", …" } else { "" }
    }
}

impl Display for StageRef {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.query.as_str() {
            "" => out.write_str(&self.stage),
            query => write!(out, "{query}/{}", self.stage),
        }
    }
}
