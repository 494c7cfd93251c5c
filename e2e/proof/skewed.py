"""Synthetic tables and queries that are skewed on a Greenplum cluster."""

from dataclasses import dataclass

SALES = 24_000
# The other side is too large for the planner to broadcast it by itself.
BUYERS = SALES // 4

TABLES = f"""
CREATE FUNCTION draw(n int, seed int) RETURNS float8 IMMUTABLE LANGUAGE sql
AS 'SELECT (hashint4(n * 101 + seed) & 2147483647) / 2147483648.0::float8';
CREATE TABLE sales AS
SELECT n AS sale_id,
       CASE WHEN draw(n, 1) < 0.65 THEN 1 ELSE 2 + (draw(n, 2) * {BUYERS})::int END AS buyer_id,
       CASE WHEN draw(n, 3) > 0.65 THEN (draw(n, 4) * {BUYERS})::int END AS card_id,
       (draw(n, 5) * 500)::numeric(10, 2) AS total,
       md5(n::text) AS token
FROM generate_series(1, {SALES}) n DISTRIBUTED BY (sale_id);
CREATE TABLE buyers AS SELECT n AS buyer_id, 'tier ' || n % 7 AS tier
FROM generate_series(1, {BUYERS}) n DISTRIBUTED BY (buyer_id);
CREATE TABLE ratings AS SELECT * FROM buyers DISTRIBUTED BY (buyer_id);
CREATE TABLE members AS SELECT * FROM buyers DISTRIBUTED RANDOMLY;
CREATE TABLE sales_by_buyer AS SELECT * FROM sales DISTRIBUTED BY (buyer_id);
ANALYZE sales; ANALYZE buyers; ANALYZE ratings; ANALYZE members; ANALYZE sales_by_buyer;
"""


def score(paced: bool) -> str:
    """The work for a row. A wait lets segments overlap even if they share a few cores."""
    wait = "IF random() < 0.02 THEN PERFORM pg_sleep(0.02); END IF;" if paced else ""
    return (
        "CREATE OR REPLACE FUNCTION score(v numeric) RETURNS numeric IMMUTABLE "
        f"LANGUAGE plpgsql COST 1 AS 'BEGIN {wait} RETURN v; END'"
    )


@dataclass(frozen=True)
class Skewed:
    name: str
    remedy: str
    sql: str
    line: int
    keys: str | None = None
    timed: bool = False


HOT = f"buyer_id,row_count\n1,{SALES * 65 // 100}\n"
SELECT = "SELECT s.sale_id, b.tier, score(s.total) AS total\nFROM sales s\n"
ON = "ON b.buyer_id = s.buyer_id"
INNER = f"{SELECT}JOIN buyers b {ON}"
BOTH = "SELECT s.sale_id, b.tier, r.tier AS rating, score(s.total) AS total\nFROM sales s\n"
RATINGS = "JOIN ratings r ON r.buyer_id = s.buyer_id"
JOINS = {
    "inner join": INNER,
    "left join": f"{SELECT}LEFT JOIN buyers b {ON}",
    "other side not distributed by the key": f"{SELECT}JOIN members b {ON}",
    "USING and WHERE": f"{SELECT}INNER JOIN buyers b USING (buyer_id)\nWHERE s.total > 9 OR s.total < 5",
    "two left joins": f"{BOTH}LEFT JOIN buyers b {ON}\nLEFT {RATINGS}",
    "two inner joins": f"{BOTH}JOIN buyers b {ON}\n{RATINGS}",
}
NULL_JOINS = {
    f"left join to {table}": f"{SELECT}LEFT JOIN {table} b ON b.buyer_id = s.card_id"
    for table in ("buyers", "members")
}
ITEMS = "SELECT sale_id, score(total) AS total,\n"
PREVIOUS = (
    f"{ITEMS}  CASE WHEN card_id IS NOT NULL THEN lag(total) OVER "
    "(PARTITION BY card_id ORDER BY sale_id) END AS previous\nFROM sales"
)
RANK = "row_number() OVER (PARTITION BY buyer_id ORDER BY total DESC, sale_id)"
TOP = f"SELECT sale_id, paid FROM (SELECT sale_id, score(total) AS paid,\n  {RANK} AS place\n  FROM sales) t\nWHERE place <= 2"
FLAG = f"SELECT sale_id, score(total) AS paid,\n  CASE WHEN {RANK} = 1 THEN 1 ELSE 0 END AS is_best\nFROM sales"
TOTAL = f"{ITEMS}  sum(total) OVER (PARTITION BY {{}}) AS key_total\nFROM sales"
DISTINCT = (
    "SELECT buyer_id, count(DISTINCT token) AS tokens\nFROM sales\nGROUP BY buyer_id"
)

EDITED = [
    *(
        Skewed(name + given, "salt_join", sql, 3, keys, timed=sql == INNER)
        for name, sql in JOINS.items()
        for given, keys in (("", None), (", with keys", HOT))
    ),
    *(
        Skewed(name, remedy, sql, line, timed=sql == PREVIOUS)
        for remedy in ("salt_nulls", "split_nulls")
        for name, sql, line in (
            ("window", PREVIOUS, 2),
            *((name, sql, 3) for name, sql in NULL_JOINS.items()),
        )
    ),
    *(
        Skewed(f"{name}, with keys", "split_hot_keys", sql, 3, HOT, timed=sql == INNER)
        for name, sql in JOINS.items()
    ),
    Skewed("filter", "two_phase_topn", TOP, 2, timed=True),
    Skewed("filter, with keys", "two_phase_topn", TOP, 2, HOT),
    Skewed("flag", "two_phase_topn", FLAG, 2),
    Skewed("flag, with keys", "two_phase_topn", FLAG, 2, HOT),
    Skewed(
        "hot key", "aggregate_then_broadcast", TOTAL.format("buyer_id"), 2, timed=True
    ),
    Skewed("with keys", "aggregate_then_broadcast", TOTAL.format("buyer_id"), 2, HOT),
    Skewed("NULL key", "aggregate_then_broadcast", TOTAL.format("card_id"), 2),
    Skewed("distinct", "two_phase_aggregate", DISTINCT, 3, timed=True),
    Skewed("distinct, with keys", "two_phase_aggregate", DISTINCT, 3, HOT),
]

SCAN = "SELECT sale_id, score(total) AS total\nFROM sales_by_buyer"
# These remedies change a table and leave the query as it is.
ALTERED = [
    Skewed("inner join", "broadcast", INNER, 3, timed=True),
    Skewed("scan", "change_distribution_key", SCAN, 2, timed=True),
]
