//! The text report of each engine's samples. The MaxCompute window's is with the tests of `analyze`.

use crate::common::*;

fn report(args: &[&str]) -> String {
    let ran = unskew(&[&["analyze"], args].concat());
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    ran.stdout
}

#[test]
fn maxcompute_join() {
    insta::assert_snapshot!(report(&[
        "samples/maxcompute/join-hot-key/before.detail.json",
        "--sql",
        "samples/maxcompute/join-hot-key/before.sql",
    ]));
}

#[test]
fn spark_window() {
    insta::assert_snapshot!(report(&[
        "samples/spark/window-null-key/before.zstd",
        "--sql",
        "samples/spark/window-null-key/before.sql",
    ]));
}

#[test]
fn greenplum_window() {
    insta::assert_snapshot!(report(&[
        "samples/greenplum/before.allstat.txt",
        "--sql",
        "samples/greenplum/before.sql",
    ]));
}

#[test]
fn greenplum_storage() {
    insta::assert_snapshot!(report(&["samples/greenplum/segments.counts.txt"]));
}

#[test]
fn task_table() {
    insta::assert_snapshot!(report(&["samples/table/tasks.csv"]));
}

#[test]
fn the_ranking_names_the_key_and_comes_before_the_unreadable_files() {
    let scratch = Scratch::new();
    let text = unskew(&[
        "scan",
        &scratch.file("notes.json", "{}"),
        "samples/spark/window-null-key/before.zstd",
    ])
    .stdout;
    assert!(text.starts_with("Skew in 1 of 1 job") && text.contains(" on coalesce("), "{text}");
    assert!(text.lines().last().unwrap().starts_with("unreadable"), "{text}");
}
