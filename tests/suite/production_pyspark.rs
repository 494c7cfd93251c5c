//! Spark jobs that have no SQL.

use serde_json::{Value, json};

use crate::common::{self, Scratch, unskew};

const SAMPLE: &str = "samples/spark/window-null-key/before.zstd";

/// The sample's log as if a program had run its query under this description.
pub fn described(scratch: &Scratch, description: &str, edit: impl Fn(String) -> String) -> String {
    let log = zstd::decode_all(&std::fs::read(SAMPLE).unwrap()[..]).unwrap();
    let line = |line: &str| {
        let mut event: Value = serde_json::from_str(line).unwrap();
        for place in ["/description", "/Properties/spark.job.description"] {
            event.pointer_mut(place).into_iter().for_each(|text| *text = json!(description));
        }
        if let Some(name) = event.pointer_mut("/Stage Info/Stage Name") {
            *name = json!("save at NativeMethodAccessorImpl.java:0");
        }
        edit(event.to_string()) + "\n"
    };
    scratch.file("log", String::from_iter(String::from_utf8(log).unwrap().lines().map(line)))
}

fn finding(log: &str) -> Value {
    common::json(&["analyze", log])["findings"][0].take()
}

#[test]
fn a_finding_says_where_its_query_is() {
    for (description, field, value) in [
        ("collect at /opt/etl/job.py:14", "call_site", json!("job.py:14")),
        ("save at NativeMethodAccessorImpl.java:0", "call_site", Value::Null),
        ("load at 10:30", "description", json!("load at 10:30")),
        ("deltas\nid = a\nrunId = b\nbatch = 3", "batch", json!(3)),
        ("\nid = a\nrunId = b\nbatch = 3", "description", Value::Null),
        ("sql at NativeMethodAccessorImpl.java:0", "is_program", json!(false)),
    ] {
        let scratch = Scratch::new();
        let log = described(&scratch, description, |line| line);
        assert_eq!(finding(&log)["origin"][field], value, "{description}");
    }
}

#[test]
fn a_program_gets_code_in_every_format_and_no_promise_about_sql() {
    let scratch = Scratch::new();
    let log = described(&scratch, "collect at job.py:14", |line| line);
    for format in ["text", "markdown", "html"] {
        for lang in ["en", "zh"] {
            let report = unskew(&["analyze", &log, "--format", format, "--lang", lang]).stdout;
            assert!(
                report.contains("Window.partitionBy(") && report.contains("job.py"),
                "{report}"
            );
            assert!(!report.contains("--sql"), "{report}");
        }
    }
    assert!(unskew(&["probe", &log]).stdout.contains("df.groupBy("));
    assert!(unskew(&["fix", &log, "--remedy", "salt_nulls"]).stdout.contains("missing = "));
}

#[test]
fn a_function_over_whole_groups_is_not_salted() {
    for node in ["FlatMapGroupsInPandas", "FlatMapCoGroupsInArrow", "ArrowAggregatePython"] {
        let scratch = Scratch::new();
        let renamed = |line: String| {
            line.replace(r#""nodeName":"Window""#, &format!(r#""nodeName":"{node}""#))
        };
        let finding = finding(&described(&scratch, "nightly", renamed));
        assert_eq!(finding["operator"]["api"], "group_function");
        let remedies = finding["remedies"].as_array().unwrap();
        assert_eq!(Vec::from_iter(remedies.iter().map(|it| &it["id"])), ["add_partition_key"]);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn an_rdd_shuffle_is_not_a_scan() {
    let finding = finding("../shared/corpus/spark-production/12-rdd-groupbykey/before.zstd");
    assert_eq!(finding["operator"]["name"], "groupByKey");
    assert_eq!(finding["origin"]["call_site"], "before.py:14");
    assert_eq!(finding["origin"]["target_table"], "tenant_paths");
}
