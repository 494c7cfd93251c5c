use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};

use super::choices;
use super::failure::{CommandResult, Failure};
use super::input::{ClueFiles, Reading};
use super::output::Output;
use unskew::render::{self, csv, html, markdown, text};
use unskew::report::compare::Applied;
use unskew::report::{RemedyId, Unmeasured};
use unskew::source::Address;

/// Show what changed between two runs, and whether the predicted saving came true
#[derive(Args)]
#[command(after_help = "\
Examples:
  unskew compare before.json after.json --sql before.sql
  unskew compare before.txt explain-of-the-edit.txt
  unskew compare baseline-report.json tonight.zstd --format markdown")]
pub(super) struct Compare {
    /// The earlier run: a link, a profile or a saved JSON report
    before: Address,
    /// The later run, or a plain EXPLAIN of the edited query
    after: Address,
    /// The remedy that was applied, to grade its estimate [default: recognised from the later run]
    #[arg(long, ignore_case = true, value_parser = choices::remedy())]
    remedy: Option<RemedyId>,
    /// The later run's SQL, to recognise the remedy by, where its export has no plan or SQL
    #[arg(long, value_name = "FILE")]
    sql_after: Option<PathBuf>,
    /// Compare the runs even if their names and tables suggest different jobs
    #[arg(long)]
    same_job: bool,
    #[command(flatten, next_help_heading = "For the earlier run")]
    clues: ClueFiles,
    #[arg(long, default_value = "text", help_heading = None)]
    format: Format,
    #[command(flatten, next_help_heading = None)]
    output: Output,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    /// For a pull request or a step summary
    Markdown,
    /// One self-contained page with charts
    Html,
    /// Every pair of stages
    Csv,
}

impl Compare {
    pub fn run(mut self) -> CommandResult {
        self.reading.lang = self.output.lang_of_result(matches!(self.format, Format::Json));
        self.output.must_spare(
            self.clues
                .paths()
                .chain(self.before.local())
                .chain(self.after.local())
                .chain(self.sql_after.as_deref()),
        )?;
        // Two bars would overwrite each other, so only the earlier run shows its progress.
        let read_after = || self.reading.report_unwatched(&self.after, &ClueFiles::default());
        let (before, after) = std::thread::scope(|scope| {
            let after = scope.spawn(read_after);
            (
                self.reading.report(&self.before, &self.clues),
                after.join().expect("reading does not panic"),
            )
        });
        let (before, after) = (before?, after?);
        let sql = self.sql_after.as_deref().map(|path| self.reading.text(path)).transpose()?;
        let applied = Applied { remedy: self.remedy, sql, is_same_job: self.same_job };
        let comparison =
            unskew::compare_applied(&before, &after, &applied).map_err(|run| match run {
                Unmeasured::Before => Failure::named(&self.before, run.message()),
                Unmeasured::After => Failure::named(&self.after, run.message()),
            })?;
        let lang = self.output.lang();
        let output = &self.output;
        match self.format {
            Format::Text => output.write_styled(&text::comparison(&comparison, lang)),
            Format::Json => output.write(&render::json(&comparison)),
            Format::Markdown => output.write(&markdown::comparison(&comparison, lang)),
            Format::Html => output.write(&html::comparison(&comparison, [&before, &after], lang)),
            Format::Csv => output.write(&csv::pairs(&comparison)),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}
