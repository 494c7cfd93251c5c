//! A saving as a range, from replays under good, ordinary and bad luck.

use std::cell::RefCell;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::drained::Drained;
use super::effect::{Effect, SkewedStage};
use super::schedule::{Schedule, Step};
use crate::stats::{ratio, rounded, total};

/// The most hashings to try: enough to see good and bad luck on a small stage.
const MOST_TRIALS: usize = 21;

/// The tasks to replay over all trials. Luck averages out over many tasks, so large queries need few.
const TASKS_TO_REPLAY: usize = 20_000;

/// The values of a column that turns out to be a category, such as a channel or a platform.
const FEW_SALT_VALUES: u32 = 4;

const MICROSECONDS: f64 = 1e6;

/// An estimate with its bounds. Negative figures are costs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Range {
    /// With bad luck.
    pub low: f64,
    /// With ordinary luck.
    pub expected: f64,
    /// With good luck.
    pub high: f64,
}

impl Range {
    /// The range of a figure that grows with this one.
    pub(crate) fn map(self, figure: impl Fn(f64) -> f64) -> Self {
        let [low, expected, high] =
            [self.low, self.expected, self.high].map(|it| rounded(figure(it)));
        Self { low, expected, high }
    }
}

/// What a remedy saves, for the whole query.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Saving {
    /// Seconds of the query's time.
    pub wall_s: Range,
    /// Minutes of the cores that tasks use; on Greenplum, of segment processes.
    pub core_min: Range,
    /// Minutes of the cores that the job holds, busy or not. Given only where that is what it pays for.
    #[serde(default)]
    pub held_core_min: Option<Range>,
    /// Minutes of reserved gigabytes, where the export has memory.
    pub gb_min: Option<Range>,
    /// The part of the expected `held_core_min` that is not in `core_min`: cores that no longer sit idle.
    pub idle_core_min: Option<f64>,
}

impl Saving {
    /// Whether the query may take longer with the remedy than without it.
    pub fn may_slow(&self) -> bool {
        self.wall_s.low < 0.0
    }

    /// The core-minutes that it takes off the bill.
    pub fn billed_core_min(&self) -> Range {
        self.held_core_min.unwrap_or(self.core_min)
    }

    /// The same for a job that pays for so many cores for as long as it runs.
    pub(crate) fn holding(self, cores: Option<f64>) -> Self {
        let held_core_min = cores.map(|cores| self.wall_s.map(|seconds| cores * seconds / 60.0));
        let idle = |held: Range| rounded((held.expected - self.core_min.expected).max(0.0));
        Self { held_core_min, idle_core_min: held_core_min.map(idle), ..self }
    }

    /// What `replay` makes of the effect, with a low end at which the salt has only a few values.
    pub(crate) fn with_doubtful_salt(
        effect: Effect,
        replay: impl Fn(Effect) -> Option<Self>,
    ) -> Option<Self> {
        let (mut saving, poor) = (replay(effect)?, replay(effect.at_most(FEW_SALT_VALUES))?);
        saving.wall_s.low = saving.wall_s.low.min(poor.wall_s.low);
        saving.core_min.low = saving.core_min.low.min(poor.core_min.low);
        if let Some((held, poor)) = saving.held_core_min.as_mut().zip(poor.held_core_min) {
            held.low = held.low.min(poor.low);
        }
        Some(saving)
    }
}

/// What the remedies for one skewed stage share. It is worked out for the first that asks.
#[derive(Default)]
pub struct Groundwork(RefCell<Vec<Draining>>);

/// The stage once this share of these partitions' excess is taken out.
struct Draining {
    hot: Vec<usize>,
    moves: f64,
    drained: Option<[Drained; 3]>,
}

impl Schedule {
    /// What `effect` saves a query that took `wall_s` and reserves `held_cores` even while idle.
    /// Calls that share their `groundwork` may differ in `effect`, `hot` and `moves` alone.
    pub fn saving(
        &self,
        skewed: SkewedStage,
        effect: Effect,
        wall_s: f64,
        held_cores: Option<f64>,
        groundwork: &Groundwork,
    ) -> Option<Saving> {
        let mut known = groundwork.0.borrow_mut();
        let SkewedStage { hot, moves, .. } = skewed;
        let at =
            known.iter().position(|it| it.hot == hot && it.moves == moves).unwrap_or_else(|| {
                known.push(Draining {
                    hot: hot.to_vec(),
                    moves,
                    drained: Drained::three(skewed, self),
                });
                known.len() - 1
            });
        let drained = known[at].drained.as_ref()?;
        let task_count: usize = self.steps.iter().map(|step| step.items.len()).sum();
        let trials = match effect {
            Effect::Rehash { salts: Some(_), .. } | Effect::RehashTwice { .. } => {
                (TASKS_TO_REPLAY / task_count.max(1)).clamp(1, MOST_TRIALS)
            }
            _ => 1,
        };
        let before_s = self.replay();
        // The slices of a pipeline can overlap on one segment, and do so no better afterwards.
        let overlap = ratio(before_s, self.even_s()).unwrap_or(1.0).min(1.0);
        let mut seeds: Vec<u64> = (0..trials as u64).collect();
        seeds.sort_by_cached_key(|&seed| {
            (drained[1].apply(self, effect, seed).replay() * MICROSECONDS) as u64
        });
        let [good, ordinary, bad] = drained.each_ref().map(|drained| {
            let seed = seeds[(drained.scenario.luck * trials as f64) as usize];
            let after = drained.apply(self, effect, seed);
            let after_s = after.replay().max(after.even_s() * overlap);
            let saved =
                |rate: fn(&Step) -> Option<f64>| Some(self.minutes(rate)? - after.minutes(rate)?);
            // A replay that runs longer than the query did must not promise more than there is.
            let wall_saved_s = (before_s - after_s) * (wall_s / before_s).min(1.0);
            [Some(wall_saved_s), saved(|step| Some(step.cores)), saved(|step| step.gb)]
        });
        let range = |at: usize| {
            let (good, expected, bad) = (good[at]?, ordinary[at]?, bad[at]?);
            let (low, high) = (bad.min(expected).min(good), good.max(expected).max(bad));
            (low + high).is_finite().then(|| Range {
                low: rounded(low),
                expected: rounded(expected),
                high: rounded(high),
            })
        };
        let (wall_s, core_min) = (range(0)?, range(1)?);
        Some(Saving { wall_s, core_min, gb_min: range(2), ..Saving::default() }.holding(held_cores))
    }

    fn minutes(&self, rate: fn(&Step) -> Option<f64>) -> Option<f64> {
        total(self.steps.iter().filter_map(|step| Some(rate(step)? * step.task_seconds() / 60.0)))
    }
}
