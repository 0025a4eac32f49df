-- The next item: order, recommend_next, the second stage, and measuring step by step.
SET client_min_messages = warning;
CREATE FUNCTION chance(VARIADIC seeds int[]) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN ('x' || left(md5(seeds::text), 6))::bit(24)::int / 2.0 ^ 24;

/*
 * 1,500 visits of six steps round a ring of 200 items.  Each step goes one item
 * forwards, but a fifth of the steps look at an arbitrary item in its place.
 */
CREATE TABLE views AS
SELECT visit AS user_id, step,
       CASE WHEN chance(visit, step) < 0.2 THEN floor(200 * chance(step, visit, 0))::int
            ELSE (floor(200 * chance(visit))::int + step) % 200 END AS item_id,
       timestamptz '2024-01-01 UTC' + visit * interval '1 h' + step * interval '1 min' AS occurred_at
FROM generate_series(1, 1500) visit, generate_series(1, 6) step;
CREATE INDEX ON views (user_id);
CREATE VIEW earlier AS SELECT user_id, item_id, occurred_at FROM views WHERE user_id <= 1400;
CREATE VIEW later AS SELECT user_id, item_id, occurred_at FROM views WHERE user_id BETWEEN 1401 AND 1500;

-- Users who are soon gone are visits.
SELECT settings ->> 'horizon' AS horizon, settings -> 'rerank' AS rerank, metrics -> 'reranked' AS reranked,
       metrics ->> 'split' AS split, metrics ->> 'chosen' LIKE '% + order' AS has_order,
       (metrics ->> 'ndcg')::float8 > 0.6 AS finds_the_next,
       (metrics ->> 'short_ndcg')::float8 > 10 * (metrics ->> 'popularity_short_ndcg')::float8 AS from_few_steps
FROM recsys.train('earlier', 'shop', history => 'SELECT user_id, item_id, occurred_at FROM views');

-- What follows is listed, and not what came before; the last step counts most.
SELECT visit, (SELECT item_id FROM shop.recommend_next(visit, 1))
FROM (VALUES ('{50}'::bigint[]), ('{48, 49, 50}'), ('{10, 11, 120, 121}'), ('{120, 121, 10, 11}')) v (visit);

-- A step aside does not lose the way.
SELECT item_id FROM shop.recommend_next('{47, 48, 49, 50, 170}', 1);

-- A click made a moment ago counts, and is named as the reason.
INSERT INTO views VALUES (9000, 1, 30, now()), (9000, 2, 31, now() + interval '1 s');
SELECT item_id, basis FROM shop.recommend(9000, 1);
SELECT kind, because FROM shop.explain_score(9000, 32) LIMIT 1;
SELECT item_id FROM shop.recommend_next('{32, 33}', 1, user_id => 9000);

-- A score is in proportion to the chance of a hit, which is 0.8 here.
SELECT max(score) / sum(score) BETWEEN 0.65 AND 0.95 AS is_a_chance FROM shop.recommend(9000, 100);

-- Past the 100 candidates, scores stay positive and fall, and pages still fit together.
CREATE TABLE whole AS SELECT * FROM shop.recommend(9000, 999);
SELECT count(*), min(score) > 0 AS positive,
       array_agg(score ORDER BY rank) = array_agg(score ORDER BY score DESC) AS falling,
       bool_and(rank > 100 OR score = shop.predict(9000, item_id)) AS candidates_equal_predict
FROM whole;
SELECT p.* FROM generate_series(0, 196, 7) s, shop.recommend(9000, 7, skip => s) p EXCEPT TABLE whole;

-- An item that among names is scored as predict scores it, however deep it lay.
SELECT count(*), bool_and(score = shop.predict(9000, item_id)) AS equal_predict
FROM shop.recommend(9000, 20, ARRAY(SELECT item_id FROM whole WHERE rank > 180));

-- evaluate asks for each step of a held-out visit, as this query does.
CREATE VIEW steps AS
SELECT *, array_agg(item_id) OVER (PARTITION BY user_id ORDER BY occurred_at
                                   ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before
FROM later;
SELECT metric, round(value::numeric, 9) = round(expected::numeric, 9) AS as_by_hand
FROM recsys.evaluate('later', 'shop', 5, '{"include_seen": true}')
JOIN (SELECT unnest('{hit_rate, mrr, steps, users}'::text[]),
             unnest(ARRAY[avg((rank IS NOT NULL)::int), avg(coalesce(1.0 / rank, 0)), count(*), count(DISTINCT user_id)])
      FROM steps s LEFT JOIN LATERAL shop.recommend_next(before, 5, include_seen => true) r ON r.item_id = s.item_id
      WHERE before IS NOT NULL) e (metric, expected) USING (metric);

-- Judged as a whole, no held-out visit has a history.
SELECT metric, value FROM recsys.evaluate('later', 'shop', options => '{"horizon": "later"}')
WHERE metric IN ('users', 'steps');

SELECT algorithm, split, ndcg > 0.6 AS finds_the_next
FROM recsys.compare('earlier', ARRAY['auto', 'item_knn']);
SELECT algorithm, split, users, ndcg > 0.6 AS finds_the_next
FROM recsys.compare('earlier', ARRAY['item_knn'], split => 'leave_one_out', options => '{"horizon": "next"}');

-- retrain learns the second stage again, from the rows as they are now.
UPDATE views SET item_id = 199 - item_id;
SELECT metrics -> 'reranked' AS reranked FROM recsys.retrain('shop', force => true);
SELECT item_id FROM shop.recommend_next('{53, 52, 51, 50, 170}', 1);

-- A weight of the formula is the user's own wish, which no second stage overrules unless asked.
SELECT settings -> 'rerank' AS rerank, metrics ? 'reranked' AS reranked
FROM recsys.retrain('shop', options => '{"popularity_weight": 1}');
SELECT settings -> 'rerank' AS rerank FROM recsys.retrain('shop', options => '{"rerank": true}');
SELECT settings -> 'rerank' AS rerank, (SELECT count(*) FROM jsonb_object_keys(metrics) k WHERE k = 'reranked')
FROM recsys.train('earlier', 'plain', options => '{"rerank": false}');
SELECT item_id FROM plain.recommend_next('{52, 51}', 1);

-- Taken back, it leaves the choice to auto again.  So does a horizon.
SELECT settings ->> 'horizon' AS horizon, settings -> 'rerank' AS rerank
FROM unnest('{"{\"horizon\": \"later\", \"rerank\": false}", "{\"horizon\": null}",
              "{\"popularity_weight\": null, \"rerank\": null}"}'::jsonb[]) changes,
     recsys.retrain('shop', force => true, options => changes);

-- A crawler does not outvote the visitors, nor does a load without times end the order.
INSERT INTO views SELECT -1, step, step * 37 % 200, timestamptz '2024-02-28 08:00 UTC' - step * interval '1 s'
FROM generate_series(1, 600) step;
SELECT metrics -> 'reranked' AS reranked, (metrics ->> 'ndcg')::float8 > 0.55 AS finds_the_next
FROM recsys.retrain('shop');
DELETE FROM views WHERE user_id = -1;
BEGIN;
UPDATE views SET occurred_at = NULL;
SELECT settings ->> 'horizon' AS horizon FROM recsys.retrain('shop', force => true);
ROLLBACK;

-- Without order, a visit still leads the list of a user who has a long history elsewhere.
INSERT INTO views SELECT 9001, i, i, '2024-02-01' FROM generate_series(0, 80, 2) i;
SELECT algorithm, (SELECT count(*) FROM recsys.recommend_next(model, ARRAY[150], 4, user_id => 9001)
                   WHERE item_id::int BETWEEN 145 AND 155) >= 2 AS follows_the_visit
FROM unnest('{auto, als, ease}'::text[]) algorithm,
     LATERAL (SELECT recsys.fit(user_id, item_id, jsonb_build_object('algorithm', algorithm)) AS model
              FROM views) f;

-- Models as values, of any ranker.
CREATE TABLE fitted AS
SELECT recsys.fit(user_id, item_id, occurred_at) AS auto,
       recsys.fit(user_id, item_id, occurred_at, '{"algorithm": "ease", "horizon": "next"}'::jsonb) AS ease
FROM earlier;
SELECT (SELECT item_id FROM recsys.recommend_next(auto, ARRAY[52, 51], 1)) AS auto,
       (SELECT item_id FROM recsys.recommend_next(ease, '{52, 51}'::text[], 1)) AS ease,
       (SELECT count(*) FROM recsys.recommend_next(auto, ARRAY[52], 999, user_id => 1)
        WHERE item_id::int IN (SELECT item_id FROM earlier WHERE user_id = 1)) AS had_before
FROM fitted;

-- Customers who return, and orders as users, aim at all that comes later.
SELECT settings ->> 'horizon' AS horizon
FROM unnest(ARRAY['user_id % 50 AS user_id, occurred_at', $$user_id, date_trunc('hour', occurred_at) AS occurred_at$$]) c,
     recsys.train(format('SELECT item_id, %s FROM views WHERE user_id <= 300', c), 'other',
                  replace => true, force => true);

\set VERBOSITY terse
SELECT recsys.train('SELECT user_id, item_id FROM views', 'bad', options => '{"horizon": "next"}');
SELECT recsys.train('earlier', 'bad', options => '{"horizon": "soon"}');
SELECT recsys.train('earlier', 'bad', 'ease', options => '{"rerank": true}');
SELECT recsys.evaluate('SELECT user_id, item_id FROM later', 'shop', options => '{"horizon": "next"}');
SELECT shop.recommend_next('{1}', event_types => '{view}');
SELECT shop.recommend_next(array_fill(1, '{100001}'));

-- A second stage that is not there is no secret.
SET client_min_messages = notice;
SELECT settings -> 'rerank' AS rerank
FROM recsys.train('SELECT * FROM earlier WHERE user_id = 1', 'tiny', options => '{"rerank": true}');
