//! A report says what to do first, its labels fit its figures, and its Chinese is the engine's own.

use std::ops::Range;

use crate::common::{NULL_KEY, NULL_KEY_SQL, Scratch, json, unskew};

const SPARK: &str = "samples/spark/window-null-key/before.zstd";
const HEADER: &str = "query,stage,task,start,end,rows,operator,key,upstream\n";

/// The output on one line, so that a test need not know where it wraps.
fn said(args: &[&str]) -> String {
    let ran = unskew(args);
    (ran.stdout + &ran.stderr).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn said_of(table: &str, options: &[&str]) -> String {
    let scratch = Scratch::new();
    said(&[&["analyze", &scratch.file("tasks.csv", table)], options].concat())
}

#[track_caller]
fn assert_says(output: &str, phrase: &str) {
    assert!(output.contains(phrase), "no `{phrase}` in: {output}");
}

#[track_caller]
fn assert_lacks(output: &str, phrase: &str) {
    assert!(!output.contains(phrase), "`{phrase}` in: {output}");
}

/// A join of eight tasks. One runs for all of `seconds`, and the others for ten; rows follow time.
fn join(query: u32, stage: &str, seconds: Range<u32>, upstream: &str) -> String {
    let row = |task| {
        let (start, end) =
            (seconds.start, if task == 3 { seconds.end } else { seconds.start + 10 });
        let rows = (end - start) * 100_000;
        format!("{query},{stage},{task},{start},{end},{rows},join,{stage}_id,{upstream}\n")
    };
    (0..8).map(row).collect()
}

/// `hidden` waits longest, but runs beside an even scan that takes longer still.
fn two_skews() -> String {
    let scan = (0..8).map(|task| format!("1,scan,{task},0,300,1000000,scan,,\n"));
    let joins = [join(1, "hidden", 0..250, ""), join(1, "last", 300..420, "scan;hidden")];
    HEADER.to_owned() + &scan.chain(joins).collect::<String>()
}

#[test]
fn of_several_findings_the_first_line_names_one_and_says_why() {
    for format in ["text", "markdown"] {
        let output = said_of(&two_skews(), &["--format", format]);
        let (opening, _) = output.split_once("skew[").unwrap();
        assert_says(opening, "Fix last first: of the 2 findings, it saves the most, about 1m");
        assert_says(opening, "hidden waits longer, but fixing it saves less.");
    }
    assert_says(&said_of(&two_skews(), &["--lang", "zh"]), "先处理 last：2 个问题中");
    assert_lacks(&said(&["analyze", NULL_KEY]), "first:");
}

#[test]
fn remedies_that_save_nothing_are_only_in_the_json() {
    let scratch = Scratch::new();
    let table = scratch.file("tasks.csv", two_skews());
    let remedies = json(&["analyze", &table])["findings"][1]["remedies"].clone();
    assert!(remedies.as_array().unwrap().iter().any(|remedy| remedy["id"] == "salt_join"));
    for format in ["text", "markdown"] {
        let output = said(&["analyze", &table, "--format", format]);
        let (first, second) = output.rsplit_once("hidden waits 4m00s").unwrap();
        assert_says(first, "salt_join");
        assert_lacks(second, "salt_join");
        assert_says(second, "it is not on the critical path");
    }
}

#[test]
fn a_remedy_that_saves_more_says_why_it_comes_later() {
    for format in ["text", "markdown"] {
        let output = said(&["analyze", NULL_KEY, "--sql", NULL_KEY_SQL, "--format", format]);
        assert_says(
            &output,
            "split_nulls would save more, but two_phase_topn comes first because it keeps the rows",
        );
    }
}

#[test]
fn a_stage_has_one_median() {
    let times = [(0, 10), (1, 12), (2, 18), (3, 200)];
    let rows = times.map(|(task, seconds)| format!("j,{task},{seconds},{seconds}00000\n"));
    let output = said_of(&format!("stage,task,seconds,rows\n{}", rows.concat()), &[]);
    assert_says(&output, "the median task read 1.2M in 12s");
    assert_says(&output, "j 4 3m20s 12s 3m20s");
}

#[test]
fn the_table_says_what_is_uneven_and_which_cost_it_counts() {
    let bytes = "stage,task,seconds,bytes\nj,0,200,9000000000\nj,1,9,400000000\nj,2,9,400000000\n";
    assert_says(&said_of(bytes, &[]), "max/mean bytes");
    let spark = said(&["analyze", SPARK]);
    assert_says(&spark, "max/mean rows used CoreMin");
    assert_says(&spark, "held CoreMin counts idle cores too");
    assert_lacks(&said(&["analyze", NULL_KEY]), "used CoreMin");
}

#[test]
fn uneven_rows_under_no_skew_are_called_too_short_to_matter() {
    let idle = (1..300).map(|task| format!("tiny,{task},0.02,0\n"));
    let table = format!("stage,task,seconds,rows\ntiny,0,0.12,6000\n{}", idle.collect::<String>());
    let output = said_of(&table, &[]);
    assert_says(&output, "No skew");
    assert_says(&output, "(up to 300×) have tails too short to matter: none waits more than 100ms");
}

#[test]
fn a_query_among_several_is_named_in_its_finding_and_its_rows() {
    let output = said(&["analyze", "tests/data/two-queries.txt"]);
    assert_says(&output, "% of query 1: reads orders)");
    let table = format!("{HEADER}{}{}", join(7, "a", 0..200, ""), join(8, "b", 200..210, ""));
    let output = said_of(&table, &[]);
    ["query/stage", " 7/a 8 ", " 8/b 8 "].iter().for_each(|phrase| assert_says(&output, phrase));
}

#[test]
fn the_first_words_of_a_query_stop_before_its_values() {
    let first_words = |sql: &str| {
        let mut profile =
            unskew::read::parse(&crate::common::one_hot_task(200.0, 20_000_000)).unwrap();
        profile.queries[0].sql = Some(sql.to_owned());
        unskew::analyze(&profile, &Default::default()).unwrap().queries.remove(0).first_words
    };
    assert_eq!(first_words("-- daily\nselect id\n from t").unwrap(), "select id from t");
    assert_eq!(first_words("select id, 'secret' from t").unwrap(), "select id, …");
    assert_eq!(first_words("select /*+ hint */ id from t"), None);
}

#[test]
fn long_counts_have_their_digits_grouped() {
    let stages = (0..10_012).map(|at| format!("{},s{at},0,1,10\n", at % 4));
    let table = format!("query,stage,task,seconds,rows\n{}", stages.collect::<String>());
    assert_says(&said_of(&table, &[]), "and 10,000 others");
}

#[test]
fn chinese_uses_the_terms_and_units_of_each_engines_users() {
    let maxcompute = said(&["analyze", NULL_KEY, "--sql", NULL_KEY_SQL, "--lang", "zh"]);
    for phrase in ["长尾：24 个实例中有 1 个多跑了 2分5", "1649万行", "Task 实例数"]
    {
        assert_says(&maxcompute, phrase);
    }
    ["任务", "阶段"].iter().for_each(|word| assert_lacks(&maxcompute, word));
    assert_says(&said(&["analyze", SPARK, "--lang", "zh"]), "Stage 任务数");
    let greenplum = said(&["analyze", "samples/greenplum/before.allstat.txt", "--lang", "zh"]);
    ["8 个 segment 中有 1 个", "各 segment 的中位数"]
        .iter()
        .for_each(|it| assert_says(&greenplum, it));
    assert_says(&said(&["explain", "hot_key", "--lang", "zh"]), "“阶段”指 LogView 中的 Task");
}

#[test]
fn only_engines_that_read_files_are_told_of_gzip() {
    let maxcompute = said(&["analyze", "tests/reported/one-mapper-small-bytes/before.detail.json"]);
    assert_says(&maxcompute, "split");
    assert_lacks(&maxcompute, "gzip");
    let rows = (0..8).map(|task| match task {
        0 => "m,0,200,20000000,scan\n".to_owned(),
        _ => format!("m,{task},10,1000000,scan\n"),
    });
    let table = format!("stage,task,seconds,rows,operator\n{}", rows.collect::<String>());
    assert_says(&said_of(&table, &[]), "gzip");
}

#[test]
fn only_an_engine_with_a_separate_plan_is_asked_for_one() {
    let ambiguity = |engine| {
        let summary =
            std::fs::read_to_string("samples/maxcompute/window-null-key/before.summary.txt")
                .unwrap();
        let mut profile = unskew::read::parse(&summary).unwrap();
        profile.engine = engine;
        let sql = "select a from t group by a;\nselect rank() over (partition by b order by c) from u;\nselect rank() over (partition by d order by c) from v";
        let clues = unskew::report::Clues { sql: Some(sql.to_owned()), ..Default::default() };
        let report = unskew::analyze(&profile, &clues).unwrap();
        unskew::render::text::analysis(&report, unskew::render::Lang::En)
    };
    assert_says(&ambiguity(unskew::profile::Engine::MaxCompute), "--plan");
    assert_lacks(&ambiguity(unskew::profile::Engine::Spark), "--plan");
}

#[test]
fn a_one_off_change_to_a_table_is_not_called_a_misfit() {
    let scratch = Scratch::new();
    let sql = scratch
        .file("job.sql", "select o.id from orders o join customers c on c.id = o.customer_id");
    let fix = ["fix", "--engine", "greenplum", "--at", "1", "--sql", &sql, "--remedy", "broadcast"];
    assert_says(&said(&fix), "broadcast is a one-off change to the table");
    assert_says(&said(&[&fix[..], &["--lang", "zh"]].concat()), "broadcast 是对表的一次性变更");
}
