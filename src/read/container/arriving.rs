//! A zip of one log, read from its start while it still arrives.
//!
//! The `zip` crate cannot do this for the archives that Java writes, whose sizes follow the data.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;

use super::layers::{Peeked, Stream};
use super::members::{Choice, choose};
use super::meter::Meter;
use super::{ZIP_IN_MEMORY, finish, open_stream, read_part};
use crate::read::reader::Log;
use crate::read::{Fault, Opened, Options, ReadError};
use crate::say;

// The layout is that of PKWARE's APPNOTE, section 4.3.
const MEMBER: [u8; 4] = *b"PK\x03\x04";
const DESCRIPTOR: [u8; 4] = *b"PK\x07\x08";
const DIRECTORY: [u8; 4] = *b"PK\x01\x02";
const DIRECTORY_END: [u8; 4] = *b"PK\x05\x06";
const HAS_DESCRIPTOR: u16 = 1 << 3;
const STORED: u16 = 0;
const DEFLATED: u16 = 8;

/// Parts that come before their turn wait in a temporary file. Nothing else is kept.
pub fn open_arriving_zip(input: impl Read + Send, options: Options) -> Result<Opened, ReadError> {
    let meter = Meter::new(options, None);
    let (mut single, mut log) = (None, None::<Box<dyn Log>>);
    let (mut names, mut early) = (Vec::new(), Vec::<(String, Range<u64>)>::new());
    let mut kept = tempfile::spooled_tempfile(ZIP_IN_MEMORY);
    each_member(meter.packed(input), |name, member| {
        let mut member = meter.unpacked("zip", member);
        match choose(std::slice::from_ref(&name)) {
            Err(_not_an_export) => {}
            Ok(Choice::One(_)) if single.is_some() => return Err(several()),
            Ok(Choice::One(_)) => {
                single = Some(open_stream(Peeked::new(Box::new(member))?, &meter, 1)?);
            }
            Ok(Choice::Log(reader, _)) => {
                names.push(name);
                if matches!(choose(&names)?, Choice::Log(_, parts) if parts.complete && parts.files.len() == names.len())
                {
                    let log = log.get_or_insert_with(|| reader.begin(true, meter.options.sieve));
                    return read_part(&mut **log, Box::new(member), &meter, 1);
                }
                let start = kept.stream_position()?;
                let end = start + io::copy(&mut member, &mut kept)?;
                early.extend(names.pop().map(|name| (name, start..end)));
            }
        }
        Ok(())
    })?;
    let read = names.len();
    names.extend(early.iter().map(|(name, _)| name.clone()));
    match single {
        Some(opened) if names.is_empty() => return Ok(opened),
        Some(_) => return Err(several()),
        None => {}
    }
    let Choice::Log(reader, parts) = choose(&names)? else { return Err(several()) };
    if !parts.files.iter().copied().take(read).eq(0..read) {
        let why = say!(
            "the log was compacted while it was sent: try again",
            "日志在下载过程中被合并（compaction）了，请重试"
        );
        return Err(Fault::Malformed(why).into());
    }
    let mut log = log.unwrap_or_else(|| reader.begin(true, meter.options.sieve));
    if !parts.complete {
        log.lacks_parts();
    }
    for index in &parts.files[read..] {
        let range = &early[index - read].1;
        kept.seek(SeekFrom::Start(range.start))?;
        read_part(&mut *log, Box::new((&mut kept).take(range.end - range.start)), &meter, 1)?;
    }
    finish(log, &meter)
}

fn several() -> ReadError {
    Fault::Malformed(say!("the zip archive holds more than one log", "zip 压缩包中有多份日志"))
        .into()
}

/// Gives `take` each member's name and bytes. Succeeds only if every checksum is right and the
/// archive's directory follows, so that a cut archive never passes for a whole one.
fn each_member(
    input: impl Read + Send,
    mut take: impl FnMut(String, Stream) -> Result<(), ReadError>,
) -> Result<(), ReadError> {
    let mut input = BufReader::with_capacity(64 << 10, input);
    let mut mark = bytes(&mut input)?;
    while mark == MEMBER {
        let header: [u8; 26] = bytes(&mut input)?;
        let short = |at: usize| u16::from_le_bytes([header[at], header[at + 1]]);
        let long = |at: usize| u32::from(short(at)) | u32::from(short(at + 2)) << 16;
        let (flags, method, mut checksum, size) = (short(2), short(4), long(10), long(14));
        let (name_length, extra_length) = (usize::from(short(22)), usize::from(short(24)));
        let mut name = vec![0; name_length + extra_length];
        input.read_exact(&mut name).map_err(cut_if_ended)?;
        let data: Stream = match method {
            STORED => Box::new((&mut input).take(size.into())),
            DEFLATED => Box::new(DeflateDecoder::new(&mut input)),
            _ => {
                return Err(Fault::Malformed(say!(
                    "the zip archive is not compressed with Deflate",
                    "zip 压缩包用的不是 Deflate 压缩方式"
                ))
                .into());
            }
        };
        let mut data = CrcReader::new(data);
        let name = String::from_utf8_lossy(&name[..name_length]).into_owned();
        let taken = take(name, Box::new(&mut data));
        // What is wrong with the bytes of a cut member is that they are cut.
        let is_ended = |error: &io::Error| error.kind() == io::ErrorKind::UnexpectedEof;
        if taken.is_err() && data.read(&mut [0]).is_err_and(|error| is_ended(&error)) {
            return Err(cut().into());
        }
        taken?;
        io::copy(&mut data, &mut io::sink()).map_err(cut_if_ended)?;
        let found = data.crc().sum();
        drop(data);
        mark = bytes(&mut input)?;
        if flags & HAS_DESCRIPTOR != 0 {
            checksum =
                u32::from_le_bytes(if mark == DESCRIPTOR { bytes(&mut input)? } else { mark });
            mark = after_sizes(&mut input)?;
        }
        if found != checksum {
            return Err(damaged());
        }
    }
    if !matches!(mark, DIRECTORY | DIRECTORY_END) {
        return Err(damaged());
    }
    io::copy(&mut input, &mut io::sink())?;
    Ok(())
}

/// A descriptor has two sizes of four bytes each, or of eight past 4 GiB.
fn after_sizes(input: &mut impl BufRead) -> Result<[u8; 4], Fault> {
    bytes::<8>(input)?;
    match bytes(input)? {
        mark @ (MEMBER | DIRECTORY) => Ok(mark),
        _ => bytes::<4>(input).and_then(|_| bytes(input)),
    }
}

fn bytes<const N: usize>(input: &mut impl Read) -> Result<[u8; N], Fault> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map_err(cut_if_ended)?;
    Ok(bytes)
}

fn cut_if_ended(error: io::Error) -> Fault {
    if error.kind() == io::ErrorKind::UnexpectedEof { cut() } else { error.into() }
}

fn cut() -> Fault {
    Fault::CutOff(say!(
        "the file is cut off inside its zip archive",
        "文件不完整，zip 压缩包还没结束就中断了"
    ))
}

fn damaged() -> ReadError {
    Fault::Malformed(say!("the zip archive is damaged", "zip 压缩包已损坏")).into()
}
