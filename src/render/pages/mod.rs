//! The pages of `unskew explain`: Markdown files, wrapped to fit a terminal, one for each language.

use super::Lang;
use crate::diagnose::Cause;
use crate::page::{Translated, page};
use crate::profile::Engine;
use crate::remedy::RemedyId;
use crate::report::BottleneckKind::{self, FewTasks, RowExplosion, SlowRows, SmallFiles};
use crate::{Message, say};

/// More guesses than this are no quicker to read than the whole list.
const MOST_SUGGESTIONS: usize = 4;

/// The share of letters that a misspelt name has in common with the real one.
const LEAST_LIKENESS: f32 = 0.6;

/// A page of `unskew explain`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    /// How to export a profile.
    Export(Engine),
    /// What a cause is, and how it shows.
    Cause(Cause),
    /// What a remedy does, and when it is safe.
    Remedy(RemedyId),
    /// Why an even stage is slow. `row_explosion` has its page among the causes.
    Bottleneck(BottleneckKind),
    /// Skew in window functions.
    Window,
}

impl Topic {
    /// Every topic, in the order of the list.
    pub fn all() -> impl Iterator<Item = Self> {
        let engines = Engine::ALL.into_iter().chain([Engine::default()]);
        engines
            .map(Self::Export)
            .chain(Cause::ALL.map(Self::Cause))
            .chain([FewTasks, SmallFiles, SlowRows].map(Self::Bottleneck))
            .chain(RemedyId::ALL.map(Self::Remedy))
            .chain([Self::Window])
    }

    /// Letter case and what stands between the words do not matter.
    pub fn named(name: &str) -> Option<Self> {
        let name = folded(name);
        Self::all().find(|topic| folded(topic.name()) == name)
    }

    /// The names that contain `name`, or else those that are spelt most like it.
    pub fn names_near(name: &str) -> Vec<&'static str> {
        let (part, names) = (folded(name), || Self::all().map(Self::name));
        let containing = names().filter(|name| part.len() > 2 && folded(name).contains(&part));
        let containing: Vec<_> = containing.collect();
        if !containing.is_empty() {
            return containing;
        }
        let names: Vec<_> = names().collect();
        similar::get_close_matches(part.as_str(), &names, MOST_SUGGESTIONS, LEAST_LIKENESS)
    }

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        self.title(Lang::En).0
    }

    /// What the page is about, in a few words.
    pub fn summary(self, lang: Lang) -> &'static str {
        self.title(lang).1
    }

    /// A page opens with `# name: summary`.
    fn title(self, lang: Lang) -> (&'static str, &'static str) {
        let line = self.markdown(lang).lines().next().unwrap_or_default();
        line.trim_start_matches("# ").split_once(": ").unwrap_or_default()
    }

    /// The page.
    pub fn markdown(self, lang: Lang) -> &'static str {
        let Translated { en, zh } = match self {
            Self::Export(engine) => engine.dialect().terms().export_page,
            Self::Cause(cause) => cause.page(),
            Self::Remedy(remedy) => remedy.page(),
            Self::Bottleneck(FewTasks) => page!("few_tasks"),
            Self::Bottleneck(RowExplosion) => Cause::RowExplosion.page(),
            Self::Bottleneck(SmallFiles) => page!("small_files"),
            Self::Bottleneck(SlowRows) => page!("slow_rows"),
            Self::Window => page!("window"),
        };
        match lang {
            Lang::En => en,
            Lang::Zh => zh,
        }
    }
}

/// How to get a good export of this engine, or of any.
pub fn export_help(engine: Option<Engine>) -> Message {
    if let Some(engine) = engine {
        return Message::each(|lang| engine.dialect().terms().export_help.text(lang).to_owned());
    }
    let exports = Topic::all().filter(|topic| matches!(topic, Topic::Export(_)));
    let names: Vec<_> = exports.map(Topic::name).collect();
    let (first, others) = (&names[0], names[1..].join(", "));
    say!(
        "`unskew explain {first}` (or {others}) shows what to export",
        "需要导出什么，见 `unskew explain {first}`（或 {others}）"
    )
}

fn folded(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
