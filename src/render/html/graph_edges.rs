//! Which stages a graph joins. Each stage's first feeder is the one that it waited for.

use std::collections::HashMap;

use super::critical_path::end_s;
use crate::report::StageReport;

/// A report rounds its times, so an end can seem to follow the start that it caused.
const ROUNDING_S: f64 = 0.0005;

/// Each stage's feeders. A critical stage may have waited for one that gave it no data, as when a
/// driver runs one job after another.
pub(super) fn upstream(stages: &[&StageReport]) -> Vec<Vec<usize>> {
    let by_id: HashMap<&String, usize> = stages.iter().map(|stage| &stage.id).zip(0..).collect();
    let end_s = |at: usize| end_s(stages[at]).unwrap_or(0.0);
    let mut path: Vec<usize> = (0..stages.len()).filter(|&at| stages[at].critical).collect();
    path.sort_by(|&a, &b| end_s(a).total_cmp(&end_s(b)));
    let ran_before = |stage: &StageReport| {
        let start_s = stage.start_s.filter(|_| stage.critical)?;
        let ended = path.partition_point(|&at| end_s(at) <= start_s + ROUNDING_S);
        path[..ended].iter().rfind(|&&at| stages[at].start_s < stage.start_s).copied()
    };
    let feeders = |stage: &&StageReport| {
        let mut feeders: Vec<usize> =
            stage.upstream.iter().filter_map(|id| by_id.get(id).copied()).collect();
        // The clocks of a pipeline can show a receiver ending before its sender starts.
        let is_unjoined =
            |at: &usize| !feeders.contains(at) && !stages[*at].upstream.contains(&stage.id);
        feeders.extend(ran_before(stage).filter(is_unjoined));
        feeders.sort_by(|&a, &b| {
            stages[b].critical.cmp(&stages[a].critical).then(end_s(b).total_cmp(&end_s(a)))
        });
        feeders
    };
    stages.iter().map(feeders).collect()
}

/// The edges between the kept stages, by their positions in `kept`. The critical path is carried
/// over the stages that are left out.
pub(super) fn among(
    kept: &[usize],
    upstream: &[Vec<usize>],
    stages: &[&StageReport],
) -> Vec<Vec<usize>> {
    let position = |at: usize| kept.binary_search(&at).ok();
    let waited_for = |&at: &usize| {
        upstream[at].first().copied().filter(|&first| stages[at].critical && stages[first].critical)
    };
    let feeders = |at: &usize| {
        // A cycle would never end.
        let path = std::iter::successors(waited_for(at), waited_for).take(stages.len());
        let critical = path.filter_map(position).next();
        let direct = upstream[*at].iter().filter_map(|&feeder| position(feeder));
        critical.into_iter().chain(direct.filter(|&it| Some(it) != critical)).collect()
    };
    kept.iter().map(feeders).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receiver_that_seems_to_end_first_is_not_taken_for_a_feeder() {
        let stage = |id: &str, start_s, upstream| StageReport {
            id: id.to_owned(),
            start_s: Some(start_s),
            wall_s: Some(1.0),
            critical: true,
            upstream,
            ..StageReport::default()
        };
        let (sender, receiver) = (stage("a", 5.0, vec![]), stage("b", 0.0, vec!["a".into()]));
        assert_eq!(upstream(&[&sender, &receiver]), [vec![], vec![0]]);
    }
}
