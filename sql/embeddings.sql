-- The column embedding, and where new items stand in lists.
SET client_min_messages = warning;
\set SHOW_CONTEXT never

CREATE FUNCTION noise(a bigint, b bigint) RETURNS float8 IMMUTABLE
RETURN ('x' || left(md5(a || ' ' || b), 7))::bit(28)::int / 2.0 ^ 28;

-- 40 products come in 5 colours.  A user collects one product, and has some other items by chance.
CREATE FUNCTION encode_item(product int, colour int) RETURNS real[] IMMUTABLE
RETURN ARRAY(SELECT 0.5 + noise(product, d) + noise(-colour - 1, d) / 2 FROM generate_series(1, 48) d);
CREATE TABLE products (item_id int PRIMARY KEY, title text, embedding real[]);
INSERT INTO products
SELECT i, format('product%s colour%s', i / 5, i % 5), encode_item(i / 5, i % 5) FROM generate_series(0, 199) i;
CREATE TABLE orders AS
SELECT user_id, item_id, CASE WHEN item_id / 5 = user_id % 40 THEN 5 ELSE 1 + item_id % 3 END AS rating
FROM generate_series(1, 1000) user_id, products
WHERE noise(user_id, item_id) < CASE WHEN item_id / 5 = user_id % 40 THEN 0.7 ELSE 0.02 END;
CREATE INDEX ON orders (user_id);
CREATE VIEW events AS SELECT user_id, item_id FROM orders;
CREATE VIEW embedded AS SELECT item_id, embedding FROM products;

-- A new colour of product 7 reaches most owners of three others, and few strangers: at once, and after a retrain.
CREATE FUNCTION reach(OUT owners boolean, OUT strangers boolean, OUT similar_items boolean, OUT basket boolean)
LANGUAGE plpgsql AS $$
BEGIN
    SELECT avg(shown::int) FILTER (WHERE colours >= 3) > 0.8, avg(shown::int) FILTER (WHERE colours = 0) < 0.1
    INTO owners, strangers
    FROM (SELECT user_id, count(*) FILTER (WHERE item_id / 5 = 7) AS colours FROM orders GROUP BY 1) u
    JOIN (SELECT user_id, bool_or(item_id = 500) AS shown FROM shop.recommend_all(5) GROUP BY 1) l USING (user_id);
    similar_items := 500 IN (SELECT item_id FROM shop.similar_items(35, 5));
    basket := (SELECT bool_and(item_id / 5 = 7) FROM shop.recommend_for_items('{500}', 3));
END $$;
CREATE FUNCTION launch(algorithm text, described_by text, OUT at_once text, OUT retrained text) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM recsys.train('events', 'shop', algorithm, format('SELECT item_id, %I FROM products', described_by),
                         replace => true, force => true);
    INSERT INTO products VALUES (500, 'product7 purple', encode_item(7, 9));
    at_once := reach();
    PERFORM recsys.retrain('shop');
    retrained := reach();
    DELETE FROM products WHERE item_id = 500;
END $$;
SELECT algorithm, described_by, (l).*
FROM unnest('{auto, als, ease, item_knn, content}'::text[]) algorithm, unnest('{title, embedding}'::text[]) described_by,
    launch(algorithm, described_by) l
ORDER BY 1, 2;

-- Rating models expect a fan of the product to like it, and better than others do.
CREATE FUNCTION predicts_fans(algorithm text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    gap float8;
BEGIN
    PERFORM recsys.train('orders', 'rated', algorithm, 'embedded', replace => true);
    INSERT INTO products VALUES (500, NULL, encode_item(7, 9));
    SELECT avg(rated.predict(u, 500)) FILTER (WHERE u % 40 = 7) - avg(rated.predict(u, 500)) FILTER (WHERE u % 40 <> 7)
    INTO gap FROM generate_series(1, 400) u;
    DELETE FROM products WHERE item_id = 500;
    RETURN gap > 0.3;
END $$;
SELECT algorithm, predicts_fans(algorithm) FROM unnest('{als, bayesian_mf, content_regression, item_knn}'::text[]) algorithm;

-- The type, the length of the vector and repeated rows change nothing.
CREATE FUNCTION model_of(items text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM recsys.train('events', 'shop', 'content', items, replace => true, force => true);
    RETURN (SELECT string_agg(format('%s %s', item_id, round(score::numeric, 4)), ', ' ORDER BY rank)
            FROM shop.similar_items(35));
END $$;
SELECT count(DISTINCT model_of(items)) AS different_models FROM unnest(ARRAY[
    'embedded',
    'SELECT item_id, embedding::float8[] FROM products',
    'SELECT item_id, ARRAY(SELECT x::float8 * 1024 * (1 + item_id % 2) FROM unnest(embedding) x) AS embedding FROM products',
    'TABLE embedded UNION ALL TABLE embedded UNION ALL SELECT 35, NULL']) items;

-- An item may have none.
SELECT left(model_of($$SELECT item_id, CASE item_id WHEN 36 THEN '{}' WHEN 37 THEN array_fill(0, '{48}')::real[]
                       WHEN 38 THEN NULL ELSE embedding END AS embedding FROM products$$), 2) AS nearest;
SELECT max(score) FROM shop.similar_items(35, among => '{36, 37, 38}');

-- A bad one stops a training, and names its item.
SELECT model_of($$TABLE embedded UNION ALL SELECT 501, '{1, 2}'$$);
SELECT model_of($$TABLE embedded UNION ALL SELECT 501, array_fill('NaN'::real, '{48}')$$);
SELECT model_of($$TABLE embedded UNION ALL SELECT 501, array_fill(NULL::real, '{48}')$$);
SELECT model_of($$SELECT item_id, array_fill(1, '{4097}') AS embedding FROM products$$);
SELECT model_of($$SELECT item_id, embedding::text FROM products$$);

-- In serving it is a warning, given once, and the list goes on.
SELECT model_of('embedded') IS NOT NULL AS trained;
INSERT INTO products VALUES (501, NULL, '{1, 2}'), (502, NULL, encode_item(7, 0));
SELECT item_id FROM shop.similar_items(35, 1);
SELECT item_id FROM shop.similar_items(35, 1);
