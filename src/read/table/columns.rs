//! What holds for a column as a whole: its decimal mark, and whether it gave anything.

use super::header::Column;
use super::sheet::Sheet;
use crate::profile::Caveat;
use crate::read::cells::{self, Mark};

/// The columns that measure a task's data.
pub const SIZES: [Column; 6] = [
    Column::Rows,
    Column::Bytes,
    Column::BytesAndRows,
    Column::ShuffleRows,
    Column::ShuffleBytes,
    Column::OutputRows,
];

/// A note names this many titles of each kind: enough for the task table of Spark's UI.
const MOST_TITLES: usize = 30;
/// A longer title is stray text, which a report should not repeat.
const LONGEST_TITLE: usize = 64;

/// What a reader of the report should know of how the sheets were read.
pub fn caveats(sheets: &[Sheet]) -> Vec<Caveat> {
    let (mut used, mut zero, mut ignored) = (Vec::new(), Vec::new(), Vec::new());
    for sheet in sheets {
        for (position, title) in sheet.titles.iter().enumerate() {
            let list = match sheet.fields.iter().find(|field| field.position == position) {
                None => &mut ignored,
                Some(field) if is_zero_size(sheet, field.column) => &mut zero,
                Some(_) => &mut used,
            };
            name(list, title);
        }
    }
    let doubt = sheets.iter().find_map(|sheet| SIZES.iter().find_map(|&c| doubtful_mark(sheet, c)));
    account(used, zero, ignored).into_iter().chain(doubt).collect()
}

/// Adds a title to a list for [`account`].
pub fn name(list: &mut Vec<String>, title: &str) {
    let is_fit = (1..=LONGEST_TITLE).contains(&title.len()) && list.len() < MOST_TITLES;
    if is_fit && !list.iter().any(|known| known == title) {
        list.push(title.to_owned());
    }
}

/// The note on which columns counted, unless all did.
pub fn account(used: Vec<String>, zero: Vec<String>, ignored: Vec<String>) -> Option<Caveat> {
    (zero.len() + ignored.len() > 0).then_some(Caveat::Columns { used, zero, ignored })
}

fn is_zero_size(sheet: &Sheet, column: Column) -> bool {
    let is_zero = |(_, text): (u64, &str)| text.chars().all(|c| c == '0' || !c.is_numeric());
    SIZES.contains(&column)
        && sheet.column(column).next().is_some()
        && sheet.column(column).all(is_zero)
}

/// `990.000` counts as thousands where its column shows no mark. That is in doubt if the durations
/// have a decimal point, or if only zeros follow each point, as when a program prints fractions.
fn doubtful_mark(sheet: &Sheet, column: Column) -> Option<Caveat> {
    let pointed = || {
        let texts = sheet.punctuated(column).map(|(_, text)| text);
        texts.filter(|text| text.contains('.') && text.parse::<f64>().is_ok())
    };
    let value = pointed().next().filter(|_| sheet.mark(column).is_none())?;
    let field = sheet.field(column)?.1;
    let is_doubtful = match sheet.mark(Column::Duration) {
        Some(elsewhere) => elsewhere == Mark::Point,
        None => pointed().all(|text| text.ends_with(".000")),
    };
    (is_doubtful && field.unit.is_none_or(|unit| unit == 1.0))
        .then(|| Caveat::DoubtfulMark { column: field.title.clone(), value: cells::excerpt(value) })
}
