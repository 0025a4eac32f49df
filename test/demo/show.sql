\echo 'What customer 42 bought, beside shop.recommend(42, 10):'
\echo
WITH history AS (
    SELECT row_number() OVER (ORDER BY max(placed_at) DESC, title) AS rank, title
    FROM order_lines JOIN products USING (sku)
    WHERE customer_id = 42
    GROUP BY title
), list AS (
    SELECT rank, title, score, basis
    FROM shop.recommend(42, 10) JOIN products ON sku = item_id
)
SELECT history.title AS bought, list.rank, list.title AS recommended,
       round(score::numeric, 3) AS score, basis
FROM history FULL JOIN list ON list.rank = history.rank
ORDER BY coalesce(list.rank, history.rank);

\echo 'Similar to the two-person tent, by shop.similar_items(''CAM-101'', 5):'
\echo
SELECT rank, title, round(score::numeric, 3) AS score
FROM shop.similar_items('CAM-101', 5) JOIN products ON sku = item_id
ORDER BY rank;
