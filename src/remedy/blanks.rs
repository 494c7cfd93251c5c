//! What fills a remedy's template. What the user must fill in stands in angle brackets.

use crate::Lang;
use crate::dialect::{Features, Grammar, Setting};
use crate::edit::unqualified;
use crate::profile::{Engine, OperatorKind, SizedBy};

/// The pieces of SQL that templates are made of.
pub(super) struct Blanks<'a> {
    pub features: Features,
    pub grammar: Grammar,
    pub operator: Option<OperatorKind>,
    /// One task does all the work by design, so there is no hot value.
    pub is_one_task: bool,
    pub table: Option<&'a str>,
    pub sized_by: SizedBy,
    /// How many tasks can run at once.
    pub tasks: Option<u32>,
    /// The key's expressions, and the first of them.
    pub key: Vec<String>,
    pub first: String,
    /// The key as a list: as written, without qualifiers, and with a comma for more to follow.
    pub list: String,
    pub columns: String,
    pub before_more: String,
    pub salts: u32,
    pub salt: String,
    /// The blanks that several templates have.
    pub any_key: &'static str,
    pub small_side: &'static str,
    pub unique_column: &'static str,
    pub lang: Lang,
}

impl Blanks<'_> {
    pub fn new(engine: Engine, key: Option<&[String]>, salts: u32, lang: Lang) -> Self {
        let dialect = engine.dialect();
        let any_key = lang.pick("<key>", "<键>");
        let unique_column = lang.pick("<unique column>", "<唯一列>");
        let key = key.filter(|key| !key.is_empty()).map_or(vec![any_key.to_owned()], <[_]>::to_vec);
        let list = key.join(", ");
        Self {
            features: dialect.features(None),
            grammar: dialect.grammar(),
            operator: None,
            is_one_task: false,
            table: None,
            sized_by: SizedBy::default(),
            tasks: None,
            first: key[0].clone(),
            key,
            columns: unqualified(engine, &list),
            before_more: format!("{list},"),
            list,
            salts,
            salt: dialect.salt(unique_column, salts),
            any_key,
            small_side: lang.pick("<small side>", "<小表>"),
            unique_column,
            lang,
        }
    }

    /// A line that is only a comment.
    pub fn comment(&self, en: &str, zh: &str) -> String {
        format!("-- {}", self.lang.pick(en, zh))
    }

    /// A line of SQL with a comment after it.
    pub fn commented(&self, sql: &str, en: &str, zh: &str) -> String {
        format!("{sql}  {}", self.comment(en, zh))
    }

    /// The number of tasks to ask for.
    pub fn task_count(&self) -> String {
        self.tasks
            .map_or(self.lang.pick("<tasks>", "<并行度>").to_owned(), |tasks| tasks.to_string())
    }

    /// A query that deals the rows of `from` evenly, and does the slow work only then.
    pub fn dealt(&self, from: &str, column: &str) -> Vec<String> {
        let hint = self.features.repartition_hint;
        let asked = hint.map(|hint| format!("/*+ {hint}({}) */ ", self.task_count()));
        let slow = self.lang.pick("<the slow expressions>", "<耗时的表达式>");
        let needed = self.lang.pick("<the columns they need>", "<它们用到的列>");
        let lines = [
            Some(format!("SELECT {slow} FROM (")),
            Some(format!("  SELECT {}{needed}", asked.unwrap_or_default())),
            Some(format!("  FROM {from}")),
            hint.is_none().then(|| format!("  DISTRIBUTE BY {column}")),
            Some(") dealt".to_owned()),
        ];
        lines.into_iter().flatten().collect()
    }
}

pub(super) fn set_line((name, value): Setting) -> String {
    format!("SET {name}={value};")
}
