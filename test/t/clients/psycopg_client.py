"""Trains and serves through psycopg 3 with bound parameters, and prints each answer."""

import sys

import psycopg
from psycopg.types.json import Jsonb

with psycopg.connect(sys.argv[1], autocommit=True) as connection:

    def show(query, *parameters):
        """Prints the first column, once it is the same plain, prepared and in binary."""
        answers = {
            ",".join(
                str(row[0])
                for row in connection.execute(query, parameters, prepare=run > 0, binary=run % 2)
            )
            for run in range(8)
        }
        print(*answers)

    connection.execute(
        "SELECT recsys.train(%s, model => %s, algorithm => %s, options => %s, replace => %s)",
        ("orders", "client", "als", Jsonb({"factors": 8}), True),
    )
    (model,) = connection.execute(
        "SELECT recsys.fit(user_id, item_id, %s) FROM orders", ('{"algorithm": "ease"}',)
    ).fetchone()

    show("SELECT item_id FROM client.recommend(%s, %s)", 1, 3)
    show("SELECT item_id FROM client.recommend(%s, among => %s)", 1, [101, 102, 103])
    show("SELECT item_id FROM client.recommend(%s, %s)", None, 3)
    show("SELECT item_id FROM client.recommend_for_items(%s, %s, %s)", [1, 9], 3, [1.0, 2.0])
    show("SELECT round(1000 * client.predict(%s, %s))::integer", 1, 9)
    show("SELECT item_id FROM recsys.recommend(%s, %s, %s)", model, 1, 3)
    show("SELECT item_id FROM recsys.recommend(%s, %s, %s)", model, "1", 3)
