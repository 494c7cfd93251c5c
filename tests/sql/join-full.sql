-- remedies: spread_null_join_keys salt_nulls split_nulls split_hot_keys salt_join broadcast distmapjoin aqe_skew_join
SELECT o.order_id, c.name
FROM orders o
FULL JOIN customers c ON c.customer_id = o.customer_id; -- here
