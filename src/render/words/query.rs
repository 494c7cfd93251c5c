//! Which query is meant, where an export has several.

use super::Words;
use crate::profile::Origin;
use crate::render::language::tr;
use crate::report::{Place, QueryReport, Report};

/// The characters of a query's name that fit beside a headline.
const NAME_CHARS: usize = 60;

impl Words {
    /// What its author knows a query by: `"nightly load"`, `writes to orders`, `called at job.py:14`.
    pub fn query_hint(self, query: &QueryReport) -> Option<String> {
        let [_, site, _, table] = self.origin_parts(&query.origin);
        let quoted = |text: &String| self.quoted(&shortened(text));
        let reads = |table: &String| tr!(self.lang, "reads {table}", "读取 {table}");
        // A call without a line, as in `save at NativeMethodAccessorImpl.java:0`, is not the author's.
        let name = query.name.as_ref().filter(|name| !name.ends_with(":0"));
        (query.origin.description.as_ref().map(quoted))
            .or(table)
            .or(site)
            .or_else(|| name.or(query.first_words.as_ref()).map(quoted))
            .or_else(|| query.main_table.as_ref().map(reads))
    }

    /// ` (80% of query 478: writes to orders)`, to end a headline.
    pub(super) fn share_of_query(self, report: &Report, id: &str, share: &str) -> String {
        match report.query(id).and_then(|query| self.query_hint(query)) {
            Some(hint) => tr!(
                self.lang,
                " ({share} of query {id}: {hint})",
                "（占查询 {id} 耗时的 {share}；该查询：{hint}）"
            ),
            None => tr!(self.lang, " ({share} of query {id})", "（占查询 {id} 耗时的 {share}）"),
        }
    }

    /// `Stage 82`, or `Stage 82 of query 512` where there are several.
    pub(super) fn stage_in(self, report: &Report, place: &Place) -> String {
        let (stage, id) = (self.stage(&place.stage), &place.query);
        match report.queries.len() {
            0 | 1 => stage,
            _ => tr!(self.lang, "{stage} of query {id}", "查询 {id} 的 {stage}"),
        }
    }

    /// `the query: "sensor_deltas", called at job.py:14, batch 3, writes to shop.orders`,
    /// less what has been `said`.
    pub(super) fn origin(self, place: &Place, said: &str) -> Option<String> {
        let parts = self.origin_parts(&place.origin).into_iter().flatten();
        let parts =
            Vec::from_iter(parts.filter(|part| !said.contains(part))).join(self.pick(", ", "，"));
        (!parts.is_empty()).then(|| tr!(self.lang, "the query: {parts}", "所在查询：{parts}"))
    }

    fn origin_parts(self, origin: &Origin) -> [Option<String>; 4] {
        let lang = self.lang;
        [
            origin.description.as_deref().map(|name| self.quoted(name)),
            origin.call_site.as_ref().map(|site| tr!(lang, "called at {site}", "调用位置 {site}")),
            origin.batch.map(|batch| tr!(lang, "batch {batch}", "批次 {batch}")),
            origin
                .target_table
                .as_ref()
                .map(|table| tr!(lang, "writes to {table}", "写入 {table}")),
        ]
    }

    fn quoted(self, text: &str) -> String {
        tr!(self.lang, "\"{text}\"", "“{text}”")
    }
}

/// Its first line, cut to [`NAME_CHARS`].
fn shortened(name: &str) -> String {
    let line = name.trim().lines().next().unwrap_or_default();
    match line.char_indices().nth(NAME_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}
