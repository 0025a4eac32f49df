-- What is rising.  The data spans five weeks, of which week 0 is the latest.
SET client_min_messages = warning;

-- So many users, the same ones each time, take an item in each of these weeks.
CREATE FUNCTION takes(item integer, users integer, weeks integer[])
RETURNS TABLE (user_id integer, item_id integer, occurred_at date) LANGUAGE sql
BEGIN ATOMIC
    SELECT u, item, date '2024-03-31' - 7 * week - (u - 1) % 7
    FROM generate_series(1, users) u, unnest(weeks) week;
END;

CREATE FUNCTION rising(source text, options jsonb DEFAULT '{}', algorithm text DEFAULT 'item_knn')
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    list text;
BEGIN
    PERFORM recsys.train(source, 'trial', algorithm, options => '{"trending_days": 7}' || options);
    SELECT string_agg(format('%s: %s', item_id, score::numeric(6, 2)), ', ' ORDER BY rank)
    INTO list FROM trial.trending();
    PERFORM recsys.drop_model('trial');
    RETURN coalesce(list, 'nothing');
END $$;

-- Week 0 has 144 of the 720 counts, so a steady item has a fifth of its own there.
CREATE TABLE sales AS
SELECT * FROM takes(1, 100, '{0, 1, 2, 3, 4}')                           -- the best seller
UNION ALL SELECT * FROM takes(2, 5, '{1, 2, 3, 4}')                      -- 20 earlier,
UNION ALL SELECT * FROM takes(2, 30, '{0}')                              -- and now 30
UNION ALL SELECT * FROM takes(3, 10, '{0}')                              -- just launched
UNION ALL SELECT * FROM takes(4, 3, '{0}')                               -- three sales
UNION ALL SELECT t.* FROM takes(5, 1, '{0}') t, generate_series(1, 200)  -- one busy user
UNION ALL SELECT * FROM takes(6, 39, '{1, 2, 3, 4}');                    -- gone

-- Item 2 has 30 ln(0.6 / 0.2) + 20 ln(0.4 / 0.8) = 19.10, and item 3 has 10 ln 5 = 16.09.
-- Item 4 has 3 ln 5, which is under ln 200.
SELECT algorithm, rising('sales', '{}', algorithm)
FROM unnest('{auto, popular, als, pure_svd, ease, item_knn, user_knn}'::text[]) algorithm;

-- None of these changes that: weights, old rows, rows from the future, rows without a time, returns.
SELECT rising('SELECT *, item_id ^ 3 AS weight FROM sales');
SELECT rising($$TABLE sales UNION ALL SELECT * FROM takes(3, 50, '{5, 6}')$$);
SELECT rising($$TABLE sales UNION ALL SELECT * FROM takes(4, 20, '{-100}')$$);
SELECT rising($$TABLE sales UNION ALL SELECT generate_series(11, 30), 4, NULL$$);
SELECT rising($$SELECT *, 1 AS weight FROM sales
                UNION ALL SELECT * FROM takes(7, 20, '{0}'), unnest('{1, -1}'::integer[])$$);

-- Dislikes do not rise, and nor do kinds of event that are no target.
SELECT rising($$SELECT *, true AS liked FROM sales UNION ALL SELECT *, false FROM takes(7, 50, '{0}')$$);
SELECT rising($$SELECT *, 5 AS rating FROM sales UNION ALL SELECT *, 1 FROM takes(7, 50, '{0}')$$,
              '{}', 'bayesian_mf');
SELECT rising($$SELECT *, true AS liked FROM sales UNION ALL SELECT *, true FROM takes(7, 50, '{1}')
                UNION ALL SELECT *, false FROM takes(7, 50, '{0}')$$) AS likes_taken_back;
SELECT rising($$SELECT *, 'buy' AS event_type FROM sales
                UNION ALL SELECT *, 'view' FROM takes(6, 100, '{0}')
                UNION ALL SELECT *, 'view' FROM takes(3, 10, '{1, 2}')$$, '{"target": "buy"}');

-- An item needs min_users recent users.
SELECT min_users, rising('sales', jsonb_build_object('min_users', min_users))
FROM unnest('{10, 11, 31}'::integer[]) min_users;

-- The shop grows fourfold, and then item 3 has 10 ln(1 / steady), with steady = 90 / 170.
CREATE VIEW boom AS
SELECT t.* FROM generate_series(1, 2) item, takes(item, 10, '{1, 2, 3, 4}') t
UNION ALL SELECT t.* FROM generate_series(1, 2) item, takes(item, 40, '{0}') t;
SELECT rising('boom'), rising($$TABLE boom UNION ALL SELECT * FROM takes(3, 10, '{0}')$$);

-- To hold on in a slump is not to rise, and nothing rises without a past.
SELECT rising($$SELECT * FROM takes(1, 50, '{0, 1, 2, 3, 4}')
                UNION ALL SELECT * FROM takes(2, 500, '{1, 2, 3, 4}')$$),
       rising($$SELECT * FROM takes(1, 50, '{0}') UNION ALL SELECT * FROM takes(2, 5, '{0}')$$);

-- Four new users have odds of 5 ^ 4 = 625, which is chance among 700 items but not among 600.
SELECT items, rising(format($$SELECT * FROM takes(0, 4, '{0}') UNION ALL SELECT * FROM takes(-1, 4, '{1, 2, 3, 4}')
    UNION ALL SELECT t.* FROM generate_series(1, %s) item, takes(item, 2, '{0, 1, 2, 3, 4}') t$$, items))
FROM unnest('{600, 700}'::integer[]) items;

-- By default the period is a fifth of the 32 days that 95% of these rows span, so 6.
SELECT version FROM recsys.train('sales', 'plain', 'popular');
SELECT string_agg(format('%s: %s', item_id, score::numeric(6, 2)), ', ' ORDER BY rank) =
       rising('sales', '{"trending_days": 6}') AS six_days
FROM plain.trending();

-- The list obeys its arguments and the catalogue, and nothing fills it: not even new items.
CREATE TABLE products AS
SELECT item_id, 'red tea' AS title, true AS available FROM generate_series(1, 6) item_id;
SELECT version FROM recsys.train('sales', 'shop', items => 'products', options => '{"trending_days": 7}');
INSERT INTO products VALUES (8, 'red tea', true);
SELECT rank, item_id, score::numeric(4, 2) FROM shop.trending();
SELECT ARRAY(SELECT item_id FROM shop.trending(1)) AS first,
       ARRAY(SELECT item_id FROM shop.trending(0)) AS zero,
       ARRAY(SELECT item_id FROM shop.trending(2147483647)) AS every,
       ARRAY(SELECT item_id FROM shop.trending(among => '{1, 3, 4, 8, 99}')) AS among,
       ARRAY(SELECT item_id FROM shop.trending(among => NULL)) AS among_none,
       ARRAY(SELECT item_id FROM shop.trending(1, exclude => '{2}')) AS exclude;
UPDATE products SET available = false WHERE item_id = 2;
SELECT rank, item_id FROM shop.trending(1);
UPDATE products SET available = true;

CREATE ROLE regress_recsys_visitor;
GRANT SELECT ON sales, products TO regress_recsys_visitor;
SELECT recsys.grant_usage('shop', 'regress_recsys_visitor');
ALTER TABLE products ENABLE ROW LEVEL SECURITY;
CREATE POLICY shown ON products USING (item_id <> 2);
SET ROLE regress_recsys_visitor;
SELECT rank, item_id FROM shop.trending();
RESET ROLE;
DROP OWNED BY regress_recsys_visitor;
DROP ROLE regress_recsys_visitor;

-- A retrain keeps the period, and moves the present.  Item 8 has 20 ln 5.
INSERT INTO sales SELECT * FROM takes(1, 100, '{-1}') UNION ALL SELECT * FROM takes(8, 20, '{-1}');
SELECT settings -> 'trending_days' AS days FROM recsys.retrain('shop');
SELECT rank, item_id, score::numeric(4, 2) FROM shop.trending();

SELECT * FROM shop.trending(-1);
SELECT rising('sales', '{"trending_days": 0}');
SELECT version FROM recsys.train('SELECT user_id, item_id FROM sales', 'timeless', 'popular');
SELECT * FROM timeless.trending();
