-- A model says no more of an item than its users bear out.
\set ECHO none
\i test/algorithms.sql

-- 200 users in five tastes of 20 items, which their titles name.  Items 100 and 101 are of taste 0, and unsold.
CREATE TABLE catalog AS
SELECT item_id, format('taste%s item%s', CASE WHEN item_id < 100 THEN item_id / 20 ELSE 0 END, item_id) AS title
FROM generate_series(0, 101) item_id;
CREATE TABLE log AS
SELECT user_id, item_id, 1 AS weight, rating, rating >= 3 AS liked
FROM generate_series(1, 200) user_id, generate_series(0, 99) item_id,
    LATERAL (SELECT 2 + floor(4 * noise(-user_id, item_id)) AS rating) r
WHERE user_id % 5 = item_id / 20 AND noise(user_id, item_id) < 0.85;

-- One customer, of taste 4, is the only one to have item 100.
INSERT INTO log VALUES (4, 100, 1, 5, true);
CREATE INDEX ON log (user_id);

CREATE TABLE rules (rule text, needs_catalog boolean, claim text);
INSERT INTO rules VALUES
('one sale leaves the similar items those of the description', true, $$
    SELECT ARRAY(SELECT (item_id, score) FROM similar_items(100, 20, exclude => '{101}')) =
        ARRAY(SELECT (item_id, score) FROM similar_items(101, 20, exclude => '{100}')) $$),
('without a description nothing is like it, and no support tells of it', false, $$
    SELECT bool_and(score = 0 AND support IS NULL) FROM similar_items(100, 200) $$),
('it is like no other item', false, $$
    SELECT bool_and(score = 0 AND support IS NULL)
    FROM generate_series(0, 99) i, similar_items(i, among => '{100}') $$),
('similarities has no row of it', false, $$
    SELECT count(*) > 0 AND count(*) FILTER (WHERE 100 IN (item_id, other_id)) = 0 FROM similarities() $$),
('as a basket it lifts no item', false, $$
    SELECT bool_and(basis = 'popular' OR algorithm = 'bayesian_mf') FROM trained, recommend_for_items('{100}', 200) $$),
('as a history it explains no score', false, $$
    SELECT count(*) = 0 FROM trained, generate_series(0, 99) i, explain_score(4, i)
    WHERE because = 100 AND (algorithm <> 'bayesian_mf' AND (feedback = 'events' OR algorithm NOT IN ('als', 'gradient_descent'))) $$),
('no history explains its score', false, $$
    SELECT count(*) = 0 FROM generate_series(1, 20) u, explain_score(u, 100) WHERE kind = 'item' $$),
('a ranker serves that basket by its description', true, $$
    SELECT bool_and(item_id < 20 OR item_id = 101 OR (feedback <> 'events' AND algorithm NOT IN ('auto', 'ease', 'pure_svd')))
    FROM trained, recommend_for_items('{100}') $$),
('a support is the count of common users, and is known for every weight or stored history', false, $$
    SELECT bool_and(support IS NOT DISTINCT FROM (SELECT count(*) FROM log a JOIN log b USING (user_id)
                                                  WHERE (a.item_id, b.item_id) = (s.item_id, s.other_id)))
    FROM similarities() s WHERE item_id % 25 = 0 $$),
('an unsold item has no user in common with any', true, $$ SELECT bool_and(support = 0) FROM similar_items(101) $$);

CREATE TABLE trained (LIKE trainings);
CREATE FUNCTION broken_rules(training trainings, with_catalog boolean) RETURNS text LANGUAGE plpgsql
SET search_path = model, public AS $$
DECLARE
    broken text;
BEGIN
    PERFORM recsys.train(format('SELECT user_id, item_id, %I FROM log', training.feedback_column), 'model',
        training.algorithm, CASE WHEN with_catalog THEN 'catalog' END, options => '{"history": "stored"}');
    TRUNCATE trained;
    INSERT INTO trained SELECT training.*;
    SELECT string_agg(rule || ': ' || fault, E'\n') INTO broken
    FROM rules, fault(NULL, claim) WHERE needs_catalog = with_catalog;
    PERFORM recsys.drop_model('model');
    RETURN broken;
END $$;

SET jit = off;
SELECT rule FROM rules;
SELECT algorithm, feedback, concat_ws(E'\n', broken_rules(t, false), broken_rules(t, true)) AS broken
FROM trainings t WHERE NOT needs_catalog AND algorithm <> 'popular';

\set ECHO all
-- As users of taste 4 take up item 100, its similar items pass from its description to their taste.
CREATE FUNCTION after_sales(sales int, algorithm text, OUT share float8, OUT leading_taste bigint)
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM recsys.train(format('SELECT user_id, item_id FROM log WHERE item_id < 100
                                 UNION SELECT 5 * g - 1, 100 FROM generate_series(1, %s) g', sales),
                         'young', algorithm, 'catalog', replace => true);
    SELECT sum(score) FILTER (WHERE item_id >= 80) / sum(score), min(item_id / 20) FILTER (WHERE rank = 1)
    INTO share, leading_taste
    FROM young.similar_items(100, 200, exclude => '{101}') WHERE item_id < 20 OR item_id >= 80;
END $$;
SELECT algorithm, array_agg(leading_taste ORDER BY sales) AS leading_tastes,
    bool_and(share > previous) AS share_rises, min(share) = 0 AND max(share) > 0.95 AS from_none_to_all
FROM (SELECT *, lag(share, 1, -1) OVER (PARTITION BY algorithm ORDER BY sales) AS previous
      FROM unnest('{als, auto, ease, item_knn}'::text[]) algorithm, unnest('{1, 2, 4, 20, 30}'::int[]) sales,
          after_sales(sales, algorithm)) s
GROUP BY algorithm ORDER BY algorithm;

-- a and b have the same 2 users, so a weight of 1, and a's trust is 1 / 29.  c has a's title, which gives it
-- the other 28 / 29; and being new, it is taken to behave as a does.
SELECT version FROM recsys.train(
    $$SELECT * FROM (VALUES (1, 'a'), (1, 'b'), (2, 'a'), (2, 'b')) v (user_id, item_id)$$, 'pair', 'item_knn',
    $$SELECT * FROM (VALUES ('a', 'tea'), ('b', 'cup'), ('c', 'tea')) v (item_id, title)$$,
    options => '{"similarity": "jaccard"}');
SELECT item_id, round(29 * score::numeric, 4) AS twenty_ninths, support FROM pair.similar_items('a');

-- min_users moves the line: at 1 a single user shows, and at 3 two do not.
SELECT min_users, count(*) FILTER (WHERE item_id = 'a') AS of_one_user, count(*) FILTER (WHERE item_id = 'b') AS of_two
FROM generate_series(1, 3) min_users, LATERAL (
    SELECT recsys.item_similarity(u, i, jsonb_build_object('min_users', min_users)) AS model
    FROM (VALUES (1, 'a'), (1, 'b'), (2, 'b'), (1, 'c'), (2, 'c'), (3, 'c')) v (u, i)) m
    LEFT JOIN recsys.similarities(model) ON true
GROUP BY min_users ORDER BY min_users;

-- A rating model's cosine with an item of n raters is shrunk by n / (n + 25).
CREATE FUNCTION is_shrunk(algorithm text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM recsys.train('SELECT user_id, item_id, rating FROM log', 'rated', algorithm, replace => true);
    RETURN (WITH vectors AS MATERIALIZED (SELECT * FROM rated.item_factors())
        SELECT count(*) = 10 AND bool_and(near(score, cosine * n / (n + 25.0), 1e-5))
        FROM rated.similar_items(0) s JOIN vectors b USING (item_id), vectors a,
            LATERAL (SELECT recsys.cosine(x, y) FROM unnest(a.factors, b.factors) v (x, y)) c,
            LATERAL (SELECT count(*) AS n FROM log WHERE log.item_id = s.item_id) raters
        WHERE a.item_id = 0);
END $$;
SELECT algorithm, is_shrunk(algorithm) FROM unnest('{als, bayesian_mf, gradient_descent}'::text[]) algorithm;

-- min_support holds for all of auto, whose search then leaves als out.
CREATE VIEW mixed AS SELECT user_id, item_id, rating FROM log
UNION ALL SELECT user_id, (item_id + 20) % 100, 4 FROM log WHERE noise(item_id, user_id) < 0.1 AND item_id < 100;
SELECT settings -> 'als_weight' AS als_weight FROM recsys.train('mixed', 'supported', options => '{"min_support": 8}');
CREATE VIEW common AS
SELECT a.item_id, b.item_id AS other_id, count(*) FROM mixed a JOIN mixed b USING (user_id) GROUP BY 1, 2;
CREATE VIEW scored_pairs AS
SELECT i AS item_id, s.item_id AS other_id FROM generate_series(0, 100) i, supported.similar_items(i, 200) s WHERE score <> 0
UNION ALL
SELECT because, i FROM generate_series(0, 100) i, supported.explain_score(1, i) WHERE kind = 'item';
SELECT min(coalesce(count, 0)) >= 8 AS holds FROM scored_pairs LEFT JOIN common USING (item_id, other_id);

-- So it does for settings from before it did, which are all three shares.
SELECT settings -> 'als_weight' AS als_weight FROM recsys.train('mixed', 'supported', replace => true,
    options => '{"min_support": 8, "ease_weight": 1, "knn_weight": 0, "als_weight": 1}');
SELECT min(coalesce(count, 0)) >= 8 AS holds FROM scored_pairs LEFT JOIN common USING (item_id, other_id);
\set SHOW_CONTEXT never
SELECT recsys.train('mixed', 'refused', options => '{"min_support": 8, "als_weight": 1}');

-- Factors learn nothing of an island of three items, and say so.
CREATE VIEW island AS SELECT user_id, item_id FROM log
UNION VALUES (2000, 500), (2000, 501), (2001, 500), (2001, 502);
SELECT version FROM recsys.train('island', 'a', 'als');
SELECT version FROM recsys.train('island', 's', 'pure_svd');
SELECT (SELECT array_agg(DISTINCT basis) FROM a.recommend_for_items('{500}')) AS als,
    (SELECT array_agg(DISTINCT basis) FROM s.recommend_for_items('{500}')) AS pure_svd,
    (SELECT max(score) FROM a.similar_items(500)) AS als_likeness,
    (SELECT max(score) FROM s.similar_items(500)) AS pure_svd_likeness;
