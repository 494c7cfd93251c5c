//! One line of a text plan, inside whatever a client or an editor put around it.

use std::borrow::Cow;

const BORDERS: [char; 4] = ['|', '│', '║', '┃'];

/// As printed, and as web pages and word processors change it.
const ARROWS: [&str; 5] = ["->", "-&gt;", "→", "–>", "—>"];

const TAB_WIDTH: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind<'a> {
    /// A node below another, without its arrow.
    Child(&'a str),
    Root(&'a str),
    /// `Label: value`.
    Detail(&'a str, &'a str),
    /// A slice's line in the footer.
    Slice,
    /// The heading of an InitPlan or SubPlan.
    Subplan,
    /// psql's `(17 rows)`.
    RowCount,
    Other,
}

pub struct Line<'a> {
    pub indent: usize,
    pub text: Cow<'a, str>,
}

impl<'a> Line<'a> {
    pub fn of(raw: &'a str) -> Self {
        let inner = inside_frame(raw);
        let unquoted =
            inner.trim_start().strip_prefix('"').map(|rest| rest.trim_end_matches([',', ';']));
        let (inner, quoted) =
            unquoted.map_or((inner, false), |rest| (rest.strip_suffix('"').unwrap_or(rest), true));
        let text = inner.trim_start();
        let indent = inner[..inner.len() - text.len()].chars().fold(0, |column, c| {
            if c == '\t' { (column / TAB_WIDTH + 1) * TAB_WIDTH } else { column + 1 }
        });
        Self { indent, text: if quoted { text.replace("\"\"", "\"").into() } else { text.into() } }
    }

    pub fn kind(&self) -> Kind<'_> {
        let text = self.text.as_ref();
        let capital = |text: &str| text.starts_with(|c: char| c.is_ascii_uppercase());
        if let Some(node) =
            ARROWS.iter().find_map(|arrow| text.strip_prefix(arrow)).map(str::trim_start)
        {
            return if node.is_empty() || capital(node) { Kind::Child(node) } else { Kind::Other };
        }
        if let Some(rest) = text.trim_start_matches('*').trim_start().strip_prefix('(') {
            return match rest.strip_prefix("slice") {
                Some(number) if after_digits(number).starts_with(')') => Kind::Slice,
                None if [" row", " 行"].iter().any(|word| after_digits(rest).starts_with(word)) => {
                    Kind::RowCount
                }
                _ => Kind::Other,
            };
        }
        if text.starts_with("InitPlan") || text.starts_with("SubPlan") {
            return Kind::Subplan;
        }
        let label_end = text
            .find(|c: char| !(c.is_ascii_alphabetic() || c.is_whitespace() || "_-()".contains(c)));
        if let Some((label, rest)) = label_end.map(|end| text.split_at(end))
            && let Some(value) = rest.strip_prefix(':').filter(|value| !value.starts_with(':'))
            && (capital(label) || matches!(label, "allstat" | "work_mem"))
            && !label.contains("(dynamic")
            && !label.contains("(share")
        {
            return Kind::Detail(label.trim_end(), value.trim());
        }
        if capital(text) && has_figures(text) { Kind::Root(text) } else { Kind::Other }
    }
}

fn after_digits(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_ascii_digit())
}

/// Whether the text has something that only a node's line has.
pub fn has_figures(text: &str) -> bool {
    let counts_senders = |(_, rest): (&str, &str)| {
        let rest = rest.trim_start();
        let after_count = after_digits(rest);
        after_count.len() < rest.len() && after_count.starts_with(':')
    };
    ["(cost=", "(actual", "(never executed)", "(slice0;"].iter().any(|mark| text.contains(mark))
        || cut(text, "Motion").is_some_and(counts_senders)
}

/// As `split_once`, which takes longer to prepare its search than a plan's line takes to scan.
pub fn cut<'a>(text: &'a str, words: &str) -> Option<(&'a str, &'a str)> {
    let Some(first) = words.bytes().next() else { return Some(("", text)) };
    let at = memchr::memchr_iter(first, text.as_bytes())
        .find(|&at| text.as_bytes()[at..].starts_with(words.as_bytes()))?;
    Some((&text[..at], &text[at + words.len()..]))
}

/// Without a table's borders, psql's line-break marks, a line number or a reply's `>`.
pub fn inside_frame(raw: &str) -> &str {
    let mut inner = without_right_frame(raw);
    while let Some(rest) = inner.trim_start().strip_prefix('>') {
        inner = rest;
    }
    let text = inner.trim_start();
    let after_number = after_digits(text);
    if after_number.len() < text.len() {
        inner = after_number.strip_prefix(['.', ':', ')', ',', ';']).unwrap_or(after_number);
    }
    without_left_border(inner)
}

pub fn without_right_frame(raw: &str) -> &str {
    raw.trim_end_matches(|c: char| {
        c.is_whitespace() || BORDERS.contains(&c) || c == '+' || c == '↵'
    })
}

pub fn without_left_border(raw: &str) -> &str {
    let text = raw.trim_start();
    let cell = text.strip_prefix(BORDERS).unwrap_or(text);
    // Expanded mode repeats the column's name on every row.
    let expanded = cell
        .trim_start()
        .strip_prefix("QUERY PLAN")
        .and_then(|rest| rest.trim_start().strip_prefix(BORDERS));
    expanded.unwrap_or(if cell.len() < text.len() { cell } else { raw })
}
