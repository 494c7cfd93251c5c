-- remedies: split_hot_keys
-- also with: --keys tests/sql/keys/customer.csv
-- also with: --keys tests/sql/keys/customer.csv --schema tests/sql/schemas/orders.sql
SELECT o.order_id, c.name
FROM orders o
LEFT JOIN customers c ON c.customer_id = o.customer_id -- here
WHERE c.name IS NULL OR o.qty > 5;
