//! When two expressions are the same: loosely, to match a plan, and strictly, to rewrite.

use super::functions::COALESCES;
use super::lexer::{self, Lexeme};
use super::tree::{Expr, Kind};
use super::{Binding, Script, Span, parser};
use crate::profile::Engine;

/// Plans are read by the rules that know `::` casts and take double quotes for names.
const PLAN_SYNTAX: Engine = Engine::Greenplum;

/// Conversions, and the wrappers that planners put around a key.
const CONVERSIONS: &[&str] = &[
    "ansi_cast",
    "bigint",
    "date",
    "decimal",
    "double",
    "int",
    "knownfloatingpointnormalized",
    "knownnotnull",
    "normalizenanandzero",
    "string",
    "to_date",
    "tobigint",
    "todatetime",
    "todecimal",
    "todouble",
    "toint",
    "tostring",
    "udftodouble",
    "udftointeger",
    "udftolong",
    "udftostring",
];

/// Whether a key as a plan prints it and as the SQL spells it are the same, apart from qualifiers,
/// casts, quotes, case, spaces, redundant parentheses and the name of `coalesce`.
pub fn same_expression(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b) || essence(a) == essence(b)
}

/// The words of an expression in postfix order, which needs no parentheses.
pub(crate) fn essence(text: &str) -> Vec<String> {
    let tokens = lexer::tokens(text, 0..text.len(), PLAN_SYNTAX);
    let mut words = Vec::new();
    match parser::expression(text, &tokens, PLAN_SYNTAX) {
        Some(expr) => postfix(text, &expr, &mut words),
        None => push_words(text, 0..text.len(), &mut words),
    }
    words
}

fn postfix(text: &str, expr: &Expr, words: &mut Vec<String>) {
    match (&expr.kind, expr.args.as_slice()) {
        (Kind::Parenthesised | Kind::Cast, [inner]) => postfix(text, inner, words),
        (Kind::Call(_), [inner]) if expr.calls(CONVERSIONS) => postfix(text, inner, words),
        (Kind::Column(parts), _) => {
            words.extend(parts.last().map(|name| name.folded.to_lowercase()))
        }
        (Kind::Call(call), args) => {
            args.iter().for_each(|arg| postfix(text, arg, words));
            let name = match call.name.as_str() {
                name if COALESCES.contains(&name) => "coalesce",
                "substr" => "substring",
                name => name,
            };
            words.push(format!("{name}/{}", args.len()));
        }
        (kind, args) => {
            let mut from = expr.span.start;
            // Plans spell out the ELSE NULL that a CASE implies.
            let implied = matches!(kind, Kind::Case { otherwise: true, .. })
                && args.last().is_some_and(|last| {
                    last.walk().all(|e| matches!(e.kind, Kind::Null | Kind::Cast))
                });
            for arg in &args[..args.len() - usize::from(implied)] {
                postfix(text, arg, words);
                push_words(text, from..arg.span.start, words);
                from = arg.span.end;
            }
            if !matches!(kind, Kind::Case { .. }) {
                push_words(text, from..expr.span.end, words);
            }
        }
    }
}

fn push_words(text: &str, within: Span, words: &mut Vec<String>) {
    for token in lexer::tokens(text, within, PLAN_SYNTAX) {
        let word = text[token.span].trim_matches(['\'', '"', '`']).to_lowercase();
        words.push(match (token.lexeme, word.as_str()) {
            (Lexeme::Number, number) => number.trim_end_matches('l').to_owned(),
            (Lexeme::Operator, "==") => "=".to_owned(),
            (Lexeme::Operator, "!=") => "<>".to_owned(),
            _ => word,
        });
    }
}

impl Script {
    /// Whether two expressions of one select have the same value in every row.
    pub(crate) fn identical(&self, a: &Expr, b: &Expr) -> bool {
        let (a, b) = (a.bare(), b.bare());
        if a.is_opaque() || b.is_opaque() {
            // Each `?` is another parameter, and variables differ by case.
            let text = self.one_line(&a.span);
            let is_repeatable = text != "?" && a.selection().or(b.selection()).is_none();
            return a.span == b.span || is_repeatable && text == self.one_line(&b.span);
        }
        if a.column().is_some() && b.column().is_some() {
            return self.same_column(a, b);
        }
        a.children().count() == b.children().count()
            && self.own_words(a).eq(self.own_words(b))
            && a.children().zip(b.children()).all(|(a, b)| self.identical(a, b))
    }

    fn same_column(&self, a: &Expr, b: &Expr) -> bool {
        let tree = &self.tree;
        let is_spelled_alike = || self.own_words(a).eq(self.own_words(b));
        let Some(&(id, _)) = tree.bound(a).or_else(|| tree.bound(b)) else {
            return is_spelled_alike();
        };
        let select = &tree[id];
        let direct = |name: &Expr| match tree.bound(name) {
            Some((own, binding)) if *own == id => binding.clone(),
            _ => tree.bind(select, name),
        };
        let value = |name: &Expr| match direct(name) {
            Binding::Alias(item) if select.items[item].expr.column().is_some() => {
                direct(select.items[item].expr.bare())
            }
            Binding::Merged { relation: relation @ Some(_), name, .. } => {
                Binding::Column { relation, name }
            }
            binding => binding,
        };
        match (value(a), value(b)) {
            (Binding::Unknown, Binding::Unknown) => is_spelled_alike(),
            (a, b) => a == b,
        }
    }

    /// The tokens of an expression that are not in its children. Only strings keep their case.
    fn own_words<'a>(&'a self, expr: &'a Expr) -> impl Iterator<Item = String> {
        let starts =
            std::iter::once(expr.span.start).chain(expr.children().map(|child| child.span.end));
        let ends = expr.children().map(|child| child.span.start).chain([expr.span.end]);
        starts.zip(ends).flat_map(|(start, end)| self.tokens_in(&(start..end))).map(|token| {
            let word = self.source(&token.span);
            if token.lexeme == Lexeme::Word && !word.contains(['$', '{']) {
                word.to_lowercase()
            } else {
                word.to_owned()
            }
        })
    }
}
