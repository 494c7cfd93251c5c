//! `compare` and `check` on the jobs with known causes and on public exports.

use std::path::Path;

use crate::common::*;
use serde_json::Value;

const LAYOUTS: [&str; 7] =
    ["zstd", "detail.json", "workers.tsv", "summary.txt", "txt", "allstat.txt", "json"];

/// Every first run as `(folder, layout, truth)`.
fn cases() -> Vec<(String, &'static str, Value)> {
    let files = walkdir::WalkDir::new("../shared/corpus/")
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap);
    let mut cases = Vec::new();
    for truth in files.filter(|entry| entry.file_name() == "truth.json") {
        let folder = truth.path().parent().unwrap().display().to_string();
        let truth: Value = serde_json::from_slice(&std::fs::read(truth.path()).unwrap()).unwrap();
        let layouts = LAYOUTS
            .into_iter()
            .filter(|layout| Path::new(&format!("{folder}/before.{layout}")).exists());
        cases.extend(layouts.map(|layout| (folder.clone(), layout, truth.clone())));
    }
    assert!(cases.len() > 100);
    cases
}

fn counterpart<'a>(comparison: &'a Value, before: &str) -> Option<&'a str> {
    comparison["stages"].as_array()?.iter().find(|pair| pair["before"] == before)?["after"].as_str()
}

#[test]
#[ignore = "needs ../shared"]
fn check_fails_on_the_skewed_cases_and_passes_the_others() {
    for (folder, layout, truth) in cases() {
        let unseen = truth["unseen_in"]
            .as_array()
            .is_some_and(|layouts| layouts.contains(&format!("before.{layout}").into()));
        let expected = i32::from(truth["skewed"] == true && !unseen);
        assert_eq!(
            unskew(&["check", &format!("{folder}/before.{layout}")]).code,
            expected,
            "{folder} {layout}"
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn compare_matches_the_stage_and_judges_every_rerun() {
    for (folder, layout, truth) in cases() {
        let (before, after) =
            (format!("{folder}/before.{layout}"), format!("{folder}/after.{layout}"));
        if !Path::new(&after).exists() {
            continue;
        }
        let comparison = json(&["compare", &before, &after]);
        // A shuffle after an explode splits the stage in two, and either half is its counterpart.
        let is_split = truth["cause"] == "row_explosion";
        if let Some(stage) = truth["measured"]["after"]["stage"].as_u64().filter(|_| !is_split) {
            assert_eq!(
                counterpart(&comparison, &truth["stage"].to_string()),
                Some(&*stage.to_string()),
                "{before}"
            );
        }
        if comparison["wall_s"]["factor"].as_f64() >= Some(1.2) {
            assert_eq!(comparison["verdict"], "improved", "{before}");
            assert_eq!(json(&["compare", &after, &before])["verdict"], "regressed", "{before}");
        }
        if truth["after_skewed"] == true {
            assert_eq!(comparison["findings"][0]["status"], "remains", "{before}");
        }
        // A rerun may be fixed by hand, or by a remedy that has no estimate.
        let mut notes = comparison["notes"].as_array().unwrap().iter();
        assert!(
            notes.all(|note| note["kind"] == "remedy_unknown" || note["kind"] == "not_predicted"),
            "{before}: {}",
            comparison["notes"]
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn public_pairs_are_matched_and_noise_is_unchanged() {
    let compare = |a: &str, b: &str| {
        json(&[
            "compare",
            &format!("../shared/public/spark/{a}.zstd"),
            &format!("../shared/public/spark/{b}.zstd"),
        ])
    };
    assert_eq!(
        compare("emr33-input-skew-attempt1", "emr33-input-skew-attempt2")["verdict"],
        "unchanged"
    );
    assert_eq!(counterpart(&compare("spark41-pair-a", "spark41-pair-b"), "43"), Some("33"));
}

#[test]
#[ignore = "needs ../shared"]
fn of_two_skews_the_one_off_the_critical_path_comes_second_and_saves_nothing() {
    let log = "../shared/corpus/spark/13-two-skews-critical-path/before.zstd";
    let findings = &json(&["analyze", log])["findings"];
    assert_eq!(
        [&findings[0]["operator"]["kind"], &findings[1]["operator"]["kind"]],
        ["join", "window"]
    );
    assert!(unskew(&["analyze", log]).stdout.contains("fixing it alone saves no time"));
}

#[test]
#[ignore = "needs ../shared"]
fn no_saving_exceeds_its_job_and_no_remedy_is_sure_to_slow_it() {
    for (folder, layout, _) in cases() {
        let report = json(&["analyze", &format!("{folder}/before.{layout}")]);
        let wall_s = report["job"]["wall_s"].as_f64().unwrap();
        let findings = report["findings"].as_array().unwrap().iter();
        let remedies = findings.flat_map(|finding| finding["remedies"].as_array().unwrap());
        for saved_s in remedies.filter_map(|remedy| remedy["saving"]["wall_s"]["high"].as_f64()) {
            assert!((-(wall_s * 0.1).max(1.0)..=wall_s).contains(&saved_s), "{folder} {layout}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn compare_never_grades_another_remedy_than_the_one_that_was_applied() {
    let mut recognised = 0;
    for (folder, extension, truth) in cases().into_iter().filter(|it| it.2["remedy"].is_string()) {
        let [before, after] = ["before", "after"].map(|run| format!("{folder}/{run}.{extension}"));
        if std::path::Path::new(&after).exists() {
            let graded = json(&["compare", &before, &after])["prediction"]["remedy"].take();
            assert!(graded.is_null() || graded == truth["remedy"], "{folder}: {graded}");
            recognised += usize::from(!graded.is_null());
        }
    }
    assert!(recognised >= 30, "{recognised}");
}
