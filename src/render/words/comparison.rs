//! What changed between two runs.

use super::Words;
use crate::render::language::tr;
use crate::render::units::{Unit, factor};
use crate::report::Comparison;
use crate::report::compare::{
    Change, Fate, FindingChange, KnownFrom, Note, Prediction, StagePair, Verdict,
};

impl Words {
    pub fn verdict(self, verdict: Verdict) -> &'static str {
        match verdict {
            Verdict::Improved => self.pick("improved", "有改善"),
            Verdict::Regressed => self.pick("regressed", "变差"),
            Verdict::Unchanged => self.pick("no clear change", "无明显变化"),
        }
    }

    /// The verdict, which for a plan speaks of the skew and not of time.
    pub fn outcome(self, comparison: &Comparison) -> &'static str {
        match comparison.verdict {
            _ if comparison.is_unrelated() => self.pick("not comparable", "无法比较"),
            verdict if !comparison.is_plan_only() => self.verdict(verdict),
            Verdict::Improved => self.pick("the plan looks better", "执行计划有改善"),
            Verdict::Regressed => self.pick("the plan looks worse", "执行计划变差"),
            _ if comparison.findings.is_empty() => {
                self.pick("the earlier run has no skew to look for", "之前的运行没有需要核对的倾斜")
            }
            _ if comparison.is_undecided() => {
                self.pick("the plan cannot tell", "仅凭执行计划无法判断")
            }
            Verdict::Unchanged => self.pick("the plan is still skewed", "执行计划仍有倾斜"),
        }
    }

    /// `3m00s → 16s`.
    pub fn transition(self, change: Change, unit: Unit) -> String {
        match change.before.or(change.after) {
            Some(_) => {
                format!(
                    "{} → {}",
                    self.or_dash(change.before, unit),
                    self.or_dash(change.after, unit)
                )
            }
            None => "-".to_owned(),
        }
    }

    /// `-91%, 11× faster`; for a cost, `less` and `more`. Empty if a side is unknown.
    pub fn difference(self, change: Change, is_time: bool) -> String {
        // A large percentage of next to nothing would read as a change.
        let is_telling =
            |percent: &f64| change.verdict != Some(Verdict::Unchanged) || percent.abs() < 20.0;
        let percent = change
            .percent
            .filter(is_telling)
            .map(|percent| format!("{:+.0}%", percent.round() + 0.0));
        let (better, worse) = match is_time {
            true => (self.pick("faster", "变快"), self.pick("slower", "变慢")),
            false => (self.pick("less", "减少"), self.pick("more", "增加")),
        };
        let scaled = |way: &str, times: f64| {
            tr!(self.lang, "{times} {way}", "{way}（相差 {times}）", times = factor(times))
        };
        let size = match (change.verdict, change.factor.filter(|&factor| factor > 0.0)) {
            (Some(Verdict::Improved), Some(times)) => Some(scaled(better, times)),
            (Some(Verdict::Regressed), Some(times)) => Some(scaled(worse, 1.0 / times)),
            (Some(Verdict::Unchanged), _) if change.before != change.after => {
                Some(self.pick("within noise", "属正常波动").to_owned())
            }
            (Some(Verdict::Unchanged), _) => return self.pick("the same", "相同").to_owned(),
            (verdict, _) => verdict.map(|verdict| self.verdict(verdict).to_owned()),
        };
        percent.into_iter().chain(size).collect::<Vec<_>>().join(self.pick(", ", "，"))
    }

    /// `R3_2`, `Stage 14 before, Stage 12 after`.
    pub fn pair(self, pair: &StagePair) -> String {
        self.in_runs(pair.before.as_deref(), pair.after.as_deref())
    }

    /// A stage by its id in each run that has it. Engines number the stages of every run anew.
    fn in_runs(self, before: Option<&str>, after: Option<&str>) -> String {
        match [before, after].map(|id| id.map(|id| self.stage(id))) {
            [Some(before), Some(after)] if before == after => {
                tr!(self.lang, "{before} of both runs", "两次运行的 {before}")
            }
            [Some(before), Some(after)] => {
                tr!(
                    self.lang,
                    "{before} of the earlier run, now {after}",
                    "之前的 {before}（现为 {after}）"
                )
            }
            [Some(before), None] => {
                tr!(self.lang, "{before} of the earlier run", "之前的 {before}")
            }
            [None, after] => {
                tr!(
                    self.lang,
                    "{after} of the later run",
                    "之后的 {after}",
                    after = after.unwrap_or_default()
                )
            }
        }
    }

    pub fn fate(self, fate: Fate) -> &'static str {
        match fate {
            Fate::Fixed => self.pick("fixed", "已修复"),
            Fate::New => self.pick("new", "新出现"),
            Fate::Remains => self.pick("still there", "仍存在"),
            Fate::BigSideBroadcast => self.pick("big side broadcast", "大表被广播"),
            Fate::Unknown => self.pick("cannot tell", "无法判断"),
            Fate::Rekeyed => self.pick("another key", "已换键"),
            Fate::Reduced => self.pick("fewer rows", "行数减少"),
            Fate::NullsOnly => self.pick("NULL only", "仅处理 NULL"),
            Fate::Salted => self.pick("salted", "已加盐"),
            Fate::Gone => self.pick("gone", "已消失"),
        }
    }

    pub fn finding_change(self, change: &FindingChange) -> String {
        // A plan has no findings of its own.
        let stage =
            self.in_runs(change.before.as_deref(), change.after_index.and(change.after.as_deref()));
        let key = change
            .key
            .as_ref()
            .map(|key| tr!(self.lang, ", on {key}", "，键为 {key}", key = key.join(", ")));
        let lost: Vec<String> = [change.lost_s.before, change.lost_s.after]
            .into_iter()
            .flatten()
            .map(|it| self.duration(it))
            .collect();
        let lost = (!lost.is_empty()).then(|| {
            tr!(self.lang, "; time lost {lost}", "；损失时间 {lost}", lost = lost.join(" → "))
        });
        let (cause, key, lost) =
            (change.cause.name(), key.unwrap_or_default(), lost.unwrap_or_default());
        let finding =
            tr!(self.lang, "{cause} in {stage}{key}{lost}", "{cause}，位于{stage}{key}{lost}");
        match self.planned(change) {
            Some(planned) => tr!(self.lang, "{finding}. {planned}", "{finding}。{planned}"),
            None => finding,
        }
    }

    /// What a plan does with the rows of a finding. `None` between two runs.
    fn planned(self, change: &FindingChange) -> Option<String> {
        let (lang, task) = (self.lang, self.task());
        let stage = self.stage(change.after.as_deref().unwrap_or_default());
        let shuffle = change.after_shuffle.as_ref();
        let key = shuffle.and_then(|it| it.key.as_ref()).filter(|key| !key.is_empty());
        let sent = match key.map(|key| key.join(", ")) {
            Some(key) => tr!(lang, "{stage} gets its rows by {key}", "{stage} 按 {key} 接收数据"),
            None => {
                tr!(lang, "{stage} gets its rows in one {task}", "{stage} 只用一个{task}接收数据")
            }
        };
        let [rows_before, rows] = [change.before_shuffle.as_ref(), shuffle]
            .map(|it| it?.estimated_rows.map(|it| self.count(it)));
        Some(match change.status {
            Fate::New | Fate::Fixed => return None,
            Fate::Remains if change.after_index.is_some() => return None,
            Fate::Remains if shuffle.is_none() => tr!(
                lang,
                "In the new plan, {stage} needs no shuffle for this key, so the table is stored by it and the same rows still share one {task}.",
                "新计划中 {stage} 无需按该键重分布，说明表已按该键存储，这些行仍集中在一个{task}上。"
            ),
            Fate::Remains => tr!(
                lang,
                "In the new plan, {sent}, so the same rows still meet.",
                "新计划中 {sent}，这些行仍会集中到一处。"
            ),
            Fate::BigSideBroadcast => tr!(
                lang,
                "The new plan copies all of these rows{rows} to every {task} of {stage}, and the hot value's matches can still fall to one of them. Broadcast only the small side.",
                "新计划把这些行{rows}全部复制到 {stage} 的每个{task}，而热点值的匹配仍可能集中在一处。应只广播小表。",
                rows = rows
                    .map(|rows| tr!(lang, " (about {rows})", "（约 {rows} 行）"))
                    .unwrap_or_default()
            ),
            Fate::Unknown => tr!(
                lang,
                "The new plan does not show how these rows are spread. Run the query and compare again.",
                "新计划看不出这些行如何分布。请实际运行后再比较。"
            ),
            Fate::Rekeyed => tr!(
                lang,
                "In the new plan, {sent}. That helps only if this key is more even.",
                "新计划中 {sent}。只有新键更均匀时才有效。"
            ),
            Fate::Reduced => tr!(
                lang,
                "In the new plan, {sent}, but fewer of them{rows}. That helps only if the hot rows are the ones left out.",
                "新计划中 {sent}，但行数更少{rows}。只有减少的正是热点行时才有效。",
                rows = (rows_before.zip(rows).filter(|(old, new)| old != new))
                    .map(|(old, new)| tr!(
                        lang,
                        " (estimated {old} → {new})",
                        "（估计 {old} → {new}）"
                    ))
                    .unwrap_or_default()
            ),
            Fate::NullsOnly => tr!(
                lang,
                "In the new plan, {sent}, and only NULL keys are spread or left out. That helps only if the hot value is NULL: run the query from `unskew probe`, and pass its result with --keys.",
                "新计划中 {sent}，只打散或排除了 NULL 键。只有热点值是 NULL 时才有效：请运行 `unskew probe` 给出的查询，并用 --keys 传入结果。"
            ),
            Fate::Salted => tr!(
                lang,
                "In the new plan, {sent}. That spreads the hot rows if the added part varies among them.",
                "新计划中 {sent}。只要新增部分在热点行之间取值不同，这些行就会被打散。"
            ),
            Fate::Gone if shuffle.is_some_and(|it| it.nulls_excluded && !it.pre_aggregated) => tr!(
                lang,
                "In the new plan, {sent}, without the rows whose key is NULL.",
                "新计划中 {sent}，但已排除键为 NULL 的行。"
            ),
            Fate::Gone if shuffle.is_some() => tr!(
                lang,
                "In the new plan, {sent}, but each key is first cut down to a few rows.",
                "新计划中 {sent}，但每个键已预先缩减为少量行。"
            ),
            Fate::Gone => tr!(
                lang,
                "The new plan no longer shuffles these rows that way. If that is because their table is now distributed by this key, the skew has only moved into storage.",
                "新计划不再这样重分布这些行。如果原因是表已改为按该键分布，那么倾斜只是转移到了存储上。"
            ),
        })
    }

    pub fn prediction(self, prediction: &Prediction) -> String {
        let (remedy, saving) = (prediction.remedy.name(), &prediction.saving);
        let known = match prediction.known_from {
            Some(KnownFrom::Plan) => {
                tr!(self.lang, "The later plan has {remedy}.", "之后的执行计划应用了 {remedy}。")
            }
            Some(KnownFrom::Sql) => {
                tr!(self.lang, "The later SQL has {remedy}.", "之后的 SQL 应用了 {remedy}。")
            }
            _ => tr!(self.lang, "You applied {remedy}.", "已应用 {remedy}。"),
        };
        let change = |saved_s: f64| match saved_s < 0.0 {
            true => tr!(self.lang, "{time} slower", "慢 {time}", time = self.duration(-saved_s)),
            false => tr!(self.lang, "{time} faster", "快 {time}", time = self.duration(saved_s)),
        };
        let range = saving.wall_s;
        let [expected, measured] = [range.expected, prediction.saved_s].map(change);
        let [low, high] = [range.low, range.high]
            .map(|it| if range.low < 0.0 { change(it) } else { self.duration(it) });
        let outcome = match prediction.in_range {
            true => self.pick("within the range", "在预测范围内"),
            false => self.pick("outside the range", "超出预测范围"),
        };
        tr!(
            self.lang,
            "{known} It was predicted to make the job {expected} ({low} to {high}). The job was {measured}, which is {outcome}.",
            "{known}预测会{expected}（{low}～{high}），实际{measured}，{outcome}。"
        )
    }

    pub fn note(self, note: &Note) -> String {
        match note {
            Note::DifferentJobs => {
                tr!(
                    self.lang,
                    "these look like different jobs, so neither is called better; if they are one job, add --same-job",
                    "这两次运行看起来不是同一个作业，因此不判断优劣；如果确实是同一个作业，请加上 --same-job"
                )
            }
            Note::InputDiffers { before_rows, after_rows } => tr!(
                self.lang,
                "the runs read different amounts of input: {before} and {after} rows",
                "两次运行的输入量不同：{before} 行与 {after} 行",
                before = self.count(*before_rows),
                after = self.count(*after_rows)
            ),
            Note::Incomplete => tr!(
                self.lang,
                "a run is cut off or partial, so its time may be too low and findings may be missing",
                "其中一次运行的导出不完整，耗时可能偏低，问题也可能遗漏"
            ),
            Note::PlanOnly => tr!(
                self.lang,
                "the later side is a plan that has not run: it shows where rows go, and nothing about time",
                "后者是尚未运行的执行计划：只能看出数据的去向，无法说明耗时"
            ),
            Note::RemedyUnknown => tr!(
                self.lang,
                "the later run does not show which remedy was applied, so no estimate is graded; name it with --remedy, or give the new SQL with --sql-after",
                "看不出之后的运行应用了哪个方案，因此未核对预估；请用 --remedy 指定，或用 --sql-after 传入修改后的 SQL"
            ),
            Note::NotPredicted { remedy } => tr!(
                self.lang,
                "{name} was applied, but the earlier run has no estimate for it",
                "已应用 {name}，但之前的运行没有该方案的预估",
                name = remedy.name()
            ),
            Note::Untimed => tr!(
                self.lang,
                "a run has no times, so the verdict goes by the findings",
                "其中一次运行没有耗时数据，结论依据发现的问题得出"
            ),
        }
    }
}
