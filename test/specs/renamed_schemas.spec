# A training stays with its model when two models' schemas swap their names.

setup
{
    CREATE TABLE few AS SELECT 1 AS user_id, generate_series(1, 2) AS item_id;
    CREATE TABLE many AS SELECT 1 AS user_id, generate_series(11, 15) AS item_id;
    CREATE FUNCTION pause() RETURNS boolean LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN true; END';
    DO $$ BEGIN
        SET LOCAL client_min_messages = warning;
        PERFORM recsys.train('SELECT * FROM few WHERE pause()', 'a', 'popular',
                             'SELECT item_id FROM few', 'few');
        PERFORM recsys.train('many', 'b', 'popular', 'SELECT item_id FROM many');
    END $$;
}

teardown
{
    DO $$ BEGIN PERFORM recsys.drop_model(model) FROM recsys.models; END $$;
    DROP TABLE few, many;
    DROP FUNCTION pause;
}

session migrator
step hold { SELECT pg_advisory_lock(1); }
step swap { ALTER SCHEMA a RENAME TO c; ALTER SCHEMA b RENAME TO a; ALTER SCHEMA c RENAME TO b; }
step release { SELECT pg_advisory_unlock(1); }

session trainer
step retrain { SELECT model, version, items FROM recsys.retrain('a'); }
step look {
    SELECT ARRAY(SELECT item_id FROM a.recommend(0)) AS a, (SELECT count(*) FROM a.recsys_model) AS a_rows,
           ARRAY(SELECT item_id FROM b.recommend(0)) AS b, (SELECT count(*) FROM b.recsys_model) AS b_rows;
}

session other
step retrain_new_a { SELECT model, version, items FROM recsys.retrain('a'); }
step retrain_new_b { SELECT model, version, items FROM recsys.retrain('b'); }

permutation hold retrain swap release look

# Its lock goes with it.
permutation hold retrain swap retrain_new_a retrain_new_b release look
