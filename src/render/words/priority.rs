//! What to do first, and why.

use super::Words;
use crate::diagnose::Observation;
use crate::edit::{Grade, Refusal};
use crate::remedy::{Remedy, RemedyId};
use crate::render::language::tr;
use crate::render::listed::Listed;
use crate::report::{Finding, Report};

impl Words {
    /// Which of several findings to start with, and why. `None` for fewer than two.
    pub fn first_step(self, report: &Report) -> Option<String> {
        let [first, others @ ..] = report.findings.as_slice() else { return None };
        others.first()?;
        let (lang, stage) = (self.lang, self.stage_in(report, &first.place));
        let all = self.exact((report.findings.len() + report.omitted.findings) as u64);
        let why = self.why_first(report, first);
        let mut line = match first.cause.is_skew() {
            true => tr!(
                lang,
                "Fix {stage} first: of the {all} findings, {why}.",
                "先处理 {stage}：{all} 个问题中，{why}。"
            ),
            false => tr!(
                lang,
                "Look into {stage} first: of the {all} findings, {why}.",
                "先排查 {stage}：{all} 个问题中，{why}。"
            ),
        };
        let waits_longer = |other: &&Finding| {
            other.evidence.waited_s > first.evidence.waited_s
                && other.recoverable_s.is_some_and(|saved_s| Some(saved_s) < first.recoverable_s)
        };
        if let Some(other) = others.iter().find(waits_longer) {
            let other = self.stage_in(report, &other.place);
            line += &tr!(
                lang,
                " {other} waits longer, but fixing it saves less.",
                "{other} 的长尾更长，但解决后省下的时间更少。"
            );
        }
        Some(line)
    }

    /// It follows the order in which a report ranks its findings.
    fn why_first(self, report: &Report, finding: &Finding) -> String {
        let lang = self.lang;
        if let Some(time) = finding.recoverable_s.filter(|&s| s > 0.0).map(|s| self.duration(s)) {
            let listed = Listed::of(report, finding);
            let best = listed.remedies.iter().find(|remedy| remedy.saving.is_some());
            let Some(best) = best else {
                return tr!(
                    lang,
                    "it has the most time to win back, about {time}",
                    "它能省下的时间最多，约 {time}"
                );
            };
            let name = best.id.name();
            let saves = tr!(
                lang,
                "it saves the most, about {time} with {name}",
                "它的收益最大，用 {name} 约可省 {time}"
            );
            return match best.condition.map(|condition| self.condition(condition)) {
                Some(condition) => tr!(lang, "{saves} {condition}", "{saves}（{condition}）"),
                None => saves,
            };
        }
        let wastes_space = |observation: &Observation| {
            matches!(observation, Observation::UnevenStorage { unusable_bytes: Some(_), .. })
        };
        let (evidence, task) = (&finding.evidence, self.task());
        match evidence.lost_s.map(|lost_s| self.duration(lost_s)) {
            Some(time) => {
                tr!(lang, "it loses the most time ({time})", "它损失的时间最多（{time}）")
            }
            None if evidence.observations.iter().any(wastes_space) => {
                tr!(lang, "it wastes the most space", "它浪费的空间最多")
            }
            None if evidence.slowest.size.is_some() => {
                tr!(lang, "it has the most data on one {task}", "它在单个{task}上堆积的数据最多")
            }
            None => tr!(lang, "it is the most uneven", "它倾斜得最严重"),
        }
    }

    /// Why one of the first `most` remedies comes before others that would save more.
    pub fn order_notes(self, report: &Report, finding: &Finding, most: usize) -> Vec<String> {
        let listed = Listed::of(report, finding);
        let (shown, _) = listed.split(most);
        let passed_over = |(at, later): (usize, &&Remedy)| {
            let saves_less = |it: &&&Remedy| {
                it.saving.is_some() && later.expected_s() - it.expected_s() >= listed.least_s
            };
            let earlier = shown[..at].iter().find(saves_less).filter(|_| later.saving.is_some())?;
            Some(((earlier.id.name(), self.why_before(earlier, later)), later.id.name()))
        };
        let pairs: Vec<_> = shown.iter().enumerate().filter_map(passed_over).collect();
        let note = |alike: &[((&str, String), &str)]| {
            let (first, why) = &alike[0].0;
            let names =
                Vec::from_iter(alike.iter().map(|(_, name)| *name)).join(self.pick(" and ", "、"));
            tr!(
                self.lang,
                "{names} would save more, but {first} comes first because {why}",
                "{names} 比 {first} 省时更多，但{why}，所以排在后面"
            )
        };
        pairs.chunk_by(|a, b| a.0 == b.0).map(note).collect()
    }

    /// English names the merit of `earlier`, and Chinese the drawback of `later`.
    fn why_before(self, earlier: &Remedy, later: &Remedy) -> String {
        let lang = self.lang;
        let needs_probe = |remedy: &Remedy| {
            remedy.saving_without_keys.is_some() || remedy.refusal == Some(Refusal::NeedsHotValues)
        };
        let probe = || tr!(lang, "it needs no probe", "要先用 probe 查出热点值");
        let risks_time = later.may_slow() && !earlier.may_slow();
        let [earlier_rank, later_rank] =
            [earlier, later].map(|it| RemedyId::ALL.iter().position(|&id| id == it.id));
        let is_tie = later.condition.is_some() || earlier.saves_about_as_much_as(later);
        match later.condition.filter(|_| later.condition != earlier.condition) {
            _ if risks_time && needs_probe(later) && !needs_probe(earlier) => probe(),
            _ if risks_time => tr!(lang, "it does not risk a slower query", "也可能反而变慢"),
            _ if later.grade == Grade::ChangesRows && earlier.grade == Grade::SameRows => {
                tr!(lang, "it keeps the rows", "会改变查询结果")
            }
            Some(_) if earlier.condition.is_none() => {
                tr!(lang, "it rests on no \"if\"", "有前提条件")
            }
            Some(_) => tr!(lang, "its \"if\" is likelier to hold", "前提更难满足"),
            None if needs_probe(later) && !needs_probe(earlier) => probe(),
            None if later.grade == Grade::Advice && earlier.grade != Grade::Advice => {
                tr!(lang, "it need not be written by hand", "需要手工修改")
            }
            None if is_tie && earlier_rank < later_rank => {
                tr!(lang, "it is the smaller change", "改动更大")
            }
            // Nothing else but an unconfirmed hot value puts a remedy behind one that saves less.
            None => tr!(lang, "it helps whichever value is hot", "热点值尚未经 probe 确认"),
        }
    }

    /// Why fixing a finding would not shorten its query, or why it has no remedy to list.
    pub(super) fn no_saving(self, report: &Report, finding: &Finding) -> Option<String> {
        let (lang, stage) = (self.lang, self.stage_noun());
        let listed = Listed::of(report, finding);
        let has_none_left = listed.remedies.is_empty() && !finding.remedies.is_empty();
        if !listed.is_hidden {
            return has_none_left.then(|| tr!(lang,
                "no remedy is listed, because each is expected to cost as much time as it saves",
                "未列出方案：各方案预计增加的开销都不少于省下的时间"));
        }
        let why =
            match has_none_left && report.stage_of(&finding.place).is_some_and(|it| !it.critical) {
                true => tr!(
                    lang,
                    "it is not on the critical path, and other {stage}s take as long",
                    "它不在关键路径上，其他{stage}同样耗时"
                ),
                false => tr!(lang, "other {stage}s take as long", "其他{stage}同样耗时"),
            };
        Some(match has_none_left {
            true => tr!(
                lang,
                "no remedy is listed, because fixing it alone saves no time: {why}",
                "只解决它省不了时间，因此未列出方案：{why}"
            ),
            false => tr!(lang, "fixing it alone saves no time: {why}", "只解决它省不了时间：{why}"),
        })
    }
}
