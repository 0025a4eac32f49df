-- Options and settings: each mistake gets an error that says what to type.
\set SHOW_CONTEXT never
CREATE TABLE plays AS
SELECT g % 50 AS user_id, hashint4(g) % 20 AS item_id FROM generate_series(1, 500) g;
CREATE INDEX ON plays (user_id);

-- Options reach the trainer, and a JSON null asks for the default.
SELECT settings @> '{"factors": 3, "iterations": 2, "regularization": 0.25, "seed": 7}' AS kept,
       jsonb_typeof(settings -> 'alpha') AS alpha
FROM recsys.train('plays', 'm', 'als', options =>
    '{"factors": 3.0, "iterations": 2, "regularization": 0.25, "seed": 7, "alpha": null}');
SELECT algorithm FROM recsys.train('plays', 'defaults', 'popular', options => NULL, replace => NULL);

-- A validation that cannot be done says so.
SELECT metrics FROM recsys.train('SELECT * FROM plays WHERE user_id = 1 LIMIT 1', 'tiny', 'popular',
                                 options => '{"validate": true, "history": "stored"}');

-- Unknown names.
SELECT recsys.train('plays', 'x', 'ALS');
\echo :LAST_ERROR_SQLSTATE
SELECT recsys.train('plays', 'x', 'itemknn');
SELECT recsys.train('plays', 'x', 'transformer');
SELECT recsys.train('plays', 'x', 'als', options => '{"factor": 8}');
SELECT recsys.train('plays', 'x', 'als', options => '{"regularisation": 8}');
SELECT recsys.train('plays', 'x', 'als', options => '{"lambda": 8}');
SELECT recsys.train('plays', 'x', 'item_knn', options => '{"neighbours": 8}');

-- An option of another algorithm, and an algorithm for other data.
SELECT recsys.train('plays', 'x', 'popular', options => '{"alpha": 8}');
SELECT recsys.train('plays', 'x', 'bayesian_mf');
SELECT recsys.train('plays', 'x', 'content');

-- Bad values.
SELECT recsys.train('plays', 'x', 'als', options => '{"iterations": 0}');
SELECT recsys.train('plays', 'x', 'als', options => '{"iterations": 2.5}');
SELECT recsys.train('plays', 'x', 'als', options => '{"iterations": "8"}');
SELECT recsys.train('plays', 'x', 'als', options => '{"iterations": 1e400}');
SELECT recsys.train('plays', 'x', 'als', options => '{"decay_floor": [1]}');
SELECT recsys.train('plays', 'x', 'als', options => '{"validate": 1}');
SELECT recsys.train('plays', 'x', 'als', options => '{"feedback": "ratings"}');
SELECT recsys.train('plays', 'x', 'als', options => '{"history": true}');
SELECT recsys.train('plays', 'x', 'als', options => '{"language": 1}');
SELECT recsys.train('plays', 'x', 'als', options => '["factors"]');
SELECT recsys.train('plays', 'x', 'als', options => '8');
SELECT to_regnamespace('x') AS left_behind;

-- The memory limit refuses a training, and what was refused is given back.
SET application_name = 'shop';
SET recsys.max_memory = '8MB';
DO $$
BEGIN
    FOR attempt IN 1..20 LOOP
        BEGIN
            PERFORM recsys.train('SELECT g AS user_id, g AS item_id FROM generate_series(1, 20000) g',
                                 'x', 'als', options => '{"factors": 256}');
            RAISE 'the limit did not hold';
        EXCEPTION WHEN configuration_limit_exceeded THEN
        END;
    END LOOP;
END $$;
SELECT application_name FROM pg_stat_activity WHERE pid = pg_backend_pid();
SELECT version FROM recsys.retrain('defaults');
RESET recsys.max_memory;

-- Progress shows in pg_stat_activity, and only while training lasts.
CREATE FUNCTION activity() RETURNS text LANGUAGE sql AS $$
    SELECT application_name FROM pg_stat_activity WHERE pid = pg_backend_pid()
$$;
SET client_min_messages = warning;
SELECT version FROM recsys.train('SELECT 1 AS user_id, activity() AS item_id', 'progress', 'popular',
                                 options => '{"history": "stored"}');
SELECT item_id AS during, activity() AS afterwards FROM progress.recommend(2);

-- Only a superuser raises the memory limit; anyone may narrow the kernels.
SELECT name, context, enumvals FROM pg_settings WHERE name LIKE 'recsys.%' ORDER BY name;
SET recsys.kernels = portable;
SELECT version FROM recsys.retrain('m');
