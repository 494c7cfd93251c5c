//! The text of edits and the reasons for refusals. That edits keep the rows is shown in `e2e/`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::RemedyId::*;
use super::*;
use crate::Lang;
use crate::edit::{ChangedRows, Grade, diff, probe, probe_table};
use crate::profile::Engine::{Greenplum, MaxCompute, Spark};

/// The target at the likeliest operator of the last line that has one.
fn target(script: &Script) -> Target {
    let lines = (1..=script.line_of(script.text().len())).rev();
    let operator = lines.flat_map(|line| script.operators_at(line)).next().unwrap();
    Target { operator, salts: 8, ..Target::default() }
}

fn fix(engine: Engine, remedy: RemedyId, text: &str) -> Result<Rewrite, Refusal> {
    let script = Script::parse(text, engine);
    apply(&script, remedy, &target(&script)).map_err(|refused| refused.reason)
}

fn fix_hot(engine: Engine, remedy: RemedyId, text: &str, value: &str) -> String {
    let script = Script::parse(text, engine);
    let hot_values = vec![vec![Some(value.to_owned())]];
    apply(&script, remedy, &Target { hot_values, ..target(&script) }).unwrap().sql
}

const JOIN: &str = "SELECT o.id, c.name FROM o LEFT JOIN c ON o.k = c.k";

#[test]
fn salting_a_flag_guards_it_and_keeps_comments_and_line_ends() {
    let before = "-- 标记\r\nSELECT id, if(row_number() over (partition by k\r\n  order by t) = 1, 1, 0) \"last\" -- why\r\nFROM u_${env};\r\n";
    let rewrite = fix(MaxCompute, SaltNulls, before).unwrap();
    let pad = |width| format!("\r\n{}", " ".repeat(width));
    let salt = format!("abs(hash(cast(id as string),{}cast(t as string)) % 8)", pad(53));
    let why = "-- spread the rows without a key over many tasks";
    let expected = before
        .replace(
            "by k",
            &format!("by k,{0}{why}{0}case when k is null{1}then {salt} end", pad(46), pad(51)),
        )
        .replace("= 1,", &format!("= 1{}and k is not null,", pad(14)));
    assert_eq!(rewrite.sql, expected);
    let changed = ChangedRows::NullKeysGet {
        key: vec!["k".into()],
        value: "0".into(),
        was: Some("1".into()),
        columns: vec!["last".into()],
        rows: Some("k is null".into()),
    };
    assert_eq!((rewrite.grade, rewrite.changed_rows), (Grade::ChangesRows, Some(changed)));
}

#[test]
fn a_statement_without_its_semicolon_is_ended_before_another_is_added() {
    let script = format!("SELECT 1 FROM t -- why\n{JOIN}");
    let sql = fix(Spark, AqeSkewJoin, &script).unwrap().sql;
    assert!(sql.starts_with("SELECT 1 FROM t; -- why\n") && sql.ends_with(JOIN), "{sql}");
}

#[test]
fn an_edit_does_not_run_into_the_word_beside_it() {
    let query = "select rank() over (partition by k order by t)b from t";
    let rewrite = fix(Spark, SaltNulls, query).unwrap();
    assert!(rewrite.sql.contains(" end b from t"), "{}", rewrite.sql);
}

#[test]
fn salting_nulls_keeps_the_rows_only_under_a_guard() {
    let rank = "rank() over (partition by k order by t)";
    for (query, grade) in [
        (format!("select case when k is not null then {rank} end r from t"), Grade::SameRows),
        (format!("select if(k is null, 0, {rank}) r from t"), Grade::SameRows),
        (format!("select if(k is null, 0, r) from (select k, {rank} r from t) s"), Grade::SameRows),
        (format!("select * from (select k, {rank} r from t) s where k > 0"), Grade::SameRows),
        (format!("select if(k is null, {rank}, 0) r from t"), Grade::ChangesRows),
        (format!("select if(v is null, 0, {rank}) r from t"), Grade::ChangesRows),
        (
            format!("select r, if(k is null, 0, r) from (select k, {rank} r from t) s"),
            Grade::ChangesRows,
        ),
    ] {
        assert_eq!(fix(Spark, SaltNulls, &query).unwrap().grade, grade, "{query}");
    }
}

#[test]
fn a_top_n_gets_a_first_phase_in_the_style_of_its_file() {
    let before = "\
select id from (
    select id, row_number() over (partition by k order by t desc) as rn
    from clicks -- all of them
) r where rn < 4";
    let after = "\
select id from (
    select id,
           row_number() over (partition by unskew_key1 order by unskew_key2 desc) as rn
    from (
        -- rank within salted parts first, so that few rows of a hot key meet
        select id, row_number() over (
                   partition by k,
                                pmod(hash(cast(id as string), t), 8)
                   order by t desc) as unskew_rank,
               k as unskew_key1,
               t as unskew_key2
        from clicks
    ) unskew_top
    where unskew_rank <= 3 -- all of them
) r where rn < 4";
    assert_eq!(fix(Spark, TwoPhaseTopn, before).unwrap().sql, after);
}

#[test]
fn hints_join_the_comment_that_is_there() {
    let hinted = JOIN.replace("SELECT", "SELECT /*+ mapjoin(x) */");
    assert!(fix(MaxCompute, Broadcast, &hinted).unwrap().sql.contains("/*+ mapjoin(x, c) */"));
    let skewed = fix_hot(MaxCompute, SkewjoinHint, &hinted, "7");
    assert!(skewed.contains("/*+ mapjoin(x), SKEWJOIN(o(k)((7))) */"), "{skewed}");
}

#[test]
fn the_size_of_the_small_side_sets_memory_and_shards() {
    let script = Script::parse(JOIN, MaxCompute);
    let sized = |remedy, megabytes: u64| {
        let small_side_bytes = Some(megabytes << 20);
        apply(&script, remedy, &Target { small_side_bytes, ..target(&script) })
    };
    assert!(
        sized(Broadcast, 140).unwrap().sql.starts_with("SET odps.sql.mapjoin.memory.max=1024;\n")
    );
    assert!(sized(Distmapjoin, 4000).unwrap().sql.contains("c(shard_count=11,"));
    assert!(matches!(
        sized(Broadcast, 9000).unwrap_err().reason,
        Refusal::TooLargeToBroadcast { .. }
    ));
}

#[test]
fn a_setting_that_is_off_is_changed_in_place() {
    let text = "set odps.sql.groupby.skewindata = false;\nselect k, sum(v) from t group by k";
    assert_eq!(fix(MaxCompute, GroupbySkewFlag, text).unwrap().sql, text.replace("false", "true"));
}

#[test]
fn greenplum_gets_ddl_for_the_table_as_the_script_spells_it() {
    let read = "select k, count(*) from s.\"Orders\" group by k";
    let ddl = "alter table s.\"Orders\" set distributed by (<even key>); \
               -- `unskew probe --storage --table` finds one";
    assert_eq!(
        fix(Greenplum, ChangeDistributionKey, read),
        Err(Refusal::ChangesTable { statement: ddl.into() })
    );
    let create = fix(
        Greenplum,
        ChangeDistributionKey,
        "create table t as select k from s distributed by (k);",
    );
    assert_eq!(create.unwrap().sql, "create table t as select k from s distributed randomly;");
}

#[test]
fn greenplum_columns_without_an_alias_keep_their_names() {
    let items = "a::text, (a + 1)::int, case when a then 1 end, (select max(b) from u), a + 1";
    let query =
        format!("select t from (select {items}, rank() over (order by a) r from s) t where r = 1");
    let sql = fix(Greenplum, TwoPhaseTopn, &query).unwrap().sql;
    for (name, number) in ["a", "int4", "case", "max", "?column?"].into_iter().zip(1..) {
        assert!(sql.contains(&format!("unskew_column{number} as \"{name}\"")), "{sql}");
    }
}

#[test]
fn hot_values_stay_text() {
    let value = "a'; \\ ${x} */";
    let typed = format!(
        "CREATE TABLE o (id int, k varchar(9)); CREATE TABLE c (name int, k varchar(9));\n{JOIN}"
    );
    assert!(fix_hot(Spark, SaltJoin, &typed, value).contains(r"IN ('a\'\073 \\ \044{x} */')"));
    assert!(fix_hot(Greenplum, SaltJoin, &typed, value).contains(r"IN (E'a''; \\ ${x} */')"));
    assert!(fix_hot(MaxCompute, SkewjoinHint, JOIN, value).contains("/*+ SKEWJOIN(o(k)) */"));
}

#[test]
fn a_split_of_hot_values_is_told_from_one_of_a_placeholder() {
    for engine in [Spark, Greenplum] {
        for (value, remedy, other) in
            [("7", SplitHotKeys, SplitNulls), ("n/a", SplitNulls, SplitHotKeys)]
        {
            let fixed = Script::parse(&fix_hot(engine, remedy, JOIN, value), engine);
            assert!(
                is_applied(&fixed, remedy, 1) && !is_applied(&fixed, other, 1),
                "{}",
                fixed.text()
            );
        }
    }
}

#[test]
fn the_matches_of_a_hot_value_are_found_however_the_join_converts_keys() {
    let split = |engine, types: Option<(&str, &str)>, value: &str| {
        let tables = types.map(|(heavy, light)| {
            format!("CREATE TABLE o (id int, k {heavy}); CREATE TABLE c (name int, k {light});\n")
        });
        let script = Script::parse(&(tables.unwrap_or_default() + JOIN), engine);
        let target = Target { hot_values: vec![vec![Some(value.into())]], ..target(&script) };
        match apply(&script, SplitHotKeys, &target) {
            Ok(rewrite) => Vec::from_iter(rewrite.sql.split_whitespace()).join(" "),
            Err(refused) => format!("{:?}", refused.reason),
        }
    };
    for (engine, types, value, expected) in [
        (Spark, Some(("int", "bigint")), "7", "WHERE c.k = 7) c"),
        (Spark, Some(("string", "bigint")), "007", "WHERE c.k = '007') c"),
        (Spark, Some(("int", "string")), "7", "abs(try_cast(c.k AS double) - 7) <= 1"),
        (Spark, None, "7", "abs(try_cast(c.k AS double) - 7) <= 1"),
        (Spark, None, "web ", "lower(rtrim(cast(c.k AS string))) = lower('web')"),
        (Spark, None, "2024-01-01", "NeedsType"),
        (Spark, Some(("date", "string")), "2024-01-01", "UnsupportedType"),
        (MaxCompute, None, "7", "NeedsType"),
        (MaxCompute, Some(("bigint", "string")), "7", "UnsupportedType"),
        (MaxCompute, Some(("bigint", "bigint")), "7", "/*+ MAPJOIN(c) */"),
        (Greenplum, None, "7", "c.k = '7' OR lower(rtrim(cast(c.k AS text))) = lower('7')"),
        (Greenplum, Some(("int", "bigint")), "7", "WHERE c.k = 7) c"),
    ] {
        let written = split(engine, types, value);
        assert!(written.contains(expected), "{written}");
    }
}

#[test]
fn an_edit_whose_precondition_is_not_shown_is_refused() {
    let top = |items: &str, filter: &str| {
        format!(
            "select * from (select {items} over (partition by k order by t) r from t) s where {filter}"
        )
    };
    let group = |items: &str| format!("select k, {items} from t group by k");
    for (engine, remedy, query, reason) in [
        (Spark, TwoPhaseTopn, top("rank()", "r > 3"), "RankNotBounded"),
        (Spark, TwoPhaseTopn, top("ntile(4)", "r = 1"), "RankNotBounded"),
        (
            Spark,
            TwoPhaseTopn,
            top("count(*) over (partition by k) n, rank()", "r = 1"),
            "OtherWindow",
        ),
        (Spark, AggregateThenBroadcast, top("sum(v)", "true"), "NotWholePartition"),
        (Spark, SplitNulls, top("sum(v) over () n, rank()", "true"), "NoKey"),
        (
            Spark,
            SaltNulls,
            "select rank() over (partition by k order by t) from t".into(),
            "UnnamedColumn",
        ),
        (Spark, TwoPhaseAggregate, group("median(v) m"), "NotDecomposable"),
        (Spark, TwoPhaseAggregate, group("my_udaf(v) m"), "NotDecomposable"),
        (
            Spark,
            TwoPhaseAggregate,
            group("count(distinct a) x, count(distinct b + 1) y"),
            "SeveralDistincts",
        ),
        (Spark, TwoPhaseAggregate, group("sum(v) s") + " with rollup", "Construct"),
        (Greenplum, TwoPhaseAggregate, group("sum(v) / count(*)"), "NeedsType"),
        (Spark, SaltNulls, JOIN.replace(" = ", " <=> "), "NullSafeJoin"),
        (Spark, SaltNulls, JOIN.replace("LEFT ", ""), "NotPreserved"),
        (Spark, SaltNulls, format!("{JOIN} WHERE o.k > 0"), "NullsExcluded"),
        (Spark, SaltJoin, JOIN.replace("LEFT", "FULL"), "PreservedSide"),
        (Spark, SaltJoin, JOIN.replace(" = ", " < "), "NoKey"),
        (Spark, SaltJoin, JOIN.replace("o.k = c.k", "a = b"), "AmbiguousColumn"),
        (Spark, SplitHotKeys, JOIN.into(), "NeedsHotValues"),
        (Spark, SplitHotKeys, format!("{JOIN} WHERE rand() < 0.5"), "Unrepeatable"),
        (Spark, SplitNulls, format!("{JOIN} WHERE rand() < 0.5"), "Unrepeatable"),
        (Spark, SplitNulls, format!("{JOIN} RIGHT JOIN z ON z.k = c.k"), "Construct"),
        (Spark, SaltJoin, format!("{JOIN} strange words"), "NotUnderstood"),
        (
            Spark,
            SaltRepartition,
            "insert into t partition (a) select `x, a from s".into(),
            "NotUnderstood",
        ),
        (Spark, SkewjoinHint, JOIN.into(), "NotInDialect"),
        (Spark, TwoPhaseTopn, JOIN.into(), "WrongOperator"),
    ] {
        let refusal = format!("{:?}", fix(engine, remedy, &query));
        assert!(refusal.starts_with(&format!("Err({reason}")), "{query}: {refusal}");
    }
}

#[test]
fn a_probe_takes_the_heavy_side_with_its_own_ctes_and_filters() {
    let text = "with a as (select * from t), unused as (select 1), o as (select * from a)\n\
        select 1 from o left join c on o.k = c.k and o.flag where o.ds = '1' and c.ds = '2'";
    let script = Script::parse(text, Spark);
    let probe = probe(&script, &target(&script)).unwrap();
    assert!(
        probe.starts_with("WITH a as (select * from t),\no as (select * from a)\nSELECT k,"),
        "{probe}"
    );
    assert!(probe.contains("FROM o\n        WHERE o.ds = '1'\n        GROUP BY o.k\n"), "{probe}");
    assert!(
        probe_table(Spark, Some("t"), &[], &["lower(o.k)".into()], Lang::En)
            .contains("GROUP BY lower(k)")
    );
}

#[test]
fn a_diff_keeps_line_ends_and_marks_a_missing_last_one() {
    let expected =
        "--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n a\r\n-b\n\\ No newline at end of file\n+c\r\n";
    assert_eq!(diff("./q.sql", "a\r\nb", "a\r\nc\r\n"), expected);
    assert_eq!(diff("q.sql", "a", "a"), "");
}

/// Applies every remedy at every operator. Each result must be understood, and the same remedy must
/// find itself applied.
fn assert_edits_settle(text: &str, engine: Engine) -> usize {
    let script = Script::parse(text, engine);
    let operators = (0..script.operators().len()).map(SqlOperatorIndex);
    let mut edits = 0;
    for target in operators.map(|operator| Target { operator, ..Target::default() }) {
        if let Ok(probe) = probe(&script, &target) {
            assert_eq!(Script::parse(&probe, engine).problems(), [0; 0], "{probe}");
        }
        for remedy in RemedyId::ALL {
            let Ok(rewrite) = apply(&script, remedy, &target) else { continue };
            let fixed = Script::parse(&rewrite.sql, engine);
            assert_eq!(fixed.problems().len(), script.problems().len(), "{}", rewrite.sql);
            let line = script.line_of(script.operator(target.operator).span.start);
            assert!(is_applied(&fixed, remedy, line), "{remedy:?}: {}", rewrite.sql);
            edits += 1;
        }
    }
    edits
}

#[test]
fn templates_fit_a_report_and_spell_each_engine_s_sql() {
    let key = ["s.\"O\".a".to_owned(), "f(o.b, 'x.y', 1.5)".to_owned()];
    let template =
        |engine, remedy: RemedyId| remedy.template(&Blanks::new(engine, Some(&key), 8, Lang::En));
    for engine in [MaxCompute, Spark, Greenplum] {
        let available = RemedyId::ALL.into_iter().filter(|id| id.is_available(engine));
        for text in available.filter_map(|remedy| template(engine, remedy)) {
            assert!(text.lines().all(|line| line.len() <= 76), "{text}");
        }
    }
    assert_eq!(template(MaxCompute, Broadcast).unwrap(), "SELECT /*+ MAPJOIN(<small side>) */ ...");
    assert!(template(Greenplum, SaltJoin).unwrap().contains("= coalesce(s.<key>, s.<key>)"));
    let ddl = template(Greenplum, ChangeDistributionKey).unwrap();
    assert!(ddl.contains("BY (a, f(b, 'x.y', 1.5), <unique column>)"), "{ddl}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 300, ..ProptestConfig::default() })]

    #[test]
    fn fixing_fixed_sql_changes_nothing(
        head in "(insert into t partition \\(k\\) )?select (distinct )?(\\*|o\\.\\*|o\\.id|1|o\\.k, 名)",
        call in ", (rank\\(\\) over \\((partition by o\\.k )?order by v\\)|sum\\(v\\) over \\(partition by o\\.k\\)|count\\((distinct )?v\\))( r)?",
        from in " from (o|\\(select \\* from s\\) o)( (left |right |full |left semi )?join c (on o\\.k = c\\.k|using \\(k\\)))?",
        tail in "( -- x\n)?( where a or b)?( group by o\\.k)?( qualify r <= 2)?( order by 1| distribute by k)?",
        engine in prop::sample::select(vec![MaxCompute, Spark, Greenplum]),
    ) {
        let text = [head, call, from.clone(), tail].concat();
        let edits = assert_edits_settle(&text, engine);
        // These joins can always take a broadcast hint, so refusing every edit is a fault.
        let must_edit = from.ends_with("o join c on o.k = c.k") || from.ends_with("left join c on o.k = c.k");
        prop_assert!(edits > 0 || !must_edit || engine == Greenplum, "{}", text);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_edit_of_the_corpus_settles() {
    for (folder, engine) in [("maxcompute", MaxCompute), ("spark", Spark), ("greenplum", Greenplum)]
    {
        let files = walkdir::WalkDir::new(format!("../shared/corpus/{folder}")).into_iter();
        let scripts = files
            .map(|entry| entry.unwrap().into_path())
            .filter(|path| path.ends_with("before.sql"));
        let edits: usize = scripts
            .map(|path| assert_edits_settle(&std::fs::read_to_string(path).unwrap(), engine))
            .sum();
        assert!(edits > 0, "{folder}");
    }
}
