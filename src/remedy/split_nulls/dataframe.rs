//! The way around the shuffle as PySpark code.

use crate::profile::{Api, OperatorKind};
use crate::remedy::dataframe::{Frame, Join, Lines};

pub(super) fn write(frame: &Frame) -> Option<Lines> {
    let mut placeholders = frame.placeholders();
    if frame.kind == Some(OperatorKind::Window) && frame.api == Api::Relational {
        return Some(vec![
            frame.input(),
            frame.commented(
                "add_windows = ...",
                "a function that adds your window's columns to a DataFrame",
                "给 DataFrame 加上窗口列的函数",
            ),
            frame.missing(&placeholders)?,
            "result = add_windows(df.where(~missing))".into(),
            frame.comment(
                "The rows with a missing key get NULL in those columns.",
                "键缺失的行在这些列上得到 NULL。",
            ),
            "result = result.unionByName(df.where(missing), allowMissingColumns=True)".into(),
        ]);
    }
    let join = Join::of(frame)?;
    // Unlike NULL, a placeholder may have matches, which are broadcast.
    placeholders.retain(|_| join.can_copy_other());
    let missing = vec![frame.missing(&placeholders)?];
    Some([join.inputs(), missing, join.apart("missing", &placeholders)].concat())
}
