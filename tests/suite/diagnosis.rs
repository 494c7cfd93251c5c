//! Causes, on stages that are described in a few lines.

use unskew::diagnose::{Cause, Observation};
use unskew::profile::*;
use unskew::report::{Clues, Report};
use unskew::report::{Condition, NotSplit, RemedyId};

/// Tasks that start together, as `(seconds, rows)`; the last of them is repeated up to `width`.
fn tasks(width: u32, figures: &[(f64, u64)]) -> Vec<Task> {
    let task = |partition: u32| {
        let (seconds, rows) = figures[(partition as usize).min(figures.len() - 1)];
        Task {
            partition,
            start_s: Some(0.0).into(),
            duration_s: Some(seconds).into(),
            rows: Some(rows).into(),
            bytes: Some(rows * 100).into(),
            ..Task::default()
        }
    };
    (0..width).map(task).collect()
}

fn shuffled(tasks: Vec<Task>) -> Stage {
    Stage::with_tasks("stage", Source::Shuffle, tasks)
}

fn hot() -> Stage {
    shuffled(tasks(16, &[(100.0, 10_000_000), (2.0, 200_000)]))
}

fn analyse_query(query: Query, keys: Option<KeyCounts>) -> Report {
    let profile = Profile { engine: Engine::Spark, queries: vec![query], ..Profile::default() };
    unskew::analyze(&profile, &Clues { keys, ..Clues::default() }).unwrap()
}

fn query(stages: Vec<Stage>) -> Query {
    Query { stages, ..Query::default() }
}

fn analyse(stage: Stage) -> Report {
    analyse_query(query(vec![stage]), None)
}

fn causes(stage: Stage) -> Vec<Cause> {
    analyse(stage).findings.iter().map(|finding| finding.cause).collect()
}

fn offered(report: &Report) -> Vec<RemedyId> {
    report.findings[0].remedies.iter().map(|remedy| remedy.id).collect()
}

/// A join whose hot rows arrive on `heavy`, beside a small other side.
fn hot_join(kind: JoinKind, heavy: Side) -> Stage {
    let side = |side, max: f64, total: f64| Shuffle {
        consumer: Some(0),
        side: Some(side),
        key: Some(vec!["shop_id".into()]),
        rows: Spread { max: Some(max), total: Some(total), ..Spread::default() },
        bytes: Spread { max: Some(max * 100.0), total: Some(total * 100.0), ..Spread::default() },
        ..Shuffle::default()
    };
    Stage {
        operators: vec![Operator {
            kind: Some(OperatorKind::Join),
            join_kind: Some(kind),
            ..Operator::default()
        }],
        shuffles: vec![side(heavy.other(), 100.0, 1600.0), side(heavy, 1e7, 1.3e7)],
        ..hot()
    }
}

fn keys(counts: &[(Option<&str>, u64)]) -> Option<KeyCounts> {
    let count = |&(value, rows): &(Option<&str>, u64)| KeyCount {
        salt_values: None,
        values: vec![value.map(str::to_owned)],
        rows,
    };
    Some(KeyCounts { counts: counts.iter().map(count).collect(), ..KeyCounts::default() })
}

#[test]
fn a_slow_task_is_skew_only_if_its_data_explains_the_time() {
    assert_eq!(causes(hot()), [Cause::HotKey]);
    assert_eq!(
        causes(shuffled(tasks(16, &[(100.0, 210_000), (2.0, 200_000)]))),
        [Cause::Straggler]
    );
    // Twice the rows do not make fifty times the time.
    assert_eq!(
        causes(shuffled(tasks(16, &[(100.0, 400_000), (2.0, 200_000)]))),
        [Cause::Straggler]
    );
}

#[test]
fn a_large_task_is_a_straggler_where_equally_large_ones_were_quick() {
    let figures = [(100.0, 5_000_000), (4.0, 5_000_000), (4.0, 5_000_000), (2.0, 200_000)];
    assert_eq!(causes(shuffled(tasks(16, &figures))), [Cause::Straggler]);
}

#[test]
fn a_lopsided_stage_is_no_finding_if_it_is_short_or_a_small_part_of_the_query() {
    assert_eq!(causes(shuffled(tasks(16, &[(0.9, 10_000_000), (0.01, 1000)]))), []);
    let brief = shuffled(tasks(16, &[(20.0, 10_000_000), (1.0, 1000)]));
    assert!(
        analyse_query(Query { wall_s: Some(3600.0), ..query(vec![brief]) }, None)
            .findings
            .is_empty()
    );
}

#[test]
fn bytes_show_skew_that_rows_hide() {
    let mut stage = shuffled(tasks(16, &[(100.0, 200_000), (2.0, 200_000)]));
    stage.tasks[0].bytes = Some(2_000_000_000).into();
    assert_eq!(causes(stage), [Cause::HotKey]);
}

#[test]
fn even_input_with_one_huge_output_is_an_exploding_join() {
    let mut stage = Stage {
        tasks: tasks(16, &[(100.0, 200_000), (2.0, 200_000)]),
        ..hot_join(JoinKind::Inner, Side::Left)
    };
    stage.tasks.iter_mut().for_each(|task| {
        task.output_rows = Some(if task.partition == 0 { 50_000_000 } else { 200_000 }).into()
    });
    let report = analyse(stage);
    assert_eq!(report.findings[0].cause, Cause::JoinExplosion);
    assert!(!offered(&report).contains(&RemedyId::SaltNulls));
}

#[test]
fn mostly_empty_partitions_are_low_cardinality_unless_the_full_ones_fill_the_slots() {
    let few_keys = || shuffled(tasks(32, &[(60.0, 5_000_000), (60.0, 5_000_000), (0.0, 0)]));
    let report = analyse(few_keys());
    assert_eq!(report.findings[0].cause, Cause::LowCardinality);
    assert_eq!(report.stages[0].rows.as_ref().unwrap().max_over_median, None);
    assert!(
        analyse_query(Query { capacity: Capacity::Slots(2), ..query(vec![few_keys()]) }, None)
            .findings
            .is_empty()
    );
}

#[test]
fn one_of_a_few_values_that_dwarfs_the_others_is_a_hot_key() {
    let figures = [(60.0, 5_000_000), (2.0, 100_000), (2.0, 100_000), (0.0, 0)];
    assert_eq!(causes(shuffled(tasks(32, &figures))), [Cause::HotKey]);
}

#[test]
fn a_summary_shows_few_values_by_its_empty_task() {
    let spread = |min, max, total| Spread {
        min: Some(min),
        max: Some(max),
        total: Some(total),
        ..Spread::default()
    };
    let with_least = |rows| {
        let summary = Summary {
            duration_s: spread(1.0, 60.0, 210.0),
            rows: spread(rows, 5e6, 14e6),
            ..Summary::default()
        };
        causes(Stage { width: Some(32), summary, ..shuffled(Vec::new()) })
    };
    assert_eq!(
        [with_least(0.0), with_least(200_000.0)],
        [[Cause::LowCardinality], [Cause::HotKey]]
    );
}

#[test]
fn null_is_suspected_only_on_its_own_partition_and_where_nothing_filters_it() {
    assert_eq!(causes(Stage { null_partition: Some(0), ..hot() }), [Cause::NullKey]);
    assert_eq!(causes(Stage { null_partition: Some(3), ..hot() }), [Cause::HotKey]);
    let filtered = vec![Shuffle { nulls_excluded: true, ..Shuffle::default() }];
    assert_eq!(
        causes(Stage { null_partition: Some(0), shuffles: filtered, ..hot() }),
        [Cause::HotKey]
    );
}

#[test]
fn key_counts_confirm_or_withdraw_null_and_spot_placeholders() {
    let with = |stage: Stage, counts| analyse_query(query(vec![stage]), keys(counts));
    let suspect = || Stage { null_partition: Some(0), ..hot() };

    assert_eq!(
        with(hot(), &[(None, 9_800_000), (Some("7"), 40)]).findings[0].cause,
        Cause::NullKey
    );

    let withdrawn = with(suspect(), &[(Some("-1"), 9_800_000), (None, 12)]);
    let observations = &withdrawn.findings[0].evidence.observations;
    assert_eq!(withdrawn.findings[0].cause, Cause::HotKey);
    assert!(
        observations.contains(&Observation::NullWithdrawn)
            && observations.contains(&Observation::StandsInForNull { value: "-1".into() })
    );
    assert!(
        offered(&withdrawn).contains(&RemedyId::SaltNulls),
        "a placeholder is handled like NULL"
    );
    let ordinary = with(suspect(), &[(Some("shop 7"), 9_800_000), (None, 12)]);
    assert!(!offered(&ordinary).contains(&RemedyId::SaltNulls));

    let of_another_key = with(suspect(), &[(Some("7"), 40)]);
    assert_eq!(of_another_key.findings[0].cause, Cause::NullKey);
    assert!(
        of_another_key.findings[0]
            .evidence
            .observations
            .contains(&Observation::CountsTooSmall { heaviest_rows: 40 })
    );
}

#[test]
fn salting_nulls_saves_little_where_another_value_is_as_heavy() {
    let two_hot = || Stage {
        null_partition: Some(0),
        ..shuffled(tasks(16, &[(100.0, 10_000_000), (95.0, 9_500_000), (2.0, 200_000)]))
    };
    let report = analyse(two_hot());
    let salt_nulls =
        report.findings[0].remedies.iter().find(|remedy| remedy.id == RemedyId::SaltNulls).unwrap();
    // The other value's task takes 95 s, and gains 6 or 7 s with 4 or 5 of the 67 salts.
    let saved_s = salt_nulls.saving.expect("an estimate").wall_s.expected;
    assert!((-2.5..0.0).contains(&saved_s), "{saved_s}");
}

#[test]
fn the_scan_or_storage_is_blamed_where_there_is_no_shuffle() {
    assert_eq!(causes(Stage { source: Source::Splits, ..hot() }), [Cause::InputSkew]);
    assert_eq!(causes(Stage { source: Source::Segments, ..hot() }), [Cause::StorageSkew]);
}

#[test]
fn a_table_that_is_scanned_beside_a_small_shuffle_is_blamed_as_it_is_stored() {
    let beside = |scan_source| {
        let rows = Spread { max: Some(1000.0), ..Spread::default() };
        let stage = Stage {
            shuffles: vec![Shuffle { rows, ..Shuffle::default() }],
            tables: vec!["orders".into()],
            ..hot()
        };
        analyse_query(Query { scan_source, ..query(vec![stage]) }, None).findings[0].cause
    };
    assert_eq!(beside(Source::Splits), Cause::InputSkew);
    assert_eq!(beside(Source::Segments), Cause::StorageSkew);
}

#[test]
fn a_listing_shows_storage_skew_without_any_times() {
    let listing = |fullest| {
        let mut segments = tasks(8, &[(0.0, fullest), (0.0, 100_000)]);
        segments.iter_mut().for_each(|task| (task.start_s, task.duration_s) = Default::default());
        causes(Stage::with_tasks("orders", Source::Segments, segments))
    };
    assert_eq!(listing(200_000), [Cause::StorageSkew]);
    assert_eq!(listing(110_000), []);
}

#[test]
fn a_lone_task_is_a_single_partition_if_the_plan_gathered_many_rows_to_work_on() {
    let lone = |stage: Stage| {
        let query = Query { capacity: Capacity::Slots(10), ..query(vec![stage]) };
        let findings = analyse_query(query, None).findings;
        findings.first().map(|finding| (finding.cause, finding.evidence.lost_s))
    };
    let gathered = |kind, rows| Stage {
        operators: vec![Operator { kind, ..Operator::default() }],
        shuffles: vec![Shuffle { distribution: Partitioning::Single, ..Shuffle::default() }],
        ..shuffled(tasks(1, &[(100.0, rows)]))
    };
    let window = Some(OperatorKind::Window);
    // Ten slots would share the 100 s.
    assert_eq!(lone(gathered(window, 10_000_000)), Some((Cause::SinglePartition, Some(90.0))));
    assert_eq!(lone(gathered(window, 100)), None);
    assert_eq!(lone(gathered(None, 10_000_000)), None);

    let scan = |rows| Stage::with_tasks("scan", Source::Splits, tasks(1, &[(100.0, rows)]));
    assert_eq!(lone(scan(10_000_000)), Some((Cause::InputSkew, Some(90.0))));
    assert_eq!(lone(scan(1_000_000)), None);
}

#[test]
fn a_hot_tasks_retries_are_no_finding_of_their_own() {
    let mut stage = hot();
    stage.tasks.push(Task { attempt: 1, start_s: Some(100.0).into(), ..stage.tasks[0].clone() });
    stage.tasks[0].outcome = TaskStatus::Failed;
    let found = causes(stage);
    assert_eq!(found, [Cause::HotKey]);
}

#[test]
fn a_cause_has_the_same_name_in_json_as_on_the_command_line() {
    for cause in Cause::ALL {
        assert_eq!(serde_json::to_value(cause).unwrap(), cause.name());
    }
}

#[test]
fn failed_attempts_are_retries_and_do_not_count_twice() {
    let mut stage = shuffled(tasks(8, &[(10.0, 200_000)]));
    stage.tasks[0].outcome = TaskStatus::Failed;
    stage.tasks.push(Task {
        attempt: 1,
        start_s: Some(10.0).into(),
        outcome: TaskStatus::Succeeded,
        ..stage.tasks[0].clone()
    });
    let report = analyse(stage);
    assert_eq!((report.findings.len(), report.findings[0].cause), (1, Cause::Retries));
    assert_eq!(report.stages[0].rows.as_ref().unwrap().total, Some(1_600_000.0));
    assert_eq!(report.job.core_min, Some(1.5));
}

#[test]
fn a_stage_off_the_critical_path_saves_no_wall_time() {
    let even_and_longer = Stage::with_tasks("other", Source::Splits, tasks(4, &[(120.0, 1000)]));
    let report = analyse_query(query(vec![hot(), even_and_longer]), None);
    assert_eq!(report.findings[0].recoverable_s, Some(0.0));
    assert_eq!(report.stages.iter().map(|stage| stage.critical).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn a_replay_with_no_change_gives_back_the_measured_time() {
    let mut second_wave = tasks(4, &[(10.0, 1000)]);
    second_wave.iter_mut().skip(2).for_each(|task| task.start_s = Some(10.0).into());
    let mut reduce = shuffled(tasks(2, &[(30.0, 2000), (5.0, 2000)]));
    reduce.tasks.iter_mut().for_each(|task| task.start_s = Some(21.0).into());
    reduce.upstream.push(Edge { from: StageIndex(0), flow: Flow::Barrier });
    let stages = vec![Stage::with_tasks("scan", Source::Splits, second_wave), reduce];
    let measured = Query {
        start_s: Some(0.0),
        wall_s: Some(53.0),
        capacity: Capacity::Slots(2),
        ..query(stages)
    };
    assert_eq!(analyse_query(measured, None).queries[0].replayed_s, Some(53.0));
}

#[test]
fn only_the_side_that_an_outer_join_does_not_preserve_is_copied() {
    let for_join = |kind, heavy| offered(&analyse(hot_join(kind, heavy)));
    assert_eq!(
        for_join(JoinKind::Inner, Side::Left),
        [RemedyId::Broadcast, RemedyId::SaltJoin, RemedyId::SplitHotKeys]
    );
    assert_eq!(for_join(JoinKind::Left, Side::Right), [RemedyId::AddPartitionKey]);
    assert_eq!(
        for_join(JoinKind::Full, Side::Left),
        [RemedyId::SaltNulls, RemedyId::SplitNulls, RemedyId::AddPartitionKey]
    );
    let left = analyse(hot_join(JoinKind::Left, Side::Left));
    assert_eq!(
        left.findings[0].remedies.last().unwrap().condition,
        Some(Condition::HotValueIsNull)
    );
}

#[test]
fn adaptive_execution_gets_its_reason_and_only_the_settings_that_differ() {
    let defaults = AdaptiveSkewJoin {
        adaptive_enabled: true,
        skew_join_enabled: true,
        forced: Some(false),
        factor: 5.0,
        threshold_bytes: 256 << 20,
        advisory_bytes: 32 << 20,
    };
    let with = |stage, rules| {
        let report = analyse_query(
            Query { adaptive: Some(rules), capacity: Capacity::Slots(16), ..query(vec![stage]) },
            None,
        );
        let remedy =
            report.findings[0].remedies.iter().find(|remedy| remedy.id == RemedyId::AqeSkewJoin);
        let settings = remedy
            .iter()
            .flat_map(|remedy| &remedy.settings)
            .map(|(name, value)| format!("{name}={value}"));
        (report.findings[0].not_split.unwrap(), settings.collect::<Vec<_>>().join(" "))
    };
    let inner = || hot_join(JoinKind::Inner, Side::Left);
    assert_eq!(
        with(inner(), AdaptiveSkewJoin { adaptive_enabled: false, ..defaults }),
        (NotSplit::Off, "spark.sql.adaptive.enabled=true".into())
    );
    assert_eq!(
        with(inner(), AdaptiveSkewJoin { threshold_bytes: 2 << 30, ..defaults }),
        (
            NotSplit::UnderThreshold { partition_bytes: 1_000_000_000, threshold_bytes: 2 << 30 },
            "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes=256m".into()
        )
    );
    assert_eq!(
        with(hot_join(JoinKind::Left, Side::Right), defaults),
        (NotSplit::WrongSide, String::new())
    );
}
