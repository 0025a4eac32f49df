-- Serving has the caller's rights, whatever an earlier caller left in the cache.
SET client_min_messages = warning;
\set SHOW_CONTEXT never
\pset format unaligned
\pset tuples_only on

-- Users and items below 100 are tenant 0's, and the others tenant 1's.
CREATE TABLE products AS
SELECT tenant, 100 * tenant + n AS item_id, 'word' || n % 2 AS title
FROM generate_series(0, 1) tenant, generate_series(1, 4) n;
CREATE TABLE sales AS
SELECT tenant, 100 * tenant + u AS user_id, 100 * tenant + n AS item_id
FROM generate_series(0, 1) tenant, generate_series(1, 3) u, generate_series(1, u) n;
CREATE INDEX ON sales (user_id);
SET enable_seqscan = off;
SELECT items FROM recsys.train('SELECT user_id, item_id FROM sales', 'shop', 'als',
    'SELECT item_id, title FROM products', options => '{"factors": 2}');
SELECT count(*) FROM shop.recommend(1);

CREATE ROLE regress_serving_clerk;
SET ROLE regress_serving_clerk;
SELECT recsys._serve_score(oid, 'predict', 1, 1) FROM pg_class WHERE relname = 'recsys_model';
RESET ROLE;

-- The model's grant gives no right to its tables.
SELECT recsys.grant_usage('shop', 'regress_serving_clerk');
SET ROLE regress_serving_clerk;
SELECT shop.predict(1, 2);
RESET ROLE;
GRANT SELECT ON sales TO regress_serving_clerk;
SET ROLE regress_serving_clerk;
SELECT shop.predict(1, 2) > 0;
SELECT count(*) FROM shop.recommend(1);
RESET ROLE;
GRANT SELECT ON products TO regress_serving_clerk;

-- Policies count from the moment they are enabled.
CREATE POLICY own ON sales USING (tenant = current_setting('shop.tenant')::int);
CREATE POLICY own ON products USING (tenant = current_setting('shop.tenant')::int);
ALTER TABLE sales ENABLE ROW LEVEL SECURITY;
ALTER TABLE products ENABLE ROW LEVEL SECURITY;
INSERT INTO products VALUES (0, 5, 'word1'), (1, 105, 'word1');
SELECT count(*) FROM shop.recommend(1);

SET ROLE regress_serving_clerk;
SET shop.tenant = 0;
SELECT array_agg(item_id ORDER BY item_id) FROM shop.recommend(1);
SELECT array_agg(item_id ORDER BY item_id) FROM shop.recommend(1, among => '{2, 102, 105}');
SELECT array_agg(DISTINCT user_id), max(item_id) FROM shop.recommend_all();
SELECT max(item_id) FROM shop.similar_items(1);
SELECT array_agg(item_id) FROM shop.item_factors();
SELECT array_agg(user_id) FROM shop.user_factors();
SELECT max(greatest(item_id, other_id)) < 100 FROM shop.similarities();
SELECT array_agg(user_id ORDER BY user_id) FROM shop.audience(3);
SELECT array_agg(user_id) FROM shop.similar_users(1);

-- The other tenant's users and items are as unknown ones.
SELECT ARRAY(SELECT r FROM shop.recommend(103) r) = ARRAY(SELECT r FROM shop.recommend(999) r),
    ARRAY(SELECT r FROM shop.similar_items(101) r) = ARRAY(SELECT r FROM shop.similar_items(999) r),
    ARRAY(SELECT r FROM shop.recommend_for_items('{101}') r) = ARRAY(SELECT r FROM shop.recommend(999) r),
    shop.predict(999, 101) = shop.predict(999, 999),
    shop.predict(1, 105) = shop.predict(1, 999);
SELECT (SELECT count(*) FROM shop.audience(103)), (SELECT count(*) FROM shop.similar_users(101)),
    (SELECT count(because) FROM shop.explain_score(103, 1));

-- A change of tenant counts at once, also within a block.
DO $$
DECLARE
    known boolean[];
BEGIN
    FOR step IN 0 .. 3 LOOP
        PERFORM set_config('shop.tenant', (step % 2)::text, false);
        known := known || (shop.predict(1, 2) > 0);
    END LOOP;
    RAISE WARNING '%', known;
END $$;
SELECT array_agg(item_id ORDER BY item_id) FROM shop.recommend(101);
RESET ROLE;

-- No operator or table on the search_path is used in place of the real ones.
CREATE SCHEMA decoy;
CREATE FUNCTION decoy.never(integer, bigint) RETURNS boolean RETURN false;
CREATE OPERATOR decoy.= (FUNCTION = decoy.never, LEFTARG = integer, RIGHTARG = bigint);
CREATE TEMPORARY TABLE recsys_history (user_id int, item_id int);
SET search_path = decoy, pg_catalog;
SELECT array_agg(item_id ORDER BY item_id) FROM shop.recommend(3);
RESET search_path;

SELECT recsys.revoke_usage('shop', 'regress_serving_clerk');
SET ROLE regress_serving_clerk;
SELECT recsys._serve_score(oid, 'predict', 1, 1) FROM pg_class WHERE relname = 'recsys_model';
RESET ROLE;
DROP OWNED BY regress_serving_clerk;
DROP ROLE regress_serving_clerk;
