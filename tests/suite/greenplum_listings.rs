//! Listings of storage by segment. The listings written out here are synthetic.

use unskew::profile::{Caveat, ExportKind, Profile, Stage};
use unskew::read::parse;

fn read(text: &str) -> Profile {
    let profile = parse(text).unwrap();
    assert_eq!(profile.layout, ExportKind::StorageListing);
    profile
}

fn stages(text: &str) -> Vec<Stage> {
    read(text).queries.remove(0).stages
}

/// Each stage's name, and its rows or bytes in segment order.
fn sizes(text: &str) -> Vec<(String, Vec<u64>)> {
    let sizes = |stage: &Stage| {
        stage.tasks.iter().filter_map(|task| task.rows.get().or(task.bytes.get())).collect()
    };
    stages(text).iter().map(|stage| (stage.id.clone(), sizes(stage))).collect()
}

#[test]
fn counts_are_put_in_segment_order() {
    let counts = sizes(include_str!("../../samples/greenplum/segments.counts.txt")).remove(0).1;
    assert_eq!(counts, [22277, 22525, 22770, 22352, 22557, 22724, 242_472, 22323]);
}

#[test]
fn a_segment_that_is_not_listed_holds_nothing() {
    let text = "shop=# select gp_segment_id, count(*) from sales group by 1;\n gp_segment_id | count\n---+---\n 3 | 900\n 1 | 7\n(2 rows)\n";
    assert_eq!(sizes(text), [("sales".into(), vec![0, 7, 0, 900])]);
    let stage = || "sales".to_owned();
    let expected = [
        Caveat::SegmentCountUnknown { stage: stage() },
        Caveat::EmptySegments { stage: stage(), segments: vec![0, 2] },
    ];
    assert_eq!(read(text).caveats, expected);
}

#[test]
fn a_segment_that_a_limit_left_out_is_not_taken_for_empty() {
    let text = "select gp_segment_id, count(*) from sales group by 1 order by 2 desc limit 2;\ngp_segment_id|count\n5|901\n1|900\n";
    assert_eq!(sizes(text)[0].1, [900, 901]);
    assert!(read(text).caveats.contains(&Caveat::PartialStage {
        stage: "sales".into(),
        listed: 2,
        expected: 6
    }));
}

#[test]
fn sizes_in_mixed_units_are_grouped_by_database_and_keep_their_dbid() {
    let text = "gp_execution_dbid,datname,pg_size_pretty\n3,shop,2 MB\n2,shop,8192 bytes\n2,hr,16 kB\n3,hr,16 kB\n";
    assert_eq!(
        sizes(text),
        [("shop".into(), vec![8192, 2 << 20]), ("hr".into(), vec![16384, 16384])]
    );
    let profile = read(text);
    assert_eq!(profile.host(&profile.queries[0].stages[0].tasks[1]), Some("dbid 3"));
    assert_eq!(profile.caveats, [Caveat::RoundedSizes]);
}

#[test]
fn a_size_is_named_after_the_table_in_its_query_also_without_column_bars() {
    let text = "select gp_execution_dbid(), pg_size_pretty(pg_total_relation_size('sales'))\nfrom gp_dist_random('gp_id');\n\
                gp_execution_dbid pg_size_pretty\n2 1 kB\n3 2 kB\n4 3 kB\n";
    assert_eq!(sizes(text), [("sales".into(), vec![1024, 2048, 3072])]);
}

#[test]
fn a_repeated_header_continues_a_listing_until_a_segment_comes_again() {
    let page = |rows: &str| format!("Segment ID\tRow count\n{rows}");
    let text = [page("0\t5\n"), page("1\t6\nTotal\t11\n"), page("0\t7\n1\t8\n")].concat();
    assert_eq!(sizes(&text), [("table".into(), vec![5, 6]), ("table (2)".into(), vec![7, 8])]);
}

#[test]
fn the_two_skew_views_describe_the_same_tables() {
    let text = "skcoid|skcnamespace|skcrelname|skccoeff\n1|public|sales|150.0\n2|hr|staff|\n\
                sifoid|sifnamespace|sifrelname|siffraction\n1|public|sales|0.75\n2|hr|staff|0\n";
    let figures = |stage: Stage| (stage.id, stage.summary.variation, stage.summary.max_over_mean);
    let found: Vec<_> = stages(text).into_iter().map(figures).collect();
    assert_eq!(
        found,
        [("sales".into(), Some(1.5), Some(4.0)), ("hr.staff".into(), None, Some(1.0))]
    );
}

#[test]
fn a_listing_that_cannot_be_trusted_is_refused_at_its_line() {
    let message =
        |rows: &str| parse(&format!("gp_segment_id,count\n0,5\n{rows}")).unwrap_err().to_string();
    assert!(message("1,many\n").starts_with("line 3: `many`"));
    assert!(message("0,6\n").starts_with("line 3: segment 0 is listed twice"));
    assert!(message("4000000000,1\n").contains("limit"));
}

#[test]
fn a_row_without_its_figure_is_reported_and_not_taken_for_an_empty_segment() {
    let text = "gp_segment_id,count,note\n0,n/a,checked\n1,5,checked\n2,6,\n";
    assert_eq!(sizes(text), [("table".into(), vec![5, 6])]);
    assert!(read(text).caveats.contains(&Caveat::SkippedLines { count: 1, first_line: 2 }));
}

#[test]
fn a_comma_in_a_view_is_a_decimal_mark() {
    assert_eq!(stages("skcrelname;skccoeff\nsales;112,500\n")[0].summary.variation, Some(1.125));
}
