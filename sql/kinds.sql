-- Kinds of event: all of them teach, and only the targets are hits, or already had.
\set SHOW_CONTEXT never
SET client_min_messages = warning;

-- User u views items u to u + 3, puts the first two in the cart, and buys the first, modulo 20.
CREATE TYPE action AS ENUM ('view', 'cart', 'buy', 'share');
CREATE TABLE activity AS
SELECT user_id, (user_id + step) % 20 AS item_id, event_type,
       timestamp '2024-01-01' + user_id * interval '1 day' + minute * interval '1 min' AS occurred_at
FROM generate_series(0, 59) user_id,
     (VALUES (3, 'view'::action, 0), (2, 'view', 1), (1, 'view', 2), (0, 'view', 3),
             (1, 'cart', 4), (0, 'cart', 5), (0, 'buy', 6)) v (step, event_type, minute);
CREATE INDEX ON activity (user_id);
CREATE VIEW untimed AS SELECT user_id, item_id, event_type FROM activity;

CREATE FUNCTION left_out(list text) RETURNS int[] LANGUAGE plpgsql AS $$
DECLARE
    items int[];
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT generate_series(0, 19) EXCEPT SELECT item_id FROM %s ORDER BY 1)',
                   list) INTO items;
    RETURN items;
END $$;
CREATE FUNCTION bytes(model text, OUT digest text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT md5(bytes) FROM %I.recsys_model WHERE part = 1 ORDER BY version DESC', model)
    INTO digest;
END $$;

SELECT model, interactions, settings -> 'target' AS target
FROM (VALUES ('timed', 'activity', '{"target": "buy"}'::jsonb),
             ('shop', 'untimed', '{"target": "buy"}'),
             ('stored', 'untimed', '{"target": "buy", "history": "stored"}'),
             ('wide', 'untimed', '{"target": ["cart", "buy"]}'),
             ('every', 'untimed', '{}')) v (name, source, options),
     recsys.train(source, name, 'item_knn', options => options);

SELECT jsonb_object_keys(metrics -> 'event_weights') AS weighed FROM shop.recsys_versions;

-- What a list leaves out as seen.
SELECT list, left_out(list)
FROM unnest(ARRAY['timed.recommend(5, 99)', 'shop.recommend(5, 99)', 'stored.recommend(5, 99)',
    'wide.recommend(5, 99)', 'every.recommend(5, 99)',
    'shop.recommend_all(99) WHERE user_id = 5',
    $$shop.recommend_for_items('{1, 2}', 99)$$,
    $$shop.recommend_next('{1, 2}', 99)$$,
    $$timed.recommend_next('{1, 2, 3, 4}', 99, 5, '{buy, cart, share, NULL}')$$]) list;
SELECT count(*), bool_or(user_id % 20 = 5) AS buyers FROM shop.audience(5);

-- Lookups, a pass and a stored history agree.  A kind that training never saw is ignored.
CREATE TABLE before AS SELECT * FROM shop.recommend_all(99);
INSERT INTO activity VALUES (5, 15, 'share', now()), (5, 16, NULL, now());
SELECT (SELECT count(*) FROM before) AS listed,
       (SELECT count(*) FROM (TABLE before EXCEPT SELECT * FROM shop.recommend_all(99)) d) AS by_pass,
       (SELECT count(*) FROM (TABLE before EXCEPT SELECT * FROM stored.recommend_all(99)) d) AS stored,
       (SELECT count(*) FROM (SELECT 5, * FROM shop.recommend(5, 99) EXCEPT TABLE before) d) AS by_lookup;
SELECT (SELECT array_agg(r) FROM shop.recommend_next('{1, 2, 3}', event_types => '{view, share, view}') r) =
       (SELECT array_agg(r) FROM shop.recommend_next('{1, 3}') r) AS views_by_default;
DELETE FROM activity WHERE user_id = 5 AND item_id > 14;

-- Neither the column's type nor the order of the rows leaves a trace.  A NULL kind skips its row.
CREATE DOMAIN padded AS char(8);
SELECT skipped, bytes(model) = bytes('shop') AS same
FROM unnest(ARRAY['SELECT user_id, item_id, event_type::text FROM activity ORDER BY 3 DESC, 2',
                  'SELECT user_id, item_id, event_type::text::padded FROM activity',
                  'TABLE untimed UNION ALL VALUES (77, 77, NULL::action)']) source,
     recsys.train(source, 'other', 'item_knn', options => '{"target": "buy"}', replace => true);

-- A return was had.  A cart that was emptied was not.
SELECT FROM recsys.train($$SELECT *, 1 AS weight FROM untimed UNION ALL
    VALUES (0, 10, 'buy'::action, 1), (0, 10, 'buy', -1), (0, 11, 'cart', 1), (0, 11, 'cart', -1)$$,
    'returns', 'item_knn', options => '{"target": "buy"}');
SELECT left_out('returns.recommend(0, 99)'), left_out('returns.recommend_all(99) WHERE user_id = 0');

/*
 * User 0 buys what is in the cart, user 1 only looks, and user 2 buys again.  So two rows count,
 * and one user is judged, whose list of all items has the hit.
 */
RESET client_min_messages;
CREATE TABLE later (user_id, item_id, event_type, occurred_at) AS
VALUES (0, 1, 'buy'::action, timestamp '2024-06-01'), (0, 9, 'view', '2024-06-01'),
       (1, 9, 'view', '2024-06-01'), (2, 2, 'buy', '2024-06-01');
CREATE FUNCTION measured(test text, model text, options jsonb = '{}') RETURNS jsonb
RETURN (SELECT jsonb_object_agg(metric, value) FROM recsys.evaluate(test, model, 20, options)
        WHERE metric IN ('users', 'steps', 'rows', 'recall'));
SELECT measured('later', 'timed');
SELECT measured('later', 'timed', '{"horizon": "next"}');
SELECT measured('later', 'timed', '{"horizon": "next", "include_seen": true}');
SELECT measured('SELECT 0 AS user_id, 1 AS item_id', 'shop');

-- The test's own rows leave the history, and the cart stays there.
BEGIN;
INSERT INTO activity TABLE later;
SELECT measured('later', 'timed');
SELECT measured('later', 'shop');
ROLLBACK;

-- Every purchase is held out once, and can be found although its cart stays in the history.
SELECT split, recall, users
FROM unnest('{leave_one_out, k_fold}'::text[]) name,
     recsys.compare('untimed', '{}', split => name, k => 20, options => '{"target": "buy"}');

-- retrain keeps the target, or changes it.
SELECT settings -> 'target' AS target FROM recsys.retrain('shop');
SELECT settings -> 'target' AS target FROM recsys.retrain('wide', options => '{"target": "buy"}');
SELECT left_out('wide.recommend(5, 99)');
SELECT settings -> 'target' AS target FROM recsys.retrain('wide', options => '{"target": null}');
SELECT left_out('wide.recommend(5, 99)');

-- Purchases are lost, while views flow on.
BEGIN;
DELETE FROM activity WHERE event_type = 'buy' AND user_id >= 20;
SAVEPOINT lost;
SELECT version FROM recsys.retrain('shop');
ROLLBACK TO lost;
SELECT version FROM recsys.retrain('shop', force => true);
ROLLBACK;

-- A model without kinds ignores the column until it is retrained, and one with kinds needs it.
SET client_min_messages = warning;
CREATE VIEW pairs AS SELECT user_id, item_id FROM activity;
SELECT version FROM recsys.train('pairs', 'plain', 'item_knn');
SELECT recsys.attach('plain', 'untimed');
INSERT INTO activity VALUES (5, 16, NULL, now());
SELECT left_out('plain.recommend(5, 99)');
SELECT * FROM plain.recommend_next('{1}', event_types => '{buy}');
SELECT version, skipped FROM recsys.retrain('plain');
SELECT left_out('plain.recommend(5, 99)');
SELECT recsys.attach('plain', 'pairs');
SELECT recsys.attach('plain', history => 'pairs');
SELECT recsys.rollback('plain'), recsys.attach('plain', 'pairs');
SELECT recsys.rollback('plain', 2);
SELECT FROM recsys.train('untimed', 'bad', history => 'pairs');

-- Bad input.
RESET client_min_messages;
SELECT FROM recsys.train('untimed', 'bad', options => '{"target": "Buy"}');
SELECT FROM recsys.train('untimed', 'bad', options => '{"target": ["buy", "order"]}');
SELECT FROM recsys.train('untimed', 'bad', options => '{"target": []}');
SELECT FROM recsys.train('untimed', 'bad', options => '{"target": ["buy", 1]}');
SELECT FROM recsys.train('pairs', 'bad', options => '{"target": "buy"}');
SELECT FROM recsys.train('SELECT *, 5 AS rating FROM untimed', 'bad', options => '{"target": "buy"}');
SELECT FROM recsys.train('SELECT *, NULL AS event_type FROM pairs', 'bad');
SELECT FROM recsys.train('SELECT *, 1 AS event_type FROM pairs', 'bad');
SELECT FROM recsys.train($$SELECT *, repeat('x', 9000) AS event_type FROM pairs$$, 'bad');
SELECT FROM recsys.train('SELECT *, (user_id % 33)::text AS event_type FROM pairs', 'bad');
SELECT count(*) FROM recsys.compare('SELECT *, (user_id % 32)::text AS event_type FROM pairs', '{ease}');
SELECT FROM recsys.compare('untimed', ARRAY['ease {"target": "buy"}']);
SELECT recsys.fit(user_id, item_id, '{"target": "buy"}') FROM pairs;
SELECT FROM shop.recommend_next('{1, 2}', event_types => '{buy}');
