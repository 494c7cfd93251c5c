//! The block framings of the Java libraries behind Spark's lz4, snappy and lzf codecs.
//! None of them is the standard frame format of its algorithm.

use crate::{Message, say};
use std::io::{self, BufRead, Cursor, ErrorKind, Read};

pub const LZ4_MAGIC: &[u8] = b"LZ4Block";
pub const SNAPPY_MAGIC: &[u8] = b"\x82SNAPPY\0";

/// lz4-java's largest block. Spark writes 32 KiB ones with either codec.
const MAX_BLOCK: usize = 32 << 20;

/// Reads and unpacks one block, which may be empty.
pub type Framing = fn(&mut dyn BufRead) -> io::Result<Vec<u8>>;

pub struct Blocks<R> {
    input: R,
    next_block: Framing,
    block: Cursor<Vec<u8>>,
}

impl<R> Blocks<R> {
    pub fn new(input: R, next_block: Framing) -> Self {
        Self { input, next_block, block: Cursor::default() }
    }
}

impl<R: BufRead> Read for Blocks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.fill_buf()?.is_empty() && !self.input.fill_buf()?.is_empty() {
            self.block = Cursor::new((self.next_block)(&mut self.input)?);
        }
        self.block.read(buffer)
    }
}

/// lz4-java's `LZ4BlockOutputStream`.
pub fn lz4(input: &mut dyn BufRead) -> io::Result<Vec<u8>> {
    const STORED: u8 = 0x10;
    const CHECKSUM_SEED: u32 = 0x9747_b28c;
    const CHECKSUM_BITS: u32 = 0x0fff_ffff;

    if array::<8>(input)? != LZ4_MAGIC {
        return Err(damaged(say!("a block lacks its mark", "数据块缺少起始标记")));
    }
    let [token] = array(input)?;
    let packed = u32::from_le_bytes(array(input)?) as usize;
    let length = bounded(u32::from_le_bytes(array(input)?) as usize)?;
    let checksum = u32::from_le_bytes(array(input)?);
    let mut block = bytes(input, packed)?;
    if length == 0 {
        return Ok(Vec::new());
    }
    if token & 0xf0 != STORED {
        block = lz4_flex::block::decompress(&block, length).map_err(undecodable)?;
    }
    if twox_hash::XxHash32::oneshot(CHECKSUM_SEED, &block) & CHECKSUM_BITS != checksum {
        return Err(damaged(say!("a block fails its checksum", "数据块的校验和不对")));
    }
    Ok(block)
}

/// xerial's `SnappyOutputStream`. Its header comes again wherever two streams were joined.
pub fn snappy(input: &mut dyn BufRead) -> io::Result<Vec<u8>> {
    let length = array::<4>(input)?;
    if SNAPPY_MAGIC.starts_with(&length) {
        let _rest_of_header = array::<12>(input)?;
        return Ok(Vec::new());
    }
    let block = bytes(input, u32::from_be_bytes(length) as usize)?;
    bounded(snap::raw::decompress_len(&block).map_err(undecodable)?)?;
    snap::raw::Decoder::new().decompress_vec(&block).map_err(undecodable)
}

/// Ning's `LZFOutputStream`.
pub fn lzf(input: &mut dyn BufRead) -> io::Result<Vec<u8>> {
    let [b'Z', b'V', compressed @ (0 | 1), high, low] = array(input)? else {
        return Err(damaged(say!("a chunk lacks its mark", "数据块缺少起始标记")));
    };
    let packed = u16::from_be_bytes([high, low]).into();
    if compressed == 0 {
        return bytes(input, packed);
    }
    let length = u16::from_be_bytes(array(input)?).into();
    lzf::decompress(&bytes(input, packed)?, length).map_err(undecodable)
}

fn array<const N: usize>(input: &mut dyn BufRead) -> io::Result<[u8; N]> {
    let mut array = [0; N];
    input.read_exact(&mut array)?;
    Ok(array)
}

fn bytes(input: &mut dyn BufRead, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; bounded(length)?];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn bounded(length: usize) -> io::Result<usize> {
    if length > MAX_BLOCK {
        Err(damaged(say!("a block claims an impossible size", "数据块声明的大小不合理")))
    } else {
        Ok(length)
    }
}

fn damaged(why: Message) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, why)
}

fn undecodable(error: impl std::fmt::Display) -> io::Error {
    damaged(Message::verbatim(error))
}
