//! One worker of a detail export, in the spelling of v2, v1 or `maxc`. Its `logId` hides an IP
//! address and is never read.

use std::fmt;

use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, MapAccess, Visitor};

use super::tree::Tree;
use crate::profile::{Task, TaskStatus};
use crate::read::table::attempts::Status;

/// A value of an export.
pub type Json = Tree<Worker>;

#[derive(Deserialize)]
#[serde(from = "Written")]
pub struct Worker {
    pub id: String,
    /// `None` until it starts. Its partition and attempt are in the id.
    pub task: Option<Task>,
    pub inputs: Vec<Counter>,
    pub outputs: Vec<Counter>,
}

/// What a worker read from one input or wrote to one output.
pub struct Counter {
    pub name: String,
    pub rows: Option<f64>,
    pub bytes: Option<f64>,
    pub dumped: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Written {
    #[serde(alias = "WorkerID")]
    id: Json,
    #[serde(alias = "Status")]
    status: Json,
    #[serde(alias = "startTime", alias = "StartTime")]
    start_time: Json,
    #[serde(alias = "endTime", alias = "EndTime")]
    end_time: Json,
    input_records: Json,
    input_bytes: Json,
    output_records: Json,
    #[serde(rename = "gblCounter", alias = "GblCounter", deserialize_with = "embedded")]
    counters: Counters,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counters {
    #[serde(rename = "InputCounters")]
    inputs: CounterList,
    #[serde(rename = "OutputCounters")]
    outputs: CounterList,
}

#[derive(Default)]
struct CounterList(Vec<Counter>);

impl From<Written> for Worker {
    fn from(written: Written) -> Self {
        let (CounterList(inputs), CounterList(outputs)) =
            (written.counters.inputs, written.counters.outputs);
        // The flat counters can be 0 although data flowed.
        let larger = |flat: &Json, counters: &[Counter], measure: fn(&Counter) -> Option<f64>| {
            let sum = counters.iter().filter_map(measure).reduce(|sum, figure| sum + figure);
            sum.into_iter().chain(flat.number()).reduce(f64::max).map(|figure| figure as u64)
        };
        let (start_s, end_s) = (written.start_time.time(), written.end_time.time());
        let by_clock = || match (start_s, end_s) {
            (None, _) => Status::Waiting,
            (_, None) => Status::Started(TaskStatus::Running),
            _ => Status::Started(TaskStatus::Succeeded),
        };
        let status = written.status.text().and_then(Status::of).unwrap_or_else(by_clock);
        let task = status.outcome().map(|outcome| Task {
            outcome,
            start_s: start_s.into(),
            duration_s: start_s
                .zip(end_s)
                .map(|(start, end)| end - start)
                .filter(|&s| s >= 0.0)
                .into(),
            rows: larger(&written.input_records, &inputs, |counter| counter.rows).into(),
            bytes: larger(&written.input_bytes, &inputs, |counter| counter.bytes).into(),
            output_rows: larger(&written.output_records, &outputs, |counter| counter.rows).into(),
            ..Task::default()
        });
        let id = if let Json::Text(id) = written.id { id } else { String::new() };
        Self { id, task, inputs, outputs }
    }
}

/// Counters as an object, or as a string that holds one. A worker that never ran has neither.
fn embedded<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Counters, D::Error> {
    struct Embedded;

    impl<'de> Visitor<'de> for Embedded {
        type Value = Counters;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("counters")
        }

        fn visit_unit<E>(self) -> Result<Counters, E> {
            Ok(Counters::default())
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<Counters, E> {
            Ok(serde_json::from_str(text).unwrap_or_default())
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Counters, A::Error> {
            Counters::deserialize(MapAccessDeserializer::new(map))
        }
    }
    deserializer.deserialize_any(Embedded)
}

impl<'de> Deserialize<'de> for CounterList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for CounterList {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("counters by name")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Figures {
            records: Json,
            bytes: Json,
            dumps: Json,
        }
        while let Some((name, Figures { records, bytes, dumps })) = map.next_entry()? {
            let dumped = dumps.number() > Some(0.0);
            // Most stages have one input and one output, and every worker keeps its list.
            if self.0.is_empty() {
                self.0.reserve_exact(1);
            }
            self.0.push(Counter { name, rows: records.number(), bytes: bytes.number(), dumped });
        }
        Ok(self)
    }
}
