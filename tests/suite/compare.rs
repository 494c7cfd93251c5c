//! `unskew compare` from the outside.

use crate::common::*;

#[test]
fn a_fix_is_an_improvement_beside_its_prediction() {
    insta::assert_snapshot!(
        unskew(&[
            "compare",
            NULL_KEY,
            NULL_KEY_FIXED,
            "--sql",
            NULL_KEY_SQL,
            "--remedy",
            "salt_nulls"
        ])
        .stdout
    );
    let undone = json(&["compare", NULL_KEY_FIXED, NULL_KEY]);
    assert_eq!(
        (&undone["verdict"], &undone["findings"][0]["status"]),
        (&"regressed".into(), &"new".into())
    );
}

#[test]
fn noise_is_unchanged_and_the_finding_is_still_there() {
    let scratch = Scratch::new();
    let before = scratch.file("before.csv", one_hot_task(100.0, 10_000_000));
    let saved = scratch.file(
        "after.json",
        json(&["analyze", &scratch.file("after.csv", one_hot_task(107.0, 10_000_000))]).to_string(),
    );
    let comparison = json(&["compare", &before, &saved]);
    assert_eq!(
        (&comparison["verdict"], &comparison["findings"][0]["status"]),
        (&"unchanged".into(), &"remains".into())
    );
}

#[test]
fn other_jobs_and_other_input_sizes_are_pointed_out() {
    assert_eq!(
        json(&["compare", NULL_KEY, "samples/greenplum/before.txt"])["notes"][0]["kind"],
        "different_jobs"
    );
    let scratch = Scratch::new();
    let scan = |name, rows: u64| {
        scratch.file(
            name,
            format!(
                "stage,task,seconds,rows,operator\nread,0,9,{rows},scan\nread,1,9,{rows},scan\n"
            ),
        )
    };
    let notes = json(&["compare", &scan("a.csv", 1000), &scan("b.csv", 3000)])["notes"].clone();
    assert_eq!(
        notes,
        serde_json::json!([{"kind": "input_differs", "before_rows": 2000.0, "after_rows": 6000.0}])
    );
}

#[test]
fn the_earlier_run_must_have_measurements() {
    assert_eq!(
        unskew(&["compare", "samples/greenplum/before.plan.txt", "samples/greenplum/after.txt"])
            .code,
        2
    );
}

/// Output of Greenplum 6.24.3 on 8 segments, where one rider has 70% of the trips.
fn planned(name: &str) -> String {
    format!("tests/reported/planned/{name}")
}

#[test]
fn a_plain_explain_says_what_becomes_of_the_skewed_motion() {
    for (before, plan, status, verdict) in [
        ("join.txt", "join.salted.json", "salted", "improved"),
        ("join.txt", "join.replicated.txt", "gone", "improved"),
        ("join.txt", "join.salt-ignored.txt", "remains", "unchanged"),
        ("join.txt", "join.big-side.txt", "big_side_broadcast", "regressed"),
        ("window.txt", "window.two-phase.txt", "salted", "improved"),
        ("window.txt", "window.nulls-salted.txt", "nulls_only", "unchanged"),
        ("window.txt", "window.filtered.txt", "reduced", "unchanged"),
        ("window.txt", "window.other-key.txt", "rekeyed", "unchanged"),
        ("window.txt", "window.stored-by-key.txt", "remains", "unchanged"),
    ] {
        let comparison = json(&["compare", &planned(before), &planned(plan)]);
        assert_eq!(comparison["findings"][0]["status"], status, "{plan}");
        assert_eq!(comparison["verdict"], verdict, "{plan}");
        assert_eq!(comparison["notes"][0]["kind"], "plan_only");
        assert!(comparison["prediction"].is_null() && comparison["wall_s"]["verdict"].is_null());
    }
}

#[test]
fn counted_keys_settle_a_salt_for_nulls() {
    let scratch = Scratch::new();
    for (value, status) in [("1", "remains"), ("NULL", "salted")] {
        let keys = scratch.file("keys.csv", format!("rider,row_count\n{value},70000\n7,4\n"));
        let (before, plan) = (planned("window.txt"), planned("window.nulls-salted.txt"));
        let comparison = json(&["compare", &before, &plan, "--keys", &keys]);
        assert_eq!(comparison["findings"][0]["status"], status);
    }
}

#[test]
fn a_motion_is_not_gone_from_a_plan_of_other_tables_or_one_that_is_cut_off() {
    let scratch = Scratch::new();
    let whole = std::fs::read_to_string(planned("join.salt-ignored.txt")).unwrap();
    let cut = scratch.file("cut.txt", &whole[..whole.find("Redistribute").unwrap()]);
    for plan in ["samples/greenplum/before.plan.txt", &cut] {
        let comparison = json(&["compare", &planned("join.txt"), plan]);
        assert_eq!(comparison["findings"][0]["status"], "unknown", "{plan}");
    }
}

#[test]
fn every_format_warns_of_a_broadcast_big_side() {
    let (before, plan) = (planned("join.txt"), planned("join.big-side.txt"));
    for format in ["text", "markdown", "html"] {
        for (lang, warning, table) in
            [("en", "big side broadcast", "max/mean"), ("zh", "大表被广播", "最大/平均")]
        {
            let page = unskew(&["compare", &before, &plan, "--format", format, "--lang", lang]);
            assert!(page.stdout.contains(warning) && !page.stdout.contains(table), "{format}");
        }
    }
}

#[test]
fn the_remedy_that_is_graded_is_the_one_that_was_applied() {
    let scratch = Scratch::new();
    let graded = |more: &[&str]| {
        let pair = ["compare", NULL_KEY, NULL_KEY_FIXED, "--sql", NULL_KEY_SQL];
        let prediction = json(&[&pair, more].concat())["prediction"].take();
        ["remedy", "known_from"].map(|field| prediction[field].as_str().unwrap().to_owned())
    };
    assert_eq!(graded(&["--remedy", "split_nulls"]), ["split_nulls", "named"]);
    for remedy in ["salt_nulls", "split_nulls", "two_phase_topn"] {
        let fix = json(&["fix", NULL_KEY, "--sql", NULL_KEY_SQL, "--remedy", remedy]);
        let sql = scratch.file("after.sql", fix["sql"].as_str().unwrap());
        assert_eq!(graded(&["--sql-after", &sql]), [remedy, "sql"]);
    }
}

#[test]
fn no_remedy_is_graded_where_nothing_shows_which_was_applied() {
    let scratch = Scratch::new();
    let before = scratch.file("before.csv", one_hot_task(100.0, 10_000_000));
    let after = scratch.file("after.csv", one_hot_task(50.0, 5_000_000));
    let comparison = json(&["compare", &before, &after]);
    assert!(comparison["prediction"].is_null());
    assert!(comparison["notes"].to_string().contains("remedy_unknown"), "{comparison}");
}

#[test]
fn unrelated_jobs_are_not_called_improved_unless_the_user_says_that_they_are_one() {
    let pair = ["compare", NULL_KEY, "samples/spark/window-null-key/before.zstd"];
    let (comparison, text) = (json(&pair), unskew(&pair).stdout);
    assert_eq!(
        (&comparison["verdict"], &comparison["findings"]),
        (&"unchanged".into(), &serde_json::json!([]))
    );
    assert!(text.starts_with("not comparable") && !text.contains("improved"), "{text}");
    assert_eq!(json(&[&pair[..], &["--same-job"]].concat())["verdict"], "improved");
}
