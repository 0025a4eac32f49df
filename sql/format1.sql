-- Models that release 1.0.0 stored, in format 1, give the lists that they gave then.
-- A difference here breaks users' models: never accept it as the expected output.
SET recsys.kernels = portable;
CREATE TABLE encoded (name text, base64 text);
\copy encoded FROM 'test/fixtures/format1/values.tsv'
CREATE TABLE stored AS SELECT name, decode(base64, 'base64') AS model FROM encoded;

SELECT name, algorithm, feedback, users, items, interactions FROM stored, recsys.describe(model);

-- Every form of model.
\pset format unaligned
SELECT name,
       (SELECT string_agg(format('%s %s %s', item_id, round(score::numeric, 3), basis), ', ')
        FROM recsys.recommend(model, 4, 3, include_seen => true)) AS list,
       round(recsys.predict(model, 5, 2)::numeric, 3) AS prediction,
       round(recsys.predict(model, 99, 2)::numeric, 3) AS for_a_stranger,
       (SELECT string_agg(format('%s %s', item_id, round(score::numeric, 3)), ', ')
        FROM recsys.similar_items(model, 1, 2)) AS similar_items
FROM stored WHERE name NOT IN ('uuid_text', 'numeric_citext', 'padded');

-- Every kind of id.
SELECT item_id, round(score::numeric, 3) FROM stored, recsys.recommend(model, md5('4')::uuid, 2)
WHERE name = 'uuid_text';
SELECT item_id, round(score::numeric, 3)
FROM stored, recsys.recommend(model, 2.00, 2, exclude => ARRAY['SKU3'])
WHERE name = 'numeric_citext';
SELECT item_id, round(score::numeric, 3), support FROM stored, recsys.similar_items(model, '1 ', 2)
WHERE name = 'padded';

-- A managed model as pg_dump wrote it, with its table, views and functions.
\set ECHO none
\o /dev/null
\i test/fixtures/format1/managed.sql
\o
\set ECHO all
RESET ALL;
SELECT rank, item_id, round(score::numeric, 3), basis FROM shop.recommend(4, 3);
SELECT round(shop.predict(5, 2)::numeric, 3);
SELECT (SELECT count(*) FROM shop.recommend_for_items(ARRAY[1, 2], 3)) AS basket,
       (SELECT count(*) FROM shop.recommend_all(2)) AS everybody,
       (SELECT count(*) FROM shop.similar_items(1, 3)) AS items,
       (SELECT count(*) FROM shop.similar_users(1, 3)) AS users,
       (SELECT count(*) FROM shop.audience(1, 3)) AS audience,
       (SELECT count(*) > 0 FROM shop.explain_score(5, 2)) AS explained,
       (SELECT count(*) > 0 FROM shop.similarities()) AS pairs;
SELECT version, algorithm FROM recsys.retrain('shop');
