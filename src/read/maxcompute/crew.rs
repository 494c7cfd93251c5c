//! The workers of one stage. Each is kept as its task, and its counters go into the stage's sums.

use super::facts::{Port, StageFacts};
use super::worker::{Counter, Counters};
use crate::profile::{Spread, Task, TaskStatus};
use crate::read::id_set::IdSet;
use crate::read::limits;

#[derive(Default)]
pub struct Crew {
    tasks: Vec<Task>,
    /// The partitions that have succeeded. Only the first success of each is summed up.
    succeeded: IdSet,
    inputs: Ports,
    outputs: Ports,
    dumping: u32,
    /// Some worker has not started.
    pub waits: bool,
}

/// In the order of their names, each with the number of workers that list it.
#[derive(Default)]
struct Ports(Vec<(Port, u32)>);

impl Crew {
    pub fn add(&mut self, task: Task, Counters { inputs, outputs }: &Counters) {
        let partition = task.partition;
        if task.outcome == TaskStatus::Succeeded && self.succeeded.insert(partition) {
            self.inputs.count(inputs, partition);
            self.outputs.count(outputs, partition);
            self.dumping += u32::from(inputs.iter().chain(outputs).any(|it| it.dumped));
        }
        self.tasks.push(task);
    }

    /// The number of its inputs and outputs.
    pub fn ports(&self) -> usize {
        self.inputs.0.len() + self.outputs.0.len()
    }

    /// Joins the workers that one stage lists under different names.
    pub fn join(mut self, other: Self) -> Self {
        self.tasks.extend(other.tasks);
        self.succeeded.merge(other.succeeded);
        let lists = [(&mut self.inputs, other.inputs), (&mut self.outputs, other.outputs)];
        for (ports, Ports(others)) in lists {
            for (port, workers) in others {
                ports.add(&port.name, port.rows, port.bytes, workers);
            }
        }
        self.dumping += other.dumping;
        self
    }

    /// The stage with these workers.
    pub fn staff(mut self, stage: StageFacts) -> StageFacts {
        let succeeded = self.succeeded.count();
        self.tasks.shrink_to_fit();
        let mut stage = StageFacts {
            workers: self.tasks,
            inputs: self.inputs.over(succeeded),
            outputs: self.outputs.over(succeeded),
            dumped: self.dumping > 0,
            dumping_workers: Some(self.dumping).filter(|&count| count > 0),
            ..stage
        };
        if stage.inputs.is_empty() {
            stage.forget_unrecorded();
        }
        stage
    }
}

impl Ports {
    fn count(&mut self, counters: &[Counter], partition: u32) {
        let alone = |figure: Option<f64>| Spread {
            min: figure,
            max: figure,
            total: figure,
            max_at: Some(partition),
            quartiles: None,
        };
        for counter in counters {
            self.add(counter.name(), alone(counter.rows), alone(counter.bytes), 1);
        }
    }

    fn add(&mut self, name: &str, rows: Spread, bytes: Spread, workers: u32) {
        let at = match self.0.binary_search_by(|(port, _)| port.name.as_str().cmp(name)) {
            Ok(at) => at,
            // One past the limit is enough to be refused.
            Err(_) if !limits::STAGE_PARTS.allows(self.0.len()) => return,
            Err(at) => {
                self.0.reserve_exact(1);
                self.0.insert(at, (Port { name: name.to_owned(), ..Port::default() }, 0));
                at
            }
        };
        let (port, listed_by) = &mut self.0[at];
        *listed_by += workers;
        widen(&mut port.rows, rows);
        widen(&mut port.bytes, bytes);
    }

    /// The ports of a stage of which so many workers succeeded.
    fn over(self, succeeded: u32) -> Vec<Port> {
        let whole = |(mut port, listed_by): (Port, u32)| {
            // A worker that got nothing from an input may not list it.
            if listed_by < succeeded {
                port.rows.min = port.rows.min.and(Some(0.0));
                port.bytes.min = port.bytes.min.and(Some(0.0));
            }
            port
        };
        self.0.into_iter().map(whole).collect()
    }
}

fn widen(spread: &mut Spread, other: Spread) {
    let Some((total, least)) = other.total.zip(other.min) else { return };
    spread.total = Some(spread.total.unwrap_or(0.0) + total);
    spread.min = Some(spread.min.map_or(least, |min| min.min(least)));
    if other.max > spread.max {
        (spread.max, spread.max_at) = (other.max, other.max_at);
    }
}
