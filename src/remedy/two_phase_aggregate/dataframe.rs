//! The two phases as PySpark code.

use crate::profile::{Api, Call};
use crate::remedy::dataframe::python::{column, is_expression, list, string};
use crate::remedy::dataframe::{Frame, Lines};

pub(super) fn write(frame: &Frame) -> Option<Lines> {
    match frame.api {
        Api::Relational => Some(by_calls(frame).unwrap_or_else(|| by_hand(frame))),
        // Parts of a group would each be taken for the whole.
        Api::GroupFunction => None,
        Api::Rdd => by_key(frame),
    }
}

/// The other methods combine each key's values before the shuffle already.
fn by_key(frame: &Frame) -> Option<Lines> {
    ["groupByKey", "groupBy"].contains(&frame.operator?.name.as_str()).then(|| {
        vec![
            frame.comment(
                "Only if a key's result can be built from parts, as a count or a sum can.",
                "仅当每个键的结果能由部分结果合并得到时适用，如计数、求和。",
            ),
            frame.pairs(),
            frame.commented("zero = ...", "the result for no values, such as 0", "初始值，例如 0"),
            frame.commented(
                "add = ...",
                "a function of a result and one more value",
                "把一个值累加到结果上的函数",
            ),
            frame.commented("merge = ...", "a function of two results", "合并两个结果的函数"),
            "result = pairs.aggregateByKey(zero, add, merge)".into(),
        ]
    })
}

fn by_calls(frame: &Frame) -> Option<Lines> {
    let calls = &frame.operator.filter(|operator| !operator.calls.is_empty())?.calls;
    // Equal values must fall in one part to be counted once.
    let mut counted = calls.iter().filter(|call| call.distinct).map(|call| &call.argument);
    let salt = match counted.next() {
        Some(first) => {
            counted.all(|other| other == first).then(|| frame.salt_of(&column(first)))?
        }
        None => frame.salt(),
    };
    let phases = calls.iter().enumerate().map(|(at, call)| phases(call, at));
    let (first, second): (Vec<_>, Vec<_>) = phases.collect::<Option<_>>()?;
    Some(
        [
            vec![
                frame.input(),
                salt,
                format!("first = [{}]", list(first)),
                format!("second = [{}]", list(second)),
            ],
            grouped_twice(frame),
        ]
        .concat(),
    )
}

/// What computes a part of the call's result, and what combines the parts.
fn phases(call: &Call, at: usize) -> Option<(String, String)> {
    let part = string(&format!("_part{at}"));
    let (function, combined) = match (call.function.as_str(), call.distinct) {
        ("count", distinct) => (
            if distinct { "countDistinct" } else { "count" },
            format!("F.coalesce(F.sum({part}), F.lit(0))"),
        ),
        (name @ ("sum" | "min" | "max"), false) => (name, format!("F.{name}({part})")),
        (name @ "collect_list", false) => (name, format!("F.flatten(F.collect_list({part}))")),
        (name @ "collect_set", false) => {
            (name, format!("F.array_distinct(F.flatten(F.collect_list({part})))"))
        }
        _ => return None,
    };
    let argument = match call.argument.parse::<i64>() {
        Ok(number) => format!("F.lit({number})"),
        Err(_) => column(&call.argument),
    };
    let name = string(&format!("{}_{at}", call.function));
    Some((format!("F.{function}({argument}).alias({part})"), format!("{combined}.alias({name})")))
}

fn by_hand(frame: &Frame) -> Lines {
    let blanks = vec![
        frame.input(),
        frame.comment(
            "To count distinct values of x, hash x alone.",
            "如果要对 x 去重计数，请只对 x 做哈希。",
        ),
        frame.salt(),
        frame.commented(
            "first = ...",
            "a list of aggregates of one part, such as a sum and a count",
            "第一阶段的聚合函数列表，如 sum 和 count",
        ),
        frame.commented(
            "second = ...",
            "a list of aggregates that combine the parts",
            "第二阶段的聚合函数列表，用来合并各部分",
        ),
    ];
    [blanks, grouped_twice(frame)].concat()
}

fn grouped_twice(frame: &Frame) -> Lines {
    let key_columns = format!("parts.columns[:{}]", frame.key.len());
    vec![
        format!(
            "parts = df.withColumn(\"_salt\", salt).groupBy({}).agg(*first)",
            frame.keys_and("\"_salt\"")
        ),
        match frame.key.iter().any(|key| is_expression(key)) {
            true => format!(
                "result = parts.groupBy(*[f\"`{{name}}`\" for name in {key_columns}]).agg(*second)"
            ),
            false => {
                format!("result = parts.groupBy({}).agg(*second)", frame.keys().unwrap_or_default())
            }
        },
        frame.comment("Give the results your own names.", "请把结果列改成你需要的名字。"),
    ]
}
