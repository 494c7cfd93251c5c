//! The text of a probe, from the rows that it counts.

use super::rows::Rows;
use crate::Lang;
use crate::profile::{Engine, KeyCounts};
use crate::sql::lexer::{self, Lexeme};

/// The 20 heaviest values, which is how many MaxCompute's SKEWJOIN handles, and the NULL row.
const ROWS: usize = 21;
const FIGURES: [&str; 2] = ["row_count", "salt_values"];
/// A line end, and the margin of the innermost select.
pub(super) const MARGIN: &str = "\n        ";

/// The same as a probe of a script, over one table and those of its partitions, such as
/// `ds=1/hh=2`, that the job read. What the profile does not say stands in angle brackets.
pub fn probe_table(
    engine: Engine,
    table: Option<&str>,
    partitions: &[&str],
    key: &[String],
    lang: Lang,
) -> String {
    let mut key: Vec<_> = key.iter().map(|expr| unqualified(engine, expr)).collect();
    if key.is_empty() {
        key.push(lang.pick("<key>", "<键>").to_owned());
    }
    let equality =
        |(column, value): (&str, &str)| format!("{column} = {}", engine.dialect().string(value));
    let condition = |partition: &&str| {
        let levels = partition.split('/').filter_map(|level| level.split_once('='));
        let levels = levels.filter(|(column, _)| is_name(engine, column));
        Some(levels.map(equality).collect::<Vec<_>>().join(" AND ")).filter(|all| !all.is_empty())
    };
    let conditions: Vec<_> = partitions.iter().filter_map(condition).collect();
    let mut from = table.unwrap_or(lang.pick("<table>", "<表名>")).to_owned();
    if !conditions.is_empty() {
        from += &format!("{MARGIN}WHERE {}", conditions.join(&format!("{MARGIN}   OR ")));
    }
    counts(engine, &[Rows { key, from, ..Rows::default() }])
}

/// An expression over a bare table, which does not have the aliases that a plan or a query uses.
pub fn unqualified(engine: Engine, expr: &str) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for [name, dot] in lexer::tokens(expr, 0..expr.len(), engine).array_windows() {
        let is_name =
            matches!(name.lexeme, Lexeme::Word | Lexeme::QuotedName | Lexeme::DoubleQuoted);
        if is_name && &expr[dot.span.clone()] == "." {
            text += &expr[copied..name.span.start];
            copied = dot.span.end;
        }
    }
    text + &expr[copied..]
}

fn is_name(engine: Engine, text: &str) -> bool {
    let tokens = lexer::tokens(text, 0..text.len(), engine);
    matches!(&tokens[..], [only] if matches!(only.lexeme, Lexeme::Word | Lexeme::QuotedName))
}

fn column_names(engine: Engine, key: &[String]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for expr in key {
        let column = unqualified(engine, expr);
        let usable = is_name(engine, &column)
            && !FIGURES.contains(&column.as_str())
            && !column.contains(['$', '@', '{'])
            && !names.contains(&column);
        names.push(if usable { column } else { format!("key{}", names.len() + 1) });
    }
    names
}

/// Counts the rows of all branches together. There is at least one, and their keys are equally wide.
pub(super) fn counts(engine: Engine, branches: &[Rows]) -> String {
    let checks = engine.dialect().checks();
    let (null, (open, close)) = (KeyCounts::NULL_MARK, KeyCounts::VALUE_MARKS);
    let names = column_names(engine, &branches[0].key);
    let has_salt = branches.iter().all(|rows| rows.salt.is_some());
    let branch = |rows: &Rows| {
        let marked = |(expr, name)| {
            let text = checks.text_type;
            format!("coalesce('{open}' || cast({expr} AS {text}) || '{close}', '{null}') AS {name}")
        };
        let mut items: Vec<_> = rows.key.iter().zip(&names).map(marked).collect();
        items.push("count(*) AS row_count".to_owned());
        let salt = rows.salt.iter().filter(|_| has_salt);
        items
            .extend(salt.map(|salt| checks.distinct_count.replace("{}", salt) + " AS salt_values"));
        let (items, key) = (items.join(&format!(",{MARGIN}       ")), rows.key.join(", "));
        let Rows { hints, from, .. } = rows;
        format!(
            "SELECT {hints}{items}{MARGIN}FROM {from}{MARGIN}GROUP BY {key}{MARGIN}UNION ALL{MARGIN}"
        )
    };
    let counted: String = branches.iter().map(branch).collect();
    let nulls = vec![format!("'{null}'"); names.len()].join(", ");
    let is_null: Vec<_> = names.iter().map(|name| format!("{name} = '{null}'")).collect();
    let (names, is_null) = (names.join(", "), is_null.join(" AND "));
    let [salt, most_salt, no_salt] = match has_salt {
        true => [", salt_values", ", max(salt_values) AS salt_values", ", 0"],
        false => [""; 3],
    };
    format!(
        "SELECT {names}, row_count{salt}
FROM (
    SELECT {names}, cast(sum(row_count) AS bigint) AS row_count{most_salt}
    FROM (
        {counted}SELECT {nulls}, 0{no_salt}
    ) counted
    GROUP BY {names}
    ORDER BY CASE WHEN {is_null} THEN 0 ELSE 1 END, row_count DESC
    LIMIT {ROWS}
) heaviest
ORDER BY row_count DESC
LIMIT {ROWS};
"
    )
}
