//! Opens an input as a profile or as a saved report.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use clap::Args;
use encoding_rs::Encoding;
use indicatif::{ProgressBar, ProgressStyle};

use super::language::said;
use super::{Failure, sql_files};
use unskew::profile::Profile;
use unskew::read::{self, Opened, Options};
use unskew::render::Lang;
use unskew::report::{Clues, Digest, Files, Report};
use unskew::say;
use unskew::source::{self, Address};

/// A bar for a shorter read would only flicker.
const PROGRESS_AFTER: Duration = Duration::from_millis(500);

/// Engines refuse statements of a few megabytes, and a probe returns a few rows.
const MOST_TEXT_BYTES: u64 = 64 << 20;

#[derive(Args, Clone, Copy)]
pub(super) struct Reading {
    /// Encoding of text files that are not UTF-8 and have no byte order mark, such as gbk
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
    /// The language of the text that a result holds: comments in templates, and why a file is unreadable.
    #[arg(skip)]
    pub lang: Lang,
    /// Whether the stages of a long log that a report does not list are needed too.
    #[arg(skip)]
    pub every_stage: bool,
}

/// Takes the bytes read so far and their total, if known.
type Progress<'a> = Option<&'a (dyn Fn(u64, Option<u64>) + Sync)>;

/// What the user has beside the profile.
#[derive(Args, Clone, Default)]
pub(super) struct ClueFiles {
    /// The job's SQL, to name the line and write the edit; repeat it with files or folders that define its views
    #[arg(long, value_name = "FILE")]
    pub sql: Vec<PathBuf>,
    /// CREATE TABLE statements of the tables that the SQL reads, for their columns and types; may be repeated
    #[arg(long, value_name = "FILE")]
    pub schema: Vec<PathBuf>,
    /// The job's EXPLAIN, for operators and keys that a MaxCompute profile lacks
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
    /// The saved result of the query that `unskew probe` prints
    #[arg(long, value_name = "FILE")]
    pub keys: Option<PathBuf>,
    /// Say which line of the SQL a stage runs, where several fit; STAGE is enough if only one query has it
    #[arg(long, value_name = "QUERY/STAGE=LINE", value_parser = link)]
    pub link: Vec<(String, usize)>,
    /// The columns to hash into a salt, separated by commas; they should vary within the hot key [default: chosen from the SQL]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', value_parser = column)]
    pub salt_by: Vec<String>,
}

pub(super) enum Input {
    Profile(Box<Profile>),
    Saved(Box<Report>),
}

fn encoding(label: &str) -> Result<&'static Encoding, String> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        said(&say!(
            "try gbk, big5, utf-16le or windows-1252",
            "可用的编码有 gbk、big5、utf-16le、windows-1252 等"
        ))
    })
}

fn link(text: &str) -> Result<(String, usize), String> {
    let parsed = text
        .rsplit_once('=')
        .and_then(|(stage, line)| Some((stage.trim().to_owned(), line.trim().parse().ok()?)));
    parsed.ok_or_else(|| {
        said(&say!(
            "write it as QUERY/STAGE=LINE, such as 1/R3_2=6",
            "请写成 查询/阶段=行号，例如 1/R3_2=6"
        ))
    })
}

fn column(text: &str) -> Result<String, String> {
    let name = Some(text.trim().to_owned()).filter(|name| !name.is_empty());
    name.ok_or_else(|| {
        said(&say!(
            "name the columns, as in order_id,o.created_at",
            "请给出列名，例如 order_id,o.created_at"
        ))
    })
}

impl ClueFiles {
    fn is_empty(&self) -> bool {
        self.paths().next().is_none() && self.link.is_empty() && self.salt_by.is_empty()
    }

    pub fn linked_stages(&self) -> Vec<String> {
        self.link.iter().map(|(stage, _)| stage.clone()).collect()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.plan, &self.keys]
            .into_iter()
            .flatten()
            .chain(&self.sql)
            .chain(&self.schema)
            .map(PathBuf::as_path)
    }
}

impl Reading {
    pub fn bytes(path: &Path) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path)
            .and_then(|file| file.take(MOST_TEXT_BYTES + 1).read_to_end(&mut bytes));
        match read.map_err(|error| Failure::io(path, error))? as u64 {
            size if size > MOST_TEXT_BYTES => Err(Failure::in_file(
                path,
                say!(
                    "the file is past the limit of {most} MiB",
                    "文件大小超过了上限 {most} MiB",
                    most = MOST_TEXT_BYTES >> 20
                ),
            )),
            _ => Ok(bytes),
        }
    }

    pub fn text(self, path: &Path) -> Result<String, Failure> {
        read::decode(&Self::bytes(path)?, self.encoding)
            .map_err(|error| Failure::in_file(path, error.message()))
    }

    /// What is at an address, without its containers. Of a long log it keeps these stages, and those with findings.
    pub fn unpack(
        self,
        address: &Address,
        stages: Vec<String>,
        progress: Progress,
    ) -> Result<Opened, source::Error> {
        let digest = Digest { stages, every_stage: self.every_stage };
        address.open(Options { encoding: self.encoding, progress, sieve: Some(&digest) })
    }

    fn open(
        self,
        address: &Address,
        stages: Vec<String>,
        progress: Progress,
    ) -> Result<Input, Failure> {
        let opened = self
            .unpack(address, stages, progress)
            .map_err(|error| Failure::opening(address, error))?;
        if let Opened::Text(text) = &opened
            && let Some(saved) = Report::from_json(text)
        {
            return saved
                .map(|report| Input::Saved(report.into()))
                .map_err(|error| Failure::named(address, error.message()));
        }
        opened
            .into_profile()
            .map(|profile| Input::Profile(profile.into()))
            .map_err(|error| Failure::reading(address, &error))
    }

    pub fn open_watched(self, address: &Address, stages: Vec<String>) -> Result<Input, Failure> {
        watched(|progress| self.open(address, stages, progress))
    }

    pub fn clues(self, profile: Option<&Address>, files: &ClueFiles) -> Result<Clues, Failure> {
        let name = |path: &Path| path.display().to_string();
        let keys = |path| {
            read::parse_keys(&self.text(path)?)
                .map_err(|error| Failure::in_file(path, error.message()))
        };
        let plan = |path: &Path| {
            read::parse(&self.text(path)?).map_err(|error| Failure::reading(path.display(), &error))
        };
        let (job, views) = sql_files::read(self, &files.sql)?;
        let (job_name, sql) = job.map(|job| (job.name, job.text)).unzip();
        let further = files.sql.iter().map(|path| name(path));
        Ok(Clues {
            sql,
            views,
            schema: files.schema.iter().map(|path| self.text(path)).collect::<Result<_, _>>()?,
            plan: files.plan.as_deref().map(plan).transpose()?,
            keys: files.keys.as_deref().map(keys).transpose()?,
            links: files.link.clone(),
            salt_by: files.salt_by.clone(),
            lang: self.lang,
            files: Files {
                profile: profile.map(Address::to_string),
                views: further.filter(|path| Some(path) != job_name.as_ref()).collect(),
                sql: job_name,
                schema: files.schema.iter().map(|path| name(path)).collect(),
                plan: files.plan.as_deref().map(name),
                keys: files.keys.as_deref().map(name),
                links: files.link.iter().map(|(stage, line)| format!("{stage}={line}")).collect(),
                salt_by: files.salt_by.clone(),
                encoding: self.encoding.map(|encoding| encoding.name().to_lowercase()),
                ..Files::default()
            },
        })
    }

    /// Analyses a profile; a saved report is taken as it is.
    fn report_of(
        self,
        input: Input,
        address: &Address,
        files: &ClueFiles,
    ) -> Result<Report, Failure> {
        let is_saved = matches!(input, Input::Saved(_));
        let mut report = match input {
            Input::Profile(profile) => {
                unskew::analyze(&profile, &self.clues(Some(address), files)?)
                    .map_err(|error| Failure::named("--link", error.message()))?
            }
            Input::Saved(report) if files.is_empty() => *report,
            Input::Saved(_) => {
                let why = say!(
                    "this is a saved report, which cannot take --sql, --schema, --plan, --keys, --link or --salt-by",
                    "这是一份保存的报告，不能再加 --sql、--schema、--plan、--keys、--link 或 --salt-by"
                );
                return Err(Failure::needs_profile(address, why));
            }
        };
        // A pipe is empty once it is read, and a saved report can outlive its inputs.
        let is_there = |name: &str| Path::new(name).is_file() || Path::new(name).is_dir();
        let link = match (address, report.files.profile.as_deref()) {
            (Address::Remote(link), Some(name)) if !is_saved => {
                Some((name, link.is_named_by(name)))
            }
            _ => None,
        };
        let is_link = |name: &str| link.is_some_and(|(link, _)| link == name);
        let are_there = report.files.paths().all(|name| is_link(name) || is_there(name));
        report.files.needs_link = link.is_some_and(|(_, is_whole)| !is_whole);
        report.files.are_gone = !are_there;
        Ok(report)
    }

    pub fn report(self, address: &Address, files: &ClueFiles) -> Result<Report, Failure> {
        self.report_of(self.open_watched(address, files.linked_stages())?, address, files)
    }

    pub fn report_unwatched(self, address: &Address, files: &ClueFiles) -> Result<Report, Failure> {
        self.report_of(self.open(address, files.linked_stages(), None)?, address, files)
    }
}

/// Runs `read` with a progress bar, if it takes long and someone is watching.
pub(super) fn watched<T>(read: impl FnOnce(Progress) -> T) -> T {
    let (started, bar) = (Instant::now(), OnceLock::new());
    let show = |done: u64, total: Option<u64>| {
        if started.elapsed() > PROGRESS_AFTER {
            bar.get_or_init(|| byte_bar(total)).set_position(done);
        }
    };
    let result = read(std::io::stderr().is_terminal().then_some(&show));
    bar.get().inspect(|bar| bar.finish_and_clear());
    result
}

fn byte_bar(total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), "{msg} {wide_bar} {bytes}/{total_bytes} {eta}"),
        None => (ProgressBar::no_length(), "{msg} {spinner} {bytes}"),
    };
    bar.with_message(said(&say!("reading", "正在读取")))
        .with_style(ProgressStyle::with_template(template).expect("a fixed template"))
}
