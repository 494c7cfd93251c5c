//! What an export says, in MaxCompute's own terms. Every layout fills a part of this, and one
//! file may hold several layouts of the same statement.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::names::{self, StageName};
use crate::profile::{Figure, Spread, Task};
use crate::read::table::attempts;

#[derive(Debug, Default)]
pub struct Statement {
    pub instance_id: Option<String>,
    /// The id under which the service was asked for it.
    pub fetched_as: Option<String>,
    /// The name of its task, of which an instance can have several.
    pub task: Option<String>,
    pub sql: Option<String>,
    /// Tables read, with their rows.
    pub inputs: Vec<(String, Option<f64>)>,
    pub outputs: Vec<String>,
    pub core_min: Option<f64>,
    pub gb_min: Option<f64>,
    /// One for each Fuxi job.
    pub run_times_s: Vec<f64>,
    pub settings: BTreeMap<String, String>,
    /// Some stage or worker has not succeeded.
    pub pending: bool,
    /// The service says that it has not ended, though every stage that it lists may have.
    pub running: bool,
    /// The export says that some stage failed or was cancelled.
    pub failed: bool,
    pub stages: Vec<StageFacts>,
}

#[derive(Debug, Default)]
pub struct StageFacts {
    pub name: String,
    /// Tells the Fuxi jobs of a statement apart. Their stages may have the same names.
    pub fuxi_job: String,
    pub width: Option<u32>,
    /// The start can be the job's, so neither period is the time that the stage worked.
    pub start_s: Option<f64>,
    pub end_s: Option<f64>,
    pub run_time_s: Option<f64>,
    pub worker_time_s: Spread,
    pub cores: Option<f64>,
    pub gb: Option<f64>,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// Other operators that the export names, with the rows that they put out.
    pub steps: Vec<Port>,
    pub tables: Vec<String>,
    pub partitions: Vec<String>,
    pub dumped: bool,
    pub dumping_workers: Option<u32>,
    pub workers: Vec<Task>,
}

/// A named input or output of a stage. The name is empty where the export gives only their sum.
#[derive(Debug, Clone, Default)]
pub struct Port {
    pub name: String,
    pub rows: Spread,
    pub bytes: Spread,
}

impl StageFacts {
    /// From a name that may end in its Fuxi job's.
    pub fn named(name: &str, fuxi_job: &str) -> Self {
        let (name, own_job) = names::split_job(name);
        let fuxi_job = if own_job.is_empty() { fuxi_job } else { own_job };
        Self { name: name.to_owned(), fuxi_job: fuxi_job.to_owned(), ..Self::default() }
    }

    /// `M`, `R`, `J`, `L` or `C`.
    pub fn letter(&self) -> Option<char> {
        StageName::parse(&self.name).map(|name| name.letter)
    }

    /// A flat counter that is 0 for every worker was not recorded.
    pub fn forget_unrecorded(&mut self) {
        let measures: [fn(&mut Task) -> &mut Figure<u64>; 3] =
            [|task| &mut task.rows, |task| &mut task.bytes, |task| &mut task.output_rows];
        for measure in measures {
            if self.workers.iter_mut().all(|task| measure(task).get().unwrap_or(0) == 0) {
                self.workers.iter_mut().for_each(|task| *measure(task) = None.into());
            }
        }
    }

    fn fill_from(&mut self, other: Self) {
        self.start_s = self.start_s.or(other.start_s);
        self.end_s = self.end_s.or(other.end_s);
        self.width = self.width.or(other.width);
        self.run_time_s = self.run_time_s.or(other.run_time_s);
        self.cores = self.cores.or(other.cores);
        self.gb = self.gb.or(other.gb);
        self.dumped |= other.dumped;
        if self.worker_time_s.total.is_none() {
            self.worker_time_s = other.worker_time_s;
        }
        self.steps.extend(other.steps);
        fill(&mut self.inputs, other.inputs);
        fill(&mut self.outputs, other.outputs);
        fill(&mut self.tables, other.tables);
        fill(&mut self.partitions, other.partitions);
    }
}

impl Statement {
    /// Takes what is still unknown from a less detailed account of the same statement.
    pub fn fill_from(&mut self, other: Self) {
        self.instance_id = self.instance_id.take().or(other.instance_id);
        self.sql = self.sql.take().or(other.sql);
        self.core_min = self.core_min.or(other.core_min);
        self.gb_min = self.gb_min.or(other.gb_min);
        self.settings.extend(other.settings);
        fill(&mut self.inputs, other.inputs);
        fill(&mut self.outputs, other.outputs);
        fill(&mut self.run_times_s, other.run_times_s);
        // The two accounts may name their Fuxi jobs differently, so namesakes pair up in order.
        let mut namesakes: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (index, stage) in self.stages.iter().enumerate().rev() {
            namesakes.entry(stage.name.clone()).or_default().push(index);
        }
        let (mut jobs, known) = (FxHashMap::default(), self.stages.len());
        for stage in other.stages {
            if let Some(index) = namesakes.get_mut(&stage.name).and_then(Vec::pop) {
                jobs.insert(stage.fuxi_job.clone(), self.stages[index].fuxi_job.clone());
                self.stages[index].fill_from(stage);
            } else {
                self.stages.push(stage);
            }
        }
        for stage in &mut self.stages[known..] {
            if let Some(job) = jobs.get(&stage.fuxi_job) {
                stage.fuxi_job.clone_from(job);
            }
        }
    }
}

fn fill<T>(list: &mut Vec<T>, other: Vec<T>) {
    if list.is_empty() {
        *list = other;
    }
}

/// Puts stages that came in no order into that of their jobs and numbers.
pub fn sort(stages: &mut [StageFacts]) {
    stages.sort_by_cached_key(|stage| {
        let number = StageName::parse(&stage.name).map(|name| name.number);
        (stage.fuxi_job.len(), stage.fuxi_job.clone(), number, stage.name.clone())
    });
}

/// The first and last moment of these stages and their workers.
pub fn period(stages: &[StageFacts]) -> Option<(f64, f64)> {
    let own =
        stages.iter().filter_map(|stage| Some((stage.start_s?, stage.end_s.or(stage.start_s)?)));
    let workers = attempts::period(stages.iter().flat_map(|stage| &stage.workers));
    own.chain(workers)
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        .map(|(start, end)| (start, end.max(start)))
}
