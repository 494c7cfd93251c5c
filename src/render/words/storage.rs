//! A table's distribution key: why it is uneven, and which would be better.

use super::Words;
use crate::diagnose::Cause;
use crate::render::Lang;
use crate::render::language::tr;
use crate::render::text::Problem;
use crate::render::units::percent;
use crate::report::{CandidateKey, Finding, KeyAdvice, KeyFlaw};

/// More keys than this are in the JSON.
const OTHER_KEYS_SHOWN: usize = 4;

impl Words {
    pub(super) fn key_advice(self, advice: &KeyAdvice) -> Vec<String> {
        let lang = self.lang;
        let indexes: Vec<_> = advice.unique_indexes.iter().map(|index| listed(index)).collect();
        let is_other = |key: &&CandidateKey| Some(*key) != advice.recommended.as_ref();
        let others: Vec<_> = (advice.candidates.iter().filter(is_other).take(OTHER_KEYS_SHOWN))
            .map(|key| format!("{} {:.2}×", listed(&key.columns), key.max_over_mean))
            .collect();
        let (comma, changes) = (self.pick(", ", "、"), advice.script(self.lang).is_some());
        let sentences = [
            Some(self.flaw(advice)),
            (!indexes.is_empty()).then(|| tr!(lang,
                "a key must lie within each unique index, which also rules out a random distribution: {indexes}",
                "分布键必须包含在每个唯一索引中，因此也不能随机分布：{indexes}",
                indexes = indexes.join(comma))),
            Some(self.recommendation(advice)),
            (!others.is_empty()).then(|| tr!(lang,
                "other keys measured: {keys}", "其他实测的键：{keys}", keys = others.join(comma))),
            (changes && advice.present_is_joined && !advice.keeps_key()).then(|| tr!(lang,
                "the SQL joins on the present key; that join will need a motion, which can gather the same rows on one segment again",
                "SQL 按现有分布键关联；更改后该关联需要 Motion，这些行可能再次集中到一个 segment")),
            changes.then(|| tr!(lang,
                "the change locks the table against reads and writes while it is rewritten, and needs room for a second copy",
                "更改会重写整张表，期间无法读写，还需要一倍的额外空间")),
        ];
        sentences.into_iter().flatten().collect()
    }

    fn flaw(self, advice: &KeyAdvice) -> String {
        let (lang, key) = (self.lang, listed(&advice.present));
        match advice.flaw {
            KeyFlaw::Nulls { share } => tr!(
                lang,
                "the distribution key {key} is NULL in {share} of the rows, and all of those lie on one segment",
                "分布键 {key} 在 {share} 的行中为 NULL，这些行都在同一个 segment 上",
                share = percent(share)
            ),
            KeyFlaw::HotValue { share } => tr!(
                lang,
                "one value of the distribution key {key} has {share} of the rows",
                "分布键 {key} 的一个值占了 {share} 的行",
                share = percent(share)
            ),
            KeyFlaw::FewValues { values } => tr!(
                lang,
                "the distribution key {key} has too few values to fill the segments evenly: {values}",
                "分布键 {key} 只有 {values} 个不同的值，不足以均匀分布",
                values = self.count(values as f64)
            ),
            KeyFlaw::SeveralValues => tr!(
                lang,
                "no single value of the distribution key {key} explains this, so several common ones probably share a segment",
                "分布键 {key} 没有哪一个值能单独造成这种倾斜，很可能是几个常见值落在了同一个 segment 上"
            ),
            KeyFlaw::Misplaced if advice.keeps_key() => tr!(
                lang,
                "the distribution key {key} is even, but the rows are not where it would put them today",
                "分布键 {key} 本身是均匀的，但现有的行并未按它存放"
            ),
            KeyFlaw::Misplaced => tr!(
                lang,
                "the table is distributed randomly, but its rows lie unevenly, as after a change of key without REORGANIZE",
                "该表为随机分布，但现有的行并不均匀，例如更改分布方式时没有加 REORGANIZE"
            ),
        }
    }

    fn recommendation(self, advice: &KeyAdvice) -> String {
        let lang = self.lang;
        match &advice.recommended {
            _ if advice.keeps_key() => {
                tr!(
                    lang,
                    "keep the key, and reorganize the table",
                    "建议保留分布键，用 REORGANIZE 重新分布数据"
                )
            }
            Some(best) => {
                let (key, times) = (listed(&best.columns), best.max_over_mean);
                self.clauses([
                    Some(tr!(lang,
                        "distribute by {key}: measured on all rows, its fullest segment has {times:.2}× the mean",
                        "建议按 {key} 分布：按全部数据实测，数据最多的 segment 是平均值的 {times:.2} 倍")),
                    best.is_joined.then(|| tr!(lang, "the SQL joins on it", "SQL 也按它关联")),
                ])
            }
            None if advice.unique_indexes.is_empty() => tr!(
                lang,
                "no key that was measured is even, so distribute randomly; joins will then need a motion",
                "实测的键都不均匀，建议随机分布；此后关联都需要 Motion"
            ),
            None => tr!(
                lang,
                "no even key was found that the unique indexes allow; one of them has to change first",
                "没有找到唯一索引允许的均匀分布键，需要先调整唯一索引"
            ),
        }
    }

    /// The command that measures keys for an uneven table, unless that is done.
    pub(super) fn key_probe(self, finding: &Finding) -> Option<String> {
        let [table] = finding.place.tables.as_slice() else { return None };
        let engine = self.engine.name();
        let table = shlex::try_quote(table).ok()?;
        (finding.cause == Cause::StorageSkew && finding.distribution.is_none())
            .then(|| format!("unskew probe --engine {engine} --storage --table {table}"))
    }
}

fn listed(columns: &[String]) -> String {
    format!("({})", columns.join(", "))
}

/// What goes with a storage probe: what to do with it.
pub fn storage_probe(lang: Lang) -> String {
    tr!(
        lang,
        "Run this with psql, and pass its output to `unskew analyze`.",
        "用 psql 运行该查询，再把输出传给 `unskew analyze`。"
    )
}

/// Why an engine has no storage probe.
pub fn no_storage_probe(lang: Lang) -> Problem {
    Problem {
        message: tr!(
            lang,
            "this engine's tables have no distribution keys",
            "该引擎的表没有分布键"
        ),
        help: Some(tr!(
            lang,
            "--storage is for --engine greenplum",
            "--storage 仅适用于 --engine greenplum"
        )),
    }
}
