//! Analysing a long log while it is read. A query is kept whole only if a finding may be worked
//! out for it. Of the others, the longest keep their figures, and the rest are only summed up.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter};
use std::sync::{Arc, Mutex};

use super::figures::{Figures, SAMPLED_STAGES};
use super::omitted::{MOST_QUERIES, MOST_STAGES, Omitted};
use crate::diagnose::{
    Groups, Linker, Membership, QueryLosses, Rank, Run, Signature, diagnose, is_costly,
};
use crate::profile::{Profile, Query, SummedUp};
use crate::read::{QuerySink, Sieve};

/// The most queries that are kept whole, each for a cause of its own.
const MOST_KEPT: usize = 200;

/// The most tasks in them, which take about 20 MB, once there are as many as a person would read.
const MOST_KEPT_TASKS: usize = 200_000;
const LEAST_KEPT: usize = 20;

/// Reads a log of any length in bounded memory, as [`Options::sieve`](crate::read::Options::sieve).
/// The profile then gives the report of the whole log, but holds only some of its queries.
#[derive(Debug, Clone, Default)]
pub struct Digest {
    /// Stages, named `QUERY/STAGE` or `STAGE`, whose queries are kept for a link or a fix.
    pub stages: Vec<String>,
    /// Writes the stages that no report lists to a temporary file, for [`Report::each_stage`](super::Report::each_stage).
    pub every_stage: bool,
}

/// What is left of the queries that were not kept.
#[derive(Default)]
pub(super) struct Rest {
    pub groups: Groups,
    /// The longest of them.
    pub listed: Vec<Figures>,
    pub omitted: Omitted,
    pub spooled: Option<Arc<Mutex<io::Result<File>>>>,
}

/// A query that is kept whole, with what would be left of it.
struct Kept {
    query: Query,
    figures: Figures,
    losses: QueryLosses,
    is_named: bool,
}

#[derive(Default)]
struct Sink {
    named: Vec<String>,
    kept: Vec<Kept>,
    /// The rank of the costliest kept stage of each cause.
    best: HashMap<Signature, Rank>,
    rest: Rest,
    listed_stages: usize,
    /// The times of the longest stages so far, longest first.
    longest_s: Vec<f64>,
    spool: Option<io::Result<BufWriter<File>>>,
}

impl Sieve for Digest {
    fn begin(&self) -> Box<dyn QuerySink> {
        let id = |name: &String| name.rsplit('/').next().unwrap_or(name).trim().to_owned();
        let spool = self.every_stage.then(|| tempfile::tempfile().map(BufWriter::new));
        Box::new(Sink { named: self.stages.iter().map(id).collect(), spool, ..Sink::default() })
    }
}

impl QuerySink for Sink {
    fn take(&mut self, job: &Profile, query: Query) {
        let (figures, losses) = self.analyse(&Run::of(job, &query));
        let is_named = query.stages.iter().any(|stage| self.named.contains(&stage.id));
        let mut leads = false;
        for stage in &losses.stages {
            let earlier_s = self.rest.groups.get(stage.signature).map_or(0.0, |it| it.loss.lost_s);
            let best = stage.signature.and_then(|it| self.best.get(&it));
            if stage.lost_s.is_none_or(|lost_s| is_costly(lost_s + earlier_s, None))
                && Some(&stage.rank) > best
            {
                self.best.extend(stage.signature.map(|signature| (signature, stage.rank)));
                leads = true;
            }
        }
        if !leads && !is_named {
            return self.sum_up(figures, &losses);
        }
        self.kept.push(Kept { query, figures, losses, is_named });
        while let Some(at) = self.least_needed() {
            let Kept { figures, losses, .. } = self.kept.remove(at);
            for stage in &losses.stages {
                stage
                    .signature
                    .filter(|it| self.best.get(it) == Some(&stage.rank))
                    .map(|it| self.best.remove(&it));
            }
            self.sum_up(figures, &losses);
        }
    }

    fn finish(mut self: Box<Self>, profile: &mut Profile) {
        profile.queries.splice(..0, self.kept.drain(..).map(|kept| kept.query));
        profile.queries.sort_by(|a, b| {
            a.start_s.unwrap_or(f64::MIN).total_cmp(&b.start_s.unwrap_or(f64::MIN))
        });
        if self.rest.listed.is_empty() {
            return;
        }
        self.shorten_list();
        let file =
            |spool: io::Result<BufWriter<File>>| spool?.into_inner().map_err(|it| it.into_error());
        self.rest.spooled = self.spool.take().map(|spool| Arc::new(Mutex::new(file(spool))));
        profile.summed_up = SummedUp::new(self.rest);
    }
}

impl Sink {
    fn analyse(&mut self, run: &Run) -> (Figures, QueryLosses) {
        let mut diagnoses = diagnose(run);
        let membership = |diagnosis: &mut crate::diagnose::Diagnosis| {
            diagnosis.link(run, &Linker::default());
            Membership { signature: Signature::of(run, diagnosis), is_named: false }
        };
        let memberships = diagnoses.iter_mut().map(membership).collect();
        let mut figures = Figures::of(run);
        for index in run.stage_indexes() {
            let wall_s = figures.stages[index.0].wall_s.unwrap_or(0.0);
            let place = self.longest_s.partition_point(|&other_s| other_s >= wall_s);
            if place < SAMPLED_STAGES {
                self.longest_s.insert(place, wall_s);
                self.longest_s.truncate(SAMPLED_STAGES);
                figures.add_sample(run, index, false);
            }
        }
        (figures, QueryLosses::of(run, &diagnoses, memberships))
    }

    /// The kept query that leads no cause any more, or else the cheapest if too much is kept.
    fn least_needed(&self) -> Option<usize> {
        let worth_s = |kept: &Kept| {
            let leading = kept.losses.stages.iter().filter(|stage| {
                stage.signature.is_none_or(|it| self.best.get(&it) == Some(&stage.rank))
            });
            let earlier_s =
                |signature| self.rest.groups.get(signature).map_or(0.0, |it| it.loss.lost_s);
            leading
                .map(|stage| stage.lost_s.unwrap_or(0.0) + earlier_s(stage.signature))
                .reduce(f64::max)
        };
        let worths = self
            .kept
            .iter()
            .enumerate()
            .filter(|it| !it.1.is_named)
            .map(|(at, kept)| (worth_s(kept), at));
        let (least_s, at) =
            worths.reduce(|least, other| if other.0 <= least.0 { other } else { least })?;
        let tasks: usize =
            self.kept.iter().flat_map(|it| &it.query.stages).map(|it| it.tasks.len()).sum();
        let count = self.kept.len();
        (least_s.is_none() || count > MOST_KEPT || count > LEAST_KEPT && tasks > MOST_KEPT_TASKS)
            .then_some(at)
    }

    fn sum_up(&mut self, mut figures: Figures, losses: &QueryLosses) {
        figures.join(losses, &self.rest.groups.add(losses, None));
        self.rest.groups.forget_least();
        self.listed_stages += figures.stages.len();
        self.rest.listed.push(figures);
        // A quarter more than fits, so that the list is not sorted for every query.
        if self.rest.listed.len() * 4 > MOST_QUERIES * 5 || self.listed_stages * 4 > MOST_STAGES * 5
        {
            self.shorten_list();
        }
    }

    fn shorten_list(&mut self) {
        let listed = &mut self.rest.listed;
        listed.sort_by(|a, b| b.weight().total_cmp(&a.weight()));
        while listed.len() > MOST_QUERIES || listed.len() > 1 && self.listed_stages > MOST_STAGES {
            let Some(query) = listed.pop() else { break };
            self.listed_stages -= query.stages.len();
            self.rest.omitted.add(&query);
            if let Some(Ok(file)) = &mut self.spool
                && let Err(error) =
                    query.stages.iter().try_for_each(|it| serde_json::to_writer(&mut *file, it))
            {
                self.spool = Some(Err(error.into()));
            }
        }
    }
}
