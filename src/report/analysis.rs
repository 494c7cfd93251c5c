//! One query on its way into the report.

use std::cmp::Reverse;

use super::clean::{Audience, clean};
use super::clues::{Inputs, stage_ref};
use super::repeats::Led;
use super::sql_text::SqlText;
use super::{Finding, LinkError, QueryReport, Risk, StageRef, StageReport};
use crate::diagnose::{Diagnosis, Linker, Membership, Run, Signature, diagnose, exposures};
use crate::profile::Query;
use crate::remedy::Context;
use crate::sql::SqlOperatorIndex;
use crate::stats::{rounded, smallest, total};

/// Each remedy costs replays of the whole query, so only this many of a query's findings get theirs.
pub(super) const WORKED_OUT: usize = 20;

pub(super) struct Analysis<'a> {
    pub run: Run<'a>,
    pub diagnoses: Vec<Diagnosis>,
    /// One for each diagnosis, until the job's causes are grouped.
    pub memberships: Vec<Membership>,
    /// One for each diagnosis that is left after that.
    pub led: Vec<Led>,
    pub summary: QueryReport,
    pub stages: Vec<StageReport>,
    pub risks: Vec<Risk>,
    pub protected: Vec<Risk>,
    /// The query's text from the export, where the user gave none.
    own_sql: Option<SqlText>,
}

impl<'a> Analysis<'a> {
    pub fn of(inputs: &'a Inputs, query: &'a Query, audience: Audience) -> Result<Self, LinkError> {
        let run = Run::of(&inputs.profile, query);
        let mut diagnoses = diagnose(&run);
        let links = links_of(inputs, query);
        // A server's log holds thousands of statements, of which few need reading.
        let needs_sql = || {
            !(diagnoses.is_empty()
                && links.is_empty()
                && exposures(&run, &Linker::default()).is_empty())
        };
        let own_sql = (query.sql.as_ref().filter(|_| inputs.sql.is_none() && needs_sql()))
            .map(|text| inputs.parse(text, std::slice::from_ref(query)));
        let sql = inputs.whole_sql().or(own_sql.as_ref());
        let script = sql.map(|sql| &sql.script);
        let given = (links.into_iter())
            .map(|(stage, line)| Ok((stage.to_owned(), operators_at(sql, line)?)))
            .collect::<Result<Vec<_>, LinkError>>()?;
        let linker = Linker::new(&run, script, &given);
        let without_sql = Linker::default();
        costliest_first(&mut diagnoses, &run, linker.given);
        let mut memberships = Vec::new();
        for (at, diagnosis) in diagnoses.iter_mut().enumerate() {
            diagnosis.link(&run, if at < WORKED_OUT { &linker } else { &without_sql });
            memberships.push(membership(&run, diagnosis, &linker));
            inputs.settle(&mut diagnosis.blame);
            audience.screen(&mut diagnosis.blame);
        }
        let (mut risks, mut protected) = (Vec::new(), Vec::new());
        for mut exposure in exposures(&run, &linker) {
            inputs.settle(&mut exposure.blame);
            audience.screen(&mut exposure.blame);
            let list = if exposure.protected { &mut protected } else { &mut risks };
            list.push(Risk::of(&run, &exposure, inputs.sql_of(&exposure.blame).or(sql)));
        }
        let (summary, stages) = figures(&run);
        Ok(Self {
            run,
            diagnoses,
            memberships,
            led: Vec::new(),
            summary,
            stages,
            risks,
            protected,
            own_sql,
        })
    }

    pub fn findings(&self, inputs: &Inputs, audience: Audience) -> Vec<Finding> {
        let run = &self.run;
        let finding = |(at, diagnosis): (usize, &Diagnosis)| {
            let sql = inputs.sql_of(&diagnosis.blame).or(self.own_sql.as_ref());
            let script = sql.map(|sql| &sql.script);
            let sql_path =
                sql.and_then(SqlText::view_file).unwrap_or(inputs.clues.files.diff_path());
            let context =
                Context { run, diagnosis, script, sql_path, salt_by: &inputs.clues.salt_by };
            audience.view(self.led[at].widen(Finding::of(&context, sql, at < WORKED_OUT), run))
        };
        self.diagnoses.iter().enumerate().filter_map(finding).collect()
    }
}

/// A stage that the user linked stays with those that it would be with otherwise.
fn membership(run: &Run, diagnosis: &Diagnosis, linker: &Linker) -> Membership {
    let is_named = linker.given.iter().any(|(id, _)| *id == run.stage(diagnosis.stage).id);
    let unnamed = is_named.then(|| {
        let mut unnamed = diagnosis.clone();
        unnamed.link(run, &linker.without_given());
        unnamed
    });
    Membership { signature: Signature::of(run, unnamed.as_ref().unwrap_or(diagnosis)), is_named }
}

/// The ids of this query's stages that the user linked, each with its line.
fn links_of<'a>(inputs: &Inputs, query: &'a Query) -> Vec<(&'a str, usize)> {
    let own = |(linked, line): &(StageRef, usize)| {
        let stage = query.stages.iter().find(|stage| stage_ref(query, &stage.id) == *linked)?;
        Some((stage.id.as_str(), *line))
    };
    inputs.links.iter().filter_map(own).collect()
}

fn operators_at(sql: Option<&SqlText>, line: usize) -> Result<Vec<SqlOperatorIndex>, LinkError> {
    let operators = sql.ok_or(LinkError::NoSql)?.operators_at(line);
    operators.first().ok_or(LinkError::NoOperator(line))?;
    Ok(operators)
}

/// The query's start on its tasks' clock.
pub(super) fn origin_s(run: &Run) -> f64 {
    let starts = run.stage_indexes().filter_map(|index| run.work(index).start_s());
    smallest(starts.chain(run.query.start_s)).unwrap_or(0.0)
}

fn figures(run: &Run) -> (QueryReport, Vec<StageReport>) {
    let origin_s = origin_s(run);
    let mut stages: Vec<StageReport> =
        run.stage_indexes().map(|index| StageReport::of(run, index, origin_s)).collect();
    let is_timed = run.stage_indexes().any(|index| run.work(index).is_timed());
    run.schedule.critical_path().into_iter().for_each(|index| stages[index.0].critical = is_timed);
    let sum = |cost: fn(&StageReport) -> Option<f64>| total(stages.iter().filter_map(cost));
    let summary = QueryReport {
        id: clean(&run.query.id),
        name: run.query.name.as_deref().map(clean),
        wall_s: run.wall_s.map(rounded),
        replayed_s: is_timed.then(|| rounded(run.schedule.replay())),
        core_min: run.query.core_min.or(sum(|stage| stage.core_min)).map(rounded),
        gb_min: run.query.gb_min.or(sum(|stage| stage.gb_min)).map(rounded),
        slots: run.parallel_tasks(),
        held_cores: run.held_cores(),
        sql: run.query.sql.as_deref().filter(|_| !run.profile.is_session_log).map(clean),
        has_sql: run.query.sql.is_some(),
    };
    (summary, stages)
}

/// Stages that the user named, then those on the critical path, each by the time that it loses.
fn costliest_first(
    diagnoses: &mut [Diagnosis],
    run: &Run,
    given: &[(String, Vec<SqlOperatorIndex>)],
) {
    if diagnoses.len() > 1 {
        let critical = run.schedule.critical_path();
        diagnoses.sort_by_cached_key(|diagnosis| {
            let is_named = given.iter().any(|(id, _)| *id == run.stage(diagnosis.stage).id);
            let lost_ms = (diagnosis.evidence.lost_s.unwrap_or(0.0) * 1e3) as u64;
            Reverse((is_named, critical.contains(&diagnosis.stage), lost_ms))
        });
    }
}
