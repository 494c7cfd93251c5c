//! A copy of an export whose text is changed on the way.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::layers::{Peeked, Stream};
use super::meter::Meter;
use super::{choose_in_zip, seekable, zip_fault};
use crate::read::limits::{LINE, TEXT};
use crate::read::{Fault, Options, ReadError, streaming_readers};

/// Spark chooses a log's codec by these, so a member that is no longer compressed must lose its own.
const CODEC_SUFFIXES: [&str; 4] = [".zstd", ".lz4", ".snappy", ".lzf"];

/// Takes one line of a log, or the whole of any other export.
type Edit<'a> = &'a mut dyn FnMut(&str) -> String;

/// Copies an export through `edit`, as UTF-8. An archive becomes a zip, and a compressed file zstd.
pub fn rewrite(
    input: impl Read + Send,
    options: Options,
    output: &mut dyn Write,
    edit: Edit,
) -> Result<(), ReadError> {
    let (meter, mut layers) = (Meter::new(options, None), 0);
    let input = Peeked::new(Box::new(meter.packed(input)))?.decompress(&meter, &mut layers)?;
    if input.is_zip() {
        let mut archive = ZipWriter::new_stream(output);
        add_members(seekable(input)?, &mut archive, &meter, layers + 1, edit)?;
        archive.finish().map_err(zip_fault)?;
    } else if layers > 0 {
        let mut packed = zstd::Encoder::new(output, zstd::DEFAULT_COMPRESSION_LEVEL)?;
        copy_text(input, &mut packed, &meter, edit)?;
        packed.finish()?;
    } else {
        copy_text(input, output, &meter, edit)?;
    }
    Ok(())
}

fn add_members(
    input: impl Read + Seek + Send,
    output: &mut ZipWriter<impl Write + Seek>,
    meter: &Meter,
    layers: usize,
    edit: Edit,
) -> Result<(), ReadError> {
    let (mut archive, choice) = choose_in_zip(input, layers)?;
    let names: Vec<_> =
        archive.file_names_raw().map(|name| String::from_utf8_lossy(name).into_owned()).collect();
    for index in choice.into_positions() {
        let member: Stream =
            Box::new(meter.unpacked("zip", archive.by_index(index).map_err(zip_fault)?));
        let member = Peeked::new(member)?.decompress(meter, &mut layers.clone())?;
        if member.is_zip() {
            add_members(seekable(member)?, output, meter, layers + 1, edit)?;
            continue;
        }
        let name =
            CODEC_SUFFIXES.iter().fold(names[index].clone(), |name, end| name.replace(end, ""));
        output
            .start_file(name, SimpleFileOptions::default().large_file(true))
            .map_err(zip_fault)?;
        copy_text(member, output, meter, edit)?;
    }
    Ok(())
}

fn copy_text(
    input: Peeked,
    output: &mut dyn Write,
    meter: &Meter,
    edit: Edit,
) -> Result<(), Fault> {
    let encoding = meter.options.encoding;
    let head = input.head_text(encoding);
    let is_log = streaming_readers().any(|reader| reader.recognises(&head));
    let mut input = BufReader::new(input.into_utf8(encoding));
    let (mut output, mut bytes) = (BufWriter::new(output), Vec::new());
    if is_log {
        while (&mut input).take(LINE.max + 1).read_until(b'\n', &mut bytes)? > 0 {
            LINE.check(bytes.len())?;
            output.write_all(edit(&String::from_utf8_lossy(&bytes)).as_bytes())?;
            bytes.clear();
        }
    } else {
        TEXT.check(io::copy(&mut input.take(TEXT.max + 1), &mut bytes)? as usize)?;
        if meter.cut_off() && !bytes.is_empty() {
            return Err(super::meter::cut_off());
        }
        let text = str::from_utf8(&bytes).map_err(|_| Fault::Encoding("UTF-8"))?;
        output.write_all(edit(text).as_bytes())?;
    }
    Ok(output.flush()?)
}
