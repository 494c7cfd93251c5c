"""Seeded queries that combine clauses in ways that nobody wrote down."""

import random
from dataclasses import replace

from proof.case import ANSI_OFF, HIVE, Case
from proof.subjects import ORDERS, SUBJECTS, VARIABLES, Subject

ONE_PARTITION = (("spark.sql.shuffle.partitions", "1"),)
# Spark's queries take most of the time, so only this share also runs in MaxCompute's spelling,
# and only this share has its probe run.
SAMPLED = 0.2


def where(draw: random.Random, subject: Subject) -> str:
    return draw.choice(["", f" WHERE {draw.choice(subject.filters)}"])


def rows(draw: random.Random, subject: Subject) -> str:
    return f"FROM {draw.choice(subject.sources)}{where(draw, subject)}"


def key(draw: random.Random, subject: Subject) -> list[str]:
    return draw.sample(subject.keys, draw.randint(1, 2))


def top_n(draw: random.Random, subject: Subject) -> Case:
    function = draw.choice(["row_number", "rank", "dense_rank"])
    # Among ties, row_number may choose either way.
    order = draw.choice(subject.orders)
    order += f", {subject.row_id}" if function == "row_number" else ""
    call = f"{function}() OVER (PARTITION BY {', '.join(key(draw, subject))} ORDER BY {order})"
    item, source = draw.choice(subject.items), rows(draw, subject)
    items = ", ".join(draw.sample([item, f"{call} AS r"], 2))
    limit = draw.randint(2, 6)
    bound = draw.choice(
        [f"r <= {limit}", f"r < {limit}", f"{limit} >= t.r", f"r IN (1, {limit})"]
    )
    ranked = f"FROM (\nSELECT {items} -- here\n{source}) t"
    shape = draw.choice(["filter", "filter", "filter", "flag", "qualify"])
    if shape == "qualify":
        sql = draw.choice(
            [
                f"SELECT {item} {source} QUALIFY {call} <= {limit}",
                f"SELECT {items} {source} QUALIFY r <= {limit}",
            ]
        )
        return Case("two_phase_topn", sql, engines=HIVE)
    if shape == "flag":
        sql = f"SELECT {item}, CASE WHEN {call} <= {limit} THEN 1 ELSE 0 END AS top {source}"
    else:
        sql = f"SELECT {draw.choice(['*', 't.*', 'r'])} {ranked} WHERE {bound}"
    return Case("two_phase_topn", sql)


def null_window(draw: random.Random, subject: Subject) -> Case:
    # The check of changed rows looks for NULL in the one column k.
    by = draw.choice(
        [by for by in subject.keys if by != "${columns}" and "coalesce" not in by]
    )
    function = draw.choice(
        ["rank()", "dense_rank()", "count(*)", f"max({draw.choice(subject.numbers)})"]
        + [f"sum({subject.numbers[0]})"]
    )
    call = f"{function} OVER (PARTITION BY {by} ORDER BY {draw.choice(subject.orders)})"
    value = draw.choice(
        [
            call,
            f"1 + {call}",
            f"CASE WHEN {call} <= 3 THEN 1 ELSE 0 END",
            f"CASE WHEN ({by}) IS NULL THEN -1 ELSE {call} END",
            f"CASE WHEN ({by}) IS NOT NULL AND {call} > 1 THEN 1 ELSE 0 END",
        ]
    )
    return Case(
        draw.choice(["salt_nulls", "split_nulls"]),
        f"SELECT {draw.choice(subject.items)}, {by} AS k, {value} AS w -- here\n"
        + rows(draw, subject),
    )


def totals(draw: random.Random, subject: Subject) -> Case:
    function = draw.choice(["sum", "avg", "count", "min"])
    number = draw.choice(subject.numbers)
    call = f"{function}({number}) OVER (PARTITION BY {', '.join(key(draw, subject))})"
    item, source = draw.choice([*subject.items, "*"]), rows(draw, subject)
    if draw.random() < SAMPLED:
        sql = f"SELECT {item} {source} QUALIFY {number} <= {call}"
        return Case("aggregate_then_broadcast", sql, engines=HIVE)
    return Case(
        "aggregate_then_broadcast", f"SELECT {item}, {call} AS w -- here\n{source}"
    )


def aggregate(draw: random.Random, subject: Subject) -> Case:
    a, b = draw.choices(subject.numbers, k=2)
    calls = ["count(*)", f"count({a})", f"sum({a})", f"sum({b})", f"min({b})"]
    calls += [f"count(DISTINCT {a})", f"count(DISTINCT {subject.row_id})"]
    calls += [f"coalesce(sum({a}), 0)", f"avg({a})", f"sum({a}) / nullif(sum({b}), 0)"]
    keys = key(draw, subject)
    values = keys + draw.sample(calls, draw.randint(1, 3))
    names = [f"c{at}" for at in range(len(values))]
    group = [draw.choice([by, str(at + 1), names[at]]) for at, by in enumerate(keys)]
    source = rows(draw, subject)
    key_rows = f"SELECT {', '.join(keys)} {source}"
    is_probed = subject is ORDERS and draw.random() < 2 * SAMPLED
    if not is_probed and draw.random() < SAMPLED:
        # The engine groups by the column, and not by the item that has its name.
        names[0] = subject.numbers[0]
        group = [*keys, names[0]]
    items = ", ".join(f"{v} AS {name}" for v, name in zip(values, names, strict=True))
    having = draw.choice(["", "", f" HAVING max({b}) > 2", f" HAVING sum({a}) > 2"])
    sql = f"SELECT {items}\n{source}\nGROUP BY {', '.join(group)}{having} -- here"
    if draw.random() < SAMPLED:
        sql = f"SELECT t.*, {names[-1]} * 1.5 / 7 AS scaled FROM (\n{sql}\n) t"
    return Case("two_phase_aggregate", sql, key_rows=key_rows if is_probed else None)


def join(draw: random.Random, subject: Subject, needs_keys: bool = False) -> Case:
    def table(pair: tuple[str, str, list[str]]) -> str:
        return "codes" if pair[1] in ("c.padded", "c.exact") else "customers"

    other = table(draw.choice(subject.joins))
    pairs = [pair for pair in subject.joins if table(pair) == other]
    chosen = draw.sample(pairs, draw.choice([1, 1, 2]))
    conditions = [" = ".join(draw.sample(pair[:2], 2)) for pair in chosen]
    number = "c.tier" if other == "customers" else "c.exact"
    conditions += draw.choice(
        [[], [], [f"{number} > 0"], [f"{subject.row_id} > {number}"]]
    )
    kind = draw.choice(
        ["JOIN", "LEFT JOIN", "LEFT JOIN", "LEFT JOIN", "LEFT OUTER JOIN", "FULL JOIN"]
    )
    remedies = ["salt_join"] + ([] if kind == "JOIN" else ["salt_nulls", "split_nulls"])
    relation = draw.choice([f"{other} c", f"(SELECT DISTINCT * FROM {other}) AS c"])
    items = draw.choice(
        ["*", f"c.*, {subject.row_id}", f"{draw.choice(subject.items)}, {number}"]
    )
    source = draw.choice(subject.sources)
    case = Case(
        draw.choice(remedies),
        f"SELECT {items}\nFROM {source}\n{kind} {relation} ON {' AND '.join(conditions)} -- here\n"
        + where(draw, subject),
    )
    if subject is ORDERS and "WHERE" not in case.sql and draw.random() < 2 * SAMPLED:
        heavy = ", ".join(pair[0] for pair in chosen)
        return replace(case, key_rows=f"SELECT {heavy} FROM {source}", hot=True)
    header = ",".join(f"k{at}" for at in range(len(chosen)))
    hot = ",".join(draw.choice(pair[2]) for pair in chosen)
    keys = f"{header},cnt\n{hot},1000\n"
    return replace(case, keys=keys if needs_keys else draw.choice([None, keys]))


def split_join(draw: random.Random, subject: Subject) -> Case:
    return replace(join(draw, subject, needs_keys=True), remedy="split_hot_keys")


def write(draw: random.Random, subject: Subject) -> Case:
    by = draw.choice(subject.keys)
    sql = f"SELECT {draw.choice(subject.items)}, {by} AS k {rows(draw, subject)} DISTRIBUTE BY k"
    # Spark does not hash rows into a single partition.
    settings = (("spark.sql.shuffle.partitions", "2"),)
    return Case("salt_repartition", sql, engines=HIVE, settings=settings)


MAKERS = [top_n, null_window, join, aggregate, totals, join]
MAKERS += [*MAKERS, write, split_join, split_join]


def generated(seed: int, count: int) -> list[Case]:
    draw = random.Random(seed)
    cases = []
    for at in range(count):
        subject = draw.choice(SUBJECTS)
        case = MAKERS[at % len(MAKERS)](draw, subject)
        left_out = None if draw.random() < SAMPLED else "maxcompute"
        engines = tuple(
            engine
            for engine in case.engines
            if engine in subject.engines and engine != left_out
        )
        cases.append(
            replace(
                case,
                grade=None,
                engines=engines,
                schema=draw.random() < 0.5,
                settings=(case.settings or ONE_PARTITION) + draw.choice([(), ANSI_OFF]),
                variables=VARIABLES,
                generated=True,
            )
        )
    return cases
