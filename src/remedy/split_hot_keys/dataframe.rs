//! The two joins as PySpark code.

use crate::remedy::dataframe::{Frame, Join, Lines, is_among};

pub(super) fn write(frame: &Frame) -> Option<Lines> {
    let (join, hot) = (Join::of(frame)?, frame.hot_values());
    let mut lines = join.inputs();
    lines.push(format!("hot = {}", is_among(frame.key, &hot)?));
    lines.extend(join.apart("hot", &hot));
    Some(lines)
}
