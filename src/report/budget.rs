//! What `check` allows: the contents of `unskew.toml`.

use serde::{Deserialize, Serialize};

use super::{Finding, Report, StageRef};
use crate::diagnose::Cause;
use crate::sql::same_expression;
use crate::{Message, say};

/// The budgets and accepted findings of a check.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    /// The limits.
    pub budget: Budget,
    /// Findings that do not fail the check.
    pub accept: Vec<Accepted>,
}

/// With neither `max_lost_s` nor `max_ratio`, every skew finding is a breach.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Budget {
    /// Allow skew that costs its stage at most this long.
    pub max_lost_s: Option<f64>,
    /// Allow skew whose slowest task takes at most this many times the typical one.
    pub max_ratio: Option<f64>,
    /// Fail if the job takes longer.
    pub max_wall_s: Option<f64>,
    /// Fail if the job costs more.
    pub max_core_min: Option<f64>,
}

impl Budget {
    /// Whether skew within some limit passes.
    pub(super) fn allows_skew(self) -> bool {
        self.max_lost_s.or(self.max_ratio).is_some()
    }
}

/// Findings that match every field given here do not fail the check.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accepted {
    /// The job's name, in any letter case.
    pub job: Option<String>,
    /// The stage, as `QUERY/STAGE` or `STAGE`.
    pub stage: Option<String>,
    /// Why the stage is slow.
    pub cause: Option<Cause>,
    /// One of the key's expressions.
    pub key: Option<String>,
    /// Why the finding may stay.
    pub reason: String,
}

/// What is wrong with [`Settings`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message())]
pub enum SettingsError {
    /// This budget is negative, infinite or not a number.
    BadLimit(&'static str),
    /// An accepted finding has an empty reason.
    NoReason,
    /// An accepted finding would match every finding.
    NothingToMatch,
}

impl SettingsError {
    /// What is wrong, in every language.
    pub fn message(&self) -> Message {
        match self {
            Self::BadLimit(name) => say!(
                "`{name}` must be a number that is not negative",
                "`{name}` 必须是不小于 0 的数"
            ),
            Self::NoReason => say!(
                "an accepted finding needs a reason",
                "要放行（accept）一个问题，必须写明原因（reason）"
            ),
            Self::NothingToMatch => say!(
                "an accepted finding needs a `job`, `stage`, `cause` or `key` to match",
                "要放行（accept）一个问题，必须用 `job`、`stage`、`cause` 或 `key` 指明是哪一个"
            ),
        }
    }
}

impl Settings {
    /// Adds the command line's settings, which win.
    pub fn overridden(mut self, budget: Budget, accept: Vec<Accepted>) -> Self {
        let own = self.budget;
        self.budget = Budget {
            max_lost_s: budget.max_lost_s.or(own.max_lost_s),
            max_ratio: budget.max_ratio.or(own.max_ratio),
            max_wall_s: budget.max_wall_s.or(own.max_wall_s),
            max_core_min: budget.max_core_min.or(own.max_core_min),
        };
        self.accept.extend(accept);
        self
    }

    pub(super) fn validate(&self) -> Result<(), SettingsError> {
        for (name, limit) in [
            ("max_lost_s", self.budget.max_lost_s),
            ("max_ratio", self.budget.max_ratio),
            ("max_wall_s", self.budget.max_wall_s),
            ("max_core_min", self.budget.max_core_min),
        ] {
            if limit.is_some_and(|limit| !(limit.is_finite() && limit >= 0.0)) {
                return Err(SettingsError::BadLimit(name));
            }
        }
        for accepted in &self.accept {
            if accepted.reason.trim().is_empty() {
                return Err(SettingsError::NoReason);
            }
            if *accepted == (Accepted { reason: accepted.reason.clone(), ..Accepted::default() }) {
                return Err(SettingsError::NothingToMatch);
            }
        }
        Ok(())
    }
}

impl Accepted {
    /// Accepts the findings of a cause, or else of a stage, of this name.
    pub fn named(name: &str, reason: &str) -> Self {
        let cause = Cause::ALL.into_iter().find(|cause| cause.name().eq_ignore_ascii_case(name));
        let stage = cause.is_none().then(|| name.to_owned());
        Self { cause, stage, reason: reason.to_owned(), ..Self::default() }
    }

    /// The stages whose skew this matches. A bare stage id may match in several queries.
    pub(super) fn stages(&self, report: &Report) -> Vec<StageRef> {
        let is_this_job = self.job.as_ref().is_none_or(|wanted| {
            report.job.name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(wanted))
        });
        let matches = |finding: &&Finding| {
            let has_key = |wanted: &String| {
                finding.place.key.iter().flatten().any(|key| same_expression(key, wanted))
            };
            is_this_job
                && self.cause.is_none_or(|cause| cause == finding.cause)
                && self.key.as_ref().is_none_or(has_key)
        };
        let stages = report.skew().filter(matches).map(|finding| finding.place.stage_ref());
        match &self.stage {
            Some(name) => StageRef::named(name, stages),
            None => stages.collect(),
        }
    }
}
