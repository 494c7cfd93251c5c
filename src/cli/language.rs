//! Which language the person reads.

use unskew::{Lang, Message};

/// The values of `--lang`.
pub(super) const NAMES: [(&str, Lang); 2] = [("en", Lang::En), ("zh", Lang::Zh)];

pub(super) fn of_locale() -> Lang {
    // The order in which POSIX consults them; the system's own setting serves Windows and macOS.
    let set = ["LC_ALL", "LC_MESSAGES", "LANG"]
        .iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    let locale = set.or_else(sys_locale::get_locale);
    if locale.is_some_and(|locale| locale.starts_with("zh")) { Lang::Zh } else { Lang::En }
}

/// A message for standard error, in the language of `--lang` or else of the locale.
pub(super) fn said(message: &Message) -> String {
    message.text(of_arguments().unwrap_or_else(of_locale)).to_owned()
}

/// Clap stops at the first bad value, which may stand before `--lang`.
fn of_arguments() -> Option<Lang> {
    let mut options = std::env::args_os().take_while(|argument| argument != "--");
    let value = loop {
        match options.next()?.to_string_lossy().strip_prefix("--lang") {
            Some("") => break options.next()?,
            Some(rest) if rest.starts_with('=') => break rest[1..].into(),
            _ => {}
        }
    };
    NAMES.into_iter().find(|(name, _)| value == *name).map(|(_, lang)| lang)
}
