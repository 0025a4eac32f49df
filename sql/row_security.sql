-- A model over tables with row-level security shows a tenant only what their policies do.
\set SHOW_CONTEXT never
CREATE ROLE regress_recsys_north;
CREATE ROLE regress_recsys_south;
CREATE TABLE orders (tenant name, user_id int, item_id int);
CREATE TABLE products (tenant name, item_id int PRIMARY KEY);
CREATE INDEX ON orders (user_id);
INSERT INTO orders VALUES
    ('regress_recsys_north', 1, 10), ('regress_recsys_north', 2, 10), ('regress_recsys_north', 2, 11),
    ('regress_recsys_south', 3, 20), ('regress_recsys_south', 4, 20), ('regress_recsys_south', 4, 21);
INSERT INTO products SELECT DISTINCT tenant, item_id FROM orders;
CREATE POLICY own ON orders USING (tenant = current_user);
CREATE POLICY own ON products USING (tenant = current_user);
CREATE VIEW pairs WITH (security_invoker = true) AS SELECT user_id, item_id FROM orders;
CREATE VIEW shelf WITH (security_invoker = true) AS SELECT item_id FROM products;
GRANT SELECT ON orders, products, pairs, shelf TO PUBLIC;
CREATE FUNCTION all_pairs() RETURNS SETOF pairs STABLE BEGIN ATOMIC TABLE pairs; END;
CREATE FUNCTION hidden_pairs() RETURNS SETOF pairs LANGUAGE plpgsql
AS 'BEGIN RETURN QUERY TABLE public.pairs; END';

SELECT version FROM recsys.train('pairs', 'early', 'popular');
SELECT version FROM recsys.train('pairs', 'early_users', 'user_knn', 'shelf');
SELECT recsys.grant_usage('early', 'public'), recsys.grant_usage('early_users', 'public');
SET ROLE regress_recsys_north;
SELECT count(*) FROM early.similar_items(10);
RESET ROLE;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
ALTER TABLE products ENABLE ROW LEVEL SECURITY;

-- A model without a catalogue then serves only those whom the policies do not bind.
SELECT count(*) FROM early.similar_items(10);
SET ROLE regress_recsys_north;
SELECT count(*) FROM early.similar_items(10);
\set VERBOSITY terse
SELECT count(*) FROM early.recommend(1);
SELECT early.predict(1, 20);
\set VERBOSITY default
-- So does one that stores history without having been asked to.
SELECT count(*) FROM early_users.recommend(3);
RESET ROLE;

-- A catalogue is required, however the table is reached, and even if the policies came later.
SELECT recsys.train('pairs', 'shop', 'popular');
\set VERBOSITY terse
SELECT recsys.train('SELECT * FROM all_pairs()', 'shop', 'popular');
SELECT recsys.train('SELECT 1 AS user_id, 1 AS item_id', 'shop', 'popular', history => 'pairs');
SELECT recsys.train('SELECT * FROM hidden_pairs()', 'shop', 'popular');
SELECT recsys.retrain('early');
SELECT recsys.attach('early');
\set VERBOSITY default
SELECT recsys.attach('early', items => 'shelf');
SELECT version FROM recsys.retrain('early');
SET ROLE regress_recsys_north;
SELECT item_id FROM early.similar_items(10);
RESET ROLE;

-- History is stored only on request.
SELECT recsys.train('pairs', 'stored', 'user_knn', 'shelf');
SELECT recsys.train('pairs', 'stored', 'user_knn', 'shelf', options => '{"history": "live"}');
SELECT version FROM recsys.train('pairs', 'stored', 'user_knn', 'shelf',
                                 options => '{"history": "stored"}');
SELECT version FROM recsys.retrain('stored');
SELECT recsys.grant_usage('stored', 'public');
SET ROLE regress_recsys_north;
SELECT item_id FROM stored.recommend(1);
RESET ROLE;

-- Each tenant sees its own items, and another tenant's user is unknown to it.
SELECT users, items FROM recsys.train('pairs', 'shop', 'item_knn', 'shelf', options => '{"min_users": 1}');
SELECT recsys.grant_usage('shop', 'public');
PREPARE list AS SELECT item_id, basis FROM shop.recommend($1);
SET ROLE regress_recsys_north;
EXECUTE list(1);
EXECUTE list(3);
SELECT * FROM shop.recsys_history ORDER BY 1, 2;
SET ROLE regress_recsys_south;
EXECUTE list(1);
EXECUTE list(3);

RESET ROLE;
DROP ROLE regress_recsys_north, regress_recsys_south;
