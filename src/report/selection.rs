//! What `fix` and `probe` work on: a finding of a profile, or a line of SQL.

use super::clean::Audience;
use super::clues::Inputs;
use super::{Clues, Finding, LinkError, Place, Position, Report, StageError, StageRef};
use crate::diagnose::{Cause, HotValue};
use crate::edit::{DEFAULT_SALTS, Refusal, Refused, Target};
use crate::profile::{Engine, Profile, Side};
use crate::remedy::RemedyId;
use crate::sql::Script;

/// The place to work on. With a profile, the default is its first skew finding; without one,
/// `line` and `engine` are needed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Selection {
    /// The finding's stage, as `QUERY/STAGE` or `STAGE`.
    pub stage: Option<String>,
    /// Any line of the window, join or GROUP BY. With a profile, it links the finding to that line.
    pub line: Option<usize>,
    /// The SQL's dialect, if it is not the profile's.
    pub engine: Option<Engine>,
    /// The side of a join that has the hot rows, if it is not the one that the profile shows.
    pub side: Option<Side>,
}

/// Why [`fix`](crate::fix) or [`probe`](crate::probe) has no SQL to give.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// A link, or the selected line, names nothing.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// The selection does not name one stage.
    #[error(transparent)]
    Stage(#[from] StageError),
    /// The request lacks this input.
    #[error("`{0}` is needed")]
    Missing(&'static str),
    /// This stage, or else the whole profile, has no skew finding.
    #[error("{} shows no skew", .0.as_ref().map_or("this profile".into(), |stage| format!("stage {stage}")))]
    NoSkew(Option<StageRef>),
    /// No place in the SQL, or more than one, fits the finding.
    #[error("stage {} is not linked to one place in the SQL", .0.stage_ref())]
    Unlinked(Box<Place>),
    /// The finding is not about the values of a key.
    #[error("{} has no key to count", .0.name())]
    NoKey(Cause),
    /// The finding has no remedy, or not the one that was named.
    #[error("no such remedy fits {} here", .0.name())]
    NoRemedy(Cause),
    /// Every remedy may make the query slower, so none is chosen unasked. This is the best of them.
    #[error("no remedy is sure to make this query faster")]
    MaySlow(RemedyId),
    /// The engine lacks what the remedy needs.
    #[error("{} is not a remedy for this engine", .0.name())]
    NotForEngine(RemedyId, Engine),
    /// The SQL does not allow this remedy.
    #[error("{} does not fit", .0.name())]
    Refused(RemedyId, Refusal, Option<Box<Position>>),
    /// Reading got stuck at this token of the statement that was asked for.
    #[error("the statement was not understood")]
    NotUnderstood(Box<Position>),
    /// The SQL does not allow a probe.
    #[error("no probe can be written")]
    ProbeRefused(Refusal, Option<Box<Position>>),
}

impl WriteError {
    pub(super) fn no_probe(script: &Script, refused: Refused, clues: &Clues) -> Self {
        let at = Position::of_refusal(script, &refused, clues.files.sql.as_deref());
        Self::ProbeRefused(refused.reason, at)
    }
}

impl Selection {
    /// The profile's report with the user's text unmasked, and the stage that was asked for.
    pub(super) fn analyse<'a>(
        &self,
        profile: &'a Profile,
        clues: &'a Clues,
    ) -> Result<(Inputs<'a>, Report, Option<StageRef>), WriteError> {
        let mut inputs = Inputs::of(profile, clues, self.engine)?;
        let report = inputs.report(Audience::Author)?;
        let named = self.stage.as_deref().map(|name| report.stage_named(name)).transpose()?;
        let Some(line) = self.line else { return Ok((inputs, report, named)) };
        if let Some(sql) = &inputs.sql {
            require_read(&sql.script, line, clues)?;
        }
        let on_line = report.skew().find(|finding| finding.place.line() == Some(line));
        let stage = match on_line.filter(|_| named.is_none()) {
            Some(finding) => finding.place.stage_ref(),
            None => report.skew_at(named)?.place.stage_ref(),
        };
        inputs.links.insert(0, (stage.clone(), line));
        let report = inputs.report(Audience::Author)?;
        Ok((inputs, report, Some(stage)))
    }

    /// The script of a request that has no profile.
    pub(super) fn script(&self, clues: &Clues) -> Result<(Script, Engine), WriteError> {
        let text = clues.sql.as_ref().ok_or(WriteError::Missing("sql"))?;
        let engine = self.engine.ok_or(WriteError::Missing("engine"))?;
        Ok((Script::with_schema(text, engine, &clues.declared_schema(engine)), engine))
    }

    /// The places on the selected line, the likeliest first. There is at least one.
    pub(super) fn targets(
        &self,
        script: &Script,
        clues: &Clues,
    ) -> Result<Vec<Target>, WriteError> {
        let line = self.line.ok_or(WriteError::Missing("line"))?;
        require_read(script, line, clues)?;
        let counts = clues.keys.as_ref().map_or(&[][..], |keys| &keys.counts);
        let hot_values: Vec<_> =
            HotValue::among(counts.iter()).into_iter().map(|hot| hot.values).collect();
        let target = |operator| Target {
            operator,
            heavy_side: self.side,
            salts: DEFAULT_SALTS,
            salt_by: clues.salt_by.clone(),
            hot_values: hot_values.clone(),
            lang: clues.lang,
            ..Target::default()
        };
        let targets: Vec<Target> = script.operators_at(line).into_iter().map(target).collect();
        if targets.is_empty() {
            return Err(LinkError::NoOperator(line).into());
        }
        Ok(targets)
    }
}

/// A line may seem to have no operator only because its statement could not be read.
fn require_read(script: &Script, line: usize, clues: &Clues) -> Result<(), WriteError> {
    let stuck = script.statement_on(line).and_then(|statement| statement.stuck_at.as_ref());
    match stuck.filter(|_| script.operators_at(line).is_empty()) {
        Some(span) => Err(WriteError::NotUnderstood(Position::within(
            script,
            span,
            clues.files.sql.as_deref(),
        ))),
        None => Ok(()),
    }
}

impl Report {
    /// The stage that `name` means: `QUERY/STAGE`, or a bare `STAGE` if only one query has it, or
    /// has skew there. For one of several stages with the same cause, the costliest of them.
    pub fn stage_named(&self, name: &str) -> Result<StageRef, StageError> {
        let stages = self.stages.iter().map(|stage| StageRef::new(&stage.query, &stage.id));
        StageRef::resolve(name, stages, |stage| self.skew().any(|found| found.place.is_at(stage)))
            .map(|stage| self.leader_of(stage))
    }

    /// The skew finding of this stage, or else the first.
    pub(super) fn skew_at(&self, stage: Option<StageRef>) -> Result<&Finding, WriteError> {
        let mut skew = self.skew();
        let found = skew.find(|found| stage.as_ref().is_none_or(|stage| found.place.is_at(stage)));
        found.ok_or(WriteError::NoSkew(stage))
    }
}
