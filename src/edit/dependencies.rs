//! Everything that a piece of a query reads, through subqueries and CTEs.

use std::collections::BTreeSet;

use super::Refusal;
use super::editor::{EditResult, Editor};
use crate::sql::tree::{Definition, Expr, Relation, Select, Source, encloses};
use crate::sql::{Span, Spans};

impl<'a> Editor<'a> {
    /// The CTEs, views and variables that the text in these spans reads, in the order of the text.
    pub fn definitions_for(&self, spans: &[Span]) -> Vec<&'a Definition> {
        let (mut found, mut pending) = (BTreeSet::new(), spans.to_vec());
        while let Some(span) = pending.pop() {
            for relation in self.script.relations_in(&span) {
                let Source::Defined(definition) = relation.source else { continue };
                let defined_at = &self.tree.definitions[definition].span;
                if !encloses(&span, defined_at) && found.insert(definition) {
                    pending.push(defined_at.clone());
                }
            }
        }
        found.into_iter().map(|definition| &self.tree.definitions[definition]).collect()
    }

    pub fn relations(&self) -> impl Iterator<Item = &'a Relation> + use<'a> {
        self.tree.selects.iter().flat_map(|select| &select.from.relations)
    }

    /// Refuses if reading the select's FROM and WHERE twice could give two sets of rows, or if one
    /// of `also` could give two values.
    pub fn require_repeatable<'e>(
        &self,
        select: &'e Select,
        also: impl IntoIterator<Item = &'e Expr>,
    ) -> EditResult {
        let mut spans = vec![self.rows_span(select)];
        spans.extend(
            self.definitions_for(&spans).into_iter().map(|definition| definition.span.clone()),
        );
        let spans = Spans::from_iter(spans);
        let is_read = |span: &Span| spans.enclose(span);

        let own = select.exprs().filter(|expr| is_read(&expr.span)).chain(also);
        let volatile = own.flat_map(Expr::walk).find(|expr| expr.is_volatile());
        let below = self.tree.selects.iter().filter(|other| is_read(&other.span));
        let unsteady = below
            .flat_map(Select::exprs)
            .flat_map(Expr::walk)
            .find(|expr| expr.is_volatile() || expr.depends_on_row_order());
        let sample = self.relations().find(|relation| relation.sampled && is_read(&relation.span));
        let limit = self.tree.queries.iter().find(|query| query.limited && is_read(&query.span));
        let on = self.tree.selects.iter().filter_map(|other| other.distinct.as_ref());
        let first_of_each = on
            .filter(|distinct| !distinct.exprs.is_empty())
            .find(|distinct| is_read(&distinct.span));
        let culprit = volatile
            .map(|expr| &expr.span)
            .or(unsteady.map(|expr| &expr.span))
            .or(sample.map(|relation| &relation.span))
            .or(limit.map(|query| &query.span))
            .or(first_of_each.map(|distinct| &distinct.span));
        culprit.map_or(Ok(()), |span| {
            Err(Refusal::Unrepeatable { expression: self.excerpt(span) }.at(span))
        })
    }
}
