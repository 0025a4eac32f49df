-- Writes the films and their ratings in the layout that GroupLens publishes.

\copy (SELECT user_id AS "userId", item_id AS "movieId", rating, extract(epoch FROM occurred_at)::bigint AS timestamp FROM data.movies ORDER BY 1, 2) TO 'ratings.csv' CSV HEADER
\copy (SELECT item_id AS "movieId", title, genres FROM data.movies_items ORDER BY 1) TO 'movies.csv' CSV HEADER
