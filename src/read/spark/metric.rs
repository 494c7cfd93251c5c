//! The SQL metrics that tie a stage to its plan, and their sums over a stage's tasks.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};

use super::lenient::{Count, Text};
use crate::profile::{Spread, TimeSplit};

/// The id of an accumulator, which is unique in its application.
pub type MetricId = u64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Metric {
    RecordsRead,
    LocalBytesRead,
    RemoteBytesRead,
    OutputRows,
    Written,
    Duration,
}

impl Metric {
    /// Those whose value is needed for each task. The others only show which nodes a stage ran.
    pub const PER_TASK: [(&str, Self); 4] = [
        ("records read", Self::RecordsRead),
        ("local bytes read", Self::LocalBytesRead),
        ("remote bytes read", Self::RemoteBytesRead),
        ("number of output rows", Self::OutputRows),
    ];

    pub fn named(name: &str) -> Option<Self> {
        match name {
            // The long names are Spark 2's, whose exchanges count nothing else.
            "shuffle records written" | "data size total (min, med, max)" => Some(Self::Written),
            "duration" | "duration total (min, med, max)" => Some(Self::Duration),
            _ => Self::PER_TASK.iter().find(|known| known.0 == name).map(|known| known.1),
        }
    }

    pub fn is_per_task(self) -> bool {
        self <= Self::OutputRows
    }

    /// Whether the stage that reads an exchange reports it, rather than the one that writes it.
    pub fn is_read(self) -> bool {
        self <= Self::RemoteBytesRead
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Reading {
    pub id: MetricId,
    pub metric: Metric,
    pub update: Option<u64>,
}

/// The known metrics in a task's accumulables, or in a plan node's metrics.
#[derive(Debug, Default, PartialEq)]
pub struct Readings(pub Vec<Reading>);

#[derive(Deserialize)]
struct Entry<'a> {
    #[serde(rename = "ID", alias = "accumulatorId", default)]
    id: Count,
    #[serde(rename = "Name", alias = "name", default, borrow)]
    name: Text<'a>,
    #[serde(rename = "Update", default)]
    update: Count,
}

impl<'de> Deserialize<'de> for Readings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Readings {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of accumulators")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(Entry { id, name, update }) = entries.next_element()? {
            if let (Some(id), Some(metric)) = (id.get(), Metric::named(&name.0)) {
                self.0.push(Reading { id, metric, update: update.get() });
            }
        }
        Ok(self)
    }
}

/// One of a completed stage's accumulators, with its sum over the tasks.
#[derive(Deserialize)]
struct Total<'a> {
    #[serde(rename = "ID", default)]
    id: Count,
    #[serde(rename = "Name", default, borrow)]
    name: Text<'a>,
    #[serde(rename = "Value", default)]
    value: Count,
}

/// What a stage's accumulators tell: which known metrics it reported, and where its time went.
#[derive(Debug, Default, PartialEq)]
pub struct StageTotals {
    pub metrics: Vec<MetricId>,
    pub time_split: TimeSplit,
}

impl<'de> Deserialize<'de> for StageTotals {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const MILLISECOND: f32 = 1e-3;
        const NANOSECOND: f32 = 1e-9;
        let mut totals = Self::default();
        for Total { id, name, value } in Vec::deserialize(deserializer)? {
            totals.metrics.extend(Metric::named(&name.0).and(id.get()));
            let split = &mut totals.time_split;
            let (part, unit_s) = match name.0.trim_end_matches(" total (min, med, max)") {
                "sort time" => (&mut split.sort_s, MILLISECOND),
                "time in aggregation build" | "aggregate time" => {
                    (&mut split.aggregate_s, MILLISECOND)
                }
                "scan time" => (&mut split.scan_s, MILLISECOND),
                "internal.metrics.shuffle.write.writeTime" => {
                    (&mut split.shuffle_write_s, NANOSECOND)
                }
                _ => continue,
            };
            *part.get_or_insert(0.0) += value.or_zero() as f32 * unit_s;
        }
        Ok(totals)
    }
}

/// One measure over the partitions of a stage.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub count: usize,
    pub min: u64,
    pub max: u64,
    pub max_at: u32,
    pub total: u64,
}

impl Tally {
    pub fn add(&mut self, partition: u32, value: u64) {
        let first = self.count == 0;
        if first || value > self.max || (value == self.max && partition < self.max_at) {
            (self.max, self.max_at) = (value, partition);
        }
        self.min = if first { value } else { self.min.min(value) };
        self.total = self.total.saturating_add(value);
        self.count += 1;
    }

    /// A task leaves out the metrics that it never touched, so those of `partitions` are zeros.
    pub fn spread(self, partitions: usize) -> Spread {
        if self.count == 0 {
            return Spread::default();
        }
        Spread {
            min: Some(if self.count < partitions { 0.0 } else { self.min as f64 }),
            max: Some(self.max as f64),
            total: Some(self.total as f64),
            max_at: Some(self.max_at),
            quartiles: None,
        }
    }
}
