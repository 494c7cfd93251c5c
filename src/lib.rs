//! Finds data skew in warehouse jobs from their exported profiles: which stage, why, which line of
//! SQL, what to change, and what that saves.
//!
//! ```
//! use unskew::diagnose::Cause;
//! use unskew::report::Clues;
//!
//! let profile = unskew::read::parse(
//!     "stage,task,seconds,rows\n\
//!      rank,0,180,16000000\n\
//!      rank,1,6,180000\n\
//!      rank,2,5,175000\n\
//!      rank,3,6,182000\n",
//! )?;
//! let sql = "select row_number() over (partition by phone order by bound_at) from users";
//! let report = unskew::analyze(&profile, &Clues { sql: Some(sql.into()), ..Clues::default() })?;
//!
//! let finding = &report.findings[0];
//! assert_eq!(finding.cause, Cause::HotKey);
//! assert_eq!(finding.place.key, Some(vec!["phone".to_owned()]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`read::open_path`] opens files, archives and log directories, [`source`] opens and saves links,
//! and [`render`] turns a report into text.
//! Each command is a function here: [`analyze`], [`fix`], [`probe`], [`verify`],
//! [`compare`], [`check`], [`scan`] and [`fetch`]. With `default-features = false` the crate leaves out the
//! command line.

#![warn(missing_docs)]

pub mod diagnose;
mod dialect;
mod edit;
mod estimate;
mod page;
mod parallel;
pub mod profile;
mod quoted;
pub mod read;
mod remedy;
pub mod render;
pub mod report;
pub mod source;
mod sql;
mod stats;

pub use page::{Lang, Message};

use std::io::{Seek, Write};
use std::path::PathBuf;

use profile::Profile;
use report::compare::Applied;
use report::fleet::{self, Fleet, Ranking};
use report::{
    CheckError, Clues, Comparison, Fix, FixRequest, Gate, LinkError, Report, Selection, Settings,
    Unmeasured, Verification, VerifyError, VerifyRequest, WriteError,
};
use source::Address;

/// Measures every stage, diagnoses the costly ones, links them to the SQL and estimates the remedies.
/// Fails only on a link in `clues` that names no stage or no place in the SQL.
pub fn analyze(profile: &Profile, clues: &Clues) -> Result<Report, LinkError> {
    Report::of(profile, clues)
}

/// Writes a remedy into the SQL of `clues`. With a profile, a remedy that [`analyze`] offers comes
/// back as the same edit, or as its advice. Without one, the request names the remedy, line and engine.
///
/// ```
/// use unskew::profile::Engine;
/// use unskew::report::{Clues, FixRequest, Grade, RemedyId, Selection};
///
/// let sql = "select * from orders o join shops s on o.shop_id = s.id";
/// let request = FixRequest {
///     selection: Selection { line: Some(1), engine: Some(Engine::Spark), ..Selection::default() },
///     remedy: Some(RemedyId::Broadcast),
///     salts: None,
/// };
/// let fix = unskew::fix(None, &Clues { sql: Some(sql.into()), ..Clues::default() }, &request)?;
/// assert_eq!(fix.grade, Grade::SameRows);
/// assert!(fix.sql.to_lowercase().contains("/*+ broadcast(s) */"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn fix(
    profile: Option<&Profile>,
    clues: &Clues,
    request: &FixRequest,
) -> Result<Fix, WriteError> {
    match profile {
        Some(profile) => Fix::for_profile(profile, clues, request),
        None => Fix::for_line(clues, request),
    }
}

/// Writes a query that counts the suspect key's heaviest values. It quotes the SQL unmasked, because
/// it must run. [`read::parse_keys`] reads its result, for [`Clues::keys`].
///
/// ```
/// use unskew::report::{Clues, Selection};
///
/// let profile = unskew::read::parse("stage,task,seconds,rows\nr,0,180,9000\nr,1,6,90\nr,2,5,80\n")?;
/// let sql = "select rank() over (partition by phone order by at) from users where token = 'a'";
/// let clues = Clues { sql: Some(sql.into()), ..Clues::default() };
/// let query = unskew::probe(Some(&profile), &clues, &Selection::default())?;
/// assert!(query.contains("GROUP BY phone") && query.contains("token = 'a'"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn probe(
    profile: Option<&Profile>,
    clues: &Clues,
    selection: &Selection,
) -> Result<String, WriteError> {
    match profile {
        Some(profile) => report::probe::for_profile(profile, clues, selection),
        None => report::probe::for_line(clues, selection),
    }
}

/// Writes a read-only query that lists every table's size by segment. With a `table`, it measures
/// distribution keys for that one, among them the keys that [`Clues::sql`] joins it on.
/// [`read::parse`] reads the result. `None` if the engine's tables have no such keys.
///
/// ```
/// use unskew::{profile::Engine, report::Clues};
///
/// let query = unskew::probe_storage(Engine::Greenplum, Some("orders"), &Clues::default());
/// assert!(query.is_some_and(|query| query.contains("'orders'")));
/// ```
pub fn probe_storage(
    engine: profile::Engine,
    table: Option<&str>,
    clues: &Clues,
) -> Option<String> {
    report::probe::for_storage(engine, table, clues)
}

/// Writes one read-only query that compares the rows of two scripts by count and checksum.
///
/// ```
/// use unskew::report::VerifyRequest;
///
/// let verification = unskew::verify(&VerifyRequest {
///     before: "insert into totals select shop, count(*) from orders group by shop".into(),
///     after: "insert into totals select shop, count(id) from orders group by shop".into(),
///     ..VerifyRequest::default()
/// })?;
/// assert!(verification.sql.contains("count(id)") && !verification.sql.contains("insert"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn verify(request: &VerifyRequest) -> Result<Verification, VerifyError> {
    Verification::of(request)
}

/// Says what changed between two runs, stage by stage, and whether the predicted saving came true.
/// If `after` is a plan that has not run, says what it does with each skewed shuffle instead.
///
/// ```
/// use unskew::report::{Clues, compare::Verdict};
///
/// let before = unskew::read::parse("stage,task,seconds,rows\nr,0,180,9000\nr,1,6,90\nr,2,5,80\n")?;
/// let after = unskew::read::parse("stage,task,seconds,rows\nr,0,62,3090\nr,1,61,3050\nr,2,60,3030\n")?;
/// let report = |profile| unskew::analyze(profile, &Clues::default());
/// assert_eq!(unskew::compare(&report(&before)?, &report(&after)?)?.verdict, Verdict::Improved);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn compare(before: &Report, after: &Report) -> Result<Comparison, Unmeasured> {
    compare_applied(before, after, &Applied::default())
}

/// As [`compare`], where the later run's export does not show which remedy was applied.
pub fn compare_applied(
    before: &Report,
    after: &Report,
    applied: &Applied,
) -> Result<Comparison, Unmeasured> {
    match (before.is_measured(), after.is_measured()) {
        (false, _) => Err(Unmeasured::Before),
        (_, false) => Comparison::with_plan(before, after).ok_or(Unmeasured::After),
        _ => Ok(Comparison::of(before, after, applied)),
    }
}

/// Holds runs against a budget. Each run is a name with its report, or with the reason why it
/// could not be read. With a baseline, only what got worse is a breach.
///
/// ```
/// use unskew::report::{Clues, Settings, Status};
///
/// let profile = unskew::read::parse("stage,task,seconds,rows\nr,0,180,9000\nr,1,6,90\nr,2,5,80\n")?;
/// let run = ("nightly".to_owned(), Ok(unskew::analyze(&profile, &Clues::default())?));
/// assert_eq!(unskew::check([run], &Settings::default(), None)?.status, Status::Fail);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check(
    runs: impl IntoIterator<Item = (String, Result<Report, String>)>,
    settings: &Settings,
    baseline: Option<&Report>,
) -> Result<Gate, CheckError> {
    Gate::of(runs, settings, baseline)
}

/// Ranks the jobs of these exports, saved reports and earlier scans by what fixing their skew would
/// win back. A file that cannot be read is listed in the result.
///
/// ```
/// use unskew::report::fleet::{Health, Ranking};
///
/// let fleet = unskew::scan(&["samples/table/tasks.csv".into()], Ranking::Time);
/// assert_eq!(fleet.jobs[0].health, Health::Skewed);
/// ```
pub fn scan(exports: &[PathBuf], ranking: Ranking) -> Fleet {
    let exports: Vec<_> = exports.iter().cloned().map(Address::Path).collect();
    scan_addresses(&exports, ranking)
}

/// As [`scan`], for runs that may be on other machines. [`source::Link::list`] finds them.
pub fn scan_addresses(runs: &[Address], ranking: Ranking) -> Fleet {
    let digest = report::Digest::default();
    let open = |run: &Address| {
        run.open(read::Options { sieve: Some(&digest), ..read::Options::default() })
            .map_err(|error| error.message())
    };
    fleet::with_records(runs, Lang::En, open, |records| Fleet::of(records, ranking))
}

/// Saves the export behind a link as one file, with its SQL and with credentials masked as in a
/// report. Nothing is written until the whole export has arrived.
///
/// ```no_run
/// use unskew::source::Address;
///
/// if let Address::Remote(link) = "http://history:18080/history/app-20250301-0007".into() {
///     unskew::fetch(&link, Default::default(), &mut std::fs::File::create("job.zip")?)?;
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn fetch(
    link: &source::Link,
    options: read::Options,
    file: &mut dyn Write,
) -> Result<(), source::Error> {
    // This file has no name, so no unmasked copy outlives the process.
    let mut original = tempfile::tempfile()?;
    link.save(options, &mut original)?;
    original.rewind()?;
    let mut scrubber = report::scrub::Scrubber::default();
    Ok(read::rewrite(original, options, file, &mut |text| scrubber.scrubbed(text))?)
}
