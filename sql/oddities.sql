-- Data as people keep it: sentinel dates, returns, odd scales and mixed types.
\set ECHO none
\i test/algorithms.sql

-- Three groups of users, each of which prefers its own third of the items.
CREATE TABLE visits AS
SELECT u AS user_id, i AS item_id,
    1 + (noise(i, -u) < 0.5)::int + 3 * (u % 3 = i % 3)::int AS stars,
    date '2024-01-01' + (300 * noise(-u, i))::int AS day
FROM generate_series(1, 420) u, generate_series(1, 30) i
WHERE noise(u, i) < CASE WHEN u % 3 = i % 3 THEN 0.65 ELSE 0.12 END;
CREATE INDEX ON visits (user_id);

CREATE VIEW few_visits AS SELECT * FROM visits WHERE user_id <= 45;

CREATE TABLE catalog AS
SELECT i AS item_id, (ARRAY['red apple', 'steel hammer', 'wool sock'])[i % 3 + 1] AS title
FROM generate_series(1, 30) i;

-- The statements that make the view "log" from a query, and train on it.
CREATE FUNCTION training(query text, algorithm text DEFAULT 'auto', options jsonb DEFAULT '{}') RETURNS text
RETURN format('CREATE VIEW log AS %s; SELECT recsys.train(''log'', algorithm => %L, items => %L, options => %L)',
    query, algorithm, CASE WHEN algorithm LIKE 'content%' THEN 'catalog' END, options);

CREATE TABLE claims (position serial, name text, setup text, claim text);

INSERT INTO claims (name, setup, claim)
SELECT 'a model of sentinel dates retrains to the same lists',
    training($$
        SELECT user_id, item_id, CASE user_id % 5 WHEN 0 THEN 'infinity' WHEN 1 THEN NULL
            WHEN 2 THEN '9999-12-31' ELSE day END AS occurred_at
        FROM visits $$, algorithm) ||
    $$; CREATE TABLE lists AS SELECT * FROM recommend_all(3); SELECT recsys.retrain() $$,
    $$ SELECT count(*) = 420 * 3 FROM (TABLE lists INTERSECT SELECT * FROM recommend_all(3)) same $$
FROM unnest('{auto, popular}'::text[]) algorithm;

INSERT INTO claims (name, setup, claim)
SELECT 'a later purchase that is returned changes no score, alone or in bulk',
    format('CREATE TABLE orders AS SELECT user_id, item_id, stars AS weight, day AS occurred_at FROM few_visits; %s',
        training('TABLE orders', algorithm, '{"half_life": 30}')) || $$;
    CREATE TABLE lists AS SELECT * FROM recommend(1, 4);
    INSERT INTO orders SELECT 1, item_id, weight, '2025-01-01'
    FROM lists, unnest('{2, -2}'::int[]) weight WHERE rank = 1 $$, $$
    SELECT count(*) = 3 AND bool_and(near(alone.score, lists.score) AND near(bulk.score, lists.score))
    FROM lists JOIN recommend(1, 3) alone ON (alone.rank, alone.item_id) = (lists.rank - 1, lists.item_id)
        JOIN recommend_all(3, '{1}') bulk ON (bulk.rank, bulk.item_id) = (alone.rank, alone.item_id) $$
FROM trainings WHERE feedback = 'events' AND algorithm NOT IN ('popular', 'user_knn');

INSERT INTO claims (name, setup, claim)
SELECT 'this week''s seller leads one that sold three times as well a year ago',
    training(format($$
        SELECT u AS user_id, CASE WHEN u %% 4 = 0 THEN 2 ELSE 1 END AS item_id,
            date '2024-01-01' - u %% 5 - 365 * (u %% 4 > 0)::int AS occurred_at
        FROM generate_series(1, %s) u $$, buyers), algorithm),
    $$ SELECT item_id = 2 FROM recommend(NULL, 1) $$
FROM unnest('{auto, popular}'::text[]) algorithm, unnest('{40, 400, 2000}'::int[]) buyers;

INSERT INTO claims (name, setup, claim)
SELECT 'predictions stay within a scale whose ends are not exact in binary',
    training(format('SELECT user_id, item_id, stars * %s AS rating FROM few_visits', step), algorithm), $$
    SELECT bool_and(predict(u, i) BETWEEN (SELECT min(rating) FROM log) AND (SELECT max(rating) FROM log))
    FROM generate_series(1, 45) u, generate_series(1, 30) i $$
FROM trainings, unnest('{0.01, 0.94}'::numeric[]) step WHERE feedback = 'ratings';

INSERT INTO claims (name, setup, claim)
SELECT 'on a minute scale, a short list is the start of a long one',
    training('SELECT user_id, item_id, stars * 1e-30 AS rating FROM few_visits', algorithm), $$
    SELECT count(*) = 45 * 3
    FROM recommend_all(3) JOIN recommend_all(30) whole USING (user_id, rank, item_id) $$
FROM trainings WHERE feedback = 'ratings';

INSERT INTO claims (name, setup, claim)
SELECT 'times that do not vary can be trained on and compared',
    training(format('SELECT user_id, item_id, %L::date AS occurred_at FROM visits', day)), $$
    SELECT max(ndcg) FILTER (WHERE algorithm = 'ease') > max(ndcg) FILTER (WHERE algorithm = 'popular')
    FROM recsys.compare('log', '{ease}') $$
FROM unnest('{2024-01-01, NULL}'::date[]) day;

INSERT INTO claims (name, setup, claim)
SELECT 'a catalogue may keep its ids in another string type',
    format($$ SELECT recsys.train('SELECT user_id, item_id::%s FROM few_visits',
        items => 'SELECT item_id::%s, item_id <= 20 AS available FROM catalog') $$, source, items),
    $$ SELECT count(*) = 20 AND bool_and(basis = 'popular') FROM recommend(NULL, 30) $$
FROM (VALUES ('text', 'char(7)'), ('char(7)', 'text'), ('varchar', 'text')) types(source, items);

INSERT INTO claims (name, setup, claim) VALUES
('an omitted "among" means all items, whatever array_nulls was in training',
    'SET LOCAL array_nulls = off;' || training('SELECT user_id, item_id::text FROM few_visits'),
    $$ SELECT count(*) = 10 FROM recommend(1) $$);

\set ECHO all
SELECT name, count(*) AS trials, string_agg(fault, '; ') AS faults
FROM claims, fault(setup, claim)
GROUP BY name ORDER BY min(position);

-- Ratings that single precision would make equal are refused, not learned as one value.
SELECT fault(training('SELECT user_id, item_id, stars + 1e9 AS rating FROM few_visits'), 'SELECT true');
