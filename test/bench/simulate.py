"""A seeded shop in which clicks on the lists are all that a daily retraining learns from.

Each item has a taste, which its title tells, and a hidden quality.  New items arrive daily, and a
tenth of them are hits.  The same shop runs with and without exploration.  An argument names the
algorithm.  The exit status is 1 unless exploration brings the hits more users, and no later.
"""

import json
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import psycopg
from numpy.typing import NDArray

Connection = psycopg.Connection[Any]
Integers = NDArray[np.int64]

SEEDS = (1, 2, 3)
SHARES = (0, 0.1, 0.2)
USERS, TASTES = 3000, 10
FIRST_ITEMS, FIRST_VIEWS, FIRST_DAYS = 1000, 150, 90
DAYS, DAILY_ITEMS, DAILY_VISITS = 28, 20, 1500
HIT_SHARE, HIT_QUALITY = 0.1, 0.5
OTHER_TASTE = 0.05

# A hit is found once it has so many users.  Those that have had this many days are judged.
FOUND_USERS = 20
JUDGED_DAYS = 14


@dataclass
class Shop:
    """An item's id is its position.  A user clicks it with the chance of its quality."""

    random: np.random.Generator
    quality: NDArray[np.float64]
    launches: Integers

    def click(self, connection: Connection, users: Integers, items: Integers, day: int) -> Integers:
        """Rows of day -1 are spread over the time before the shop is watched."""
        chances = self.quality[items] * np.where(users % TASTES == items % TASTES, 1, OTHER_TASTE)
        clicked = self.random.random(len(items)) < chances
        days = self.random.uniform(day if day >= 0 else -FIRST_DAYS, day + 1, len(items))
        connection.execute(
            """INSERT INTO clicks SELECT u, i, timestamp '2020-01-01' + d * interval '1 day'
               FROM unnest(%s::int[], %s::int[], %s::float8[]) AS c (u, i, d)""",
            [users[clicked].tolist(), items[clicked].tolist(), days[clicked].tolist()],
        )
        return items[clicked]


def make_shop(seed: int) -> Shop:
    random = np.random.default_rng(seed)
    launches = np.repeat(np.arange(-1, DAYS), [FIRST_ITEMS] + [DAILY_ITEMS] * DAYS)
    quality = np.minimum(random.lognormal(np.log(0.05), 0.8, len(launches)), HIT_QUALITY - 0.1)
    quality[(launches >= 0) & (random.random(len(launches)) < HIT_SHARE)] = HIT_QUALITY
    return Shop(random, quality, launches)


def open_shop(connection: Connection, shop: Shop, algorithm: str, columns: str) -> None:
    """Its first rows come from users who browse their own taste at random."""
    connection.execute(
        """SELECT recsys.drop_model('shop', if_exists => true);
           DROP TABLE IF EXISTS clicks, items;
           CREATE TABLE clicks (user_id int, item_id int, occurred_at timestamp);
           CREATE TABLE items (item_id int PRIMARY KEY, title text);
           CREATE INDEX ON clicks (user_id)"""
    )
    users = np.repeat(np.arange(USERS), FIRST_VIEWS)
    shelves = shop.random.integers(0, FIRST_ITEMS // TASTES, len(users))
    shop.click(connection, users, shelves * TASTES + users % TASTES, -1)
    launch(connection, shop, -1)
    connection.execute(
        "SELECT recsys.train('clicks', 'shop', %s, %s)", [algorithm, f"SELECT {columns} FROM items"]
    )


def launch(connection: Connection, shop: Shop, day: int) -> None:
    connection.execute(
        """INSERT INTO items
           SELECT i, concat('taste', mod(i, %s), ' brand', mod(i, 37)) FROM unnest(%s::int[]) i""",
        [TASTES, np.flatnonzero(shop.launches == day).tolist()],
    )


def run(connection: Connection, shop: Shop, share: float) -> list[float]:
    """Of hits: the share found, their days until then, their users.  Then the clicks on a list."""
    users = np.zeros(len(shop.quality))
    found = np.full(len(users), np.inf)
    clicks = []
    for day in range(DAYS):
        launch(connection, shop, day)
        shown = connection.execute(
            "SELECT user_id, item_id FROM shop.recommend_all(10, %s, options => %s)",
            [
                shop.random.choice(USERS, DAILY_VISITS, replace=False).tolist(),
                json.dumps({"explore": share, "seed": day}),
            ],
        )
        rows = np.array(shown.fetchall())
        clicked = shop.click(connection, rows[:, 0], rows[:, 1], day)
        np.add.at(users, clicked, 1)
        found[(users >= FOUND_USERS) & np.isinf(found)] = day + 1
        clicks.append(len(clicked) / DAILY_VISITS)
        connection.execute("SELECT recsys.retrain('shop', force => true)")

    judged = (shop.quality == HIT_QUALITY) & (shop.launches <= DAYS - JUDGED_DAYS)
    days = (found - shop.launches)[judged]
    weeks = np.reshape(clicks, (-1, 7)).mean(axis=1)
    share_found, wait = np.mean(days <= JUDGED_DAYS), np.minimum(days, JUDGED_DAYS).mean()
    return [share_found, wait, float(np.median(users[judged])), weeks[0], weeks[-1]]


def main(algorithm: str = "auto") -> None:
    figures = "hits found | days | median users | clicks, first week | last week"
    print(f"| catalogue | `explore` | {figures} |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    sound = True
    with psycopg.connect(autocommit=True, prepare_threshold=None) as connection:
        connection.execute("CREATE EXTENSION recsys")
        for label, columns in (("with titles", "item_id, title"), ("ids alone", "item_id")):
            means = []
            for share in SHARES:
                runs = []
                for shop in map(make_shop, SEEDS):
                    open_shop(connection, shop, algorithm, columns)
                    runs.append(run(connection, shop, share))
                means.append(np.mean(runs, axis=0))
                found, days, users, first, last = means[-1]
                cells = (
                    f"{share:g} | {found:.0%} | {days:.1f} | {users:.0f} | {first:.2f} | {last:.2f}"
                )
                print(f"| {label} | {cells} |", flush=True)
            sound &= means[-1][1] <= means[0][1] and means[-1][2] > means[0][2]
    sys.exit(not sound)


if __name__ == "__main__":
    main(*sys.argv[1:])
