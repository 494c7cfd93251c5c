//! Remedies that would do nothing, and stages that are slow but even.

use serde_json::Value;

use crate::common::{Scratch, json, unskew};

fn reported(file: &str) -> String {
    format!("tests/reported/{file}")
}

/// The report of a reported log in which a piece of text is replaced.
fn altered(file: &str, from: &str, to: &str) -> Value {
    let (log, scratch) = (std::fs::read_to_string(reported(file)).unwrap(), Scratch::new());
    assert!(log.contains(from));
    json(&["analyze", &scratch.file("app.log", log.replace(from, to))])
}

fn remedy_ids(finding: &Value) -> Vec<&str> {
    finding["remedies"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap()).collect()
}

/// The bottlenecks of a synthetic stage whose tasks are all alike.
fn even_stage(tasks: u32, seconds: f64, rows: u64, output_rows: u64) -> Value {
    let lines: String =
        (0..tasks).map(|task| format!("s,{task},{seconds},{rows},{output_rows}\n")).collect();
    let (table, scratch) =
        (format!("stage,task,seconds,rows,output_rows\n{lines}"), Scratch::new());
    json(&["analyze", &scratch.file("tasks.csv", table)])["bottlenecks"].take()
}

#[test]
fn no_setting_is_offered_for_a_join_that_cannot_be_split() {
    let report = json(&["analyze", &reported("aqe-cannot-split/app.zstd")]);
    let findings = report["findings"].as_array().unwrap();
    let mut reasons: Vec<_> = findings.iter().map(|it| it["not_split"]["kind"].as_str()).collect();
    reasons.sort();
    assert_eq!(reasons, [Some("indirect_input"), Some("subquery_join")]);
    assert!(findings.iter().all(|finding| !remedy_ids(finding).contains(&"aqe_skew_join")));
    let (log, scratch) = (reported("aqe-cannot-split/app.zstd"), Scratch::new());
    let sql = "select f.p, a.t from f join (select k, sum(v) t from d group by k) a on a.k=f.k";
    let sql = scratch.file("job.sql", sql);
    let ran = unskew(&["fix", &log, "--sql", &sql, "--stage", "2/4", "--remedy", "aqe_skew_join"]);
    assert!(ran.code == 2 && ran.stderr.contains("no setting"), "{}", ran.stderr);
}

#[test]
fn a_split_size_is_offered_only_for_the_scans_that_it_governs() {
    const LOG: &str = "setting-does-not-apply/app.log";
    let remedy = |mut report: Value| report["findings"][0]["remedies"][0].take();
    for report in [json(&["analyze", &reported(LOG)]), altered(LOG, "1.6.1", "3.5.1")] {
        let remedy = remedy(report);
        assert_eq!(remedy["settings"], serde_json::json!({}));
        assert!(remedy["sketch"].as_str().unwrap().contains("minPartitions"), "{remedy}");
    }
    let log = std::fs::read_to_string(reported(LOG)).unwrap().replace("1.6.1", "3.5.1");
    for (scan, is_governed) in
        [("Scan parquet db.t", true), ("Scan hive db.t", false), ("BatchScan lake.db.t", false)]
    {
        let scratch = Scratch::new();
        let path = scratch.file("app.log", log.replace("sequenceFile", scan));
        let settings = &remedy(json(&["analyze", &path]))["settings"];
        assert_eq!(settings.get("spark.sql.files.maxPartitionBytes").is_some(), is_governed);
    }
}

#[test]
fn a_requested_single_partition_is_named() {
    const LOG: &str = "repartition-one-remedy/app.log";
    let text = unskew(&["analyze", &reported(LOG)]).stdout;
    assert!(text.contains("repartition(1)") && text.contains("several"), "{text}");
    assert!(!text.contains("DISTRIBUTE BY") && !text.contains("OVER ("), "{text}");
    let older = altered(LOG, "SinglePartition, REP", "RoundRobinPartitioning(1), REP");
    assert_eq!(remedy_ids(&older["findings"][0]), ["remove_gather"]);
    let planned = altered(LOG, "REPARTITION_BY_NUM", "ENSURE_REQUIREMENTS");
    assert!(!remedy_ids(&planned["findings"][0]).contains(&"remove_gather"));
}

#[test]
fn an_even_join_that_multiplies_its_rows_is_a_bottleneck() {
    let profile = reported("even-join-bloat/before.detail.json");
    let slow = &json(&["analyze", &profile])["bottlenecks"][0];
    assert_eq!([&slow["stage"], &slow["advice"]], ["J3_1_2", "check_join_key"]);
    for format in ["text", "markdown", "html"] {
        let text = unskew(&["analyze", &profile, "--format", format]).stdout;
        assert!(text.contains("300× the input") && text.contains("output"), "{text}");
    }
    assert_eq!(unskew(&["check", &profile]).code, 0);
    assert_eq!(even_stage(8, 300.0, 100_000, 9_000_000)[0]["kind"], "row_explosion");
    assert_eq!(even_stage(8, 300.0, 100_000, 200_000)[0]["kind"], "slow_rows");
}

#[test]
fn one_mapper_for_many_rows_gets_a_smaller_split() {
    let report = json(&["analyze", &reported("one-mapper-small-bytes/before.detail.json")]);
    let slow = &report["bottlenecks"][0];
    assert_eq!([&slow["stage"], &slow["kind"]], ["M1", "few_tasks"]);
    assert_eq!(slow["settings"]["odps.stage.mapper.split.size"], "4");
    assert_eq!(report["bottlenecks"][1]["settings"]["odps.stage.reducer.num"], "18");
    assert_eq!(even_stage(3, 900.0, 80_000_000, 10)[0]["kind"], "few_tasks");
}

#[test]
fn a_short_job_has_no_bottleneck() {
    assert_eq!(even_stage(2, 20.0, 100_000, 90_000_000), serde_json::json!([]));
}

#[test]
fn many_tasks_that_read_little_are_small_files() {
    use unskew::profile::{Capacity, Profile, Query, Source, Stage, Task};
    let task = |partition: u32| Task {
        partition,
        start_s: Some(f64::from(partition / 4)).into(),
        duration_s: Some(1.0).into(),
        bytes: Some(20_000).into(),
        ..Task::default()
    };
    let stages = vec![Stage::with_tasks("0", Source::Splits, (0..800).map(task).collect())];
    let query = Query { stages, capacity: Capacity::Slots(4), ..Query::default() };
    let profile = Profile { queries: vec![query], ..Profile::default() };
    let report = unskew::analyze(&profile, &Default::default()).unwrap();
    assert_eq!(report.bottlenecks[0].kind.name(), "small_files");
}

#[test]
fn a_constant_partition_skips_its_shuffle_and_a_scan_keeps_the_condition() {
    let [profile, sql] = ["detail.json", "sql"]
        .map(|end| reported(&format!("needless-dynamic-partition/before.{end}")));
    let fix = json(&["fix", &profile, "--sql", &sql]);
    let fixed = fix["sql"].as_str().unwrap();

    assert!(
        fixed.contains("PARTITION (ds='${bizdate}')") && !fixed.contains("DISTRIBUTE"),
        "{fixed}"
    );
    let scan = unskew(&["scan", &profile]).stdout;
    assert!(scan.lines().any(|line| line.contains("try ") && line.contains(" if ")), "{scan}");
}

#[test]
#[ignore = "needs ../shared"]
fn a_split_that_hands_the_hot_key_on_comes_last_and_promises_nothing() {
    let log = "../shared/corpus/spark-production/17-aqe-declines-join-agg/before.zstd";
    let report = json(&["analyze", log]);
    let last = report["findings"][0]["remedies"].as_array().unwrap().last().unwrap();
    assert_eq!([&last["id"], &last["moves_skew_to"]], ["aqe_skew_join", "aggregate"]);
    assert!(last["saving"].is_null());
}
