//! From exports to the records of their runs.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Record, RunSummary};
use crate::parallel;
use crate::read::Opened;
use crate::report::{Clues, Report};
use crate::source::Address;
use crate::{Lang, Message, say};

/// Enough to hide the waits, and few enough for a server that many people share.
const DOWNLOADS_AT_ONCE: usize = 4;

/// Reads exports, saved reports and earlier scans on all cores, and gives `take` their records in
/// the order of `addresses`. Reading stops when `take` returns. `lang` is the language of the reasons
/// why files cannot be read.
pub fn with_records<T>(
    addresses: &[Address],
    lang: Lang,
    open: impl Fn(&Address) -> Result<Opened, Message> + Sync,
    take: impl FnOnce(&mut dyn Iterator<Item = Record>) -> T,
) -> T {
    let records_of = |address: &Address| {
        let name = address.to_string();
        // Not even a bug that one file brings out stops the others.
        let read = catch_unwind(AssertUnwindSafe(|| records(&name, open(address)?, lang)));
        let crashed = |_| {
            Err(say!(
                "unskew crashed on this file; please report it",
                "unskew 处理该文件时崩溃了，请反馈这个问题"
            ))
        };
        read.unwrap_or_else(crashed)
            .unwrap_or_else(|why| vec![Record::unreadable(&name, &why, lang)])
    };
    let has_links = addresses.iter().any(|address| address.local().is_none());
    parallel::in_order(
        has_links.then_some(DOWNLOADS_AT_ONCE),
        addresses.iter(),
        records_of,
        |records| take(&mut records.flatten()),
    )
}

fn records(name: &str, opened: Opened, lang: Lang) -> Result<Vec<Record>, Message> {
    let run = |report: &Report| vec![Record::Run(RunSummary::of(name, report).into())];
    if let Opened::Text(text) = &opened {
        if let Some(records) = Record::all_in(name, text, lang) {
            return Ok(records);
        }
        if let Some(saved) = Report::from_json(text) {
            return Ok(run(&saved.map_err(|error| error.message())?));
        }
    }
    let profile = opened.into_profile().map_err(|error| error.message())?;
    Ok(run(&Report::of(&profile, &Clues::default()).map_err(|error| error.message())?))
}
