-- Generated ratings in the shape of MovieLens latest-small, for the examples to
-- run on where DATA is not set.  A user rates films of one genre more often and
-- more highly than others.

\ir ../demo/chance.sql

CREATE SCHEMA data;

CREATE TABLE data.movies_items AS
SELECT item_id,
       format('Generated %s %s (%s)', genre, item_id, 1960 + item_id % 58) AS title,
       genre || CASE WHEN item_id % 3 = 0 THEN '|Drama' ELSE '' END AS genres,
       CASE WHEN item_id % 4 = 0 THEN 'classic|' || lower(genre) END AS tags
FROM generate_series(1, 3000) AS item_id,
LATERAL (SELECT (ARRAY['Action', 'Animation', 'Comedy', 'Crime', 'Horror', 'Romance', 'Sci-Fi', 'War'])
                [1 + item_id % 8]) AS genres (genre);

CREATE TABLE data.movies AS
SELECT user_id, item_id,
       (round(2 * (1 + 1.5 * pg_temp.chance('quality', item_id)
                     + 1.5 * pg_temp.chance('noise', user_id, item_id)
                     + (item_id % 8 = user_id % 8)::integer)) / 2)::numeric(2, 1) AS rating,
       to_timestamp(1200000000 + floor(3e8 * pg_temp.chance('time', user_id, item_id))) AS occurred_at
FROM (
    SELECT DISTINCT user_id,
           CASE WHEN draw % 2 = 0 THEN film ELSE film - (film - 1) % 8 + (user_id + 7) % 8 END AS item_id
    FROM generate_series(1, 610) AS user_id, generate_series(1, 50) AS draw,
    LATERAL (SELECT 1 + floor(3000 * pg_temp.chance('film', user_id, draw) ^ 3)::integer) AS films (film)
) AS pairs;
