-- A small generated shop.  No customer, order or review in it is real.
--
-- Each of 600 customers has a main hobby and a second one, and mostly buys for
-- those; within a hobby, the products listed first sell best.  Chance comes
-- from md5, so every server generates the same rows.

CREATE TABLE products (
    sku      text PRIMARY KEY,
    title    text NOT NULL,
    category text NOT NULL,
    tags     text[] NOT NULL,
    stock    integer NOT NULL
);
CREATE TABLE order_lines (
    order_id    integer NOT NULL,
    customer_id integer NOT NULL,
    sku         text NOT NULL REFERENCES products,
    quantity    integer NOT NULL,
    placed_at   timestamptz NOT NULL
);
CREATE TABLE reviews (
    customer_id integer NOT NULL,
    sku         text NOT NULL REFERENCES products,
    stars       integer NOT NULL,
    PRIMARY KEY (customer_id, sku)
);

\ir chance.sql

CREATE TEMP TABLE shelves AS
SELECT hobby, category, place, title, upper(left(category, 3)) || '-' || (100 + place) AS sku
FROM (VALUES
    (0, 'coffee', 'Espresso beans, Burr coffee grinder, Paper coffee filters, Pour-over coffee dripper,
        Gooseneck kettle, Espresso cups, Milk frothing jug, French press, Coffee scale, Decaf beans,
        Espresso tamper, Moka pot, Cold brew coffee jar, Descaling tablets, Travel coffee mug'),
    (1, 'baking', 'Bread flour, Dried yeast, Loaf tin, Baking paper, Mixing bowl, Dough scraper,
        Bread proving basket, Rolling pin, Cake tin, Cooling rack, Vanilla pods, Piping bags,
        Oven thermometer, Bread knife, Muffin baking tray'),
    (2, 'camping', 'Two-person tent, Sleeping bag, Camping stove, Gas canister, Sleeping mat, Head torch,
        Tent pegs, Water filter, Camping chair, Dry bag, Camping lantern, Enamel camping mug,
        Pocket knife, Hammock, Compass'),
    (3, 'gardening', 'Tomato seeds, Potting compost, Garden gloves, Watering can, Hand trowel, Basil seeds,
        Pruning shears, Seed trays, Tomato feed, Garden twine, Clay plant pots, Tulip bulbs,
        Garden hose, Plant labels, Kneeling pad'),
    (4, 'cycling', 'Bike inner tube, Bike lights, Cycling helmet, Chain oil, Bike pump, Tyre levers,
        Bike lock, Cycling gloves, Puncture repair kit, Saddle bag, Bottle cage, Brake pads,
        Bike multi-tool, Mudguards, Cycling jersey'),
    (5, 'painting', 'Watercolour paints, Watercolour paper, Round brush set, Sketchbook, Graphite pencils,
        Mixing palette, Masking tape, Acrylic paints, Stretched canvas, Flat brush set, Table easel,
        Kneaded eraser, Ink pens, Palette knife, Brush cleaner'),
    (6, 'running', 'Road running shoes, Running socks, Energy gels, Running shorts, Soft water flask,
        Foam roller, Running belt, Blister plasters, Trail running shoes, Reflective vest,
        Running cap, Electrolyte tablets, Sports watch, Rain jacket, Massage ball'),
    (7, 'pets', 'Dry dog food, Dog treats, Dog lead, Chew toy, Dog collar, Tennis balls, Dog bed,
        Steel dog bowl, Grooming brush, Dog shampoo, Dog harness, Training whistle, Dog towel,
        Flea comb, Dog travel crate')
) AS hobbies (hobby, category, titles),
regexp_split_to_table(titles, ',\s+') WITH ORDINALITY AS listed (title, place);

INSERT INTO products
SELECT sku, title, category,
       ARRAY[category, CASE WHEN place <= 5 THEN 'essentials' ELSE 'extras' END],
       CASE WHEN pg_temp.chance('sold out', sku) < 0.08 THEN 0
            ELSE 1 + floor(80 * pg_temp.chance('stock', sku)) END
FROM shelves
ORDER BY hobby, place;

CREATE TEMP TABLE tastes AS
SELECT customer_id,
       floor(8 * pg_temp.chance('main', customer_id)) AS main,
       floor(8 * pg_temp.chance('second', customer_id)) AS second
FROM generate_series(1, 600) AS customer_id;

CREATE TEMP TABLE orders AS
SELECT row_number() OVER (ORDER BY placed_at, customer_id) AS order_id, *
FROM (
    SELECT customer_id,
           timestamptz '2025-01-01 00:00+00'
               + floor(525600 * pg_temp.chance('time', customer_id, visit)) * interval '1 minute' AS placed_at,
           CASE WHEN pg_temp.chance('mood', customer_id, visit) < 0.65 THEN main
                WHEN pg_temp.chance('mood', customer_id, visit) < 0.93 THEN second
                ELSE floor(8 * pg_temp.chance('whim', customer_id, visit)) END AS hobby
    FROM tastes, generate_series(1, 2 + floor(6 * pg_temp.chance('visits', customer_id))::integer) AS visit
) AS visits;

INSERT INTO order_lines
SELECT DISTINCT order_id, customer_id, sku,
       1 + floor(3 * pg_temp.chance('quantity', order_id, sku) ^ 4), placed_at
FROM orders
CROSS JOIN generate_series(1, 1 + floor(4 * pg_temp.chance('lines', order_id))::integer) AS line
JOIN shelves ON shelves.hobby = orders.hobby
            AND place = 1 + floor(15 * pg_temp.chance('product', order_id, line) ^ 1.7)
ORDER BY order_id, sku;

-- Stars follow the product's quality, the customer's leniency and their hobby.
INSERT INTO reviews
SELECT customer_id, sku,
       least(5, round(0.8 + 1.6 * pg_temp.chance('quality', sku)
                          + pg_temp.chance('leniency', customer_id)
                          + 1.2 * pg_temp.chance('noise', customer_id, sku)
                          + (hobby = main)::integer))
FROM (SELECT DISTINCT customer_id, sku FROM order_lines) AS bought
JOIN tastes USING (customer_id)
JOIN shelves USING (sku)
WHERE pg_temp.chance('reviews', customer_id, sku) < 0.7
ORDER BY customer_id, sku;

CREATE INDEX ON order_lines (customer_id);
CREATE INDEX ON order_lines (order_id);
DROP TABLE shelves, tastes, orders;
ANALYZE products, order_lines, reviews;
