//! The queries that count a suspect key's heaviest values, and that measure stored tables.

use super::clean::defused;
use super::{Clues, Selection, WriteError};
use crate::Lang;
use crate::diagnose::{Blame, Run};
use crate::dialect::StorageQueries;
use crate::edit::{self, Target};
use crate::profile::{Engine, OperatorKind, Profile, same_table};
use crate::remedy::join_keys;
use crate::sql::{Script, SqlOperatorIndex};

/// For the selected finding. A plan without measurements has none, and gets one for each risk.
pub(crate) fn for_profile(
    profile: &Profile,
    clues: &Clues,
    selection: &Selection,
) -> Result<String, WriteError> {
    let (inputs, report, stage) = selection.analyse(profile, clues)?;
    let risks: Vec<&str> = (report.risks.iter())
        .filter(|risk| stage.as_ref().is_none_or(|stage| risk.place.is_at(stage)))
        .filter_map(|risk| risk.place.probe.as_deref())
        .collect();
    let finding = match report.skew_at(stage) {
        Err(_) if !risks.is_empty() => return Ok(risks.join("\n\n")),
        finding => finding?,
    };
    if let (Some(side), Some(sql), Some(target)) =
        (selection.side, inputs.sql_at(&finding.place), &finding.target)
    {
        let target = Target { heavy_side: Some(side), ..target.clone() };
        return edit::probe(&sql.script, &target)
            .map_err(|refused| WriteError::no_probe(&sql.script, refused, clues));
    }
    finding.place.pyspark_probe.clone().or(finding.place.probe.clone()).ok_or_else(|| match finding
        .cause
    {
        cause if cause.is_keyed() => WriteError::Unlinked(finding.place.clone().into()),
        cause => WriteError::NoKey(cause),
    })
}

/// For the first place on the selected line that can be probed.
pub(crate) fn for_line(clues: &Clues, selection: &Selection) -> Result<String, WriteError> {
    let (script, _) = selection.script(clues)?;
    let targets = selection.targets(&script, clues)?;
    let probes = targets.iter().map(|target| edit::probe(&script, target));
    let first = probes.reduce(|first, other| first.or_else(|refused| other.map_err(|_| refused)));
    first
        .expect("a line has at least one target")
        .map_err(|refused| WriteError::no_probe(&script, refused, clues))
}

/// Over the query's own FROM and WHERE where the SQL is linked, otherwise over the table that feeds the key.
pub(super) fn for_blame(
    run: &Run,
    blame: &Blame,
    script: Option<&Script>,
    salt_by: &[String],
    lang: Lang,
) -> Option<String> {
    let (engine, key) = (run.profile.engine, blame.key.as_deref()?);
    // Joins of one stage that share their key read the same rows, so the first will do.
    let shared = |script: &Script| {
        let first = *blame.candidates.first().filter(|_| blame.kind == Some(OperatorKind::Join))?;
        let left = |at| script.operator(at).inputs.first().map(|input| &input.key);
        let is_alike = |&at: &SqlOperatorIndex| {
            script.operator(at).statement == script.operator(first).statement
                && left(at) == left(first)
        };
        blame.candidates.iter().all(is_alike).then_some(first)
    };
    // Any branch of a UNION may be the hot one, so all are read.
    let in_one_union = |script: &Script| {
        let union = |at| edit::branch_of(script, at).map(|(union, _)| union);
        let first = *blame.candidates.first()?;
        let is_beside = |&at: &SqlOperatorIndex| union(at) == union(first);
        (union(first).is_some() && blame.candidates.iter().all(is_beside)).then_some(first)
    };
    let operator = blame
        .sql_operator
        .map(|(operator, _)| operator)
        .or_else(|| shared(script?).or(in_one_union(script?)));
    let from_sql = script.zip(operator).and_then(|(script, operator)| {
        let target = Target {
            operator,
            heavy_side: blame.heavy_side,
            salt_by: salt_by.to_vec(),
            lang,
            ..Target::default()
        };
        let others = if blame.sql_operator.is_some() { &[][..] } else { &blame.candidates };
        edit::probe_branches(script, &target, others).ok()
    });
    from_sql.or_else(|| {
        let table = blame.tables.first().filter(|_| blame.tables.len() == 1).map(String::as_str);
        let mut partitions: Vec<_> = (run.query.stages.iter().flat_map(|stage| &stage.partitions))
            .filter(|partition| table.is_some_and(|table| same_table(table, partition)))
            .map(String::as_str)
            .collect();
        partitions.sort_unstable();
        partitions.dedup();
        Some(defused(&edit::probe_table(engine, table, &partitions, key, lang)))
    })
}

/// For all tables' sizes, or for the keys of one.
pub(crate) fn for_storage(engine: Engine, table: Option<&str>, clues: &Clues) -> Option<String> {
    let queries = StorageQueries::of(engine)?;
    let Some(table) = table else { return Some(queries.table_sizes(clues.lang)) };
    let schema = clues.declared_schema(engine);
    let script = clues.sql.as_deref().map(|sql| Script::with_schema(sql, engine, &schema));
    let joins = script.map(|script| join_keys(&script, table)).unwrap_or_default();
    Some(queries.distribution_keys(table, &joins, clues.lang))
}
