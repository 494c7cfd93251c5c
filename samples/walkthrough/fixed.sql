SELECT order_id, risk_score(amount, nth_order) AS risk
FROM (
    SELECT order_id, amount,
           CASE WHEN phone IS NOT NULL THEN
               row_number() OVER (PARTITION BY phone,
                                               -- spread the rows without a key over many tasks
                                               CASE WHEN phone IS NULL
                                                    THEN pmod(hash(order_id, amount), 1031) END
                                  ORDER BY order_id)
           END AS nth_order
    FROM orders
) numbered
