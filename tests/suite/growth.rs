//! Inputs past the sizes at which a search of everything gives way to a quicker one.

use crate::common::*;

/// A chain of stages, each of its own size. With `failed`, each loses an attempt.
fn chain(stages: usize, name: &str, failed: bool) -> String {
    let mut table = String::from("stage,task,attempt,status,duration_s,rows,upstream\n");
    for at in 0..stages {
        let upstream = at.checked_sub(1).map(|from| format!("{name}{from}")).unwrap_or_default();
        if failed {
            table += &format!("{name}{at},0,0,failed,{},,{upstream}\n", 100 + at);
        }
        table += &format!("{name}{at},0,1,success,{},{},{upstream}\n", 10 + at % 50, 1000 + at);
    }
    table
}

#[test]
fn renamed_stages_of_a_long_query_find_their_counterparts() {
    let scratch = Scratch::new();
    let [before, after] = ["a", "b"].map(|name| scratch.file(name, chain(400, name, false)));
    let comparison = json(&["compare", &before, &after]);
    let pairs = comparison["stages"].as_array().unwrap();
    assert_eq!(pairs.len(), 400);
    for pair in pairs {
        assert_eq!(pair["before"].as_str().unwrap()[1..], pair["after"].as_str().unwrap()[1..]);
    }
}

#[test]
fn of_very_many_retried_stages_the_costliest_are_reported() {
    let scratch = Scratch::new();
    let report = json(&["analyze", &scratch.file("tasks.csv", chain(250, "s", true))]);
    let first = &report["findings"][0];
    assert_eq!((&first["cause"], &first["stage"]), (&"retries".into(), &"s249".into()));
}

#[test]
fn a_wide_from_is_read_and_a_wider_one_names_its_limit() {
    let scratch = Scratch::new();
    let probe = |joins: usize| {
        let joins: String = (0..joins).map(|at| format!("join d{at} on d{at}.k = t.k\n")).collect();
        let sql = scratch.file("job.sql", format!("select t.k from t\n{joins}"));
        unskew(&["probe", "--sql", &sql, "--engine", "spark", "--at", "2"])
    };
    assert!(probe(300).stdout.contains("row_count"));
    assert!(probe(1100).stderr.contains("more than 1024 tables"));
}
