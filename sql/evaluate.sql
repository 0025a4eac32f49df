-- evaluate and compare.
SET client_min_messages = warning;

-- Item 1 has four users, item 2 three, item 3 two, and item 4 one.
CREATE TABLE seen (user_id, item_id) AS
VALUES (1, 1), (2, 1), (3, 1), (4, 1), (2, 2), (3, 2), (4, 2), (3, 3), (4, 3), (4, 4);
SELECT users, items FROM recsys.train('seen', 'counts', 'popular');

-- User 1 is shown 2 and 3, and wants 3 and the unknown 9.  User 2 is shown 3 and 4, and wants 3.
-- User 5 has no history.
--   ndcg       (0.6309 / 1.6309 + 1) / 2        recall     (1/2 + 1) / 2
--   map        (1/2 / 2 + 1) / 2                arhr       (1/2 + 1) / 2
--   novelty    (log2(5/4) + 2 log2(5/3) + log2(5/2)) / 4
--   diversity  1 - (2 / sqrt(6) + 1 / sqrt(2)) / 2
CREATE TABLE wanted (user_id, item_id) AS VALUES (1, 3), (1, 9), (2, 3), (5, 1);
CREATE VIEW figures AS
SELECT metric, value::numeric(6, 4), stderr::numeric(6, 4) FROM recsys.evaluate('wanted', 'counts', 2);
CREATE TABLE before AS TABLE figures;
TABLE before;

-- Test rows never count as history, even once they are in its table.
INSERT INTO seen TABLE wanted;
TABLE figures EXCEPT TABLE before;
DELETE FROM seen WHERE (user_id, item_id) IN (TABLE wanted);

-- Testing on rows that the model has learnt draws a warning.  No list would show them.
SELECT value AS users FROM recsys.evaluate('seen', 'counts') WHERE metric = 'users';

-- Stored history gives the same figures.
SELECT users FROM recsys.train('seen', 'stored', 'popular', options => '{"history": "stored"}');
SELECT metric, value::numeric(6, 4), stderr::numeric(6, 4) FROM recsys.evaluate('wanted', 'stored', 2)
EXCEPT TABLE before;

-- User 3 gets a perfect list.  User 4 has every item, so gets none: the recall is 0.5.
SELECT value FROM recsys.evaluate('SELECT * FROM (VALUES (3, 4), (4, 9)) t (user_id, item_id)', 'counts')
WHERE metric = 'recall';

-- Without a user to judge the metrics are undefined, and the counts say why.
SELECT * FROM recsys.evaluate('SELECT 5 AS user_id, 1 AS item_id', 'counts')
WHERE metric IN ('ndcg', 'coverage', 'users', 'cold_users');

-- Every item has one user, so item_knn's scores are all equal.  It does no better than
-- chance or popularity: a list of 10 holds the wanted item for 10 of the 50 users.
CREATE TABLE lonely AS SELECT n AS user_id, n AS item_id FROM generate_series(1, 50) n;
SELECT users FROM recsys.train('lonely', 'equal', 'item_knn');
SELECT value::numeric(3, 2) AS hit_rate
FROM recsys.evaluate('SELECT user_id, 51 - item_id AS item_id FROM lonely', 'equal')
WHERE metric = 'hit_rate';

-- With times, an earlier purchase stays in the history.  Its repeat is relevant only with include_seen.
CREATE TABLE bought (user_id, item_id, occurred_at) AS
VALUES (1, 1, date '2024-01-01'), (2, 1, '2024-01-01'), (2, 2, '2024-01-01');
SELECT users FROM recsys.train('bought', 'shop', 'popular');
INSERT INTO bought VALUES (1, 1, '2024-02-01');
SELECT options, metric, value
FROM unnest(ARRAY['{}', '{"include_seen": true}']::jsonb[]) options,
     recsys.evaluate($$SELECT * FROM bought WHERE occurred_at >= '2024-02-01'$$, 'shop', 1, options)
WHERE metric IN ('recall', 'users', 'cold_users');

-- All ratings are 3, and so is every prediction, also for an unknown user or item.
-- The errors are 2, 1, 0 and 1: RMSE sqrt(6/4), MAE 1.
CREATE TABLE rated AS SELECT *, 3 AS rating FROM seen;
CREATE TABLE rated_later (user_id, item_id, rating) AS VALUES (1, 2, 5), (2, 3, 2), (1, 9, 3), (5, 1, 4);
SELECT users FROM recsys.train('rated', 'stars', 'popular');
SELECT metric, value::numeric(6, 4) FROM recsys.evaluate('rated_later', 'stars')
WHERE metric IN ('rmse', 'mae', 'users', 'cold_users', 'rows', 'cold_rows');

-- The option relevant decides whose ratings count.
SELECT relevant, value AS users
FROM generate_series(2, 6, 2) relevant,
     recsys.evaluate('rated_later', 'stars', options => jsonb_build_object('relevant', relevant))
WHERE metric = 'users';

SELECT * FROM recsys.evaluate('wanted', 'counts', 0);
SELECT * FROM recsys.evaluate(NULL, 'counts');
SELECT * FROM recsys.evaluate('SELECT * FROM wanted WHERE false', 'counts');
SELECT * FROM recsys.evaluate('SELECT user_id, item_id::text FROM wanted', 'counts');
SELECT * FROM recsys.evaluate('wanted', 'counts', options => '{"include_sen": true}');

-- Five groups of users, each with twelve items of its own.  A user has about three quarters of them.
CREATE TABLE tastes AS
SELECT u AS user_id, u % 5 * 12 + i AS item_id
FROM generate_series(1, 200) u, generate_series(1, 12) i
WHERE md5(u || ' ' || i) COLLATE "C" < 'c';

-- Popularity is always among them, and comes last under every split.
SELECT split, algorithm, ndcg > 0.5 AS finds_the_groups, length(bar) > 5 AS long_bar, rmse
FROM unnest(ARRAY['random', 'leave_one_out', 'k_fold']) wanted,
     recsys.compare('tastes', '{item_knn}', split => wanted);

-- Several settings of one algorithm see the same rows, as two with equal settings show.
CREATE TABLE compared AS
SELECT * FROM recsys.compare('tastes', ARRAY['als {"factors": 1}', 'als {"factors": 5}', 'als'],
                             options => '{"factors": 5}');
SELECT algorithm, ndcg = max(ndcg) OVER () AS best FROM compared ORDER BY algorithm COLLATE "C";

-- The default list, and the width of its table in psql.
CREATE TABLE everything AS
SELECT * FROM recsys.compare('SELECT *, item_id % 5 + 1 AS rating FROM tastes');
SELECT algorithm, rmse IS NOT NULL AS has_rmse FROM everything ORDER BY algorithm COLLATE "C";
SELECT sum(width + 3) - 1 <= 110 AS fits
FROM (SELECT greatest(length(key), max(length(value))) AS width
      FROM everything, jsonb_each_text(to_jsonb(everything)) GROUP BY key) widths;

-- Nothing held out reaches training or history.  Each item has a single user, whose own
-- items rank first here, so a held-out pair could be found only if it had leaked.
CREATE TABLE secrets AS
SELECT u AS user_id, u * 100 + i AS item_id, date '2024-01-01' + i AS occurred_at
FROM generate_series(1, 50) u, generate_series(1, 20) i;
SELECT split, max(recall) AS recall
FROM unnest(ARRAY['random', 'leave_one_out', 'k_fold', 'time']) wanted,
     recsys.compare('secrets', '{item_knn, ease, user_knn}', split => wanted, k => 20,
                    options => '{"include_seen": true, "repeat_weight": 1}')
GROUP BY split ORDER BY split COLLATE "C";

-- With times, the default is to split by them.
SELECT algorithm, ndcg, recall, coverage FROM recsys.compare('secrets', '{}')
EXCEPT SELECT algorithm, ndcg, recall, coverage FROM recsys.compare('secrets', '{}', split => 'time');

-- train and compare choose alike: by time only if enough users return.  In sittings, five do.
CREATE VIEW sittings AS
SELECT *, date '2024-01-01' + CASE WHEN user_id <= 5 THEN 200 * (item_id % 2) ELSE user_id END AS occurred_at
FROM tastes;
SELECT source, metrics ->> 'split' AS of_train, (SELECT split FROM recsys.compare(source, '{}')) AS of_compare
FROM unnest('{secrets, sittings}'::text[]) source,
     recsys.train(source, source, 'item_knn', options => '{"validate": true}');

-- The split that is asked for is shown with its users.  Leaving one out keeps all 200.
SELECT split, users FROM recsys.compare('sittings', '{}', split => 'time')
UNION ALL SELECT split, users FROM recsys.compare('tastes', '{}', split => 'leave_one_out');

-- auto searches on a random split too, so it is not its own fallback.
SELECT count(DISTINCT ndcg) = 2 AS searched
FROM recsys.compare($$SELECT u AS user_id, u % 5 * 50 + abs(hashint4(u * 100 + k)) % (3 * k) AS item_id
                      FROM generate_series(1, 400) u, generate_series(1, 15) k$$,
                    ARRAY['auto', 'auto {"ease_weight": 0, "knn_weight": 1, "als_weight": 0}'])
WHERE algorithm <> 'popular';

-- Under the declaration of release 1.0.0, compare gives that one's columns.
CREATE FUNCTION old_compare(text, text[], text, text, bigint, jsonb)
RETURNS TABLE (algorithm text, ndcg numeric, stderr numeric, recall numeric, coverage numeric,
               rmse numeric, seconds numeric, size text, bar text)
LANGUAGE c AS '$libdir/recsys', 'recsys_compare';
SELECT algorithm, bar FROM old_compare('tastes', '{}', NULL, NULL, 10, '{}');

-- Times that are all equal, or all NULL, leave the default split a random one.
SELECT moment, (SELECT ndcg FROM recsys.compare(
           format('SELECT *, %L::date AS occurred_at FROM tastes', moment), '{}'))
       = (SELECT ndcg FROM recsys.compare('tastes', '{}', split => 'random')) AS is_random
FROM unnest('{2020-01-01, NULL}'::text[]) moment;

SELECT * FROM recsys.compare('tastes', '{alz}');
SELECT * FROM recsys.compare('tastes', ARRAY['als factors=3']);
SELECT * FROM recsys.compare('tastes', ARRAY['ease {"factors": 3}']);
SELECT * FROM recsys.compare('tastes', '{bayesian_mf}');
SELECT * FROM recsys.compare('tastes', split => 'time');
SELECT * FROM recsys.compare('tastes', split => 'halves');
SELECT * FROM recsys.compare('tastes', options => '{"folds": 1}');
SELECT * FROM recsys.compare('lonely', split => 'leave_one_out');
