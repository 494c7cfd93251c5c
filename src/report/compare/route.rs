//! The shuffles of a report, each with the tables whose rows it carries.

use super::lineage::{Lineage, TableIds};
use crate::profile::OperatorKind;
use crate::profile::graph::Bits;
use crate::report::{Report, ShuffleSummary, StageReport};
use crate::sql::essence;

pub(super) struct Route<'a> {
    /// The stage that reads the shuffle.
    pub stage: &'a StageReport,
    pub shuffle: &'a ShuffleSummary,
    /// All that are scanned on the way to it.
    pub tables: Bits,
    /// The sending stage groups the rows.
    pub is_grouped: bool,
    /// The earlier run had this shuffle too, so an edit did not make it.
    pub was_there: bool,
}

/// Those of the earlier run, and those of the later one.
pub(super) fn routes<'a>(runs: [&'a Report; 2], ids: &TableIds) -> [Vec<Route<'a>>; 2] {
    let [old, mut new]: [Vec<_>; 2] =
        runs.map(|run| Lineage::of_queries(run).flat_map(|query| of_query(&query, ids)).collect());
    let identity = |route: &Route| {
        let key: Vec<_> = route.shuffle.key.iter().flatten().map(|part| essence(part)).collect();
        (std::mem::discriminant(&route.shuffle.distribution), route.tables.clone(), key)
    };
    let earlier: rustc_hash::FxHashSet<_> = old.iter().map(identity).collect();
    new.iter_mut().for_each(|route| route.was_there = earlier.contains(&identity(route)));
    [old, new]
}

fn of_query<'a>(query: &Lineage<'a>, ids: &TableIds) -> Vec<Route<'a>> {
    let (mut routes, behind) = (Vec::new(), query.tables(ids));
    for (at, stage) in query.stages.iter().enumerate() {
        for shuffle in stage.shuffles.iter().flatten() {
            let sender = shuffle.from.as_deref().and_then(|id| query.position(id));
            let mut tables = Bits::default();
            match sender {
                Some(from) => tables.add(&behind[from]),
                None => query.inputs(at).for_each(|from| tables.add(&behind[from])),
            }
            let is_grouped =
                (sender.iter().flat_map(|&at| &query.stages[at].operators)).any(|it| {
                    matches!(it.kind, Some(OperatorKind::Aggregate | OperatorKind::Distinct))
                });
            routes.push(Route { stage, shuffle, tables, is_grouped, was_there: true });
        }
    }
    routes
}
