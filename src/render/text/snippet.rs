use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use textwrap::core::display_width;

use super::page::{BOLD, Page, WIDTH, styled};
use crate::render::Lang;
use crate::render::rewrite_wording::past_limit;
use crate::report::{Excerpt, Position};

/// The place and its line with the token underlined, to follow a sentence.
pub(super) fn marked_line(at: &Position, lang: Lang) -> String {
    let Excerpt { before, marked, after, .. } = &at.excerpt;
    let [before, marked, after] = [before, marked, after].map(|piece| piece.replace('\t', " "));
    let (number, marks) = (at.line.to_string(), "^".repeat(display_width(&marked).max(1)));
    let (gutter, lead) = (" ".repeat(number.len()), " ".repeat(display_width(&before)));
    let limit = at
        .limit
        .map(|limit| format!("\n{gutter} = {}", past_limit(limit, lang)))
        .unwrap_or_default();
    format!(
        "\n{gutter}--> {at}\n{number} | {before}{marked}{after}\n{gutter} | {lead}{marks}{limit}"
    )
}

/// The SQL line with its key underlined. The label goes beside the marks if it fits, otherwise below.
pub(super) fn snippet(page: &mut Page, path: &str, excerpt: &Excerpt, label: &str) {
    let Excerpt { first_line, before, marked, after } = excerpt;
    let source = format!("{before}{marked}{after}");
    let render = |label: Option<&str>| {
        let mark =
            AnnotationKind::Primary.span(before.len()..before.len() + marked.len()).label(label);
        let snippet = Snippet::source(&source).line_start(*first_line).path(path).annotation(mark);
        Renderer::styled()
            .term_width(WIDTH - 2)
            .render(&[Group::with_level(Level::ERROR).element(snippet)])
    };
    let (labelled, bare) = (render(Some(label)), render(None));
    let only_marks_differ = labelled.lines().zip(bare.lines()).filter(|(a, b)| a != b).count() == 1;
    if only_marks_differ && labelled.lines().skip(1).all(|line| display_width(line) <= WIDTH - 2) {
        page.verbatim(2, &labelled);
    } else {
        page.verbatim(2, &bare);
        page.line(4, &format!("= {}", styled(BOLD, label)));
    }
}
