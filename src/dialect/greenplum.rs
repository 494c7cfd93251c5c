//! Greenplum's SQL, which is PostgreSQL's with distribution keys.

use super::*;
use crate::page::{Translated, page};
use crate::profile::RANK_FUNCTIONS;

pub(super) struct Greenplum;

impl Dialect for Greenplum {
    fn terms(&self) -> Terms {
        Terms {
            engine: Translated { en: "Greenplum", zh: "Greenplum" },
            task: Translated { en: "segment", zh: "segment" },
            stage: Translated { en: "stage", zh: "slice" },
            task_prefix: Some("seg"),
            cost_unit: Translated { en: "segment-min", zh: "进程·分钟" },
            reserves_cores: false,
            summary_note: Translated {
                en: "the other segments' figures are inferred; `set gp_enable_explain_allstat = on` shows each",
                zh: "其他 segment 的数值是推算的；执行 `set gp_enable_explain_allstat = on` 后可看到每个 segment",
            },
            split_note: None,
            more_tasks_note: Translated {
                en: "a slice runs once on each segment, so read less, or add segments",
                zh: "每个 slice 在每个 segment 上只有一个进程，只能少读数据，或增加 segment",
            },
            expanders: Translated {
                en: "unnest, generate_series or GROUPING SETS",
                zh: "unnest、generate_series 或 GROUPING SETS",
            },
            has_separate_plan: false,
            export_help: Translated {
                en: "save the whole plan or query result; `unskew explain greenplum` has the commands",
                zh: "请保存完整的执行计划或查询结果，命令见 `unskew explain greenplum`",
            },
            export_page: page!("pages/greenplum"),
        }
    }

    fn lexing(&self) -> Lexing {
        Lexing {
            double_quotes: DoubleQuotes::Name,
            backslash_escapes: false,
            nested_comments: true,
            hints: false,
            lambdas: false,
        }
    }

    fn checks(&self) -> Checks {
        Checks {
            signs: &[
                "distributed by (",
                "distributed randomly",
                "hashtext (",
                "generate_series (",
                "set search_path",
                "distinct on (",
                ":: text",
                ":: numeric",
            ],
            text_type: "text",
            distinct_count: "count(DISTINCT {})",
            field: "{}",
            row_text: "row({})::text",
            row_text_takes_star: true,
            rounded: Some("to_char({}::float8 + 0, '9.99999999EEEE')"),
            hex_number: "('x' || substr({}, 1, 7))::bit(28)::bigint",
        }
    }

    fn binding(&self) -> BindingRules {
        BindingRules {
            quoted_names_keep_case: true,
            relation_as_value: true,
            dotted_fields: false,
            partial_alias_lists: true,
            aliases: AliasRules {
                select_list: Precedence::ColumnOnly,
                group_by: Precedence::ColumnFirst,
                having: Precedence::ColumnOnly,
                qualify: Precedence::ColumnOnly,
                order_by: Precedence::AliasFirst,
                in_expressions: false,
            },
            types: TypeRules {
                synonyms: &[("float", "double"), ("timestamp", "timestamp_ntz")],
                default_digits: None,
                small_integer: Some("int"),
                fraction: Some("decimal"),
                exponent: Some("decimal"),
                results_keep_digits: false,
                decimal_sum_digits: None,
                sums: &[
                    ("smallint", "bigint"),
                    ("int", "bigint"),
                    ("bigint", "decimal"),
                    ("real", "real"),
                    ("double", "double"),
                ],
                functions: &[
                    (RANK_FUNCTIONS, "bigint"),
                    (&["char_length", "hashtext"], "int"),
                    (&["percent_rank", "cume_dist", "random", "date_part"], "double"),
                    (&["to_date"], "date"),
                    (&["now", "to_timestamp"], "timestamptz"),
                ],
            },
        }
    }

    fn grammar(&self) -> Grammar {
        Grammar {
            unnamed_columns: UnnamedColumns::Function,
            star_hiding: StarHiding::Packed {
                pack: "{}::record",
                unpack: "({}).*",
                by_relation: true,
            },
            // Without LIMIT a series is estimated at 1,000 rows, and the heavy side is broadcast.
            row_copies: RowCopies::Joined {
                numbers: "(SELECT generate_series(0, {}) AS {} LIMIT {})",
                fence: "OFFSET 0",
            },
            hashable_row: "{}.*",
            bills_bytes_read: false,
            distributes_groups: true,
            hashable_value: None,
            hashes_sortable_values: true,
            stars_anywhere: true,
            // IS NOT DISTINCT FROM cannot be hashed; arrays can, and their NULLs are equal.
            null_safe_equality: "ARRAY[{}] = ARRAY[{}]",
            // While one side is distributed by the key, rows are moved by the key alone, salt or not.
            disguised_key: Some("coalesce({}, {})"),
            key_as_text: "cast({} AS text)",
            recomputes_join_keys: false,
            using_unifies_types: true,
            settings_come_first: false,
            hidden_columns: &["ctid", "gp_segment_id", "tableoid", "xmin", "xmax"],
            sum_of_sums_is_decimal: true,
            // A real becomes a double, and an interval stays one.
            averaged_value: Some("{} * 1::numeric"),
            null_equals_empty_array: true,
            groups_by_primary_key: true,
            comma_binds_last: true,
            lateral_ends_from: false,
            untyped_literals: true,
            arranges_last_branch: false,
            distributes_by_inputs: false,
            drops_empty_joins: false,
        }
    }

    fn features(&self, version: Option<Version>) -> Features {
        let replicates = version.is_none_or(|version| version.at_least(6, 0));
        Features {
            broadcast: replicates.then_some(Broadcast::ReplicatedTable),
            skew_join_hint: None,
            sharded_join_hint: None,
            adaptive_settings: None,
            two_stage_aggregate: None,
            smaller_splits: None,
            split_unit_bytes: 1,
            older_split_setting: None,
            shuffle_tasks: None,
            repartition_hint: None,
            spread_null_keys: None,
            number_or_null: None,
            has_match: if version.is_none_or(|version| version.at_least(6, 0)) {
                "{} COLLATE \"C\" ~ {}"
            } else {
                "{} ~ {}"
            },
            distribute_by: false,
            rebalance_hint: None,
            keep_placement: None,
            distribution_keys: true,
        }
    }

    fn salt(&self, values: &str, salts: u32) -> String {
        format!("abs(hashtext(row({values})::text) % {salts})")
    }

    fn string(&self, value: &str) -> String {
        let prefix = if value.contains('\\') { "E" } else { "" };
        format!("{prefix}'{}'", value.replace('\\', "\\\\").replace('\'', "''"))
    }

    fn quoted_name(&self, name: &str) -> String {
        quoted("\"", name)
    }
}
