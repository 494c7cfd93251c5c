//! For a pull request or a step summary.

mod page;

use page::{Page, text};

use super::listed::Listed;
use super::tables::{self, Table};
use super::{Lang, Words};
use crate::render::comparison_tables;
use crate::report::{Checked, Comparison, Excerpt, Finding, Gate, Report, Status};

/// GitHub refuses a comment of more than 65,536 characters.
const FULL_FINDINGS: usize = 3;
const LISTED: usize = 10;
const REMEDIES: usize = 3;
const ROWS: usize = 40;
const DIFF_BYTES: usize = 10_000;

/// The report of one run.
pub fn analysis(report: &Report, lang: Lang) -> String {
    let (words, mut page) = (Words::of(report, lang), Page::default());
    page.block(&format!("## {}", text(&words.job(&report.job))));
    words.shortfall(&report.job).inspect(|line| page.block(&format!("**{}**", text(line))));
    if report.skew().next().is_none() {
        page.block(&format!("**{}**", text(&words.all_clear(report))));
    }
    words.first_step(report).inspect(|line| page.block(&format!("**{}**", text(line))));
    let headline = |it| format!("`{}` {}", words.label(it), text(&words.headline(report, it)));
    for finding in report.findings.iter().take(FULL_FINDINGS) {
        page.block(&format!("### {}", headline(finding)));
        evidence(&mut page, report, finding, words);
        remedies(&mut page, report, finding, words);
    }
    some(&mut page, report.findings.iter().skip(FULL_FINDINGS).map(headline), words);
    for it in &report.bottlenecks {
        let (label, headline) = (words.bottleneck_label(it), words.bottleneck_headline(it));
        page.block(&format!("### `{label}` {}", text(&headline)));
        page.list(words.bottleneck_lines(it).iter().map(|line| text(line)));
        page.fenced("sql", &it.set_lines());
    }
    let labelled = |label, sentence: String| format!("**{label}** {}", text(&sentence));
    let risks = report.risks.iter().map(|it| labelled(words.pick("risk", "风险"), words.risk(it)));
    some(&mut page, risks, words);
    let note = |warning| labelled(words.pick("note", "注意"), warning);
    some(&mut page, words.warnings(report).into_iter().map(note), words);
    if report.is_measured() {
        let stages = tables::stages(report, words, ROWS);
        page.folded(words.pick("Stages", "明细"), |page| page.table(&stages, words));
    }
    page.finish()
}

/// What changed between two runs.
pub fn comparison(comparison: &Comparison, lang: Lang) -> String {
    let (words, mut page) = (Words::of_comparison(comparison, lang), Page::default());
    let (verdict, job) = (words.outcome(comparison), words.compared_job(comparison));
    page.block(&format!("## {verdict} · {}", text(&job)));
    for note in &comparison.notes {
        page.labelled(words.pick("note", "注意"), &words.note(note));
    }
    if let Some(totals) = comparison_tables::totals(comparison, words) {
        page.table(&totals, words);
    }
    let changes = comparison.findings.iter().map(|change| {
        format!("**{}** {}", words.fate(change.status), text(&words.finding_change(change)))
    });
    some(&mut page, changes, words);
    if let Some(prediction) = &comparison.prediction {
        page.block(&text(&words.prediction(prediction)));
    }
    if !comparison.is_plan_only() {
        page.table(&comparison_tables::pairs(comparison, words, ROWS), words);
    }
    page.finish()
}

/// The result of a check.
pub fn gate(gate: &Gate, lang: Lang) -> String {
    let (words, mut page) = (Words::general(lang), Page::default());
    page.block(&format!("## unskew check · {}", words.status(gate.status)));
    let mut files: Vec<&Checked> = gate.files.iter().collect();
    files.sort_by_key(|file| std::cmp::Reverse(file.status));
    if files.len() > 1 {
        page.block(&words.tally(gate));
    }
    let row = |file: &&Checked| {
        let words = Words::of_checked(file, lang);
        let job = file.report.as_ref().map(|report| words.job(&report.job));
        vec![words.status(file.status).to_owned(), file.path.clone(), job.unwrap_or_default()]
    };
    let header =
        [words.pick("status", "结果"), words.pick("file", "文件"), words.pick("job", "作业")];
    page.table(&Table::new(&header, files.iter().take(ROWS).map(row)), words);
    if files.len() > ROWS {
        page.block(&words.more(files.len() - ROWS, "json"));
    }
    let has_reasons = |file: &&Checked| file.status != Status::Pass || !file.breaches.is_empty();
    for file in files.into_iter().filter(has_reasons).take(LISTED) {
        reasons(&mut page, file, Words::of_checked(file, lang));
    }
    page.finish()
}

fn reasons(page: &mut Page, file: &Checked, words: Words) {
    page.block(&format!("### {} · {}", words.status(file.status), text(&file.path)));
    words.baseline(file).inspect(|line| page.block(&text(line)));
    let breaches = file.breaches.iter().map(|breach| {
        let mut lines = vec![words.breach(file, breach)];
        if let Some((report, finding)) = file.report.as_ref().zip(file.finding(breach)) {
            lines.extend(words.location(report, &finding.place));
            lines.extend(words.best_remedy(report, finding));
        }
        lines.iter().map(|line| text(line)).collect::<Vec<_>>().join("\n  - ")
    });
    some(page, breaches.chain(file.doubts.iter().map(|doubt| text(&words.doubt(doubt)))), words);
}

/// The first items of a list.
fn some(page: &mut Page, mut items: impl Iterator<Item = String>, words: Words) {
    page.list(items.by_ref().take(LISTED));
    if let others @ 1.. = items.count() {
        page.block(&words.more(others, "json"));
    }
}

fn evidence(page: &mut Page, report: &Report, finding: &Finding, words: Words) {
    let facts = words.contrast(finding).into_iter().chain(words.blame(finding));
    page.list(facts.chain(words.remarks(report, finding)).map(|fact| text(&fact)));
    if let Some(Excerpt { before, marked, after, .. }) = &finding.place.excerpt {
        page.block(&text(&words.location(report, &finding.place).unwrap_or_default()));
        let (start, end) = (before.rsplit('\n').next(), after.split('\n').next());
        page.fenced("sql", &[start.unwrap_or(""), marked, end.unwrap_or("")].concat());
    }
}

fn remedies(page: &mut Page, report: &Report, finding: &Finding, words: Words) {
    if let Some(savings) = tables::savings(report, finding, words, REMEDIES) {
        page.table(&savings, words);
    }
    for (at, remedy) in Listed::of(report, finding).remedies.iter().take(REMEDIES).enumerate() {
        page.labelled(remedy.id.name(), &words.full_remedy_note(remedy));
        let (is_best, settings) = (at == 0, remedy.set_lines());
        match remedy.diff.as_ref().filter(|diff| is_best && diff.len() <= DIFF_BYTES) {
            Some(diff) => page.fenced("diff", diff),
            None if remedy.pyspark.is_some() => {
                let code =
                    remedy.pyspark.as_deref().filter(|_| is_best || !remedy.settings.is_empty());
                page.fenced("python", code.unwrap_or(""));
            }
            None => {
                let template = remedy.template.as_deref().filter(|_| is_best);
                page.fenced("sql", &(settings + template.unwrap_or("")));
            }
        }
    }
    page.fenced("sh", &words.next_steps(report, finding).join("\n"));
}
