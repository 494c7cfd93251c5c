pub use crate::page::Lang;

/// Formats a sentence in the given language. It takes every language at once, so a missing
/// translation does not compile.
macro_rules! tr {
    ($lang:expr, $en:literal, $zh:literal $(, $name:ident = $value:expr)* $(,)?) => {
        match $lang {
            $crate::render::Lang::En => format!($en $(, $name = $value)*),
            $crate::render::Lang::Zh => $crate::render::spaced(format!($zh $(, $name = $value)*)),
        }
    };
}
pub(crate) use tr;

/// The English words that Chinese engineers use as they are, where other engines have Chinese ones.
const LOAN_WORDS: [&str; 4] = ["segment", "slice", "Stage", "Task"];

/// The characters of the Chinese units of time and count.
pub(super) const UNIT_CHARS: [char; 8] = ['毫', '小', '秒', '分', '钟', '时', '万', '亿'];

/// Mends the spaces around what was put into a Chinese sentence. An English term gets one on each
/// side, and a Chinese unit needs none after it.
pub fn spaced(sentence: String) -> String {
    let is_han = |c: char| ('\u{4e00}'..='\u{9fff}').contains(&c);
    let mut text = String::with_capacity(sentence.len());
    for (at, c) in sentence.char_indices() {
        let (before, rest) = sentence.split_at(at);
        let opens_term =
            before.ends_with(is_han) && LOAN_WORDS.iter().any(|it| rest.starts_with(it));
        let follows_term = is_han(c) && LOAN_WORDS.iter().any(|it| before.ends_with(it));
        if opens_term || follows_term {
            text.push(' ');
        }
        let after_unit = c == ' '
            && before.ends_with(UNIT_CHARS)
            && before.trim_end_matches(is_han).ends_with(|c: char| c.is_ascii_digit());
        if !(after_unit && rest[1..].starts_with(is_han)) {
            text.push(c);
        }
    }
    text
}
