-- The catalogue's text, tags and features; the algorithm "content"; cold items.
SET client_min_messages = warning;
SET extra_float_digits = 0;
\pset null NULL
\set SHOW_CONTEXT never

CREATE TABLE views (user_id int, item_id int);
INSERT INTO views VALUES (1, 1);

-- What items 1 and 2 have in common, where user 1 has the first.
CREATE FUNCTION shared_terms(first text, second text, options jsonb DEFAULT '{}') RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM recsys.train('views', 'pair', 'content', options => options, replace => true,
        items => format('SELECT 1 AS item_id, %L::text AS title UNION ALL SELECT 2, %L', first, second));
    RETURN (SELECT string_agg(term, ' ' ORDER BY term COLLATE "C") FROM pair.explain_score(1, 2));
END $$;

SELECT behaviour, shared_terms(first, second)
FROM (VALUES
    ('words are stemmed, and stop words dropped', 'The running shoes', 'the shoe runs'),
    ('bars, slashes and brackets separate', 'Drama|War <new>', 'war/drama, new'),
    ('case is folded under any locale', 'CRÈME МОЛОКО', 'crème молоко'),
    ('an accent may be a character of its own', U&'cafe\0301', 'café'),
    ('wide and narrow forms are one', 'ＵＳＢ ｹｰﾌﾞﾙ', 'usbケーブル'),
    ('a trade mark sign is not part of the name', 'Lego™', 'lego'),
    ('Japanese goes by bigrams', '静岡の緑茶です', '京都の緑茶'),
    ('and so does Chinese', '有机绿茶，礼盒', '绿茶饮料'),
    ('a long run of accents is no obstacle', 'tea a' || repeat(U&'\0301\0316', 5000), 'tea')
) cases (behaviour, first, second);

-- The language is a text search configuration.
CREATE TEXT SEARCH CONFIGURATION public."My Words" (COPY = simple);
SELECT language, shared_terms('die Häuser', 'die Haus', jsonb_build_object('language', language))
FROM unnest(ARRAY['german', 'simple', 'public."My Words"']) language;
-- Its mappings hold: here a synonym, a thesaurus, and no numbers.
CREATE TEXT SEARCH DICTIONARY synonyms (TEMPLATE = synonym, SYNONYMS = synonym_sample);
CREATE TEXT SEARCH DICTIONARY phrases (TEMPLATE = thesaurus, DICTFILE = thesaurus_sample, DICTIONARY = english_stem);
ALTER TEXT SEARCH CONFIGURATION "My Words" ALTER MAPPING FOR asciiword WITH synonyms, phrases, simple;
ALTER TEXT SEARCH CONFIGURATION "My Words" DROP MAPPING FOR uint;
SELECT shared_terms('postgres 15 x86 supernovae booking', 'postgresql 15 x86 supernovae booking',
                    '{"language": "public.\"My Words\""}');

SELECT shared_terms('a', 'b', '{"language": "klingon"}');

CREATE TYPE shelf AS ENUM ('kitchen', 'garden');
CREATE TABLE products (item_id int, title varchar(40), tags text[], shelf shelf, features numeric[], available boolean);
INSERT INTO products VALUES
    (1, 'Green tea', '{Hot drinks}', 'kitchen', '{4, 1}', true),
    (2, 'Black tea', '{" hot  DRINKS", NULL}', 'kitchen', '{5, NULL}', true),
    (3, 'Tea pot', '{}', 'kitchen', NULL, true),
    (4, 'Garden hose', '{watering}', 'garden', '{30, 8}', true),
    (5, 'Hose reel', '{watering}', 'garden', '{45, 9}', true),
    (6, 'Green tea', '{hot drinks}', 'kitchen', '{4, 1}', false),
    (7, NULL, NULL, NULL, NULL, true),
    (NULL, 'No id', NULL, NULL, NULL, true);
SELECT items FROM recsys.train('views', 'shop', 'content', items => 'products');

-- Tea first, the garden last, and nothing that is not available.
SELECT item_id, sign(score), basis FROM shop.recommend(1);

-- The reasons name words, whole tags, enum labels and features, and add up to the score.
SELECT kind, term FROM shop.explain_score(1, 2) ORDER BY term COLLATE "C";
SELECT abs(sum(contribution) - shop.predict(1, 2)) < 1e-6 AS adds_up FROM shop.explain_score(1, 2);

-- An item added after training scores as its twin does, wherever it is named.
INSERT INTO products SELECT 12, title, tags, shelf, features, true FROM products WHERE item_id = 2;
SELECT shop.predict(1, 12) = shop.predict(1, 2) AS same_prediction;
SELECT kind, term FROM shop.explain_score(1, 12) ORDER BY term COLLATE "C";
SELECT abs(sum(contribution) - shop.predict(1, 12)) < 1e-6 AS adds_up FROM shop.explain_score(1, 12);
SELECT item_id, basis FROM shop.recommend(1, among => '{4, 12}');
SELECT item_id, round(score::numeric, 4) FROM shop.similar_items(12, 1);

-- Serving goes without features that training would refuse.
INSERT INTO products VALUES (13, 'Tea pot', NULL, 'kitchen', '{1, 2, 3}', true),
                            (14, 'Tea pot', NULL, 'kitchen', '{NaN, NULL}', true);
SELECT shop.predict(1, 13) = shop.predict(1, 3) AS wrong_length, shop.predict(1, 14) = shop.predict(1, 3) AS nan;
SELECT FROM recsys.train('views', 'bad', 'content', items => 'SELECT * FROM products WHERE item_id <> 14');
SELECT FROM recsys.train('views', 'bad', 'content', items => 'SELECT * FROM products WHERE item_id <> 13');
DELETE FROM products WHERE item_id > 7;

-- Under latent semantic analysis the reasons are still terms.
SELECT settings -> 'dimensions' AS dimensions
FROM recsys.train('views', 'latent', 'content', items => 'products', options => '{"dimensions": 2}');
SELECT abs(sum(contribution) - latent.predict(1, 3)) < 1e-5 AS adds_up,
       string_agg(term, ' ' ORDER BY term) AS terms
FROM latent.explain_score(1, 3);

-- Under every algorithm, an item that nobody has is recommended and has similar items.
CREATE TABLE ratings (user_id int, item_id int, rating int);
INSERT INTO ratings -- odd users like tea, and even ones the garden
SELECT user_id, item_id, CASE WHEN (user_id % 2 = 0) = (item_id = 4) THEN 5 ELSE 1 END
FROM generate_series(1, 20) user_id, unnest('{1, 3, 4}'::int[]) item_id;
CREATE FUNCTION cold_items(algorithm text, OUT for_tea bigint, OUT for_garden bigint, OUT basis text, OUT like_reel bigint)
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM recsys.train('ratings', 'cold', algorithm, items => 'products', replace => true);
    SELECT r.item_id, r.basis INTO for_tea, basis FROM cold.recommend(1, 1, among => '{2, 5}') r;
    SELECT r.item_id INTO for_garden FROM cold.recommend(2, 1, among => '{2, 5}') r;
    SELECT s.item_id INTO like_reel FROM cold.similar_items(5, 1) s;
END $$;
SELECT algorithm, c.*
FROM unnest('{auto, popular, als, bayesian_mf, gradient_descent, pure_svd, item_knn, user_knn, ease,
              content, content_regression}'::text[]) algorithm, cold_items(algorithm) c;

-- Mistakes in the catalogue's shape.
RESET client_min_messages;
SELECT FROM recsys.train('views', 'bad', 'content', items => 'SELECT item_id, 9.5 AS price FROM products');
SET client_min_messages = warning;
SELECT FROM recsys.train('views', 'bad', items => 'SELECT item_id AS sku FROM products');
SELECT FROM recsys.train('views', 'bad', items => 'SELECT item_id::text FROM products');
SELECT FROM recsys.train('views', 'bad', items => 'SELECT item_id, 1 AS available FROM products');
SELECT FROM recsys.train('views', 'bad', items => 'SELECT item_id, 1 AS features FROM products');
SELECT FROM recsys.train('views', 'bad', items => 'SELECT item_id, title, title FROM products');
SELECT FROM recsys.train('views', 'bad', items => 'SELECT 1 AS item_id, array_fill(1, ARRAY[5000]) AS features');
