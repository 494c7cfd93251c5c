//! The operators of a script by their keys, each of which is parsed once.

use rustc_hash::FxHashMap;

use crate::sql::{Script, SqlOperatorIndex, essence};

type Essence = Vec<String>;

/// By the first expression of a key: each operator that has such a key, with the whole of it.
pub(super) struct Keys(FxHashMap<Essence, Vec<(SqlOperatorIndex, Vec<Essence>)>>);

fn essences(key: &[String]) -> Vec<Essence> {
    key.iter().map(|part| essence(part)).collect()
}

impl Keys {
    pub fn of(script: &Script) -> Self {
        let mut keys: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (operator, at) in script.operators().iter().zip((0..).map(SqlOperatorIndex)) {
            for key in operator.inputs.iter().map(|input| essences(&input.key)) {
                if let Some(first) = key.first().cloned() {
                    keys.entry(first).or_default().push((at, key));
                }
            }
        }
        Self(keys)
    }

    /// Those with an input whose key has the same expressions, in the script's order.
    pub fn operators_with(&self, key: &[String]) -> Vec<SqlOperatorIndex> {
        let key = essences(key);
        let is_same =
            |own: &[Essence]| own.len() == key.len() && own.iter().all(|part| key.contains(part));
        let sharing = key.iter().filter_map(|part| self.0.get(part)).flatten();
        let mut found: Vec<_> =
            sharing.filter(|(_, own)| is_same(own)).map(|(at, _)| *at).collect();
        found.sort_unstable();
        found
    }
}
