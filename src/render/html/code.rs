//! SQL, diffs and commands, cut into coloured pieces.

use std::ops::Range;

use askama::Template;

use crate::render::Words;
use crate::report::{Excerpt, FixedSql, Remedy};
use crate::sql::lexer::{Lexeme, tokens};

const KEYWORDS: &str = "all and anti as asc between by case cluster create cross desc distinct \
    distribute distributed else end except exists from full group having in inner insert intersect \
    into is join lateral left like limit not null on or order outer over overwrite partition qualify \
    right select semi set sort table then union using view when where window with";

/// Generated SQL on one line makes a diff as large as the script. `unskew fix` still prints it.
const DIFF_BYTES: usize = 16_000;

#[derive(Template)]
#[template(path = "code.html")]
pub(super) struct Code {
    words: Words,
    title: String,
    lines: Vec<Line>,
    kind: Kind,
    /// The script that an edit gives.
    fixed: Option<FixedSql>,
}

#[derive(PartialEq)]
enum Kind {
    /// It has line numbers, and no copy button.
    Excerpt,
    Diff,
    Runnable,
}

#[derive(Default)]
struct Line {
    number: usize,
    class: &'static str,
    pieces: Vec<Piece>,
    /// Shown below the line.
    remark: Option<String>,
}

struct Piece {
    class: &'static str,
    marked: bool,
    text: String,
}

impl Code {
    pub fn excerpt(title: String, excerpt: &Excerpt, remark: String, words: Words) -> Self {
        let Excerpt { first_line, before, marked, after } = excerpt;
        let marks = before.len()..before.len() + marked.len();
        let mut lines = sql_lines(&format!("{before}{marked}{after}"), &marks, words);
        for (at, line) in lines.iter_mut().enumerate() {
            line.number = first_line.saturating_add(at);
        }
        if let Some(last) = lines.iter_mut().rfind(|line| line.pieces.iter().any(|it| it.marked)) {
            last.remark = Some(remark);
        }
        Self { words, title, lines, kind: Kind::Excerpt, fixed: None }
    }

    pub fn sql(title: &str, sql: &str, words: Words) -> Self {
        Self {
            words,
            title: title.to_owned(),
            lines: sql_lines(sql, &(0..0), words),
            kind: Kind::Runnable,
            fixed: None,
        }
    }

    /// The diff, with the whole script where the report has that. `None` if there is neither.
    pub fn edit(remedy: &Remedy, words: Words) -> Option<Self> {
        let diff =
            remedy.diff.as_deref().filter(|diff| diff.len() <= DIFF_BYTES).unwrap_or_default();
        let line = |(at, text): (usize, &str)| {
            let class = match text.bytes().next() {
                _ if at < 2 => "meta",
                Some(b'+') => "added",
                Some(b'-') => "removed",
                Some(b' ') => "",
                _ => "meta",
            };
            Line { class, ..Line::plain(text) }
        };
        (!diff.is_empty() || remedy.fixed_sql.is_some()).then(|| Self {
            words,
            title: words.pick("The edit", "改写").to_owned(),
            lines: diff.lines().enumerate().map(line).collect(),
            kind: Kind::Diff,
            fixed: remedy.fixed_sql.clone(),
        })
    }

    pub fn pyspark(code: &str, words: Words) -> Self {
        let lines = code.lines().map(Line::plain).collect();
        Self { words, title: "PySpark".to_owned(), lines, kind: Kind::Runnable, fixed: None }
    }

    pub fn commands(commands: &[String], words: Words) -> Self {
        let lines = commands.iter().map(|command| Line::plain(command)).collect();
        Self {
            words,
            title: words.pick("Next", "下一步").to_owned(),
            lines,
            kind: Kind::Runnable,
            fixed: None,
        }
    }
}

impl Line {
    fn plain(text: &str) -> Self {
        let piece = Piece { class: "", marked: false, text: text.to_owned() };
        Self { pieces: vec![piece], ..Self::default() }
    }
}

fn sql_lines(sql: &str, marks: &Range<usize>, words: Words) -> Vec<Line> {
    // The lexer drops comments, so they are what lies between its tokens.
    let mut classes: Vec<_> =
        sql.bytes().map(|byte| if byte.is_ascii_whitespace() { "" } else { "comment" }).collect();
    for token in tokens(sql, 0..sql.len(), words.engine) {
        let is_word = |keyword: &str| keyword.eq_ignore_ascii_case(&sql[token.span.clone()]);
        classes[token.span.clone()].fill(match token.lexeme {
            Lexeme::Word if KEYWORDS.split(' ').any(is_word) => "keyword",
            Lexeme::Text | Lexeme::Number | Lexeme::DoubleQuoted | Lexeme::Hint => "literal",
            _ => "",
        });
    }
    let (mut lines, mut line) = (Vec::new(), Line::default());
    for (at, c) in sql.trim_end().char_indices() {
        let (class, marked) = (classes[at], marks.contains(&at));
        match line.pieces.last_mut() {
            _ if c == '\n' => lines.push(std::mem::take(&mut line)),
            Some(last) if last.marked == marked && (last.class == class || c == ' ') => {
                last.text.push(c)
            }
            _ => line.pieces.push(Piece { class, marked, text: c.into() }),
        }
    }
    lines.push(line);
    lines
}
