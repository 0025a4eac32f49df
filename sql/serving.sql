-- What the serving functions do with their arguments, with each type of id, and with live data.
SET client_min_messages = warning;
\set SHOW_CONTEXT never
\pset format unaligned
\pset tuples_only on

-- Item k has 10 - k users, so the popular order is 1 to 9.  User u has the items up to u.
CREATE TABLE sales AS
SELECT user_id, item_id FROM generate_series(1, 9) user_id, generate_series(1, user_id) item_id;
CREATE INDEX ON sales (user_id);
SELECT items FROM recsys.train('sales', algorithm => 'popular');

-- Pages
SELECT rank, item_id, basis FROM recommend(2, 3);
SELECT rank, item_id FROM recommend(2, 3, skip => 3);
SELECT rank, item_id FROM recommend(2, 3, skip => 6);
SELECT count(*) FROM recommend(2, 0);
SELECT count(*) FROM recommend(2, 2147483647);
SELECT count(*) FROM recommend(2, 2147483647, skip => 2147483647, diversity => 1);

-- Limits
SELECT * FROM recommend(2, -1);
SELECT * FROM recommend(2, 2147483648);
SELECT * FROM recommend(2, skip => -1);
SELECT * FROM recommend(2, diversity => 1.5);
SELECT * FROM recommend(2, diversity => 'NaN');
SELECT * FROM recommend(2, among => array_fill(NULL::bigint, '{10000001}'));
SELECT * FROM recommend_all(-1);
SELECT * FROM audience(1, -1);

-- NULL is the default for all but n, among and user_ids.
SELECT array_agg(item_id) FROM recommend(7, exclude => NULL, include_seen => NULL,
    diversity => NULL, skip => NULL, options => NULL);
SELECT * FROM recommend(7, NULL);
SELECT array_agg(item_id) FROM recommend_for_items(NULL, 3);
SELECT array_agg(item_id) FROM similar_items(NULL, 3);
SELECT (SELECT count(*) FROM similar_users(NULL)), (SELECT count(*) FROM audience(NULL)),
    (SELECT count(*) FROM audience(404)), (SELECT count(*) FROM explain_score(NULL, NULL));
SELECT count(*) FROM recommend_all(user_ids => (SELECT array_agg(user_id) FROM sales WHERE false));

-- Arrays may have repeats, NULLs, unknown ids and any shape.
SELECT array_agg(item_id) FROM recommend(1, among => '{{9, 3, 3}, {NULL, 404, 5}}', exclude => '[5:6]={5, NULL}');

-- Options
SELECT count(*) FROM recommend(2, options => '{}');
SELECT * FROM recommend(2, options => '{"fresh": true}');
SELECT * FROM similarities(options => '[]');

-- A basket's values: NULL and NaN skip their item, and a return takes it back.
SELECT array_agg(item_id) FROM recommend_for_items('{1, 2, 3, 4, 4}', 4, '{1, NULL, NaN, 1, -1}');
SELECT * FROM recommend_for_items('{1, 2}', item_values => '{1}');

-- A model says what it lacks.
SELECT * FROM item_factors();
SELECT * FROM similarities();

-- A stream can be left early and started again.
SELECT n, a.user_id, a.item_id FROM generate_series(1, 2) n,
    LATERAL (SELECT * FROM recommend_all(n) OFFSET 1 LIMIT 2) a;

-- Users u and v have min(u, v) items in common, so their cosine is that over sqrt(u v).
SELECT user_id, abs(score - least(user_id, 4) / sqrt(user_id * 4)) < 1e-6 FROM similar_users(4, 3);

-- The generated functions are inlined.
EXPLAIN (COSTS OFF) SELECT * FROM recommend(2);
EXPLAIN (COSTS OFF) SELECT * FROM recommend_all();

-- PL/pgSQL keeps an expression's state between statements, but not their history.
SELECT items FROM recsys.train('sales', 'factors', 'als', options => '{"factors": 2}');
CREATE FUNCTION stable_prediction() RETURNS float8 STABLE LANGUAGE plpgsql
AS $$ BEGIN RETURN factors.predict(50, 2); END $$;
DO $$
DECLARE
    direct float8[];
    nested float8[];
BEGIN
    FOR item IN 3 .. 6 LOOP
        INSERT INTO sales VALUES (50, item);
        direct := direct || factors.predict(50, 2);
        nested := nested || (SELECT stable_prediction());
    END LOOP;
    RAISE WARNING 'distinct predictions: %, the same when nested: %',
        (SELECT count(DISTINCT p) FROM unnest(direct) p), direct = nested;
END $$;
DELETE FROM sales WHERE user_id = 50;

-- A factor model's score is the dot product of the vectors that it exports.
SELECT count(*), bool_and(abs(factors.predict(user_id, item_id) -
        (SELECT sum(a * b) FROM unnest(u.factors, i.factors) v (a, b))) < 1e-3)
FROM factors.user_factors() u, factors.item_factors() i;

-- Without item-item weights, its similarities are the similar items that score above 0.
SELECT count(*) > 0, bool_and(s.score IS NOT DISTINCT FROM l.score)
FROM factors.similarities() s
FULL JOIN (SELECT id AS item_id, r.item_id AS other_id, score
           FROM generate_series(1, 9) id, factors.similar_items(id) r WHERE score > 0) l
USING (item_id, other_id);

-- History is read the same by any plan, whatever has been updated, deleted or rolled back.
CREATE TABLE ratings (note text, user_id int, item_id int, rating numeric) WITH (fillfactor = 50);
INSERT INTO ratings SELECT repeat('x', item_id % 50), user_id, item_id, 1 + (user_id * item_id) % 5
FROM generate_series(1, 300) item_id, generate_series(1, 40) user_id WHERE (user_id + item_id) % 3 > 0;
CREATE INDEX ON ratings (user_id);
ANALYZE ratings;
SELECT items FROM recsys.train('SELECT user_id, item_id, rating FROM ratings', 'rated', 'als');
UPDATE ratings SET rating = 6 - rating WHERE item_id % 4 = 0;
UPDATE ratings SET rating = CASE WHEN item_id = 10 THEN 'NaN'::numeric END WHERE item_id IN (10, 11);
DELETE FROM ratings WHERE item_id % 7 = 0;
BEGIN;
UPDATE ratings SET rating = 1;
ROLLBACK;
CREATE TABLE by_one_pass AS SELECT * FROM rated.recommend_all(999, ARRAY(SELECT generate_series(1, 40)));
CREATE VIEW agreement AS
SELECT ARRAY(SELECT ROW(r.*) FROM rated.recommend(7, 999) r) =
    ARRAY(SELECT ROW(rank, item_id, score, basis) FROM by_one_pass WHERE user_id = 7 ORDER BY rank);
SET enable_seqscan = off;
DISCARD PLANS;
TABLE agreement;
SET enable_bitmapscan = off;
DISCARD PLANS;
TABLE agreement;
RESET enable_seqscan;
RESET enable_bitmapscan;
DROP INDEX ratings_user_id_idx;
TABLE agreement;

-- Without an index, a call for each row still scans the history only a few times.
BEGIN;
SELECT pg_stat_get_xact_numscans('ratings'::regclass) AS scans \gset
SELECT count(rated.predict(user_id, item_id)) FROM generate_series(1, 1000) user_id, generate_series(1, 3) item_id;
SELECT count(*) FROM generate_series(1, 1000) user_id, rated.recommend(user_id, 1);
SELECT pg_stat_get_xact_numscans('ratings'::regclass) - :scans BETWEEN 2 AND 20;
COMMIT;

-- If one pass does not fit in memory, predict does without it, and recommend_all is refused.
SELECT sum(rated.predict(user_id, 1) ORDER BY user_id) AS total FROM generate_series(1, 40) user_id \gset
SET recsys.max_memory = '64kB';
SELECT sum(rated.predict(user_id, 1) ORDER BY user_id) = :total FROM generate_series(1, 40) user_id;
\set VERBOSITY terse
SELECT count(*) FROM rated.recommend_all();
\set VERBOSITY default
RESET recsys.max_memory;

-- Only the ten worst of 1,000 items are available, with and without an index on the catalog.
CREATE TABLE views AS
SELECT user_id, item_id FROM generate_series(1, 1000) item_id, generate_series(1, (1009 - item_id) / 100 + 1) user_id;
CREATE TABLE stock AS SELECT item_id, item_id > 990 AS available FROM generate_series(1, 1000) item_id;
SELECT items FROM recsys.train('views', 'stocked', 'popular', 'stock');
SELECT array_agg(item_id) FROM stocked.recommend(404);
CREATE UNIQUE INDEX ON stock (item_id);
ANALYZE stock;
SELECT array_agg(item_id) FROM stocked.recommend(404);
UPDATE stock SET available = CASE WHEN item_id % 2 = 0 THEN true END;
SELECT array_agg(item_id) FROM stocked.recommend(404, 5);
SELECT array_agg(item_id) FROM stocked.recommend_all(5, '{404}');

-- Lists made in many batches, on several threads, are those made one at a time.
SET recsys.threads = 3;
SET recsys.max_memory = '2MB';
SELECT count(*) FROM stocked.recommend_all(20, ARRAY(SELECT generate_series(1, 3000)), exclude => '{4}')
NATURAL JOIN (SELECT * FROM generate_series(1, 3000) user_id, stocked.recommend(user_id, 20, exclude => '{4}')) r
WHERE user_id > 11;
RESET recsys.threads;
RESET recsys.max_memory;

-- An item added after training is left out once the user has it, or it is excluded.
INSERT INTO stock VALUES (2001, true), (2002, true), (2003, true);
INSERT INTO views VALUES (1, 2001), (77, 2002);
SELECT item_id, basis FROM stocked.recommend(1, exclude => '{2003}');
SELECT array_agg(item_id) FROM stocked.recommend(1, among => '{2001, 2003, 2004}', include_seen => true);
SELECT user_id, array_agg(item_id) FROM stocked.recommend_all(among => '{2001, 2002}')
WHERE user_id IN (1, 2, 77) GROUP BY 1 ORDER BY 1;

-- A lookup in a partitioned history reads one partition.
CREATE TABLE sharded (user_id int, item_id int) PARTITION BY HASH (user_id);
CREATE TABLE shard_0 PARTITION OF sharded FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE shard_1 PARTITION OF sharded FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO sharded TABLE sales;
SELECT items FROM recsys.train('sharded', 'sharded', 'popular');
BEGIN;
CREATE VIEW shard_scans AS
SELECT pg_stat_get_xact_numscans('shard_0'::regclass) + pg_stat_get_xact_numscans('shard_1'::regclass) AS scans;
TABLE shard_scans \gset
SELECT array_agg(item_id) FROM sharded.recommend(7);
SELECT scans - :scans FROM shard_scans;
COMMIT;

-- Ids are equal as their type says, in the history, the catalog and the arguments.
CREATE EXTENSION citext;
CREATE DOMAIN small_id AS smallint CHECK (VALUE > 0);
CREATE FUNCTION served(id_type text, first text, second text, third text, other_spelling text)
RETURNS text LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format('CREATE TABLE typed (user_id %1$s, item_id %1$s); CREATE INDEX ON typed (user_id);
                    CREATE TABLE typed_items (item_id %1$s PRIMARY KEY)', id_type);
    EXECUTE format('INSERT INTO typed VALUES (%1$L, %1$L), (%2$L, %1$L), (%2$L, %2$L);
                    INSERT INTO typed_items VALUES (%1$L), (%2$L)', first, second);
    PERFORM recsys.train('typed', 'typed', 'item_knn', 'typed_items');
    EXECUTE format('INSERT INTO typed_items VALUES (%L)', third);
    EXECUTE format($query$ SELECT concat_ws(' ',
        ARRAY(SELECT item_id FROM typed.recommend(%1$L)),
        ARRAY(SELECT item_id FROM typed.recommend(NULL, among => %2$L)),
        ARRAY(SELECT item_id FROM typed.recommend_all(1, %2$L))) $query$,
        other_spelling, ARRAY[other_spelling]) INTO result;
    PERFORM recsys.drop_model('typed');
    DROP TABLE typed, typed_items;
    RETURN result;
END $$;
SELECT served('small_id', '1', '2', '3', '01');
SELECT served('text', 'it''s', '日本', '"', 'it''s');
SELECT served('varchar(5)', 'a', 'A', 'a ', 'a');
SELECT served('char(5)', 'a', 'b', 'c', 'a  ');
SELECT served('citext', 'Ann', 'Bob', 'Cy', 'ANN');
SELECT served('numeric', '1.0', '-2.50', '1e3', '1.000');
SELECT served('uuid', repeat('a', 32), repeat('b', 32), repeat('c', 32), repeat('A', 32));

-- An id too wide for its column is an unknown one.
SELECT array_agg(item_id) FROM recommend(9223372036854775807, 2);

-- A model follows its schema's name, and a detached one says what to do.
SELECT count(*) FROM stocked.recommend(404);
SELECT count(*) FROM factors.recommend(NULL);
ALTER SCHEMA stocked RENAME TO "Stocked Shop";
ALTER SCHEMA factors RENAME TO moved;
SELECT count(*) FROM moved.recommend(1);
SELECT count(*) FROM "Stocked Shop".recommend(404);
SELECT recsys.detach('Stocked Shop');
SELECT count(*) FROM "Stocked Shop".similar_items(1);
SELECT recsys.attach('Stocked Shop');
SELECT count(*) FROM "Stocked Shop".similar_items(1);

-- The entry points refuse what no generated function would pass.
SELECT recsys._serve_score('sales', 'predict', 1, 1);
SELECT recsys._serve_score(0, 'predict', 1, 1);
SELECT recsys._serve_score(NULL, 'predict', 1, 1) IS NULL;
SELECT recsys._serve_score('recsys_model', NULL, 1, 1);
SELECT recsys._serve_score('recsys_model', 'guess', 1, 1);
SELECT recsys._serve_score('recsys_model', 'predict', 1);
SELECT recsys._serve_score('recsys_model', 'predict', VARIADIC ARRAY[1, 1]);
SELECT recsys._serve_score('recsys_model', 'predict', 1, point(1, 1));
SELECT recsys._serve_score('recsys_model', 'predict', '1', 1.0::numeric(1)) = predict(1, 1);
SELECT recsys._serve_score('recsys_model', 'similar_users', 1, 1::bigint, NULL::jsonb);
SELECT * FROM recsys._serve('recsys_model', 'predict', 1, 1) AS r (score float8);
SELECT recsys._serve('recsys_model', 'similar_users', 1, 1::bigint, NULL::jsonb);
SELECT * FROM recsys._serve('recsys_model', 'similar_users', 1, 'ten', NULL::jsonb) AS r (rank bigint);
SELECT * FROM recsys._serve('recsys_model', 'similar_users', 1, 1::bigint, NULL::jsonb)
    AS r (rank bigint, user_id text, score float8);
SELECT * FROM recsys._serve_factors('moved.recsys_model', 'item_factors', NULL::uuid, NULL::jsonb);
