//! The queries that measure stored tables.
//!
//! They print one record a row, as `unskew KIND TABLE FIELD… ;`, with `/` between the items of a
//! list. Names are percent-encoded, so no mode of psql quotes or splits a record.

use crate::Lang;
use crate::profile::Engine;

/// The characters that part fields or items, or that some mode of psql escapes. `%` goes first.
const ENCODED: &str = "% /;|,\"\\<>&\t\n\r";

/// The queries of an engine whose tables have distribution keys.
#[derive(Clone, Copy)]
pub struct StorageQueries(Engine);

impl StorageQueries {
    pub fn of(engine: Engine) -> Option<Self> {
        engine.dialect().features(None).distribution_keys.then_some(Self(engine))
    }

    /// Every table's size by segment.
    pub fn table_sizes(self, lang: Lang) -> String {
        let purpose = lang.pick("The size of every table on every segment. Reads the catalog and file sizes, and no rows.", "统计每张表在各 segment 上的大小。只读取系统表和文件大小，不扫描数据。");
        printed(purpose, include_str!("queries/table_sizes.sql"))
    }

    /// One table's rows by segment, under its own key and under others, among them `joins`.
    pub fn distribution_keys(self, table: &str, joins: &[Vec<String>], lang: Lang) -> String {
        let is_listable = |key: &&Vec<String>| !key.iter().any(|name| name.contains([',', ';']));
        let joins: Vec<_> = joins.iter().filter(is_listable).map(|key| key.join(",")).collect();
        let [table, joins] = [table, &joins.join(";")].map(|text| self.0.dialect().string(text));
        let settings =
            format!("SET LOCAL unskew.target = {table};\nSET LOCAL unskew.joins = {joins};");
        let purpose = lang.pick("How evenly a table's key, and other keys, spread its rows. Scans the table once for each key.", "检查现有分布键和各候选键能否把数据分布均匀。每个键都要全表扫描一次。");
        let no_key = lang.pick("% has no distribution key to change", "% 没有可修改的分布键");
        let hint = lang.pick(
            "Name a stored table that is not replicated. For a view, EXPLAIN shows its tables.",
            "请指定一张非复制的实体表。如果是视图，可用 EXPLAIN 查看它读取哪些表。",
        );
        printed(purpose, include_str!("queries/distribution_keys.sql"))
            .replace("{no_key}", no_key)
            .replace("{hint}", hint)
            .replace("{settings}", &settings)
    }
}

/// The query under a comment that says its purpose. The file's own comments are for those who maintain it.
fn printed(purpose: &str, query: &str) -> String {
    let code = query.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("--"));
    format!("-- {purpose}\n{}", with_record(&code.collect::<String>()))
}

/// Fills in the expression that prints `record`, whose fields chr(31) parts, and items chr(30).
fn with_record(query: &str) -> String {
    let encoded = ENCODED.bytes().fold("record".to_owned(), |inner, byte| {
        format!("replace({inner}, chr({byte}), '%{byte:02X}')")
    });
    query.replace(
        "{record}",
        &format!("concat_ws(' ', 'unskew', translate({encoded}, chr(31) || chr(30), ' /'), ';')"),
    )
}
