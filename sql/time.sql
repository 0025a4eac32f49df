-- Recency, trends and repeat habits.
SET client_min_messages = warning;

-- Three users took item 1 twenty days before two took item 2.
CREATE TABLE visits (user_id, item_id, occurred_at) AS
VALUES (1, 1, date '2024-03-01'), (2, 1, '2024-03-01'), (3, 1, '2024-03-01'),
       (4, 2, '2024-03-21'), (5, 2, '2024-03-21');

-- After two half-lives item 1 counts 3/4, against 2.
SELECT users FROM recsys.train('visits', 'decayed', 'popular', options => '{"popularity_half_life": 10}');
SELECT item_id, score::numeric(4, 3) FROM decayed.recommend(NULL);

-- Without decay the counts are 3 and 2.
SELECT users FROM recsys.train('visits', 'counted', 'popular', options => '{"popularity_half_life": 0}');
SELECT item_id, score::numeric(4, 3) FROM counted.recommend(NULL);

-- The default follows the data: a sixth of its 20 days, so 3 * 2 ^ (-20/3) against 2.
SELECT settings -> 'popularity_half_life' AS days FROM recsys.train('visits', 'trending', 'popular');
SELECT item_id, score::numeric(4, 3) FROM trending.recommend(NULL);

-- A date far in the future does not age everything else, and counts for next to nothing.
INSERT INTO visits VALUES (6, 3, '2999-01-01');
SELECT version FROM recsys.retrain('decayed');
SELECT item_id, score::numeric(4, 3) FROM decayed.recommend(NULL);

-- Item 1 goes with 11, and 2 with 12.  User 9 took 1 ten days before 2.
CREATE TABLE pairs (user_id, item_id, occurred_at) AS
VALUES (1, 1, date '2024-03-01'), (1, 11, '2024-03-01'), (2, 2, '2024-03-11'), (2, 12, '2024-03-11'),
       (9, 1, '2024-03-01'), (9, 2, '2024-03-11');
CREATE FUNCTION older_over_newer(options jsonb) RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN
    PERFORM recsys.train('pairs', 'recent', 'item_knn', options => options || '{"min_users": 1}',
                         replace => true);
    RETURN (recent.predict(9, 11) / recent.predict(9, 12))::numeric(4, 3);
END $$;

-- No decay: 1.  One half-life: 1/2.  With a floor of 0.2: 0.2 + 0.8 / 2.
-- Trend: of six pairs 4.5 are recent, so (1/2 + 1) / (3/4 + 1) against (1 + 1) / (3/4 + 1).
SELECT options, older_over_newer(options)
FROM unnest(ARRAY['{}', '{"half_life": 10, "decay_floor": 0}', '{"half_life": 10, "decay_floor": 0.2}',
                  '{"trend": 1, "trend_half_life": 10}']::jsonb[]) options;

CREATE FUNCTION chance(VARIADIC seeds int[]) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN ('x' || left(md5(seeds::text), 4))::bit(16)::int / 65536.0;

-- A shop whose range moves on: in week w it sells items from 3 w up, in four departments.
-- Each customer keeps to a department, and on most visits also buys a staple of their own.
CREATE TABLE sales AS
WITH visits AS (
    SELECT u, w, date '2024-01-01' + 7 * w AS day
    FROM generate_series(1, 300) u, generate_series(0, 29) w WHERE chance(u, w) < 0.3)
SELECT u AS user_id, u % 4 * 1000 + 3 * w + i AS item_id, day AS occurred_at
FROM visits, generate_series(0, 19) i WHERE chance(u, w, i) < 0.2
UNION ALL
SELECT u, 9000 + u % 97, day FROM visits WHERE chance(u, w, -1) < 0.8;

SELECT metrics ->> 'split' AS split, metrics -> 'beats_popularity' AS wins,
       (settings ->> 'trend')::float8 > 0 AS follows_trends,
       (settings ->> 'repeat_weight')::float8 > 0 AS follows_habits
FROM recsys.train('sales', 'shop');
SELECT avg((item_id % 1000 >= 75 AND item_id / 1000 = user_id % 4)::int) > 0.9 AS current_and_in_department
FROM shop.recommend_all(3);
SELECT count(*) > 250 AS staples_come_back
FROM shop.recommend_all(5, include_seen => true) WHERE item_id = 9000 + user_id % 97;

-- Where everyone comes once, the latest rows hold no returning users, and time is not used.
SELECT metrics ->> 'split' AS split, settings ?| '{trend, half_life}' AS uses_time
FROM recsys.train($$SELECT user_id, item_id, date '2024-01-01' + user_id AS occurred_at FROM sales$$, 'once');
