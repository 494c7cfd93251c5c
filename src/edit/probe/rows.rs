//! The rows that reach an operator, as a FROM clause of their own.

use std::ops::Range;

use super::counts::MARGIN;
use super::filters::{self, Filter};
use crate::edit::editor::{EditResult, Editor};
use crate::edit::join::JoinOperator;
use crate::sql::tree::{Expr, Hint, Kind, Name, Select, covering, encloses};
use crate::sql::{BROADCAST_HINTS, Span, SubqueryTest};

#[derive(Default)]
pub(super) struct Rows {
    pub key: Vec<String>,
    /// A hash of the columns that an edit would salt with.
    pub salt: Option<String>,
    /// A hint comment and a blank, or nothing.
    pub hints: String,
    /// From the first relation to the end of WHERE.
    pub from: String,
    /// The parts of the script that `from` copies.
    pub copied: Vec<Span>,
}

impl Rows {
    pub fn before_grouping(editor: &Editor, select: &Select, key: &[&Expr]) -> Self {
        let mut rows = Self::unfiltered(editor, select, key);
        if let Some(filter) = &select.filter {
            rows.from += &format!("{MARGIN}WHERE {}", moved(editor, &filter.span));
            rows.copied.push(filter.span.clone());
        }
        rows
    }

    /// The filter at `join` is itself the operator, so it must not thin out the rows.
    pub fn before_subquery_filter(
        editor: &Editor,
        select: &Select,
        key: &[&Expr],
        join: &Span,
    ) -> Self {
        let is_other = |condition: &&Expr| {
            !encloses(&condition.span, join)
                && !encloses(join, &condition.span)
                && !filters::is_correlated(editor, condition)
        };
        let others = select.filter.iter().flat_map(Expr::conjuncts).filter(is_other);
        Self::unfiltered(editor, select, key)
            .filtered(editor, others.map(|condition| Filter::of(editor, condition)).collect())
    }

    /// The rows of the subquery of an IN or EXISTS, without its conditions on the select around it.
    pub fn of_tested_subquery(editor: &Editor, test: &SubqueryTest) -> EditResult<Self> {
        let select = &editor.tree[test.inner];
        editor.require_row_by_row(select)?;
        let is_own = |condition: &&Expr| {
            !filters::is_correlated(editor, condition)
                && condition.columns().all(|column| editor.tree.owner(select, column).is_some())
        };
        let own = select.filter.iter().flat_map(Expr::conjuncts).filter(is_own);
        let key: Vec<_> = test.pairs.iter().map(|pair| &pair.right).collect();
        Ok(Self::unfiltered(editor, select, &key)
            .filtered(editor, own.map(|condition| Filter::of(editor, condition)).collect()))
    }

    /// `salt` may read the select's groups, as `key` may.
    pub fn after_grouping(
        editor: &Editor,
        select: &Select,
        key: &[Expr],
        salt: Option<String>,
    ) -> EditResult<Self> {
        if select.grouping_sets {
            editor.require_plain(select)?;
        }
        let item = |expr| editor.script.ordinal(select, expr).or(select.aliased(expr));
        let key: Vec<_> =
            key.iter().map(|expr| item(expr).map_or(expr, |item| &item.expr)).collect();
        if let Some(window) =
            key.iter().flat_map(|expr| expr.walk()).find(|expr| expr.over().is_some())
        {
            return Err(editor.construct(&window.span));
        }
        let rows = Self { salt, ..Self::before_grouping(editor, select, &key) };
        Ok(if select.is_grouped() { rows.grouped(editor, select) } else { rows })
    }

    pub fn of_heavy_side(editor: &Editor, operator: &JoinOperator) -> EditResult<Self> {
        editor.require_sides_shown(operator)?;
        let (select, side) = (operator.select, operator.join.side(operator.heavy));
        let inside = select.from.joins[..operator.position]
            .iter()
            .filter(|join| side.contains(&join.left.start));
        let relations = select.from.relations[side.clone()].iter().map(|relation| &relation.span);
        let span = covering(relations.chain(inside.map(|join| &join.span))).unwrap_or_default();
        let span = balanced(editor, span);
        let rows = Self {
            key: editor.texts(operator.key(operator.heavy)),
            salt: None,
            hints: hints(editor, select, side),
            from: sources(editor, select, &span),
            copied: vec![span],
        };
        Ok(rows.filtered(editor, filters::before_join(editor, operator)))
    }

    fn unfiltered(editor: &Editor, select: &Select, key: &[&Expr]) -> Self {
        Self {
            key: key.iter().map(|expr| group_key(editor, expr)).collect(),
            salt: None,
            hints: hints(editor, select, 0..select.from.relations.len()),
            from: sources(editor, select, &select.from.span),
            copied: key.iter().map(|expr| &expr.span).chain([&select.from.span]).cloned().collect(),
        }
    }

    fn filtered(mut self, editor: &Editor, filters: Vec<Filter>) -> Self {
        for (position, Filter { text, span, is_guess }) in filters.into_iter().enumerate() {
            let keyword = if position == 0 { "WHERE" } else { "  AND" };
            self.from += &format!("{MARGIN}{keyword} {text}");
            if is_guess {
                self.from += editor.target.lang.pick(
                    " -- drop this if it is another table's column; --schema tells",
                    " -- 如果这是另一张表的列，请删掉此条件；传入 --schema 可自动判断",
                );
            }
            self.copied.push(span);
        }
        self
    }

    /// One row for each group of the select.
    fn grouped(mut self, editor: &Editor, select: &Select) -> Self {
        let key: Vec<_> = (1..=self.key.len()).map(|number| format!("key{number}")).collect();
        let salt = self.salt.as_ref().map(|_| "salt".to_owned());
        let named = self.key.iter().chain(&self.salt).zip(key.iter().chain(&salt));
        let items: Vec<_> = named.map(|(expr, name)| format!("{expr} AS {name}")).collect();
        let groups = editor.script.group_key(select);
        let groups: Vec<_> = groups.iter().map(|expr| group_key(editor, expr)).collect();
        if !groups.is_empty() {
            self.from += &format!("{MARGIN}GROUP BY {}", groups.join(", "));
        }
        if let Some(having) = &select.having {
            let mut plain = editor.draft();
            for column in having.columns() {
                if let Some(item) = select.aliased(column) {
                    plain.replace(&column.span, editor.operand(&item.expr));
                }
            }
            self.from += &format!("{MARGIN}HAVING {}", plain.edited(&having.span));
            self.copied.push(having.span.clone());
        }
        let Self { hints, from, copied, .. } = self;
        let from = format!("(SELECT {hints}{}{MARGIN}FROM {from}) grouped", items.join(", "));
        Self { key, salt, hints: String::new(), from, copied }
    }
}

/// GROUP BY would take a constant for an ordinal, or reject it.
fn group_key(editor: &Editor, expr: &Expr) -> String {
    match expr.bare().kind {
        Kind::Number | Kind::Constant => format!("coalesce({0}, {0})", editor.text(expr)),
        _ => editor.text(expr),
    }
}

/// The hints that copy some of these relations to the others. A join without an equality may not
/// run without them.
fn hints(editor: &Editor, select: &Select, relations: Range<usize>) -> String {
    let relations = &select.from.relations[relations];
    let is_here = |name: &&Name| {
        relations.len() > 1
            && relations
                .iter()
                .filter_map(|own| own.name.as_ref())
                .any(|own| own.folded == name.folded)
    };
    let kept = |hint: &Hint| {
        let names: Vec<_> = hint
            .arguments
            .iter()
            .filter(is_here)
            .map(|name| editor.script.source(&name.span))
            .collect();
        let shards = editor
            .features
            .sharded_join_hint
            .is_some_and(|name| name.eq_ignore_ascii_case(&hint.name));
        if shards && names.len() == hint.arguments.len() {
            return Some(editor.script.source(&hint.span).to_owned());
        }
        (BROADCAST_HINTS.contains(&hint.name.as_str()) && !names.is_empty())
            .then(|| format!("{}({})", hint.name.to_uppercase(), names.join(", ")))
    };
    let kept: Vec<_> = select.hints.iter().filter_map(kept).collect();
    if kept.is_empty() {
        String::new()
    } else {
        format!("/*+ {} */{MARGIN}       ", kept.join(", "))
    }
}

/// The text of a span, moved in to the probe's innermost select.
fn moved(editor: &Editor, span: &Span) -> String {
    editor.indented(&editor.indented(editor.script.source(span)))
}

/// The same for a part of FROM. The target of an UPDATE or a DELETE becomes one of its tables.
fn sources(editor: &Editor, select: &Select, span: &Span) -> String {
    let mut draft = editor.draft();
    let joined = select.from.joins.iter().find(|join| join.left.start == 0);
    if let Some((target, join)) = select.target().zip(joined)
        && let Some(keyword) = editor.script.tokens_in(&join.span).first()
    {
        draft.replace(&(target.span.end..keyword.span.end), ",");
    }
    editor.indented(&editor.indented(&draft.edited(span)))
}

/// Widens a span of nested joins to the parentheses that it opens or closes.
fn balanced(editor: &Editor, span: Span) -> Span {
    let script = editor.script;
    let (mut depth, mut lowest) = (0_isize, 0);
    for token in script.tokens_in(&span) {
        depth += isize::from(script.source(&token.span) == "(")
            - isize::from(script.source(&token.span) == ")");
        lowest = lowest.min(depth);
    }
    let before = script.tokens_in(&(0..span.start)).iter().rev().take(lowest.unsigned_abs());
    let after = script
        .tokens_in(&(span.end..script.text().len()))
        .iter()
        .take((depth - lowest).unsigned_abs());
    covering(before.chain(after).map(|token| &token.span).chain([&span])).unwrap_or_default()
}
