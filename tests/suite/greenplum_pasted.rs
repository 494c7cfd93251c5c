//! A plan means the same however it was pasted. The plan written out here is synthetic.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use unskew::profile::{Caveat, Profile};
use unskew::read::parse;

const SAMPLES: [&str; 6] = [
    include_str!("../../samples/greenplum/before.txt"),
    include_str!("../../samples/greenplum/before.allstat.txt"),
    include_str!("../../samples/greenplum/before.plan.txt"),
    BRANCHING,
    include_str!("../../samples/greenplum/before.allstat.json"),
    include_str!("../../samples/greenplum/segments.counts.txt"),
];
const TEXT_PLANS: &[&str] = SAMPLES.split_at(4).0;

const BRANCHING: &str = "\
 Gather Motion 4:1  (slice3; segments: 4)  (cost=0.00..990.00 rows=9 width=8)
   Rows out:  400000 rows at destination with 10 ms to first row, 5000 ms to end, start offset by 1 ms.
   ->  Hash Join  (cost=0.00..990.00 rows=9 width=8)
         Hash Cond: sales.shop_identifier = shops.shop_identifier AND sales.country_code = shops.country_code
         Rows out:  Avg 100000.0 rows x 4 workers.  Max 310000 rows (seg2) with 9 ms to first row, 4900 ms to end, start offset by 3 ms.
         ->  Redistribute Motion 4:4  (slice1; segments: 4)  (cost=0.00..500.00 rows=9 width=8)
               Hash Key: sales.shop_identifier, sales.country_code
               Rows out:  Avg 100000.0 rows x 4 workers at destination.  Max 310000 rows (seg2) with 200 ms to end, start offset by 9 ms.
               ->  Append  (cost=0.00..300.00 rows=9 width=8)
                     Rows out:  Avg 100000.0 rows x 4 workers.  Max 100100 rows (seg1) with 30 ms to end, start offset by 2 ms.
                     ->  Seq Scan on sales_1_prt_1 sales  (cost=0.00..100.00 rows=9 width=8)
                           Rows out:  Avg 50000.0 rows x 4 workers.  Max 50050 rows (seg1) with 15 ms to end, start offset by 2 ms.
                     ->  Seq Scan on returns  (cost=0.00..200.00 rows=9 width=8)
                           Rows out:  Avg 50000.0 rows x 4 workers.  Max 50050 rows (seg1) with 14 ms to end, start offset by 17 ms.
         ->  Hash  (cost=90.00..90.00 rows=9 width=8)
               Rows in:  Avg 70.0 rows x 4 workers.  Max 75 rows (seg0) with 5 ms to end, start offset by 3 ms.
               ->  Redistribute Motion 4:4  (slice2; segments: 4)  (cost=0.00..90.00 rows=9 width=8)
                     Hash Key: shops.shop_identifier, shops.country_code
                     Rows out:  Avg 70.0 rows x 4 workers at destination.  Max 75 rows (seg0) with 4 ms to end, start offset by 3 ms.
                     ->  Seq Scan on shops  (cost=0.00..50.00 rows=9 width=8)
                           Rows out:  Avg 70.0 rows x 4 workers.  Max 72 rows (seg3) with 1 ms to end, start offset by 2 ms.
 Slice statistics:
   (slice3)  * Executor memory: 20K bytes avg x 4 workers, 65K bytes max (seg2).  Work_mem: 60K bytes max, 700K bytes wanted.
 Total runtime: 5002.000 ms
";

fn read(text: &str) -> Profile {
    parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Checks that each plan is read the same after `change` was made to each of its numbered lines.
#[track_caller]
fn assert_unchanged(plans: &[&str], change: impl Fn(usize, &str) -> String) {
    for plan in plans {
        let pasted: String =
            (1..).zip(plan.lines()).map(|(at, line)| change(at, line) + "\n").collect();
        assert!(read(&pasted) == read(plan), "{pasted}");
    }
}

fn cut(line: &str, width: usize, joint: &str) -> String {
    let characters: Vec<char> = line.chars().collect();
    characters.chunks(width).map(String::from_iter).collect::<Vec<_>>().join(joint)
}

#[test]
fn white_space_may_change() {
    assert_unchanged(TEXT_PLANS, |_, line| line.replace("    ", "\t"));
    assert_unchanged(TEXT_PLANS, |_, line| line.replace(' ', "\u{a0}"));
    assert_unchanged(&SAMPLES, |_, line| format!("{line}  \r\n\r"));
}

#[test]
fn the_tree_is_rebuilt_where_indentation_was_lost() {
    assert_unchanged(&SAMPLES, |_, line| line.split_whitespace().collect::<Vec<_>>().join(" "));
}

#[test]
fn line_numbers_quotes_and_borders_are_no_part_of_the_plan() {
    let plans = &SAMPLES[..5];
    assert_unchanged(plans, |at, line| format!("{at:>6}\t{line}"));
    assert_unchanged(plans, |at, line| format!("{at}: {line}"));
    assert_unchanged(plans, |_, line| format!("> {line}"));
    assert_unchanged(plans, |_, line| format!("│ {line:400} │"));
    assert_unchanged(plans, |_, line| format!("{line:400}|"));
    assert_unchanged(TEXT_PLANS, |_, line| format!("\"{line}\""));
    assert_unchanged(TEXT_PLANS, |at, line| format!("-[ RECORD {at} ]---\nQUERY PLAN | {line}"));
}

#[test]
fn a_word_processors_dots_and_arrows_are_read() {
    assert_unchanged(TEXT_PLANS, |_, line| line.replace("..", "…").replace("->", "→"));
}

#[test]
fn remarks_between_lines_are_passed_over() {
    assert_unchanged(TEXT_PLANS, |_, line| format!("{line}\n// 这一步很慢 (why?)"));
    assert_unchanged(TEXT_PLANS, |_, line| format!("{line}\n-- slow from here on"));
}

#[test]
fn lines_wrapped_at_any_width_are_joined() {
    for width in 60..=140 {
        assert_unchanged(TEXT_PLANS, |_, line| cut(line, width, "\n"));
        assert_unchanged(TEXT_PLANS, |_, line| cut(line, width, ".\n."));
        let words = textwrap::Options::new(width)
            .break_words(false)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        assert_unchanged(TEXT_PLANS, |_, line| textwrap::fill(line, &words));
    }
}

#[test]
fn each_plan_of_a_session_is_a_query_with_the_sql_above_it() {
    let session = format!(
        "shop=# set optimizer = off;\nSET\nshop=# EXPLAIN ANALYZE select a,\nshop-#   b from t;\n{}\
         Time: 7 ms\nshop=> explain (analyze, format json) select 2;\n{}\nand last time:\n{}",
        SAMPLES[0], SAMPLES[4], SAMPLES[2]
    );
    let queries = read(&session).queries;
    let found: Vec<_> =
        queries.iter().map(|query| (query.id.as_str(), query.sql.as_deref())).collect();
    assert_eq!(
        found,
        [("1", Some("select a,\n  b from t;")), ("2", Some("select 2;")), ("3", None)]
    );
    assert_eq!(queries[0].stages, read(SAMPLES[0]).queries[0].stages);
}

#[test]
fn a_plan_that_was_cut_off_says_so_and_takes_no_half_number() {
    let plan = SAMPLES[0];
    let profile = read(&plan[..plan.find("7635 loops").unwrap()]);
    assert!(profile.caveats.contains(&Caveat::CutOff));
    assert_eq!(profile.queries[0].stages[0].summary.rows.max, None);
}

/// Whatever is read has no time that is negative or not finite, and no edge to nowhere.
fn check(text: &str) -> Result<(), TestCaseError> {
    for query in parse(text).map(|profile| profile.queries).unwrap_or_default() {
        for stage in &query.stages {
            let tasks =
                stage.tasks.iter().flat_map(|task| [task.start_s.get(), task.duration_s.get()]);
            let summed =
                [query.wall_s, stage.end_s, stage.summary.duration_s.max, stage.summary.rows.total];
            prop_assert!(
                tasks.chain(summed).flatten().all(|figure| figure.is_finite() && figure >= 0.0)
            );
            prop_assert!(stage.upstream.iter().all(|edge| edge.from.0 < query.stages.len()));
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_prefix_gives_a_profile_or_an_error(
        sample in prop::sample::select(&SAMPLES[..]),
        length: prop::sample::Index,
    ) {
        check(&sample[..length.index(sample.len())])?;
    }

    #[test]
    fn damage_anywhere_gives_a_profile_or_an_error(
        sample in prop::sample::select(&SAMPLES[..]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..30_usize, "[-()\"':.…深 \n9]{0,4}"), 1..8),
    ) {
        let mut text = sample.to_owned();
        for (at, length, replacement) in edits {
            let at = text.floor_char_boundary(at.index(text.len()));
            text.replace_range(at..text.floor_char_boundary(at + length), &replacement);
        }
        check(&text)?;
    }
}
