//! The salt on missing keys as PySpark code.

use crate::profile::{Api, OperatorKind};
use crate::remedy::dataframe::{Frame, Join, Lines};

const SALT: &str = "F.when(missing, salt).otherwise(0)";

pub(super) fn write(frame: &Frame) -> Option<Lines> {
    let mut placeholders = frame.placeholders();
    if frame.kind == Some(OperatorKind::Window) && frame.api == Api::Relational {
        return Some(vec![
            frame.input(),
            frame.salt(),
            frame.missing(&placeholders)?,
            format!("df = df.withColumn(\"_salt\", {SALT})"),
            format!("window = {}", frame.window("\"_salt\"")),
            frame.comment(
                "Use this window in place of yours, with your frame; then drop _salt.",
                "用这个窗口替换原来的，窗口范围（frame）不变；最后删掉 _salt。",
            ),
            frame.comment(
                "Its values mean nothing in the rows where the key is missing.",
                "在键缺失的行上，窗口函数的值没有意义。",
            ),
        ]);
    }
    let join = Join::of(frame)?;
    // Unlike NULL, a placeholder may have matches, which each salt then needs.
    placeholders.retain(|_| join.can_copy_other());
    let other_salt = match join.other_is_among(&placeholders) {
        None => join.other_unsalted()?,
        matches => join.other_copies(matches),
    };
    let salt = vec![frame.salt(), frame.missing(&placeholders)?];
    Some([join.inputs(), salt, join.salted(SALT, &other_salt)].concat())
}
