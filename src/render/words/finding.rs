//! What happened.

use super::Words;
use crate::diagnose::{Cause, Evidence, Observation};
use crate::profile::OperatorKind;
use crate::render::Lang;
use crate::render::language::tr;
use crate::render::units::percent;
use crate::report::{Finding, Report};
use crate::stats::{Coverage, Measure};

impl Words {
    /// `skew[null_key]`, `not skew[straggler]`.
    pub fn label(self, finding: &Finding) -> String {
        let class = match finding.cause {
            _ if finding.is_undecided() => self.pick("long tail", "长尾"),
            cause if cause.is_skew() => self.pick("skew", "数据倾斜"),
            _ => self.pick("not skew", "非倾斜"),
        };
        format!("{class}[{}]", finding.cause.name())
    }

    /// Which stage, and what it costs.
    pub fn headline(self, report: &Report, finding: &Finding) -> String {
        let Evidence { slow_tasks: slow, tasks, waited_s, .. } = finding.evidence;
        let (stage, all, task) = (self.stage(&finding.place.stage), self.tasks(tasks), self.task());
        let share = finding.query_share.map(percent).map_or_else(String::new, |share| {
            match report.queries.len() > 1 && !finding.spans_queries() {
                true => self.share_of_query(report, &finding.place.query, &share),
                false => tr!(self.lang, " ({share} of the job)", "（占作业耗时的 {share}）"),
            }
        });
        let Some(time) = waited_s.map(|it| self.duration(it)) else {
            return match tasks {
                0 => tr!(
                    self.lang,
                    "{stage} lies unevenly on its segments",
                    "{stage} 在各 segment 上分布不均"
                ),
                _ => tr!(self.lang, "{stage} is uneven across {all}", "{stage} 在 {all}上分布不均"),
            };
        };
        let others =
            finding.repeats.as_ref().map(|it| self.exact(it.stages.saturating_sub(1).into()));
        let (noun, slow) = (self.stage_noun(), self.exact(slow.into()));
        let lone = if self.terms().reserves_cores { task } else { self.pick("process", "进程") };
        match finding.cause {
            Cause::Retries if let Some(others) = &others => tr!(
                self.lang,
                "{stage} and {others} more like it lose {time} to failed attempts{share}",
                "{stage} 及另外 {others} 个同类{noun}因失败重试共损失 {time}{share}"
            ),
            _ if let Some(others) = others.as_ref().filter(|_| tasks == 1) => tr!(
                self.lang,
                "{stage} and {others} more like it run {time} in all, each in one {lone}{share}",
                "{stage} 及另外 {others} 个同类{noun}都只用了一个{lone}，共跑了 {time}{share}"
            ),
            _ if let Some(others) = &others => tr!(
                self.lang,
                "{stage} and {others} more like it wait {time} for their slow {task}s{share}",
                "{stage} 及另外 {others} 个同类{noun}长尾：慢{task}共多跑了 {time}{share}"
            ),
            Cause::Retries => tr!(
                self.lang,
                "{stage} loses {time} to failed attempts{share}",
                "{stage} 因失败重试损失 {time}{share}"
            ),

            _ if tasks == 1 => tr!(
                self.lang,
                "{stage} runs {time} in one {lone}{share}",
                "{stage} 只用了一个{lone}，跑了 {time}{share}"
            ),
            // Quartiles tell neither how many tasks are slow nor how long the job is.
            _ if finding.evidence.detail == Coverage::Quartiles => tr!(
                self.lang,
                "{stage} waits up to {time} for its slowest {task}s",
                "{stage} 长尾：最慢的{task}最多多跑了 {time}"
            ),
            _ => tr!(
                self.lang,
                "{stage} waits {time} for {slow} of its {all}{share}",
                "{stage} 长尾：{all}中有 {slow} 个多跑了 {time}{share}"
            ),
        }
    }

    /// The slowest task against the typical one.
    pub fn contrast(self, finding: &Finding) -> Option<String> {
        let evidence = &finding.evidence;
        let Evidence { slowest, typical, .. } = evidence;
        slowest.size.or(slowest.duration_s)?;
        let task = self.task();
        let slow = match slowest.partition {
            _ if evidence.tasks == 1 => {
                let stage = self.stage(&finding.place.stage);
                match finding.repeats {
                    Some(_) => tr!(self.lang, "{stage}", "{stage} "),
                    None => tr!(self.lang, "it", "{stage} "),
                }
            }
            // A listing by dbid names its rows, which are not segment numbers.
            Some(_) if self.terms().task_prefix.is_some() && slowest.host.is_some() => {
                tr!(
                    self.lang,
                    "{name}",
                    "{name} ",
                    name = slowest.host.as_deref().unwrap_or_default()
                )
            }
            Some(number) if let Some(prefix) = self.terms().task_prefix => {
                tr!(self.lang, "{prefix}{number}", "{prefix}{number} ")
            }
            Some(number) => tr!(self.lang, "{task} #{number}", "{task} #{number} "),
            None => tr!(self.lang, "the busiest {task}", "负载最重的{task}"),
        };
        let bound =
            if evidence.observations.contains(&Observation::ShareIsBound) { "≥" } else { "" };
        let share = evidence.share.filter(|_| finding.cause.is_skew() && evidence.tasks > 1);
        let share = share.map(|share| format!("{bound}{}", percent(share)));
        let typical_s = typical.duration_s.filter(|_| evidence.detail != Coverage::BusiestOnly);
        Some(self.clauses([
            self.work(finding, &slow, slowest.size, share, slowest.duration_s),
            self.typical_work(finding, typical.size, typical_s).filter(|_| evidence.tasks > 1),
        ]))
    }

    fn typical_work(
        self,
        finding: &Finding,
        size: Option<f64>,
        seconds: Option<f64>,
    ) -> Option<String> {
        let is_median = matches!(
            finding.evidence.detail,
            Coverage::EveryTask | Coverage::Partial | Coverage::Quartiles
        );
        let task = self.task();
        let who = match is_median {
            true => tr!(self.lang, "the median {task}", "各{task}的中位数为"),
            false => tr!(self.lang, "on average the others", "其余{task}平均"),
        };
        if self.lang == Lang::En {
            return self.work(finding, &who, size, None, seconds);
        }
        // Chinese gives a median as figures, not as a task that did something.
        let size =
            size.zip(finding.evidence.measure).map(|(size, measure)| self.size(size, measure));
        let figures = size.into_iter().chain(seconds.map(|it| self.duration(it)));
        figures.reduce(|size, time| size + "、" + &time).map(|figures| format!("{who} {figures}"))
    }

    fn work(
        self,
        finding: &Finding,
        who: &str,
        size: Option<f64>,
        share: Option<String>,
        seconds: Option<f64>,
    ) -> Option<String> {
        let time = seconds.map(|it| self.duration(it));
        let Some((size, measure)) = size.zip(finding.evidence.measure) else {
            return time.map(|time| tr!(self.lang, "{who} took {time}", "{who}耗时 {time}"));
        };
        let verb = match measure {
            Measure::OutputRows => self.pick("put out", "输出"),
            _ if finding.cause == Cause::StorageSkew && finding.evidence.waited_s.is_none() => {
                self.pick("had", "存有")
            }
            Measure::Rows | Measure::Bytes => self.pick("read", "读取"),
        };
        // The second clause of a sentence need not repeat the unit.
        let is_brief = share.is_none()
            && measure != Measure::Bytes
            && self.lang == Lang::En
            && Some(size) != finding.evidence.slowest.size;
        let size = if is_brief { self.count(size) } else { self.size(size, measure) };
        let share =
            share.map(|share| tr!(self.lang, " ({share})", "（占 {share}）")).unwrap_or_default();
        let time =
            time.map(|time| tr!(self.lang, " in {time}", "，耗时 {time}")).unwrap_or_default();
        Some(tr!(self.lang, "{who} {verb} {size}{share}{time}", "{who}{verb} {size}{share}{time}"))
    }

    /// What [`Evidence::bars`] show.
    pub fn bars_title(self, finding: &Finding) -> String {
        let measure = finding.evidence.measure.filter(|_| finding.cause.is_skew());
        self.per_task(measure.map_or(self.pick("time", "耗时"), |measure| self.measure(measure)))
    }

    pub fn measure(self, measure: Measure) -> &'static str {
        match measure {
            Measure::Rows => self.pick("rows", "行数"),
            Measure::Bytes => self.pick("bytes", "字节数"),
            Measure::OutputRows => self.pick("rows out", "输出行数"),
        }
    }

    /// `rows per worker`.
    pub fn per_task(self, what: &str) -> String {
        tr!(self.lang, "{what} per {task}", "各{task}的{what}", task = self.task())
    }

    /// What is wrong with the key, for beside the SQL.
    pub fn key_note(self, finding: &Finding) -> String {
        let share = finding.hot_share.map(|share| percent(share.min(0.99))).unwrap_or_default();
        // The slowest task's share is of both inputs of a join, so it can be the smaller figure.
        let is_of_side = finding.place.kind() == Some(OperatorKind::Join)
            && finding
                .hot_share
                .zip(finding.evidence.share)
                .is_some_and(|(hot, task)| hot > task && percent(hot) != percent(task));
        let of = match (finding.evidence.measure, is_of_side) {
            (Some(Measure::Bytes), true) => self.pick("its side's bytes", "该侧数据量"),
            (Some(Measure::Bytes), false) => self.pick("bytes", "数据量"),
            (_, true) => self.pick("its side's rows", "该侧行数"),
            (_, false) => self.pick("rows", "总行数"),
        };
        let hot = finding.evidence.slow_tasks;
        match finding.cause {
            Cause::NullKey if share.is_empty() => {
                self.pick("probably NULL in many rows", "很可能有大量 NULL").to_owned()
            }
            Cause::HotKey if share.is_empty() => {
                self.pick("some value has far more than the others", "存在热点值").to_owned()
            }
            Cause::NullKey if finding.evidence.observations.contains(&Observation::NullCounted) => {
                tr!(self.lang, "NULL in {share} of {of}", "NULL 占{of}的 {share}")
            }
            Cause::NullKey => {
                tr!(
                    self.lang,
                    "probably NULL in {share} of {of}",
                    "热点值很可能是 NULL，占{of}的 {share}"
                )
            }
            Cause::HotKey if finding.evidence.measure == Some(Measure::OutputRows) => {
                tr!(
                    self.lang,
                    "one value gives about {share} of the output",
                    "一个热点值产生了约 {share} 的输出"
                )
            }
            Cause::HotKey if hot > 1 => tr!(
                self.lang,
                "{hot} or more hot values; the heaviest has about {share} of {of}",
                "至少 {hot} 个热点值，最大的约占{of}的 {share}"
            ),
            Cause::HotKey => tr!(
                self.lang,
                "one value has about {share} of {of}",
                "一个热点值约占{of}的 {share}"
            ),
            Cause::LowCardinality => {
                self.pick("too few distinct values", "键的取值太少（基数低）").to_owned()
            }
            Cause::JoinExplosion => {
                self.pick("some values repeat on both sides", "部分键值在两侧都大量重复").to_owned()
            }
            Cause::RowExplosion => self
                .pick("some rows yield far more output than others", "少数行膨胀出了大量数据")
                .to_owned(),
            Cause::SinglePartition => {
                self.pick("no key divides the rows", "没有 Shuffle 键，数据全部汇到一处").to_owned()
            }
            Cause::InputSkew => self.pick("its splits are uneven", "输入分片大小不均").to_owned(),
            Cause::StorageSkew => {
                self.pick("its distribution key is uneven", "分布键不均匀").to_owned()
            }
            Cause::Straggler | Cause::Retries => {
                self.pick("the data is not to blame", "与数据无关").to_owned()
            }
        }
    }
}
