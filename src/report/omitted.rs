//! What a report leaves out, so that its size does not depend on the length of a log.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufReader, Seek};
use std::sync::{Arc, Mutex, PoisonError};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::figures::Figures;
use super::{Report, StageReport};
use crate::say;
use crate::stats::{rounded, total};

/// The most queries, stages and findings that a report lists. Its JSON then stays under 30 MB.
pub(super) const MOST_QUERIES: usize = 1000;
pub(super) const MOST_STAGES: usize = 5000;
const MOST_FINDINGS: usize = 1000;

/// For the fixed scripts of all remedies together: a quarter of a page that can be mailed.
const FIXED_SQL_BYTES: usize = 512 << 10;

/// What is too small for a report's lists. The job's own figures count all of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Omitted {
    /// How many queries are not listed. They are the shortest.
    pub queries: usize,
    /// How many stages are not listed.
    pub stages: usize,
    /// How many findings are not listed. They lose the least time.
    pub findings: usize,
    /// The times of those queries, summed.
    pub wall_s: Option<f64>,
    /// Their CoreMin.
    pub core_min: Option<f64>,
    /// Their GB-minutes.
    pub gb_min: Option<f64>,
}

/// The stages that a report does not list, for [`Report::each_stage`]. They are never saved with it.
#[derive(Debug, Clone, Default)]
pub struct UnlistedStages {
    held: Vec<StageReport>,
    /// Those of the queries that were summed up, as JSON, or why they could not be written.
    pub(super) spooled: Option<Arc<Mutex<io::Result<File>>>>,
}

impl PartialEq for UnlistedStages {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Omitted {
    pub(super) fn add(&mut self, query: &Figures) {
        self.queries += 1;
        self.stages += query.stages.len();
        let sums = [&mut self.wall_s, &mut self.core_min, &mut self.gb_min];
        for (sum, own) in sums.into_iter().zip([
            query.summary.wall_s,
            query.summary.core_min,
            query.summary.gb_min,
        ]) {
            *sum = total(sum.iter().copied().chain(own)).map(rounded);
        }
    }
}

impl Report {
    /// Lists the queries that have a finding or a bottleneck, and then the longest, in the order given.
    pub(super) fn list(&mut self, mut queries: Vec<Figures>) {
        self.omitted.findings += self.findings.len().saturating_sub(MOST_FINDINGS);
        self.findings.truncate(MOST_FINDINGS);
        let mut bytes = 0;
        for remedy in self.findings.iter_mut().flat_map(|finding| &mut finding.remedies) {
            bytes += remedy.fixed_sql.as_ref().map_or(0, |fixed| fixed.text.len());
            remedy.fixed_sql.take_if(|_| bytes > FIXED_SQL_BYTES);
        }
        self.risks.truncate(MOST_FINDINGS);
        self.protected.truncate(MOST_FINDINGS);
        let found = self.findings.iter().map(|it| (&it.place.query, &it.place.stage));
        let named: HashSet<_> =
            found.chain(self.bottlenecks.iter().map(|it| (&it.query, &it.stage))).collect();
        let named_queries: HashSet<_> = named.iter().map(|it| it.0).collect();
        let is_named = |query: &Figures| named_queries.contains(&query.summary.id);
        let mut order = Vec::from_iter(0..queries.len());
        order.sort_by(|&a, &b| {
            let (a, b) = (&queries[a], &queries[b]);
            is_named(b).cmp(&is_named(a)).then(b.weight().total_cmp(&a.weight()))
        });
        let (mut is_listed, mut stages) = (vec![true; queries.len()], 0);
        for (rank, at) in order.into_iter().enumerate() {
            let query = &mut queries[at];
            let room = if rank < MOST_QUERIES { MOST_STAGES.saturating_sub(stages) } else { 0 };
            stages += query.stages.len();
            if query.stages.len() <= room && rank < MOST_QUERIES {
                continue;
            }
            is_listed[at] = rank == 0 || is_named(query);
            if !is_listed[at] {
                self.omitted.add(query);
                self.unlisted.held.append(&mut query.stages);
                continue;
            }
            let mut longest = Vec::from_iter(0..query.stages.len());
            longest.sort_by_key(|&at| Reverse(query.stages[at].wall_s.unwrap_or(0.0).to_bits()));
            let mut fits = vec![false; longest.len()];
            longest.into_iter().take(room).for_each(|at| fits[at] = true);
            let mut fits = fits.into_iter();
            let is_left_out = |it: &mut StageReport| {
                fits.next() == Some(false) && !named.contains(&(&it.query, &it.id))
            };
            let others: Vec<_> = query.stages.extract_if(.., is_left_out).collect();
            self.omitted.stages += others.len();
            self.unlisted.held.extend(others);
        }
        for (query, _) in queries.into_iter().zip(is_listed).filter(|it| it.1) {
            self.queries.push(query.summary);
            self.stages.extend(query.stages);
        }
    }

    /// Visits the listed stages and then the others. Of a long log, it has the others only if that
    /// was read with [`Digest::every_stage`](super::Digest::every_stage).
    pub fn each_stage(
        &self,
        mut visit: impl FnMut(&StageReport) -> io::Result<()>,
    ) -> io::Result<()> {
        self.stages.iter().chain(&self.unlisted.held).try_for_each(&mut visit)?;
        let Some(spooled) = &self.unlisted.spooled else { return Ok(()) };
        let mut spooled = spooled.lock().unwrap_or_else(PoisonError::into_inner);
        let file = spooled.as_mut().map_err(|error| {
            io::Error::other(say!("a temporary file: {error}", "无法使用临时文件：{error}"))
        })?;
        file.rewind()?;
        let mut stages = serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter();
        stages.try_for_each(|stage| visit(&stage?))
    }
}
