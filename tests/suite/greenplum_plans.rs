//! What a Greenplum plan becomes in the model. The plans written out here are synthetic.

use unskew::profile::{
    Capacity, Caveat, ExportKind, JoinKind, OperatorKind, Partitioning, Profile, Side, Stage,
};
use unskew::read::{Fault, parse};

const DEFAULT: &str = include_str!("../../samples/greenplum/before.txt");
const ALLSTAT: &str = include_str!("../../samples/greenplum/before.allstat.txt");
const ALLSTAT_JSON: &str = include_str!("../../samples/greenplum/before.allstat.json");
const PLAIN: &str = include_str!("../../samples/greenplum/before.plan.txt");

fn read(text: &str) -> Profile {
    parse(text).unwrap()
}

fn slice(text: &str, id: &str) -> Stage {
    read(text).queries.remove(0).stages.into_iter().find(|stage| stage.id == id).unwrap()
}

fn kinds(stage: &Stage) -> Vec<OperatorKind> {
    stage.operators.iter().filter_map(|operator| operator.kind).collect()
}

#[track_caller]
fn assert_near(seconds: Option<f64>, expected: f64) {
    assert!(seconds.is_some_and(|seconds| (seconds - expected).abs() < 1e-3), "{seconds:?}");
}

#[test]
fn the_default_text_gives_the_busiest_segment_of_the_receiving_slice() {
    let profile = read(DEFAULT);
    assert_eq!(
        (profile.layout, profile.version.as_deref()),
        (ExportKind::ExplainAnalyze, Some("6"))
    );
    assert_eq!(profile.caveats, [Caveat::OneSegmentView]);
    assert_eq!(profile.queries[0].capacity, Capacity::Segments(8));
    assert_near(profile.queries[0].wall_s, 6.7625);

    let stage = slice(DEFAULT, "slice2");
    let rows = stage.summary.rows;
    assert_eq!((rows.max, rows.total, rows.max_at), (Some(247_163.0), Some(300_000.0), Some(0)));
    assert!(!stage.summary.total_is_bound, "the Gather Motion counts every row");
    assert_near(stage.summary.duration_s.max, 6.7079 - 0.1275);
    assert_eq!(kinds(&stage), [OperatorKind::Window], "the sort is a part of the window");
    assert_eq!(stage.shuffles[0].key.as_deref().unwrap(), ["mobile"]);
    assert_eq!((stage.shuffles[0].consumer, stage.null_partition), (Some(0), Some(0)));
    assert_eq!(slice(DEFAULT, "slice1").tables, ["orders"]);
}

#[test]
fn allstat_gives_a_task_for_each_segment_in_text_and_in_the_servers_invalid_json() {
    let rows = |text| {
        Vec::from_iter(slice(text, "slice2").tasks.iter().filter_map(|task| task.rows.get()))
    };
    assert_eq!(rows(ALLSTAT), [247_163, 7720, 7363, 7431, 7491, 7641, 7611, 7580]);
    assert_eq!(rows(ALLSTAT_JSON), rows(ALLSTAT));
    assert_eq!(read(ALLSTAT_JSON).layout, ExportKind::ExplainAllstat);
    assert_near(slice(ALLSTAT, "slice2").tasks[0].duration_s.get(), 6.637 - 0.125);
}

#[test]
fn a_plain_explain_has_the_same_shape_and_no_figures() {
    let (plain, measured) = (slice(PLAIN, "slice2"), slice(DEFAULT, "slice2"));
    assert_eq!(read(PLAIN).layout, ExportKind::Explain);
    assert_eq!(plain.operators, measured.operators);
    assert_eq!((plain.summary.rows.max, plain.end_s), (None, None));
}

#[test]
fn segments_held_up_by_a_slow_one_do_not_look_slow() {
    let plan = "
Insert on archive (never executed)
  allstat: seg_firststart_total_ntuples/seg0_0 ms_9000 ms_0/seg1_0 ms_9500 ms_0//end
  ->  Redistribute Motion 3:3  (slice1; segments: 3) (actual time=1..100 rows=90000 loops=1)
        Hash Key: shop
        allstat: seg_firststart_total_ntuples/seg0_0 ms_8800 ms_2000/seg1_0 ms_100 ms_90000//end
        ->  Seq Scan on sales (actual time=1..10 rows=31000 loops=1)
Execution time: 9510 ms";
    let tasks = slice(plan, "slice0").tasks;
    assert_near(tasks[0].duration_s.get(), 0.2);
    assert_near(tasks[0].end_s(), 0.3);
    assert_near(tasks[1].duration_s.get(), 9.4);
    assert_eq!((tasks[2].partition, tasks[2].rows.get()), (2, Some(0)), "it never started");
    assert_near(slice(plan, "slice1").summary.duration_s.max, 0.01);
    assert_eq!(read(plan).name.as_deref(), Some("archive"));
}

const JOIN_UNDER_AGGREGATE: &str = "
Gather Motion 4:1  (slice3; segments: 4) (actual time=8000..8001 rows=5 loops=1)
  ->  HashAggregate (actual time=8000..8000 rows=2 loops=1)
        Group Key: c.region
        ->  Redistribute Motion 4:4  (slice2; segments: 4) (actual time=900..8000 rows=8 loops=1)
              Hash Key: c.region
              ->  HashAggregate (actual time=900..900 rows=5 loops=1)
                    Group Key: c.region
                    ->  Hash Left Join (actual time=5..300 rows=340000 loops=1)
                          Hash Cond: ((s.shop)::text = (c.shop)::text)
                          Extra Text: (seg3)   Hash chain length 1.0 avg, 2 max, using 9 of 64 buckets.
                          ->  Redistribute Motion 4:4  (slice1; segments: 4) (actual time=1..100 rows=340000 loops=1)
                                Hash Key: (s.shop)::text
                                ->  Seq Scan on sales_1_prt_7 s (actual time=1..20 rows=100000 loops=1)
                                      Filter: ((shop IS NOT NULL) AND (note <> 'a, b'::text))
                          ->  Hash (actual time=4..4 rows=50 loops=1)
                                ->  Seq Scan on shops c (actual time=1..2 rows=50 loops=1)
Execution time: 8002 ms";

#[test]
fn a_slice_ends_when_its_receiver_says_though_its_top_node_shows_an_idle_segment() {
    let stage = slice(JOIN_UNDER_AGGREGATE, "slice2");
    assert_near(stage.summary.duration_s.max, 7.9);
    assert_near(slice(JOIN_UNDER_AGGREGATE, "slice3").summary.duration_s.max, 0.001);
    let rows = stage.summary.rows;
    assert_eq!((rows.max, rows.total, rows.max_at), (Some(340_050.0), Some(400_200.0), Some(3)));
    assert!(stage.summary.total_is_bound);
}

#[test]
fn a_motion_knows_its_join_its_side_and_what_protects_it() {
    let stage = slice(JOIN_UNDER_AGGREGATE, "slice2");
    let shuffle = &stage.shuffles[0];
    assert_eq!(shuffle.key.as_deref().unwrap(), ["s.shop"]);
    assert_eq!(stage.operators[shuffle.consumer.unwrap()].join_kind, Some(JoinKind::Left));
    assert_eq!(shuffle.side, Some(Side::Left));
    assert!(shuffle.nulls_excluded && !shuffle.pre_aggregated);
    assert!(slice(JOIN_UNDER_AGGREGATE, "slice3").shuffles[0].pre_aggregated);
    assert_eq!(slice(JOIN_UNDER_AGGREGATE, "slice1").tables, ["sales"]);

    let unfiltered = JOIN_UNDER_AGGREGATE.replace(" AND (note", " OR (note").replace("Left ", "");
    assert!(!slice(&unfiltered, "slice2").shuffles[0].nulls_excluded);
}

#[test]
fn a_distinct_aggregate_is_keyed_by_its_group_by_and_is_not_protected() {
    let plan = "
Gather Motion 4:1  (slice2; segments: 4)
  ->  HashAggregate
        Group Key: shop
        ->  HashAggregate
              Group Key: shop, buyer
              ->  Redistribute Motion 4:4  (slice1; segments: 4)
                    Hash Key: shop
                    ->  HashAggregate
                          Group Key: shop, buyer
                          ->  Seq Scan on sales";
    let stage = slice(plan, "slice2");
    assert_eq!(kinds(&stage), [OperatorKind::Distinct]);
    assert_eq!(stage.operators[0].key.as_deref().unwrap(), ["shop"]);
    assert!(!stage.shuffles[0].pre_aggregated);
}

#[test]
fn a_filter_on_the_rank_gives_its_limit_and_keys_lose_the_servers_casts() {
    let plan = "
Gather Motion 4:1  (slice1; segments: 4)
  ->  Result
        Filter: ((row_number() OVER (?)) < 4)
        ->  WindowAgg
              Partition By: (COALESCE((b.tel)::text, 'x, y'::text)), ((id % '16'::bigint)), ((sold)::date)
              Order By: sold
              ->  Seq Scan on sales";
    let window = slice(plan, "slice1").operators.remove(1);
    assert_eq!((window.rank_limit, window.functions), (Some(3), vec!["row_number".to_owned()]));
    assert_eq!(window.key.unwrap(), ["COALESCE(b.tel, 'x, y')", "id % 16", "sold::date"]);
}

#[test]
fn merging_rows_for_a_window_is_the_coordinators_own_work() {
    let plan = "
WindowAgg (actual time=3000..20000 rows=900000 loops=1)
  Order By: sold
  ->  Gather Motion 3:1  (slice1; segments: 3) (actual time=3000..19000 rows=900000 loops=1)
        Merge Key: sold
        ->  Sort (actual time=900..1000 rows=300100 loops=1)
              ->  Seq Scan on sales (actual time=1..50 rows=300100 loops=1)
Execution Time: 20010 ms";
    let stage = slice(plan, "slice0");
    assert_eq!((stage.width, stage.shuffles[0].distribution), (Some(1), Partitioning::Single));
    assert_eq!(stage.operators[0].key, Some(Vec::new()));
    assert_near(stage.summary.duration_s.max, 19.0);
}

#[test]
fn the_old_layout_gives_totals_idle_segments_spills_and_its_own_null_segment() {
    let plan = "
Gather Motion 8:1  (slice2; segments: 8)  (cost=0.00..9.00 rows=1 width=8)
  Rows out:  120000 rows at destination with 10 ms to first row, 5000 ms to end, start offset by 1 ms.
  ->  Window  (cost=0.00..9.00 rows=1 width=8)
        Partition By: shop
        Rows out:  Avg 40000.0 rows x 3 workers.  Max 100000 rows (seg5) with 9 ms to first row, 4900 ms to end, start offset by -7 ms.
        Work_mem used:  20K bytes avg, 90K bytes max (seg5). Workfile: (1 spilling, 0 reused)
        ->  Redistribute Motion 8:8  (slice1; segments: 8)  (cost=0.00..9.00 rows=1 width=8)
              Hash Key: shop
              Rows out:  Avg 40000.0 rows x 3 workers at destination.  Max 100000 rows (seg5) with 201 ms to end, start offset by -7 ms.
              ->  Append-only Scan on sales  (cost=0.00..9.00 rows=1 width=8)
                    Rows out:  Avg 15000.0 rows x 8 workers.  Max 15100 rows (seg1) with 30 ms to end.
Slice statistics:
  (slice2)  * Executor memory: 20K bytes avg x 8 workers, 95K bytes max (seg5).  Work_mem: 90K bytes max, 700K bytes wanted.
Total runtime: 5002.000 ms";
    let stage = slice(plan, "slice2");
    let (summary, memory) = (&stage.summary, &stage.memory);
    assert_eq!((summary.rows.total, summary.rows.max_at), (Some(120_000.0), Some(5)));
    assert_eq!((summary.tasks_with_rows, stage.null_partition), (Some(3), Some(2)));
    assert_near(summary.duration_s.max, 4.8);
    assert_eq!((memory.max_at, memory.spilling_tasks), (Some(5), Some(1)));
    assert_eq!(memory.wanted_bytes, Some(700 * 1024));
    assert_eq!(read(plan).caveats, []);
}

#[test]
fn senders_that_end_far_apart_only_hint_at_storage_skew() {
    let plan = "
Aggregate (actual time=6000..6000 rows=1 loops=1)
  ->  Gather Motion 4:1  (slice1; segments: 4) (actual time=FIRST..6000 rows=4 loops=1)
        ->  Aggregate (actual time=700..700 rows=1 loops=1)
              ->  Seq Scan on sales (actual time=1..5900 rows=800000 loops=1)
Execution time: 6001 ms";
    let hint = Caveat::StorageHint { stage: "slice1".into(), table: "sales".into() };
    assert!(read(&plan.replace("FIRST", "700")).caveats.contains(&hint));
    assert!(!read(&plan.replace("FIRST", "5700")).caveats.contains(&hint));
}

#[test]
fn rows_that_a_limit_left_unread_do_not_make_the_senders_uneven() {
    let plan = "
Limit (actual time=1..900 rows=50000 loops=1)
  ->  Gather Motion 4:1  (slice1; segments: 4) (actual time=1..890 rows=50000 loops=1)
        ->  Seq Scan on sales (actual time=1..20 rows=45000 loops=1)
Execution time: 901 ms";
    assert_eq!(slice(plan, "slice1").summary.rows.total, Some(180_000.0));
}

#[test]
fn an_init_plan_is_a_slice_of_its_own_and_no_input_of_its_parent() {
    let plan = "
Gather Motion 4:1  (slice2; segments: 4)
  InitPlan 1 (returns $0)  (slice3)
    ->  Aggregate
          ->  Gather Motion 4:1  (slice1; segments: 4)
                ->  Seq Scan on shops
  ->  Seq Scan on sales";
    assert_eq!(slice(plan, "slice2").tables, ["sales"]);
    assert_eq!(slice(plan, "slice3").width, Some(1));
    assert_eq!(slice(plan, "slice0").upstream.len(), 2);
}

#[test]
fn an_unknown_operator_goes_by_its_own_name() {
    let plan = DEFAULT.replace("WindowAgg", "Laser Window");
    let stage = slice(&plan, "slice2");
    let consumer = &stage.operators[stage.shuffles[0].consumer.unwrap()];
    assert_eq!((consumer.name.as_str(), consumer.kind), ("Laser Window", None));
    let names = vec!["Laser Window".to_owned()];
    assert!(read(&plan).caveats.contains(&Caveat::UnknownOperators { names }));
}

#[test]
fn what_is_no_readable_greenplum_plan_is_refused_with_the_reason() {
    let message = |text: &str| parse(text).unwrap_err().to_string();
    assert!(message("Seq Scan on t  (cost=0.00..1.00 rows=1 width=4)").contains("PostgreSQL"));
    assert!(message("- Plan:\n    Node Type: \"Gather Motion\"").contains("YAML"));
    assert!(message(&ALLSTAT_JSON[..2000]).contains("cut off"));
    assert!(message(&ALLSTAT_JSON.replace("\"Senders\":", "\"Senders\"")).starts_with("line 5:"));
}

#[test]
fn plans_past_a_limit_are_refused_and_the_deepest_allowed_are_read() {
    let is_refused = |text: &str| matches!(parse(text).unwrap_err().fault, Fault::Limit { .. });
    let text = |depth| format!("Gather Motion 2:1 (slice1)\n{}", "-> Sort\n".repeat(depth));
    let json = |depth| {
        let node = r#"{"Node Type": "Sort", "Segments": 2, "Plans": ["#;
        format!(r#"[{{"Plan": {}{}}}]"#, node.repeat(depth), "]}".repeat(depth))
    };
    assert!(parse(&text(499)).is_ok() && parse(&json(500)).is_ok());
    assert!(is_refused(&text(500)) && is_refused(&json(100_000)));
    assert!(is_refused(&DEFAULT.replace("8:8", "8:4000000000")));
}

#[test]
fn json_is_read_on_one_line_in_any_order_and_below_a_query_with_json_of_its_own() {
    let text = r#"explain (format json) select * from sales where tags @> '[{"Plan": 1}]';
[{"Execution Time": 5, "Notes": {}, "Plan": {"Plans": [{"Node Type": "Seq Scan", "Relation Name": "sales"}], "Node Type": "Gather Motion", "Senders": 3, "Slice": 1}}]"#;
    assert_eq!(slice(text, "slice1").tables, ["sales"]);
    assert_eq!(read(text).queries[0].wall_s, Some(0.005));
}
