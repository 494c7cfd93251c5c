//! Which remedy a later run has, by its plan or its SQL.

use super::key::{self, Kinship};
use crate::diagnose::Cause;
use crate::dialect::Broadcast;
use crate::profile::{Engine, OperatorKind, Partitioning};
use crate::remedy::RemedyId;
use crate::report::{Finding, OperatorSummary, ShuffleSummary, StageReport};
use crate::sql::Script;

/// `None` unless the script has just one of the finding's remedies.
pub(super) fn in_sql(finding: &Finding, script: &Script) -> Option<RemedyId> {
    let mut found = finding.applied_elsewhere(script, script.engine());
    found.retain(|&id| finding.offers(id));
    // One salt keeps every other salting remedy off an operator, so its shape has to tell them apart.
    if let (true, Some(hot_key)) = (found.len() > 1, &finding.place.key) {
        let kinships = |kind| {
            let operators = script.operators().iter().filter(move |it| it.kind == kind);
            operators.flat_map(|it| &it.inputs).map(|input| key::kinship(hot_key, &input.key))
        };
        let windows: Vec<_> =
            kinships(OperatorKind::Window).filter(|&it| it != Kinship::Other).collect();
        let shaped = match windows[..] {
            [Kinship::WiderForNulls] => RemedyId::SaltNulls,
            [_, _, ..] if windows.contains(&Kinship::Wider) => RemedyId::TwoPhaseTopn,
            [] if kinships(OperatorKind::Expand).next().is_some() => RemedyId::SaltJoin,
            _ => return None,
        };
        found.retain(|&id| id == shaped);
    }
    found.pop().filter(|_| found.is_empty())
}

/// The stages of one query, before and after.
struct Plans<'a> {
    old: &'a [&'a StageReport],
    new: &'a [&'a StageReport],
}

impl Plans<'_> {
    /// How many more of something the later plan has.
    fn gain(&self, count: impl Fn(&StageReport) -> usize) -> isize {
        let all =
            |stages: &[&StageReport]| stages.iter().map(|it| count(it)).sum::<usize>() as isize;
        all(self.new) - all(self.old)
    }

    fn operators(&self, is_counted: impl Fn(&OperatorSummary) -> bool) -> isize {
        self.gain(|stage| stage.operators.iter().filter(|it| is_counted(it)).count())
    }

    fn shuffles(&self, is_counted: impl Fn(&ShuffleSummary, &[String]) -> bool) -> isize {
        let is_counted = |it: &&ShuffleSummary| {
            it.distribution == Partitioning::Hash
                && it.key.as_ref().is_some_and(|key| is_counted(it, key))
        };
        self.gain(|stage| stage.shuffles.iter().flatten().filter(is_counted).count())
    }
}

/// `None` unless the change has the shape of just one remedy.
pub(super) fn in_plan(
    finding: &Finding,
    engine: Engine,
    old: &[&StageReport],
    new: &[&StageReport],
) -> Option<RemedyId> {
    use OperatorKind::{Aggregate, Distinct, Expand, Join, Scan, Window, Write};
    let (kind, hot_key) = (finding.place.operator.as_ref()?.kind, finding.place.key.as_ref()?);
    let shows_plan = |stages: &[&StageReport]| {
        stages.iter().all(|it| it.shuffles.is_some())
            && stages.iter().any(|it| !it.operators.is_empty())
    };
    (shows_plan(old) && shows_plan(new)).then_some(())?;
    let plans = Plans { old, new };
    let more = |kind| plans.operators(|it| it.kind == Some(kind)) > 0;
    let kin = |kinship| {
        plans.shuffles(|it, key| !it.pre_aggregated && key::kinship(hot_key, key) == kinship)
    };
    let (is_salted, salts_nulls) = (kin(Kinship::Wider) > 0, kin(Kinship::WiderForNulls) > 0);
    let is_unshuffled = kin(Kinship::Same) < 0 && kin(Kinship::Other) <= 0;
    let drops_nulls = plans.shuffles(|it, key| it.nulls_excluded && key::is_same(hot_key, key)) > 0;
    let scans_twice = more(Scan) || plans.gain(|stage| stage.tables.len()) > 0;
    let broadcasts = plans.operators(|it| it.broadcast) > 0;
    // A table that is stored on every node leaves no trace but the shuffle that is gone.
    let features = engine.dialect().features(None);
    let can_replicate = matches!(features.broadcast, Some(Broadcast::ReplicatedTable));
    let tests_key = |part: &String| {
        part.to_lowercase().contains("case")
            && key::columns(part)
                .any(|it| hot_key.iter().flat_map(|own| key::columns(own)).any(|own| own == it))
    };
    let salts_one_value = is_salted && plans.shuffles(|_, key| key.iter().any(tests_key)) > 0;
    let is_null = finding.cause == Cause::NullKey;
    Some(match kind {
        Join if plans.operators(|it| it.skew_split) > 0 => RemedyId::AqeSkewJoin,
        Join | Window if salts_nulls && !more(kind) && !more(Join) => RemedyId::SaltNulls,
        Join if is_salted && (more(Expand) || !is_null) => RemedyId::SaltJoin,
        Join | Window
            if is_null && drops_nulls && scans_twice && !is_salted && !more(Aggregate) =>
        {
            RemedyId::SplitNulls
        }
        Join if broadcasts && more(Join) && scans_twice && !is_null => RemedyId::SplitHotKeys,
        Join if is_unshuffled && !more(Join) && !is_salted && broadcasts != can_replicate => {
            RemedyId::Broadcast
        }
        Window if more(Join) && more(Aggregate) && !more(Window) => {
            RemedyId::AggregateThenBroadcast
        }
        Window if (is_salted || salts_nulls) && more(Window) => RemedyId::TwoPhaseTopn,
        Window if salts_one_value && !more(Join) => RemedyId::SaltNulls,
        Aggregate | Distinct if is_salted => RemedyId::TwoPhaseAggregate,
        Write if is_salted && features.distribution_keys => RemedyId::ChangeDistributionKey,
        Write if is_salted => RemedyId::SaltRepartition,
        _ => return None,
    })
}
