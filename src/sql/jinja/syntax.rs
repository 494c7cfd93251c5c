//! The inside of a Jinja tag or expression.

use crate::sql::Span;

/// What opens Jinja wherever it stands, even in a string or a comment of the SQL.
pub const OPENERS: [&str; 3] = ["{{", "{%", "{#"];

/// A name, a string or a sign.
pub struct Piece {
    pub span: Span,
    /// How many brackets are open around it.
    pub depth: usize,
}

/// The pieces from `from` on, to the end of the text.
pub fn pieces(text: &str, from: usize) -> impl Iterator<Item = Piece> {
    let (mut at, mut open) = (from, 0_usize);
    std::iter::from_fn(move || {
        let rest = text[at..].trim_start();
        let (start, first) = (text.len() - rest.len(), rest.chars().next()?);
        let in_name = |c: char| c.is_alphanumeric() || c == '_';
        let length = match first {
            '\'' | '"' => string_length(rest),
            _ if in_name(first) => rest.find(|c| !in_name(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        open = open.saturating_sub(usize::from(matches!(first, ')' | ']' | '}')));
        let depth = open;
        open += usize::from(matches!(first, '(' | '[' | '{'));
        at = start + length;
        Some(Piece { span: start..at, depth })
    })
}

fn string_length(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while at < bytes.len() && bytes[at] != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (at + 1).min(text.len())
}

/// The length of the `{{ … }}` that opens the text. Its strings and dicts may hold `}}`.
pub fn expression_length(text: &str) -> Option<usize> {
    pieces(text, 0).find(|piece| piece.depth == 0 && piece.span.start > 0).map(|last| last.span.end)
}

/// Each `{{ … }}` of a text.
pub fn expressions(text: &str) -> impl Iterator<Item = Span> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text[at..].find("{{")?;
        at = start + expression_length(&text[start..])?;
        Some(start..at)
    })
}

/// Without the delimiters and their signs for trimming.
pub fn inside(tag: &str) -> &str {
    tag.trim_start_matches(['{', '%', '-', '+']).trim_end_matches(['}', '%', '-', '+']).trim()
}

/// The first word of a tag, and the rest.
pub fn keyword(tag: &str) -> (&str, &str) {
    let inside = inside(tag);
    inside.split_at(inside.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(inside.len()))
}

/// The function that a word calls, if all of the word is one `{{ f(…) }}`.
pub fn called(word: &str) -> Option<&str> {
    let is_whole = word.starts_with("{{") && expression_length(word) == Some(word.len());
    let name = is_whole.then(|| inside(word))?.split_once('(')?.0.trim_end();
    name.chars().all(|c| c.is_alphanumeric() || "_.".contains(c)).then_some(name)
}

/// The n of dbt_utils' `{{ group_by(n) }}`, which groups by the first n columns.
pub fn grouped_columns(word: &str) -> Option<usize> {
    called(word).filter(|name| name.rsplit('.').next() == Some("group_by"))?;
    let argument = word.split(['(', ')']).nth(1)?;
    argument.trim_start_matches(['n', '=', ' ']).trim().parse().ok()
}

/// Where a `{{ ref('x') }}` or `{{ source('s', 'x') }}` spells its table.
pub fn table_name(text: &str, word: &Span) -> Option<Span> {
    called(&text[word.clone()]).filter(|name| matches!(*name, "ref" | "source"))?;
    let all: Vec<_> = pieces(&text[..word.end], word.start).map(|piece| piece.span).collect();
    let is = |span: &Span, signs: &[&str]| signs.contains(&&text[span.clone()]);
    // The last argument without a keyword, which must be one string.
    let [before, name, _] = all.array_windows().rfind(|[before, name, after]| {
        is(after, &[",", ")"]) && !is(before, &["="]) && !is(name, &[","])
    })?;
    let is_string = text[name.clone()].starts_with(['\'', '"']) && name.len() > 2;
    let is_only_call = all.iter().filter(|span| is(span, &["("])).count() == 1;
    (is_string && is_only_call && is(before, &["(", ","])).then(|| name.start + 1..name.end - 1)
}
