//! Rules the places in the SQL in and out for a stage, by key, tables and position.

use std::cell::OnceCell;

use super::graph_position::{
    SqlPositions, StagePositions, feeding, first_key, is_join, is_shuffled, same_key, sql_inputs,
};
use super::keys::Keys;
use super::sql_operator::{is_insert, is_possible, may_join};
use super::tables::{Lineage, Pattern, Scanned, senders};
use super::{Basis, Blame, Elsewhere, operator};
use crate::diagnose::Run;
use crate::diagnose::causes::Culprit;
use crate::profile::{JoinKind, OperatorKind, StageIndex};
use crate::sql::{Anchor, Clause, Expansion, Origin, Script, Span, SqlOperatorIndex};

/// The places that fit a stage.
pub(super) struct Fit {
    pub places: Vec<SqlOperatorIndex>,
    pub basis: Basis,
    /// The operator may also be inside a view that was not given.
    pub may_be_hidden: bool,
}

/// A query and a script, with what is worked out once for all stages.
pub(super) struct Matcher<'a> {
    pub run: &'a Run<'a>,
    pub script: &'a Script,
    pub lineage: Lineage<'a>,
    stages: StagePositions,
    operators: SqlPositions,
    /// The operators behind the tables that the query wrote, if the script writes any of them.
    written: Option<Vec<bool>>,
    is_foreign: bool,
    keys: OnceCell<Keys>,
}

/// Keeps the places that pass, unless none does. Says whether any did.
pub(super) fn prefer(
    places: &mut Vec<SqlOperatorIndex>,
    passes: impl Fn(SqlOperatorIndex) -> bool,
) -> bool {
    let passing: Vec<_> = places.iter().copied().filter(|&at| passes(at)).collect();
    let any = !passing.is_empty();
    if any {
        *places = passing;
    }
    any
}

impl<'a> Matcher<'a> {
    pub fn new(run: &'a Run<'a>, script: &'a Script) -> Self {
        let stages = StagePositions::of(run.query);
        let lineage = Lineage::of(run.query, &stages.order, script);
        let hides_tables = lineage.stages.iter().any(|rows| !rows.all.is_within(&lineage.named));
        let has_scans = lineage.stages.iter().any(|rows| !rows.all.is_empty());
        let operators = SqlPositions::of(script, |name| has_scans && lineage.is_unscanned(name));
        let targets = script.operators().iter().enumerate().filter_map(|(at, operator)| {
            let Clause::Write { table: Some(table) } = &operator.detail else { return None };
            Some((at, Pattern::of(table)))
        });
        let outputs = match run.query.outputs.as_slice() {
            [] => run.profile.name.as_slice(),
            outputs => outputs,
        };
        let (own, others): (Vec<_>, Vec<_>) =
            targets.partition(|(_, target)| outputs.iter().any(|table| target.matches(table)));
        let written = (!own.is_empty()).then(|| feeding(script, own.iter().map(|(at, _)| *at)));
        // A copy of the job that only writes to another table is still its SQL.
        let is_foreign =
            !run.query.outputs.is_empty() && own.is_empty() && !others.is_empty() && hides_tables;
        Self { run, script, lineage, stages, operators, written, is_foreign, keys: OnceCell::new() }
    }

    /// The rows that reach the stage's operator.
    pub fn rows(&self, stage: StageIndex, blame: &Blame) -> Scanned {
        let shuffles = &self.run.stage(stage).shuffles;
        let consumer = blame.shuffle.and_then(|at| shuffles[at].consumer);
        let own =
            shuffles.iter().filter(|shuffle| consumer.is_some() && shuffle.consumer == consumer);
        let senders: Option<Vec<_>> = own.map(|shuffle| shuffle.from).collect();
        let mut rows = self.lineage.stages[stage.0].clone();
        if let Some(senders) = senders.filter(|senders| !senders.is_empty()) {
            rows.streamed = Default::default();
            senders.iter().for_each(|from| rows.add(&self.lineage.stages[from.0]));
        }
        rows
    }

    pub fn fit(&self, stage: StageIndex, culprit: Culprit, blame: &Blame) -> Fit {
        let mut fit = self.shortlist(stage, culprit, blame);
        if fit.places.len() > 1 && blame.kind != Some(OperatorKind::Join) {
            self.keep_what_feeds_the_next_join(stage, &mut fit.places);
            self.drop_what_ran_before(stage, blame, &mut fit.places);
        }
        fit
    }

    /// What the stage alone allows, without a look at the places of its neighbours.
    fn shortlist(&self, stage: StageIndex, culprit: Culprit, blame: &Blame) -> Fit {
        let (script, lineage) = (self.script, &self.lineage);
        let may_join = may_join(self.run, stage, blame);
        let mut places: Vec<_> = (0..script.operators().len())
            .map(SqlOperatorIndex)
            .filter(|&at| is_possible(script.operator(at), culprit, blame, may_join))
            .collect();
        let by_key = blame.key.as_ref().is_some_and(|key| {
            let keyed = self.keys.get_or_init(|| Keys::of(script)).operators_with(key);
            prefer(&mut places, |at| keyed.binary_search(&at).is_ok())
        });
        let rows = self.rows(stage, blame);
        let reads_hidden = !rows.streamed.is_within(&lineage.named);
        let tables = |at: SqlOperatorIndex| &lineage.operators[at.0];
        let is_a_join = |at| script.operator(at).kind == OperatorKind::Join;
        let fits_tables = prefer(&mut places, |at| match is_a_join(at) {
            true => self.may_join_here(stage, culprit, at),
            false => rows.may_be(tables(at)),
        });
        // A stage of one task and an operator without a key match as two keys do, whatever the names.
        let is_foreign = self.is_foreign && culprit != Culprit::Gather;
        if !by_key && (is_foreign || !fits_tables && reads_hidden) {
            places.clear();
        }
        // Only an operator above a view can have read a table that the SQL does not name.
        places.retain(|&at| !reads_hidden || is_a_join(at) || tables(at).open);
        if let Some(written) = &self.written {
            prefer(&mut places, |at| written[at.0]);
        }
        // Tables that the query does scan are better evidence than a name that could be anything.
        if !reads_hidden && !rows.all.open {
            prefer(&mut places, |at| !tables(at).open || tables(at).shared(&rows.all) > 0);
        }
        if culprit == Culprit::ShuffleKey && places.iter().all(|&at| is_a_join(at)) {
            self.keep_fullest_joins(stage, &mut places);
        }
        let fits_position = self.keep_in_position(stage, &mut places);
        if !by_key && blame.key.is_some() {
            // The plan names a key that the SQL lacks: an alias hides it, or this is other SQL.
            places.retain(|&at| fits_position && tables(at).shared(&rows.all) > 0);
        } else if !by_key && reads_hidden && !fits_position {
            places.clear();
        }
        let could_be_in_view = |&at: &SqlOperatorIndex| {
            !fits_tables
                || reads_hidden
                    && tables(at).shared(&rows.all) == 0
                    && !self.operators.is_latest(at, &self.stages, stage.0, is_a_join(at))
        };
        let may_be_hidden = !by_key && places.iter().all(could_be_in_view);
        Fit { places, basis: if by_key { Basis::Key } else { Basis::Shape }, may_be_hidden }
    }

    /// Says whether any place has the stage's position.
    fn keep_in_position(&self, stage: StageIndex, places: &mut Vec<SqlOperatorIndex>) -> bool {
        let all = places.clone();
        let before = |at| self.operators.fits_before(at, &self.stages, stage.0);
        let fits =
            prefer(places, |at| before(at) && self.operators.fits_after(at, &self.stages, stage.0));
        // A planner runs the windows of one SELECT, and its inner joins, in an order of its own.
        let family = |at: SqlOperatorIndex| match (
            &self.script.anchors[at.0],
            &self.script.operator(at).detail,
        ) {
            (Anchor::Window(select, _), _) => Some((select.0, OperatorKind::Window)),
            (Anchor::Join(select, _), Clause::Join { kind: JoinKind::Inner, .. }) => {
                Some((select.0, OperatorKind::Join))
            }
            _ => None,
        };
        let families: rustc_hash::FxHashSet<_> =
            places.iter().filter_map(|&at| family(at)).collect();
        // Of joins that share a stage, only the last has all of its inputs before it.
        let together = self.merged_beside(stage, &all, places);
        let is_kept = |&at: &SqlOperatorIndex| {
            places.binary_search(&at).is_ok()
                || together.contains(&at)
                || family(at).is_some_and(|one| families.contains(&one))
        };
        *places = all.into_iter().filter(is_kept).collect();
        fits
    }

    fn neighbours_places(&self, stage: usize) -> Vec<SqlOperatorIndex> {
        let (stage, culprit) = (StageIndex(stage), Culprit::ShuffleKey);
        let blame =
            operator::blame(self.run, stage, culprit, operator::heavy_shuffle(self.run, stage));
        self.shortlist(stage, culprit, &blame).places
    }

    /// Two groupings of the same rows differ only in the join that takes their result.
    fn keep_what_feeds_the_next_join(&self, stage: StageIndex, places: &mut Vec<SqlOperatorIndex>) {
        let &[reader] = self.stages.readers[stage.0].as_slice() else { return };
        if !is_join(&self.run.query.stages[reader]) {
            return;
        }
        let joins = self.neighbours_places(reader);
        let inputs = joins.iter().flat_map(|&join| sql_inputs(self.script.operator(join)));
        let direct = inputs.filter(|&at| places.binary_search(&SqlOperatorIndex(at)).is_ok());
        let feeds = feeding(self.script, direct);
        prefer(places, |at| feeds[at.0]);
    }

    fn drop_what_ran_before(
        &self,
        stage: StageIndex,
        blame: &Blame,
        places: &mut Vec<SqlOperatorIndex>,
    ) {
        let script = self.script;
        let shuffled =
            senders(self.run.stage(stage)).into_iter().filter(|&(from, is_broadcast)| {
                let sender = &self.run.query.stages[from];
                !is_broadcast && is_shuffled(sender) && !is_join(sender) && blame.kind.is_none()
            });
        let earlier: Vec<_> = shuffled.map(|(from, _)| self.neighbours_places(from)).collect();
        for taken in &earlier {
            if let &[only] = taken.as_slice() {
                prefer(places, |at| {
                    at != only || script.operator(at).kind == OperatorKind::Distinct
                });
            }
        }
        // An INSERT need not shuffle: it ends the stage of a hint, of an operator on its key, or of
        // one that has no earlier stage to run in.
        let rivals: Vec<_> =
            places.iter().copied().filter(|&at| !is_insert(script.operator(at))).collect();
        let is_served = |insert| {
            rivals.iter().any(|&at| {
                let rival = script.operator(at);
                rival.kind == OperatorKind::Write
                    || same_key(first_key(rival), first_key(insert))
                    || sql_inputs(insert).any(|from| from == at.0)
                        && !earlier.iter().any(|taken| taken.contains(&at))
            })
        };
        places.retain(|&at| !(is_insert(script.operator(at)) && is_served(script.operator(at))));
    }

    /// The table functions and grouping sets that could run in the stage.
    pub fn expansions(&self, stage: StageIndex) -> Vec<Span> {
        let rows = &self.lineage.stages[stage.0];
        let is_scan = !is_shuffled(self.run.stage(stage));
        let fits = |expansion: &&Expansion| {
            let tables = self.lineage.behind(&expansion.origins);
            // A planner may run a function before a join, on the one table that it needs.
            let has_rows = rows.all.open
                || tables.shared(&rows.streamed) > 0
                || tables.open && !rows.streamed.is_within(&self.lineage.named);
            let needs_shuffle = expansion.origins.iter().all(|origin| match origin {
                Origin::SqlOperator(at) => self.operators.ends_after_shuffle(*at),
                Origin::Table(_) => false,
            });
            has_rows && !(is_scan && needs_shuffle) && !self.is_foreign
        };
        self.script.expansions.iter().filter(fits).map(|expansion| expansion.span.clone()).collect()
    }

    /// Why no place of the SQL may be the stage's, if its tables tell.
    pub fn elsewhere(&self, stage: StageIndex, blame: &Blame) -> Option<Elsewhere> {
        let tables = self.lineage.hidden(&self.rows(stage, blame).streamed);
        if self.is_foreign {
            return Some(Elsewhere::AnotherJob { writes: self.run.query.outputs.clone() });
        }
        let is_written = |at: usize| self.written.as_ref().is_none_or(|written| written[at]);
        let own = self.script.operators().iter().enumerate().filter(|&(at, _)| is_written(at));
        let origins =
            own.flat_map(|(_, operator)| &operator.inputs).flat_map(|input| &input.origins);
        let mut views: Vec<&str> = origins.filter_map(|origin| origin.table()).collect();
        if views.is_empty() {
            views.extend(self.script.tables_read());
        }
        views.retain(|name| self.lineage.is_unscanned(name));
        views.sort_unstable();
        views.dedup();
        let views: Vec<_> = views.into_iter().map(str::to_owned).collect();
        (!tables.is_empty() && !views.is_empty()).then_some(Elsewhere::View { views, tables })
    }
}
