use super::{Measure, PartitionWork, StageWork, largest};

/// How many times the median a task takes that is slow whatever its data. Hashing and JVM noise make
/// only tens of percent.
const SLOW_FACTOR: f64 = 2.0;

/// The least ratio of sizes that counts. Hashing and file splits leave tasks tens of percent apart.
pub const LEAST_SIZE_RATIO: f64 = 1.5;

/// How many times an even share of the time a task takes that is slow for its data: half of the
/// least excess of size, as each task has fixed costs too.
const LOADED_FACTOR: f64 = 1.25;

/// Ordinary keys that collide, or small partitions that are merged, can fill a task this many times over.
const PACKING_FACTOR: f64 = 2.0;

/// An excess of this share of all the data is more than such luck gives, as ordinary keys are small.
const HOT_SHARE: f64 = 0.1;

/// The least share of the slowest task's time that a slow one takes; quicker ones are not waited for.
const SHARE_OF_SLOWEST: f64 = 0.25;

/// The tasks that a stage waits for.
#[derive(Debug, Clone, PartialEq)]
pub struct Tail {
    /// Positions in [`StageWork::partitions`], slowest first. Never empty.
    pub partitions: Vec<usize>,
    /// The median time of the stage's tasks.
    pub typical_s: f64,
    /// How long only these tasks were running.
    pub waited_s: f64,
    /// How much sooner the stage would end if its work were spread evenly over its slots.
    pub lost_s: f64,
    /// The slowest task would be slow even with ordinary data.
    pub stands_out: bool,
}

impl Tail {
    /// The stage's tail, if it has one. `slots` is how many tasks could run at once, if limited.
    pub fn of(work: &StageWork, slots: Option<u32>) -> Option<Self> {
        let durations = || work.partitions.durations();
        let typical_s = work.typical_s()?;
        let slowest_s = largest(durations())?;
        let (even_s, all_s) = even_share(typical_s, durations());
        let least_sizes = [Measure::Rows, Measure::Bytes, Measure::OutputRows]
            .map(|measure| (measure, least_loaded(work, measure)));
        let stands_out = |partition: &PartitionWork| {
            partition.overtaken || partition.seconds() >= typical_s * SLOW_FACTOR
        };
        let is_loaded = |partition: &PartitionWork| {
            let has_more = |&(measure, least): &(Measure, Option<f64>)| {
                least.is_some() && partition.size(measure) > least
            };
            partition.seconds() >= even_s * LOADED_FACTOR && least_sizes.iter().any(has_more)
        };
        let is_slow = |partition: &PartitionWork| {
            partition.seconds() >= slowest_s * SHARE_OF_SLOWEST
                && partition.seconds() > typical_s
                && (stands_out(partition) || is_loaded(partition))
        };
        let mut slow: Vec<usize> =
            (0..work.partitions.len()).filter(|&at| is_slow(&work.partitions.at(at))).collect();
        slow.sort_by(|&a, &b| {
            work.partitions.at(b).seconds().total_cmp(&work.partitions.at(a).seconds())
        });
        slow.first()?;

        let origin_s = work.start_s().unwrap_or(0.0);
        let end_s = |partition: PartitionWork| {
            partition.start_s.unwrap_or(origin_s) - origin_s + partition.seconds()
        };
        let slow_end_s = largest(slow.iter().map(|&at| end_s(work.partitions.at(at))))?;
        let others = work.partitions.iter().filter(|partition| !is_slow(partition));
        let others_end_s = largest(others.map(end_s)).unwrap_or(0.0);
        let parallel = slots.map_or(work.partitions.len(), |slots| {
            work.partitions.len().min(slots.max(1) as usize)
        });
        let past_even_s = (slow_end_s - all_s / parallel as f64).max(0.0);
        // A task that needed a backup also kept its slot from the tasks queued behind it.
        let held_up_s = if work.partitions.at(slow[0]).overtaken {
            past_even_s.min(slowest_s - typical_s)
        } else {
            0.0
        };
        let waited_s = (slow_end_s - others_end_s).clamp(0.0, slowest_s).max(held_up_s);
        let lost_s = past_even_s.min(waited_s);
        let stands_out = stands_out(&work.partitions.at(slow[0]));
        Some(Self { partitions: slow, typical_s, waited_s, lost_s, stands_out })
    }
}

/// The size above which a task has more than hashing or splitting would give it.
fn least_loaded(work: &StageWork, measure: Measure) -> Option<f64> {
    let (even, all) = even_share(work.typical(measure)?, work.sizes(measure));
    let with_hot_value = even + all * HOT_SHARE;
    Some(with_hot_value.min(even * PACKING_FACTOR).max(even * LEAST_SIZE_RATIO))
}

/// What each task would have of an even spread, and the sum. It is the median where a few small
/// remainders lower the mean.
fn even_share(median: f64, values: impl Iterator<Item = f64>) -> (f64, f64) {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (median.max(sum / count), sum)
}
