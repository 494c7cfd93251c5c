BEGIN READ ONLY;
SET LOCAL optimizer = off;
{settings}
DO $probe$
DECLARE
    item CONSTANT text := chr(30);
    field CONSTANT text := chr(31);
    root oid := current_setting('unskew.target')::regclass::oid;
    family oid[];
    target text;
    policy record;
    present text[];
    legal text[];
    best text[];
    wanted text[];
    keys text[];
    key text;
    measured text;
    records text[];
BEGIN
    -- Partitions share the key of their root.
    WHILE EXISTS (SELECT 1 FROM pg_inherits WHERE inhrelid = root) LOOP
        root := (SELECT inhparent FROM pg_inherits WHERE inhrelid = root ORDER BY inhseqno LIMIT 1);
    END LOOP;
    family := ARRAY(
        WITH RECURSIVE members (member) AS (
            SELECT root UNION ALL SELECT inhrelid FROM pg_inherits JOIN members ON inhparent = member)
        SELECT member FROM members);
    SELECT c.relname, n.nspname, p.numsegments, p.distkey::int2[] AS columns INTO policy
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN gp_distribution_policy p ON p.localoid = c.oid
    WHERE c.oid = root AND c.relkind IN ('r', 'p') AND p.policytype = 'p'
      AND coalesce(row_to_json(c) ->> 'relstorage', '') <> 'x';
    IF NOT FOUND THEN
        RAISE EXCEPTION '{no_key}', root::regclass
            USING HINT = '{hint}';
    END IF;
    target := format('%I.%I', policy.nspname, policy.relname);
    present := ARRAY(
        SELECT quote_ident(attname)
        FROM unnest(policy.columns) WITH ORDINALITY k (number, place)
        JOIN pg_attribute ON attrelid = root AND attnum = number
        ORDER BY place);
    -- Greenplum 6 can give NULL for an ARRAY of no rows.
    present := coalesce(present, '{}');

    EXECUTE format(
        'SELECT string_agg(coalesce(n, 0)::text, chr(30) ORDER BY segment)
         FROM generate_series(0, %s) segment
         LEFT JOIN (SELECT gp_segment_id AS segment, count(*) AS n FROM %s GROUP BY 1) s USING (segment)',
        policy.numsegments - 1, target) INTO measured;
    records := ARRAY[concat_ws(field, 'rows', target, measured)];

    -- The columns that can be part of a key, those with the most values first.
    legal := ARRAY(
        SELECT quote_ident(a.attname)
        FROM pg_attribute a
        JOIN pg_type t ON t.oid = a.atttypid
        LEFT JOIN pg_stats s ON (s.schemaname, s.tablename, s.attname) = (policy.nspname, policy.relname, a.attname)
        WHERE a.attrelid = root AND a.attnum > 0 AND NOT a.attisdropped
          AND coalesce(nullif(t.typbasetype, 0), t.oid) = ANY (
              '{int2,int4,int8,numeric,text,varchar,bpchar,bytea,uuid,inet,date,timestamp,timestamptz}'::regtype[]::oid[])
        GROUP BY a.attname, a.attnum
        -- A negative n_distinct is a share of the rows.
        ORDER BY least(min(s.n_distinct), 0), max(s.n_distinct) DESC NULLS LAST, a.attnum);
    FOR key IN
        SELECT DISTINCT string_agg(quote_ident(attname), item ORDER BY place)
        FROM pg_index i, unnest(i.indkey::int2[]) WITH ORDINALITY k (number, place), pg_attribute
        WHERE indrelid = ANY (family) AND (indisunique OR indisexclusion)
          AND attrelid = indrelid AND attnum = number AND place <= array_length(indclass::oid[], 1)
        GROUP BY indexrelid
    LOOP
        records := records || concat_ws(field, 'unique', target, key);
        legal := ARRAY(SELECT c FROM unnest(legal) c WHERE c = ANY (string_to_array(key, item)));
        keys := keys || key;
    END LOOP;

    FOREACH key IN ARRAY string_to_array(current_setting('unskew.joins'), ';') LOOP
        wanted := ARRAY(SELECT quote_ident(c) FROM unnest(string_to_array(key, ',')) c);
        keys := keys || array_to_string(wanted, item) || wanted;
    END LOOP;
    best := ARRAY(SELECT c FROM unnest(legal) c WHERE c <> ALL (present));
    keys := keys || best[1:8] || array_to_string(best[1:2], item) || array_to_string(best[1:3], item)
        || array_to_string(present || best[1:1], item);

    FOR key IN
        SELECT k FROM unnest(array_to_string(present, item) || keys) WITH ORDINALITY c (k, place)
        WHERE k <> '' AND (place = 1 OR string_to_array(k, item) <@ legal)
        GROUP BY k ORDER BY min(place)
    LOOP
        -- GROUP BY sends each group where a table with that key would store it. The coalesce
        -- hides from the planner that the rows are placed by some of these columns already.
        wanted := string_to_array(key, item);
        EXECUTE format(
            'SELECT concat_ws(chr(31), sum(groups), max(heaviest), sum(nulls),
                              string_agg(coalesce(n, 0)::text, chr(30) ORDER BY segment))
             FROM generate_series(0, %s) segment
             LEFT JOIN (
                 SELECT segment, sum(n) AS n, count(*) AS groups, max(n) AS heaviest, sum(nulls) AS nulls
                 FROM (SELECT gp_execution_segment() AS segment, count(*) AS n,
                              count(CASE WHEN %s IS NULL THEN 1 END) AS nulls
                       FROM %s GROUP BY %s) g
                 GROUP BY segment) s USING (segment)',
            policy.numsegments - 1, array_to_string(wanted, ' IS NULL AND '), target,
            (SELECT string_agg(format('coalesce(%1$s, %1$s)', c), ', ') FROM unnest(wanted) c))
        INTO measured;
        records := records
            || concat_ws(field, CASE WHEN wanted = present THEN 'key' ELSE 'candidate' END, target, key, measured);
    END LOOP;
    records := records || concat_ws(field, 'measured', target, array_length(records, 1));
    PERFORM set_config('unskew.records', records::text, true);
END
$probe$;
SELECT {record} AS storage
FROM unnest(current_setting('unskew.records')::text[]) record;
ROLLBACK;
