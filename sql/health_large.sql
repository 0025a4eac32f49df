-- recsys.health reads a small part of a large history, whatever its shape.
SET client_min_messages = warning;
\pset format unaligned
\pset tuples_only on

-- An event every 10 seconds for 12 hours of each day, until 20 hours ago.  Of the latest
-- 1,000, every fifth is on an item that training will not see.
CREATE TABLE events (user_id int, item_id int, occurred_at timestamptz) WITH (autovacuum_enabled = off);
INSERT INTO events
SELECT n % 997, CASE WHEN n < 5000 AND n % 5 = 0 THEN 1000 ELSE n % 7 END,
       now() - interval '20 hours' - n / 4320 * interval '24 hours' - n % 4320 * interval '10 s'
FROM generate_series(499999, 0, -1) n;
ANALYZE events;
CREATE TABLE known AS SELECT 1 AS user_id, generate_series(0, 6) AS item_id;
SELECT version FROM recsys.train('known', 'shop', 'popular', history => 'events');

CREATE FUNCTION rows_read() RETURNS numeric LANGUAGE sql
RETURN (SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) FROM pg_stat_xact_user_tables
        WHERE schemaname = 'public');
CREATE FUNCTION feed(most bigint) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    before numeric := rows_read();
BEGIN
    RETURN QUERY SELECT status || ': ' || regexp_replace(detail, 'of \d+ hours (is usual. This)', 'of ... \1')
    FROM recsys.health('shop') WHERE check_name IN ('newest_event', 'unknown_items');
    RETURN NEXT 'bounded: ' || (rows_read() - before <= most);
END $$;

-- Without an index, 512 pages of 185 rows at most.
SELECT feed(512 * 185);

-- With one, the latest 1,000 and one for each hour of five weeks.  These find the nightly pause,
-- of 12 hours and less than one more.
BEGIN;
CREATE INDEX ON events (occurred_at);
INSERT INTO events VALUES (1, 1, now() + interval '1 day');
SELECT regexp_replace(feed, '1[23] hours', '12-13 hours') FROM feed(2000);
DELETE FROM events WHERE occurred_at BETWEEN now() - interval '56 hours' AND now();
SELECT regexp_replace(feed, '1[23] hours', '12-13 hours') FROM feed(2000) LIMIT 1;
ROLLBACK;

-- A join is sampled on its larger side, and without times its last 8 pages count: 7 of 185
-- rows and one of 130.
CREATE TABLE customers AS SELECT generate_series(0, 996) AS id;
SELECT recsys.attach('shop', history => 'SELECT id AS user_id, item_id FROM customers JOIN events ON id = user_id');
SELECT feed(8 * 185 + 997);

-- A sample finds a dead feed too.
SELECT recsys.attach('shop', history => $$SELECT user_id, item_id,
                                                 occurred_at - interval '220 hours' AS occurred_at FROM events$$);
SELECT * FROM feed(512 * 185) LIMIT 1;

-- Each partition is sampled, and rights to some columns are enough.
CREATE TABLE parts (LIKE events, secret text) PARTITION BY HASH (user_id);
CREATE TABLE even PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE odd PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parts SELECT * FROM events;
ANALYZE parts;
SELECT recsys.attach('shop', history => 'SELECT user_id, item_id, occurred_at FROM parts');
CREATE ROLE regress_sampler;
SELECT recsys.grant_usage('shop', 'regress_sampler');
GRANT SELECT (user_id, item_id, occurred_at) ON parts TO regress_sampler;
SET ROLE regress_sampler;
SELECT regexp_replace(feed, 'in \d+ of.*%\)', '...') FROM feed(514 * 185);
RESET ROLE;

-- Policies apply to a sample.
ALTER TABLE parts ENABLE ROW LEVEL SECURITY;
CREATE POLICY nothing ON parts USING (user_id + 0 <> user_id);
SET ROLE regress_sampler;
SELECT feed(514 * 185);
RESET ROLE;
DROP OWNED BY regress_sampler;
DROP ROLE regress_sampler;

-- Where a sample would give other rows than the query does, nothing is read.
SELECT recsys.attach('shop', history => 'SELECT user_id, item_id, max(occurred_at) AS occurred_at
                                         FROM events GROUP BY 1, 2, occurred_at HAVING count(*) < 9');
SELECT feed(0);

-- A filter can make an index scan far longer than the planner thinks, and then it is stopped.
CREATE TABLE stale AS SELECT n AS user_id, 1 AS item_id, n <= 400000 AS counts, to_timestamp(n) AS occurred_at
FROM generate_series(1, 1500000) n;
CREATE INDEX ON stale (occurred_at);
ANALYZE stale;
SELECT recsys.attach('shop', history => 'SELECT user_id, item_id, occurred_at FROM stale WHERE counts');
SELECT * FROM feed(0) LIMIT 1;

-- A large catalogue, whose first tenth is available.
CREATE TABLE products (item_id int, available boolean) WITH (autovacuum_enabled = off);
INSERT INTO products SELECT n, n < 20000 FROM generate_series(0, 199999) n;
ANALYZE products;
SELECT recsys.attach('shop', items => 'products');
SELECT status, regexp_replace(detail, '\d+ of \d+', '...') FROM recsys.health('shop')
WHERE check_name = 'available_items';

-- The method takes any share: at least 4 pages, of 226 rows but for the last, which has 216.
SELECT (SELECT count(*) FROM products TABLESAMPLE recsys._pages(share, share))
FROM unnest('{-1, 0, NaN, 1, Infinity}'::float8[]) share;
