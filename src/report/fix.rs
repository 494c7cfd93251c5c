//! Choosing a remedy and writing it into the user's SQL.

use serde::Serialize;

use super::{
    Clues, Files, Finding, LinkError, Place, Position, SCHEMA_VERSION, Selection, WriteError, clean,
};
use crate::edit::{self, ChangedRows, Grade, Refusal, Refused, SaltChoice, Target};
use crate::estimate::Saving;
use crate::profile::{Api, Engine, OperatorKind, Profile};
use crate::remedy::{self, Condition, Remedy, RemedyId};
use crate::sql::{Script, SqlOperatorIndex};

/// Which remedy to write, and where. With a profile, the default is the best edit that keeps
/// the rows, for its first finding; failing that, one that [`Fix::check_safe`] rejects.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FixRequest {
    /// The finding or the line.
    pub selection: Selection,
    /// The remedy. It is needed if there is no profile.
    pub remedy: Option<RemedyId>,
    /// Into how many pieces to spread a hot key.
    pub salts: Option<u32>,
}

impl FixRequest {
    /// A remedy that may slow the query is written only if it is named.
    fn allows(&self, remedy: &Remedy) -> bool {
        self.remedy.map_or(!remedy.may_slow(), |named| named == remedy.id)
    }

    fn no_remedy(&self, finding: &Finding) -> WriteError {
        let risky = finding.remedies.iter().find(|it| self.remedy.is_none() && it.may_slow());
        risky.map_or(WriteError::NoRemedy(finding.cause), |remedy| WriteError::MaySlow(remedy.id))
    }
}

/// What `unskew fix --format json` prints. Unlike a report it holds the user's own file whole,
/// because that text must still run.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Fix {
    /// [`SCHEMA_VERSION`].
    pub schema_version: u32,
    /// The dialect that the edit is written in.
    pub engine: Engine,
    /// The remedy that was chosen.
    pub remedy: RemedyId,
    /// What the edit does to the query's result.
    pub grade: Grade,
    /// The rows that differ afterwards.
    pub changed_rows: Option<ChangedRows>,
    /// What the edit hashes into its salt.
    pub salt: Option<SaltChoice>,
    /// What must be true for the remedy to help.
    pub condition: Option<Condition>,
    /// The next operator, which then gets the hot key's rows in one task.
    pub moves_skew_to: Option<OperatorKind>,
    /// The query's time in the profile.
    pub wall_s: Option<f64>,
    /// What the edit should save of it.
    pub saving: Option<Saving>,
    /// A unified diff. Empty if the SQL has the remedy already, or if there is only advice.
    pub diff: String,
    /// What to do by hand.
    pub advice: Option<String>,
    /// The remedy as PySpark code, where the job has no SQL to edit.
    pub pyspark: Option<String>,
    /// Why it could not be done for you.
    pub refusal: Option<Refusal>,
    /// The token that caused the refusal.
    pub refused_at: Option<Box<Position>>,
    /// The finding's place, if there is only advice because no single place in the SQL fits it.
    #[serde(skip)]
    pub unlinked: Option<Place>,
    /// The file that holds `sql`: the job's own, or that of the view with the operator.
    pub file: Option<String>,
    /// The whole script, with the edit.
    pub sql: String,
}

/// Why a fix should not replace the user's file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unsafe {
    /// There is only advice.
    #[error("the remedy has no automatic edit here")]
    Advice,
    /// The request did not name the remedy, so nobody has accepted the change.
    #[error("the remedy changes rows")]
    ChangesRows,
    /// The edit is in plain SQL, which the job's engine may spell otherwise.
    #[error("a task table does not say which SQL dialect to write")]
    UnknownDialect,
}

impl Fix {
    /// Whether [`sql`](Self::sql) may replace the user's file without a look at the diff.
    pub fn check_safe(&self, request: &FixRequest) -> Result<(), Unsafe> {
        match self.grade {
            Grade::Advice => Err(Unsafe::Advice),
            _ if self.pyspark.is_some() => Err(Unsafe::Advice),
            Grade::ChangesRows if request.remedy.is_none() => Err(Unsafe::ChangesRows),
            _ if self.is_dialect_unknown() => Err(Unsafe::UnknownDialect),
            Grade::ChangesRows | Grade::SameRows => Ok(()),
        }
    }

    pub(crate) fn is_dialect_unknown(&self) -> bool {
        self.engine == Engine::default()
    }

    pub(crate) fn for_profile(
        profile: &Profile,
        clues: &Clues,
        request: &FixRequest,
    ) -> Result<Self, WriteError> {
        let (inputs, report, stage) = request.selection.analyse(profile, clues)?;
        let finding = report.skew_at(stage)?;
        let wall_s = report.wall_s_of(finding);
        if let Some(advice) = &finding.distribution {
            let id = RemedyId::ChangeDistributionKey;
            let script = advice
                .script(clues.lang)
                .filter(|_| request.remedy.is_none_or(|named| named == id));
            return Ok(Self {
                grade: Grade::Advice,
                advice: Some(script.ok_or(WriteError::NoRemedy(finding.cause))? + "\n"),
                sql: clues.sql.clone().unwrap_or_default(),
                ..Self::nothing(report.job.engine, id)
            });
        }
        let is_planned = finding.place.operator.as_ref().is_none_or(|it| it.api == Api::Relational);
        if !is_planned || (inputs.sql.is_none() && finding.place.origin.is_program) {
            let fix = Self::for_program(finding, report.job.engine, request)?;
            return Ok(Self { wall_s, sql: clues.sql.clone().unwrap_or_default(), ..fix });
        }
        let sql = inputs.sql_at(&finding.place);
        let exported = if sql.is_none() { inputs.exported_sql(&finding.place) } else { None };
        let script = &sql.or(exported.as_ref()).ok_or(WriteError::Missing("sql"))?.script;
        let view = finding.place.view().map(|view| view.file.clone());
        let files = &Files { sql: view.or(clues.files.sql.clone()), ..clues.files.clone() };
        let fixer = Fixer { script, engine: report.job.engine, files, request };
        fixer.for_finding(finding, wall_s)
    }

    /// The code of the remedy that was named, or else of the best that is sure to keep the rows.
    fn for_program(
        finding: &Finding,
        engine: Engine,
        request: &FixRequest,
    ) -> Result<Self, WriteError> {
        let offered = finding
            .remedies
            .iter()
            .filter(|remedy| remedy.pyspark.is_some() && request.allows(remedy));
        let remedy = offered
            .min_by_key(|remedy| {
                (
                    remedy.moves_skew_to.is_some(),
                    remedy.condition.is_some(),
                    remedy.grade == Grade::ChangesRows,
                )
            })
            .ok_or_else(|| request.no_remedy(finding))?;
        Ok(Self {
            grade: remedy.grade,
            condition: remedy.condition,
            moves_skew_to: remedy.moves_skew_to,
            saving: remedy.saving_without_keys.or(remedy.saving),
            pyspark: remedy.pyspark.as_deref().map(|code| format!("{code}\n")),
            ..Self::nothing(engine, remedy.id)
        })
    }

    fn nothing(engine: Engine, remedy: RemedyId) -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            engine,
            remedy,
            grade: Grade::SameRows,
            changed_rows: None,
            salt: None,
            condition: None,
            moves_skew_to: None,
            wall_s: None,
            saving: None,
            diff: String::new(),
            advice: None,
            pyspark: None,
            refusal: None,
            refused_at: None,
            unlinked: None,
            file: None,
            sql: String::new(),
        }
    }

    pub(crate) fn for_line(clues: &Clues, request: &FixRequest) -> Result<Self, WriteError> {
        let id = request.remedy.ok_or(WriteError::Missing("remedy"))?;
        let (script, engine) = request.selection.script(clues)?;
        let fixer = Fixer { script: &script, engine, files: &clues.files, request };
        let targets = match request.selection.targets(&script, clues) {
            Err(WriteError::Link(LinkError::NoOperator(line))) if id == RemedyId::SplitInput => {
                Ok(vec![scan_at(&script, line).ok_or(LinkError::NoOperator(line))?])
            }
            targets => targets,
        };
        // An earlier edit has moved the lines, so the one that was named may now be beside its place.
        let is_beside = |target| remedy::is_refused(&script, id, target, &Refusal::WrongOperator);
        let is_applied = |line| remedy::is_applied(&script, id, line);
        if targets.iter().flatten().all(is_beside) && request.selection.line.is_some_and(is_applied)
        {
            return Ok(fixer.unchanged(id));
        }
        fixer.edit(id, &targets?)
    }
}

/// The query on this line, for a remedy that needs none of its operators.
fn scan_at(script: &Script, line: usize) -> Option<Target> {
    let query = script.statement_on(line)?;
    let operator = SqlOperatorIndex(script.operators().len());
    Some(Target { operator, statement_start: Some(query.span.start), ..Target::default() })
}

/// A request with the script that it is about.
struct Fixer<'a> {
    script: &'a Script,
    engine: Engine,
    files: &'a Files,
    request: &'a FixRequest,
}

impl Fixer<'_> {
    /// A remedy that the finding offers is never refused: it is the edit that the report shows, or
    /// the report's advice.
    fn for_finding(&self, finding: &Finding, wall_s: Option<f64>) -> Result<Fix, WriteError> {
        let named = self.request.remedy;
        if named == Some(RemedyId::AqeSkewJoin)
            && finding.not_split.is_some_and(|why| why.is_for_good())
        {
            return Err(WriteError::Refused(RemedyId::AqeSkewJoin, Refusal::NeverSplit, None));
        }
        let is_wanted = |id: RemedyId| named.is_none_or(|named| named == id);
        let mut offered = finding.remedies.iter().filter(|remedy| self.request.allows(remedy));
        let edits = offered.clone().filter(|remedy| remedy.diff.is_some());
        let is_certain = |remedy: &Remedy| remedy.condition.is_none() || named.is_some();
        let best_edit = edits.min_by_key(|remedy| {
            (remedy.grade, !is_certain(remedy), remedy.moves_skew_to.is_some())
        });
        let editable = best_edit.filter(|remedy| is_certain(remedy));
        // Many queries filter NULL keys from the start, which is no reason to withhold another remedy.
        let settles_it =
            |&id: &RemedyId| is_wanted(id) && (id != RemedyId::SplitNulls || editable.is_none());
        let applied = finding.applied_in(self.script, self.engine);
        if let Some(applied) = applied.into_iter().find(settles_it) {
            return Ok(self.unchanged(applied));
        }
        let mut queries = self.script.tree.statements.iter().filter(|query| query.number.is_some());
        // With no query that could be read, a link would not help.
        if let Some(span) = self.script.stuck_at().next()
            && finding.target.is_none()
            && queries.all(|query| !query.understood)
        {
            return Err(WriteError::NotUnderstood(Position::within(
                self.script,
                span,
                self.files.sql.as_deref(),
            )));
        }
        let unlinked =
            (finding.target.is_none() && finding.cause.is_keyed()).then(|| finding.place.clone());
        let best = offered.next();
        // Advice that is sure to apply goes before an edit that rests on a guess.
        let advice = best.filter(|best| best.diff.is_none());
        let Some(remedy) = editable.or(advice).or(best_edit) else {
            // A remedy that the profile does not call for may still be legal, and its refusal says why not.
            return match (named.zip(finding.target.clone()), unlinked) {
                (Some((id, target)), _) => self.edit(id, &[target]),
                (None, Some(place)) => Err(WriteError::Unlinked(place.into())),
                (None, None) => Err(self.request.no_remedy(finding)),
            };
        };
        let fix = match &remedy.target {
            Some(target) if remedy.diff.is_some() || self.request.selection.side.is_some() => {
                self.edit(remedy.id, std::slice::from_ref(target))?
            }
            _ => Fix { unlinked, ..self.advice(remedy) },
        };
        let saving = remedy.saving_without_keys.or(remedy.saving);
        Ok(Fix {
            saving,
            wall_s,
            condition: remedy.condition,
            moves_skew_to: remedy.moves_skew_to,
            ..fix
        })
    }

    /// At the first of `targets` where the remedy fits.
    fn edit(&self, id: RemedyId, targets: &[Target]) -> Result<Fix, WriteError> {
        if !id.is_available(self.engine) {
            return Err(WriteError::NotForEngine(id, self.engine));
        }
        let mut refusals = Vec::new();
        for target in targets {
            let chosen = Target {
                salts: self.request.salts.unwrap_or(target.salts),
                heavy_side: self.request.selection.side.or(target.heavy_side),
                ..target.clone()
            };
            match remedy::apply(self.script, id, &chosen) {
                Ok(rewritten) => {
                    return Ok(Fix {
                        grade: rewritten.grade,
                        changed_rows: rewritten.changed_rows,
                        salt: rewritten.salt,
                        diff: edit::diff(
                            self.files.diff_path(),
                            self.script.text(),
                            &rewritten.sql,
                        ),
                        sql: rewritten.sql,
                        ..self.unchanged(id)
                    });
                }
                Err(Refused { reason: Refusal::AlreadyApplied, .. }) => {
                    return Ok(self.unchanged(id));
                }
                Err(refused) => refusals.push(refused),
            }
        }
        let likeliest = (refusals.into_iter())
            .min_by_key(|Refused { reason, .. }| {
                (*reason == Refusal::WrongOperator, reason.rules_out())
            })
            .unwrap_or(Refusal::WrongOperator.into());
        let at = self.position(&likeliest);
        Err(WriteError::Refused(id, likeliest.reason, at))
    }

    fn position(&self, refused: &Refused) -> Option<Box<Position>> {
        Position::of_refusal(self.script, refused, self.files.sql.as_deref())
    }

    fn advice(&self, remedy: &Remedy) -> Fix {
        let sql = remedy.set_lines() + remedy.template.as_deref().unwrap_or_default();
        let advice = (!sql.is_empty()).then(|| clean(sql.trim_end()) + "\n");
        let refusal = remedy.refusal.clone();
        let refused = (remedy.target.as_ref())
            .and_then(|target| remedy::apply(self.script, remedy.id, target).err());
        let refused_at = refused.and_then(|refused| self.position(&refused));
        Fix { grade: Grade::Advice, advice, refusal, refused_at, ..self.unchanged(remedy.id) }
    }

    fn unchanged(&self, remedy: RemedyId) -> Fix {
        Fix {
            file: self.files.sql.clone(),
            sql: self.script.text().to_owned(),
            ..Fix::nothing(self.engine, remedy)
        }
    }
}

impl Remedy {
    /// One `SET` line for each of its settings, unless its code makes them.
    pub(crate) fn set_lines(&self) -> String {
        self.settings
            .iter()
            .filter(|_| self.pyspark.is_none())
            .map(|(name, value)| format!("SET {name}={value};\n"))
            .collect()
    }
}
