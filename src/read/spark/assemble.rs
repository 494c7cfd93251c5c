//! What an [`Application`] kept → queries, and at last a [`Profile`].

use std::collections::{BTreeMap, BTreeSet};

use super::application::Application;
use super::description::{self, Description};
use super::ending;
use super::executors::Slots;
use super::group::{Group, Owner, Period, group};
use super::link::{self, Plans};
use super::plan;
use super::stage_log::StageLog;
use super::{Millis, seconds};
use crate::parallel;
use crate::profile::{
    Capacity, Caveat, Engine, ExportKind, HostIndex, Profile, Query, Source, Stage,
};
use crate::read::QuerySink;

/// A task that has not reported this long after its query's end never will: the event was dropped.
const LATEST_REPORT: Millis = 10 * 60 * 1000;

/// More of these would say nothing new.
const MOST_PARTIAL_STAGES: usize = 100;

/// What the profile has to say of all the queries that were assembled so far.
#[derive(Default)]
pub struct Assembly {
    /// The moment from which tasks' times count.
    origin: Option<Millis>,
    /// The starts and ends of the queries that a later one may still overlap.
    periods: Vec<(Millis, Millis)>,
    /// How long any of the earlier queries ran.
    settled: Option<Millis>,
    has_open_query: bool,
    lacks_a_job: bool,
    partial: Vec<Caveat>,
    unknown_operators: BTreeSet<String>,
    /// The job as a sink sees it. It has hosts once a sweep has handed on a query.
    job: Profile,
}

type Timed<'a> = (Option<Period>, Owner, Group<'a>);

impl Assembly {
    /// Hands the queries that have ended to `sink`, and forgets their events.
    pub fn sweep(&mut self, application: &mut Application, sink: &mut dyn QuerySink) {
        let stages = std::mem::take(&mut application.stages);
        let running: BTreeSet<u32> = application.running.values().map(|it| it.0).collect();
        let is_over = |(period, owner, group): &Timed| {
            let is_quiet = || group.stages.iter().all(|(id, _)| !running.contains(id));
            *owner != Owner::Unknown
                && period.as_ref().is_some_and(|period| {
                    period.finished && group.jobs.iter().all(|job| job.ended) && is_quiet()
                        || period.finished && period.end + LATEST_REPORT < application.last_moment
                })
        };
        let (mut over, open): (Vec<_>, Vec<_>) =
            timed(application, stages).into_iter().partition(is_over);
        let open_starts = open.iter().filter_map(|(period, ..)| Some(period.as_ref()?.start));
        let waiting =
            application.jobs.values().filter(|job| !job.ended).filter_map(|job| job.submitted);
        let open_since = open_starts.chain(waiting).fold(application.last_moment, Millis::min);
        let open = open.into_iter().flat_map(|(.., group)| group.stages).collect();
        close_open_tasks(application, &mut over);
        let ids: Vec<u32> =
            over.iter().flat_map(|(.., group)| &group.stages).map(|it| it.0).collect();

        self.job = Profile { hosts: std::mem::take(&mut self.job.hosts), ..described(application) };
        self.list_hosts(application);
        for mut query in self.queries(application, over, false) {
            query.name_after_model();
            sink.take(&self.job, query);
        }
        application.stages = open;
        ids.into_iter().for_each(|id| _ = application.finished.stages.insert(id));
        application.running.retain(|_, (stage, _)| !application.finished.stages.contains(*stage));
        application.forget(open_since);
        self.settle(open_since);
    }

    pub fn profile(mut self, mut application: Application) -> Profile {
        let stages = std::mem::take(&mut application.stages);
        let application = &application;
        let mut timed = timed(application, stages);
        close_open_tasks(application, &mut timed);
        let was_swept = self.origin.is_some();
        let mut queries = self.queries(application, timed, true);
        self.list_hosts(application);
        self.settle(Millis::MAX);

        let lacks_events =
            application.missing_events || application.start.is_none() || self.lacks_a_job;
        let mut caveats = Vec::from_iter(lacks_events.then_some(Caveat::MissingEvents));
        caveats.extend(self.has_open_query.then_some(Caveat::Unfinished));
        caveats.extend(self.partial);
        let names = Vec::from_iter(self.unknown_operators);
        caveats.extend((!names.is_empty()).then_some(Caveat::UnknownOperators { names }));
        let (status, failure) = ending::of(application, self.has_open_query);
        let hosts = if was_swept { self.job.hosts } else { sort_hosts(application, &mut queries) };
        Profile {
            status: Some(status),
            failure,
            started_at: self.origin.map(seconds),
            wall_s: self.settled.map(seconds),
            queries,
            hosts,
            caveats,
            ..described(application)
        }
    }

    /// While the log is read its threads have the cores, so only the last queries are worth more.
    fn queries(
        &mut self,
        application: &Application,
        timed: Vec<Timed>,
        is_last: bool,
    ) -> Vec<Query> {
        let periods = || timed.iter().filter_map(|(period, ..)| period.as_ref());
        let started = application.start.as_ref().and_then(|start| start.at.moment());
        self.origin = self.origin.or(started.into_iter().chain(periods().map(|it| it.start)).min());
        self.periods.extend(periods().map(|period| (period.start, period.end)));
        self.has_open_query |= periods().any(|period| !period.finished);
        self.lacks_a_job |= timed.iter().any(|(.., group)| group.lacks_a_job());
        let stages = || timed.iter().flat_map(|(.., group)| &group.stages);
        let room = MOST_PARTIAL_STAGES - self.partial.len();
        self.partial.extend(stages().filter_map(|(id, stage)| partial(*id, stage)).take(room));

        let context = Context {
            application,
            plans: Plans::new(application),
            slots: application.executors.slots(application.settings.task_cpus()),
            origin: self.origin.unwrap_or(0),
        };
        let tasks = stages().filter(|_| is_last).map(|(_, stage)| stage.tasks.len()).sum();
        let queries = parallel::map(timed, tasks, |(period, owner, group)| {
            context.query(owner, group, period)
        });
        // Only an operator that a shuffle feeds could be to blame for skew.
        for stage in queries.iter().flat_map(|query| &query.stages) {
            let consumers =
                stage.shuffles.iter().filter_map(|shuffle| stage.operators.get(shuffle.consumer?));
            self.unknown_operators
                .extend(consumers.filter(|it| it.kind.is_none()).map(|it| it.name.clone()));
        }
        queries
    }

    /// Adds up how long any query ran before this moment.
    fn settle(&mut self, moment: Millis) {
        self.periods.sort_unstable();
        let mut reached = 0;
        for (start, end) in &mut self.periods {
            let until = moment.min(*end);
            *self.settled.get_or_insert(0) += until.saturating_sub(reached.max(*start));
            reached = reached.max(until);
            *start = moment.max(*start);
        }
        self.periods.retain(|&(_, end)| end > moment);
    }

    fn list_hosts(&mut self, application: &Application) {
        let known = self.job.hosts.len();
        self.job.hosts.resize(application.hosts.len(), String::new());
        for (name, index) in application.hosts.iter().filter(|it| it.1.0 as usize >= known) {
            self.job.hosts[index.0 as usize].clone_from(name);
        }
    }
}

/// The job without its queries.
fn described(application: &Application) -> Profile {
    Profile {
        engine: Engine::Spark,
        version: application.version.clone(),
        layout: ExportKind::EventLog,
        is_session_log: true,
        name: application.start.as_ref().and_then(|start| start.name.clone()),
        run_id: application.start.as_ref().and_then(|start| start.id.clone()),
        ..Profile::default()
    }
}

/// The queries of these stages, in the order of their starts.
fn timed(application: &Application, stages: BTreeMap<u32, StageLog>) -> Vec<Timed<'_>> {
    let with_period =
        |(owner, group): (Owner, _)| (Group::period(&group, application, owner), owner, group);
    let mut timed: Vec<_> = group(application, stages).into_iter().map(with_period).collect();
    timed.sort_by_key(|(period, owner, _)| (period.as_ref().map(|period| period.start), *owner));
    timed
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

fn close_open_tasks(application: &Application, timed: &mut [Timed]) {
    let mut open = BTreeMap::<u32, Vec<_>>::new();
    application
        .running
        .values()
        .for_each(|(stage, task)| open.entry(*stage).or_default().push(task));
    for (period, owner, group) in timed {
        let mut is_changed = false;
        for (id, stage) in &mut group.stages {
            let over = stage.job.and_then(|job| application.jobs.get(&job)?.completed);
            for task in open.remove(id).into_iter().flatten() {
                stage.leave_open(task.clone(), over, application.last_moment);
                is_changed = true;
            }
        }
        if is_changed {
            *period = group.period(application, *owner);
        }
    }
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
            start_s: period.as_ref().map(|period| (period.start as f64 - self.origin as f64) / 1e3),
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
