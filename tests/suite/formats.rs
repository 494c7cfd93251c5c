//! The CI formats. e2e/formats.py gives the same outputs to their real consumers.

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;
use tempfile::TempDir;

const SKEWED: &str = "samples/maxcompute/window-null-key/before.detail.json";
const FIXED: &str = "samples/maxcompute/window-null-key/after.detail.json";
const SQL: &str = "samples/maxcompute/window-null-key/before.sql";

const FORMATS: [(&str, &[&str]); 3] = [
    ("analyze", &["text", "json", "markdown", "junit", "github", "sarif", "csv", "html"]),
    ("check", &["text", "json", "markdown", "junit", "github", "sarif"]),
    ("compare", &["text", "json", "markdown", "csv", "html"]),
];

/// Standard output and the exit status.
fn unskew(arguments: &[&str]) -> (String, i32) {
    let output = cargo_bin_cmd!("unskew").env("LC_ALL", "C").args(arguments).output().unwrap();
    (String::from_utf8(output.stdout).unwrap(), output.status.code().unwrap())
}

fn write(folder: &TempDir, name: &str, text: &str) -> String {
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    path.display().to_string()
}

/// A task table of one skewed stage.
fn table_with_stage(folder: &TempDir, stage: &str) -> String {
    let row = |task, seconds, rows| format!("\"{stage}\",{task},{seconds},{rows}\n");
    let others: String = (1..8).map(|task| row(task, 6, 180_000)).collect();
    write(
        folder,
        "tasks.csv",
        &format!("stage,task,duration_s,rows\n{}{others}", row(0, 180, 9_000_000)),
    )
}

/// What each command prints in each of its formats.
fn every_output(profile: &str, options: &[&str]) -> Vec<(&'static str, String)> {
    let mut outputs = Vec::new();
    for (command, formats) in FORMATS {
        let profiles = vec![profile; if command == "compare" { 2 } else { 1 }];
        for &format in formats {
            let (output, status) =
                unskew(&[&[command, "--format", format], &profiles[..], options].concat());
            assert_eq!(status, i32::from(command == "check"), "{command} {format}");
            outputs.push((format, output));
        }
    }
    outputs
}

fn csv_rows(text: &str) -> Vec<std::collections::HashMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[test]
fn an_annotation_is_an_error_in_check_and_a_warning_in_analyze() {
    for (command, level) in [("check", "error"), ("analyze", "warning")] {
        let (output, _) = unskew(&[command, SKEWED, "--sql", SQL, "--format", "github"]);
        let start =
            format!("::{level} file={SQL},line=6,title=unskew null_key R3_2::skew[null_key]");
        assert!(output.starts_with(&start), "{output}");
        assert!(output.contains("%0Atwo_phase_topn"), "{output}");
    }
}

#[test]
fn a_line_of_the_exports_own_sql_is_not_given_as_a_line_of_the_profile() {
    let (output, _) = unskew(&["check", SKEWED, "--format", "github"]);
    assert!(output.starts_with(&format!("::error file={SKEWED},title=")), "{output}");
}

#[test]
fn sarif_raises_no_alert_for_an_accepted_finding_and_owns_up_to_an_unreadable_file() {
    let accept = "--accept=R3_2=fix is scheduled";
    let (output, status) = unskew(&["check", SKEWED, "absent.json", accept, "--format=sarif"]);
    let run = &serde_json::from_str::<Value>(&output).unwrap()["runs"][0];
    assert_eq!(status, 2);
    assert_eq!(run["results"], serde_json::json!([]));
    let notifications = run["invocations"][0]["toolExecutionNotifications"].to_string();
    assert!(notifications.contains("accepted: fix is scheduled"), "{notifications}");
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
}

#[test]
fn junit_counts_each_file_by_its_status() {
    let (output, status) = unskew(&["check", SKEWED, FIXED, "absent.json", "--format=junit"]);
    let totals = output.lines().find(|line| line.starts_with("<testsuites")).unwrap();
    assert_eq!(status, 1);
    for count in [r#"tests="3""#, r#"failures="1""#, r#"errors="1""#] {
        assert!(totals.contains(count), "{totals}");
    }
}

#[test]
fn csv_has_every_statistic_of_the_json_report() {
    let report: Value =
        serde_json::from_str(&unskew(&["analyze", SKEWED, "--format=json"]).0).unwrap();
    let stages = report["stages"].as_array().unwrap();
    let rows = csv_rows(&unskew(&["analyze", SKEWED, "--format=csv"]).0);
    assert_eq!(rows.len(), stages.len());
    for (row, stage) in rows.iter().zip(stages) {
        for measure in ["duration_s", "rows", "bytes"] {
            for (name, value) in stage[measure].as_object().unwrap() {
                assert_eq!(row[&format!("{measure}_{name}")].parse().ok(), value.as_f64());
            }
        }
    }
}

#[test]
fn csv_of_a_comparison_leads_with_the_stage_that_changed_most() {
    let rows = csv_rows(&unskew(&["compare", SKEWED, FIXED, "--format=csv"]).0);
    assert_eq!([&rows[0]["before"], &rows[0]["wall_s_verdict"]], ["R3_2", "improved"]);
}

#[test]
fn a_name_is_never_a_spreadsheet_formula() {
    let folder = TempDir::new().unwrap();
    for name in ["=1+1", "+1+1", "-1+1", "@SUM(1)"] {
        let profile = table_with_stage(&folder, name);
        let stages = csv_rows(&unskew(&["analyze", &profile, "--format=csv"]).0);
        let pairs = csv_rows(&unskew(&["compare", &profile, &profile, "--format=csv"]).0);
        assert_eq!([&stages[0]["stage"], &pairs[0]["after"]], [&format!("'{name}"); 2]);
    }
}

#[test]
fn no_format_passes_a_workflow_command_or_a_control_character_to_the_log() {
    let folder = TempDir::new().unwrap();
    let hostile = "::notice::one\n::notice::two ##[group]three \u{1b}[2J\u{8}\u{ffff}";
    let profile = table_with_stage(&folder, hostile);
    let sql = "select /*\n::notice::four\n*/ rank() over (partition by k order by t) from u";
    for (format, output) in every_output(&profile, &["--sql", &write(&folder, "job.sql", sql)]) {
        assert!(output.contains("three"), "{format}: {output}");
        assert!(!output.contains("##[") && !output.contains(['\u{1b}', '\u{8}']), "{format}");
        assert!(format != "junit" || !output.contains('\u{ffff}'));
        let obeyed = output.lines().any(|line| line.trim_start().starts_with("::notice::"));
        assert!(!obeyed, "{format}: {output}");
    }
}

#[test]
fn no_format_shows_a_token_or_a_credential() {
    let folder = TempDir::new().unwrap();
    let link = "http://logview.example/logview/?h=x&i=1&token=HIDDENTOKEN&logId=HIDDENLOG";
    let mut report: Value =
        serde_json::from_str(&unskew(&["analyze", SKEWED, "--format=json"]).0).unwrap();
    report["job"]["name"] = link.into();
    let saved = write(&folder, "saved.json", &report.to_string());
    let sql = format!(
        "set odps.access.key.secret=HIDDENKEY; -- {link}\nset fs.oss.accessKeyId=HIDDENID; \
         select row_number() over (partition by k order by t) from u; set spark.jdbc.password=HIDDENPW;"
    );
    let sql = write(&folder, "job.sql", &sql);
    let outputs = [
        every_output(&saved, &[]),
        every_output(&table_with_stage(&folder, link), &["--sql", &sql]),
    ];
    assert!(outputs[1].iter().any(|(_, output)| output.contains("spark.jdbc.password=***")));
    for (format, output) in outputs.concat() {
        assert!(!output.contains("HIDDEN"), "{format}: {output}");
    }
}

#[test]
fn every_format_with_sentences_speaks_chinese() {
    for (format, output) in every_output(SKEWED, &["--lang=zh"]) {
        let has_sentences = !matches!(format, "json" | "csv");
        assert!(!has_sentences || output.contains("耗时"), "{format}: {output}");
        assert!(!output.contains(" waits "), "{format}: {output}");
    }
}

#[test]
fn the_example_workflow_may_upload_from_a_private_repository() {
    let workflow = std::fs::read_to_string("docs/examples/github-actions.yml").unwrap();
    let permissions = workflow.split("\n\n").find(|part| part.starts_with("permissions:")).unwrap();
    assert!(
        permissions.contains("actions: read") && permissions.contains("security-events: write")
    );
}
