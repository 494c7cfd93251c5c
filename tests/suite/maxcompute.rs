//! MaxCompute's measured exports, from text to profile. All the figures are synthetic.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use unskew::profile::{
    Caveat, Engine, ExportKind, OperatorKind, Partitioning, Profile, Side, Source, Stage,
    StageIndex, TaskStatus,
};
use unskew::read::{Fault, parse};

const DETAIL: &str = include_str!("../../samples/maxcompute/window-null-key/before.detail.json");
const SUMMARY: &str = include_str!("../../samples/maxcompute/window-null-key/before.summary.txt");
const WORKERS: &str = include_str!("../../samples/maxcompute/window-null-key/before.workers.tsv");
const JOIN: &str = include_str!("../../samples/maxcompute/join-hot-key/before.detail.json");
const PLAN: &str = include_str!("../../samples/maxcompute/join-hot-key/plan.txt");
const JOB: &str = "my_dw_20250115020000123gabcdef_SQL_0_0_0_job0";
const STATUS: &str = "Job:my_dw_20250115020000123gabcdef_SQL_0_0_0_job0
Stage(task):
      M1                 []                 -> this -> [J12_1_3_5_7_9_11]
      M1#0_0              2025-01-15 10:00:00      2025-01-15 10:00:09      9s             Terminated     10.0.0.1
      J12_1_3_5_7_9_11                 [M1]                 -> this -> []
      J12_1_3_5_7_9_11#0_02025-01-15 10:00:10      2025-01-15 10:03:10      180s           Terminated     10.0.0.2
      J12_1_3_5_7_9_11#1_02025-01-15 10:00:11      -                        -1736906411s   Running        10.0.0.1
      J12_1_3_5_7_9_11#2_0-                        -                        0s             Ready

Critical Instance Path:
      M1#0_0              2025-01-15 10:00:00      2025-01-15 10:00:09      9s             Terminated     10.0.0.1
";

fn read(text: &str) -> Profile {
    parse(text).unwrap_or_else(|error| panic!("{error}"))
}

fn stage<'a>(profile: &'a Profile, id: &str) -> &'a Stage {
    let mut stages = profile.queries.iter().flat_map(|query| &query.stages);
    stages.find(|stage| stage.id == id).unwrap_or_else(|| panic!("no stage {id}"))
}

fn kinds(stage: &Stage) -> Vec<OperatorKind> {
    stage.operators.iter().filter_map(|operator| operator.kind).collect()
}

fn embedded(detail: &str, key: &str) -> String {
    let detail: Value = serde_json::from_str(detail).unwrap();
    detail["mapReduce"][key].as_str().unwrap().to_owned()
}

fn detail_of(workers: &[(&str, &str, u64, u64)]) -> String {
    let worker = |&(id, status, start, end): &(&str, &str, u64, u64)| {
        json!({"id": format!("Odps/{JOB}/{id}"), "status": status, "startTime": start, "endTime": end,
               "input_records": "5", "input_bytes": 0, "logId": "c2VjcmV0"})
    };
    let instances: Vec<Value> = workers.iter().map(worker).collect();
    json!({"mapReduce": {"jobs": [{"tasks": [{"name": "R2_1", "instances": instances}]}]}})
        .to_string()
}

#[test]
fn a_detail_gives_the_job_its_stages_and_every_worker() {
    let profile = read(DETAIL);
    assert_eq!((profile.engine, profile.layout), (Engine::MaxCompute, ExportKind::Detail));
    assert_eq!(profile.name.as_deref(), Some("dim_user_phone"));
    assert_eq!(profile.run_id.as_deref(), Some("20250115020000123gk2x7p9a"));
    assert_eq!(profile.started_at, Some(1_736_906_400.0));
    assert_eq!(profile.caveats, []);
    let query = &profile.queries[0];
    assert_eq!((query.wall_s, query.core_min, query.gb_min), (Some(209.0), Some(9.45), Some(18.9)));

    let window = stage(&profile, "R3_2");
    assert_eq!(
        (window.source, window.width, window.null_partition),
        (Source::Shuffle, Some(24), Some(0))
    );
    assert_eq!((window.cores_per_task, window.gb_per_task), (Some(1.0), Some(2.0)));
    assert_eq!(window.upstream[0].from, StageIndex(1));
    let hot = &window.tasks[0];
    assert_eq!((hot.duration_s.get(), hot.rows.get()), (Some(180.0), Some(16_487_806)));
    assert!(
        hot.bytes.get() > hot.rows.get(),
        "bytes come from the named counters, not the flat zero"
    );
    assert_eq!(
        (window.shuffles[0].rows.max, window.shuffles[0].rows.max_at),
        (Some(16_487_806.0), Some(0))
    );
}

#[test]
fn a_scan_with_a_parent_holds_a_map_join() {
    let profile = read(DETAIL);
    let scan = stage(&profile, "M2_1");
    assert_eq!(
        (scan.source, kinds(scan)),
        (Source::Splits, vec![OperatorKind::Scan, OperatorKind::Join])
    );
    assert!(scan.operators[1].broadcast);
    assert_eq!(scan.shuffles[0].distribution, Partitioning::Broadcast);
}

#[test]
fn a_join_has_one_shuffle_for_each_input() {
    for text in [JOIN.to_owned(), embedded(JOIN, "summary"), embedded(JOIN, "jsonSummary")] {
        let profile = read(&text);
        let join = stage(&profile, "J3_1_2");
        assert_eq!(kinds(join), [OperatorKind::Join, OperatorKind::Write]);
        let inputs: Vec<_> = join.shuffles.iter().map(|s| (s.from, s.side, s.consumer)).collect();
        let input = |from, side| (Some(StageIndex(from)), Some(side), Some(0));
        assert_eq!(inputs, [input(0, Side::Left), input(1, Side::Right)]);
        let total = |at: usize| join.shuffles[at].rows.total.unwrap();
        assert_eq!(join.summary.rows.total, Some(total(0) + total(1)));
    }
}

#[test]
fn a_wrapped_detail_reads_like_a_bare_one() {
    let bare: Value = serde_json::from_str(DETAIL).unwrap();
    for wrapped in [
        format!(
            "odps@ dw>http GET /projects/dw;\nContent-Type: application/json\r\n\r\n{DETAIL}\nOK\n"
        ),
        format!("```json\n{DETAIL}\n```\n"),
        json!({"command": "job task-detail", "data": {"detail": bare}}).to_string(),
        json!({"instances": [{"tasks": [{"t1": DETAIL}]}]}).to_string(),
        json!(DETAIL).to_string(),
    ] {
        assert_eq!(read(&wrapped), read(DETAIL));
    }
}

#[test]
fn the_first_detail_layout_and_its_summary_are_read() {
    let id = format!("R2_1_Stg1_{JOB}");
    let summary = json!({
        "Cost": {"CPU": 12_000, "Memory": 61_440}, "Outputs": {"my_dw.sales/ds=1": [9, 90]},
        "Stages": {&id: {"WorkerCount": 3, "InputRecordCounts": {"input": 90},
                         "InputRecordCountStats": {"input": [30, 80, 4]}}}});
    let profile = read(&summary.to_string());
    assert_eq!((profile.layout, profile.name.as_deref()), (ExportKind::JsonSummary, Some("sales")));
    assert_eq!((profile.queries[0].core_min, profile.queries[0].gb_min), (Some(2.0), Some(1.0)));
    let rows = stage(&profile, "R2_1_Stg1").summary.rows;
    assert_eq!((rows.min, rows.max, rows.total), (Some(4.0), Some(80.0), Some(90.0)));

    let worker = json!({"WorkerID": format!("Odps/{JOB}/R2_1_Stg1#1_0"), "Status": "Terminated",
        "StartTime": 1_736_906_400_000_u64, "EndTime": "1736906407000",
        "GblCounter": {"InputCounters": {"input": {"records": 80, "dumps": 2}}}});
    let stages = json!([{"StageId": id, "Workers": [worker]}]);
    let profile = read(
        &json!({"Instance": {"JsonSummary": summary.to_string(), "Stages": stages}}).to_string(),
    );
    let reducer = stage(&profile, "R2_1_Stg1");
    assert_eq!(
        (reducer.tasks[0].duration_s.get(), reducer.tasks[0].rows.get()),
        (Some(7.0), Some(80))
    );
    assert!(reducer.memory.spilled);
    assert_eq!(
        profile.caveats,
        [Caveat::PartialStage { stage: "R2_1_Stg1".into(), listed: 1, expected: 3 }]
    );
}

#[test]
fn a_copy_that_overlaps_is_a_backup_and_one_that_follows_is_a_retry() {
    let profile = read(&detail_of(&[
        ("R2_1#0_1", "Terminated", 150, 160),
        ("R2_1#0_0", "Interrupted", 100, 160),
        ("R2_1#1_0", "Failed", 100, 120),
        ("R2_1#1_1", "TERMINATED", 120, 130),
    ]));
    let tasks = &stage(&profile, "R2_1").tasks;
    let attempts: Vec<_> = tasks.iter().map(|task| (task.outcome, task.backup)).collect();
    use TaskStatus::{Failed, Killed, Succeeded};
    assert_eq!(attempts, [(Killed, false), (Succeeded, true), (Failed, false), (Succeeded, false)]);
    assert_eq!((tasks[0].rows.get(), tasks[0].bytes.get()), (Some(5), None));
    assert!(!format!("{profile:?}").contains("c2VjcmV0"));
}

#[test]
fn a_running_worker_lasts_until_the_last_moment_in_the_export() {
    let profile =
        read(&detail_of(&[("R2_1#0_0", "Running", 100, 0), ("R2_1#1_0", "Terminated", 100, 130)]));
    assert_eq!(stage(&profile, "R2_1").tasks[0].duration_s.get(), Some(30.0));
    assert_eq!((profile.queries[0].wall_s, profile.caveats), (None, vec![Caveat::Unfinished]));
}

#[test]
fn a_summary_gives_spreads_however_it_was_pasted() {
    let profile = read(SUMMARY);
    assert_eq!((profile.layout, profile.queries[0].wall_s), (ExportKind::TextSummary, Some(209.0)));
    let window = stage(&profile, "R3_2");
    assert_eq!(
        (window.summary.duration_s.max, window.summary.rows.max),
        (Some(180.0), Some(16_487_806.0))
    );
    assert_eq!((window.end_s, window.tasks.len(), &profile.caveats[..]), (Some(209.0), 0, &[][..]));
    let prefixed: String =
        SUMMARY.lines().map(|line| format!("2025-01-15 10:00:00 INFO {line}\r\n")).collect();
    for pasted in [
        prefixed,
        SUMMARY.replace('\t', ""),
        SUMMARY.replace('\t', "\u{a0}\u{a0}").replace('\n', "\n\n"),
        SUMMARY.replace("max: 16487806", "max: 164\n87806"),
        SUMMARY.replace("(min: 178007, max: ", "(min: 178007, max:\n"),
        SUMMARY.replace("StreamLineRead2: ", "StreamLineRead2:\n"),
    ] {
        assert_eq!(read(&pasted), profile, "{pasted}");
    }
}

#[test]
fn a_log_has_one_query_for_each_statement_and_no_secrets() {
    let second = SUMMARY.replace("gk2x7p9a", "gother").replace("dw.dim_user_phone", "dw.report");
    let log = format!(
        "odps@ dw>set odps.sql.skewjoin=true;\nodps@ dw>set odps.access.key=hunter2;\n\
         odps@ dw>select a\n         >from t;\n{}ID = 20250115030000123gddl\nOK\n{second}",
        SUMMARY.replace("Summary:", "Log view:\nhttp://logview/?i=1&token=hunter2\nSummary:")
    );
    let profile = read(&log);
    let names: Vec<_> = profile.queries.iter().map(|query| query.name.as_deref()).collect();
    assert_eq!(names, [Some("dim_user_phone"), Some("report")]);
    assert_eq!(profile.queries[0].sql.as_deref(), Some("select a\nfrom t;"));
    assert_eq!(profile.queries[1].settings["odps.sql.skewjoin"], "true");
    assert_eq!(profile.queries[1].stages[2].id, "R3_2");
    assert!(!format!("{profile:?}").contains("hunter2"));
}

#[test]
fn a_second_fuxi_job_follows_the_first() {
    let job = &SUMMARY[SUMMARY.find("Job run time").unwrap()..];
    let profile = read(&format!("{}{job}", SUMMARY.trim_end_matches("OK\n")));
    assert_eq!(profile.queries[0].wall_s, Some(418.0));
    assert_eq!(stage(&profile, "M1_job1").upstream[0].from, StageIndex(2));
    assert_eq!(stage(&profile, "R3_2_job1").upstream[0].from, StageIndex(4));
}

#[test]
fn operators_under_any_heading_are_picked_up() {
    let metrics = "\tmetrics_output_count:\n\t\tCalc1: 9  (min: 1, max: 5, avg: 3)\n\
        \t\tWindow1: 9  (min: 1, max: 5, avg: 3)\tMaxInstance: 0\n\treader dumps:\n\t\tStreamLineRead2: (min: 0, max: 3, avg: 0)\n";
    let profile = read(&SUMMARY.replace("OK\n", metrics));
    let window = stage(&profile, "R3_2");
    assert_eq!(kinds(window), [OperatorKind::Window, OperatorKind::Write]);
    assert_eq!((window.shuffles[0].consumer, window.memory.spilled), (Some(0), true));
}

#[test]
fn the_worker_table_agrees_with_the_detail() {
    let (table, detail) = (read(WORKERS), read(DETAIL));
    assert_eq!((table.engine, table.layout), (Engine::MaxCompute, ExportKind::WorkerTable));
    let figures = |stage: &Stage| -> Vec<_> {
        stage
            .tasks
            .iter()
            .map(|t| (t.partition, t.start_s, t.duration_s, t.rows, t.output_rows))
            .collect()
    };
    for listed in &detail.queries[0].stages {
        assert_eq!(figures(stage(&table, &listed.id)), figures(listed));
        assert_eq!(stage(&table, &listed.id).upstream, listed.upstream);
    }
}

#[test]
fn a_worker_table_is_the_same_sorted_paged_headless_or_one_cell_a_line() {
    let (header, body) = WORKERS.split_once('\n').unwrap();
    let rows: Vec<&str> = body.lines().collect();
    let reversed: Vec<&str> = rows.iter().rev().copied().collect();
    let cells = WORKERS.split(['\t', '\n']);
    for pasted in [
        format!("{header}\n{}\n", reversed.join("\n")),
        format!("{header}\n{}\n\n{header}\n{}\n", rows[..20].join("\n"), rows[18..].join("\n")),
        body.to_owned(),
        WORKERS.replace('\t', "\n"),
        WORKERS.replace('\t', "    "),
        WORKERS.replace('\t', " "),
        cells.filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join("\n"),
    ] {
        assert_eq!(read(&pasted), read(WORKERS), "{pasted}");
    }
}

#[test]
fn a_filtered_worker_table_is_marked_partial() {
    let kept = |line: &&str| {
        line.starts_with("No.") || line.contains("R3_2#0_") || line.contains("R3_2#7_")
    };
    let table = WORKERS.lines().filter(kept).collect::<Vec<_>>().join("\n");
    let partial = |expected| [Caveat::PartialStage { stage: "R3_2".into(), listed: 2, expected }];
    assert_eq!(read(&table).caveats, partial(8));
    assert_eq!(
        read(&format!("SmartFilter Failed (0) All (24) Long-Tails (1)\n{table}")).caveats,
        partial(24)
    );
}

#[test]
fn the_stage_table_gives_widths_totals_and_ends() {
    let table = "\tTaskName\tFatal/Finished/TotalInstCount\tI/O Records\tStatus\tStartTime\tEndTime\tLatency(s)\n\
        1\tM1\t0/4/4\t1,200/900\tTerminated\t15/01/2025, 10:00:00\t15/01/2025, 10:00:20\t20\n\
        2\tR2_1\t0/9/9\t900/10\tTerminated\t15/01/2025, 10:00:00\t15/01/2025, 10:03:06\t3:6\n";
    for text in [table.to_owned(), table.to_uppercase(), table.replace('\t', "\n")] {
        let profile = read(&text);
        assert_eq!(
            (profile.layout, profile.queries[0].wall_s),
            (ExportKind::StageTable, Some(186.0))
        );
        let reducer = stage(&profile, "R2_1");
        assert_eq!((reducer.width, reducer.summary.rows.total), (Some(9), Some(900.0)));
        assert_eq!(reducer.summary.duration_s.max, None, "a stage's latency includes waiting");
    }
}

#[test]
fn status_extended_counts_each_worker_once_and_hides_addresses() {
    let profile = read(STATUS);
    assert_eq!(
        (profile.layout, profile.run_id.as_deref()),
        (ExportKind::StatusExtended, Some("20250115020000123gabcdef"))
    );
    let (scan, join) = (stage(&profile, "M1"), stage(&profile, "J12_1_3_5_7_9_11"));
    let durations: Vec<_> =
        join.tasks.iter().map(|task| (task.outcome, task.duration_s.get())).collect();
    assert_eq!(
        durations,
        [(TaskStatus::Succeeded, Some(180.0)), (TaskStatus::Running, Some(179.0))]
    );
    assert_eq!((scan.tasks.len(), scan.tasks[0].host), (1, join.tasks[1].host));
    assert_eq!(profile.hosts, ["machine-1", "machine-2"]);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let cut = parse(&DETAIL[..DETAIL.len() / 2]).unwrap_err();
    assert!(matches!(cut.fault, Fault::CutOff(_)) && cut.engine == Some(Engine::MaxCompute));
    for (text, cause) in [
        (r#"{"mapReduce": {"jobs": []}}"#.to_owned(), "lists no stages"),
        ("{'mapReduce': {}}".to_owned(), "json.dump"),
        ("M1_job0:0/5/5[100%] R2_1_job0:1/8/9[88%]".to_owned(), "no Summary"),
        (SUMMARY.replace("count: 24", "count: many"), "line 30: `instance count`"),
        (SUMMARY.replace("count: 24", "count: 99999999999"), "past the limit"),
        (SUMMARY.replace("M1:", "M1_3:"), "wait for each other"),
        (WORKERS.replace("00:03:00.000", "long"), "\"long\" under `Latency`"),
    ] {
        let message = parse(&text).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_summary_that_stops_early_is_marked_cut_off() {
    for stop in ["R3_2:", "\t\tStreamLineRead2", "max: 16487806, avg: 860088)\nOK"] {
        assert_eq!(
            read(&SUMMARY[..SUMMARY.find(stop).unwrap()]).caveats,
            [Caveat::CutOff],
            "{stop}"
        );
    }
}

/// A profile has stages and only finite figures; an error says something.
fn assert_sound(text: &str) {
    match parse(text) {
        Ok(profile) => {
            assert!(profile.queries.iter().all(|query| !query.stages.is_empty()), "{text}");
            let shown = format!("{profile:?}");
            assert!(!shown.contains("(NaN") && !shown.contains("(inf"), "{text}");
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
}

#[test]
fn every_prefix_of_a_short_export_gives_a_profile_or_an_error() {
    let detail = detail_of(&[("R2_1#0_0", "Terminated", 100, 130)]);
    for text in [SUMMARY, PLAN, STATUS, &WORKERS[..500], &detail] {
        (0..text.len()).for_each(|length| assert_sound(&text[..length]));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_cut_or_spliced_export_gives_a_profile_or_an_error(
        text in prop::sample::select(&[DETAIL, SUMMARY, WORKERS, PLAN, STATUS][..]),
        at in any::<prop::sample::Index>(),
        patch in "[#_(),:/'\t\n 9中-]{0,4}|1e999|99999999999999999999",
    ) {
        let (before, after) = text.split_at(at.index(text.len()));
        assert_sound(before);
        assert_sound(&format!("{before}{patch}{after}"));
    }
}

#[test]
fn a_scan_is_of_the_table_that_has_as_many_rows() {
    let profile = read(&SUMMARY.replace(
        "inputs:\n",
        "inputs:\n\tdw.phones/d=2,dw.phones/d=1,...(62): 309723 (9 bytes)\n",
    ));
    assert_eq!(stage(&profile, "M1").tables, ["dw.phones"]);
    assert!(stage(&profile, "M2_1").tables.is_empty());
}

#[test]
fn the_workers_that_maxc_lists_are_grouped_into_stages() {
    let worker = |id: &str, end: u64| {
        json!({"id": format!("Odps/{JOB}/{id}"), "log_id": "x", "status": "Terminated",
               "start_time": 100, "end_time": end, "input_records": null})
    };
    let workers = [worker("R2_1#0_0", 190), worker("M1#0_0", 110), worker("R2_1#1_0", 115)];
    let profile = read(&json!({"status": "success", "data": {"workers": workers}}).to_string());
    let reducer = stage(&profile, "R2_1");
    assert_eq!(
        (reducer.width, reducer.upstream.len(), reducer.tasks[0].rows.get()),
        (Some(2), 1, None)
    );
    assert_eq!(profile.queries[0].wall_s, Some(90.0));
}

/// A stage of so many workers, each of which read as many rows as its number. The first ran twice.
fn long_detail(count: u64) -> String {
    let worker = |(at, attempt): (u64, u8)| {
        let counters = json!({"InputCounters": {"StreamLineRead1": {"records": at}}});
        json!({"id": format!("Odps/{JOB}/R2_1#{at}_{attempt}"), "status": "Terminated",
               "startTime": 100, "endTime": 110, "gblCounter": counters.to_string()})
    };
    let attempts = (1..=count).map(|at| (at, 0)).chain([(1, 1)]);
    let instances: Vec<Value> = attempts.map(worker).collect();
    json!({"mapReduce": {"jobs": [{"tasks": [{"name": "R2_1", "instances": instances}]}]}})
        .to_string()
}

#[test]
fn a_long_list_keeps_every_worker_and_sums_each_partition_once() {
    for count in [510, 511, 512, 1023, 6000] {
        let profile = read(&long_detail(count));
        let reducer = stage(&profile, "R2_1");
        assert_eq!(reducer.tasks.len() as u64, count + 1);
        assert!(reducer.tasks.iter().all(|task| task.rows.get() == Some(task.partition.into())));
        let rows = reducer.summary.rows;
        assert_eq!(rows.total, Some((count * (count + 1) / 2) as f64));
        assert_eq!((rows.min, rows.max_at), (Some(1.0), Some(count as u32)));
    }
}

#[test]
fn a_fault_deep_in_a_long_list_is_reported() {
    let detail = long_detail(3000);
    assert!(matches!(parse(&detail[..detail.len() / 2]).unwrap_err().fault, Fault::CutOff(_)));
    let message = parse(&detail.replace("}]", "},7]")).unwrap_err().to_string();
    assert!(message.contains("is not an object with an id"), "{message}");
}

#[test]
fn a_stage_that_is_named_after_its_workers_has_them_all() {
    let worker = |id: &str, rows: u64| {
        json!({"WorkerID": id, "Status": "Terminated", "StartTime": 100, "EndTime": 110,
               "GblCounter": {"InputCounters": {"TableScan1": {"records": rows}}}})
    };
    let workers = json!([worker("M1#0_0", 5), worker("Odps/job/M1#1_0", 9), worker("", 2)]);
    let profile = read(&format!(r#"{{"Stages": [{{"Workers": {workers}, "StageId": "M1"}}]}}"#));
    let scan = stage(&profile, "M1");
    let rows = scan.summary.rows;
    assert_eq!((scan.tasks.len(), rows.min, rows.total), (3, Some(2.0), Some(16.0)));
}
