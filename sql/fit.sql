-- The aggregates fit and item_similarity.
SET search_path = public, recsys;
SET extra_float_digits = 0;
\pset null NULL

CREATE DOMAIN stars AS numeric(2, 1);
CREATE TABLE reviews (customer int, sku varchar(8), stars stars, liked boolean, day date);
INSERT INTO reviews VALUES
    (1, 'tea', 5, true, '2024-01-01'), (1, 'pot', 4, true, '2024-01-02'), (1, 'gin', 1, false, '2024-01-03'),
    (2, 'tea', 4, true, '2024-01-04'), (2, 'pot', 5, true, '2024-01-05'), (2, 'cup', 4, true, '2024-01-06'),
    (3, 'tea', 5, true, '2024-01-07'), (4, 'gin', 5, true, '2024-01-08'), (4, 'ice', 4.5, true, '2024-01-09');

CREATE FUNCTION summary(model bytea) RETURNS text LANGUAGE sql
RETURN (SELECT format('%s on %s: %s users, %s items, %s pairs', algorithm, feedback, users, items, interactions)
        FROM describe(model));

-- Every form resolves without a cast.
\x on
SELECT summary(fit(customer, sku)) AS events,
       summary(fit(customer, sku, '{"algorithm": "ease"}')) AS options,
       summary(fit(customer, sku, jsonb_build_object('algorithm', 'ease'))) AS jsonb_options,
       summary(fit(customer, sku, liked)) AS likes,
       summary(fit(customer, sku, day)) AS timed_events,
       summary(fit(customer, sku, day, '{"algorithm": "als"}')) AS timed_options,
       summary(fit(customer, sku, stars, '{"feedback": "rating", "algorithm": "als"}')) AS ratings,
       summary(fit(customer, sku, stars, '{"feedback": "events", "algorithm": "als"}'::json)) AS weights,
       summary(fit(customer, sku, liked, day::timestamp)) AS timed_likes,
       summary(fit(customer, sku, stars, day::timestamptz, '{"feedback": "rating"}')) AS everything,
       summary(fit('me', sku, NULL)) AS literal_id,
       summary(fit(md5(customer::text)::uuid, ascii(sku)::numeric, '{"algorithm": "popular"}')) AS other_ids,
       summary(item_similarity(customer, sku)) AS similar,
       summary(item_similarity(customer, sku, '{"similarity": "jaccard"}')) AS similar_options,
       summary(item_similarity(customer, sku, liked)) AS similar_likes,
       summary(item_similarity(customer, sku, stars, '{"feedback": "rating"}')) AS similar_ratings
FROM reviews;
\x off

-- So does a parameter of unknown type.
PREPARE with_options AS SELECT summary(fit(customer, sku, stars, $1)) FROM reviews;
EXECUTE with_options('{"feedback": "rating", "algorithm": "popular"}');

-- The types of values and times, the order of rows, and rows with a NULL change no byte.
\set rating '''{"feedback": "rating", "algorithm": "als"}'''
SELECT fit(customer, sku, stars, day, :rating) FILTER (WHERE stars IS NOT NULL AND customer IS NOT NULL) =
       fit(customer::bigint, sku::text, stars::real, day::timestamp, :rating ORDER BY md5(sku || customer))
       AS same
FROM (TABLE reviews UNION ALL VALUES (NULL, 'rum', 3::stars, true, NULL::date), (9, 'rum', NULL, true, NULL)) r;

-- fit holds its users' history: customer 3 has tea, which goes with the pot.
SELECT r.rank, r.item_id, r.basis
FROM (SELECT fit(customer, sku, '{"algorithm": "item_knn"}') AS model FROM reviews) m,
     recommend(model, 3, 1) r;

-- item_similarity holds no users.
SELECT position('secret' IN fit('secret' || customer, sku)) > 0 AS in_fit,
       position('secret' IN item_similarity('secret' || customer, sku)) > 0 AS in_item_similarity
FROM reviews;

-- Of 4 customers, 3 have tea and 2 the pot, both with tea: cosine 2/sqrt(6), lift 4/3.
SELECT item_id, other_id, round(score::numeric, 4) AS score, support,
       round(confidence::numeric, 4) AS confidence, round(lift::numeric, 4) AS lift
FROM similarities((SELECT item_similarity(customer, sku) FROM reviews))
WHERE (item_id, other_id) IN (('tea', 'pot'), ('pot', 'tea')) ORDER BY item_id;

-- With nothing to learn from, the model is NULL.
SELECT fit(customer, sku) FILTER (WHERE false) AS no_rows,
       item_similarity(customer, NULL::int) AS no_ids,
       fit(customer, sku, -1, '{"feedback": "events"}') AS all_returned
FROM reviews;

-- Mistakes.
SELECT fit(customer, sku, stars) FROM reviews;
SELECT fit(customer, sku, liked, '{"feedback": "rating"}') FROM reviews;
SELECT fit(customer, sku, day, stars) FROM reviews;
SELECT item_similarity(customer, sku, day) FROM reviews;
SELECT fit(day, sku) FROM reviews;
SELECT fit(customer, sku, 'NaN'::real, :rating) FROM reviews;
SELECT fit(customer, sku, '{"algorithm": "content"}') FROM reviews;
SELECT fit(customer, sku, jsonb_build_object('seed', customer)) FROM reviews;
SELECT item_similarity(customer, sku, '{"history": "stored"}') FROM reviews;
\set VERBOSITY sqlstate
SELECT fit(customer, sku, '{"algoritm": "als"}') FROM reviews;
SELECT fit(customer, sku, 'als') FROM reviews;
\set VERBOSITY default
SELECT fit(customer, sku) OVER (ORDER BY day) FROM reviews;

-- A thousand groups, whose rows together would not fit in recsys.max_memory.
CREATE TABLE events AS
SELECT tenant, n % 13 AS customer, n * n % 17 + tenant AS item
FROM generate_series(1, 1000) tenant, generate_series(1, 60) n;
ANALYZE events;
SET recsys.max_memory = '4MB';
CREATE TABLE tenant_models AS
SELECT tenant, fit(customer, item, '{"algorithm": "als", "factors": 4}') AS model FROM events GROUP BY tenant;
SELECT summary(model), count(*) FROM tenant_models GROUP BY 1;

-- One group that does not fit is refused.
\set VERBOSITY sqlstate
SELECT fit(n, n) FROM generate_series(1, 1000000) n;
\set VERBOSITY default
RESET recsys.max_memory;

-- Hashed groups give the same models, also when a rescan finalises them again.
SET enable_sort = off;
SET enable_material = off;
SET hash_mem_multiplier = 1000;
SET work_mem = '64MB';
SELECT pass, count(*) FILTER (WHERE hashed.model = tenant_models.model) AS same
FROM generate_series(1, 2) pass,
     LATERAL (SELECT * FROM (SELECT tenant, fit(customer, item, '{"algorithm": "als", "factors": 4}') AS model
                             FROM events WHERE tenant <= 5 GROUP BY tenant OFFSET 0) groups
              WHERE pass > 0 OFFSET 0) hashed
     JOIN tenant_models USING (tenant)
GROUP BY pass ORDER BY pass;
