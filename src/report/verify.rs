//! Which results of two scripts are compared, and what the comparison cannot show.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::Clues;
use crate::edit::verify::{Outcome, Pair, comparison};
use crate::profile::Engine;
use crate::sql::tree::Statement;
use crate::sql::{Script, Span, SqlLimit};

/// Two scripts that should give the same rows.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct VerifyRequest {
    /// The script before the edit.
    pub before: String,
    /// The script after it.
    pub after: String,
    /// Their dialect. Without it, the one that the text shows, or else SQL that all engines run.
    pub engine: Option<Engine>,
    /// Scripts of CREATE TABLE statements, for the columns of the tables that they read.
    pub schema: Vec<String>,
    /// Any line of the one statement of `before` to compare. Without it, all that differ.
    pub line: Option<usize>,
}

/// A query that compares two scripts' results.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Verification {
    /// The scripts' USE and SET lines, then one query. It quotes them unmasked, because it must run.
    pub sql: String,
    /// What to know when reading its result.
    pub cautions: Vec<Caution>,
}

/// One of the two scripts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edition {
    /// As it was.
    Before,
    /// As it was edited.
    After,
}

/// A limit of a [`Verification`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Caution {
    /// No engine was named, and the text looks like this one's.
    Inferred(Engine),
    /// No query differs, so each is compared with itself.
    NothingDiffers,
    /// The scripts differ in USE or SET lines, and both sides run under all of them.
    SharedSession,
    /// The script differs on this line in something other than a query.
    NotCompared(Edition, usize),
    /// This function or clause, on this line, can give other rows in each run.
    Unrepeatable(Edition, usize, String),
    /// Floating-point columns are compared to nine significant digits.
    Rounded,
    /// A column that may be a sum of doubles is compared digit for digit.
    Unrounded,
    /// The scripts are dbt models, so the query has Jinja and compares them as full refreshes.
    Model,
}

/// Why [`verify`](crate::verify) has no query to give.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VerifyError {
    /// The script has nothing that gives rows.
    #[error("there is no SELECT, INSERT or CREATE TABLE AS")]
    NoQuery(Edition),
    /// The chosen line of the first script is in no statement that gives rows.
    #[error("line {0} is not in a SELECT, INSERT or CREATE TABLE AS")]
    NoQueryAt(usize),
    /// Reading got stuck on this line.
    #[error("line {1} was not understood")]
    NotUnderstood(Edition, usize),
    /// Reading stopped on this line, because the statement is too large.
    #[error("line {1} is past a limit")]
    PastLimit(Edition, usize, SqlLimit),
    /// The other script has nothing to compare the statement on this line with.
    #[error("the statement at line {1} has no counterpart in the other script")]
    Unpaired(Edition, usize),
    /// The query itself changes data on this line.
    #[error("the query changes data at line {1}, so it cannot be run just to compare")]
    Writes(Edition, usize),
    /// This line, between two compared statements, undoes a USE or SET that the first one needs.
    #[error("line {1} changes the database or a setting between the statements to compare")]
    SessionChanges(Edition, usize),
    /// The columns are unknown, and each engine reads a whole row in its own way.
    #[error("the text shows neither the engine nor the same number of columns on both sides")]
    NeedsEngine,
}

impl Verification {
    pub(crate) fn of(request: &VerifyRequest) -> Result<Self, VerifyError> {
        let inferred = request.engine.is_none().then(|| shown_engine(request)).flatten();
        let engine = request.engine.or(inferred).unwrap_or(Engine::Other);
        let schema =
            Clues { schema: request.schema.clone(), ..Clues::default() }.declared_schema(engine);
        let [before, after] = [&request.before, &request.after]
            .map(|text| Script::with_schema(text, engine, &schema))
            .map(|script| script.full_refresh().unwrap_or(script));
        let outcomes = [Outcome::all(&before), Outcome::all(&after)];
        for (edition, script, outcomes) in
            [(Edition::Before, &before, &outcomes[0]), (Edition::After, &after, &outcomes[1])]
        {
            if outcomes.is_empty() {
                let stuck = script.stuck_at().next().map(|at| unread(edition, script, at));
                return Err(stuck.unwrap_or(VerifyError::NoQuery(edition)));
            }
        }
        let mut cautions = Vec::from_iter(inferred.map(Caution::Inferred));
        cautions.extend(before.template.is_model.then_some(Caution::Model));
        let mut pairs = paired(&outcomes[0], &outcomes[1], request.line)?;
        if pairs.iter().any(Pair::differs) {
            pairs.retain(Pair::differs);
        } else {
            cautions.push(Caution::NothingDiffers);
        }
        let sides = |edition| {
            pairs.iter().map(move |pair| match edition {
                Edition::Before => pair.before,
                Edition::After => pair.after,
            })
        };
        let mut sessions = Vec::new();
        for edition in [Edition::Before, Edition::After] {
            sides(edition).try_for_each(|outcome| require_readable(edition, outcome))?;
            sessions.push(session(edition, &sides(edition).collect::<Vec<_>>())?);
        }
        let later: FxHashSet<_> = sessions[1].iter().collect();
        let mut lines: Vec<_> = sessions[0].iter().filter(|line| !later.contains(line)).collect();
        lines.extend(&sessions[1]);
        cautions.extend((sessions[0] != sessions[1]).then_some(Caution::SharedSession));
        if request.line.is_none() {
            cautions.extend(uncompared(Edition::Before, &outcomes[0], &after));
            cautions.extend(uncompared(Edition::After, &outcomes[1], &before));
        }
        for pair in &pairs {
            let sides = [(Edition::Before, pair.before), (Edition::After, pair.after)];
            cautions.extend(sides.into_iter().find_map(|(edition, outcome)| {
                outcome
                    .unrepeatable()
                    .map(|(line, what)| Caution::Unrepeatable(edition, line, what))
            }));
        }
        cautions.extend(pairs.iter().any(Pair::rounds).then_some(Caution::Rounded));
        cautions.extend(
            pairs.iter().any(Pair::may_differ_in_last_digits).then_some(Caution::Unrounded),
        );
        let query = comparison(&pairs).ok_or(VerifyError::NeedsEngine)?;
        let sql = lines.iter().map(|line| format!("{line};\n")).chain([query]).collect();
        Ok(Self { sql, cautions })
    }
}

/// The only engine whose signs the scripts have outside their strings and comments.
fn shown_engine(request: &VerifyRequest) -> Option<Engine> {
    let mut words = String::from(" ");
    for text in [&request.before, &request.after] {
        let script = Script::parse(text, Engine::Other);
        let tokens =
            script.tokens_in(&(0..text.len())).iter().map(|token| script.source(&token.span));
        words.extend(
            tokens
                .filter(|word| !word.ends_with(['\'', '"']))
                .map(|word| word.to_lowercase() + " "),
        );
    }
    let shows = |engine: &Engine| {
        engine.dialect().checks().signs.iter().any(|sign| words.contains(&format!(" {sign}")))
    };
    let mut shown = Engine::ALL.into_iter().filter(shows);
    shown.next().filter(|_| shown.next().is_none())
}

/// Results are paired in order: all of them if there are as many, otherwise those of each table.
fn paired<'a>(
    before: &'a [Outcome<'a>],
    after: &'a [Outcome<'a>],
    line: Option<usize>,
) -> Result<Vec<Pair<'a>>, VerifyError> {
    let tables = |outcomes: &'a [Outcome]| {
        let mut tables: Vec<_> = outcomes.iter().map(|outcome| &outcome.table).collect();
        tables.sort();
        tables
    };
    let by_table = before.len() != after.len() || tables(before) == tables(after);
    let table = |outcome: &'a Outcome| if by_table { outcome.table.as_str() } else { "" };
    let mut waiting: BTreeMap<&str, Vec<&Outcome>> = BTreeMap::new();
    after.iter().rev().for_each(|outcome| waiting.entry(table(outcome)).or_default().push(outcome));
    let mut pairs = Vec::new();
    for before in before {
        let after = waiting.get_mut(table(before)).and_then(Vec::pop);
        let (script, span) = (before.script, &before.statement.span);
        if line.is_none_or(|line| {
            (script.line_of(span.start)..=script.line_of(span.end)).contains(&line)
        }) {
            let after = after.ok_or(VerifyError::Unpaired(Edition::Before, before.line()))?;
            pairs.push(Pair { before, after });
        }
    }
    match (line, waiting.values().flatten().next()) {
        (Some(line), _) if pairs.is_empty() => Err(VerifyError::NoQueryAt(line)),
        (None, Some(left)) => Err(VerifyError::Unpaired(Edition::After, left.line())),
        _ => Ok(pairs),
    }
}

/// Text that was not understood could hold anything, so it is never copied.
fn require_readable(edition: Edition, outcome: &Outcome) -> Result<(), VerifyError> {
    let script = outcome.script;
    if let Some(at) = outcome.side_effect() {
        return Err(VerifyError::Writes(edition, script.line_of(at.start)));
    }
    let mut statements = outcome.spans().filter_map(|span| script.statement_at(span.start));
    let stuck = statements.find_map(|statement| statement.stuck_at.as_ref());
    stuck.map_or(Ok(()), |at| Err(unread(edition, script, at)))
}

fn unread(edition: Edition, script: &Script, token: &Span) -> VerifyError {
    let line = script.line_of(token.start);
    let past = script.limit_at(token).map(|limit| VerifyError::PastLimit(edition, line, limit));
    past.unwrap_or(VerifyError::NotUnderstood(edition, line))
}

/// The lines that prepare the session for all of these results, of which there is at least one.
fn session<'a>(edition: Edition, outcomes: &[&Outcome<'a>]) -> Result<Vec<&'a str>, VerifyError> {
    let (script, starts) =
        (outcomes[0].script, outcomes.iter().map(|own| own.statement.span.start));
    let (first, last) = (starts.clone().min().unwrap_or(0), starts.max().unwrap_or(0));
    let mut set = BTreeMap::new();
    for span in script.session_before(last) {
        let text = script.source(span);
        let name = text.split('=').next().unwrap_or(text).trim().to_lowercase();
        let replaces = set.insert(name, text).is_some_and(|earlier| earlier != text);
        if span.start > first && (replaces || script.head(span)[0] == "use") {
            return Err(VerifyError::SessionChanges(edition, script.line_of(span.start)));
        }
    }
    Ok(script.session_before(last).map(|span| script.source(span)).collect())
}

/// The first statement or INSERT clause that the other script lacks, and that is not compared.
fn uncompared(edition: Edition, outcomes: &[Outcome], other: &Script) -> Option<Caution> {
    let script = outcomes.first()?.script;
    let heads = other.tree.writes.iter().map(|write| &write.span);
    let theirs = other.tree.statements.iter().map(|statement| &statement.span).chain(heads);
    let theirs: FxHashSet<_> = theirs.map(|span| other.one_line(span)).collect();
    let read =
        outcomes.iter().flat_map(Outcome::spans).filter_map(|span| script.statement_at(span.start));
    let read: FxHashSet<_> = read.map(|statement| statement.span.start).collect();
    let is_left_out =
        |own: &&Statement| !read.contains(&own.span.start) && !script.prepares_session(own);
    let left_out = script.tree.statements.iter().filter(is_left_out).map(|own| &own.span);
    let heads = outcomes.iter().map(|outcome| &outcome.head).filter(|_| edition == Edition::After);
    let is_new = |span: &&Span| !span.is_empty() && !theirs.contains(&script.one_line(span));
    let found = left_out.chain(heads).find(is_new)?;
    Some(Caution::NotCompared(edition, script.line_of(found.start)))
}
