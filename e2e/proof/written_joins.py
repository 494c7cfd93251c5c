"""Joins. Both sides have duplicate and NULL keys, and rows without a match."""

from proof.case import ALL, ANSI_OFF, GREENPLUM, HIVE, MAXCOMPUTE, SPARK, Case

ON = "ON c.customer_id = o.customer_id"
SELECT = "SELECT o.order_id, c.name FROM orders o"
KEYS = "SELECT customer_id FROM orders"
INNER = f"{SELECT} JOIN customers c {ON}"
LEFT = f"{SELECT} LEFT JOIN customers c {ON}"
FULL = f"{SELECT} FULL JOIN customers c {ON}"
RIGHT = f"SELECT c.name, o.order_id FROM customers c RIGHT JOIN orders o {ON}"
SEMI = f"SELECT * FROM orders o LEFT SEMI JOIN customers c {ON} AND c.tier < o.qty"
ANTI = f"SELECT o.order_id FROM orders o LEFT ANTI JOIN customers c {ON}"
NULL_SAFE = f"{SELECT} LEFT JOIN customers c ON c.customer_id <=> o.customer_id"
TWO_KEYS = (
    f"{SELECT} LEFT JOIN customers c ON c.phone = o.mobile AND o.channel = c.source"
)
GROUPED = f"SELECT c.tier, count(*) n FROM orders o\nLEFT JOIN customers c {ON} -- here\nGROUP BY c.tier"

USING = "SELECT customer_id, o.qty, name FROM orders o LEFT JOIN customers c USING (customer_id)"

OUTER_JOINS = [
    LEFT,
    RIGHT,
    TWO_KEYS,
    f"SELECT * FROM orders o LEFT JOIN customers c {ON}",
    f"SELECT c.*, o.qty FROM orders o LEFT JOIN customers c {ON} AND (c.tier > 1 OR o.qty > 6)",
    f"{LEFT} WHERE c.name IS NULL OR o.qty > 5",
    f"{SELECT} LEFT JOIN customers c ON c.customer_id = o.customer_id + 2",
    f"{SELECT} LEFT JOIN codes x ON x.exact = o.qty\nLEFT JOIN customers c {ON} -- here",
    "SELECT o.order_id, x.padded FROM orders o LEFT JOIN codes x ON x.exact = o.customer_id",
    (
        "WITH c AS (SELECT customer_id, count(*) AS name FROM customers GROUP BY 1)\n"
        f"{SELECT} LEFT JOIN c {ON} -- here"
    ),
]

# Greenplum gets these as an outer join and a filter, unless another join pads their rows.
CODES = "codes x ON x.exact = o.qty"
INNER_JOINS = [
    f"{SELECT} INNER JOIN customers c {ON} -- here\nRIGHT JOIN {CODES}",
    f"{INNER} -- here\nFULL JOIN {CODES}",
    f"{INNER} -- here\nLEFT JOIN {CODES} WHERE o.qty = 1 OR c.tier IS NULL",
    f"{INNER} -- here\nJOIN customers d ON d.customer_id = o.customer_id ORDER BY 1",
    f"SELECT c.tier, count(*) n FROM orders o\nJOIN customers c {ON} -- here\nGROUP BY 1",
]

SEVEN = "k,cnt\n7,1000\n"
SPLIT = "split_hot_keys"
SPLIT_JOINS = [
    *(
        Case(SPLIT, sql, engines=engines, keys=SEVEN, schema=schema)
        for engines, schema in ((SPARK + GREENPLUM, False), (ALL, True))
        for sql in (
            INNER,
            LEFT,
            RIGHT,
            f"SELECT * FROM orders o LEFT JOIN customers c {ON} AND c.tier < o.qty",
            f"{LEFT} WHERE c.name IS NULL OR o.qty > 5",
            f"{SELECT}, customers c WHERE o.customer_id = c.customer_id AND o.qty > 1",
            f"{INNER} -- here\nLEFT JOIN {CODES}",
        )
    ),
    *(
        Case(SPLIT, sql, engines=HIVE, key_rows=KEYS, hot=True, schema=True)
        for sql in (ANTI, NULL_SAFE)
    ),
    Case(SPLIT, SEMI, engines=HIVE, keys=SEVEN, schema=True),
    Case(SPLIT, LEFT, key_rows=KEYS, hot=True, schema=True),
    Case(SPLIT, TWO_KEYS, key_rows="SELECT mobile, channel FROM orders", hot=True),
    Case(SPLIT, USING, engines=SPARK, keys=SEVEN),
    Case(
        SPLIT,
        f"SELECT c.name, o.* FROM customers c JOIN orders o {ON}",
        side="right",
        keys=SEVEN,
        schema=True,
    ),
    # The join takes '007' and 7.00 for 7.
    *(
        Case(SPLIT, sql, engines=SPARK, keys=SEVEN, schema=schema, settings=settings)
        for schema in (False, True)
        for settings in ((), ANSI_OFF)
        for sql in (
            "SELECT o.order_id, x.exact FROM orders o JOIN codes x ON x.padded = o.customer_id",
            "SELECT o.order_id, x.padded FROM orders o JOIN codes x ON x.exact = o.customer_id",
            "SELECT o.pay_id, c.name FROM payments o JOIN customers c ON c.customer_id = o.code",
        )
    ),
    Case(SPLIT, INNER, "refused"),
    Case(SPLIT, INNER, "refused", MAXCOMPUTE, keys=SEVEN),
    Case(SPLIT, LEFT, "refused", side="right", keys=SEVEN, schema=True),
    *(
        Case(SPLIT, sql, "refused", keys=SEVEN, schema=True)
        for sql in (
            FULL,
            GROUPED,
            INNER.replace("SELECT", "SELECT DISTINCT"),
            f"{INNER} -- here\nRIGHT JOIN {CODES}",
        )
    ),
]

JOINS = [
    *SPLIT_JOINS,
    *(Case("salt_join", sql, engines=GREENPLUM) for sql in INNER_JOINS),
    Case(
        "salt_join",
        f"SELECT * FROM customers c JOIN orders o {ON}",
        engines=GREENPLUM,
        side="right",
    ),
    *(
        Case(remedy, sql)
        for remedy in ("salt_nulls", "split_nulls", "salt_join")
        for sql in OUTER_JOINS
    ),
    *(
        Case(remedy, ANTI, engines=HIVE)
        for remedy in ("salt_nulls", "split_nulls", "salt_join", "broadcast")
    ),
    *(
        Case(remedy, NULL_SAFE, "refused", HIVE)
        for remedy in ("salt_nulls", "split_nulls")
    ),
    *(
        Case(remedy, FULL, "refused")
        for remedy in ("split_nulls", "salt_join", "broadcast")
    ),
    *(
        Case(remedy, LEFT, "refused", side="right")
        for remedy in ("salt_nulls", "salt_join", "broadcast")
    ),
    Case("salt_nulls", USING),
    Case("salt_join", USING),
    Case("split_nulls", USING, engines=HIVE),
    Case(
        "salt_nulls",
        "SELECT qty FROM orders o WHERE qty > 1 AND NOT EXISTS "
        "(SELECT 1 FROM customers c WHERE c.customer_id = o.customer_id)",
        key_rows=f"{KEYS} WHERE qty > 1",
    ),
    *(
        Case("salt_join", f"SELECT order_id, qty FROM orders o WHERE {test}")
        for test in (
            "EXISTS (SELECT 1 FROM customers c WHERE c.customer_id = o.customer_id)",
            "NOT EXISTS (SELECT 1 FROM customers c WHERE c.customer_id = o.customer_id)",
            "o.customer_id IN (SELECT c.customer_id FROM customers c)",
        )
    ),
    Case("salt_nulls", FULL),
    Case(
        "salt_nulls", FULL, side="right", key_rows="SELECT customer_id FROM customers"
    ),
    Case("salt_nulls", GROUPED),
    Case("salt_nulls", f"{LEFT} -- here\nLEFT JOIN codes x ON x.exact = o.customer_id"),
    Case("salt_nulls", INNER, "refused"),
    Case("split_nulls", GROUPED, "refused"),
    Case(
        "split_nulls",
        f"{LEFT} -- here\nRIGHT JOIN codes x ON x.exact = c.tier",
        "refused",
    ),
    Case("salt_join", GROUPED),
    Case("salt_join", SEMI, engines=HIVE),
    Case("salt_join", INNER, key_rows=KEYS, hot=True),
    Case("salt_join", RIGHT, key_rows=KEYS, hot=True),
    Case("salt_join", NULL_SAFE, engines=HIVE, key_rows=KEYS, hot=True),
    Case(
        "salt_join", TWO_KEYS, key_rows="SELECT mobile, channel FROM orders", hot=True
    ),
    Case(
        "salt_join",
        f"SELECT c.name, o.* FROM customers c JOIN orders o {ON}",
        side="right",
        key_rows=KEYS,
        hot=True,
    ),
    Case(
        "salt_join",
        f"{SELECT} JOIN customers c ON o.mobile = c.phone AND o.qty > c.tier "
        "AND o.created < 20 WHERE o.channel = 'web' AND c.tier > 0",
        key_rows="SELECT mobile FROM orders WHERE channel = 'web' AND created < 20",
        hot=True,
    ),
    Case(
        "salt_join",
        f"{SELECT}, customers c WHERE o.customer_id = c.customer_id AND o.qty > 1",
        key_rows=f"{KEYS} WHERE qty > 1",
        hot=True,
    ),
    Case(
        "salt_join",
        "SELECT o.order_id, x.padded FROM orders o JOIN codes x ON x.exact = o.customer_id",
        key_rows=KEYS,
        hot=True,
    ),
    Case(
        "salt_join",
        "SELECT o.order_id, x.exact FROM orders o JOIN codes x ON x.padded = o.customer_id",
        engines=SPARK,
        key_rows=KEYS,
        hot=True,
    ),
    Case(
        "salt_join", f"{SELECT} JOIN customers c {ON} OR c.phone = o.mobile", "refused"
    ),
    *(
        Case("salt_join", sql, key_rows=KEYS, hot=True)
        for sql in (
            f"{INNER} -- here\nLEFT JOIN codes x ON x.exact = o.customer_id",
            f"{INNER} -- here\nJOIN codes x ON x.exact = c.customer_id",
            (
                f"{SELECT} LEFT JOIN (SELECT DISTINCT customer_id, 'n' AS name FROM customers) c {ON}\n"
                "LEFT JOIN customers d ON d.customer_id = o.customer_id -- here"
            ),
        )
    ),
    Case(
        "salt_join",
        "SELECT c.*, d.*, o.qty FROM orders o\n"
        f"JOIN customers c {ON} -- here\nLEFT JOIN codes d ON d.exact = o.customer_id",
    ),
    Case(
        "salt_join",
        "SELECT customer_id, o.qty, c.name, d.tier FROM orders o\n"
        "JOIN customers c USING (customer_id) -- here\nLEFT JOIN customers d USING (customer_id)",
    ),
    Case(
        "salt_join",
        "SELECT customer_id, count(*) n FROM orders o\n"
        "JOIN (SELECT cast(customer_id AS decimal(20, 2)) AS customer_id FROM customers) c "
        "USING (customer_id) -- here\nGROUP BY customer_id",
    ),
    Case(
        "salt_join",
        "SELECT o.order_id, c.name FROM orders o JOIN (SELECT name, "
        f"cast(customer_id AS decimal(20, 2)) AS customer_id FROM customers) c {ON}",
        key_rows=KEYS,
        hot=True,
    ),
    Case("spread_null_join_keys", LEFT, engines=SPARK),
    Case("spread_null_join_keys", INNER, "refused", SPARK),
    Case("broadcast", INNER, engines=HIVE),
    Case("broadcast", RIGHT, engines=HIVE),
    Case("broadcast", INNER, "refused", GREENPLUM),
    Case(
        "broadcast",
        "SELECT /*+ MAPJOIN(x) */ o.order_id, c.name FROM orders o JOIN codes x ON x.exact = o.qty\n"
        f"LEFT JOIN (SELECT * FROM customers) c {ON} -- here",
        engines=HIVE,
    ),
    Case("aqe_skew_join", INNER, engines=SPARK),
    Case("skewjoin_hint", LEFT, engines=MAXCOMPUTE, key_rows=KEYS, hot=True),
    Case("distmapjoin", INNER, engines=MAXCOMPUTE),
    Case("change_distribution_key", INNER, "refused", GREENPLUM),
]
