//! The tables that a script reads, and the views that it defines.

use rustc_hash::FxHashMap;

use crate::profile::bare_table_name;
use crate::sql::tree::{QueryId, Shape, Source};
use crate::sql::{Script, Span};

/// A table's name without quotes. For dbt's `ref` and `source` it is their last argument.
pub(super) fn table_name(written: &str) -> String {
    let call = written.strip_prefix("{{").map(|call| call.trim_start_matches(['-', ' ']));
    let model = call
        .filter(|call| call.starts_with("ref") || call.starts_with("source"))
        .and_then(|call| call.rsplit(['\'', '"']).nth(1));
    model.unwrap_or(written).replace(['`', '"'], "")
}

/// Each view's query, and the offset from which it is defined.
pub(super) type Views = FxHashMap<String, (QueryId, usize)>;

/// The view that a name with a schema, or a `ref`, means at this offset. The parser resolves plain names.
pub(super) fn view_before(views: &Views, name: &str, offset: usize) -> Option<QueryId> {
    let &(query, from) = views.get(&bare_table_name(name).to_lowercase())?;
    (from <= offset).then_some(query)
}

impl Script {
    /// Each name in a FROM clause that the script does not define, with its offset.
    pub(in crate::sql) fn find_tables(&self) -> Vec<(String, usize)> {
        let views = self.views_by_name();
        let relations = self.tree.selects.iter().flat_map(|select| &select.from.relations);
        let names = relations.filter_map(|relation| match &relation.source {
            Source::Table(name) => Some((table_name(self.source(name)), name.start)),
            _ => None,
        });
        names.filter(|(name, at)| view_before(&views, name, *at).is_none()).collect()
    }

    /// The tables, and the views defined elsewhere, that it reads.
    pub(crate) fn tables_read(&self) -> impl Iterator<Item = &str> {
        self.tables.iter().map(|(name, _)| name.as_str())
    }

    /// The tables and views that this part of it reads, wherever they are defined.
    pub(crate) fn names_read_in(&self, span: &Span) -> impl Iterator<Item = String> {
        let relations =
            self.selects_in([span]).into_iter().flat_map(|select| &select.from.relations);
        relations.filter_map(|relation| match relation.source {
            Source::Table(ref name) => Some(table_name(self.source(name))),
            Source::Defined(at) if !self.tree.definitions[at].is_cte => {
                relation.path.last().cloned()
            }
            _ => None,
        })
    }

    pub(super) fn views_by_name(&self) -> Views {
        self.views().into_iter().map(|(name, query, span)| (name, (query, span.end))).collect()
    }

    /// The bare name, query and statement of each CREATE VIEW.
    pub(crate) fn views(&self) -> Vec<(String, QueryId, Span)> {
        let definitions = self.tree.definitions.iter().filter(|definition| !definition.is_cte);
        let spans: FxHashMap<_, _> =
            definitions.map(|definition| (definition.query, &definition.span)).collect();
        let views = self.tree.declarations.iter().filter_map(|declaration| {
            let Shape::Query(query, _) = declaration.shape else { return None };
            Some((declaration.path.last()?.to_lowercase(), query, (*spans.get(&query)?).clone()))
        });
        views.collect()
    }
}
