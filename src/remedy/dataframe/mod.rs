//! Remedies and the probe as PySpark code, for a job that has no SQL to edit.
//!
//! Code begins by naming its inputs. What only the author knows is assigned `...`.

mod join;
pub(super) mod python;

use self::python::{argument, column, is_expression, list, sort_order, string};
use super::{Context, RemedyId};
use crate::edit::placeholder::is_placeholder;
use crate::profile::{Api, Operator, OperatorKind};

pub(super) use self::join::Join;

/// As many values as the SQL probe lists.
const PROBED_VALUES: usize = 20;

/// The lines of one piece of code.
pub(super) type Lines = Vec<String>;

/// The operator to blame, as a program would write it.
pub(super) struct Frame<'a> {
    pub context: &'a Context<'a>,
    pub operator: Option<&'a Operator>,
    pub kind: Option<OperatorKind>,
    pub api: Api,
    pub key: &'a [String],
    pub salts: u32,
}

impl<'a> Frame<'a> {
    /// `None` where there is SQL to change instead.
    pub fn of(context: &'a Context<'a>, salts: u32) -> Option<Self> {
        let (blame, api) = (&context.diagnosis.blame, context.api());
        let has_no_sql = context.script.is_none() && context.run.query.origin.is_program;
        (has_no_sql || api != Api::Relational).then(|| Self {
            context,
            operator: blame.operator.and_then(|at| context.stage().operators.get(at)),
            kind: blame.kind,
            api,
            key: blame.key.as_deref().unwrap_or_default(),
            salts,
        })
    }

    /// A remedy's code, after a line for each of its settings.
    pub fn code(&self, id: RemedyId, settings: &[(String, String)]) -> Option<String> {
        let settings = settings.iter().filter(|_| self.api == Api::Relational);
        let mut lines: Lines = settings.map(|(name, value)| setting(name, value)).collect();
        lines.extend((id.definition().dataframe)(self).unwrap_or_default());
        (!lines.is_empty()).then(|| self.finish(&lines))
    }

    /// The whole code, with its imports.
    fn finish(&self, lines: &[String]) -> String {
        let body = lines.join("\n");
        let names = [("Window.", "Window"), ("F.", "functions as F")];
        let used = names.iter().filter(|(usage, _)| body.contains(usage));
        let imports = list(used.map(|(_, name)| (*name).to_owned()));
        let mut head = String::new();
        if !imports.is_empty() {
            head += &format!("from pyspark.sql import {imports}\n");
        }
        let order = self.operator.into_iter().flat_map(|operator| &operator.order);
        if !imports.is_empty() && self.key.iter().chain(order).any(|key| is_expression(key)) {
            head += &self.comment(
                "A plan prints strings without quotes: put them back in F.expr.",
                "执行计划里的字符串不带引号，请在 F.expr 中补上。",
            );
            head.push('\n');
        }
        head + &body
    }

    /// A line that is only a comment.
    pub fn comment(&self, en: &str, zh: &str) -> String {
        format!("# {}", self.context.lang.pick(en, zh))
    }

    /// A line of code with a comment after it.
    pub fn commented(&self, code: &str, en: &str, zh: &str) -> String {
        format!("{code}  {}", self.comment(en, zh))
    }

    /// The line that names the rows with the hot key `df`.
    pub fn input(&self) -> String {
        self.rows("df", &self.context.diagnosis.blame.tables)
    }

    /// The line that names an operator's input. A plan does not say how the program derived it.
    fn rows(&self, name: &str, tables: &[String]) -> String {
        let (blank, names) = (format!("{name} = ..."), list(tables.iter().map(|it| string(it))));
        match tables {
            [] => {
                self.commented(&blank, "your DataFrame before this step", "这一步之前的 DataFrame")
            }
            [_] => self.commented(
                &format!("{name} = spark.table({names})"),
                "with your own steps so far",
                "再接上此前的处理步骤",
            ),
            _ => self.commented(
                &blank,
                &format!("your DataFrame from {names}"),
                &format!("由 {names} 得到的 DataFrame"),
            ),
        }
    }

    /// The line that names the input of an RDD's shuffle.
    pub fn pairs(&self) -> String {
        self.commented(
            "pairs = ...",
            "your RDD of (key, value) before the shuffle",
            "Shuffle 之前的 (key, value) RDD",
        )
    }

    /// The key as arguments, if it is known.
    pub fn keys(&self) -> Option<String> {
        (!self.key.is_empty()).then(|| list(self.key.iter().map(|key| argument(key))))
    }

    /// The key as arguments, and then `further`.
    pub fn keys_and(&self, further: &str) -> String {
        list(self.keys().into_iter().chain([further.to_owned()]))
    }

    /// The line that defines `salt`: a hash, so that a retried task gives each row the same one.
    pub fn salt(&self) -> String {
        let salts = self.salts;
        match self.context.salt_by {
            [] => self.commented(
                &format!("salt = F.expr(\"pmod(hash(*), {salts})\")"),
                "or hash a unique column",
                "也可以只对一个唯一列做哈希",
            ),
            columns => self.salt_of(&list(columns.iter().map(|name| column(name)))),
        }
    }

    pub fn salt_of(&self, columns: &str) -> String {
        format!("salt = F.abs(F.hash({columns}) % {})", self.salts)
    }

    /// Code that deals the rows to every slot, with a comment on its place, which only the author can find.
    pub fn dealt(&self, en: &str, zh: &str) -> Option<Lines> {
        let tasks = self.context.run.parallel_tasks()?;
        Some(vec![
            self.rows("df", &[]),
            self.commented(&format!("result = df.repartition({tasks})"), en, zh),
        ])
    }

    /// The job's window with one more key.
    pub fn window(&self, further: &str) -> String {
        let order = self.operator.map_or(&[][..], |operator| &operator.order);
        let ordered = match list(order.iter().map(|item| sort_order(item))) {
            items if items.is_empty() => items,
            items => format!(".orderBy({items})"),
        };
        format!("Window.partitionBy({}){ordered}", self.keys_and(further))
    }

    /// The values that a probe has found hot.
    pub fn hot_values(&self) -> Vec<&'a [Option<String>]> {
        let counted = self.context.diagnosis.hot_values.iter().flat_map(|hot| &hot.values);
        counted.map(|hot| &hot.values[..]).filter(|hot| hot.len() == self.key.len()).collect()
    }

    /// Those of them that stand in for a missing value, such as `-1`.
    pub fn placeholders(&self) -> Vec<&'a [Option<String>]> {
        let mut values = self.hot_values();
        values.retain(|hot| hot.iter().flatten().any(|value| is_placeholder(value)));
        values
    }

    /// The line that defines `missing`: a part of the key is NULL, or it is one of `placeholders`.
    pub fn missing(&self, placeholders: &[&[Option<String>]]) -> Option<String> {
        self.keys()?;
        let nulls = self.key.iter().map(|key| format!("{}.isNull()", column(key)));
        let tests: Vec<_> = nulls.chain(is_among(self.key, placeholders)).collect();
        Some(format!("missing = {}", tests.join(" | ")))
    }
}

/// A condition that is never NULL: the key has one of these values.
pub(super) fn is_among(key: &[String], values: &[&[Option<String>]]) -> Option<String> {
    let equals = |(key, value): (&String, &Option<String>)| match value {
        Some(value) => format!("{}.eqNullSafe({})", column(key), string(value)),
        None => format!("{}.isNull()", column(key)),
    };
    let is_value =
        |value: &&[Option<String>]| Vec::from_iter(key.iter().zip(*value).map(equals)).join(" & ");
    (!values.is_empty()).then(|| Vec::from_iter(values.iter().map(is_value)).join(" | "))
}

/// A line that changes a setting of the session.
fn setting(name: &str, value: &str) -> String {
    format!("spark.conf.set({}, {})", string(name), string(value))
}

/// Code that prints the key's heaviest values as a table for `--keys`.
pub(crate) fn probe(context: &Context) -> Option<String> {
    let frame = Frame::of(context, 0)?;
    let lines = match frame.api {
        Api::Rdd => vec![
            frame.pairs(),
            "counts = pairs.map(lambda pair: (pair[0], 1)).reduceByKey(lambda a, b: a + b)".into(),
            format!("top = counts.top({PROBED_VALUES}, key=lambda pair: pair[1])"),
            "top = [(None if key is None else str(key), n) for key, n in top]".into(),
            "spark.createDataFrame(top, \"key string, count long\").show(truncate=False)".into(),
        ],
        _ => vec![
            frame.input(),
            format!("counts = df.groupBy({}).count()", frame.keys()?),
            format!("counts.orderBy(F.desc(\"count\")).show({PROBED_VALUES}, truncate=False)"),
        ],
    };
    Some(frame.finish(&lines))
}
