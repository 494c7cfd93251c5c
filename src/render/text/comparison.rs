use super::page::{BAD, BOLD, DOUBTFUL, GOOD, Page, styled};
use crate::render::comparison_tables;
use crate::render::tables::SCREEN_ROWS;
use crate::render::{Lang, Words};
use crate::report::Comparison;
use crate::report::compare::Verdict;

/// What changed between two runs.
pub fn comparison(comparison: &Comparison, lang: Lang) -> String {
    let words = Words::of_comparison(comparison, lang);
    let mut page = Page::default();
    let style = match comparison.verdict {
        Verdict::Improved => GOOD,
        Verdict::Regressed => BAD,
        Verdict::Unchanged => BOLD,
    };
    let title = words.compared_job(comparison);
    page.labelled(style, words.outcome(comparison), &styled(BOLD, &title));
    for note in &comparison.notes {
        page.labelled(DOUBTFUL, words.pick("note:", "注意："), &words.note(note));
    }
    if let Some(totals) = comparison_tables::totals(comparison, words) {
        page.gap();
        page.table(0, totals);
    }
    page.gap();
    for change in &comparison.findings {
        let style = change.is_resolved().map_or(DOUBTFUL, |is| if is { GOOD } else { BAD });
        page.labelled(style, words.fate(change.status), &words.finding_change(change));
    }
    if let Some(prediction) = &comparison.prediction {
        page.line(0, &words.prediction(prediction));
    }
    if !comparison.is_plan_only() {
        page.gap();
        page.cut_table(comparison_tables::pairs(comparison, words, SCREEN_ROWS), words);
    }
    page.0
}
