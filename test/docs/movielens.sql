-- The tables of a page that is marked <!-- test: movielens -->.

CREATE TABLE ratings (user_id integer, item_id integer, rating real, seconds bigint);
CREATE TABLE movies (item_id integer PRIMARY KEY, title text, genres text);
\copy ratings FROM 'ratings.csv' CSV HEADER
\copy movies FROM 'movies.csv' CSV HEADER
ALTER TABLE ratings DROP seconds;
CREATE INDEX ON ratings (user_id);
ANALYZE ratings, movies;
