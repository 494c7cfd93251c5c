//! Edits of joins, hints and settings. That they keep the rows is shown in `e2e/`.

use crate::common::*;

const JOIN: &str = "SELECT o.id, c.name FROM o JOIN c ON c.k = o.k";

/// The script after an edit at its last line, or the refusal.
fn fix_with(engine: &str, remedy: &str, sql: &str, hot: &[&str]) -> Result<String, String> {
    let folder = Scratch::new();
    let (path, line) = (folder.file("job.sql", sql), sql.lines().count().to_string());
    let rows: String = hot.iter().map(|value| format!("{value},9000000\n")).collect();
    let keys = folder.file("keys.csv", format!("k,row_count\n{rows}901,9\n902,9\n903,9\n904,9\n"));
    let mut args = vec!["fix", "--sql", &path, "--engine", engine, "--at", &line];
    args.extend(["--remedy", remedy, "--format", "json"]);
    if !hot.is_empty() {
        args.extend(["--keys", &keys]);
    }
    let ran = unskew(&args);
    match serde_json::from_str::<serde_json::Value>(&ran.stdout) {
        Ok(fix) if ran.code == 0 => Ok(fix["sql"].as_str().unwrap().to_owned()),
        _ => Err(ran.stderr),
    }
}

fn fix(engine: &str, remedy: &str, sql: &str) -> Result<String, String> {
    fix_with(engine, remedy, sql, &[])
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[test]
fn a_hot_value_that_a_join_may_convert_copies_the_whole_light_side() {
    for (engine, value) in [("greenplum", "0.1"), ("spark", "true"), ("spark", "2024-01-01")] {
        let sql = fix_with(engine, "salt_join", JOIN, &[value]).unwrap();
        assert!(!sql.contains("CASE"), "{sql}");
        assert_has(&sql, "-- Each row gets every salt");
    }
}

#[test]
fn integers_and_words_are_tested_in_every_spelling_unless_the_types_agree() {
    let salted = |sql: &str, value| fix_with("spark", "salt_join", sql, &[value]).unwrap();
    assert_has(&salted(JOIN, "7"), "OR cast(c.k AS string) RLIKE '[^0-9]|^0.'");
    assert_has(&salted(JOIN, "Web"), "lower(cast(c.k AS string)) IN ('web')");
    let typed = |key| {
        format!("CREATE TABLE o (id int, k {key}); CREATE TABLE c (name int, k string);\n{JOIN}")
    };
    assert_has(&salted(&typed("string"), "北京"), "cast(c.k AS string) IN ('北京')");
    assert_has(&salted(&typed("string COLLATE UNICODE_CI"), "é"), "-- Each row gets every salt");
}

#[test]
fn the_salt_column_never_shows() {
    let with = |items| JOIN.replace("o.id, c.name", items);
    for items in ["o.id, c.`(k|ds)?+.+`", "o.id, `(k)?+.+`", "o.id, ${columns}"] {
        assert!(fix("maxcompute", "salt_join", &with(items)).is_err(), "{items}");
    }
    let except = fix("maxcompute", "salt_join", &with("o.id, c.* EXCEPT (k)")).unwrap();
    assert_has(&except, "c.* EXCEPT (k, unskew_salt)");
    let grouped = with("c.*, max(o.id) m") + " GROUP BY c.k, c.name";
    assert_has(&fix("spark", "salt_join", &grouped).unwrap_err(), "c.*");
}

#[test]
fn joins_on_one_key_get_one_salt() {
    let sql =
        "SELECT o.id FROM o JOIN a ON a.k = o.k JOIN z ON z.j = o.j\nLEFT JOIN b ON b.k = o.k";
    let salted = fix("spark", "salt_join", sql).unwrap();
    assert_has(&salted, "o.unskew_row_salt = a.unskew_salt");
    assert_has(&salted, "o.unskew_row_salt = b.unskew_salt");
    assert!(!salted.contains("z.unskew_salt"), "{salted}");
    let outer = "SELECT o.id FROM o LEFT JOIN a ON a.k = o.k\nLEFT JOIN b ON b.k = o.k";
    let spread = fix("spark", "salt_nulls", outer).unwrap();
    assert_eq!(spread.matches("o.unskew_row_salt = CASE").count(), 2, "{spread}");
}

#[test]
fn a_merged_column_keeps_its_type() {
    let sql = "SELECT k, o.id FROM o JOIN a USING (k)\nJOIN b USING (k)";
    assert_has(&fix("spark", "salt_join", sql).unwrap(), "SELECT o.k, o.id");
    let unified = "SELECT coalesce(coalesce(o.k, a.k), b.k) AS k, o.id";
    assert_has(&fix("greenplum", "salt_join", sql).unwrap(), unified);
}

#[test]
fn a_maxcompute_setting_goes_before_the_ddl_of_a_script() {
    let (set, ddl) = ("SET odps.sql.type.system.odps2=true;\n", "CREATE TABLE t (k BIGINT);\n");
    let group = "SELECT k, COUNT(1) n FROM s GROUP BY k;";
    for rest in [
        format!("{ddl}@a := SELECT k FROM u;\n@b := {group}"),
        format!("{ddl}{group}"),
        format!("DROP TABLE t;\n{ddl}@b := {group}"),
    ] {
        let flagged = fix("maxcompute", "groupby_skew_flag", &format!("{set}{rest}")).unwrap();
        assert_eq!(flagged, format!("{set}SET odps.sql.groupby.skewindata=true;\n{rest}"));
    }
}

#[test]
fn skewjoin_names_only_values_that_its_grammar_takes() {
    for (hot, hint) in [
        (&["-1", "0"][..], "SKEWJOIN(o(k)) "),
        (&["1.5"], "SKEWJOIN(o(k)) "),
        (&["web"], "SKEWJOIN(o(k)((\"web\"))) "),
    ] {
        assert_has(&fix_with("maxcompute", "skewjoin_hint", JOIN, hot).unwrap(), hint);
    }
}

#[test]
fn hints_that_exclude_each_other_are_refused() {
    for (hint, remedy) in [
        ("SKEWJOIN(o)", "broadcast"),
        ("SKEWJOIN(c(k))", "broadcast"),
        ("SKEWJOIN(o(k))", "distmapjoin"),
    ] {
        let sql = format!("SELECT /*+ {hint} */ o.id, c.name FROM o LEFT JOIN c ON c.k = o.k");
        assert_has(&fix("maxcompute", remedy, &sql).unwrap_err(), hint);
        assert!(!fix("maxcompute", "split_nulls", &sql).unwrap().contains("MAPJOIN"));
    }
}

#[test]
fn splits_only_get_smaller() {
    let split = |engine, name, size| {
        fix(engine, "split_input", &format!("set {name}={size};\nselect k from t group by k"))
    };
    let spark = |size| split("spark", "spark.sql.files.maxPartitionBytes", size);
    for (before, after) in [("8m", "=2m;"), ("16777216", "=4m;"), ("1G", "=32m;")] {
        assert_has(&spark(before).unwrap(), after);
    }
    assert_has(&spark("512k").unwrap_err(), "512k");
    assert_has(&spark("${size}").unwrap_err(), "${size}");
    let older = split("maxcompute", "odps.sql.mapper.split.size", "16").unwrap();
    assert!(older.starts_with("set odps.sql.mapper.split.size=4;\nselect"), "{older}");
}

#[test]
fn the_memory_for_a_map_join_is_only_raised() {
    let folder = Scratch::new();
    for (before, after) in [(4096, 4096), (8192, 8192), (1024, 4096)] {
        let set = |mb| format!("SET odps.sql.mapjoin.memory.max={mb};\n");
        let query = "INSERT OVERWRITE TABLE dwd_order_shop PARTITION (ds = '1')\n\
            SELECT o.order_id, s.shop_name FROM orders o JOIN shops s ON s.shop_id = o.shop_id;";
        let sql = folder.file("job.sql", set(before) + query);
        let profile = "tests/data/settings/join-600mb.detail.json";
        let fix = json(&["fix", profile, "--sql", &sql, "--remedy", "broadcast"]);
        assert_has(fix["sql"].as_str().unwrap(), &set(after));
        assert_has(fix["sql"].as_str().unwrap(), "MAPJOIN(s)");
    }
}

#[test]
fn ddl_is_named_but_never_put_into_the_job() {
    for (remedy, sql, statement) in [
        ("broadcast", JOIN, "ALTER TABLE c SET DISTRIBUTED REPLICATED"),
        ("change_distribution_key", JOIN, "ALTER TABLE o SET DISTRIBUTED BY (<even key>)"),
        ("change_distribution_key", "INSERT INTO t SELECT k FROM s GROUP BY k", "ALTER TABLE "),
    ] {
        assert_has(&fix("greenplum", remedy, sql).unwrap_err(), statement);
    }
}
