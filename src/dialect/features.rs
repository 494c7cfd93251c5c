//! The means that an engine offers against skew.

/// The name and value of a SET line.
pub type Setting = (&'static str, &'static str);

/// The hints, settings and statements of one version of an engine. `None` is what it lacks.
#[derive(Debug, Clone, Copy)]
pub struct Features {
    pub broadcast: Option<Broadcast>,
    /// The hint that joins hot values apart.
    pub skew_join_hint: Option<&'static str>,
    /// The hint that serves one side of a join from shards.
    pub sharded_join_hint: Option<&'static str>,
    /// The prefix of the settings by which the engine splits skewed joins while it runs.
    pub adaptive_settings: Option<&'static str>,
    /// Makes the engine aggregate in two stages.
    pub two_stage_aggregate: Option<Setting>,
    /// Makes a scan's splits a quarter of their default size.
    pub smaller_splits: Option<Setting>,
    /// The bytes that a split size without a unit counts in.
    pub split_unit_bytes: u64,
    /// An older name of the setting for the split size.
    pub older_split_setting: Option<&'static str>,
    /// The settings for the number of tasks that read a shuffle: without a join, and with one.
    pub shuffle_tasks: Option<[&'static str; 2]>,
    /// The hint that deals rows evenly to a number of tasks.
    pub repartition_hint: Option<&'static str>,
    /// Makes an outer join send rows with a NULL key to any task.
    pub spread_null_keys: Option<Setting>,
    /// Whether a text holds a match of a regular expression, whatever its collation.
    pub has_match: &'static str,
    /// A value as a double, or NULL if it is text that spells no number.
    pub number_or_null: Option<&'static str>,
    /// A query can place its rows with DISTRIBUTE BY.
    pub distribute_by: bool,
    /// The hint by which adaptive execution places rows by a key and splits the large partitions.
    pub rebalance_hint: Option<&'static str>,
    /// Keeps the engine from shuffling a dynamic-partition write by its partition columns alone.
    pub keep_placement: Option<Setting>,
    /// A table's rows stay on the nodes that its distribution key chooses.
    pub distribution_keys: bool,
}

/// How the small side of a join gets to every task.
#[derive(Debug, Clone, Copy)]
pub enum Broadcast {
    Hint {
        name: &'static str,
        /// The most that the engine broadcasts, whatever the settings.
        limit_bytes: u64,
        /// The setting that limits the memory for it, with its default in megabytes.
        memory_setting: Option<(&'static str, u64)>,
    },
    /// The table itself is stored on every node from then on.
    ReplicatedTable,
}

impl Features {
    /// A split size as the setting spells it.
    pub fn split_size(&self, megabytes: u64) -> String {
        match self.smaller_splits.is_some_and(|(_, usual)| usual.ends_with('m')) {
            true => format!("{megabytes}m"),
            false => ((megabytes << 20) / self.split_unit_bytes).to_string(),
        }
    }

    /// The hint that copies a relation to every task.
    pub fn broadcast_hint(&self, relation: &str) -> Option<String> {
        match self.broadcast? {
            Broadcast::Hint { name, .. } => Some(format!("{name}({relation})")),
            Broadcast::ReplicatedTable => None,
        }
    }
}
