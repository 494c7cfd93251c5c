//! Ties each stage of a query to its part of the plan, and to the stages that fed it.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::application::Application;
use super::metric::MetricId;
use super::plan::{self, Fragment, Input};
use super::stage_log::StageLog;
use crate::profile::{
    Api, Edge, Flow, Operator, OperatorKind, Partitioning, Shuffle, Source, Spread, Stage,
    StageIndex,
};

/// Every plan that the application kept.
pub struct Plans<'a> {
    application: &'a Application,
    /// The execution whose plan has the metric.
    owners: OnceLock<FxHashMap<MetricId, u64>>,
}

impl<'a> Plans<'a> {
    pub fn new(application: &'a Application) -> Self {
        Self { application, owners: OnceLock::new() }
    }

    fn owner(&self, metric: &MetricId) -> Option<&u64> {
        let owners = self.owners.get_or_init(|| {
            let executions = self.application.executions.iter();
            let plans =
                executions.flat_map(|(&id, it)| it.plans.iter().map(move |plan| (id, plan)));
            plans.flat_map(|(id, plan)| plan.metric_ids().map(move |metric| (metric, id))).collect()
        });
        owners.get(metric)
    }

    fn fragment(&self, stage: &StageLog) -> Option<Fragment<'a>> {
        let plans = |id: u64| Some(&self.application.executions.get(&id)?.plans[..]);
        let own = self.application.execution_of(stage).and_then(plans);
        // `Dataset.rdd` and `foreachBatch` run a plan under another execution, or under none.
        let other = || plans(*stage.metrics.keys().filter_map(|id| self.owner(id)).max()?);
        let by_metrics = |plans| Some(plan::locate(plans, &stage.metrics)?.1);
        own.and_then(by_metrics)
            .or_else(|| by_metrics(other()?))
            .or_else(|| own?.last()?.fragment_by_scopes(stage.lineage.scope_names()))
    }
}

/// The query's stages without their tasks. `logs` is in the order of ids, and so of dependence.
pub fn stages(logs: &[(u32, StageLog)], plans: &Plans) -> Vec<Stage> {
    let mut earlier =
        Earlier { logs, reporter: FxHashMap::default(), producers: FxHashMap::default() };
    let mut stages = Vec::with_capacity(logs.len());
    for (index, (id, log)) in logs.iter().enumerate() {
        let mut stage = Stage {
            id: id.to_string(),
            width: log.width,

            memory: log.memory(),
            time_split: log.time_split,
            ..Stage::default()
        };
        let mut upstream = earlier.parents(index);
        match plans.fragment(log) {
            Some(fragment) => earlier.describe(&mut stage, log, &fragment, &mut upstream),
            None => earlier.describe_without_plan(&mut stage, log, &upstream),
        }
        stage.source = source(&stage, log);
        upstream.sort_unstable();
        upstream.dedup();
        let edge = |from| Edge { from: StageIndex(from), flow: Flow::Barrier };
        stage.upstream = upstream.into_iter().map(edge).collect();
        stages.push(stage);
        earlier.add(index);
    }
    stages
}

fn source(stage: &Stage, log: &StageLog) -> Source {
    let scans = stage.operators.iter().any(|operator| operator.kind == Some(OperatorKind::Scan));
    if stage.shuffles.iter().any(|shuffle| shuffle.distribution != Partitioning::Broadcast) {
        Source::Shuffle
    } else if scans || log.reads_input {
        Source::Splits
    } else {
        Source::Unknown
    }
}

/// The stages before the one at hand. Edges only ever lead to these, so they form no cycle.
struct Earlier<'a> {
    logs: &'a [(u32, StageLog)],
    /// The latest stage that reported each metric.
    reporter: FxHashMap<MetricId, usize>,
    /// The first and the latest stage that computed each RDD. The latest may have redone only a part.
    producers: FxHashMap<u32, [usize; 2]>,
}

impl Earlier<'_> {
    fn add(&mut self, index: usize) {
        let log = &self.logs[index].1;
        self.reporter.extend(log.metrics.keys().map(|&id| (id, index)));
        if let Some(rdd) = log.lineage.output {
            self.producers.entry(rdd).or_insert([index; 2])[1] = index;
        }
    }

    /// A job lists finished stages again under new ids, so the RDDs tell more than the parent ids.
    fn parents(&self, index: usize) -> Vec<usize> {
        let log = &self.logs[index].1;
        let by_id = |id: &u32| self.logs[..index].binary_search_by_key(id, |log| log.0).ok();
        let by_rdd = log.lineage.inputs.iter().filter_map(|rdd| self.producers.get(rdd)).flatten();
        let mut parents: Vec<_> =
            log.parents.iter().filter_map(by_id).chain(by_rdd.copied()).collect();
        parents.sort_unstable();
        parents.dedup();
        parents
    }

    fn describe(
        &self,
        stage: &mut Stage,
        log: &StageLog,
        fragment: &Fragment,
        upstream: &mut Vec<usize>,
    ) {
        let steps = fragment.steps(|id| log.spread_of(id));
        let inputs = fragment.inputs(&steps);
        let fetched = inputs.iter().filter(|input| input.is_fetched).count();
        let parents = upstream.clone();
        for input in &inputs {
            let mut senders =
                input.sender_metrics().filter_map(|id| self.reporter.get(&id).copied());
            let from = match parents[..] {
                _ if !input.is_fetched => senders.next(),
                [only] if fetched == 1 => Some(only),
                _ => senders.find(|sender| parents.binary_search(sender).is_ok()),
            };
            upstream.extend(from);
            let Some(mut shuffle) = input.shuffle.clone() else { continue };
            shuffle.from = from.map(StageIndex);
            if input.is_fetched {
                (shuffle.rows, shuffle.bytes) = match fetched {
                    1 => (log.spread(log.shuffle_rows), log.spread(log.shuffle_bytes)),
                    _ => read_from(input, &inputs, log),
                };
                self.complete_totals(&mut shuffle, log);
            }
            stage.shuffles.push(shuffle);
        }
        // The same nodes ran before, to sample a range or to fetch the first rows of a limit.
        let rehearsal =
            fragment.own_metrics().filter_map(|id| self.reporter.get(&id).copied()).max();
        upstream.extend(rehearsal.filter(|&index| ended_before(&self.logs[index].1, log)));
        (stage.null_partition, stage.repacked_from) = plan::numbering(&inputs, log.width);
        stage.tables = fragment.tables();
        stage.operators = steps.operators;
        if fetched == 0 && log.lineage.reads_rdd_shuffle() && !parents.is_empty() {
            self.add_rdd_shuffle(stage, log, &parents);
        }
    }

    /// The plan of `createDataFrame(rdd)` begins with a scan of the RDD, which really reads a shuffle.
    fn add_rdd_shuffle(&self, stage: &mut Stage, log: &StageLog, parents: &[usize]) {
        let mut operators = self.rdd_operators(log, parents);
        operators.retain(|operator| operator.api == Api::Rdd);
        let operator = operators.into_iter().next();
        let scan = stage.operators.iter().position(|it| it.kind == Some(OperatorKind::Scan));
        let consumer = scan.zip(operator).map(|(at, operator)| {
            stage.operators[at] = operator;
            at
        });
        self.add_shuffles(stage, log, parents, consumer);
    }

    fn rdd_operators(&self, log: &StageLog, parents: &[usize]) -> Vec<Operator> {
        log.lineage.operators(parents.first().and_then(|&at| self.logs[at].1.name.as_deref()))
    }

    fn describe_without_plan(&self, stage: &mut Stage, log: &StageLog, parents: &[usize]) {
        stage.operators = self.rdd_operators(log, parents);
        stage.tables = log.lineage.scope_names().filter_map(plan::table).collect();
        let consumer =
            stage.operators.iter().position(|operator| operator.kind != Some(OperatorKind::Scan));
        self.add_shuffles(stage, log, parents, consumer);
    }

    /// The shuffles that no plan shows.
    fn add_shuffles(
        &self,
        stage: &mut Stage,
        log: &StageLog,
        parents: &[usize],
        consumer: Option<usize>,
    ) {
        let fetched = log.shuffle_rows.total > 0 || log.shuffle_bytes.total > 0;
        let count = log.lineage.inputs.len().max(log.parents.len()).max(fetched.into());
        let is_sort =
            consumer.is_some_and(|at| stage.operators[at].kind == Some(OperatorKind::Sort));
        for index in 0..count {
            let mut shuffle = Shuffle {
                from: parents.get(index).copied().map(StageIndex),
                distribution: if is_sort { Partitioning::Range } else { Partitioning::Hash },
                consumer,
                ..Shuffle::default()
            };
            if count == 1 {
                (shuffle.rows, shuffle.bytes) =
                    (log.spread(log.shuffle_rows), log.spread(log.shuffle_bytes));
            }
            self.complete_totals(&mut shuffle, log);
            stage.shuffles.push(shuffle);
        }
    }

    /// Where the readers' sum is unknown or lacks unfinished tasks, the writers' sum is the total.
    fn complete_totals(&self, shuffle: &mut Shuffle, reader: &StageLog) {
        let Some(StageIndex(from)) = shuffle.from else { return };
        let writer = &self.logs[from].1;
        let totals =
            [(&mut shuffle.rows, writer.written_rows), (&mut shuffle.bytes, writer.written_bytes)];
        for (read, written) in totals {
            if written.count > 0 && (read.total.is_none() || !reader.has_every_partition()) {
                read.total = Some(read.total.unwrap_or(0.0).max(written.total as f64));
            }
        }
    }
}

/// Rows and bytes by the exchange's own metrics. A self-join reads one exchange twice, and its
/// metrics count both reads.
fn read_from(input: &Input, all: &[Input], log: &StageLog) -> (Spread, Spread) {
    let reads = all.iter().filter(|other| other.rows == input.rows).count() as f64;
    let spread = |id: Option<MetricId>| {
        let Spread { min, max, total, max_at, .. } =
            id.map(|id| log.spread_of(id)).unwrap_or_default();
        let [min, max, total] = [min, max, total].map(|value| Some(value? / reads));
        Spread { min, max, total, max_at, quartiles: None }
    };
    (spread(input.rows), spread(input.bytes))
}

fn ended_before(first: &StageLog, second: &StageLog) -> bool {
    first.end.and_then(|end| end.at).zip(second.submitted).is_some_and(|(end, start)| end <= start)
}
