//! From a stage to its operator, its key and its place in the SQL. A link is never guessed: where
//! several places fit, all of them are named.

mod graph_position;
mod joins;
mod keys;
mod matcher;
mod operator;
mod sql_operator;
mod tables;

use std::cell::OnceCell;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::matcher::Matcher;
use super::causes::Culprit;
use super::{Cause, Run};
use crate::profile::{JoinKind, OperatorKind, Side, StageIndex};
use crate::sql::{Script, Span, SqlOperatorIndex};

/// What ties a stage to a place in the SQL.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The user said so.
    Given,
    /// The plan's operator and key are those of this place.
    Key,
    /// Only this place has the stage's position in the graph.
    Shape,
}

/// Why a stage has candidates, and not one place in the SQL.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ambiguity {
    /// The export has no keys; its EXPLAIN would add them.
    NoPlan,
    /// The stage runs all of these joins at once, on one key.
    MergedJoins,
    /// The stage's tables are not quite those of the candidates, so it may be inside a view.
    OtherTables,
}

/// Where an operator is, if not in the SQL that was given.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Elsewhere {
    /// The SQL reads and writes other tables than the job did.
    AnotherJob {
        /// The tables that the job wrote.
        writes: Vec<String>,
    },
    /// It is probably inside a view whose definition was not given.
    View {
        /// The names in the SQL that the job does not scan.
        views: Vec<String>,
        /// The tables behind the stage that the SQL does not name.
        tables: Vec<String>,
    },
}

/// What is known of the operator behind a finding, from the profile and the SQL together.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Blame {
    pub kind: Option<OperatorKind>,
    /// The position of the operator in its stage.
    pub operator: Option<usize>,
    /// The position of the shuffle that carries the hot rows.
    pub shuffle: Option<usize>,
    pub key: Option<Vec<String>>,
    /// The plan filters NULL keys out before the shuffle.
    pub nulls_filtered: bool,
    /// The plan or the SQL rules NULL keys out. Not every planner filters them for a join.
    pub nulls_excluded: bool,
    /// A join's kind, and its heavy side: the SQL's if it is linked, otherwise the plan's.
    pub join_kind: Option<JoinKind>,
    pub heavy_side: Option<Side>,
    /// The functions of a window or aggregate; empty where they are not known.
    pub functions: Vec<String>,
    pub ordered: Option<bool>,
    pub rank_limit: Option<u64>,
    /// The tables that feed the hot rows.
    pub tables: Vec<String>,
    /// The operator in the SQL, and what ties the stage to it.
    pub sql_operator: Option<(SqlOperatorIndex, Basis)>,
    /// The places that fit equally well, where there is no single one.
    pub candidates: Vec<SqlOperatorIndex>,
    pub ambiguity: Option<Ambiguity>,
    pub elsewhere: Option<Elsewhere>,
    /// The places that could have turned one row into many.
    pub expansions: Vec<Span>,
    /// Which of the further SQL files holds `sql_operator`, if the job's own does not.
    pub view: Option<usize>,
}

/// What stages are linked to.
#[derive(Default)]
pub struct Linker<'a> {
    /// The query, with its script.
    sql: Option<(&'a Run<'a>, &'a Script)>,
    matcher: OnceCell<Matcher<'a>>,
    /// Stage ids with the SQL operators on the line that the user gave for each.
    pub given: &'a [(String, Vec<SqlOperatorIndex>)],
}

impl<'a> Linker<'a> {
    pub fn new(
        run: &'a Run<'a>,
        script: Option<&'a Script>,
        given: &'a [(String, Vec<SqlOperatorIndex>)],
    ) -> Self {
        Self { sql: script.map(|script| (run, script)), matcher: OnceCell::new(), given }
    }

    /// The same as if the user had linked nothing.
    pub fn without_given(&self) -> Self {
        Self { sql: self.sql, ..Self::default() }
    }

    pub(super) fn blame(&self, run: &Run, stage: StageIndex, cause: Cause) -> Blame {
        self.blame_shuffle(run, stage, cause, operator::heavy_shuffle(run, stage))
    }

    pub(super) fn blame_shuffle(
        &self,
        run: &Run,
        stage: StageIndex,
        cause: Cause,
        shuffle: Option<usize>,
    ) -> Blame {
        let culprit = cause.rule().culprit;
        let mut blame = operator::blame(run, stage, culprit, shuffle);
        let Some((own_run, script)) = self.sql.filter(|_| blame.kind != Some(OperatorKind::Scan))
        else {
            return blame;
        };
        let matcher = self.matcher.get_or_init(|| Matcher::new(own_run, script));
        if culprit == Culprit::Expansion {
            blame.expansions = matcher.expansions(stage);
            blame.kind =
                (!blame.expansions.is_empty()).then_some(OperatorKind::Expand).or(blame.kind);
            return blame;
        }
        if let Some((_, on_line)) = self.given.iter().find(|(id, _)| *id == run.stage(stage).id) {
            for at in sql_operator::likeliest(run, stage, culprit, &blame, script, on_line) {
                sql_operator::adopt(&mut blame, matcher, stage, at, Basis::Given);
            }
            return blame;
        }
        let fit = matcher.fit(stage, culprit, &blame);
        match *fit.places.as_slice() {
            [] => blame.elsewhere = matcher.elsewhere(stage, &blame),
            _ if fit.may_be_hidden => {
                blame.elsewhere = matcher.elsewhere(stage, &blame);
                if blame.elsewhere.is_none() {
                    (blame.candidates, blame.ambiguity) =
                        (fit.places, Some(Ambiguity::OtherTables));
                }
            }
            [only] => sql_operator::adopt(&mut blame, matcher, stage, only, fit.basis),
            _ => {
                let mut shuffles =
                    run.query.stages.iter().flat_map(|stage| &stage.shuffles).peekable();
                let lacks_plan = run.profile.engine.dialect().terms().has_separate_plan
                    && shuffles.peek().is_some()
                    && shuffles.all(|one| one.key.is_none());
                blame.ambiguity = match matcher.runs_together(stage, &fit.places) {
                    true => Some(Ambiguity::MergedJoins),
                    false => lacks_plan.then_some(Ambiguity::NoPlan),
                };
                sql_operator::adopt_what_agrees(&mut blame, script, fit.places);
            }
        }
        blame
    }
}
