# Changes to one model queue; those to different models do not.

setup
{
    CREATE TABLE orders AS SELECT 1 AS user_id, generate_series(1, 2) AS item_id;
    CREATE INDEX ON orders (user_id);
    DO $$ BEGIN PERFORM recsys.train('orders', 'm', 'popular'); END $$;
}

teardown
{
    DO $$ BEGIN PERFORM recsys.drop_model(model) FROM recsys.models; END $$;
    DROP TABLE orders;
}

session one
setup { BEGIN; }
step insert1 { INSERT INTO orders VALUES (1, 3); }
step retrain1 { SELECT version, items FROM recsys.retrain('m'); }
step create1 { SELECT version FROM recsys.train('orders', 'new', 'popular'); }
step pin1 { SELECT recsys.rollback('m', 1); }
step drop1 { SELECT recsys.drop_model('m'); }
step commit1 { COMMIT; }
step abort1 { ROLLBACK; }

session two
step snapshot2 { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM orders; }
step retrain2 { SELECT version, items FROM recsys.retrain('m'); }
step create2 { SELECT version FROM recsys.train('orders', 'new', 'popular'); }
step end2 { ROLLBACK; }

# The second trains on the rows as they are after its wait.
permutation insert1 retrain1 retrain2 commit1
permutation insert1 retrain1 retrain2 abort1

# Two first trainings queue too.
permutation create1 create2 commit1
permutation create1 create2 abort1

# The second sees what the first did to the model.
permutation pin1 retrain2 commit1
permutation drop1 retrain2 commit1

# Under an older snapshot it fails as any conflicting update does.
permutation snapshot2 retrain1 retrain2 commit1 end2

permutation retrain1 create2 commit1
