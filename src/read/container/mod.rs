//! Directories, archives and compression, taken off once for every format.

#[cfg(feature = "remote")]
mod arriving;
mod blocks;
#[cfg(feature = "remote")]
mod copy;
mod entry;
mod layers;
mod members;
mod meter;
mod rewrite;

#[cfg(feature = "remote")]
pub use arriving::open_arriving_zip;
#[cfg(feature = "remote")]
pub use copy::copy_entry;
pub use entry::{Entry, EntryKind};
pub use members::may_be_export;
pub use rewrite::rewrite;

use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use tempfile::SpooledTempFile;
use zip::ZipArchive;
use zip::result::ZipError;

use self::layers::{Peeked, Stream};
use self::members::Choice;
use self::meter::Meter;
use super::limits::LAYERS;
use super::reader::Log;
use super::{Fault, Opened, Options, ReadError, streaming_readers};
use crate::say;

/// A zip is read from its end, so one that arrives as a stream is kept: in memory up to this size.
const ZIP_IN_MEMORY: usize = 16 << 20;
/// `read_to_end` zeroes the room that it offers a stream. Unbounded, that is up to twice the text.
const TEXT_AT_ONCE: u64 = 256 << 10;

/// Whether `path` holds the parts of one log, rather than exports of their own.
pub fn is_log_directory(path: &Path) -> bool {
    let folder = path.to_owned();
    folder.members().is_ok_and(|members| holds_one_log(&folder, &members))
}

/// Whether the `members` of `folder` are the parts of one log, rather than exports of their own.
pub fn holds_one_log<E: Entry>(folder: &E, members: &[E]) -> bool {
    let (name, files) = (folder.name(), names(members));
    streaming_readers().any(|reader| reader.is_log_directory(&name, &files))
}

pub fn open(input: Stream, options: Options) -> Result<Opened, ReadError> {
    let meter = Meter::new(options, None);
    open_stream(Peeked::new(Box::new(meter.packed(input)))?, &meter, 0)
}

pub fn open_entry(
    entry: &impl Entry,
    options: Options,
    layers: usize,
) -> Result<Opened, ReadError> {
    let size = match entry.kind()? {
        EntryKind::Folder => return open_directory(entry, options, layers + 1),
        EntryKind::Pipe => return open(Box::new(entry.open()?), options),
        EntryKind::File(size) => size,
    };
    let meter = Meter::new(options, Some(size));
    let mut file = meter.packed(entry.open()?);
    let input = Peeked::new(Box::new(&mut file))?;
    if !input.is_zip() {
        return open_stream(input, &meter, 0);
    }
    drop(input);
    open_zip(file, &meter, 1)
}

fn open_directory(
    folder: &impl Entry,
    options: Options,
    layers: usize,
) -> Result<Opened, ReadError> {
    LAYERS.check(layers)?;
    let members = folder.members()?;
    match members::choose(&names(&members))? {
        Choice::One(index) => open_entry(&members[index], options, layers),
        Choice::Log(reader, parts) => {
            let files = || parts.files.iter().map(|&index| &members[index]);
            let meter = Meter::new(options, files().map(size).sum());
            let mut log = reader.begin(parts.complete, meter.options.sieve);
            for file in files() {
                read_part(&mut *log, Box::new(meter.packed(file.open()?)), &meter, 0)?;
            }
            finish(log, &meter)
        }
    }
}

fn open_zip(
    input: impl Read + Seek + Send,
    meter: &Meter,
    layers: usize,
) -> Result<Opened, ReadError> {
    let (mut archive, choice) = choose_in_zip(input, layers)?;
    match choice {
        Choice::One(index) => {
            let member = meter.unpacked("zip", archive.by_index(index).map_err(zip_fault)?);
            open_stream(Peeked::new(Box::new(member))?, meter, layers)
        }
        Choice::Log(reader, parts) => {
            let mut log = reader.begin(parts.complete, meter.options.sieve);
            for index in parts.files {
                let member = meter.unpacked("zip", archive.by_index(index).map_err(zip_fault)?);
                read_part(&mut *log, Box::new(member), meter, layers)?;
            }
            finish(log, meter)
        }
    }
}

fn choose_in_zip<R: Read + Seek>(
    input: R,
    layers: usize,
) -> Result<(ZipArchive<BufReader<R>>, Choice), ReadError> {
    LAYERS.check(layers)?;
    let archive = ZipArchive::new(BufReader::new(input)).map_err(zip_fault)?;
    let names: Vec<_> =
        archive.file_names_raw().map(|name| String::from_utf8_lossy(name).into_owned()).collect();
    Ok((archive, members::choose(&names)?))
}

fn seekable(input: Peeked) -> io::Result<SpooledTempFile> {
    let mut kept = tempfile::spooled_tempfile(ZIP_IN_MEMORY);
    io::copy(&mut input.into_stream(), &mut kept)?;
    Ok(kept)
}

fn open_stream<'a>(
    input: Peeked<'a>,
    meter: &'a Meter,
    mut layers: usize,
) -> Result<Opened, ReadError> {
    let input = input.decompress(meter, &mut layers)?;
    if input.is_zip() {
        return open_zip(seekable(input)?, meter, layers + 1);
    }
    let encoding = meter.options.encoding;
    let head = input.head_text(encoding);
    if let Some(reader) = streaming_readers().find(|reader| reader.recognises(&head)) {
        let mut log = reader.begin(true, meter.options.sieve);
        read_events(&mut *log, input, meter)?;
        return finish(log, meter);
    }
    let mut bytes = Vec::new();
    let limit = super::text_limit(&head);
    let mut input = input.into_stream().take(limit.max + 1);
    while input.by_ref().take(TEXT_AT_ONCE).read_to_end(&mut bytes)? > 0 {}
    limit.check(bytes.len())?;
    if meter.cut_off() {
        return Err(meter::cut_off().into());
    }
    super::into_text(bytes, encoding).map(Opened::Text)
}

fn read_part<'a>(
    log: &mut dyn Log,
    part: Stream<'a>,
    meter: &'a Meter,
    mut layers: usize,
) -> Result<(), ReadError> {
    let input = Peeked::new(part)?.decompress(meter, &mut layers)?;
    if !input.is_zip() {
        return read_events(log, input, meter);
    }
    let (mut archive, choice) = choose_in_zip(seekable(input)?, layers + 1)?;
    choice.into_positions().into_iter().try_for_each(|index| {
        let member = meter.unpacked("zip", archive.by_index(index).map_err(zip_fault)?);
        read_part(log, Box::new(member), meter, layers + 1)
    })
}

fn read_events(log: &mut dyn Log, input: Peeked, meter: &Meter) -> Result<(), ReadError> {
    let encoding = meter.options.encoding;
    log.read(&input.head_text(encoding), &mut input.into_utf8(encoding))
}

fn finish(log: Box<dyn Log>, meter: &Meter) -> Result<Opened, ReadError> {
    log.finish(meter.cut_off())
        .map(|profile| Opened::Profile(Box::new(profile.named_after_models())))
}

fn names(entries: &[impl Entry]) -> Vec<String> {
    entries.iter().map(Entry::name).collect()
}

fn size(entry: &impl Entry) -> Option<u64> {
    match entry.kind().ok()? {
        EntryKind::File(size) => Some(size),
        EntryKind::Folder | EntryKind::Pipe => None,
    }
}

fn zip_fault(error: ZipError) -> Fault {
    match error {
        ZipError::Io(error) if error.kind() != io::ErrorKind::UnexpectedEof => error.into(),
        ZipError::Io(_) | ZipError::InvalidArchive(_) => Fault::Malformed(say!(
            "the zip archive is cut off or damaged ({error})",
            "zip 压缩包不完整或已损坏（{error}）"
        )),
        _ => Fault::Malformed(say!(
            "the zip archive cannot be read ({error}): unpack it first",
            "无法读取该 zip 压缩包（{error}），请先解压"
        )),
    }
}
