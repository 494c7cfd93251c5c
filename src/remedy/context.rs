//! A diagnosis with the facts that the remedies ask about.

use crate::Lang;
use crate::diagnose::{Diagnosis, Run};
use crate::dialect::Features;
use crate::edit::{Target, prime_from};
use crate::estimate::{Effect, Groundwork, Saving, SkewedStage};
use crate::profile::{
    Api, Engine, Operator, OperatorKind, Partitioning, Shuffle, SizedBy, Stage, StageIndex, Version,
};
use crate::sql::Script;
use crate::stats::Measure;

/// With this many pieces for each task's worth of hot rows, hashing leaves the tasks within about
/// a third of each other.
const PIECES_PER_TASK: f64 = 8.0;

/// Where a piece costs nothing, this many leave the tasks within about a tenth of each other.
const FREE_PIECES_PER_TASK: f64 = 64.0;

/// More salts than engines have reducers spread nothing further.
const MOST_SALTS: f64 = 4096.0;

/// Where the export has rows but no bytes: a few keys and short strings, compressed.
const ASSUMED_ROW_BYTES: f64 = 50.0;

pub(super) const MB: f64 = 1024.0 * 1024.0;

/// How sure it is that an operator is of a kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Certainty {
    Known,
    Possible,
}

/// A diagnosis, with its run and its SQL.
pub struct Context<'a> {
    pub run: &'a Run<'a>,
    pub diagnosis: &'a Diagnosis,
    pub script: Option<&'a Script>,
    /// How diffs name the script.
    pub sql_path: &'a str,
    /// The columns that the user wants hashed into a salt.
    pub salt_by: &'a [String],
    /// The language of the comments and blanks in templates and code.
    pub lang: Lang,
    pub groundwork: Groundwork,
}

impl Context<'_> {
    pub(super) fn engine(&self) -> Engine {
        self.run.profile.engine
    }

    fn version(&self) -> Option<Version> {
        self.run.profile.version.as_deref().and_then(Version::parse)
    }

    pub(super) fn features(&self) -> Features {
        self.engine().dialect().features(self.version())
    }

    pub(super) fn stage(&self) -> &Stage {
        self.run.stage(self.diagnosis.stage)
    }

    /// Whether values of the key of such an operator are to blame; `None` if they cannot be.
    pub(super) fn is_on(&self, kinds: &[OperatorKind]) -> Option<Certainty> {
        let Diagnosis { cause, blame, .. } = self.diagnosis;
        let may_be =
            |kind: &OperatorKind| match self.script.filter(|_| !blame.candidates.is_empty()) {
                Some(script) => {
                    blame.candidates.iter().any(|&operator| script.operator(operator).kind == *kind)
                }
                None if *kind == OperatorKind::Window => self.may_be_window(),
                None => *kind != OperatorKind::Join || self.stage().upstream.len() != 1,
            };
        let fits =
            blame.kind.map_or_else(|| kinds.iter().any(may_be), |kind| kinds.contains(&kind));
        (cause.is_keyed() && fits).then_some(if blame.kind.is_some() {
            Certainty::Known
        } else {
            Certainty::Possible
        })
    }

    pub(super) fn only_calls(&self, allowed: &[&str]) -> bool {
        self.diagnosis.blame.functions.iter().all(|function| allowed.contains(&function.as_str()))
    }

    pub(super) fn operator(&self) -> Option<&Operator> {
        self.stage().operators.get(self.diagnosis.blame.operator?)
    }

    /// How the operator to blame was asked for.
    pub(crate) fn api(&self) -> Api {
        self.operator().map(|operator| operator.api).unwrap_or_default()
    }

    pub(super) fn is_broadcast_join(&self) -> bool {
        self.operator().is_some_and(|join| join.broadcast)
    }

    /// Whether the program itself put all rows in one task, with `repartition(1)` or `coalesce(1)`.
    pub(super) fn is_gathered_on_request(&self) -> bool {
        let stage = self.stage();
        let gathers = |it: &Shuffle| it.requested && it.distribution == Partitioning::Single;
        self.run.width(self.diagnosis.stage) == 1
            && (stage.sized_by == SizedBy::Coalesce || stage.shuffles.iter().any(gathers))
    }

    /// Whether neither the plan nor the SQL rules out that the unknown operator is a window.
    fn may_be_window(&self) -> bool {
        let has_window =
            |script: &Script| script.operators().iter().any(|it| it.kind == OperatorKind::Window);
        self.operator().is_none()
            && self.stage().sized_by != SizedBy::Program
            && self.script.is_none_or(has_window)
    }

    /// The user's own `SET` lines override what the profile recorded.
    pub(super) fn setting(&self, name: &str) -> Option<&str> {
        let from_script =
            self.script.and_then(|script| script.settings().get(&name.to_lowercase()));
        from_script.or(self.run.query.settings.get(name)).map(String::as_str)
    }

    /// The table that is read or written unevenly, if it has a plain name, which is safe in a statement.
    pub(super) fn uneven_table(&self) -> Option<&str> {
        let name = match (self.diagnosis.blame.kind?, self.stage().tables.as_slice()) {
            (OperatorKind::Write, _) => self.run.profile.name.as_ref()?,
            (OperatorKind::Scan, [only]) => only,
            _ => return None,
        };
        name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.').then_some(name)
    }

    pub(super) fn heavy_shuffle(&self) -> Option<&Shuffle> {
        self.stage().shuffles.get(self.diagnosis.blame.shuffle?)
    }

    pub(super) fn sender(&self) -> Option<StageIndex> {
        let only_upstream =
            || self.stage().upstream.first().filter(|_| self.stage().upstream.len() == 1);
        self.heavy_shuffle()
            .and_then(|shuffle| shuffle.from)
            .or_else(|| Some(only_upstream()?.from))
    }

    /// The other input of a join, where it is shuffled too.
    pub(super) fn light_shuffle(&self) -> Option<&Shuffle> {
        let heavy = self.heavy_shuffle()?;
        self.stage().shuffles.iter().find(|other| {
            !std::ptr::eq(*other, heavy)
                && other.consumer == heavy.consumer
                && other.distribution != Partitioning::Broadcast
        })
    }

    pub(super) fn heavy_bytes(&self) -> Option<f64> {
        bytes_of(self.heavy_shuffle()?)
    }

    pub(super) fn light_bytes(&self) -> Option<f64> {
        bytes_of(self.light_shuffle()?)
    }

    /// The salts of a remedy that pays for each one, with copied rows, kept rows or files.
    pub(super) fn salts(&self) -> u32 {
        self.salts_for(PIECES_PER_TASK)
    }

    fn salts_for(&self, pieces_per_task: f64) -> u32 {
        let partitions = self.stage().repacked_from.unwrap_or(self.diagnosis.evidence.tasks);
        let tasks_worth = self.diagnosis.hot_load(self.run).unwrap_or(1.0) * f64::from(partitions);
        let pieces = (tasks_worth.max(1.0) * pieces_per_task).min(MOST_SALTS) as u32;
        prime_from(pieces.next_power_of_two())
    }

    /// Whether a later operator of the stage relies on this one's key being in one task. After a
    /// salt it needs a shuffle of its own.
    fn key_is_reused(&self) -> bool {
        let from = self.diagnosis.blame.operator.and_then(|at| self.stage().operators.get(at..));
        let Some([operator, later @ ..]) = from else { return false };
        let Some(key) = operator.key.as_ref().filter(|key| !key.is_empty()) else { return false };
        let mut keys = later.iter().filter(|it| !it.broadcast).filter_map(|it| it.key.as_ref());
        keys.any(|other| key.iter().all(|column| other.contains(column)))
    }

    pub(super) fn rehash(&self, second_stage: bool) -> Effect {
        let second_stage = second_stage || self.key_is_reused();
        Effect::Rehash { salts: Some(self.salts()), second_stage, copied_rows: 0.0 }
    }

    /// The same for a remedy that pays nothing for more salts.
    pub(super) fn rehash_finely(&self) -> Effect {
        let salts = Some(self.salts_for(FREE_PIECES_PER_TASK));
        Effect::Rehash { salts, second_stage: self.key_is_reused(), copied_rows: 0.0 }
    }

    /// The query's tables, where a remedy may alter one.
    fn tables(&self, of: fn(&Stage) -> &Vec<String>) -> Vec<String> {
        let stages = self.run.query.stages.iter().filter(|_| self.features().distribution_keys);
        stages.flat_map(of).cloned().collect()
    }

    /// Where an edit or a probe goes, if the stage is linked to the SQL.
    pub fn target(&self) -> Option<Target> {
        let Diagnosis { blame, hot_values, .. } = self.diagnosis;
        Some(Target {
            version: self.version(),
            operator: blame.sql_operator.filter(|_| self.api() == Api::Relational)?.0,
            statement_start: None,
            heavy_side: blame.heavy_side,
            salts: self.salts(),
            hot_values: hot_values
                .iter()
                .flat_map(|hot| &hot.values)
                .map(|hot| hot.values.clone())
                .collect(),
            salt_by: self.salt_by.to_vec(),
            lang: self.lang,
            salt_values: hot_values.as_ref().and_then(|hot| hot.salt_values),
            adaptive_off: (self.features().adaptive_settings)
                .and_then(|prefix| self.setting(&format!("{prefix}.enabled")))
                .is_some_and(|value| value.eq_ignore_ascii_case("false")),
            settings: Vec::new(),
            ran_in_dbt: self.run.query.dbt_model().is_some(),
            recorded_settings: self.run.query.settings.clone(),
            scanned_tables: self.tables(|stage| &stage.tables),
            partitioned_tables: self.tables(|stage| &stage.partitioned_tables),
            small_side_bytes: self.light_bytes().map(|bytes| bytes as u64),
        })
    }

    pub(super) fn saving(&self, effect: Effect, only_heaviest: Option<f64>) -> Option<Saving> {
        let slow = &self.diagnosis.slow_partitions;
        let measure = self.diagnosis.evidence.measure?;
        let hot_input = self.heavy_shuffle().and_then(|shuffle| match measure {
            Measure::Rows => shuffle.rows.total,
            Measure::Bytes => shuffle.bytes.total,
            Measure::OutputRows => None,
        });
        let skewed = SkewedStage {
            stage: self.diagnosis.stage,
            work: self.run.work(self.diagnosis.stage),
            hot: if only_heaviest.is_some() { slow.get(..1)? } else { slow },
            measure,
            hot_input,
            is_window: self.diagnosis.blame.kind == Some(OperatorKind::Window),
            moves: only_heaviest.unwrap_or(1.0),
            sender: self.sender(),
            repacked_from: self.stage().repacked_from,
        };
        self.run.schedule.saving(
            skewed,
            effect,
            self.run.wall_s?,
            self.run.held_cores(),
            &self.groundwork,
        )
    }
}

fn bytes_of(shuffle: &Shuffle) -> Option<f64> {
    shuffle.bytes.total.or(shuffle.rows.total.map(|rows| rows * ASSUMED_ROW_BYTES))
}
