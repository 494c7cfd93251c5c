//! Which operator, and where in the SQL.

use super::next_step::link_option;
use super::{Words, plural};
use crate::diagnose::{Ambiguity, Basis, Cause};
use crate::profile::OperatorKind;
use crate::render::language::tr;
use crate::report::{Candidate, Finding, Place, Report, Risk};

/// The places that one sentence can list and still be read.
const MOST_CANDIDATES: usize = 6;

impl Words {
    /// `window on phone`, `scan of orders`.
    pub fn operation(self, place: &Place) -> Option<String> {
        let operator = place.kind().map(|kind| self.operator(kind));
        let tables = place.tables.join(", ");
        Some(match (operator, place.key.as_ref().map(|key| key.join(", "))) {
            (Some(operator), Some(key)) => {
                tr!(self.lang, "{operator} on {key}", "{operator}（键 {key}）")
            }
            (None, Some(key)) => tr!(self.lang, "shuffle on {key}", "Shuffle（键 {key}）"),
            (Some(_), None) if place.kind() == Some(OperatorKind::Scan) && !tables.is_empty() => {
                tr!(self.lang, "scan of {tables}", "扫描 {tables}")
            }
            (operator, None) => operator?.to_owned(),
        })
    }

    /// The operator and its fault in one line, for where the SQL is not shown.
    pub fn blame(self, finding: &Finding) -> Option<String> {
        let unknown = match finding.cause {
            Cause::RowExplosion => self.operator(OperatorKind::Expand),
            _ => self.pick("the shuffle key", "Shuffle 键"),
        };
        let operation = self.operation(&finding.place).unwrap_or_else(|| unknown.to_owned());
        let note = self.key_note(finding);
        finding
            .cause
            .is_skew()
            .then(|| tr!(self.lang, "{operation}: {note}", "{operation}：{note}"))
    }

    /// The name of the file that holds a place.
    pub fn file_of<'a>(self, report: &'a Report, place: &'a Place) -> &'a str {
        place.view().map(|view| view.file.as_str()).or(report.files.sql.as_deref()).unwrap_or("SQL")
    }

    /// How far the place in the SQL can be trusted, or what would give one.
    pub fn link_note(self, report: &Report, finding: &Finding) -> Option<String> {
        let place = &finding.place;
        if !place.candidates.is_empty() {
            return Some(self.how_to_link(place));
        }
        if let Some(view) = place.view() {
            return Some(tr!(
                self.lang,
                "the operator is inside a view in {file}; an edit there reaches every query that reads the view",
                "该算子位于 {file} 的视图内；修改它会影响所有读取该视图的查询",
                file = view.file
            ));
        }
        let note = match place.operator.as_ref().and_then(|operator| operator.basis) {
            Some(Basis::Shape) => self.pick(
                "the line is inferred from the stage's place in the graph",
                "行号是根据 DAG 中的位置推断的",
            ),
            None if report.files.sql.is_none()
                && !report.queries.iter().any(|it| it.has_sql && it.id == place.query)
                && !place.origin.is_program
                && place.elsewhere.is_none()
                && (finding.cause.is_keyed() || finding.cause == Cause::SinglePartition) =>
            {
                match place.key {
                    Some(_) => self.pick(
                        "--sql would add the line and a ready edit",
                        "加上 --sql 可定位到 SQL 的行，并给出改写",
                    ),
                    None => self.pick(
                        "--sql would add the operator, its key and line, and a ready edit",
                        "加上 --sql 可定位到算子、键和 SQL 的行，并给出改写",
                    ),
                }
            }
            _ => return None,
        };
        Some(note.to_owned())
    }

    /// The `--link` that gives a stage its place in the SQL.
    pub fn how_to_link(self, place: &Place) -> String {
        if let Some(elsewhere) = &place.elsewhere {
            return self.elsewhere(&place.stage, elsewhere);
        }
        let Some(first) = place.candidates.first() else {
            let link = link_option(&place.stage_ref(), self.pick("LINE", "行号"));
            return tr!(self.lang, "name its line with {link}", "请用 {link} 指定所在行");
        };
        let listed = place.candidates.iter().take(MOST_CANDIDATES);
        let places = self.clauses(listed.map(|candidate| Some(self.candidate(candidate))));
        let own = place.candidates.iter().find(|candidate| candidate.file.is_none());
        let Some(own) = own.filter(|_| first.kind != OperatorKind::Expand) else {
            return tr!(self.lang, "these places fit: {places}", "可能的位置：{places}");
        };
        let (link, stage) =
            (link_option(&place.stage_ref(), &own.line.to_string()), self.stage(&place.stage));
        match place.ambiguity {
            Some(Ambiguity::MergedJoins) => tr!(
                self.lang,
                "the stage runs these joins at once, on one key: {places}. Choose the one to edit with {link}",
                "{stage} 按同一个键同时执行这些 JOIN：{places}。请用 {link} 选择要改写的一处"
            ),
            Some(Ambiguity::OtherTables) => tr!(
                self.lang,
                "this may be the place: {places}. But the stage's tables differ, so it may be inside a view. Pass the view with another --sql, or settle it with {link}",
                "可能的位置：{places}。但 {stage} 读取的表对不上，算子也可能在视图内。请再加一个 --sql 传入视图，或用 {link} 指定"
            ),
            Some(Ambiguity::NoPlan) => tr!(
                self.lang,
                "more than one place fits: {places}. Settle it with {link}, or with the job's EXPLAIN as --plan",
                "SQL 中有多处都对得上：{places}。请用 {link} 指定，或用 --plan 传入该作业的 EXPLAIN"
            ),
            None => tr!(
                self.lang,
                "more than one place fits: {places}. Settle it with {link}",
                "SQL 中有多处都对得上：{places}。请用 {link} 指定"
            ),
        }
    }

    fn candidate(self, candidate: &Candidate) -> String {
        let (operator, line) = (self.operator(candidate.kind), candidate.line);
        let file = candidate.file.as_ref().map(|file| format!("{file} ")).unwrap_or_default();
        let place =
            tr!(self.lang, "{file}line {line}, {operator}", "{file}第 {line} 行，{operator}");
        match candidate.key.join(", ") {
            key if key.is_empty() => place,
            key => tr!(self.lang, "{place} ({key})", "{place}（{key}）"),
        }
    }

    pub fn risk(self, risk: &Risk) -> String {
        let (stage, operation) =
            (self.stage(&risk.place.stage), self.operation(&risk.place).unwrap_or_default());
        match risk.place.key {
            Some(_) => tr!(
                self.lang,
                "{stage}: {operation}; nothing protects it from a hot value",
                "{stage}：{operation}；一旦出现热点值就会倾斜"
            ),
            None => tr!(
                self.lang,
                "{stage}: {operation} with no key; all rows go to one place",
                "{stage}：{operation}；没有 Shuffle 键，数据全部汇到一处"
            ),
        }
    }

    pub fn protected(self, risk: &Risk) -> String {
        let (stage, operation) =
            (self.stage(&risk.place.stage), self.operation(&risk.place).unwrap_or_default());
        tr!(
            self.lang,
            "{stage}: {operation}; senders reduce each key first, so a hot value does no harm",
            "{stage}：{operation}；Shuffle 前已预聚合，不怕热点值"
        )
    }

    /// For lists that were cut short.
    pub fn more(self, count: usize, format: &str) -> String {
        let (s, count) = (plural(count as u32), self.exact(count as u64));
        tr!(
            self.lang,
            "and {count} other{s}; --format {format} has them all",
            "另有 {count} 项；完整列表见 --format {format}"
        )
    }
}
