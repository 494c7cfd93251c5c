//! The sentences for a rewrite's changed rows and refusals.

use super::Lang;
use super::language::tr;
use crate::edit::{ChangedRows, Refusal};
use crate::sql::SqlLimit;

pub fn changed_rows(changed: &ChangedRows, lang: Lang) -> String {
    match changed {
        ChangedRows::NullKeysGet { value, was: Some(was), columns, rows: Some(rows), .. } => tr!(
            lang,
            "{columns} changes from {was} to {value} in the rows where {rows}",
            "在 {rows} 的行上，{columns} 由 {was} 变为 {value}",
            columns = columns.join(", "),
            was = was,
            value = value,
            rows = rows
        ),
        ChangedRows::NullKeysLoseWindow { columns, rows: Some(rows), .. } => tr!(
            lang,
            "the window gives NULL in the rows where {rows}, which changes {columns}",
            "在 {rows} 的行上，窗口函数的值变为 NULL，{columns} 随之改变",
            columns = columns.join(", "),
            rows = rows
        ),
        ChangedRows::NullKeysDropped { rows: Some(rows), .. } => tr!(
            lang,
            "the rows where {rows} get no rank, so the rank filter drops them",
            "{rows} 的行没有排名，会被排名条件过滤掉",
            rows = rows
        ),
        // A report of an earlier release names only the key.
        ChangedRows::NullKeysGet { key, value, .. } if key.len() > 1 => tr!(
            lang,
            "rows with NULL in all of {key} get {value}",
            "{key} 全为 NULL 的行都得到 {value}",
            key = key.join(", "),
            value = value
        ),
        ChangedRows::NullKeysGet { value, .. } => tr!(
            lang,
            "rows with a NULL key all get {value}",
            "键为 NULL 的行都得到 {value}",
            value = value
        ),
        ChangedRows::SumBecomesNumeric { expression, schema_line } => tr!(
            lang,
            "if {expression} is a bigint, it becomes a numeric of the same value; to keep its type, pass --schema with: {schema_line}",
            "如果 {expression} 是 bigint，它会变成数值相同的 numeric；要保持类型不变，请用 --schema 提供：{schema_line}",
            expression = expression,
            schema_line = schema_line
        ),
        ChangedRows::NullKeysLoseWindow { key, .. } => tr!(
            lang,
            "the window gives NULL in rows whose key ({key}) is NULL",
            "在键（{key}）为 NULL 的行上，窗口函数的值变为 NULL",
            key = key.join(", ")
        ),
        ChangedRows::NullKeysDropped { key, .. } if key.len() > 1 => tr!(
            lang,
            "rows with NULL in all of {key} get no rank, so the rank filter drops them",
            "{key} 全为 NULL 的行没有排名，会被排名条件过滤掉",
            key = key.join(", ")
        ),
        ChangedRows::NullKeysDropped { .. } => tr!(
            lang,
            "rows with a NULL key get no rank, so the rank filter drops them",
            "键为 NULL 的行没有排名，会被排名条件过滤掉"
        ),
    }
}

pub fn refusal(refusal: &Refusal, lang: Lang) -> String {
    match refusal {
        Refusal::AlreadyApplied => {
            tr!(lang, "the SQL already has this fix", "SQL 已经包含这项修改")
        }
        Refusal::NotInDialect => tr!(lang, "this engine does not have it", "该引擎不支持这种做法"),
        Refusal::WrongOperator => {
            tr!(lang, "it is meant for another kind of operator", "该方案不适用于这类算子")
        }
        Refusal::NoKey => tr!(
            lang,
            "there is no key here: no PARTITION BY, join equality or distribution column",
            "这里没有键：没有 PARTITION BY、等值关联条件或分布键"
        ),
        Refusal::NullsExcluded => tr!(
            lang,
            "the SQL shows that the key is never NULL here",
            "从 SQL 可知这里的键不会是 NULL"
        ),
        Refusal::NullSafeJoin => tr!(
            lang,
            "this join matches NULL with NULL, so those rows must stay together",
            "该关联让 NULL 与 NULL 匹配，这些行不能打散"
        ),
        Refusal::NotPreserved => tr!(
            lang,
            "this join drops the heavy side's rows with a NULL key; filter them out before it",
            "该关联会丢弃大表一侧键为 NULL 的行，在关联前过滤即可"
        ),
        Refusal::TargetTable { table } => tr!(
            lang,
            "the edit would copy the rows of {table}, which this statement changes",
            "该改写需要复制 {table} 的行，而它正是这条语句要修改的表"
        ),
        Refusal::PreservedSide => tr!(
            lang,
            "the side to copy keeps its unmatched rows in this join, and copies would repeat them",
            "要复制的一侧在该关联中保留未匹配的行，复制会使这些行重复"
        ),
        Refusal::HotValueIsNull => tr!(
            lang,
            "the only hot value is NULL, which matches nothing; use salt_nulls",
            "唯一的热点值是 NULL，它不匹配任何行，请用 salt_nulls"
        ),
        Refusal::NeedsHotValues => tr!(
            lang,
            "the edit needs the hot values; run `unskew probe` first, and pass its result with --keys",
            "改写需要知道热点值；请先运行 `unskew probe`，再用 --keys 传入结果"
        ),
        Refusal::NeverSplit => tr!(
            lang,
            "the job's plan shows that no setting makes the engine split this join",
            "从作业的执行计划看，任何参数都无法让引擎拆分该 JOIN"
        ),
        Refusal::AlreadyBroadcast => tr!(
            lang,
            "a hint already broadcasts a side of this join, so its key divides nothing",
            "已有 Hint 广播了该关联的一侧，不再按键 Shuffle"
        ),
        Refusal::TooLargeToBroadcast { bytes, limit } => tr!(
            lang,
            "the smaller side has {size} MB, and the engine broadcasts at most {most} MB",
            "较小的一侧有 {size} MB，而引擎最多广播 {most} MB",
            size = bytes >> 20,
            most = limit >> 20
        ),
        Refusal::RankNotBounded => tr!(
            lang,
            "the rank is used as a number somewhere; the edit needs every use of it to be a filter or a flag such as `rank <= 3`",
            "排名的具体数值还有别的用途；只有每处都是 `rank <= 3` 这类过滤或标记时才能改写"
        ),
        Refusal::OtherWindow { function } => tr!(
            lang,
            "{function}() over the same key needs all of the key's rows",
            "同一个键上的 {function}() 需要该键的全部行",
            function = function
        ),
        Refusal::NotWholePartition { function } => tr!(
            lang,
            "{function}() is not a plain aggregate over the whole partition",
            "{function}() 不是对整个窗口分区的普通聚合",
            function = function
        ),
        Refusal::ChangesTable { statement } => tr!(
            lang,
            "it locks and rewrites the table, for every job, so run it once, apart from this one: {statement}",
            "该操作会锁表并重写整张表，影响所有作业，请在作业之外单独执行一次：{statement}",
            statement = statement.trim_end_matches(';')
        ),
        Refusal::PartitionedTable { table } => tr!(
            lang,
            "{table} is partitioned, and a partitioned table cannot be replicated",
            "{table} 是分区表，分区表不能改为复制表",
            table = table
        ),
        Refusal::AdviceOnly => tr!(
            lang,
            "it changes what the query means, so only its author can write it",
            "怎么改取决于业务逻辑，只能手工修改"
        ),
        Refusal::NotUnderstood { line } => tr!(
            lang,
            "the statement at line {line} was not understood in full",
            "第 {line} 行开始的语句未能完整解析",
            line = line
        ),
        Refusal::NotDecomposable { expression } => tr!(
            lang,
            "{expression} cannot be computed from partial results",
            "{expression} 无法由部分结果合并得到",
            expression = expression
        ),
        Refusal::TooWide { limit } => tr!(
            lang,
            "there are more than {limit} key columns or window calls here",
            "这里的键列或窗口函数超过 {limit} 个",
            limit = limit
        ),
        Refusal::SeveralDistincts => tr!(
            lang,
            "the DISTINCT aggregates are over different expressions; make each a column of a subquery first",
            "多个 DISTINCT 聚合针对不同的表达式，请先在子查询中把它们各自算成一列"
        ),
        Refusal::IntegerDivision => tr!(
            lang,
            "a sum of sums is numeric, which would change an integer division; cast the sum to the type you mean",
            "对 sum 再求和得到 numeric，会改变整数除法的结果，请先把 sum 转换为所需类型"
        ),
        Refusal::Unrepeatable { expression } => tr!(
            lang,
            "the edit would evaluate {expression} twice, and it can give another result each time",
            "修改后 {expression} 会计算两次，而每次的结果可能不同",
            expression = expression
        ),
        Refusal::NoSaltColumn => tr!(
            lang,
            "the query names no column that would spread the rows of one key; name one that differs from row to row with --salt-by COLUMN, or pass --schema",
            "查询中没有能打散同一个键的列；请用 --salt-by 列名 指定一个逐行不同的列，或提供 --schema"
        ),
        Refusal::AmbiguousColumn { column } => tr!(
            lang,
            "the SQL does not show which table {column} belongs to; qualify it",
            "从 SQL 看不出 {column} 属于哪张表，请加上表别名",
            column = column
        ),
        Refusal::SideNotNamed => tr!(
            lang,
            "that side of the join is not one named table or subquery",
            "关联的这一侧不是单独一张表或带别名的子查询"
        ),
        Refusal::UnnamedColumn { expression } => tr!(
            lang,
            "the edit would rename the column {expression}; give it an alias first",
            "修改会改变列 {expression} 的名字，请先给它起别名",
            expression = expression
        ),
        Refusal::KeyWidth { key, values } => tr!(
            lang,
            "the key has {key} column(s), but the hot values have {values}",
            "键有 {key} 列，而热点值有 {values} 列",
            key = key,
            values = values
        ),
        Refusal::NeedsType { expression, schema_line } => tr!(
            lang,
            "the edit depends on the type of {expression}; pass --schema with a line such as `{schema_line}`",
            "改写是否正确取决于 {expression} 的类型，请用 --schema 提供建表语句，例如 `{schema_line}`"
        ),
        Refusal::NeedsColumns { name, schema_line } => tr!(
            lang,
            "{name} may be an alias or a column of the table; pass --schema with all of its columns, as in `{schema_line}`",
            "{name} 可能是别名，也可能是表中的列，请用 --schema 列出该表的全部列，例如 `{schema_line}`"
        ),
        Refusal::UnsupportedType { expression } => tr!(
            lang,
            "with the type that {expression} has, the edit would change the result",
            "按 {expression} 的类型，改写后结果会变"
        ),
        Refusal::Variable { name } => tr!(
            lang,
            "the edit depends on what the variable {name} stands for; run it on the SQL with the value filled in",
            "改写是否正确取决于变量 {name} 的内容，请对替换变量后的 SQL 再运行一次"
        ),
        Refusal::Jinja { tag } => tr!(
            lang,
            "the edit would not be right for everything that {tag} can give; run it on the compiled SQL, and carry the change over by hand",
            "无法保证改写对 {tag} 的每种渲染结果都正确，请对编译后的 SQL 运行，再把改动手动搬回模板"
        ),
        Refusal::HintConflict { hint } => tr!(
            lang,
            "the engine does not take its hint on a join that has {hint}",
            "该关联已有 {hint}，引擎不允许再加这个 Hint"
        ),
        Refusal::SettingGoesFurther { name, value } => tr!(
            lang,
            "the job already sets {name} to {value}, which goes at least as far",
            "作业已将 {name} 设为 {value}，无需再调整"
        ),
        Refusal::Construct { sql } => tr!(
            lang,
            "the edit cannot be written safely around {sql}",
            "查询含有 {sql}，无法安全地自动改写",
            sql = sql
        ),
    }
}

/// Why a statement is too large to read.
pub(super) fn past_limit(limit: SqlLimit, lang: Lang) -> String {
    let most = limit.most();
    match limit {
        SqlLimit::Relations => tr!(
            lang,
            "a FROM clause of more than {most} tables is not read",
            "不解析超过 {most} 个表的 FROM 子句"
        ),
        SqlLimit::Nesting => tr!(
            lang,
            "SQL that is nested more than {most} levels deep is not read",
            "不解析嵌套超过 {most} 层的 SQL"
        ),
    }
}
