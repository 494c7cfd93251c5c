//! Text for people. It is written in every language at once, beside the code that it describes, so
//! a missing translation does not compile.

use std::{fmt, io};

/// The language of reports and messages. Ids and JSON keys stay English.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Lang {
    /// English.
    #[default]
    En,
    /// Simplified Chinese.
    Zh,
}

impl Lang {
    /// The one of these that is in this language.
    pub fn pick<T>(self, en: T, zh: T) -> T {
        match self {
            Self::En => en,
            Self::Zh => zh,
        }
    }
}

/// A sentence in every language, for where it is not yet known who will read it. It prints in English.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{en}")]
pub struct Message {
    /// In English.
    pub en: String,
    /// In Simplified Chinese.
    pub zh: String,
}

/// Formats a [`Message`] from its English and its Chinese.
#[macro_export]
macro_rules! say {
    ($en:literal, $zh:literal $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::Message {
            en: format!($en $(, $name = $value)*),
            zh: format!($zh $(, $name = $value)*),
        }
    };
}

impl Message {
    /// What `write` gives for each language.
    pub fn each(write: impl Fn(Lang) -> String) -> Self {
        Self { en: write(Lang::En), zh: write(Lang::Zh) }
    }

    /// Words that are not ours to translate, such as the operating system's.
    pub fn verbatim(text: impl fmt::Display) -> Self {
        Self::each(|_| text.to_string())
    }

    /// The sentence in one language.
    pub fn text(&self, lang: Lang) -> &str {
        lang.pick(&self.en, &self.zh)
    }

    /// This as the heading of `detail`, with a colon between them.
    pub fn colon(&self, detail: &Self) -> Self {
        self.joined(&say!(": ", "："), detail)
    }

    /// This and then `next`, with a semicolon between them.
    pub fn then(&self, next: &Self) -> Self {
        self.joined(&say!("; ", "；"), next)
    }

    fn joined(&self, mark: &Self, next: &Self) -> Self {
        Self::each(|lang| [self, mark, next].map(|part| part.text(lang)).concat())
    }
}

/// The message that the error carries, or else the system's own words.
impl From<&io::Error> for Message {
    fn from(error: &io::Error) -> Self {
        let carried = error.get_ref().and_then(|inner| inner.downcast_ref::<Self>());
        carried.cloned().unwrap_or_else(|| Self::verbatim(error))
    }
}

/// A fixed text in every language.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Translated {
    pub en: &'static str,
    pub zh: &'static str,
}

impl Translated {
    pub fn text(self, lang: Lang) -> &'static str {
        lang.pick(self.en, self.zh)
    }
}

/// The page of `unskew explain` that lies in `<path>.en.md` and `<path>.zh.md`.
macro_rules! page {
    ($($path:expr),+) => {
        $crate::page::Translated {
            en: include_str!(concat!($($path),+, ".en.md")),
            zh: include_str!(concat!($($path),+, ".zh.md")),
        }
    };
}
pub(crate) use page;
