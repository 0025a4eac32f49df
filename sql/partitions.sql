-- A lookup on a table that is partitioned by its key locks only that key's partition.
SET client_min_messages = warning;
\pset format unaligned
\pset tuples_only on

CREATE TABLE orders (user_id int, item_id text) PARTITION BY HASH (user_id);
CREATE TABLE products (item_id text PRIMARY KEY) PARTITION BY HASH (item_id);
CREATE TABLE yearly (year int, user_id int, item_id text) PARTITION BY LIST (year);
CREATE TABLE this_year PARTITION OF yearly DEFAULT PARTITION BY RANGE (user_id);
CREATE TABLE daily (user_id int, item_id text, occurred_at date) PARTITION BY LIST (occurred_at);
DO $$
BEGIN
    FOR n IN 0 .. 59 LOOP
        EXECUTE format($sql$
            CREATE TABLE orders_%1$s PARTITION OF orders FOR VALUES WITH (MODULUS 60, REMAINDER %1$s);
            CREATE TABLE products_%1$s PARTITION OF products FOR VALUES WITH (MODULUS 60, REMAINDER %1$s);
            CREATE TABLE yearly_%1$s PARTITION OF this_year FOR VALUES FROM (%1$s) TO (%1$s + 1);
            CREATE TABLE daily_%1$s PARTITION OF daily FOR VALUES IN (date '2026-01-01' + %1$s)
            $sql$, n);
    END LOOP;
END $$;

-- User n has items n and n + 1.
INSERT INTO orders SELECT n, n + k FROM generate_series(1, 58) n, generate_series(0, 1) k;
INSERT INTO products SELECT DISTINCT item_id FROM orders;
INSERT INTO yearly SELECT 2026, * FROM orders;
INSERT INTO daily SELECT *, date '2026-01-01' + user_id FROM orders;
CREATE INDEX ON orders (user_id);
SELECT users FROM recsys.train('orders', 'hashed', 'item_knn', 'products');
SELECT users FROM recsys.train('SELECT user_id, item_id FROM yearly', 'nested', 'item_knn');
SELECT users FROM recsys.train('daily', 'dated', 'item_knn');

CREATE FUNCTION locked(prefix text) RETURNS bigint
RETURN (SELECT count(*) FROM pg_locks JOIN pg_class ON oid = relation
        WHERE pid = pg_backend_pid() AND relkind = 'r' AND starts_with(relname, prefix));

-- A connection's first call locks one more, whatever plans the session prefers.
\connect
SET plan_cache_mode = force_generic_plan;
BEGIN;
SELECT array_agg(item_id ORDER BY item_id) FROM hashed.recommend(20, 2);
SELECT array_agg(item_id ORDER BY item_id) FROM nested.recommend(20, 2);
SELECT locked('orders_'), locked('products_') <= 5, locked('yearly_');
COMMIT;

-- A few users in one statement lock a few.
BEGIN;
SELECT count(*) FROM generate_series(1, 8) u, hashed.recommend(u, 2);
SELECT count(*) FROM hashed.recommend_all(2, '{1, 2, 3}');
SELECT locked('orders_') <= 8;
COMMIT;

-- Many give the lists that one pass does.
SELECT count(*) FROM generate_series(1, 58) u, generate_series(1, 2), hashed.recommend(u, 2) one
JOIN hashed.recommend_all(2) everybody USING (rank, item_id) WHERE user_id = u;

-- Partitions by time are all read.
BEGIN;
SELECT array_agg(item_id ORDER BY item_id) FROM dated.recommend(20, 2);
SELECT locked('daily_');
COMMIT;

-- TRUNCATE under an open cursor is refused, as for a plain one, even before the first row.
\set VERBOSITY terse
\connect
BEGIN;
DECLARE lists CURSOR FOR SELECT item_id FROM generate_series(20, 21) u, hashed.recommend(u, 1);
\set ON_ERROR_ROLLBACK on
TRUNCATE orders;
MOVE lists;
TRUNCATE orders_7;
TRUNCATE products;
TRUNCATE hashed.recsys_model;
TRUNCATE daily;
CLOSE lists;
TRUNCATE orders;
ROLLBACK;
