//! Logs that are cut, damaged, or written by something other than plain Spark.

use std::io::Read;

use serde_json::json;
use unskew::profile::{Capacity, Caveat, TaskStatus};
use unskew::read::{Options, open};
use unskew::report::Clues;

use super::log::{Attempt, Log, attempt, node};
use super::{read, refusal, sample, stage, try_read};

fn job() -> Log {
    Log::new().simple_job(0, None, 0, &[10, 20, 30]).clone()
}

#[test]
fn a_log_cut_in_mid_line_keeps_what_came_before() {
    let log = job();
    let cut = log.text.rfind("Task Metrics").unwrap();
    let profile = read(&log.text[..cut]);
    assert_eq!(stage(&profile, 0).tasks.len(), 2);
    assert_eq!(profile.caveats, [Caveat::CutOff, Caveat::Unfinished]);
}

#[test]
fn a_last_line_without_its_newline_is_not_cut() {
    assert_eq!(read(job().text.trim_end()), read(job()));
}

#[test]
fn every_prefix_of_a_log_gives_a_report_or_an_error() {
    let log = sample();
    let profiles =
        (0..log.len()).step_by(2003).filter_map(|end| try_read(&log.as_bytes()[..end]).ok());
    let reports = profiles.map(|profile| unskew::analyze(&profile, &Clues::default()).unwrap());
    assert!(reports.count() > 100);
}

#[test]
fn a_slice_without_start_events_is_one_query_with_the_slots_seen() {
    let log = job();
    let slice =
        &log.text[log.text.find("Number of Tasks").unwrap()..log.text.rfind("\n{").unwrap()];
    let profile = read(slice);
    let [query] = &profile.queries[..] else { panic!("one query") };
    assert_eq!((query.wall_s, query.capacity), (Some(0.03), Capacity::Slots(3)));
    assert_eq!(
        profile.caveats,
        [Caveat::MissingEvents, Caveat::SkippedLines { count: 1, first_line: 1 }]
    );
}

#[test]
fn lines_that_are_not_events_are_counted_and_unknown_events_are_not() {
    let mut log = Log::new();
    log.line(r#"{"Event":"com.example.Audit","Task Info":7}"#)
        .line("")
        .line("[1,2]")
        .line("WARN lost");
    log.line(r#"{"Event":"SparkListenerTaskEnd","Stage ID":"x"}"#).simple_job(
        0,
        None,
        0,
        &[10, 20, 30],
    );
    let profile = read(&log);
    assert_eq!(profile.queries, read(job()).queries);
    assert_eq!(profile.caveats, [Caveat::SkippedLines { count: 3, first_line: 6 }]);
}

#[test]
fn a_string_of_30_megabytes_is_passed_over() {
    let plan = format!(r#"{{"nodeName":"Filter","simpleString":"{}"}}"#, "x".repeat(30_000_000));
    let mut log = Log::new();
    log.execution(0, 0, &plan).simple_job(0, Some(0), 0, &[10, 20]).end_execution(0);
    let profile = read(&log);
    assert_eq!((stage(&profile, 0).tasks.len(), profile.caveats.len()), (2, 0));
}

#[test]
fn an_endless_line_is_refused() {
    let log = job();
    let error = open(log.as_ref().chain(std::io::repeat(b'x')), Options::default()).err().unwrap();
    assert_eq!(error.to_string(), "line 11: the length of a line is past the limit of 128 MiB");
}

#[test]
fn odd_accumulator_values_are_passed_over() {
    const ROWS: &str = "number of output rows";
    let plan = node("SortMergeJoin [a#1], [b#2], Inner", &[(1, ROWS)], []);
    let mut log = Log::new();
    log.execution(0, 0, &plan.to_string()).job(0, Some(0), &[0], 0);
    let values = [
        json!("7"),
        json!([1, {"a": [2]}]),
        json!(-5),
        json!("-1"),
        json!(null),
        json!("1,2"),
        json!(3),
    ];
    for (index, value) in (0..).zip(values) {
        let updates = vec![(1, ROWS, value.clone()), (2, "my rows", value)];
        log.task(Attempt { updates, ..attempt(0, index, (0, 10), 1) });
    }
    let profile = read(&log);
    let stage = stage(&profile, 0);
    assert_eq!((stage.tasks.len(), stage.operators[0].output_rows.total), (7, Some(10.0)));
}

#[test]
fn a_task_on_an_unknown_executor_and_without_metrics_keeps_its_time() {
    let profile = read(Log::new().task(Attempt {
        executor: "99",
        rows: None,
        ..attempt(0, 0, (0, 1500), 0)
    }));
    let task = &stage(&profile, 0).tasks[0];
    assert_eq!(
        (task.outcome, task.duration_s.get(), task.rows.get(), task.bytes.get()),
        (TaskStatus::Succeeded, Some(1.5), None, None)
    );
    assert_eq!(profile.host(task), Some("host-99"));
}

#[test]
fn a_stage_without_tasks_is_reported_without_findings() {
    let profile = read(Log::new().simple_job(0, None, 0, &[]));
    assert_eq!((stage(&profile, 0).width, stage(&profile, 0).tasks.len()), (Some(0), 0));
    assert!(unskew::analyze(&profile, &Clues::default()).unwrap().findings.is_empty());
}

#[test]
fn clocks_that_run_backwards_give_no_negative_time() {
    let mut log = Log::new();
    log.job(0, None, &[0], 500).task(attempt(0, 0, (900, 600), 1)).end_job(0, 100);
    let profile = read(&log);
    assert_eq!(
        (profile.wall_s, stage(&profile, 0).tasks[0].duration_s.get()),
        (Some(0.0), Some(0.0))
    );
}

#[test]
fn two_logs_in_one_file_are_refused() {
    assert!(refusal(job().text.repeat(2)).contains("more than one application"));
}

#[test]
fn a_gbk_log_names_the_option_that_reads_it() {
    let text = job().text.replace(r#""test""#, r#""用户表""#);
    let (bytes, encoding, _) = encoding_rs::GBK.encode(&text);
    assert!(refusal(&bytes).contains("--encoding gbk"));
    let options = Options { encoding: Some(encoding), ..Options::default() };
    assert_eq!(open(&*bytes, options).unwrap().into_profile().unwrap(), read(&text));
}
