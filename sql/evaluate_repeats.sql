-- evaluate scores the lists that are served, wherever the test's rows are kept.
SET client_min_messages = warning;
\set SHOW_CONTEXT never

-- Noise.  Later, each user orders 3 old items again, and 7 others.
CREATE TABLE earlier AS
SELECT u AS user_id, (hashint4(u * 100 + k) & 65535) % 400 AS item_id, k
FROM generate_series(1, 200) u, generate_series(1, 20) k;
CREATE TABLE later AS
SELECT user_id, item_id FROM earlier WHERE k <= 3
UNION SELECT u, (hashint4(u * 100 + k) & 65535) % 400 FROM generate_series(1, 200) u, generate_series(51, 57) k;
CREATE TABLE orders AS SELECT user_id, item_id FROM earlier;
CREATE INDEX ON orders (user_id);
SELECT users FROM recsys.train('orders', 'm', 'ease', options => '{"repeat_weight": 0.2}');

CREATE TABLE served AS
SELECT seen, avg(recsys.ndcg_at(
    ARRAY(SELECT item_id FROM m.recommend(u, include_seen => seen) ORDER BY rank),
    ARRAY(SELECT item_id::bigint FROM later WHERE user_id = u
          EXCEPT SELECT item_id FROM earlier WHERE user_id = u AND NOT seen))) AS ndcg
FROM generate_series(1, 200) u, unnest('{f, t}'::boolean[]) seen GROUP BY seen;
CREATE VIEW verdict AS
SELECT seen, abs(value - ndcg) < 1e-9 AS as_served, value < 0.05 AS near_chance
FROM served, recsys.evaluate('later', 'm', options => jsonb_build_object('include_seen', seen))
WHERE metric = 'ndcg' ORDER BY seen;
RESET client_min_messages;

-- The repeats, as counted here, stay in the history.
SELECT count(*) AS repeats FROM (TABLE later INTERSECT TABLE orders) both_sides;
TABLE verdict;

-- Once the test's rows are in the history's table, they alone leave it.
BEGIN;
INSERT INTO orders TABLE later;
TABLE verdict;
ROLLBACK;

-- So do a part of them.
BEGIN;
DELETE FROM later WHERE (user_id, item_id) IN (TABLE orders);
INSERT INTO orders SELECT * FROM later WHERE user_id <= 100;
SELECT as_served FROM verdict WHERE NOT seen;
ROLLBACK;

-- A table of distinct pairs cannot tell old from new, and evaluate says so.
BEGIN;
INSERT INTO orders TABLE later EXCEPT TABLE orders;
SELECT near_chance FROM verdict WHERE NOT seen;
ROLLBACK;

-- With times, a pair that the model learnt from after the test's row is no hit either.
SET client_min_messages = warning;
SELECT users FROM recsys.train($$SELECT *, date '2024-02-01' AS occurred_at FROM orders$$, 'timed', 'ease');
SELECT value < 0.05 AS near_chance
FROM recsys.evaluate($$SELECT *, date '2024-01-01' AS occurred_at FROM later$$, 'timed')
WHERE metric = 'ndcg';

-- A test may have weights where the history has none.
TRUNCATE orders;
INSERT INTO orders SELECT DISTINCT user_id, item_id FROM earlier;
SELECT version FROM recsys.retrain('m');
INSERT INTO orders TABLE later EXCEPT TABLE orders;
SELECT (SELECT value FROM recsys.evaluate('SELECT *, 0.5 AS weight FROM later', 'm') WHERE metric = 'ndcg') =
       (SELECT value FROM recsys.evaluate('later', 'm') WHERE metric = 'ndcg') AS same;
