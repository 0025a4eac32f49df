"""A job that times lists under a shop's rules."""

import json
from functools import partial

from database import Database
from datasets import CLUSTERS, ITEMS_1M, ITEMS_20K, Dataset
from harness import Bench, Figures, fastest
from results import Figure

EVERY_RULE = {"max_per": {"category": 2}, "explore": 0.1}
NO_RULE = {"boost": False, "variants": False}

# A view that calls now() may change at any time, so nothing that was read from it is kept.
DRIFTING = "WHERE now() > '2000-01-01'"


def ruled_catalogue(database: Database, dataset: Dataset) -> str:
    """Margins from 0.7 to 1.3 on all items, and 4 on one in fifty.  Products have three sizes."""
    return database.derived(
        f"{dataset.name}_ruled",
        f"""SELECT item_id, item_id / 3 AS variant_of, 'c' || item_id % {5 * CLUSTERS} AS category,
                   CASE WHEN hashint4(item_id) % 50 = 0 THEN 4
                        ELSE 1 + 0.3 * hashint4(-item_id) / 2 ^ 31 END AS boost
            FROM generate_series(0, {dataset.items - 1}) item_id""",
        "item_id",
    )


def time_lists(database: Database, dataset: Dataset, *options: object) -> list[float]:
    calls = (
        f"SELECT * FROM model.recommend(:user, 12, options => '{json.dumps(each)}')"
        for each in options
    )
    runs = fastest(*(partial(database.pgbench, call, dataset) for call in calls))
    return [run["seconds"] for run in runs]


def rules(bench: Bench) -> Figures:
    database = bench.database
    for dataset, algorithm in ((ITEMS_20K, "als"), (ITEMS_20K, "auto"), (ITEMS_1M, "als")):
        items = ruled_catalogue(database, dataset)
        row = f"`{algorithm}`, {dataset.label}"
        database.execute("DROP INDEX IF EXISTS boosts")
        database.train(database.table(dataset), algorithm, items=items)
        none, every = time_lists(database, dataset, NO_RULE, EVERY_RULE)
        yield Figure(row, none, column="no rule")
        yield Figure(row, every, column="every rule")

        database.execute(
            "SELECT recsys.attach('model', items => %s)", f"SELECT * FROM {items} {DRIFTING}"
        )
        (seconds,) = time_lists(database, dataset, EVERY_RULE)
        yield Figure(row, seconds, column="`items` calls `now()`")
        database.execute(f"CREATE INDEX boosts ON {items} (boost)")
        (seconds,) = time_lists(database, dataset, EVERY_RULE)
        yield Figure(row, seconds, column="the same, with an index on `boost`")
