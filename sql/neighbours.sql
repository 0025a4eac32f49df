-- item_knn, user_knn and ease, against the same formulas in plain SQL.
\set SHOW_CONTEXT never
SET client_min_messages = warning;

CREATE TABLE reviews AS
SELECT u AS user_id, i AS item_id, (1 + abs(hashint4(u * 1000 + i) / 7 + i % 3) % 5)::float8 AS stars
FROM generate_series(1, 60) u, generate_series(1, 40) i
WHERE abs(hashint4(u * 77 + i * 1001)) % 100 < 75 - i - u / 4;

-- Each similarity from its definition.  Absent events are 0; absent ratings are left out.
CREATE VIEW cells AS
SELECT user_id, item_id, stars, (stars IS NOT NULL)::int::float8 AS x,
       count(stars) OVER by_user AS n_user, count(stars) OVER by_item AS n_item,
       count(*) OVER by_item AS users, count(*) OVER by_user AS items,
       count(stars) OVER () AS pairs,
       avg(stars) OVER by_user AS mean_stars, avg((stars IS NOT NULL)::int) OVER by_user AS mean_x
FROM (SELECT DISTINCT user_id FROM reviews) u
CROSS JOIN (SELECT DISTINCT item_id FROM reviews) i
LEFT JOIN reviews USING (user_id, item_id)
WINDOW by_user AS (PARTITION BY user_id), by_item AS (PARTITION BY item_id);

CREATE TABLE plain AS
WITH c AS MATERIALIZED (
    SELECT *, stars - mean_stars AS adjusted, x - mean_x AS adjusted_x,
           ln(1 + (items - n_user + 0.5) / (n_user + 0.5)) * x * 2.2
               / (x + 1.2 * (0.25 + 0.75 * n_item * items / pairs)) AS bm25
    FROM cells),
sums AS (
    SELECT a.item_id, b.item_id AS other_id, sum(a.x * b.x) AS support,
           sum(a.x * b.x) / sqrt(sum(a.x) * sum(b.x)) AS cosine,
           sum(a.adjusted_x * b.adjusted_x)
               / sqrt(sum(a.adjusted_x ^ 2) * sum(b.adjusted_x ^ 2)) AS adjusted_cosine,
           corr(a.x, b.x) AS pearson,
           sum(a.x * b.x) / sum(greatest(a.x, b.x)) AS jaccard,
           avg(a.x * b.x) / (avg(a.x) * avg(b.x)) AS lift,
           sum(a.bm25 * b.bm25) AS bm25,
           sum(a.x * b.x / a.n_user) / sqrt(sum(a.x) * sum(b.x)) AS random_walk,
           sum(a.stars * b.stars)
               / nullif(sqrt(sum(a.stars ^ 2 * b.x) * sum(b.stars ^ 2 * a.x)), 0) AS rated_cosine,
           sum(a.adjusted * b.adjusted)
               / nullif(sqrt(sum(a.adjusted ^ 2 * b.x) * sum(b.adjusted ^ 2 * a.x)), 0)
               AS rated_adjusted,
           corr(a.stars, b.stars) AS rated_pearson
    FROM c a JOIN c b ON a.user_id = b.user_id AND a.item_id <> b.item_id
    GROUP BY 1, 2)
SELECT feedback, similarity, item_id, other_id, support, score
FROM sums, LATERAL (VALUES
    ('events', 'cosine', cosine), ('events', 'adjusted_cosine', adjusted_cosine),
    ('events', 'pearson', pearson), ('events', 'jaccard', jaccard), ('events', 'lift', lift),
    ('events', 'bm25', bm25), ('events', 'random_walk', random_walk),
    ('rating', 'cosine', rated_cosine), ('rating', 'adjusted_cosine', rated_adjusted),
    ('rating', 'pearson', rated_pearson), ('rating', 'jaccard', jaccard), ('rating', 'lift', lift),
    ('rating', 'bm25', bm25), ('rating', 'random_walk', random_walk))
    s (feedback, similarity, score)
WHERE support > 0 AND score > 1e-9;

CREATE FUNCTION found(options jsonb)
RETURNS TABLE (item_id int, other_id int, score float8, support bigint) LANGUAGE sql AS $$
    SELECT item_id::int, other_id::int, score, support FROM recsys.similarities((
        SELECT recsys.item_similarity(user_id, item_id,
                   CASE options ->> 'feedback' WHEN 'rating' THEN stars ELSE 1 END, options)
        FROM reviews))
$$;

-- Every similarity has the same pairs, scores and supports: plain, and shrunk with a least support.
SELECT feedback, similarity, shrinkage, pairs > 400 AS has_pairs, wrong
FROM (SELECT DISTINCT feedback, similarity FROM plain) k,
     (VALUES (0, 1), (10, 4)) o (shrinkage, min_support),
     LATERAL (
    SELECT count(*) AS pairs,
           count(*) FILTER (WHERE (f.support = p.support AND
               abs(f.score - p.score * p.support / (p.support + shrinkage)) < 1e-5) IS NOT TRUE) AS wrong
    FROM found(to_jsonb(k) || to_jsonb(o)) f
    FULL JOIN (SELECT * FROM plain WHERE (feedback, similarity) = (k.feedback, k.similarity)
                                     AND support >= min_support) p USING (item_id, other_id)) c
ORDER BY feedback COLLATE "C", similarity COLLATE "C", shrinkage;

-- "neighbors" keeps each item's best.
SELECT count(*) AS items, bool_and(kept = 3 AND abs(total - best) < 1e-5) AS best_three
FROM (SELECT item_id, count(*) AS kept, sum(score) AS total
      FROM found('{"feedback": "events", "similarity": "lift", "neighbors": 3}') GROUP BY 1) f,
     LATERAL (SELECT sum(score) AS best FROM (
         SELECT score FROM plain WHERE (feedback, similarity, item_id) = ('events', 'lift', f.item_id)
         ORDER BY score DESC LIMIT 3) t) p;

-- On events, item_knn sums the similarities from the user's items.
SELECT algorithm FROM recsys.train('SELECT user_id, item_id FROM reviews', 'by_item', 'item_knn',
    options => '{"similarity": "jaccard"}');
SELECT count(*) > 5 AS has_items, max(abs(r.score - expected)) < 1e-3 AS agrees
FROM by_item.recommend(7, 100) r, LATERAL (
    SELECT sum(score) AS expected FROM plain JOIN reviews USING (item_id)
    WHERE (feedback, similarity, user_id, other_id) = ('events', 'jaccard', 7, r.item_id)) p;

-- user_knn sums the similarities of the other users who have the item; a basket has no user to leave out.
SELECT algorithm FROM recsys.train('SELECT user_id, item_id FROM reviews', 'by_user', 'user_knn');
CREATE VIEW like_seven AS
SELECT b.user_id, sum(a.x * b.x) / sqrt(sum(a.x) * sum(b.x)) AS similarity
FROM cells a JOIN cells b USING (item_id) WHERE a.user_id = 7 GROUP BY 1;
SELECT count(*) AS items, max(abs(by_user.predict(7, item_id) - expected)) < 1e-3 AS agrees
FROM (SELECT item_id, sum(similarity) AS expected FROM like_seven JOIN reviews USING (user_id)
      WHERE user_id <> 7 GROUP BY 1) p;
SELECT count(*) > 5 AS has_items, max(abs(score - expected)) < 1e-3 AS agrees
FROM by_user.recommend_for_items((SELECT array_agg(item_id) FROM reviews WHERE user_id = 7), 100)
JOIN (SELECT item_id, sum(similarity) AS expected FROM like_seven JOIN reviews USING (user_id)
      GROUP BY 1) p USING (item_id);

-- Textbook EASE on two items with 3 and 2 users, 2 of them shared, and a penalty of 1:
-- a to b weighs 2 / (3 + 1), and b to a 2 / (2 + 1).
SELECT item_id, other_id, round(score::numeric, 4) AS score FROM recsys.similarities((
    SELECT recsys.fit(u, i, '{"algorithm": "ease", "regularization": 1, "user_exponent": 0,
                              "penalty_exponent": 0}')
    FROM (VALUES (1, 'a'), (1, 'b'), (2, 'a'), (2, 'b'), (3, 'a')) v (u, i)))
ORDER BY 1;

-- A repeated event is one pair, and its user counts once.
SELECT item_id, other_id, score, support FROM recsys.similarities((
    SELECT recsys.item_similarity(u, i, '{"similarity": "jaccard", "min_users": 1}')
    FROM (VALUES (1, 'a'), (1, 'a'), (1, 'b'), (2, 'b')) v (u, i)))
ORDER BY 1;

-- The item most like a is b, and a is never in its own list.
SELECT algorithm, (SELECT array_agg(item_id ORDER BY rank) FROM recsys.similar_items(model, 'a'::text))
FROM unnest('{item_knn, user_knn, ease}'::text[]) algorithm, LATERAL (
    SELECT recsys.fit(u, i, jsonb_build_object('algorithm', algorithm, 'min_users', 1)) AS model
    FROM (VALUES (1, 'a'), (1, 'b'), (2, 'c')) v (u, i)) m;

-- A cosine with a vector of zeros is undefined, and is left out.
SELECT count(*) FROM recsys.similarities((
    SELECT recsys.item_similarity(u, i, r, '{"feedback": "rating", "similarity": "cosine", "min_users": 1}')
    FROM (VALUES (1, 1, 0), (2, 1, 1), (2, 2, 0)) v (u, i, r)));

-- One rater who gave 1 and 5 makes no perfect match: the cosine of 1 shrinks to 1 / 101.
SELECT item_id, other_id, round(score::numeric, 4) AS score, support FROM recsys.similarities((
    SELECT recsys.item_similarity(u, i, r, '{"feedback": "rating", "similarity": "cosine", "min_users": 1}')
    FROM (VALUES (1, 1, 1), (1, 2, 5)) v (u, i, r)))
ORDER BY 1;

-- Degenerate and extreme ratings give predictions within their scale, under every setting.
CREATE TABLE odd (name text, user_id int, item_id int, rating float8);
INSERT INTO odd VALUES ('one row', 1, 1, 3);
INSERT INTO odd SELECT 'one user', 1, g, g % 5 FROM generate_series(1, 20) g;
INSERT INTO odd SELECT 'one item', g, 1, g % 5 FROM generate_series(1, 20) g;
INSERT INTO odd SELECT 'identity', g, g, g FROM generate_series(1, 10) g;
INSERT INTO odd SELECT 'all equal', user_id, item_id, 4 FROM reviews;
INSERT INTO odd SELECT 'huge', user_id, item_id, (stars - 3) * 2 ^ 58 FROM reviews;
INSERT INTO odd SELECT 'tiny', user_id, item_id, stars * 2 ^ -100 FROM reviews;
SELECT name, count(*) AS models,
       bool_and(recsys.predict(model, 1, 1) BETWEEN low AND high) AS within_scale
FROM (SELECT name, min(rating) AS low, max(rating) AS high,
             recsys.fit(user_id, item_id, rating, jsonb_build_object('feedback', 'rating',
                 'algorithm', algorithm, 'similarity', similarity, 'centering', centering)) AS model
      FROM odd, unnest('{item_knn, user_knn}'::text[]) algorithm,
           unnest('{baseline, mean, none}'::text[]) centering,
           (SELECT similarity FROM plain UNION SELECT 'pearson_baseline') s
      GROUP BY name, algorithm, similarity, centering) m
GROUP BY name ORDER BY name COLLATE "C";

-- The scale of the ratings does not change a correlation.
SELECT name, count(*) = (SELECT count(*) FROM plain WHERE (feedback, similarity) = ('rating', 'pearson'))
       AS same_pairs
FROM (SELECT name, recsys.item_similarity(user_id, item_id, rating,
                       '{"feedback": "rating", "similarity": "pearson"}') AS model
      FROM odd WHERE name IN ('huge', 'tiny') GROUP BY name) m, recsys.similarities(model)
GROUP BY name ORDER BY name;

-- EASE on 65,000 items with one buyer each fits in a small memory limit.
SET recsys.max_memory = '128MB';
SELECT items FROM recsys.train(
    'SELECT g / 2 AS user_id, g AS item_id FROM generate_series(0, 64999) g', 'wide', 'ease',
    options => '{"min_users": 1}');
SELECT item_id, basis FROM wide.recommend_for_items('{60000}', 1);
SELECT items FROM recsys.train(
    'SELECT g AS user_id, g AS item_id FROM generate_series(1, 65000) g', 'diagonal', 'ease');
SELECT basis FROM diagonal.recommend(30000, 1);

-- A system that cannot fit is refused before it is built.
CREATE VIEW chain AS SELECT g / 2 AS user_id, (g + 1) / 2 AS item_id FROM generate_series(0, 59999) g;
\set VERBOSITY sqlstate
SELECT recsys.train('chain', 'refused', 'ease', options => '{"exact_items": 30000}');
\set VERBOSITY default
RESET recsys.max_memory;

-- One user has 100,000 items, and another the first three.
SELECT items FROM recsys.train(
    'SELECT 1 AS user_id, generate_series(1, 100000) AS item_id UNION ALL SELECT 2, generate_series(1, 3)',
    'crawler', 'item_knn', options => '{"similarity": "jaccard", "neighbors": 3, "min_users": 1}');
SELECT item_id, score, support FROM crawler.similar_items(1, 3);

-- With nothing liked there is nothing to invert, and with no exact items all is tail.
SELECT options, r.item_id, r.basis
FROM (VALUES (false, '{"algorithm": "ease"}'::jsonb), (true, '{"algorithm": "ease", "exact_items": 0, "min_users": 1}'))
     o (liked, options),
     LATERAL (SELECT recsys.fit(u, i, liked, options) AS model
              FROM (VALUES (1, 1), (1, 2), (2, 1)) v (u, i)) m,
     recsys.recommend(model, 2) r;
