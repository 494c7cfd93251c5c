//! The operator and key as the profile alone shows them.

use super::Blame;
use super::graph_position::tables_behind;
use crate::diagnose::Run;
use crate::diagnose::causes::Culprit;
use crate::profile::{
    Operator, OperatorKind, Partitioning, Shuffle, Side, Spread, Stage, StageIndex,
};
use crate::stats::{Measure, total};

/// The shuffle whose busiest receiver is furthest above its mean; failing that, the largest.
pub(super) fn heavy_shuffle(run: &Run, index: StageIndex) -> Option<usize> {
    let width = f64::from(run.width(index).max(1));
    let excess =
        |spread: Spread| Some(spread.max? - spread.total.map_or(0.0, |total| total / width));
    let weight = |shuffle: &Shuffle| {
        let sent = || total(run.work(shuffle.from?).sizes(Measure::OutputRows));
        let size = shuffle.rows.total.or_else(sent);
        // The hot task of an unfinished stage has not reported what it read.
        let excess =
            excess(shuffle.rows).or(excess(shuffle.bytes)).filter(|_| !run.work(index).projected);
        (excess.unwrap_or(0.0), size.unwrap_or(0.0))
    };
    let shuffles = run.stage(index).shuffles.iter().enumerate().rev();
    shuffles
        .filter(|(_, shuffle)| shuffle.distribution != Partitioning::Broadcast)
        .map(|(at, shuffle)| (at, weight(shuffle)))
        .max_by(|(_, a), (_, b)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)))
        .map(|(at, _)| at)
}

pub(super) fn blame(
    run: &Run,
    index: StageIndex,
    culprit: Culprit,
    shuffle_at: Option<usize>,
) -> Blame {
    let stage = run.stage(index);
    if culprit == Culprit::Scan {
        let operator =
            stage.operators.iter().position(|operator| operator.kind == Some(OperatorKind::Scan));
        return Blame {
            kind: Some(OperatorKind::Scan),
            operator,
            tables: stage.tables.clone(),
            ..Blame::default()
        };
    }
    if culprit == Culprit::Expansion {
        return Blame { tables: stage.tables.clone(), ..Blame::default() };
    }
    let consumer = shuffle_at.and_then(|at| stage.shuffles[at].consumer);
    let operator_at = match culprit {
        Culprit::JoinKey => exploding_join(stage),
        Culprit::Gather => consumer.or_else(|| first_keyed(stage)),
        _ => consumer.or_else(|| {
            first_keyed(stage).filter(|_| shuffle_at.is_none_or(|at| !stage.shuffles[at].requested))
        }),
    };
    let shuffle_at = shuffle_at.filter(|_| consumer.is_none() || consumer == operator_at);
    let shuffle = shuffle_at.map(|at| &stage.shuffles[at]);
    let unknown = Operator::default();
    let operator = operator_at.and_then(|at| stage.operators.get(at)).unwrap_or(&unknown);
    let nulls_filtered = shuffle.is_some_and(|shuffle| shuffle.nulls_excluded);
    let requested = shuffle.is_some_and(|shuffle| shuffle.requested);
    let shuffle_key = shuffle.and_then(|shuffle| shuffle.key.clone());
    // A DISTINCT aggregate may be shuffled by more columns than it groups by.
    let key = if operator.kind == Some(OperatorKind::Distinct) {
        operator.key.clone().or(shuffle_key)
    } else {
        shuffle_key.or(operator.key.clone())
    };
    let sender = shuffle.and_then(|shuffle| shuffle.from);
    Blame {
        kind: operator.kind.or(requested.then_some(OperatorKind::Write)),
        operator: operator_at,
        shuffle: shuffle_at,
        key: key.filter(|key| !key.is_empty() && culprit != Culprit::Gather),
        nulls_filtered,
        nulls_excluded: nulls_filtered,
        join_kind: operator.join_kind,
        heavy_side: shuffle.and_then(|shuffle| shuffle.side).or_else(|| {
            larger_input(run, stage)
                .filter(|_| operator.kind == Some(OperatorKind::Join) && operator.key.is_none())
        }),
        functions: operator.functions.clone(),
        ordered: operator.ordered,
        rank_limit: operator.rank_limit,
        tables: sender.map(|from| tables_behind(run, from)).unwrap_or_default(),
        ..Blame::default()
    }
}

/// The side of a join that was sent more rows. Without a plan, sides are in the export's order.
fn larger_input(run: &Run, stage: &Stage) -> Option<Side> {
    let [left, right] = stage.upstream.as_slice() else { return None };
    let sent = |from| total(run.work(from).sizes(Measure::OutputRows));
    Some(if sent(right.from)? > sent(left.from)? { Side::Right } else { Side::Left })
}

/// The first operator that needs a shuffle. Any stage may end in a write, so that must have a key.
fn first_keyed(stage: &Stage) -> Option<usize> {
    stage.operators.iter().position(|operator| match operator.kind {
        None | Some(OperatorKind::Scan) => false,
        Some(OperatorKind::Write) => operator.key.as_ref().is_some_and(|key| !key.is_empty()),
        Some(_) => !operator.broadcast,
    })
}

fn exploding_join(stage: &Stage) -> Option<usize> {
    let joins = stage
        .operators
        .iter()
        .enumerate()
        .rev()
        .filter(|(_, o)| o.kind == Some(OperatorKind::Join));
    let most = |operator: &Operator| operator.output_rows.max.unwrap_or(0.0);
    joins.max_by(|a, b| most(a.1).total_cmp(&most(b.1))).map(|(at, _)| at)
}
