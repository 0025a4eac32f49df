-- What train makes, and how a model is replaced, detached, attached and dropped.
\set SHOW_CONTEXT never
CREATE TABLE orders (user_id int, item_id int);
CREATE INDEX ON orders (user_id);
INSERT INTO orders VALUES (1, 10), (1, 20), (2, 10), (3, 10), (3, 20), (3, 30);
CREATE TABLE products (item_id int PRIMARY KEY, available boolean);
INSERT INTO products VALUES (10, true), (20, false), (30, true);

CREATE FUNCTION relations(schema regnamespace) RETURNS name[] LANGUAGE sql
RETURN ARRAY(SELECT relname FROM pg_class
             WHERE relnamespace = schema AND relkind IN ('r', 'v') ORDER BY 1);

-- The schema is made if it is missing.
SELECT model, version, algorithm, feedback, users, items, interactions, skipped, metrics,
       duration >= '0' AS timed, size > 0 AS sized
FROM recsys.train('orders', 'shop', 'popular', items => 'products');
SELECT relations('shop');
SELECT model, version, algorithm, pinned, attached, base_tables,
       size = (SELECT sum(length(bytes)) FROM shop.recsys_model) AS true_size
FROM recsys.models;
SELECT item_id FROM shop.recommend(2);

-- A second training needs replace, which keeps the functions and what depends on them.
SELECT recsys.train('orders', 'shop', 'popular');
CREATE VIEW front_page AS SELECT item_id FROM shop.recommend(2);
SELECT version FROM recsys.train('SELECT * FROM orders WHERE item_id < 30', 'shop', 'popular',
                                 items => '', replace => true);
SELECT relations('shop');
TABLE front_page;

-- It refuses other id types, but takes any integer for an integer.
SELECT recsys.train('SELECT user_id, item_id::text FROM orders', 'shop', 'popular', replace => true);
SELECT version FROM recsys.train('SELECT user_id, item_id::bigint FROM orders', 'shop', 'popular',
                                 replace => true);

-- A view whose query is unchanged stays, with whatever depends on it.
SELECT version FROM recsys.train('orders', 'shop', 'popular', 'products', replace => true);
CREATE VIEW audit AS TABLE shop.recsys_history;
SELECT version FROM recsys.train('orders', 'shop', 'als', 'products', replace => true);
DROP VIEW audit;

-- A column's type can be changed between detach and attach.
\set VERBOSITY terse
ALTER TABLE orders ALTER user_id TYPE bigint;
\set VERBOSITY default
SELECT recsys.detach('shop'), recsys.detach('shop');
SELECT relations('shop'), attached, base_tables FROM recsys.models;
TABLE front_page;
SELECT recsys.retrain('shop');
ALTER TABLE orders ALTER user_id TYPE bigint;
SELECT recsys.attach('shop');
SELECT version, attached, base_tables FROM recsys.models;
TABLE front_page;

-- attach refuses a source that the stored versions cannot serve.
SELECT recsys.attach('shop', 'SELECT user_id::text, item_id FROM orders');
SELECT recsys.attach('shop', 'SELECT *, 5 AS rating FROM orders');

-- A renamed table is followed, until another takes its name.
ALTER TABLE orders RENAME TO old_orders;
SELECT version FROM recsys.retrain('shop');
CREATE TABLE orders (LIKE old_orders INCLUDING INDEXES);
INSERT INTO orders TABLE old_orders UNION ALL VALUES (4, 10);
SELECT version FROM recsys.retrain('shop', force => true);
SELECT recsys.attach('shop');
SELECT version, users FROM recsys.retrain('shop');
DROP TABLE old_orders;

-- New text for attach is remembered.
ALTER TABLE orders RENAME user_id TO customer;
SELECT recsys.attach('shop', 'SELECT customer AS user_id, item_id FROM orders');
SELECT recsys.detach('shop'), recsys.attach('shop');
ALTER TABLE orders RENAME customer TO user_id;

-- A model follows its schema's name.
ALTER SCHEMA shop RENAME TO "Web shop";
SELECT model, version FROM recsys.retrain('Web shop');
SELECT model, version FROM recsys.retrain('"Web shop"');
ALTER SCHEMA "Web shop" RENAME TO shop;

-- drop_model never cascades, and takes the schema only if it made it and it is empty.
\set VERBOSITY sqlstate
SELECT recsys.drop_model('shop');
\set VERBOSITY default
TABLE front_page;
DROP VIEW front_page;
SELECT recsys.drop_model('shop');
SELECT to_regnamespace('shop') AS schema, count(*) AS models FROM recsys.models;
SELECT recsys.drop_model('shop');
SELECT recsys.drop_model('shop', if_exists => true);

SELECT version FROM recsys.train('orders', 'shop', 'popular');
CREATE TABLE shop.notes ();
CREATE VIEW shop.recsys_items WITH (security_invoker = true) AS SELECT 1 AS mine;
CREATE FUNCTION shop.latest() RETURNS bigint RETURN (SELECT 1);
SELECT recsys.drop_model('shop');
SELECT relations('shop'), array_agg(proname) AS functions
FROM pg_proc WHERE pronamespace = 'shop'::regnamespace;

-- train overwrites nothing that it did not make.
\set VERBOSITY terse
SELECT recsys.train('orders', 'shop', 'popular', 'products');
CREATE FUNCTION shop.predict(bigint, bigint) RETURNS float8 RETURN 1;
SELECT recsys.train('orders', 'shop', 'popular');
CREATE TABLE shop.recsys_model (precious text);
SELECT recsys.train('orders', 'shop', 'popular', replace => true);
SELECT recsys.drop_model('shop');
SELECT relations('shop'), shop.predict(1, 1), count(*) AS models FROM recsys.models;

-- Names that no model can have.
SELECT recsys.train('orders', '');
SELECT recsys.train('orders', repeat('x', 64));
SELECT recsys.train('orders', 'pg_temp');
SELECT recsys.train('orders', 'recsys');

-- The default model is the current schema.
SELECT model FROM recsys.train('orders', algorithm => 'popular');
SELECT model, version FROM recsys.retrain();
SELECT item_id FROM recommend(2);

-- A read-only transaction is refused before any work.
BEGIN READ ONLY;
SELECT recsys.retrain();
ROLLBACK;

-- The bytes outlive the extension, and attach brings the functions back.
SET client_min_messages = warning;
DROP EXTENSION recsys CASCADE;
SELECT version, serving FROM recsys_versions;
CREATE EXTENSION recsys;
SELECT recsys.attach();
SELECT item_id FROM recommend(2);
SELECT recsys.drop_model();
SELECT relations('public');

-- Every object of the extension says what it is for.
SELECT pg_describe_object(classid, objid, 0) AS without_comment
FROM pg_depend
WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'recsys') AND deptype = 'e'
  AND classid <> 'pg_type'::regclass
  AND NOT EXISTS (SELECT FROM pg_description WHERE (classoid, objoid) = (classid, objid));

-- What depends on a model is named, and stays.
SELECT version FROM recsys.train('SELECT 1 AS user_id, 1 AS item_id', 'needed', 'popular');
CREATE VIEW needy AS SELECT needed.predict(1, 1);
\set VERBOSITY default
\set SHOW_CONTEXT never
SELECT recsys.drop_model('needed');
