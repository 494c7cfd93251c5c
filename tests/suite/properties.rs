//! What holds for any profile.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use unskew::profile::*;
use unskew::render::{self, Lang};
use unskew::report::compare::Verdict;
use unskew::report::{Clues, Report};

fn analyse(query: Query) -> Report {
    let profile = Profile { engine: Engine::Spark, queries: vec![query], ..Profile::default() };
    unskew::analyze(&profile, &Clues::default()).unwrap()
}

/// Mostly ordinary, sometimes empty, hot, failed, unfinished or without figures.
fn task() -> impl Strategy<Value = Task> {
    let weight = prop_oneof![1 => Just(0.0), 8 => 0.5..1.5, 1 => 10.0..200.0];
    let outcome = prop_oneof![12 => Just(TaskStatus::Succeeded), 1 => Just(TaskStatus::Failed), 1 => Just(TaskStatus::Running)];
    (weight, 0.5..2.0, outcome, prop::option::weighted(0.9, 0.0..60.0), prop::bool::weighted(0.9))
        .prop_map(|(weight, pace, outcome, start_s, sized): (f64, f64, _, _, _)| Task {
            outcome,
            start_s: start_s.into(),
            duration_s: Some(weight * pace).into(),
            rows: sized.then_some((weight * 1e5) as u64).into(),
            ..Task::default()
        })
}

/// Stages whose times need not agree with their edges or with the query's, as after lost events.
fn query() -> impl Strategy<Value = Query> {
    let source = prop::sample::select(vec![
        Source::Shuffle,
        Source::Splits,
        Source::Segments,
        Source::Unknown,
    ]);
    let stage = (prop::collection::vec(task(), 0..20), source, any::<u8>());
    let capacity = prop_oneof![
        Just(Capacity::OnDemand),
        (1..20u32).prop_map(Capacity::Slots),
        Just(Capacity::Segments(8))
    ];
    (prop::collection::vec(stage, 1..5), capacity, prop::option::of(0.0..600.0)).prop_map(
        |(stages, capacity, wall_s)| {
            let stages = stages.into_iter().enumerate().map(|(at, (mut tasks, source, edges))| {
                for (number, task) in tasks.iter_mut().enumerate() {
                    // The last few are further attempts at the first partitions.
                    (task.partition, task.attempt) = (number as u32 % 16, number as u16 / 16);
                }
                let upstream = (0..at).filter(|from| edges >> from & 1 == 1);
                let upstream = upstream
                    .map(|from| Edge { from: StageIndex(from), flow: Flow::Barrier })
                    .collect();
                Stage { upstream, ..Stage::with_tasks(at.to_string(), source, tasks) }
            });
            Query { stages: stages.collect(), capacity, wall_s, ..Query::default() }
        },
    )
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_order_of_tasks_does_not_matter(query in query(), turn in 0..20usize) {
        let mut reordered = query.clone();
        for stage in &mut reordered.stages {
            let count = stage.tasks.len().max(1);
            stage.tasks.rotate_left(turn % count);
            stage.tasks.reverse();
        }
        prop_assert_eq!(render::json(&analyse(query)), render::json(&analyse(reordered)));
    }

    #[test]
    fn no_time_is_negative_and_no_saving_exceeds_the_job(query in query()) {
        let report = analyse(query);
        let wall_s = report.job.wall_s.unwrap_or(0.0);
        for finding in &report.findings {
            let times = [finding.recoverable_s, finding.evidence.waited_s, finding.evidence.lost_s];
            prop_assert!(times.iter().flatten().all(|&seconds| seconds >= 0.0));
            prop_assert!(finding.recoverable_s <= Some(wall_s) && finding.query_share <= Some(1.0));
            for saving in finding.remedies.iter().filter_map(|remedy| remedy.saving) {
                let range = saving.wall_s;
                prop_assert!(range.low <= range.expected && range.expected <= range.high && range.high <= wall_s);
                prop_assert!(Some(saving.core_min.high) <= report.job.core_min);
            }
        }
    }

    #[test]
    fn a_stage_with_even_data_is_never_skew(mut query in query()) {
        for stage in &mut query.stages {
            stage.tasks.truncate(if stage.tasks.len() == 1 { 0 } else { 20 });
            stage.tasks.iter_mut().for_each(|task| task.rows = Some(1_000_000 + u64::from(task.partition) * 10_000).into());
        }
        prop_assert_eq!(analyse(query).skew().count(), 0);
    }

    #[test]
    fn a_saved_report_reads_back_and_is_unchanged_against_itself(query in query()) {
        let report = analyse(query);
        let saved = Report::from_json(&render::json(&report)).unwrap().unwrap();
        prop_assert_eq!(render::text::analysis(&saved, Lang::Zh), render::text::analysis(&report, Lang::Zh));
        prop_assume!(report.is_measured());
        let comparison = unskew::compare(&report, &saved).unwrap();
        prop_assert_eq!(comparison.verdict, Verdict::Unchanged);
        prop_assert!(comparison.stages.iter().all(|pair| pair.before == pair.after));
    }
}
