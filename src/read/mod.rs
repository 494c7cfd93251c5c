//! Bytes → [`Profile`]. Every format is recognised by its content, never by a file name.

mod cells;
mod container;
mod error;
mod greenplum;
mod grid;
mod id_set;
mod limits;
mod maxcompute;
mod reader;
mod spark;
mod table;

pub(crate) use container::rewrite;
pub use container::{Entry, EntryKind, holds_one_log, is_log_directory, may_be_export};
#[cfg(feature = "remote")]
pub(crate) use container::{copy_entry, open_arriving_zip};
pub use error::{Fault, ReadError};
pub use maxcompute::Link as MaxComputeLink;
pub use reader::{QuerySink, Sieve};
pub(crate) use spark::is_unread_setting;
pub use table::parse_keys;

use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use self::reader::{Reader, Streaming};
use crate::profile::Profile;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Every reader, in the order in which they are offered a text. The least particular comes last.
const READERS: &[&dyn Reader] = &[
    &spark::Spark,
    &table::SummaryMetrics,
    &maxcompute::MaxCompute,
    &greenplum::Greenplum,
    &table::TaskTable,
];

fn streaming_readers() -> impl Iterator<Item = &'static dyn Streaming> {
    READERS.iter().filter_map(|reader| reader.streaming())
}

/// How to open an input.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// The encoding of text without a byte order mark; UTF-8 if `None`.
    pub encoding: Option<&'static Encoding>,
    /// Called now and then with the bytes read so far and their total, if known.
    pub progress: Option<&'a (dyn Fn(u64, Option<u64>) + Sync)>,
    /// What takes the queries of a long log as they end. Without it they are all kept in memory.
    pub sieve: Option<&'a dyn Sieve>,
}

/// An input with its containers removed.
pub enum Opened {
    /// An event log, which is read as it streams past.
    Profile(Box<Profile>),
    /// Anything else, for [`parse`].
    Text(String),
}

/// Opens a file, a log directory or an archive.
pub fn open_path(path: &Path, options: Options) -> Result<Opened, ReadError> {
    open_entry(&path.to_owned(), options)
}

/// Opens a file, a log directory or an archive, wherever it is kept.
pub fn open_entry(entry: &impl Entry, options: Options) -> Result<Opened, ReadError> {
    container::open_entry(entry, options, 0)
}

/// Opens a stream, which may be compressed or an archive.
pub fn open(input: impl Read + Send, options: Options) -> Result<Opened, ReadError> {
    container::open(Box::new(input), options)
}

/// Text in `encoding`, or UTF-8, unless a byte order mark says otherwise.
pub fn decode(bytes: &[u8], encoding: Option<&'static Encoding>) -> Result<String, ReadError> {
    match encoding.unwrap_or(UTF_8).decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, used, true) => Err(Fault::Encoding(used.name()).into()),
    }
}

/// As [`decode`], but plain UTF-8 stays where it is.
fn into_text(bytes: Vec<u8>, encoding: Option<&'static Encoding>) -> Result<String, ReadError> {
    if encoding.is_some_and(|it| it != UTF_8) {
        return decode(&bytes, encoding);
    }
    let mut text = String::from_utf8(bytes).or_else(|error| decode(error.as_bytes(), None))?;
    if text.starts_with(BYTE_ORDER_MARK) {
        text.remove(0);
    }
    Ok(text)
}

/// How long the text that begins with `head` may be.
fn text_limit(head: &str) -> limits::Limit {
    if maxcompute::is_json(head) { limits::DETAIL } else { limits::TEXT }
}

/// Reads an export of any engine.
pub fn parse(text: &str) -> Result<Profile, ReadError> {
    let text = &*grid::tidy(text);
    if text.trim().is_empty() {
        return Err(Fault::Empty.into());
    }
    let read = |reader: &&dyn Reader| {
        let blame = |error| ReadError { engine: Some(reader.engine()), ..error };
        Some(reader.read(text)?.map(Profile::named_after_models).map_err(blame))
    };
    READERS.iter().find_map(read).unwrap_or(Err(Fault::Unrecognised.into()))
}

impl Opened {
    /// The profile, for which text is now parsed.
    pub fn into_profile(self) -> Result<Profile, ReadError> {
        match self {
            Self::Profile(profile) => Ok(*profile),
            Self::Text(text) => parse(&text),
        }
    }
}
