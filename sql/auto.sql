-- The default algorithm: what it chooses, what it reports, and how retrain repeats it.
SET client_min_messages = warning;

CREATE FUNCTION chance(VARIADIC seeds int[]) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN ('x' || left(md5(seeds::text), 4))::bit(16)::int / 65536.0;

-- Ten groups of users, each with twenty items of its own, of which a user has about half.
CREATE TABLE tastes AS
SELECT u AS user_id, u % 10 * 20 + i AS item_id
FROM generate_series(1, 600) u, generate_series(0, 19) i WHERE chance(u, i) < 0.5;

CREATE TABLE first AS SELECT * FROM recsys.train('tastes');
SELECT algorithm, metrics ->> 'split' AS split, metrics -> 'beats_popularity' AS beats_popularity,
       (metrics ->> 'ndcg')::float8 > 3 * (metrics ->> 'popularity_ndcg')::float8 AS by_far,
       settings ?& '{ease_weight, knn_weight, als_weight}' AS has_shares
FROM first;

CREATE TABLE lists AS SELECT * FROM recommend_all(2);
SELECT count(*), bool_and(item_id / 20 = user_id % 10) AS in_own_group FROM lists;

-- The settings repeat the model without a search, and retrain validates again.
SELECT again.settings = first.settings AS same_settings, again.metrics -> 'beats_popularity' AS wins
FROM recsys.retrain() again, first;
SELECT * FROM recommend_all(2) EXCEPT TABLE lists;

-- What the user sets is kept, and a family with a share of 0 is left out.
SELECT metrics ->> 'chosen' AS chosen, settings -> 'neighbors' AS neighbors,
       settings -> 'popularity_weight' AS popularity_weight
FROM recsys.train('tastes', 'pinned', options =>
    '{"ease_weight": 0, "als_weight": 0, "neighbors": 33, "popularity_weight": 0.07}');

-- A sum that the user dictates.
SELECT metrics ->> 'chosen' AS chosen, metrics -> 'beats_popularity' AS wins
FROM recsys.train('tastes', 'summed', options => '{"ease_weight": 1, "knn_weight": 1, "als_weight": 1}');

-- Where people have no tastes, it says that it does not beat popularity.
CREATE TABLE noise AS
SELECT u AS user_id, i AS item_id
FROM generate_series(1, 800) u, generate_series(1, 60) i WHERE chance(u, i) < 3.0 / (i + 4);
SELECT metrics -> 'beats_popularity' AS beats_popularity,
       (metrics ->> 'ndcg')::float8 > 0.95 * (metrics ->> 'popularity_ndcg')::float8 AS close_to_it
FROM recsys.train('noise', 'noisy');

-- Tiny data get a safe choice, and no figures.
SELECT metrics FROM recsys.train('SELECT * FROM tastes WHERE user_id <= 10', 'tiny');

-- Users love their group's items and hate the next group's.  One obscure item has a perfect record.
CREATE TABLE ratings AS
SELECT *, 4 + item_id % 2 AS rating FROM tastes
UNION ALL SELECT user_id, (item_id + 20) % 200, 1 + item_id % 2 FROM tastes
UNION ALL VALUES (1001, 999, 5), (1002, 999, 5);
SELECT metrics ->> 'chosen' LIKE '% with bayesian_mf' AS has_predictor,
       (metrics ->> 'rmse')::float8 < (metrics ->> 'popularity_rmse')::float8 / 2 AS predicts_well
FROM recsys.train('ratings', 'stars');
SELECT avg((item_id / 20 = user_id % 10)::int) > 0.95 AS recommends_what_is_loved,
       avg(stars.predict(user_id, item_id)) > 4 AS predicts_ratings
FROM stars.recommend_all(2) WHERE user_id <= 600;

-- Other algorithms report figures only when asked.
SELECT algorithm, metrics FROM recsys.train('tastes', 'plain', 'item_knn');
SELECT algorithm, metrics -> 'beats_popularity' AS wins, metrics ? 'chosen' AS chooses
FROM recsys.train('tastes', 'checked', 'item_knn', options => '{"validate": true}');
