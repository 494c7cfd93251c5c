//! What became of each attempt, and which ones are copies of another.

use crate::profile::{Task, TaskStatus};
use crate::read::cells;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Status {
    Waiting,
    Started(TaskStatus),
}

impl Status {
    pub fn of(text: &str) -> Option<Self> {
        Some(Self::Started(match cells::folded(text).collect::<String>().as_str() {
            // `Terminated` is MaxCompute's word for success.
            "terminated" | "success" | "succeeded" | "successful" | "finished" | "completed"
            | "complete" | "done" | "ok" | "成功" | "完成" | "已完成" | "运行成功" => {
                TaskStatus::Succeeded
            }
            "failed" | "failure" | "fail" | "error" | "interrupted" | "lost" | "失败"
            | "运行失败" => TaskStatus::Failed,
            "killed" | "cancelled" | "canceled" | "cancelling" | "aborted" | "取消" | "已取消"
            | "终止" | "已终止" => TaskStatus::Killed,
            "running" | "suspended" | "运行中" | "执行中" => TaskStatus::Running,
            "ready" | "waiting" | "wait" | "pending" | "queued" | "scheduled" | "skipped"
            | "等待" | "等待中" => return Some(Self::Waiting),
            _ => return None,
        }))
    }

    pub fn outcome(self) -> Option<TaskStatus> {
        match self {
            Self::Waiting => None,
            Self::Started(outcome) => Some(outcome),
        }
    }

    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Waiting | Self::Started(TaskStatus::Running))
    }
}

/// Sorts a stage's attempts, marks those that ran beside an earlier one as backups, and lets
/// running ones last until `now_s`.
pub fn settle(tasks: &mut [Task], now_s: Option<f64>) {
    tasks.sort_by_key(|task| (task.partition, task.attempt));
    for task in tasks.iter_mut().filter(|task| task.outcome == TaskStatus::Running) {
        let so_far = now_s.zip(task.start_s.get()).map(|(now, start)| (now - start).max(0.0));
        task.duration_s = task.duration_s.get().or(so_far).into();
    }
    for attempts in tasks.chunk_by_mut(|a, b| a.partition == b.partition) {
        let winner = attempts.iter().find(|task| task.outcome == TaskStatus::Succeeded);
        let won_at = winner.and_then(Task::end_s);
        let mut busy_until = None;
        for task in attempts {
            task.backup =
                task.start_s.get().zip(busy_until).is_some_and(|(start, until)| start < until);
            // An attempt that lasted until its twin succeeded was stopped for that reason.
            if task.outcome == TaskStatus::Failed && won_at.is_some() && task.end_s() >= won_at {
                task.outcome = TaskStatus::Killed;
            }
            busy_until = task.end_s().into_iter().chain(busy_until).reduce(f64::max);
        }
    }
}

/// The first and last moment that these attempts show.
pub fn period<'a>(tasks: impl Iterator<Item = &'a Task>) -> Option<(f64, f64)> {
    let periods =
        tasks.filter_map(|task| Some((task.start_s.get()?, task.end_s().or(task.start_s.get())?)));
    periods.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// How many partitions settled attempts belong to.
pub fn partitions(tasks: &[Task]) -> u32 {
    tasks.chunk_by(|a, b| a.partition == b.partition).count() as u32
}
