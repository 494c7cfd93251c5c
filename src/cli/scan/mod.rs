mod since;
pub(super) mod walk;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::SystemTime;

use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};

use self::walk::Found;
use super::failure::{CommandResult, Failure};
use super::input::Reading;
use super::language::said;
use super::output::{Output, printed};
use unskew::render;
use unskew::report::fleet::{self, Fleet, Ranking, Record, Seen};
use unskew::say;
use unskew::source::Address;

/// Rank many jobs by the time and CoreMin that fixing their skew would win back
#[derive(Args)]
#[command(after_help = "\
Examples:
  unskew scan spark-logs/ exports/
  unskew scan spark-logs/ --format ndjson > east.ndjson
  unskew scan http://history:18080 odps://my_project --since 1d
  unskew scan east.ndjson west.ndjson --by core-min

Exit status: 0 at least one export was read, 2 none was.")]
pub(super) struct Scan {
    /// Folders, History Servers, odps://PROJECT, buckets, exports, saved reports, results of earlier scans, or - for standard input
    #[arg(required = true)]
    paths: Vec<Address>,
    /// Leave out runs that ended, and files that last changed, before this: 90m, 12h, 1d, 2w or a date in UTC
    #[arg(long, value_name = "AGE|DATE", value_parser = since::parse)]
    since: Option<SystemTime>,
    /// What to rank by; core-min includes cores that are held but idle
    #[arg(long, default_value = "time", value_parser = super::choices::ranking())]
    by: Ranking,
    /// How many jobs the text lists
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// With ndjson, one line for each run as soon as it is read
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Ndjson,
    Html,
}

impl Scan {
    pub fn run(mut self) -> CommandResult {
        self.reading.lang =
            self.output.lang_of_result(matches!(self.format, Format::Json | Format::Ndjson));
        self.output.must_spare(self.paths.iter().filter_map(Address::local))?;
        let found = Found::under(&self.paths, self.since);
        let bar = ProgressBar::new(found.inputs.len() as u64)
            .with_message(said(&say!("scanning", "正在扫描")))
            .with_style(
                ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len} {eta}")
                    .expect("a fixed template"),
            );
        let has_runs = match self.format {
            Format::Ndjson => self.stream(&found, &bar),
            Format::Text | Format::Json | Format::Html => self.rank(&found, &bar),
        };
        bar.finish_and_clear();
        has_runs?.then_some(ExitCode::SUCCESS).ok_or_else(|| {
            if self.since.is_some() && found.inputs.is_empty() && found.faults.is_empty() {
                return Failure::new(say!("no run is that recent", "这段时间内没有运行记录"))
                    .with_help(say!(
                        "go further back with --since",
                        "请用 --since 指定更早的时间"
                    ));
            }
            Failure::new(say!("no export could be read", "没有读取到任何导出文件"))
                .with_help(render::pages::export_help(None))
        })
    }

    fn rank(&self, found: &Found, bar: &ProgressBar) -> Result<bool, Failure> {
        let fleet = with_records(found, self.reading, bar, |records| Fleet::of(records, self.by));
        bar.finish_and_clear();
        if self.format == Format::Json {
            self.output.write(&render::json(&fleet))?;
        } else if self.format == Format::Html {
            self.output.write(&render::html::fleet(&fleet, found.skipped, self.output.lang()))?;
        } else {
            let text = render::text::fleet(&fleet, self.top, found.skipped, self.output.lang());
            self.output.write_styled(&text)?;
        }
        Ok(!fleet.jobs.is_empty())
    }

    fn stream(&self, found: &Found, bar: &ProgressBar) -> Result<bool, Failure> {
        let (mut seen, mut has_runs) = (Seen::default(), false);
        with_records(found, self.reading, bar, |records| {
            let mut lines = records.filter(|record| seen.adds(record)).map(|record| {
                has_runs |= matches!(record, Record::Run(_));
                render::json_line(&record.versioned())
            });
            if self.output.output.is_some() {
                return self.output.write(&lines.collect::<String>());
            }
            let mut stdout = io::stdout().lock();
            let written =
                lines.try_for_each(|line| bar.suspend(|| stdout.write_all(line.as_bytes())));
            // A reader that left early may have left before the first run.
            has_runs |= written.is_err();
            printed(written)
        })?;
        Ok(has_runs)
    }
}

/// Gives `take` the records of what could not be listed, and then those of the inputs.
fn with_records<T>(
    found: &Found,
    reading: Reading,
    bar: &ProgressBar,
    take: impl FnOnce(&mut dyn Iterator<Item = Record>) -> T,
) -> T {
    let open = |address: &Address| {
        let opened = reading.unpack(address, Vec::new(), None).map_err(|error| error.message());
        bar.inc(1);
        opened
    };
    let faults = found.faults.iter();
    let faults = faults.map(|(address, error)| {
        Record::unreadable(&address.to_string(), &error.message(), reading.lang)
    });
    fleet::with_records(&found.inputs, reading.lang, open, |records| {
        take(&mut faults.chain(records))
    })
}
