-- The plain aggregates: cosine, pearson, jaccard, rmse and mae.
SET search_path = public, recsys;
SET extra_float_digits = 0;
\pset null NULL

-- By hand: 10/14, -1/2, sqrt(8/3) and 4/3.  A row with a NULL is skipped.
SELECT cosine(x, y), pearson(x, z), rmse(x, y), mae(x, y)
FROM (VALUES (1, 3, 3), (2, 2, 1), (3, 1, 2), (NULL, 9, 9), (9, NULL, NULL)) v (x, y, z);

-- Jaccard takes booleans, or numbers that count unless they are 0: 1/3 both ways.
SELECT jaccard(a > 0, b > 0) AS booleans, jaccard(a, b) AS numbers
FROM (VALUES (5, 0.5), (1, 0), (0, 2), (0, 0), (NULL, 1)) v (a, b);

-- Any numeric types will do, mixed.
SELECT cosine(2::smallint, 3.5::real), pearson(1::bigint, 2.5), rmse(1, 3::float8), mae(4.5, 1);

-- Undefined is NULL: no rows, a zero vector, a constant, two empty sets.
SELECT cosine(x, x), pearson(x, x), jaccard(x, x), rmse(x, x), mae(x, x)
FROM generate_series(1, 0) x;
SELECT cosine(0, x), pearson(0.1, x), jaccard(false, false) FROM generate_series(1, 1000) x;

-- Neither a large offset nor an extreme scale disturbs them.
SELECT pearson(1e15 + x, 1e15 - 2 * x) AS shifted,
       pearson(1e300 * x, 1e-300 * x) AS scaled,
       cosine(1e300 * x, 1e-300 * x),
       rmse(1e300, -1e300),
       mae(1e-300, 0)
FROM generate_series(1, 1000) x;

-- Orthogonal columns give exactly 0, and NaN shows.
SELECT cosine(x, y), rmse(x, 'NaN') FROM (VALUES (0.1, 0), (0, 0.3), (0.7, 0)) v (x, y);

-- They are window functions too.
SELECT x, mae(x, 0) OVER w, pearson(x, x * x) OVER w
FROM generate_series(-1, 2) x WINDOW w AS (ORDER BY x ROWS 2 PRECEDING);

-- Parallel workers give what the formulas give.
CREATE TABLE points AS
SELECT i % 3 AS part, sin(i) + 2 AS x, sin(i) + cos(3 * i) AS y FROM generate_series(1, 30000) i;
ANALYZE points;
CREATE TABLE formulas AS
SELECT part, sum(x * y) / sqrt(sum(x * x) * sum(y * y)) AS cosine, corr(x, y) AS pearson,
       count(*) FILTER (WHERE x > 2 AND y > 0)::float8 / count(*) FILTER (WHERE x > 2 OR y > 0) AS jaccard,
       sqrt(avg((x - y) ^ 2)) AS rmse, avg(abs(x - y)) AS mae
FROM points GROUP BY part;
CREATE VIEW measured AS
SELECT part, cosine(x, y), pearson(x, y), jaccard(x > 2, y > 0), rmse(x, y), mae(x, y)
FROM points GROUP BY part;

SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET enable_sort = off;
EXPLAIN (COSTS OFF) SELECT * FROM measured;
CREATE TABLE in_parallel AS SELECT * FROM measured;
SELECT part, abs(m.cosine - f.cosine) + abs(m.pearson - f.pearson) + abs(m.jaccard - f.jaccard) +
             abs(m.rmse - f.rmse) + abs(m.mae - f.mae) < 1e-12 AS agrees
FROM in_parallel m JOIN formulas f USING (part) ORDER BY part;

-- Their helpers refuse a direct call.
SELECT _products_step('', 1, 2);
SELECT _cosine_final('not a state');
