//! `unskew analyze` from the outside.

use std::process::Stdio;

use crate::common::*;
use textwrap::core::display_width;

#[test]
fn the_null_key_sample_gets_its_line_its_remedy_and_a_range_that_holds_the_rerun() {
    let report = json(&["analyze", NULL_KEY, "--sql", NULL_KEY_SQL]);
    let finding = &report["findings"][0];
    assert_eq!((&finding["stage"], &finding["cause"]), (&"R3_2".into(), &"null_key".into()));
    assert_eq!(
        (&finding["operator"]["line"], &finding["remedies"][0]["id"]),
        (&6.into(), &"two_phase_topn".into())
    );
    let wall_s = |report: &serde_json::Value| report["job"]["wall_s"].as_f64().unwrap();
    let saved_s = Some(wall_s(&report) - wall_s(&json(&["analyze", NULL_KEY_FIXED])));
    // The rerun is of the job with its NULL keys salted.
    let mut remedies = finding["remedies"].as_array().unwrap().iter();
    let range = &remedies.find(|remedy| remedy["id"] == "salt_nulls").unwrap()["saving"]["wall_s"];
    assert!(range["low"].as_f64() <= saved_s && saved_s <= range["high"].as_f64(), "{range}");
}

#[test]
fn reports_read_as_recorded() {
    insta::assert_snapshot!(
        "null_key",
        unskew(&["analyze", NULL_KEY, "--sql", NULL_KEY_SQL]).stdout
    );
    insta::assert_snapshot!(
        "null_key_zh",
        unskew(&["analyze", NULL_KEY, "--sql", NULL_KEY_SQL, "--lang", "zh"]).stdout
    );
    insta::assert_snapshot!("healthy", unskew(&["analyze", BALANCED]).stdout);
}

#[test]
fn every_sample_fits_80_columns_without_colour_in_both_languages() {
    let files =
        walkdir::WalkDir::new("samples").into_iter().map(|entry| entry.unwrap().into_path());
    let mut reports = 0;
    for path in files.filter(|path| path.is_file()) {
        // PySpark code is never wrapped, so that it still runs when it is pasted.
        let saved = unskew(&["analyze", path.to_str().unwrap(), "--format", "json"]).stdout;
        let report: serde_json::Value = serde_json::from_str(&saved).unwrap_or_default();
        let code = report["findings"][0]["remedies"][0]["pyspark"].as_str().unwrap_or_default();
        for lang in ["en", "zh"] {
            let ran = run(command(&["analyze", "-", "--lang", lang]).pipe_stdin(&path).unwrap());
            reports += usize::from(ran.code == 0);
            for line in ran.stdout.lines().filter(|line| !code.contains(line.trim())) {
                assert!(display_width(line) <= 80 && !line.contains('\x1b'), "{path:?}: {line}");
            }
        }
    }
    assert!(reports >= 20);
}

#[test]
fn the_locale_picks_the_language() {
    assert!(
        run(command(&["analyze", NULL_KEY]).env("LC_ALL", "zh_CN.UTF-8"))
            .stdout
            .contains("数据倾斜")
    );
    assert!(
        !run(command(&["analyze", NULL_KEY, "--lang", "en"]).env("LC_ALL", "zh_CN.UTF-8"))
            .stdout
            .contains("数据倾斜")
    );
}

#[test]
fn a_plan_gives_the_key_without_any_sql() {
    let folder = "samples/maxcompute/join-hot-key";
    let (profile, plan) = (format!("{folder}/before.detail.json"), format!("{folder}/plan.txt"));
    assert_eq!(json(&["analyze", &profile, "--plan", &plan])["findings"][0]["key"][0], "shop_id");
    assert_eq!(
        json(&["analyze", NULL_KEY, "--plan", &plan])["warnings"][0]["kind"],
        "plan_does_not_fit"
    );
    assert_eq!(json(&["analyze", &plan])["risks"][0]["key"][0], "shop_id");
}

#[test]
fn bad_input_exits_2_with_the_file_the_cause_and_what_to_export() {
    let scratch = Scratch::new();
    let cut = &std::fs::read(NULL_KEY).unwrap()[..5000];
    for (contents, cause) in
        [(&b""[..], "empty"), (b"a shopping list", "not a MaxCompute"), (cut, "cut off")]
    {
        let ran = unskew(&["analyze", &scratch.file("job.txt", contents)]);
        assert_eq!((ran.code, ran.stdout.as_str()), (2, ""));
        assert!(
            ["job.txt", cause, "unskew explain"].iter().all(|part| ran.stderr.contains(part)),
            "{}",
            ran.stderr
        );
    }
    let ran = unskew(&["analyze", NULL_KEY, "--sql", NULL_KEY_SQL, "--link", "R9=6"]);
    assert!(ran.code == 2 && ran.stderr.contains("no stage `R9`"));
}

#[test]
fn sql_in_utf_16_works_and_gbk_names_the_option_that_reads_it() {
    let (scratch, sql) = (Scratch::new(), std::fs::read_to_string(NULL_KEY_SQL).unwrap());
    let line = |args: &[&str]| {
        json(&[&["analyze", NULL_KEY, "--sql"], args].concat())["findings"][0]["operator"]["line"]
            .clone()
    };
    let utf16: Vec<u8> = format!("\u{feff}{}", sql.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(line(&[&scratch.file("utf16.sql", utf16)]), 6);
    let gbk = scratch.file("gbk.sql", encoding_rs::GBK.encode(&sql).0);
    assert!(unskew(&["analyze", NULL_KEY, "--sql", &gbk]).stderr.contains("--encoding gbk"));
    assert_eq!(line(&[&gbk, "--encoding", "gbk"]), 6);
}

#[test]
fn credentials_and_escapes_in_the_input_never_reach_the_report() {
    let scratch = Scratch::new();
    let sql = "set odps.access.key=hunter2hunter2; select row_number() over (partition by k order by t) -- \x1b[2J\n\
               from t -- http://logview.example/?i=1&token=c2VjcmV0dG9rZW4=\n";
    let profile =
        scratch.file("tasks.csv", one_hot_task(100.0, 10_000_000).replace("join", "a\x1b]0;b\x07"));
    for format in ["text", "json"] {
        let ran = unskew(&[
            "analyze",
            &profile,
            "--sql",
            &scratch.file("job.sql", sql),
            "--format",
            format,
        ]);
        assert!(ran.stdout.contains("partition by"), "{}", ran.stderr);
        for secret in ["hunter2", "c2VjcmV0", "\x1b", "\x07", "\\u001b"] {
            assert!(!ran.stdout.contains(secret), "{format} shows {secret:?}");
        }
    }
}

#[test]
fn output_replaces_a_file_whole_and_never_an_input() {
    let scratch = Scratch::new();
    let (profile, report) = (scratch.copy(NULL_KEY), scratch.file("report.txt", "old"));
    let through_dot = scratch.path("./before.detail.json");
    assert_eq!(unskew(&["analyze", &profile, "--output", &through_dot]).code, 2);
    assert_eq!(std::fs::read(&profile).unwrap(), std::fs::read(NULL_KEY).unwrap());

    assert_eq!(unskew(&["analyze", NULL_KEY_SQL, "--output", &report]).code, 2);
    assert_eq!(std::fs::read_to_string(&report).unwrap(), "old");

    assert_eq!(unskew(&["analyze", &profile, "--output", &report]).stdout, "");
    assert_eq!(std::fs::read_to_string(&report).unwrap(), unskew(&["analyze", &profile]).stdout);
    assert_eq!(std::fs::read_dir(scratch.root()).unwrap().count(), 2);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_unskew"));
    let output =
        command.args(["analyze", NULL_KEY]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_saved_report_renders_like_its_profile_and_a_newer_one_is_refused() {
    let scratch = Scratch::new();
    let saved = json(&["analyze", NULL_KEY, "--sql", NULL_KEY_SQL]).to_string();
    let from_profile = unskew(&["analyze", NULL_KEY, "--sql", NULL_KEY_SQL]).stdout;
    assert_eq!(unskew(&["analyze", &scratch.file("saved.json", &saved)]).stdout, from_profile);
    let newer = saved.replace("\"schema_version\":1", "\"schema_version\":99");
    assert!(
        unskew(&["analyze", &scratch.file("newer.json", newer)]).stderr.contains("upgrade unskew")
    );
}

#[test]
fn the_cost_that_is_shown_is_the_one_that_is_paid_for() {
    let spark = "samples/spark/window-null-key/before.zstd";
    let report = json(&["analyze", spark]);
    let saving = &report["findings"][0]["remedies"][0]["saving"];
    let expected = |figure: &str| saving[figure]["expected"].as_f64().unwrap();
    let cores = report["queries"][0]["slots"].as_f64().unwrap();
    assert!((expected("held_core_min") - cores * expected("wall_s") / 60.0).abs() < 0.001);
    assert!(expected("core_min") < expected("held_core_min"));
    assert!(unskew(&["analyze", spark]).stdout.contains("held CoreMin"));
    assert!(json(&["analyze", NULL_KEY])["job"]["held_core_min"].is_null());
}
