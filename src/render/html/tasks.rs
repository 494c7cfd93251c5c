//! A stage's tasks as charts, as far as the export shows them.

use super::axis::Axis;
use super::plot::{HEIGHT, LABEL_HEIGHT, Label, Mark, Plot};
use super::{Key, segments};
use crate::diagnose::Cause;
use crate::profile::TaskStatus;
use crate::render::Words;
use crate::render::language::tr;
use crate::report::{Finding, StageReport, TaskSample};
use crate::stats::{Measure, largest, smallest};

/// The slowest task's bar has this height, however many others there are.
const BAR: f64 = 10.0;

/// A task of the tail is drawn this many times as thick as an ordinary one.
const TAIL_WEIGHT: f64 = 3.0;

/// The height that the name of a row needs.
const NAME_HEIGHT: f64 = 12.0;

/// How far the axes reach. Two runs that share one can be compared by eye.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    measure: Option<Measure>,
    span_s: f64,
    slowest_s: f64,
    size: f64,
}

pub(super) struct Charts<'a> {
    pub stage: &'a StageReport,
    pub finding: Option<&'a Finding>,
    pub scale: Scale,
    pub words: Words,
}

impl Scale {
    /// Sizes are in the measure that the finding rests on, or else the first that the export has.
    pub fn of(stages: &[&StageReport], finding: Option<&Finding>) -> Self {
        let most = |figure: &dyn Fn(&StageReport) -> Option<f64>| {
            largest(stages.iter().filter_map(|stage| figure(stage)))
        };
        let most_of = |measure| {
            most(&|stage| stage.distribution(Some(measure))?.max).filter(|&max| max > 0.0)
        };
        let preferred = finding.and_then(|finding| finding.evidence.measure);
        let mut measures = preferred.into_iter().chain([Measure::Rows, Measure::Bytes]);
        let measure = measures.find(|&measure| most_of(measure).is_some());
        let drawn = |stage: &StageReport| {
            largest(stage.sample.iter().filter_map(|task| size(task, measure?)))
        };
        let longest = |stage: &StageReport| {
            largest(stage.sample.iter().filter_map(|task| task.duration_s).chain(stage.slowest_s()))
        };
        let slowest_s = most(&longest).unwrap_or(0.0);
        let span = |stage: &StageReport| largest(spans(stage).map(|span| span.1 + span.2));
        Self {
            measure,
            span_s: most(&span).unwrap_or(0.0).max(slowest_s),
            slowest_s,
            size: largest(measure.and_then(most_of).into_iter().chain(most(&drawn))).unwrap_or(0.0),
        }
    }
}

fn size(task: &TaskSample, measure: Measure) -> Option<f64> {
    let size = match measure {
        Measure::Rows => task.rows,
        Measure::Bytes => task.bytes,
        Measure::OutputRows => task.output_rows,
    };
    size.map(|size| size as f64)
}

/// Each timed task with its start, counted from the first one's, and its duration.
fn spans(stage: &StageReport) -> impl Iterator<Item = (&TaskSample, f64, f64)> {
    let first_s = smallest(stage.sample.iter().filter_map(|task| task.start_s)).unwrap_or(0.0);
    let start_s = move |task: &TaskSample| task.start_s.map_or(0.0, |start_s| start_s - first_s);
    stage.sample.iter().filter_map(move |task| Some((task, start_s(task), task.duration_s?)))
}

/// Whether the stage has timed tasks to compare.
pub(super) fn has_timeline(stage: &StageReport) -> bool {
    spans(stage).nth(1).is_some()
}

impl Charts<'_> {
    /// One chart of time and one of size, each the best that the evidence allows.
    pub fn both(&self) -> Vec<Plot> {
        match self.timeline().or_else(|| self.time_spread()) {
            Some(time) => {
                [time].into_iter().chain(self.scatter().or_else(|| self.size_spread())).collect()
            }
            None => {
                let columns =
                    self.finding.and_then(|it| segments::columns(self.stage, it, self.words));
                columns.or_else(|| self.size_spread()).into_iter().collect()
            }
        }
    }

    pub fn timeline(&self) -> Option<Plot> {
        let spans: Vec<_> = spans(self.stage).collect();
        let slowest = spans.iter().max_by(|a, b| a.2.total_cmp(&b.2))?.0;
        let (axis, words) = (Axis::seconds(self.scale.span_s, self.words), self.words);
        let weight = |task: &TaskSample| if task.in_tail { TAIL_WEIGHT } else { 1.0 };
        let weights: f64 = spans.iter().map(|span| weight(span.0)).sum::<f64>() - weight(slowest);
        let room = HEIGHT - LABEL_HEIGHT - BAR - 4.0;
        let mut plot = Plot {
            title: match slowest.start_s {
                Some(_) => tr!(
                    words.lang,
                    "When each {task} ran",
                    "各{task}的运行时段",
                    task = words.task()
                ),
                None => self.time_title(),
            },
            notes: self.sampling().into_iter().chain(self.full_segments()).collect(),
            across: axis.ticks(),
            legend: self.legend(),
            ..Plot::default()
        };
        for &(task, start_s, seconds) in &spans {
            let (x, width, tip) = (axis.at(start_s), axis.at(seconds).max(0.2), self.tip(task));
            let mut pitch = (room * weight(task) / weights).min(BAR + 4.0);
            let mut height = if pitch >= 3.0 { pitch * 0.75 } else { pitch.max(1.0) };
            if std::ptr::eq(task, slowest) {
                (pitch, height) = (BAR + 4.0, BAR);
                plot.height += LABEL_HEIGHT;
                plot.labels.push(Label::above(x, x + width, plot.height, tip.clone()));
            }
            plot.bars.push(Mark { x, y: plot.height, width, height, class: self.class(task), tip });
            plot.height += pitch;
        }
        plot.height = plot.height.round();
        if words.terms().task_prefix.is_some() {
            let mut rows: Vec<_> = spans.iter().map(|span| span.0).zip(&plot.bars).collect();
            // The slowest have the first claim to the room.
            rows.sort_by(|a, b| b.1.width.total_cmp(&a.1.width));
            for (task, bar) in rows {
                let y = bar.y + bar.height / 2.0;
                if plot.beside.iter().all(|(other, _)| (other - y).abs() >= NAME_HEIGHT) {
                    plot.beside.push((y, self.name(task)));
                }
            }
        }
        Some(plot)
    }

    /// Names each slow segment, where there are more than the one that has a label.
    fn full_segments(&self) -> Option<String> {
        self.words.terms().task_prefix?;
        let slow = self.stage.sample.iter().filter(|task| self.class(task) == "tail");
        let slow: Vec<_> = slow.map(|task| self.tip(task)).collect();
        let names = slow.join(self.words.pick("; ", "；"));
        (slow.len() > 1).then(|| tr!(self.words.lang, "The long tail: {names}.", "长尾：{names}。"))
    }

    fn scatter(&self) -> Option<Plot> {
        let (measure, words) = (self.scale.measure?, self.words);
        let (across, up) = (
            Axis::size(self.scale.size, measure, self.words),
            Axis::seconds(self.scale.slowest_s, self.words),
        );
        let dot = |task: &TaskSample| {
            let (x, y) = (across.at(size(task, measure)?), up.at(task.duration_s?));
            let (class, tip) = (self.class(task), self.tip(task));
            Some(Mark { x, y: HEIGHT * (1.0 - y / 100.0), class, tip, ..Mark::default() })
        };
        let mut dots: Vec<Mark> = self.stage.sample.iter().filter_map(dot).collect();
        dots.sort_by(|a, b| b.y.total_cmp(&a.y));
        // From the bottom, so the last is the slowest.
        let slowest = dots.last()?;
        let mut labels = Vec::new();
        // The sample favours slow tasks, so the median comes from the whole stage.
        let median = |measure| self.stage.median(measure, self.finding);
        if let Some((size, seconds)) = median(Some(measure)).zip(median(None)) {
            let (x, y) = (across.at(size), HEIGHT * (1.0 - up.at(seconds) / 100.0));
            if y - slowest.y > LABEL_HEIGHT * 2.5 {
                let name =
                    tr!(words.lang, "the median {task}", "{task}的中位数", task = words.task());
                labels = vec![
                    Label::beside(slowest, slowest.tip.clone()),
                    Label::above(x, x, y - 4.0, name),
                ];
            }
        }
        let note = words.pick(
            "Skew is right of the others; a straggler is straight above.",
            "点在右上方是数据倾斜；在其他点的正上方，则慢与数据量无关。",
        );
        (dots.len() > 1).then(|| Plot {
            title: tr!(
                words.lang,
                "Time against {what}",
                "耗时与{what}的关系",
                what = words.measure(measure)
            ),
            notes: vec![note.to_owned()],
            legend: self.legend(),
            height: HEIGHT,
            across: across.ticks(),
            up: up.ticks(),
            dots,
            labels,
            ..Plot::default()
        })
    }

    fn time_spread(&self) -> Option<Plot> {
        let axis = Axis::seconds(self.scale.span_s, self.words);
        self.spread(self.time_title(), None, axis)
    }

    fn size_spread(&self) -> Option<Plot> {
        let (measure, words) = (self.scale.measure?, self.words);
        let title = words.per_task(words.measure(measure));
        self.spread(title, Some(measure), Axis::size(self.scale.size, measure, self.words))
    }

    fn spread(&self, title: String, measure: Option<Measure>, axis: Axis) -> Option<Plot> {
        let (words, of) = (self.words, self.stage.distribution(measure)?);
        let named = [
            (words.pick("least", "最小"), of.min),
            (words.pick("median", "中位"), self.stage.median(measure, self.finding)),
            (words.pick("mean", "平均"), of.mean),
            (words.pick("most", "最大"), Some(of.max?)),
        ];
        let known: Vec<_> = named.into_iter().filter_map(|(name, it)| Some((name, it?))).collect();
        let has_spread = known.len() > 1 && self.stage.tasks != Some(1);
        has_spread.then(|| Plot::named_bars(title, &known, axis))
    }

    fn time_title(&self) -> String {
        self.words.per_task(self.words.pick("time", "耗时"))
    }

    fn sampling(&self) -> Option<String> {
        let drawn = self.stage.sample.len() as u32;
        let all = self.words.tasks(self.stage.tasks.filter(|&all| all > drawn)?);
        Some(tr!(
            self.words.lang,
            "{drawn} of {all}: the slowest, and a sample.",
            "{all}中的 {drawn} 个：最慢的及其余抽样。"
        ))
    }

    fn class(&self, task: &TaskSample) -> &'static str {
        let blames_tail = self.finding.is_some_and(|finding| finding.cause != Cause::Retries);
        match task.outcome {
            TaskStatus::Failed => "failed",
            TaskStatus::Killed => "killed",
            _ if blames_tail && (task.in_tail || self.stage.tasks == Some(1)) => "tail",
            TaskStatus::Succeeded | TaskStatus::Running => "task",
        }
    }

    fn legend(&self) -> Vec<Key> {
        let meanings = [
            ("tail", self.words.pick("long tail", "长尾")),
            ("failed", self.words.pick("failed", "失败")),
            ("killed", self.words.pick("stopped", "被终止")),
            ("task", self.words.pick("others", "其他")),
        ];
        let is_drawn = |class| self.stage.sample.iter().any(|task| self.class(task) == class);
        let drawn = meanings.into_iter().filter(|&(class, _)| is_drawn(class));
        let keys: Vec<_> = drawn.map(|(class, meaning)| Key::new(class, meaning)).collect();
        match &keys[..] {
            [only] if only.class == "task" => vec![Key::new("task", self.words.task())],
            _ => keys,
        }
    }

    fn name(&self, task: &TaskSample) -> String {
        format!("{}{}", self.words.terms().task_prefix.unwrap_or("#"), task.partition)
    }

    /// `#0 · 3m00s · 16.5M rows`.
    fn tip(&self, task: &TaskSample) -> String {
        let sized = |measure| Some(self.words.size(size(task, measure)?, measure));
        let running = self.words.pick("still running", "仍在运行");
        let parts = [
            Some(self.name(task)),
            task.duration_s.map(|it| self.words.duration(it)),
            self.scale.measure.and_then(sized),
            (task.outcome == TaskStatus::Running).then(|| running.to_owned()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }
}
