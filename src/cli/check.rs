use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use rayon::prelude::*;

use super::Failure;
use super::failure::{COULD_NOT, CommandResult};
use super::input::{ClueFiles, Reading};
use super::language::said;
use super::output::{Output, Values};
use super::scan::walk::Found;
use unskew::render::{self, Notices, markdown, text};
use unskew::report::{Accepted, Budget, CheckError, Gate, Report, Settings, Status};
use unskew::say;
use unskew::source::Address;

const DEFAULT_CONFIG: &str = "unskew.toml";

/// Fail on skew that costs real time, or on a breach of your budgets
#[derive(Args)]
#[command(after_help = "\
Examples:
  unskew check nightly/*.json
  unskew check run.zstd --baseline main.json --max-wall-s 600
  unskew check job.json --sql job.sql --accept 'R3_2=fix is scheduled'

Exit status: 0 passed, 1 a breach, 2 a job failed or has not ended, its baseline is another
job's, or a file was unreadable, cut off or unmeasured.")]
pub(super) struct Check {
    /// Profiles, links or saved JSON reports
    #[arg(required = true)]
    profiles: Vec<Address>,
    /// An earlier run of the job, or a folder of earlier runs: fail only on what got worse
    #[arg(long, value_name = "PROFILE")]
    baseline: Option<Address>,
    /// Budgets and accepted findings [default: unskew.toml, if it is in this directory]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Allow skew that costs its stage at most this long
    #[arg(long, value_name = "SECONDS")]
    max_lost_s: Option<f64>,
    /// Allow skew whose slowest task takes at most this many times the typical one
    #[arg(long, value_name = "FACTOR")]
    max_ratio: Option<f64>,
    /// Fail if the job takes longer
    #[arg(long, value_name = "SECONDS")]
    max_wall_s: Option<f64>,
    /// Fail if the job costs more
    #[arg(long, value_name = "COREMIN")]
    max_core_min: Option<f64>,
    /// Let the findings of a stage, or of a cause, pass
    #[arg(long, value_name = "QUERY/STAGE|CAUSE=REASON", value_parser = accepted)]
    accept: Vec<Accepted>,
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
    /// JUnit XML, for a test report
    Junit,
    /// Annotations on the SQL line, in GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

fn accepted(text: &str) -> Result<Accepted, String> {
    let (what, reason) = text.split_once('=').ok_or_else(|| {
        said(&say!(
            "give a reason, as in 'R3_2=fix is scheduled'",
            "请写明原因，例如 'R3_2=已排期修复'"
        ))
    })?;
    Ok(Accepted::named(what.trim(), reason.trim()))
}

impl Check {
    pub fn run(mut self) -> CommandResult {
        self.reading.lang = self.output.lang_of_result(matches!(self.format, Format::Json));
        let config =
            self.config.as_deref().or(Some(Path::new(DEFAULT_CONFIG)).filter(|path| path.exists()));
        let inputs = self.profiles.iter().chain(&self.baseline).filter_map(Address::local);
        self.output.must_spare(inputs.chain(config).chain(self.clues.paths()))?;
        let settings = self.settings(config)?;
        let is_history = |path: &&Path| path.is_dir() && !unskew::read::is_log_directory(path);
        let folder = self.baseline.as_ref().and_then(Address::local).filter(is_history);
        let history = folder.map(|folder| self.history(folder)).transpose()?;
        let read_baseline = |address| self.reading.report(address, &ClueFiles::default());
        let file = self.baseline.as_ref().filter(|_| folder.is_none());
        let baseline = file.map(read_baseline).transpose()?;
        let read = |address: &Address| {
            let report = self
                .reading
                .report_unwatched(address, &self.clues)
                .map_err(|failure| failure.beside(address).text(self.reading.lang).to_owned());
            (address.to_string(), report.map(|report| self.values.apply(report, true)))
        };
        let runs = match self.profiles.as_slice() {
            [only] => vec![read(only)],
            many => many.par_iter().map(read).collect(),
        };
        let gate = match &history {
            Some(history) => Gate::with_history(runs, &settings, history),
            None => unskew::check(runs, &settings, baseline.as_ref()),
        };
        let gate = gate.map_err(|error| match (error, &self.baseline) {
            (CheckError::UnmeasuredBaseline, Some(baseline)) => {
                Failure::named(baseline, error.message())
            }
            _ => Failure::new(error.message()),
        })?;
        let lang = self.output.lang();
        let notices = || Notices::of_gate(&gate, lang);
        let output = &self.output;
        match self.format {
            Format::Text => output.write_styled(&text::gate(&gate, lang)),
            Format::Json => output.write(&render::json(&gate)),
            Format::Markdown => output.write(&markdown::gate(&gate, lang)),
            Format::Junit => output.write(&render::junit(&notices())),
            Format::Github => output.write(&render::annotations(&notices())),
            Format::Sarif => output.write(&render::sarif(&notices())),
        }?;
        Ok(match gate.status {
            Status::Pass => ExitCode::SUCCESS,
            Status::Fail => ExitCode::FAILURE,
            Status::Error => ExitCode::from(COULD_NOT),
        })
    }

    /// The runs in a folder. Whatever else it holds is passed over.
    fn history(&self, folder: &Path) -> Result<Vec<(String, Report)>, Failure> {
        let read = |address: &Address| {
            let mut report = self.reading.report_unwatched(address, &ClueFiles::default()).ok()?;
            report.stages.iter_mut().for_each(|stage| stage.sample = Vec::new());
            Some((address.to_string(), report))
        };
        let inputs = Found::under(&[Address::Path(folder.to_owned())], None).inputs;
        let history: Vec<_> = inputs.par_iter().filter_map(read).collect();
        if history.is_empty() {
            return Err(Failure::in_file(
                folder,
                say!(
                    "the folder has no profile or saved report",
                    "该目录中没有导出文件，也没有保存的报告"
                ),
            ));
        }
        Ok(history)
    }

    fn settings(&self, config: Option<&Path>) -> Result<Settings, Failure> {
        let read = |path| {
            let text = self.reading.text(path)?;
            toml::from_str(&text).map_err(|error| bad_settings(path, &text, &error))
        };
        let settings: Settings = config.map(read).transpose()?.unwrap_or_default();
        let Self { max_lost_s, max_ratio, max_wall_s, max_core_min, .. } = *self;
        let budget = Budget { max_lost_s, max_ratio, max_wall_s, max_core_min };
        Ok(settings.overridden(budget, self.accept.clone()))
    }
}

/// The parser's own words are English, so the help says what the file may hold.
fn bad_settings(path: &Path, text: &str, error: &toml::de::Error) -> Failure {
    let start = error.span().map_or(0, |span| span.start);
    let line = text.bytes().take(start).filter(|&byte| byte == b'\n').count() + 1;
    let why = error.message().trim_end();
    let cause =
        say!("line {line} is not a valid setting: {why}", "第 {line} 行的配置有误（{why}）");
    Failure::in_file(path, cause).with_help(say!(
        "[budget] takes the numbers max_lost_s, max_ratio, max_wall_s and max_core_min; each [[accept]] takes a reason, and a job, stage, cause or key",
        "[budget] 下可以写 max_lost_s、max_ratio、max_wall_s 和 max_core_min，值为数字；每个 [[accept]] 要写 reason，以及 job、stage、cause、key 中的至少一项"
    ))
}
