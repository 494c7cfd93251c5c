//! The few Spark properties that bear on skew. All others, credentials among them, are never kept.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::lenient::Text;
use crate::profile::{AdaptiveSkewJoin, Version, size_in_bytes};

const ADAPTIVE: &str = "spark.sql.adaptive.enabled";
const SKEW_JOIN: &str = "spark.sql.adaptive.skewJoin.enabled";
const FORCED: &str = "spark.sql.adaptive.forceOptimizeSkewedJoin";
const FACTOR: &str = "spark.sql.adaptive.skewJoin.skewedPartitionFactor";
const THRESHOLD: &str = "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes";
const ADVISORY: &str = "spark.sql.adaptive.advisoryPartitionSizeInBytes";
const SPLIT_SIZE: &str = "spark.sql.files.maxPartitionBytes";
const SPREAD_NULLS: &str = "spark.sql.shuffle.spreadNullJoinKeys.enabled";
const TASK_CPUS: &str = "spark.task.cpus";
const DYNAMIC_ALLOCATION: &str = "spark.dynamicAllocation.enabled";
const EXECUTOR_MEMORY: &str = "spark.executor.memory";

const EXECUTION: &str = "spark.sql.execution.id";
const ROOT_EXECUTION: &str = "spark.sql.execution.root.id";
const DESCRIPTION: &str = "spark.job.description";

const KEPT: [&str; 11] = [
    DYNAMIC_ALLOCATION,
    ADAPTIVE,
    SKEW_JOIN,
    FORCED,
    FACTOR,
    THRESHOLD,
    ADVISORY,
    TASK_CPUS,
    EXECUTOR_MEMORY,
    SPLIT_SIZE,
    SPREAD_NULLS,
];

/// Real values are a number with a unit, or a word.
const MAX_VALUE_LENGTH: usize = 64;

const MIB: u64 = 1 << 20;

/// Whether this entry of a JSON object of that name is a setting that no analysis reads. Any such
/// setting may hold a credential, whatever it is called.
pub fn is_unread_setting(section: &str, name: &str) -> bool {
    (section.ends_with(" Properties") || matches!(section, "Properties" | "modifiedConfigs"))
        && !KEPT.iter().chain(&[EXECUTION, ROOT_EXECUTION, DESCRIPTION]).any(|&read| read == name)
}

/// The properties of an application, a SQL execution or a job.
#[derive(Default)]
pub struct Properties {
    pub settings: Settings,
    pub execution: Option<u64>,
    pub root_execution: Option<u64>,
    pub description: Option<String>,
}

#[derive(Clone, Default)]
pub struct Settings(Vec<(&'static str, String)>);

impl Settings {
    /// Adds `later`, which wins where both have a setting.
    pub fn overlay(&mut self, later: &Self) {
        for (name, value) in &later.0 {
            self.set(name, value.clone());
        }
    }

    fn set(&mut self, name: &'static str, value: String) {
        self.0.retain(|setting| setting.0 != name);
        self.0.push((name, value));
    }

    pub fn allocates_dynamically(&self) -> bool {
        self.flag(DYNAMIC_ALLOCATION).unwrap_or(false)
    }

    pub fn task_cpus(&self) -> f64 {
        self.number(TASK_CPUS).unwrap_or(1.0)
    }

    pub fn executor_gb(&self) -> Option<f64> {
        Some(self.bytes(EXECUTOR_MEMORY, MIB)? as f64 / (1024 * MIB) as f64)
    }

    /// `None` before Spark 3.0, which cannot split skewed joins. Vendors change the default of
    /// `spark.sql.adaptive.enabled`, so an adaptive plan counts for more than the version.
    pub fn adaptive(
        &self,
        version: Option<&str>,
        has_adaptive_plan: bool,
    ) -> Option<AdaptiveSkewJoin> {
        let version = version
            .and_then(Version::parse)
            .or(Version::parse("3.0").filter(|_| has_adaptive_plan))?;
        version.at_least(3, 0).then(|| AdaptiveSkewJoin {
            adaptive_enabled: has_adaptive_plan
                || self.flag(ADAPTIVE).unwrap_or(version.at_least(3, 2)),
            skew_join_enabled: self.flag(SKEW_JOIN).unwrap_or(true),
            forced: version.at_least(3, 3).then(|| self.flag(FORCED).unwrap_or(false)),
            factor: self.number(FACTOR).unwrap_or(5.0),
            threshold_bytes: self.bytes(THRESHOLD, 1).unwrap_or(256 * MIB),
            advisory_bytes: self.bytes(ADVISORY, 1).unwrap_or(64 * MIB),
        })
    }

    fn get(&self, name: &str) -> Option<String> {
        self.0
            .iter()
            .find(|setting| setting.0 == name)
            .map(|(_, value)| value.trim().to_lowercase())
    }

    fn flag(&self, name: &str) -> Option<bool> {
        self.get(name)?.parse().ok()
    }

    fn number(&self, name: &str) -> Option<f64> {
        self.get(name)?.parse().ok().filter(|number| (1e-3..1e9).contains(number))
    }

    fn bytes(&self, name: &str, bare_unit: u64) -> Option<u64> {
        size_in_bytes(&self.get(name)?, bare_unit)
    }

    /// Those that a remedy may change, apart from the adaptive ones.
    pub fn for_remedies(&self) -> BTreeMap<String, String> {
        let named = |name: &str| Some((name.to_owned(), self.get(name)?));
        [SPLIT_SIZE, SPREAD_NULLS].into_iter().filter_map(named).collect()
    }
}

impl<'de> Deserialize<'de> for Properties {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Properties {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a map of properties")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(Text(name)) = entries.next_key()? {
            let mut value = || entries.next_value().map(text);
            match &*name {
                EXECUTION => self.execution = value()?.parse().ok(),
                ROOT_EXECUTION => self.root_execution = value()?.parse().ok(),
                DESCRIPTION => self.description = Some(value()?),
                name => match KEPT.into_iter().find(|&kept| kept == name) {
                    Some(kept) => {
                        let value = value()?;
                        if value.len() <= MAX_VALUE_LENGTH {
                            self.settings.set(kept, value);
                        }
                    }
                    None => drop(entries.next_value::<IgnoredAny>()?),
                },
            }
        }
        Ok(self)
    }
}

fn text(value: &RawValue) -> String {
    serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(json: serde_json::Value) -> Settings {
        serde_json::from_str::<Properties>(&json.to_string()).unwrap().settings
    }

    #[test]
    fn only_listed_settings_are_kept() {
        let kept =
            settings(serde_json::json!({TASK_CPUS: "2", "spark.hadoop.fs.s3a.secret.key": "x"}));
        assert_eq!(kept.0, [(TASK_CPUS, "2".to_owned())]);
    }

    #[test]
    fn adaptive_defaults_follow_the_version() {
        let unset = Settings::default();
        let facts =
            |version| unset.adaptive(Some(version), false).map(|a| (a.adaptive_enabled, a.forced));
        assert_eq!(facts("2.4.8"), None);
        assert_eq!(facts("3.1.2"), Some((false, None)));
        assert_eq!(facts("3.2.0"), Some((true, None)));
        assert_eq!(facts("3.3.0-amzn-1"), Some((true, Some(false))));
        assert!(unset.adaptive(Some("3.1.2"), true).unwrap().adaptive_enabled);
    }

    #[test]
    fn sizes_take_sparks_suffixes() {
        let set = settings(
            serde_json::json!({THRESHOLD: "1MB", ADVISORY: "512k", EXECUTOR_MEMORY: "2048"}),
        );
        let adaptive = set.adaptive(Some("3.5.1"), false).unwrap();
        assert_eq!((adaptive.threshold_bytes, adaptive.advisory_bytes), (1 << 20, 512 << 10));
        assert_eq!(set.executor_gb(), Some(2.0));
    }
}
