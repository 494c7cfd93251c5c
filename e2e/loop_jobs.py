"""CPU-bound jobs on synthetic tables, with one for each kind of skew that unskew can edit away."""

from dataclasses import dataclass, field

TABLES = {
    "orders": """
        SELECT id AS order_id,
               if(pmod(hash(id, 1), 10) < 9, NULL, pmod(hash(id, 2), 200000)) AS phone,
               if(pmod(hash(id, 3), 10) < 9, 7, pmod(hash(id, 4), 50000)) AS shop_id,
               if(pmod(hash(id, 6), 10) < 9, 0, pmod(hash(id, 7), 12)) AS region,
               concat('order-', pmod(hash(id, 5), 100000000)) AS memo
        FROM range(0, {rows}, 1, 8)""",
    "shops": "SELECT cast(id AS int) AS shop_id, concat('shop-', id) AS name FROM range(50000)",
    "phones": "SELECT cast(id AS int) AS phone, concat('net-', id) AS carrier FROM range(200000)",
    "trades": """
        SELECT id AS trade_id,
               if(pmod(hash(id, 1), 10) < 9, 500, pmod(hash(id, 2), 900000)) AS account_id,
               pmod(hash(id, 3), 90) AS lots, pmod(hash(id, 4), 100000) AS price
        FROM range(0, 4 * {rows}, 1, 8)""",
    "accounts": "SELECT cast(id AS int) AS account_id, id % 40 AS fee FROM range(900000)",
}

NULL_WINDOW = """\
SELECT order_id, sha2(concat(memo, coalesce(nth, 0)), 512) AS tag
FROM (SELECT order_id, memo,
             CASE WHEN phone IS NOT NULL
                  THEN row_number() OVER (PARTITION BY phone ORDER BY memo, order_id) END AS nth
      FROM orders) numbered
"""

TOP_N = """\
SELECT shop_id, order_id, place
FROM (SELECT shop_id, order_id,
             row_number() OVER (PARTITION BY shop_id ORDER BY memo DESC, order_id) AS place
      FROM orders) ranked
WHERE place <= 3
"""

WINDOW_TOTAL = """\
SELECT order_id, sha2(sha2(concat(memo, latest), 512), 512) AS tag
FROM (SELECT order_id, memo, max(order_id) OVER (PARTITION BY shop_id) AS latest
      FROM orders) totalled
"""

JOIN = """\
SELECT o.order_id, sha2(sha2(concat(o.memo, s.name), 512), 512) AS receipt
FROM orders o
JOIN shops s ON s.shop_id = o.shop_id
"""

NARROW_JOIN = """\
SELECT t.trade_id, t.lots, t.lots * t.price * a.fee AS fee
FROM trades t
JOIN accounts a ON t.account_id = a.account_id
"""

NULL_JOIN = """\
SELECT o.order_id, p.carrier, sha2(sha2(o.memo, 512), 512) AS receipt
FROM orders o
LEFT JOIN phones p ON p.phone = o.phone
"""

COLLECT = """\
SELECT shop_id, size(collect_set(memo)) AS memos
FROM orders
GROUP BY shop_id
"""

WRITE = """\
INSERT OVERWRITE TABLE receipts PARTITION (region)
SELECT order_id, sha2(memo, 512) AS receipt, region
FROM (SELECT * FROM orders DISTRIBUTE BY region) dealt
"""

# Spark 3.5 and later limit each key before the shuffle. This turns that off, as it is in 3.4.
NO_GROUP_LIMIT = {"spark.sql.optimizer.windowGroupLimitThreshold": "-1"}
NO_SKEW_JOIN = {"spark.sql.adaptive.skewJoin.enabled": "false"}
LITTLE_MEMORY = {"spark.memory.fraction": "0.06"}


@dataclass(frozen=True)
class Job:
    name: str
    sql: str
    settings: dict[str, str] = field(default_factory=dict)
    # For a job that writes a table: the table's name and its definition.
    target: tuple[str, str] | None = None
    # Its skew is so slight that a quick machine may not show it, so it runs only on request.
    is_marginal: bool = False


JOBS = [
    Job("null-window", NULL_WINDOW),
    Job("null-window-spilling", NULL_WINDOW, LITTLE_MEMORY),
    Job("top-n", TOP_N, NO_GROUP_LIMIT),
    Job("window-total", WINDOW_TOTAL),
    Job("join", JOIN),
    Job("narrow-join", NARROW_JOIN, NO_SKEW_JOIN),
    Job("null-join", NULL_JOIN),
    Job("collect", COLLECT, is_marginal=True),
    Job(
        "write",
        WRITE,
        target=(
            "receipts",
            "(order_id bigint, receipt string, region int) USING parquet PARTITIONED BY (region)",
        ),
    ),
]
