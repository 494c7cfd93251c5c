//! One cell's text → a count, a size, a duration or a point in time.

mod calendar;

pub use calendar::Calendar;

use crate::quoted::EXPRESSION;

pub const DAY_S: f64 = 86_400.0;
/// Above any real figure, and low enough that sums of figures stay finite.
pub const LARGEST: f64 = 1e19;

/// Whether the cell says that there is no value.
#[inline]
pub fn is_blank(text: &str) -> bool {
    let words = ["", "-", "--", "–", "—", "null", "\\n", "n/a", "#n/a", "na", "nan", "nat", "none"];
    !begins_with_digit(text) && words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

#[inline]
pub fn begins_with_digit(text: &str) -> bool {
    text.as_bytes().first().is_some_and(u8::is_ascii_digit)
}

/// Whether the cell has a point or a comma.
#[inline]
pub fn is_punctuated(text: &str) -> bool {
    text.bytes().any(|byte| matches!(byte, b'.' | b','))
}

/// The letters and digits in lower case, so that `Start Time` and `start_time` are one name.
pub fn folded(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(narrow).filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

/// The ASCII character behind a full-width one, as a Chinese input method types it.
pub fn narrow(c: char) -> char {
    if ('！'..='～').contains(&c) { char::from((c as u32 - 0xfee0) as u8) } else { c }
}

/// Whether the cell labels a row that sums up the others.
pub fn says_total(text: &str) -> bool {
    let words = ["total", "totals", "grand total", "合计", "总计"];
    !begins_with_digit(text) && words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// The items of a list, without cutting inside brackets or quotes.
pub fn items<'a>(text: &'a str, separators: &[&str]) -> impl Iterator<Item = &'a str> {
    EXPRESSION.split(text, separators).filter(|item| !item.is_empty())
}

/// A value in quotes for a message, cut short so that a stray line cannot leak through it.
pub fn excerpt(text: &str) -> String {
    let start: String = text.chars().take(32).collect();
    format!("{start:?}{}", if start.len() < text.len() { "…" } else { "" })
}

/// The character before a number's fraction. The other one separates thousands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mark {
    #[default]
    Point,
    Comma,
}

impl Mark {
    /// The mark that this number cannot do without: none for `12` or `1,234`.
    pub fn shown_by(text: &str) -> Option<Self> {
        let (figure, _) = split_unit(text);
        if !is_punctuated(figure) || could_be_either(figure) {
            return None;
        }
        match (Self::Point.number(figure), Self::Comma.number(figure)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }

    /// A number that is not negative.
    pub fn number(self, text: &str) -> Option<f64> {
        let (mark, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let separates = |c: char| c == other || c.is_whitespace() || "'’_".contains(c);
        let is_plain = self == Self::Point || text.bytes().all(|byte| byte.is_ascii_digit());
        let plain = if is_plain { text.parse().ok() } else { None };
        let value: f64 = plain.or_else(|| {
            let text: String = text.chars().map(narrow).collect();
            let (whole, fraction) = text.split_once(mark).unwrap_or((&text, "0"));
            let groups: Vec<&str> = whole.split(separates).collect();
            let (first, rest) = groups.split_first()?;
            let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
            let grouped = leads && rest.iter().all(|group| group.len() == 3);
            (rest.is_empty() || grouped).then_some(())?;
            format!("{}.{fraction}", groups.concat())
                .parse()
                .ok()
                .filter(|_| whole.starts_with(|c: char| c.is_ascii_digit()))
        })?;
        (0.0..LARGEST).contains(&value).then_some(value.abs())
    }
}

/// Whether the figure is written like `12.345`, as every one in a column may be.
fn could_be_either(figure: &str) -> bool {
    match figure.as_bytes() {
        [b'1'..=b'9', lead @ .., b'.' | b',', a, b, c] => {
            lead.len() < 3 && lead.iter().chain([a, b, c]).all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

/// `1.5 GB` → `1.5` and `GB`.
fn split_unit(text: &str) -> (&str, &str) {
    let figure = text.trim_end_matches(|c: char| c.is_alphabetic() || c == '(' || c == ')');
    (figure.trim(), &text[figure.len()..])
}

/// A whole number of things: `1,234`, `1.234.567`, `12.0`, `1.5E8`, `1.2M`, `3万`, `40 rows`.
pub fn count(text: &str) -> Option<u64> {
    marked_count(text, None)
}

/// A count from a column whose decimal mark may be known.
pub fn marked_count(text: &str, mark: Option<Mark>) -> Option<u64> {
    text.parse().ok().or_else(|| {
        let (figure, unit) = split_unit(text);
        let scale = match unit.to_lowercase().as_str() {
            "" | "row" | "rows" | "record" | "records" | "行" | "条" => 1.0,
            "k" => 1e3,
            "w" | "万" => 1e4,
            "m" => 1e6,
            "亿" => 1e8,
            "b" | "g" => 1e9,
            _ => return None,
        };
        whole(figure, scale, mark)
    })
}

/// A size in bytes: `4096`, `42 GB`, `1,5 MiB`, `8192 bytes`.
pub fn bytes(text: &str) -> Option<u64> {
    bytes_in(text, 1.0)
}

/// A size whose unit, unless the cell names one, has this many bytes.
pub fn bytes_in(text: &str, unit_bytes: f64) -> Option<u64> {
    marked_bytes(text, unit_bytes, None)
}

/// A size from a column whose decimal mark may be known.
pub fn marked_bytes(text: &str, unit_bytes: f64, mark: Option<Mark>) -> Option<u64> {
    let (figure, unit) = split_unit(text);
    whole(figure, if unit.is_empty() { unit_bytes } else { byte_unit(unit)? }, mark)
}

/// How many bytes a unit has. Every engine here counts in powers of 1024.
pub fn byte_unit(unit: &str) -> Option<f64> {
    let power = match unit.to_lowercase().as_str() {
        "b" | "byte" | "bytes" | "字节" => 0,
        "k" | "kb" | "kib" => 1,
        "m" | "mb" | "mib" => 2,
        "g" | "gb" | "gib" => 3,
        "t" | "tb" | "tib" => 4,
        "p" | "pb" | "pib" => 5,
        _ => return None,
    };
    Some(1024f64.powi(power))
}

fn whole(figure: &str, scale: f64, mark: Option<Mark>) -> Option<u64> {
    // Single things have no fractions, so `1.234` of them is over a thousand.
    let either =
        if scale == 1.0 && figure.as_bytes().contains(&b'.') { Mark::Comma } else { Mark::Point };
    let value = Mark::shown_by(figure).or(mark).unwrap_or(either).number(figure)? * scale;
    (value < LARGEST).then_some(value.round() as u64)
}

/// How many seconds a unit of time has.
pub fn time_unit(unit: &str) -> Option<f64> {
    Some(match unit.to_lowercase().as_str() {
        "ns" | "nanos" | "nanoseconds" | "纳秒" => 1e-9,
        "us" | "µs" | "μs" | "micros" | "microseconds" | "微秒" => 1e-6,
        "ms" | "msec" | "millis" | "milliseconds" | "毫秒" => 1e-3,
        "s" | "sec" | "secs" | "second" | "seconds" | "秒" => 1.0,
        "m" | "min" | "mins" | "minute" | "minutes" | "分" | "分钟" => 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" | "时" | "小时" => 3600.0,
        "d" | "day" | "days" | "天" => DAY_S,
        _ => return None,
    })
}

/// A duration in seconds: `00:02:02.000`, `43:6`, `1.5 min`, `3m29s`, `2分5秒`, `0 days 00:00:06`,
/// or a bare number of `unit_s`.
pub fn seconds(text: &str, unit_s: f64, mark: Mark) -> Option<f64> {
    let mut rest = text.strip_prefix("PT").unwrap_or(text);
    if let Some(number) = mark.number(rest) {
        return Some(number * unit_s);
    }
    let mut total = None;
    while let Some(at) = rest.find(char::is_alphabetic) {
        let (figure, tail) = rest.split_at(at);
        let (unit, tail) =
            tail.split_at(tail.find(|c: char| !c.is_alphabetic()).unwrap_or(tail.len()));
        *total.get_or_insert(0.0) += mark.number(figure.trim())? * time_unit(unit)?;
        rest = tail.trim_start_matches([' ', ',']);
    }
    if rest.is_empty() {
        return total;
    }
    (2..=3).contains(&rest.split(':').count()).then_some(())?;
    let sexagesimal =
        |sum, part: &str| Some(sum * 60.0 + Mark::Point.number(&part.replace(',', "."))?);
    Some(total.unwrap_or(0.0) + rest.split(':').try_fold(0.0, sexagesimal)?)
}

/// Seconds since 1970, from a count of seconds or of their thousandths, millionths or billionths.
pub fn epoch_seconds(mut value: f64) -> f64 {
    // As seconds this would be the year 5138; as milliseconds it is 1973.
    while (1e11..LARGEST).contains(&value) {
        value /= 1000.0;
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_in_every_usual_spelling() {
        for text in [
            "1200",
            "1,200",
            "1.200",
            "1 200",
            "1'200",
            "1200.0",
            "1.2E3",
            "1.2K",
            "0.12万",
            "１２００",
        ] {
            assert_eq!(count(text), Some(1200), "{text}");
        }
        for text in
            ["", "-", "+", "-5", "1,2,3", "12 34", "inf", "NaN", "1e400", "twelve", "K", ","]
        {
            assert_eq!(count(text), None, "{text}");
        }
    }

    #[test]
    fn sizes_count_in_powers_of_1024() {
        for text in ["1536", "1,536 bytes", "1.5 kB", "1,5KiB", "1.500 KB"] {
            assert_eq!(bytes(text), Some(1536), "{text}");
        }
        assert_eq!(bytes_in("2", 1024.0), Some(2048));
        assert_eq!(bytes("2 parsecs"), None);
    }

    #[test]
    fn durations_are_read_in_every_usual_spelling() {
        let spellings = [
            "90000",
            "90s",
            "1.5 min",
            "1m 30s",
            "1分30秒",
            "00:01:30.000",
            "1:30",
            "PT1M30S",
            "0 days 00:01:30",
        ];
        for text in spellings {
            assert_eq!(seconds(text, 0.001, Mark::Point), Some(90.0), "{text}");
        }
        assert_eq!(seconds("1.234,5", 1.0, Mark::Comma), Some(1234.5));
        for text in ["", "-3s", "soon", "1:2:3:4", "1:inf", "1:-2"] {
            assert_eq!(seconds(text, 1.0, Mark::Point), None, "{text}");
        }
    }
}
