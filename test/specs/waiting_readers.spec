# A call takes its locks after its statement's snapshot.  Having waited, it must
# still see what a plain query would: the new rows, and one version with its views.
#
# User 1 has item 1, so a list that is right never holds it.

setup
{
    CREATE TABLE orders (user_id int, item_id int) PARTITION BY LIST (user_id);
    CREATE TABLE all_orders PARTITION OF orders DEFAULT;
    CREATE INDEX ON orders (user_id);
    INSERT INTO orders VALUES (1, 1), (2, 1), (2, 2), (2, 3);
    CREATE TABLE saved AS TABLE orders;
    CREATE TABLE products AS SELECT generate_series(1, 3) AS item_id;
    CREATE TABLE people AS SELECT user_id, 'peru' AS country FROM generate_series(1, 20) user_id;
    CREATE FUNCTION read_orders() RETURNS TABLE (user_id int, item_id int) STABLE LANGUAGE plpgsql
    AS 'BEGIN RETURN QUERY TABLE public.orders; END';
    DO $$ BEGIN
        SET LOCAL client_min_messages = warning;
        PERFORM recsys.train('orders', 'm', 'popular', 'products');
        PERFORM recsys.train('TABLE saved', 'f', 'popular', history => 'SELECT * FROM read_orders()');
        PERFORM recsys.train('SELECT user_id, 1 AS item_id FROM people', 'u', 'popular',
                             history => 'saved', users => 'people');
    END $$;
}

teardown
{
    DO $$ BEGIN PERFORM recsys.drop_model(model) FROM recsys.models; END $$;
    DROP FUNCTION read_orders;
    DROP TABLE orders, saved, products, people;
}

session writer
setup { BEGIN; SET client_min_messages = warning; }
step reload { TRUNCATE orders; INSERT INTO orders TABLE saved; }
step reload_partition { TRUNCATE all_orders; INSERT INTO orders TABLE saved; }
step reload_products { TRUNCATE products; INSERT INTO products VALUES (1), (3); }
step migrate {
    DO $$ BEGIN
        PERFORM recsys.detach('m');
        ALTER TABLE orders ALTER item_id TYPE bigint;
        PERFORM recsys.attach('m');
    END $$;
}
step to_ratings {
    SELECT version FROM recsys.train('SELECT *, 5 AS rating FROM orders', 'm', 'popular', replace => true);
}
step drop_items { SELECT version FROM recsys.train('orders', 'm', 'popular', '', replace => true); }
step other_users {
    SELECT version FROM recsys.train('SELECT user_id, 1 + user_id % 2 AS item_id FROM people', 'u',
        'popular', replace => true, users => 'SELECT user_id, country AS land FROM people');
}
step drop_users {
    SELECT version FROM recsys.train('SELECT user_id, 1 + user_id % 2 AS item_id FROM people', 'u',
        'popular', replace => true, users => '');
}
step roll_back { SELECT recsys.rollback('m'); }
step commit { COMMIT; }

session reader
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM saved; }
step list { SELECT array_agg(item_id) FROM m.recommend(1); }
step lists { SELECT array_agg(item_id) FROM m.recommend_all() WHERE user_id = 1; }
step through_function { SELECT array_agg(item_id) FROM f.recommend(1); }
step newcomer { SELECT count(*) FROM u.recommend(99); }
step retrain { SELECT users, interactions FROM recsys.retrain('m'); }
step end { COMMIT; }

permutation reload list commit
permutation list reload_partition list commit
permutation reload lists commit
permutation list reload_products list commit
permutation list migrate list commit
permutation reload retrain commit

# A snapshot that cannot be renewed is a serialization failure.
permutation snapshot reload commit list end
permutation reload through_function commit through_function

# Other inputs come with the version that was trained on them.
permutation list to_ratings list commit
permutation drop_items list commit
permutation snapshot to_ratings commit list end
permutation snapshot drop_items commit list end
permutation to_ratings roll_back list commit
permutation newcomer other_users newcomer commit
permutation snapshot drop_users commit newcomer end
