//! Where a query's time went: to the stages of its critical path, and to the waits between them.

use crate::render::Words;
use crate::report::{QueryReport, StageReport};
use crate::stats::ratio;

/// With this share of the slots taken, a stage was queueing. The rest is lost between one task and
/// the next, and a stage's work is known only as a mean over its time.
const BUSY_SHARE: f64 = 0.75;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Running,
    /// The next stage had its input, but other stages filled the cores.
    Queueing,
    /// Any other time before, between or after the stages.
    Between,
}

pub(super) struct Stretch {
    /// The position of the stage that ran, or that came next; at the end, of the last.
    pub stage: usize,
    pub phase: Phase,
    /// `None` where the export does not say when the stages started.
    pub start_s: Option<f64>,
    pub seconds: f64,
}

impl Phase {
    pub const ALL: [Self; 3] = [Self::Running, Self::Queueing, Self::Between];

    pub fn class(self) -> &'static str {
        match self {
            Self::Running => "critical",
            Self::Queueing => "queueing",
            Self::Between => "between",
        }
    }

    pub fn meaning(self, words: Words) -> &'static str {
        match self {
            Self::Running => words.pick("running its stages", "运行"),
            Self::Queueing => words.pick("waiting for free cores", "等待空闲的核"),
            Self::Between => words.pick(
                "between stages (planning, scheduling, committing)",
                "间隔（编译、调度、提交）",
            ),
        }
    }
}

pub(super) fn end_s(stage: &StageReport) -> Option<f64> {
    Some(stage.start_s.unwrap_or(0.0) + stage.wall_s?)
}

/// Stretches that follow each other from the query's start to its end. `slots` is how many tasks
/// could run at once, where others had to queue.
pub(super) fn stretches(
    query: &QueryReport,
    stages: &[&StageReport],
    slots: Option<u32>,
) -> Vec<Stretch> {
    let timed = |(at, stage): (usize, &&StageReport)| {
        Some((at, stage.start_s, stage.wall_s.filter(|_| stage.critical)?))
    };
    let mut path: Vec<_> = stages.iter().enumerate().filter_map(timed).collect();
    path.sort_by(|a, b| a.1.unwrap_or(0.0).total_cmp(&b.1.unwrap_or(0.0)));
    let has_clock = path.iter().all(|(_, start_s, _)| start_s.is_some());
    let (mut all, mut now_s) = (Vec::new(), 0.0);
    let mut advance = |stage, phase, now_s: &mut f64, to_s: f64| {
        let seconds = to_s.min(query.wall_s.unwrap_or(to_s)) - *now_s;
        if seconds > 0.0 {
            all.push(Stretch { stage, phase, start_s: has_clock.then_some(*now_s), seconds });
            *now_s += seconds;
        }
    };
    for &(at, start_s, wall_s) in &path {
        let start_s = start_s.unwrap_or(now_s);
        let is_full = |slots| busy_slots(stages, now_s, start_s) >= f64::from(slots) * BUSY_SHARE;
        let wait = if slots.is_some_and(is_full) { Phase::Queueing } else { Phase::Between };
        advance(at, wait, &mut now_s, start_s);
        advance(at, Phase::Running, &mut now_s, start_s + wall_s);
    }
    if let Some((&(last, ..), wall_s)) = path.last().zip(query.wall_s) {
        advance(last, Phase::Between, &mut now_s, wall_s);
    }
    all
}

/// How many tasks ran on average between these times.
fn busy_slots(stages: &[&StageReport], from_s: f64, to_s: f64) -> f64 {
    let task_s = |stage: &&StageReport| {
        let shared_s = end_s(stage)?.min(to_s) - stage.start_s?.max(from_s);
        Some(stage.duration_s.as_ref()?.total? * ratio(shared_s.max(0.0), stage.wall_s?)?)
    };
    ratio(stages.iter().filter_map(task_s).sum(), to_s - from_s).unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::Phase::{Between, Queueing, Running};
    use super::*;
    use crate::stats::Distribution;

    fn stage(start_s: Option<f64>, wall_s: f64, task_s: f64, critical: bool) -> StageReport {
        let duration_s = Some(Distribution { total: Some(task_s), ..Distribution::default() });
        StageReport { start_s, wall_s: Some(wall_s), duration_s, critical, ..Default::default() }
    }

    fn phases(wall_s: f64, stages: &[StageReport]) -> Vec<(Phase, f64)> {
        let query = QueryReport { wall_s: Some(wall_s), ..QueryReport::default() };
        let all = stretches(&query, &Vec::from_iter(stages), Some(4));
        all.iter().map(|it| (it.phase, it.seconds)).collect()
    }

    #[test]
    fn a_wait_is_for_cores_only_while_other_stages_fill_them() {
        for (task_s, wait) in [(400.0, Queueing), (100.0, Between)] {
            let stages =
                [stage(Some(0.0), 100.0, task_s, false), stage(Some(99.0), 20.0, 80.0, true)];
            assert_eq!(phases(121.0, &stages), [(wait, 99.0), (Running, 20.0), (Between, 2.0)]);
        }
    }

    #[test]
    fn stages_that_overlap_or_have_no_start_never_exceed_the_query() {
        let piped = [stage(Some(0.0), 8.0, 8.0, true), stage(Some(1.0), 9.0, 9.0, true)];
        assert_eq!(phases(10.0, &piped), [(Running, 8.0), (Running, 2.0)]);
        let unplaced = [stage(None, 8.0, 8.0, true), stage(None, 9.0, 9.0, true)];
        assert_eq!(phases(10.0, &unplaced), [(Running, 8.0), (Running, 2.0)]);
    }
}
