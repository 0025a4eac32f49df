-- What retrain refuses, and when it chooses its settings again.
SET client_min_messages = warning;
\set SHOW_CONTEXT never

CREATE FUNCTION draw(count int, VARIADIC seeds int[]) RETURNS int LANGUAGE sql IMMUTABLE
RETURN ('x' || left(md5(seeds::text), 6))::bit(24)::int % count;

-- Thirty weeks.  Each customer keeps to one of ten departments, whose first items sell best.
CREATE TABLE weeks AS
SELECT u AS user_id, u % 10 * 100 + draw(1 + draw(60, u, w, k), u, w, k, 0) AS item_id,
       date '2024-01-01' + 7 * w AS occurred_at, w AS week,
       draw(10, u, w, k, 1) * 100 + draw(60, u, w, k, 2) AS any_item
FROM generate_series(1, 300) u, generate_series(1, 30) w, generate_series(1, 2) k
WHERE draw(2, u, w) = 0;
CREATE TABLE products AS
SELECT DISTINCT item_id, 'department' || item_id / 100 AS title FROM weeks;
CREATE TABLE sales AS SELECT user_id, item_id, occurred_at FROM weeks WHERE week <= 24;
CREATE INDEX ON sales (user_id);

-- The outcome of a retrain after a change, both of which are undone.
CREATE FUNCTION outcome(model text, change text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE change;
    PERFORM recsys.retrain(model);
    RAISE 'published';
EXCEPTION WHEN data_exception OR raise_exception THEN
    RETURN regexp_replace(SQLERRM, '.*(worse|loses).*', 'refused');
END $$;
CREATE FUNCTION add_weeks(item text, last int DEFAULT 30) RETURNS text LANGUAGE sql
RETURN format('INSERT INTO sales SELECT user_id, %s, occurred_at FROM weeks WHERE week BETWEEN 25 AND %s',
              item, last);

-- Release 1.0.0 did not record these.
CREATE PROCEDURE make_old(model text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($sql$UPDATE %I.recsys_model SET facts = facts - 'listed' - 'tuned_on'$sql$, model);
END $$;

-- Scrambled weeks are refused for every algorithm.  Sound ones are not, nor is a new range.
CREATE TABLE algorithms AS
SELECT algorithm FROM unnest('{auto, als, ease, item_knn, user_knn, pure_svd, content, popular}'::text[]) name,
     recsys.train('sales', name, name, items => CASE name WHEN 'content' THEN 'products' END);
CALL make_old('als');
SELECT algorithm, outcome(algorithm, add_weeks('item_id')) AS sound,
       outcome(algorithm, add_weeks('item_id + 5000')) AS new_range,
       outcome(algorithm, add_weeks('any_item')) AS scrambled,
       outcome(algorithm, add_weeks('any_item', 26)) AS two_weeks
FROM algorithms;

-- Nor is a range of which a few were ordered in advance, or a sale that takes most of two weeks.
SELECT algorithm, outcome(algorithm, add_weeks('item_id + 5000', 27) || $$;
               INSERT INTO sales SELECT min(user_id), item_id + 5000, '2024-02-01' FROM weeks GROUP BY item_id$$) AS ordered,
       outcome(algorithm, add_weeks('item_id', 26) || $$;
               INSERT INTO sales SELECT user_id, 55 + draw(10, user_id, item_id, k) * 100, occurred_at
               FROM weeks, generate_series(1, 3) k WHERE week BETWEEN 25 AND 26$$) AS sale
FROM algorithms;

-- Here each item sells as before, but to the wrong customers: only popularity is unharmed.
SELECT algorithm, outcome(algorithm, add_weeks('any_item / 100 * 100 + item_id % 100')) AS shuffled,
       outcome(algorithm, $$UPDATE sales SET item_id = draw(10, user_id, item_id) * 100 + item_id % 100
                            WHERE occurred_at > '2024-05-01'$$) AS in_place
FROM algorithms;

-- Without times.  Renumbering all items makes the served version useless, and not the new one.
SELECT users FROM recsys.train('SELECT user_id, item_id FROM sales', 'timeless', 'ease');
SELECT outcome('timeless', 'UPDATE sales SET item_id = draw(10, user_id, item_id) * 100 + item_id % 100') AS shuffled,
       outcome('timeless', 'UPDATE sales SET item_id = item_id % 100 * 100 + item_id / 100') AS renumbered;

-- Where each user comes once, the latest rows are judged among themselves.
SELECT users FROM recsys.train($$SELECT user_id * 100 + (occurred_at - '2024-01-08') / 42 AS user_id, item_id,
                                        date '2024-01-08' + (occurred_at - '2024-01-08') / 42 * 42 AS occurred_at
                                 FROM sales$$, 'visits', 'ease');
SELECT outcome('visits', add_weeks('item_id')) AS sound, outcome('visits', add_weeks('any_item')) AS scrambled;

-- Ratings that no longer follow tastes.
CREATE TABLE stars AS
SELECT u AS user_id, i AS item_id, 1 + i % 3 + (u % 2 = i % 2)::int + draw(2, u, i, 1) AS rating
FROM generate_series(1, 300) u, generate_series(1, 80) i WHERE draw(2, u, i) = 0;
SELECT algorithm, outcome(model, 'DELETE FROM stars WHERE user_id > 280') AS sound,
       outcome(model, 'UPDATE stars SET rating = 1 + draw(5, user_id, item_id, 2)') AS scrambled
FROM unnest('{als, bayesian_mf, item_knn}'::text[]) name, recsys.train('stars', 'rated_' || name, name);

-- Settings under which nothing is learnt.
SELECT outcome('als', $$UPDATE als.recsys_model SET facts = jsonb_set(facts, '{settings, regularization}', '1e12')
                        WHERE version = 1$$);

-- A refusal is a data exception, and force overrides it.
BEGIN;
INSERT INTO sales SELECT user_id, any_item, occurred_at FROM weeks WHERE week > 24;
SAVEPOINT s;
\set VERBOSITY terse
SELECT version FROM recsys.retrain('ease');
\echo :LAST_ERROR_SQLSTATE
\set VERBOSITY default
ROLLBACK TO s;
SELECT version FROM recsys.retrain('ease', force => true);
ROLLBACK;

-- A damaged version does not stand in the way of the next.
UPDATE ease.recsys_model SET bytes = set_byte(bytes, 200, get_byte(bytes, 200) # 1) WHERE part = 1;
SELECT version FROM recsys.retrain('ease');

-- A catalogue that is empty, mostly gone, on other keys, or without its words.
SELECT model FROM recsys.train('sales', 'worded', 'popular', items => 'products')
UNION ALL SELECT model FROM recsys.train('sales', 'bare', 'popular', items => 'SELECT item_id FROM products');
CREATE VIEW catalogues AS
SELECT change, outcome('worded', change) <> 'published' AS worded, outcome('bare', change) <> 'published' AS bare
FROM unnest(ARRAY['DELETE FROM products', 'DELETE FROM products WHERE item_id >= 50',
                  'UPDATE products SET item_id = item_id + 5000', 'UPDATE products SET title = NULL',
                  'DELETE FROM products WHERE item_id >= 700']) change;
TABLE catalogues;
BEGIN;
DELETE FROM products;
SELECT version FROM recsys.retrain('worded');
ROLLBACK;
CREATE TABLE verdicts AS TABLE catalogues;
CALL make_old('worded');
CALL make_old('bare');
TABLE catalogues EXCEPT TABLE verdicts;

-- A fallback lasts only until there is enough to search on.  The user's options stay.
CREATE TABLE young AS SELECT user_id, item_id, occurred_at FROM weeks WHERE week <= 8;
SELECT interactions < 3000 AS small, settings ? 'ease_penalty' AS searched
FROM recsys.train('young', 'young', options => '{"seed": 5}');
CALL make_old('young');
INSERT INTO young SELECT user_id, item_id, occurred_at FROM weeks WHERE week BETWEEN 9 AND 12;
SELECT settings ? 'ease_penalty' AS searched, settings -> 'seed' AS seed FROM recsys.retrain('young');

-- Settings last until the pairs have trebled since they were chosen, in however many steps.
CREATE TABLE growing AS SELECT user_id, item_id FROM weeks;
CREATE FUNCTION chooses_again(model text, copies int) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    -- No default and no search gives this damping.
    EXECUTE format($sql$UPDATE %I.recsys_model SET facts = jsonb_set(facts, '{settings, damping}', '0.7')
                        WHERE version > 0 AND part = 0$sql$, model);
    TRUNCATE growing;
    INSERT INTO growing SELECT user_id + 1000 * copy, item_id FROM weeks, generate_series(0, copies - 1) copy;
    RETURN (recsys.retrain(model)).settings -> 'damping' <> '0.7';
END $$;
SELECT model FROM unnest('{auto, als}'::text[]) name, recsys.train('growing', 'growing_' || name, name);
SELECT users FROM recsys.train('growing', 'growing_old', 'als');
SELECT model, copies, chooses_again(model, copies)
FROM unnest('{growing_auto, growing_als}'::text[]) model, LATERAL unnest('{2, 3, 4}'::int[]) copies
ORDER BY model, copies;
SELECT chooses_again('growing_old', 2);
CALL make_old('growing_old');
SELECT chooses_again('growing_old', 3);
