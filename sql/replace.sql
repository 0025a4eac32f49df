-- What train with replace keeps, what rollback brings back, and retrain's options.
SET client_min_messages = warning;
\set SHOW_CONTEXT never
\pset format unaligned
\pset tuples_only on

-- Item 1 is the most popular and sold out.  User 1 has item 2, and in the fuller history also 3.
CREATE TABLE orders (user_id, item_id) AS
VALUES (1, 2), (2, 1), (3, 1), (4, 1), (2, 3), (3, 3), (4, 4);
CREATE TABLE all_orders AS TABLE orders UNION ALL VALUES (1, 3);
CREATE TABLE products AS SELECT i AS item_id, i > 1 AS available FROM generate_series(1, 4) i;
SELECT version FROM recsys.train('orders', 'shop', 'popular', 'products', 'all_orders');
CREATE VIEW list AS SELECT array_agg(item_id) FROM shop.recommend(1);

-- Inputs that are not named again stay, and an empty name removes one.
SELECT version FROM recsys.train('orders', 'shop', 'popular', replace => true);
TABLE list;
SELECT version FROM recsys.train('orders', 'shop', 'popular', history => '', replace => true);
TABLE list;
SELECT version FROM recsys.train('orders', 'shop', 'popular', items => '', replace => true);
TABLE list;

-- Each version gets its own back, in either direction, and retrain goes on with those.
SELECT recsys.rollback('shop');
TABLE list;
SELECT recsys.rollback('shop', 4);
TABLE list;
SELECT recsys.rollback('shop', 2);
TABLE list;
SELECT version FROM recsys.retrain('shop', force => true);
TABLE list;

-- attach moves the versions that share the inputs, and rollback does not undo it.
SELECT version FROM recsys.retrain('shop');
SELECT recsys.attach('shop', history => '');
DROP TABLE all_orders;
SELECT recsys.rollback('shop');
TABLE list;

-- A replace does not lift a pin unasked.
SELECT version FROM recsys.train('orders', 'shop', 'popular', replace => true);
SELECT version FROM recsys.train('orders', 'shop', 'popular', items => '', replace => true, force => true);
SELECT pinned FROM recsys.models;

-- A version whose inputs are gone is refused.
ALTER TABLE products RENAME TO gone;
\set SHOW_CONTEXT errors
SELECT recsys.rollback('shop');
\set SHOW_CONTEXT never
SELECT version, pinned FROM recsys.models;

-- A replace that changes nothing is guarded as a retrain is.  Any other warns of a collapse.
CREATE TABLE many AS SELECT u AS user_id, i AS item_id FROM generate_series(1, 10) u, generate_series(1, 4) i;
CREATE TABLE shelf AS SELECT generate_series(1, 4) AS item_id;
SELECT version FROM recsys.train('many', 'nightly', 'popular', 'shelf');
BEGIN;
DELETE FROM shelf;
SELECT version FROM recsys.train('many', 'nightly', 'popular', 'shelf', replace => true);
ROLLBACK;
SELECT version FROM recsys.train('TABLE many LIMIT 8', 'nightly', 'popular', replace => true);
SELECT version FROM recsys.train('many', 'nightly', 'popular', replace => true);
DELETE FROM many WHERE user_id > 2;
SELECT version FROM recsys.train('many', 'nightly', 'popular', replace => true);
SELECT version FROM recsys.train('many', 'nightly', 'popular', replace => true, force => true);

-- The options of retrain stay from then on, also through retune, and null takes one back.
SELECT settings -> 'given' FROM recsys.train('orders', 'tuned', 'als', options => '{"factors": 3}');
CREATE FUNCTION brief(recsys.training) RETURNS text
RETURN concat_ws(' ', ($1).settings -> 'factors', ($1).settings -> 'iterations', ($1).settings -> 'given');
SELECT brief(recsys.retrain('tuned', options => '{"iterations": 2}'));
SELECT brief(recsys.retrain('tuned'));
SELECT brief(recsys.retrain('tuned', retune => true));
SELECT brief(recsys.retrain('tuned', options => '{"iterations": null, "factors": 2}'));
SELECT DISTINCT cardinality(factors) FROM tuned.item_factors();
SELECT recsys.retrain('tuned', options => '{"factor": 2}');
SELECT recsys.retrain('tuned', options => '{"neighbors": 2}');
SELECT recsys.retrain('tuned', options => '{"feedback": "rating"}');

-- Such settings are options for another training.
SELECT again.settings = settings_of_tuned - 'given'
FROM (SELECT settings FROM recsys.models WHERE model = 'tuned') first (settings_of_tuned),
     recsys.train('orders', 'again', 'als', options => settings_of_tuned) again;

-- user_knn reads the user's own rows live, unless it is told to store them.
CREATE TABLE plays (user_id, item_id) AS VALUES (1, 1), (2, 1), (2, 2), (3, 1), (3, 2), (3, 3);
SELECT version FROM recsys.train('plays', 'live', 'user_knn');
SELECT version FROM recsys.train('plays', 'frozen', 'user_knn', options => '{"history": "stored"}');
INSERT INTO plays VALUES (1, 2), (9, 1);
CREATE VIEW lists AS
SELECT ARRAY(SELECT item_id FROM live.recommend(1)) AS live,
       ARRAY(SELECT item_id FROM live.recommend_all() WHERE user_id = 1) AS in_bulk,
       ARRAY(SELECT item_id || ' ' || basis FROM live.recommend(9)) AS new_user,
       ARRAY(SELECT item_id FROM frozen.recommend(1)) AS frozen;
TABLE lists;

-- evaluate scores those same lists: user 9 has a history, and item 2 comes first.
SET client_min_messages = error;
SELECT value FROM recsys.evaluate('SELECT 9 AS user_id, 2 AS item_id', 'live') WHERE metric = 'mrr';
