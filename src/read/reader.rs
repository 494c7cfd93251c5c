//! What a reader must answer. `READERS` in the parent module lists them.

use std::collections::BTreeMap;
use std::io::Read;

use super::{Fault, ReadError};
use crate::profile::{Engine, Profile, Query};
use crate::say;

/// Reads the exports of one engine.
pub trait Reader {
    /// The engine whose export page helps with this reader's errors.
    fn engine(&self) -> Engine;

    /// The profile in a whole text, or `None` if the text is not this reader's.
    fn read(&self, text: &str) -> Option<Result<Profile, ReadError>>;

    /// How to read this engine's logs, if they can be too large to hold in memory.
    fn streaming(&self) -> Option<&dyn Streaming> {
        None
    }
}

/// Reads logs as they stream past, also where one is written as several files.
pub trait Streaming {
    /// Whether the input that begins with `head` is such a log.
    fn recognises(&self, head: &str) -> bool;

    /// Whether the files of this directory are one log, rather than exports of their own.
    fn is_log_directory(&self, name: &str, files: &[String]) -> bool;

    /// The parts of a log among `files`. If there are none, it drops the files that it knows not
    /// to be the export.
    fn find_parts(&self, files: &mut Files) -> Result<Option<Parts>, Fault>;

    /// A log of which nothing is read yet.
    fn begin(&self, has_every_part: bool, sieve: Option<&dyn Sieve>) -> Box<dyn Log>;
}

/// Decides which queries of a long log stay in its profile.
pub trait Sieve: Sync {
    /// The sink for one reading of one log.
    fn begin(&self) -> Box<dyn QuerySink>;
}

/// Takes the queries of one log as they end.
pub trait QuerySink: Send {
    /// `job` has what is known so far of the job as a whole, and no queries.
    fn take(&mut self, job: &Profile, query: Query);

    /// Adds what it kept to the profile, which has the queries that it was never given.
    fn finish(self: Box<Self>, profile: &mut Profile);
}

/// One log that is being read.
pub trait Log {
    /// Reads the next part, which is UTF-8 and begins with `head`.
    fn read(&mut self, head: &str, part: &mut (dyn Read + Send)) -> Result<(), ReadError>;

    /// Notes that some part never came, where that was not known at the start.
    #[cfg(feature = "remote")]
    fn lacks_parts(&mut self);

    /// The profile of all the parts. `cut_off` says that their container ended early.
    fn finish(self: Box<Self>, cut_off: bool) -> Result<Profile, ReadError>;
}

/// The paths in a directory or an archive, each with its position in the listing.
pub type Files<'a> = BTreeMap<&'a str, usize>;

/// The files of one log.
#[derive(Debug, PartialEq)]
pub struct Parts {
    /// Positions in the listing, oldest part first.
    pub files: Vec<usize>,
    pub complete: bool,
}

/// A path's folder and its file name.
pub fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once(['/', '\\']).unwrap_or(("", path))
}

/// The one candidate for the export, or a fault that asks the user to choose.
pub fn only<T>(candidates: BTreeMap<&str, T>) -> Result<T, Fault> {
    let (count, mut candidates) = (candidates.len(), candidates.into_iter());
    match (candidates.next(), candidates.next()) {
        (None, _) => Err(Fault::Malformed(say!("there is no export in it", "其中没有导出文件"))),
        (Some((_, only)), None) => Ok(only),
        (Some((first, _)), Some((second, _))) => Err(Fault::Malformed(say!(
            "it holds {count} files, such as {first:?} and {second:?}: \
             pass one of them, or run `unskew scan` on a folder of them",
            "其中有 {count} 个文件，如 {first:?} 和 {second:?}：请只传入一个，或把它们放进目录后运行 `unskew scan`"
        ))),
    }
}
