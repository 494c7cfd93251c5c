//! Counts bytes on their way in: for progress, and to stop data that unpacks without end.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::read::limits::{EXPANSION, EXPANSION_FLOOR};
use crate::read::{Fault, Options};
use crate::say;

pub struct Meter<'a> {
    pub options: Options<'a>,
    total: Option<u64>,
    packed: AtomicU64,
    unpacked: AtomicU64,
    cut_off: AtomicBool,
}

impl<'a> Meter<'a> {
    pub fn new(options: Options<'a>, total: Option<u64>) -> Self {
        Self { options, total, packed: 0.into(), unpacked: 0.into(), cut_off: false.into() }
    }

    /// Wraps the bytes as they are stored.
    pub fn packed<R>(&'a self, input: R) -> Packed<'a, R> {
        Packed { input, meter: self }
    }

    /// Wraps a decoder. Where its input stops in mid-frame, its output simply ends.
    pub fn unpacked<R>(&'a self, format: &'static str, decoder: R) -> Unpacked<'a, R> {
        Unpacked { decoder, format, meter: self }
    }

    /// Whether some compressed stream stopped before its end.
    pub fn cut_off(&self) -> bool {
        self.cut_off.load(Relaxed)
    }
}

pub struct Packed<'a, R> {
    input: R,
    meter: &'a Meter<'a>,
}

impl<R: Read> Read for Packed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer).map_err(from_below)?;
        let Meter { options, total, packed, .. } = self.meter;
        let so_far = packed.fetch_add(count as u64, Relaxed) + count as u64;
        if let Some(progress) = options.progress {
            // A zip's directory is read more than once.
            progress(total.map_or(so_far, |total| so_far.min(total)), *total);
        }
        Ok(count)
    }
}

impl<R: Seek> Seek for Packed<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.input.seek(to).map_err(from_below)
    }
}

pub struct Unpacked<'a, R> {
    decoder: R,
    format: &'static str,
    meter: &'a Meter<'a>,
}

impl<R: Read> Read for Unpacked<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match self.decoder.read(buffer) {
            Ok(count) => count,
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                self.meter.cut_off.store(true, Relaxed);
                0
            }
            Err(error) if is_from_below(&error) => return Err(error),
            Err(error) => {
                let damage = say!(
                    "the {format} data is damaged",
                    "{format} 数据已损坏",
                    format = self.format
                )
                .colon(&(&error).into());
                return Err(io::Error::other(Fault::Malformed(damage)));
            }
        };
        let unpacked = self.meter.unpacked.fetch_add(count as u64, Relaxed);
        if unpacked > EXPANSION_FLOOR && unpacked / EXPANSION.max > self.meter.packed.load(Relaxed)
        {
            return Err(io::Error::other(EXPANSION.fault()));
        }
        Ok(count)
    }
}

/// For an export that is of no use unless it is whole.
pub fn cut_off() -> Fault {
    Fault::CutOff(say!(
        "the file is cut off inside its compressed data",
        "文件不完整，压缩数据还没结束就中断了"
    ))
}

/// Marks a failure of the disk or the network, so that no decoder takes it for the end of its data.
fn from_below(error: io::Error) -> io::Error {
    match error.kind() {
        ErrorKind::Interrupted => error,
        _ => io::Error::other(Fault::from(error)),
    }
}

/// Whether the decoder only passes on a failure of the source or of an outer layer.
fn is_from_below(error: &io::Error) -> bool {
    error.raw_os_error().is_some() || error.get_ref().is_some_and(|inner| inner.is::<Fault>())
}
