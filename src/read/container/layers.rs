//! Takes compression and text encoding off a stream, going by its first bytes.

use std::io::{self, BufReader, Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::blocks::{self, Blocks};
use super::meter::Meter;
use crate::read::Fault;
use crate::read::limits::LAYERS;
use crate::say;

pub type Stream<'a> = Box<dyn Read + Send + 'a>;

/// Enough for a few events, so that a log is recognised even if it begins in mid-line.
const HEAD_BYTES: u64 = 16 << 10;

/// A stream whose first bytes can be looked at.
pub struct Peeked<'a> {
    pub head: Vec<u8>,
    rest: Stream<'a>,
}

impl<'a> Peeked<'a> {
    pub fn new(mut rest: Stream<'a>) -> io::Result<Self> {
        let mut head = Vec::with_capacity(HEAD_BYTES as usize);
        rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(Self { head, rest })
    }

    pub fn into_stream(self) -> Stream<'a> {
        Box::new(Cursor::new(self.head).chain(self.rest))
    }

    pub fn is_zip(&self) -> bool {
        matches!(self.head[..], [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..])
    }

    /// Removes every layer of compression, counting them in `layers`.
    pub fn decompress(mut self, meter: &'a Meter, layers: &mut usize) -> Result<Self, Fault> {
        while let Some(codec) = Codec::of(&self.head) {
            *layers += 1;
            LAYERS.check(*layers)?;
            let decoder = codec.decoder(self.into_stream())?;
            self = Self::new(Box::new(meter.unpacked(codec.name(), decoder)))?;
        }
        match foreign_archive(&self.head) {
            Some(format) => Err(Fault::Malformed(say!(
                "this is a {format} file: unpack it first",
                "这是 {format} 文件，请先解压"
            ))),
            None => Ok(self),
        }
    }

    /// The first bytes as UTF-8.
    pub fn head_text(&self, encoding: Option<&'static Encoding>) -> String {
        encoding.unwrap_or(UTF_8).decode(&self.head).0.into_owned()
    }

    /// The whole stream as UTF-8, without a byte order mark.
    pub fn into_utf8(self, encoding: Option<&'static Encoding>) -> Stream<'a> {
        let mut builder = DecodeReaderBytesBuilder::new();
        builder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
        Box::new(builder.build(self.into_stream()))
    }
}

#[derive(Clone, Copy)]
enum Codec {
    Gzip,
    Zstd,
    Lz4,
    Snappy,
    Lzf,
}

impl Codec {
    fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // The second is a skippable frame, with which pzstd begins.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [b'Z', b'V', 0 | 1, ..] => Some(Self::Lzf),
            _ if head.starts_with(blocks::LZ4_MAGIC) => Some(Self::Lz4),
            _ if head.starts_with(blocks::SNAPPY_MAGIC) => Some(Self::Snappy),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Lz4 => "lz4",
            Self::Snappy => "snappy",
            Self::Lzf => "lzf",
        }
    }

    fn decoder(self, input: Stream<'_>) -> io::Result<Stream<'_>> {
        let input = BufReader::with_capacity(64 << 10, input);
        Ok(match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(input)?),
            Self::Lz4 => Box::new(Blocks::new(input, blocks::lz4)),
            Self::Snappy => Box::new(Blocks::new(input, blocks::snappy)),
            Self::Lzf => Box::new(Blocks::new(input, blocks::lzf)),
        })
    }
}

/// Formats that no engine writes, named so that they are not taken for text in a wrong encoding.
fn foreign_archive(head: &[u8]) -> Option<&'static str> {
    const MARKS: [(usize, &[u8], &str); 7] = [
        (257, b"ustar\0", "tar"),
        (257, b"ustar  \0", "tar"),
        (4, b"1AY&SY", "bzip2"),
        (0, b"\xfd7zXZ\0", "xz"),
        (0, b"7z\xbc\xaf", "7z"),
        (0, b"Rar!\x1a", "rar"),
        (0, b"\x04\x22\x4d\x18", "framed lz4"),
    ];
    let has = |at: usize, mark| head.get(at..).is_some_and(|rest| rest.starts_with(mark));
    MARKS.iter().find(|(at, mark, _)| has(*at, mark)).map(|mark| mark.2)
}
