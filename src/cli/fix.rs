use std::path::Path;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::Failure;
use super::failure::CommandResult;
use super::input::Reading;
use super::output::{Output, note, overwrite};
use super::selection::SelectionArgs;
use unskew::render::{self, text};
use unskew::report::{FixRequest, RemedyId, Unsafe};
use unskew::{Message, say};

/// Print the remedy as a diff of your SQL or as PySpark code, or apply it
#[derive(Args)]
#[command(after_help = "\
Examples:
  unskew fix job.json --sql job.sql
  unskew fix eventlog.zstd
  unskew fix job.json --sql job.sql --keys keys.csv --remedy salt_join --write
  unskew fix --sql job.sql --engine spark --remedy two_phase_topn --at 12")]
pub(super) struct Fix {
    #[command(flatten)]
    selection: SelectionArgs,
    /// The remedy to apply [default: the best one that keeps the rows]
    #[arg(long, required_unless_present = "profile", ignore_case = true, value_parser = super::choices::remedy())]
    remedy: Option<RemedyId>,
    /// Into how many pieces to spread a hot key [default: from the profile, else 32]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=65536))]
    salts: Option<u32>,
    /// Change the SQL file in place
    #[arg(long, requires = "sql")]
    write: bool,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Fix {
    pub fn run(mut self) -> CommandResult {
        self.selection.reading.lang =
            self.output.lang_of_result(matches!(self.format, Format::Json));
        self.output.must_spare(self.selection.inputs())?;
        let (profile, clues) = self.selection.read()?;
        let (selection, lang) = (self.selection.selection(), self.output.lang());
        let request = FixRequest { selection, remedy: self.remedy, salts: self.salts };
        let fix = unskew::fix(profile.as_deref(), &clues, &request)
            .map_err(|error| text::write_error(&error, lang))?;
        // A printed diff may be piped into `patch`, so changed rows need consent there too.
        let withheld =
            fix.check_safe(&request).err().filter(|&why| self.write || why == Unsafe::ChangesRows);
        let not_written = |why| Err(text::not_written(&fix, why, lang).into());
        match withheld {
            // The advice is still worth printing.
            Some(Unsafe::Advice) => {}
            Some(why) => return not_written(why),
            None if self.write && !fix.diff.is_empty() => {
                self.replace_sql(fix.file.as_deref(), &fix.sql)?
            }
            None => {}
        }
        match self.format {
            Format::Json => self.output.write(&render::json(&fix))?,
            Format::Text => {
                note(&text::fix(&fix, lang));
                self.output
                    .write(fix.pyspark.as_ref().or(fix.advice.as_ref()).unwrap_or(&fix.diff))?;
            }
        }
        withheld.map_or(Ok(ExitCode::SUCCESS), not_written)
    }

    fn replace_sql(&self, file: Option<&str>, sql: &str) -> Result<(), Failure> {
        let path = Path::new(file.expect("clap requires --sql"));
        if !path.is_file() {
            return Err(Failure::in_file(
                path,
                say!("--write needs a regular file", "--write 只能修改普通文件"),
            ));
        }
        let encoded = encoded_like(&Reading::bytes(path)?, self.selection.reading.encoding, sql);
        overwrite(path, &encoded.map_err(|why| Failure::in_file(path, why))?)
    }
}

/// In the encoding that the file had, with its byte order mark.
fn encoded_like(
    original: &[u8],
    given: Option<&'static Encoding>,
    text: &str,
) -> Result<Vec<u8>, Message> {
    let (encoding, mark_length) =
        Encoding::for_bom(original).unwrap_or((given.unwrap_or(UTF_8), 0));
    let mut bytes = original[..mark_length].to_vec();
    // encoding_rs follows the web's standard, which reads UTF-16 but never writes it.
    if encoding == UTF_16LE || encoding == UTF_16BE {
        bytes.extend(text.encode_utf16().flat_map(if encoding == UTF_16LE {
            u16::to_le_bytes
        } else {
            u16::to_be_bytes
        }));
        return Ok(bytes);
    }
    match encoding.encode(text) {
        (_, _, true) => Err(say!(
            "not written: the edit has characters that {name} lacks",
            "未写入：改写后的 SQL 含有 {name} 编码无法表示的字符",
            name = encoding.name()
        )),
        (encoded, _, false) => Ok([bytes, encoded.into_owned()].concat()),
    }
}
