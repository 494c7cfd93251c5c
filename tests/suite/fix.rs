//! `unskew fix` and `unskew probe` from the outside.

use crate::common::*;

const HOT_JOIN: &str = "samples/maxcompute/join-hot-key/before.detail.json";
const HOT_JOIN_SQL: &str = "samples/maxcompute/join-hot-key/before.sql";

fn read(path: &str) -> String {
    std::fs::read_to_string(path).unwrap()
}

#[test]
fn the_diff_goes_to_standard_output_and_its_grade_and_saving_to_standard_error() {
    let ran = unskew(&["fix", NULL_KEY, "--sql", NULL_KEY_SQL, "--remedy", "salt_nulls"]);
    assert!(ran.stdout.starts_with("--- ") && ran.stdout.contains("is not null"), "{}", ran.stdout);
    assert!(
        ran.stderr.contains("salt_nulls (changes rows)") && ran.stderr.contains("3m29s →"),
        "{}",
        ran.stderr
    );
}

#[test]
fn a_remedy_that_changes_rows_is_written_only_once() {
    let scratch = Scratch::new();
    let sql = scratch.copy(NULL_KEY_SQL);
    let expected = json(&["fix", NULL_KEY, "--sql", &sql, "--remedy", "salt_nulls"])["sql"].clone();
    for _ in 0..2 {
        assert_eq!(
            unskew(&["fix", NULL_KEY, "--sql", &sql, "--write", "--remedy", "salt_nulls"]).code,
            0
        );
        assert_eq!(read(&sql), expected);
    }
}

#[test]
fn fixed_sql_is_left_alone_although_the_edit_broke_the_link() {
    let scratch = Scratch::new();
    let sql = scratch.copy("samples/greenplum/before.sql");
    let fix = ["fix", "samples/greenplum/before.txt", "--sql", &sql, "--write"];
    assert_ne!(unskew(&fix).stdout, "");
    let again = unskew(&fix);
    assert_eq!((again.code, again.stdout.as_str()), (0, ""), "{}", again.stderr);
}

#[test]
fn writing_keeps_the_encoding_and_line_ends() {
    let scratch = Scratch::new();
    let text = format!("-- 订单\n{}", read(HOT_JOIN_SQL)).replace('\n', "\r\n");
    let utf16 = |text: &str| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()
    };
    let gbk = |text: &str| encoding_rs::GBK.encode(text).0.into_owned();
    let fixed = json(&["fix", HOT_JOIN, "--sql", &scratch.file("plain.sql", &text)])["sql"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(fixed != text && fixed.matches('\n').count() == fixed.matches("\r\n").count());

    let (wide, chinese) =
        (scratch.file("utf16.sql", utf16(&text)), scratch.file("gbk.sql", gbk(&text)));
    unskew(&["fix", HOT_JOIN, "--sql", &wide, "--write"]);
    unskew(&["fix", HOT_JOIN, "--sql", &chinese, "--write", "--encoding", "gbk"]);
    assert_eq!(
        [std::fs::read(wide).unwrap(), std::fs::read(chinese).unwrap()],
        [utf16(&fixed), gbk(&fixed)]
    );
}

#[test]
fn without_a_profile_any_line_of_the_construct_will_do() {
    let at = |line| {
        json(&[
            "fix",
            "--sql",
            NULL_KEY_SQL,
            "--engine",
            "MaxCompute",
            "--remedy",
            "salt_nulls",
            "--at",
            line,
        ])
    };
    assert_eq!(at("6")["grade"], "changes_rows");
    assert_eq!(at("6")["sql"], at("7")["sql"]);
}

#[test]
fn a_remedy_that_does_not_fit_exits_2_with_the_reason() {
    for (remedy, reason) in
        [("broadcast", "does not fit"), ("aqe_skew_join", "not a remedy for MaxCompute")]
    {
        let ran = unskew(&["fix", NULL_KEY, "--sql", NULL_KEY_SQL, "--remedy", remedy]);
        assert!(
            ran.code == 2 && ran.stdout.is_empty() && ran.stderr.contains(reason),
            "{}",
            ran.stderr
        );
    }
    assert!(unskew(&["fix", BALANCED, "--sql", HOT_JOIN_SQL]).stderr.contains("no skew"));
}

#[test]
fn a_probe_counts_the_key_and_its_result_goes_into_the_report_and_the_hint() {
    let probe = unskew(&["probe", HOT_JOIN, "--sql", HOT_JOIN_SQL]).stdout;
    assert!(probe.contains("o.shop_id") && probe.contains("'${bizdate}'"), "{probe}");

    let scratch = Scratch::new();
    let keys = scratch.file("keys.csv", "shop_id,row_count\nit's,66000000\nother,900\n");
    assert!(
        unskew(&["analyze", HOT_JOIN, "--sql", HOT_JOIN_SQL, "--keys", &keys])
            .stdout
            .contains("'it's' (66M)")
    );
    let tables = "create table orders (order_id bigint, amount double, shop_id string, ds string);\ncreate table shops (shop_id string, shop_name string, ds string);";
    let schema = scratch.file("tables.sql", tables);
    let fixed = json(&[
        "fix",
        HOT_JOIN,
        "--sql",
        HOT_JOIN_SQL,
        "--schema",
        &schema,
        "--keys",
        &keys,
        "--remedy",
        "salt_join",
    ])["sql"]
        .clone();
    assert!(
        fixed.as_str().unwrap().contains(r"'it\'s'") && !fixed.as_str().unwrap().contains("other"),
        "{fixed}"
    );
}

#[test]
fn the_context_of_a_diff_stops_short_of_credentials() {
    let sql = "set odps.access.key=hunter2;\nselect id,\n  rank() over (partition by k order by t) r\nfrom t;\n";
    let scratch = Scratch::new();
    let sql = scratch.file("job.sql", sql);
    let diff = unskew(&["fix", NULL_KEY, "--sql", &sql, "--remedy", "salt_nulls"]).stdout;
    assert!(diff.contains("\n select id,\n") && !diff.contains("hunter2"), "{diff}");
}

/// A short skewed stage behind one long task, which would have to compute every salt.
fn barely_worth_fixing(scratch: &Scratch) -> String {
    let tasks = "stage,task,seconds,rows,upstream\nm,0,400,1900000,\n\
        r,0,130,1300000,m\nr,1,20,200000,m\nr,2,20,200000,m\nr,3,20,200000,m\n";
    scratch.file("tasks.csv", tasks)
}

#[test]
fn a_remedy_that_may_slow_the_query_says_so_and_is_written_only_if_named() {
    let scratch = Scratch::new();
    let tasks = barely_worth_fixing(&scratch);
    let sql = scratch
        .file("job.sql", "SELECT o.id, o.at, s.name FROM orders o JOIN shops s ON s.k = o.k");
    let report = json(&["analyze", &tasks, "--sql", &sql]);
    let finding =
        report["findings"].as_array().unwrap().iter().find(|it| it["stage"] == "r").unwrap();
    let remedies = finding["remedies"].as_array().unwrap();
    let may_slow =
        |remedy: &&serde_json::Value| remedy["saving"]["wall_s"]["low"].as_f64() < Some(0.0);
    let risky = remedies.iter().find(may_slow).expect("a risky remedy")["id"].as_str().unwrap();
    let fix = ["fix", &tasks, "--stage", "r", "--sql", &sql, "--engine", "spark"];
    assert!(!unskew(&fix).stderr.starts_with(risky));
    let named = unskew(&[&fix[..], &["--remedy", risky]].concat());
    assert!(
        named.stderr.replace('\n', " ").contains("may make the query slower"),
        "{}",
        named.stderr
    );
}
