//! Finds the credentials of SQL by its tokens: keys of ciphers, and values of secret columns.

use super::is_secret_name;
use crate::profile::Engine;
use crate::sql::Span;
use crate::sql::lexer::{self, Lexeme, Token};

/// Parts of the names of functions that take a key.
pub(super) const CIPHERS: &[&str] = &["encrypt", "decrypt", "cipher", "hmac", "keyset"];
/// The whole name of one more.
pub(super) const CRYPT: &str = "crypt";

/// With BY, what stands before a user's password.
pub(super) const IDENTIFIED: &str = "identified";

/// Arguments of those functions that name a mode, a digest or an encoding.
const CIPHER_OPTIONS: &[&str] = &[
    "aes",
    "aes-gcm-256",
    "base64",
    "cbc",
    "default",
    "ecb",
    "escape",
    "gcm",
    "hex",
    "md5",
    "none",
    "pkcs",
    "sha1",
    "sha256",
    "sha512",
    "utf-8",
    "utf8",
];

const COMPARISONS: &[&str] = &[
    "=", "==", "<>", "!=", "<=>", ":=", "=>", "~", "~~", "~~*", "!~~", "in", "inset", "like",
    "ilike", "rlike", "regexp",
];

/// Words after which a name is a column, and not an option.
const CONDITION_STARTS: &[&str] = &[
    "on", "and", "or", "not", "where", "when", "having", "qualify", "select", "if", "then", "else",
];

/// A PIN has four digits. Shorter numbers are flags, lengths and positions.
const LEAST_SECRET_DIGITS: usize = 4;

/// How many calls or brackets around a column are looked through, as in `lower(nvl(token, ''))`.
const MOST_WRAPPERS: usize = 4;

/// How a text writes its strings.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strings {
    Quoted,
    /// Without quotes, as in Spark's plans.
    Bare,
}

/// The tokens of a text, read by one engine's rules.
pub(super) struct Tokens<'a> {
    text: &'a str,
    list: Vec<Token>,
    /// For each token, the innermost bracket that is open before it.
    opener: Vec<Option<usize>>,
    /// For each opening bracket, its closing one, or else the end.
    closer: Vec<usize>,
}

impl<'a> Tokens<'a> {
    pub fn of(text: &'a str, within: Span, engine: Engine) -> Self {
        let list = lexer::tokens(text, within, engine);
        let (mut opener, mut closer, mut open) =
            (Vec::new(), vec![list.len(); list.len()], Vec::new());
        for (at, token) in list.iter().enumerate() {
            opener.push(open.last().copied());
            match &text[token.span.clone()] {
                "(" | "[" => open.push(at),
                ")" | "]" => open.pop().into_iter().for_each(|start| closer[start] = at),
                _ => {}
            }
        }
        Self { text, list, opener, closer }
    }

    /// The gaps between tokens that hold comments.
    pub fn comments(&self) -> impl Iterator<Item = Span> {
        let starts = [0].into_iter().chain(self.list.iter().map(|token| token.span.end));
        let ends = self.list.iter().map(|token| token.span.start).chain([self.text.len()]);
        let gaps = starts.zip(ends).map(|(start, end)| start..end);
        gaps.filter(|gap| !self.text[gap.clone()].trim().is_empty())
    }

    fn token_at(&self, offset: usize) -> Option<usize> {
        let at = self.list.partition_point(|token| token.span.end <= offset);
        self.list.get(at)?.span.contains(&offset).then_some(at)
    }

    pub fn is_in_string(&self, offset: usize) -> bool {
        self.token_at(offset).is_some_and(|at| self.list[at].lexeme == Lexeme::Text)
    }

    /// Whether the `=` at this offset compares a column in a condition.
    pub fn is_comparison(&self, offset: usize) -> bool {
        let operator = self.token_at(offset).filter(|&at| self.list[at].lexeme == Lexeme::Operator);
        let Some(column) = operator.and_then(|at| at.checked_sub(1)) else { return false };
        let mut before = (0..self.name_start(column)).rev().skip_while(|&at| self.word(at) == "(");
        before.next().is_some_and(|at| self.is(at, CONDITION_STARTS))
    }

    pub fn secrets(&self, strings: Strings) -> Vec<Span> {
        let mut secrets = Vec::new();
        // Counting the ranges that start and end at each token keeps nested calls linear.
        let mut opened = vec![0_isize; self.list.len() + 1];
        for at in 0..self.list.len() {
            let ranges = if self.is_secret_column(at) {
                [self.compared_after(at), self.compared_before(at)]
            } else {
                [self.cipher_arguments(at, strings), None]
            };
            for range in ranges.into_iter().flatten().filter(|range| !range.is_empty()) {
                opened[range.start] += 1;
                opened[range.end.min(self.list.len())] -= 1;
            }
            if at >= 2 && self.is(at - 2, &[IDENTIFIED]) && self.is(at - 1, &["by"]) {
                secrets.push(self.inside(at));
            }
        }
        let mut depth = 0;
        for (at, change) in opened[..self.list.len()].iter().enumerate() {
            depth += change;
            if depth > 0 && self.is_value(at, strings) {
                secrets.push(self.inside(at));
            }
        }
        secrets
    }

    fn word(&self, at: usize) -> &str {
        self.list.get(at).map_or("", |token| &self.text[token.span.clone()])
    }

    fn is(&self, at: usize, words: &[&str]) -> bool {
        words.iter().any(|word| self.word(at).eq_ignore_ascii_case(word))
    }

    fn is_name(&self, at: usize) -> bool {
        let is_name = |token: &Token| matches!(token.lexeme, Lexeme::Word | Lexeme::QuotedName);
        self.list.get(at).is_some_and(is_name)
    }

    fn is_string(&self, at: usize) -> bool {
        self.list.get(at).is_some_and(|token| match token.lexeme {
            Lexeme::Text | Lexeme::DoubleQuoted => true,
            // An export may cut its text off inside the string.
            Lexeme::Unknown => self.word(at).contains(['\'', '"']),
            _ => false,
        })
    }

    fn is_value(&self, at: usize, strings: Strings) -> bool {
        let word = self.word(at);
        if self.is_string(at) {
            let inside = &self.text[self.inside(at)];
            return !CIPHER_OPTIONS.iter().any(|option| inside.eq_ignore_ascii_case(option));
        }
        match strings {
            Strings::Bare => !matches!(word, "(" | ")" | ",") && self.word(at + 1) != "(",
            Strings::Quoted => {
                word.starts_with(|c: char| c.is_ascii_digit()) && word.len() >= LEAST_SECRET_DIGITS
            }
        }
    }

    /// The token without its quotes.
    fn inside(&self, at: usize) -> Span {
        let (word, span) = (self.word(at), &self.list[at].span);
        let Some(quote) = word.find(['\'', '"', '$']).filter(|_| self.is_string(at)) else {
            return span.clone();
        };
        let is_closed = word[quote + 1..].ends_with(&word[quote..=quote]);
        span.start + quote + 1..span.end - usize::from(is_closed)
    }

    fn is_secret_column(&self, at: usize) -> bool {
        let name = self.word(at).trim_matches(['`', '"']);
        let may_be_name = self.is_name(at) || self.list[at].lexeme == Lexeme::DoubleQuoted;
        may_be_name && !self.is(at + 1, &["(", "."]) && is_secret_name(name.as_bytes())
    }

    /// The first part of the qualified name that ends at this token.
    fn name_start(&self, mut at: usize) -> usize {
        while at >= 2 && self.word(at - 1) == "." {
            at -= 2;
        }
        at
    }

    fn cipher_arguments(&self, at: usize, strings: Strings) -> Option<Span> {
        let name = self.is_name(at).then(|| self.word(at).to_ascii_lowercase())?;
        if name != CRYPT && !CIPHERS.iter().any(|part| name.contains(part)) {
            return None;
        }
        let end = match self.word(at + 1) {
            "(" if !self.is(at + 2, &["select", "with"]) => self.closer[at + 1],
            // Spark 3 prints `staticinvoke(class, type, aesDecrypt, data, key)`.
            "," if strings == Strings::Bare => self.closer[self.opener[at]?],
            _ => return None,
        };
        let mut start = at + 2;
        // Without quotes to tell a key from a column, only the data in front is left readable.
        while strings == Strings::Bare && start < end && self.word(start) != "," {
            start = if self.word(start) == "(" { self.closer[start] } else { start + 1 };
        }
        Some(start..end)
    }

    /// The column, then each call or bracket around it.
    fn wrappers(&self, column: usize) -> impl Iterator<Item = Span> {
        let wider = |inner: &Span| {
            let open = self.opener[inner.start].filter(|&open| !self.is(open + 1, &["select"]))?;
            let is_call = open > 0
                && self.is_name(open - 1)
                && !self.is(open - 1, COMPARISONS)
                && !self.is(open - 1, CONDITION_STARTS);
            Some(open - usize::from(is_call)..self.closer[open] + 1)
        };
        std::iter::successors(Some(self.name_start(column)..column + 1), wider).take(MOST_WRAPPERS)
    }

    fn compared_after(&self, column: usize) -> Option<Span> {
        // As in `OPTIONS (password 'a')`.
        if self.is_string(column + 1) {
            return Some(column + 1..column + 2);
        }
        self.wrappers(column).find_map(|operand| {
            let mut at = operand.end;
            // A cast, or the number that a plan gives a column.
            while self.is(at, &["::", "#"]) {
                at += 2;
            }
            at += usize::from(self.is(at, &["is"]));
            at += usize::from(self.is(at, &["not"]));
            if self.is(at, &["distinct"]) {
                return self.operand_from(at + 2);
            }
            self.is(at, COMPARISONS).then(|| self.operand_from(at + 1))?
        })
    }

    /// The tokens of the value, list or call that starts here, with what `||` joins to it.
    fn operand_from(&self, start: usize) -> Option<Span> {
        let mut at = start;
        loop {
            at += usize::from(self.is_name(at) && self.is(at + 1, &["(", "["]));
            if self.is(at, &["(", "["]) {
                at = Some(self.closer[at]).filter(|_| !self.is(at + 1, &["select", "with"]))?;
            }
            if self.word(at + 1) != "||" {
                return (start < self.list.len()).then_some(start..at + 1);
            }
            at += 2;
        }
    }

    fn compared_before(&self, column: usize) -> Option<Span> {
        self.wrappers(column).find_map(|operand| {
            let operator = operand.start.checked_sub(1)?;
            let is_alias = operand.start == column && self.is(operator, &["as"]);
            let mut last =
                operator.checked_sub(1).filter(|_| is_alias || self.is(operator, COMPARISONS))?;
            last = last.checked_sub(usize::from(self.is(last, &["not"])))?;
            if last >= 2 && self.word(last - 1) == "::" {
                last -= 2;
            }
            let start = if self.word(last) == ")" && !is_alias { self.opener[last]? } else { last };
            (!self.is(start + 1, &["select"])).then_some(start..last + 1)
        })
    }
}
