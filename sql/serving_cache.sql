-- The files and the memory that hold models ready for serving.
SET client_min_messages = warning;
\pset format unaligned
\pset tuples_only on

CREATE VIEW files AS
SELECT name FROM pg_ls_tmpdir(), pg_database
WHERE datname = current_database() AND name LIKE format('pgsql\_tmp\_recsys.%s.%%', oid);

CREATE TABLE sales AS
SELECT user_id, (user_id * 37 + n * n) % 2000 AS item_id FROM generate_series(1, 500) user_id, generate_series(1, 20) n;
CREATE INDEX ON sales (user_id);

-- A small model needs no file.
SELECT users FROM recsys.train('sales', 'small', 'popular');
SELECT count(*) FROM small.recommend(1);
SELECT count(*) FROM files;

-- A large one is written once, by its training, and serves another connection the same.
SELECT users FROM recsys.train('sales', 'large', 'als', options => '{"factors": 32, "iterations": 2}');
SELECT count(*) FROM files;
CREATE TABLE first_list AS SELECT * FROM large.recommend(1);
CREATE TABLE first_file AS SELECT name, (pg_stat_file('base/pgsql_tmp/' || name)).* FROM files;
\connect
SET client_min_messages = warning;
SELECT count(*) FROM large.recommend(1) NATURAL JOIN first_list;
SELECT count(*), bool_and(name = (SELECT name FROM first_file)) FROM files;

-- An open cursor keeps its version while the model is replaced.
BEGIN;
DECLARE lists CURSOR FOR SELECT r.* FROM generate_series(1, 2) n, large.recommend(1, n) r;
MOVE 1 IN lists;
INSERT INTO sales SELECT user_id, item_id + 1 FROM sales WHERE user_id > 1;
SELECT version FROM recsys.retrain('large');
SELECT count(*) FROM large.recommend(1) NATURAL JOIN first_list;
DO $$
DECLARE
    lists refcursor := 'lists';
    fetched first_list;
BEGIN
    FETCH lists INTO fetched;
    RAISE WARNING 'the first version: %', fetched IN (SELECT f FROM first_list f);
END $$;
ROLLBACK;

-- The version that was rolled back is never served again.
SELECT count(*) FROM large.recommend(1) NATURAL JOIN first_list;

-- Retraining leaves two files at most, and this backend one copy.
DO $$
BEGIN
    FOR round IN 1 .. 10 LOOP
        PERFORM recsys.retrain('large');
        PERFORM large.recommend(1);
    END LOOP;
END $$;
SELECT count(*) FROM files;
SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'recsys model';

-- Calls, and calls that fail, leave no memory behind.
DO $$
BEGIN
    FOR round IN 1 .. 200 LOOP
        PERFORM * FROM large.recommend(round);
        BEGIN
            PERFORM * FROM large.recommend(round, -1);
        EXCEPTION WHEN invalid_parameter_value THEN
        END;
    END LOOP;
END $$;
SELECT count(*) <= 20 FROM pg_backend_memory_contexts WHERE name LIKE 'recsys %';

SELECT recsys.drop_model('large');
SELECT count(*) FROM files;

-- A statement may use more values than an idle backend keeps.
SELECT count(recsys.predict(model, 1, 1))
FROM (SELECT recsys.fit(1, item_id, '{"algorithm": "popular"}'::jsonb) AS model
      FROM generate_series(1, 400) item_id GROUP BY item_id) m;
SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'recsys model';
