//! Which stages are findings, and one finding for one cause.

use unskew::diagnose::{Cause, Observation};
use unskew::profile::*;
use unskew::report::{Clues, Report};

use crate::common::json;

/// Tasks that start together, as `(seconds, rows)`; the last of them is repeated up to `width`.
fn stage(width: u32, figures: &[(f64, u64)]) -> Stage {
    let task = |partition: u32| {
        let (seconds, rows) = figures[(partition as usize).min(figures.len() - 1)];
        let (start_s, duration_s) = (Some(0.0), Some(seconds));
        Task {
            partition,
            start_s: start_s.into(),
            duration_s: duration_s.into(),
            rows: Some(rows).into(),
            ..Task::default()
        }
    };
    Stage::with_tasks("s", Source::Shuffle, (0..width).map(task).collect())
}

fn window(key: &str, stage: Stage) -> Stage {
    let (kind, key) = (Some(OperatorKind::Window), Some(vec![key.to_owned()]));
    Stage { operators: vec![Operator { kind, key, ..Operator::default() }], ..stage }
}

fn short_batch(key: &str) -> Stage {
    window(key, stage(16, &[(2.0, 13_000), (0.2, 800)]))
}

fn even(seconds: f64) -> Stage {
    stage(16, &[(seconds, 1_000_000)])
}

/// A job with one query for each stage.
fn job(stages: impl IntoIterator<Item = Stage>) -> Report {
    let query = |(at, stage): (usize, Stage)| Query {
        id: at.to_string(),
        stages: vec![stage],
        ..Query::default()
    };
    analyse(stages.into_iter().enumerate().map(query).collect())
}

fn analyse(queries: Vec<Query>) -> Report {
    let profile = Profile { engine: Engine::Spark, queries, ..Profile::default() };
    unskew::analyze(&profile, &Clues::default()).unwrap()
}

fn causes(report: &Report) -> Vec<Cause> {
    report.findings.iter().map(|finding| finding.cause).collect()
}

#[test]
fn even_input_with_one_huge_output_is_a_row_explosion() {
    let case = "tests/reported/explode-called-uneven-splits/before";
    let report =
        json(&["analyze", &format!("{case}.detail.json"), "--sql", &format!("{case}.sql")]);
    assert_eq!(report["findings"][0]["cause"], "row_explosion");

    let with_output = |source, hot_input, hot_output, output| {
        let mut stage = Stage { source, ..stage(16, &[(90.0, hot_input), (3.0, 1_000_000)]) };
        for task in &mut stage.tasks {
            task.output_rows = Some(if task.partition == 0 { hot_output } else { output }).into();
        }
        causes(&job([stage]))
    };
    // A function after a shuffle, a filter that keeps one file's rows, and a split that is just large.
    assert_eq!(
        with_output(Source::Shuffle, 1_000_000, 90_000_000, 2_000_000),
        [Cause::RowExplosion]
    );
    assert_eq!(with_output(Source::Splits, 1_000_000, 990_000, 9000), [Cause::RowExplosion]);
    assert_eq!(with_output(Source::Splits, 30_000_000, 60_000_000, 2_000_000), [Cause::InputSkew]);
}

#[test]
fn a_few_seconds_in_an_hour_are_no_finding_but_a_slow_query_is() {
    let report = json(&["analyze", "tests/reported/two-seconds-in-an-hour/app.log"]);
    assert_eq!(report["findings"], serde_json::json!([]));

    let hot = |seconds| window("k", stage(16, &[(seconds, 10_000_000), (0.2, 100_000)]));
    assert_eq!(causes(&job([hot(4.0)])), [Cause::HotKey]);
    assert_eq!(causes(&job([even(3600.0), hot(4.0)])), []);
    assert_eq!(causes(&job([even(3600.0), hot(20.0)])), [Cause::HotKey]);
}

#[test]
fn short_batches_add_up_to_one_finding_for_each_key() {
    let report = job((0..60).map(|at| short_batch(if at % 2 == 0 { "sensor" } else { "site" })));
    assert_eq!(causes(&report), [Cause::HotKey; 2]);
    let finding = &report.findings[0];
    let repeats = finding.repeats.as_ref().unwrap();
    assert_eq!((repeats.stages, repeats.queries, repeats.others.len()), (30, 30, 20));
    // Evenly spread, a batch would take 5 s / 16.
    assert_eq!(finding.evidence.lost_s, Some(30.0 * (2.0 - 5.0 / 16.0)));
    assert_eq!(report.wall_s_of(finding), Some(120.0));
    let saved_s = finding.remedies[0].saving.unwrap().wall_s.expected;
    assert!((30.0..54.0).contains(&saved_s), "{saved_s}");
    assert_eq!(report.stage_named("58/s").unwrap().to_string(), "0/s");
    assert_eq!(report.stage_named("59/s").unwrap().to_string(), "1/s");
}

#[test]
fn a_short_task_needs_the_data_or_the_repeats_to_be_more_than_warm_up() {
    assert_eq!(causes(&job([short_batch("k")])), []);
    assert_eq!(causes(&job([stage(16, &[(2.0, 1_000_000), (0.2, 800)])])), [Cause::HotKey]);
    let few_rows = |_| window("k", stage(16, &[(2.0, 90), (0.2, 8)]));
    assert_eq!(causes(&job((0..12).map(few_rows))), []);
}

#[test]
fn a_task_with_a_third_of_the_rows_counts_below_twice_the_median() {
    assert_eq!(causes(&job([stage(6, &[(22.0, 170_000), (12.0, 65_000)])])), [Cause::HotKey]);
    assert_eq!(causes(&job([stage(6, &[(22.0, 65_000), (12.0, 65_000)])])), []);
    // Merged partitions that came out a little large, and a small remainder.
    assert_eq!(causes(&job([stage(16, &[(20.0, 110_000), (12.0, 65_000)])])), []);
    assert_eq!(causes(&job([stage(2, &[(20.0, 110_000), (12.0, 65_000)])])), []);
}

#[test]
fn stages_of_one_query_add_up_only_if_one_follows_the_other() {
    let lost_s = |start_s: f64| {
        let hot = || window("k", stage(10, &[(91.0, 9_100_000), (1.0, 100_000)]));
        let mut second = Stage { id: "t".into(), ..hot() };
        second.tasks.iter_mut().for_each(|task| task.start_s = Some(start_s).into());
        let report = analyse(vec![Query { stages: vec![hot(), second], ..Query::default() }]);
        report.findings.iter().map(|it| it.evidence.lost_s.unwrap()).collect::<Vec<_>>()
    };
    assert_eq!([lost_s(91.0), lost_s(0.0)], [[162.0], [81.0]]);
}

#[test]
fn the_hot_share_of_a_join_is_that_of_its_heavy_side() {
    let side = |max: f64, total: f64| Shuffle {
        rows: Spread { max: Some(max), total: Some(total), ..Spread::default() },
        ..Shuffle::default()
    };
    let shuffles = vec![side(5.5e6, 1e7), side(1e6, 1e7)];
    let report = job([Stage { shuffles, ..stage(10, &[(65.0, 6_500_000), (15.0, 1_500_000)]) }]);
    assert_eq!(report.findings[0].hot_share, Some(0.5));
}

#[test]
fn memory_is_a_risk_only_near_what_the_task_reserved() {
    let warns = |megabytes: u64| {
        let memory = Memory { wanted_bytes: Some(megabytes << 20), ..Memory::default() };
        let hot = stage(16, &[(90.0, 9_000_000), (2.0, 200_000)]);
        let report = job([Stage { memory, gb_per_task: Some(2.0), ..hot }]);
        let mut observations = report.findings[0].evidence.observations.iter();
        observations.any(|it| matches!(it, Observation::MemoryHungry { .. }))
    };
    assert_eq!([warns(10), warns(600), warns(1800)], [false, false, true]);
}
