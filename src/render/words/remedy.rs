//! What to change, and what that saves.

use super::Words;
use crate::edit::{ChangedRows, Grade, Refusal};
use crate::estimate::{Range, Saving};
use crate::profile::OperatorKind;
use crate::remedy::{Condition, Remedy, RemedyId};
use crate::render::language::tr;
use crate::render::listed::VISIBLE_COST;
use crate::render::rewrite_wording::{changed_rows, refusal};
use crate::render::units::{cost, number};
use crate::report::Fix;

impl Words {
    pub fn grade(self, grade: Grade) -> &'static str {
        match grade {
            Grade::SameRows => self.pick("same rows", "结果不变"),
            Grade::ChangesRows => self.pick("changes rows", "结果会变"),
            Grade::Advice => self.pick("advice", "仅建议"),
        }
    }

    pub fn condition(self, condition: Condition) -> &'static str {
        match condition {
            Condition::HotValueIsNull => self.pick("if the hot value is NULL", "若热点值为 NULL"),
            Condition::OnlyTopRowsKept => {
                self.pick("if a window's rank is filtered to its top rows", "若窗口函数只取 TopN")
            }
            Condition::WholePartitionAggregate => self.pick(
                "if it is a window aggregate without ORDER BY",
                "若为不带 ORDER BY 的窗口聚合",
            ),
            Condition::OtherSideFits => {
                self.pick("if the other side fits in memory", "若另一侧能放入内存")
            }
            Condition::WorkFollowsExpansion => self.pick(
                "if the slow work comes after the rows multiply",
                "若耗时的计算发生在数据膨胀之后",
            ),
            Condition::OperatorIsJoin => self.pick("if the operator is a join", "若该算子为 JOIN"),
            Condition::OperatorIsAggregate => {
                self.pick("if the operator is a GROUP BY", "若该算子为 GROUP BY")
            }
        }
    }

    /// Its idea, when it holds, which rows it changes, and why it cannot be written for the user.
    fn describe(
        self,
        id: RemedyId,
        condition: Option<Condition>,
        changed: Option<&ChangedRows>,
        refused: Option<&Refusal>,
    ) -> String {
        let idea = self.say(id.idea());
        let condition = condition
            .map(|condition| format!("{}{}", self.condition(condition), self.pick(", ", "，")));
        self.clauses([
            Some(condition.unwrap_or_default() + idea),
            self.split_note().filter(|_| id == RemedyId::SplitInput),
            changed.map(|rows| changed_rows(rows, self.lang)),
            refused.map(|why| {
                tr!(
                    self.lang,
                    "no automatic edit: {why}",
                    "无法自动改写：{why}",
                    why = refusal(why, self.lang)
                )
            }),
        ])
    }

    /// Which of this engine's inputs a smaller split does not divide.
    pub(super) fn split_note(self) -> Option<String> {
        self.terms().split_note.map(|note| self.say(note).to_owned())
    }

    fn moves_skew(self, next: OperatorKind) -> String {
        tr!(
            self.lang,
            "by itself this only hands the hot key to the {next} that follows, which then needs a remedy too",
            "单独使用只会把热点键转移给下一步（{next}），还需要再处理那一步",
            next = self.operator(next)
        )
    }

    pub fn remedy_note(self, remedy: &Remedy) -> String {
        let needs_keys = self.pick(
            "the estimate needs the hot values from a probe, without which the whole other side is copied",
            "要达到预估效果，需先用 probe 查出热点值，否则另一侧会整表复制",
        );
        self.clauses([
            Some(self.describe(
                remedy.id,
                remedy.condition,
                remedy.changed_rows.as_ref(),
                remedy.refusal.as_ref(),
            )),
            self.salt_note(remedy.salt.as_ref()),
            remedy.moves_skew_to.map(|next| self.moves_skew(next)),
            remedy.saving.filter(Saving::may_slow).map(|_| self.may_slow()),
            remedy.saving_without_keys.map(|_| needs_keys.to_owned()),
        ])
    }

    /// Those that a short report has no room for.
    pub fn further_remedies(self, remedies: &[&Remedy]) -> String {
        let named = |remedy: &&Remedy| {
            let condition = (remedy.condition.map(|condition| self.condition(condition)))
                .map(|condition| tr!(self.lang, " {condition}", "（{condition}）"));
            let moves = remedy
                .moves_skew_to
                .map(|_| self.pick(" (only moves the skew)", "（只会转移倾斜）"));
            let slows = remedy
                .saving
                .filter(Saving::may_slow)
                .map(|_| self.pick(" (may be slower)", "（可能变慢）"));
            let (condition, moves) =
                (condition.unwrap_or_default(), moves.or(slows).unwrap_or_default());
            Some(format!("{}{condition}{moves}", remedy.id.name()))
        };
        tr!(
            self.lang,
            "also: {names}",
            "其他方案：{names}",
            names = self.clauses(remedies.iter().map(named))
        )
    }

    /// What `fix` did, in one line.
    pub fn fix(self, fix: &Fix) -> String {
        let (name, grade) = (fix.remedy.name(), self.grade(fix.grade));
        if fix.diff.is_empty() && fix.pyspark.is_none() && fix.grade != Grade::Advice {
            return tr!(
                self.lang,
                "the SQL has {name} already; nothing to change",
                "SQL 已应用 {name}，无需修改"
            );
        }
        let expected = fix.saving.zip(fix.wall_s).map(|(saving, wall_s)| {
            let (time, cost) = (self.time_after(&saving, wall_s), self.bill_change(&saving));
            tr!(self.lang, "expected time {time}; {cost}", "预计耗时 {time}；{cost}")
        });
        let note = self.describe(
            fix.remedy,
            fix.condition,
            fix.changed_rows.as_ref(),
            fix.refusal.as_ref(),
        );
        self.clauses([
            Some(tr!(self.lang, "{name} ({grade}): {note}", "{name}（{grade}）：{note}")),
            self.salt_note(fix.salt.as_ref()),
            fix.moves_skew_to.map(|next| self.moves_skew(next)),
            expected,
            fix.saving.filter(Saving::may_slow).map(|_| self.may_slow()),
        ])
    }

    /// `3m29s → 44s (39s to 52s)`, for a query that took `wall_s`.
    pub fn time_after(self, saving: &Saving, wall_s: f64) -> String {
        let Range { low, expected, high } = saving.wall_s;
        let [before, after, least, most] =
            [0.0, expected, high, low].map(|saved| self.duration((wall_s - saved).max(0.0)));
        if least == most && before == after {
            return tr!(self.lang, "still {before}", "仍为 {before}");
        }
        if least == most {
            return format!("{before} → {after}");
        }
        tr!(
            self.lang,
            "{before} → {after} ({least} to {most})",
            "{before} → {after}（{least}～{most}）"
        )
    }

    /// How a cost changes: `3.1 less (2.5 to 3.4)`, `2.8 more`, `about the same (±2.6)`.
    pub fn cost_change(self, saved: Range) -> String {
        let [low, expected, high] =
            [saved.low, saved.expected, saved.high].map(|it| cost(it.abs()));
        if saved.low.abs().max(saved.high.abs()) < VISIBLE_COST {
            tr!(self.lang, "the same", "不变")
        } else if saved.low > 0.0 {
            tr!(self.lang, "{expected} less ({low} to {high})", "减少 {expected}（{low}～{high}）")
        } else if saved.high < 0.0 {
            tr!(self.lang, "{expected} more ({high} to {low})", "增加 {expected}（{high}～{low}）")
        } else {
            let most = number(saved.high.max(-saved.low));
            tr!(self.lang, "about the same (±{most})", "基本不变（±{most}）")
        }
    }

    /// What a remedy does to the bill: `held CoreMin: 3.1 less (2.5 to 3.4)`.
    pub fn bill_change(self, saving: &Saving) -> String {
        let unit = self.billed_unit(saving.held_core_min.is_some());
        let change = self.cost_change(saving.billed_core_min());
        tr!(self.lang, "{unit}: {change}", "{unit}：{change}")
    }

    /// What it does to the memory that tasks use, where that is paid for and clearly changes.
    pub fn memory_change(self, saving: &Saving) -> Option<String> {
        let is_clear = |saved: &Range| saved.low > 0.0 || saved.high < 0.0;
        let saved =
            saving.gb_min.filter(|saved| saving.held_core_min.is_none() && is_clear(saved))?;
        Some(tr!(
            self.lang,
            "GB-minutes: {change}",
            "GB·分钟：{change}",
            change = self.cost_change(saved)
        ))
    }

    fn may_slow(self) -> String {
        tr!(self.lang, "it may make the query slower", "可能反而使查询变慢")
    }
}
