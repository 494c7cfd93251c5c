//! The jobs and stages that make up one query, and when it ran.

use std::collections::BTreeMap;

use super::Millis;
use super::application::{Application, Execution, Job};
use super::stage_log::StageLog;
use crate::profile::Task;

/// What a stage ran for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    RootExecution(u64),
    Job(u64),
    /// The log lacks the start of its job.
    Unknown,
}

/// The makings of one query.
#[derive(Default)]
pub struct Group<'a> {
    pub jobs: Vec<&'a Job>,
    pub stages: Vec<(u32, StageLog)>,
}

pub struct Period {
    pub start: Millis,
    /// The last moment in the log, if it did not finish.
    pub end: Millis,
    pub finished: bool,
}

pub fn group(
    application: &Application,
    stages: BTreeMap<u32, StageLog>,
) -> BTreeMap<Owner, Group<'_>> {
    let owner = |execution: Option<u64>, job: Option<u64>| match execution {
        Some(id) => {
            let root = application.executions.get(&id).and_then(|execution| execution.root);
            Owner::RootExecution(root.unwrap_or(id))
        }
        None => job.map_or(Owner::Unknown, Owner::Job),
    };
    let mut groups: BTreeMap<Owner, Group> = BTreeMap::new();
    for (id, stage) in stages {
        let group = groups.entry(owner(application.execution_of(&stage), stage.job)).or_default();
        group.stages.push((id, stage));
    }
    for (&id, job) in &application.jobs {
        if let Some(group) = groups.get_mut(&owner(job.execution, Some(id))) {
            group.jobs.push(job);
        }
    }
    groups
}

impl Owner {
    pub fn execution(self, application: &Application) -> Option<&Execution> {
        let Self::RootExecution(id) = self else { return None };
        application.executions.get(&id)
    }
}

impl Group<'_> {
    pub fn lacks_a_job(&self) -> bool {
        self.stages.iter().any(|(_, stage)| stage.job.is_none())
    }

    /// From the first job's submission to the last job's end. Stages and tasks stand in for job
    /// events that are lost or have no times.
    pub fn period(&self, application: &Application, owner: Owner) -> Option<Period> {
        let stages = || self.stages.iter().map(|(_, stage)| stage);
        let task_times = |time: fn(&Task) -> Option<f64>| {
            stages()
                .flat_map(|stage| &stage.tasks)
                .filter_map(time)
                .map(|at| (at * 1e3).round() as Millis)
        };
        let job_starts = self.jobs.iter().filter_map(|job| job.submitted);
        let start = job_starts.clone().min().filter(|_| !self.lacks_a_job()).or_else(|| {
            let stage_starts = stages().filter_map(|stage| stage.submitted);
            job_starts.chain(stage_starts).chain(task_times(|task| task.start_s.get())).min()
        })?;
        let finished = match owner.execution(application) {
            Some(execution) if execution.started || execution.ended => execution.ended,
            _ if self.jobs.is_empty() => stages().all(|stage| stage.end.is_some()),
            _ => self.jobs.iter().all(|job| job.ended),
        };
        let job_ends = || self.jobs.iter().map(|job| job.completed);
        let end = if !finished {
            Some(application.last_moment)
        } else if !self.lacks_a_job() && job_ends().all(|end| end.is_some()) {
            job_ends().flatten().max()
        } else {
            let stage_ends = stages().filter_map(|stage| stage.end?.at);
            job_ends().flatten().chain(stage_ends).chain(task_times(Task::end_s)).max()
        };
        Some(Period { start, end: end.unwrap_or(start).max(start), finished })
    }
}
