//! The aggregate and its join as PySpark code.

use crate::profile::Call;
use crate::remedy::dataframe::python::{column, list, string};
use crate::remedy::dataframe::{Frame, Lines};

pub(super) fn write(frame: &Frame) -> Option<Lines> {
    frame.keys()?;
    let calls = &frame.operator?.calls;
    let total = |(at, call): (usize, &Call)| {
        let name = call.alias.clone().unwrap_or_else(|| format!("{}_{at}", call.function));
        let argument = if call.argument == "1" { "\"*\"".into() } else { column(&call.argument) };
        (call.argument != "1" || call.function == "count")
            .then(|| format!("F.{}({argument}).alias({})", call.function, string(&name)))
    };
    let totals: Option<Vec<_>> = calls.iter().enumerate().map(total).collect();
    let keys = |write: fn(String, String) -> String| {
        let named = frame.key.iter().enumerate();
        list(named.map(|(at, key)| write(column(key), format!("\"_key{at}\""))))
    };
    Some(vec![
        frame.input(),
        match totals.filter(|totals| !totals.is_empty()) {
            Some(totals) => format!("aggregates = [{}]", list(totals)),
            None => frame.commented(
                "aggregates = ...",
                "a list of your window's aggregates, without .over()",
                "窗口中各聚合函数的列表，不带 .over()",
            ),
        },
        format!(
            "totals = df.groupBy({}).agg(*aggregates)",
            keys(|key, name| format!("{key}.alias({name})"))
        ),
        format!("on = [{}]", keys(|key, name| format!("{key}.eqNullSafe(F.col({name}))"))),
        format!("result = df.join(F.broadcast(totals), on).drop({})", keys(|_, name| name)),
    ])
}
