//! The salted repartition as PySpark code.

use crate::profile::{Api, OperatorKind};
use crate::remedy::dataframe::{Frame, Lines};

pub(super) fn write(frame: &Frame) -> Option<Lines> {
    (frame.api == Api::Relational).then_some(())?;
    let is_write = frame.kind == Some(OperatorKind::Write);
    let (placement, note) = match frame.keys().filter(|_| is_write) {
        Some(keys) => (
            format!("{keys}, \"_salt\""),
            frame.comment(
                &format!(
                    "In place of your repartition. A value now gets up to {} files.",
                    frame.salts
                ),
                &format!("替换原来的 repartition。每个值最多会写出 {} 个文件。", frame.salts),
            ),
        ),
        None if is_write => (
            format!("{}, \"_salt\"", frame.salts),
            frame.comment(
                "Just before the write, which then makes several files.",
                "紧挨着写入之前执行，之后会写出多个文件。",
            ),
        ),
        None => (
            format!("{}, \"_salt\"", frame.salts),
            frame.comment("Before the step that adds rows.", "放在使行数膨胀的那一步之前。"),
        ),
    };
    Some(vec![
        frame.input(),
        frame.salt(),
        note,
        format!("result = df.withColumn(\"_salt\", salt).repartition({placement}).drop(\"_salt\")"),
    ])
}
