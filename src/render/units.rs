//! Figures as people read them: two or three digits and a unit.

use super::language::tr;
use super::listed::VISIBLE_COST;
use super::{Lang, Words};

/// What a figure measures, for code that writes figures of several kinds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Seconds,
    Count,
    Bytes,
    Factor,
    Number,
    Cost,
    /// A whole number with all its digits.
    Exact,
}

impl Words {
    /// `450ms`, `6.4s`, `46s`, `3m29s`, `2h05m`; `450毫秒`, `6.4秒`, `3分29秒`, `2小时5分`.
    pub fn duration(self, seconds: f64) -> String {
        let (lang, size, whole) = (self.lang, seconds.abs(), seconds.abs().round() as u64);
        let time = match size {
            0.0 => tr!(lang, "0s", "0秒"),
            ..0.995 => tr!(lang, "{n:.0}ms", "{n:.0}毫秒", n = size * 1000.0),
            ..19.95 => tr!(lang, "{n}s", "{n}秒", n = trimmed(size, 1)),
            _ if whole < 60 => tr!(lang, "{whole}s", "{whole}秒"),
            _ if whole < 3600 => match (whole / 60, whole % 60) {
                (m, 0) => tr!(lang, "{m}m00s", "{m}分钟"),
                (m, s) => tr!(lang, "{m}m{s:02}s", "{m}分{s}秒"),
            },
            _ => match (whole / 3600, whole % 3600 / 60) {
                (h, 0) => tr!(lang, "{h}h00m", "{h}小时"),
                (h, m) => tr!(lang, "{h}h{m:02}m", "{h}小时{m}分"),
            },
        };
        if seconds < 0.0 { format!("-{time}") } else { time }
    }

    /// `964`, `181k`, `16.5M`; `964`, `18.1万`, `1649万`, `1.2亿`.
    pub fn count(self, value: f64) -> String {
        match self.lang {
            Lang::En => scaled(value, 1000.0, &["", "k", "M", "G", "T"]),
            Lang::Zh => scaled(value, 10_000.0, &["", "万", "亿", "万亿"]),
        }
    }

    /// `119,999`. Four digits need no comma.
    pub fn exact(self, value: u64) -> String {
        let mut digits = value.to_string();
        if digits.len() > 4 {
            (1..digits.len()).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, ','));
        }
        digits
    }

    pub fn figure(self, value: f64, unit: Unit) -> String {
        match unit {
            Unit::Seconds => self.duration(value),
            Unit::Count => self.count(value),
            Unit::Bytes => bytes(value),
            Unit::Factor => factor(value),
            Unit::Number => number(value),
            Unit::Cost => cost(value),
            Unit::Exact => self.exact(value as u64),
        }
    }

    /// A dash for a figure that the export does not give.
    pub fn or_dash(self, value: Option<f64>, unit: Unit) -> String {
        value.map_or_else(|| "-".to_owned(), |value| self.figure(value, unit))
    }
}

/// In powers of 1024, as all three engines count them.
pub fn bytes(value: f64) -> String {
    scaled(value, 1024.0, &[" B", " KB", " MB", " GB", " TB", " PB"])
}

/// A share from 0 to 1. Never rounds a part up to all, or down to nothing.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        low if low > 0.0 && low < 0.5 => "<1%".to_owned(),
        high if (99.5..100.0).contains(&high) => ">99%".to_owned(),
        other => format!("{other:.0}%"),
    }
}

/// `1.4×`, `11×`.
pub fn factor(value: f64) -> String {
    format!("{}×", trimmed(value, usize::from(value < 9.95)))
}

/// Three significant digits, but at most two decimals.
pub fn number(value: f64) -> String {
    let decimals = usize::from(value.abs() < 99.95) + usize::from(value.abs() < 9.995);
    trimmed(value, decimals)
}

/// Never rounds a cost down to nothing.
pub fn cost(value: f64) -> String {
    if value > 0.0 && value < VISIBLE_COST { "<0.01".to_owned() } else { number(value) }
}

fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    // A unit ends at a round number, also where its step is 1024.
    let (mut unit, end) = (0, 10f64.powf(step.log10().round()) - 0.5);
    while value.abs() >= end && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    format!("{}{}", trimmed(value, usize::from(unit > 0 && value.abs() < 99.95)), units[unit])
}

fn trimmed(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    let text = if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    if text == "-0" { "0" } else { text }.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_into_the_next_unit() {
        let words = Words::general(Lang::En);
        let durations =
            [0.45, 0.999, 6.0, 6.44, 59.6, 209.0, 3599.7, -75.0].map(|it| words.duration(it));
        assert_eq!(durations, ["450ms", "1s", "6s", "6.4s", "1m00s", "3m29s", "1h00m", "-1m15s"]);
        assert_eq!(
            [964.0, 181_300.0, 999_700.0, 16_487_806.0].map(|it| words.count(it)),
            ["964", "181k", "1M", "16.5M"]
        );
        assert_eq!(
            [0.0, 0.001, 0.79, 0.999, 1.0].map(percent),
            ["0%", "<1%", "79%", ">99%", "100%"]
        );
        assert_eq!([-0.001, 9.449, 120.4].map(number), ["0", "9.45", "120"]);
        assert_eq!(
            [1200, 119_999, 1_000_000].map(|it| words.exact(it)),
            ["1200", "119,999", "1,000,000"]
        );
    }

    #[test]
    fn chinese_counts_by_ten_thousands() {
        let words = Words::general(Lang::Zh);
        assert_eq!(
            [0.45, 6.44, 59.6, 173.0, 7500.0].map(|it| words.duration(it)),
            ["450毫秒", "6.4秒", "1分钟", "2分53秒", "2小时5分"]
        );
        assert_eq!(
            [9640.0, 181_300.0, 16_487_806.0, 99_999_000.0, 1.2e8].map(|it| words.count(it)),
            ["9640", "18.1万", "1649万", "1亿", "1.2亿"]
        );
    }
}
