-- Small and odd inputs that every algorithm must serve rightly.
\set ECHO none
\i test/algorithms.sql

CREATE TABLE log (user_id bigint, item_id bigint, weight float8 DEFAULT 1, rating float8 DEFAULT 5,
    liked boolean DEFAULT true);
CREATE INDEX ON log (user_id);

-- For the algorithms that need one.  Items resemble those with the same first user.
CREATE VIEW catalog AS
SELECT item_id, format('item%s user%s', abs(item_id), abs(min(user_id))) AS title,
    ARRAY[min(user_id) % 2]::real[] AS features
FROM log GROUP BY item_id;

CREATE TABLE cases (name text, only_feedback text, rows text, claim text);
INSERT INTO cases VALUES
('an event that is repeated is one pair', 'events', $$
    INSERT INTO log VALUES (1, 1), (1, 1), (1, 2), (2, 3) $$, $$
    SELECT bool_and(coalesce(support, 1) = 1) AND count(*) = 1 FROM similar_items(1) WHERE item_id = 2 $$),
('one huge weight does not take over the lists', 'events', $$
    INSERT INTO log SELECT u, i FROM generate_series(1, 20) u, generate_series(1, 4) i WHERE (u, i) <> (1, 4);
    INSERT INTO log VALUES (2, 9, 5000) $$, $$
    SELECT array_agg(item_id ORDER BY rank) = '{4, 9}' AND bool_and(abs(score) < 'Infinity') FROM recommend(1) $$),
('weights of 0 and below are no likes', 'events', $$
    INSERT INTO log VALUES (1, 1, 1), (1, 2, 1), (2, 1, 1), (2, 3, 1), (3, 2, 0), (3, 3, -3) $$, $$
    SELECT array_agg(item_id ORDER BY rank) = '{1, 2}' AND bool_and(basis = 'popular') FROM recommend(3) $$),
('ids come back exactly', NULL, $$
    INSERT INTO log VALUES (1205640308657491975, 1205640308657491975), (-1, -1), (0, 0), (0, 5) $$, $$
    SELECT ARRAY(SELECT item_id FROM recommend(0) ORDER BY 1) = '{-1, 1205640308657491975}' AND
        ARRAY(SELECT user_id FROM recommend_all(1)) = '{-1, 0, 1205640308657491975}' $$),
('an identity matrix gives finite scores', NULL, $$
    INSERT INTO log SELECT g, g FROM generate_series(1, 10) g $$, $$
    SELECT count(*) = 90 AND bool_and(abs(score) < 'Infinity' AND abs(predict(user_id, item_id)) < 'Infinity')
    FROM recommend_all() $$),
('one row is a model', NULL, $$
    INSERT INTO log VALUES (1, 1) $$, $$
    SELECT ARRAY(SELECT item_id FROM recommend(2)) = '{1}' AND NOT EXISTS (SELECT FROM recommend(1)) AND
        NOT EXISTS (SELECT FROM similar_items(1)) AND abs(predict(1, 1)) < 'Infinity' $$),
('one user is a model', NULL, $$
    INSERT INTO log SELECT 1, generate_series(1, 5) $$, $$
    SELECT count(*) = 4 AND bool_and(abs(score) < 'Infinity') FROM recommend_for_items('{1}') $$),
('one item is a model', NULL, $$
    INSERT INTO log SELECT generate_series(1, 5), 1 $$, $$
    SELECT count(*) = 5 AND bool_and(abs(score) < 'Infinity') FROM recommend_all(include_seen => true) $$),
('equal ratings are predicted as they are', 'ratings', $$
    INSERT INTO log SELECT u, i, 1, 3 FROM generate_series(1, 5) u, generate_series(1, 5) i WHERE u <> i $$, $$
    SELECT predict(1, 1) = 3 AND predict(9, 1) = 3 AND predict(1, 9) = 3 $$),
('a list holds just the items that are left', NULL, $$
    INSERT INTO log SELECT 1, generate_series(1, 4) UNION ALL SELECT 2, generate_series(3, 6) $$, $$
    SELECT array_agg(item_id ORDER BY item_id) = '{5, 6}' FROM recommend(1) $$),
('an item is most like the one it shares users with, and never like itself', 'events', $$
    INSERT INTO log VALUES (1, 1), (1, 3), (3, 1), (3, 3), (2, 2), (4, 2) $$, $$
    SELECT array_agg(item_id ORDER BY rank) = '{3, 2}' OR algorithm = 'popular' AND count(*) = 2
    FROM trained, similar_items(1) GROUP BY algorithm $$),
('popular items fill the list of a basket with two neighbors', 'events', $$
    INSERT INTO log VALUES (1, 1), (1, 2), (1, 3), (2, 1), (2, 2), (2, 3);
    INSERT INTO log SELECT g, g FROM generate_series(4, 20) g $$, $$
    SELECT count(DISTINCT item_id) = 10 AND bool_and(item_id BETWEEN 2 AND 20) AND
        (algorithm NOT IN ('item_knn', 'user_knn', 'ease') OR
         bool_and((basis = 'popular') = (item_id > 3) AND (rank > 2) = (item_id > 3)))
    FROM trained, recommend_for_items('{1}') GROUP BY algorithm $$),
('ratings of 0 divide nothing by zero', 'ratings', $$
    INSERT INTO log VALUES (1, 1, 1, 0), (2, 1, 1, 1), (2, 2, 1, 0) $$, $$
    SELECT predict(1, 2) BETWEEN 0 AND 1 AND bool_and(abs(score) < 'Infinity') FROM similar_items(1) $$),
('one shared rater is no perfect match', 'ratings', $$
    INSERT INTO log VALUES (1, 1, 1, 1), (1, 2, 1, 5), (2, 1, 1, 4), (3, 2, 1, 2), (3, 3, 1, 3) $$, $$
    SELECT coalesce(support, 1) = 1 AND (algorithm NOT LIKE '%knn' OR score < 0.99)
    FROM trained, similar_items(1) WHERE item_id = 2 $$);

CREATE TABLE trained (LIKE trainings);

-- Each training that breaks a case.
CREATE FUNCTION broken_by(example cases) RETURNS text SET search_path = model, public
BEGIN ATOMIC
    SELECT coalesce(string_agg(format('%s on %s: %s', algorithm, feedback, fault), E'\n'), 'none')
    FROM trainings t, fault(example.rows || format(
        $$; INSERT INTO trained SELECT (%L::trainings).*;
          SELECT recsys.train('SELECT user_id, item_id, %I FROM log', 'model', %L, %L) $$,
        t, feedback_column, algorithm, CASE WHEN needs_catalog THEN 'catalog' END), example.claim)
    WHERE feedback = coalesce(example.only_feedback, feedback) AND fault IS NOT NULL;
END;

SET jit = off;
SELECT name, broken_by(c) FROM cases c;

-- The model of one training, from any query with the columns of log.
CREATE FUNCTION bytes_of(t trainings, query text, threads integer, options jsonb DEFAULT '{}')
RETURNS bytea LANGUAGE plpgsql SET recsys.threads = 0 AS $$
BEGIN
    PERFORM set_config('recsys.threads', threads::text, true);
    PERFORM recsys.drop_model('model', if_exists => true);
    PERFORM recsys.train(format('SELECT user_id, item_id, %I FROM (%s) q', t.feedback_column, query),
                         'model', t.algorithm, CASE WHEN t.needs_catalog THEN 'catalog' END,
                         options => options);
    RETURN (SELECT string_agg(bytes, '' ORDER BY part) FROM model.recsys_model);
END $$;

INSERT INTO log SELECT g, g FROM generate_series(1, 10) g;
SELECT 'no rows are an error that says so' AS name, count(*) AS trainings, fault
FROM trainings t, fault(NULL, format($$SELECT bytes_of(%L, 'TABLE log LIMIT 0', 1) > ''$$, t))
GROUP BY fault;

SELECT 'an identity matrix stays finite with 15 factors and 100 iterations' AS name,
    count(*) AS trainings, fault
FROM trainings t, fault(
    format($$SELECT bytes_of(%L, 'TABLE log', 1, '{"factors": 15, "iterations": 100}')$$, t), $$
    SELECT count(*) = 90 AND bool_and(abs(score) + abs(model.predict(user_id, item_id)) < 'Infinity')
    FROM model.recommend_all() $$)
WHERE algorithm IN ('auto', 'als', 'bayesian_mf', 'gradient_descent', 'pure_svd')
GROUP BY fault;

-- Some pairs are repeated, with other values.
TRUNCATE log;
INSERT INTO log
SELECT g % 150, floor(15 * noise(g, 1)) * 4 + g % 150 % 4, 3 * noise(g, 2), 1 + floor(5 * noise(g, 3)),
    noise(g, 4) < 0.7
FROM generate_series(1, 1500) g;
SELECT 'shuffled rows on four threads give the same bytes' AS name, count(*) AS trainings,
    string_agg(algorithm || ' on ' || feedback, ', ') FILTER (
        WHERE bytes_of(t, 'TABLE log', 1) IS DISTINCT FROM
              bytes_of(t, 'SELECT * FROM log ORDER BY md5(log::text)', 4)) AS broken_by
FROM trainings t;

-- Item 2 has only a rating of 0, so its vector has no direction.
SELECT 'an undefined cosine is left out' AS name, count(*) AS pairs
FROM recsys.similarities((
    SELECT recsys.item_similarity(u, i, r, '{"feedback": "rating", "similarity": "cosine"}')
    FROM (VALUES (1, 1, 0), (2, 1, 1), (2, 2, 0)) ratings(u, i, r)));

-- The catalog hides all but the ten items that a user's whole list ends with.
TRUNCATE log;
INSERT INTO log SELECT u, i FROM generate_series(1, 1000) i, generate_series(1 + i % 7, 9, 4) u;
CREATE TABLE stock AS SELECT *, true AS available FROM catalog;
SELECT 'the ten worst of a thousand items are found' AS name, count(*) AS trainings, fault
FROM trainings t, fault(format($$
    SELECT recsys.train('SELECT user_id, item_id, %I FROM log', 'shop', %L, 'stock');
    UPDATE stock SET available = item_id IN (
        SELECT item_id FROM shop.recommend(1, 1000) ORDER BY rank DESC LIMIT 10) $$,
    feedback_column, algorithm), $$
    SELECT count(*) = 10 AND bool_and(available) FROM shop.recommend(1) JOIN stock USING (item_id) $$)
GROUP BY fault;
