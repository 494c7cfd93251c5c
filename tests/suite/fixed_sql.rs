//! The whole fixed script that a report keeps for each remedy.

use serde_json::Value;

use crate::common::{NULL_KEY, NULL_KEY_SQL, Scratch, json};

fn remedies(sql: &str, more: &[&str]) -> Vec<Value> {
    let report = json(&[&["analyze", NULL_KEY, "--sql", sql], more].concat());
    let all = report["findings"][0]["remedies"].as_array().unwrap();
    all.iter().filter(|remedy| remedy["diff"].is_string()).cloned().collect()
}

fn sample_with(ending: &str) -> String {
    std::fs::read_to_string(NULL_KEY_SQL).unwrap() + ending
}

#[test]
fn each_remedy_has_the_script_that_fix_gives() {
    let remedies = remedies(NULL_KEY_SQL, &[]);
    assert!(remedies.len() > 1);
    for remedy in remedies {
        let id = remedy["id"].as_str().unwrap();
        let fix = json(&["fix", NULL_KEY, "--sql", NULL_KEY_SQL, "--remedy", id]);
        assert_eq!(remedy["fixed_sql"]["text"], fix["sql"], "{id}");
        assert_eq!(remedy["fixed_sql"]["is_masked"], false, "{id}");
    }
}

#[test]
fn a_script_says_when_a_hot_value_in_it_is_masked() {
    let scratch = Scratch::new();
    let sql = scratch.file("job.sql", sample_with("\n-- test phone: '13800138000'\n"));
    let keys = scratch.file("keys.csv", "phone,count\n13800138000,16000000\n139,5\n");
    for (flags, is_masked) in [(&[][..], false), (&["--mask-values"], true)] {
        let fixed = &remedies(&sql, &[&["--keys", &keys], flags].concat())[0]["fixed_sql"];
        assert_eq!(fixed["is_masked"], is_masked);
        assert_eq!(fixed["text"].as_str().unwrap().contains("13800138000"), !is_masked);
    }
}

#[test]
fn a_huge_script_leaves_only_its_diff() {
    let scratch = Scratch::new();
    let sql = scratch.file("job.sql", sample_with(&"\n-- a long history".repeat(10_000)));
    assert_eq!(remedies(&sql, &[])[0]["fixed_sql"], Value::Null);
}
