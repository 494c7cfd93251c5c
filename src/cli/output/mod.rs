//! Where results go, and in which language.

mod files;

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::Args;

pub(super) use self::files::overwrite;
use super::Failure;
use unskew::render::{Lang, log};
use unskew::report::{Report, clean};
use unskew::say;

#[derive(Args)]
pub(super) struct Output {
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Language of the report and of errors [default: from the locale]
    #[arg(long, value_parser = super::choices::lang())]
    lang: Option<Lang>,
}

impl Output {
    pub fn lang(&self) -> Lang {
        self.lang.unwrap_or_else(super::language::of_locale)
    }

    /// JSON is kept and read by programs, so it is the same whoever ran the command.
    pub fn lang_of_result(&self, is_json: bool) -> Lang {
        if is_json { Lang::En } else { self.lang() }
    }

    /// Call it before any work, so that a mistake costs no time.
    pub fn must_spare<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<(), Failure> {
        let Some((path, real)) =
            self.output.as_ref().and_then(|path| Some((path, path.canonicalize().ok()?)))
        else {
            return Ok(());
        };
        let is_input = |input: &Path| {
            let redirected = || {
                same_file::Handle::stdin()
                    .ok()
                    .zip(same_file::Handle::from_path(&real).ok())
                    .is_some_and(|(a, b)| a == b)
            };
            if input == Path::new("-") {
                return real.is_file() && redirected();
            }
            input.canonicalize().is_ok_and(|input| real.starts_with(input))
        };
        if inputs.into_iter().any(is_input) {
            return Err(Failure::in_file(
                path,
                say!(
                    "--output would overwrite an input",
                    "--output 会覆盖输入文件，请换一个文件名"
                ),
            ));
        }
        Ok(())
    }

    /// Terminal text, whose colours are kept only on a terminal, and which no CI runner will obey.
    pub fn write_styled(&self, text: &str) -> Result<(), Failure> {
        let text = &log::plain(text);
        match &self.output {
            Some(_) => self.write(&anstream::adapter::strip_str(text).to_string()),
            None => printed(anstream::stdout().lock().write_all(text.as_bytes())),
        }
    }

    /// For a result that may be large, and not text.
    pub fn stream(
        &self,
        fill: impl FnOnce(&mut dyn Write) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let Some(path) = &self.output else {
            if io::stdout().is_terminal() {
                return Err(Failure::new(say!(
                    "an export is not printed to a terminal",
                    "导出文件不适合直接输出到终端"
                ))
                .with_help(say!("name a file with -o", "请用 -o 指定文件")));
            }
            return fill(&mut io::stdout().lock()).and_then(|()| printed(io::stdout().flush()));
        };
        let mut failure = None;
        let written = files::write(path, |file| {
            fill(file).map_err(|cause| io::Error::other(failure.insert(cause).message()))
        });
        written.map_err(|error| failure.unwrap_or_else(|| Failure::io(path, error)))
    }

    pub fn write(&self, text: &str) -> Result<(), Failure> {
        self.write_with(|output| output.write_all(text.as_bytes()))
    }

    /// For text that is written as it is made.
    pub fn write_with(
        &self,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        match &self.output {
            Some(path) => match files::write(path, |file| fill(file)) {
                Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                    Err(Failure::io(path, error))
                }
                _ => Ok(()),
            },
            None => printed(fill(&mut io::stdout().lock()).and_then(|()| io::stdout().flush())),
        }
    }
}

/// A reader that has seen enough, such as `head`, is no failure.
pub(super) fn printed(result: io::Result<()>) -> Result<(), Failure> {
    match result {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::new(say!("standard output: {error}", "无法写入标准输出：{error}")))
        }
        _ => Ok(()),
    }
}

/// A line for the person, on standard error.
pub(super) fn note(text: &str) {
    // With standard error closed there is nobody to tell.
    let _ = writeln!(io::stderr(), "{}", log::plain(&clean(text)));
}

/// Whether a report shows the hot values that `--keys` names.
#[derive(Args)]
pub(super) struct Values {
    /// Show the hot values, which `check`, Markdown and the CI formats mask
    #[arg(long)]
    show_values: bool,
    /// Mask the hot values in any format; NULL and its placeholders are still named
    #[arg(long, conflicts_with = "show_values")]
    mask_values: bool,
}

impl Values {
    /// `is_published` says that the output usually goes where many people read it.
    pub fn apply(&self, mut report: Report, is_published: bool) -> Report {
        if self.mask_values || (is_published && !self.show_values) {
            report.mask_values();
        }
        report
    }
}
