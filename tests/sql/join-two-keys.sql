-- remedies: salt_nulls split_nulls split_hot_keys salt_join skewjoin_hint
-- also with: --keys tests/sql/keys/phone-channel.csv
SELECT o.order_id, c.*
FROM orders o
LEFT JOIN customers c ON c.phone = o.phone AND o.channel = c.source; -- here
