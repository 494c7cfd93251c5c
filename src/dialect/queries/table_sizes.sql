WITH RECURSIVE family (member, root) AS (
    SELECT c.oid, c.oid
    FROM pg_class c
    JOIN gp_distribution_policy p ON p.localoid = c.oid
    WHERE c.relkind IN ('r', 'p') AND c.relpersistence <> 't' AND p.policytype = 'p'
      AND NOT EXISTS (SELECT 1 FROM pg_inherits i WHERE i.inhrelid = c.oid)
    UNION ALL
    SELECT i.inhrelid, f.root
    FROM family f
    JOIN pg_inherits i ON i.inhparent = f.member AND i.inhseqno = 1
), files AS (
    SELECT gp_segment_id AS segment, oid AS member, pg_total_relation_size(oid) AS bytes
    FROM gp_dist_random('pg_class')
    -- Objects of the system have numbers below 16384.
    WHERE relkind = 'r' AND relpersistence <> 't' AND oid >= 16384
), sizes AS (
    SELECT root, segment, coalesce(sum(bytes), 0) AS bytes
    FROM files JOIN family USING (member)
    GROUP BY root, segment
), records AS (
    SELECT concat_ws(chr(31), 'bytes', format('%I.%I', n.nspname, c.relname),
                     string_agg(bytes::text, chr(30) ORDER BY segment)) AS record,
           max(bytes) * count(*) - sum(bytes) AS wasted
    FROM sizes
    JOIN pg_class c ON c.oid = root
    JOIN pg_namespace n ON n.oid = c.relnamespace
    GROUP BY n.nspname, c.relname
    HAVING sum(bytes) > 0
)
SELECT {record} AS storage
FROM records
ORDER BY wasted DESC, record;
