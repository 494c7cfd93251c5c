use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::clues::stage_ref;
use super::sql_text::SqlText;
use super::{Repeats, StageRef, probe};
use crate::Lang;
use crate::diagnose::{
    Ambiguity, Basis, Blame, Cause, Elsewhere, Evidence, Exposure, Observation, Run,
};
use crate::edit::{Grade, Target};
use crate::profile::{Api, OperatorKind, Origin, Side, StageIndex};
use crate::remedy::{self, Context, KeyAdvice, NotSplit, Remedy, RemedyId};
use crate::sql::{Span, SqlOperator};
use crate::stats::{ratio, rounded};

/// A stage that loses time, with the cause and the remedies.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// The stage, its operator and its line of SQL.
    #[serde(flatten)]
    pub place: Place,
    /// Why the stage is slow.
    pub cause: Cause,
    /// The hot value's share of the stage's data, or of a join's heavy side, inferred from the slowest task.
    pub hot_share: Option<f64>,
    /// The share of its query's time that the stage waited for the slow tasks; of the job's, if
    /// `repeats` spans several queries.
    pub query_share: Option<f64>,
    /// What the best remedy should save; without one, what ordinary times for the slow tasks would.
    pub recoverable_s: Option<f64>,
    /// The measurements that show the cause.
    pub evidence: Evidence,
    /// The other stages that have this cause, if any. `stage` is then the costliest.
    #[serde(default)]
    pub repeats: Option<Repeats>,
    /// Why the engine's own skew handling did not help.
    pub not_split: Option<NotSplit>,
    /// A stored table's key and a better one, where they were measured.
    #[serde(default)]
    pub distribution: Option<KeyAdvice>,
    /// Best first.
    pub remedies: Vec<Remedy>,
    /// Remedies that the SQL has already.
    pub applied: Vec<RemedyId>,
    /// For editing the script that was analysed.
    #[serde(skip)]
    pub(super) target: Option<Target>,
}

/// A stage's operator and key, and where they are in the SQL.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    /// The id of the stage's query.
    pub query: String,
    /// The stage's id within its query.
    pub stage: String,
    /// The operator to blame, if it is known.
    pub operator: Option<OperatorRef>,
    /// A join's key is that of its heavy side.
    pub key: Option<Vec<String>>,
    /// The tables that the rows come from.
    pub tables: Vec<String>,
    /// The SQL around the key, if the stage is linked to one place.
    pub excerpt: Option<Excerpt>,
    /// Places that fit equally well. `--link QUERY/STAGE=LINE` picks one.
    pub candidates: Vec<Candidate>,
    /// Why there are candidates, where that is known.
    #[serde(default)]
    pub ambiguity: Option<Ambiguity>,
    /// Where the operator is, if not in the SQL that was given.
    #[serde(default)]
    pub elsewhere: Option<Elsewhere>,
    /// A query that counts the key's heaviest values.
    pub probe: Option<String>,
    /// The same as PySpark code, where the job has no SQL.
    #[serde(default)]
    pub pyspark_probe: Option<String>,
    /// Where the query is in the program that ran it.
    #[serde(default)]
    pub origin: Origin,
}

/// An operator, and its line in the SQL.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OperatorRef {
    /// What the operator does.
    pub kind: OperatorKind,
    /// The engine's own name for it.
    pub name: Option<String>,
    /// How the job asked for it.
    #[serde(default)]
    pub api: Api,
    /// In the `--sql` file, or else in the query's text as the export has it.
    pub line: Option<usize>,
    /// In place of `line`, where the operator is inside a view of another file.
    #[serde(default)]
    pub view: Option<ViewLine>,
    /// What ties the stage to that line.
    pub basis: Option<Basis>,
}

/// A line of one of the further `--sql` files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ViewLine {
    /// The file's path.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
}

/// One of several places in the SQL that fit a stage.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    /// What the operator does.
    pub kind: OperatorKind,
    /// The key's expressions.
    pub key: Vec<String>,
    /// Its line, counted from 1.
    pub line: usize,
    /// The view file that has this line, if the job's own does not.
    #[serde(default)]
    pub file: Option<String>,
}

/// The SQL around a key, in three pieces.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    /// The line on which `before` starts, counted from 1.
    pub first_line: usize,
    /// The text before the key.
    pub before: String,
    /// The key.
    pub marked: String,
    /// The text after the key.
    pub after: String,
}

/// A shuffle by key that the plan shows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Risk {
    /// The stage, its operator and its line of SQL.
    #[serde(flatten)]
    pub place: Place,
}

impl Finding {
    pub(super) fn of(context: &Context, sql: Option<&SqlText>, is_worked_out: bool) -> Self {
        let Context { run, diagnosis, script, .. } = *context;
        let evidence = &diagnosis.evidence;
        let (mut remedies, applied) = if is_worked_out || evidence.lost_s.is_none() {
            remedy::remedies(context)
        } else {
            Default::default()
        };
        let without_tail = || match diagnosis.cause {
            _ if !is_worked_out => None,
            Cause::Retries | Cause::SinglePartition => evidence.lost_s,
            _ => Some(run.sooner_without(
                diagnosis.stage,
                &diagnosis.slow_partitions,
                evidence.typical.duration_s?,
            )),
        };
        let best_s = remedies
            .iter()
            .find_map(|remedy| remedy.saving)
            .map(|saving| saving.wall_s.expected.max(0.0));

        let mut place = Place::of(run, diagnosis.stage, &diagnosis.blame, sql);
        place.probe = diagnosis
            .cause
            .is_keyed()
            .then(|| probe::for_blame(run, &diagnosis.blame, script, context.salt_by, context.lang))
            .flatten();
        place.pyspark_probe =
            diagnosis.cause.is_keyed().then(|| remedy::pyspark_probe(context)).flatten();
        if let Some(sql) = sql {
            remedies.iter_mut().for_each(|remedy| sql.mask_diff(remedy, context.sql_path));
            // A setting in a view's file would not reach the job.
            let misplaced =
                |remedy: &&mut Remedy| sql.view_file().is_some() && !remedy.settings.is_empty();
            for remedy in remedies.iter_mut().filter(misplaced) {
                (remedy.diff, remedy.fixed_sql, remedy.grade) = (None, None, Grade::Advice);
            }
        }
        Self {
            place,
            cause: diagnosis.cause,
            hot_share: diagnosis.hot_share(run).filter(|_| diagnosis.cause.is_skew()),
            query_share: evidence
                .waited_s
                .zip(run.wall_s)
                .and_then(|(waited, wall)| ratio(waited.min(wall), wall))
                .map(rounded),
            recoverable_s: best_s
                .or_else(without_tail)
                .map(|seconds| rounded(run.within_query(seconds))),
            evidence: evidence.clone(),
            repeats: None,
            not_split: NotSplit::of(context),
            distribution: KeyAdvice::of(context),
            remedies,
            applied,
            target: context.target(),
        }
    }

    /// A long tail in an export without sizes, which may or may not be skew.
    pub fn is_undecided(&self) -> bool {
        self.evidence.observations.contains(&Observation::NoSizes)
    }

    /// The space that an uneven table makes unusable.
    pub(super) fn wasted_bytes(&self) -> Option<f64> {
        self.evidence.observations.iter().find_map(|observation| match observation {
            Observation::UnevenStorage { unusable_bytes, .. } => *unusable_bytes,
            _ => None,
        })
    }

    /// The slowest task's time over the typical one's; for storage, the fullest segment over the mean.
    pub fn ratio(&self) -> Option<f64> {
        let Evidence { slowest, typical, observations, tasks, .. } = &self.evidence;
        let stored = observations.iter().find_map(|observation| match observation {
            Observation::UnevenStorage { max_over_mean, .. } => *max_over_mean,
            _ => None,
        });
        stored.or_else(|| ratio(slowest.duration_s?, typical.duration_s?).filter(|_| *tasks > 1))
    }
}

impl Risk {
    pub(super) fn of(run: &Run, exposure: &Exposure, sql: Option<&SqlText>, lang: Lang) -> Self {
        let mut place = Place::of(run, exposure.stage, &exposure.blame, sql);
        if exposure.protected {
            place.excerpt = None;
        } else {
            place.probe =
                probe::for_blame(run, &exposure.blame, sql.map(|sql| &sql.script), &[], lang);
        }
        Self { place }
    }
}

impl Place {
    fn of(run: &Run, stage: StageIndex, blame: &Blame, sql: Option<&SqlText>) -> Self {
        let script = sql.map(|sql| &sql.script);
        let marked = |operator: &SqlOperator| {
            let input = operator.inputs.get(usize::from(blame.heavy_side == Some(Side::Right)));
            input.and_then(|input| input.key_span.clone()).unwrap_or(operator.span.clone())
        };
        let operators = script.into_iter().flat_map(|script| {
            let linked = blame.sql_operator.iter().map(|(at, _)| at);
            linked.chain(&blame.candidates).map(|&at| script.operator(at))
        });
        let key = |operator: &SqlOperator| operator.inputs.first().map(|input| input.key.clone());
        let mut places: Vec<(OperatorKind, Vec<String>, Span)> = operators
            .map(|operator| (operator.kind, key(operator).unwrap_or_default(), marked(operator)))
            .chain(
                blame
                    .expansions
                    .iter()
                    .map(|span| (OperatorKind::Expand, Vec::new(), span.clone())),
            )
            .collect();
        let linked = match (places.len(), blame.ambiguity) {
            (1, None) => places.pop(),
            (_, Some(Ambiguity::MergedJoins)) => places.first().cloned(),
            _ => None,
        };
        let linked = linked.map(|(.., span)| span);
        let located = sql.zip(linked.as_ref()).map(|(sql, span)| sql.locate(span.start));
        let candidate = |(kind, key, span): (_, _, Span)| {
            let (file, line) = sql?.locate(span.start);
            Some(Candidate { kind, key, line, file: file.map(str::to_owned) })
        };
        let candidates = places.into_iter().filter_map(candidate).collect();
        let operators = &run.stage(stage).operators;
        let blamed = blame.operator.and_then(|at| operators.get(at));
        let mut origin = run.query.origin.clone();
        origin.call_site = blamed.and_then(|it| it.call_site.clone()).or(origin.call_site);
        let StageRef { query, stage } = stage_ref(run.query, &run.stage(stage).id);
        Self {
            query,
            stage,
            operator: blame.kind.map(|kind| OperatorRef {
                kind,
                name: blamed.map(|operator| operator.name.clone()),
                api: blamed.map(|operator| operator.api).unwrap_or_default(),
                line: located.filter(|(view, _)| view.is_none()).map(|(_, line)| line),
                view: located
                    .and_then(|(view, line)| Some(ViewLine { file: view?.to_owned(), line })),
                basis: blame.sql_operator.map(|(_, basis)| basis),
            }),
            key: blame.key.clone(),
            tables: blame.tables.clone(),
            excerpt: sql.zip(linked).map(|(sql, span)| sql.excerpt(span)),
            candidates,
            ambiguity: blame.ambiguity,
            elsewhere: blame.elsewhere.clone(),
            probe: None,
            pyspark_probe: None,
            origin,
        }
    }

    /// The stage with its query.
    pub fn stage_ref(&self) -> StageRef {
        StageRef::new(&self.query, &self.stage)
    }

    pub(super) fn is_at(&self, stage: &StageRef) -> bool {
        self.query == stage.query && self.stage == stage.stage
    }

    /// The line of the SQL, if the stage is linked to one place.
    pub fn line(&self) -> Option<usize> {
        self.operator.as_ref()?.line
    }

    /// The file and line, if the stage is linked to a place inside a view.
    pub fn view(&self) -> Option<&ViewLine> {
        self.operator.as_ref()?.view.as_ref()
    }

    /// What the operator does, if that is known.
    pub fn kind(&self) -> Option<OperatorKind> {
        self.operator.as_ref().map(|operator| operator.kind)
    }
}
