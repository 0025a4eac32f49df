-- What frameworks and migrations do to a model and its tables.
SET client_min_messages = warning;
\set SHOW_CONTEXT never
\pset format unaligned
\pset tuples_only on
CREATE ROLE regress_recsys_app;
CREATE ROLE regress_recsys_report;

-- The schema recsys may be there already, if it is empty and a superuser's.
DROP EXTENSION recsys;
CREATE SCHEMA recsys AUTHORIZATION regress_recsys_app;
CREATE EXTENSION recsys;
ALTER SCHEMA recsys OWNER TO CURRENT_USER;
CREATE TABLE recsys.mine ();
CREATE EXTENSION recsys;
DROP TABLE recsys.mine;
GRANT CREATE ON SCHEMA recsys TO regress_recsys_app;
CREATE EXTENSION recsys;
SELECT has_schema_privilege('regress_recsys_app', 'recsys', 'CREATE');

-- Item 1 is the most popular and sold out, and user 1 has item 2.  So a right list is {3,4}.
CREATE TABLE orders (user_id, item_id) AS
VALUES (1, 2), (2, 1), (3, 1), (4, 1), (2, 3), (3, 3), (4, 4);
CREATE TABLE products AS
SELECT i AS item_id, i > 1 AS available, 'note'::text AS note FROM generate_series(1, 4) i;
GRANT SELECT ON orders, products TO PUBLIC;
SELECT version FROM recsys.train('orders', 'shop', 'popular', 'products');
CREATE TABLE copies AS TABLE orders;
SELECT version FROM recsys.train('copies', 'other', 'popular');
SELECT recsys.grant_usage('shop', 'regress_recsys_app');
CREATE VIEW list AS SELECT array_agg(item_id) FROM shop.recommend(1);
GRANT SELECT ON list TO PUBLIC;

-- attach restores each missing function, with the grants that all the others have.
SELECT recsys.grant_usage('shop', 'regress_recsys_report');
REVOKE EXECUTE ON FUNCTION shop.audience FROM regress_recsys_report;
DROP FUNCTION shop.similar_users, shop.item_factors;
CREATE FUNCTION shop.item_factors() RETURNS text RETURN 'mine';
SELECT recsys.attach('shop');
SELECT proname, has_function_privilege('regress_recsys_app', oid, 'EXECUTE'),
       has_function_privilege('regress_recsys_report', oid, 'EXECUTE'),
       has_function_privilege('public', oid, 'EXECUTE')
FROM pg_proc
WHERE pronamespace = 'shop'::regnamespace AND proname IN ('audience', 'predict', 'similar_users')
ORDER BY 1;
SELECT shop.item_factors();
DROP FUNCTION shop.item_factors;

-- Stored options that this release does not know are passed over.
UPDATE shop.recsys_model
SET facts = facts || '{"options": {"retired": 1, "seed": 7},
                       "settings": {"retired": 1, "seed": 7, "history": "gone", "damping": 99}}'
WHERE version = 1 AND part = 0;
SELECT recsys.attach('shop');
SELECT settings - 'repeat_weight' - 'cold_weight' - 'dimensions' FROM recsys.retrain('shop');
SELECT settings -> 'seed' FROM recsys.retrain('shop', retune => true);

-- A renamed table, column or schema is still read after detach and attach.
ALTER TABLE orders RENAME TO purchases;
ALTER TABLE products RENAME available TO in_stock;
SELECT recsys.detach('shop');
ALTER TABLE purchases ALTER user_id TYPE bigint;
SELECT recsys.attach('shop');
TABLE list;
CREATE SCHEMA store;
ALTER TABLE products SET SCHEMA store;
SELECT recsys.attach('shop');
TABLE list;

-- A name that has passed to another table is followed, or else the error says why not.
ALTER TABLE copies RENAME TO old_copies;
CREATE TABLE copies (user_id int);
SELECT recsys.attach('other');
ALTER TABLE copies ADD item_id int;
SELECT recsys.attach('other');
SELECT base_tables FROM recsys.models WHERE model = 'other';

-- A table or a type that only lends its columns to a function has not passed to another.
CREATE FUNCTION read_copies() RETURNS SETOF old_copies STABLE LANGUAGE plpgsql
AS 'BEGIN RETURN QUERY TABLE public.old_copies; END';
CREATE TYPE event AS (user_id int, item_id int);
SELECT version FROM recsys.train('SELECT user_id, item_id FROM read_copies()', 'typed', 'popular',
    history => $$SELECT e.* FROM old_copies c, jsonb_populate_record(NULL::event, to_jsonb(c)) e$$);
SELECT version FROM recsys.retrain('typed');
SELECT recsys.drop_model('typed');

-- A view that goes with a column is reported at once, and by all that need it.
SELECT recsys.attach('shop', items => 'TABLE store.products');
ALTER TABLE store.products RENAME in_stock TO available;
SELECT recsys.attach('shop');
ALTER TABLE store.products DROP note CASCADE;
TABLE list;
SELECT recsys.retrain('shop');
SELECT attached FROM recsys.models WHERE model = 'shop';
SELECT recsys.attach('shop');
TABLE list;

-- A model that has lost its rows is trained again, and keeps its catalogue, views and grants.
TRUNCATE shop.recsys_model;
TABLE list;
SELECT recsys.train('SELECT user_id::text, item_id FROM purchases', 'shop', replace => true);
SELECT version FROM recsys.train('purchases', 'shop', 'popular', replace => true);
DELETE FROM shop.recsys_model WHERE version > 0;
SELECT version FROM recsys.train('purchases', 'shop', 'popular', replace => true);
TRUNCATE shop.recsys_model;
SELECT version FROM recsys.train('purchases', 'shop', 'popular');
SELECT version FROM recsys.retrain('shop');
SET ROLE regress_recsys_app;
TABLE list;
RESET ROLE;

-- A damaged model does not hide the others.
UPDATE other.recsys_model SET facts = facts || '{"users": "many"}' WHERE version = 1;
SELECT model FROM recsys.models;
UPDATE other.recsys_model SET facts = '7' WHERE version = 1;
SELECT model FROM recsys.models;
DELETE FROM other.recsys_model WHERE version = 1 AND part = 0;
SELECT model FROM recsys.models;
SELECT version FROM recsys.train('old_copies', 'other', 'popular', replace => true);
SELECT count(*) FROM other.recommend(1);

-- A role that may not use the extension still drops its own tables.
REVOKE USAGE ON SCHEMA recsys FROM PUBLIC;
SET ROLE regress_recsys_app;
CREATE TEMPORARY TABLE recsys_model ();
DROP TABLE recsys_model;
RESET ROLE;

-- A model is dropped although the library has been uninstalled.
UPDATE pg_proc SET probin = '$libdir/recsys_gone' WHERE oid = 'recsys._sweep_cache'::regproc;
DROP SCHEMA other CASCADE;
UPDATE pg_proc SET probin = '$libdir/recsys' WHERE oid = 'recsys._sweep_cache'::regproc;

DROP OWNED BY regress_recsys_app, regress_recsys_report;
DROP ROLE regress_recsys_app, regress_recsys_report;
