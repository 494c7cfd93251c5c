//! A join as PySpark code: its inputs, its condition and its kind.

use super::python::{is_expression, list, string};
use super::{Frame, Lines, is_among};
use crate::profile::{Api, JoinKind, OperatorKind, Side, StageIndex};

/// A join whose heavy input is called `df`, and whose light one `other`.
pub struct Join<'a> {
    frame: &'a Frame<'a>,
    kind: JoinKind,
    heavy_side: Side,
    other_key: &'a [String],
    other_tables: Vec<String>,
}

impl<'a> Join<'a> {
    pub fn of(frame: &'a Frame<'a>) -> Option<Self> {
        (frame.kind == Some(OperatorKind::Join) && frame.api == Api::Relational).then_some(())?;
        let (context, other) = (frame.context, frame.context.light_shuffle()?);
        let blame = &context.diagnosis.blame;
        let (mut other_tables, mut open) = (Vec::new(), Vec::from_iter(other.from));
        let mut seen = vec![false; context.run.query.stages.len()];
        while let Some(StageIndex(at)) = open.pop() {
            if !std::mem::replace(&mut seen[at], true) {
                let stage = &context.run.query.stages[at];
                other_tables.extend(stage.tables.iter().cloned());
                open.extend(stage.upstream.iter().map(|edge| edge.from));
            }
        }
        other_tables.sort_unstable();
        other_tables.dedup();
        Some(Self {
            frame,
            kind: blame.join_kind?,
            heavy_side: blame.heavy_side?,
            other_key: other.key.as_deref().filter(|key| key.len() == frame.key.len())?,
            other_tables,
        })
    }

    /// Whether rows of `other` may be copied without changing the result.
    pub fn can_copy_other(&self) -> bool {
        self.kind.can_replicate(self.heavy_side.other())
    }

    /// Whether both sides call the key the same, so that the join can list its names.
    fn is_by_name(&self) -> bool {
        self.frame.key == self.other_key && !self.frame.key.iter().any(|key| is_expression(key))
    }

    /// The lines that define `df`, `other` and `on`.
    pub fn inputs(&self) -> Lines {
        let pairs = self.frame.key.iter().zip(self.other_key);
        let listed = |conditions| {
            self.frame.commented(
                &format!("on = [{conditions}]"),
                "keep any further condition of yours",
                "原有的其他关联条件请保留",
            )
        };
        let on = if self.is_by_name() {
            listed(list(self.frame.key.iter().map(|key| string(key))))
        } else if pairs.clone().any(|(a, b)| is_expression(a) || is_expression(b)) {
            let keys = list(pairs.map(|(a, b)| format!("{} = {}", string(a), string(b))));
            self.frame.commented("on = ...", "a list of your conditions: ", "关联条件的列表：")
                + &keys
        } else {
            listed(list(pairs.map(|(a, b)| format!("df[{}] == other[{}]", string(a), string(b)))))
        };
        vec![self.frame.input(), self.frame.rows("other", &self.other_tables), on]
    }

    /// The call that joins these two in the job's order.
    pub fn call(&self, heavy: &str, other: &str, on: &str) -> String {
        let (left, right) =
            if self.heavy_side == Side::Left { (heavy, other) } else { (other, heavy) };
        let how = match self.kind {
            JoinKind::Inner | JoinKind::Cross => "inner",
            JoinKind::Left => "left",
            JoinKind::Right => "right",
            JoinKind::Full => "full",
            JoinKind::Semi => "left_semi",
            JoinKind::Anti => "left_anti",
        };
        format!("{left}.join({right}, {on}, \"{how}\")")
    }

    /// A condition on `other`: its key has one of these values.
    pub fn other_is_among(&self, values: &[&[Option<String>]]) -> Option<String> {
        is_among(self.other_key, values)
    }

    /// The join in two parts. The rows that meet `test` join a broadcast of those with `values`.
    pub fn apart(&self, test: &str, values: &[&[Option<String>]]) -> Lines {
        let matches = match self.other_is_among(values) {
            Some(matches) => format!("F.broadcast(other.where({matches}))"),
            None => "other.limit(0)".into(),
        };
        vec![
            format!("keyed = {}", self.call(&format!("df.where(~{test})"), "other", "on")),
            format!("rest = {}", self.call(&format!("df.where({test})"), &matches, "on")),
            "result = keyed.union(rest)".into(),
        ]
    }

    /// A salt for `other` that is 0 wherever it can match. Spark would fold a constant out of the key.
    pub fn other_unsalted(&self) -> Option<String> {
        Some(format!("-{}.isNull().cast(\"int\")", super::python::column(self.other_key.first()?)))
    }

    /// A salt that copies the rows of `other` for each salt: those that meet `only`, or all.
    pub fn other_copies(&self, only: Option<String>) -> String {
        let all = format!("F.sequence(F.lit(0), F.lit({}))", self.frame.salts - 1);
        match only {
            Some(only) => format!("F.explode(F.when({only}, {all}).otherwise(F.array(F.lit(0))))"),
            None => format!("F.explode({all})"),
        }
    }

    /// The join with a salt on each side as one more key.
    pub fn salted(&self, heavy_salt: &str, other_salt: &str) -> Lines {
        let (name, on, dropped) = match self.is_by_name() {
            true => ("_salt", "on + [\"_salt\"]", "\"_salt\""),
            false => {
                ("_copy", "on + [F.col(\"_salt\") == F.col(\"_copy\")]", "\"_salt\", \"_copy\"")
            }
        };
        vec![
            format!("df = df.withColumn(\"_salt\", {heavy_salt})"),
            format!("other = other.withColumn(\"{name}\", {other_salt})"),
            format!("result = {}.drop({dropped})", self.call("df", "other", on)),
        ]
    }
}
