//! What `fix` and `probe` say beside their SQL, or in its place.

use super::page::Page;
use super::snippet::marked_line;
use crate::render::language::tr;
use crate::render::rewrite_wording::refusal;
use crate::render::{Lang, Words};
use crate::report::{Fix, Refusal, Unsafe, WriteError};

/// Why a command did not do what was asked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    /// What went wrong.
    pub message: String,
    /// What to try next.
    pub help: Option<String>,
}

/// What goes with a diff: its grade and expected saving.
pub fn fix(fix: &Fix, lang: Lang) -> String {
    let (words, mut page) = (Words { lang, engine: fix.engine }, Page::default());
    page.line(0, &words.fix(fix));
    fix.unlinked.iter().for_each(|place| page.line(0, &words.how_to_link(place)));
    if fix.is_dialect_unknown() && !fix.diff.is_empty() {
        page.line(0, words.pick(
            "A task table does not name its engine, so this is plain SQL; --engine writes your dialect.",
            "任务表没有说明引擎，因此这里是通用 SQL；加上 --engine 可生成对应方言。",
        ));
    }
    page.0.trim_end().to_owned()
        + &fix.refused_at.as_deref().map(|at| marked_line(at, lang)).unwrap_or_default()
}

/// What goes with a probe: what to do with it.
pub fn probe(lang: Lang) -> String {
    tr!(
        lang,
        "Run this, save its result, and pass that file with --keys.",
        "运行该查询，把结果存成文件，再用 --keys 传入。"
    )
}

/// Why a fix was not written to the user's file.
pub fn not_written(fix: &Fix, why: Unsafe, lang: Lang) -> Problem {
    let name = fix.remedy.name();
    let (reason, help) = match why {
        Unsafe::Advice => {
            (tr!(lang, "{name} has no automatic edit here", "{name} 在这里无法自动改写"), None)
        }
        Unsafe::ChangesRows => {
            let only = Words { lang, engine: fix.engine }.fix(fix);
            return Problem {
                message: tr!(
                    lang,
                    "no edit here keeps the rows. {only}",
                    "这里没有保持结果不变的改写。{only}"
                ),
                help: Some(tr!(
                    lang,
                    "to accept the changed rows, add --remedy {name}",
                    "如接受结果行的变化，请加上 --remedy {name}"
                )),
            };
        }
        Unsafe::UnknownDialect => (
            tr!(lang, "{why}", "任务表没有说明 SQL 方言"),
            Some(tr!(lang, "give --engine", "请指定 --engine")),
        ),
    };
    Problem { message: tr!(lang, "not written: {reason}", "未写入：{reason}"), help }
}

/// Why `fix` or `probe` has no SQL to give.
pub fn write_error(error: &WriteError, lang: Lang) -> Problem {
    let words = Words::general(lang);
    let see =
        |topic| Some(tr!(lang, "see `unskew explain {topic}`", "见 `unskew explain {topic}`"));
    let (message, help) = match error {
        WriteError::Link(error) => (error.message().text(lang).to_owned(), None),
        WriteError::Stage(error) => (error.message().text(lang).to_owned(), None),
        WriteError::Missing("sql") => (
            tr!(
                lang,
                "this job's SQL is needed: give it with --sql",
                "需要该作业的 SQL：请用 --sql 传入"
            ),
            None,
        ),
        WriteError::Missing(input) => (tr!(lang, "{error}", "缺少 `{input}`"), None),
        WriteError::NoSkew(stage) => (
            match stage {
                Some(stage) => tr!(lang, "{error}", "{stage} 没有数据倾斜"),
                None => tr!(lang, "{error}", "该导出没有数据倾斜"),
            },
            Some(tr!(
                lang,
                "to work on the SQL anyway, leave the profile out and give --engine and --at",
                "如仍要处理该 SQL，请去掉导出文件，并指定 --engine 和 --at"
            )),
        ),
        WriteError::Unlinked(place) => {
            let stage = place.stage_ref();
            let message = tr!(lang, "{error}", "无法确定 {stage} 对应 SQL 的哪一处");
            (message, Some(words.how_to_link(place)))
        }
        WriteError::NoKey(cause) => {
            let name = cause.name();
            (tr!(lang, "{error}", "{name} 没有可统计的键"), see(name))
        }
        WriteError::NoRemedy(cause) => {
            let name = cause.name();
            (tr!(lang, "{error}", "没有适用于此处 {name} 的这类方案"), see(name))
        }
        WriteError::MaySlow(remedy) => (
            tr!(lang, "{error}", "没有哪个方案一定能让该查询变快"),
            Some(tr!(
                lang,
                "`unskew analyze` shows each one's range; to try the best of them, add --remedy {name}",
                "`unskew analyze` 会列出各方案的预估范围；如仍想尝试其中最好的一个，请加上 --remedy {name}",
                name = remedy.name()
            )),
        ),
        &WriteError::NotForEngine(remedy, engine) => {
            let (name, engine) = (remedy.name(), Words { lang, engine }.engine_name());
            (tr!(lang, "{name} is not a remedy for {engine}", "{name} 不适用于 {engine}"), None)
        }
        WriteError::NotUnderstood(at) => {
            let line = marked_line(at, lang);
            (tr!(lang, "{error}{line}", "无法解析该语句{line}"), None)
        }
        WriteError::Refused(remedy, why @ Refusal::ChangesTable { .. }, _) => {
            let (name, why) = (remedy.name(), refusal(why, lang));
            (
                tr!(
                    lang,
                    "{name} is a one-off change to the table, not an edit of this SQL: {why}",
                    "{name} 是对表的一次性变更，不是改写这段 SQL：{why}"
                ),
                see(name),
            )
        }
        WriteError::Refused(remedy, why, at) => {
            let line = at.as_deref().map(|at| marked_line(at, lang)).unwrap_or_default();
            let (name, why) = (remedy.name(), refusal(why, lang));
            (tr!(lang, "{error}: {why}{line}", "{name} 不适用：{why}{line}"), see(name))
        }
        WriteError::ProbeRefused(why, at) => (
            refusal(why, lang) + &at.as_deref().map(|at| marked_line(at, lang)).unwrap_or_default(),
            None,
        ),
    };
    Problem { message, help }
}
