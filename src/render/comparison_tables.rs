//! The tables of a comparison, as plain cells.

use super::Words;
use super::tables::Table;
use super::units::Unit;
use crate::report::Comparison;
use crate::report::compare::{Change, StagePair};

/// Time, cost and memory of two runs. `None` if neither has any.
pub fn totals(comparison: &Comparison, words: Words) -> Option<Table> {
    let row = |(name, change, is_time): (&str, Change, bool)| {
        let transition =
            words.transition(change, if is_time { Unit::Seconds } else { Unit::Number });
        vec![name.to_owned(), transition, words.difference(change, is_time)]
    };
    let table = Table::new(
        &["", words.pick("before → after", "之前 → 之后"), words.pick("change", "变化")],
        total_changes(comparison, words).map(row),
    );
    (!table.rows.is_empty()).then_some(table)
}

/// Each total that either run has: its name, its change and whether it is a time.
pub fn total_changes(
    comparison: &Comparison,
    words: Words,
) -> impl Iterator<Item = (&'static str, Change, bool)> {
    let held = comparison.held_core_min;
    let totals = [
        (words.pick("job time", "作业耗时"), comparison.wall_s, true),
        (words.billed_unit(held.is_some()), held.unwrap_or(comparison.core_min), false),
        (words.pick("GB-minutes", "GB·分钟"), comparison.gb_min, false),
    ];
    totals.into_iter().filter(|(_, change, _)| change.before.or(change.after).is_some())
}

/// The stages whose time changed most.
pub fn pairs(comparison: &Comparison, words: Words, most: usize) -> Table {
    let differ = |query: fn(&StagePair) -> Option<&String>| {
        let mut queries = comparison.stages.iter().take(most).filter_map(query);
        queries.next().is_some_and(|first| queries.any(|other| other != first))
    };
    let has_queries = differ(|it| it.before_query.as_ref()) || differ(|it| it.after_query.as_ref());
    let row = |pair: &StagePair| {
        let id = |query: &Option<String>, stage: &Option<String>| match query
            .as_ref()
            .zip(stage.as_ref())
        {
            Some((query, stage)) if has_queries => format!("{query}/{stage}"),
            _ => stage.clone().unwrap_or_else(|| "-".to_owned()),
        };
        vec![
            id(&pair.before_query, &pair.before),
            id(&pair.after_query, &pair.after),
            words.transition(pair.wall_s, Unit::Seconds),
            words.difference(pair.wall_s, true),
            words.transition(pair.imbalance, Unit::Factor),
        ]
    };
    let header = [
        words.pick("old stage", "原阶段"),
        words.pick("new stage", "新阶段"),
        words.pick("time", "耗时"),
        words.pick("change", "变化"),
        words.pick("data max/mean", "数据量 最大/平均"),
    ];
    let omitted = comparison.stages.len().saturating_sub(most);
    Table { omitted, ..Table::new(&header, comparison.stages.iter().take(most).map(row)) }
}
