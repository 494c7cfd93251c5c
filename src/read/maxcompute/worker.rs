//! One worker of a detail export, in the spelling of v2, v1 or `maxc`. Its `logId` hides an IP
//! address and is never read.

use std::fmt;

use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, MapAccess, Visitor};

use super::scalar::Scalar;
use crate::profile::{Task, TaskStatus};
use crate::read::limits;
use crate::read::table::attempts::Status;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Worker<'a> {
    #[serde(alias = "WorkerID")]
    pub id: Scalar<'a>,
    #[serde(alias = "Status")]
    pub status: Scalar<'a>,
    #[serde(alias = "startTime", alias = "StartTime")]
    start_time: Scalar<'a>,
    #[serde(alias = "endTime", alias = "EndTime")]
    end_time: Scalar<'a>,
    input_records: Scalar<'a>,
    input_bytes: Scalar<'a>,
    output_records: Scalar<'a>,
    #[serde(rename = "gblCounter", alias = "GblCounter")]
    counters: Embedded<'a>,
}

/// Counters as an object, or as a string that holds one. A worker that never ran has neither.
enum Embedded<'a> {
    Object(Counters<'a>),
    /// Opened only when it is asked for, which another core can do.
    Text(String),
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Counters<'a> {
    #[serde(rename = "InputCounters", deserialize_with = "by_name")]
    pub inputs: Vec<Counter<'a>>,
    #[serde(rename = "OutputCounters", deserialize_with = "by_name")]
    pub outputs: Vec<Counter<'a>>,
}

/// What a worker read from one input or wrote to one output.
pub struct Counter<'a> {
    name: Scalar<'a>,
    pub rows: Option<f64>,
    pub bytes: Option<f64>,
    pub dumped: bool,
}

impl Counter<'_> {
    pub fn name(&self) -> &str {
        self.name.text().unwrap_or_default()
    }
}

impl Worker<'_> {
    pub fn with_counters<R>(&self, read: impl FnOnce(&Counters) -> R) -> R {
        match &self.counters {
            Embedded::Object(counters) => read(counters),
            Embedded::Text(text) => read(&serde_json::from_str(text).unwrap_or_default()),
        }
    }

    /// `None` until it starts. Its partition and attempt are in the id.
    pub fn task(&self, status: Option<Status>, counters: &Counters) -> Option<Task> {
        // The flat counters can be 0 although data flowed.
        let larger = |flat: &Scalar, counters: &[Counter], measure: fn(&Counter) -> Option<f64>| {
            let sum = counters.iter().filter_map(measure).reduce(|sum, figure| sum + figure);
            sum.into_iter().chain(flat.number()).reduce(f64::max).map(|figure| figure as u64)
        };
        let (start_s, end_s) = (self.start_time.time(), self.end_time.time());
        let by_clock = || match (start_s, end_s) {
            (None, _) => Status::Waiting,
            (_, None) => Status::Started(TaskStatus::Running),
            _ => Status::Started(TaskStatus::Succeeded),
        };
        let Counters { inputs, outputs } = counters;
        status.unwrap_or_else(by_clock).outcome().map(|outcome| Task {
            outcome,
            start_s: start_s.into(),
            duration_s: start_s
                .zip(end_s)
                .map(|(start, end)| end - start)
                .filter(|&s| s >= 0.0)
                .into(),
            rows: larger(&self.input_records, inputs, |counter| counter.rows).into(),
            bytes: larger(&self.input_bytes, inputs, |counter| counter.bytes).into(),
            output_rows: larger(&self.output_records, outputs, |counter| counter.rows).into(),
            ..Task::default()
        })
    }
}

impl Default for Embedded<'_> {
    fn default() -> Self {
        Self::Object(Counters::default())
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Embedded<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ObjectOrText)
    }
}

struct ObjectOrText;

impl<'de> Visitor<'de> for ObjectOrText {
    type Value = Embedded<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("counters")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Embedded::default())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Embedded::Text(text.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        Counters::deserialize(MapAccessDeserializer::new(map)).map(Embedded::Object)
    }
}

fn by_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Counter<'de>>, D::Error> {
    deserializer.deserialize_any(ByName)
}

struct ByName;

impl<'de> Visitor<'de> for ByName {
    type Value = Vec<Counter<'de>>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("counters by name")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Vec::new())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        #[derive(Default, Deserialize)]
        #[serde(default, bound(deserialize = "'de: 'a"))]
        struct Figures<'a> {
            records: Scalar<'a>,
            bytes: Scalar<'a>,
            dumps: Scalar<'a>,
        }
        let mut counters = Vec::new();
        while let Some((name, Figures { records, bytes, dumps })) = map.next_entry()? {
            let dumped = dumps.number() > Some(0.0);
            // One past the limit is enough to be refused.
            if limits::STAGE_PARTS.allows(counters.len()) {
                let (rows, bytes) = (records.number(), bytes.number());
                counters.push(Counter { name, rows, bytes, dumped });
            }
        }
        Ok(counters)
    }
}
