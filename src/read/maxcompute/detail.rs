//! The stages that a detail export lists with their workers.

use super::crew::Crew;
use super::facts::{StageFacts, Statement};
use super::names::{self, WorkerId};
use super::roster::Roster;
use super::tree::Json;
use crate::profile::TaskStatus;
use crate::read::table::attempts::Status;

/// From `mapReduce` (v2), `Instance` (v1) or the `data` of `maxc job workers`. It takes the
/// workers out of the tree.
pub fn statement(json: &Json) -> Statement {
    let mut statement = Statement::default();
    let v2 = json.get("jobs").items().iter().flat_map(|job| {
        let name = job.get("name").text().unwrap_or("");
        job.get("tasks").items().iter().map(move |stage| (stage, name))
    });
    for (stage, fuxi_job) in v2.chain(json.get("stages").items().iter().map(|stage| (stage, ""))) {
        let lists = ["instances", "workers"].iter().filter_map(|key| stage.get(key).workers());
        let mut lists: Vec<Roster> = lists.map(|list| list.take()).collect();
        let first_id = lists.iter_mut().find_map(|list| list.first_id.take());
        let id = first_id.as_deref().and_then(WorkerId::parse);
        let name = stage.get("name").text().or(stage.get("stageid").text());
        let Some(name) = name.or(id.as_ref().map(|id| id.stage)) else { continue };
        // The workers' ids are right even where the job's own name is another run's.
        let own_job = id.and_then(|id| names::instance_id(id.fuxi_job));
        statement.instance_id = statement.instance_id.or(own_job.map(str::to_owned));
        let status = stage.get("status").text().and_then(Status::of);
        statement.pending |=
            status.is_some_and(|status| status.outcome() != Some(TaskStatus::Succeeded));
        statement.failed |=
            matches!(status, Some(Status::Started(TaskStatus::Failed | TaskStatus::Killed)));
        let planned =
            |key, unit: f64| stage.get(key).number().filter(|&n| n > 0.0).map(|n| n / unit);
        let facts = StageFacts {
            width: stage.get("instancecount").number().map(|count| count as u32),
            start_s: stage.get("starttime").time(),
            end_s: stage.get("endtime").time(),
            cores: planned("plannedcpu", 100.0),
            gb: planned("plannedmemory", 1024.0),
            ..StageFacts::named(name, fuxi_job)
        };
        let crew = lists.into_iter().flat_map(Roster::into_crews).reduce(Crew::join);
        statement.stages.push(crew.unwrap_or_default().staff(facts));
    }

    let is_stage = json.get("stageid").text().is_some();
    if let Some(list) = json.get("workers").workers().filter(|_| !is_stage) {
        let mut named = std::mem::take(&mut list.borrow_mut().named);
        named.sort_by(|a, b| a.0.cmp(&b.0));
        for ((fuxi_job, name), crew) in named {
            statement.pending |= crew.waits;
            statement.stages.push(crew.staff(StageFacts::named(&name, &fuxi_job)));
        }
    }
    let plans = json.get("plans").items();
    statement.sql = plans.iter().find_map(|plan| plan.get("query").text()).map(str::to_owned);
    statement
}
