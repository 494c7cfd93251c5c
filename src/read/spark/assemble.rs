//! What an [`Application`] kept → a [`Profile`].

use std::collections::{BTreeMap, BTreeSet};

use super::application::{Application, Execution, Job};
use super::description::{self, Description};
use super::ending;
use super::executors::Slots;
use super::link::{self, Plans};
use super::plan;
use super::stage_log::StageLog;
use super::{Millis, seconds};
use crate::parallel;
use crate::profile::{
    Capacity, Caveat, Engine, ExportKind, HostIndex, Profile, Query, Source, Stage, Task,
};

/// What a stage ran for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    RootExecution(u64),
    Job(u64),
    /// The log lacks the start of its job.
    Unknown,
}

/// The makings of one query.
#[derive(Default)]
struct Group<'a> {
    jobs: Vec<&'a Job>,
    stages: Vec<(u32, StageLog)>,
}

struct Period {
    start: Millis,
    /// The last moment in the log, if it did not finish.
    end: Millis,
    finished: bool,
}

pub fn profile(mut application: Application) -> Profile {
    close_open_tasks(&mut application);
    let stages = std::mem::take(&mut application.stages);
    let slots =
        std::mem::take(&mut application.executors).into_slots(application.settings.task_cpus());
    let application = &application;

    let groups = group(application, stages);
    let mut caveats = Vec::new();
    if application.missing_events
        || application.start.is_none()
        || groups.values().any(Group::lacks_a_job)
    {
        caveats.push(Caveat::MissingEvents);
    }
    let mut timed: Vec<_> = groups
        .into_iter()
        .map(|(owner, group)| (group.period(application, owner), owner, group))
        .collect();
    timed.sort_by_key(|(period, owner, _)| (period.as_ref().map(|period| period.start), *owner));
    let periods: Vec<_> = timed.iter().filter_map(|(period, ..)| period.as_ref()).collect();
    let has_open_query = periods.iter().any(|period| !period.finished);
    caveats.extend(has_open_query.then_some(Caveat::Unfinished));
    let (status, failure) = ending::of(application, has_open_query);
    let started = application.start.as_ref().and_then(|start| start.at.moment());
    let origin = started.into_iter().chain(periods.first().map(|period| period.start)).min();
    let wall_s = (!periods.is_empty()).then(|| seconds(union(&periods)));

    let context =
        Context { application, plans: Plans::new(application), slots, origin: origin.unwrap_or(0) };
    let stages = timed.iter().flat_map(|(.., group)| &group.stages);
    let tasks = stages.map(|(_, stage)| stage.width.unwrap_or(0) as usize).sum();
    let assembled = parallel::map(timed, tasks, |(period, owner, group)| {
        let partial: Vec<_> =
            group.stages.iter().filter_map(|(id, stage)| partial(*id, stage)).collect();
        (context.query(owner, group, period), partial)
    });
    let (mut queries, partial): (Vec<_>, Vec<_>) = assembled.into_iter().unzip();
    caveats.extend(partial.into_iter().flatten());
    caveats.extend(unknown_operators(&queries));

    let hosts = sort_hosts(application, &mut queries);
    Profile {
        engine: Engine::Spark,
        version: application.version.clone(),
        layout: ExportKind::EventLog,
        is_session_log: true,
        name: application.start.as_ref().and_then(|start| start.name.clone()),
        run_id: application.start.as_ref().and_then(|start| start.id.clone()),
        status: Some(status),
        failure,
        started_at: origin.map(seconds),
        wall_s,
        queries,
        hosts,
        caveats,
    }
}

/// Numbers the hosts by name, so that the profile does not depend on which one was met first.
fn sort_hosts(application: &Application, queries: &mut [Query]) -> Vec<String> {
    let by_name: BTreeMap<_, _> = application.hosts.iter().collect();
    let mut renumbered = vec![HostIndex(0); by_name.len()];
    for (new, old) in (0..).zip(by_name.values()) {
        renumbered[old.0 as usize] = HostIndex(new);
    }
    let stages = queries.iter_mut().flat_map(|query| &mut query.stages);
    for task in stages.flat_map(|stage| &mut stage.tasks) {
        task.host = task.host.map(|old| renumbered[old.0 as usize]);
    }
    by_name.into_keys().cloned().collect()
}

fn close_open_tasks(application: &mut Application) {
    for (id, task) in std::mem::take(&mut application.running).into_values() {
        if let Some(stage) = application.stages.get_mut(&id) {
            let over = stage.job.and_then(|job| application.jobs.get(&job)?.completed);
            stage.leave_open(task, over, application.last_moment);
        }
    }
}

fn group(application: &Application, stages: BTreeMap<u32, StageLog>) -> BTreeMap<Owner, Group<'_>> {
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
    fn execution(self, application: &Application) -> Option<&Execution> {
        let Self::RootExecution(id) = self else { return None };
        application.executions.get(&id)
    }
}

impl Group<'_> {
    fn lacks_a_job(&self) -> bool {
        self.stages.iter().any(|(_, stage)| stage.job.is_none())
    }

    /// From the first job's submission to the last job's end. Stages and tasks stand in for job
    /// events that are lost or have no times.
    fn period(&self, application: &Application, owner: Owner) -> Option<Period> {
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

/// How long any of the periods lasted. They come in the order of their starts.
fn union(periods: &[&Period]) -> u64 {
    let (mut total, mut reached) = (0, 0);
    for period in periods {
        total += period.end.saturating_sub(period.start.max(reached));
        reached = period.end.max(reached);
    }
    total
}

/// Spark drops events when its listener falls behind.
fn partial(id: u32, stage: &StageLog) -> Option<Caveat> {
    let (listed, expected) = (stage.partitions_done() as u32, stage.width?);
    (stage.succeeded() && listed < expected).then(|| Caveat::PartialStage {
        stage: id.to_string(),
        listed,
        expected,
    })
}

/// Only an operator that a shuffle feeds could be to blame for skew.
fn unknown_operators(queries: &[Query]) -> Option<Caveat> {
    let mut names = BTreeSet::new();
    for stage in queries.iter().flat_map(|query| &query.stages) {
        let consumers =
            stage.shuffles.iter().filter_map(|shuffle| stage.operators.get(shuffle.consumer?));
        names.extend(
            consumers.filter(|operator| operator.kind.is_none()).map(|operator| &operator.name),
        );
    }
    (!names.is_empty())
        .then(|| Caveat::UnknownOperators { names: names.into_iter().cloned().collect() })
}

struct Context<'a> {
    application: &'a Application,
    plans: Plans<'a>,
    slots: Slots,
    origin: Millis,
}

impl Context<'_> {
    fn query(&self, owner: Owner, mut group: Group, period: Option<Period>) -> Query {
        let application = self.application;
        let root = owner.execution(application);
        let nested =
            || group.jobs.iter().filter_map(|job| application.executions.get(&job.execution?));
        let ids: BTreeSet<_> = group.jobs.iter().filter_map(|job| job.execution).collect();
        let executions = ids.iter().filter_map(|id| application.executions.get(id));
        let mut settings = application.settings.clone();
        root.into_iter().for_each(|execution| settings.overlay(&execution.settings));
        group.jobs.iter().for_each(|job| settings.overlay(&job.settings));
        let has_adaptive_plan =
            nested().any(|execution| execution.plans.last().is_some_and(|plan| plan.is_adaptive));
        let description =
            (root.into_iter().chain(nested()).map(|execution| &execution.description))
                .chain(group.jobs.iter().map(|job| &job.description))
                .find_map(Option::as_ref);
        let (name, sql) = match description {
            Some(Description::Sql(sql)) => (None, Some(sql.clone())),
            Some(Description::Name(name)) => (Some(name.clone()), None),
            Some(Description::Batch(name, _)) => (name.clone(), None),
            // A job's last stage is named after the call that started it.
            None => (group.stages.last().and_then(|(_, stage)| stage.name.clone()), None),
        };

        let mut plans =
            root.into_iter().chain(executions.clone()).flat_map(|execution| &execution.plans);
        let origin = description::origin(
            description,
            group.stages.iter().rev().filter_map(|(_, stage)| stage.name.as_deref()),
            plans.find_map(plan::Plan::written_table).or_else(|| root?.created_table.clone()),
        );

        let mut stages = link::stages(&group.stages, &self.plans);
        let gb_per_task = settings.executor_gb().zip(self.slots.per_executor);
        for (stage, (_, log)) in stages.iter_mut().zip(&mut group.stages) {
            stage.sized_by = log.lineage.sized_by();
            stage.cores_per_task = Some(settings.task_cpus());
            stage.gb_per_task = gb_per_task.map(|(gb, slots)| gb / f64::from(slots));
            stage.tasks = log.take_tasks(self.origin);
        }
        let slots = period.as_ref().and_then(|period| self.slots.peak(period.start, period.end));
        Query {
            id: match owner {
                Owner::RootExecution(id) => id.to_string(),
                Owner::Job(id) => format!("job-{id}"),
                Owner::Unknown => "unknown".to_owned(),
            },
            name,
            origin,
            sql,
            start_s: period.as_ref().map(|period| seconds(period.start - self.origin)),
            wall_s: period
                .filter(|period| period.finished)
                .map(|period| seconds(period.end - period.start)),
            capacity: Capacity::Slots(slots.unwrap_or_else(|| most_at_once(&stages))),
            releases_idle_cores: settings.allocates_dynamically(),
            settings: settings.for_remedies(),
            adaptive: settings.adaptive(application.version.as_deref(), has_adaptive_plan),
            scan_source: Source::Splits,
            columns: plan::columns(executions.flat_map(|execution| &execution.plans)),
            stages,
            ..Query::default()
        }
    }
}

/// Stands in for the slots where the log does not show the executors.
fn most_at_once(stages: &[Stage]) -> u32 {
    let tasks = stages.iter().flat_map(|stage| &stage.tasks);
    let spans = tasks.filter_map(|task| task.start_s.get().zip(task.end_s()));
    let millis = |seconds: f64| (seconds * 1e3).round() as i64;
    let mut changes: Vec<_> =
        spans.flat_map(|(start, end)| [(millis(start), 1), (millis(end), -1)]).collect();
    changes.sort_unstable();
    let running = changes.iter().scan(0, |running: &mut i32, (_, change)| {
        *running += change;
        Some(*running)
    });
    running.fold(1, i32::max).unsigned_abs()
}
