//! What a plan that has not run does with the skewed shuffles of an earlier run.

use super::key::{self, Kinship};
use super::lineage::TableIds;
use super::route::{Route, routes};
use super::{
    Change, Comparison, Fate, FindingChange, Note, StagePair, Verdict, identity, matching,
};
use crate::diagnose::{Cause, Observation};
use crate::profile::{OperatorKind, Partitioning};
use crate::report::{Finding, Report, SCHEMA_VERSION, ShuffleSummary, StageReport};
use crate::stats::ratio;

/// A shuffle with more than this share of the skewed one's rows still carries the bulk of them.
const BULK: f64 = 0.5;

impl Comparison {
    /// `None` unless `plan` shows its operators and shuffles.
    pub(crate) fn with_plan(before: &Report, plan: &Report) -> Option<Self> {
        plan.stages.iter().find(|it| it.shuffles.is_some() && !it.operators.is_empty())?;
        let pairs = matching::pair_stages(before, plan);
        let ids = TableIds::of([before, plan]);
        let [old, new] = routes([before, plan], &ids);
        let is_same_job = identity::is_same_job(before, plan);
        let change = |finding: &Finding| {
            let mut change = FindingChange::of(finding, Some(finding), None);
            change.status = Fate::Unknown;
            let is_planned = |(old, new): &matching::Pair| {
                new.is_some() && old.is_some_and(|old| old.query == finding.place.query)
            };
            let skewed = Skewed::of(finding, &old, &ids)
                .filter(|_| before.job.engine == plan.job.engine && pairs.iter().any(is_planned));
            let Some(skewed) = skewed else { return change };
            change.before_shuffle = Some(skewed.route.shuffle.clone());
            let (status, stage, route) = skewed.fate_in(plan, &new);
            change.status = status;
            change.after = stage.map(|stage| stage.id.clone());
            change.after_query = stage.map(|stage| stage.query.clone());
            change.after_shuffle = route.map(|route| route.shuffle.clone());
            // The shuffle may be in the part that is cut off, or missing because this is another query.
            let is_doubtful = !plan.is_complete() || !is_same_job && status == Fate::Gone;
            if is_doubtful && change.is_resolved() == Some(true) {
                change.status = Fate::Unknown;
            }
            change
        };
        let mut findings: Vec<_> = before.skew().map(change).collect();
        findings.sort_by_key(|change| change.status);
        let verdict = match findings.first() {
            Some(worst) if worst.status == Fate::BigSideBroadcast => Verdict::Regressed,
            Some(worst) if worst.is_resolved() == Some(true) => Verdict::Improved,
            _ => Verdict::Unchanged,
        };
        let notes = [
            Some(Note::PlanOnly),
            (!is_same_job).then_some(Note::DifferentJobs),
            (!plan.is_complete()).then_some(Note::Incomplete),
        ];
        let unknown = Change::of(None, None, 0.0);
        Some(Self {
            schema_version: SCHEMA_VERSION,
            verdict,
            before: before.job.clone(),
            after: plan.job.clone(),
            wall_s: unknown,
            core_min: unknown,
            held_core_min: None,
            gb_min: unknown,
            findings,
            prediction: None,
            notes: notes.into_iter().flatten().collect(),
            stages: pairs.iter().map(|&(before, after)| StagePair::of(before, after)).collect(),
        })
    }
}

/// The shuffle behind a finding.
struct Skewed<'a> {
    finding: &'a Finding,
    route: &'a Route<'a>,
    /// Empty where all rows went to one task.
    key: &'a [String],
    /// Every shuffle of the earlier run.
    earlier: &'a [Route<'a>],
    ids: &'a TableIds<'a>,
}

impl<'a> Skewed<'a> {
    /// `None` where no shuffle is to blame, or the export does not name its key and tables.
    fn of(finding: &'a Finding, earlier: &'a [Route<'a>], ids: &'a TableIds<'a>) -> Option<Self> {
        let distribution = match finding.cause {
            Cause::SinglePartition => Partitioning::Single,
            Cause::HotKey | Cause::NullKey | Cause::LowCardinality | Cause::JoinExplosion => {
                Partitioning::Hash
            }
            _ => return None,
        };
        let rank = |route: &Route| {
            let keys = finding.place.key.as_ref().zip(route.shuffle.key.as_ref());
            let is_blamed = keys.is_some_and(|(blamed, own)| key::is_same(blamed, own));
            (route.shuffle.max_rows.unwrap_or(0.0) as u64, is_blamed)
        };
        let place = &finding.place;
        let route = (earlier.iter())
            .filter(|it| it.stage.query == place.query && it.stage.id == place.stage)
            .filter(|it| it.shuffle.distribution == distribution)
            .max_by_key(|it| rank(it))
            .filter(|it| !it.tables.is_empty())?;
        let key = match distribution {
            Partitioning::Single => &[],
            _ => route.shuffle.key.as_deref()?,
        };
        Some(Self { finding, route, key, earlier, ids })
    }

    /// The worst that the plan does with these rows, and where.
    fn fate_in<'p>(
        &self,
        plan: &'p Report,
        routes: &'p [Route<'p>],
    ) -> (Fate, Option<&'p StageReport>, Option<&'p Route<'p>>) {
        if !plan.stages.iter().any(|stage| self.is_scanned_by(stage)) {
            return (Fate::Unknown, None, None);
        }
        let shuffled = (routes.iter())
            .filter(|route| route.tables.shared(&self.route.tables) > 0)
            .filter_map(|route| Some((self.fate_at(route)?, Some(route.stage), Some(route))));
        let stored = (plan.stages.iter())
            .filter(|stage| self.is_stored_by_key(stage))
            .map(|stage| (Fate::Remains, Some(stage), None));
        shuffled.chain(stored).min_by_key(|found| found.0).unwrap_or((Fate::Gone, None, None))
    }

    /// `None` for a shuffle that has nothing to do with the finding.
    fn fate_at(&self, route: &Route) -> Option<Fate> {
        let (old, new) = (self.route.shuffle, route.shuffle);
        let does_same_work = new.consumer == old.consumer && !new.pre_aggregated;
        let is_bulk = self.share_in(route).is_none_or(|share| share > BULK);
        let kinship = match (new.distribution, &new.key) {
            (Partitioning::Broadcast, _) => {
                return (is_bulk && self.is_big_side(route)).then_some(Fate::BigSideBroadcast);
            }
            (Partitioning::Single, _) if does_same_work && (is_bulk || self.key.is_empty()) => {
                Kinship::Same
            }
            (Partitioning::Hash, Some(key)) => key::kinship(self.key, key),
            (Partitioning::Hash, None) if !route.was_there => return Some(Fate::Unknown),
            _ => return None,
        };
        let drops_nulls = new.nulls_excluded && !old.nulls_excluded;
        let is_null = self.is_hot_value_null();
        Some(match kinship {
            Kinship::Other if does_same_work && is_bulk && !route.was_there => Fate::Rekeyed,
            Kinship::Other => return None,
            Kinship::Wider if route.was_there => return None,
            Kinship::Wider => Fate::Salted,
            Kinship::WiderForNulls => match is_null {
                Some(true) => Fate::Salted,
                Some(false) => Fate::Remains,
                None => Fate::NullsOnly,
            },
            Kinship::Same if new.pre_aggregated && !old.pre_aggregated => Fate::Gone,
            Kinship::Same if drops_nulls && is_null == Some(true) => Fate::Gone,
            Kinship::Same if drops_nulls && self.finding.cause == Cause::NullKey => Fate::NullsOnly,
            Kinship::Same if self.is_reduced(route) => Fate::Reduced,
            Kinship::Same => Fate::Remains,
        })
    }

    /// Known only from counted values.
    fn is_hot_value_null(&self) -> Option<bool> {
        self.finding.evidence.observations.iter().find_map(|seen| match seen {
            Observation::HotValues { heaviest } => Some(heaviest.first()?.values.contains(&None)),
            _ => None,
        })
    }

    /// The planner's estimate for a shuffle, over its estimate for the skewed one.
    fn share_in(&self, route: &Route) -> Option<f64> {
        ratio(route.shuffle.estimated_rows?, self.route.shuffle.estimated_rows?)
    }

    /// Whether enough rows are kept out for the bulk of the hot ones to be among them.
    fn is_reduced(&self, route: &Route) -> bool {
        let hot_share = self.finding.hot_share.unwrap_or(1.0);
        self.share_in(route).is_some_and(|share| 1.0 - share > hot_share * BULK)
            || self.key.is_empty() && route.is_grouped && !self.route.is_grouped
    }

    /// A side may well be copied to rows that stay where they are and are as many.
    fn is_big_side(&self, route: &Route) -> bool {
        let is_other_side = |other: &Route| {
            std::ptr::eq(other.stage, self.route.stage) && !std::ptr::eq(other, self.route)
        };
        let both_were_hot =
            self.finding.cause == Cause::JoinExplosion && self.earlier.iter().any(is_other_side);
        self.route.tables.is_within(&route.tables)
            && !route.shuffle.pre_aggregated
            && !self.is_scanned_by(route.stage)
            && !route.was_there
            && !both_were_hot
    }

    /// A window needs all rows of a key in one task, so without a shuffle they are stored there.
    fn is_stored_by_key(&self, stage: &StageReport) -> bool {
        let is_fed = |it: &ShuffleSummary| it.distribution != Partitioning::Broadcast;
        let mut windows = stage.operators.iter().filter(|it| it.kind == Some(OperatorKind::Window));
        !self.key.is_empty()
            && stage.upstream.len() == stage.shuffles.iter().flatten().count()
            && self.is_scanned_by(stage)
            && !stage.shuffles.iter().flatten().any(is_fed)
            && windows.any(|it| it.key.as_ref().is_some_and(|key| key::is_same(self.key, key)))
    }

    fn is_scanned_by(&self, stage: &StageReport) -> bool {
        self.ids.scanned(stage).any(|table| self.route.tables.contains(table))
    }
}
