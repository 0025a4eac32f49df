-- recsys.health: each check on small tables, in each state of a model, and for other roles.
SET client_min_messages = warning;
\pset format unaligned
\pset tuples_only on
CREATE FUNCTION checked(name text, model text DEFAULT 'shop') RETURNS text LANGUAGE sql
RETURN (SELECT status || ': ' || detail FROM recsys.health(model) WHERE check_name = name);
CREATE PROCEDURE record(number bigint, changes jsonb) LANGUAGE plpgsql AS $$
BEGIN
    UPDATE shop.recsys_model SET facts = facts || changes WHERE version = number AND part = 0;
END $$;
CREATE FUNCTION trained(ago interval) RETURNS jsonb LANGUAGE sql
RETURN jsonb_build_object('trained_at', now() - ago);

-- 100 pairs, one every 3 hours until 5 hours ago; 8 of 10 items are in stock.
CREATE TABLE events AS
SELECT n % 10 AS user_id, n / 10 AS item_id, now() - (5 + 3 * n) * interval '1 hour' AS occurred_at
FROM generate_series(0, 99) n;
CREATE TABLE products AS SELECT n AS item_id, n < 8 AS available FROM generate_series(0, 9) n;
CREATE TABLE "Customers" AS SELECT n AS "Id", 'usa' AS country FROM generate_series(0, 9) n;
SELECT version FROM recsys.train('events', 'shop', 'item_knn', items => 'products',
                                 users => 'SELECT "Id" AS user_id, country FROM "Customers"');
BEGIN READ ONLY;
SELECT * FROM recsys.health('shop');
COMMIT;
CREATE INDEX ON public.events (user_id);
CREATE INDEX ON public."Customers" ("Id");
CREATE INDEX ON public.products (item_id);
SET search_path = shop;
SELECT count(*) FILTER (WHERE status = 'ok'), count(*) FROM recsys.health();
RESET search_path;

-- The feed warns after two usual pauses and is a problem after four.  The future does not count.
BEGIN;
DELETE FROM events WHERE occurred_at > now() - interval '6 hours';
SELECT checked('newest_event');
DELETE FROM events WHERE occurred_at > now() - interval '12 hours';
INSERT INTO events VALUES (1, 1, now() + interval '1 year'), (1, 1, 'infinity'), (1, 1, NULL), (NULL, 1, now());
SELECT checked('newest_event');

-- One outage does not become the usual pause, but two do.
DELETE FROM events WHERE item_id = 3;
SELECT checked('newest_event');
DELETE FROM events WHERE item_id = 6;
SELECT checked('newest_event');
DELETE FROM events WHERE occurred_at < now();
SELECT checked('newest_event'), checked('unknown_items');
ROLLBACK;

-- Unknown items: 25 of 125, and then 150 of 250.
BEGIN;
INSERT INTO events SELECT 1, 100 + n, now() FROM generate_series(1, 25) n;
SELECT checked('unknown_items');
INSERT INTO events SELECT 1, 100 + n, now() FROM generate_series(1, 125) n;
SELECT checked('unknown_items');
ROLLBACK;

-- The catalogue.
BEGIN;
UPDATE products SET available = NULL WHERE item_id > 0;
SELECT checked('available_items');
DELETE FROM products WHERE item_id > 3;
SELECT checked('available_items');
UPDATE products SET available = false;
SELECT checked('available_items');
DELETE FROM products;
SELECT checked('available_items');
ROLLBACK;

-- A version is expected daily, or as seldom as the others came, down to weekly.
CALL record(1, trained('3 days'));
SELECT checked('version_age');
CALL record(1, trained('10 days'));
SELECT checked('version_age');
INSERT INTO events SELECT user_id + 10, item_id, occurred_at FROM events;
SELECT version FROM recsys.retrain('shop');
CALL record(2, trained('5 days'));
SELECT checked('version_age');

-- The pairs have doubled.  Without the fact tuned_on, as from 1.0.0, equal settings tell.
SELECT checked('growth');
UPDATE shop.recsys_model SET facts = facts - 'tuned_on';
SELECT checked('growth');

-- Metrics.  A difference counts from two standard errors, which between versions is 0.028.
CREATE FUNCTION scored(ndcg float8, more jsonb DEFAULT '{}') RETURNS jsonb LANGUAGE sql
RETURN jsonb_build_object('metrics', jsonb_build_object(
    'split', 'time', 'users', 100, 'ndcg', ndcg, 'popularity_ndcg', 0.2, 'ndcg_stderr', 0.01) || more);
CALL record(1, scored(0.4));
CALL record(2, scored(0.35));
SELECT checked('against_popularity'), checked('against_previous');
CALL record(2, scored(0.21));
SELECT checked('against_popularity'), checked('against_previous');
CALL record(2, scored(0.1));
SELECT checked('against_popularity'), checked('against_previous');
CALL record(2, scored(0.1, '{"split": "random"}'));
SELECT checked('against_previous');
CALL record(1, scored(0.4, '{"pairs": 99, "rmse": 0.8, "popularity_rmse": 1, "rmse_stderr": 0.01}'));
CALL record(2, scored(0.4, '{"pairs": 99, "rmse": 0.9, "popularity_rmse": 1, "rmse_stderr": 0.01}'));
SELECT checked('against_popularity'), checked('against_previous');

-- A role needs usage, and then learns what its own rights show it.
CREATE ROLE regress_monitor;
SET ROLE regress_monitor;
SELECT * FROM recsys.health('shop');
RESET ROLE;
SELECT recsys.grant_usage('shop', 'regress_monitor');
SET ROLE regress_monitor;
SELECT checked('serving'), checked('newest_event'), checked('available_items');
RESET ROLE;
GRANT SELECT ON events, products TO regress_monitor;
BEGIN;
ALTER TABLE events ENABLE ROW LEVEL SECURITY;
ALTER TABLE products ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON events USING (user_id = 1);
CREATE POLICY own ON products USING (item_id > 5);
SET LOCAL ROLE regress_monitor;
SELECT checked(name) FROM unnest('{newest_event, unknown_items, available_items}'::text[]) name;
ROLLBACK;
DROP OWNED BY regress_monitor;
DROP ROLE regress_monitor;

-- Pinned, detached, damaged and emptied.
SELECT recsys.rollback('shop');
SELECT checked('serving'), checked('against_previous');
SELECT recsys.detach('shop');
SELECT checked('serving'), checked('items_index');
SELECT recsys.attach('shop');
UPDATE shop.recsys_model SET bytes = 'junk' WHERE part = 1;
UPDATE shop.recsys_model SET id = gen_random_uuid() WHERE version = 0;
SELECT left(checked('serving'), 21);
TRUNCATE shop.recsys_model;
SELECT checked('serving');
SELECT status, count(*) FROM recsys.health('shop') GROUP BY 1 ORDER BY 1;
SELECT * FROM recsys.health('missing');
SELECT recsys.drop_model('shop');

-- Without times, only the versions can show a dead feed.  Stored history needs no index.
CREATE TABLE ratings AS SELECT user_id, item_id, item_id % 5 AS rating FROM events;
SELECT version FROM recsys.train('ratings', 'shop', 'popular', options => '{"history": "stored"}');
SELECT * FROM recsys.health('shop') WHERE check_name ~ 'event|popularity|item|index';
SELECT version FROM recsys.retrain('shop');
CALL record(1, trained('1 day'));
SELECT checked('newest_event');
INSERT INTO ratings VALUES (99, 1, 1);
SELECT version FROM recsys.retrain('shop');
SELECT checked('newest_event');
SELECT recsys.drop_model('shop');

-- They also show a source that is stuck beside a live history.
CREATE MATERIALIZED VIEW copied AS TABLE events;
SELECT version FROM recsys.train('copied', 'shop', 'popular', history => 'events');
SELECT version FROM recsys.retrain('shop');
CALL record(1, trained('1 day'));
SELECT checked('newest_event');

-- Ids compare as their type does, and a name is quoted.
CREATE EXTENSION citext;
CREATE TABLE visits AS SELECT md5('1')::uuid AS user_id, 'Tent'::citext AS item_id, date '2001-01-01' AS occurred_at;
SELECT version FROM recsys.train('visits', 'It''s "ours"', 'popular');
INSERT INTO visits SELECT user_id, item, occurred_at FROM visits, unnest('{TENT, tent, mat}'::text[]) item;
SELECT checked('unknown_items', 'It''s "ours"');

-- A model as 1.0.0 stored it.
DROP SCHEMA shop CASCADE;
\set ECHO none
\o /dev/null
\i test/fixtures/format1/managed.sql
\o
\set ECHO all
RESET ALL;
SELECT * FROM recsys.health('shop') WHERE check_name <> 'version_age';
