-- Items that were added after training compete at once, however the catalogue reaches them.
--
-- An item's topic is its number modulo 5, and user 3 reads topic 3.  The trained items are
-- withdrawn, but for 20 of topic 0.  These fill a list, so a newcomer gets in only by competing.
SET client_min_messages = warning;
\pset format unaligned
\pset tuples_only on

CREATE TABLE articles (item_id int PRIMARY KEY, title text, available boolean DEFAULT true);
INSERT INTO articles SELECT i, 'topic' || i % 5, i % 5 = 0 AND i < 100 FROM generate_series(0, 189) i;
CREATE TABLE reads AS SELECT DISTINCT u AS user_id, (hashint4(u * 100 + k) & 1023) % 38 * 5 + u % 5 AS item_id
FROM generate_series(1, 500) u, generate_series(1, 10) k;
CREATE INDEX ON reads (user_id);

-- The newcomers that the model finds like item 3.
CREATE FUNCTION found(model text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    items text;
BEGIN
    EXECUTE format('SELECT string_agg(item_id::text, '' '' ORDER BY item_id)
                    FROM %I.similar_items(''3'', 10) WHERE score > 0.5', model) INTO items;
    RETURN coalesce(items, 'none');
END $$;
CREATE PROCEDURE train(model text, items text) LANGUAGE sql
AS $$ SELECT recsys.train('reads', model, 'content', items) $$;

-- Every kind of list has them.
SELECT version FROM recsys.train('reads', 'news', items => 'articles');
BEGIN;
UPDATE articles SET available = false;
INSERT INTO articles SELECT i, 'topic' || i % 5 FROM generate_series(200, 209) i;
SELECT array_agg(item_id ORDER BY item_id) FROM news.recommend(3, 2);
SELECT array_agg(item_id ORDER BY item_id) FROM news.recommend_all(2, ARRAY[3, 8]);
SELECT array_agg(item_id ORDER BY item_id) FROM news.recommend_for_items(ARRAY[3, 8], 2);
SELECT array_agg(item_id ORDER BY item_id) FROM news.recommend_next(ARRAY[3, 8], 2);
SELECT item_id FROM news.similar_items(200, 1);
SELECT item_id FROM news.recommend(3, 1, exclude => ARRAY[203]);
ROLLBACK;

-- Inserts, edits and deletes.
CALL train('plain', 'articles');
SELECT found('plain');
INSERT INTO articles VALUES (203, 'topic3'), (204, 'topic4');
SELECT found('plain');
UPDATE articles SET title = 'topic3' WHERE item_id = 204;
SELECT found('plain');
UPDATE articles SET title = 'topic1' WHERE item_id = 203;
SELECT found('plain');
UPDATE articles SET available = false WHERE item_id = 204;
SELECT found('plain');
UPDATE articles SET available = true, item_id = 205 WHERE item_id = 204;
SELECT found('plain');
DELETE FROM articles WHERE item_id >= 200;
SELECT found('plain');

-- What is rolled back is forgotten, also under one snapshot.
BEGIN ISOLATION LEVEL REPEATABLE READ;
INSERT INTO articles VALUES (203, 'topic3');
SELECT found('plain');
SAVEPOINT before;
UPDATE articles SET title = 'topic1' WHERE item_id = 203;
INSERT INTO articles VALUES (208, 'topic3');
SELECT found('plain');
ROLLBACK TO before;
SELECT found('plain');
ROLLBACK;
SELECT found('plain');

-- A cursor keeps the catalogue of its snapshot.
BEGIN;
INSERT INTO articles VALUES (203, 'topic3');
DECLARE earlier CURSOR FOR SELECT item_id FROM plain.similar_items(3, 10) WHERE score > 0.5;
UPDATE articles SET title = 'topic1' WHERE item_id = 203;
INSERT INTO articles VALUES (208, 'topic3');
SELECT found('plain');
FETCH ALL FROM earlier;
CLOSE earlier;
SELECT found('plain');
COMMIT;

-- A vacuum, a rewrite or a reload between two calls hides nothing; nor does an error.
VACUUM articles;
SELECT found('plain');
INSERT INTO articles VALUES (213, 'topic3');
VACUUM articles;
SELECT found('plain');
INSERT INTO articles VALUES (218, 'topic3');
VACUUM FULL articles;
SELECT found('plain');
CREATE TABLE trained AS SELECT * FROM articles WHERE item_id < 200;
TRUNCATE articles;
INSERT INTO articles TABLE trained UNION ALL VALUES (223, 'topic3', true);
SELECT FROM plain.recommend(3, -1);
SELECT found('plain');
DELETE FROM articles WHERE item_id >= 200;

-- One of an item's rows goes, and is vacuumed away before the next call.
CREATE TABLE repeated AS TABLE trained;
CALL train('repeated', 'repeated');
INSERT INTO repeated VALUES (203, 'topic1', true), (203, 'topic3', true);
SELECT found('repeated');
DELETE FROM repeated WHERE item_id = 203 AND title = 'topic3';
VACUUM repeated;
SELECT found('repeated');

-- Text ids, in a table without WAL.
CREATE UNLOGGED TABLE coded AS SELECT item_id::text, title, available FROM trained;
SELECT version FROM recsys.train('SELECT user_id, item_id::text FROM reads', 'coded', 'content', 'coded');
SELECT found('coded');
INSERT INTO coded VALUES ('new', 'topic3', true), ('other', 'topic1', true);
SELECT found('coded');
UPDATE coded SET title = 'topic3' WHERE item_id = 'other';
SELECT found('coded');

-- Columns go by their names in the query, even where it needs no more than the table's rows.
CREATE TABLE aliased (sku, vector, in_stock) AS
SELECT item_id, ARRAY[item_id % 5 = 3, item_id % 5 <> 3]::int[], available FROM trained;
CREATE TABLE misnamed (sku, available, features) AS TABLE trained;
CALL train('aliased', 'SELECT sku AS item_id, vector AS embedding, in_stock AS available FROM aliased');
CALL train('misnamed', 'SELECT sku AS item_id, available AS title, features AS available FROM misnamed');
INSERT INTO aliased VALUES (203, '{1, 0}', true), (204, '{0, 1}', true);
INSERT INTO misnamed VALUES (203, 'topic3', true), (204, 'topic4', true);
SELECT found('aliased'), found('misnamed');

-- An embedding in JSON is refused, and the hint converts it.
CREATE VIEW in_json AS SELECT sku AS item_id, to_jsonb(vector) AS embedding, in_stock AS available FROM aliased;
SELECT FROM recsys.train('reads', 'converted', 'content', 'in_json');
CALL train('converted', $$SELECT item_id, translate(embedding::text, '[]', '{}')::real[] AS embedding, available FROM in_json$$);
SELECT found('converted');

-- A join, a union, a function and the time.
CREATE TABLE titles AS SELECT item_id, title FROM trained;
CREATE TABLE extras (LIKE trained);
CREATE TABLE embargoes (item_id int, until timestamptz);
CREATE FUNCTION read_articles() RETURNS SETOF articles STABLE LANGUAGE plpgsql
AS 'BEGIN RETURN QUERY TABLE public.articles; END';
CALL train('joined', 'SELECT item_id, t.title, available FROM articles JOIN titles t USING (item_id)');
CALL train('united', 'TABLE articles UNION ALL TABLE extras');
CALL train('called', 'SELECT * FROM read_articles()');
CALL train('timed', 'SELECT a.* FROM articles a LEFT JOIN embargoes USING (item_id) WHERE (until > now()) IS NOT TRUE');
CREATE VIEW shapes AS SELECT found('joined') a, found('united') b, found('called') c, found('timed') d;
TABLE shapes;
INSERT INTO articles VALUES (203, 'topic3');
INSERT INTO extras VALUES (208, 'topic3', true);
TABLE shapes;
INSERT INTO titles VALUES (203, 'topic3');
UPDATE extras SET title = 'topic1';
TABLE shapes;
BEGIN;
UPDATE titles SET title = 'topic1' WHERE item_id = 203;
INSERT INTO embargoes VALUES (203, now() + interval '1 microsecond');
TABLE shapes;
COMMIT;
SELECT found('timed');
DELETE FROM articles WHERE item_id >= 200;

-- Partitions, with their columns in any order, that come and go.
CREATE TABLE parted (LIKE trained) PARTITION BY RANGE (item_id);
CREATE TABLE parted_old PARTITION OF parted FOR VALUES FROM (0) TO (205);
CREATE TABLE parted_new (available boolean, title text, item_id int);
INSERT INTO parted TABLE trained;
CALL train('parted', 'parted');
SELECT found('parted');
INSERT INTO parted VALUES (203, 'topic3', true);
INSERT INTO parted_new VALUES (true, 'topic3', 208);
SELECT found('parted');
ALTER TABLE parted ATTACH PARTITION parted_new DEFAULT;
SELECT found('parted');
INSERT INTO parted VALUES (213, 'topic3', true);
SELECT found('parted');
DROP TABLE parted_new;
SELECT found('parted');

-- Of very many, the greatest ids compete unasked, and any that among names.
BEGIN;
INSERT INTO articles SELECT i, CASE WHEN i IN (21000, 21001) THEN 'topic3' ELSE 'topic1' END
FROM generate_series(1000, 31000) i;
SELECT found('plain');
SELECT item_id FROM plain.similar_items(3, 1, among => ARRAY[1000, 21000]);
ROLLBACK;

-- Of a catalogue that keeps changing, a connection does not keep every id that it has met.
CREATE TABLE editions AS SELECT 0 AS edition;
CREATE VIEW fleeting AS SELECT edition || '/' || i AS item_id FROM editions, generate_series(1, edition / 100 * 20000) i;
SELECT version FROM recsys.train('SELECT user_id, item_id::text FROM reads', 'fleeting', 'popular',
    'TABLE fleeting UNION ALL SELECT item_id::text FROM trained');
CREATE FUNCTION bytes_after(next_edition int) RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN
    UPDATE editions SET edition = next_edition;
    PERFORM FROM fleeting.recommend_all(1, '{3}');
    RETURN (SELECT sum(total_bytes) FROM pg_backend_memory_contexts WHERE name = 'recsys serve state');
END $$;
SELECT bool_or(shrank) FROM (
    SELECT bytes < lag(bytes) OVER (ORDER BY edition) AS shrank
    FROM generate_series(100, 107) edition, bytes_after(edition) bytes) steps;

-- Tenants share a connection, and item 200, which each describes in its own way.
CREATE ROLE regress_newcomers_a;
CREATE ROLE regress_newcomers_b;
CREATE TABLE shared AS SELECT *, NULL AS tenant FROM trained;
CALL train('keyed', 'SELECT item_id, title, available FROM shared');
CALL train('unkeyed', 'SELECT item_id + 0 AS item_id, title, available FROM shared');
SELECT recsys.grant_usage(model, role)
FROM unnest('{keyed, unkeyed}'::text[]) model, unnest('{regress_newcomers_a, regress_newcomers_b}'::name[]) role \g /dev/null
GRANT SELECT ON shared, reads TO regress_newcomers_a, regress_newcomers_b;
INSERT INTO shared VALUES (200, 'topic3', true, 'a'), (200, 'topic0', true, 'b'),
                          (201, 'topic3', true, 'a'), (202, 'topic3', true, 'b');
ALTER TABLE shared ENABLE ROW LEVEL SECURITY;
\set seen 'SELECT found(''keyed''), found(''unkeyed''), (SELECT max(score) > 0.5 FROM keyed.similar_items(201, 1))'

CREATE POLICY own ON shared USING (tenant IS NULL OR tenant = right(current_user, 1));
SET ROLE regress_newcomers_a;
:seen;
SET ROLE regress_newcomers_b;
:seen;
RESET ROLE;

ALTER POLICY own ON shared USING (tenant IS NULL OR tenant = current_setting('app.tenant'));
SET ROLE regress_newcomers_a;
SET app.tenant = 'a';
:seen;
SET app.tenant = 'b';
:seen;
RESET ROLE;

CREATE FUNCTION tenant() RETURNS text STABLE LANGUAGE plpgsql AS $$BEGIN RETURN current_setting('app.tenant'); END$$;
ALTER POLICY own ON shared USING (tenant IS NULL OR tenant = tenant());
SET ROLE regress_newcomers_a;
SET app.tenant = 'a';
:seen;
SET app.tenant = 'b';
:seen;
RESET ROLE;

-- What one role has read does not serve another that may not, nor itself after a REVOKE.
ALTER TABLE shared DISABLE ROW LEVEL SECURITY;
REVOKE SELECT ON shared FROM regress_newcomers_b;
SET ROLE regress_newcomers_a;
SELECT count(*) FROM keyed.similar_items(201, 1);
SET ROLE regress_newcomers_b;
SELECT count(*) FROM keyed.similar_items(201, 1);
RESET ROLE;
GRANT regress_newcomers_a TO regress_newcomers_b;
SET ROLE regress_newcomers_b;
SELECT count(*) FROM keyed.similar_items(201, 1);
RESET ROLE;
REVOKE regress_newcomers_a FROM regress_newcomers_b;
SET ROLE regress_newcomers_b;
SELECT count(*) FROM keyed.similar_items(201, 1);
RESET ROLE;

DROP OWNED BY regress_newcomers_a, regress_newcomers_b;
DROP ROLE regress_newcomers_a, regress_newcomers_b;
