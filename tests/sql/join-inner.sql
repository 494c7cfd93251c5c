-- remedies: spread_null_join_keys split_hot_keys salt_join broadcast skewjoin_hint distmapjoin aqe_skew_join change_distribution_key salt_nulls
-- also with: --keys tests/sql/keys/customer.csv
SELECT o.order_id, o.amount, c.name
FROM orders o
JOIN customers c ON c.customer_id = o.customer_id AND c.ds = '${bizdate}' -- here
WHERE o.ds = '${bizdate}';
