use super::page::{BAD, BOLD, DIM, DOUBTFUL, GOOD, Page, WIDTH, styled};
use super::snippet::snippet;
use crate::render::language::tr;
use crate::render::listed::Listed;
use crate::render::tables::{self, SCREEN_ROWS, Table};
use crate::render::{Lang, Words};
use crate::report::{Finding, Report};
use crate::stats::{largest, ratio};

/// Beyond these, a report is no longer read in one go.
const FULL_FINDINGS: usize = 3;
const LISTED: usize = 8;
const REMEDIES: usize = 3;

/// The report of one run.
pub fn analysis(report: &Report, lang: Lang) -> String {
    let words = Words::of(report, lang);
    let mut page = Page::default();
    page.line(0, &styled(BOLD, &words.job(&report.job)));
    words.shortfall(&report.job).inspect(|line| page.line(0, &styled(BAD, line)));
    page.gap();
    if report.skew().next().is_none() {
        let style = if report.is_healthy() { GOOD } else { BOLD };
        page.line(0, &styled(style, &words.all_clear(report)));
        page.gap();
    }
    if let Some(line) = words.first_step(report) {
        page.line(0, &styled(BOLD, &line));
        page.gap();
    }
    for (at, finding) in report.findings.iter().take(LISTED).enumerate() {
        page.labelled(
            if finding.cause.is_skew() { BAD } else { DOUBTFUL },
            &words.label(finding),
            &words.headline(report, finding),
        );
        if at < FULL_FINDINGS {
            evidence(&mut page, report, finding, words);
            remedies(&mut page, report, finding, words);
            page.gap();
        }
    }
    more(&mut page, report.findings.len() + report.omitted.findings, words);
    for bottleneck in &report.bottlenecks {
        page.gap();
        let label = words.bottleneck_label(bottleneck);
        page.labelled(DOUBTFUL, &label, &words.bottleneck_headline(bottleneck));
        words.bottleneck_lines(bottleneck).iter().for_each(|line| page.line(2, line));
        page.verbatim(4, &bottleneck.set_lines());
    }
    exposures(&mut page, report, words);
    if report.is_measured() {
        page.gap();
        page.cut_table(tables::stages(report, words, SCREEN_ROWS), words);
    }
    let warnings = words.warnings(report);
    page.gap();
    for warning in warnings.iter().take(LISTED) {
        page.labelled(DOUBTFUL, words.pick("note:", "注意"), warning);
    }
    more(&mut page, warnings.len(), words);
    page.0.trim_end().to_owned() + "\n"
}

fn more(page: &mut Page, count: usize, words: Words) {
    if count > LISTED {
        page.line(0, &words.more(count - LISTED, "json"));
    }
}

fn evidence(page: &mut Page, report: &Report, finding: &Finding, words: Words) {
    if let Some(contrast) = words.contrast(finding) {
        page.line(2, &contrast);
    }
    if !finding.evidence.bars.is_empty() {
        page.verbatim(
            2,
            &format!("{}  {}", words.bars_title(finding), sparkline(&finding.evidence.bars)),
        );
    }
    match (&finding.place.excerpt, words.blame(finding)) {
        (Some(excerpt), _) => {
            let label = words.mark(finding);
            snippet(page, words.file_of(report, &finding.place), excerpt, &label);
        }
        (None, Some(blame)) => page.line(2, &styled(BOLD, &blame)),
        (None, None) => {}
    }
    for note in words.remarks(report, finding) {
        page.line(2, &format!("- {note}"));
    }
}

/// From zero, so that even tasks look even.
fn sparkline(values: &[f64]) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let most = largest(values.iter().copied()).unwrap_or(0.0);
    values
        .iter()
        .map(|&value| BARS[((ratio(value, most).unwrap_or(0.0) * 8.0) as usize).min(7)])
        .collect()
}

fn remedies(page: &mut Page, report: &Report, finding: &Finding, words: Words) {
    let listed = Listed::of(report, finding);
    let (shown, others) = listed.split(REMEDIES);
    let mut is_graded = false;
    if let Some(mut savings) = tables::savings(report, finding, words, REMEDIES) {
        is_graded = fit_grades(&mut savings);
        page.gap();
        page.table(2, savings);
    }
    for (at, remedy) in shown.iter().enumerate() {
        let (name, grade) = (styled(BOLD, remedy.id.name()), words.grade(remedy.grade));
        let note = words.remedy_note(remedy);
        if at == 0 {
            page.gap();
        }
        page.line(
            2,
            &match is_graded {
                true => tr!(words.lang, "{name}: {note}", "{name}：{note}"),
                false => tr!(words.lang, "{name} ({grade}): {note}", "{name}（{grade}）：{note}"),
            },
        );
        page.verbatim(4, &remedy.set_lines());
        // Settings are short, and are all that there is to say of their remedy.
        let code = remedy.pyspark.as_ref().filter(|_| at == 0 || !remedy.settings.is_empty());
        code.inspect(|code| page.verbatim(4, code));
        if at == 0 {
            remedy
                .template
                .iter()
                .filter(|_| code.is_none())
                .for_each(|template| page.sql(4, template));
            remedy
                .saving
                .and_then(|saving| words.memory_change(&saving))
                .inspect(|text| page.line(4, text));
        }
    }
    if !others.is_empty() {
        page.line(2, &words.further_remedies(others));
    }
    for step in words.next_steps(report, finding) {
        let step = styled(GOOD, words.pick("next:", "下一步：")) + words.pick(" ", "") + &step;
        page.command(2, &step);
    }
}

/// Drops the last column, of grades, if the table would be too wide. Returns whether it stays.
fn fit_grades(table: &mut Table) -> bool {
    let has_room = 2 + table.width() <= WIDTH;
    if !has_room {
        table.header.pop();
        table.rows.iter_mut().for_each(|row| row.cells.truncate(table.header.len()));
    }
    has_room
}

fn exposures(page: &mut Page, report: &Report, words: Words) {
    page.gap();
    for risk in report.risks.iter().take(LISTED) {
        page.labelled(DOUBTFUL, words.pick("risk", "风险"), &words.risk(risk));
        if let Some(probe) = &risk.place.probe {
            page.sql(4, probe);
            page.gap();
        }
    }
    more(page, report.risks.len(), words);
    // In an application of many queries these would bury the findings.
    for protected in report.protected.iter().filter(|_| report.protected.len() <= FULL_FINDINGS) {
        page.labelled(DIM, words.pick("protected", "无风险"), &words.protected(protected));
    }
}
