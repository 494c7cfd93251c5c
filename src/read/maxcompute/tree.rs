//! A JSON document as a tree, except for its lists of workers, each of which becomes a [`Roster`].
//! Strings that hold JSON are opened on the way.

use std::cell::{Cell, RefCell};
use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::roster::Roster;
use super::scalar::Scalar;
use crate::read::limits::{self, Limit};

/// A saved page holds the detail as a string, which holds the summary as a string.
const MAX_STRING_NESTING: u8 = 4;
pub const TOO_MANY_VALUES: &str = "too many values";
pub const TOO_MANY_WORKERS: &str = "too many workers";

pub enum Json {
    Scalar(Scalar<'static>),
    List(Vec<Self>),
    Map(Vec<(String, Self)>),
    /// In a cell, so that its tasks can be moved out and need not be copied.
    Workers(Box<RefCell<Roster>>),
}

impl Json {
    pub const NULL: &'static Self = &Self::Scalar(Scalar::Null);

    /// The value under a key that folds to `name`, so that both dialects' spellings match.
    pub fn get(&self, name: &str) -> &Self {
        let entry = self.entries().iter().find(|(key, _)| is_key(key, name));
        entry.map_or(Self::NULL, |(_, value)| value)
    }

    pub fn entries(&self) -> &[(String, Self)] {
        if let Self::Map(entries) = self { entries } else { &[] }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn workers(&self) -> Option<&RefCell<Roster>> {
        if let Self::Workers(workers) = self { Some(workers) } else { None }
    }

    fn scalar(&self) -> Option<&Scalar<'_>> {
        if let Self::Scalar(scalar) = self { Some(scalar) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        self.scalar()?.text()
    }

    pub fn number(&self) -> Option<f64> {
        self.scalar()?.number()
    }

    pub fn time(&self) -> Option<f64> {
        self.scalar()?.time()
    }

    /// Calls `visit` with every key below this value and the value under it. List items have no key.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a str, &'a Self)) {
        let entries = self.entries().iter().map(|(key, value)| (key.as_str(), value));
        for (key, value) in entries.chain(self.items().iter().map(|item| ("", item))) {
            visit(key, value);
            value.walk(visit);
        }
    }
}

pub fn is_key(key: &str, name: &str) -> bool {
    key.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase()).eq(name.bytes())
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (values, workers) = (&Cell::new(0), &Cell::new(0));
        Position { values, workers, strings_opened: 0, among_stages: false, holds: Holds::Values }
            .deserialize(deserializer)
    }
}

/// Where in the document a value stands. It reads that value.
#[derive(Clone, Copy)]
struct Position<'a> {
    /// How many of each the document has had so far.
    values: &'a Cell<usize>,
    workers: &'a Cell<usize>,
    strings_opened: u8,
    /// Elsewhere `instances` may be whole jobs.
    among_stages: bool,
    holds: Holds,
}

/// What a list at some position holds.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Values,
    OneStagesWorkers,
    AnyWorkers,
}

impl Position<'_> {
    fn count_values<E: de::Error>(self, more: usize) -> Result<(), E> {
        count(self.values, more, limits::JSON_VALUES, TOO_MANY_VALUES)
    }
}

fn count<E: de::Error>(
    seen: &Cell<usize>,
    more: usize,
    limit: Limit,
    fault: &str,
) -> Result<(), E> {
    seen.set(seen.get() + more);
    if limit.allows(seen.get()) { Ok(()) } else { Err(E::custom(fault)) }
}

impl<'de> DeserializeSeed<'de> for Position<'_> {
    type Value = Json;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        self.count_values(1)?;
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Position<'_> {
    type Value = Json;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Json::Scalar(Scalar::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        Ok(Json::Scalar(Scalar::Text(value.to_string().into())))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Self::Value, E> {
        Ok(Json::Scalar(Scalar::Number(value as f64)))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Self::Value, E> {
        Ok(Json::Scalar(Scalar::Number(value as f64)))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Self::Value, E> {
        Ok(Json::Scalar(Scalar::Number(value)))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        if text.trim_start().starts_with('{') && self.strings_opened < MAX_STRING_NESTING {
            let inner = Position { strings_opened: self.strings_opened + 1, ..self };
            if let Ok(json) = inner.deserialize(&mut serde_json::Deserializer::from_str(text)) {
                return Ok(json);
            }
        }
        Ok(Json::Scalar(Scalar::Text(text.to_owned().into())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        if self.holds != Holds::Values {
            let roster = Roster::read(self.holds == Holds::OneStagesWorkers, || {
                let worker = list.next_element()?;
                let more = usize::from(worker.is_some());
                count(self.workers, more, limits::WORKERS, TOO_MANY_WORKERS).map(|()| worker)
            })?;
            self.count_values(roster.parts)?;
            return Ok(Json::Workers(Box::new(roster.into())));
        }
        let items = std::iter::from_fn(|| list.next_element_seed(self).transpose());
        items.collect::<Result<_, _>>().map(Json::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut entries, mut has_stage_id) = (Vec::new(), false);
        while let Some(key) = map.next_key::<String>()? {
            let is = |names: &[&str]| names.iter().any(|name| is_key(&key, name));
            let holds = match () {
                () if self.among_stages && is(&["instances"]) => Holds::OneStagesWorkers,
                () if !is(&["workers"]) => Holds::Values,
                () if has_stage_id => Holds::OneStagesWorkers,
                () => Holds::AnyWorkers,
            };
            let place = Position { among_stages: is(&["tasks", "stages"]), holds, ..self };
            let value = map.next_value_seed(place)?;
            has_stage_id |= is(&["stageid"]) && value.text().is_some();
            entries.push((key, value));
        }
        Ok(Json::Map(entries))
    }
}
