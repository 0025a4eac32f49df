-- A newcomer's likely slips are answered with what to type instead.
\set SHOW_CONTEXT never
CREATE TABLE lines (invoice text, customer int, sku text, placed_at date);
CREATE TABLE products (item_id text, in_stock boolean);
CREATE INDEX ON lines (customer);
INSERT INTO lines VALUES ('A1', 1, 'tea', '2020-01-01'), ('A2', 2, 'cup', '2020-01-02');
INSERT INTO products VALUES ('tea', true), ('cup', false);

-- The guess at the item is the column that is named like one, not the first.
SELECT FROM recsys.train('lines');

-- A time and a catalogue's boolean that lack their names are pointed out.
CREATE VIEW purchases AS SELECT customer AS user_id, sku AS item_id, placed_at FROM lines;
SELECT FROM recsys.train('purchases', 'unnamed', 'popular', items => 'products');

-- Where those names are taken, there is nothing to suggest.
SELECT FROM recsys.train('SELECT *, placed_at AS occurred_at FROM purchases', 'named', 'popular',
                         items => 'SELECT *, true AS available FROM products');

-- The algorithm is neither an option nor the second argument.
SELECT FROM recsys.train('purchases', options => '{"algorithm": "als"}');
SELECT model, algorithm FROM recsys.train('SELECT user_id, item_id FROM purchases', 'als');

-- A half-life needs times.
SELECT FROM recsys.train('SELECT user_id, item_id FROM purchases', 'timeless', 'popular',
                         options => '{"popularity_half_life": 7}');

-- A catalogue on another key is pointed out, and one with a single item in common is not.
SELECT FROM recsys.train('SELECT user_id, item_id FROM purchases', 'unrelated', 'popular',
                         items => 'SELECT invoice AS item_id FROM lines');
SELECT FROM recsys.train('SELECT user_id, item_id FROM purchases', 'related', 'popular',
                         items => $$SELECT invoice AS item_id FROM lines UNION SELECT 'tea'$$);

-- A Unix epoch is converted, whichever message it turns up in, and is not taken for an id.
CREATE TABLE stars ("userId" int, "movieId" int, rating real, "timestamp" bigint);
INSERT INTO stars VALUES (1, 1, 4, 964982703);
CREATE INDEX ON stars ("userId");
SELECT FROM recsys.train('stars', 'epoch');
SELECT FROM recsys.train('SELECT "timestamp" AS timestamp_ms, 1 AS user_id, 2 AS thing FROM stars', 'epoch');
SELECT FROM recsys.train('SELECT "userId" AS user_id, 1 AS item_id, "timestamp" FROM stars', 'epoch');
SELECT FROM recsys.train('SELECT "userId" AS user_id, 1 AS item_id, rating, "timestamp" FROM stars',
                         'epoch', 'popular');
