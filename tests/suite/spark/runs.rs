//! Queries, stages, attempts and slots.

use serde_json::json;
use unskew::profile::{Capacity, Caveat, OperatorKind, Source, StageIndex, TaskStatus};

use super::log::{Attempt, Log, attempt, node};
use super::{read, sample, stage};

#[test]
fn the_sample_has_its_query_window_and_null_partition() {
    let profile = read(sample());
    let [query] = &profile.queries[..] else { panic!("one query") };
    assert_eq!((query.wall_s, query.capacity), (Some(18.583), Capacity::Slots(16)));
    assert!(query.sql.as_ref().unwrap().starts_with("INSERT OVERWRITE"));
    assert_eq!(profile.caveats, []);
    let window = stage(&profile, 14);
    assert_eq!(window.operators[0].key, Some(vec!["coalesce(mobile, mobile)".to_owned()]));
    assert_eq!((window.null_partition, window.shuffles[0].rows.max_at), (Some(10), Some(10)));
    let scan = stage(&profile, 13);
    assert_eq!((scan.source, &scan.tables[..]), (Source::Splits, &["default.t0".to_owned()][..]));
    assert_eq!(query.stage(scan.upstream[0].from).id, "12", "the broadcast comes first");
}

#[test]
fn nested_executions_are_one_query_and_other_jobs_one_each() {
    let plan = node("LocalTableScan", &[], []).to_string();
    let mut log = Log::new();
    log.execution(7, 7, &plan).simple_job(0, Some(7), 1000, &[1000]);
    log.execution(8, 7, &plan)
        .simple_job(1, Some(8), 3000, &[1000])
        .end_execution(8)
        .end_execution(7);
    log.simple_job(2, None, 3500, &[1500]).simple_job(3, None, 9000, &[1000]);
    let profile = read(&log);
    let queries: Vec<_> =
        profile.queries.iter().map(|q| (&*q.id, q.stages.len(), q.wall_s.unwrap())).collect();
    assert_eq!(queries, [("7", 2, 3.0), ("job-2", 1, 1.5), ("job-3", 1, 1.0)]);
    assert_eq!(profile.wall_s, Some(5.0), "overlaps count once, and pauses not at all");
}

#[test]
fn slots_are_those_of_the_executors_alive_during_the_query() {
    let mut log = Log::new();
    log.event(
        "EnvironmentUpdate",
        json!({"Spark Properties": {"spark.task.cpus": "2", "spark.executor.memory": "8g"}}),
    );
    log.executor("2", 5, 10).simple_job(0, None, 100, &[100]);
    log.remove_executor("2", 300).simple_job(1, None, 400, &[100]);
    let profile = read(&log);
    let capacities: Vec<_> = profile.queries.iter().map(|query| query.capacity).collect();
    assert_eq!(capacities, [Capacity::Slots(4), Capacity::Slots(2)]);
    assert_eq!(
        (stage(&profile, 0).cores_per_task, stage(&profile, 0).gb_per_task),
        (Some(2.0), Some(4.0))
    );
}

#[test]
fn an_edge_passes_over_a_skipped_stage_to_the_one_that_ran() {
    let rdd = |id: u32, scope: &str, parents: &[u32]| json!({"RDD ID": id, "Scope": json!({"name": scope}).to_string(), "Parent IDs": parents});
    let mut log = Log::new();
    log.job(0, Some(0), &[0], 0).stage_event(
        "StageSubmitted",
        0,
        1,
        json!({"RDD Info": [rdd(5, "map", &[])]}),
    );
    log.task(attempt(0, 0, (0, 10), 0)).end_job(0, 10).job(1, Some(0), &[1, 2], 10);
    let reader = json!({"Parent IDs": [1], "RDD Info": [rdd(6, "groupByKey", &[5])]});
    log.stage_event("StageSubmitted", 2, 1, reader).task(attempt(2, 0, (10, 20), 9)).end_job(1, 20);
    let profile = read(&log);
    let [_, reader] = &profile.queries[0].stages[..] else { panic!("two stages") };
    assert_eq!(
        (reader.upstream[0].from, reader.shuffles[0].from),
        (StageIndex(0), Some(StageIndex(0)))
    );
    assert_eq!(
        reader.operators[0].kind,
        Some(OperatorKind::Aggregate),
        "from the scope, without a plan"
    );
}

#[test]
fn a_second_attempt_at_a_stage_keeps_its_partitions_though_indexes_restart() {
    let mut log = Log::new();
    log.job(0, None, &[0], 0).submit(0, 3).task(attempt(0, 0, (0, 10), 5)).task(attempt(
        0,
        1,
        (0, 10),
        5,
    ));
    log.task(Attempt { reason: "FetchFailed", rows: None, ..attempt(0, 2, (0, 20), 0) });
    log.stage_event("StageCompleted", 0, 3, json!({"Failure Reason": "fetch failed"}));
    log.stage_event("StageSubmitted", 0, 1, json!({"Stage Attempt ID": 1}));
    log.task(Attempt { stage_attempt: 1, ..attempt(0, 0, (30, 40), 7) });
    let profile = read(&log);
    let stage = stage(&profile, 0);
    let tasks: Vec<_> =
        stage.tasks.iter().map(|task| (task.partition, task.attempt, task.outcome)).collect();
    assert_eq!(tasks[2..], [(2, 0, TaskStatus::Failed), (2, 1, TaskStatus::Succeeded)]);
    assert_eq!((stage.width, stage.shuffles[0].rows.total), (Some(3), Some(17.0)));
}

#[test]
fn a_task_that_lost_its_output_is_one_failed_attempt() {
    let first = attempt(0, 0, (0, 10), 5);
    let mut log = Log::new();
    log.task(first.clone()).task(Attempt { reason: "Resubmitted", ..first }).task(attempt(
        0,
        0,
        (20, 30),
        5,
    ));
    let outcomes: Vec<_> = stage(&read(&log), 0).tasks.iter().map(|task| task.outcome).collect();
    assert_eq!(outcomes, [TaskStatus::Failed, TaskStatus::Succeeded]);
}

#[test]
fn a_task_that_never_ended_runs_to_the_last_moment_and_has_the_missing_rows() {
    let mut log = Log::new();
    log.job(0, None, &[0, 1], 0)
        .submit(0, 1)
        .task(attempt(0, 0, (0, 100), 1000))
        .complete(0, 1, 100);
    log.stage_event("StageSubmitted", 1, 2, json!({"Parent IDs": [0]}));
    log.start_task(attempt(1, 0, (100, 0), 0))
        .task(attempt(1, 1, (100, 200), 10))
        .executor("2", 4, 9100);
    let profile = read(&log);
    let hot = &stage(&profile, 1).tasks[0];
    assert_eq!(
        (hot.outcome, hot.duration_s.get(), hot.rows.get()),
        (TaskStatus::Running, Some(9.0), None)
    );
    assert_eq!(stage(&profile, 1).shuffles[0].rows.total, Some(1000.0));
    assert_eq!(
        (profile.queries[0].wall_s, &profile.caveats[..]),
        (None, &[Caveat::Unfinished][..])
    );
}

#[test]
fn a_dropped_end_event_does_not_make_a_task_run_on_after_its_stage() {
    let mut log = Log::new();
    log.job(0, None, &[0], 0).submit(0, 2).start_task(attempt(0, 0, (0, 0), 0)).task(attempt(
        0,
        1,
        (0, 10),
        5,
    ));
    log.start_task(attempt(0, 1, (5, 0), 0))
        .complete(0, 2, 20)
        .end_job(0, 20)
        .executor("2", 4, 3_600_000);
    let profile = read(&log);
    let tasks: Vec<_> =
        stage(&profile, 0).tasks.iter().map(|task| (task.outcome, task.duration_s.get())).collect();
    assert_eq!(tasks, [(TaskStatus::Succeeded, Some(0.01)), (TaskStatus::Killed, Some(0.015))]);
    assert_eq!(
        profile.caveats,
        [Caveat::PartialStage { stage: "0".into(), listed: 1, expected: 2 }]
    );
}
