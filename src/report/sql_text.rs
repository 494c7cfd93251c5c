//! The SQL twice over: parsed as it was written, and masked for a report to quote.

use std::borrow::Cow;
use std::ops::Range;

use super::{Excerpt, Position, Warning, clean};
use crate::edit;
use crate::profile::Engine;
use crate::remedy::{self, Remedy};
use crate::sql::{Schema, Script, SqlOperatorIndex, redact};

/// Lines of SQL kept on each side of a key.
const CONTEXT_LINES: usize = 4;

/// Generated SQL can be one enormous line; this much on each side is enough to recognise the place.
const CONTEXT_BYTES: usize = 600;

/// Text with more unread statements than this is hardly SQL, and their tokens would tell nothing more.
const MOST_POSITIONS: usize = 20;

/// A script with its masked text. Quotes are cut from the whole masked text, because a piece that
/// starts inside a credential no longer shows that it is one.
pub(super) struct SqlText {
    pub script: Script,
    /// With the script's offsets. `None` if there is nothing to mask.
    masked: Option<String>,
    /// Where each stretch of the text starts, with the view file and the line that it comes from.
    /// Empty if all of it is the job's own file.
    pub sources: Vec<(usize, Option<String>, usize)>,
}

impl SqlText {
    pub fn parse(text: &str, engine: Engine, schema: &Schema) -> Self {
        let masked = match redact(text) {
            Cow::Owned(masked) => Some(masked),
            Cow::Borrowed(_) => None,
        };
        Self { script: Script::with_schema(text, engine, schema), masked, sources: Vec::new() }
    }

    pub fn of_view(self, file: &str) -> Self {
        Self { sources: vec![(0, Some(file.to_owned()), 1)], ..self }
    }

    /// Its file, if all of it is one view file.
    pub fn view_file(&self) -> Option<&str> {
        self.sources.last()?.1.as_deref()
    }

    /// The view file that holds this offset, if the job's own does not, and the line there.
    pub fn locate(&self, offset: usize) -> (Option<&str>, usize) {
        let line = self.script.line_of(offset);
        match self.sources.iter().rfind(|(start, ..)| *start <= offset) {
            Some((start, file, first)) => {
                (file.as_deref(), first + line - self.script.line_of(*start))
            }
            None => (None, line),
        }
    }

    /// The operators on a line of the job's own file, which comes last.
    pub fn operators_at(&self, line: usize) -> Vec<SqlOperatorIndex> {
        let before = self.sources.last().map_or(0, |(start, ..)| self.script.line_of(*start) - 1);
        self.script.operators_at(line.saturating_add(before))
    }

    /// One for each statement that was not understood.
    pub fn warnings(&self, file: Option<&str>) -> impl Iterator<Item = Warning> {
        let script = &self.script;
        let text = self.masked.as_deref().unwrap_or(script.text());
        let mut stuck = script.stuck_at().take(MOST_POSITIONS);
        script.problems().iter().map(move |&line| {
            let at = stuck.next().map(|span| Position::of(script, text, span, file).into());
            Warning::SqlNotUnderstood { line, at }
        })
    }

    pub fn excerpt(&self, span: Range<usize>) -> Excerpt {
        let script = &self.script;
        let text = self.masked.as_deref().unwrap_or(script.text());
        let marked_end = span.end.min(text.floor_char_boundary(span.start + CONTEXT_BYTES));
        let next = self.sources.partition_point(|(start, ..)| *start <= span.start);
        let from = next.checked_sub(1).map_or(0, |own| self.sources[own].0);
        let to = match self.sources.get(next) {
            Some(_) => script.statement_at(span.start).map_or(span.end, |view| view.span.end),
            None => text.trim_end().len(),
        };
        let first =
            script.line_of(span.start).saturating_sub(CONTEXT_LINES).max(script.line_of(from));
        let last = (script.line_of(marked_end) + CONTEXT_LINES).min(script.line_of(to));
        let start = script
            .line(first)
            .start
            .max(text.ceil_char_boundary(span.start.saturating_sub(CONTEXT_BYTES)));
        let end = script
            .line(last)
            .end
            .clamp(marked_end, text.floor_char_boundary(marked_end + CONTEXT_BYTES));
        let piece = |range: Range<usize>| text[range].replace("\r\n", "\n").replace('\r', "\n");
        Excerpt {
            first_line: self.locate(start).1,
            before: piece(start..span.start),
            marked: piece(span.start..marked_end),
            after: piece(marked_end..end),
        }
    }

    /// Takes the remedy's diff between the masked texts, if it shows a credential, and notes
    /// whether its whole script will be masked.
    pub fn mask_diff(&self, remedy: &mut Remedy, path: &str) {
        if let Some(fixed) = &mut remedy.fixed_sql {
            fixed.is_masked = clean(&fixed.text) != fixed.text;
        }
        let (Some(masked), Some(diff)) = (&self.masked, &remedy.diff) else { return };
        let (text, mut start) = (self.script.text(), 0);
        let shows_secret =
            masked.as_bytes().chunk_by(|a, b| (*a == b'*') == (*b == b'*')).any(|run| {
                let span = start..start + run.len();
                start = span.end;
                text.as_bytes()[span.clone()] != *run && diff.contains(&text[span])
            });
        if shows_secret {
            remedy.diff = (remedy.target.as_ref())
                .and_then(|target| remedy::apply(&self.script, remedy.id, target).ok())
                .map(|rewritten| edit::diff(path, masked, &redact(&rewritten.sql)));
        }
    }
}
