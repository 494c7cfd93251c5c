//! One self-contained page. The structs here hold plain text, which templates/ escapes.

mod analysis;
mod axis;
mod code;
mod comparison;
mod critical_path;
mod finding;
mod fleet;
mod graph;
mod graph_edges;
mod graph_layout;
mod listing;
mod places;
mod plot;
mod queries;
mod segments;
mod stage_table;
mod tasks;
mod tiles;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use sha2::{Digest, Sha256};

pub use analysis::analysis;
pub use comparison::comparison;
pub use fleet::fleet;

use super::tables::Table;
use super::{Words, log};
use crate::report::Finding;
use crate::report::compare::Verdict;

/// Every list has a limit, so that a page does not grow with its job.
const TABLE_ROWS: usize = 500;
const LISTED: usize = 40;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a, Body: Template> {
    words: Words,
    title: &'a str,
    body: Body,
    style: Inline,
    script: Inline,
}

/// The only style or script that the page's security policy lets the browser use.
struct Inline {
    text: String,
    hash: String,
}

#[derive(Template)]
#[template(path = "table.html")]
struct TableView {
    words: Words,
    title: &'static str,
    table: Table,
}

/// The start of a list, and a line about the rest.
struct Listed<Item> {
    items: Vec<Item>,
    more: Option<String>,
}

/// One colour of a legend, as a class, with what it means.
#[derive(Template)]
#[template(
    source = r#"<span class="key"><i class="{{ class }}"></i>{{ meaning }}</span>"#,
    ext = "html"
)]
struct Key {
    class: &'static str,
    meaning: String,
}

/// The colour of a part of the page, as a class.
#[derive(Clone, Copy, Default, PartialEq)]
enum Tone {
    #[default]
    Plain,
    /// Green, which says that nothing is left to do.
    Healthy,
    /// A gain, made or expected, that says nothing of health.
    Better,
    Doubtful,
    Bad,
}

impl<Item> Listed<Item> {
    fn of<Source>(all: &[Source], view: impl Fn(&Source) -> Item, words: Words) -> Self {
        Self::at_most(LISTED, all, view, words)
    }

    fn at_most<Source>(
        most: usize,
        all: &[Source],
        view: impl Fn(&Source) -> Item,
        words: Words,
    ) -> Self {
        Self {
            items: all.iter().take(most).map(view).collect(),
            more: (all.len() > most).then(|| words.more(all.len() - most, "json")),
        }
    }
}

impl Key {
    fn new(class: &'static str, meaning: impl Into<String>) -> Self {
        Self { class, meaning: meaning.into() }
    }
}

impl Tone {
    fn of(finding: Option<&Finding>) -> Self {
        match finding {
            Some(finding) if finding.cause.is_skew() => Self::Bad,
            Some(_) => Self::Doubtful,
            None => Self::Plain,
        }
    }

    fn of_verdict(verdict: Option<Verdict>) -> Self {
        match verdict {
            Some(Verdict::Improved) => Self::Better,
            Some(Verdict::Regressed) => Self::Bad,
            Some(Verdict::Unchanged) | None => Self::Plain,
        }
    }

    /// What the colours of stages or queries in these tones mean.
    fn legend(tones: impl Iterator<Item = Self> + Clone, words: Words) -> Vec<Key> {
        let meanings = [
            (Self::Bad, words.pick("skew", "数据倾斜")),
            (Self::Doubtful, words.pick("another finding, or a risk", "其他问题或风险")),
        ];
        let shown = meanings.into_iter().filter(|it| tones.clone().any(|tone| tone == it.0));
        shown.map(|(tone, meaning)| Key::new(tone.class(), meaning)).collect()
    }

    fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Healthy => "healthy",
            Self::Better => "better",
            Self::Doubtful => "doubtful",
            Self::Bad => "bad",
        }
    }
}

impl Inline {
    /// Browsers hash the text with LF line ends, whatever the checkout has.
    fn of(source: &str) -> Self {
        let text = source.replace("\r\n", "\n");
        Self { hash: BASE64_STANDARD.encode(Sha256::digest(&text)), text }
    }
}

fn page(words: Words, title: &str, body: impl Template) -> String {
    let style = Inline::of(include_str!("../../../templates/style.css"));
    let script = Inline::of(include_str!("../../../templates/page.js"));
    log::markup(&format!("{}\n", Page { words, title, body, style, script }))
}
