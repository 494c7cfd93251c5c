//! Markdown's punctuation, around text that must stay text.

use crate::render::tables::Table;
use crate::render::{Words, log};

#[derive(Default)]
pub(super) struct Page(String);

impl Page {
    /// A block that is Markdown already.
    pub fn block(&mut self, markdown: &str) {
        self.0 += markdown.trim_end();
        self.0 += "\n\n";
    }

    pub fn labelled(&mut self, label: &str, sentence: &str) {
        self.block(&format!("**{}** {}", text(label), text(sentence)));
    }

    /// Items that are Markdown already.
    pub fn list(&mut self, items: impl IntoIterator<Item = String>) {
        let list: String = items.into_iter().map(|item| format!("- {item}\n")).collect();
        if !list.is_empty() {
            self.block(&list);
        }
    }

    /// The fence is longer than any run of backticks inside.
    pub fn fenced(&mut self, language: &str, code: &str) {
        if !code.trim().is_empty() {
            let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(longest.max(2) + 1);
            self.block(&format!("{fence}{language}\n{}\n{fence}", code.trim_end_matches('\n')));
        }
    }

    pub fn table(&mut self, table: &Table, words: Words) {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let align = |at| if table.figures.contains(&at) { "--:" } else { "---" }.to_owned();
        let mut lines = line(table.header.iter().map(|name| text(name)).collect());
        lines += &line((0..table.header.len()).map(align).collect());
        for row in &table.rows {
            let bold = if row.flagged { "**" } else { "" };
            lines +=
                &line(row.cells.iter().map(|it| format!("{bold}{}{bold}", text(it))).collect());
        }
        self.block(&lines);
        if table.omitted > 0 {
            self.block(&words.more(table.omitted, "csv"));
        }
        table.notes.iter().for_each(|note| self.block(&text(note)));
    }

    pub fn folded(&mut self, summary: &'static str, write: impl FnOnce(&mut Self)) {
        self.block(&format!("<details><summary>{summary}</summary>"));
        write(self);
        self.block("</details>");
    }

    pub fn finish(self) -> String {
        log::plain(self.0.trim_end()) + "\n"
    }
}

/// Plain text on one line.
///
/// Hosts find mentions, references and addresses after they have parsed the Markdown, so a
/// backslash does not stop them. Only a code span does.
pub(super) fn text(plain: &str) -> String {
    let line = plain.trim().replace(['\n', '\r', '\t'], " ");
    let fits_span = |c: char| c.is_ascii_graphic() && !matches!(c, '`' | '|' | '\\');
    let mut markdown = String::with_capacity(line.len());
    let mut rest = line.as_str();
    while let Some(first) = rest.chars().next() {
        let end = rest.find(|c| !fits_span(c)).unwrap_or(rest.len()).max(first.len_utf8());
        let (word, after) = rest.split_at(end);
        if would_link(word) {
            markdown.extend(["`", word, "`"]);
        } else {
            escape(word, &mut markdown);
        }
        rest = after;
    }
    markdown
}

/// `@name`, `#1`, GitLab's `!1`, `~label`, `%1` and `&1`, and addresses.
fn would_link(word: &str) -> bool {
    let refers = |pair: &[u8]| b"#!~%&".contains(&pair[0]) && pair[1].is_ascii_alphanumeric();
    word.as_bytes().windows(2).any(refers)
        || ["@", "://", "www."].iter().any(|sign| word.to_ascii_lowercase().contains(sign))
}

fn escape(word: &str, markdown: &mut String) {
    for (at, c) in word.char_indices() {
        let (before, after) = (&word[..at], &word[at + c.len_utf8()..]);
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '|' | '~' | '&' | '$' | '#' => true,
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            // These open a list, a quotation or a GitLab quick action.
            '-' | '+' | '>' | '/' | '=' => {
                markdown.is_empty() && !after.starts_with(char::is_numeric)
            }
            '.' | ')' => after.is_empty() && markdown.bytes().all(|byte| byte.is_ascii_digit()),
            _ => false,
        };
        markdown.extend(is_markup.then_some('\\').into_iter().chain([c]));
    }
}

#[cfg(test)]
mod tests {
    use super::{Page, text};

    #[test]
    fn ordinary_names_stay_readable() {
        assert_eq!(text("R3_2 waits 2m54s (83% of the job)"), "R3_2 waits 2m54s (83% of the job)");
    }

    #[test]
    fn markup_is_escaped_and_what_a_host_would_link_is_code() {
        assert_eq!(text("- _a_ <b>\n[c](d)|"), r"\- \_a\_ \<b> \[c\](d)\|");
        assert_eq!(text("问@team，#12 www.a.test `@b`"), r"问`@team`，`#12` `www.a.test` \``@b`\`");
    }

    #[test]
    fn code_cannot_close_its_fence() {
        let mut page = Page::default();
        page.fenced("sql", "a\n````\nb\n");
        assert_eq!(page.finish(), "`````sql\na\n````\nb\n`````\n");
    }
}
