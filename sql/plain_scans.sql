-- Whole tables and single keys are read without the executor, and must give what it would.
SET client_min_messages = warning;
\set SHOW_CONTEXT never
\pset format unaligned
\pset tuples_only on
SET enable_seqscan = off;

-- User n has items 1 to n, so a list holds the items from n + 1 to 5.
CREATE TABLE sales (junk text, user_id int, item_id int, secret text);
INSERT INTO sales SELECT 'junk', u, i FROM generate_series(1, 5) u, generate_series(1, u) i;
CREATE INDEX ON sales (user_id);

-- A dropped column is passed over, and an added one has its default in the old rows.
ALTER TABLE sales DROP junk, ADD rating int DEFAULT 4;
SELECT users, items, interactions, skipped FROM recsys.train('sales', 'shop', 'popular');
SELECT shop.predict(2, 3);
CREATE FUNCTION unseen(bigint) RETURNS bigint[]
RETURN (SELECT array_agg(item_id ORDER BY item_id) FROM shop.recommend($1));
SELECT unseen(2);

-- Only the visible version of a row counts.
BEGIN;
UPDATE sales SET item_id = 5 WHERE user_id = 2 AND item_id = 1;
SAVEPOINT moved;
DELETE FROM sales WHERE user_id = 2;
SELECT unseen(2);
ROLLBACK TO moved;
SELECT unseen(2);
ROLLBACK;
SELECT unseen(2);

-- A serializable reader locks the index's page, and the rows or their page.
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT unseen(2);
SELECT DISTINCT relname FROM pg_locks JOIN pg_class ON oid = relation
WHERE mode = 'SIReadLock' AND pid = pg_backend_pid() AND relname LIKE 'sales%' ORDER BY 1;
COMMIT;

-- The privileges on the columns in use are needed, and are enough.
CREATE ROLE regress_scan_clerk;
SELECT recsys.grant_usage('shop', 'regress_scan_clerk');
GRANT SELECT (user_id, item_id) ON sales TO regress_scan_clerk;
SET ROLE regress_scan_clerk;
SELECT unseen(2);
SELECT count(*) FROM shop.recommend_all();
RESET ROLE;
GRANT SELECT (rating) ON sales TO regress_scan_clerk;
SET ROLE regress_scan_clerk;
SELECT unseen(2);
SELECT count(*) FROM shop.recommend_all();
RESET ROLE;
DROP OWNED BY regress_scan_clerk;
DROP ROLE regress_scan_clerk;

-- A child's rows count from the moment that it inherits, wherever its columns stand.
CREATE TABLE returns (rating int, secret text, item_id int, user_id int);
INSERT INTO returns VALUES (4, NULL, 4, 2);
ALTER TABLE returns INHERIT sales;
SELECT unseen(2);
SELECT interactions FROM recsys.retrain('shop');
ALTER TABLE returns NO INHERIT sales;

-- So do those of an only partition.
CREATE TABLE parted (user_id int, item_id int, rating int, secret text) PARTITION BY RANGE (user_id);
ALTER TABLE parted ATTACH PARTITION returns DEFAULT;
CREATE INDEX ON parted (user_id);
SELECT recsys.attach('shop', history => 'parted');
SELECT unseen(2);

-- A materialized view must be populated.
CREATE MATERIALIZED VIEW snapshot AS SELECT user_id, item_id, rating FROM sales WITH NO DATA;
CREATE INDEX ON snapshot (user_id);
SELECT recsys.attach('shop', history => 'snapshot');
SELECT unseen(2);
REFRESH MATERIALIZED VIEW snapshot;
SELECT unseen(2);

-- A generated column, which is virtual where the server has those.
SELECT CASE WHEN current_setting('server_version_num')::int < 180000 THEN 'STORED' ELSE 'VIRTUAL' END AS kind \gset
CREATE TABLE computed (user_id int, code int, item_id int GENERATED ALWAYS AS (code + 1) :kind, rating int);
INSERT INTO computed (user_id, code, rating) VALUES (2, 0, 4), (2, 4, 4);
CREATE INDEX ON computed (user_id);
SELECT recsys.attach('shop', history => 'SELECT user_id, item_id, rating FROM computed');
SELECT unseen(2);

-- Ids and words that are compressed, or out of line; the last item comes after training.
CREATE TABLE products (item_id text, title text);
CREATE TABLE views (user_id int, item_id text);
ALTER TABLE products ALTER title SET STORAGE EXTERNAL;
ALTER TABLE views ALTER item_id SET STORAGE EXTERNAL;
CREATE INDEX ON views (user_id);
INSERT INTO products VALUES (repeat('a', 8000), repeat('tea ', 2000)), (repeat('b', 8000), 'hose');
INSERT INTO views VALUES (1, repeat('a', 8000)), (2, repeat('b', 8000));
SELECT items FROM recsys.train('views', 'long', 'content', items => 'products');
INSERT INTO products VALUES (repeat('c', 8000), repeat('tea ', 2000));
SELECT left(item_id, 1), length(item_id), basis
FROM long.recommend(1, among => ARRAY(SELECT item_id FROM products));
