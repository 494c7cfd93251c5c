use std::sync::OnceLock;

use crate::estimate::Schedule;
use crate::parallel;
use crate::profile::graph::Bits;
use crate::profile::{Capacity, Profile, Query, Stage, StageIndex};
use crate::stats::{Measure, PartitionWork, StageWork, Tail, largest};

/// One query with the measures that every rule needs.
pub struct Run<'a> {
    pub profile: &'a Profile,
    pub query: &'a Query,
    pub schedule: Schedule,
    /// As measured, or as replayed where the export does not say.
    pub wall_s: Option<f64>,
    /// For each stage, those among it and its upstream that scan tables. The linker fills it.
    pub(super) scans: OnceLock<Vec<Bits>>,
    works: Vec<StageWork>,
    tails: Vec<Option<Tail>>,
    largest_tasks_rows: OnceLock<f64>,
}

impl<'a> Run<'a> {
    pub fn of(profile: &'a Profile, query: &'a Query) -> Self {
        let tasks = query.stages.iter().map(|stage| stage.tasks.len()).sum();
        let works = parallel::map(query.stages.iter().collect(), tasks, StageWork::of);
        let schedule = Schedule::of(query, &works);
        let tails =
            parallel::map(works.iter().collect(), tasks, |work| Tail::of(work, schedule.slots()));
        let replayed = || works.iter().any(StageWork::is_timed).then(|| schedule.replay());
        let wall_s = query.wall_s.or_else(replayed);
        Self {
            profile,
            query,
            schedule,
            wall_s,
            scans: OnceLock::new(),
            works,
            largest_tasks_rows: OnceLock::new(),
            tails,
        }
    }

    pub fn stage_indexes(&self) -> impl Iterator<Item = StageIndex> + use<> {
        (0..self.works.len()).map(StageIndex)
    }

    /// Maps the stages in order, on all cores where that pays.
    pub fn map_stages<R: Send>(&self, work: impl Fn(StageIndex) -> R + Send + Sync) -> Vec<R> {
        let tasks = self.query.stages.iter().map(|stage| stage.tasks.len()).sum();
        parallel::map(self.stage_indexes().collect(), tasks, work)
    }

    pub fn stage(&self, index: StageIndex) -> &'a Stage {
        self.query.stage(index)
    }

    pub fn work(&self, index: StageIndex) -> &StageWork {
        &self.works[index.0]
    }

    pub fn tail(&self, index: StageIndex) -> Option<&Tail> {
        self.tails[index.0].as_ref()
    }

    /// The rows of each stage's largest task, summed.
    pub fn largest_tasks_rows(&self) -> f64 {
        let of_stages =
            || self.works.iter().filter_map(|work| largest(work.sizes(Measure::Rows))).sum();
        *self.largest_tasks_rows.get_or_init(of_stages)
    }

    /// How many partitions the stage has, listed or not.
    pub fn width(&self, index: StageIndex) -> u32 {
        self.stage(index).width.unwrap_or(0).max(self.work(index).partitions.len() as u32)
    }

    /// How much sooner the query would end if these partitions of a stage took only `typical_s`.
    pub fn sooner_without(
        &self,
        index: StageIndex,
        slow_partitions: &[usize],
        typical_s: f64,
    ) -> f64 {
        let mut is_slow = vec![false; self.work(index).partitions.len()];
        slow_partitions.iter().for_each(|&at| is_slow[at] = true);
        let seconds = |at: usize, partition: &PartitionWork| {
            if is_slow[at] { typical_s } else { partition.seconds() + partition.retry_s }
        };
        self.within_query(self.schedule.sooner_with(index, self.work(index), seconds))
    }

    /// Caps a time at the query's own. After lost events, tasks can seem to outlast their query.
    pub fn within_query(&self, seconds: f64) -> f64 {
        self.wall_s.map_or(seconds, |wall_s| seconds.min(wall_s))
    }

    /// How many tasks the engine would run at once, where that is limited.
    pub fn parallel_tasks(&self) -> Option<u32> {
        match self.query.capacity {
            Capacity::OnDemand => None,
            Capacity::Slots(parallel) | Capacity::Segments(parallel) => Some(parallel),
        }
    }

    /// Cores that stay reserved while the query waits for one task.
    pub fn held_cores(&self) -> Option<f64> {
        let Capacity::Slots(slots) = self.query.capacity else { return None };
        if self.query.releases_idle_cores {
            return None;
        }
        let cores = self.query.stages.first().and_then(|stage| stage.cores_per_task);
        Some(f64::from(slots) * cores.unwrap_or(1.0))
    }
}
