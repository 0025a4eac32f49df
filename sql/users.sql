-- Users' attributes: how they are read, who may read them, and their life with a model.
\set SHOW_CONTEXT never

-- Users 0 to 199 each have four of their country's ten items.  Users 200 and up are new.
CREATE TABLE orders AS
SELECT user_id, user_id % 2 * 10 + (user_id / 2 + step) % 10 AS item_id
FROM generate_series(0, 199) user_id, generate_series(0, 3) step;
CREATE INDEX ON orders (user_id);
CREATE TABLE people AS
SELECT user_id, (ARRAY['peru', 'chad'])[user_id % 2 + 1] AS country, 20 + user_id % 2 * 40 AS age,
       user_id || '@example.com' AS email, date '2024-01-01' AS joined
FROM generate_series(0, 203) user_id;
INSERT INTO people VALUES (204, NULL, NULL), (205, 'fiji', NULL), (NULL, 'peru', 20);

-- The country whose items fill a list.
CREATE FUNCTION country_of(list text, OUT country text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($sql$SELECT CASE WHEN max(item_id) < 10 THEN 'peru'
        WHEN min(item_id) >= 10 THEN 'chad' ELSE 'both' END FROM %s$sql$, list) INTO country;
END $$;
CREATE FUNCTION bytes(model text, OUT value bytea) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT bytes FROM %I.recsys_model WHERE part = 1 ORDER BY version DESC', model)
    INTO value;
END $$;

SELECT users FROM recsys.train('orders', 'shop', 'item_knn', users => 'people');
CREATE INDEX ON people (user_id);
SET client_min_messages = warning;
SELECT users FROM recsys.train('orders', 'stored', 'item_knn', options => '{"history": "stored"}',
                               users => 'people');
SELECT country_of('shop.recommend(200)'), country_of('shop.recommend(201)'),
       country_of('stored.recommend(201)'), country_of($$shop.recommend_next('{}', user_id => 201)$$),
       country_of($$shop.recommend_all(10, '{201}')$$), shop.predict(201, 15) > shop.predict(201, 5) AS predicted;

-- They are read live, and explain a score.  An amount lies between two knots.
INSERT INTO people VALUES (206, 'chad', 50);
SELECT kind, term FROM shop.explain_score(206, 15) WHERE kind = 'attribute' ORDER BY 2;
SELECT abs(sum(contribution) - shop.predict(206, 15)) < 1e-6 AS adds_up FROM shop.explain_score(206, 15);

-- Without a row or a known value, a user is served as an unknown one.
SELECT count(DISTINCT list) FROM (SELECT array_agg(r) AS list
    FROM unnest('{204, 205, 999, NULL}'::int[]) u, shop.recommend(u) r GROUP BY u) lists;

-- All users are those with a history or an attribute.  Lookups and a pass agree.
CREATE TABLE lists AS SELECT * FROM shop.recommend_all();
SELECT array_agg(DISTINCT user_id) FROM lists WHERE user_id > 198;
SELECT count(*) FROM (TABLE lists EXCEPT SELECT u, r.* FROM generate_series(0, 206) u, shop.recommend(u) r) d;
SELECT count(*) FROM (TABLE lists EXCEPT SELECT * FROM stored.recommend_all()) d;
SELECT count(*), bool_and(abs(score - shop.predict(user_id, 15)) < 1e-6) AS as_predicted
FROM shop.audience(15, 999);

-- The model holds no rare value.
SELECT position('country = chad' IN bytes('shop')) > 0 AS common, position('@example' IN bytes('shop')) > 0 AS rare;

-- Types, repeats and the order of the rows leave no trace.
CREATE TYPE land AS ENUM ('peru', 'chad', 'fiji');
CREATE DOMAIN years AS numeric(5, 1);
SELECT bytes(model) = bytes('shop') AS same
FROM unnest(ARRAY[
    'SELECT age::years, country::land, user_id::bigint FROM people ORDER BY user_id DESC',
    'SELECT user_id, country::char(9), age::real FROM people, generate_series(1, 2)',
    $$SELECT user_id, ARRAY[country, NULL, '', country] AS country, age FROM people$$,
    $$SELECT user_id, country, 'NaN'::float8 AS age FROM people
      UNION ALL SELECT user_id, NULL, age - less FROM people, generate_series(0, 1) less$$]) input,
    recsys.train('orders', 'other', 'item_knn', replace => true, users => input);

-- Booleans and ids are values.  Names may need quotes, and ids a cast.
SELECT FROM recsys.train('SELECT user_id::text, item_id FROM orders', 'named', 'item_knn',
    users => $$SELECT user_id::char(5), age > 30 AS "Is ""old""", age * 1.00 AS store_id FROM people$$);
SELECT term FROM named.explain_score('201', 15) WHERE kind = 'attribute' ORDER BY term COLLATE "C";

-- New users are judged: 201 finds the item among the ten of that country, and 204 is passed over.
SELECT metric, value FROM recsys.evaluate('SELECT * FROM (VALUES (201, 15), (204, 15)) v (user_id, item_id)', 'shop')
WHERE metric IN ('recall', 'users', 'cold_users');
CREATE VIEW firsts AS SELECT DISTINCT ON (user_id) * FROM orders ORDER BY 1, 2;
SELECT c.users FROM unnest('{NULL, people}'::text[]) input,
    recsys.compare('firsts', '{}', split => 'k_fold', users => input) c;

-- The caller's rights and policies apply.
RESET client_min_messages;
CREATE ROLE regress_recsys_clerk;
GRANT SELECT ON orders TO regress_recsys_clerk;
SELECT recsys.grant_usage('shop', 'regress_recsys_clerk');
SET ROLE regress_recsys_clerk;
SELECT count(*) FROM shop.recommend(200);
SELECT count(*) FROM shop.recommend_for_items('{1}');
RESET ROLE;
GRANT SELECT ON people TO regress_recsys_clerk;
CREATE POLICY peru ON people USING (country = 'peru');
ALTER TABLE people ENABLE ROW LEVEL SECURITY;
CREATE VIEW seen AS
SELECT (SELECT count(*) > 0 FROM shop.explain_score(200, 5) WHERE kind = 'attribute') AS in_peru,
       (SELECT count(*) > 0 FROM shop.explain_score(201, 15) WHERE kind = 'attribute') AS in_chad,
       (SELECT array_agg(DISTINCT user_id) FROM shop.recommend_all() WHERE user_id > 199) AS new;
GRANT SELECT ON seen TO regress_recsys_clerk;
TABLE seen;
SET ROLE regress_recsys_clerk;
TABLE seen;
RESET ROLE;
ALTER TABLE people DISABLE ROW LEVEL SECURITY;

-- replace keeps users, '' removes them, and rollback brings them back with their grants.
SET client_min_messages = warning;
CREATE VIEW state AS SELECT version, attached, base_tables FROM recsys.models WHERE model = 'shop';
SELECT FROM recsys.train('orders', 'shop', 'ease', replace => true);
TABLE state;
SELECT FROM recsys.train('orders', 'shop', 'ease', replace => true, users => '');
TABLE state;
SELECT recsys.rollback('shop');
TABLE state;
SET ROLE regress_recsys_clerk;
SELECT country_of('shop.recommend(201)');
RESET ROLE;

-- Without them, a model that has learnt attributes goes by histories alone.
SELECT recsys.attach('shop', users => '');
TABLE seen;
SELECT recsys.attach('shop', users => 'people');
SELECT recsys.detach('stored');
SELECT count(*) FROM stored.recommend(201);
SELECT recsys.attach('stored'), country_of('stored.recommend(201)');

-- A collapse is refused unless forced.
BEGIN;
UPDATE people SET country = NULL, age = NULL WHERE user_id >= 80;
SELECT version FROM recsys.retrain('stored');
ROLLBACK;
BEGIN;
TRUNCATE people;
SAVEPOINT emptied;
RESET client_min_messages;
SELECT version FROM recsys.retrain('stored');
ROLLBACK TO emptied;
SELECT version FROM recsys.retrain('stored', force => true);
SELECT count(*) FROM stored.recommend(201);
ROLLBACK;

-- Bad input.
SELECT FROM recsys.train('orders', 'bad', users => 'SELECT user_id AS id, country FROM people');
SELECT FROM recsys.train('orders', 'bad', users => 'SELECT email AS user_id, country FROM people');
SELECT FROM recsys.compare('orders', users => 'SELECT user_id, age, age FROM people');
SELECT FROM recsys.compare('orders', users =>
    (SELECT 'SELECT 1 AS user_id' || string_agg(', 0 AS n' || n, '') FROM generate_series(1, 65) n));

-- A table that is swapped, and then one that is dropped.
SELECT recsys.drop_model(model) FROM unnest('{stored, other, named}'::text[]) model;
ALTER TABLE people RENAME TO former_people;
CREATE TABLE people AS TABLE former_people;
SELECT version FROM recsys.retrain('shop', force => true);
DROP TABLE former_people CASCADE;
TABLE state;
SELECT count(*) FROM shop.recommend(201);
SELECT recsys.attach('shop'), country_of('shop.recommend(201)');

DROP VIEW seen;
SELECT recsys.drop_model('shop');
SELECT to_regnamespace('shop');
DROP OWNED BY regress_recsys_clerk;
DROP ROLE regress_recsys_clerk;
