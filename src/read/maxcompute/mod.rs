//! MaxCompute (ODPS) exports.
//!
//! Each layout fills the [`facts`] that it has, and [`model`] turns those into a profile.

mod console;
mod crew;
mod dataflow;
mod detail;
mod explain;
mod facts;
mod graph;
mod joined;
mod json;
mod json_summary;
mod link;
mod logview;
mod model;
mod names;
mod pasted;
mod roster;
mod scalar;
mod submitted;
mod summary;
mod tree;
mod worker;

pub use json::is_in as is_json;
pub use link::Link;

use super::reader::Reader;
use super::{Fault, ReadError};
use crate::profile::{Engine, ExportKind, JobStatus, Profile};

pub struct MaxCompute;

impl Reader for MaxCompute {
    fn engine(&self) -> Engine {
        Engine::MaxCompute
    }

    fn read(&self, text: &str) -> Option<Result<Profile, ReadError>> {
        let layouts =
            [json::read, logview::read, read_summary, explain::read, refuse_links, refuse_progress];
        layouts.iter().find_map(|read| read(text))
    }
}

fn read_summary(text: &str) -> Option<Result<Profile, ReadError>> {
    summary::is_in(text).then(|| {
        let mut caveats = Vec::new();
        let statements = summary::statements(text, &mut caveats)?;
        let mut profile = model::profile(ExportKind::TextSummary, statements, caveats)?;
        profile.failure = console::failure(text);
        profile.status = profile.failure.as_ref().map(|_| JobStatus::Failed).or(profile.status);
        Ok(profile)
    })
}

/// A log of several statements links to each, and the last is where the job ended.
fn refuse_links(text: &str) -> Option<Result<Profile, ReadError>> {
    let (earlier, (line, link)) = Link::all_in(text).enumerate().last()?;
    let mut message =
        format!("the log has no Summary, but it links to the job: run `unskew analyze '{link}'`");
    if link.token.is_some() {
        message += &format!(
            " with your access keys set, or without keys pass the whole link of line {line}, token included"
        );
    }
    if earlier > 0 {
        message += &format!("; this is the last of {} links", earlier + 1);
    }
    Some(Err(Fault::Malformed(message).into()))
}

fn refuse_progress(text: &str) -> Option<Result<Profile, ReadError>> {
    let message = "the log has no Summary; odpscmd prints it to stderr once the job has ended, so save `wait <instance id>;` with `2>&1`";
    let is_log =
        console::is_progress(text) || text.contains("Log view:") || text.contains("Job Queueing");
    is_log.then(|| Err(Fault::Malformed(message.into()).into()))
}
