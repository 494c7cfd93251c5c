//! The engine behind a plain task table, which is unknown. It gets Hive's spelling.

use super::*;
use crate::page::{Translated, page};

pub(super) struct Other;

impl Dialect for Other {
    fn terms(&self) -> Terms {
        Terms {
            engine: Translated { en: "task table", zh: "任务表" },
            task: Translated { en: "task", zh: "任务" },
            stage: Translated { en: "stage", zh: "阶段" },
            task_prefix: None,
            cost_unit: Translated { en: "CoreMin", zh: "CoreMin" },
            reserves_cores: true,
            summary_note: Translated {
                en: "the export gives only each stage's minimum, mean and maximum",
                zh: "该导出只有各阶段的最小、平均和最大值",
            },
            split_note: Some(Translated {
                en: "a gzip file cannot be cut, and must be stored as several",
                zh: "gzip 文件无法切分，需要拆成多个文件存储",
            }),
            more_tasks_note: Translated {
                en: "raise the number of tasks where the job or its source sets it",
                zh: "在作业或数据源设置并行度的地方把它调大",
            },
            expanders: Translated {
                en: "a LATERAL VIEW, table function, CUBE or map join",
                zh: "LATERAL VIEW、UDTF、CUBE 或 MAPJOIN",
            },
            has_separate_plan: false,
            export_help: Translated {
                en: "`unskew explain task_table` lists the columns that a task table needs",
                zh: "任务表需要哪些列，见 `unskew explain task_table`",
            },
            export_page: page!("pages/task_table"),
        }
    }

    fn lexing(&self) -> Lexing {
        Lexing {
            double_quotes: DoubleQuotes::Either,
            backslash_escapes: true,
            nested_comments: false,
            hints: true,
            lambdas: true,
        }
    }

    fn checks(&self) -> Checks {
        Checks {
            signs: &[],
            text_type: "string",
            distinct_count: "count(DISTINCT {})",
            // A comparison uses only what MaxCompute, Spark and PostgreSQL all have.
            field: "CASE WHEN {} IS NULL THEN 'null' ELSE md5(concat({}, '')) END",
            row_text: "concat({}, '')",
            row_text_takes_star: false,
            rounded: None,
            // The codes of 0 to 9 and a to f leave 9 to 24 when they are divided by 39.
            hex_number: "(ascii(substr({}, 1, 1)) % 39 - 9) * 16777216\n    \
                + (ascii(substr({}, 2, 1)) % 39 - 9) * 1048576\n    \
                + (ascii(substr({}, 3, 1)) % 39 - 9) * 65536\n    \
                + (ascii(substr({}, 4, 1)) % 39 - 9) * 4096\n    \
                + (ascii(substr({}, 5, 1)) % 39 - 9) * 256\n    \
                + (ascii(substr({}, 6, 1)) % 39 - 9) * 16\n    \
                + (ascii(substr({}, 7, 1)) % 39 - 9)",
        }
    }

    fn binding(&self) -> BindingRules {
        BindingRules {
            quoted_names_keep_case: false,
            relation_as_value: false,
            dotted_fields: true,
            partial_alias_lists: true,
            aliases: AliasRules {
                select_list: Precedence::Unspecified,
                group_by: Precedence::Unspecified,
                having: Precedence::Unspecified,
                qualify: Precedence::Unspecified,
                order_by: Precedence::AliasFirst,
                in_expressions: true,
            },
            types: TypeRules {
                synonyms: &[],
                default_digits: None,
                small_integer: None,
                fraction: None,
                exponent: None,
                results_keep_digits: false,
                decimal_sum_digits: None,
                sums: &[],
                functions: &[],
            },
        }
    }

    fn grammar(&self) -> Grammar {
        Grammar {
            unnamed_columns: UnnamedColumns::Text,
            star_hiding: StarHiding::STRUCT,
            row_copies: RowCopies::LATERAL_VIEW,
            hashable_row: "to_json(struct({}.*))",
            bills_bytes_read: false,
            distributes_groups: true,
            hashable_value: Some("cast({} AS string)"),
            hashes_sortable_values: false,
            stars_anywhere: false,
            null_safe_equality: "{} <=> {}",
            disguised_key: None,
            key_as_text: "cast({} AS string)",
            recomputes_join_keys: false,
            using_unifies_types: false,
            settings_come_first: false,
            hidden_columns: &["input__file__name"],
            sum_of_sums_is_decimal: false,
            averaged_value: None,
            null_equals_empty_array: false,
            groups_by_primary_key: false,
            comma_binds_last: false,
            lateral_ends_from: true,
            untyped_literals: false,
            arranges_last_branch: false,
            distributes_by_inputs: false,
            drops_empty_joins: false,
        }
    }

    fn features(&self, _: Option<Version>) -> Features {
        Features {
            broadcast: Some(Broadcast::Hint {
                name: "MAPJOIN",
                limit_bytes: 8 << 30,
                memory_setting: None,
            }),
            skew_join_hint: None,
            sharded_join_hint: None,
            adaptive_settings: None,
            two_stage_aggregate: None,
            smaller_splits: Some(("mapreduce.input.fileinputformat.split.maxsize", "64000000")),
            split_unit_bytes: 1,
            older_split_setting: None,
            shuffle_tasks: None,
            repartition_hint: None,
            spread_null_keys: None,
            number_or_null: None,
            has_match: "{} RLIKE {}",
            distribute_by: true,
            rebalance_hint: None,
            keep_placement: None,
            distribution_keys: false,
        }
    }

    fn salt(&self, values: &str, salts: u32) -> String {
        format!("pmod(hash({values}), {salts})")
    }

    fn string(&self, value: &str) -> String {
        hive_string(value)
    }

    fn quoted_name(&self, name: &str) -> String {
        quoted("`", name)
    }
}
