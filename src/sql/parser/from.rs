//! FROM: relations, joins and lateral views.

use super::{Parsed, Parser, Stuck};
use crate::profile::JoinKind;
use crate::sql::SqlLimit;
use crate::sql::tree::{Condition, Join, Name, Relation, Role, Source, Sources};

const JOINS: &[(&str, JoinKind)] = &[
    ("join", JoinKind::Inner),
    ("inner join", JoinKind::Inner),
    ("cross join", JoinKind::Cross),
    ("left join", JoinKind::Left),
    ("left outer join", JoinKind::Left),
    ("right join", JoinKind::Right),
    ("right outer join", JoinKind::Right),
    ("full join", JoinKind::Full),
    ("full outer join", JoinKind::Full),
    ("semi join", JoinKind::Semi),
    ("left semi join", JoinKind::Semi),
    ("anti join", JoinKind::Anti),
    ("left anti join", JoinKind::Anti),
];

/// What a comma does to a chain of joins.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Commas {
    Join,
    End,
}

impl Parser<'_> {
    pub(super) fn sources(&mut self) -> Parsed<Sources> {
        let first = self.at;
        let mut from = Sources::default();
        self.joined(&mut from, Commas::Join)?;
        from.span = self.since(first);
        Ok(from)
    }

    pub(super) fn joined(&mut self, from: &mut Sources, commas: Commas) -> Parsed<()> {
        let leftmost = from.relations.len();
        self.relation(from)?;
        while from.relations.len() <= SqlLimit::Relations.most() {
            let first = self.at;
            if self.eat("lateral view") {
                from.relations.push(self.lateral_view(first)?);
                continue;
            }
            if self.eat_any(&["pivot", "unpivot"]) {
                self.skip();
                let name = self.alias()?;
                from.relations.push(self.generated(first, Source::Opaque, name, Vec::new()));
                continue;
            }
            let (natural, comma) = (self.eat("natural"), commas == Commas::Join && self.eat(","));
            let kind = match JOINS.iter().find(|(phrase, _)| self.eat(phrase)) {
                Some(&(_, kind)) => kind,
                None if comma => JoinKind::Inner,
                None => return Ok(()),
            };
            let middle = from.relations.len();
            self.relation(from)?;
            let condition = match (natural, comma) {
                (true, _) => Condition::Natural,
                (_, true) => Condition::Comma,
                _ => self.join_condition()?,
            };
            let (left, right) = (leftmost..middle, middle..from.relations.len());
            from.joins.push(Join { span: self.since(first), kind, left, right, condition });
        }
        Err(self.past(SqlLimit::Relations))
    }

    fn join_condition(&mut self) -> Parsed<Condition> {
        let first = self.at;
        Ok(if self.eat("on") {
            Condition::On(self.expr()?)
        } else if self.eat("using") {
            let columns = self.name_list()?;
            Condition::Using(self.since(first), columns)
        } else {
            Condition::Absent
        })
    }

    fn lateral_view(&mut self, first: usize) -> Parsed<Relation> {
        self.eat("outer");
        let source = Source::Function(self.expr()?);
        let name = if self.is("as") { None } else { self.alias()? };
        let named = self.eat("as") || self.is_name() && !self.is_reserved();
        let columns = if named { self.separated(Self::name)? } else { Vec::new() };
        Ok(self.generated(first, source, name, columns))
    }

    /// A relation that is computed from the ones before it.
    fn generated(
        &self,
        first: usize,
        source: Source,
        name: Option<Name>,
        columns: Vec<Name>,
    ) -> Relation {
        let (span, path) = (self.since(first), Vec::new());
        Relation { span, source, path, name, columns, lateral: true, sampled: false }
    }

    pub(super) fn relation(&mut self, from: &mut Sources) -> Parsed<()> {
        let first = self.at;
        let lateral = self.eat("lateral");
        self.eat("only");
        let mut parts = Vec::new();
        let source = if self.opens_query(self.at) {
            self.enclosed(|parser| parser.query(Role::Relation))?
                .map_or(Source::Opaque, Source::Subquery)
        } else if self.is("(") {
            self.enclosed(|parser| parser.joined(from, Commas::Join))?.ok_or(Stuck)?;
            if !self.is("as") && (!self.is_name() || self.is_reserved()) {
                return Ok(());
            }
            Source::Opaque
        } else if self.eat("values") {
            self.rows();
            Source::Opaque
        } else if self.is_reserved() {
            return Err(Stuck);
        } else {
            self.table(&mut parts)?
        };
        let mut sampled = self.table_options();
        let alias = self.alias()?;
        let columns = if alias.is_some() { self.name_list()? } else { Vec::new() };
        sampled |= self.table_options();
        let path = self.table_path(&parts);
        let (span, name) = (self.since(first), alias.or(parts.pop()));
        from.relations.push(Relation { span, source, path, name, columns, lateral, sampled });
        Ok(())
    }

    fn table(&mut self, name: &mut Vec<Name>) -> Parsed<Source> {
        let first = self.at;
        if let Some(model) = self.model_name() {
            let source = Source::Table(model.span.clone());
            *name = vec![model];
            return Ok(source);
        }
        let parts = self.dotted_name()?;
        if self.is("(") {
            return self.call(first, parts).map(Source::Function);
        }
        let defined = match parts.as_slice() {
            [only] => self.defined.get(&only.folded).and_then(|all| all.last().copied()),
            _ => None,
        };
        *name = parts;
        Ok(defined.map_or_else(|| Source::Table(self.since(first)), Source::Defined))
    }

    /// Passes time travel and TABLESAMPLE, and tells whether there was a sample.
    fn table_options(&mut self) -> bool {
        let mut sampled = false;
        loop {
            if self.eat("tablesample") {
                sampled = true;
                self.eat_any(&["system", "bernoulli"]);
            } else if !self.eat_any(&["version as of", "timestamp as of", "repeatable"]) {
                return sampled;
            }
            self.skip();
        }
    }
}
