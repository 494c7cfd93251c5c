//! A script's text with what was found in it.

use std::collections::BTreeMap;

use super::find_operators::{self, Anchor};
use super::index::Index;
use super::jinja::{Branches, Template};
use super::lexer::{self, Token};
use super::tree::{Statement, Tree};
use super::{Expansion, Schema, Span, SqlLimit, SqlOperator, SqlOperatorIndex, bind, parser};
use crate::profile::{Engine, OperatorKind};

#[derive(Debug, Clone)]
pub struct Script {
    text: String,
    engine: Engine,
    /// The tables and views that it leaves behind.
    pub(super) declared: Schema,
    /// What it was told of its tables, where it has other readings that need the same.
    given: Schema,
    tokens: Vec<Token>,
    pub(crate) template: Template,
    line_starts: Vec<usize>,
    operators: Vec<SqlOperator>,
    pub(crate) expansions: Vec<Expansion>,
    pub(super) tables: Vec<(String, usize)>,
    settings: BTreeMap<String, String>,
    problems: Vec<usize>,
    pub(crate) tree: Tree,
    pub(super) index: Index,
    /// One for each operator.
    pub(crate) anchors: Vec<Anchor>,
}

impl Script {
    /// Never fails: see [`problems`](Self::problems). The engine decides how quotes are read.
    pub fn parse(text: &str, engine: Engine) -> Self {
        Self::with_schema(text, engine, &Schema::default())
    }

    /// The same as [`parse`](Self::parse), with what is known of the tables that it reads.
    pub fn with_schema(text: &str, engine: Engine, schema: &Schema) -> Self {
        Self::read(text, engine, schema, &Branches::Most)
    }

    /// This text or an edited one, by the same rules but through other branches of its Jinja.
    pub(crate) fn reread(&self, text: &str, branches: &Branches) -> Self {
        Self::read(text, self.engine, &self.given, branches)
    }

    fn read(text: &str, engine: Engine, schema: &Schema, branches: &Branches) -> Self {
        let tokens = lexer::tokens(text, 0..text.len(), engine);
        let template = Template::read(text, &tokens, branches);
        let mut tree = parser::script(text, &template, engine);
        tree.settings.splice(..0, template.configs.iter().flat_map(|own| own.settings(text)));
        let declared = bind::bind(&mut tree, schema);
        let line_ends = memchr::memchr2_iter(b'\r', b'\n', text.as_bytes())
            .filter(|&at| !text[at..].starts_with("\r\n"));
        let value = |span: &Span| text[span.clone()].trim_matches(['\'', '"']).to_owned();
        let mut script = Self {
            text: text.to_owned(),
            engine,
            declared,
            given: if template.conditions.is_empty() { Schema::default() } else { schema.clone() },
            tokens,
            template,
            line_starts: std::iter::once(0).chain(line_ends.map(|end| end + 1)).collect(),
            operators: Vec::new(),
            expansions: Vec::new(),
            tables: Vec::new(),
            settings: tree
                .settings
                .iter()
                .map(|set| (set.name.clone(), value(&set.value)))
                .collect(),
            problems: Vec::new(),
            index: Index::of(&tree),
            tree,
            anchors: Vec::new(),
        };
        let misread = script.tree.statements.iter().filter(|statement| !statement.understood);
        let unread = misread.map(|statement| &statement.span).chain(&script.template.unread);
        script.problems = unread.map(|span| script.line_of(span.start)).collect();
        (script.operators, script.anchors, script.expansions) = find_operators::find(&script);
        script.tables = script.find_tables();
        script
    }

    /// The engine by whose rules it was read.
    pub fn engine(&self) -> Engine {
        self.engine
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Each operator comes after the operators that feed it.
    pub fn operators(&self) -> &[SqlOperator] {
        &self.operators
    }

    pub fn operator(&self, index: SqlOperatorIndex) -> &SqlOperator {
        &self.operators[index.0]
    }

    /// The last value of each SET line, by its name in lower case.
    pub fn settings(&self) -> &BTreeMap<String, String> {
        &self.settings
    }

    /// The first lines of the statements that were not understood in full, and then those of
    /// the Jinja that may hide an operator.
    pub fn problems(&self) -> &[usize] {
        &self.problems
    }

    /// For each statement among the [`problems`](Self::problems), the token at which reading got stuck.
    pub fn stuck_at(&self) -> impl Iterator<Item = &Span> {
        self.tree.statements.iter().filter_map(|statement| statement.stuck_at.as_ref())
    }

    /// The limit that stopped the reading at this token, if one did.
    pub(crate) fn limit_at(&self, token: &Span) -> Option<SqlLimit> {
        let statement = self.statement_at(token.start)?;
        statement.past_limit.filter(|_| statement.stuck_at.as_ref() == Some(token))
    }

    /// Lines count from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// Without its line end. Empty for a line that the text does not have.
    pub fn line(&self, number: usize) -> Span {
        let start_of =
            |index: usize| self.line_starts.get(index).copied().unwrap_or(self.text.len());
        let (start, next) = (start_of(number.saturating_sub(1)), start_of(number));
        start..start + self.text[start..next].trim_end_matches(['\r', '\n']).len()
    }

    /// The operators that touch a line, the likeliest first: one that starts or has its key there
    /// before one that only passes through, and a shuffle by key before a sort or a write.
    pub fn operators_at(&self, line: usize) -> Vec<SqlOperatorIndex> {
        let touches = |span: &Span| {
            (self.line_of(span.start)..=self.line_of(span.end.max(1) - 1)).contains(&line)
        };
        let mut found = Vec::new();
        for (index, (operator, anchor)) in self.operators.iter().zip(&self.anchors).enumerate() {
            let calls: Vec<&Span> = match anchor {
                Anchor::Window(_, calls) => calls.iter().collect(),
                Anchor::Group(select) => {
                    self.tree[*select].aggregates().map(|call| &call.span).collect()
                }
                _ => Vec::new(),
            };
            let has_key =
                operator.inputs.iter().filter_map(|input| input.key_span.as_ref()).any(touches);
            if has_key || touches(&operator.span) || calls.iter().copied().any(touches) {
                let passes =
                    !has_key && calls.is_empty() && self.line_of(operator.span.start) != line;
                let rank = match operator.kind {
                    OperatorKind::Window => 0,
                    OperatorKind::Join => 1,
                    OperatorKind::Aggregate | OperatorKind::Distinct => 2,
                    _ => 3,
                };
                found.push((passes, rank, SqlOperatorIndex(index)));
            }
        }
        found.sort();
        found.into_iter().map(|(_, _, index)| index).collect()
    }

    pub(crate) fn source(&self, span: &Span) -> &str {
        &self.text[span.clone()]
    }

    pub(crate) fn tokens_in(&self, span: &Span) -> &[Token] {
        let from = self.tokens.partition_point(|token| token.span.start < span.start);
        let count = self.tokens[from..].partition_point(|token| token.span.end <= span.end);
        &self.tokens[from..from + count]
    }

    /// The text without its comments, and with one space for each gap.
    pub(crate) fn one_line(&self, span: &Span) -> String {
        if self.tokens_in(span).is_empty() {
            // Inside a hint, which is one token.
            return self.source(span).trim().to_owned();
        }
        let mut line = String::new();
        let mut previous: Option<&Token> = None;
        for token in self.tokens_in(span) {
            let word = self.source(&token.span);
            let spaced = previous.is_some_and(|previous| previous.span.end < token.span.start);
            if spaced && !line.ends_with('(') && !matches!(word, ")" | ",") {
                line.push(' ');
            }
            line.push_str(word);
            previous = Some(token);
        }
        line
    }

    /// The first query, or statement that was not understood, that touches a line.
    pub(crate) fn statement_on(&self, line: usize) -> Option<&Statement> {
        let line = self.line(line);
        (self.tree.statements.iter())
            .filter(|statement| statement.number.is_some() || !statement.understood)
            .find(|statement| statement.span.start < line.end && line.start < statement.span.end)
    }

    pub(crate) fn statement_at(&self, offset: usize) -> Option<&Statement> {
        let statements = &self.tree.statements;
        statements[..statements.partition_point(|statement| statement.span.start <= offset)].last()
    }
}
