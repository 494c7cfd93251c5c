//! The structure of a script. Nodes hold spans, not text, and refer to queries by position.

mod expr;
mod opaque;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

pub use self::expr::{Call, Comparison, Detail, Expr, Kind, Window};
pub use self::opaque::{Selection, VARIABLE_STARTS};
use super::bind::Names;
use super::{Span, Table};
use crate::profile::{JoinKind, Side};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct QueryId(pub usize);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct SelectId(pub usize);

/// A query comes after everything that it reads.
#[derive(Debug, Clone)]
pub struct Tree {
    pub statements: Vec<Statement>,
    pub queries: Vec<Query>,
    pub selects: Vec<Select>,
    pub definitions: Vec<Definition>,
    pub writes: Vec<Write>,
    pub settings: Vec<Setting>,
    pub declarations: Vec<Declaration>,
    pub(super) names: Names,
}

#[derive(Debug, Clone)]
pub struct Statement {
    /// Without its semicolon.
    pub span: Span,
    /// Its place among the statements that hold a query.
    pub number: Option<usize>,
    pub understood: bool,
    /// The first token that could not be read, or the last one if the statement ends too soon.
    pub stuck_at: Option<Span>,
    /// The limit that stopped the reading there.
    pub past_limit: Option<super::SqlLimit>,
}

/// What a statement tells of a table or view.
#[derive(Debug, Clone)]
pub struct Declaration {
    /// The parts of its name.
    pub path: Vec<String>,
    /// The offset from which it holds.
    pub at: usize,
    pub shape: Shape,
}

#[derive(Debug, Clone)]
pub enum Shape {
    Listed(Table),
    /// It has the columns of a query, under these names if there are any.
    Query(QueryId, Vec<Name>),
    /// It has the columns of another table.
    Like(Vec<String>),
    /// It stays as it was, and gains this key.
    PrimaryKey(Vec<String>),
    /// It was dropped or changed.
    Unknown,
}

#[derive(Debug, Clone)]
pub struct Setting {
    pub name: String,
    pub value: Span,
}

#[derive(Debug, Clone)]
pub struct Name {
    /// Unquoted, and in lower case unless the engine keeps its case.
    pub folded: String,
    pub span: Span,
}

/// A CTE, a view or a MaxCompute `@variable`.
#[derive(Debug, Clone)]
pub struct Definition {
    /// `name AS (query)` for a CTE, otherwise the statement.
    pub span: Span,
    pub query: QueryId,
    pub columns: Vec<Name>,
    pub is_cte: bool,
    pub recursive: bool,
}

/// An INSERT or CREATE TABLE AS.
#[derive(Debug, Clone)]
pub struct Write {
    pub span: Span,
    pub table: Span,
    pub creates: bool,
    /// Dynamic partition columns, or those of DISTRIBUTED BY.
    pub key: Vec<Name>,
    /// The whole DISTRIBUTED clause.
    pub distribution: Option<Span>,
    pub query: QueryId,
}

/// Who takes a query's rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    /// The client, a new table or a view: the names of its columns matter.
    #[default]
    Result,
    /// An INSERT or an expression: only the columns' positions matter.
    Positional,
    /// The FROM clauses in [`Query::readers`], and nothing else.
    Relation,
    /// It stands in parentheses in this other query.
    Branch(QueryId),
}

#[derive(Debug, Clone, Default)]
pub struct Query {
    pub span: Span,
    pub role: Role,
    pub branches: Vec<Branch>,
    /// The first set operator other than UNION ALL.
    pub deduplicates: Option<Span>,
    pub order_by: Option<List>,
    pub distribute_by: Option<List>,
    /// `distribute_by` was written as CLUSTER BY.
    pub clustered: bool,
    pub sort_by: Option<List>,
    pub limited: bool,
    /// It is a subquery of a statement whose own clauses were not read.
    pub embedded: bool,
    /// Each select that has it in FROM, and where.
    pub readers: Vec<(SelectId, usize)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Branch {
    Select(SelectId),
    Nested(QueryId),
    /// VALUES, or text that was not understood.
    Opaque,
}

/// A clause with a list of expressions.
#[derive(Debug, Clone, Default)]
pub struct List {
    /// With its keywords.
    pub span: Span,
    pub exprs: Vec<Expr>,
}

#[derive(Debug, Clone, Default)]
pub struct Select {
    pub id: SelectId,
    pub span: Span,
    /// `None` if the statement broke off before the query's end.
    pub query: Option<QueryId>,
    pub keyword: Span,
    pub hint_comments: Vec<Span>,
    pub hints: Vec<Hint>,
    /// The keyword, and the expressions of DISTINCT ON.
    pub distinct: Option<List>,
    pub items: Vec<Item>,
    /// Shared by the selects of one `FROM … INSERT … INSERT …`.
    pub from: Arc<Sources>,
    pub filter: Option<Expr>,
    pub group_by: Option<List>,
    /// ROLLUP, CUBE or GROUPING SETS.
    pub grouping_sets: bool,
    pub having: Option<Expr>,
    pub windows: Vec<(Name, Window)>,
    pub qualify: Option<Expr>,
    /// SELECT TRANSFORM: a script takes the rows.
    pub transforms: bool,
    /// The names that are, or may be, aliases, each with the position of its item.
    pub alias_uses: FxHashMap<Span, usize>,
    /// It stands for a statement that changes its first relation. Its items are then the values of
    /// SET and RETURNING.
    pub change: Option<Change>,
    /// Answers that edits need for each item, worked out when first asked for.
    pub(super) first_named: OnceLock<FxHashMap<String, usize>>,
    pub(super) has_aggregate: OnceLock<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    UpdateOrDelete,
    /// Its WHEN clauses are not read.
    Merge,
}

#[derive(Debug, Clone)]
pub struct Hint {
    pub name: String,
    pub span: Span,
    /// The names at the top level of its arguments.
    pub arguments: Vec<Name>,
}

#[derive(Debug, Clone)]
pub struct Item {
    pub span: Span,
    pub expr: Expr,
    pub alias: Option<Name>,
    /// It ends in `AS (a, b)`.
    pub names_several: bool,
}

/// A FROM clause. Joins come in the order in which they apply.
#[derive(Debug, Clone, Default)]
pub struct Sources {
    /// Without the keyword.
    pub span: Span,
    pub relations: Vec<Relation>,
    pub joins: Vec<Join>,
}

#[derive(Debug, Clone)]
pub struct Relation {
    /// With its alias.
    pub span: Span,
    pub source: Source,
    /// The parts of a table's name, with the database of the last USE if it has none.
    pub path: Vec<String>,
    /// Its alias, or the last part of its table's name.
    pub name: Option<Name>,
    /// The names that an alias list gives to its columns.
    pub columns: Vec<Name>,
    pub lateral: bool,
    pub sampled: bool,
}

#[derive(Debug, Clone)]
pub enum Source {
    Table(Span),
    Subquery(QueryId),
    /// A position in [`Tree::definitions`].
    Defined(usize),
    /// A table function or LATERAL VIEW.
    Function(Expr),
    /// A PIVOT, a join under an alias, or text that was not understood.
    Opaque,
}

#[derive(Debug, Clone)]
pub struct Join {
    pub span: Span,
    pub kind: JoinKind,
    /// Positions in [`Sources::relations`].
    pub left: Range<usize>,
    pub right: Range<usize>,
    pub condition: Condition,
}

#[derive(Debug, Clone)]
pub enum Condition {
    On(Expr),
    /// The clause and its columns.
    Using(Span, Vec<Name>),
    Natural,
    /// A comma: any condition is in WHERE.
    Comma,
    Absent,
}

impl Join {
    pub fn side(&self, side: Side) -> Range<usize> {
        match side {
            Side::Left => self.left.clone(),
            Side::Right => self.right.clone(),
        }
    }

    pub fn side_of(&self, relation: usize) -> Option<Side> {
        [Side::Left, Side::Right].into_iter().find(|&side| self.side(side).contains(&relation))
    }

    /// Whether this relation is gone after it, as the right side of a semi or anti join is.
    pub fn drops(&self, relation: usize) -> bool {
        matches!(self.kind, JoinKind::Semi | JoinKind::Anti) && self.right.contains(&relation)
    }

    /// The columns of its USING clause.
    pub fn using(&self) -> &[Name] {
        match &self.condition {
            Condition::Using(_, columns) => columns,
            _ => &[],
        }
    }

    /// Whether it fills this side with NULLs where the other has no match.
    pub fn pads(&self, side: Side) -> bool {
        self.kind != JoinKind::Cross && self.kind.keeps_unmatched(side.other())
    }
}

impl Item {
    /// The name of its column, where the text gives one.
    pub fn name(&self) -> Option<&Name> {
        self.alias.as_ref().or_else(|| Some(self.expr.column()?.1))
    }

    /// The qualifiers, if it is a star.
    pub fn star(&self) -> Option<&[Name]> {
        match &self.expr.kind {
            Kind::Star(qualifiers) => Some(qualifiers),
            _ => None,
        }
    }
}

impl Query {
    /// The expressions of its ORDER BY, DISTRIBUTE BY and SORT BY.
    pub fn arranging(&self) -> impl Iterator<Item = &Expr> {
        [&self.order_by, &self.distribute_by, &self.sort_by]
            .into_iter()
            .flatten()
            .flat_map(|list| &list.exprs)
    }
}

/// From the start of the first span to the end of the last.
pub fn covering<'a>(spans: impl IntoIterator<Item = &'a Span>) -> Option<Span> {
    spans.into_iter().cloned().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}

pub fn encloses(outer: &Span, inner: &Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
