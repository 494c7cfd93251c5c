//! Spark SQL.

use super::*;
use crate::page::{Translated, page};
use crate::profile::RANK_FUNCTIONS;

pub(super) struct Spark;

impl Dialect for Spark {
    fn terms(&self) -> Terms {
        Terms {
            engine: Translated { en: "Spark", zh: "Spark" },
            task: Translated { en: "task", zh: "任务" },
            stage: Translated { en: "stage", zh: "Stage" },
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
                en: "raise the number of partitions where the job asks for it: in coalesce, repartition or the source's options",
                zh: "在作业指定分区数的地方把它调大：coalesce、repartition 或数据源的选项",
            },
            expanders: Translated {
                en: "an explode, LATERAL VIEW, CUBE or broadcast join",
                zh: "explode、LATERAL VIEW、CUBE 或广播 JOIN",
            },
            has_separate_plan: false,
            export_help: Translated {
                en: "pass the application's event log; `unskew explain spark` shows where it is",
                zh: "请传入应用的事件日志（event log），存放位置见 `unskew explain spark`",
            },
            export_page: page!("pages/spark"),
        }
    }

    fn lexing(&self) -> Lexing {
        Lexing {
            double_quotes: DoubleQuotes::String,
            backslash_escapes: true,
            nested_comments: true,
            hints: true,
            lambdas: true,
        }
    }

    fn checks(&self) -> Checks {
        Checks {
            signs: &[
                "set spark .",
                "using parquet",
                "using orc",
                "using delta",
                "using iceberg",
                "/*+ broadcast",
                "/*+ rebalance",
                "/*+ repartition",
            ],
            text_type: "string",
            distinct_count: "approx_count_distinct({})",
            field: "{}",
            // JSON would cut a timestamp to milliseconds.
            row_text: "to_json(struct({}), map(\n    'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSSXXX',\n    \
 'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS'))",
            row_text_takes_star: true,
            rounded: Some("format_string('%.8e', cast({} AS double) + 0)"),
            hex_number: Checks::CONV,
        }
    }

    fn binding(&self) -> BindingRules {
        BindingRules {
            quoted_names_keep_case: false,
            relation_as_value: false,
            dotted_fields: true,
            partial_alias_lists: false,
            aliases: AliasRules {
                select_list: Precedence::ColumnFirst,
                group_by: Precedence::ColumnFirst,
                having: Precedence::Grouped,
                qualify: Precedence::Unspecified,
                order_by: Precedence::AliasFirst,
                in_expressions: true,
            },
            types: TypeRules {
                synonyms: &[("float", "real"), ("timestamp", "timestamp_ltz")],
                default_digits: Some((10, 0)),
                small_integer: Some("int"),
                fraction: Some("decimal"),
                exponent: Some("double"),
                results_keep_digits: true,
                decimal_sum_digits: Some(10),
                sums: &[
                    ("tinyint", "bigint"),
                    ("smallint", "bigint"),
                    ("int", "bigint"),
                    ("bigint", "bigint"),
                    ("real", "double"),
                    ("double", "double"),
                ],
                functions: &[
                    (RANK_FUNCTIONS, "int"),
                    (&["ntile", "length", "size", "hash", "year", "month", "day"], "int"),
                    (&["xxhash64", "unix_timestamp", "count_if"], "bigint"),
                    (&["percent_rank", "cume_dist", "rand"], "double"),
                    (&["to_date", "date_sub", "last_day"], "date"),
                    (&["from_unixtime", "to_json"], "string"),
                ],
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
            // A map cannot be hashed.
            hashable_value: Some("cast({} AS string)"),
            hashes_sortable_values: true,
            stars_anywhere: false,
            null_safe_equality: "{} <=> {}",
            disguised_key: None,
            key_as_text: "cast({} AS string)",
            recomputes_join_keys: true,
            using_unifies_types: false,
            settings_come_first: false,
            hidden_columns: &["_metadata"],
            sum_of_sums_is_decimal: false,
            averaged_value: None,
            null_equals_empty_array: false,
            groups_by_primary_key: false,
            comma_binds_last: false,
            lateral_ends_from: true,
            untyped_literals: false,
            arranges_last_branch: false,
            distributes_by_inputs: true,
            drops_empty_joins: true,
        }
    }

    fn features(&self, version: Option<Version>) -> Features {
        let since = |major, minor| version.is_none_or(|version| version.at_least(major, minor));
        Features {
            broadcast: since(2, 2).then_some(Broadcast::Hint {
                name: "BROADCAST",
                limit_bytes: 8 << 30,
                memory_setting: None,
            }),
            skew_join_hint: None,
            sharded_join_hint: None,
            adaptive_settings: since(3, 0).then_some("spark.sql.adaptive"),
            two_stage_aggregate: None,
            smaller_splits: since(2, 0).then_some(("spark.sql.files.maxPartitionBytes", "32m")),
            split_unit_bytes: 1,
            older_split_setting: None,
            shuffle_tasks: Some(["spark.sql.shuffle.partitions"; 2]),
            repartition_hint: since(2, 4).then_some("REPARTITION"),
            spread_null_keys: since(4, 3)
                .then_some(("spark.sql.shuffle.spreadNullJoinKeys.enabled", "true")),
            number_or_null: since(3, 2).then_some("try_cast({} AS double)"),
            has_match: "{} RLIKE {}",
            distribute_by: true,
            rebalance_hint: since(3, 2).then_some("REBALANCE"),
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
