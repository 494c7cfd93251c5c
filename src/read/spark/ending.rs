//! Whether an application succeeded, from how it and its queries ended.

use super::application::{Application, Job};
use crate::profile::{Failure, JobStatus};

/// `has_open_query` says that some query's end is not in the log.
pub fn of(application: &Application, has_open_query: bool) -> (JobStatus, Option<Failure>) {
    let failure = last_failure(application);
    // Databricks logs a cluster, which outlives its jobs. A log without a start is an excerpt.
    let logs_its_end = application.start.is_some() && !application.is_cluster_log();
    let status = match () {
        () if has_open_query && !application.ended => JobStatus::Running,
        () if application.exited_badly || failure.as_ref().is_some_and(|it| !it.went_on) => {
            JobStatus::Failed
        }
        () if logs_its_end && !application.ended => JobStatus::Running,
        () if failure.is_some() => JobStatus::Failed,
        () if application.ended && !has_open_query => JobStatus::Succeeded,
        () => JobStatus::Unknown,
    };
    (status, failure)
}

fn last_failure(application: &Application) -> Option<Failure> {
    let Application { jobs, executions, last_start, .. } = application;
    let went_on = |ended_at: Option<_>| ended_at.is_some() && ended_at < *last_start;
    let execution_of = |job: &Job| executions.get(&job.execution?);
    let of_jobs = jobs.values().filter_map(|job| {
        let error = job.error.as_deref()?;
        // Adaptive execution cancels the jobs whose output a new plan no longer needs.
        let was_spare = error.contains("cancelled")
            && execution_of(job).is_some_and(|execution| match &execution.error {
                Some(error) => error.is_empty(),
                None => went_on(job.completed),
            });
        (!was_spare).then_some((job.completed, error))
    });
    let of_executions = executions.values().filter_map(|execution| {
        let error = execution.error.as_deref().filter(|error| !error.is_empty())?;
        // Programs try a statement to learn whether a table exists, and catch the error.
        let was_a_try = !execution.ran_jobs && went_on(execution.ended_at);
        (!was_a_try).then_some((execution.ended_at, error))
    });
    let (at, message) = of_jobs.chain(of_executions).max_by_key(|&(at, _)| at)?;
    let reason = Some(message.to_owned()).filter(|reason| !reason.is_empty());
    Some(Failure { reason, went_on: went_on(at) })
}

/// The one line of an error that says what went wrong: what follows `most recent failure: Lost task
/// 0.3 in stage 1.0 (TID 5) (host executor 1): `, or the line that ends a Python traceback.
pub fn root_cause(message: &str) -> String {
    let lost_task = message.split_once("most recent failure: Lost task");
    let cause = lost_task.and_then(|(_, rest)| rest.split_once("): ")).map_or(message, |it| it.1);
    let traceback = cause.split_once("Traceback (most recent call last):");
    let raised = traceback
        .and_then(|(_, frames)| frames.lines().find(|line| line.starts_with(char::is_alphabetic)));
    raised.or(cause.trim_start().lines().next()).unwrap_or_default().to_owned()
}
