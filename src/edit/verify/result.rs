//! One result of a script, as CTEs that can stand beside those of another script.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::edit::Target;
use crate::edit::editor::Editor;
use crate::sql::lexer::Lexeme;
use crate::sql::tree::{Definition, Expr, QueryId, Relation, Role, Select, Source, Statement};
use crate::sql::{Script, Span};

/// The rows that a statement returns, writes or names.
pub struct Outcome<'a> {
    pub script: &'a Script,
    pub statement: &'a Statement,
    pub query: QueryId,
    /// The table that it fills, in lower case. Empty if it fills none.
    pub table: String,
    /// The INSERT or CREATE TABLE before the query.
    pub head: Span,
    /// The CTEs, views and variables that it reads, in the order of the text.
    definitions: Vec<&'a Definition>,
    /// Its query, and the FROM that several inserts share.
    own: Vec<Span>,
    /// Without edits. Making one reads the whole text.
    editor: Editor<'a>,
}

static NO_TARGET: LazyLock<Target> = LazyLock::new(Target::default);

impl<'a> Outcome<'a> {
    /// In the order of the text. A view that the script reads is part of what reads it.
    pub fn all(script: &'a Script) -> Vec<Self> {
        let (tree, editor) = (&script.tree, Editor::new(script, &NO_TARGET));
        let writes: FxHashMap<_, _> = tree.writes.iter().rev().map(|it| (it.query, it)).collect();
        let defined: FxHashMap<_, _> =
            tree.definitions.iter().map(|it| it.query).zip(0..).collect();
        let read: FxHashSet<_> = editor.relations().filter_map(|own| tree.query_of(own)).collect();
        let outcome = |query: QueryId| {
            let own = &tree[query];
            let write = writes.get(&query);
            let is_result = own.role == Role::Result && !own.embedded && !read.contains(&query);
            let statement =
                script.statement_at(own.span.start).filter(|_| is_result || write.is_some())?;
            let selects = script
                .selects_in([&own.span])
                .into_iter()
                .filter(|select| select.query == Some(query));
            let shared = selects
                .map(|select| &select.from.span)
                .filter(|from| !from.is_empty() && from.end <= own.span.start);
            let own: Vec<_> = [&own.span].into_iter().chain(shared.take(1)).cloned().collect();
            let mut used: Vec<usize> =
                read_by(&editor, &own).iter().map(|it| defined[it]).collect();
            used.sort_unstable();
            let definitions = used.into_iter().map(|at| &tree.definitions[at]).collect();
            let table =
                write.map(|write| script.source(&write.table).to_lowercase()).unwrap_or_default();
            let head = write.map(|write| write.span.clone()).unwrap_or_default();
            Some(Self {
                script,
                statement,
                query,
                table,
                head,
                definitions,
                own,
                editor: editor.draft(),
            })
        };
        (0..tree.queries.len()).map(QueryId).filter_map(outcome).collect()
    }

    pub fn line(&self) -> usize {
        self.script.line_of(self.statement.span.start.max(self.head.start))
    }

    /// All the text that its rows depend on.
    pub fn spans(&self) -> impl Iterator<Item = &Span> {
        self.definitions.iter().map(|definition| self.body(definition)).chain(&self.own)
    }

    /// The same without comments and layout.
    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        let script = self.script;
        self.spans().flat_map(|span| script.tokens_in(span)).map(|token| script.source(&token.span))
    }

    pub fn selects(&self) -> impl Iterator<Item = &'a Select> {
        self.script.selects_in(self.spans()).into_iter()
    }

    pub fn is_recursive(&self) -> bool {
        self.definitions.iter().any(|definition| definition.recursive)
    }

    /// What would change data if the query were run: a statement in a CTE, INTO, or a sequence.
    pub fn side_effect(&self) -> Option<Span> {
        let is = |span: &Span, words: &[&str]| {
            words.iter().any(|word| self.script.source(span).eq_ignore_ascii_case(word))
        };
        let mut triples = self.spans().flat_map(|span| self.script.tokens_in(span).array_windows());
        let found = triples.find(|[before, word, after]| {
            let is_name = matches!(after.lexeme, Lexeme::Word | Lexeme::QuotedName);
            is(&before.span, &["(", ")"])
                && is(&word.span, &["insert", "update", "delete", "merge"])
                && is_name
                && !is(&after.span, &["from", "as"])
                || is(&before.span, &["("])
                    && is(&word.span, &["delete"])
                    && is(&after.span, &["from"])
                || is(&word.span, &["into"]) && !is(&before.span, &["."])
                || is(&word.span, &["nextval", "setval"]) && is(&after.span, &["("])
        });
        found.map(|[_, word, _]| word.span.clone())
    }

    /// The first thing by which two runs of it can differ.
    pub fn unrepeatable(&self) -> Option<(usize, String)> {
        let tree = &self.script.tree;
        let mut parts = self.selects().flat_map(Select::exprs).flat_map(Expr::walk);
        let call = parts.find(|expr| expr.is_volatile() || expr.depends_on_row_order());
        let named = |at: &Span, name: &str| (self.script.line_of(at.start), name.to_owned());
        let clause = |select: &Select| {
            let is_limited = select.query.is_some_and(|query| tree[query].limited);
            let is_sampled = select.from.relations.iter().any(|relation| relation.sampled);
            let takes_first = select.distinct.as_ref().is_some_and(|on| !on.exprs.is_empty());
            let clauses =
                [(is_limited, "LIMIT"), (is_sampled, "TABLESAMPLE"), (takes_first, "DISTINCT ON")];
            clauses.into_iter().find(|(has, _)| *has).map(|(_, name)| named(&select.span, name))
        };
        call.and_then(|expr| Some(named(&expr.span, &format!("{}()", expr.call()?.name))))
            .or_else(|| self.selects().find_map(clause))
    }

    /// Its definitions under names of their own, and last its rows as `name`. MaxCompute takes one
    /// WITH for a statement, and two scripts may define one view in two ways.
    pub fn ctes(&self, name: &str, columns: &[String]) -> Vec<String> {
        let (script, editor) = (self.script, &self.editor);
        let numbered = self.definitions.iter().zip(1..);
        let names: BTreeMap<_, _> =
            numbered.map(|(own, number)| (own.query, format!("{name}_{number}"))).collect();
        // Each stretch is copied with only its own edits.
        let renamed = |span: &Span| {
            let mut editor = editor.draft();
            for relation in
                script.relations_in(span).filter(|own| matches!(own.source, Source::Defined(_)))
            {
                if let Some(new) =
                    script.tree.query_of(relation).and_then(|query| names.get(&query))
                {
                    rename(&mut editor, relation, new);
                }
            }
            editor.edited(span)
        };
        let cte = |name: &str, columns: &[String], body: String| {
            let columns = match columns {
                [] => String::new(),
                _ => format!(" ({})", editor.list(columns, "\n")),
            };
            format!("{name}{columns} AS (\n    {}\n)", editor.indented(&body))
        };
        let definition = |own: &&Definition| {
            let columns: Vec<_> =
                own.columns.iter().map(|name| script.source(&name.span).to_owned()).collect();
            cte(&names[&own.query], &columns, renamed(self.body(own)))
        };
        let span = &self.own[0];
        let last_item = script.tree.first_select(self.query).and_then(|select| select.items.last());
        let rows = match (self.own.get(1), last_item) {
            (Some(from), Some(item)) => {
                let [items, from, rest] =
                    [&(span.start..item.span.end), from, &(item.span.end..span.end)];
                format!("{}\nFROM {}{}", renamed(items), renamed(from), renamed(rest))
            }
            _ => renamed(span),
        };
        self.definitions.iter().map(definition).chain([cte(name, columns, rows)]).collect()
    }

    /// A definition's query, after any WITH of its own.
    fn body(&self, definition: &Definition) -> &'a Span {
        &self.script.tree[definition.query].span
    }
}

/// The queries of the definitions that this text needs, with those in a definition's own WITH.
fn read_by(editor: &Editor, spans: &[Span]) -> FxHashSet<QueryId> {
    let (mut found, mut pending) = (FxHashSet::default(), spans.to_vec());
    while !pending.is_empty() {
        let new =
            editor.definitions_for(&pending).into_iter().filter(|own| found.insert(own.query));
        pending = new.map(|own| editor.tree[own.query].span.clone()).collect();
    }
    found
}

/// Makes a relation read `new`, under the name that it had.
fn rename(editor: &mut Editor, relation: &Relation, new: &str) {
    let script = editor.script;
    let tokens = script.tokens_in(&relation.span);
    let dots = tokens.iter().skip(1).step_by(2).take_while(|dot| script.source(&dot.span) == ".");
    let Some(last) = tokens.get(dots.count() * 2) else { return };
    let has_alias = relation.name.as_ref().is_some_and(|name| name.span.start >= last.span.end);
    editor.replace(&(relation.span.start..last.span.end), new);
    if !has_alias {
        editor.insert(
            relation.span.end,
            format!(" {}", script.source(&last.span).trim_start_matches('@')),
        );
    }
}
