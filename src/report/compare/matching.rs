//! Which stage of one run does the work of which in another. Ids change between runs, and a fix
//! adds or removes stages, so stages are matched by what they do and what feeds them.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use super::lineage::{Lineage, TableIds};
use super::pairing::{Positions, Rank, assign};
use crate::profile::OperatorKind;
use crate::profile::graph::Bits;
use crate::report::{Report, StageReport};
use crate::stats::ratio;

pub(super) type Pair<'a> = (Option<&'a StageReport>, Option<&'a StageReport>);

/// The weight of task time: the most, because a fix moves work between tasks but keeps most of it.
const TASK_TIME_WEIGHT: f64 = 3.0;
/// The weights of what a stage does and reads, which a fix seldom changes.
const OPERATORS_WEIGHT: f64 = 2.0;
const TABLES_WEIGHT: f64 = 2.0;
const ROWS_WEIGHT: f64 = 2.0;
/// The weights of what a fix often changes: a salt extends the key, and an added stage the depth.
const KEYS_WEIGHT: f64 = 1.0;
const DEPTH_WEIGHT: f64 = 1.0;
/// The weight of the id, which only breaks ties, because engines renumber stages.
const ID_WEIGHT: f64 = 0.5;

/// A stage with the traits by which it is recognised.
struct Traits<'a> {
    stage: &'a StageReport,
    operators: BTreeSet<String>,
    keys: BTreeSet<String>,
    /// Scanned by it or by anything upstream.
    tables: Bits,
    /// How many stages feed it, directly or not.
    depth: usize,
}

pub(super) fn pair_stages<'a>(before: &'a Report, after: &'a Report) -> Vec<Pair<'a>> {
    let ids = TableIds::of([before, after]);
    let (before, after) = (queries(before, &ids), queries(after, &ids));
    let mut pairs = Vec::new();
    for (old, new) in pair_queries(&before, &after, &ids) {
        let (old, new) =
            (old.map_or(&[][..], |at| &before[at]), new.map_or(&[][..], |at| &after[at]));
        // The stages that cost most choose first: they are the ones that people ask about.
        let mut order: Vec<usize> = (0..old.len()).collect();
        order.sort_by(|&a, &b| {
            old[b].stage.core_min.unwrap_or(0.0).total_cmp(&old[a].stage.core_min.unwrap_or(0.0))
        });
        let matched = assign(
            order.into_iter().map(|at| (at, old[at].ranks())),
            new.iter().map(Traits::ranks).enumerate(),
            |a, b| similarity(&old[a], &new[b]),
        );
        pairs.extend(
            matched
                .into_iter()
                .map(|(a, b)| (a.map(|at| old[at].stage), b.map(|at| new[at].stage))),
        );
    }
    pairs
}

impl Traits<'_> {
    fn rows(&self) -> Option<f64> {
        self.stage.rows.as_ref()?.total
    }

    /// By each trait, and among stages that are equal in it by size.
    fn ranks(&self) -> [Rank; 6] {
        // The bits of floats that are not negative sort as the floats do.
        let [time, rows] = [self.stage.core_min, self.rows()].map(|it| it.unwrap_or(0.0).to_bits());
        [
            (0, time),
            (0, rows),
            (self.depth as u64, time),
            (hashed(&self.stage.id), time),
            (hashed(&self.tables), rows),
            (hashed((&self.operators, &self.keys)), rows),
        ]
    }
}

fn hashed(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// Identical queries pair up in their order; the others by how much they have in common.
fn pair_queries(before: &[Vec<Traits>], after: &[Vec<Traits>], ids: &TableIds) -> Vec<Positions> {
    if before.len() == 1 && after.len() == 1 {
        return vec![(Some(0), Some(0))];
    }
    let signature = |query: &Vec<Traits>| -> BTreeSet<String> {
        let of_stage = |traits: &Traits| {
            let tables = ids.scanned(traits.stage).map(|table| format!("table {table}"));
            traits.operators.iter().chain(&traits.keys).cloned().chain(tables).collect::<Vec<_>>()
        };
        query.iter().flat_map(of_stage).collect()
    };
    let (old, new): (Vec<_>, Vec<_>) =
        (before.iter().map(signature).collect(), after.iter().map(signature).collect());
    let mut waiting: HashMap<&BTreeSet<String>, VecDeque<usize>> = HashMap::new();
    new.iter()
        .enumerate()
        .for_each(|(at, signature)| waiting.entry(signature).or_default().push_back(at));
    let (mut pairs, mut unmatched) = (Vec::new(), Vec::new());
    for (at, signature) in old.iter().enumerate() {
        match waiting.get_mut(signature).and_then(VecDeque::pop_front) {
            Some(same) => pairs.push((Some(at), Some(same))),
            None => unmatched.push(at),
        }
    }
    // Sets that share much are likely to share their least and their greatest hash.
    let ranked = |all: &[BTreeSet<String>], at: usize| {
        let hashes = || all[at].iter().map(hashed);
        (at, [None, hashes().min(), hashes().max()].map(|hash| (hash.unwrap_or(0), 0)))
    };
    let unmatched = unmatched.into_iter().map(|at| ranked(&old, at));
    let free = waiting.into_values().flatten().map(|at| ranked(&new, at));
    pairs.extend(assign(unmatched, free, |a, b| overlap(&old[a], &new[b]).unwrap_or(0.0)));
    pairs
}

fn queries<'a>(report: &'a Report, ids: &TableIds) -> Vec<Vec<Traits<'a>>> {
    Lineage::of_queries(report).map(|query| traits(&query, ids)).collect()
}

fn traits<'a>(query: &Lineage<'a>, ids: &TableIds) -> Vec<Traits<'a>> {
    let of_stage = |((stage, tables), depth): ((&'a StageReport, _), _)| {
        let keys = stage.operators.iter().flat_map(|operator| operator.key.iter().flatten());
        Traits {
            stage,
            operators: operators(stage).collect(),
            keys: keys.map(|key| key.rsplit('.').next().unwrap_or(key).to_lowercase()).collect(),
            tables,
            depth,
        }
    };
    query.stages.iter().zip(query.tables(ids)).zip(query.depths()).map(of_stage).collect()
}

/// Their roles, by which a broadcast join still matches the shuffled join that it replaced.
pub(super) fn operators(stage: &StageReport) -> impl Iterator<Item = String> {
    stage.operators.iter().filter_map(|operator| match operator.kind? {
        OperatorKind::Distinct => Some(format!("{:?}", OperatorKind::Aggregate)),
        kind => Some(format!("{kind:?}")),
    })
}

pub(super) fn overlap<T: Ord>(a: &BTreeSet<T>, b: &BTreeSet<T>) -> Option<f64> {
    shared_part(a.intersection(b).count(), a.len() + b.len())
}

/// The share that two sets have in common, from the sum of their sizes.
fn shared_part(shared: usize, sizes: usize) -> Option<f64> {
    ratio(shared as f64, (sizes - shared) as f64)
}

/// A weighted mean over the traits that either stage has.
fn similarity(a: &Traits, b: &Traits) -> f64 {
    let closeness = |x: Option<f64>, y: Option<f64>| ratio(x?.min(y?), x?.max(y?));
    let parts = [
        (TASK_TIME_WEIGHT, closeness(a.stage.core_min, b.stage.core_min)),
        (OPERATORS_WEIGHT, overlap(&a.operators, &b.operators)),
        (TABLES_WEIGHT, shared_part(a.tables.shared(&b.tables), a.tables.len() + b.tables.len())),
        (ROWS_WEIGHT, closeness(a.rows(), b.rows())),
        (KEYS_WEIGHT, overlap(&a.keys, &b.keys)),
        (DEPTH_WEIGHT, Some(1.0 / (1 + a.depth.abs_diff(b.depth)) as f64)),
        (ID_WEIGHT, Some(f64::from(a.stage.id == b.stage.id))),
    ];
    let known = parts.iter().filter_map(|&(weight, score)| Some((weight * score?, weight)));
    let (score, weight) = known.fold((0.0, 0.0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
    score / weight
}
