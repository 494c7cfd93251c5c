//! The remedies for one diagnosis: each is asked whether it fits, and its edit whether it can be made.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::dataframe::Frame;
use super::{Blanks, Condition, Context, Proposal, RemedyId, apply};
use crate::diagnose::{Cause, is_costly};
use crate::edit::{self, ChangedRows, Grade, Refusal, SaltChoice, Target};
use crate::estimate::{Effect, Saving};
use crate::profile::{Api, OperatorKind};

/// The share of the best saving from which another cannot be told from it, so the safer goes first.
const AS_GOOD: f64 = 0.85;

/// The longest script that a report repeats for a remedy: some 3,000 lines.
const MOST_SQL_BYTES: usize = 128 << 10;

/// A script with a remedy's edit made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FixedSql {
    /// All of it.
    pub text: String,
    /// Credentials or hot values in it are masked, so it must not be run as it is.
    pub is_masked: bool,
}

/// A remedy as worked out for one finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Remedy {
    /// Which remedy it is.
    pub id: RemedyId,
    /// What it does to the result.
    pub grade: Grade,
    /// What must be true for it to help.
    pub condition: Option<Condition>,
    /// What it should save, where that can be estimated.
    pub saving: Option<Saving>,
    /// Where `saving` assumes that a probe has named the hot values: what the edit saves without them.
    pub saving_without_keys: Option<Saving>,
    /// The next operator, which would get the hot key's rows in one task, so no saving is promised.
    #[serde(default)]
    pub moves_skew_to: Option<OperatorKind>,
    /// The rows that it changes.
    pub changed_rows: Option<ChangedRows>,
    /// Why the SQL cannot be edited automatically.
    pub refusal: Option<Refusal>,
    /// Into how many pieces it spreads a hot key.
    pub salts: Option<u32>,
    /// What its edit hashes into the salt.
    pub salt: Option<SaltChoice>,
    /// Settings with values that suit this job.
    pub settings: BTreeMap<String, String>,
    /// The idea in the engine's dialect, where there is no diff.
    #[serde(rename = "sketch")]
    pub template: Option<String>,
    /// The remedy as PySpark code, with its settings, where the job has no SQL.
    #[serde(default)]
    pub pyspark: Option<String>,
    /// The edit, as a unified diff of the user's SQL.
    pub diff: Option<String>,
    /// The whole script after the edit. Null for one over 128 KB, and once those of better remedies fill 512 KB.
    #[serde(default)]
    pub fixed_sql: Option<FixedSql>,
    /// For applying the edit to the script that was analysed.
    #[serde(skip)]
    pub target: Option<Target>,
}

impl Remedy {
    /// Fails if the SQL rules the remedy out.
    fn of(id: RemedyId, proposal: Proposal, context: &Context) -> Result<Self, Refusal> {
        let moves_skew_to = proposal.next_hot_operator(context);
        let Proposal {
            by_hand,
            effect,
            grade,
            condition,
            settings,
            only_heaviest,
            without_keys,
            script,
            ..
        } = proposal;
        let salts = match without_keys.unwrap_or(effect) {
            Effect::Rehash { salts, .. } => salts,
            Effect::RehashTwice { salts } => Some(salts),
            _ => None,
        };
        let target = context.target().map(|target| Target {
            salts: salts.unwrap_or(target.salts),
            settings: settings.clone(),
            ..target
        });
        let edit = context.script.zip(target.as_ref()).map(|(script, target)| match by_hand {
            true => Err(Refusal::AdviceOnly),
            false => apply(script, id, target).map_err(|refused| refused.reason),
        });
        let (rewritten, refusal) = match edit {
            Some(Err(refusal)) if refusal.rules_out() => return Err(refusal),
            Some(Err(refusal)) => (None, Some(refusal)),
            edit => (edit.and_then(Result::ok), None),
        };
        let one_off = match &refusal {
            Some(Refusal::ChangesTable { statement }) => Some(statement.clone()),
            _ => script,
        };
        let frame = Frame::of(context, salts.unwrap_or(context.salts()));
        let pyspark = frame.and_then(|frame| frame.code(id, &settings));
        // No SQL or setting reaches a user's function or an RDD.
        let is_planned = context.api() == Api::Relational;
        if !is_planned && pyspark.is_none() {
            return Err(Refusal::WrongOperator);
        }
        let template = || {
            let blame = &context.diagnosis.blame;
            let blanks = Blanks::new(
                context.engine(),
                blame.key.as_deref().filter(|_| !key_is_argument(context)),
                salts.unwrap_or(context.salts()),
                context.lang,
            );
            id.template(&Blanks {
                features: context.features(),
                operator: blame.kind,
                is_one_task: context.diagnosis.cause == Cause::SinglePartition,
                table: context.uneven_table(),
                sized_by: context.stage().sized_by,
                tasks: context.run.parallel_tasks(),
                ..blanks
            })
        };
        let salt = rewritten.as_ref().and_then(|rewritten| rewritten.salt.clone());
        let saving = |effect: Effect| {
            let replay = |effect| context.saving(effect, only_heaviest);
            match &salt {
                Some(SaltChoice { few_values: Some(values), .. }) => {
                    replay(effect.at_most(*values))
                }
                Some(SaltChoice { varies: false, .. }) => {
                    Saving::with_doubtful_salt(effect, replay)
                }
                _ => replay(effect),
            }
        };
        let unedited_grade = if refusal.is_some() || !is_planned { Grade::Advice } else { grade };
        Ok(Self {
            id,
            grade: rewritten.as_ref().map_or(unedited_grade, |rewritten| rewritten.grade),
            condition,
            saving: saving(effect).filter(|_| moves_skew_to.is_none()),
            saving_without_keys: without_keys.filter(|_| moves_skew_to.is_none()).and_then(saving),
            moves_skew_to,
            refusal,
            salts,
            salt,
            template: one_off
                .or_else(|| (is_planned && rewritten.is_none()).then(template).flatten()),
            pyspark,
            settings: settings.into_iter().collect(),
            diff: (context.script.zip(rewritten.as_ref())).map(|(script, rewritten)| {
                edit::diff(context.sql_path, script.text(), &rewritten.sql)
            }),
            fixed_sql: (rewritten.as_ref().filter(|it| it.sql.len() <= MOST_SQL_BYTES))
                .map(|it| FixedSql { text: it.sql.clone(), is_masked: false }),
            changed_rows: rewritten.and_then(|rewritten| rewritten.changed_rows),
            target,
        })
    }

    /// It should cost time that matters, and even with luck saves none that does, as when it moves
    /// work to a stage that is skewed too.
    fn only_slows(&self, context: &Context) -> bool {
        let matters = |seconds| is_costly(seconds, context.run.wall_s);
        self.saving.is_some_and(|it| matters(-it.wall_s.expected) && !matters(it.wall_s.high))
    }
    /// Whether its edit, as it would be made now, may make the query take longer.
    pub fn may_slow(&self) -> bool {
        self.saving_without_keys.or(self.saving).is_some_and(|saving| saving.may_slow())
    }

    /// Whether the estimates cannot tell its saving from this larger one.
    pub(crate) fn saves_about_as_much_as(&self, better: &Self) -> bool {
        self.expected_s() >= better.expected_s() * AS_GOOD
    }

    /// The time that it should save; 0 where that is unknown.
    pub fn expected_s(&self) -> f64 {
        self.saving.map_or(0.0, |saving| saving.wall_s.expected)
    }
}

/// The remedies that are legal for this engine and operator, best first, and those that the SQL has already.
pub fn remedies(context: &Context) -> (Vec<Remedy>, Vec<RemedyId>) {
    let (mut remedies, mut applied) = (Vec::new(), Vec::new());
    let features = context.features();
    for id in RemedyId::ALL.into_iter().filter(|id| (id.definition().is_available)(&features)) {
        let Some(proposal) = (id.definition().propose)(context) else { continue };
        let is_guess = proposal.is_guess;
        match Remedy::of(id, proposal, context) {
            Ok(remedy) if remedy.only_slows(context) => {}
            Ok(remedy) => remedies.push((remedy, is_guess)),
            Err(Refusal::AlreadyApplied) => applied.push(id),
            Err(_) => {}
        }
    }
    remedies.sort_by_key(|(remedy, is_guess)| {
        (remedy.moves_skew_to.is_some(), remedy.may_slow(), remedy.condition.is_some(), *is_guess)
    });
    let is_safe =
        |(remedy, is_guess): &(Remedy, bool)| !is_guess && remedy.grade != Grade::ChangesRows;
    let last_resort = (!remedies.iter().any(is_safe)).then(|| by_hand(context)).flatten();
    let alike = |(a, a_guess): &(Remedy, bool), (b, b_guess): &(Remedy, bool)| {
        [a, b].iter().all(|it| it.condition.is_none() && it.moves_skew_to.is_none())
            && (a.may_slow(), a_guess) == (b.may_slow(), b_guess)
    };
    for rivals in remedies.chunk_by_mut(alike) {
        let good_s = rivals.iter().map(|(r, _)| r.expected_s()).fold(0.0, f64::max) * AS_GOOD;
        let worth_s = |remedy: &Remedy| remedy.expected_s().min(good_s);
        rivals.sort_by(|(a, _), (b, _)| {
            worth_s(b).total_cmp(&worth_s(a)).then(a.grade.cmp(&b.grade))
        });
    }
    (remedies.into_iter().map(|(remedy, _)| remedy).chain(last_resort).collect(), applied)
}

/// The next step for a hot key of which no other remedy keeps the rows whatever its value.
fn by_hand(context: &Context) -> Option<Remedy> {
    use OperatorKind::{Aggregate, Distinct, Join, Window};
    context.is_on(&[Window, Join, Aggregate, Distinct]).filter(|_| !key_is_argument(context))?;
    let proposal = Proposal::new(context.rehash(true)).graded(Grade::Advice);
    let remedy = Remedy::of(RemedyId::AddPartitionKey, proposal, context).ok()?;
    // What it saves depends on the column that the author chooses.
    Some(Remedy { saving: None, salts: None, ..remedy })
}

/// Whether the uneven key is what a DISTINCT aggregate counts, so that nothing should group by it alone.
fn key_is_argument(context: &Context) -> bool {
    let operator = context.diagnosis.blame.operator;
    operator.and_then(|at| context.stage().operators.get(at)).is_some_and(|it| it.key_is_argument)
}
