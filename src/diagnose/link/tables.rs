//! The tables behind each stage and each SQL operator, worked out once for a query.

use rustc_hash::FxHashMap;

use crate::profile::graph::Bits;
use crate::profile::{Partitioning, Query, Source, Stage, bare_table_name};
use crate::sql::tree::VARIABLE_STARTS;
use crate::sql::{Origin, Script};

/// Some of the tables that the query scans.
#[derive(Debug, Clone, Default)]
pub(super) struct Tables {
    bits: Bits,
    /// There may be others: behind a scan of an unknown table, or a name that no stage scans.
    pub open: bool,
}

impl Tables {
    fn insert(&mut self, table: usize) {
        self.bits.insert(table);
    }

    pub fn add(&mut self, other: &Self) {
        self.bits.add(&other.bits);
        self.open |= other.open;
    }

    pub fn is_empty(&self) -> bool {
        self.bits.is_empty()
    }

    pub fn shared(&self, other: &Self) -> usize {
        self.bits.shared(&other.bits)
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.bits.is_within(&other.bits)
    }
}

/// The tables behind rows of the profile.
#[derive(Debug, Clone, Default)]
pub(super) struct Scanned {
    pub all: Tables,
    /// Without those that were broadcast, which a planner may join earlier or later than the SQL does.
    pub streamed: Tables,
}

impl Scanned {
    pub fn add(&mut self, other: &Self) {
        self.all.add(&other.all);
        self.streamed.add(&other.streamed);
    }

    /// Whether these rows could include those of the `named` tables.
    pub fn may_hold(&self, named: &Tables) -> bool {
        self.all.open || named.is_within(&self.all)
    }

    /// Whether these rows could be just those of the `named` tables.
    pub fn may_be(&self, named: &Tables) -> bool {
        self.may_hold(named) && (named.open || self.streamed.is_within(named))
    }
}

pub(super) struct Lineage<'a> {
    scanned: Vec<&'a str>,
    /// What each table name of the SQL stands for.
    names: FxHashMap<&'a str, Tables>,
    /// The scanned tables that the SQL names.
    pub named: Tables,
    pub stages: Vec<Scanned>,
    pub operators: Vec<Tables>,
}

impl<'a> Lineage<'a> {
    /// `order` has each stage after those that feed it.
    pub fn of(query: &'a Query, order: &[usize], script: &'a Script) -> Self {
        let (mut ids, mut scanned) = (FxHashMap::default(), Vec::new());
        let mut stages = vec![Scanned::default(); query.stages.len()];
        for &at in order {
            let (stage, mut own) = (&query.stages[at], Tables::default());
            for table in &stage.tables {
                own.insert(*ids.entry(bare_table_name(table).to_lowercase()).or_insert_with(
                    || {
                        scanned.push(bare_table_name(table));
                        scanned.len() - 1
                    },
                ));
            }
            let senders = senders(stage);
            own.open = own.is_empty() && (stage.source == Source::Splits || senders.is_empty());
            let mut rows = Scanned { all: own.clone(), streamed: own };
            for (from, is_broadcast) in senders {
                match is_broadcast {
                    true => rows.all.add(&stages[from].all),
                    false => rows.add(&stages[from]),
                }
            }
            stages[at] = rows;
        }
        let (mut names, mut named) = (FxHashMap::default(), Tables::default());
        for name in script.tables_read() {
            names.entry(name).or_insert_with(|| {
                let mut tables = Tables::default();
                match ids.get(&bare_table_name(name).to_lowercase()) {
                    Some(&id) => tables.insert(id),
                    None => {
                        let pattern = Pattern::of(name);
                        let ids = (0..scanned.len()).filter(|&id| pattern.matches(scanned[id]));
                        ids.for_each(|id| tables.insert(id));
                    }
                }
                named.add(&tables);
                // A name that fits several tables stands for an unknown one of them.
                match tables.bits.len() {
                    1 => tables,
                    _ => Tables { open: true, ..Tables::default() },
                }
            });
        }
        let mut lineage = Self { scanned, names, named, stages, operators: Vec::new() };
        for operator in script.operators() {
            let tables = lineage.behind(operator.inputs.iter().flat_map(|input| &input.origins));
            lineage.operators.push(tables);
        }
        lineage
    }

    pub fn behind<'o>(&self, origins: impl IntoIterator<Item = &'o Origin>) -> Tables {
        let mut tables = Tables::default();
        for origin in origins {
            match origin {
                Origin::Table(name) => match self.names.get(name.as_str()) {
                    Some(named) => tables.add(named),
                    None => tables.open = true,
                },
                Origin::SqlOperator(at) => tables.add(&self.operators[at.0]),
            }
        }
        tables
    }

    /// The names of those of these tables that the SQL does not name.
    pub fn hidden(&self, tables: &Tables) -> Vec<String> {
        let is_hidden =
            |&(id, _): &(usize, &&str)| tables.bits.contains(id) && !self.named.bits.contains(id);
        self.scanned.iter().enumerate().filter(is_hidden).map(|(_, &name)| name.into()).collect()
    }

    /// Whether the query scans nothing by this name of the SQL, as with a view.
    pub fn is_unscanned(&self, name: &str) -> bool {
        self.names.get(name).is_some_and(|tables| tables.open)
    }
}

/// The stages whose rows a stage reads, and whether each is broadcast.
pub(super) fn senders(stage: &Stage) -> Vec<(usize, bool)> {
    let is_broadcast = |from| {
        let mut sent =
            stage.shuffles.iter().filter(|shuffle| shuffle.from == Some(from)).peekable();
        match sent.peek() {
            Some(_) => sent.all(|shuffle| shuffle.distribution == Partitioning::Broadcast),
            None => stage.source == Source::Splits,
        }
    };
    stage.upstream.iter().map(|edge| (edge.from.0, is_broadcast(edge.from))).collect()
}

/// A table's name in the SQL, as the fixed pieces between its variables.
pub(super) struct Pattern(Vec<String>);

impl Pattern {
    pub fn of(name: &str) -> Self {
        let (mut pieces, mut rest) = (Vec::new(), name);
        while let Some(start) = VARIABLE_STARTS.iter().filter_map(|open| rest.find(open)).min() {
            pieces.push(rest[..start].to_lowercase());
            let after = rest[start..].split_once(['}', ']']).map_or("", |(_, after)| after);
            rest = after.trim_start_matches('}');
        }
        pieces.push(rest.to_lowercase());
        // The project or schema may be a variable too.
        if let Some(last) = pieces.iter().rposition(|piece| piece.contains('.')) {
            pieces.drain(..last);
            pieces[0] = pieces[0].rsplit('.').next().unwrap_or_default().to_owned();
        }
        Self(pieces)
    }

    pub fn matches(&self, table: &str) -> bool {
        let table = bare_table_name(table).to_lowercase();
        match self.0.as_slice() {
            [first, middle @ .., last] => {
                let rest = table.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
                let mut middle = middle.iter();
                rest.and_then(|rest| {
                    middle.try_fold(rest, |rest, piece| Some(rest.split_once(piece.as_str())?.1))
                })
                .is_some()
            }
            whole => whole == [table],
        }
    }
}
