"""Trains auto on each real data set, and prints the scores beside the peers'.

A peer's figure is the best of a small grid, picked on these held-out rows, unless it is marked as
published: then it is from a paper, on the same split.  scoring.py has the methods.

A missed target is shown.  The exit status is 1 only for a score clearly behind the best peer's, or
behind popularity's where there is no peer.
"""

import sys
from dataclasses import dataclass, field

import psycopg

from scoring import ColdItems, Connection, HeldOut, Method, Newcomers, NewUsers, Visits


@dataclass
class Goal:
    """Without a target, the target is popularity's score."""

    metric: str
    target: float | None = None
    peers: dict[str, float] = field(default_factory=dict)

    def lead(self, value: float, other: float) -> float:
        """The fraction by which a value is better than another."""
        return 1 - value / other if self.metric == "RMSE" else value / other - 1

    def is_regression(self, value: float, popularity: float | None) -> bool:
        if not self.peers and popularity is not None:
            return value < popularity
        margin = 0.01 if self.metric == "RMSE" else 0.05
        return not all(self.lead(value, peer) >= -margin for peer in self.peers.values())

    def is_met(self, value: float) -> bool:
        return self.target is None or self.lead(round(value, 3), self.target) >= 0


@dataclass
class Case:
    """The note tells apart the cases of one data set."""

    method: Method
    goals: list[Goal]
    note: str = ""


def rmse(libmf: float, cmfrec: float, target: float) -> Goal:
    return Goal("RMSE", target, {"LIBMF": libmf, "cmfrec": cmfrec})


def ranking(als: float, knn: float, ease: float, target: float) -> Goal:
    return Goal("nDCG@10", target, {"ALS": als, "kNN": knn, "EASE": ease})


def published(metric: str, peer: str, figure: float, target: float) -> Goal:
    return Goal(metric, target, {f"{peer} (published)": figure})


def after(likes: int, target: float | None = None) -> Goal:
    return Goal(f"nDCG@10 after {likes}", target)


RATINGS = "user_id, item_id, rating"
WEIGHTS = "user_id, item_id, weight"
TIMES = "user_id, item_id, occurred_at"
NEXT = {"horizon": "next"}


def cold_items(columns: str, name: str, target: float) -> Case:
    method = ColdItems("retail", WEIGHTS, items=f"item_id, {columns}")
    return Case(method, [Goal("nDCG@10", target)], f"cold items by {name}")


CASES = [
    Case(
        HeldOut("movies", RATINGS, liked="avg(rating) >= 4"),
        [rmse(0.872, 0.850, 0.832), ranking(0.272, 0.200, 0.293, 0.305)],
    ),
    Case(HeldOut("filmtrust", RATINGS), [rmse(0.815, 0.770, 0.770)]),
    Case(HeldOut("jester", RATINGS), [rmse(4.002, 4.129, 3.975)]),
    Case(HeldOut("lastfm", WEIGHTS), [ranking(0.251, 0.219, 0.246, 0.260)]),
    Case(
        HeldOut("retail", f"{WEIGHTS}, occurred_at", liked="sum(weight) > 0"),
        [
            ranking(0.095, 0.083, 0.096, 0.135),
            Goal("nDCG@10, include_seen", 0.360, {"EASE": 0.259}),
        ],
    ),
    Case(
        HeldOut("gowalla", "user_id, item_id"),
        [
            Goal(
                "Recall@20", 0.187, {"kNN": 0.157, "EASE": 0.177, "LightGCN": 0.182, "GF-CF": 0.185}
            )
        ],
    ),
    Case(HeldOut("beauty", TIMES, options=NEXT), [published("nDCG@10", "BSARec", 0.061, 0.075)]),
    Case(
        HeldOut("beauty", TIMES, items="item_id, tags", options=NEXT),
        [Goal("nDCG@10", 0.078)],
        "with tags",
    ),
    Case(
        Visits("diginetica", TIMES),
        [published("HR@20", "CM-GNN", 0.547, 0.562), published("MRR@20", "CM-GNN", 0.192, 0.210)],
    ),
    Case(
        Visits("nowplaying", TIMES),
        [published("HR@20", "DHCN", 0.235, 0.258), published("MRR@20", "CM-GNN", 0.084, 0.118)],
    ),
    Case(HeldOut("journey", TIMES), [Goal("nDCG@10, include_seen", 0.340)]),
    Case(
        Newcomers("movies", RATINGS, items="item_id, title, genres", liked="rating >= 4"),
        [after(1, 0.43), after(3, 0.48), after(5, 0.50)],
    ),
    Case(Newcomers("lastfm", WEIGHTS, items="item_id, name, tags"), [after(1), after(3), after(5)]),
    cold_items("description", "title", 0.360),
    cold_items("embedding", "embedding", 0.365),
    cold_items("description, embedding", "both", 0.375),
    Case(
        NewUsers("books", "user_id, item_id", users="user_id, country, age"),
        [Goal("nDCG@10", 0.041)],
        "new users",
    ),
    Case(
        HeldOut("taobao", "user_id, item_id, event_type", options={"target": "buy"}),
        [published("nDCG@10", "MuLe, with views", 0.111, 0.117)],
    ),
]


def show(figure: float | None) -> str:
    return "" if figure is None else f"{figure:.3f}"


def run_case(connection: Connection, case: Case) -> list[bool]:
    """Prints a row for each goal, and returns whether each is free of a regression."""
    seconds = case.method.train(connection)
    scores = case.method.measure(connection, [goal.metric for goal in case.goals])
    data = ", ".join(filter(None, [case.method.table, case.note]))

    sound = []
    for goal, (value, popularity) in zip(case.goals, scores, strict=True):
        sound.append(not goal.is_regression(value, popularity))
        verdict = "met" if goal.is_met(value) else "**missed**"
        verdict = verdict if sound[-1] else "**regression**"
        peers = ", ".join(f"{name} {show(figure)}" for name, figure in goal.peers.items())
        print(
            f"| {data} | {goal.metric} | {value:.4f} | {show(goal.target or popularity)} "
            f"| {verdict} | {show(popularity)} | {peers} | {seconds:.1f} s |",
            flush=True,
        )
    return sound


def main(names: list[str]) -> None:
    print("| data | metric | recsys | target | | popularity | best tuned peers | `train` |")
    print("|---|---|--:|--:|---|--:|---|--:|")
    with psycopg.connect(autocommit=True, prepare_threshold=None) as connection:
        connection.execute("CREATE EXTENSION recsys")
        chosen = [case for case in CASES if not names or case.method.table in names]
        sound = [outcome for case in chosen for outcome in run_case(connection, case)]
    print(f"\n{sum(sound)} passed, {sound.count(False)} failed")
    sys.exit(not sound or not all(sound))


if __name__ == "__main__":
    main(sys.argv[1:])
