//! One finding: its evidence, its SQL and its remedies.

use askama::Template;

use super::Tone;
use super::axis::share;
use super::code::Code;
use super::plot::Plot;
use super::tasks::{Charts, Scale};
use crate::edit::Grade;
use crate::estimate::Saving;
use crate::remedy::Remedy;
use crate::render::Words;
use crate::render::listed::Listed;
use crate::report::{Finding, Report};

#[derive(Template)]
#[template(path = "finding.html")]
pub(super) struct FindingView {
    words: Words,
    plots: Vec<Plot>,
    excerpt: Option<Code>,
    remarks: Vec<String>,
    remedies: Vec<RemedyView>,
    /// Why a remedy that saves more comes later.
    order_notes: Vec<String>,
    next: Code,
}

struct RemedyView {
    name: &'static str,
    grade: &'static str,
    tone: Tone,
    /// Shown even while the remedy is folded, since its estimate depends on it.
    condition: Option<&'static str>,
    note: String,
    estimate: Option<Estimate>,
    code: Vec<Code>,
}

/// The time after a remedy. Its positions are percentages of the longer of that and today's time.
struct Estimate {
    time: String,
    cost: String,
    today: f64,
    least: f64,
    expected: f64,
    most: f64,
}

impl FindingView {
    /// `timeline` is the anchor of the stage's timeline, if links to that lead here.
    pub fn of(report: &Report, finding: &Finding, timeline: Option<String>, words: Words) -> Self {
        let place = &finding.place;
        let plots = report.stage_of(place).map(|stage| {
            let finding = Some(finding);
            Charts { stage, finding, scale: Scale::of(&[stage], finding), words }.both()
        });
        let mut plots = plots.unwrap_or_default();
        if let Some(first) = plots.first_mut() {
            first.anchor = timeline;
        }
        let excerpt = place.excerpt.as_ref().map(|excerpt| {
            let title = words.location(report, place).unwrap_or_default();
            Code::excerpt(title, excerpt, words.mark(finding), words)
        });
        let wall_s = report.wall_s_of(finding);
        let listed = Listed::of(report, finding).remedies;
        let savings = listed.iter().filter_map(|remedy| remedy.saving);
        let worst_s = savings.map(|saving| saving.wall_s.low).fold(0.0, f64::min);
        let remedy = |remedy: &Remedy| {
            let estimate = remedy.saving.zip(wall_s);
            let estimate =
                estimate.map(|(it, wall_s)| Estimate::of(&it, wall_s, wall_s - worst_s, words));
            RemedyView::of(remedy, estimate, words)
        };
        Self {
            words,
            plots,
            excerpt,
            remarks: words.remarks(report, finding),
            order_notes: words.order_notes(report, finding, listed.len()),
            remedies: listed.into_iter().map(remedy).collect(),
            next: Code::commands(&words.next_steps(report, finding), words),
        }
    }

    fn has_estimates(&self) -> bool {
        self.remedies.iter().any(|remedy| remedy.estimate.is_some())
    }
}

impl RemedyView {
    fn of(remedy: &Remedy, estimate: Option<Estimate>, words: Words) -> Self {
        let edit = Code::edit(remedy, words);
        // An edit has the SET lines in it.
        let settings = Some(remedy.set_lines()).filter(|it| !it.is_empty() && edit.is_none());
        let code = [
            settings.map(|it| Code::sql(words.pick("Settings", "参数"), &it, words)),
            edit,
            remedy.pyspark.as_deref().map(|code| Code::pyspark(code, words)),
            remedy
                .template
                .as_ref()
                .filter(|_| remedy.pyspark.is_none())
                .map(|it| Code::sql(words.pick("The idea", "写法示意"), it, words)),
        ];
        Self {
            name: remedy.id.name(),
            grade: words.grade(remedy.grade),
            tone: match remedy.grade {
                Grade::SameRows => Tone::Better,
                Grade::ChangesRows => Tone::Doubtful,
                Grade::Advice => Tone::Plain,
            },
            condition: remedy.condition.map(|condition| words.condition(condition)),
            note: words.full_remedy_note(remedy),
            estimate,
            code: code.into_iter().flatten().collect(),
        }
    }
}

impl Estimate {
    fn of(saving: &Saving, wall_s: f64, longest_s: f64, words: Words) -> Self {
        let after = |saved_s: f64| share(wall_s - saved_s, longest_s);

        Self {
            time: words.time_after(saving, wall_s),
            cost: words.bill_change(saving),
            today: after(0.0),
            least: after(saving.wall_s.high),
            expected: after(saving.wall_s.expected),
            most: after(saving.wall_s.low),
        }
    }
}
