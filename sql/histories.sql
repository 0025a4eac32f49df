-- Short histories, and histories with dislikes.
\set ECHO none
\i test/algorithms.sql

/*
 * 500 users in five tastes, and 600 items of which the first are far more popular.
 * An item's genre is its taste.  Its title is a word that three other items share.
 */
CREATE TABLE films AS SELECT item_id, 'word' || item_id * 7 % 151 AS title,
    'taste' || item_id % 5 AS genre FROM generate_series(1, 600) item_id;
CREATE TABLE views AS
SELECT user_id, item_id FROM generate_series(1, 500) user_id, generate_series(1, 600) item_id
WHERE noise(user_id, item_id) < (CASE WHEN user_id % 5 = item_id % 5 THEN 1 ELSE 0.2 END) * 8.0 / (item_id + 8);
CREATE INDEX ON views (user_id);
CREATE VIEW known AS SELECT * FROM views WHERE user_id <= 400;

-- Each of the other users is given some of their items, and wants the rest.
CREATE TABLE newcomers AS
SELECT length, items[:length] AS given, items[length + 1:] AS wanted
FROM (SELECT array_agg(item_id::bigint ORDER BY noise(-user_id, item_id)) AS items
      FROM views WHERE user_id > 400 GROUP BY user_id) u, unnest('{1, 3, 5}'::int[]) length;

CREATE FUNCTION scores(algorithm text, items text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (length int, ndcg float8) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM recsys.train('known', 'model', algorithm, items, options => options);
    RETURN QUERY SELECT n.length, avg(recsys.ndcg_at(
        ARRAY(SELECT item_id FROM model.recommend_for_items(given) ORDER BY rank), wanted))
    FROM newcomers n GROUP BY 1;
    PERFORM recsys.drop_model('model');
END $$;
CREATE TABLE popularity AS SELECT * FROM scores('popular');

\set ECHO all
-- One item says little here, and its title nothing.  Yet no list is worse than popularity,
-- within the noise of 100 users.
-- The options of the third are the outcome of a search that knew nothing of short histories.
SELECT algorithm, items, bool_and(s.ndcg > 0.95 * p.ndcg) AS as_good_as_popularity
FROM (VALUES ('auto', NULL, '{}'::jsonb), ('auto', 'films', '{}'),
             ('auto', 'TABLE films', '{"ease_weight": 1, "knn_weight": 0, "als_weight": 1, "popularity_weight": 0,
                                       "content_weight": 0.7, "cold_weight": 1}'),
             ('als', 'films', '{}'), ('ease', 'films', '{}'), ('item_knn', 'films', '{}'),
             ('pure_svd', 'films', '{}'), ('user_knn', 'films', '{}')) v (algorithm, items, options),
    scores(algorithm, items, options) s JOIN popularity p USING (length)
GROUP BY algorithm, items ORDER BY algorithm, items COLLATE "C";

-- Popularity's help is halved by 20 more items, whatever the unit of their weights.
SELECT version FROM recsys.train('known', 'steadied', 'item_knn');
INSERT INTO views SELECT 1000 + n, 500 + g FROM unnest('{1, 21}'::int[]) n, generate_series(1, n) g;
CREATE OR REPLACE VIEW known AS SELECT * FROM views WHERE user_id NOT BETWEEN 401 AND 500;
SELECT round((a.contribution / b.contribution)::numeric, 3) AS ratio
FROM steadied.explain_score(1021, 1) a JOIN steadied.explain_score(1001, 1) b USING (kind) WHERE kind = 'popularity';
SELECT ARRAY(SELECT item_id FROM steadied.recommend_for_items('{30}', 20, '{0.01}')) =
    ARRAY(SELECT item_id FROM steadied.recommend_for_items('{30}', 20, '{1}')) AS same_list;

-- A popularity_weight of 0 still means that it only fills the list.
SELECT version FROM recsys.train('known', 'bare', 'item_knn', options => '{"popularity_weight": 0}');
SELECT contribution < 1e-4 AS only_fills FROM bare.explain_score(1001, 1) WHERE kind = 'popularity';

\set ECHO none
/*
 * Ten genres of 20 items.  A user sees some of one genre, and likes them all or, one time
 * in four, dislikes them all.  Everybody likes some of the general items 200 to 239.
 * Items 300 to 303 are a series, which half of the users of genre 0 see whole.
 */
CREATE TABLE votes AS
SELECT user_id, item_id, liked, CASE WHEN liked THEN 5 ELSE 1 END AS rating
FROM generate_series(1, 600) user_id, generate_series(0, 303) item_id,
    LATERAL (SELECT item_id >= 200 OR user_id / 10 % 4 <> 0 AS liked) l
WHERE CASE WHEN item_id < 200 THEN item_id / 20 = user_id % 10 AND noise(user_id, item_id) < 0.35
           WHEN item_id < 240 THEN noise(user_id, item_id) < 0.08
           ELSE item_id >= 300 AND user_id % 20 = 0 END;
CREATE INDEX ON votes (user_id);

CREATE FUNCTION dislikes(algorithm text, feedback text, options jsonb,
    OUT stranger bigint, OUT only_dislikes bigint, OUT with_likes bigint, OUT adds_up boolean) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM recsys.train(format('SELECT user_id, item_id, %I FROM votes', feedback), 'model', algorithm, options => options);
    INSERT INTO votes SELECT u, i, false, 1 FROM generate_series(5000, 5001) u, generate_series(20, 22) i;
    INSERT INTO votes VALUES (5001, 23, true, 5), (5001, 40, true, 5), (5001, 200, true, 5);
    SELECT count(*) FILTER (WHERE u = 4999), count(*) FILTER (WHERE u = 5000), count(*) FILTER (WHERE u = 5001)
    INTO stranger, only_dislikes, with_likes
    FROM generate_series(4999, 5001) u, model.recommend(u) WHERE item_id / 20 = 1;
    SELECT bool_and(near(score, (SELECT sum(contribution) FROM model.explain_score(5001, r.item_id))))
    INTO adds_up FROM model.recommend(5001, 300) r
    WHERE rank <= 100 OR NOT (SELECT coalesce(metrics ? 'reranked', false) FROM model.recsys_versions);
    DELETE FROM votes WHERE user_id >= 5000;
    PERFORM recsys.drop_model('model');
END $$;

\set ECHO all
-- Of a genre with three dislikes, nobody gets more than a stranger: not even with one like in it.
SELECT algorithm, options <> '{}' AS old_settings, feedback, d.*
FROM (VALUES ('auto', '{}'::jsonb), ('ease', '{}'), ('pure_svd', '{}'),
             ('auto', '{"ease_weight": 1, "knn_weight": 0, "als_weight": 1, "low_strength": 0.7}'),
             ('auto', '{"ease_weight": 0, "knn_weight": 0, "als_weight": 1, "low_strength": 0.7}')) v (algorithm, options),
    unnest('{liked, rating}'::text[]) feedback, dislikes(algorithm, feedback, options) d;

-- A low_strength that the user gives is still the strength of a dislike.
SELECT algorithm, only_dislikes
FROM unnest('{auto, ease}'::text[]) algorithm, dislikes(algorithm, 'liked', '{"low_strength": 1}');

-- A fan of genre 0 would get the series.  One who dislikes a part gets only its popularity for the others.
SELECT version FROM recsys.train('SELECT user_id, item_id, rating FROM votes', 'series');
INSERT INTO votes SELECT u, i, true, 5 FROM generate_series(6000, 6001) u, generate_series(0, 15) i;
INSERT INTO votes VALUES (6001, 300, false, 1);
SELECT u, count(*) FILTER (WHERE item_id > 300) AS of_the_series
FROM generate_series(6000, 6001) u, series.recommend(u) GROUP BY u ORDER BY u;
SELECT basis, near(score, (SELECT contribution FROM series.explain_score(6001, 301) WHERE kind = 'popularity')) AS popularity_alone,
    (SELECT because FROM series.explain_score(6001, 301) ORDER BY contribution LIMIT 1) AS because
FROM series.recommend(6001, among => '{301}');
