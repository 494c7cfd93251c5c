use std::fs;
use std::path::Path;

use assert_cmd::Command;
use serde_json::{Value, json};
use tempfile::TempDir;

const WINDOW: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/maxcompute/window-null-key");
const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples");

/// One stage whose first task takes `slowest_s`, with rows to match, and the others 5 s.
fn table(slowest_s: u32) -> String {
    let rows = slowest_s * 100_000;
    let others: String = (1..8).map(|task| format!("rank,{task},5,500000,window\n")).collect();
    format!("stage,task,seconds,rows,operator\nrank,0,{slowest_s},{rows},window\n{others}")
}

/// An application of one stage like that of [`table`], started on this day. It ends if `ended`.
fn log(name: &str, day: u64, slowest_s: u64, ended: bool) -> String {
    let start = 1_736_000_000_000 + day * 86_400_000;
    let end = start + slowest_s * 1000;
    let stage = json!({"Stage ID": 0, "Number of Tasks": 8, "Submission Time": start, "Completion Time": end});
    let task = |index: u64| {
        let seconds = if index == 7 { slowest_s } else { 5 };
        json!({
            "Stage ID": 0, "Task End Reason": {"Reason": "Success"},
            "Task Info": {"Task ID": index, "Index": index, "Launch Time": start, "Finish Time": start + seconds * 1000},
            "Task Metrics": {"Shuffle Read Metrics": {"Total Records Read": seconds * 100_000}},
        })
    };
    let mut events = vec![
        ("LogStart", json!({"Spark Version": "3.5.1"})),
        (
            "ApplicationStart",
            json!({"App Name": name, "App ID": format!("app-{start}"), "Timestamp": start}),
        ),
        ("JobStart", json!({"Job ID": 0, "Submission Time": start, "Stage IDs": [0]})),
        ("StageSubmitted", json!({"Stage Info": stage})),
    ];
    events.extend((0..7 + u64::from(ended)).map(|index| ("TaskEnd", task(index))));
    if ended {
        events.push(("StageCompleted", json!({"Stage Info": stage})));
        events.push(("JobEnd", json!({"Job ID": 0, "Completion Time": end})));
        events.push(("ApplicationEnd", json!({"Timestamp": end})));
    }
    let line = |(event, fields): &(&str, Value)| {
        format!("{{\"Event\":\"SparkListener{event}\",{}\n", &fields.to_string()[1..])
    };
    events.iter().map(line).collect()
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn unskew(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_unskew"));
    command.current_dir(folder).env("LC_ALL", "C").args(args);
    command
}

fn printed(folder: &TempDir, args: &[&str]) -> String {
    let output = unskew(folder.path(), args).assert().success().get_output().clone();
    String::from_utf8(output.stdout).unwrap()
}

fn scan(folder: &TempDir, args: &[&str]) -> Value {
    serde_json::from_str(&printed(folder, &[&["scan", "--format", "json"], args].concat())).unwrap()
}

fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|item| &item[field]).collect()
}

#[test]
fn jobs_are_ranked_by_the_time_to_win_back() {
    let files = folder(&[("a.csv", &table(60)), ("b.csv", &table(5)), ("c.csv", &table(600))]);
    let fleet = scan(&files, &["c.csv", "b.csv", "a.csv"]);
    assert_eq!(each(&fleet["jobs"], "name"), ["c.csv", "a.csv", "b.csv"]);
    assert_eq!(each(&fleet["jobs"], "health"), ["skewed", "skewed", "even"]);

    let text = printed(&files, &["scan", "a.csv", "b.csv", "c.csv", "--top", "1"]);
    assert!(text.starts_with("Skew in 2 of 3 jobs (3 runs)"), "{text}");
    assert!(text.contains("c.csv") && !text.contains("a.csv") && text.contains("and 1 other"));
    assert!(printed(&files, &["scan", ".", "--lang", "zh"]).contains("2 个存在数据倾斜"));
}

#[test]
fn core_min_can_rank_them_otherwise() {
    let files = folder(&[("a.csv", &table(60)), ("b.csv", &table(600))]);
    let lines = printed(&files, &["scan", "a.csv", "b.csv", "--format", "ndjson"]);
    let mut records: Vec<Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
    records[0]["recoverable"]["core_min"] = 100.into();
    fs::write(files.path().join("all"), format!("{}\n{}\n", records[0], records[1])).unwrap();
    assert_eq!(each(&scan(&files, &["all"])["jobs"], "name"), ["b.csv", "a.csv"]);
    let by_cost = scan(&files, &["all", "--by", "core-min"]);
    assert_eq!(each(&by_cost["jobs"], "name"), ["a.csv", "b.csv"]);
}

#[test]
fn no_run_of_any_engine_wins_back_more_than_it_took() {
    let fleet = scan(&folder(&[("log", &log("orders", 0, 60, true))]), &[SAMPLES, "log"]);
    let mut engines = each(&fleet["jobs"], "engine");
    engines.sort_by_key(|engine| engine.to_string());
    engines.dedup();
    assert_eq!(engines, ["greenplum", "maxcompute", "other", "spark"]);
    for run in each(&fleet["jobs"], "runs").into_iter().flat_map(|runs| runs.as_array().unwrap()) {
        for figure in ["wall_s", "core_min"] {
            assert!(run["recoverable"][figure].as_f64() <= run[figure].as_f64().or(Some(0.0)));
        }
    }
}

#[test]
fn savings_that_were_estimated_apart_are_held_to_the_time_of_the_job() {
    let files = folder(&[("a.csv", &table(600))]);
    let mut report: Value =
        printed(&files, &["analyze", "a.csv", "--format", "json"]).parse().unwrap();
    report["findings"] = vec![report["findings"][0].clone(); 3].into();
    fs::write(files.path().join("saved.json"), report.to_string()).unwrap();
    let job = &scan(&files, &["saved.json"])["jobs"][0];
    assert_eq!(job["recoverable"]["wall_s"], job["wall_s"]);
}

#[test]
fn runs_with_dates_in_their_names_are_one_job_with_a_trend() {
    let files = folder(&[
        ("z", &log("orders_20250104", 0, 100, true)),
        ("y", &log("orders_20250105", 1, 100, true)),
        ("x", &log("orders_20250106", 2, 150, true)),
        ("w", &log("refunds_20250106", 3, 30, true)),
    ]);
    let fleet = scan(&files, &["w", "x", "y", "z"]);
    assert_eq!(each(&fleet["jobs"], "name"), ["orders_*", "refunds_20250106"]);
    assert_eq!(each(&fleet["jobs"][0]["runs"], "path"), ["z", "y", "x"]);
    assert_eq!(fleet["jobs"][0]["trend"]["verdict"], "regressed");
    assert!(printed(&files, &["scan", "."]).contains("50% longer  orders_*"));
}

#[test]
fn runs_without_a_name_of_their_own_go_by_their_path() {
    let files = folder(&[
        ("2025-01-04/daily.csv", &table(60)),
        ("2025-01-05/daily.csv", &table(70)),
        ("2025-01-05/other.csv", &table(20)),
        ("first", &log("pyspark-shell", 0, 30, true)),
        ("second", &log("pyspark-shell", 1, 30, true)),
    ]);
    let fleet = scan(&files, &["."]);
    let counts =
        each(&fleet["jobs"], "runs").into_iter().map(|runs| runs.as_array().unwrap().len());
    assert_eq!(counts.collect::<Vec<_>>(), [2, 1, 1, 1]);
}

#[test]
fn a_job_that_was_fixed_has_nothing_left_to_win() {
    let files = folder(&[
        ("before", &log("orders", 0, 600, true)),
        ("after", &log("orders", 1, 5, true)),
        ("small", &log("refunds", 2, 30, true)),
    ]);
    let fleet = scan(&files, &["."]);
    assert_eq!(each(&fleet["jobs"], "name"), ["refunds", "orders"]);
    assert_eq!(fleet["jobs"][1]["recoverable"]["wall_s"], 0.0);
    assert!(printed(&files, &["scan", "."]).contains("1 of 2 runs; gone in the last run"));
}

#[test]
fn a_cut_off_run_neither_clears_a_job_nor_sets_its_trend() {
    let files =
        folder(&[("a", &log("orders", 0, 600, true)), ("b", &log("orders", 1, 600, false))]);
    let job = &scan(&files, &["."])["jobs"][0];
    assert_eq!(each(&job["runs"], "health"), ["skewed", "unknown"]);
    assert_eq!((&job["health"], &job["trend"]), (&"skewed".into(), &Value::Null));
}

#[test]
fn exports_of_one_run_count_once_as_the_best_of_them() {
    let files = folder(&[
        ("a.inprogress", &log("orders", 0, 600, false)),
        ("b", &log("orders", 0, 600, true)),
    ]);
    let [summary, detail] =
        ["summary.txt", "detail.json"].map(|end| format!("{WINDOW}/before.{end}"));
    let fleet = scan(&files, &[&summary, &detail, &summary, "a.inprogress", "b"]);
    let runs = each(&fleet["jobs"], "runs");
    assert_eq!([each(runs[0], "path"), each(runs[1], "path")], [["b"], [detail.as_str()]]);
    assert_eq!(fleet["duplicates"], 3);
}

#[test]
fn results_of_several_machines_merge_without_counting_twice() {
    let files = folder(&[
        ("east/a", &log("orders", 0, 100, true)),
        ("east/bad", "?"),
        ("both/b", &log("orders", 1, 200, true)),
        ("west/c.csv", &table(60)),
    ]);
    printed(&files, &["scan", "east", "both", "--format", "ndjson", "-o", "east.out"]);
    printed(&files, &["scan", "west", "both", "--format", "json", "-o", "west.out"]);
    printed(&files, &["analyze", "west/c.csv", "--format", "json", "-o", "c.out"]);
    let direct = scan(&files, &["east", "both", "west"]);
    let merged = scan(&files, &["east.out", "west.out", "east.out", "c.out"]);
    assert_eq!((&merged["jobs"], &merged["unreadable"]), (&direct["jobs"], &direct["unreadable"]));

    let lines = fs::read_to_string(files.path().join("east.out")).unwrap();
    assert_eq!(lines.matches("{\"schema_version\":1,\"record\":").count(), 3);
    let mut again = unskew(files.path(), &["scan", "-", "--format", "ndjson"]);
    again.write_stdin(lines.repeat(2)).assert().success().stdout(lines);
}

#[test]
fn a_damaged_or_newer_record_costs_only_its_own_line() {
    let files = folder(&[("a.csv", &table(60)), ("b.csv", &table(70))]);
    let lines = printed(&files, &["scan", ".", "--format", "ndjson"]);
    let newer = lines.replacen("\"schema_version\":1", "\"schema_version\":99", 1);
    for (text, error) in [(&lines[..lines.len() - 20], "line 2: "), (&newer, "upgrade unskew")] {
        fs::write(files.path().join("out"), text).unwrap();
        let fleet = scan(&files, &["out"]);
        assert_eq!(fleet["jobs"].as_array().unwrap().len(), 1);
        assert!(fleet["unreadable"][0]["error"].as_str().unwrap().contains(error), "{fleet}");
    }
}

#[test]
fn results_may_be_joined_into_one_file_but_are_no_profile() {
    let files = folder(&[("a.csv", &table(60)), ("b.csv", &table(70))]);
    let [a, b] =
        ["a.csv", "b.csv"].map(|path| printed(&files, &["scan", path, "--format", "json"]));
    fs::write(files.path().join("out"), a + &b).unwrap();
    assert_eq!(each(&scan(&files, &["out"])["jobs"], "name"), ["b.csv", "a.csv"]);
    let refused = unskew(files.path(), &["analyze", "out"]).assert().code(2).get_output().clone();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("another unskew command"));
}

#[test]
fn text_in_a_record_cannot_steer_the_terminal() {
    let files = folder(&[("a", &log("orders", 0, 60, true))]);
    let lines = printed(&files, &["scan", "a", "--format", "ndjson"]);
    fs::write(files.path().join("out"), lines.replace("orders", r"x\u001b[2J\ny")).unwrap();
    assert!(printed(&files, &["scan", "out"]).contains("x?[2J y"));
}

#[test]
fn a_bad_file_gets_one_line_and_other_files_none() {
    let files = folder(&[
        ("good.csv", &table(60)),
        ("empty.json", ""),
        ("notes.txt", "hello"),
        ("job.SQL", "select 1"),
        ("README", "hello"),
        ("chart.png", "?"),
        (".git/HEAD", "?"),
    ]);
    let text = printed(&files, &["scan", ".", "missing"]);
    let bad: Vec<&str> = text.lines().filter(|line| line.starts_with("unreadable  ")).collect();
    assert_eq!(bad.len(), 3, "{text}");
    assert!(bad[0].ends_with("empty.json: the file is empty") && bad[2].contains("missing: "));
    assert!(text.contains("other files skipped: 3") && text.contains("good.csv"), "{text}");
}

#[test]
fn a_file_named_outright_is_read_whatever_its_suffix() {
    let files = folder(&[("tasks.sql", &table(60))]);
    assert_eq!(each(&scan(&files, &["tasks.sql"])["jobs"], "health"), ["skewed"]);
    unskew(files.path(), &["scan", "."]).assert().code(2);
}

#[test]
fn a_rolling_log_is_one_run() {
    let log = log("orders", 0, 60, true);
    let (first, second) = log.split_at(log.find("{\"Event\":\"SparkListenerTaskEnd").unwrap());
    let files =
        folder(&[("eventlog_v2_a/events_1_a", first), ("eventlog_v2_a/events_2_a", second)]);
    for root in [".", "eventlog_v2_a"] {
        let fleet = scan(&files, &[root]);
        assert_eq!(each(&fleet["jobs"][0]["runs"], "complete"), [true]);
        assert!(each(&fleet["unreadable"], "path").is_empty());
    }
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_their_loops_end() {
    let (files, elsewhere) =
        (folder(&[("in/a.csv", &table(60))]), folder(&[("b.csv", &table(70))]));
    for (link, target) in
        [("in/up", files.path()), ("one", elsewhere.path()), ("two", elsewhere.path())]
    {
        std::os::unix::fs::symlink(target, files.path().join(link)).unwrap();
    }
    let fleet = scan(&files, &["."]);
    assert_eq!(each(&fleet["jobs"], "name"), ["./one/b.csv", "./in/a.csv"]);
    assert!(fleet["duplicates"] == 0 && each(&fleet["unreadable"], "path").is_empty());
}

#[test]
fn output_that_is_redirected_into_the_folder_is_not_scanned() {
    let files = folder(&[("a.csv", &table(60))]);
    let out = files.path().join("out.ndjson");
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_unskew"));
    command.arg("scan").arg(files.path()).args(["--format", "ndjson"]);
    assert!(command.stdout(fs::File::create(&out).unwrap()).status().unwrap().success());
    assert_eq!(fs::read_to_string(out).unwrap().lines().count(), 1);
}
