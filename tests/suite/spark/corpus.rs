//! Real logs with known answers, which are kept outside the repository.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use unskew::profile::{Caveat, Stage, Task, TaskStatus};

use super::layouts::with_sorted_keys;
use super::{in_project, read, read_path, stage, unpacked};

fn shared(path: &str) -> PathBuf {
    in_project("../shared").join(path)
}

fn entries(directory: &Path) -> Vec<PathBuf> {
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn cases() -> Vec<PathBuf> {
    let mut cases = entries(&shared("corpus/spark"));
    cases.retain(|case| case.join("truth.json").exists());
    assert_eq!(cases.len(), 29);
    cases
}

fn with(stage: &Stage, outcome: TaskStatus) -> impl Iterator<Item = &Task> {
    stage.tasks.iter().filter(move |task| task.outcome == outcome)
}

#[test]
#[ignore = "needs ../shared"]
fn every_container_holds_the_same_profile_or_a_start_of_it() {
    let expected = read_path(shared("corpus/spark/01-window-null-key/before.zstd"));
    let containers = entries(&shared("corpus/spark/containers"));
    assert_eq!(containers.len(), 10);
    for container in containers {
        let profile = read_path(&container);
        if container.to_string_lossy().contains("unfinished") {
            assert_eq!(profile.caveats, [Caveat::CutOff, Caveat::Unfinished]);
            assert_eq!(stage(&profile, 13), stage(&expected, 13));
        } else {
            assert_eq!(profile, expected, "{}", container.display());
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn each_case_has_its_measured_time_operator_and_key() {
    let table_names = regex::Regex::new(r"\w+\.").unwrap();
    for case in cases() {
        let (truth, profile) =
            (json(&case.join("truth.json")), read_path(case.join("before.zstd")));
        assert_eq!(
            profile.queries[0].wall_s,
            truth["measured"]["before"]["job_s"].as_f64(),
            "{case:?}"
        );
        if truth["skewed"] == true {
            let stage = stage(&profile, &truth["stage"]);
            let shuffle = stage.shuffles.first();
            let operator = &stage.operators[shuffle.map_or(0, |shuffle| shuffle.consumer.unwrap())];
            assert_eq!(serde_json::to_value(operator.kind).unwrap(), truth["operator"], "{case:?}");
            let key = shuffle.and_then(|shuffle| shuffle.key.as_ref()).map(|key| key.join(", "));
            let planted = table_names.replace_all(truth["key"].as_str().unwrap_or_default(), "");
            assert_eq!(key.unwrap_or_default(), planted, "{case:?}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_fast_way_and_the_plain_parser_agree_on_real_logs() {
    let mut logs: Vec<_> = cases().iter().map(|case| case.join("before.zstd")).collect();
    logs.extend(entries(&shared("public/spark")));
    for path in logs.iter().filter(|path| path.extension().is_some_and(|suffix| suffix == "zstd")) {
        let log = unpacked(path);
        assert!(read(with_sorted_keys(&log)) == read(&log), "{path:?}");
    }
}

fn assert_counts(stage: &Stage, answer: &Value) {
    assert_eq!(answer["numTasks"], stage.width.unwrap());
    assert_eq!(answer["numCompleteTasks"], with(stage, TaskStatus::Succeeded).count());
    assert_eq!(answer["numFailedTasks"], with(stage, TaskStatus::Failed).count());
    assert_eq!(answer["numKilledTasks"], with(stage, TaskStatus::Killed).count());
}

fn assert_quantiles(stage: &Stage, answer: &Value) {
    let numbers =
        |list: &Value| Vec::from_iter(list.as_array().unwrap().iter().map(|n| n.as_f64().unwrap()));
    let ours = |measure: fn(&Task) -> f64| {
        let mut values: Vec<_> = with(stage, TaskStatus::Succeeded).map(measure).collect();
        values.sort_by(f64::total_cmp);
        let rank = |q: f64| ((q * values.len() as f64) as usize).min(values.len() - 1);
        Vec::from_iter(numbers(&answer["quantiles"]).iter().map(|&q| values[rank(q)].round()))
    };
    assert_eq!(ours(|task| task.duration_s.get().unwrap() * 1e3), numbers(&answer["duration"]));
    assert_eq!(
        ours(|task| f64::from(task.gc_s.get().unwrap()) * 1e3),
        numbers(&answer["jvmGcTime"])
    );
    // Each of these stages reads a shuffle or an input, never both.
    let shuffled = numbers(&answer["shuffleReadMetrics"]["readRecords"]);
    let rows = numbers(&answer["inputMetrics"]["recordsRead"])
        .into_iter()
        .zip(shuffled)
        .map(|(a, b)| a + b);
    assert_eq!(ours(|task| task.rows.get().unwrap() as f64), rows.collect::<Vec<_>>());
}

#[test]
#[ignore = "needs ../shared"]
fn task_counts_and_quantiles_are_the_history_servers() {
    let log = |name: &str| read_path(shared(&format!("public/spark/{name}.zstd")));
    let oracle = |name: &str| shared(&format!("public/spark/oracle/{name}"));

    let mut checked = 0;
    for name in [
        "legacy-failed-stage",
        "spark23-task-retries",
        "spark31-speculation",
        "spark31-sql-summaries",
    ] {
        let profile = log(name);
        for file in entries(&oracle(name)).iter().map(|path| json(path)) {
            for answer in file.as_array().map_or(std::slice::from_ref(&file), Vec::as_slice) {
                let stage = stage(&profile, &answer["stageId"]);
                assert_counts(stage, answer);
                answer
                    .get("taskMetricsDistributions")
                    .inspect(|answer| assert_quantiles(stage, answer));
                checked += 1;
            }
        }
    }
    assert_eq!(checked, 11);

    let profile = log("spark14-quantiles");
    for (id, file) in [(0, "w_shuffle_write"), (0, "w__custom_quantiles"), (1, "w_shuffle_read")] {
        let answer =
            json(&oracle(&format!("spark14-quantiles/stage_task_summary_{file}_expectation.json")));
        assert_quantiles(stage(&profile, id), &answer);
    }

    let pair = json(&oracle("spark41-pair/compare_stages.json"));
    for run in ["a", "b"] {
        let profile = log(&format!("spark41-pair-{run}"));
        let stage = stage(&profile, &pair[run]["stageId"]);
        assert_eq!(pair[run]["tasks"], stage.tasks.len());
        assert_quantiles(stage, &pair[run]["taskQuantiles"]);
    }
}
