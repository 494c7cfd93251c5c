//! What a report shows of a query, whether or not it has a finding.

use super::clean::clean;
use super::stage::sample;
use super::{Bottleneck, QueryReport, StageReport};
use crate::diagnose::{GroupId, QueryLosses, Run};
use crate::profile::{Origin, StageIndex};
use crate::stats::{rounded, smallest, total};

/// Tasks kept for drawing, of each stage with a finding and of each of the longest others.
const FINDING_SAMPLE: usize = 240;
const OTHER_SAMPLE: usize = 60;
pub(super) const SAMPLED_STAGES: usize = 16;

/// The characters of SQL that fit beside a headline.
const FIRST_WORDS: usize = 48;

#[derive(Debug, Clone)]
pub(super) struct Figures {
    /// When it began, for putting queries in order.
    pub start_s: Option<f64>,
    pub summary: QueryReport,
    pub stages: Vec<StageReport>,
    pub bottlenecks: Vec<Bottleneck>,
    /// The cause of each skewed stage, as one of the job's.
    pub groups: Vec<(StageIndex, GroupId)>,
}

impl Figures {
    pub fn of(run: &Run) -> Self {
        let origin_s = origin_s(run);
        let mut stages: Vec<StageReport> =
            run.map_stages(|index| StageReport::of(run, index, origin_s));
        let is_timed = run.stage_indexes().any(|index| run.work(index).is_timed());
        run.schedule
            .measured_path()
            .into_iter()
            .for_each(|index| stages[index.0].critical = is_timed);
        let sum = |cost: fn(&StageReport) -> Option<f64>| total(stages.iter().filter_map(cost));
        let scans = stages.iter().filter(|stage| !stage.tables.is_empty());
        let longest_scan = scans.reduce(|a, b| if b.wall_s > a.wall_s { b } else { a });
        let origin = &run.query.origin;
        let summary = QueryReport {
            id: clean(&run.query.id),
            name: run.query.name.as_deref().map(clean),
            origin: Origin {
                description: origin.description.as_deref().map(clean),
                call_site: origin.call_site.as_deref().map(clean),
                target_table: (origin.target_table.as_ref().or(run.query.outputs.first()))
                    .map(|table| clean(table)),
                ..*origin
            },
            first_words: run.query.sql.as_deref().and_then(first_words),
            main_table: longest_scan.map(|stage| stage.tables[0].clone()),
            wall_s: run.wall_s.map(rounded),
            replayed_s: is_timed.then(|| rounded(run.schedule.replay())),
            core_min: run.query.core_min.or(sum(|stage| stage.core_min)).map(rounded),
            gb_min: run.query.gb_min.or(sum(|stage| stage.gb_min)).map(rounded),
            slots: run.parallel_tasks(),
            held_cores: run.held_cores(),
            sql: run.query.sql.as_deref().filter(|_| !run.profile.is_session_log).map(clean),
            has_sql: run.query.sql.is_some(),
        };
        Self {
            start_s: run.query.start_s,
            summary,
            stages,
            bottlenecks: Bottleneck::of_run(run),
            groups: Vec::new(),
        }
    }

    /// Notes the group that each diagnosis has joined.
    pub fn join(&mut self, losses: &QueryLosses, ids: &[GroupId]) {
        let skewed = losses.stages.iter().zip(ids).filter(|(stage, _)| stage.is_skew);
        self.groups = skewed.map(|(stage, &id)| (stage.index, id)).collect();
    }

    pub fn add_sample(&mut self, run: &Run, index: StageIndex, has_finding: bool) {
        let size = if has_finding { FINDING_SAMPLE } else { OTHER_SAMPLE };
        self.stages[index.0].sample = sample(run, index, origin_s(run), size);
    }

    /// By what queries are listed: their time, or failing that their cost.
    pub fn weight(&self) -> f64 {
        self.summary.wall_s.or(self.summary.core_min).unwrap_or(0.0)
    }
}

/// Names and keywords only, so that it holds no user's data. It skips leading comment lines.
fn first_words(sql: &str) -> Option<String> {
    let lines =
        sql.lines().map(str::trim).skip_while(|line| line.is_empty() || line.starts_with("--"));
    let is_plain = |c: char| c.is_alphanumeric() || "_.,*()`".contains(c);
    let mut text = String::new();
    for word in lines.flat_map(str::split_whitespace) {
        let is_value =
            !word.chars().all(is_plain) || word.starts_with(|c: char| c.is_ascii_digit());
        if is_value || text.chars().count() + word.chars().count() > FIRST_WORDS {
            text.push('…');
            break;
        }
        text.extend([word, " "]);
    }
    // One keyword tells no query from another.
    (text.matches(' ').count() > 1).then(|| clean(text.trim_end()))
}

/// The query's start on its tasks' clock.
fn origin_s(run: &Run) -> f64 {
    let starts = run.stage_indexes().filter_map(|index| run.work(index).start_s());
    smallest(starts.chain(run.query.start_s)).unwrap_or(0.0)
}
