//! MaxCompute SQL.

use super::*;
use crate::page::{Translated, page};
use crate::profile::RANK_FUNCTIONS;

pub(super) struct MaxCompute;

impl Dialect for MaxCompute {
    fn terms(&self) -> Terms {
        Terms {
            engine: Translated { en: "MaxCompute", zh: "MaxCompute" },
            task: Translated { en: "worker", zh: "实例" },
            stage: Translated { en: "stage", zh: "Task" },
            task_prefix: None,
            cost_unit: Translated { en: "CoreMin", zh: "CoreMin" },
            reserves_cores: true,
            summary_note: Translated {
                en: "a summary gives only minimum, mean and maximum; the detail export shows every worker",
                zh: "Summary 只有最小值、平均值和最大值；导出作业详情（Detail）可看到每个实例",
            },
            split_note: None,
            more_tasks_note: Translated {
                en: "raise the number of workers: lower odps.stage.mapper.split.size for a scan, or raise odps.stage.reducer.num or odps.stage.joiner.num",
                zh: "增加实例数：Map 端调小 odps.stage.mapper.split.size，Reduce 和 Join 端调大 odps.stage.reducer.num 或 odps.stage.joiner.num",
            },
            expanders: Translated {
                en: "a LATERAL VIEW, table function, CUBE or map join",
                zh: "LATERAL VIEW、UDTF、CUBE 或 MAPJOIN",
            },
            has_separate_plan: true,
            export_help: Translated {
                en: "export the job's detail JSON or its Summary again; `unskew explain maxcompute` shows how",
                zh: "请重新导出作业的详情 JSON 或 Summary，方法见 `unskew explain maxcompute`",
            },
            export_page: page!("pages/maxcompute"),
        }
    }

    fn lexing(&self) -> Lexing {
        Lexing {
            double_quotes: DoubleQuotes::String,
            backslash_escapes: true,
            nested_comments: false,
            hints: true,
            lambdas: true,
        }
    }

    fn checks(&self) -> Checks {
        Checks {
            signs: &[
                "set odps .",
                "max_pt (",
                "wm_concat (",
                "/*+ skewjoin",
                "/*+ distmapjoin",
                ":=",
            ],
            text_type: "string",
            distinct_count: "approx_distinct({})",
            field: "{}",
            row_text: "to_json(struct({}))",
            row_text_takes_star: true,
            rounded: Some(
                "if({} = 0, '0', concat(round({} / pow(10, floor(log(10, abs({})))), 8), \
 'e', floor(log(10, abs({})))))",
            ),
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
                // Both depend on the project's edition of data types.
                default_digits: None,
                small_integer: None,
                fraction: Some("double"),
                exponent: Some("double"),
                results_keep_digits: false,
                decimal_sum_digits: None,
                sums: &[
                    ("tinyint", "bigint"),
                    ("smallint", "bigint"),
                    ("int", "bigint"),
                    ("bigint", "bigint"),
                    ("double", "double"),
                ],
                functions: &[
                    (RANK_FUNCTIONS, "bigint"),
                    (&["count_if"], "bigint"),
                    (&["percent_rank", "cume_dist", "rand"], "double"),
                    (&["getdate"], "datetime"),
                ],
            },
        }
    }

    fn grammar(&self) -> Grammar {
        Grammar {
            unnamed_columns: UnnamedColumns::Position,
            star_hiding: StarHiding::Except,
            row_copies: RowCopies::LATERAL_VIEW,
            hashable_row: "to_json(struct({}.*))",
            bills_bytes_read: true,
            distributes_groups: false,
            // Only five types are hashed in every edition.
            hashable_value: Some("cast({} AS string)"),
            hashes_sortable_values: false,
            stars_anywhere: false,
            null_safe_equality: "{} <=> {}",
            disguised_key: None,
            key_as_text: "cast({} AS string)",
            recomputes_join_keys: false,
            using_unifies_types: false,
            settings_come_first: true,
            hidden_columns: &[],
            sum_of_sums_is_decimal: false,
            averaged_value: None,
            null_equals_empty_array: false,
            groups_by_primary_key: false,
            comma_binds_last: false,
            lateral_ends_from: true,
            untyped_literals: false,
            // The first edition does so.
            arranges_last_branch: true,
            distributes_by_inputs: false,
            drops_empty_joins: false,
        }
    }

    fn features(&self, _: Option<Version>) -> Features {
        Features {
            broadcast: Some(Broadcast::Hint {
                name: "MAPJOIN",
                limit_bytes: 8 << 30,
                memory_setting: Some(("odps.sql.mapjoin.memory.max", 512)),
            }),
            skew_join_hint: Some("SKEWJOIN"),
            sharded_join_hint: Some("DISTMAPJOIN"),
            adaptive_settings: None,
            two_stage_aggregate: Some(("odps.sql.groupby.skewindata", "true")),
            smaller_splits: Some(("odps.stage.mapper.split.size", "64")),
            split_unit_bytes: 1 << 20,
            older_split_setting: Some("odps.sql.mapper.split.size"),
            shuffle_tasks: Some(["odps.stage.reducer.num", "odps.stage.joiner.num"]),
            repartition_hint: None,
            spread_null_keys: None,
            number_or_null: None,
            has_match: "{} RLIKE {}",
            distribute_by: true,
            rebalance_hint: None,
            keep_placement: Some(("odps.sql.reshuffle.dynamicpt", "false")),
            distribution_keys: false,
        }
    }

    fn salt(&self, values: &str, salts: u32) -> String {
        format!("abs(hash({values}) % {salts})")
    }

    fn string(&self, value: &str) -> String {
        hive_string(value)
    }

    fn quoted_name(&self, name: &str) -> String {
        quoted("`", name)
    }
}
