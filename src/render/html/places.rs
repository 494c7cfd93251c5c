//! The places where a page shows each stage, so that they can link to each other.

use std::collections::{HashMap, HashSet};

use askama::Template;

use super::Tone;
use crate::render::Words;
use crate::render::findings::Findings;
use crate::report::{Finding, Report, StageReport};

/// A query's name tells it from the others within this many characters.
const SHORT_NAME: usize = 40;

/// A stage is known by its position in the report, since ids repeat and may hold any character.
pub(super) struct Places<'a> {
    pub report: &'a Report,
    pub findings: Findings<'a>,
    stages: HashMap<(&'a str, &'a str), usize>,
    by_query: HashMap<&'a str, Vec<usize>>,
    queries: HashMap<&'a str, usize>,
    /// Those with a risk or a bottleneck.
    doubtful: HashSet<usize>,
    /// False on a page of two runs, whose positions would clash.
    pub is_linked: bool,
    pub has_table: bool,
    pub in_graph: HashSet<usize>,
    pub with_timeline: HashSet<usize>,
    /// The id of the card that tells of each stage.
    pub cards: HashMap<usize, String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Graph,
    Table,
    Timeline,
    Finding,
}

#[derive(Template)]
#[template(source = r##"<a href="#{{ target }}">{{ text }}</a>"##, ext = "html")]
pub(super) struct Link {
    pub target: String,
    pub text: String,
}

impl<'a> Places<'a> {
    /// Nothing is on the page yet.
    pub fn of(report: &'a Report) -> Self {
        let (mut stages, mut by_query) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for (at, stage) in report.stages.iter().enumerate() {
            stages.insert((&*stage.query, &*stage.id), at);
            by_query.entry(&*stage.query).or_default().push(at);
        }
        let risky = report.risks.iter().map(|it| (&*it.place.query, &*it.place.stage));
        let slow = report.bottlenecks.iter().map(|it| (&*it.query, &*it.stage));
        Self {
            report,
            findings: Findings::of(report),
            doubtful: risky.chain(slow).filter_map(|name| stages.get(&name).copied()).collect(),
            stages,
            by_query,
            queries: report.queries.iter().map(|query| &*query.id).zip(0..).collect(),
            is_linked: false,
            has_table: false,
            in_graph: HashSet::new(),
            with_timeline: HashSet::new(),
            cards: HashMap::new(),
        }
    }

    pub fn position(&self, query: &str, stage: &str) -> Option<usize> {
        self.stages.get(&(query, stage)).copied()
    }

    pub fn stage(&self, at: usize) -> &'a StageReport {
        &self.report.stages[at]
    }

    pub fn of_query(&self, query: &str) -> &[usize] {
        self.by_query.get(query).map_or(&[], Vec::as_slice)
    }

    /// Its own best finding, or the one that it repeats.
    pub fn finding(&self, stage: &StageReport) -> Option<&'a Finding> {
        self.findings.at(stage).first().copied()
    }

    pub fn tone(&self, at: usize) -> Tone {
        match self.finding(self.stage(at)) {
            None if self.doubtful.contains(&at) => Tone::Doubtful,
            finding => Tone::of(finding),
        }
    }

    /// The id of the element that shows a stage in this part of the page, if one does.
    pub fn anchor(&self, at: usize, part: Part) -> Option<String> {
        match part {
            Part::Graph => self.in_graph.contains(&at).then(|| format!("graph-{at}")),
            Part::Table => self.has_table.then(|| format!("row-{at}")),
            Part::Timeline => self.with_timeline.contains(&at).then(|| format!("timeline-{at}")),
            Part::Finding => self.cards.get(&at).cloned(),
        }
    }

    /// To those of these parts that show the stage.
    pub fn links(&self, at: usize, parts: &[Part], words: Words) -> Vec<Link> {
        let link = |&part: &Part| {
            let text = match part {
                Part::Graph => words.pick("graph", "执行图"),
                Part::Table => words.pick("table row", "统计表"),
                Part::Timeline => words.pick("timeline", "时间线"),
                Part::Finding => words.pick("finding", "诊断"),
            };
            Some(Link { target: self.anchor(at, part)?, text: text.to_owned() })
        };
        parts.iter().filter_map(link).collect()
    }

    pub fn has_several_queries(&self) -> bool {
        self.report.queries.len() + self.report.omitted.queries > 1
    }

    /// `26 · writes to orders`, leading to its line in the list of queries.
    pub fn query_link(&self, query: &str, words: Words) -> Option<Link> {
        let at = *self.queries.get(query).filter(|_| self.has_several_queries())?;
        let name = words.query_hint(&self.report.queries[at]);
        let name = name.map(|name| format!(" · {}", shortened(&name, SHORT_NAME)));
        Some(Link { target: query_anchor(at), text: query.to_owned() + &name.unwrap_or_default() })
    }

    /// The stage's name, with its query if there are several.
    pub fn name(&self, at: usize, words: Words) -> String {
        let stage = self.stage(at);
        let name = words.stage(&stage.id);
        if !self.has_several_queries() {
            return name;
        }
        format!("{} {} · {name}", words.pick("Query", "查询"), stage.query)
    }
}

pub(super) fn query_anchor(at: usize) -> String {
    format!("query-{at}")
}

fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
