//! Finds the selects and relations of a stretch of text without a look at all the others.

use super::tree::{Relation, Select, SelectId, Tree};
use super::{Script, Span};

/// Parts of the tree, by the offset at which they start.
#[derive(Debug, Clone)]
pub(super) struct Index {
    selects: Vec<(usize, SelectId)>,
    relations: Vec<(usize, (SelectId, usize))>,
}

impl Index {
    pub fn of(tree: &Tree) -> Self {
        let (mut selects, mut relations) = (Vec::new(), Vec::new());
        for (select, id) in tree.selects.iter().zip((0..).map(SelectId)) {
            selects.push((select.keyword.start, id));
            let own = select.from.relations.iter().enumerate();
            relations.extend(own.map(|(at, relation)| (relation.span.start, (id, at))));
        }
        selects.sort_by_key(|&(start, _)| start);
        relations.sort_by_key(|&(start, _)| start);
        Self { selects, relations }
    }
}

fn starting_in<'a, T: Copy>(
    all: &'a [(usize, T)],
    span: &Span,
) -> impl Iterator<Item = T> + use<'a, T> {
    let rest = &all[all.partition_point(|&(start, _)| start < span.start)..];
    rest[..rest.partition_point(|&(start, _)| start < span.end)].iter().map(|&(_, part)| part)
}

impl Script {
    /// The selects whose keyword is in one of the spans, in the tree's order.
    pub(crate) fn selects_in<'s>(&self, spans: impl IntoIterator<Item = &'s Span>) -> Vec<&Select> {
        let found = spans.into_iter().flat_map(|span| starting_in(&self.index.selects, span));
        let mut ids: Vec<_> = found.map(|id| id.0).collect();
        ids.sort_unstable();
        ids.dedup();
        ids.into_iter().map(|id| &self.tree.selects[id]).collect()
    }

    /// The relations that start in the span, in the order of the text.
    pub(crate) fn relations_in<'a>(
        &'a self,
        span: &Span,
    ) -> impl Iterator<Item = &'a Relation> + use<'a> {
        starting_in(&self.index.relations, span).map(|(id, at)| &self.tree[id].from.relations[at])
    }
}

/// Stretches of text, to ask often whether one of them holds another.
pub(crate) struct Spans(Vec<Span>);

impl FromIterator<Span> for Spans {
    fn from_iter<All: IntoIterator<Item = Span>>(all: All) -> Self {
        let mut spans = Vec::from_iter(all);
        spans.sort_by_key(|span| span.start);
        // Without those inside another, the ends are in order too.
        spans.dedup_by(|later, earlier| later.end <= earlier.end);
        Self(spans)
    }
}

impl Spans {
    pub fn enclose(&self, inner: &Span) -> bool {
        let before = &self.0[..self.0.partition_point(|span| span.start <= inner.start)];
        before.last().is_some_and(|span| inner.end <= span.end)
    }
}
