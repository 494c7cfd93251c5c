//! What a change to one stage would save: a cost model of its tasks, and a replay of the query.

mod change;
mod chords;
mod cost;
mod drained;
mod effect;
mod saving;
mod scenario;
mod schedule;
#[cfg(test)]
mod tests;

pub use cost::{core_min, gb_min};
pub use effect::{Effect, SkewedStage};
pub use saving::{Groundwork, Range, Saving};
pub use schedule::Schedule;
