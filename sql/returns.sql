-- An item that was bought and returned teaches no taste, and is not recommended again.
\set ECHO none
\i test/algorithms.sql

-- 60 users in three tastes.  Everybody but users 1 to 3 has item 1, so it leads every list.
CREATE TABLE kept AS
SELECT user_id, item_id, 2 AS weight, date '2024-01-01' + user_id AS occurred_at
FROM generate_series(1, 60) user_id, generate_series(1, 30) item_id
WHERE CASE item_id WHEN 1 THEN user_id > 3 ELSE user_id % 3 = item_id % 3 AND noise(user_id, item_id) < 0.6 END;

/*
 * User 1 returned item 1 in two parts, user 2 kept half of it, and user 99 has
 * nothing but its return.  Nobody kept item 77.  User 3's row weighs nothing.
 */
CREATE TABLE orders AS TABLE kept;
INSERT INTO kept VALUES (2, 1, 2, '2024-01-05'), (2, 1, -1, '2024-01-06');
INSERT INTO orders VALUES (1, 1, 2, '2024-01-05'), (1, 1, -1, '2024-01-06'), (1, 1, -1, '2025-01-07'),
    (2, 1, 2, '2024-01-05'), (2, 1, -1, '2024-01-06'), (3, 1, 0, '2024-01-05'),
    (99, 1, 1, '2024-01-05'), (99, 1, -1, '2024-01-06'), (5, 77, 1, '2024-01-05'), (5, 77, -1, '2024-01-06');
CREATE INDEX ON orders (user_id);
CREATE TABLE catalog AS SELECT item_id, 'taste' || item_id % 3 AS title FROM generate_series(1, 30) item_id;

CREATE TABLE rules (rule text, claim text);
INSERT INTO rules VALUES
('recommend leaves it out', $$
    SELECT array_agg(u ORDER BY u) = '{3}' FROM unnest('{1, 2, 3, 99}'::int[]) u, recommend(u, 99) WHERE item_id = 1 $$),
('so does recommend_all, for all users or for some', $$
    SELECT ARRAY(SELECT user_id FROM recommend_all(99) WHERE item_id = 1) = '{3}' AND
        ARRAY(SELECT user_id FROM recommend_all(99, '{1, 3, 99}') WHERE item_id = 1) = '{3}' $$),
('and a basket', $$
    SELECT count(*) = 28 AND min(item_id) = 3 FROM recommend_for_items('{1, 1, 2}', 99, '{1, -1, 1}') $$),
('its audience is without them', $$ SELECT array_agg(user_id) = '{3}' FROM audience(1) $$),
('include_seen admits it', $$ SELECT count(*) = 30 FROM recommend(1, 99, include_seen => true) $$),
('every score is that of a model that never saw it', $$
    SELECT count(*) = 60 * 30 AND bool_and(a.score = b.score)
    FROM recommend_all(99, include_seen => true) a
    JOIN plain.recommend_all(99, include_seen => true) b USING (user_id, item_id) $$),
('with times, evaluate does not count it among the answers', $$
    SELECT value = 1 OR NOT (SELECT settings ? 'popularity_half_life' FROM recsys.models WHERE model = 'model')
    FROM recsys.evaluate(
        'SELECT user_id, 1 AS item_id, 1 AS weight, date ''2025-06-01'' AS occurred_at FROM unnest(''{1, 3}''::int[]) user_id',
        'model') WHERE metric = 'users' $$);

CREATE FUNCTION broken_rules(algorithm text, history text, times text) RETURNS text LANGUAGE plpgsql
SET search_path = model, public AS $$
DECLARE
    source text := format('SELECT user_id, item_id, weight%s FROM %%s', times);
    options jsonb := jsonb_build_object('history', history);
BEGIN
    PERFORM recsys.train(format(source, 'orders'), 'model', algorithm, 'catalog', options => options, replace => true);
    PERFORM recsys.train(format(source, 'kept'), 'plain', algorithm, 'catalog', options => options, replace => true);
    RETURN (SELECT string_agg(rule || ': ' || fault, E'\n') FROM rules, fault(NULL, claim));
END $$;

SET client_min_messages = error;
SELECT rule FROM rules;
SELECT algorithm, count(*) AS models, string_agg(broken_rules(algorithm, history, times), E'\n') AS broken
FROM trainings, unnest('{live, stored}'::text[]) history, unnest(ARRAY['', ', occurred_at']) times
WHERE feedback = 'events' GROUP BY algorithm ORDER BY algorithm COLLATE "C";

\set ECHO all
-- A model as a value remembers returns too: of users 1, 2, 3 and 99, only 3 gets item 1.
SELECT algorithm, array_agg(u ORDER BY u) AS users
FROM unnest('{als, auto, user_knn}'::text[]) algorithm,
    LATERAL (SELECT recsys.fit(user_id, item_id, weight,
                               jsonb_build_object('feedback', 'events', 'algorithm', algorithm)) AS model
             FROM orders) m,
    unnest('{1, 2, 3, 99}'::int[]) u, recsys.recommend(model, u, 99)
WHERE item_id = '1' GROUP BY algorithm ORDER BY algorithm;

-- So does the history of an item that the catalogue gained after training.
SELECT version FROM recsys.train('orders', 'shop', 'item_knn', 'catalog');
INSERT INTO catalog VALUES (77, 'taste2');
SELECT u, EXISTS (SELECT FROM shop.recommend(u, 99) WHERE item_id = 77) AS alone,
    EXISTS (SELECT FROM shop.recommend_all(99) WHERE (user_id, item_id) = (u, 77)) AS in_bulk,
    EXISTS (SELECT FROM shop.audience(77) WHERE user_id = u) AS in_audience
FROM unnest('{5, 8}'::int[]) u;
