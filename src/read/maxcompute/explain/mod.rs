//! EXPLAIN: stages with their operators, and the key of each shuffle.

mod feeds;
mod lineage;
mod operators;
mod outline;

use std::collections::BTreeSet;

use lineage::{Lineage, NodeId};
use outline::{Block, Node, Outline};

use super::facts::{StageFacts, Statement};
use super::model;
use super::names::{self, StageName};
use crate::profile::{
    Caveat, ExportKind, Operator, OperatorKind, Partitioning, Profile, Shuffle, Side, Stage,
    StageIndex,
};
use crate::read::{Fault, ReadError, limits};
use crate::say;

pub fn read(text: &str) -> Option<Result<Profile, ReadError>> {
    outline::is_in(text).then(|| profile(&outline::outlines(text)))
}

fn profile(outlines: &[Outline]) -> Result<Profile, ReadError> {
    if outlines.is_empty() {
        return Err(Fault::CutOff(say!(
            "the file is cut off before the plan's first `In Task` block",
            "文件不完整，还没到执行计划的第一个 `In Task` 就中断了"
        ))
        .into());
    }
    for block in outlines.iter().flat_map(|outline| &outline.blocks) {
        limits::STAGE_PARTS.check(block.nodes.len())?;
    }
    let caveats = outlines.iter().any(is_cut_off).then_some(Caveat::CutOff).into_iter().collect();
    let mut profile =
        model::profile(ExportKind::Explain, outlines.iter().map(statement).collect(), caveats)?;
    let mut unknown = BTreeSet::new();
    for (query, Outline { blocks, .. }) in profile.queries.iter_mut().zip(outlines) {
        let feeds = feeds::of(blocks, &query.stages);
        let lineage = Lineage::new(blocks, &feeds);
        for (block, stage) in query.stages.iter_mut().enumerate() {
            describe(stage, block, &lineage);
            unknown.extend(
                stage.operators.iter().filter(|op| op.kind.is_none()).map(|op| op.name.clone()),
            );
        }
    }
    if !unknown.is_empty() {
        profile.caveats.push(Caveat::UnknownOperators { names: unknown.into_iter().collect() });
    }
    Ok(profile)
}

fn statement(outline: &Outline) -> Statement {
    let stage = |block: &Block| {
        let tables: BTreeSet<&str> =
            block.sources.iter().map(|source| names::table(source)).collect();
        let tables = tables
            .into_iter()
            .filter(|table| !table.starts_with("..."))
            .map(str::to_owned)
            .collect();
        let partitions =
            block.sources.iter().filter(|source| source.contains('=')).cloned().collect();
        StageFacts { tables, partitions, ..StageFacts::named(&block.name, &block.fuxi_job) }
    };
    let nodes = outline.blocks.iter().flat_map(|block| &block.nodes);
    Statement {
        outputs: nodes.filter_map(operators::written).map(str::to_owned).collect(),
        stages: outline.blocks.iter().map(stage).collect(),
        ..Statement::default()
    }
}

/// Every stage but a control stage has a block, and every block ends in a shuffle or a sink.
fn is_cut_off(outline: &Outline) -> bool {
    let computing = |name: &str| {
        StageName::parse(name).filter(|name| name.letter != 'C').map(|name| name.number)
    };
    let described: BTreeSet<u32> =
        outline.blocks.iter().filter_map(|block| computing(&block.name)).collect();
    let last = outline.blocks.last().and_then(|block| block.nodes.last());
    outline
        .announced
        .iter()
        .filter_map(|name| computing(name))
        .any(|number| !described.contains(&number))
        || last.is_none_or(|node| node.tag != "FS" && node.lines("partitions").is_none())
}

/// Replaces what the stage's name implied with what its block says.
fn describe(stage: &mut Stage, block: usize, lineage: &Lineage) {
    let nodes = &lineage.blocks[block].nodes;
    let (places, mut operators): (Vec<usize>, Vec<Operator>) = nodes
        .iter()
        .enumerate()
        .filter_map(|(at, node)| Some((at, operators::operator(node)?)))
        .unzip();
    let feeds = &lineage.feeds[block];
    let is_broadcast = |feed: &NodeId| distribution(lineage.node(*feed)) == Partitioning::Broadcast;
    let (copied, mut divided): (Vec<NodeId>, Vec<NodeId>) =
        feeds.iter().partition(|feed| is_broadcast(feed));

    let is_keyed = |op: &Operator| !op.broadcast && op.kind != Some(OperatorKind::Scan);
    let mut consumer = operators.iter().position(is_keyed);
    let join = consumer
        .filter(|&at| operators[at].kind == Some(OperatorKind::Join))
        .map(|at| &nodes[places[at]]);
    if let Some(left_key) = join.and_then(|join| operators::join_key(join, 0)) {
        // Where both inputs have the key's name, the sort keeps the order of the stages' numbers.
        divided.sort_by_key(|feed| {
            lineage.node(*feed).list("partitions").is_none_or(|key| left_key != key)
        });
    }
    let map_joins: Vec<usize> =
        (0..operators.len()).filter(|&at| operators[at].broadcast).collect();
    let mut shuffles = Vec::new();
    for (position, feed) in copied.iter().enumerate() {
        let consumer = map_joins.get(position).or(map_joins.last()).copied();
        let side = consumer.and_then(|at| copied_side(&nodes[places[at]]));
        shuffles.push(Shuffle { consumer, side, ..shuffle(*feed, lineage) });
    }
    for (operator, &node) in operators.iter_mut().zip(&places) {
        for key in operator.key.iter_mut().flatten() {
            *key = lineage.origin(NodeId { block, node }, key).expression;
        }
    }
    for (position, feed) in divided.iter().enumerate() {
        let sender = lineage.node(*feed);
        let mut shuffle = shuffle(*feed, lineage);
        let sorted_by = sender.list("keys").unwrap_or_default().len();
        let is_ordered = sorted_by > shuffle.key.as_ref().map_or(0, Vec::len);
        // Rows that are sorted for no operator are sorted for an ORDER BY.
        let only_writes = consumer.is_none_or(|at| operators[at].kind == Some(OperatorKind::Write));
        if only_writes && is_ordered && shuffle.distribution != Partitioning::Hash {
            let at = *consumer.get_or_insert(operators.len());
            operators.insert(
                at,
                Operator {
                    name: "RS".into(),
                    kind: Some(OperatorKind::Sort),
                    ..Operator::default()
                },
            );
        }
        if let Some(operator) = consumer.map(|at| &mut operators[at]) {
            if position == 0 {
                operator.key = shuffle.key.clone().or(operator.key.take());
            }
            match operator.kind {
                Some(OperatorKind::Window) => operator.ordered = Some(is_ordered),
                Some(OperatorKind::Aggregate) => {
                    shuffle.pre_aggregated |= is_pre_aggregated(*feed, lineage)
                }
                Some(OperatorKind::Join) if divided.len() > 1 => {
                    shuffle.side = Some(if position == 0 { Side::Left } else { Side::Right });
                }
                _ => {}
            }
        }
        shuffles.push(Shuffle { consumer, ..shuffle });
    }
    let unexplained =
        |shuffle: &&Shuffle| feeds.iter().all(|feed| shuffle.from != Some(StageIndex(feed.block)));
    shuffles.extend(
        stage
            .shuffles
            .iter()
            .filter(unexplained)
            .map(|shuffle| Shuffle { consumer: None, ..shuffle.clone() }),
    );
    (stage.operators, stage.shuffles) = (operators, shuffles);
}

fn shuffle(feed: NodeId, lineage: &Lineage) -> Shuffle {
    let node = lineage.node(feed);
    let hashed = node.list("partitions");
    let origins: Vec<_> = hashed.iter().flatten().map(|key| lineage.origin(feed, key)).collect();
    Shuffle {
        from: Some(StageIndex(feed.block)),
        distribution: distribution(node),
        nulls_excluded: origins.iter().any(|origin| origin.never_null),
        key: hashed.map(|_| origins.into_iter().map(|origin| origin.expression).collect()),
        pre_aggregated: node.value("valueDestLimit").is_some_and(|limit| limit != "0"),
        ..Shuffle::default()
    }
}

fn distribution(node: &Node) -> Partitioning {
    match node.value("dist") {
        Some("BROADCAST") => Partitioning::Broadcast,
        Some("RANGE") => Partitioning::Range,
        Some("RANDOM" | "ROUND_ROBIN") => Partitioning::Even,
        _ if node.list("partitions").is_some_and(|key| key.is_empty()) => Partitioning::Single,
        _ => Partitioning::Hash,
    }
}

/// The side of a map join that is not its `bigTable`.
fn copied_side(join: &Node) -> Option<Side> {
    let left = join.head.split_whitespace().next()?;
    Some(if join.value("bigTable")? == left { Side::Right } else { Side::Left })
}

/// Whether the sender's last operator groups by no more than the hashed columns.
fn is_pre_aggregated(feed: NodeId, lineage: &Lineage) -> bool {
    let nodes = &lineage.blocks[feed.block].nodes;
    let mut above = std::iter::successors(Some(feed.node), |&node| nodes[node].input);
    let hashed = nodes[feed.node].list("partitions").unwrap_or_default().len();
    above.find_map(|node| operators::operator(&nodes[node])).is_some_and(|last| {
        last.kind == Some(OperatorKind::Aggregate)
            && last.key.is_some_and(|key| key.len() <= hashed)
    })
}
