-- Serving from models that are values.
SET client_min_messages = warning;
\set SHOW_CONTEXT never
\pset format unaligned
\pset tuples_only on

-- Of five baskets, four hold bread, three butter, two both, and one jam and butter.
CREATE TABLE baskets (basket int, product text);
INSERT INTO baskets VALUES (1, 'bread'), (1, 'butter'), (2, 'bread'), (2, 'butter'), (3, 'bread'),
    (4, 'bread'), (5, 'butter'), (5, 'jam'), (5, 'jam');
CREATE TABLE pairs AS
SELECT recsys.item_similarity(basket, product, '{"similarity": "jaccard", "shrinkage": 0, "min_users": 1}'::jsonb) AS model
FROM baskets;

SELECT item_id, other_id, round(score::numeric, 3), support, round(confidence::numeric, 3), round(lift::numeric, 3)
FROM pairs, recsys.similarities(model);
SELECT rank, item_id, support FROM pairs, recsys.similar_items(model, 'jam');
SELECT rank, item_id, basis FROM pairs, recsys.recommend_for_items(model, '{jam, caviar}');
SELECT algorithm, feedback, users, items, interactions, size = length(model), settings ->> 'similarity'
FROM pairs, recsys.describe(model);
SELECT * FROM pairs, recsys.recommend(model, 1);

-- A value serves as a managed model of the same rows does.
CREATE TABLE ratings AS
SELECT user_id, item_id, 1 + (user_id * item_id) % 5 AS rating
FROM generate_series(1, 60) user_id, generate_series(1, 400) item_id WHERE (user_id + item_id) % 7 < 2;
SELECT users FROM recsys.train('ratings', 'managed', 'als');
CREATE TABLE fitted AS
SELECT recsys.fit(user_id, item_id, rating, '{"feedback": "rating", "algorithm": "als"}') AS model FROM ratings;
SELECT count(*) FROM fitted, generate_series(1, 61) u, recsys.recommend(model, u, 5, skip => 2) v,
    managed.recommend(u, 5, skip => 2) m
WHERE (v.rank, v.item_id, v.score, v.basis) = (m.rank, m.item_id::text, m.score, m.basis);
SELECT bool_and(recsys.predict(model, user_id, item_id) = managed.predict(user_id, item_id)) FROM fitted, ratings;

-- Ids come in their own type or as text.
SELECT count(DISTINCT p) FROM fitted, unnest(ARRAY[managed.predict(3, 4), recsys.predict(model, 3, 4::bigint),
    recsys.predict(model, '3', 4::smallint), recsys.predict(model, 3, '4'), recsys.predict(model, '3', '4'),
    recsys.predict(model, '3'::varchar, '4'::char(3)), recsys.predict(model, 3::numeric, '4'::text)]) p;
SELECT item_id FROM fitted, recsys.recommend(model, 0, among => ARRAY[5, 6, 7], exclude => '{5, 7}');
SELECT item_id FROM fitted, recsys.recommend(model, 0, among => ARRAY['5', '6'], exclude => ARRAY[6::bigint]);
SELECT count(*) FROM fitted, recsys.recommend(model, 0, among => NULL);
PREPARE untyped AS SELECT recsys.predict(model, $1, $2) = managed.predict(3, 4) FROM fitted;
EXECUTE untyped ('3', '4');
SELECT recsys.predict(model, 3.0, 4.00) = managed.predict(3, 4) FROM fitted;
SELECT recsys.predict(model, 'alice', 4) FROM fitted;
SELECT recsys.predict(model, 3, 4.5::float8) FROM fitted;
SELECT * FROM fitted, recsys.recommend(model, 3, among => 5);
SELECT count(*) FROM pairs, recsys.similar_items(model, repeat('x', 10000));

-- A NULL model gives nothing.
SELECT recsys.predict(NULL, 1, 1) IS NULL, (SELECT count(*) FROM recsys.recommend(NULL, 1)),
    (SELECT count(*) FROM recsys.similarities(NULL)), (SELECT count(*) FROM recsys.describe(NULL));

-- Each row gets its own model, however they alternate and wherever they are kept.
CREATE TABLE tenants AS
SELECT tenant, recsys.fit(1, item_id, tenant, '{"feedback": "rating", "algorithm": "popular"}') AS model
FROM generate_series(1, 6) tenant, generate_series(1, CASE WHEN tenant > 3 THEN 20000 ELSE 2 END) item_id
GROUP BY tenant;
SELECT count(*), bool_and(recsys.predict(model, 1, n) = tenant)
FROM (SELECT * FROM generate_series(1, 4) n, tenants ORDER BY n, tenant) t;
SELECT count(*), bool_and(recsys.predict(model, 1, n) = tenant)
FROM (SELECT n, tenant, model || '' AS model FROM generate_series(1, 4) n, tenants ORDER BY n, tenant) t;
SELECT recsys.predict(model, 1, 1) FROM tenants WHERE tenant = 4;
UPDATE tenants SET model = (SELECT model FROM tenants WHERE tenant = 5) WHERE tenant = 4;
SELECT recsys.predict(model, 1, 1) FROM tenants WHERE tenant = 4;

-- Foreign and damaged bytes are errors, even right after a sound model with the same header.
SELECT * FROM recsys.describe('');
SELECT * FROM recsys.describe(convert_to(repeat('not a model ', 20), 'UTF8'));
SELECT recsys.predict(substr(model, 1, 4096), 1, 1) FROM fitted;
SELECT recsys.predict(model || '\x00', 1, 1) FROM fitted;
SELECT recsys.predict(set_byte(model, 50000, get_byte(model, 50000) # flip), 1, 1)
FROM fitted, generate_series(0, 1) flip;

CREATE FUNCTION is_refused(model bytea) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM * FROM recsys.similar_items(model, 'jam');
    RETURN false;
EXCEPTION WHEN invalid_binary_representation THEN
    RETURN true;
END $$;
SELECT is_refused(model), bool_and(is_refused(set_byte(model, position, get_byte(model, position) # 16))),
    bool_and(is_refused(substr(model, 1, position)))
FROM pairs, generate_series(0, length(model) - 1) position GROUP BY model;
