//! The JSON summary, in its snake_case and its PascalCase dialect.

use rustc_hash::FxHashMap;

use super::dataflow;
use super::facts::{self, Port, StageFacts, Statement};
use super::names;
use super::tree::Json;
use crate::profile::Spread;
use crate::read::limits;

pub fn statement(json: &Json) -> Statement {
    let jobs = json.get("jobs").items();
    let cost = |key, pascal_key| {
        let of_jobs = || jobs.iter().filter_map(|job| job.get(key).number()).reduce(|a, b| a + b);
        json.get(key).number().or(json.get("cost").get(pascal_key).number()).or_else(of_jobs)
    };
    let rows = |figures: &Json| figures.items().first()?.number();
    let mut statement = Statement {
        inputs: json
            .get("inputs")
            .entries()
            .iter()
            .map(|(table, figures)| (table.clone(), rows(figures)))
            .collect(),
        outputs: json.get("outputs").entries().iter().map(|(table, _)| table.clone()).collect(),
        // Hundredths of a core-second, and MB-seconds.
        core_min: cost("costcpu", "cpu").map(|cost| cost / 6000.0),
        gb_min: cost("costmemory", "memory").map(|cost| cost / 1024.0 / 60.0),
        run_times_s: jobs.iter().filter_map(|job| job.get("runtime").number()).collect(),
        ..Statement::default()
    };
    let scanned = json.get("inputoutput").get("input").entries().iter();
    let scanned: FxHashMap<_, _> = scanned.map(|(stage, table)| (stage, table)).collect();
    let by_job = jobs.iter().map(|job| (job.get("tasks"), job.get("name").text().unwrap_or("")));
    for (stages, fuxi_job) in by_job.chain([(json.get("stages"), "")]) {
        let first = statement.stages.len();
        for (name, json) in stages.entries() {
            let table = scanned.get(name).and_then(|table| table.text());
            let tables = table.map(|table| names::table(table).to_owned()).into_iter().collect();
            statement.stages.push(StageFacts { tables, ..stage(name, fuxi_job, json) });
        }
        facts::sort(&mut statement.stages[first..]);
    }
    statement
}

fn stage(name: &str, fuxi_job: &str, json: &Json) -> StageFacts {
    let number = |key| json.get(key).number();
    let ports = |[rows, row_stats, bytes, byte_stats]: [&str; 4]| {
        let port = |(name, _): &(String, Json)| {
            let under = |key| {
                json.get(key)
                    .entries()
                    .iter()
                    .find(|entry| entry.0 == *name)
                    .map_or(Json::NULL, |entry| &entry.1)
            };
            Port {
                name: name.clone(),
                rows: spread(under(rows), under(row_stats)),
                bytes: spread(under(bytes), under(byte_stats)),
            }
        };
        // One past the limit is enough to be refused.
        json.get(rows)
            .entries()
            .iter()
            .take(limits::STAGE_PARTS.max as usize + 1)
            .map(port)
            .collect()
    };
    let mut steps = Vec::new();
    json.walk(&mut |key, value| {
        let named = [Some(key), value.text()]
            .into_iter()
            .flatten()
            .filter(|name| dataflow::is_operator(name));
        steps.extend(named.map(|name| Port { name: name.to_owned(), ..Port::default() }));
    });
    let mut dumps =
        ["readerdumps", "writerdumps"].into_iter().flat_map(|key| json.get(key).entries());
    StageFacts {
        width: number("instancecount").or(number("workercount")).map(|count| count as u32),
        run_time_s: number("taskruntime"),
        worker_time_s: spread(json.get("totalinstanceruntime"), json.get("instanceruntimes")),
        cores: number("plannedcpu").filter(|&cpu| cpu > 0.0).map(|cpu| cpu / 100.0),
        gb: number("plannedmemory").filter(|&mb| mb > 0.0).map(|mb| mb / 1024.0),
        inputs: ports([
            "inputrecordcounts",
            "inputrecordcountstats",
            "readerbytes",
            "inputbytesstats",
        ]),
        outputs: ports([
            "outputrecordcounts",
            "outputrecordcountstats",
            "writerbytes",
            "outputbytesstats",
        ]),
        steps,
        dumped: dumps.any(|(_, triple)| spread(Json::NULL, triple).max > Some(0.0)),
        ..StageFacts::named(name, fuxi_job)
    }
}

/// `total` is a number or an object of numbers. `triple` has min, max and mean in an unknown order.
fn spread(total: &Json, triple: &Json) -> Spread {
    let parts = total.entries().iter().filter_map(|(_, part)| part.number());
    let figures = || triple.items().iter().filter_map(Json::number);
    Spread {
        min: figures().reduce(f64::min),
        max: figures().reduce(f64::max),
        total: total.number().or(parts.reduce(|a, b| a + b)),
        max_at: None,
        quartiles: None,
    }
}
