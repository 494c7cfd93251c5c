//! What a report tells its reader to run does run, and `fix` gives what the report offers.

use std::path::Path;

use serde_json::Value;
use unskew::report::{Clues, FixRequest, Grade, Selection};

use crate::common::*;

const TWO_QUERIES: &str = "tests/data/two-queries.txt";

/// The files beside `path`, itself among them.
fn beside(path: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = std::fs::read_dir(path.parent().unwrap()).unwrap();
    entries.map(|entry| entry.unwrap().path().to_str().unwrap().to_owned())
}

/// Each sample export, alone and with the script beside it.
fn samples() -> Vec<(String, Option<String>)> {
    let entries = walkdir::WalkDir::new("samples").sort_by_file_name().into_iter().flatten();
    let exports = entries.filter(|entry| {
        entry.file_type().is_file()
            && !entry.path().extension().is_some_and(|suffix| suffix == "sql" || suffix == "md")
            && entry.file_name() != "keys.csv"
    });
    let with_sql = |export: walkdir::DirEntry| {
        let sql = beside(export.path()).filter(|path| path.ends_with("before.sql")).map(Some);
        sql.chain([None]).map(move |sql| (export.path().to_str().unwrap().to_owned(), sql))
    };
    exports.flat_map(with_sql).collect()
}

/// The commands that `analyze` prints for these arguments, as a shell would split them.
fn next_steps(args: &[&str], stdin: &str) -> Vec<Vec<String>> {
    let ran = run(command(&[&["analyze"], args].concat()).write_stdin(stdin));
    assert_eq!(ran.code, 0, "{args:?}: {}", ran.stderr);
    let report = ran.stdout.replace("\\\n", "");
    let steps = report.lines().filter_map(|line| line.trim().strip_prefix("next: unskew "));
    steps.map(|step| shlex::split(step).unwrap()).collect()
}

fn succeed(step: &[String]) -> String {
    let ran = unskew(&step.iter().map(String::as_str).collect::<Vec<_>>());
    assert!(ran.code == 0 && !ran.stdout.is_empty(), "{step:?}: {}", ran.stderr);
    ran.stdout
}

#[test]
fn every_next_command_of_every_sample_runs_as_printed() {
    let mut commands = std::collections::BTreeSet::new();
    for (export, sql) in samples() {
        let sql = sql.iter().flat_map(|sql| ["--sql", sql]);
        commands.extend(next_steps(&sql.chain([export.as_str()]).collect::<Vec<_>>(), ""));
    }
    commands.iter().for_each(|step| drop(succeed(step)));
    for name in ["fix", "probe", "explain"] {
        assert!(commands.iter().any(|step| step[0] == name), "no sample suggests {name}");
    }
}

#[test]
fn fix_gives_each_offered_remedy_as_the_reports_diff_or_as_advice() {
    let (mut edits, mut advice) = (0, 0);
    for (export, sql) in samples() {
        let opened = unskew::read::open_path(export.as_ref(), Default::default()).unwrap();
        let profile = opened.into_profile().unwrap();
        // A script that fits nothing leaves every remedy without its place.
        let sql = sql.map_or("select 1".to_owned(), |path| std::fs::read_to_string(path).unwrap());
        let clues = Clues { sql: Some(sql), ..Clues::default() };
        for finding in unskew::analyze(&profile, &clues).unwrap().skew() {
            for remedy in &finding.remedies {
                let stage = Some(finding.place.stage_ref().to_string());
                let selection = Selection { stage, ..Selection::default() };
                let request = FixRequest { selection, remedy: Some(remedy.id), salts: None };
                let fix = unskew::fix(Some(&profile), &clues, &request).unwrap();
                let (expected, count) = match &remedy.diff {
                    Some(diff) => ((remedy.grade, diff.as_str()), &mut edits),
                    None => ((Grade::Advice, ""), &mut advice),
                };
                assert_eq!((fix.grade, fix.diff.as_str()), expected, "{export} {:?}", remedy.id);
                *count += 1;
            }
        }
    }
    assert!(edits > 0 && advice > 0);
}

#[test]
fn advice_is_printed_but_never_written() {
    let scratch = Scratch::new();
    let args = ["fix", NULL_KEY, "--sql", &scratch.file("other.sql", "select 1")];
    let ran = unskew(&args);
    assert!(ran.code == 0 && ran.stderr.contains("--link"), "{}", ran.stderr);
    assert_eq!(json(&args)["advice"], ran.stdout);
    assert_eq!(unskew(&[&args[..], &["--write"]].concat()).code, 2);
}

#[test]
fn the_next_command_of_each_query_probes_that_querys_key() {
    let steps = next_steps(&[TWO_QUERIES], "");
    let probes: Vec<_> =
        steps.iter().filter(|step| step[0] == "probe").map(|s| succeed(s)).collect();
    assert!(probes[0].contains("GROUP BY mobile") && probes[1].contains("GROUP BY email"));
}

#[test]
fn a_stage_id_with_skew_in_two_queries_is_an_error_that_lists_both() {
    for args in [
        ["probe", TWO_QUERIES, "--stage", "slice2"],
        ["analyze", TWO_QUERIES, "--link", "slice2=1"],
        ["check", TWO_QUERIES, "--accept", "slice2=known"],
    ] {
        let ran = unskew(&args);
        let said = ran.stdout + &ran.stderr;
        assert!(ran.code == 2 && said.contains("1/slice2") && said.contains("2/slice2"), "{said}");
    }
    let accept = ["check", TWO_QUERIES, "--accept", "1/slice2=known", "--accept", "2/slice2=known"];
    assert_eq!((unskew(&accept[..4]).code, unskew(&accept).code), (1, 0));
}

#[test]
fn a_bare_stage_id_means_the_one_query_that_has_skew_there() {
    let scratch = Scratch::new();
    let plans = std::fs::read_to_string(TWO_QUERIES).unwrap();
    let first_is_even = scratch.file("plans.txt", plans.replacen("rows=247163", "rows=37600", 3));
    let sql = scratch.file("job.sql", "select rank() over (partition by email order by a) from t");
    let ran = unskew(&[
        "probe",
        &first_is_even,
        "--sql",
        &sql,
        "--stage",
        "slice2",
        "--link",
        "slice2=1",
    ]);
    assert!(ran.stdout.contains("GROUP BY email"), "{}", ran.stderr);
}

#[test]
fn the_printed_link_settles_its_own_query_and_no_other() {
    let scratch = Scratch::new();
    let statement =
        |key| format!("select rank() over (partition by {key} order by a) from orders;\n");
    let sql = scratch.file("job.sql", ["mobile", "email", "email"].map(statement).concat());
    let args = ["analyze", TWO_QUERIES, "--sql", &sql];
    let report = unskew(&args).stdout;
    let link = report.split_whitespace().skip_while(|&word| word != "--link").nth(1).unwrap();
    let linked = json(&[&args[..], &["--link", link.trim_end_matches(',')]].concat());
    let line = |finding: &Value| finding["operator"]["line"].clone();
    assert_eq!(linked["findings"].as_array().unwrap().iter().map(line).collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn next_commands_carry_the_encoding_and_the_schema() {
    let scratch = Scratch::new();
    let sql = "select id, rank() over (partition by 用户 order by at) r from t";
    let sql = scratch.file("my job.sql", encoding_rs::GBK.encode(sql).0);
    let schema = scratch.file("t.sql", "create table t (id bigint, at bigint)");
    let tasks = scratch.file("tasks.csv", one_hot_task(200.0, 30_000_000));
    let steps = next_steps(&[&tasks, "--sql", &sql, "--schema", &schema, "--encoding", "gbk"], "");
    assert_eq!(steps.len(), 2);
    assert!(steps.iter().all(|step| step.contains(&schema) && succeed(step).contains("用户")));
}

#[test]
fn no_command_names_an_input_that_cannot_be_read_again() {
    let scratch = Scratch::new();
    let export = scratch.copy(NULL_KEY);
    let saved = json(&["analyze", &export, "--sql", NULL_KEY_SQL]).to_string();
    let saved = scratch.file("saved.json", saved);
    let names = |steps: Vec<Vec<String>>| -> Vec<String> {
        steps.into_iter().inspect(|step| drop(succeed(step))).map(|step| step[0].clone()).collect()
    };
    assert_eq!(names(next_steps(&[&saved], "")), ["fix", "probe"]);
    let piped =
        next_steps(&["-", "--sql", NULL_KEY_SQL], &std::fs::read_to_string(&export).unwrap());
    assert_eq!(names(piped), ["explain"]);
    std::fs::remove_file(export).unwrap();
    assert_eq!(names(next_steps(&[&saved], "")), ["explain"]);
}
