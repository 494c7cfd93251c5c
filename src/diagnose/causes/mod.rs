//! The causes. Each has a file with its rule and thresholds, two pages, and a row in the table below.

// A file that has no row in the table must not compile.
#![deny(dead_code)]

mod hot_key;
mod input_skew;
mod join_explosion;
mod low_cardinality;
pub(super) mod null_key;
pub(super) mod retries;
mod row_explosion;
mod single_partition;
mod storage_skew;
mod straggler;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Diagnosis;
use super::imbalance::Suspect;
use crate::page::{Translated, page};

/// Makes [`Cause`] and every list of causes from rows of `Variant => file`.
macro_rules! causes {
    ($($(#[$doc:meta])+ $cause:ident => $file:ident,)+) => {
        /// Why a stage is slow.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum Cause { $($(#[$doc])+ $cause,)+ }

        impl Cause {
            /// Every cause.
            pub const ALL: [Self; [$(Self::$cause),+].len()] = [$(Self::$cause),+];

            /// The cause's name in JSON and on the command line.
            pub fn name(self) -> &'static str {
                match self { $(Self::$cause => stringify!($file),)+ }
            }

            pub(crate) fn page(self) -> Translated {
                match self { $(Self::$cause => page!(stringify!($file)),)+ }
            }

            pub(super) fn rule(self) -> Rule {
                match self { $(Self::$cause => $file::RULE,)+ }
            }
        }
    };
}

// From general to specific: of the rows that fit a stage, the last one is its cause.
causes! {
    /// A few values of the shuffle key have most of the rows.
    HotKey => hot_key,
    /// The hot value is NULL, or probably is.
    NullKey => null_key,
    /// The key has so few values that most partitions are empty.
    LowCardinality => low_cardinality,
    /// The plan gives all the rows to one task.
    SinglePartition => single_partition,
    /// A scan's splits are uneven.
    InputSkew => input_skew,
    /// A table or database lies unevenly on its segments.
    StorageSkew => storage_skew,
    /// The input is about even, but a table function, CUBE or filter makes one task's output large.
    RowExplosion => row_explosion,
    /// A join's input is about even, but one task's output is not.
    JoinExplosion => join_explosion,
    /// Not skew: a task was slow with ordinary data.
    Straggler => straggler,
    /// Not skew: the time went to failed attempts.
    Retries => retries,
}

/// What a cause's file says about it.
pub(super) struct Rule {
    pub culprit: Culprit,
    /// The diagnosis, if the cause fits this stage.
    find: fn(&Suspect) -> Option<Diagnosis>,
}

/// What a cause blames, which tells the linker what to look for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Culprit {
    /// Some values of the key by which the stage's rows were shuffled.
    ShuffleKey,
    /// Some values of a join's key, whether or not the join shuffles.
    JoinKey,
    /// An operator that has no key to divide its rows by.
    Gather,
    /// The way in which a scanned table is divided.
    Scan,
    /// A step that turns one row into many, or none, without a key.
    Expansion,
    /// Where or when a task ran.
    Machine,
    /// Failed attempts. Their time comes on top of any other cause's, so both are reported.
    Failures,
}

impl Cause {
    /// Whether the data is to blame, so that the next run will be as slow.
    pub fn is_skew(self) -> bool {
        !matches!(self.rule().culprit, Culprit::Machine | Culprit::Failures)
    }

    /// Whether some values of a key are to blame, which a probe can name.
    pub fn is_keyed(self) -> bool {
        matches!(self.rule().culprit, Culprit::ShuffleKey | Culprit::JoinKey)
    }
}

/// Why the stage's tasks are uneven, and then what its failures cost, if it is to be `replayed`.
pub(super) fn diagnose(
    suspect: &Suspect,
    replayed: bool,
) -> impl Iterator<Item = Diagnosis> + use<> {
    let last_that_fits = |of_failures: bool| {
        let rules = Cause::ALL.into_iter().rev().map(Cause::rule);
        let mut rules = rules.filter(|rule| (rule.culprit == Culprit::Failures) == of_failures);
        rules.find_map(|rule| (rule.find)(suspect))
    };
    last_that_fits(false).into_iter().chain(replayed.then(|| last_that_fits(true)).flatten())
}
