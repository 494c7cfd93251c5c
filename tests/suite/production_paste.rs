//! Tables as people paste and save them.

use std::io::{Cursor, Write};

use serde_json::{Value, json};
use unskew::profile::{Caveat, Engine, Profile, Source, Stage};
use unskew::read::parse;

use crate::common::{self, Scratch, unskew};

const METRICS: &str = include_str!("../reported/summary-metrics-refused/summary.txt");

fn reported(path: &str) -> Value {
    common::json(&["analyze", &format!("tests/reported/{path}")])
}

fn analysed(text: &str) -> Value {
    common::json(&["analyze", &Scratch::new().file("paste", text)])
}

fn read(text: &str) -> Profile {
    parse(text).unwrap_or_else(|error| panic!("{error}: {text}"))
}

fn stage(text: &str) -> Stage {
    read(text).queries.remove(0).stages.remove(0)
}

fn rows(text: &str) -> Vec<u64> {
    stage(text).tasks.iter().filter_map(|task| task.rows.get()).collect()
}

fn refusal(text: &str) -> String {
    parse(text).expect_err(text).to_string()
}

#[test]
fn summary_metrics_give_a_hot_key_and_invent_no_total() {
    let report = reported("summary-metrics-refused/summary.txt");
    let (finding, stage) = (&report["findings"][0], &report["stages"][0]);
    assert_eq!((&report["job"]["engine"], &finding["cause"]), (&json!("spark"), &json!("hot_key")));
    assert_eq!(finding["evidence"]["typical"]["size"], 100_000.0);
    assert_eq!((&stage["tasks"], &stage["rows"]["median"]), (&json!(120), &json!(100_000.0)));
    for unknown in [&finding["hot_share"], &stage["rows"]["mean"], &report["job"]["core_min"]] {
        assert!(unknown.is_null(), "{unknown}");
    }
}

#[test]
fn summary_metrics_are_the_same_however_they_were_copied() {
    let executors = "Showing 1 to 2 of 2 entries\nAggregated Metrics by Executor\n\
        Executor ID\tAddress\tTask Time\tTotal Tasks\n1\t10.0.0.1:4000\t30 min\t120\n";
    let first_page = "Tasks (120)\nIndex\tTask ID\tStatus\tDuration\n0\t7\tSUCCESS\t2 s\n";
    for text in [
        METRICS.replace('\t', " "),
        METRICS.replace('\t', "\n"),
        METRICS.replace('\t', " | "),
        METRICS.replace('\t', ",").replace("2.9 GiB / 27000000", "\"2.9 GiB / 27,000,000\""),
        METRICS.replace("22 min", "22 min\t<- this one"),
        METRICS.replace("MiB", "MB").replace(" / ", "/"),
        METRICS.replace("Shuffle Read", "GC Time\t0.0 ms\t0 ms\t0 ms\t0.1 s\t2 s\nShuffle Read"),
        format!("{METRICS}{executors}{first_page}"),
    ] {
        assert_eq!(stage(&text), stage(METRICS), "{text}");
    }
}

#[test]
fn summary_metrics_say_what_the_page_around_them_does() {
    let untitled = METRICS.split_once('\n').unwrap().1;
    assert!(read(untitled).caveats.contains(&Caveat::TaskCountUnknown));
    let report = analysed(untitled);
    assert!(report["stages"][0]["tasks"].is_null());
    assert_eq!(report["findings"][0]["cause"], "hot_key");

    let two =
        read(&format!("Details for Stage 14 (Attempt 0)\n{METRICS}Details for Stage 9\n{METRICS}"));
    let ids: Vec<_> = two.queries.iter().map(|query| &*query.stages[0].id).collect();
    assert_eq!(ids, ["14", "9"]);

    let tasks = "Index\tTask ID\tStatus\tDuration\n0\t7\tSUCCESS\t2 s\n1\t8\tRUNNING\t9 min\n";
    assert!(read(&format!("{METRICS}{tasks}")).caveats.contains(&Caveat::Unfinished));
    let whole = read(&format!("{}{tasks}", METRICS.replace("120", "2")));
    assert_eq!((whole.engine, whole.queries[0].stages[0].tasks.len()), (Engine::Spark, 2));
}

#[test]
fn summary_metrics_tell_causes_apart() {
    let cause = |text: String| analysed(&text)["findings"][0]["cause"].clone();
    let even = METRICS.replace("2.9 GiB / 27000000", "13 MiB / 120000");
    assert_eq!(cause(METRICS.replace("Shuffle Read", "Input")), "input_skew");
    assert_eq!(cause(even.replace("22 min", "7 s")), Value::Null);
    assert_eq!(cause(even), "straggler");
}

#[test]
fn damaged_summary_metrics_are_refused() {
    assert!(refusal(&METRICS.replace("\t22 min", "")).contains("line 3: `Duration` needs five"));
    assert!(refusal(&METRICS.replace("22 min", "22 mn")).contains("with their units"));
    assert!(refusal(&METRICS.replace("22 min", "1 s")).contains("rise from Min to Max"));
    assert!(refusal(&METRICS.replace("Duration", "GC Time")).contains("no `Duration` row"));
}

#[test]
fn the_decimal_mark_is_decided_for_a_whole_column() {
    let report = reported("decimal-mark-by-cell/tasks.csv");
    assert_eq!(report["findings"][0]["cause"], "straggler");
    assert_eq!(report["stages"][0]["rows"]["min"], 990.0);
    assert_eq!(rows("task;seconds;rows\n0;1;990,000\n1;1;1010,000\n"), [990, 1010]);
    let grouped = "task;seconds;rows\n0;1.5;990.000\n1;1;1.010.000\n";
    assert_eq!((rows(grouped), read(grouped).caveats), (vec![990_000, 1_010_000], vec![]));
    let doubtful = read("task,seconds,rows\n0,1,990.000\n1,1,12.000\n").caveats;
    assert!(matches!(doubtful[..], [Caveat::DoubtfulMark { .. }]), "{doubtful:?}");
}

#[test]
fn shuffle_columns_count_beside_the_input() {
    for file in ["tasks.csv", "control-ui.tsv"] {
        let report = reported(&format!("shuffle-columns-ignored/{file}"));
        assert_eq!(report["findings"][0]["cause"], "hot_key");
        assert_eq!(report["stages"][0]["rows"]["max"], 24e6);
    }
    for (titles, sum) in [
        ("input_records,shuffle_read_records", 12),
        ("input_records,sr_records", 12),
        ("rows,sr_records", 7),
    ] {
        assert_eq!(rows(&format!("task,duration,{titles}\n0,1,5,7\n")), [sum]);
    }
    assert_eq!(stage("task,duration,input_records,sr_records\n0,1,5,0\n").source, Source::Splits);
}

#[test]
fn a_size_of_zero_throughout_is_unknown_and_the_columns_are_named() {
    let scratch = Scratch::new();
    let table = "task,duration,rows,fetched\n0,3,0,1\n1,3,0,1\n2,3,0,1\n3,140,0,90\n";
    let said = unskew(&["analyze", &scratch.file("tasks.csv", table)]).stdout;
    let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in ["cannot tell", "table: task, duration", "unknown: rows", "ignored: fetched"] {
        assert!(said.contains(part), "{part}: {said}");
    }
}

#[test]
fn a_list_of_stages_is_not_read_as_tasks() {
    let ran = unskew(&["check", "tests/reported/stage-list-read-as-tasks/stages.tsv"]);
    assert!(ran.code == 2 && (ran.stdout + &ran.stderr).contains("list of stages"));
    for text in ["stage,duration\na,700\nb,20\n", "stageId,numTasks,duration\n2,200,700\n"] {
        assert!(refusal(text).contains("list of stages"));
    }
    assert_eq!(stage("stage,duration\na,700\na,20\n").tasks.len(), 2);
}

#[test]
fn the_index_names_a_task_and_the_task_id_only_an_attempt() {
    let report = reported("task-id-over-index/tasks.csv");
    assert_eq!(report["stages"][0]["tasks"], 4);
    assert_eq!(report["findings"][0]["evidence"]["slowest"]["partition"], 2);
    for header in ["Task ID,Index,Duration", "taskId,index,duration"] {
        assert_eq!(stage(&format!("{header}\n40,3,1\n")).tasks[0].partition, 3);
    }
}

#[test]
fn a_title_above_pasted_workers_is_not_a_row() {
    let paste = include_str!("../reported/paste-with-title/before.workers.txt");
    let untitled = paste.split_once('\n').unwrap().1;
    for text in [paste, &format!("R19_18\n{untitled}"), &format!("Logs of R19_18#0_0\n{untitled}")]
    {
        assert_eq!(read(text), read(untitled));
    }
}

#[test]
fn a_summary_whose_lines_ran_together_is_read() {
    let report = reported("summary-joined-lines/summary.txt");
    assert_eq!(report["job"]["wall_s"], 9.0);
    assert_eq!(report["stages"].as_array().unwrap().len(), 1);
    let joined = include_str!("../reported/summary-joined-lines/summary.txt");
    let one_line = joined.split_whitespace().collect::<Vec<_>>().join(" ");
    for text in [one_line, joined.replace(":\n", ": ")] {
        assert_eq!(read(&text), read(joined));
    }
}

#[test]
fn a_part_of_a_log_may_be_an_archive() {
    let whole = |report: &Value| {
        (report["stages"].as_array().unwrap().len(), report["job"]["wall_s"].clone())
    };
    assert_eq!(whole(&reported("nested-part-dropped/logs")), (2, json!(10.0)));
    let zipped = |bytes: &[u8]| {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file("part", zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
        zip.finish().unwrap().into_inner()
    };
    let scratch = Scratch::new();
    let part =
        include_bytes!("../reported/nested-part-dropped/logs/eventlog-2024-01-01--10-00.zip.gz");
    scratch.file("eventlog", include_bytes!("../reported/nested-part-dropped/logs/eventlog"));
    scratch.file("eventlog-2024-01-01--10-00.zip", zipped(part));
    assert_eq!(whole(&common::json(&["analyze", &scratch.path("")])), (2, json!(10.0)));
    scratch.file("eventlog-2024-01-01--10-00.zip", zipped(&zipped(&zipped(part))));
    assert!(unskew(&["analyze", &scratch.path("")]).stderr.contains("nested archives"));
}
