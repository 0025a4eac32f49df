"""Trains with no options on each real data set, and prints the scores beside the peers'.

Scores come from the output of predict and recommend_all through metrics of this folder, not
through recsys.evaluate.  Every item is ranked, and the mean is over users who have both training
rows and relevant held-out items.  Items that a user has had, returned or not, are not relevant,
except with include_seen.  The peers' figures are the best of a small grid, picked on these held-out
rows.

Short histories are those of newcomers.  A model is trained, with a catalogue, on the users whose
id is not a multiple of 5.  Each other user with enough likes is given k of them at random, and the
rest are relevant.  There the peer is popularity.

A missed target is shown.  The exit status is 1 only for a score clearly behind the best peer's.
"""

import random
import sys
import time
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import Any

import psycopg

from metrics import Lists, group, ndcg, recall

Connection = psycopg.Connection[Any]


@dataclass
class Score:
    metric: str
    peers: dict[str, float]
    target: float

    def lead(self, value: float, other: float) -> float:
        """The fraction by which a value is better than another."""
        return 1 - value / other if self.metric == "RMSE" else value / other - 1

    def is_regression(self, value: float) -> bool:
        margin = 0.01 if self.metric == "RMSE" else 0.05
        return not all(self.lead(value, peer) >= -margin for peer in self.peers.values())


@dataclass
class Case:
    """liked says which pairs count, as a condition on the group of a pair's rows."""

    table: str
    columns: str
    scores: list[Score]
    liked: str = "true"


def rmse(libmf: float, cmfrec: float, target: float) -> Score:
    return Score("RMSE", {"LIBMF": libmf, "cmfrec": cmfrec}, target)


def ranking(als: float, knn: float, ease: float, target: float) -> Score:
    return Score("nDCG@10", {"ALS": als, "kNN": knn, "EASE": ease}, target)


CASES = [
    Case(
        "movies",
        "user_id, item_id, rating",
        [rmse(0.872, 0.850, 0.832), ranking(0.272, 0.200, 0.293, 0.305)],
        "avg(rating) >= 4",
    ),
    Case("filmtrust", "user_id, item_id, rating", [rmse(0.815, 0.770, 0.770)]),
    Case("jester", "user_id, item_id, rating", [rmse(4.002, 4.129, 3.975)]),
    Case("lastfm", "user_id, item_id, weight", [ranking(0.251, 0.219, 0.246, 0.260)]),
    Case(
        "retail",
        "user_id, item_id, weight, occurred_at",
        [
            ranking(0.095, 0.083, 0.096, 0.135),
            Score("nDCG@10, include_seen", {"EASE": 0.259}, 0.360),
        ],
        "sum(weight) > 0",
    ),
    Case(
        "gowalla",
        "user_id, item_id",
        [
            Score(
                "Recall@20", {"kNN": 0.157, "EASE": 0.177, "LightGCN": 0.182, "GF-CF": 0.185}, 0.187
            )
        ],
    ),
]


@dataclass
class Newcomers:
    """liked says which rows count."""

    table: str
    columns: str
    items: str
    liked: str


NEWCOMERS = [
    Newcomers("movies", "user_id, item_id, rating", "item_id, title, genres", "rating >= 4"),
    Newcomers("lastfm", "user_id, item_id, weight", "item_id, name, tags", "true"),
]
LENGTHS = [1, 3, 5]
LEAST_LIKES = 15
DRAWS = 5


def pairs(connection: Connection, case: Case, part: str, having: str) -> dict[Any, list[Any]]:
    return group(
        connection.execute(
            f"""SELECT user_id, item_id FROM data.{case.table}
                WHERE {part} AND user_id IS NOT NULL
                GROUP BY user_id, item_id HAVING {having} ORDER BY 1, 2"""
        )
    )


def popular_lists(history: Lists, seen: Lists, users: Lists, k: int) -> Lists:
    """For each user, the items that the most users have, less those that the user has seen."""
    counts = Counter(item for items in history.values() for item in items)
    order = [item for item, _ in counts.most_common()]
    return {
        user: list(islice((item for item in order if item not in seen.get(user, ())), k))
        for user in users
    }


def measure_lists(connection: Connection, case: Case, metric: str) -> tuple[float, float]:
    """Our score and popularity's."""
    include_seen = "include_seen" in metric
    measure, k = (recall, 20) if metric == "Recall@20" else (ndcg, 10)
    history = pairs(
        connection, case, "NOT held_out", "true" if "rating" in case.columns else case.liked
    )
    had = pairs(connection, case, "NOT held_out", "true")
    seen = {} if include_seen else had
    relevant = {
        user: wanted
        for user, items in pairs(connection, case, "held_out", case.liked).items()
        if user in history and (wanted := list(set(items) - set(seen.get(user, ()))))
    }
    ours = connection.execute(
        f"""SELECT user_id, item_id
            FROM {case.table}.recommend_all(%s, %s::bigint[], include_seen => %s)
            ORDER BY user_id, rank""",
        [k, list(relevant), include_seen],
    )
    popular = popular_lists(history, seen, relevant, k)
    return measure(group(ours), relevant, k), measure(popular, relevant, k)


def measure_rmse(connection: Connection, case: Case) -> float:
    """NaN if any pair has no prediction."""
    query = f"""SELECT sqrt(avg((coalesce({case.table}.predict(user_id, item_id), 'NaN')
                                 - rating) ^ 2))
                FROM (SELECT user_id, item_id, avg(rating) AS rating FROM data.{case.table}
                      WHERE held_out GROUP BY user_id, item_id) AS pairs"""
    return float(connection.execute(query).fetchall()[0][0])


def run_case(connection: Connection, case: Case) -> list[bool]:
    """Prints a row for each score, and returns whether each is free of a regression."""
    source = f"SELECT {case.columns} FROM data.{case.table} WHERE NOT held_out"
    start = time.perf_counter()
    connection.execute("SELECT recsys.train(%s, model => %s)", [source, case.table])
    seconds = time.perf_counter() - start

    sound = []
    for score in case.scores:
        if score.metric == "RMSE":
            value, popular = measure_rmse(connection, case), ""
        else:
            value, popularity = measure_lists(connection, case, score.metric)
            popular = f"{popularity:.3f}"
        sound.append(not score.is_regression(value))
        verdict = "met" if score.lead(round(value, 3), score.target) >= 0 else "**missed**"
        verdict = verdict if sound[-1] else "**regression**"
        peers = ", ".join(f"{name} {figure:.3f}" for name, figure in score.peers.items())
        print(
            f"| {case.table} | {score.metric} | {value:.4f} | {score.target:.3f} "
            f"| {verdict} | {popular} | {peers} | {seconds:.1f} s |",
            flush=True,
        )
    return sound


def run_newcomers(connection: Connection, case: Newcomers) -> list[bool]:
    """Prints a row for each length of history, and returns whether each is above popularity."""
    model = f"{case.table}_newcomers"
    rows = f"FROM data.{case.table} WHERE mod(user_id, 5)"
    start = time.perf_counter()
    connection.execute(
        "SELECT recsys.train(%s, model => %s, items => %s)",
        [
            f"SELECT {case.columns} {rows} <> 0",
            model,
            f"SELECT {case.items} FROM data.{case.table}_items",
        ],
    )
    seconds = time.perf_counter() - start
    known, others = (
        group(connection.execute(f"SELECT user_id, item_id {rows} {part} ORDER BY 1, 2"))
        for part in (f"<> 0 AND {case.liked}", f"= 0 AND {case.liked}")
    )

    sound = []
    for length in LENGTHS:
        draw = random.Random(length)
        given = {
            (user, number): draw.sample(likes, length)
            for user, likes in others.items()
            if len(likes) >= LEAST_LIKES
            for number in range(DRAWS)
        }
        relevant = {key: list(set(others[key[0]]) - set(given[key])) for key in given}
        query = f"SELECT item_id FROM {model}.recommend_for_items(%s::bigint[]) ORDER BY rank"
        ours = {key: [row[0] for row in connection.execute(query, [given[key]])] for key in given}
        value = ndcg(ours, relevant, 10)
        popular = ndcg(popular_lists(known, given, relevant, 10), relevant, 10)
        sound.append(value >= popular)
        print(
            f"| {case.table} | nDCG@10 after {length} | {value:.4f} | {popular:.3f} "
            f"| {'met' if sound[-1] else '**regression**'} | {popular:.3f} | | {seconds:.1f} s |",
            flush=True,
        )
    return sound


def main(names: list[str]) -> None:
    print("| data | metric | recsys | target | | popularity | best tuned peers | `train` |")
    print("|---|---|--:|--:|---|--:|---|--:|")
    with psycopg.connect(autocommit=True) as connection:
        connection.execute("CREATE EXTENSION recsys")
        chosen = [case for case in CASES if not names or case.table in names]
        sound = [outcome for case in chosen for outcome in run_case(connection, case)]
        for newcomers in NEWCOMERS:
            if not names or newcomers.table in names:
                sound += run_newcomers(connection, newcomers)
    print(f"\n{sum(sound)} passed, {sound.count(False)} failed")
    sys.exit(not sound or not all(sound))


if __name__ == "__main__":
    main(sys.argv[1:])
