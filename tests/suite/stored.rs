//! Files that users may have kept from a release. They are never regenerated.

use crate::common::*;
use serde_json::Value;

const REPORT: &str = "tests/stored/report-v1.json";

fn holds(now: &Value, stored: &Value) -> bool {
    match (now, stored) {
        (_, Value::Object(fields)) => fields.iter().all(|(name, field)| holds(&now[name], field)),
        (Value::Array(now), Value::Array(stored)) => {
            now.len() == stored.len() && now.iter().zip(stored).all(|(a, b)| holds(a, b))
        }
        _ => now == stored,
    }
}

#[test]
fn a_saved_report_opens_whole() {
    let stored: Value = serde_json::from_slice(&std::fs::read(REPORT).unwrap()).unwrap();
    assert!(holds(&json(&["analyze", REPORT]), &stored));
}

#[test]
fn a_saved_baseline_and_settings_still_gate() {
    // The stored report is of this run, under the name `target`.
    let run = std::fs::read_to_string(NULL_KEY).unwrap().replace("dim_user_phone", "target");
    let scratch = Scratch::new();
    assert_eq!(unskew(&["check", &scratch.file("run.json", run), "--baseline", REPORT]).code, 0);
    let ran = unskew(&["check", REPORT, "--config", "tests/stored/unskew-v1.toml"]);
    assert!(ran.code == 0 && ran.stdout.contains("known"), "{}", ran.stderr);
}

#[test]
fn saved_scan_records_are_read_back() {
    let fleet = json(&["scan", "tests/stored/scan-v1.ndjson"]);
    assert_eq!(fleet["jobs"].as_array().unwrap().len(), 3);
    assert_eq!(fleet["unreadable"], serde_json::json!([]));
}
