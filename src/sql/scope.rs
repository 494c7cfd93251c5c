//! Questions about one select: its items, windows, relations and grouping key.

use std::ops::Index;

use super::Span;
use super::tree::{
    Branch, Expr, Item, Kind, List, Name, Query, QueryId, Relation, Select, SelectId, Source, Tree,
    Window, Write,
};

/// How many subqueries and CTEs a question is followed through before the answer is "unknown".
pub const MAX_HOPS: usize = 8;

impl Index<QueryId> for Tree {
    type Output = Query;

    fn index(&self, id: QueryId) -> &Query {
        &self.queries[id.0]
    }
}

impl Index<SelectId> for Tree {
    type Output = Select;

    fn index(&self, id: SelectId) -> &Select {
        &self.selects[id.0]
    }
}

/// A window with what it inherits from named ones.
#[derive(Debug, Clone, Default)]
pub struct Spec<'a> {
    pub partition: &'a [Expr],
    pub order: Option<&'a List>,
    pub frame: Option<Span>,
}

impl Select {
    /// The table that an UPDATE, a DELETE or a MERGE changes.
    pub fn target(&self) -> Option<&Relation> {
        self.change.and(self.from.relations.first())
    }

    /// The expressions in which a window or an aggregate can stand.
    pub fn computed(&self) -> impl Iterator<Item = &Expr> {
        self.items.iter().map(|item| &item.expr).chain(&self.having).chain(&self.qualify)
    }

    /// Every expression of its own clauses.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let generators = self.from.relations.iter().filter_map(|relation| match &relation.source {
            Source::Function(call) => Some(call),
            _ => None,
        });
        let lists = self.distinct.iter().chain(&self.group_by).flat_map(|list| &list.exprs);
        self.computed()
            .chain(generators)
            .chain(self.from.joins.iter().filter_map(|join| join.on()))
            .chain(&self.filter)
            .chain(lists)
            .chain(self.windows.iter().flat_map(|(_, window)| window.exprs()))
    }

    pub fn window_calls(&self) -> impl Iterator<Item = &Expr> {
        self.computed().flat_map(Expr::walk).filter(|expr| expr.over().is_some())
    }

    pub fn aggregates(&self) -> impl Iterator<Item = &Expr> {
        self.computed().flat_map(Expr::walk).filter(|expr| expr.is_aggregate())
    }

    pub fn is_grouped(&self) -> bool {
        self.group_by.is_some()
            || self.having.is_some()
            || *self.has_aggregate.get_or_init(|| self.aggregates().next().is_some())
    }

    /// Whether each result row comes from one input row, whatever the other rows are.
    pub fn is_row_by_row(&self) -> bool {
        !self.is_grouped()
            && self.distinct.is_none()
            && !self.transforms
            && self.window_calls().next().is_none()
    }

    pub fn has_star(&self) -> bool {
        self.items.iter().any(|item| item.star().is_some())
    }

    /// Whether a star is sure to put out this column unchanged, and no item takes its name.
    pub fn passes_on(&self, column: &str) -> bool {
        let takes = |star: &Item| {
            star.expr.selection().is_none_or(|selection| {
                let mut changed = selection.except.iter().flatten().chain(&selection.replaced);
                !selection.regex
                    && changed.all(|name| name.folded != column && !name.has_variable())
            })
        };
        // `t.buyer.*` expands a struct, not a relation.
        let mut stars = (0..self.from.relations.len()).flat_map(|at| self.stars_over(at));
        self.item_named(column).is_none() && stars.any(takes)
    }

    pub fn item_named(&self, name: &str) -> Option<&Item> {
        let positions = self.first_named.get_or_init(|| {
            let items = self.items.iter().enumerate().rev();
            items.filter_map(|(at, item)| Some((item.name()?.folded.clone(), at))).collect()
        });
        self.items.get(*positions.get(name)?)
    }

    /// Whether it is the bare name of an item, which ORDER BY takes before any column.
    pub fn is_output(&self, expr: &Expr) -> bool {
        expr.unqualified().is_some_and(|name| self.item_named(&name.folded).is_some())
    }

    pub fn spec<'a>(&'a self, call: &'a Expr) -> Spec<'a> {
        let base = |window: &&'a Window| {
            let base = window.base.as_ref()?;
            self.windows.iter().find(|(name, _)| name.folded == *base).map(|(_, window)| window)
        };
        let mut spec = Spec::default();
        for window in std::iter::successors(call.over(), base).take(MAX_HOPS) {
            if spec.partition.is_empty() {
                spec.partition = &window.partition;
            }
            spec.order = spec.order.or(window.order.as_ref());
            spec.frame = spec.frame.or(window.frame.clone());
        }
        spec
    }

    /// The item that a name is the alias of, or is unless a table has such a column too.
    /// [`Script::bind`](super::Script::bind) tells the two apart.
    pub fn aliased(&self, expr: &Expr) -> Option<&Item> {
        self.items.get(*self.alias_uses.get(&expr.bare().span)?)
    }

    /// The items that fill a write's key: the last ones for an INSERT, by name for a new table.
    pub fn partition_items(&self, write: &Write) -> Option<Vec<&Item>> {
        if write.creates {
            return write.key.iter().map(|name| self.item_named(&name.folded)).collect();
        }
        let last = &self.items[self.items.len().checked_sub(write.key.len())?..];
        last.iter().map(|item| item.star().is_none().then_some(item)).collect()
    }

    /// The right side of a semi or anti join is gone after its ON.
    pub fn is_visible(&self, relation: usize) -> bool {
        !self.from.joins.iter().any(|join| join.drops(relation))
    }

    /// The stars that expand this relation.
    pub fn stars_over(&self, relation: usize) -> impl Iterator<Item = &Item> {
        let name = self.from.relations[relation].name.as_ref().map(|name| &name.folded);
        self.items.iter().filter(move |item| {
            item.star()
                .is_some_and(|qualifiers| qualifiers.last().is_none_or(|q| Some(&q.folded) == name))
        })
    }
}

impl Tree {
    pub fn query_of(&self, relation: &Relation) -> Option<QueryId> {
        match relation.source {
            Source::Subquery(query) => Some(query),
            Source::Defined(definition) => Some(self.definitions[definition].query),
            _ => None,
        }
    }

    /// The names that a list after its alias, or after its CTE's name, gives to its columns.
    pub fn renamed_columns<'a>(&'a self, relation: &'a Relation) -> &'a [Name] {
        match relation.source {
            Source::Defined(at) if relation.columns.is_empty() => &self.definitions[at].columns,
            _ => &relation.columns,
        }
    }

    /// The select that names a query's columns.
    pub fn first_select(&self, query: QueryId) -> Option<&Select> {
        match *self[query].branches.first()? {
            Branch::Select(select) => Some(&self[select]),
            Branch::Nested(nested) => self.first_select(nested),
            Branch::Opaque => None,
        }
    }

    /// The select's query, if it is the only branch, so that ORDER BY and the like see its columns.
    pub fn own_query(&self, select: &Select) -> Option<&Query> {
        Some(&self[select.query?]).filter(|query| query.branches.len() == 1)
    }

    /// The expressions of the ORDER BY, DISTRIBUTE BY and SORT BY that see the select's columns.
    pub fn arranging(&self, select: &Select) -> impl Iterator<Item = &Expr> + use<'_> {
        self.own_query(select).into_iter().flat_map(Query::arranging)
    }
}

impl super::Script {
    /// The item that an ordinal stands for.
    pub(crate) fn ordinal<'a>(&self, select: &'a Select, expr: &Expr) -> Option<&'a Item> {
        let position = usize::try_from(self.integer(expr)?).ok()?.checked_sub(1)?;
        select.items.get(position).filter(|_| !select.has_star())
    }

    pub(crate) fn integer(&self, expr: &Expr) -> Option<u64> {
        let expr = expr.bare();
        let digits = self.source(&expr.span).trim_end_matches(['l', 'L']);
        matches!(expr.kind, Kind::Number).then(|| digits.parse().ok())?
    }

    /// An expression of GROUP BY, with an ordinal or an alias replaced by what it stands for.
    /// A name that may be an alias or a column is taken for the alias.
    pub(crate) fn resolved<'a>(&self, select: &'a Select, expr: &'a Expr) -> &'a Expr {
        let item = self.ordinal(select, expr).or_else(|| select.aliased(expr));
        item.map(|item| &item.expr)
            .filter(|found| !found.walk().any(Expr::is_aggregate))
            .unwrap_or(expr)
    }

    pub(crate) fn group_key<'a>(&self, select: &'a Select) -> Vec<&'a Expr> {
        let written = select.group_by.as_ref().map_or(&[][..], |list| &list.exprs);
        if matches!(written, [all] if self.source(&all.span).eq_ignore_ascii_case("all")) {
            let is_key = |expr: &&Expr| {
                !expr.walk().any(Expr::is_aggregate)
                    && (expr.columns().next().is_some() || expr.has_opaque())
            };
            return select.items.iter().map(|item| &item.expr).filter(is_key).collect();
        }
        let mut key: Vec<_> = written.iter().map(|expr| self.resolved(select, expr)).collect();
        if select.grouping_sets {
            let mut seen = rustc_hash::FxHashSet::default();
            key.retain(|expr| seen.insert(self.source(&expr.span)));
        }
        key
    }
}
