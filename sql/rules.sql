-- Boosts, variants, caps and exploration, against lists that are made by hand from those without them.
\set ECHO none
\i test/algorithms.sql
SET jit = off;

/*
 * 100 products in three sizes, and 300 users in five tastes.  Every seventh item is not available, every
 * eleventh stands alone, and the last 15 have no users.
 */
CREATE TYPE colour AS ENUM ('red', 'green', 'blue', 'black');
CREATE TABLE catalog AS
SELECT item_id, format('taste%s product%s', item_id / 3 % 5, item_id / 3) AS title,
    CASE WHEN item_id % 13 <> 0 THEN 'shelf' || item_id / 3 % 12 END AS category,
    (enum_range(NULL::colour))[1 + item_id % 4] AS colour, item_id % 17 AS brand_id,
    CASE WHEN item_id % 11 <> 0 THEN item_id / 3 END AS variant_of,
    CASE WHEN item_id % 50 = 9 THEN 40 WHEN item_id % 60 = 1 THEN 0 WHEN item_id % 10 <> 2
         THEN 0.7 + 0.6 * noise(item_id, 0) END AS boost,
    item_id % 7 <> 0 AS available
FROM generate_series(0, 299) item_id;
CREATE UNIQUE INDEX ON catalog (item_id);
CREATE TABLE log AS
SELECT user_id, item_id, 1 AS weight, rating, rating >= 4 AS liked,
    timestamptz '2020-01-01 UTC' + interval '1 day' * CASE WHEN item_id < 40 THEN 100 ELSE 100 * noise(user_id, -item_id) END AS occurred_at
FROM generate_series(1, 300) user_id, generate_series(0, 284) item_id,
    LATERAL (SELECT user_id % 5 = item_id / 3 % 5 AS fits) f,
    LATERAL (SELECT 1 + 2 * fits::int + floor(3 * noise(-user_id, item_id)) AS rating) r
WHERE noise(user_id, item_id) < (CASE WHEN fits THEN 0.4 ELSE 0.02 END) * (1 - item_id / 300.0);
CREATE INDEX ON log (user_id);
ANALYZE catalog, log;

CREATE TYPE entry AS (item_id bigint, score float8);
\set plain '''{"boost": false, "variants": false}'''

-- Orders a whole list by score times boost, and goes down it.  Of items that tie, the earlier goes first.
CREATE FUNCTION by_hand(whole entry[], had bigint[], max_per jsonb, n int) RETURNS entry[] LANGUAGE plpgsql AS $$
DECLARE
    barred int[] := ARRAY(SELECT variant_of FROM catalog WHERE item_id = ANY (had) AND variant_of IS NOT NULL);
    groups text[] := '{}';
    list entry[] := '{}';
    e record;
BEGIN
    FOR e IN SELECT item_id, score * coalesce(boost, 1) AS score, variant_of, to_jsonb(c) AS columns
             FROM unnest(whole) WITH ORDINALITY w JOIN catalog c USING (item_id)
             ORDER BY boost IS NOT DISTINCT FROM 0, 2 DESC, ordinality
    LOOP
        CONTINUE WHEN e.variant_of = ANY (barred) OR EXISTS (
            SELECT FROM jsonb_each(max_per)
            WHERE cardinality(array_positions(groups, key || (e.columns ->> key))) >= value::int);
        barred := array_remove(barred || e.variant_of, NULL);
        groups := groups || array_remove(ARRAY(SELECT key || (e.columns ->> key) FROM jsonb_each(max_per)), NULL);
        list := list || (e.item_id, e.score)::entry;
        EXIT WHEN cardinality(list) = n;
    END LOOP;
    RETURN list;
END $$;

CREATE TABLE sample AS
SELECT user_id, ARRAY(SELECT item_id::bigint FROM log WHERE log.user_id = s.user_id) AS had
FROM unnest('{1, 2, 44, 999}'::bigint[]) s (user_id);
CREATE TABLE caps AS SELECT unnest('{"{}", "{\"category\": 2}", "{\"colour\": 4, \"brand_id\": 1}"}'::jsonb[]) AS max_per;
CREATE VIEW every_rule AS SELECT '{"max_per": {"category": 2}, "explore": 0.3, "seed": 5}'::jsonb AS options;

CREATE TABLE rules (rule text, claim text, setup text, is_exact boolean DEFAULT false);
INSERT INTO rules VALUES
('a list is the best by score times boost that variants and caps leave', format($$
    SELECT bool_and(ARRAY(SELECT (item_id, score)::entry FROM recommend(user_id, n, options => jsonb_build_object('max_per', max_per))) =
        by_hand(ARRAY(SELECT (item_id, score)::entry FROM recommend(user_id, 999, options => %L)), had, max_per, n))
    FROM sample, caps, unnest('{1, 12}'::int[]) n $$, :plain), NULL, true),
('so it is with among, new items and changed boosts', format($$
    SELECT bool_and(ARRAY(SELECT (item_id, score)::entry FROM recommend(user_id, 9, among)) =
        by_hand(ARRAY(SELECT (item_id, score)::entry FROM recommend(user_id, 999, among, options => %L)), had, '{}', 9))
    FROM sample, (VALUES ('[0:0]={NULL}'), (ARRAY(SELECT generate_series(1, 400, 3)::bigint))) a (among) $$, :plain), $$
    SELECT recommend(1);
    INSERT INTO catalog VALUES (301, 'taste1 product1', NULL, NULL, 0, NULL, 900, true), (304, 'taste2', NULL, NULL, 0, 7, 50, true);
    UPDATE catalog SET boost = CASE WHEN item_id = 9 THEN 0.1 ELSE 3000 END WHERE item_id IN (9, 250) $$, true),
('and for similar items, none of which is a variant of the item', format($$
    SELECT bool_and(ARRAY(SELECT (item_id, score)::entry FROM similar_items(i, 5, options => jsonb_build_object('max_per', max_per)) WHERE score > 0) =
        ARRAY(SELECT e FROM unnest(by_hand(ARRAY(SELECT (item_id, score)::entry FROM similar_items(i, 999, options => %L)), ARRAY[i], max_per, 5)) e WHERE score > 0))
    FROM unnest('{3, 14}'::bigint[]) i, caps $$, :plain), NULL, false),
('and for trending', format($$
    SELECT bool_and(ARRAY(SELECT (item_id, score)::entry FROM trending(20, options => jsonb_build_object('max_per', max_per))) =
        by_hand(ARRAY(SELECT (item_id, score)::entry FROM trending(999, options => %L)), '{}', max_per, 20)) AND EXISTS (SELECT FROM trending())
    FROM caps $$, :plain), NULL, false),
('a whole list has every product that the user lacks, once, and its scores fall to the boosts of 0', $$
    SELECT bool_and(ok) FROM sample, LATERAL (
        SELECT count(*) = count(DISTINCT coalesce(variant_of, -item_id - 1)) AND
            count(*) = (SELECT count(DISTINCT coalesce(variant_of, -item_id - 1)) FROM catalog c WHERE available AND NOT EXISTS (
                SELECT FROM catalog h WHERE h.item_id = ANY (had) AND (h.item_id = c.item_id OR h.variant_of = c.variant_of))) AND
            array_agg(score ORDER BY rank) = array_agg(score ORDER BY score DESC) AND bool_and(abs(score) < 1e9) AND
            coalesce(min(rank) FILTER (WHERE boost = 0) > max(rank) FILTER (WHERE boost > 0), true) AS ok
        FROM recommend(user_id, 999) JOIN catalog USING (item_id)) c $$, NULL, false),
('a basket gets no variant of its items, and include_seen lets them in', $$
    SELECT NOT EXISTS (SELECT FROM recommend_for_items('{4, 14}', 999) WHERE item_id / 3 IN (1, 4)) AND
        EXISTS (SELECT FROM recommend_next('{4, 14}', 999, include_seen => true) WHERE item_id / 3 = 4) $$, NULL, false),
('reasons add up to the score, with a row for the boost', $$
    SELECT bool_and(near(score, total) AND (boosts = 1) = (score <> 0 AND boost IS NOT NULL))
    FROM every_rule, recommend(1, 12, options => options) JOIN catalog USING (item_id),
        LATERAL (SELECT sum(contribution) AS total, count(*) FILTER (WHERE kind = 'boost') AS boosts FROM explain_score(1, item_id)) e $$, NULL, false),
('pages never overlap, and caps hold over all of them, explorers included', $$
    SELECT bool_and(pages = ARRAY(SELECT r FROM recommend(user_id, 20, diversity => d, options => options) r) AND
        (SELECT count(*) = 20 AND count(DISTINCT coalesce(variant_of, -item_id - 1)) = 20 FROM unnest(pages) r (rank bigint, item_id bigint, score float8, basis text) JOIN catalog USING (item_id)) AND
        (SELECT max(n) = 2 FROM (SELECT count(category) AS n FROM unnest(pages) r (rank bigint, item_id bigint, score float8, basis text) JOIN catalog USING (item_id) GROUP BY category) g))
    FROM sample, every_rule, unnest('{0, 0.5}'::float8[]) d, LATERAL (SELECT ARRAY(
        SELECT r FROM generate_series(0, 15, 5) s, recommend(user_id, 5, skip => s, diversity => d, options => options) r) AS pages) p $$, NULL, false),
('recommend_all gives the same lists', $$
    SELECT ARRAY(SELECT a FROM every_rule, recommend_all(9, '{1, 2, 44, 999}', options => options) a) =
        ARRAY(SELECT (user_id, r.*) FROM sample, every_rule, recommend(user_id, 9, options => options) r ORDER BY user_id, rank) $$, NULL, false),
('explorers have their share, are available and have few users', $$
    SELECT abs(avg((basis = 'explore')::int) - 0.2) < 0.03 AND
        bool_and(basis <> 'explore' OR (available AND boost IS DISTINCT FROM 0 AND coalesce(users, 0) <= (SELECT 0.75 * count(*) / 300 FROM log)))
    FROM recommend_all(options => '{"explore": 0.2, "seed": 1}') JOIN catalog USING (item_id)
    LEFT JOIN (SELECT item_id, count(*) AS users FROM log GROUP BY 1) u USING (item_id) $$, NULL, false);

CREATE FUNCTION broken_rules(training trainings, options jsonb DEFAULT '{"rerank": false}') RETURNS text LANGUAGE plpgsql
SET search_path = model, public AS $$
DECLARE
    broken text;
BEGIN
    PERFORM recsys.train(format('SELECT user_id, item_id, %I, occurred_at FROM log', training.feedback_column),
        'model', training.algorithm, 'catalog', options => CASE WHEN training.algorithm = 'auto' THEN options END);
    SELECT string_agg(rule || ': ' || fault, E'\n') INTO broken FROM rules, fault(setup, claim)
    WHERE NOT (is_exact AND (options -> 'rerank')::boolean);
    PERFORM recsys.drop_model('model');
    RETURN coalesce(broken, 'none');
END $$;

SELECT rule FROM rules;
SELECT algorithm, feedback, broken_rules(t) FROM trainings t
WHERE feedback = 'events' OR (algorithm, feedback) IN (('bayesian_mf', 'likes'), ('item_knn', 'ratings'), ('als', 'ratings'));
SELECT broken_rules(t, '{"rerank": true}') AS with_a_second_stage FROM trainings t WHERE (algorithm, feedback) = ('auto', 'events');

\set ECHO all
\set SHOW_CONTEXT never
SELECT version FROM recsys.train('SELECT user_id, item_id FROM log', 'shop', 'ease', 'catalog');
CREATE FUNCTION top(options jsonb, n int DEFAULT 10) RETURNS bigint[]
RETURN ARRAY(SELECT item_id FROM shop.recommend(1, n, options => options));

-- A seed fixes the draws, and explorers follow the user's taste.
SELECT count(DISTINCT top(jsonb_build_object('explore', 0.5, 'seed', g % 3))) AS lists FROM generate_series(1, 12) g;
SELECT avg((item_id / 3 % 5 = user_id % 5)::int) > 0.4 AS twice_as_often_as_by_chance
FROM shop.recommend_all(options => '{"explore": 0.1, "seed": 1}') WHERE basis = 'explore';

-- A second stage sees sponsored items from any depth, and a whole list still has each item once.
CREATE TABLE wide AS SELECT item_id, CASE WHEN item_id % 40 = 39 THEN 2.5 END AS boost FROM generate_series(0, 1199) item_id;
SELECT metrics -> 'reranked' AS reranked FROM recsys.train(
    'SELECT user_id, item_id + 300 * (user_id / 5 % 4) AS item_id FROM log', 'deep', items => 'wide', options => '{"rerank": true}');
SELECT count(*), count(DISTINCT item_id) AS items, array_agg(score ORDER BY rank) = array_agg(score ORDER BY score DESC) AS falls,
    bool_and(score = 2.5 * deep.predict(1, item_id)) FILTER (WHERE boost > 2) AS all_sponsored_are_reranked,
    array_agg(item_id ORDER BY rank) = ARRAY(SELECT r.item_id FROM generate_series(0, 1199, 60) s,
                                             deep.recommend(1, 60, include_seen => true, skip => s) r) AS pages_agree
FROM deep.recommend(1, 2000, include_seen => true) JOIN wide USING (item_id);

-- Each statement sees the boosts of its own snapshot, also where a catalogue has nothing but those.
SELECT version FROM recsys.train('SELECT user_id, item_id FROM log', 'bare', 'popular', 'SELECT item_id, boost FROM catalog');
CREATE VIEW first AS SELECT item_id FROM bare.recommend(999, 1);
TABLE first;
UPDATE catalog SET boost = 1e6 WHERE item_id = 260;
TABLE first;
BEGIN;
UPDATE catalog SET boost = 1e9 WHERE item_id = 261;
TABLE first;
ROLLBACK;
TABLE first;
DELETE FROM catalog WHERE item_id = 260;
TABLE first;

-- A hidden item takes no place, fills no cap and bars no variant, whatever its boost.
CREATE ROLE regress_rules_reader;
GRANT SELECT ON log, catalog TO regress_rules_reader;
SELECT recsys.grant_usage('shop', 'regress_rules_reader');
UPDATE catalog SET boost = 1e6 WHERE item_id % 2 = 0;
CREATE VIEW seen AS SELECT top('{"max_per": {"category": 1}}'), ARRAY(SELECT item_id FROM shop.similar_items(3)) AS alike,
    (SELECT count(*) FROM shop.explain_score(1, 18) WHERE kind = 'boost') AS boosts;
GRANT SELECT ON seen TO regress_rules_reader;
BEGIN;
DELETE FROM catalog WHERE item_id % 2 = 0;
SELECT seen::text AS without_them FROM seen \gset
ROLLBACK;
ALTER TABLE catalog ENABLE ROW LEVEL SECURITY;
CREATE POLICY odd ON catalog USING (item_id % 2 = 1);
SELECT boosts FROM seen;
SET ROLE regress_rules_reader;
SELECT seen::text = :'without_them' AS as_if_deleted, cardinality(top), boosts FROM seen;
SELECT bool_and(item_id % 2 = 1) AS odd FROM shop.recommend(1, 50, options => '{"explore": 0.5}');
RESET ROLE;
DROP OWNED BY regress_rules_reader;
DROP ROLE regress_rules_reader;

-- Errors.
SELECT top('{"maxper": {"category": 2}}');
SELECT top('{"max_per": {"categroy": 2}}');
SELECT top('{"max_per": {"boost": 2}}');
SELECT top('{"max_per": {"category": 0}}');
SELECT top('{"max_per": ["category"]}');
SELECT top('{"max_per": {"a": 1, "b": 1, "c": 1, "d": 1, "e": 1, "f": 1, "g": 1, "h": 1, "i": 1}}');
SELECT top('{"explore": 10}');
SELECT top('{"boost": 2}');
SELECT * FROM shop.similar_users(1, options => '{"explore": 0.1}');
SELECT recsys.recommend(recsys.fit(user_id, item_id, '{"algorithm": "popular"}'), 1, options => '{"max_per": {"a": 1}}') FROM log;
UPDATE catalog SET boost = -1 WHERE item_id = 298;
SELECT top('{}');
SELECT cardinality(top('{"boost": false}'));
SELECT recsys.retrain('shop');
UPDATE catalog SET boost = 'NaN' WHERE item_id = 298;
SELECT top('{}');
SELECT recsys.train('SELECT user_id, item_id FROM log', 'bad', items => 'SELECT item_id, available AS boost FROM catalog');
SELECT recsys.train('SELECT user_id, item_id FROM log', 'bad', items => 'SELECT item_id, boost AS variant_of FROM catalog');
