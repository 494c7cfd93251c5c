//! A list that can be searched and sorted, whose entries unfold.

use askama::Template;

use super::plot::Mark;
use super::{Key, Tone};
use crate::render::Words;

#[derive(Template)]
#[template(path = "listing.html")]
pub(super) struct Listing<Body: Template> {
    pub search: Search,
    /// The first is over the names, and sorts the entries back into their first order.
    pub columns: Vec<&'static str>,
    pub entries: Vec<Entry<Body>>,
    pub legend: Vec<Key>,
}

/// A box that hides the entries or rows of its section that lack the words typed into it.
#[derive(Template)]
#[template(path = "search.html")]
pub(super) struct Search {
    pub words: Words,
    pub hint: &'static str,
}

pub(super) struct Entry<Body> {
    pub anchor: String,
    pub tone: Tone,
    pub open: bool,
    pub name: String,
    pub subtitle: String,
    /// A sentence under the name.
    pub about: Option<String>,
    /// What a search finds it by, beside its text.
    pub keywords: String,
    pub cells: Vec<Cell>,
    pub body: Body,
}

pub(super) struct Cell {
    pub text: String,
    /// What it is sorted by.
    pub value: Option<f64>,
    /// A small chart above the text, in percent both ways.
    pub bars: Vec<Mark>,
}

impl Cell {
    pub fn of(value: Option<f64>, unit: impl Fn(f64) -> String) -> Self {
        Self { text: value.map_or_else(|| "-".to_owned(), unit), value, bars: Vec::new() }
    }
}
