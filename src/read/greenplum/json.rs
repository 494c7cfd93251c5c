//! `EXPLAIN (FORMAT JSON)`: lines → plans.

use serde::Deserialize;
use serde_json::Value;

use super::figures::Figures;
use super::line::inside_frame;
use super::plan::{Actual, Generation, Node, Plan, SegmentRun, SliceMemory, Subplan};
use super::role::Role;
use super::wrap::Joined;
use super::{DEEPEST_PLAN, expression, statement, too_deep};
use crate::quoted::Syntax;
use crate::read::{Fault, ReadError};
use crate::say;

static JSON: Syntax = Syntax::new("\"", "{[", "}]").with_escapes();

/// Enough for serde to descend, and to drop, the deepest plan that is allowed.
const STACK_BYTES: usize = 32 << 20;

/// Larger figures are damage, and their products would overflow.
const LARGEST_FIGURE: f64 = 1e30;

pub fn plans(lines: &[Joined]) -> Result<Vec<Plan>, ReadError> {
    let mut text = lines.iter().map(|line| inside_frame(&line.text)).collect::<Vec<_>>().join("\n");
    if text.contains(r#"""Node Type"""#) {
        // A CSV cell.
        text = text.replace("\"\"", "\"");
    }
    let mut plans = Vec::new();
    let (mut rest, mut line) = (text.as_str(), 0);
    while let Some(start) = object_start(rest) {
        let first = line + rest[..start].matches('\n').count();
        let number = |offset: usize| lines[(first + offset).min(lines.len() - 1)].number;
        let object = mended_object(&rest[start..])
            .map_err(|fault| ReadError::from(fault).at_line(number(0) as u64))?;
        let mut plan = stacker::grow(STACK_BYTES, || parse(&object)).map_err(|error| {
            let fault = Fault::Malformed(say!(
                "the plan is not JSON as the server writes it",
                "执行计划不是数据库原样输出的 JSON"
            ));
            ReadError::from(fault).at_line(number(error.line().saturating_sub(1)) as u64)
        })?;
        plan.line = number(0);
        plan.sql = statement::above(lines[line..first].iter().map(|line| line.text.as_ref()));
        plans.push(plan);
        (rest, line) = (
            &rest[start + object.len()..],
            first + object.iter().filter(|&&byte| byte == b'\n').count(),
        );
    }
    Ok(plans)
}

/// A plan's object opens a line or an array, unlike one in the query's text.
fn object_start(text: &str) -> Option<usize> {
    memchr::memchr_iter(b'{', text.as_bytes()).find(|&at| {
        let before = text[..at].trim_end_matches([' ', '\t', '"']);
        before.is_empty()
            || before.ends_with('\n')
            || before.ends_with('[') && !before.ends_with("'[")
    })
}

/// The object at the start of the text. The server swaps the two kinds of bracket in `Allstat`.
fn mended_object(text: &str) -> Result<Vec<u8>, Fault> {
    let (mut object, mut depth_of, mut swapped_below) = (Vec::new(), JSON.scanner(), None);
    for (at, byte) in text.bytes().enumerate() {
        let (Some(depth), b'{' | b'[' | b'}' | b']') = (depth_of(byte), byte) else {
            object.push(byte);
            continue;
        };
        if byte == b'{' && text[at + 1..].trim_start().starts_with('[') {
            swapped_below.get_or_insert(depth);
        }
        // In ASCII the two kinds differ as the two cases of a letter do.
        object.push(swapped_below.map_or(byte, |_| byte ^ (b'{' ^ b'[')));
        if b"}]".contains(&byte) {
            swapped_below.take_if(|below| *below == depth);
            if depth == 0 {
                return Ok(object);
            }
        }
        // Each node is an object inside an array.
        if depth >= 2 * (DEEPEST_PLAN + 2) {
            return Err(too_deep());
        }
    }
    Err(Fault::CutOff(say!(
        "the file is cut off inside the JSON",
        "文件不完整，JSON 还没结束就中断了"
    )))
}

fn parse(object: &[u8]) -> serde_json::Result<Plan> {
    let mut deserializer = serde_json::Deserializer::from_slice(object);
    deserializer.disable_recursion_limit();
    let top = Value::deserialize(&mut deserializer)?;
    let mut plan = Plan {
        wall_s: number(&top["Execution Time"]).map(|ms| ms / 1e3),
        memory: items(&top["Slice statistics"]).filter_map(slice_memory).collect(),
        generation: Some(Generation::Six),
        ..Plan::default()
    };
    if let Some(name) = top["Settings"]["Optimizer"].as_str().or(top["Optimizer"].as_str()) {
        plan.set_optimizer(name);
    }
    let mut parents = Vec::new();
    let mut open = vec![(&top["Plan"], None)];
    while let Some((value, parent)) = open.pop() {
        open.extend(items(&value["Plans"]).rev().map(|child| (child, Some(parents.len()))));
        parents.push(parent);
        plan.nodes.push(node(value));
        if value.get("Parallel Aware").is_some() {
            plan.shows(Generation::Seven);
        }
    }
    plan.link(&parents);
    Ok(plan)
}

fn node(value: &Value) -> Node {
    let text = |key: &str| value[key].as_str().map(str::to_owned);
    let list = |key: &str| match &value[key] {
        Value::Array(items) => {
            Some(items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "))
        }
        other => other.as_str().map(str::to_owned),
    };
    let node = Node::named(name(value));
    let senders = count(&value["Senders"]).or(count(&value["Segments"]));
    let is_subplan = matches!(value["Parent Relationship"].as_str(), Some("InitPlan" | "SubPlan"));
    let subplan_slice = || Figures::of(value["Subplan Name"].as_str()?).count_after("(slice");
    let keys = ["Hash Key", "Partition By", "Group Key", "Sort Key", "Sort Key (Distinct)"];
    Node {
        table: text("Relation Name"),
        subplan: is_subplan.then(|| Subplan { slice: subplan_slice() }),
        slice: count(&value["Slice"]),
        senders,
        receivers: count(&value["Receivers"]),
        share: count(&value["Share ID"]).filter(|_| node.role == Role::SharedScan),
        // Unlike the text, 6 gives the total here.
        estimated_rows: number(&value["Plan Rows"]).map(|rows| match value.get("Parallel Aware") {
            Some(_) => rows,
            None => rows / f64::from(senders.unwrap_or(1).max(1)),
        }),
        actual: number(&value["Actual Rows"]).zip(number(&value["Actual Loops"])).map(
            |(rows, loops)| {
                Actual::of_loops(
                    rows,
                    number(&value["Actual Startup Time"]),
                    number(&value["Actual Total Time"]),
                    loops,
                )
            },
        ),
        runs: items(&value["Allstat"]).filter_map(run).collect(),
        key: keys.into_iter().find_map(list).map(|key| expression::list(&key)),
        ordered: value.get("Order By").is_some(),
        condition: text("Hash Cond").or_else(|| text("Merge Cond")),
        filter: text("Filter"),
        removed_rows: number(&value["Rows Removed by Filter"]).unwrap_or(0.0),
        output: list("Output"),
        named_segments: items(&value["Extra Text"])
            .filter_map(|extra| extra["Extra Text"].as_str())
            .flat_map(|extra| Figures::of(extra).segments().collect::<Vec<_>>())
            .collect(),
        // Of several sort methods the external one is written last, which is the one that serde keeps.
        spilled: value["Sort Space Type"] == "Disk",
        spilling_segments: count(&value["Workfile Spilling"]).filter(|&count| count > 0),
        ..node
    }
}

/// The name that the text format gives the node.
fn name(value: &Value) -> String {
    let word = |key: &str| value[key].as_str().unwrap_or_default();
    match (word("Node Type"), word("Strategy"), word("Join Type")) {
        ("ModifyTable", ..) => word("Operation").to_owned(),
        ("Aggregate", "Hashed", _) => "HashAggregate".to_owned(),
        ("Aggregate", "Sorted", _) => "GroupAggregate".to_owned(),
        (name, _, "" | "Inner") => name.to_owned(),
        (name, _, kind) => format!("{} {kind} Join", name.trim_end_matches(" Join")),
    }
}

fn run(value: &Value) -> Option<SegmentRun> {
    Some(SegmentRun {
        segment: count(&value["Segment index"])?,
        offset_s: number(&value["Time To First Result"]).unwrap_or(0.0) / 1e3,
        time_s: number(&value["Time To Total Result"])? / 1e3,
        rows: number(&value["Tuples"])?,
    })
}

fn slice_memory(value: &Value) -> Option<SliceMemory> {
    let memory = &value["Executor Memory"];
    Some(SliceMemory {
        slice: count(&value["Slice"])?,
        workers: count(&memory["Workers"]),
        mean_bytes: number(memory).or(number(&memory["Average"])),
        max_bytes: number(memory).or(number(&memory["Maximum Memory Used"])),
        ..SliceMemory::default()
    })
}

fn items(value: &Value) -> std::slice::Iter<'_, Value> {
    value.as_array().map(|items| items.iter()).unwrap_or_default()
}

/// `Allstat` has its times in quotes.
fn number(value: &Value) -> Option<f64> {
    let number = value.as_f64().or_else(|| Figures::of(value.as_str()?).after(""))?;
    (0.0..LARGEST_FIGURE).contains(&number).then_some(number)
}

fn count(value: &Value) -> Option<u32> {
    number(value).map(|count| count as u32)
}
