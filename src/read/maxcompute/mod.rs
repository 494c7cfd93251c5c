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
use crate::say;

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
    let mut message = say!(
        "the log has no Summary, but it links to the job: run `unskew analyze '{link}'`",
        "日志中没有 Summary，但有作业的链接：请运行 `unskew analyze '{link}'`"
    );
    if link.token.is_some() {
        message = message.then(&say!(
            "that needs your access keys; without them, pass the whole link of line {line}, token included",
            "这需要先配置 AccessKey；如果没有，请传入第 {line} 行的完整链接（含 token）"
        ));
    }
    if earlier > 0 {
        message = message.then(&say!(
            "this is the last of {count} links",
            "日志中共有 {count} 个链接，这是最后一个",
            count = earlier + 1
        ));
    }
    Some(Err(Fault::Malformed(message).into()))
}

fn refuse_progress(text: &str) -> Option<Result<Profile, ReadError>> {
    let message = say!(
        "the log has no Summary; odpscmd prints it to stderr once the job has ended, so run `wait <instance id>;` and save its output with `2>&1`",
        "日志中没有 Summary。odpscmd 在作业结束后才把它输出到 stderr，请运行 `wait <instance id>;`，并加上 `2>&1` 保存输出"
    );
    let is_log =
        console::is_progress(text) || text.contains("Log view:") || text.contains("Job Queueing");
    is_log.then(|| Err(Fault::Malformed(message).into()))
}
