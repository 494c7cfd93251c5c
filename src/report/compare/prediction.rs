//! Whether the remedy that was applied saved what it promised.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::matching::Pair;
use super::{Note, recognise};
use crate::estimate::Saving;
use crate::remedy::RemedyId;
use crate::report::{Finding, Report};
use crate::sql::Script;
use crate::stats::rounded;

/// Findings past these are too small for a whole job's time to grade their remedy.
const FINDINGS_TRIED: usize = 5;

/// What the user knows of the change between two runs.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Applied {
    /// The remedy that was applied.
    pub remedy: Option<RemedyId>,
    /// The later run's SQL, if its export does not hold it.
    pub sql: Option<String>,
    /// The runs are of one job, even if they do not look it.
    pub is_same_job: bool,
}

impl Applied {
    /// Whoever names the change knows that both runs are of one job.
    pub(super) fn vouches(&self) -> bool {
        self.is_same_job || self.remedy.is_some() || self.sql.is_some()
    }
}

/// What shows which remedy was applied.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum KnownFrom {
    /// The user named it.
    Named,
    /// The later run's SQL has it.
    Sql,
    /// The later run's operators and shuffles have its shape.
    Plan,
}

/// What the remedy that was applied promised, beside what came true.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prediction {
    /// The query of the stage.
    #[serde(default)]
    pub query: String,
    /// The stage's id within its query, in the earlier run.
    pub stage: String,
    /// The remedy that was applied.
    pub remedy: RemedyId,
    /// What shows that it was. Null in comparisons of release 0.1, which took the first remedy.
    #[serde(default)]
    pub known_from: Option<KnownFrom>,
    /// What it should have saved.
    pub saving: Saving,
    /// The time that the later run saved.
    pub saved_s: f64,
    /// The CoreMin of tasks that the later run saved.
    pub saved_core_min: Option<f64>,
    /// The held CoreMin that it saved, where that is paid for.
    #[serde(default)]
    pub saved_held_core_min: Option<f64>,
    /// Whether the time saved is within the predicted range.
    pub in_range: bool,
}

impl Prediction {
    /// Fails with the reason, or without one if the earlier run had no skew to remedy.
    pub(super) fn of(
        before: &Report,
        after: &Report,
        pairs: &[Pair],
        applied: &Applied,
    ) -> Result<Self, Option<Note>> {
        let first = before.skew().next().ok_or(None)?;
        let mut findings = before.skew().take(FINDINGS_TRIED);
        let (finding, (id, known_from)) = match applied.remedy {
            Some(id) => {
                let offering = findings.find(|it| it.offers(id));
                (offering.unwrap_or(first), (id, KnownFrom::Named))
            }
            None => findings
                .find_map(|it| Some((it, recognised(it, before, after, pairs, applied)?)))
                .ok_or(Note::RemedyUnknown)?,
        };
        let remedy = finding.remedies.iter().find(|remedy| remedy.id == id);
        let saving = remedy.and_then(|it| it.saving).ok_or(Note::NotPredicted { remedy: id })?;
        let saved =
            |figure: fn(&Report) -> Option<f64>| Some(rounded(figure(before)? - figure(after)?));
        let saved_s = saved(|run| run.job.wall_s).ok_or(None)?;
        Ok(Self {
            query: finding.place.query.clone(),
            stage: finding.place.stage.clone(),
            remedy: id,
            known_from: Some(known_from),
            saving,
            saved_s,
            saved_core_min: saved(|run| run.job.core_min),
            saved_held_core_min: saved(|run| run.job.held_core_min),
            in_range: (saving.wall_s.low..=saving.wall_s.high).contains(&saved_s),
        })
    }
}

/// The one remedy that the later run has at a finding's place.
fn recognised(
    finding: &Finding,
    before: &Report,
    after: &Report,
    pairs: &[Pair],
    applied: &Applied,
) -> Option<(RemedyId, KnownFrom)> {
    let query = &finding.place.query;
    let mut counterparts: HashSet<&String> = (pairs.iter())
        .filter_map(|&(old, new)| old.filter(|old| old.query == *query).and(new))
        .map(|new| &new.query)
        .collect();
    // A fix can change every stage of its query, so that none of them is paired.
    if counterparts.is_empty() && longest_query(before) == Some(query) {
        counterparts.extend(longest_query(after));
    }
    let exported = || {
        after
            .queries
            .iter()
            .filter(|it| counterparts.contains(&it.id))
            .find_map(|it| it.sql.as_ref())
    };
    let by_sql = || {
        let script = Script::parse(applied.sql.as_ref().or_else(exported)?, after.job.engine);
        recognise::in_sql(finding, &script)
    };
    let old: Vec<_> = before.stages.iter().filter(|it| it.query == *query).collect();
    let new: Vec<_> = after.stages.iter().filter(|it| counterparts.contains(&it.query)).collect();
    let by_plan =
        recognise::in_plan(finding, before.job.engine, &old, &new).filter(|&id| finding.offers(id));
    by_plan.map(|id| (id, KnownFrom::Plan)).or_else(|| Some((by_sql()?, KnownFrom::Sql)))
}

fn longest_query(report: &Report) -> Option<&String> {
    let timed = report.queries.iter().filter_map(|query| Some((query.wall_s?, &query.id)));
    Some(timed.max_by(|a, b| a.0.total_cmp(&b.0))?.1)
}
