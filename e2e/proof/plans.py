"""Whether a rewrite changes the engine's plan as its remedy intends."""

import re
from collections import Counter
from collections.abc import Callable

Check = Callable[[str, str], bool]


def more(pattern: str) -> Check:
    return lambda old, new: (
        len(re.findall(pattern, new)) > len(re.findall(pattern, old))
    )


def fewer(pattern: str) -> Check:
    return lambda old, new: more(pattern)(new, old)


def no_more(pattern: str) -> Check:
    return lambda old, new: not more(pattern)(old, new)


def not_doubled(pattern: str) -> Check:
    """The second branch of a split repeats every operator but the one that it goes around."""
    return lambda old, new: (
        len(re.findall(pattern, new)) < 2 * len(re.findall(pattern, old))
    )


def split(operator: str, not_null: str, not_placeholder: str) -> Check:
    """NULL keys go around the operator. A placeholder can have matches, so it is only set apart."""
    return lambda old, new: (
        (not_doubled(operator)(old, new) and more(not_null)(old, new))
        or more(not_placeholder)(old, new)
    )


def shuffle_widths(plan: str) -> Counter[int]:
    """How many of Spark's shuffles hash by each number of keys."""
    widths: Counter[int] = Counter()
    for keys in re.findall(r"Exchange hashpartitioning\((.*), \d+\), [A-Z_]+", plan):
        while (flatter := re.sub(r"\([^()]*\)", "", keys)) != keys:
            keys = flatter
        widths[keys.count(",") + 1] += 1
    return widths


def wider_shuffle(old: str, new: str) -> bool:
    before = shuffle_widths(old)
    gained = shuffle_widths(new) - before
    narrowest = 0 if "SinglePartition" in old else min(before, default=0)
    # Spark packs the keys of PARTITION BY (a, b) into one struct.
    return any(width > narrowest for width in gained) or more(
        r"named_struct\(.*hash\("
    )(old, new)


def more_tasks(old: str, new: str) -> bool:
    return int(new.rsplit("tasks: ", 1)[1]) > int(old.rsplit("tasks: ", 1)[1])


def salted_sort_or_join(old: str, new: str) -> bool:
    """A join must also hide the other side's key, or Greenplum would move rows by it alone."""
    joins = re.findall(r"Hash Cond: .*hashtext.*", new)
    return all("COALESCE(" in join for join in joins) and more(
        r"(Sort Key|Hash Cond): .*hashtext"
    )(old, new)


def totals_replace_or_salt_window(old: str, new: str) -> bool:
    """A window with a key stays for the light keys, and spreads the heavy ones."""
    return fewer("WindowAgg")(old, new) or more(r"Sort Key: .*hashtext")(old, new)


SPARK: dict[str, list[Check]] = {
    "salt_nulls": [wider_shuffle],
    "split_nulls": [
        split(r"Window \[|SortMergeJoin", r"Filter .*isnotnull\(", r"Filter .*NOT ")
    ],
    "two_phase_topn": [wider_shuffle, more(r"Window \[")],
    # Spark folds a sum of plain counts back into sum(1), which it aggregates before the shuffle.
    "two_phase_aggregate": [
        more(r"Aggregate.*(unskew_part|unskew_value|partial_sum\(1\))")
    ],
    "aggregate_then_broadcast": [fewer(r"Window \["), more(r"Broadcast\w+Join")],
    "broadcast": [more("BroadcastHashJoin"), fewer("SortMergeJoin")],
    # Spark drops the second join where it sees that no row can have the hot key.
    "split_hot_keys": [not_doubled("SortMergeJoin"), more(r"NOT \(?coalesce")],
    "salt_join": [
        wider_shuffle,
        more("Generate explode"),
        more("SortMergeJoin .*unskew_salt"),
    ],
    "salt_repartition": [more(r"Exchange hashpartitioning.*(hash\(|salt|REBALANCE)")],
    "spread_null_join_keys": [more("(?i)nullaware")],
    "aqe_skew_join": [more("skew=true")],
    "split_input": [more_tasks],
}

POSTGRES: dict[str, list[Check]] = {
    "salt_nulls": [salted_sort_or_join],
    "split_nulls": [split(r"WindowAgg|Hash Cond", "IS NOT NULL", "NOT COALESCE| <> ")],
    "two_phase_topn": [salted_sort_or_join, more("WindowAgg")],
    "two_phase_aggregate": [more("Group Key|Hash Key")],
    "aggregate_then_broadcast": [
        totals_replace_or_salt_window,
        more("Aggregate"),
        no_more("Join Filter"),
    ],
    "split_hot_keys": [more("NOT COALESCE")],
    "salt_join": [salted_sort_or_join, more("ProjectSet")],
}

# Hints, flags and DDL that only the engine itself knows. All that can be shown here is that the
# edit adds this text and changes nothing else.
ADDED_TEXT = {
    (
        "maxcompute",
        "skewjoin_hint",
    ): r" /\*\+ SKEWJOIN\(o\(customer_id\)(\(.*\))?\) \*/",
    (
        "maxcompute",
        "distmapjoin",
    ): r" /\*\+ DISTMAPJOIN\(c\(shard_count=\d+,replica_count=2\)\) \*/",
    ("maxcompute", "groupby_skew_flag"): r"SET odps\.sql\.groupby\.skewindata=true;\n",
    ("maxcompute", "split_input"): r"SET odps\.stage\.mapper\.split\.size=\d+;\n",
}
