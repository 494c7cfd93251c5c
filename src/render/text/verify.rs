//! What `verify` says beside its query, or in its place.

use super::Problem;
use crate::render::language::tr;
use crate::render::rewrite_wording::past_limit;
use crate::render::{Lang, Words};
use crate::report::{Caution, Edition, Verification, VerifyError};

/// How to read the query's result, and a line for each caution. `files` names the two scripts.
pub fn verification(verification: &Verification, files: [&str; 2], lang: Lang) -> String {
    let mut lines = vec![tr!(
        lang,
        "Run this. It writes nothing, and its verdict is `same` if the row counts and checksums agree.",
        "运行该查询。它不会写入任何数据；行数和校验和都一致时，verdict 为 `same`。"
    )];
    lines.extend(verification.cautions.iter().map(|own| caution(own, files, lang)));
    lines.join("\n")
}

fn file([before, after]: [&str; 2], edition: Edition) -> &str {
    match edition {
        Edition::Before => before,
        Edition::After => after,
    }
}

fn caution(caution: &Caution, files: [&str; 2], lang: Lang) -> String {
    match caution {
        &Caution::Inferred(engine) => tr!(
            lang,
            "note: the SQL looks like {engine}'s; --engine chooses another dialect",
            "提示：该 SQL 看起来属于 {engine}；可用 --engine 指定其他方言",
            engine = Words { lang, engine }.engine_name()
        ),
        Caution::NothingDiffers => tr!(
            lang,
            "warning: no query differs between the two scripts, so each is compared with itself",
            "警告：两个脚本的查询完全相同，因此只是与自身比较"
        ),
        Caution::SharedSession => tr!(
            lang,
            "warning: the scripts' USE or SET lines differ. Both sides run under the same ones, so their effect is not compared",
            "警告：两个脚本的 USE 或 SET 语句不同。两侧在相同的设置下运行，因此不会比较这些语句的影响"
        ),
        Caution::NotCompared(edition, line) => tr!(
            lang,
            "warning: {file}:{line} differs outside a query, which is not compared",
            "警告：{file}:{line} 在查询之外有差异，这部分不在比较范围内",
            file = file(files, *edition)
        ),
        Caution::Unrepeatable(edition, line, what) => tr!(
            lang,
            "warning: {what} at {file}:{line} can give other rows in each run, by chance or where rows tie, so `different` may not be the edit's fault",
            "警告：{file}:{line} 的 {what} 可能因随机性或排序并列而每次结果不同，因此 `different` 不一定是改写造成的",
            file = file(files, *edition)
        ),
        Caution::Rounded => tr!(
            lang,
            "note: floating-point columns are compared to nine significant digits",
            "提示：浮点列按九位有效数字比较"
        ),
        Caution::Model => tr!(
            lang,
            "note: the query has the model's Jinja. Save it as verify.sql and run `dbt show --inline \"$(cat verify.sql)\"`. It compares full refreshes, so what is under is_incremental() is left out",
            "提示：该查询保留了模型的 Jinja。请保存为 verify.sql，再运行 `dbt show --inline \"$(cat verify.sql)\"`。比较的是全量刷新的结果，不含 is_incremental() 下的部分"
        ),
        Caution::Unrounded => tr!(
            lang,
            "warning: a sum of doubles can differ in its last digits from run to run. If the result has one, pass --engine and --schema to have it rounded",
            "警告：浮点数求和的末几位可能每次运行都不同。如果结果中有这样的列，请指定 --engine 和 --schema，以便舍入后再比较"
        ),
    }
}

/// Why there is no query. `files` names the two scripts.
pub fn verify_error(error: &VerifyError, files: [&str; 2], lang: Lang) -> Problem {
    let choose = tr!(lang, "--at LINE compares one statement", "可用 --at 行号 只比较一条语句");
    let engine = tr!(lang, "name the dialect with --engine", "请用 --engine 指定方言");
    let (edition, message, help) = match *error {
        VerifyError::NoQuery(edition) => {
            (edition, tr!(lang, "{error}", "没有 SELECT、INSERT 或 CREATE TABLE AS 语句"), None)
        }
        VerifyError::NoQueryAt(line) => {
            let message =
                tr!(lang, "{error}", "第 {line} 行不属于 SELECT、INSERT 或 CREATE TABLE AS 语句");
            (Edition::Before, message, None)
        }
        VerifyError::NotUnderstood(edition, line) => {
            (edition, tr!(lang, "{error}", "无法解析第 {line} 行"), None)
        }
        VerifyError::PastLimit(edition, line, limit) => {
            let why = past_limit(limit, lang);
            (edition, tr!(lang, "{error}: {why}", "第 {line} 行超出限制：{why}"), None)
        }
        VerifyError::Unpaired(edition, line) => (
            edition,
            tr!(lang, "{error}", "第 {line} 行的语句在另一个脚本中没有对应的语句"),
            Some(choose),
        ),
        VerifyError::Writes(edition, line) => (
            edition,
            tr!(lang, "{error}", "该查询在第 {line} 行会修改数据，不能仅为比较而运行"),
            None,
        ),
        VerifyError::SessionChanges(edition, line) => (
            edition,
            tr!(lang, "{error}", "第 {line} 行在待比较的语句之间切换了数据库或设置"),
            Some(choose),
        ),
        VerifyError::NeedsEngine => {
            let message = tr!(lang, "{error}", "从文本中既看不出引擎，也无法确定两侧的列数相同");
            return Problem { message, help: Some(engine) };
        }
    };
    Problem { message: format!("{}: {message}", file(files, edition)), help }
}
