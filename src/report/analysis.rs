//! One query on its way into the report.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::clean::Audience;
use super::clues::{Inputs, stage_ref};
use super::figures::Figures;
use super::repeats::Led;
use super::sql_text::SqlText;
use super::{Finding, LinkError, Risk, StageRef};
use crate::diagnose::{
    Diagnosis, Groups, Linker, Membership, QueryLosses, Run, Signature, diagnose, exposures,
};
use crate::profile::Query;
use crate::remedy::Context;
use crate::sql::SqlOperatorIndex;

/// Each remedy costs replays of the whole query, so only this many of a query's findings get theirs.
pub(super) const WORKED_OUT: usize = 20;

pub(super) struct Analysis<'a> {
    pub run: Run<'a>,
    pub diagnoses: Vec<Diagnosis>,
    /// What the diagnoses add to the job's causes.
    pub losses: QueryLosses,
    /// One for each diagnosis that is left once the causes are grouped.
    pub led: Vec<Led>,
    pub figures: Figures,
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
            memberships.push(membership(
                &run,
                diagnosis,
                &linker,
                inputs.rest().map(|rest| &rest.groups),
            ));
            inputs.settle(&mut diagnosis.blame);
            audience.screen(&mut diagnosis.blame);
        }
        let (mut risks, mut protected) = (Vec::new(), Vec::new());
        for mut exposure in exposures(&run, &linker) {
            inputs.settle(&mut exposure.blame);
            audience.screen(&mut exposure.blame);
            let list = if exposure.protected { &mut protected } else { &mut risks };
            list.push(Risk::of(
                &run,
                &exposure,
                inputs.sql_of(&exposure.blame).or(sql),
                inputs.clues.lang,
            ));
        }
        let (losses, figures) = (QueryLosses::of(&run, &diagnoses, memberships), Figures::of(&run));
        Ok(Self { run, diagnoses, losses, led: Vec::new(), figures, risks, protected, own_sql })
    }

    pub fn findings(&self, inputs: &Inputs, audience: Audience) -> Vec<Finding> {
        let run = &self.run;
        let finding = |(at, diagnosis): (usize, &Diagnosis)| {
            let sql = inputs.sql_of(&diagnosis.blame).or(self.own_sql.as_ref());
            let script = sql.map(|sql| &sql.script);
            let sql_path =
                sql.and_then(SqlText::view_file).unwrap_or(inputs.clues.files.diff_path());
            let context = Context {
                run,
                diagnosis,
                script,
                sql_path,
                salt_by: &inputs.clues.salt_by,
                lang: inputs.clues.lang,
                groundwork: Default::default(),
            };
            audience.view(self.led[at].widen(Finding::of(&context, sql, at < WORKED_OUT), run))
        };
        self.diagnoses.iter().enumerate().filter_map(finding).collect()
    }
}

/// A stage that the user linked stays with those that it would be with otherwise. Queries that
/// were summed up had no SQL to go by, so a stage that is like theirs joins them without it too.
fn membership(
    run: &Run,
    diagnosis: &Diagnosis,
    linker: &Linker,
    summed_up: Option<&Groups>,
) -> Membership {
    let is_named = linker.given.iter().any(|(id, _)| *id == run.stage(diagnosis.stage).id);
    let signature_by = |linker: &Linker| {
        let mut relinked = diagnosis.clone();
        relinked.link(run, linker);
        Signature::of(run, &relinked)
    };
    let known = summed_up.and_then(|groups| {
        signature_by(&Linker::default()).filter(|&it| groups.get(Some(it)).is_some())
    });
    let signature = known.or_else(|| match is_named {
        true => signature_by(&linker.without_given()),
        false => Signature::of(run, diagnosis),
    });
    Membership { signature, is_named }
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

/// Stages that the user named, then those on the critical path, each by the time that it loses.
fn costliest_first(
    diagnoses: &mut [Diagnosis],
    run: &Run,
    given: &[(String, Vec<SqlOperatorIndex>)],
) {
    if diagnoses.len() > 1 {
        let critical: HashSet<_> = run.schedule.critical_path().into_iter().collect();
        diagnoses.sort_by_cached_key(|diagnosis| {
            let is_named = given.iter().any(|(id, _)| *id == run.stage(diagnosis.stage).id);
            let lost_ms = (diagnosis.evidence.lost_s.unwrap_or(0.0) * 1e3) as u64;
            Reverse((is_named, critical.contains(&diagnosis.stage), lost_ms))
        });
    }
}
