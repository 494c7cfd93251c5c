//! The remedies. Each has a folder with its [`Definition`], its edit and its pages, and a row in
//! the table below.

mod add_partition_key;
mod aggregate_then_broadcast;
mod aqe_skew_join;
mod blanks;
mod branches;
mod broadcast;
mod change_distribution_key;
mod context;
mod dataframe;
mod definition;
mod distmapjoin;
mod groupby_skew_flag;
mod offer;
mod proposal;
mod remove_gather;
mod repartition_output;
mod salt_join;
mod salt_nulls;
mod salt_repartition;
mod skewjoin_hint;
mod split_hot_keys;
mod split_input;
mod split_nulls;
mod spread_null_join_keys;
#[cfg(test)]
mod tests;
mod two_phase_aggregate;
mod two_phase_topn;

pub use aqe_skew_join::NotSplit;
pub(crate) use change_distribution_key::join_keys;
pub use change_distribution_key::{CandidateKey, KeyAdvice, KeyFlaw};
pub use context::Context;
pub(crate) use dataframe::probe as pyspark_probe;
pub use offer::{FixedSql, Remedy, remedies};
pub use proposal::Condition;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::{blanks::Blanks, definition::Definition, proposal::Proposal};
use crate::edit::editor::{EditResult, Editor};
use crate::edit::{self, Refusal, Refused, Rewrite, Target};
use crate::page::{Translated, page};
use crate::profile::{Engine, Side};
use crate::sql::{Script, SqlOperatorIndex};

/// What every remedy's folder uses.
mod prelude {
    pub(super) use super::blanks::{Blanks, set_line};
    pub(super) use super::context::{Certainty, MB};
    pub(super) use super::{Condition, Context, Definition, Proposal};
    pub(super) use crate::diagnose::Cause;
    pub(super) use crate::edit::editor::{EditResult, Editor};
    pub(super) use crate::edit::{Grade, Refusal};
    pub(super) use crate::estimate::Effect;
    pub(super) use crate::page::Translated;
    pub(super) use crate::profile::OperatorKind;
}

macro_rules! remedies {
    ($($id:ident: $folder:ident,)+) => {
        /// A kind of change that relieves skew.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum RemedyId {
            $(#[doc = concat!("See `unskew explain ", stringify!($folder), "`.")] $id,)+
        }

        impl RemedyId {
            /// Every remedy, in order of preference.
            pub const ALL: [Self; [$(Self::$id),+].len()] = [$(Self::$id),+];

            /// Its name on the command line and in JSON.
            pub fn name(self) -> &'static str {
                match self { $(Self::$id => stringify!($folder),)+ }
            }

            pub(crate) fn page(self) -> Translated {
                match self { $(Self::$id => page!(stringify!($folder), "/page"),)+ }
            }

            fn definition(self) -> &'static Definition {
                match self { $(Self::$id => &$folder::DEFINITION,)+ }
            }
        }
    };
}

// The likelier condition and the smaller edit come first.
remedies! {
    SaltNulls: salt_nulls,
    SpreadNullJoinKeys: spread_null_join_keys,
    SplitNulls: split_nulls,
    Broadcast: broadcast,
    AqeSkewJoin: aqe_skew_join,
    SkewjoinHint: skewjoin_hint,
    Distmapjoin: distmapjoin,
    SplitHotKeys: split_hot_keys,
    SaltJoin: salt_join,
    TwoPhaseTopn: two_phase_topn,
    AggregateThenBroadcast: aggregate_then_broadcast,
    GroupbySkewFlag: groupby_skew_flag,
    TwoPhaseAggregate: two_phase_aggregate,
    SaltRepartition: salt_repartition,
    RepartitionOutput: repartition_output,
    RemoveGather: remove_gather,
    SplitInput: split_input,
    AddPartitionKey: add_partition_key,
    ChangeDistributionKey: change_distribution_key,
}

impl RemedyId {
    /// Whether the newest version of an engine has what it needs.
    pub fn is_available(self, engine: Engine) -> bool {
        (self.definition().is_available)(&engine.dialect().features(None))
    }

    pub(crate) fn idea(self) -> Translated {
        self.definition().idea
    }

    fn template(self, blanks: &Blanks) -> Option<String> {
        Some((self.definition().template)(blanks)?.join("\n"))
    }
}

/// Writes the remedy into the script.
pub fn apply(script: &Script, remedy: RemedyId, target: &Target) -> Result<Rewrite, Refused> {
    edit::write(script, target, edit_of(script, remedy, target)?)
}

fn edit_of(
    script: &Script,
    remedy: RemedyId,
    target: &Target,
) -> EditResult<fn(&mut Editor) -> EditResult> {
    let definition = remedy.definition();
    let is_available =
        (definition.is_available)(&script.engine().dialect().features(target.version));
    is_available.then_some(definition.edit).ok_or(Refusal::NotInDialect.into())
}

/// Whether the remedy's edit is refused for this reason, which must be one that its place shows.
pub fn is_refused(script: &Script, remedy: RemedyId, target: &Target, reason: &Refusal) -> bool {
    let draft = edit_of(script, remedy, target).and_then(|edit| edit::draft(script, target, edit));
    draft.is_err_and(|refused| refused.reason == *reason)
}

/// Each try reads the whole script, so an earlier edit is looked for at this many places at most.
pub const MOST_TRIED: usize = 32;

/// Whether the query at this line, or the next one, has the remedy somewhere. An edit moves lines,
/// so the line that named an operator before it may name none afterwards.
pub fn is_applied(script: &Script, remedy: RemedyId, line: usize) -> bool {
    let start = script.line(line).start;
    let number = script
        .tree
        .statements
        .iter()
        .filter(|statement| statement.span.end >= start)
        .find_map(|statement| statement.number);
    let mut operators: Vec<_> = (0..script.operators().len())
        .map(SqlOperatorIndex)
        .filter(|&operator| Some(script.operator(operator).statement) == number)
        .collect();
    operators.sort_by_key(|&operator| script.operator(operator).span.start.abs_diff(start));
    operators.into_iter().take(MOST_TRIED).any(|operator| {
        [Side::Left, Side::Right].into_iter().any(|side| {
            let target = Target { operator, heavy_side: Some(side), ..Target::default() };
            is_refused(script, remedy, &target, &Refusal::AlreadyApplied)
        })
    })
}
