"""Jobs that time serving: single calls through pgbench, and lists in bulk."""

from functools import partial

import als
import peers
from datasets import EVENTS_10M, ITEMS_20K, ITEMS_20K_TIMED, ITEMS_200K, Dataset
from harness import Bench, Figures, Peer, compare, fastest, library
from results import Figure, Run
from training import COSINE, trainer

RECOMMEND = "SELECT * FROM model.recommend(:user, 10)"
SINGLE_CALLS = (
    ("recommend", RECOMMEND, 3),
    ("predict", "SELECT model.predict(:user, :item)", 2.5),
    ("similar_items", "SELECT * FROM model.similar_items(:item, 10)", 2),
)


def export_vectors(bench: Bench, dataset: Dataset) -> None:
    """Gives pgvector the current model's factors: items with and without HNSW, and users."""
    target, name = bench.pgvector, dataset.name
    if target.has(f"{name}_hnsw"):
        return
    with target.connection.transaction():
        target.execute("CREATE EXTENSION IF NOT EXISTS vector")
        for table, function in (("users", "user_factors"), ("exact", "item_factors")):
            target.execute(f"CREATE TABLE {name}_{table} (id bigint PRIMARY KEY, v vector(64))")
            query = f"""COPY (SELECT id, translate(v::text, '{{}}', '[]')
                              FROM model.{function}() AS factors (id, v)) TO STDOUT"""
            with (
                bench.database.connection.cursor().copy(query) as lines,
                target.connection.cursor().copy(f"COPY {name}_{table} FROM STDIN") as copy,
            ):
                for line in lines:
                    copy.write(line)
        target.execute(f"CREATE TABLE {name}_hnsw AS TABLE {name}_exact")
        target.execute(f"CREATE INDEX ON {name}_hnsw USING hnsw (v vector_ip_ops)")
    target.execute("VACUUM (FREEZE, ANALYZE)")


def race_pgvector(bench: Bench, dataset: Dataset, method: str) -> tuple[Run, Run]:
    """pgvector has the user's vector stored, and does not leave out the items they have."""
    export_vectors(bench, dataset)
    query = f"""SELECT id FROM {dataset.name}_{method}
                ORDER BY v <#> (SELECT v FROM {dataset.name}_users WHERE id = :user) LIMIT 10"""
    peer = Peer(
        f"pgvector {method} {dataset.name}", partial(bench.pgvector.pgbench, query, dataset)
    )
    return bench.race(partial(bench.database.pgbench, RECOMMEND, dataset), peer)


def pgvector(bench: Bench) -> Figures:
    for dataset in (ITEMS_20K, ITEMS_200K):
        trainer(bench, dataset, "als", als.options(64))()
        name = f"`recommend` with live history, {dataset.label}"
        yield compare(name, race_pgvector(bench, dataset, "hnsw"), "pgvector HNSW", 2)
        yield compare(name, race_pgvector(bench, dataset, "exact"), "pgvector exact scan", 30)


def rerank(bench: Bench) -> Figures:
    """Lists with a second stage, against the same index of ALS's vectors.

    The generated order is random, so the stage is asked for: it might not win by itself.
    """
    trainer(bench, ITEMS_20K, "als", als.options(64))()
    export_vectors(bench, ITEMS_20K)
    for label, dataset, options in (
        ("a second stage", ITEMS_20K, {}),
        ("a second stage for the next item", ITEMS_20K_TIMED, {"horizon": "next"}),
    ):
        trainer(bench, dataset, "auto", {"rerank": True, **options})()
        name = f"`recommend` with live history and {label}, {dataset.label}"
        yield compare(name, race_pgvector(bench, ITEMS_20K, "hnsw"), "pgvector HNSW", 1)


def latency(bench: Bench) -> Figures:
    database = bench.database
    statements = ["SELECT 1", *(statement for _, statement, _ in SINGLE_CALLS)]
    for algorithm, options in (("als", als.options(64)), ("item_knn", COSINE), ("auto", {})):
        trainer(bench, ITEMS_20K, algorithm, options)()
        bare, *runs = fastest(*(partial(database.pgbench, each, ITEMS_20K) for each in statements))
        for (function, _, limit), run in zip(SINGLE_CALLS, runs, strict=True):
            name = f"one `{function}`, `{algorithm}`"
            yield Figure(name, run["seconds"], "s", "`SELECT 1`", bare["seconds"], at_most=limit)
        seconds = database.first_call(RECOMMEND.replace(":user", "7"))
        yield Figure(f"first `recommend` of a connection, `{algorithm}`", seconds, at_most=0.005)


def recommend_all(bench: Bench, goal: float) -> Figure:
    trainer(bench, EVENTS_10M, "als", als.options(64))()
    ours = partial(bench.database.run, "SELECT count(*) FROM model.recommend_all(10)")
    runs = bench.race(ours, library(peers.implicit_recommend, EVENTS_10M))
    return compare(f"`recommend_all`, {EVENTS_10M.users:,} users", runs, "implicit", goal)


def bulk(bench: Bench) -> Figures:
    database = bench.database
    yield recommend_all(bench, 3)

    database.execute(
        f"""CREATE TEMP TABLE large AS
            SELECT recsys.fit(user_id, item_id,
                              '{{"algorithm": "als", "factors": 48, "iterations": 3}}') AS model
            FROM {database.table(ITEMS_200K)}"""
    )
    megabytes = database.value("SELECT octet_length(model) / 1e6 FROM large")
    test = database.table(ITEMS_200K, "test")
    seconds = database.latency(
        f"SELECT sum(recsys.predict(model, user_id, item_id)) FROM large, {test}"
    )
    database.execute("DROP TABLE large")
    rows = database.value(f"SELECT count(*) FROM {test}")
    yield Figure(
        f"`recsys.predict` on a {megabytes:.0f} MB value, a row", seconds / rows, at_most=5e-6
    )
