//! Logs that are too long to keep: they are analysed while they are read, and their reports are bounded.

use std::fmt::Write;

use serde_json::{Value, json};
use unskew::profile::{Profile, Query, Source, Stage, Task};
use unskew::read::{Options, open};
use unskew::report::{Clues, Digest, Report};

use crate::common::{Scratch, json as run_json, unskew};

const SQL: &str = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecution";
const TASKS: u64 = 4;

/// A synthetic log of one-stage queries. `job` gives each one's name and its slowest task's time.
fn log(queries: u64, job: impl Fn(u64) -> (String, u64)) -> String {
    let mut text = String::new();
    let mut emit = |name: &str, mut event: Value| {
        event["Event"] =
            if name.contains('.') { name.into() } else { format!("SparkListener{name}").into() };
        writeln!(text, "{event}").unwrap();
    };
    let mut now = 1_700_000_000_000_u64;
    emit("ApplicationStart", json!({"App Name": "stream", "App ID": "app-1", "Timestamp": now}));
    emit(
        "ExecutorAdded",
        json!({"Timestamp": now, "Executor ID": "1", "Executor Info": {"Total Cores": 8}}),
    );
    let task_end = |stage: u64, task: u64, start: u64, millis: u64| {
        json!({
            "Stage ID": stage, "Stage Attempt ID": 0, "Task End Reason": {"Reason": "Success"},
            "Task Info": {"Task ID": stage * TASKS + task, "Index": task, "Attempt": 0, "Host": "h",
                          "Launch Time": start, "Finish Time": start + millis},
            "Task Metrics": {"Shuffle Read Metrics": {"Total Records Read": millis * 1000}},
        })
    };
    for id in 0..queries {
        let (name, slowest) = job(id);
        let info = json!({"Stage ID": id, "Stage Attempt ID": 0, "Number of Tasks": TASKS,
                          "Submission Time": now, "Completion Time": now + slowest});
        emit(&format!("{SQL}Start"), json!({"executionId": id, "description": name, "time": now}));
        emit(
            "JobStart",
            json!({"Job ID": id, "Submission Time": now, "Stage IDs": [id],
                                "Properties": {"spark.sql.execution.id": id.to_string()}}),
        );
        emit("StageSubmitted", json!({"Stage Info": info}));
        for task in 0..TASKS {
            emit("TaskEnd", task_end(id, task, now, if task == 1 { slowest } else { 1000 }));
        }
        now += slowest;
        emit("StageCompleted", json!({"Stage Info": info}));
        emit("JobEnd", json!({"Job ID": id, "Completion Time": now}));
        emit(&format!("{SQL}End"), json!({"executionId": id, "time": now}));
    }
    emit("ApplicationEnd", json!({"Timestamp": now}));
    text
}

/// Two causes that come back, among even batches.
fn batches(id: u64) -> (String, u64) {
    match id % 5 {
        0 => (format!("orders {id}"), 20_000 + id * 7919 % 5000),
        1 => (format!("clicks {id}"), 9000 + id * 7919 % 5000),
        _ => (format!("tidy {id}"), 1000 + id % 100),
    }
}

/// The report, and how many queries the profile kept.
fn report(log: &str, digest: Option<&Digest>) -> (Report, usize) {
    let options = Options { sieve: digest.map(|it| it as _), ..Options::default() };
    let profile = open(log.as_bytes(), options).unwrap().into_profile().unwrap();
    (unskew::analyze(&profile, &Clues::default()).unwrap(), profile.queries.len())
}

#[test]
fn a_log_that_is_summed_up_gives_the_findings_of_the_whole() {
    let log = log(3000, batches);
    let ((whole, _), (summed, kept)) = (report(&log, None), report(&log, Some(&Digest::default())));
    assert!(kept < 500, "{kept}");
    assert_eq!((summed.job.wall_s, summed.job.status), (whole.job.wall_s, whole.job.status));
    assert!((summed.job.core_min.unwrap() - whole.job.core_min.unwrap()).abs() < 0.01);
    let essence = |report: &Report| -> Vec<_> {
        let findings = report.findings.iter();
        findings
            .map(|it| {
                (
                    it.place.stage_ref(),
                    it.repeats.as_ref().unwrap().stages,
                    it.evidence.lost_s.map(f64::round),
                    it.recoverable_s.map(f64::round),
                )
            })
            .collect()
    };
    assert_eq!((essence(&summed), summed.findings.len()), (essence(&whole), 2));
    assert_eq!(
        (summed.queries.len(), summed.omitted.queries, summed.warnings.len()),
        (1000, 2000, whole.warnings.len())
    );
    assert_eq!(summed.stages.iter().filter(|it| it.same_cause_as.is_some()).count(), 998);
}

#[test]
fn a_log_of_ever_new_causes_reports_the_costliest_and_counts_the_rest() {
    let word =
        |id: u64| id.to_string().bytes().map(|digit| char::from(digit + 49)).collect::<String>();
    let log = log(2000, |id| (word(id), 20_000 + id * 7919 % 2000 * 10));
    let (summed, _) = report(&log, Some(&Digest::default()));
    assert!(summed.omitted.findings > 1000);
    assert_eq!(summed.findings.len() + summed.omitted.findings, 2000);
    assert_eq!(summed.findings[0].place, report(&log, None).0.findings[0].place);
}

#[test]
fn csv_has_every_stage_and_a_saved_report_opens_again() {
    let scratch = Scratch::new();
    let path = scratch.file("log", log(3000, batches));
    assert_eq!(unskew(&["analyze", &path, "--format", "csv"]).stdout.lines().count(), 1 + 3000);
    let saved = scratch.file("report.json", run_json(&["analyze", &path]).to_string());
    assert_eq!(unskew(&["check", &path, "--baseline", &saved]).code, 0);
    assert_eq!(unskew(&["check", &saved]).code, 1);
}

#[test]
fn a_stage_that_is_named_is_kept() {
    let log = log(3000, batches);
    let digest = Digest { stages: vec!["5/5".into()], ..Digest::default() };
    let options = Options { sieve: Some(&digest), ..Options::default() };
    let profile = open(log.as_bytes(), options).unwrap().into_profile().unwrap();
    assert!(profile.queries.iter().any(|query| query.id == "5"));
    assert!(profile.queries.iter().all(|query| query.id != "2"));
}

#[test]
fn of_one_huge_query_the_longest_stages_are_listed() {
    let stage = |at: u32| {
        let task = Task { duration_s: Some(f64::from(at)).into(), ..Task::default() };
        Stage::with_tasks(at.to_string(), Source::Splits, vec![task])
    };
    let query = Query { stages: (0..6000).map(stage).collect(), ..Query::default() };
    let profile = Profile { queries: vec![query], ..Profile::default() };
    let report = unskew::analyze(&profile, &Clues::default()).unwrap();
    assert_eq!((report.stages.len(), report.omitted.stages), (5000, 1000));
    assert_eq!(report.stages[0].id, "1000");
    assert_eq!(unskew::render::csv::stages(&report).lines().count(), 1 + 6000);
}
