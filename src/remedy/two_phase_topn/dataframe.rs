//! The first phase of the ranking as PySpark code.

use crate::remedy::dataframe::{Frame, Lines};

/// Each keeps all the rows that those after it keep.
const WIDEST_FIRST: [&str; 3] = ["dense_rank", "rank", "row_number"];

pub(super) fn write(frame: &Frame) -> Option<Lines> {
    let window = frame.operator.filter(|window| !window.order.is_empty())?;
    let rank = WIDEST_FIRST.iter().find(|rank| window.functions.iter().any(|it| it == *rank))?;
    Some(vec![
        frame.input(),
        match window.rank_limit {
            Some(limit) => format!("n = {limit}"),
            None => frame.commented("n = ...", "the highest rank that you keep", "要保留前几名"),
        },
        frame.salt(),
        format!("part = {}", frame.window("\"_salt\"")),
        format!("df = df.withColumn(\"_salt\", salt).withColumn(\"_rank\", F.{rank}().over(part))"),
        "df = df.where(F.col(\"_rank\") <= n).drop(\"_salt\", \"_rank\")".into(),
        frame.comment(
            "Your own window and filter follow, unchanged.",
            "后面接原来的窗口和过滤条件，不用改。",
        ),
    ])
}
