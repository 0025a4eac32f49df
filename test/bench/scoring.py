"""The ways in which accuracy.py trains on a real data set and scores the model.

Scores come from the output of the serving functions through metrics of this folder, not through
recsys.evaluate.  Every item is ranked.
"""

import json
import random
import time
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import KW_ONLY, dataclass, field
from itertools import islice
from typing import Any

import psycopg

from metrics import Lists, group, mrr, ndcg, recall

Connection = psycopg.Connection[Any]

# Our score, and popularity's where it has one.
Scores = tuple[float, float | None]

# Where one item is relevant, recall is the hit rate.
METRICS = {
    "nDCG@10": (ndcg, 10),
    "Recall@20": (recall, 20),
    "HR@20": (recall, 20),
    "MRR@20": (mrr, 20),
}


def score(metric: str, ours: Lists, popular: Lists, relevant: Lists) -> Scores:
    measure, k = METRICS[metric]
    return measure(ours, relevant, k), measure(popular, relevant, k)


def popular_lists(history: Lists, seen: Lists, users: Lists, k: int) -> Lists:
    """For each user, the items that the most users have, less those that the user has seen."""
    counts = Counter(item for items in history.values() for item in items)
    order = [item for item, _ in counts.most_common()]
    return {
        user: list(islice((item for item in order if item not in seen.get(user, ())), k))
        for user in users
    }


@dataclass
class Method(ABC):
    """Trains on these columns of data.TABLE, and on those in items and users of its catalogues.

    The catalogues are data.TABLE_items and data.TABLE_users.
    """

    table: str
    columns: str
    _: KW_ONLY
    items: str = ""
    users: str = ""
    options: dict[str, Any] = field(default_factory=dict)

    training_rows = "NOT held_out"

    def catalogue(self) -> str | None:
        return f"SELECT {self.items} FROM data.{self.table}_items" if self.items else None

    def train(self, connection: Connection) -> float:
        """Makes the model "model", and returns the seconds that it took."""
        connection.execute("SELECT recsys.drop_model('model', if_exists => true)")
        start = time.perf_counter()
        connection.execute(
            "SELECT recsys.train(%s, model => 'model', items => %s, options => %s, users => %s)",
            [
                f"SELECT {self.columns} FROM data.{self.table} WHERE {self.training_rows}",
                self.catalogue(),
                json.dumps(self.options),
                f"SELECT {self.users} FROM data.{self.table}_users" if self.users else None,
            ],
        )
        return time.perf_counter() - start

    def pairs(self, connection: Connection, part: str, having: str = "true") -> Lists:
        """Each user's items, among the rows of a part."""
        return dict(
            connection.execute(
                f"""SELECT user_id, array_agg(item_id ORDER BY item_id)
                    FROM (SELECT user_id, item_id FROM data.{self.table}
                          WHERE {part} AND user_id IS NOT NULL
                          GROUP BY user_id, item_id HAVING {having}) AS pairs
                    GROUP BY user_id ORDER BY user_id"""
            ).fetchall()
        )

    @abstractmethod
    def measure(self, connection: Connection, metrics: list[str]) -> list[Scores]:
        """The trained model's scores on each metric."""


@dataclass
class HeldOut(Method):
    """The mean is over users who have both training rows and relevant held-out items.

    Items that a user has had, returned or not, are not relevant, except with include_seen.
    liked says which pairs count, as a condition on the group of a pair's rows.  With the
    option target, only events of that kind are had or relevant.
    """

    liked: str = "true"

    def measure(self, connection: Connection, metrics: list[str]) -> list[Scores]:
        return [
            (self.rmse(connection), None) if metric == "RMSE" else self.lists(connection, metric)
            for metric in metrics
        ]

    def lists(self, connection: Connection, metric: str) -> Scores:
        name, _, include_seen = metric.partition(", ")
        k = METRICS[name][1]
        target = f"event_type = '{self.options['target']}'" if "target" in self.options else "true"
        history = had = self.pairs(connection, f"NOT held_out AND {target}")
        if self.liked != "true" and "rating" not in self.columns:
            history = self.pairs(connection, "NOT held_out", self.liked)
        seen = {} if include_seen else had
        relevant = {
            user: wanted
            for user, items in self.pairs(connection, f"held_out AND {target}", self.liked).items()
            if user in history and (wanted := list(set(items) - set(seen.get(user, ()))))
        }
        ours = connection.execute(
            """SELECT user_id, item_id
               FROM model.recommend_all(%s, %s::bigint[], include_seen => %s)
               ORDER BY user_id, rank""",
            [k, list(relevant), bool(include_seen)],
        )
        return score(name, group(ours), popular_lists(history, seen, relevant, k), relevant)

    def rmse(self, connection: Connection) -> float:
        """NaN if any pair has no prediction."""
        query = f"""SELECT sqrt(avg((coalesce(model.predict(user_id, item_id), 'NaN')
                                     - rating) ^ 2))
                    FROM (SELECT user_id, item_id, avg(rating) AS rating FROM data.{self.table}
                          WHERE held_out GROUP BY user_id, item_id) AS pairs"""
        return float(connection.execute(query).fetchall()[0][0])


class Visits(Method):
    """A user is a visit, whose events are in the order of the column step.

    Every event of a held-out visit after its first is the one relevant item of a list, which is
    made from the events before it and may repeat them.
    """

    def measure(self, connection: Connection, metrics: list[str]) -> list[Scores]:
        k = max(METRICS[metric][1] for metric in metrics)
        steps = connection.execute(
            f"""SELECT steps.item_id, list.item_ids
                FROM (SELECT item_id, array_agg(item_id::bigint) OVER earlier AS visit
                      FROM data.{self.table} WHERE held_out
                      WINDOW earlier AS (PARTITION BY user_id ORDER BY step
                          ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) AS steps,
                     LATERAL (SELECT array_agg(item_id ORDER BY rank) AS item_ids
                              FROM model.recommend_next(visit, %s, include_seen => true)) AS list
                WHERE visit IS NOT NULL""",
            [k],
        ).fetchall()
        most_visited = connection.execute(
            f"""SELECT item_id FROM data.{self.table} WHERE {self.training_rows}
                GROUP BY item_id ORDER BY count(DISTINCT user_id) DESC, item_id LIMIT %s""",
            [k],
        )
        relevant = {step: [item] for step, (item, _) in enumerate(steps)}
        ours = {step: items or [] for step, (_, items) in enumerate(steps)}
        popular = dict.fromkeys(relevant, tuple(item for (item,) in most_visited))
        return [score(metric, ours, popular, relevant) for metric in metrics]


@dataclass
class Newcomers(Method):
    """Short histories, for the metrics "nDCG@10 after LENGTH".

    The model is trained on the users whose id is not a multiple of 5.  Each other user with enough
    likes is given LENGTH of them at random, and the rest are relevant.  liked says which rows
    count.
    """

    liked: str = "true"

    training_rows = "mod(user_id, 5) <> 0"
    LEAST_LIKES = 15
    DRAWS = 5

    def measure(self, connection: Connection, metrics: list[str]) -> list[Scores]:
        likes = f"SELECT user_id, item_id FROM data.{self.table} WHERE {self.liked}"
        known, others = (
            group(connection.execute(f"{likes} AND {part} ORDER BY 1, 2"))
            for part in (self.training_rows, f"NOT {self.training_rows}")
        )
        return [self.lists(connection, metric, known, others) for metric in metrics]

    def lists(self, connection: Connection, metric: str, known: Lists, others: Lists) -> Scores:
        name, length = metric.split(" after ")
        k = METRICS[name][1]
        draw = random.Random(int(length))
        given = {
            (user, number): draw.sample(likes, int(length))
            for user, likes in others.items()
            if len(likes) >= self.LEAST_LIKES
            for number in range(self.DRAWS)
        }
        relevant = {key: list(set(others[key[0]]) - set(given[key])) for key in given}
        query = "SELECT item_id FROM model.recommend_for_items(%s::bigint[], %s) ORDER BY rank"
        ours = {
            key: [item for (item,) in connection.execute(query, [items, k])]
            for key, items in given.items()
        }
        return score(name, ours, popular_lists(known, given, relevant, k), relevant)


class NewUsers(Method):
    """Users are held out whole.  All their items are relevant, and only their attributes known."""

    def measure(self, connection: Connection, metrics: list[str]) -> list[Scores]:
        k = max(METRICS[metric][1] for metric in metrics)
        relevant = self.pairs(connection, "held_out")
        ours = group(
            connection.execute(
                """SELECT user_id, item_id
                   FROM unnest(%s::bigint[]) AS user_id, model.recommend(user_id, %s)
                   ORDER BY user_id, rank""",
                [list(relevant), k],
            )
        )
        popular = popular_lists(self.pairs(connection, self.training_rows), {}, relevant, k)
        return [score(metric, ours, popular, relevant) for metric in metrics]


class ColdItems(Method):
    """A tenth of the items are in the catalogue, and none of their rows is trained on.

    They are ranked alone, for each user who bought some and also has training rows.  items may
    name the embedding of data.TABLE_embeddings.
    """

    COLD = "mod(get_byte(sha256(item_id::text::bytea), 0), 10) = 0"
    training_rows = f"user_id IS NOT NULL AND weight > 0 AND NOT {COLD}"

    def catalogue(self) -> str:
        return f"""SELECT {self.items} FROM data.{self.table}_items
                   LEFT JOIN data.{self.table}_embeddings USING (item_id)"""

    def measure(self, connection: Connection, metrics: list[str]) -> list[Scores]:
        k = max(METRICS[metric][1] for metric in metrics)
        history = self.pairs(connection, self.training_rows)
        bought = self.pairs(connection, f"weight > 0 AND {self.COLD}")
        relevant = {user: items for user, items in bought.items() if user in history}
        ours = group(
            connection.execute(
                f"""SELECT user_id, item_id
                    FROM model.recommend_all(%s, %s::bigint[], among => ARRAY(
                        SELECT item_id::text FROM data.{self.table}_items WHERE {self.COLD}))
                    ORDER BY user_id, rank""",
                [k, list(relevant)],
            )
        )
        return [(METRICS[name][0](ours, relevant, METRICS[name][1]), None) for name in metrics]
