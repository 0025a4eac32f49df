-- Retraining, its refusals, retention and rollback.
\set SHOW_CONTEXT never
CREATE TABLE orders (user_id int, item_id int);
CREATE INDEX ON orders (user_id);
INSERT INTO orders VALUES (1, 1), (2, 1);

-- Each version knows one more item, so the length of a list shows which one serves.
CREATE FUNCTION grow() RETURNS bigint LANGUAGE sql AS $$
    INSERT INTO orders SELECT 1, max(item_id) + 1 FROM orders;
    SELECT version FROM recsys.retrain('m');
$$;
SELECT version FROM recsys.train('orders', 'm', 'popular');
CREATE VIEW served AS SELECT count(*) AS items FROM m.recommend(0, 100);
SELECT recsys.rollback('m');

-- The last three versions are kept.
SELECT grow() FROM generate_series(1, 4);
SELECT version, serving, pinned, items FROM m.recsys_versions;
SELECT count(*) AS rows FROM m.recsys_model;
TABLE served;

-- rollback steps back and pins.
SELECT recsys.rollback('m');
TABLE served;
SELECT recsys.rollback('m');
SELECT version, serving, pinned FROM m.recsys_versions;
SELECT recsys.rollback('m');
SELECT recsys.rollback('m', 1);
SELECT recsys.rollback('m', 0);
SELECT recsys.rollback('m', 4);
TABLE served;
SELECT version FROM recsys.retrain('m');
SELECT version FROM recsys.retrain('m', force => true);
SELECT version, serving, pinned FROM m.recsys_versions;

-- An aborted transaction or savepoint leaves no trace, though its version was served.
BEGIN;
SELECT grow();
TABLE served;
SAVEPOINT s;
SELECT grow();
TABLE served;
ROLLBACK TO s;
TABLE served;
ROLLBACK;
TABLE served;

-- A number that an aborted version had is given to other bytes, and those are served.
INSERT INTO orders VALUES (1, 6), (1, 7);
SELECT grow();
TABLE served;

-- Collapsed data is refused with the figures, unless forced.
DELETE FROM orders WHERE item_id > 2;
SELECT version FROM recsys.retrain('m');
\echo :LAST_ERROR_SQLSTATE
TABLE served;
SELECT version FROM recsys.retrain('m', force => true);
BEGIN;
DELETE FROM orders;
SELECT version FROM recsys.retrain('m', force => true);
ROLLBACK;

-- A version from before a change of feedback gets its source back.
SELECT version FROM recsys.train('SELECT *, 5 AS rating FROM orders', 'm', 'popular', replace => true);
SELECT recsys.rollback('m');
TABLE served;

-- Two tastes, which a personal model finds and popularity cannot.
CREATE TABLE plays AS
SELECT u AS user_id, u % 2 * 100 + abs(hashint4(u * 100 + k)) % 20 AS item_id
FROM generate_series(1, 600) u, generate_series(1, 10) k;
CREATE INDEX ON plays (user_id);
SET client_min_messages = warning;

-- On the same rows, retrain repeats the settings and so the bytes, for any algorithm.
CREATE FUNCTION repeats_itself(algorithm text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    first recsys.training := recsys.train('plays', algorithm, algorithm);
    second recsys.training := recsys.retrain(algorithm);
    models bigint;
BEGIN
    EXECUTE format('SELECT count(DISTINCT bytes) FROM %I.recsys_model', algorithm) INTO models;
    RETURN first.settings = second.settings AND models = 1;
END $$;
SELECT algorithm, repeats_itself(algorithm)
FROM unnest('{popular, als, pure_svd, item_knn, user_knn, ease, auto}'::text[]) algorithm;

-- retrain keeps the defaults that were resolved; retune resolves them again.
SELECT version FROM recsys.train('plays', 'tuned', 'als', options => '{"iterations": 3}');
UPDATE tuned.recsys_model SET facts = jsonb_set(facts, '{settings, factors}', '5') WHERE version = 1;
SELECT settings -> 'factors' AS factors FROM recsys.retrain('tuned');
SELECT settings = (SELECT settings FROM recsys.train('plays', 'fresh', 'als',
                                                     options => '{"iterations": 3}')) AS as_at_first
FROM recsys.retrain('tuned', retune => true);

-- A model that beat popularity is not replaced by one that clearly loses to it.
SELECT metrics -> 'beats_popularity' AS wins
FROM recsys.train('plays', 'checked', 'item_knn',
                  options => '{"validate": true, "similarity": "lift", "shrinkage": 0}');
TRUNCATE plays;
INSERT INTO plays
SELECT u, floor(500 ^ (abs(hashint4(u * 100 + k)) % 1000 / 1000.0))
FROM generate_series(1, 600) u, generate_series(1, 15) k;
\set VERBOSITY terse
SELECT version FROM recsys.retrain('checked');
SELECT version, metrics -> 'beats_popularity' AS wins FROM recsys.retrain('checked', force => true);
SELECT version FROM recsys.retrain('checked');
\set VERBOSITY default

-- A model of several chunks is read back whole.
SELECT size > 8 * 1024 * 1024 AS large
FROM recsys.train($$SELECT 1 AS user_id, lpad(g::text, 1000, '0') AS item_id
                    FROM generate_series(1, 10000) g$$, 'large', 'popular');
SELECT max(part) AS chunks FROM large.recsys_model;
SELECT count(*), sum(item_id::int) FROM large.recommend(2, 10000);

-- A table without its rows is an error, and can still be dropped.
DELETE FROM large.recsys_model;
SELECT * FROM large.recommend(2);
SELECT recsys.retrain('large');
SELECT recsys.drop_model('large');
SELECT to_regclass('large.recsys_model') AS model_table, to_regclass('large.recsys_source') AS view;
