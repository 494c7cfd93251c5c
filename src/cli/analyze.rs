use std::process::ExitCode;

use clap::{Args, ValueEnum};

use super::failure::CommandResult;
use super::input::{ClueFiles, Reading};
use super::output::{Output, Values};
use unskew::render::{self, Notices, csv, html, markdown, text};
use unskew::source::Address;

/// Say which stage is skewed, why, at which line of SQL, what to change and what that saves
#[derive(Args)]
#[command(after_help = "\
Examples:
  unskew analyze job.detail.json --sql job.sql
  unskew analyze eventlog_v2_application_1/ --format html --output report.html
  unskew analyze http://history:18080/history/application_1700000000000_0007/jobs/
  psql -c 'explain analyze ...' | unskew analyze -")]
pub(super) struct Analyze {
    /// A link, an export, a log directory, an archive, a saved report, or - for standard input
    profile: Address,
    #[command(flatten)]
    clues: ClueFiles,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    values: Values,
    #[command(flatten)]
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
    /// JUnit XML, for a test report
    Junit,
    /// Annotations on the SQL line, in GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Every statistic of every stage
    Csv,
}

impl Analyze {
    pub fn run(mut self) -> CommandResult {
        self.reading.lang = self.output.lang_of_result(matches!(self.format, Format::Json));
        self.output.must_spare(self.clues.paths().chain(self.profile.local()))?;
        self.reading.every_stage = matches!(self.format, Format::Csv);
        let report = self.reading.report(&self.profile, &self.clues)?;
        let is_published = matches!(
            self.format,
            Format::Markdown | Format::Junit | Format::Github | Format::Sarif
        );
        let report = self.values.apply(report, is_published);
        let lang = self.output.lang();
        let notices = || [Notices::of_report(&report, lang)];
        let output = &self.output;
        match self.format {
            Format::Text => output.write_styled(&text::analysis(&report, lang)),
            Format::Json => output.write(&render::json(&report)),
            Format::Markdown => output.write(&markdown::analysis(&report, lang)),
            Format::Junit => output.write(&render::junit(&notices())),
            Format::Github => output.write(&render::annotations(&notices())),
            Format::Sarif => output.write(&render::sarif(&notices())),
            Format::Html => output.write(&html::analysis(&report, lang)),
            Format::Csv => output.write_with(|output| csv::write_stages(&report, output)),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}
