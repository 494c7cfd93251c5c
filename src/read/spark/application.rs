//! Takes a log's events in order, and keeps what the profile will need.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Millis;
use super::attempt::{Arena, Attempt};
use super::description::Description;
use super::ending::root_cause;
use super::event::{self, Event};
use super::executors::Executors;
use super::forget::Finished;
use super::lenient::Count;
use super::metric::{Metric, MetricId};
use super::plan::{self, Plan};
use super::settings::Settings;
use super::stage_log::StageLog;
use crate::profile::{HostIndex, Task, TaskStatus};
use crate::read::Fault;
use crate::read::limits::{LOG_STAGES, PLAN_MEMORY, RECORDS, RUNNING_TASKS, TASKS};
use crate::say;

/// Spark lets idle executors go within minutes, so their events tell how long a last task has been
/// running. One that comes after a day's silence tells of a wrong clock or of logs that were joined.
const LONGEST_SILENCE: Millis = 24 * 60 * 60 * 1000;

#[derive(Default)]
pub struct Application {
    pub version: Option<String>,
    pub start: Option<event::ApplicationStart>,
    pub ended: bool,
    pub exited_badly: bool,
    pub settings: Settings,
    pub executors: Executors,
    pub executions: BTreeMap<u64, Execution>,
    pub jobs: BTreeMap<u64, Job>,
    /// Only those that ran. A job also lists the stages that it skips.
    pub stages: BTreeMap<u32, StageLog>,
    /// Attempts that have started and not ended, by task id, each with its stage.
    pub running: FxHashMap<u64, (u32, Task)>,
    pub hosts: FxHashMap<String, HostIndex>,
    pub last_moment: Millis,
    /// When the latest job or execution began.
    pub last_start: Option<Millis>,
    pub missing_events: bool,
    pub finished: Finished,
    /// The job that will run a stage, should it be submitted.
    listed_by: FxHashMap<u32, u64>,
    pub local_twins: FxHashMap<MetricId, MetricId>,
    next_part: u64,
    /// The attempts that `stages` hold.
    pub task_ends: usize,
    pub plan_bytes: usize,
}

#[derive(Default)]
pub struct Execution {
    pub root: Option<u64>,
    pub description: Option<Description>,
    pub settings: Settings,
    pub created_table: Option<String>,
    /// Oldest first.
    pub plans: Vec<Plan>,
    pub started: bool,
    pub ended: bool,
    pub started_at: Option<Millis>,
    pub ended_at: Option<Millis>,
    pub ran_jobs: bool,
    /// Empty if the log says that it succeeded.
    pub error: Option<String>,
    stages: Vec<u32>,
}

pub struct Job {
    pub execution: Option<u64>,
    pub description: Option<Description>,
    pub settings: Settings,
    pub submitted: Option<Millis>,
    pub ended: bool,
    pub completed: Option<Millis>,
    pub error: Option<String>,
    stages: Vec<u32>,
}

impl Application {
    pub fn take(&mut self, event: Event, arena: &mut Arena) -> Result<(), Fault> {
        match event {
            // A killed task or stage can report after its query has ended.
            Event::Task(attempt) if self.finished.stages.contains(attempt.stage) => {
                _ = self.running.remove(&attempt.id)
            }
            Event::StageCompleted(stage) if self.finished.stages.contains(stage.info.id) => {}
            Event::Task(attempt) => self.take_attempt(attempt, arena)?,
            Event::LogStart(start) => {
                self.version = self.version.take().or(start.version);
                if let Some(part) = start.part.get() {
                    self.missing_events |= part != self.next_part;
                    self.next_part = part + 1;
                }
            }
            Event::ApplicationStart(_) if self.start.is_some() => {
                let why = say!(
                    "the log holds more than one application: pass each in a file of its own",
                    "日志中有多个应用：请把每个应用存为单独的文件"
                );
                return Err(Fault::Malformed(why));
            }
            Event::ApplicationStart(start) => self.start = Some(start),
            Event::ApplicationEnd(end) => {
                self.note(end.at);
                (self.ended, self.exited_badly) = (true, end.exit_code.or_zero() > 0);
            }
            Event::Environment(environment) => {
                self.settings.overlay(&environment.properties.settings)
            }
            Event::ExecutorAdded(executor) => {
                let at = self.note_executor(executor.at);
                self.executors.add(executor.id, executor.info.cores.small().unwrap_or(0), at);
            }
            Event::ExecutorRemoved(executor) => {
                let at = self.note_executor(executor.at);
                self.executors.remove(&executor.id, at);
            }
            Event::JobStart(job) => self.start_job(job),
            Event::JobEnd(job) => self.end_job(job),
            Event::StageSubmitted(stage) => {
                self.note(stage.info.submitted);
                // Another job may run a stage again, if it shared the stage and its output was lost.
                self.finished.stages.remove(stage.info.id);
                let log = self.stage(stage.info.id);
                log.execution = log.execution.or(stage.properties.and_then(|job| job.execution));
                log.submit(stage.info);
            }
            Event::StageCompleted(stage) => {
                self.note(stage.info.completed);
                self.stage(stage.info.id).complete(stage.info);
            }
            Event::ExecutionStart(start) => {
                let at = start.at.moment();
                self.last_start = self.last_start.max(at);
                let execution = self.update_execution(start);
                (execution.started, execution.started_at) = (true, at);
            }
            Event::ExecutionUpdate(update) => _ = self.update_execution(update),
            Event::ExecutionEnd(end) => self.end_execution(end),
        }
        LOG_STAGES.check(self.stages.len())?;
        PLAN_MEMORY.check(self.plan_bytes)?;
        let stages = self.stages.len() + self.listed_by.len();
        RECORDS.check(
            stages
                + self.jobs.len()
                + self.executions.len()
                + self.executors.len().max(self.hosts.len()),
        )
    }

    /// Either the job's start or the stage's submission may be missing from the log.
    pub fn execution_of(&self, stage: &StageLog) -> Option<u64> {
        stage.job.and_then(|job| self.jobs.get(&job)?.execution).or(stage.execution)
    }

    /// Only Databricks numbers the parts of a log.
    pub fn is_cluster_log(&self) -> bool {
        self.next_part > 0
    }

    fn note_executor(&mut self, at: Count) -> Millis {
        if at.or_zero().saturating_sub(self.last_moment) <= LONGEST_SILENCE {
            self.note(at);
        }
        at.moment().unwrap_or(self.last_moment)
    }

    fn note(&mut self, at: Count) -> Option<Millis> {
        self.last_moment = self.last_moment.max(at.or_zero());
        at.moment()
    }

    fn stage(&mut self, id: u32) -> &mut StageLog {
        find_stage(&mut self.stages, &mut self.listed_by, id)
    }

    fn host(&mut self, name: &str) -> Option<HostIndex> {
        if name.is_empty() {
            return None;
        }
        let next = HostIndex(self.hosts.len() as u32);
        Some(
            self.hosts
                .get(name)
                .copied()
                .unwrap_or_else(|| *self.hosts.entry(name.into()).or_insert(next)),
        )
    }

    fn take_attempt(&mut self, mut attempt: Attempt, arena: &mut Arena) -> Result<(), Fault> {
        self.last_moment = self.last_moment.max(attempt.last_moment);
        attempt.task.host = self.host(&arena.hosts[attempt.host.clone()]);
        let stage = find_stage(&mut self.stages, &mut self.listed_by, attempt.stage);
        stage.find_partition(&mut attempt);
        if attempt.task.outcome == TaskStatus::Running {
            self.running.insert(attempt.id, (attempt.stage, attempt.task));
            return RUNNING_TASKS.check(self.running.len());
        }
        self.running.remove(&attempt.id);
        let readings = &mut arena.readings[attempt.readings.clone()];
        // An exchange's remote and local bytes are one measure, kept under the id of the local ones.
        for reading in
            readings.iter_mut().filter(|reading| reading.metric == Metric::RemoteBytesRead)
        {
            reading.id = self.local_twins.get(&reading.id).copied().unwrap_or(reading.id);
        }
        stage.end_task(attempt, readings);
        self.task_ends += 1;
        TASKS.check(self.task_ends)
    }

    fn start_job(&mut self, start: event::JobStart) {
        let properties = start.properties.unwrap_or_default();
        for &stage in start.stages.iter().filter(|stage| !self.stages.contains_key(stage)) {
            self.listed_by.entry(stage).or_insert(start.id);
        }
        let mut description = properties.description.and_then(Description::of);
        if let Some(id) = properties.execution {
            let execution = self.executions.entry(id).or_default();
            execution.root = execution.root.or(properties.root_execution);
            execution.description = execution.description.take().or(description.take());
            execution.stages.extend(&start.stages);
            execution.ran_jobs = true;
        }
        let job = Job {
            execution: properties.execution,
            description,
            settings: properties.settings,
            submitted: self.note(start.at),
            ended: false,
            completed: None,
            error: None,
            stages: start.stages,
        };
        self.last_start = self.last_start.max(job.submitted);
        self.jobs.insert(start.id, job);
    }

    fn end_job(&mut self, end: event::JobEnd) {
        let completed = self.note(end.at);
        self.finished.ends_since_sweep += 1;
        let Some(job) = self.jobs.get_mut(&end.id) else { return };
        (job.ended, job.completed) = (true, completed);
        job.error = end.result.and_then(event::JobResult::error).as_deref().map(root_cause);
        for skipped in std::mem::take(&mut job.stages) {
            if self.listed_by.get(&skipped) == Some(&end.id) {
                self.listed_by.remove(&skipped);
            }
        }
    }

    fn update_execution(&mut self, event: event::Execution) -> &mut Execution {
        self.note(event.at);
        let execution = self.executions.entry(event.id).or_default();
        execution.root = event.root.get().or(execution.root);
        if let Some(description) = event.description {
            execution.description = Description::of(description);
        }
        if let Some(table) = event.created.and_then(|created| created.0) {
            execution.created_table = Some(table);
        }
        if let Some(properties) = event.properties {
            execution.settings = properties.settings;
        }
        if let Some(plan) = event.plan {
            self.local_twins.extend(plan.byte_twins());
            self.plan_bytes += plan.bytes();
            execution.plans.push(plan);
        }
        execution
    }

    /// Adaptive execution logs the whole plan again after every stage. Most versions can now go.
    fn end_execution(&mut self, end: event::Execution) {
        self.finished.ends_since_sweep += 1;
        self.note(end.at);
        let Some(execution) = self.executions.get_mut(&end.id) else { return };
        (execution.ended, execution.ended_at) = (true, end.at.moment());
        execution.error = end.error.as_deref().map(root_cause);
        let mut needed = vec![false; execution.plans.len()];
        let stages = std::mem::take(&mut execution.stages);
        for stage in stages.iter().filter_map(|id| self.stages.get(id)) {
            if let Some((version, _)) = plan::locate(&execution.plans, &stage.metrics) {
                needed[version] = true;
            }
        }
        if let Some(last) = needed.last_mut() {
            *last = true;
        }
        let mut needed = needed.into_iter();
        for plan in execution.plans.extract_if(.., |_| needed.next() == Some(false)) {
            self.plan_bytes -= plan.bytes();
        }
    }
}

fn find_stage<'a>(
    stages: &'a mut BTreeMap<u32, StageLog>,
    listed_by: &mut FxHashMap<u32, u64>,
    id: u32,
) -> &'a mut StageLog {
    stages.entry(id).or_insert_with(|| {
        let mut stage = StageLog::default();
        stage.job = listed_by.remove(&id);
        stage
    })
}
