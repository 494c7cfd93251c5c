//! Spark event logs: one JSON event a line, read as they stream past.
//!
//! `stream` cuts the input into chunks of whole lines, `lines` turns a chunk into `event`s on any
//! core, `application` takes them in order, and `assemble` makes queries from what it
//! kept. In a long log it does so whenever enough have ended, and `forget` then drops their events.

mod application;
mod assemble;
mod attempt;
mod description;
mod ending;
mod event;
mod executors;
mod files;
mod forget;
mod group;
mod lenient;
mod lineage;
mod lines;
mod link;
mod metric;
mod plan;
mod reflow;
mod settings;
mod shape;
mod stage_log;
mod stream;
mod task_event;

pub use settings::is_unread_setting;

use std::io::Read;

use self::application::Application;
use self::assemble::Assembly;
use self::lines::Batch;
use super::reader::{Files, Log, Parts, QuerySink, Reader, Sieve, Streaming};
use super::{Fault, ReadError};
use crate::profile::{Caveat, Engine, Profile};
use crate::say;

/// Milliseconds since the Unix epoch.
type Millis = u64;

fn seconds(millis: u64) -> f64 {
    millis as f64 / 1e3
}

pub struct Spark;

impl Reader for Spark {
    fn engine(&self) -> Engine {
        Engine::Spark
    }

    fn read(&self, text: &str) -> Option<Result<Profile, ReadError>> {
        self.recognises(text).then(|| {
            let mut log = self.begin(true, None);
            log.read(text, &mut text.as_bytes())?;
            log.finish(false)
        })
    }

    fn streaming(&self) -> Option<&dyn Streaming> {
        Some(self)
    }
}

impl Streaming for Spark {
    fn recognises(&self, head: &str) -> bool {
        const KEY: &str = "\"Event\"";
        memchr::memmem::find_iter(head.as_bytes(), KEY).any(|at| {
            let value = head[at + KEY.len()..].trim_start().strip_prefix(':').unwrap_or_default();
            let makers = ["\"SparkListener", "\"org.apache.spark.", "\"DBCEventLogging"];
            makers.iter().any(|maker| value.trim_start().starts_with(maker))
        })
    }

    fn is_log_directory(&self, name: &str, files: &[String]) -> bool {
        files::is_log(name, files)
    }

    fn find_parts(&self, files: &mut Files) -> Result<Option<Parts>, Fault> {
        files::find_parts(files)
    }

    fn begin(&self, has_every_part: bool, sieve: Option<&dyn Sieve>) -> Box<dyn Log> {
        let mut log = EventLog { sink: sieve.map(Sieve::begin), ..EventLog::default() };
        log.application.missing_events = !has_every_part;
        Box::new(log)
    }
}

/// One application's log, which may come in several parts.
#[derive(Default)]
struct EventLog {
    application: Application,
    assembly: Assembly,
    sink: Option<Box<dyn QuerySink>>,
    lines: u64,
    events: u64,
    skipped: u64,
    first_skipped: Option<u64>,
    cut_off: bool,
}

impl EventLog {
    fn take(&mut self, batch: Batch) -> Result<(), ReadError> {
        if let Some((fault, line)) = batch.fault {
            return Err(ReadError { line: line.map(|line| self.lines + line), ..fault.into() });
        }
        self.first_skipped = self.first_skipped.or(batch.first_skipped.map(|at| self.lines + at));
        self.skipped += batch.skipped;
        self.lines += batch.lines;
        self.cut_off |= batch.cut_off;
        self.events += batch.events.len() as u64;
        let mut arena = batch.arena;
        batch.events.into_iter().try_for_each(|event| self.application.take(event, &mut arena))?;
        if let Some(sink) = self.sink.as_deref_mut().filter(|_| self.application.is_due_for_sweep())
        {
            self.assembly.sweep(&mut self.application, sink);
        }
        Ok(())
    }
}

impl Log for EventLog {
    fn read(&mut self, head: &str, part: &mut (dyn Read + Send)) -> Result<(), ReadError> {
        let take = |batch| self.take(batch);
        let outcome = if reflow::is_needed(head) {
            stream::read(reflow::reflowed(part), take)
        } else {
            stream::read(part, take)
        };
        outcome.map_err(|error| ReadError { engine: Some(Engine::Spark), ..error })
    }

    #[cfg(feature = "remote")]
    fn lacks_parts(&mut self) {
        self.application.missing_events = true;
    }

    fn finish(self: Box<Self>, cut_off: bool) -> Result<Profile, ReadError> {
        let cut_off = cut_off || self.cut_off;
        if self.events == 0 {
            let fault = match (cut_off, self.lines) {
                (true, _) => Fault::CutOff(say!(
                    "the file is cut off before the end of its first event",
                    "文件不完整，第一个事件还没结束就中断了"
                )),
                (false, 0) => Fault::Empty,
                (false, _) => Fault::Malformed(say!(
                    "no line is an event of a Spark application",
                    "文件中没有一行是 Spark 应用的事件"
                )),
            };
            return Err(fault.of(Engine::Spark));
        }
        let mut profile = self.assembly.profile(self.application);
        if let Some(sink) = self.sink {
            sink.finish(&mut profile);
        }
        if cut_off {
            profile.caveats.insert(0, Caveat::CutOff);
        }
        if let Some(first_line) = self.first_skipped {
            profile.caveats.push(Caveat::SkippedLines { count: self.skipped, first_line });
        }
        Ok(profile)
    }
}
