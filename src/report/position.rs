//! Pointing at one token of the user's SQL.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Excerpt;
use super::clean::{clean, defused};
use crate::edit::{Refusal, Refused};
use crate::sql::{Script, Span, SqlLimit, redact};

/// Generated SQL can be one enormous line; this much on each side fills a terminal's.
const CONTEXT_BYTES: usize = 120;

/// The token at which reading got stuck, or that made an edit impossible.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Position {
    /// The `--sql` file.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    /// That line, with its credentials masked.
    pub excerpt: Excerpt,
    /// The limit that stopped the reading here, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<SqlLimit>,
}

impl Position {
    /// `masked` is the script's whole text without its credentials.
    pub(super) fn of(script: &Script, masked: &str, span: &Span, file: Option<&str>) -> Self {
        let line = script.line_of(span.start);
        let whole = script.line(line);
        let start = span.start.min(whole.end);
        let towards =
            |limit: usize, from: usize| limit.min(masked.floor_char_boundary(from + CONTEXT_BYTES));
        let end = towards(span.end.clamp(start, whole.end), start);
        let first = whole.start.max(masked.ceil_char_boundary(start.saturating_sub(CONTEXT_BYTES)));
        let piece = |range: Span| defused(&masked[range]);
        Self {
            file: file.map(clean),
            limit: script.limit_at(span),
            line,
            column: script.text()[whole.start..start]
                .trim_start_matches('\u{feff}')
                .chars()
                .count()
                + 1,
            excerpt: Excerpt {
                first_line: line,
                before: piece(first..start),
                marked: piece(start..end),
                after: piece(end..towards(whole.end, end)),
            },
        }
    }

    pub(super) fn of_refusal(
        script: &Script,
        refused: &Refused,
        file: Option<&str>,
    ) -> Option<Box<Self>> {
        let stuck = || match refused.reason {
            Refusal::NotUnderstood { line } => {
                script.stuck_at().find(|span| script.line_of(span.start) >= line)
            }
            _ => None,
        };
        let span = refused.at.as_ref().or_else(stuck)?;
        Some(Self::within(script, span, file))
    }

    pub(super) fn within(script: &Script, span: &Span, file: Option<&str>) -> Box<Self> {
        Self::of(script, &redact(script.text()), span, file).into()
    }
}

impl std::fmt::Display for Position {
    /// `file:line:column`, as editors take it.
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let file = self.file.as_deref().unwrap_or("query.sql");
        write!(formatter, "{file}:{}:{}", self.line, self.column)
    }
}
