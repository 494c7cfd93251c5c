//! The numbers on a plan's lines.

use memchr::memmem;

use super::line::cut;
use super::plan::{Actual, SegmentRun, SliceMemory};

/// No count or time has this many digits; products of two such numbers stay finite.
const MOST_DIGITS: usize = 30;

/// A line without its spaces, which wrapping and web pages add and drop at will.
pub struct Figures(String);

impl Figures {
    pub fn of(text: &str) -> Self {
        let mut kept = String::with_capacity(text.len());
        if text.is_ascii() {
            kept.extend(text.split_ascii_whitespace());
        } else {
            kept.extend(text.split_whitespace());
        }
        Self(kept)
    }

    pub fn has(&self, words: &str) -> bool {
        cut(&self.0, words).is_some()
    }

    pub fn after(&self, words: &str) -> Option<f64> {
        number_after(&self.0, words)
    }

    pub fn count_after(&self, words: &str) -> Option<u32> {
        self.after(words).filter(|&count| count >= 0.0).map(|count| count as u32)
    }

    pub fn before(&self, words: &str) -> Option<f64> {
        let (head, _) = cut(&self.0, words)?;
        let digits = &head[head.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').len()..];
        Some(leading_number(digits.trim_start_matches('.'))?.0)
    }

    /// What follows `opening` up to its closing bracket, which a line that was cut off lacks.
    fn bracket(&self, opening: &str) -> Option<&str> {
        Some(cut(&self.0, opening)?.1.split_once(')')?.0)
    }

    /// The total cost and the rows of `(cost=0.00..9.50 rows=375 width=34)`.
    pub fn estimate(&self) -> Option<(f64, f64)> {
        let inside = self.bracket("(cost=")?;
        Some((range(inside)?.1, number_after(inside, "rows=")?))
    }

    /// The id in `(share slice:id 2:0)`.
    pub fn share(&self) -> Option<u32> {
        self.bracket("(shareslice:id")?.split_once(':')?.1.parse().ok()
    }

    /// `(actual time=0.1..6.5 rows=24 loops=1)`, from 6 on.
    pub fn actual(&self) -> Option<Actual> {
        if self.has("(neverexecuted)") {
            return Some(Actual::default());
        }
        let inside = self.bracket("(actual")?;
        let (first_ms, total_ms) = inside.strip_prefix("time=").and_then(range).unzip();
        let count = |words| number_after(inside, words).map(f64::abs);
        Some(Actual::of_loops(count("rows=")?, first_ms, total_ms, count("loops=")?))
    }

    /// The `Rows out:` line of 4 and 5.
    pub fn rows_out(&self) -> Option<Actual> {
        let (rows, total_rows, with_rows) = match self.after("Avg") {
            Some(mean) => {
                let (rows, workers) = (self.after("Max")?, self.count_after("rowsx")?);
                (rows, (mean * f64::from(workers)).round(), workers)
            }
            None => self.before("rows").map(|rows| (rows, rows, u32::from(rows > 0.0)))?,
        };
        let seconds = |ms: f64| ms / 1e3;
        Some(Actual {
            rows,
            first_row_s: self.before("mstofirstrow").map(seconds),
            time_s: Some(seconds(self.before("mstoend")?)),
            offset_s: self.after("offsetby").map_or(0.0, seconds),
            segment: self.count_after("(seg"),
            total_rows: Some(total_rows),
            segments_with_rows: Some(with_rows),
        })
    }

    /// Adds Cloudberry's `Rows out: 8.50 rows avg x 6 workers, 9 rows max (seg2)` to a node's figures.
    pub fn add_mean(&self, actual: &mut Actual) -> Option<()> {
        actual.total_rows = Some((self.before("rowsavgx")? * self.after("rowsavgx")?).round());
        actual.segment = self.count_after("max(seg");
        Some(())
    }

    /// `seg_firststart_total_ntuples/seg0_1.1 ms_66 ms_247/…//end`, in segment order.
    pub fn runs(&self) -> Option<Vec<SegmentRun>> {
        let run = |entry: &str| {
            let mut rest = Some(entry.strip_prefix("seg")?);
            let mut next = || {
                let (number, after) = leading_number(rest?)?;
                rest = after.bytes().position(|byte| byte == b'_').map(|at| &after[at + 1..]);
                Some(number)
            };
            let segment = next().filter(|&segment| segment >= 0.0)? as u32;
            Some(SegmentRun {
                segment,
                offset_s: next()? / 1e3,
                time_s: next()?.abs() / 1e3,
                rows: next()?.abs(),
            })
        };
        Some(
            self.0[..memmem::find(self.0.as_bytes(), b"//end")?]
                .split('/')
                .filter_map(run)
                .collect(),
        )
    }

    /// `(slice2) Executor memory: 50K bytes avg x 8 workers, 309K bytes max (seg0). …`
    pub fn slice_memory(&self) -> Option<SliceMemory> {
        let bytes = |kilobytes: f64| kilobytes * 1024.0;
        let first = self.after("Executormemory:").filter(|_| self.has("Kbytes"))?;
        let workers = self.count_after("avgx");
        Some(SliceMemory {
            slice: self.count_after("(slice")?,
            workers,
            mean_bytes: Some(bytes(first)),
            max_bytes: if workers.is_some() { self.before("Kbytesmax") } else { Some(first) }
                .map(bytes),
            max_at: self.count_after("max(seg"),
            wanted_bytes: self.before("Kbyteswanted").map(bytes),
        })
    }

    /// Every `(segN)`.
    pub fn segments(&self) -> impl Iterator<Item = u32> {
        self.0.split("(seg").skip(1).filter_map(|rest| rest.split_once(')')?.0.parse().ok())
    }
}

fn number_after(text: &str, words: &str) -> Option<f64> {
    Some(leading_number(cut(text, words)?.1)?.0)
}

/// A decimal number and what follows it. Of `1..2` it takes the 1.
fn leading_number(text: &str) -> Option<(f64, &str)> {
    let digits = |from: usize| text.bytes().skip(from).take_while(u8::is_ascii_digit).count();
    let sign = usize::from(text.starts_with('-'));
    let mut end = sign + digits(sign);
    if text[end..].starts_with('.') && digits(end + 1) > 0 {
        end += 1 + digits(end + 1);
    }
    let number = text[..end].parse().ok().filter(|_| end <= MOST_DIGITS)?;
    Some((number, &text[end..]))
}

/// `1.5..2.5`, also after an editor has made an ellipsis of the dots.
fn range(text: &str) -> Option<(f64, f64)> {
    let (low, rest) = leading_number(text)?;
    let (high, _) = leading_number(rest.trim_start_matches(['.', '…', '‥']))?;
    Some((low.abs(), high.abs()))
}
