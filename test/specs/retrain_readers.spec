# Readers never wait for a training, and each statement sees one version.
#
# Each version knows one more item, so the length of a list shows which serves.

setup
{
    CREATE TABLE orders AS SELECT 1 AS user_id, generate_series(1, 2) AS item_id;
    CREATE INDEX ON orders (user_id);
    DO $$ BEGIN PERFORM recsys.train('orders', 'm', 'popular'); END $$;
    CREATE FUNCTION grow() RETURNS bigint LANGUAGE sql AS $$
        INSERT INTO orders SELECT 1, max(item_id) + 1 FROM orders;
        SELECT version FROM recsys.retrain('m');
    $$;
}

teardown
{
    DO $$ BEGIN PERFORM recsys.drop_model('m'); END $$;
    DROP TABLE orders;
    DROP FUNCTION grow;
}

session trainer
step begin { BEGIN; }
step grow { SELECT grow(); }
step grow_past_retention { SELECT max(grow()) FROM generate_series(1, 4); }
step replace { SELECT version FROM recsys.train('orders', 'm', 'als', replace => true); }
step redefine {
    SELECT version
    FROM recsys.train('SELECT * FROM orders WHERE item_id = 1', 'm', 'popular', replace => true);
}
step roll_back { SELECT recsys.rollback('m'); }
step own_list { SELECT count(*) FROM m.recommend(0); }
step savepoint { SAVEPOINT s; }
step undo { ROLLBACK TO s; }
step commit { COMMIT; }
step abort { ROLLBACK; }
step hold { SELECT pg_advisory_lock(1); }
step release { SELECT pg_advisory_unlock(1); }

session reader
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM orders; }
step list { SELECT count(*) FROM m.recommend(0); }
step end { COMMIT; }
step paused_lists {
    SELECT (SELECT count(*) FROM m.recommend(0)) AS before,
           pg_advisory_xact_lock(1) AS pause,
           (SELECT count(*) FROM m.recommend(-1)) AS after;
}

session cleaner
step vacuum { VACUUM m.recsys_model; }

# A version is served once it is committed.
permutation list begin grow list commit list

# So too for rollback, and for replace on the same inputs.
permutation grow begin roll_back list commit list
permutation begin replace list commit list

# New inputs mean new views: a reader waits for their commit, and does not fail.
permutation list begin redefine list commit

# An old snapshot loads its version even after that is dropped and vacuumed.
permutation snapshot grow_past_retention vacuum list end list

# A statement that spans a commit keeps its version.
permutation hold paused_lists grow release list

# What is aborted is never served, though it had been loaded and its number is used again.
permutation begin grow own_list abort list own_list replace list own_list
permutation begin grow savepoint grow own_list undo own_list commit list
