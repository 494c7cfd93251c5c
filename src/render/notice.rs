//! A report or a check as a flat list of notices: what JUnit, SARIF and annotations have in common.

use super::language::tr;
use super::{Lang, Words};
use crate::diagnose::Cause;
use crate::report::{Breach, Checked, Finding, Gate, Place, Report};

/// What there is to say about one input.
pub struct Notices {
    pub(super) path: String,
    pub(super) words: Words,
    pub(super) wall_s: Option<f64>,
    /// The verdict, for when no notice fails.
    pub(super) summary: String,
    pub(super) measured: bool,
    pub(super) list: Vec<Notice>,
}

pub(super) struct Notice {
    pub level: Level,
    pub rule: Rule,
    /// The rule and the stage: free of figures, so that it is the same in the next run.
    pub name: String,
    pub headline: String,
    pub details: Vec<String>,
    /// The SQL file where the line is known, otherwise the profile.
    pub file: Option<String>,
    pub line: Option<usize>,
}

#[derive(PartialEq)]
pub(super) enum Level {
    /// It fails a check.
    Breach,
    /// It keeps a check from passing.
    Doubt,
    /// A breach that is allowed, for this reason.
    Accepted(String),
    /// Skew that no budget has judged.
    Skew,
    Remark,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rule {
    Cause(Cause),
    Risk,
    Budget,
    Evidence,
}

impl Rule {
    pub fn id(self) -> &'static str {
        match self {
            Self::Cause(cause) => cause.name(),
            Self::Risk => "risk",
            Self::Budget => "budget",
            Self::Evidence => "evidence",
        }
    }

    pub fn title(self, words: Words) -> &'static str {
        match self {
            Self::Cause(cause) => words.cause_title(cause),
            Self::Risk => {
                words.pick("A shuffle that a hot value would slow", "出现热点值就会倾斜的 Shuffle")
            }
            Self::Budget => words.pick("The job is over its budget", "作业超出预算"),
            Self::Evidence => words.pick("The evidence is limited", "证据不完整"),
        }
    }
}

impl Notices {
    /// The findings and risks of a report.
    pub fn of_report(report: &Report, lang: Lang) -> Self {
        let words = Words::of(report, lang);
        let path = report.files.profile.clone().unwrap_or_else(|| "-".to_owned());
        let findings = report.findings.iter().map(|finding| {
            let level = if finding.cause.is_skew() { Level::Skew } else { Level::Remark };
            let headline = format!("{} {}", words.label(finding), words.headline(report, finding));
            let details = words.blame(finding).into_iter().chain(details(report, finding, words));
            let notice = Notice::new(level, Rule::Cause(finding.cause), headline, &path);
            Notice { details: details.collect(), ..notice.at(report, &finding.place) }
        });
        let risks = report.risks.iter().map(|risk| {
            Notice::new(Level::Remark, Rule::Risk, words.risk(risk), &path).at(report, &risk.place)
        });
        let warnings = (words.shortfall(&report.job).into_iter().chain(words.warnings(report)))
            .map(|warning| Notice::new(Level::Remark, Rule::Evidence, warning, &path));
        Self {
            list: findings.chain(risks).chain(warnings).collect(),
            summary: words.all_clear(report),
            wall_s: report.job.wall_s,
            measured: report.is_measured(),
            path,
            words,
        }
    }

    /// The breaches and doubts of each checked file.
    pub fn of_gate(gate: &Gate, lang: Lang) -> Vec<Self> {
        gate.files.iter().map(|file| Self::of_checked(file, lang)).collect()
    }

    fn of_checked(file: &Checked, lang: Lang) -> Self {
        let words = Words::of_checked(file, lang);
        let breach = |breach: &Breach| {
            let level = breach.accepted.clone().map_or(Level::Breach, Level::Accepted);
            let notice = |rule| Notice::new(level, rule, words.breach(file, breach), &file.path);
            match file.report.as_ref().zip(file.finding(breach)) {
                Some((report, finding)) => Notice {
                    details: details(report, finding, words),
                    ..notice(Rule::Cause(finding.cause)).at(report, &finding.place)
                },
                None => notice(Rule::Budget),
            }
        };
        let doubts = (file.doubts.iter())
            .map(|doubt| Notice::new(Level::Doubt, Rule::Evidence, words.doubt(doubt), &file.path));
        Self {
            path: file.path.clone(),
            words,
            wall_s: file.report.as_ref().and_then(|report| report.job.wall_s),
            summary: words.status(file.status).to_owned(),
            measured: file.report.as_ref().is_some_and(Report::is_measured),
            list: file.breaches.iter().map(breach).chain(doubts).collect(),
        }
    }
}

impl Notice {
    fn new(level: Level, rule: Rule, headline: String, profile: &str) -> Self {
        let file = (profile != "-").then(|| profile.to_owned());
        let name = rule.id().to_owned();
        Self { level, rule, name, headline, details: Vec::new(), file, line: None }
    }

    fn at(mut self, report: &Report, place: &Place) -> Self {
        let query =
            if report.queries.len() > 1 { format!("{}/", place.query) } else { String::new() };
        self.name = format!("{} {query}{}", self.name, place.stage);
        // Without a file, the line counts in the export's own copy of the query.
        if let Some((sql, line)) = report.files.sql.as_ref().zip(place.line()) {
            (self.file, self.line) = (Some(sql.clone()), Some(line));
        }
        if let Some(view) = place.view() {
            (self.file, self.line) = (Some(view.file.clone()), Some(view.line));
        }
        self.file = self.file.map(|file| file.trim_start_matches("./").to_owned());
        self
    }

    pub fn message(&self) -> String {
        let lines = [&self.headline].into_iter().chain(&self.details);
        lines.map(String::as_str).collect::<Vec<_>>().join("\n")
    }
}

/// The evidence, the best remedy and the next commands.
fn details(report: &Report, finding: &Finding, words: Words) -> Vec<String> {
    let remedy = words.best_remedy(report, finding);
    let steps = words.next_steps(report, finding).into_iter();
    let steps = steps.map(|step| tr!(words.lang, "next: {step}", "下一步：{step}"));
    let evidence = words.contrast(finding).into_iter().chain(words.remarks(report, finding));
    evidence.chain(remedy).chain(steps).collect()
}
