//! Tokens → tree, by recursive descent without backtracking.

mod call;
mod change;
mod data_type;
mod expr;
mod from;
mod literal;
mod query;
mod select;
mod statement;
mod table;
mod template;

use rustc_hash::FxHashMap;

use super::bind::Names;
use super::jinja::{Template, syntax};
use super::lexer::{Lexeme, Token};
use super::tree::{Expr, Name, Tree};
use super::{DataType, Span, SqlLimit};
use crate::dialect::{BindingRules, Lexing};
use crate::profile::Engine;

const MAX_DEPTH: usize = SqlLimit::Nesting.most();

/// Words that end an expression or a relation, so they are never an alias without AS.
const RESERVED: &[&str] = &[
    "and",
    "as",
    "cross",
    "else",
    "end",
    "except",
    "from",
    "full",
    "group",
    "having",
    "inner",
    "insert",
    "intersect",
    "into",
    "join",
    "lateral",
    "left",
    "limit",
    "natural",
    "on",
    "or",
    "qualify",
    "right",
    "select",
    "then",
    "union",
    "using",
    "when",
    "where",
    "with",
];

/// The parser cannot go on from the current token.
struct Stuck;

type Parsed<T> = Result<T, Stuck>;

struct Parser<'a> {
    text: &'a str,
    engine: Engine,
    lexing: Lexing,
    rules: BindingRules,
    tokens: &'a [Token],
    template: Option<&'a Template>,
    /// For each opening parenthesis, the token that closes it or ends its statement.
    closers: Vec<usize>,
    at: usize,
    /// One past the current statement's last token.
    end: usize,
    depth: usize,
    /// The statement is an UPDATE, a DELETE or a MERGE, which have more reserved words.
    is_changing: bool,
    /// The first token of the current statement that had to be skipped.
    stuck_at: Option<Span>,
    past_limit: Option<SqlLimit>,
    /// What the last USE named.
    database: Option<String>,
    /// The definitions that each name stands for, the innermost last.
    defined: FxHashMap<String, Vec<usize>>,
    /// The names of the CTEs in scope, in the order of their definition.
    ctes: Vec<String>,
    lambda_parameters: Vec<String>,
    tree: Tree,
}

pub fn script(text: &str, template: &Template, engine: Engine) -> Tree {
    let mut parser = Parser::new(text, &template.tokens, engine);
    parser.template = Some(template);
    parser.statements();
    parser.tree
}

/// The tokens as one expression, if that is what they are.
pub fn expression(text: &str, tokens: &[Token], engine: Engine) -> Option<Expr> {
    let mut parser = Parser::new(text, tokens, engine);
    parser.expr().ok().filter(|_| parser.done() && parser.stuck_at.is_none())
}

/// The tokens as one type, if that is what they are.
pub fn data_type(text: &str, tokens: &[Token], engine: Engine) -> Option<DataType> {
    let mut parser = Parser::new(text, tokens, engine);
    parser.data_type().ok().filter(|_| parser.done())
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, tokens: &'a [Token], engine: Engine) -> Self {
        let mut closers = vec![tokens.len(); tokens.len()];
        let mut open = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            match &text[token.span.clone()] {
                "(" => open.push(at),
                ")" => open.pop().into_iter().for_each(|opener| closers[opener] = at),
                ";" => open.drain(..).for_each(|opener| closers[opener] = at),
                _ => {}
            }
        }
        let (lexing, rules) = (engine.dialect().lexing(), engine.dialect().binding());
        let (statements, queries, selects, definitions, writes, settings, declarations) =
            Default::default();
        let names = Names::new(rules);
        Self {
            text,
            engine,
            lexing,
            rules,
            tokens,
            template: None,
            closers,
            at: 0,
            end: tokens.len(),
            depth: 0,
            is_changing: false,
            stuck_at: None,
            past_limit: None,
            database: None,
            defined: FxHashMap::default(),
            ctes: Vec::new(),
            lambda_parameters: Vec::new(),
            tree: Tree {
                statements,
                queries,
                selects,
                definitions,
                writes,
                settings,
                declarations,
                names,
            },
        }
    }

    fn done(&self) -> bool {
        self.at >= self.end
    }

    fn token(&self, at: usize) -> Option<&'a Token> {
        self.tokens[..self.end].get(at)
    }

    fn lexeme(&self) -> Option<Lexeme> {
        self.token(self.at).map(|token| token.lexeme)
    }

    /// Empty past the statement's end.
    fn spelling(&self, at: usize) -> &'a str {
        self.token(at).map_or("", |token| &self.text[token.span.clone()])
    }

    fn is_at(&self, at: usize, words: &[&str]) -> bool {
        let spelling = self.spelling(at);
        words.iter().any(|word| spelling.eq_ignore_ascii_case(word))
    }

    fn is_any(&self, words: &[&str]) -> bool {
        self.is_at(self.at, words)
    }

    /// Whether the next tokens spell this phrase.
    fn is(&self, phrase: &str) -> bool {
        // Most tries fail at the first letter.
        let initial = |text: &str| text.bytes().next().map(|byte| byte.to_ascii_lowercase());
        initial(self.spelling(self.at)) == initial(phrase)
            && phrase
                .split(' ')
                .enumerate()
                .all(|(ahead, word)| self.is_at(self.at + ahead, &[word]))
    }

    fn eat(&mut self, phrase: &str) -> bool {
        let found = self.is(phrase);
        if found {
            self.at += phrase.split(' ').count();
        }
        found
    }

    fn eat_any(&mut self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.eat(phrase))
    }

    fn expect(&mut self, phrase: &str) -> Parsed<()> {
        self.eat(phrase).then_some(()).ok_or(Stuck)
    }

    fn note_stuck(&mut self) {
        let token = self.tokens[..self.end].get(self.at.min(self.end.saturating_sub(1)));
        self.stuck_at.get_or_insert(token.map_or(0..0, |token| token.span.clone()));
    }

    /// Passes one token, or a whole pair of parentheses.
    fn skip(&mut self) {
        let last = if self.is("(") { self.closers[self.at] } else { self.at };
        self.at = (last + 1).min(self.end);
    }

    fn skip_parentheses(&mut self) {
        if self.is("(") {
            self.skip();
        }
    }

    /// The text from token `first` to the last one passed.
    fn since(&self, first: usize) -> Span {
        let end = self.at.checked_sub(1).map_or(0, |last| self.tokens[last].span.end);
        let span = self.tokens.get(first).map_or(end, |token| token.span.start.min(end))..end;
        self.template.map_or(span.clone(), |template| template.widened(span))
    }

    fn deeper<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        let parsed = self.descend().and_then(|()| parse(self));
        self.depth = depth;
        parsed
    }

    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(self.past(SqlLimit::Nesting)) } else { Ok(()) }
    }

    fn past(&mut self, limit: SqlLimit) -> Stuck {
        if self.stuck_at.is_none() {
            self.past_limit = Some(limit);
        }
        Stuck
    }

    /// Parses what stands in the parentheses that open here. If that fails it passes them.
    fn enclosed<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        self.expect("(")?;
        let closer = self.closers[self.at - 1];
        let parsed = self.deeper(parse).ok();
        if parsed.is_none() || self.at != closer {
            self.note_stuck();
        }
        self.at = closer.min(self.end);
        self.expect(")")?;
        Ok(parsed)
    }

    fn separated<T>(&mut self, mut parse: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut all = vec![parse(self)?];
        while self.eat(",") {
            all.push(parse(self)?);
        }
        Ok(all)
    }

    fn is_name(&self) -> bool {
        matches!(self.lexeme(), Some(Lexeme::Word | Lexeme::QuotedName | Lexeme::DoubleQuoted))
    }

    /// Whether the next word starts a clause or a join.
    fn is_reserved(&self) -> bool {
        self.is_any(RESERVED)
            || self.is_else()
            || self.is_changing && self.is_any(&["set", "returning"])
            || syntax::grouped_columns(self.spelling(self.at)).is_some()
            || self.is_at(self.at + 1, &["by", "join", "randomly", "replicated"])
                && self.is_any(&[
                    "order",
                    "sort",
                    "distribute",
                    "distributed",
                    "cluster",
                    "zorder",
                    "semi",
                    "anti",
                ])
            || self.is("window") && self.is_at(self.at + 2, &["as"])
            || self.is_any(&["minus", "pivot", "unpivot", "tablesample", "fetch"])
                && self.is_at(
                    self.at + 1,
                    &["(", "select", "all", "first", "next", "system", "bernoulli"],
                )
            || self.is("offset")
                && self.token(self.at + 1).is_some_and(|t| t.lexeme == Lexeme::Number)
    }

    fn name(&mut self) -> Parsed<Name> {
        let token = self.token(self.at).filter(|_| self.is_name()).ok_or(Stuck)?;
        let unquoted = self.spelling(self.at).trim_matches(['`', '"']);
        self.at += 1;
        let keeps_case = token.lexeme == Lexeme::QuotedName && self.rules.quoted_names_keep_case;
        let folded = if keeps_case { unquoted.to_owned() } else { unquoted.to_lowercase() };
        Ok(Name { folded, span: token.span.clone() })
    }

    fn dotted_name(&mut self) -> Parsed<Vec<Name>> {
        let mut parts = vec![self.name()?];
        while !self.is(". *") && self.eat(".") {
            parts.push(self.name()?);
        }
        Ok(parts)
    }

    /// The names in the parentheses that open here, if any do.
    fn name_list(&mut self) -> Parsed<Vec<Name>> {
        if !self.is("(") {
            return Ok(Vec::new());
        }
        let names = self.enclosed(|parser| {
            parser.separated(|parser| {
                let name = parser.name()?;
                // A type, a comment or an operator class may follow.
                while !parser.done() && !parser.is_any(&[",", ")"]) {
                    parser.skip();
                }
                Ok(name)
            })
        });
        Ok(names?.unwrap_or_default())
    }

    fn alias(&mut self) -> Parsed<Option<Name>> {
        // A template block may end in a comma or a keyword, so the next name need not be an alias.
        let after_block = self.at > 0 && self.tokens[self.at - 1].lexeme == Lexeme::Tag;
        let named = self.eat("as") || self.is_name() && !self.is_reserved() && !after_block;
        named.then(|| self.name()).transpose()
    }
}
