//! Where a stage lies in its graph, set against where an SQL operator lies in its statement.
//!
//! Both are measured along the longest chain, which is the same whether or not the planner shares a CTE.

use crate::diagnose::Run;
use crate::profile::graph::{gathered, reversed};
use crate::profile::{OperatorKind, Query, Source, Stage, StageIndex};
use crate::sql::{Clause, Origin, Script, SqlOperator, SqlOperatorIndex, same_expression};

/// Shuffling stages in a chain: joins, and others.
type Depth = [u32; 2];

/// The depths that a planner could give a chain of operators.
#[derive(Clone, Copy, Default)]
struct Depths {
    least: Depth,
    most: Depth,
}

impl Depths {
    fn then(self, other: Self) -> Self {
        Self {
            least: each(self.least, other.least, u32::saturating_add),
            most: each(self.most, other.most, u32::saturating_add),
        }
    }

    fn allow(self, depth: Depth) -> bool {
        (0..depth.len()).all(|at| (self.least[at]..=self.most[at]).contains(&depth[at]))
    }
}

fn each(a: Depth, b: Depth, merge: fn(u32, u32) -> u32) -> Depth {
    [merge(a[0], b[0]), merge(a[1], b[1])]
}

/// Whether two keys have the same expressions, in any order.
pub(super) fn same_key(a: &[String], b: &[String]) -> bool {
    a.len() == b.len() && a.iter().all(|one| b.iter().any(|other| same_expression(one, other)))
}

pub(super) fn first_key(operator: &SqlOperator) -> &[String] {
    operator.inputs.first().map_or(&[], |input| &input.key)
}

fn stage_inputs(query: &Query, at: usize) -> impl Iterator<Item = usize> {
    query.stages[at].upstream.iter().map(|edge| edge.from.0)
}

pub(super) fn sql_inputs(operator: &SqlOperator) -> impl Iterator<Item = usize> {
    operator.inputs.iter().flat_map(|input| &input.origins).filter_map(|origin| match origin {
        Origin::SqlOperator(SqlOperatorIndex(at)) => Some(*at),
        Origin::Table(_) => None,
    })
}

/// The tables that are scanned on the way to a stage, and last its own.
pub(super) fn tables_behind(run: &Run, stage: StageIndex) -> Vec<String> {
    let stages = &run.query.stages;
    let scans = run.scans.get_or_init(|| {
        let own = |at: usize| (!stages[at].tables.is_empty()).then_some(at);
        gathered(stages.len(), |at| stage_inputs(run.query, at), own)
    });
    let upstream = scans[stage.0].iter().filter(|&at| at != stage.0);
    upstream.chain([stage.0]).flat_map(|at| stages[at].tables.clone()).collect()
}

/// These operators and all that feed them, as one flag for each operator.
pub(super) fn feeding(script: &Script, ends: impl Iterator<Item = usize>) -> Vec<bool> {
    let mut feeds = vec![false; script.operators().len()];
    ends.for_each(|at| feeds[at] = true);
    for (at, operator) in script.operators().iter().enumerate().rev() {
        if feeds[at] {
            sql_inputs(operator).for_each(|input| feeds[input] = true);
        }
    }
    feeds
}

pub(super) fn is_join(stage: &Stage) -> bool {
    (stage.operators.iter())
        .any(|operator| operator.kind == Some(OperatorKind::Join) && !operator.broadcast)
}

pub(super) fn is_shuffled(stage: &Stage) -> bool {
    match stage.source {
        Source::Shuffle => true,
        Source::Unknown => !stage.upstream.is_empty(),
        Source::Splits | Source::Segments => false,
    }
}

/// The depths before and after each stage.
pub(super) struct StagePositions {
    /// Each stage comes after those that feed it.
    pub order: Vec<usize>,
    pub readers: Vec<Vec<usize>>,
    before: Vec<Depth>,
    after: Vec<Depth>,
}

impl StagePositions {
    pub fn of(query: &Query) -> Self {
        let count = query.stages.len();
        let readers = reversed(count, |at| stage_inputs(query, at));
        let mut waiting: Vec<_> = query.stages.iter().map(|stage| stage.upstream.len()).collect();
        let mut ready: Vec<_> = (0..count).filter(|&at| waiting[at] == 0).collect();
        let mut order = Vec::new();
        while let Some(at) = ready.pop() {
            order.push(at);
            for &reader in &readers[at] {
                waiting[reader] -= 1;
                ready.extend((waiting[reader] == 0).then_some(reader));
            }
        }
        let through = |depths: &[Depth], at: usize| {
            let stage = &query.stages[at];
            let own = [is_join(stage), !is_join(stage)].map(|is| (is && is_shuffled(stage)).into());
            each(depths[at], own, u32::saturating_add)
        };
        let longest = |a, b| each(a, b, u32::max);
        let (mut before, mut after) = (vec![[0; 2]; count], vec![[0; 2]; count]);
        for &at in &order {
            before[at] =
                stage_inputs(query, at).map(|from| through(&before, from)).fold([0; 2], longest);
        }
        for &at in order.iter().rev() {
            after[at] = readers[at].iter().map(|&to| through(&after, to)).fold([0; 2], longest);
        }
        Self { order, readers, before, after }
    }
}

/// The depths that a planner could leave before and after the stage of each operator.
pub(super) struct SqlPositions {
    before: Vec<Depths>,
    /// The same with its own stages.
    reached: Vec<Depths>,
    after: Vec<Depths>,
}

impl SqlPositions {
    /// Any number of stages may hide behind a name that `may_be_view`.
    pub fn of(script: &Script, may_be_view: impl Fn(&str) -> bool) -> Self {
        let operators = script.operators();
        let shares_key = |a: usize, b: usize| {
            let keys = |at: usize| operators[at].inputs.iter().map(|input| &input.key);
            keys(a).any(|one| keys(b).any(|other| same_key(one, other)))
        };
        let own: Vec<Depths> = (operators.iter().enumerate())
            .map(|(at, one)| stages_for(one, sql_inputs(one).any(|from| shares_key(from, at))))
            .collect();
        let mut before: Vec<Depths> = Vec::with_capacity(operators.len());
        let mut reached: Vec<Depths> = Vec::with_capacity(operators.len());
        let longest = |a: Depths, b: Depths| Depths {
            least: each(a.least, b.least, u32::max),
            most: each(a.most, b.most, u32::max),
        };
        for (at, operator) in operators.iter().enumerate() {
            let (mut earliest, mut whole) = (Depths::default(), Depths::default());
            for origin in operator.inputs.iter().flat_map(|input| &input.origins) {
                let depths = match *origin {
                    Origin::SqlOperator(SqlOperatorIndex(from)) => reached[from],
                    Origin::Table(ref name) if may_be_view(name) => {
                        Depths { least: [0; 2], most: [u32::MAX; 2] }
                    }
                    Origin::Table(_) => Depths::default(),
                };
                // It may run in the stage of the operator before it.
                let least = match *origin {
                    Origin::SqlOperator(SqlOperatorIndex(from)) if shares_key(from, at) => {
                        before[from].least
                    }
                    _ => depths.least,
                };
                earliest = longest(earliest, Depths { least, ..depths });
                whole = longest(whole, depths);
            }
            before.push(earliest);
            reached.push(whole.then(own[at]));
        }
        let mut after: Vec<Option<Depths>> = vec![None; operators.len()];
        for (at, operator) in operators.iter().enumerate().rev() {
            let onward = after[at].unwrap_or_default().then(own[at]);
            for from in sql_inputs(operator) {
                // A CTE may be planned once for each reader, so the shortest way on counts too.
                after[from] = Some(after[from].map_or(onward, |other| Depths {
                    least: each(other.least, onward.least, u32::min),
                    most: each(other.most, onward.most, u32::max),
                }));
            }
        }
        let mut after: Vec<_> = after.into_iter().map(Option::unwrap_or_default).collect();
        for at in (0..operators.len()).filter(|&at| operators[at].kind == OperatorKind::Distinct) {
            // The stage may be either of its two.
            let second = Depths { least: [0; 2], most: [0, 1] };
            (before[at], after[at]) = (before[at].then(second), after[at].then(second));
        }
        Self { before, reached, after }
    }

    /// Whether no plan can give the operator's result without a shuffle.
    pub fn ends_after_shuffle(&self, at: SqlOperatorIndex) -> bool {
        self.reached[at.0].least != [0; 2]
    }

    pub fn fits_before(&self, at: SqlOperatorIndex, stages: &StagePositions, stage: usize) -> bool {
        self.before[at.0].allow(stages.before[stage])
    }

    pub fn fits_after(&self, at: SqlOperatorIndex, stages: &StagePositions, stage: usize) -> bool {
        self.after[at.0].allow(stages.after[stage])
    }

    /// Whether so little follows the stage that no later stage of its sort could be the operator's.
    pub fn is_latest(
        &self,
        at: SqlOperatorIndex,
        stages: &StagePositions,
        stage: usize,
        joins: bool,
    ) -> bool {
        let sort = usize::from(!joins);
        stages.after[stage][sort] <= self.after[at.0].least[sort]
    }
}

/// The stages that a planner gives an operator; none are needed if its rows are on its key already.
fn stages_for(operator: &SqlOperator, is_placed: bool) -> Depths {
    let (least, most) = match operator.detail {
        Clause::Join { broadcast: Some(_), .. } => ([0, 0], [0, 0]),
        // A planner may broadcast a join unasked, and need not shuffle before it writes or sorts.
        Clause::Join { .. } => ([0, 0], [1, 0]),
        Clause::Write { .. } | Clause::Sort => ([0, 0], [0, 1]),
        Clause::Window { .. } | Clause::Group { .. } => (
            [0, u32::from(!is_placed)],
            [0, 1 + u32::from(operator.kind == OperatorKind::Distinct)],
        ),
    };
    Depths { least, most }
}
