//! A cause that shows in several stages: which become findings, and their figures for all of them.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::analysis::Analysis;
use super::clean::clean;
use super::clues::stage_ref;
use super::{Finding, Report, StageRef};
use crate::diagnose::{Group, GroupId, Groups, Run};
use crate::stats::{ratio, rounded};

/// A longer list would not be read. Each stage names its finding in `same_cause_as`.
const MOST_LISTED: usize = 20;

/// The stages of a cause that shows more than once. The finding's times and savings are for all of them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Repeats {
    /// How many stages have the cause, the finding's own included.
    pub stages: u32,
    /// In how many queries or batches.
    pub queries: u32,
    /// The first 20 of the other stages.
    pub others: Vec<OtherStage>,
}

/// One more stage that has a finding's cause.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OtherStage {
    /// The id of the stage's query.
    pub query: String,
    /// The stage's id within its query.
    pub stage: String,
    /// The time that it loses.
    pub lost_s: Option<f64>,
}

/// What a diagnosis stands for beside itself.
pub(super) struct Led {
    group: Group,
    job_s: f64,
}

/// The causes that matter to a job.
pub(super) struct Leaders {
    /// The stage of each one's finding, as `QUERY/STAGE`.
    pub stages: HashMap<GroupId, String>,
    /// How many have no finding, because none of their queries was kept.
    pub unreported: usize,
}

/// Leaves one diagnosis for each cause that matters to a job of `job_s`: that of its costliest
/// stage. `groups` has the queries that were summed up.
pub(super) fn keep_leaders(analyses: &mut [Analysis], mut groups: Groups, job_s: f64) -> Leaders {
    for (position, analysis) in analyses.iter_mut().enumerate() {
        let ids = groups.add(&analysis.losses, Some(position));
        analysis.figures.join(&analysis.losses, &ids);
    }
    let (mut leaders, mut found) =
        (Leaders { stages: HashMap::new(), unreported: 0 }, HashMap::new());
    for (id, group) in groups.all.into_iter().filter(|(_, group)| group.is_finding(job_s)) {
        let Some((query, at)) = group.leader else {
            leaders.unreported += 1;
            continue;
        };
        let Analysis { run, diagnoses, .. } = &analyses[query];
        leaders
            .stages
            .insert(id, stage_ref(run.query, &run.stage(diagnoses[at].stage).id).to_string());
        found.insert((query, at), Led { group, job_s });
    }
    for (query, analysis) in analyses.iter_mut().enumerate() {
        let diagnoses = std::mem::take(&mut analysis.diagnoses).into_iter().enumerate();
        let led =
            diagnoses.filter_map(|(at, diagnosis)| Some((diagnosis, found.remove(&(query, at))?)));
        (analysis.diagnoses, analysis.led) = led.unzip();
    }
    leaders
}

impl Led {
    /// Turns the finding of the costliest stage, in `run`, into that of all stages.
    pub fn widen(&self, mut finding: Finding, run: &Run) -> Finding {
        let Self { group, job_s } = self;
        if group.stages == 1 {
            return finding;
        }
        let whole_s = run.wall_s.filter(|_| group.queries == 1).unwrap_or(*job_s);
        let within = |seconds: f64| rounded(seconds.min(whole_s));
        finding.evidence.lost_s = Some(within(group.loss.lost_s));
        finding.evidence.waited_s = Some(within(group.loss.waited_s));
        finding.query_share = ratio(group.loss.waited_s.min(whole_s), whole_s).map(rounded);
        finding.recoverable_s = finding.recoverable_s.map(|s| within(group.wall_saved_s(s)));
        for remedy in &mut finding.remedies {
            for saving in remedy.saving.iter_mut().chain(&mut remedy.saving_without_keys) {
                let most_s = (whole_s - group.least_s(saving.core_min.high)).max(0.0);
                saving.wall_s = saving.wall_s.map(|s| group.wall_saved_s(s).min(most_s));
                saving.core_min = saving.core_min.map(|minutes| group.core_saved_min(minutes));
                saving.gb_min = saving.gb_min.map(|it| it.map(|gb| gb * group.cost_factor()));
                *saving = saving.holding(run.held_cores());
            }
        }
        let members = group.members.iter().map(|(query, stage, lost_s)| OtherStage {
            query: clean(query),
            stage: clean(stage),
            lost_s: *lost_s,
        });
        let own = finding.place.stage_ref();
        let others = members.filter(|it| (&it.query, &it.stage) != (&own.query, &own.stage));
        let others = others.take(MOST_LISTED).collect();
        finding.repeats = Some(Repeats { stages: group.stages, queries: group.queries, others });
        finding
    }
}

impl Finding {
    /// Whether its times and savings are those of several queries, and so measured against the job.
    pub fn spans_queries(&self) -> bool {
        self.repeats.as_ref().is_some_and(|repeats| repeats.queries > 1)
    }
}

impl Report {
    /// The time that a finding's savings come off: its query's, or the job's if it spans several.
    pub fn wall_s_of(&self, finding: &Finding) -> Option<f64> {
        if finding.spans_queries() {
            self.job.wall_s
        } else {
            self.query(&finding.place.query)?.wall_s
        }
    }

    /// The stage under which this stage's skew is reported: the costliest with its cause.
    pub(super) fn leader_of(&self, stage: StageRef) -> StageRef {
        let own = self.stages.iter().find(|it| it.query == stage.query && it.id == stage.stage);
        let Some(leader) = own.and_then(|own| own.same_cause_as.as_ref()) else { return stage };
        let mut found = self.skew().map(|finding| finding.place.stage_ref());
        found.find(|found| found.to_string() == *leader).unwrap_or(stage)
    }
}
