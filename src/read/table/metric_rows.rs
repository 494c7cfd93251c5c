//! The rows of Spark's Summary Metrics → a stage that is known by its quartiles.

use std::iter::Peekable;

use crate::profile::{Source, Spread, Stage};
use crate::read::cells::{self, Mark};
use crate::read::{Fault, ReadError};
use crate::say;

/// The longest label is `Shuffle Read Fetch Wait Time`. A few words are to spare.
const LABEL_WORDS: usize = 8;
/// Words that open what follows the table on its page, or the next table. No label has one.
const BELOW: [&str; 7] =
    ["showing", "aggregated", "accumulators", "tasks", "index", "details", "25th"];
/// Minimum, three quartiles and maximum.
const VALUES: usize = 5;

pub struct Word {
    pub line: u64,
    pub text: String,
}

impl Word {
    fn is_figure(&self) -> bool {
        self.text.starts_with(char::is_numeric)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Duration,
    Input,
    ShuffleRead,
    Written,
    Spill,
    Other,
}

impl Kind {
    /// By the labels of Spark 1.3 to 4.
    fn of(label: &str) -> Self {
        let name: String = cells::folded(label).collect();
        match name.trim_end_matches("records").trim_end_matches("size") {
            "duration" => Self::Duration,
            "input" => Self::Input,
            "shuffleread" => Self::ShuffleRead,
            "output" | "shufflewrite" => Self::Written,
            "spilldisk" | "shufflespilldisk" => Self::Spill,
            _ => Self::Other,
        }
    }
}

/// One row of the table.
pub struct Metric {
    pub label: String,
    pub kind: Kind,
    /// Seconds or bytes.
    amount: Spread,
    records: Spread,
}

impl Metric {
    pub fn is_zero(&self) -> bool {
        self.amount.max.or(self.records.max).is_none()
    }

    /// How far the largest task is above the median one.
    fn excess(&self) -> f64 {
        let median = self.amount.quartiles.map(|[_, median, _]| median);
        self.amount.max.zip(median).map_or(0.0, |(max, median)| max - median)
    }
}

/// The label among the words before a row's values, and its line. Stray text may stand above it.
fn label(words: &[&Word]) -> Option<(String, u64)> {
    let join = |words: &[&Word]| words.iter().map(|word| &*word.text).collect::<Vec<_>>().join(" ");
    let opens_line = |&at: &usize| at == 0 || words[at - 1].line < words[at].line;
    let starts = (words.len().saturating_sub(LABEL_WORDS)..words.len()).filter(opens_line);
    let labels = starts.map(|at| (join(&words[at..]), words[at].line));
    labels.min_by_key(|(label, _)| Kind::of(label) == Kind::Other)
}

/// The rows up to the next part of the page.
pub fn metrics(words: &[Word]) -> Result<Vec<Metric>, ReadError> {
    let is_below = |word: &&Word| BELOW.iter().any(|name| word.text.eq_ignore_ascii_case(name));
    let mut words = words.iter().take_while(|word| !is_below(word)).peekable();
    let mut metrics = Vec::new();
    while words.peek().is_some() {
        let before: Vec<&Word> =
            std::iter::from_fn(|| words.next_if(|word| !word.is_figure())).collect();
        let values: Vec<_> = std::iter::from_fn(|| value(&mut words)).collect();
        let Some((label, line)) = label(&before) else { continue };
        let kind = Kind::of(&label);
        let fault = |message| ReadError::from(Fault::Malformed(message)).at_line(line);
        let has_unit = |(amount, _): &(String, _)| amount.ends_with(char::is_alphabetic);
        let mixes_units = values.iter().any(has_unit) && !values.iter().all(has_unit);
        match (values.len(), kind) {
            (VALUES, _) if !mixes_units => {}
            (_, Kind::Other) => continue,
            _ => {
                return Err(fault(say!(
                    "`{label}` needs five values with their units, from Min to Max",
                    "`{label}` 应有从 Min 到 Max 的五个值，且都带单位"
                )));
            }
        }
        let (mut amount, mut records) = Default::default();
        if kind != Kind::Other {
            let wrong = || {
                fault(say!(
                    "`{label}` does not have five figures that rise from Min to Max",
                    "`{label}` 应是从 Min 到 Max 依次增大的五个数"
                ))
            };
            let mark = values.iter().find_map(|(amount, _)| Mark::shown_by(amount));
            let amounts = values.iter().map(|(text, _)| match kind {
                Kind::Duration => cells::seconds(text, 1.0, mark.unwrap_or_default()),
                _ => cells::marked_bytes(text, 1.0, mark).map(|bytes| bytes as f64),
            });
            amount = spread(amounts).ok_or_else(wrong)?;
            if values.iter().any(|(_, count)| count.is_some()) {
                let counts = values.iter().map(|(_, count)| Some(cells::count((*count)?)? as f64));
                records = spread(counts).ok_or_else(wrong)?;
            }
        }
        let measured = |spread: Spread| {
            if spread.max > Some(0.0) || kind == Kind::Duration {
                spread
            } else {
                Spread::default()
            }
        };
        let (amount, records) = (measured(amount), measured(records));
        metrics.push(Metric { label, kind, amount, records });
    }
    Ok(metrics)
}

/// `22 min` or `2.9 GiB / 27000000`.
fn value<'w>(
    words: &mut Peekable<impl Iterator<Item = &'w Word>>,
) -> Option<(String, Option<&'w str>)> {
    let figure = &words.next_if(|word| word.is_figure())?.text;
    let is_unit =
        |word: &&Word| cells::time_unit(&word.text).or(cells::byte_unit(&word.text)).is_some();
    let unit = words.next_if(is_unit).map_or("", |word| &word.text);
    let count =
        words.next_if(|word| word.text == "/").and_then(|_| words.next_if(|it| it.is_figure()));
    Some((format!("{figure}{unit}"), count.map(|word| &*word.text)))
}

fn spread(values: impl Iterator<Item = Option<f64>>) -> Option<Spread> {
    let values: Vec<f64> = values.collect::<Option<_>>()?;
    let [min, lower, median, upper, max] = values[..] else { return None };
    let quartiles = Some([lower, median, upper]);
    values.is_sorted().then_some(Spread {
        min: Some(min),
        max: Some(max),
        quartiles,
        ..Spread::default()
    })
}

/// The stage, and the labels of the rows that it was made from.
pub fn stage(metrics: &[Metric], header_line: u64) -> Result<(Stage, Vec<&str>), ReadError> {
    // Quartiles cannot be added up, so of two inputs the more uneven one stands for both.
    let most_uneven = |kinds: &[Kind]| {
        let fitting = metrics.iter().filter(|it| kinds.contains(&it.kind) && !it.is_zero());
        fitting.max_by(|a, b| a.excess().total_cmp(&b.excess()))
    };
    let [duration, read, written, spill] = [
        &[Kind::Duration][..],
        &[Kind::Input, Kind::ShuffleRead],
        &[Kind::Written],
        &[Kind::Spill],
    ]
    .map(most_uneven);
    let message = say!(
        "the Summary Metrics have no `Duration` row; copy the whole table",
        "Summary Metrics 中没有 `Duration` 这一行，请复制整张表"
    );
    let no_duration = || ReadError::from(Fault::Malformed(message)).at_line(header_line);
    let mut stage = Stage::default();
    stage.summary.duration_s = duration.ok_or_else(no_duration)?.amount;
    if let Some(read) = read {
        stage.source = if read.kind == Kind::Input { Source::Splits } else { Source::Shuffle };
        (stage.summary.bytes, stage.summary.rows) = (read.amount, read.records);
    }
    stage.summary.output_rows = written.map(|written| written.records).unwrap_or_default();
    stage.memory.spilled = spill.is_some();
    let used = [duration, read, written, spill].into_iter().flatten();
    Ok((stage, used.map(|metric| &*metric.label).collect()))
}
