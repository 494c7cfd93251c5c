//! The page of one run: the verdict, then each finding, then the queries and their stages.

use askama::Template;

use super::code::Code;
use super::finding::FindingView;
use super::places::{Link, Part, Places};
use super::plot::Plot;
use super::queries::{self, Queries};
use super::stage_table::StageTable;
use super::tasks::{Charts, Scale, has_timeline};
use super::tiles::{self, Tile};
use super::{LISTED, Listed, Tone, page};
use crate::profile::{Caveat, ExportKind};
use crate::render::language::tr;
use crate::render::{Lang, Words};
use crate::report::{Bottleneck, Finding, Report, Risk, Warning};

const FULL_FINDINGS: usize = 8;

#[derive(Template)]
#[template(path = "analysis.html")]
struct Analysis {
    words: Words,
    shortfall: Option<String>,
    /// Which finding to start with, leading to its card.
    first_step: Option<Link>,
    /// The first is the verdict.
    cards: Vec<Card>,
    tiles: Vec<Tile>,
    warnings: Listed<String>,
    further_findings: Listed<Card>,
    risks: Listed<Card>,
    protected: Listed<String>,
    queries: Option<Queries>,
    omitted_queries: Option<String>,
    timelines: Vec<Plot>,
    stages: Option<StageTable>,
}

#[derive(Default)]
struct Card {
    anchor: String,
    tone: Tone,
    label: Option<String>,
    headline: String,
    lines: Vec<String>,
    /// Rows of links, each after what it is about.
    ways: Vec<(String, Vec<Link>)>,
    finding: Option<FindingView>,
    code: Vec<Code>,
}

/// The report of one run.
pub fn analysis(report: &Report, lang: Lang) -> String {
    let words = Words::of(report, lang);
    let mut findings: Vec<&Finding> = report.findings.iter().collect();
    if let Some(first_skew) = findings.iter().position(|finding| finding.cause.is_skew()) {
        findings[..=first_skew].rotate_right(1);
    }
    let findings: Vec<_> = anchored("finding", findings);
    let slow = anchored("bottleneck", &report.bottlenecks);
    let risks = anchored("risk", &report.risks);
    let (full, further) = findings.split_at(findings.len().min(FULL_FINDINGS));

    let mut places = Places::of(report);
    (places.is_linked, places.has_table) = (true, report.is_measured());
    let stages = || report.stages.iter().enumerate();
    places.with_timeline = stages().filter(|it| has_timeline(it.1)).map(|it| it.0).collect();
    let listed = &findings[..findings.len().min(FULL_FINDINGS + LISTED)];
    for (at, stage) in stages() {
        let card_of =
            |own: &Finding| listed.iter().find(|it| std::ptr::eq(it.1, own)).map(|it| it.0.clone());
        let card = places.findings.at(stage).into_iter().find_map(card_of);
        places.cards.extend(card.map(|card| (at, card)));
    }
    let others = (slow.iter().map(|(card, it)| (card, &it.query, &it.stage))).chain(
        risks.iter().take(LISTED).map(|(card, it)| (card, &it.place.query, &it.place.stage)),
    );
    for (card, query, stage) in others {
        if let Some(at) = places.position(query, stage) {
            places.cards.entry(at).or_insert_with(|| card.clone());
        }
    }
    let queries = Queries::of(&mut places, words);

    let all_clear = report.skew().next().is_none().then(|| Card {
        anchor: "verdict".to_owned(),
        tone: if is_all_well(report) { Tone::Healthy } else { Tone::Doubtful },
        headline: words.all_clear(report),
        ..Card::default()
    });
    // A stage's timeline is in its first full finding, or else with the others.
    let mut undrawn = places.with_timeline.clone();
    let full_card = |it: &(String, &Finding)| {
        let at = places.position(&it.1.place.query, &it.1.place.stage);
        let timeline = at.filter(|at| undrawn.remove(at));
        let timeline = timeline.and_then(|at| places.anchor(at, Part::Timeline));
        Card {
            lines: words.blame(it.1).into_iter().chain(words.contrast(it.1)).collect(),
            finding: Some(FindingView::of(report, it.1, timeline, words)),
            ..Card::of_finding(&places, it, words)
        }
    };
    let cards = all_clear.into_iter().chain(full.iter().map(full_card));
    let cards = cards.chain(slow.iter().map(|it| Card::of_bottleneck(&places, it, words)));
    let mut further_findings =
        Listed::of(further, |it| Card::of_finding(&places, it, words), words);
    if report.omitted.findings > 0 {
        further_findings.more = Some(unlisted_findings(further.len(), report, words));
    }
    let best = listed.iter().find(|it| std::ptr::eq(it.1, &report.findings[0]));
    let body = Analysis {
        words,
        cards: cards.collect(),
        shortfall: words.shortfall(&report.job),
        first_step: (words.first_step(report).zip(best))
            .map(|(text, best)| Link { target: best.0.clone(), text }),
        tiles: tiles::of_report(report, words),
        warnings: Listed::of(&words.warnings(report), String::clone, words),
        further_findings,
        risks: Listed::of(&risks, |risk| Card::of_risk(&places, risk, words), words),
        protected: Listed::of(&report.protected, |risk| words.protected(risk), words),
        queries,
        omitted_queries: queries::omitted(report, words),
        timelines: timelines(&places, undrawn.into_iter().collect(), words),
        stages: places.has_table.then(|| StageTable::of(&places, words)),
    };
    page(words, &words.job(&report.job), body)
}

/// Each with the id of its card.
fn anchored<'a, T>(kind: &str, all: impl IntoIterator<Item = &'a T>) -> Vec<(String, &'a T)> {
    all.into_iter().zip(1..).map(|(item, number)| (format!("{kind}-{number}"), item)).collect()
}

/// Whether the export could have shown a fault, and nothing on the page asks for a change.
pub(super) fn is_all_well(report: &Report) -> bool {
    let hints = |it: &Warning| matches!(it, Warning::Export(Caveat::StorageHint { .. }));
    report.is_healthy()
        && report.job.layout != ExportKind::StageTable
        && report.bottlenecks.is_empty()
        && report.risks.is_empty()
        && !report.warnings.iter().any(hints)
}

fn unlisted_findings(further: usize, report: &Report, words: Words) -> String {
    tr!(
        words.lang,
        "Smaller findings that this page leaves out: {count}",
        "另有 {count} 项影响更小的诊断未列出",
        count = further.saturating_sub(LISTED) + report.omitted.findings
    )
}

impl Analysis {
    /// The parts below the findings, unless all of them are in sight at once.
    fn contents(&self) -> Vec<Link> {
        let is_long = matches!(self.queries, Some(Queries::Several(_)));
        let parts = [
            ("queries", self.words.pick("Queries", "查询列表"), true),
            ("timelines", self.timelines_title(), !self.timelines.is_empty()),
            ("stages", self.stages.as_ref().map_or("", |it| it.title), self.stages.is_some()),
        ];
        let parts = parts.into_iter().filter(|part| is_long && part.2);
        parts.map(|(id, text, _)| Link { target: id.to_owned(), text: text.to_owned() }).collect()
    }

    fn timelines_title(&self) -> &'static str {
        self.words.pick("Timelines", "时间线")
    }
}

impl Card {
    fn about(places: &Places, anchor: &str, query: &str, stage: &str, words: Words) -> Self {
        let way = |at| {
            let parts = [Part::Graph, Part::Table, Part::Timeline];
            (words.stage(stage), places.links(at, &parts, words))
        };
        let query_way = |link| (words.pick("Query", "查询").to_owned(), vec![link]);
        let ways = places.position(query, stage).map(way).filter(|way| !way.1.is_empty());
        Self {
            anchor: anchor.to_owned(),
            tone: Tone::Doubtful,
            ways: ways.into_iter().chain(places.query_link(query, words).map(query_way)).collect(),
            ..Self::default()
        }
    }

    fn of_finding(places: &Places, (anchor, finding): &(String, &Finding), words: Words) -> Self {
        let place = &finding.place;
        let mut card = Self::about(places, anchor, &place.query, &place.stage, words);
        let repeats = finding.repeats.iter().flat_map(|repeats| &repeats.others);
        let repeats = repeats.filter_map(|other| {
            let at = places.position(&other.query, &other.stage)?;
            let target = places.anchor(at, Part::Graph).or(places.anchor(at, Part::Table))?;
            Some(Link { target, text: places.name(at, words) })
        });
        let repeats = (words.pick("Same cause", "同一原因").to_owned(), Vec::from_iter(repeats));
        card.ways.extend((!repeats.1.is_empty()).then_some(repeats));
        Self {
            tone: Tone::of(Some(finding)),
            label: Some(words.label(finding)),
            headline: words.headline(places.report, finding),
            ..card
        }
    }

    fn of_bottleneck(places: &Places, (anchor, it): &(String, &Bottleneck), words: Words) -> Self {
        Self {
            label: Some(words.bottleneck_label(it)),
            headline: words.bottleneck_headline(it),
            lines: (words.bottleneck_lines(it).into_iter())
                .chain(it.set_lines().lines().map(String::from))
                .collect(),
            ..Self::about(places, anchor, &it.query, &it.stage, words)
        }
    }

    fn of_risk(places: &Places, (anchor, risk): &(String, &Risk), words: Words) -> Self {
        let place = &risk.place;
        let excerpt = place.excerpt.as_ref().map(|excerpt| {
            let title = words.location(places.report, place).unwrap_or_default();
            Code::excerpt(title, excerpt, words.operation(place).unwrap_or_default(), words)
        });
        let title = words.pick("Count the heaviest values", "统计最多的取值");
        let probe = place.probe.as_ref().map(|probe| Code::sql(title, probe, words));
        Self {
            label: Some(words.pick("risk", "风险").to_owned()),
            headline: words.risk(risk),
            code: excerpt.into_iter().chain(probe).collect(),
            ..Self::about(places, anchor, &place.query, &place.stage, words)
        }
    }
}

/// Of the stages in these positions, the longest first.
fn timelines(places: &Places, mut stages: Vec<usize>, words: Words) -> Vec<Plot> {
    let seconds = |at: usize| places.stage(at).wall_s.unwrap_or(0.0);
    stages.sort_by(|&a, &b| seconds(b).total_cmp(&seconds(a)).then(a.cmp(&b)));
    let timeline = |at| {
        let stage = places.stage(at);
        let finding = places.finding(stage);
        let charts = Charts { stage, finding, scale: Scale::of(&[stage], finding), words };
        Some(Plot {
            title: places.name(at, words),
            anchor: places.anchor(at, Part::Timeline),
            tone: Some(Tone::of(finding)),
            links: places.links(at, &[Part::Graph, Part::Table, Part::Finding], words),
            ..charts.timeline()?
        })
    };
    stages.into_iter().filter_map(timeline).collect()
}
