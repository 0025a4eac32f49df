SELECT algorithm, users, items, interactions, duration
FROM recsys.train(
    $$SELECT customer_id AS user_id, sku AS item_id, quantity AS weight, placed_at AS occurred_at
      FROM order_lines$$,
    model => 'shop',
    items => $$SELECT sku AS item_id, title, tags, stock > 0 AS available FROM products$$);
