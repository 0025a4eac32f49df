-- The rules that every algorithm keeps, on every kind of feedback.
\set ECHO none
\i test/algorithms.sql

/*
 * 120 users in four tastes, and 150 items of which the last ten have no users.
 * Every seventh item is not available.
 */
CREATE TABLE catalog AS
SELECT item_id, format('genre%s style%s maker%s', item_id % 4, item_id % 5, item_id % 13) AS title,
    ARRAY[item_id % 4 = 0, item_id % 4 = 1, item_id % 4 = 2]::int[]::real[] AS features,
    item_id % 7 <> 0 AS available
FROM generate_series(1, 150) item_id;
CREATE UNIQUE INDEX ON catalog (item_id);

CREATE TABLE log AS
SELECT user_id, item_id, 1 + floor(3 * noise(item_id, user_id)) AS weight, rating,
    rating >= 4 AS liked,
    timestamptz '2020-01-01 UTC' + 300 * noise(user_id, -item_id) * interval '24 h' AS occurred_at
FROM generate_series(1, 120) user_id, generate_series(1, 140) item_id,
    LATERAL (SELECT user_id % 4 = item_id % 4 AS fits) f,
    LATERAL (SELECT 1 + 2 * fits::int + floor(3 * noise(-user_id, item_id)) AS rating) r
WHERE noise(user_id, item_id) < (CASE WHEN fits THEN 0.6 ELSE 0.08 END) * (1 - item_id / 200.0);
CREATE INDEX ON log (user_id);
ANALYZE catalog, log;

-- The users whose lists are examined; the last has no history.
CREATE TABLE sample AS SELECT unnest('{1, 2, 3, 44, 999}'::bigint[]) AS user_id;

CREATE VIEW eligible AS
SELECT user_id, item_id FROM sample s, catalog c
WHERE available AND NOT EXISTS (SELECT FROM log l WHERE (l.user_id, l.item_id) = (s.user_id, c.item_id));

/*
 * In a claim, the model's functions are on the search_path, lists holds each
 * sampled user's whole list, and trained is the model's row of trainings.
 */
CREATE TABLE rules (rule text, claim text, setup text);
INSERT INTO rules VALUES
('a whole list holds exactly the available items that the user lacks', $$
    SELECT count(*) = (SELECT count(*) FROM eligible) AND bool_and(rank IS NOT NULL)
    FROM lists FULL JOIN eligible USING (user_id, item_id) $$, NULL),
('ranks count from 1, and scores are numbers that never rise', $$
    SELECT bool_and(rank = place AND score <= coalesce(previous, score) AND abs(score) < 'Infinity')
    FROM (SELECT *, row_number() OVER w AS place, lag(score) OVER w AS previous FROM lists
          WINDOW w AS (PARTITION BY user_id ORDER BY rank)) l $$, NULL),
('ties break as they do for an unknown user', $$
    SELECT NOT EXISTS (
        SELECT FROM lists a JOIN lists b ON (b.user_id, b.rank, b.score) = (a.user_id, a.rank + 1, a.score)
        JOIN lists pa ON (pa.user_id, pa.item_id) = (999, a.item_id)
        JOIN lists pb ON (pb.user_id, pb.item_id) = (999, b.item_id)
        WHERE pa.rank > pb.rank) $$, NULL),
('a short list is the start of the list of every item scored one by one', $$
    SELECT bool_and(
        ARRAY(SELECT r FROM recommend(user_id, n) r) =
        (ARRAY(SELECT r FROM recommend(user_id, 999, ARRAY(SELECT item_id FROM catalog)) r))[:n])
    FROM sample, unnest('{1, 3, 10, 40}'::int[]) n $$, NULL),
('the reasons for a score add up to it', $$
    SELECT bool_and(near(score, (SELECT sum(contribution) FROM explain_score(user_id, l.item_id))))
    FROM lists l $$, NULL),
('the best item is explained by the user''s own', $$
    SELECT algorithm <> 'auto' OR EXISTS (SELECT FROM lists l, explain_score(1, l.item_id) e
                                          WHERE (l.user_id, l.rank, e.kind) = (1, 1, 'item') AND contribution > 0)
    FROM trained $$, NULL),
('a reason names only items of the user''s own', $$
    SELECT NOT EXISTS (SELECT FROM lists l, explain_score(l.user_id, l.item_id) e
        WHERE rank <= 5 AND kind = 'item' AND because NOT IN (SELECT item_id FROM log WHERE user_id = l.user_id)) $$, NULL),
('predict gives an event''s score, a rating on the scale, or a probability', $$
    SELECT bool_and(CASE feedback WHEN 'events' THEN p = score WHEN 'ratings' THEN p BETWEEN 1 AND 5
                    ELSE p BETWEEN 0 AND 1 END)
    FROM trained, lists, predict(user_id, item_id) p $$, NULL),
('predict over many rows equals predict row by row', $$
    WITH many AS MATERIALIZED (SELECT user_id, item_id, predict(user_id, item_id) AS p FROM log ORDER BY item_id)
    SELECT bool_and(p = one_prediction(user_id, item_id)) FROM many WHERE user_id % 20 = 0 $$, NULL),
('pages neither overlap nor leave gaps', $$
    SELECT bool_and(ARRAY(SELECT r FROM generate_series(0, 21, 7) s, recommend(user_id, 7, diversity => d, skip => s) r) =
                    ARRAY(SELECT r FROM recommend(user_id, 28, diversity => d) r))
    FROM sample, unnest('{0, 0.5}'::float8[]) d $$, NULL),
('diversity reorders a list, and keeps its first item and its scores', $$
    SELECT count(*) = (SELECT count(*) FROM lists) AND bool_and((l.rank = 1) = (r.rank = 1))
    FROM sample s, recommend(s.user_id, 999, diversity => 0.7) r, lists l
    WHERE (l.user_id, l.item_id, l.score) = (s.user_id, r.item_id, r.score) $$, NULL),
('among and exclude filter before the cut', $$
    SELECT bool_and(
        ARRAY(SELECT item_id FROM recommend(user_id, 5, ARRAY(SELECT generate_series(3, 300, 3)), '{3, 6, 9, 12}')) =
        ARRAY(SELECT item_id FROM lists WHERE user_id = s.user_id AND item_id % 3 = 0 AND item_id > 12
              ORDER BY rank LIMIT 5))
    FROM sample s $$, NULL),
('a NULL or empty among or user_ids means none', $$
    SELECT NOT EXISTS (SELECT FROM recommend(1, among => NULL)) AND
        NOT EXISTS (SELECT FROM recommend(1, among => '{}')) AND
        NOT EXISTS (SELECT FROM recommend_for_items('{1}', among => NULL)) AND
        NOT EXISTS (SELECT FROM similar_items(1, among => '{NULL}')) AND
        NOT EXISTS (SELECT FROM recommend_all(user_ids => NULL)) $$, NULL),
('include_seen admits the history', $$
    SELECT count(*) = (SELECT count(*) FROM catalog WHERE available)
    FROM recommend(1, 999, include_seen => true) $$, NULL),
('when only the ten worst are available, all ten are listed', $$
    SELECT array_agg(item_id) = ARRAY(SELECT item_id FROM lists JOIN catalog USING (item_id)
                                      WHERE user_id = 1 AND available ORDER BY rank) AND count(*) = 10
    FROM recommend(1) $$, $$
    UPDATE catalog SET available = item_id IN (SELECT item_id FROM lists WHERE user_id = 1 ORDER BY rank DESC LIMIT 10) $$),
('an item deleted from the catalog leaves the list', $$
    SELECT ARRAY(SELECT item_id FROM recommend(1)) =
        ARRAY(SELECT item_id FROM lists WHERE user_id = 1 AND rank BETWEEN 2 AND 11 ORDER BY rank) $$, $$
    DELETE FROM catalog WHERE item_id = (SELECT item_id FROM lists WHERE user_id = 1 AND rank = 1) $$),
('a purchase after training leaves the list and changes the rest', $$
    SELECT CASE algorithm
        WHEN 'popular' THEN min(l.rank) = 2
        ELSE min(l.rank) = 2 AND bool_or(r.score <> l.score) END
    FROM trained, recommend(1, 999) r JOIN lists l USING (item_id) WHERE user_id = 1 GROUP BY algorithm $$, $$
    INSERT INTO log SELECT 1, item_id, 1, 5, true, '2020-10-01' FROM lists WHERE user_id = 1 AND rank = 1 $$),
('a new user with another''s history gets the same list', $$
    SELECT algorithm = 'user_knn' OR ARRAY(SELECT r FROM recommend(500) r) = ARRAY(SELECT r FROM recommend(1) r)
    FROM trained $$, $$
    INSERT INTO log SELECT 500, item_id, weight, rating, liked, occurred_at FROM log WHERE user_id = 1 $$),
('a basket gets the list of a user with that history', $$
    SELECT algorithm = 'user_knn' OR
        ARRAY(SELECT item_id FROM recommend(500)) = ARRAY(SELECT item_id FROM recommend_for_items('{1, 5, 9, 777, NULL}'))
    FROM trained $$, $$
    INSERT INTO log SELECT 500, unnest('{1, 5, 9}'::int[]), 1, 5, true, '2020-11-01' $$),
('a basket has no order', $$
    SELECT ARRAY(SELECT r FROM recommend_for_items('{1, 5, 9}') r) = ARRAY(SELECT r FROM recommend_for_items('{9, 1, 5}') r) $$, NULL),
('a visit gets the list of a user with those steps, or without order of that basket', $$
    SELECT ARRAY(SELECT r FROM recommend_next('{9, 777, 1, NULL, 5}') r) =
        CASE WHEN (SELECT settings ->> 'horizon' FROM recsys_versions) = 'next'
             THEN ARRAY(SELECT r FROM recommend(500) r)
             ELSE ARRAY(SELECT r FROM recommend_for_items('{1, 5, 9}') r) END $$, $$
    INSERT INTO log SELECT 500, item_id, 1, 5, true, timestamptz '2020-11-01' + step * interval '1 min'
    FROM unnest('{9, 1, 5}'::int[]) WITH ORDINALITY AS visit (item_id, step) $$),
('a visit follows its user''s history, and an empty one changes nothing', $$
    SELECT bool_and(
        ARRAY(SELECT r FROM recommend_next('{}', 20, user_id) r) = ARRAY(SELECT r FROM recommend(user_id, 20) r) AND
        ARRAY(SELECT item_id FROM recommend_next('{2, 6}', 999, user_id) ORDER BY 1) =
        ARRAY(SELECT item_id::bigint FROM eligible WHERE user_id = s.user_id AND item_id NOT IN (2, 6) ORDER BY 1))
    FROM sample s $$, NULL),
('a visit''s list is paged and filtered as any other', $$
    SELECT ARRAY(SELECT item_id FROM generate_series(0, 8, 4) s,
                     recommend_next('{2, 6}', 4, among => ARRAY(SELECT generate_series(2, 150, 2)), exclude => '{10}',
                                    include_seen => true, skip => s)) =
        ARRAY(SELECT item_id FROM recommend_next('{2, 6}', 999, include_seen => true)
              WHERE item_id % 2 = 0 AND item_id <> 10 LIMIT 12) $$, NULL),
('an unknown user, a NULL user and an empty basket get popular items', $$
    SELECT bool_and(basis = 'popular') AND
        array_agg(r) = ARRAY(SELECT n FROM recommend(NULL) n) AND
        array_agg(r) = ARRAY(SELECT b FROM recommend_for_items('{}') b)
    FROM recommend(999) r $$, NULL),
('an unknown item is predicted at the user''s baseline', $$
    SELECT predict(1, 777) = predict(1, NULL) AND
        CASE feedback WHEN 'events' THEN predict(1, 777) = 0 WHEN 'ratings' THEN predict(1, 777) BETWEEN 2 AND 4.5
        ELSE predict(1, 777) BETWEEN 0.05 AND 0.95 END
    FROM trained $$, NULL),
('an item without users is placed by its content', $$
    SELECT bool_and(basis IN ('content', 'new')) AND (algorithm = 'popular' OR bool_or(basis = 'content'))
    FROM trained, lists WHERE item_id > 140 GROUP BY algorithm $$, NULL),
('items added after training join the list, as they would if they were named', $$
    SELECT array_agg(item_id ORDER BY item_id) = '{200, 202}' AND bool_and(basis = 'new' OR item_id = 202) AND
        bool_and(item_id = 200 OR (score, basis) = (SELECT score, basis FROM recommend(1, among => '{202}')))
    FROM recommend(1, 999) WHERE item_id >= 200 $$, $$
    INSERT INTO catalog VALUES (202, 'genre1', NULL, true), (201, 'genre1', NULL, false), (200, '', NULL, true) $$),
('an item added after training is scored from its row when it is named', $$
    SELECT (algorithm = 'popular' OR
            ARRAY(SELECT item_id FROM recommend(1, among => '{200, 201}') WHERE rank = 1 AND basis = 'content') = '{201}') AND
        (SELECT bool_and(item_id % 4 = 1) FROM similar_items(201, 3))
    FROM trained $$, $$
    INSERT INTO catalog VALUES (200, 'genre2', '{0, 0, 1}', true), (201, 'genre1', '{0, 1, 0}', true) $$),
('recommend_all gives each user''s list', $$
    SELECT count(*) = 120 * 5 AND bool_and(a.rank IS NOT NULL AND r.rank IS NOT NULL)
    FROM recommend_all(5) a
    FULL JOIN (SELECT * FROM generate_series(1, 120) user_id, recommend(user_id, 5)) r
    USING (user_id, rank, item_id, score, basis) $$, NULL),
('recommend_all gives the listed users'' lists, each once', $$
    SELECT ARRAY(SELECT a FROM recommend_all(999, '{999, 44, 3, 2, 1, 1, NULL}') a) =
        ARRAY(SELECT ROW(l.*) FROM lists l ORDER BY user_id, rank) $$, NULL),
('similar items are all the other available ones, and a short list is their start', $$
    SELECT bool_and(ok) FROM unnest('{1, 7, 145}'::int[]) i, LATERAL (
        SELECT count(*) = (SELECT count(*) FROM catalog WHERE available AND item_id <> i) AND
            bool_and(item_id <> i AND abs(score) < 'Infinity') AND
            array_agg(score ORDER BY rank) = array_agg(score ORDER BY score DESC) AND
            (array_agg(s ORDER BY rank))[:5] = ARRAY(SELECT t FROM similar_items(i, 5) t) AS ok
        FROM similar_items(i, 999) s) c $$, NULL),
('an audience lacks the item, and has the scores of its own lists', $$
    SELECT count(*) = 20 AND array_agg(score ORDER BY rank) = array_agg(score ORDER BY score DESC) AND
        bool_and(score IS NOT DISTINCT FROM (SELECT score FROM recommend(user_id, among => '{5}')))
    FROM audience(5, 20) $$, NULL),
('similar users are others, by falling cosine', $$
    SELECT count(*) = 5 AND bool_and(user_id <> 1 AND score BETWEEN 0 AND 1) AND
        array_agg(score ORDER BY rank) = array_agg(score ORDER BY score DESC)
    FROM similar_users(1, 5) $$, NULL);

INSERT INTO rules
SELECT format('the %s kernels give the same scores', kernels), $$
    SELECT count(*) = 50 AND bool_and(near(r.score, l.score, 1e-4))
    FROM sample s, recommend(s.user_id) r, lists l WHERE (l.user_id, l.rank) = (s.user_id, r.rank) $$,
    format('SET LOCAL recsys.kernels = %s', kernels)
FROM unnest('{portable, avx2}'::text[]) kernels;

CREATE TABLE lists (user_id bigint, rank bigint, item_id bigint, score float8, basis text);
CREATE TABLE trained (LIKE trainings);

-- A statement of its own, which shares nothing with other calls.
CREATE FUNCTION one_prediction(user_id bigint, item_id bigint, OUT score float8) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'SELECT predict($1, $2)' INTO score USING user_id, item_id;
END $$;

CREATE FUNCTION broken_rules(training trainings, options jsonb DEFAULT '{}') RETURNS text LANGUAGE plpgsql
SET search_path = model, public AS $$
DECLARE
    broken text;
BEGIN
    PERFORM recsys.train(
        format('SELECT user_id, item_id, %I, occurred_at FROM log', training.feedback_column),
        'model', training.algorithm, items => 'catalog', options => options);
    TRUNCATE lists, trained;
    INSERT INTO trained SELECT training.*;
    INSERT INTO lists SELECT * FROM sample, recommend(user_id, 999);
    ANALYZE lists, trained, sample;
    SELECT string_agg(rule || ': ' || fault, E'\n') INTO broken FROM rules, fault(setup, claim);
    PERFORM recsys.drop_model('model');
    RETURN coalesce(broken, 'none');
END $$;

SET jit = off;
SELECT rule FROM rules;
SELECT algorithm, feedback, broken_rules(t) FROM trainings t;

SELECT algorithm, feedback, broken_rules(t, '{"horizon": "next"}') FROM trainings t
WHERE algorithm IN ('auto', 'als', 'ease') AND feedback = 'events';

-- A second stage orders 100 candidates, so no more are eligible here.  order.sql goes deeper.
UPDATE catalog SET available = false WHERE item_id BETWEEN 103 AND 140;
SELECT algorithm, feedback, horizon, broken_rules(t, jsonb_build_object('rerank', true, 'horizon', horizon))
FROM trainings t, unnest('{later, next}'::text[]) horizon
WHERE algorithm = 'auto' AND feedback <> 'likes';
