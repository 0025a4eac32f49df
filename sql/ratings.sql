-- The rating predictors: known values, calibration and cold items.
SET client_min_messages = warning;

-- A number from 0 to 1 that depends only on its arguments.
CREATE FUNCTION draw(VARIADIC int[]) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN ('x' || left(md5($1::text), 6))::bit(24)::int / 16777216.0;

-- Mean normalisation: a user who has rated nothing is predicted each item's mean.
CREATE TABLE films (user_id int, item_id int, rating real);
INSERT INTO films VALUES
    (1, 1, 5), (2, 1, 5), (3, 1, 0), (4, 1, 0),
    (1, 2, 5), (4, 2, 0),
    (2, 3, 4), (3, 3, 0),
    (1, 4, 0), (2, 4, 0), (3, 4, 5), (4, 4, 4);
SELECT algorithm FROM recsys.train('films', 'descent', 'gradient_descent');
SELECT item_id, descent.predict(5, item_id) FROM generate_series(1, 4) item_id;

-- With a light penalty, one factor fills the gaps: users 1 and 2 like items 1 to 3,
-- and users 3 and 4 do not.
SELECT algorithm FROM recsys.train('films', 'descent', 'gradient_descent', replace => true,
                                   options => '{"factors": 1, "regularization": 0.5}');
SELECT user_id, item_id, descent.predict(user_id, item_id) NOT BETWEEN 1 AND 3.4 AS decided,
       descent.predict(user_id, item_id) > 2.5 AS likes
FROM (VALUES (2, 2), (3, 2), (1, 3), (4, 3)) gaps (user_id, item_id);

-- Ridge regression by hand.  User 1 rates the features 1, 2, 3 as 1, 3, 2, so
-- Sxx = 2 and Sxy = 1, and a ridge of 2 gives the slope 1/4 through (2, 2).
-- User 2 has one rating, which the intercept takes whole.  User 3 has none, and
-- gets the item means, or for an unrated item the mean of all ratings.
CREATE TABLE lengths AS
SELECT item_id, ARRAY[item_id]::real[] AS features FROM unnest('{1, 2, 3, 6}'::int[]) item_id;
CREATE TABLE verdicts (user_id, item_id, rating) AS VALUES (1, 1, 1), (1, 2, 3), (1, 3, 2), (2, 1, 4);
SELECT algorithm FROM recsys.train('verdicts', 'ridge', 'content_regression', items => 'lengths',
                                   options => '{"regularization": 2}');
SELECT user_id, array_agg(round(ridge.predict(user_id, item_id)::numeric, 3) ORDER BY item_id)
FROM generate_series(1, 3) user_id, lengths
GROUP BY user_id ORDER BY user_id;

-- Two tastes.  Users give their own kind of item about 4, and the other about 2.
-- Items 81 to 100 have no ratings, so only the catalogue tells their kind.
CREATE TABLE tastes AS
SELECT user_id, item_id,
       CASE WHEN user_id % 2 = item_id % 2 THEN 3.5 ELSE 1.5 END + draw(1, user_id, item_id) AS rating
FROM generate_series(1, 200) user_id, generate_series(1, 80) item_id
WHERE draw(2, user_id, item_id) < 0.3;
CREATE TABLE by_features AS
SELECT item_id, ARRAY[item_id % 2, draw(3, item_id)]::real[] AS features
FROM generate_series(1, 100) item_id;
CREATE TABLE by_text AS
SELECT item_id, (ARRAY['space opera', 'cosy mystery'])[1 + item_id % 2] || ' ' ||
                (ARRAY['paperback', 'hardback', 'audio'])[1 + item_id % 3] AS title
FROM generate_series(1, 100) item_id;

-- The mean alone would miss them by 1.
SELECT algorithm FROM recsys.train('tastes', 'cold', 'bayesian_mf', 'by_features');
CREATE VIEW cold_items AS
SELECT recsys.rmse(CASE WHEN user_id % 2 = item_id % 2 THEN 4 ELSE 2 END,
                   cold.predict(user_id, item_id)) < 0.3 AS well_predicted
FROM generate_series(1, 200) user_id, generate_series(81, 100) item_id;
TABLE cold_items;
SELECT item_id % 2 AS kind, basis, count(*)
FROM cold.recommend(1, 10, among => ARRAY(SELECT generate_series(81, 100)))
GROUP BY 1, 2;

SELECT algorithm FROM recsys.train('tastes', 'cold', 'bayesian_mf', 'by_text', replace => true);
TABLE cold_items;
SELECT algorithm FROM recsys.train('tastes', 'cold', 'content_regression', 'by_features',
                                   replace => true);
TABLE cold_items;
SELECT algorithm FROM recsys.train('tastes', 'cold', 'content_regression', 'by_text',
                                   replace => true);
TABLE cold_items;

-- Features that are too wide are reduced, and missing ones do no harm.
CREATE TABLE by_embedding AS
SELECT item_id, array_agg(CASE WHEN draw(7, item_id, d) > 0.05
                               THEN (item_id % 2) * (draw(8, d) - 0.5) + draw(9, item_id, d) / 4
                          END ORDER BY d)::real[] AS features
FROM generate_series(1, 100) item_id, generate_series(1, 300) d
GROUP BY item_id;
SELECT algorithm FROM recsys.train('tastes', 'cold', 'bayesian_mf', 'by_embedding', replace => true);
TABLE cold_items;
SELECT algorithm FROM recsys.train('tastes', 'cold', 'content_regression', 'by_embedding',
                                   replace => true);
TABLE cold_items;

-- Likes.  A user likes their own kind with probability 0.8, and the other with
-- 0.2.  On pairs that the model has not seen, the predictions above and below
-- one half each average to the true probability of those pairs.
CREATE TABLE pairs AS
SELECT user_id, item_id, draw(4, user_id, item_id) < 0.4 AS seen,
       CASE WHEN user_id % 2 = item_id % 2 THEN 0.8 ELSE 0.2 END AS chance
FROM generate_series(1, 300) user_id, generate_series(1, 100) item_id;
CREATE TABLE likes AS
SELECT user_id, item_id, draw(5, user_id, item_id) < chance AS liked FROM pairs WHERE seen;

SELECT algorithm FROM recsys.train('likes', 'odds', 'bayesian_mf');
CREATE VIEW calibration AS
SELECT p > 0.5 AS likely, abs(avg(p) - avg(chance)) < 0.03 AS calibrated,
       abs(avg(p) - 0.5) > 0.2 AS informative
FROM pairs, odds.predict(user_id, item_id) p
WHERE NOT seen
GROUP BY 1 ORDER BY 1;
TABLE calibration;
SELECT algorithm FROM recsys.train('likes', 'odds', 'als', replace => true);
TABLE calibration;
SELECT algorithm FROM recsys.train('likes', 'odds', 'content_regression', 'by_features',
                                   replace => true);
TABLE calibration;

-- Likes that are pure chance: a model that overfits them still does not sound sure.
UPDATE likes SET liked = draw(6, user_id, item_id) < 0.5;
SELECT algorithm FROM recsys.train('likes', 'odds', 'als', replace => true,
                                   options => '{"regularization": 0.5}');
SELECT avg(abs(odds.predict(user_id, item_id) - 0.5)) < 0.03 AS near_one_half
FROM pairs WHERE NOT seen;

-- What is refused.
SELECT recsys.train('films', 'refused', 'als', options => '{"factors": 257}');
SELECT recsys.train('films', 'refused', 'content_regression', 'SELECT item_id FROM lengths');

-- With no options, a handful of ratings is enough to tell two tastes apart.
CREATE TABLE five_films AS
SELECT user_id, item_id, stars[item_id][user_id] AS rating
FROM (VALUES ('{{5,5,0,0},{5,NULL,NULL,0},{NULL,4,0,NULL},{0,0,5,4},{0,0,5,NULL}}'::int[])) t(stars),
     generate_series(1, 4) user_id, generate_series(1, 5) item_id;
SET client_min_messages = warning;
SELECT algorithm FROM unnest(ARRAY['auto', 'als', 'gradient_descent']) name,
                      recsys.train('five_films', 'few_' || name, name);
SELECT few_auto.predict(1, 3) > 3 AND few_auto.predict(3, 2) < 2 AS auto,
       few_als.predict(1, 3) > 3 AND few_als.predict(3, 2) < 2 AS als,
       few_gradient_descent.predict(1, 3) > 3 AND few_gradient_descent.predict(3, 2) < 2 AS descent;
