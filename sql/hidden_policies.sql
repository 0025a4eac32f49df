-- Policies count although a function stands between the model and their table.
SET client_min_messages = warning;
\set SHOW_CONTEXT never
\pset format unaligned
\pset tuples_only on
CREATE ROLE regress_recsys_guest;
CREATE TABLE orders (user_id int, item_id int);
INSERT INTO orders VALUES (1, 1), (1, 2), (2, 1), (2, 2), (2, 3);
CREATE TABLE products AS SELECT generate_series(1, 3) AS item_id;
CREATE TABLE aliases AS SELECT generate_series(1, 2) AS user_id;
CREATE TABLE unrelated ();
ALTER TABLE unrelated ENABLE ROW LEVEL SECURITY;
GRANT SELECT ON orders, products, aliases TO PUBLIC;

CREATE FUNCTION opaque() RETURNS SETOF orders STABLE LANGUAGE plpgsql
AS 'BEGIN RETURN QUERY EXECUTE ''TABLE public.orders''; END';
CREATE FUNCTION inlined() RETURNS SETOF orders STABLE LANGUAGE sql AS 'TABLE public.orders';
CREATE FUNCTION alias(int) RETURNS int STABLE
RETURN (SELECT user_id FROM aliases WHERE user_id = $1);
CREATE FUNCTION shelf() RETURNS SETOF products STABLE LANGUAGE plpgsql
AS 'BEGIN RETURN QUERY TABLE public.products; END';
CREATE TABLE copies AS TABLE orders;
GRANT SELECT ON copies TO PUBLIC;

SELECT version FROM recsys.train('SELECT * FROM opaque()', 'stored', 'user_knn', 'products');
SELECT version FROM recsys.train('SELECT * FROM inlined()', 'bare', 'item_knn');
SELECT version FROM recsys.train('SELECT user_id, alias(item_id) AS item_id FROM copies', 'scalar', 'popular');
SELECT version FROM recsys.train('copies', 'shelved', 'item_knn', 'SELECT * FROM shelf()',
    options => '{"min_users": 1}');
SELECT count(recsys.grant_usage(model, 'public')) FROM recsys.models;

-- A policy on some other table changes nothing.
SET ROLE regress_recsys_guest;
SELECT item_id FROM stored.recommend(1, 1);
SELECT count(*) FROM bare.similar_items(1);
SELECT count(*) FROM scalar.recommend(0);
SELECT array_agg(because ORDER BY because) FROM shelved.explain_score(1, 3) WHERE kind = 'item';
RESET ROLE;

-- Stored history is served to a role that may read none of it, whatever the source calls.
CREATE TABLE secrets AS TABLE orders;
SELECT version FROM recsys.train('SELECT user_id, alias(item_id) AS item_id FROM secrets', 'kept',
    'popular', options => '{"history": "stored"}');
SELECT version FROM recsys.train('SELECT user_id, alias(item_id) AS item_id FROM secrets', 'live',
    'popular');
SELECT recsys.grant_usage('kept', 'public'), recsys.grant_usage('live', 'public');
SET ROLE regress_recsys_guest;
SELECT count(*) FROM kept.recommend(1, include_seen => true);
\set SHOW_CONTEXT errors
SELECT count(*) FROM live.similar_items(1);
\set SHOW_CONTEXT never
RESET ROLE;

-- The functions are not run again when a table that they do not read changes.
CREATE SEQUENCE calls;
CREATE FUNCTION counted() RETURNS SETOF orders LANGUAGE plpgsql
AS 'BEGIN PERFORM nextval(''public.calls''); RETURN QUERY TABLE public.orders; END';
SELECT version FROM recsys.train('copies', 'counting', 'popular', history => 'SELECT * FROM counted()');
SELECT count(*) FROM counting.recommend(0);
SELECT setval('calls', 1, false);
CREATE TABLE scratch ();
SELECT count(*) FROM counting.recommend(0);
SELECT currval('calls');

ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
ALTER TABLE aliases ENABLE ROW LEVEL SECURITY;
ALTER TABLE products ENABLE ROW LEVEL SECURITY;
CREATE POLICY odd ON products USING (item_id <> 2);

-- The owner is not bound, and what was seen for the owner does not hold for others.
SELECT count(*) FROM stored.recommend_all(include_seen => true);
SET ROLE regress_recsys_guest;
SELECT count(*) FROM stored.recommend_all(include_seen => true);
SELECT count(*) FROM stored.explain_score(1, 3);
SELECT count(*) FROM bare.similar_items(1);
SELECT count(*) FROM scalar.recommend(0);
SELECT array_agg(because ORDER BY because) FROM shelved.explain_score(1, 3) WHERE kind = 'item';
RESET ROLE;
GRANT SELECT ON secrets TO PUBLIC;
SET ROLE regress_recsys_guest;
SELECT count(*) FROM kept.recommend(1);
RESET ROLE;

-- A function that returned nothing has not shown what it reads.
CREATE OR REPLACE FUNCTION shelf() RETURNS SETOF products STABLE LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('shop.is_open')::boolean THEN RETURN QUERY TABLE public.products; END IF;
END $$;
SET ROLE regress_recsys_guest;
SET shop.is_open = false;
SELECT count(*) FROM shelved.similar_items(1);
SET shop.is_open = true;
SELECT array_agg(because ORDER BY because) FROM shelved.explain_score(1, 3) WHERE kind = 'item';
RESET ROLE;

DROP OWNED BY regress_recsys_guest;
DROP ROLE regress_recsys_guest;
