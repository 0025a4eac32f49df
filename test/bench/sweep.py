"""Jobs without a peer, which look for slow corners: every algorithm, function and shape.

A cell is the time of one statement as psycopg sees it.  One that fails or passes a minute is
left empty and reported, and the sweep goes on.
"""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import psycopg

from database import Database
from datasets import (
    EVENTS_1M,
    EVENTS_10K,
    ITEMS_1M,
    ITEMS_20K,
    ITEMS_100,
    ITEMS_200K,
    RATINGS_1M,
    RATINGS_10K,
)
from harness import Bench, Figures
from results import Figure

EVENT_ALGORITHMS = ("popular", "als", "pure_svd", "item_knn", "user_knn", "ease", "content", "auto")
RATING_ALGORITHMS = (
    *("popular", "als", "bayesian_mf", "gradient_descent", "item_knn", "user_knn"),
    *("content", "content_regression", "auto"),
)
ID_TYPES = {"integer": "({})::bigint", "uuid": "md5(({})::text)::uuid", "text": "'key-' || ({})"}

MANAGED_CALLS = {
    "recommend": "model.recommend({user}, 10)",
    "recommend, diverse": "model.recommend({user}, 10, diversity => 0.5)",
    "recommend, 1,000 items": "model.recommend({user}, 1000)",
    "predict": "model.predict({user}, {item})",
    "predict, 100,000 rows": "(SELECT model.predict(user_id, item_id) FROM {test} OFFSET 0) p",
    "recommend_for_items": "model.recommend_for_items(ARRAY[{item}, {other}], 10)",
    "recommend_all": "model.recommend_all(10)",
    "similar_items": "model.similar_items({item}, 10)",
    "similar_users": "model.similar_users({user}, 10)",
    "audience": "model.audience({item}, 100)",
    "explain_score": "model.explain_score({user}, {item})",
}
EXPORTS = {"als": ("item_factors", "user_factors"), "item_knn": ("similarities",)}
VALUE_CALLS = {
    "recommend": "recsys.recommend(model, {user}, 10)",
    "predict": "recsys.predict(model, {user}, {item})",
    "recommend_for_items": "recsys.recommend_for_items(model, ARRAY[{item}, {other}], 10)",
    "similar_items": "recsys.similar_items(model, {item}, 10)",
    "describe": "recsys.describe(model)",
}


def cell(row: str, column: str, measure: Callable[[], float]) -> Figure:
    try:
        return Figure(row, measure(), column=column)
    except psycopg.DatabaseError as error:
        return Figure(row, None, column=column, note=str(error).splitlines()[0])


def call(database: Database, row: str, column: str, source: str) -> Figure:
    """Times reading every row and column of something that FROM takes."""
    return cell(
        row, column, partial(database.latency, f"SELECT count(r) FROM (SELECT * FROM {source}) r")
    )


def statement(database: Database, row: str, column: str, text: str) -> Figure:
    return cell(row, column, lambda: database.run(text)["seconds"])


def train(database: Database, row: str, column: str, *arguments: Any) -> Figure:
    return cell(row, column, lambda: database.train(*arguments)["seconds"])


def ids(expression: str) -> dict[str, str]:
    numbers = {"user": 7, "item": 11, "other": 51}
    return {name: expression.format(number) for name, number in numbers.items()}


def algorithms(bench: Bench) -> Figures:
    database = bench.database
    for feedback, names, sizes in (
        ("events", EVENT_ALGORITHMS, (EVENTS_10K, EVENTS_1M)),
        ("ratings", RATING_ALGORITHMS, (RATINGS_10K, RATINGS_1M)),
    ):
        for algorithm in names:
            row = f"`{algorithm}`, {feedback}"
            for dataset, column in zip(sizes, ("train 10,000", "train 1M"), strict=True):
                items = database.catalogue(dataset) if algorithm.startswith("content") else None
                yield train(database, row, column, database.table(dataset), algorithm, {}, items)
            for name in ("recommend", "predict", "similar_items", "explain_score", "recommend_all"):
                yield call(database, row, name, MANAGED_CALLS[name].format(**ids("{}")))


def functions(bench: Bench) -> Figures:
    database = bench.database
    for id_type, expression in ID_TYPES.items():
        user, item = expression.format("user_id"), expression.format("item_id")
        source, test = (
            database.derived(
                f"{part}_{id_type}",
                f"SELECT {user} user_id, {item} item_id FROM {database.table(EVENTS_1M, part)}",
                "user_id, item_id",
            )
            for part in ("train", "test")
        )
        names = ids(expression) | {"test": test}
        for algorithm, exports in EXPORTS.items():
            column = f"`{algorithm}`, {id_type}"
            yield train(database, "train", column, source, algorithm)
            for name, text in MANAGED_CALLS.items():
                yield call(database, name, column, text.format(**names))
            for name in exports:
                yield call(database, name, column, f"model.{name}()")
            yield from values(database, column, source, algorithm, names)


def values(
    database: Database, column: str, source: str, algorithm: str, names: dict[str, str]
) -> Figures:
    database.execute("DROP SCHEMA IF EXISTS kept CASCADE; CREATE SCHEMA kept")
    options = json.dumps({"algorithm": algorithm})
    fit = f"SELECT recsys.fit(user_id, item_id, '{options}') AS model FROM {source}"
    yield statement(database, "recsys.fit", column, f"CREATE TABLE kept.fitted AS {fit}")
    for name, text in VALUE_CALLS.items():
        yield call(
            database,
            f"recsys.{name}",
            column,
            f"(SELECT r.* FROM kept.fitted, {text.format(**names)} r) s",
        )
    if algorithm == "item_knn":
        aggregate = f"SELECT recsys.item_similarity(user_id, item_id) FROM {source}"
        yield statement(database, "recsys.item_similarity", column, aggregate)
        listing = "(SELECT r.* FROM kept.fitted, recsys.similarities(model) r) s"
        yield call(database, "recsys.similarities", column, listing)


def shapes(bench: Bench) -> Figures:
    database = bench.database
    recommend = "model.recommend(7, 10)"
    extremes = database.derived(
        "extremes",
        f"""TABLE {database.table(ITEMS_200K)} UNION ALL SELECT -1, 5 UNION ALL
            SELECT -2, 2 * n FROM generate_series(1, {min(10_000, ITEMS_200K.items // 4)}) n""",
        "user_id, item_id",
    )
    unindexed = database.derived("unindexed", f"TABLE {database.table(ITEMS_20K)}")
    scarce = database.catalogue(ITEMS_20K, "item_id % 100 = 3", "scarce")
    many = "model.recommend(7, 10, among => ARRAY(SELECT generate_series(1, {}::bigint)))"
    cases: list[tuple[str, str, str | None, dict[str, str]]] = [
        (ITEMS_100.label, database.table(ITEMS_100), None, {"": recommend}),
        (ITEMS_1M.label, database.table(ITEMS_1M), None, {"": recommend}),
        (
            ITEMS_200K.label,
            extremes,
            None,
            {
                "": recommend,
                ", user with 1 item": "model.recommend(-1, 10)",
                ", user with 10,000 items": "model.recommend(-2, 10)",
                ", `among` of 10": many.format(10),
                ", `among` of 100,000": many.format(100_000),
            },
        ),
        ("20,000 items, 1% available", database.table(ITEMS_20K), scarce, {"": recommend}),
        ("20,000 items, no index on the history", unindexed, None, {"": recommend}),
    ]
    for label, source, items, calls in cases:
        for algorithm in EXPORTS:
            yield train(database, label, f"`{algorithm}`: train", source, algorithm, {}, items)
            yield statement(database, label, f"`{algorithm}`: first load", f"SELECT {recommend}")
            for variant, text in calls.items():
                yield call(database, label + variant, f"`{algorithm}`: recommend", text)


def utilities(bench: Bench) -> Figures:
    database = bench.database
    rated, events = database.table(RATINGS_1M), database.table(EVENTS_1M)
    test = database.table(EVENTS_1M, "test")
    lists = database.derived(
        "lists",
        f"""SELECT ARRAY(SELECT generate_series(n, n + 9)) AS listed, ARRAY[n + 3, n + 20] AS liked
            FROM generate_series(1, {EVENTS_10K.pairs * 10}) n""",
    )
    database.train(events, "als")
    statements = {
        "`retrain`, `als`, 1M pairs": "recsys.retrain('model')",
        "`rollback`": "recsys.rollback('model')",
        "`evaluate`, 100,000 pairs": f"recsys.evaluate('{test}', 'model')",
        "`grant_usage`": "recsys.grant_usage('model', 'pg_monitor')",
        "`revoke_usage`": "recsys.revoke_usage('model', 'pg_monitor')",
        "`models`": "* FROM recsys.models",
        "`detach`": "recsys.detach('model')",
        "`attach`": "recsys.attach('model')",
        "`drop_model`": "recsys.drop_model('model')",
        "`compare`, three algorithms, 1M pairs": (
            f"recsys.compare('{events}', ARRAY['als', 'item_knn', 'ease'])"
        ),
        "`fit`, 1,000 models in one GROUP BY, 1M pairs": (
            f"length(recsys.fit(user_id, item_id)) FROM {events} GROUP BY user_id % 1000"
        ),
        "`jaccard`, 1M rows": f"recsys.jaccard(rating > 3, item_id % 2 = 0) FROM {rated}",
    }
    for name in ("cosine", "pearson", "rmse", "mae"):
        statements[f"`{name}`, 1M rows"] = f"recsys.{name}(rating, item_id % 5) FROM {rated}"
    for name in ("precision_at", "recall_at", "ndcg_at", "average_precision_at", "reciprocal_rank"):
        statements[f"`{name}`, 100,000 lists"] = (
            f"avg(recsys.{name}(listed, liked, 10)) FROM {lists}"
        )
    for name, text in statements.items():
        yield statement(database, name, "time", f"SELECT {text}")
