//! The value of `--since`.

use std::time::SystemTime;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, civil};

use crate::cli::language::said;
use unskew::say;

/// An age such as `12h`, a moment with its offset, or a date or time in UTC.
pub fn parse(text: &str) -> Result<SystemTime, String> {
    let now = Timestamp::now().to_zoned_datetime(TimeZone::UTC);
    let age = text.parse::<Span>().ok().filter(|age| age.is_positive());
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok();
    let moment = age.and_then(|age| Some(now.checked_sub(age).ok()?.timestamp()));
    let moment = moment.or_else(|| text.parse().ok()).or_else(in_utc);
    moment.and_then(|moment| moment.max(Timestamp::UNIX_EPOCH).try_into().ok()).ok_or_else(|| {
        said(&say!(
            "give an age such as 90m, 12h, 1d or 2w, or a date such as 2025-03-01",
            "请给出时长（如 90m、12h、1d、2w）或日期（如 2025-03-01）"
        ))
    })
}
