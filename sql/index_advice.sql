-- train says which index a lookup of one user's history needs.
CREATE EXTENSION citext;
CREATE FUNCTION try(source text, options jsonb DEFAULT '{}') RETURNS void LANGUAGE sql AS $$
    SELECT recsys.train(source, 'm', 'popular', options => options);
    SELECT recsys.drop_model('m');
$$;
\pset tuples_only on
\pset format unaligned

-- The statement names the table's own column, and is silenced by an index that starts with it.
CREATE TABLE "Orders" (id int, "Customer" varchar(9), item_id int, PRIMARY KEY (item_id, "Customer"));
INSERT INTO "Orders" VALUES (1, '1', 1);
SELECT try('SELECT "Customer" AS user_id, item_id FROM "Orders"');
CREATE INDEX ON "Orders" ("Customer", item_id);
SELECT try('SELECT "Customer" AS user_id, item_id FROM "Orders"');

-- An expression needs an index of its own.
SELECT try('SELECT lower("Customer") AS user_id, item_id FROM "Orders"');
CREATE INDEX ON public."Orders" ((lower(("Customer")::text)));
SELECT try('SELECT lower("Customer") AS user_id, item_id FROM "Orders"');

-- Ids are compared by their own operator, so their indexes count.
CREATE TABLE visits AS SELECT 'a'::citext AS name, 'a'::char(3) AS code, 1 AS item_id;
CREATE INDEX ON visits (name);
CREATE INDEX ON visits USING hash (code);
SELECT try('SELECT name AS user_id, item_id FROM visits');
SELECT try('SELECT code AS user_id, item_id FROM visits');

-- One index covers all partitions; each table of a union needs its own.
CREATE TABLE events (user_id int, item_id int) PARTITION BY HASH (item_id);
CREATE TABLE even PARTITION OF events FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE odd PARTITION OF events FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO events VALUES (1, 1);
CREATE TABLE archive AS TABLE events;
SELECT try('TABLE events UNION ALL TABLE archive');

-- A join needs an index on its other side too.
CREATE TABLE lines AS SELECT 1 AS order_id, 5 AS sku;
SELECT try('SELECT "Customer" AS user_id, sku AS item_id FROM "Orders" JOIN lines ON order_id = id');
CREATE INDEX ON lines (order_id);
SELECT try('SELECT "Customer" AS user_id, sku AS item_id FROM "Orders" JOIN lines ON order_id = id');

-- Where no index can help, the notice names the alternatives; stored history needs none.
CREATE INDEX ON archive (user_id);
SELECT try('TABLE archive LIMIT 10');
SELECT try('TABLE archive ORDER BY user_id LIMIT 10');
SELECT try('WITH a AS (TABLE archive) TABLE a UNION ALL TABLE a');
SELECT try('TABLE archive LIMIT 10', '{"history": "stored"}');
