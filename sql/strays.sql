-- A few oddly dated rows move neither the present, the half-lives nor a user's ages.
SET client_min_messages = warning;

-- 200 days of 100 orders.  Items 1 to 5 sell until day 150, and then items 6 to 10.
CREATE TABLE sound AS
SELECT n % 500 AS user_id, CASE WHEN n < 15000 THEN 1 ELSE 6 END + n / 7 % 5 AS item_id,
       date '2025-01-01' + n / 100 AS occurred_at
FROM generate_series(0, 19999) n;
CREATE TABLE odd (LIKE sound);
CREATE VIEW orders AS TABLE sound UNION ALL TABLE odd;

-- The odd rows are other users' orders of item 99, dated from the last day.
CREATE FUNCTION with_odd_rows(count int, days int, spread int, OUT half_life jsonb, OUT best bigint[])
LANGUAGE plpgsql AS $$
BEGIN
    TRUNCATE odd;
    INSERT INTO odd SELECT -n, 99, date '2025-07-19' + days + n % spread FROM generate_series(1, count) n;
    PERFORM recsys.drop_model('m', true);
    half_life := (recsys.train('orders', 'm', 'popular')).settings -> 'popularity_half_life';
    best := ARRAY(SELECT item_id FROM m.recommend(NULL, 5) ORDER BY item_id);
END $$;

-- The latest tenth of the rows reaches back 19 or 20 days.
SELECT count, days, spread, half_life::int BETWEEN 19 AND 20 AS same_half_life, best
FROM (VALUES (0, 0, 1), (1, 7, 1), (1, 30, 1), (1, 365, 1), (200, 30, 1), (200, 1, 200),
             (800, 60, 1), (200, -20000, 1)) cases (count, days, spread),
     with_odd_rows(count, days, spread);

-- Items 1, 2 and 3 go with 11, 12 and 13, for two users each.  User 9 took 1 ten days before 2.
CREATE TABLE pairs (user_id, item_id, occurred_at) AS
SELECT 10 * item + u, item + other, date '2024-03-11'
FROM generate_series(1, 3) item, generate_series(1, 2) u, unnest('{0, 10}'::int[]) other;
SELECT users FROM recsys.train('pairs', 'decayed', 'item_knn',
                               options => '{"half_life": 10, "decay_floor": 0}');
INSERT INTO pairs VALUES (9, 1, '2024-03-01'), (9, 2, '2024-03-11');
CREATE FUNCTION weights_after(VARIADIC days int[]) RETURNS numeric[] LANGUAGE sql AS $$
    DELETE FROM pairs WHERE (user_id, item_id) = (9, 3);
    INSERT INTO pairs SELECT 9, 3, date '2024-03-11' + day FROM unnest(days) day;
    SELECT ARRAY(SELECT (decayed.predict(9, item) / decayed.predict(11 + 10 * (item - 11), item))::numeric(5, 4)
                 FROM generate_series(11, 12) item);
$$;

-- An order ten days after training ages the two by one more half-life.  One row that is a month
-- or more ahead does not, until a second confirms it.
SELECT weights_after(0) AS same_day, weights_after(10) AS ten_days, weights_after(30) AS month,
       weights_after(30, 300) AS two_slips, weights_after(29, 30) AS confirmed;
