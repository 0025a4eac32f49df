-- What train reads, and what it refuses to guess.
\set SHOW_CONTEXT never
SET client_min_messages = warning;

CREATE FUNCTION counts(source text, options jsonb DEFAULT '{}',
    OUT feedback text, OUT users bigint, OUT items bigint, OUT interactions bigint, OUT skipped bigint)
LANGUAGE sql AS $$
    SELECT feedback, users, items, interactions, skipped
    FROM recsys.train(source, 'm', 'popular', options => options, replace => true)
$$;

-- The name of the feedback column says what it means.
CREATE TABLE log (user_id int, item_id int, amount numeric, at date);
INSERT INTO log VALUES (1, 1, 5, '2020-01-01'), (1, 2, 0, '2020-01-02'), (2, 1, -3, NULL);
SELECT * FROM counts('SELECT user_id, item_id FROM log');
SELECT * FROM counts('SELECT user_id, item_id, amount AS rating FROM log');
SELECT * FROM counts('SELECT user_id, item_id, amount > 0 AS liked FROM log');

-- A weight of 0 or less is no interaction, but whoever returned an item has had it.
SELECT * FROM counts('SELECT user_id, item_id, amount AS weight FROM log');
SELECT item_id, basis FROM m.recommend(2);
SELECT item_id, basis FROM m.recommend(2, include_seen => true);

-- A repeated event is one pair, and a return takes a purchase back.
SELECT * FROM counts($$SELECT * FROM (VALUES (1, 1), (1, 1), (2, 1)) v(user_id, item_id)$$);
SELECT * FROM counts($$SELECT * FROM (VALUES (1, 1, 2), (1, 1, -2), (1, 2, 2), (1, 2, -1))
                       v(user_id, item_id, weight)$$);

-- Rows with a NULL id or NULL feedback are skipped and counted; a NULL time is not.
SELECT * FROM counts($$SELECT * FROM (VALUES (1, 1, 4, NULL::date), (NULL, 1, 4, NULL),
    (1, NULL, 4, NULL), (2, 2, NULL, NULL), (3, 3, 1, 'infinity'), (4, 3, 1, '5874897-12-31'))
    v(user_id, item_id, rating, occurred_at)$$);

-- Of repeated ratings the latest counts, whatever the type of the time; else their mean.
CREATE TABLE repeats (user_id int, item_id int, rating numeric(2, 1), at timestamp);
INSERT INTO repeats VALUES (1, 1, 4.5, '2020-01-02'), (1, 1, 1.5, '2020-01-01');
SELECT interactions FROM counts('SELECT user_id, item_id, rating FROM repeats');
SELECT m.predict(1, 1);
SELECT interactions FROM counts('SELECT user_id, item_id, rating, at AS occurred_at FROM repeats');
SELECT m.predict(1, 1);
SELECT interactions FROM counts('SELECT user_id, item_id, rating, at::date AS occurred_at FROM repeats');
SELECT m.predict(1, 1);
SELECT interactions FROM counts($$SELECT user_id, item_id, rating,
                                         at AT TIME ZONE 'UTC' AS occurred_at FROM repeats$$);
SELECT m.predict(1, 1);

-- Every type of number, and a domain over one, gives the same model.
CREATE DOMAIN stars AS int;
CREATE TABLE digests (digest text);
DO $$
DECLARE
    type text;
BEGIN
    FOREACH type IN ARRAY '{int2, int4, int8, float4, float8, numeric, "numeric(30, 20)", stars}'::text[]
    LOOP
        PERFORM counts(format('SELECT g %% 70 AS user_id, g AS item_id, (g - 1500)::%s AS rating
                               FROM generate_series(1, 3000) g', type));
        INSERT INTO digests
        SELECT md5(bytes) FROM m.recsys_model WHERE part = 1 ORDER BY version DESC LIMIT 1;
    END LOOP;
END $$;
SELECT count(*) AS types, count(DISTINCT digest) AS models FROM digests;

-- One row is enough; no rows are an error that says why.
SELECT * FROM counts('SELECT 1 AS user_id, 1 AS item_id');
SELECT * FROM counts('SELECT user_id, item_id FROM log WHERE false');
SELECT * FROM counts('SELECT * FROM (VALUES (1, 1, -1), (1, NULL, 1)) v(user_id, item_id, weight)');

-- NaN and infinity are errors that name the pair.
SELECT * FROM counts($$SELECT 7 AS user_id, 8 AS item_id, 'NaN'::float8 AS rating$$);
\echo :LAST_ERROR_SQLSTATE
SELECT * FROM counts($$SELECT 7 AS user_id, 8 AS item_id, 'NaN'::numeric AS rating$$);
SELECT * FROM counts($$SELECT 7 AS user_id, 8 AS item_id, '-Infinity'::real AS weight$$);
SELECT * FROM counts($$SELECT 7 AS user_id, 8 AS item_id, 1e30 AS weight$$);

-- A missing id is an error that shows the alias to write.
CREATE TABLE ratings (user_id int, movie_id int, rating real);
CREATE TABLE lines (id int, sku text, customer_id int, weight int);
CREATE TABLE shouting ("User_ID" int, item_id int);
SELECT * FROM counts('ratings');
\echo :LAST_ERROR_SQLSTATE
SELECT * FROM counts('lines');
SELECT * FROM counts('shouting');
SELECT * FROM counts('SELECT * FROM ratings');
SELECT * FROM counts('SELECT FROM log');
SELECT * FROM counts('SELECT * FROM log a, log b');

-- Feedback is never guessed.
CREATE TABLE reviews (id int, user_id int, item_id int, shop_id int, stars int, body text);
INSERT INTO reviews VALUES (1, 1, 1, 1, 5, 'good');
SELECT * FROM counts('reviews');
SELECT * FROM counts('SELECT user_id, item_id, stars > 3 AS thumb FROM reviews');
SELECT * FROM counts('SELECT user_id, item_id, stars AS rating, 1 AS weight FROM reviews');
SELECT * FROM counts('reviews', '{"feedback": "rating"}');
SELECT * FROM counts('reviews', '{"feedback": "events"}');
SELECT * FROM counts('SELECT id, user_id, item_id, shop_id, body FROM reviews');

-- Columns of the wrong type are errors that show a conversion.
SELECT * FROM counts('SELECT user_id, item_id, body AS rating FROM reviews');
SELECT * FROM counts('SELECT user_id, item_id, true AS rating FROM reviews');
SELECT * FROM counts('SELECT user_id, item_id, stars AS liked FROM reviews');
SELECT * FROM counts('SELECT user_id, item_id, 1600000000 AS occurred_at FROM reviews');

-- Unused columns are named, and the view leaves them out.
CREATE INDEX ON reviews (user_id);
RESET client_min_messages;
SELECT feedback FROM counts('reviews', '{"feedback": "events"}');
SELECT * FROM m.recsys_source;

-- So is a history that lacks the source's times.
SELECT feedback FROM recsys.train('SELECT user_id, item_id, now() AS occurred_at FROM reviews', 'm',
    'popular', history => 'SELECT user_id, item_id FROM reviews', replace => true);
SET client_min_messages = warning;

-- A name may be qualified, quoted or a view's; a query may end in a comment or a semicolon.
CREATE SCHEMA "Odd; place";
CREATE VIEW "Odd; place"."a ""view""" AS SELECT user_id, item_id FROM log;
CREATE VIEW "Pairs" AS SELECT user_id, item_id FROM log;
SELECT interactions FROM counts(' "Odd; place" . "a ""view""" ');
SELECT interactions FROM counts('SELECT * FROM "Pairs" -- all of them');
SELECT interactions FROM counts('/* first */ WITH p AS (TABLE "Pairs") SELECT * FROM p; -- last');
SELECT interactions FROM counts('(TABLE "Pairs") UNION ALL (SELECT 9, 9) ORDER BY 1');
SELECT * FROM counts('Pairs');

-- Anything but one SELECT is refused, and none of it runs.
\set VERBOSITY terse
SELECT * FROM counts('TABLE "Pairs"; DELETE FROM log');
SELECT * FROM counts('DELETE FROM log RETURNING user_id, item_id');
SELECT * FROM counts('WITH d AS (DELETE FROM log RETURNING user_id, item_id) TABLE d');
SELECT * FROM counts('SELECT user_id, item_id INTO copied FROM log');
SELECT * FROM counts('SELECT user_id, item_id FROM log FOR UPDATE');
SELECT * FROM counts('SELECT 1) x; DELETE FROM log; --');
SELECT * FROM counts('');
SELECT * FROM counts('nowhere');
SELECT * FROM counts(NULL);
SELECT count(*) AS rows_left, to_regclass('copied') AS copied FROM log;
\set VERBOSITY default

-- A model cannot depend on a temporary table.
CREATE TEMP TABLE fleeting AS TABLE "Pairs";
SELECT * FROM counts('fleeting');

-- The history must agree with the source.
SELECT version FROM recsys.train('"Pairs"', 'h', 'popular',
    history => 'SELECT user_id::text, item_id FROM log');
SELECT version FROM recsys.train('"Pairs"', 'h', 'popular',
    history => 'SELECT user_id, item_id, amount AS rating FROM log');

-- What a user has seen comes from the history, live or stored, not from the source.
SELECT version FROM recsys.train('"Pairs"', 'h', 'popular',
    history => 'SELECT * FROM "Pairs" UNION ALL SELECT 3, 1');
SELECT item_id FROM h.recommend(3);
SELECT version FROM recsys.train('"Pairs"', 'h', 'popular', replace => true,
    history => 'SELECT * FROM "Pairs" UNION ALL SELECT 3, 2', options => '{"history": "stored"}');
SELECT item_id FROM h.recommend(3);

-- The same rows give the same bytes, whatever their order and the number of threads.
CREATE TABLE plays AS
SELECT 'u' || hashint4(g) % 150 AS user_id, hashint4(-g) % 60 AS item_id, 1 + g % 7 / 3.0 AS weight
FROM generate_series(1, 20000) g;
SET recsys.threads = 1;
SELECT version FROM recsys.train('plays', 'one', 'als');
SET recsys.threads = 4;
SELECT version FROM recsys.train('SELECT * FROM plays ORDER BY md5(plays::text)', 'four', 'als');
SELECT bool_and(a.bytes = b.bytes) AS same
FROM one.recsys_model a JOIN four.recsys_model b USING (version, part) WHERE part > 0;

-- Parallel workers may feed the reader.
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT interactions = (SELECT count(DISTINCT (user_id, item_id)) FROM plays) AS all_pairs
FROM recsys.retrain('one');

-- Feedback that a float cannot carry is refused, and the rounding of one rating is not.
SET client_min_messages = warning;
SELECT FROM recsys.train('SELECT 1 AS user_id, n AS item_id, 1e9 + n AS rating FROM generate_series(1, 5) n', 'narrow');
SELECT recsys.fit(1, n, n * 1e-300, '{"feedback": "events"}') FROM generate_series(1, 5) n;
SELECT recsys.fit(1, n, n * 0.1::float8 / n, '{"feedback": "rating"}') IS NOT NULL AS is_fitted
FROM generate_series(1, 5) n;
