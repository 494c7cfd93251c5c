//! The kinds of change that a remedy makes to a stage.

use crate::profile::StageIndex;
use crate::stats::{Measure, StageWork};

/// A change to a skewed stage, in terms of its tasks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Effect {
    /// The hot rows are hashed anew over the stage's partitions.
    Rehash {
        /// Into how many pieces; `None` if each row goes its own way.
        salts: Option<u32>,
        /// A second stage puts the pieces together.
        second_stage: bool,
        /// Rows of a join's other side that are copied for the salts.
        copied_rows: f64,
    },
    /// The hot rows are spread, and all rows then pass through a second stage that is spread too.
    RehashTwice { salts: u32 },
    /// The rows skip the shuffle, and their work is done by the stage that produced them.
    Bypass {
        /// Only the hot rows; the stage remains for the others.
        hot_only: bool,
        /// The producing stage's input is read a second time.
        second_scan: bool,
    },
    /// The hot tasks are cut into ordinary ones.
    Split { most_pieces: u32 },
    /// One task becomes this many, and a second stage carries totals between them.
    Divide { tasks: u32 },
    /// The rows lie evenly from the start.
    Level,
}

impl Effect {
    /// The same with a salt that has only so many values.
    pub fn at_most(mut self, values: u32) -> Self {
        if let Self::Rehash { salts, .. } = &mut self {
            *salts = Some(salts.map_or(values, |salts| salts.min(values)));
        }
        self
    }
}

/// The stage to change.
#[derive(Debug, Clone, Copy)]
pub struct SkewedStage<'a> {
    pub stage: StageIndex,
    pub work: &'a StageWork,
    /// Positions in `work.partitions` whose excess is moved.
    pub hot: &'a [usize],
    /// The size that explains their time.
    pub measure: Measure,
    /// How much of that size, over all tasks, is the hot input's and not a join's other side.
    pub hot_input: Option<f64>,
    /// The share of their excess that moves.
    pub moves: f64,
    /// The slow operator is a window, which collects each key's rows before it works on them.
    pub is_window: bool,
    /// The stage that sends the hot rows.
    pub sender: Option<StageIndex>,
    /// The engine merges small partitions of at most this many into tasks of its own size.
    pub repacked_from: Option<u32>,
}
