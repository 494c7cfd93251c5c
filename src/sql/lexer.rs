//! Text → tokens. Comments are dropped, except the hints of a SELECT.

use logos::{Lexer, Logos};

use super::Span;
use super::jinja::syntax::expression_length;
use super::tree::VARIABLE_STARTS;
use crate::dialect::{DoubleQuotes, Lexing};
use crate::profile::Engine;

#[derive(Logos, Debug, Clone, Copy, PartialEq, Eq)]
#[logos(extras = Lexing)]
#[logos(skip r"[ \t\r\n\f\u{a0}\u{3000}\u{feff}]+")]
pub enum Lexeme {
    /// A keyword or a name, with any `${variable}` inside it.
    #[regex(r"[a-zA-Z_0-9@$[^\x00-\x7f\u{a0}\u{3000}\u{feff}]]", word)]
    #[token("{{", word)]
    Word,
    /// A Jinja tag, such as `{% if a %}`.
    #[token("{%", |lexer| through(lexer, "%}"))]
    Tag,
    Number,
    #[token("`", |lexer| quoted(lexer, b'`', false))]
    QuotedName,
    /// Where the engine does not take it for a name: a string, which can also be an alias.
    #[token("\"", |lexer| quoted(lexer, b'"', lexer.extras.backslash_escapes))]
    DoubleQuoted,
    #[token("'", |lexer| quoted(lexer, b'\'', lexer.extras.backslash_escapes))]
    #[regex("[eE]'", |lexer| quoted(lexer, b'\'', true))]
    #[regex("[rRxX]'", |lexer| quoted(lexer, b'\'', false))]
    #[regex("[rR]\"", |lexer| quoted(lexer, b'"', false))]
    Text,
    #[token("/*+", |lexer| through(lexer, "*/"))]
    Hint,
    #[token("--", rest_of_line)]
    #[token("/*", block_comment)]
    #[token("{#", |lexer| through(lexer, "#}"))]
    // A psql command such as \timing.
    #[token("\\", rest_of_line)]
    Comment,
    #[regex(r"<=>|<>|!=|<=|>=|==|::|:=|=>|->>?|#>>?|\|\||&&|@>|@@|!?~~?\*?|[-+*/%^&|<>=!:?#]")]
    Operator,
    #[regex(r"[()\[\],.;]")]
    Punctuation,
    Unknown,
}

#[derive(Debug, Clone)]
pub struct Token {
    pub lexeme: Lexeme,
    pub span: Span,
}

/// The tokens of `text[within]`, with offsets into `text`.
pub fn tokens(text: &str, within: Span, engine: Engine) -> Vec<Token> {
    let lexing = engine.dialect().lexing();
    let mut lexer = Lexeme::lexer_with_extras(&text[within.clone()], lexing);
    let mut tokens = Vec::new();
    let takes_hint = |before: &Token| {
        let word = &text[before.span.clone()];
        lexing.hints
            && (before.lexeme == Lexeme::Hint
                || word.eq_ignore_ascii_case("select")
                || word.eq_ignore_ascii_case("distinct"))
    };
    while let Some(found) = lexer.next() {
        let lexeme = match found.unwrap_or(Lexeme::Unknown) {
            Lexeme::Comment => continue,
            Lexeme::Hint if !tokens.last().is_some_and(takes_hint) => continue,
            Lexeme::Word => word_class(lexer.slice()),
            Lexeme::DoubleQuoted if lexing.double_quotes == DoubleQuotes::Name => {
                Lexeme::QuotedName
            }
            other => other,
        };
        let span = lexer.span();
        tokens.push(Token { lexeme, span: within.start + span.start..within.start + span.end });
    }
    tokens
}

fn word_class(word: &str) -> Lexeme {
    let suffix = word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let typed = ["", "l", "s", "y", "d", "f", "bd"].iter().any(|s| suffix.eq_ignore_ascii_case(s));
    let exponent = suffix.strip_prefix(['e', 'E']).is_some_and(|e| e.parse::<i32>().is_ok());
    if suffix.len() < word.len() && (typed || exponent) {
        Lexeme::Number
    } else if dollar_tag(word).is_some() {
        Lexeme::Text
    } else {
        Lexeme::Word
    }
}

/// The `$tag$` that opens a dollar-quoted string.
fn dollar_tag(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('$')?;
    let tag = rest.bytes().take_while(|b| b.is_ascii_alphabetic() || *b == b'_').count();
    rest[tag..].starts_with('$').then(|| &text[..tag + 2])
}

fn word(lexer: &mut Lexer<Lexeme>) {
    let text = &lexer.source()[lexer.span().start..];
    if let Some(tag) = dollar_tag(text) {
        lexer.bump(tag.len() - 1);
        return through(lexer, tag);
    }
    let mut end = 0;
    let mut numeric = true;
    while let Some(c) = text[end..].chars().next() {
        let rest = &text[end..];
        let is_digit = |at: usize| rest.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        if !numeric && c.is_ascii_alphanumeric() {
            end += 1;
        } else if rest.starts_with("{{") {
            end += expression_length(rest).unwrap_or(rest.len());
        } else if VARIABLE_STARTS.iter().any(|start| rest.starts_with(start)) {
            end += rest.find(['}', ']', '\r', '\n']).map_or(rest.len(), |close| close + 1);
        } else if numeric && (c.is_ascii_digit() || c == '.') {
            end += 1;
            continue;
        } else if numeric
            && end > 0
            && (rest.starts_with("e-") || rest.starts_with("E-"))
            && is_digit(2)
        {
            end += 2;
        } else if c.is_ascii_alphanumeric()
            || matches!(c, '_' | '$' | '@')
            || !(c.is_ascii() || matches!(c, '\u{a0}' | '\u{3000}' | '\u{feff}'))
        {
            end += c.len_utf8();
        } else {
            break;
        }
        numeric = false;
    }
    lexer.bump(end - lexer.slice().len());
}

fn through(lexer: &mut Lexer<Lexeme>, close: &str) {
    let rest = lexer.remainder();
    lexer.bump(rest.find(close).map_or(rest.len(), |at| at + close.len()));
}

fn rest_of_line(lexer: &mut Lexer<Lexeme>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find(['\r', '\n']).unwrap_or(rest.len()));
}

/// False if the quote is never closed.
fn quoted(lexer: &mut Lexer<Lexeme>, quote: u8, backslash_escapes: bool) -> bool {
    let rest = lexer.remainder().as_bytes();
    let mut at = 0;
    while let Some(&byte) = rest.get(at) {
        if byte == b'{'
            && let Some(length) = jinja_call(&lexer.remainder()[at..])
        {
            at += length;
            continue;
        }
        at += 1;
        if (byte == b'\\' && backslash_escapes) || (byte == quote && rest.get(at) == Some(&quote)) {
            at += 1;
        } else if byte == quote {
            lexer.bump(at);
            return true;
        }
    }
    lexer.bump(rest.len());
    false
}

/// The length of a `{{ var('x') }}` inside a string, which its quotes do not end.
fn jinja_call(text: &str) -> Option<usize> {
    /// Longer than a line, and short enough to try at every brace.
    const LONGEST: usize = 256;
    let text = &text[..text.floor_char_boundary(LONGEST)];
    let name = text.strip_prefix("{{")?.trim_start_matches(['-', ' ']);
    let rest = name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_. |".contains(c));
    let is_call = name.starts_with(char::is_alphabetic) && rest.starts_with(['(', '[']);
    is_call.then(|| expression_length(text)).flatten().filter(|&end| text[..end].ends_with("}}"))
}

fn block_comment(lexer: &mut Lexer<Lexeme>) {
    let nests = lexer.extras.nested_comments;
    let rest = lexer.remainder().as_bytes();
    let (mut at, mut depth) = (0, 1);
    while depth > 0 && at < rest.len() {
        match &rest[at..] {
            [b'*', b'/', ..] => (at, depth) = (at + 2, depth - 1),
            [b'/', b'*', after @ ..] if nests && !after.starts_with(b"+") => {
                (at, depth) = (at + 2, depth + 1);
            }
            _ => at += 1,
        }
    }
    lexer.bump(at);
}
