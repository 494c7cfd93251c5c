//! Statements: SET, queries, and whatever wraps a query.

use std::sync::Arc;

use super::change::CHANGES;
use super::{Parsed, Parser, Stuck};
use crate::sql::Table;
use crate::sql::tree::{
    Definition, Name, QueryId, Role, Setting, Shape, Sources, Statement, Write,
};

const QUERY_STARTS: &[&str] = &["select", "with", "from", "insert"];
/// Statements in which only a subquery can hold an operator.
const OTHER_STATEMENTS: &[&str] = &[
    "add",
    "alter",
    "analyse",
    "analyze",
    "begin",
    "call",
    "clear",
    "comment",
    "commit",
    "copy",
    "declare",
    "delete",
    "desc",
    "describe",
    "do",
    "drop",
    "end",
    "grant",
    "load",
    "lock",
    "merge",
    "msck",
    "optimize",
    "read",
    "refresh",
    "reset",
    "revoke",
    "rollback",
    "setproject",
    "show",
    "start",
    "truncate",
    "uncache",
    "unset",
    "update",
    "use",
    "vacuum",
];

impl Parser<'_> {
    pub(super) fn statements(&mut self) {
        let mut queries = 0;
        let mut semicolon = 0;
        while self.at < self.tokens.len() {
            self.end = self.tokens.len();
            self.skip_template_lines();
            let first = self.at;
            semicolon = (semicolon.max(first)..self.end)
                .find(|&at| self.is_at(at, &[";"]))
                .unwrap_or(self.end);
            self.end = semicolon;
            if self.done() {
                self.at += 1;
                continue;
            }
            (self.stuck_at, self.past_limit) = (None, None);
            let (selects, writes) = (self.tree.selects.len(), self.tree.writes.len());
            let parsed = self.statement().is_ok();
            self.forget_ctes(0);
            // People leave out the semicolon when the next statement starts on a new line.
            let ended = parsed && self.at > first && (self.done() || self.starts_statement());
            if !ended {
                self.note_stuck();
                self.subqueries();
            }
            let is_query = self.tree.selects.len() > selects
                || self.tree.writes.len() > writes
                || !ended && self.is_at(first, QUERY_STARTS);
            self.tree.statements.push(Statement {
                span: self.since(first),
                number: is_query.then_some(queries),
                understood: self.stuck_at.is_none(),
                stuck_at: self.stuck_at.take(),
                past_limit: self.past_limit,
            });
            queries += usize::from(is_query);
        }
    }

    fn starts_statement(&self) -> bool {
        let gap = self.tokens[self.at - 1].span.end..self.tokens[self.at].span.start;
        self.text[gap].contains(['\r', '\n'])
            && self.is_any(&["select", "with", "insert", "set", "create", "explain", "drop"])
    }

    fn statement(&mut self) -> Parsed<()> {
        if self.eat("explain") {
            while !(self.done()
                || self.is_any(QUERY_STARTS)
                || self.is("create")
                || self.is_any(CHANGES)
                || self.opens_query(self.at))
            {
                self.skip();
            }
        }
        if self.eat("set") {
            self.setting();
            return Ok(());
        }
        if self.spelling(self.at).starts_with('@') {
            return self.variable();
        }
        if self.is_any(&["create", "cache"]) {
            return self.create();
        }
        self.with()?;
        if self.starts_joined_change() {
            self.is_changing = true;
            let parsed = self.change();
            self.is_changing = false;
            return parsed;
        }
        if self.is_any(OTHER_STATEMENTS) {
            self.note_table_change();
            self.subqueries();
            return Ok(());
        }
        let from = self.eat("from").then(|| self.sources()).transpose()?.map(Arc::new);
        if !self.is("insert") {
            return self.query_body(Role::Result, from).map(drop);
        }
        self.insert(from.clone())?;
        while from.is_some() && self.is("insert") {
            self.insert(from.clone())?;
        }
        Ok(())
    }

    /// Reads the rest of the statement for its subqueries alone.
    pub(super) fn subqueries(&mut self) {
        while !self.done() {
            let at = self.at;
            match self.opens_query(at).then(|| self.enclosed(|parser| parser.query(Role::Result))) {
                Some(Ok(Some(query))) => self.tree.queries[query.0].embedded = true,
                _ => self.at = self.at.max(at + 1),
            }
        }
    }

    fn setting(&mut self) {
        self.eat_any(&["local", "session"]);
        let ended = |parser: &Self| parser.done() || parser.starts_statement();
        let first = self.at;
        while !ended(self) && !self.is_any(&["=", "to"]) && !self.spelling(self.at).starts_with('=')
        {
            self.at += 1;
        }
        let name = self.text[self.since(first)].trim_matches('`').to_lowercase();
        if ended(self) {
            return;
        }
        self.at += 1;
        let first = self.at;
        while !ended(self) {
            self.at += 1;
        }
        self.tree.settings.push(Setting { name, value: self.since(first) });
    }

    fn variable(&mut self) -> Parsed<()> {
        let first = self.at;
        let name = self.name()?.folded;
        let assigned = self.eat(":=");
        self.eat("cache on");
        if !assigned || !self.is_any(QUERY_STARTS) && !self.opens_query(self.at) {
            self.subqueries();
            return Ok(());
        }
        let query = self.query(Role::Relation)?;
        self.define_view(first, name, query, Vec::new());
        Ok(())
    }

    fn define_view(&mut self, first: usize, name: String, query: QueryId, columns: Vec<Name>) {
        let span = self.since(first);
        self.define(name, Definition { span, query, columns, is_cte: false, recursive: false });
    }

    fn create(&mut self) -> Parsed<()> {
        let first = self.at;
        while !self.done() && !self.is_any(&["table", "view", "as", "("]) {
            self.at += 1;
        }
        let is_view = self.is("view") && !self.is_at(self.at - 1, &["materialized"]);
        if !self.eat_any(&["table", "view"]) {
            self.at = self.end;
            return Ok(());
        }
        self.eat("if not exists");
        let named = self.at;
        let mut parts = self.dotted_name()?;
        let path = self.table_path(&parts);
        let name = parts.pop().ok_or(Stuck)?.folded;
        let table = self.since(named);
        let mut listed = Table::default();
        let mut columns = Vec::new();
        if self.eat("like") {
            let other = self.dotted_name()?;
            self.declare(path, Shape::Like(self.table_path(&other)));
            self.at = self.end;
            return Ok(());
        } else if self.is("(") && !self.opens_query(self.at) {
            let (list, stuck_at) = (self.at, self.stuck_at.clone());
            columns = self.name_list()?;
            (self.at, self.stuck_at, listed.complete) = (list, stuck_at, true);
            self.column_definitions(&mut listed, false)?;
        }
        let mut key = Vec::new();
        while !(self.is("select") || self.is("as with") || self.opens_query(self.at)) {
            if self.done() || self.is("create") && self.starts_statement() {
                self.declare(path, Shape::Listed(listed));
                return Ok(());
            }
            key = self.table_option(&mut listed)?.unwrap_or(key);
        }
        self.eat("as");
        let span = self.since(first);
        let query = self.query(Role::Result)?;
        self.eat_any(&["with data", "with no data"]);
        let clause = self.at;
        if self.eat("distributed by") {
            key = self.name_list()?;
        }
        self.eat_any(&["distributed randomly", "distributed replicated"]);
        let distribution = (self.at > clause).then(|| self.since(clause));
        // A table that declares types as well casts the query's columns to them.
        let shape = match listed.columns.is_empty() {
            true => Shape::Query(query, columns.clone()),
            false => Shape::Unknown,
        };
        self.declare(path, if is_view { Shape::Query(query, columns.clone()) } else { shape });
        if is_view {
            self.define_view(first, name, query, columns);
        } else {
            self.tree.writes.push(Write { span, table, creates: true, key, distribution, query });
        }
        Ok(())
    }

    fn insert(&mut self, from: Option<Arc<Sources>>) -> Parsed<()> {
        let first = self.at;
        self.at += 1;
        self.eat_any(&["into", "overwrite"]);
        self.eat_any(&["table", "local directory", "directory"]);
        let named = self.at;
        if self.dotted_name().is_err() {
            self.skip();
        }
        let table = self.since(named);
        let mut key = Vec::new();
        while !(self.is_any(&["select", "with", "values"]) || self.opens_query(self.at)) {
            self.token(self.at).ok_or(Stuck)?;
            if self.eat("partition") {
                key = self.dynamic_partitions()?;
            } else {
                self.skip();
            }
        }
        let span = self.since(first);
        let query = match from {
            Some(_) => self.query_body(Role::Positional, from)?,
            None => self.query(Role::Positional)?,
        };
        if self.is("on conflict") {
            self.subqueries();
        }
        self.tree.writes.push(Write {
            span,
            table,
            creates: false,
            key,
            distribution: None,
            query,
        });
        Ok(())
    }

    /// The columns of a PARTITION clause that are given no value.
    fn dynamic_partitions(&mut self) -> Parsed<Vec<Name>> {
        let columns = self.enclosed(|parser| parser.separated(Self::expr))?.unwrap_or_default();
        Ok(columns.iter().filter_map(|column| column.unqualified().cloned()).collect())
    }
}
