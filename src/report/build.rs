//! From a profile, and whatever else the user has, to a report.

use std::collections::HashSet;

use super::analysis::{Analysis, WORKED_OUT};
use super::clean::{Audience, clean, cleaned};
use super::clues::Inputs;
use super::figures::{Figures, SAMPLED_STAGES};
use super::repeats::keep_leaders;
use super::{
    Clues, Finding, Job, LinkError, Omitted, QueryReport, Report, SCHEMA_VERSION, StageRef,
    StageReport, Warning,
};
use crate::parallel;
use crate::profile::{AmbiguousBlank, KeyCounts, Profile};
use crate::stats::{largest, ratio, rounded, total};

impl Inputs<'_> {
    pub fn report(&self, audience: Audience) -> Result<Report, LinkError> {
        let (profile, clues) = (&*self.profile, self.clues);
        let script = self.sql.as_ref().map(|sql| &sql.script);
        let mut report = Report {
            schema_version: SCHEMA_VERSION,
            files: cleaned(&clues.files).unwrap_or_default(),
            ..Report::default()
        };
        let mut warnings: Vec<Warning> =
            profile.caveats.iter().cloned().map(Warning::Export).collect();
        warnings.extend(self.sql.iter().flat_map(|sql| sql.warnings(clues.files.sql.as_deref())));

        let tasks = profile
            .queries
            .iter()
            .flat_map(|query| &query.stages)
            .map(|stage| stage.tasks.len())
            .sum();
        let analyses = parallel::map(profile.queries.iter().collect(), tasks, |query| {
            Analysis::of(self, query, audience)
        });
        let mut analyses = analyses.into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut queries = self.rest().map_or_else(Vec::new, |rest| rest.listed.clone());
        if let Some(rest) = self.rest() {
            (report.omitted, report.unlisted.spooled) =
                (rest.omitted.clone(), rest.spooled.clone());
        }
        let all = analyses.iter().map(|analysis| &analysis.figures).chain(&queries);
        report.job = job(profile, &Vec::from_iter(all.map(|it| &it.summary)), &report.omitted);
        let groups = self.rest().map(|rest| rest.groups.clone()).unwrap_or_default();
        let leaders = keep_leaders(&mut analyses, groups, report.job.wall_s.unwrap_or(0.0));
        report.omitted.findings = leaders.unreported;
        warnings.extend(clues.keys.as_ref().and_then(|keys| match keys.blank {
            Some(AmbiguousBlank::Unreadable) => Some(Warning::BlankKeyUnreadable),
            _ if apply_keys(&mut analyses, keys).is_none() => Some(Warning::KeysUnused),
            blank => blank.map(|_| Warning::BlankKeyReadAsNull),
        }));
        let findings = parallel::map(analyses.iter().collect(), tasks, |analysis| {
            analysis.findings(self, audience)
        });
        report.findings = findings.into_iter().flatten().collect();
        report.rank_findings();
        let unlinked = report.skew().take(WORKED_OUT).filter(|f| {
            let is_unlinked = f.place.excerpt.is_none() && f.place.candidates.is_empty();
            f.place.elsewhere.is_some() || script.is_some() && f.cause.is_keyed() && is_unlinked
        });
        warnings.extend(unlinked.take(1).map(|f| Warning::SqlDoesNotFit {
            query: f.place.query.clone(),
            stage: f.place.stage.clone(),
            elsewhere: f.place.elsewhere.clone(),
        }));
        warnings.extend((!self.plan_fits).then_some(Warning::PlanDoesNotFit));
        report.warnings = warnings.iter().filter_map(cleaned).collect();
        add_samples(&mut analyses, &mut queries);
        let is_mixed = !queries.is_empty();
        for analysis in analyses {
            queries.push(analysis.figures);
            report.risks.extend(analysis.risks.into_iter().filter_map(|risk| audience.view(risk)));
            report.protected.extend(analysis.protected.iter().filter_map(cleaned));
        }
        if is_mixed {
            queries.sort_by(|a, b| {
                a.start_s.partial_cmp(&b.start_s).unwrap_or(std::cmp::Ordering::Equal)
            });
        }
        for Figures { stages, groups, .. } in &mut queries {
            for (index, id) in groups {
                let stage = &mut stages[index.0];
                let own =
                    StageRef { query: stage.query.clone(), stage: stage.id.clone() }.to_string();
                stage.same_cause_as =
                    leaders.stages.get(id).filter(|&leader| *leader != own).cloned();
            }
        }
        report
            .keep_bottlenecks(queries.iter_mut().flat_map(|it| it.bottlenecks.drain(..)).collect());
        report.list(queries);
        Ok(report)
    }
}

impl Report {
    pub(crate) fn of(profile: &Profile, clues: &Clues) -> Result<Self, LinkError> {
        let mut report = Inputs::of(profile, clues, None)?.report(Audience::Anyone)?;
        report.mask_secret_values();
        Ok(report)
    }

    fn rank_findings(&mut self) {
        let worth = |finding: &Finding| {
            [
                finding.recoverable_s,
                finding.evidence.lost_s,
                finding.wasted_bytes(),
                finding.evidence.slowest.size,
                finding.ratio(),
            ]
        };
        self.findings
            .sort_by(|a, b| worth(b).partial_cmp(&worth(a)).unwrap_or(std::cmp::Ordering::Equal));
    }
}

/// Gives a sample of their tasks to the stages with findings, and then to the longest. Those of the
/// queries that were summed up have theirs already.
fn add_samples(analyses: &mut [Analysis], summed_up: &mut [Figures]) {
    let wall_s = |stage: &StageReport| stage.wall_s.unwrap_or(0.0);
    let mut drawable = Vec::new();
    for (at, Analysis { run, diagnoses, figures, .. }) in analyses.iter().enumerate() {
        let found: HashSet<_> = diagnoses.iter().map(|diagnosis| diagnosis.stage).collect();
        let stages = run.stage_indexes().zip(&figures.stages);
        drawable.extend(
            stages.map(|(index, stage)| (found.contains(&index), wall_s(stage), Ok((at, index)))),
        );
    }
    let sampled =
        summed_up.iter_mut().flat_map(|it| &mut it.stages).filter(|it| !it.sample.is_empty());
    drawable.extend(sampled.map(|stage| (false, wall_s(stage), Err(stage))));
    drawable.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    for (rank, (has_finding, _, stage)) in drawable.into_iter().enumerate() {
        match stage {
            Ok((at, index)) if rank < SAMPLED_STAGES => {
                let Analysis { run, figures, .. } = &mut analyses[at];
                figures.add_sample(run, index, has_finding);
            }
            Err(stage) if rank >= SAMPLED_STAGES => stage.sample.clear(),
            _ => {}
        }
    }
}

/// The counts are of the key that their headers name; failing that, of the costliest finding's.
fn apply_keys(analyses: &mut [Analysis], keys: &KeyCounts) -> Option<()> {
    let ranked = analyses.iter_mut().flat_map(|Analysis { run, diagnoses, .. }| {
        let critical: HashSet<_> = run.schedule.critical_path().into_iter().collect();
        diagnoses.iter_mut().filter_map(move |diagnosis| {
            let rank = (
                diagnosis.fits_keys(keys)?,
                critical.contains(&diagnosis.stage),
                diagnosis.evidence.lost_s,
            );
            Some((rank, diagnosis))
        })
    });
    let (_, diagnosis) =
        ranked.reduce(|best, other| if other.0 > best.0 { other } else { best })?;
    diagnosis.apply_keys(keys);
    Some(())
}

fn job(profile: &Profile, queries: &[&QueryReport], omitted: &Omitted) -> Job {
    let sum = |figure: fn(&QueryReport) -> Option<f64>| {
        total(queries.iter().copied().filter_map(figure)).map(rounded)
    };
    let with = |listed: Option<f64>, omitted| total(listed.into_iter().chain(omitted)).map(rounded);
    let stages = || profile.queries.iter().flat_map(|query| &query.stages);
    // A session log states the cores of a task once, for all its queries.
    let states_cores = profile.is_session_log
        || profile.queries.iter().any(|query| query.core_min.is_some())
        || stages().any(|stage| stage.cores_per_task.is_some());
    let core_min = with(sum(|query| query.core_min), omitted.core_min);
    let wall_s = job_wall_s(profile, queries.iter().copied());
    // Queries that overlap share their cores.
    let held_cores =
        sum(|query| Some(query.held_cores? * query.wall_s?)).zip(sum(|query| query.wall_s));
    let held_cores = held_cores.and_then(|(core_s, seconds)| ratio(core_s, seconds));
    Job {
        held_core_min: held_cores
            .zip(wall_s)
            .map(|(cores, seconds)| rounded(cores * seconds / 60.0)),
        engine: profile.engine,
        version: profile.version.as_deref().map(clean),
        layout: profile.layout,
        name: profile.name.as_deref().map(clean),
        run_id: profile.run_id.as_deref().map(clean),
        status: profile.job_status(),
        failure: profile.failure.as_ref().map(super::failure::shown),
        started_at: profile.started_at.map(rounded),
        wall_s,
        core_min,
        cores_assumed: core_min.is_some() && !states_cores,
        gb_min: with(sum(|query| query.gb_min), omitted.gb_min),
    }
}

/// How long any query was running: as the export states it, or else the sum.
fn job_wall_s<'a>(
    profile: &Profile,
    queries: impl Iterator<Item = &'a QueryReport>,
) -> Option<f64> {
    let times = queries.filter_map(|query| query.wall_s);
    match profile.wall_s {
        Some(stated) => largest(times.chain([rounded(stated)])),
        None => total(times).map(rounded),
    }
}
