//! A hot partition that is worked on again in a stage of its own, as when a sort samples it twice.

use std::collections::HashMap;

use super::{Cause, Diagnosis, Evidence, Run};
use crate::profile::StageIndex;

/// The stages of one task that read the same rows of the same shuffles as a hot task did.
pub(super) fn reruns(run: &Run, diagnoses: &[Diagnosis]) -> Vec<Diagnosis> {
    let input = |stage: StageIndex, partition: usize| {
        let senders: Vec<_> = run.stage(stage).shuffles.iter().filter_map(|it| it.from).collect();
        let rows = run.work(stage).partitions.get(partition)?.rows?;
        (!senders.is_empty()).then_some((senders, rows.to_bits()))
    };
    let hot: HashMap<_, _> = (diagnoses.iter())
        .filter(|it| matches!(it.cause, Cause::HotKey | Cause::LowCardinality))
        .filter_map(|it| Some((input(it.stage, *it.slow_partitions.first()?)?, it)))
        .collect();
    let rerun = |stage| {
        let first = hot.get(&input(stage, 0)?)?;
        let mut evidence = Evidence::of(run, stage, &[0], first.evidence.measure);
        // An ordinary partition is not worked on again, so all of this stage's time is lost.
        evidence.lost_s = evidence.slowest.duration_s;
        evidence.waited_s = evidence.lost_s;
        Some(Diagnosis::new(stage, first.cause, vec![0], evidence))
    };
    let is_lone = |&stage: &StageIndex| {
        run.width(stage) == 1 && diagnoses.binary_search_by_key(&stage, |it| it.stage).is_err()
    };
    run.stage_indexes().filter(is_lone).filter_map(rerun).collect()
}

/// Whether a diagnosis is one of [`reruns`]: no other stage of one task has a key to blame.
pub(super) fn is_rerun(run: &Run, diagnosis: &Diagnosis) -> bool {
    run.width(diagnosis.stage) == 1
        && matches!(diagnosis.cause, Cause::HotKey | Cause::NullKey | Cause::LowCardinality)
}
