//! A profile with what the user knows beside it, ready to be analysed.

use std::borrow::Cow;

use super::clean::clean;
use super::digest::Rest;
use super::sql_text::SqlText;
use super::views::{SqlFile, Views};
use super::{Files, Place, StageError, StageRef};
use crate::diagnose::{Blame, Run, diagnose};
use crate::profile::{Engine, KeyCounts, Profile, Query};
use crate::sql::Schema;
use crate::{Lang, Message, say};

/// What the user knows beside the profile. All of it is optional.
#[derive(Debug, Clone, Default)]
pub struct Clues {
    /// The job's script.
    pub sql: Option<String>,
    /// Further files, which may define the views that the script reads.
    pub views: Vec<SqlFile>,
    /// Scripts of CREATE TABLE statements, for the columns of the tables that the job reads.
    pub schema: Vec<String>,
    /// The job's EXPLAIN, for operators and keys that the profile lacks.
    pub plan: Option<Profile>,
    /// The result of a probe.
    pub keys: Option<KeyCounts>,
    /// Stages, named `QUERY/STAGE` or `STAGE`, with the line of the SQL that each runs.
    pub links: Vec<(String, usize)>,
    /// The columns to hash into a salt. If there are none, they are chosen from the SQL.
    pub salt_by: Vec<String>,
    /// What the inputs are called, for diffs and for the commands that a report suggests.
    pub files: Files,
    /// The language of the comments and blanks in templates, PySpark code and probes. An edit of the
    /// user's SQL is the same in every language.
    pub lang: Lang,
}

impl Clues {
    pub(super) fn declared_schema(&self, engine: Engine) -> Schema {
        // A file may end in a comment, or without a semicolon.
        Schema::parse(&self.schema.join("\n;\n"), engine)
    }
}

/// Why one of [`Clues::links`] ties no stage to the SQL.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message())]
pub enum LinkError {
    /// It does not name one stage.
    Stage(#[from] StageError),
    /// Nothing on this line brings rows together.
    NoOperator(usize),
    /// Neither the clues nor the export have the query's text.
    NoSql,
}

impl LinkError {
    /// What is wrong, in every language.
    pub fn message(&self) -> Message {
        match self {
            Self::Stage(error) => error.message(),
            Self::NoOperator(line) => say!(
                "line {line} of the SQL has no window, join, GROUP BY, ORDER BY or write",
                "SQL 第 {line} 行没有窗口函数、JOIN、GROUP BY、ORDER BY 或写入"
            ),
            Self::NoSql => {
                say!("a link needs the SQL: pass `--sql`", "要指定行号，请同时用 `--sql` 传入 SQL")
            }
        }
    }
}

/// The inputs of one command, with the plan adopted, the SQL parsed and the links resolved.
pub(super) struct Inputs<'a> {
    pub profile: Cow<'a, Profile>,
    pub clues: &'a Clues,
    /// What the user's DDL declares.
    schema: Schema,
    pub sql: Option<SqlText>,
    pub views: Option<Views>,
    /// The first link of a stage counts.
    pub links: Vec<(StageRef, usize)>,
    pub plan_fits: bool,
}

impl<'a> Inputs<'a> {
    /// `engine` overrides the profile's own.
    pub fn of(
        profile: &'a Profile,
        clues: &'a Clues,
        engine: Option<Engine>,
    ) -> Result<Self, LinkError> {
        let mut profile = Cow::Borrowed(profile);
        if let Some(engine) = engine.filter(|&engine| engine != profile.engine) {
            profile.to_mut().engine = engine;
        }
        let plan_fits = clues.plan.as_ref().is_none_or(|plan| profile.to_mut().adopt_plan(plan));
        let links = (clues.links.iter())
            .map(|(name, line)| Ok((stage_named(&profile, name)?, *line)))
            .collect::<Result<_, StageError>>()?;
        let schema = clues.declared_schema(profile.engine);
        let mut inputs = Self { profile, clues, schema, sql: None, views: None, links, plan_fits };
        inputs.sql = clues.sql.as_ref().map(|text| inputs.parse(text, &inputs.profile.queries));
        let queries = &inputs.profile.queries;
        inputs.views = (inputs.sql.as_ref().filter(|_| !clues.views.is_empty())).and_then(|job| {
            Views::of(job, &clues.views, queries, |text| inputs.parse(text, queries))
        });
        Ok(inputs)
    }

    /// What is left of the queries that are not in the profile.
    pub fn rest(&self) -> Option<&Rest> {
        self.profile.summed_up.get()
    }

    /// The user's script with its views, to which stages are linked.
    pub fn whole_sql(&self) -> Option<&SqlText> {
        self.views.as_ref().map(|views| &views.whole).or(self.sql.as_ref())
    }

    /// Points a linked operator at the file that holds it.
    pub fn settle(&self, blame: &mut Blame) {
        if let Some((views, job)) = self.views.as_ref().zip(self.sql.as_ref()) {
            views.settle(job, blame);
        }
    }

    /// The user's script that a settled blame points into.
    pub fn sql_of(&self, blame: &Blame) -> Option<&SqlText> {
        let job = self.sql.as_ref()?;
        Some(self.views.as_ref().map_or(job, |views| views.sql_of(job, blame)))
    }

    /// The user's file that holds a place.
    pub fn sql_at(&self, place: &Place) -> Option<&SqlText> {
        match place.view() {
            Some(view) => self.views.as_ref()?.file(&view.file),
            None => self.sql.as_ref(),
        }
    }

    /// The text of a place's query as the export has it, parsed as it was for the report.
    pub fn exported_sql(&self, place: &Place) -> Option<SqlText> {
        let id = place.stage_ref().query;
        let query = self.profile.queries.iter().find(|query| clean(&query.id) == id)?;
        Some(self.parse(query.sql.as_ref()?, std::slice::from_ref(query)))
    }

    /// Parses the text of these queries, with the columns that the user's DDL and their plans give.
    pub fn parse(&self, text: &str, queries: &[Query]) -> SqlText {
        let mut schema = Cow::Borrowed(&self.schema);
        for scanned in queries.iter().flat_map(|query| &query.columns) {
            let columns = scanned.columns.iter().map(|(name, kind)| (name.as_str(), kind.as_str()));
            // A plan lists only the columns that it reads.
            schema.to_mut().add_table(&scanned.table, columns, false);
        }
        SqlText::parse(text, self.profile.engine, &schema)
    }
}

/// A stage as a report names it.
pub(super) fn stage_ref(query: &Query, stage_id: &str) -> StageRef {
    StageRef { query: clean(&query.id), stage: clean(stage_id) }
}

fn stage_named(profile: &Profile, name: &str) -> Result<StageRef, StageError> {
    let stages = (profile.queries.iter())
        .flat_map(|query| query.stages.iter().map(|stage| stage_ref(query, &stage.id)));
    let found: Vec<StageRef> = (profile.queries.iter())
        .filter(|query| query.stages.iter().any(|stage| stage.id.eq_ignore_ascii_case(name)))
        .flat_map(|query| {
            let diagnoses = diagnose(&Run::of(profile, query)).into_iter();
            diagnoses
                .filter(|diagnosis| diagnosis.cause.is_skew())
                .map(|diagnosis| stage_ref(query, &query.stage(diagnosis.stage).id))
        })
        .collect();
    StageRef::resolve(name, stages, |stage| found.contains(stage))
}
