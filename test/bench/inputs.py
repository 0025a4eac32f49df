"""Jobs that time what a model may read beside its events: embeddings, attributes and kinds."""

from functools import partial

from database import Database
from datasets import CLUSTERS, ITEMS_20K, ITEMS_100K, Dataset
from harness import Bench, Figures, fastest
from results import Figure
from serving import RECOMMEND

DIMENSIONS = 384
NEW_ITEMS = 100


def embedded_catalogue(database: Database, dataset: Dataset) -> str:
    """Titles, and embeddings in which an item lies near its taste cluster, nearer to its line."""
    noise = "hashint4(({})::integer * 1000 + n) / 2.0 ^ 31".format
    number = " + ".join(map(noise, [f"item_id % {CLUSTERS}", "-1 - item_id / 8", "item_id + 99"]))
    return database.derived(
        f"{dataset.name}_embedded",
        f"""SELECT item_id, title,
                   ARRAY(SELECT {number} FROM generate_series(1, {DIMENSIONS}) n)::real[]
                       AS embedding
            FROM {database.catalogue(dataset)}""",
        "item_id",
    )


def embeddings(database: Database) -> Figures:
    source, table = database.table(ITEMS_100K), embedded_catalogue(database, ITEMS_100K)
    label = f"{ITEMS_100K.label} with embeddings"
    catalogues = {"model": "item_id, embedding", "plain": "item_id"}
    for algorithm in ("als", "auto"):
        runs = {
            "train": fastest(
                *(
                    partial(database.train, source, algorithm, {}, f"SELECT {c} FROM {table}", name)
                    for name, c in catalogues.items()
                )
            )
        }
        for function, argument in (("recommend", ":user"), ("similar_items", ":item")):
            statements = (f"SELECT * FROM {name}.{function}({argument}, 10)" for name in catalogues)
            runs[function] = fastest(
                *(partial(database.pgbench, each, ITEMS_100K) for each in statements)
            )
        for function, (ours, plain) in runs.items():
            name = f"`{function}`, `{algorithm}`, {label}"
            yield Figure(name, ours["seconds"], "s", "the same without", plain["seconds"])


def every_input(database: Database) -> Figures:
    """A third of the events are the target, and some items are added after training."""
    items = embedded_catalogue(database, ITEMS_20K)
    events = database.derived(
        f"{ITEMS_20K.name}_kinds",
        f"""SELECT *, (ARRAY['view', 'cart', 'buy'])[1 + (user_id + item_id / 7) % 3] AS event_type
            FROM {database.table(ITEMS_20K)}""",
        "user_id",
    )
    users = database.derived(
        f"{ITEMS_20K.name}_users",
        f"""SELECT user_id, 'club' || mode() WITHIN GROUP (ORDER BY item_id % {CLUSTERS}) AS club,
                   18 + user_id % 60 AS age
            FROM {events} GROUP BY user_id""",
        "user_id",
    )
    for algorithm in ("als", "auto"):
        database.execute(f"DELETE FROM {items} WHERE item_id < 0")
        database.train(events, algorithm, {"target": "buy"}, items, users=users)
        database.execute(
            f"""INSERT INTO {items} SELECT -1 - item_id, title, embedding FROM {items}
                WHERE item_id < {NEW_ITEMS}"""
        )
        bare, run = fastest(
            *(partial(database.pgbench, each, ITEMS_20K) for each in ("SELECT 1", RECOMMEND))
        )
        name = f"one `recommend`, `{algorithm}`, with every input and {NEW_ITEMS} new items"
        yield Figure(name, run["seconds"], "s", "`SELECT 1`", bare["seconds"], at_most=4.5)


def inputs(bench: Bench) -> Figures:
    yield from embeddings(bench.database)
    yield from every_input(bench.database)
