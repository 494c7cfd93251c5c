//! The broadcast as PySpark code.

use crate::profile::Api;
use crate::remedy::dataframe::{Frame, Join, Lines};

pub(super) fn write(frame: &Frame) -> Option<Lines> {
    if frame.api == Api::Rdd {
        return by_lookup(frame);
    }
    let join = Join::of(frame)?;
    let result = format!("result = {}", join.call("df", "F.broadcast(other)", "on"));
    Some([join.inputs(), vec![result]].concat())
}

/// Only the left RDD's unmatched rows can be kept by looking the right one up.
fn by_lookup(frame: &Frame) -> Option<Lines> {
    let unmatched = match frame.operator?.name.as_str() {
        "join" => "[]",
        "leftOuterJoin" => "[None]",
        _ => return None,
    };
    Some(vec![
        frame.pairs(),
        frame.commented(
            "other = ...",
            "the RDD that you join it with, which must be the small one",
            "与它关联的 RDD，必须是小的那个",
        ),
        "lookup = other.groupByKey().mapValues(list).collectAsMap()".into(),
        "shared = spark.sparkContext.broadcast(lookup)".into(),
        "result = pairs.flatMap(lambda pair: [".into(),
        format!(
            "    (pair[0], (pair[1], match)) for match in shared.value.get(pair[0], {unmatched})"
        ),
        "])".into(),
    ])
}
