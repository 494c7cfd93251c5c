SELECT order_id, risk_score(amount, nth_order) AS risk
FROM (
    SELECT order_id, amount,
           CASE WHEN phone IS NOT NULL THEN
               row_number() OVER (PARTITION BY phone ORDER BY order_id)
           END AS nth_order
    FROM orders
) numbered
