"""The benchmark's inputs: seeded generated sets, and real ones from DATA.

A set is made once and kept as arrays, which the peers read, and as tables with the same rows.
Users and items are numbered from 0.
"""

import csv
import gzip
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from metrics import group
from settings import DATA, FOLDER, SMOKE

CLUSTERS = 40
ROW = np.dtype([("user", np.int32), ("item", np.int32), ("value", np.float32)])

Rows = NDArray[np.void]
Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Dataset:
    """Generated to this size, unless it has no size: then it is DATA's set of that name.

    A row's value is its rating, or in a timed set its time in hours, or else 1.  A real set that
    has only an order takes an hour a step.
    """

    name: str
    label: str
    users: int = 0
    items: int = 0
    pairs: int = 0
    rated: bool = False
    timed: bool = False

    def path(self, part: str) -> Path:
        """The file of the "train" or "test" rows, which is written when first asked for."""
        path = FOLDER / f"{self.name}.{part}.rows"
        if not path.exists():
            train, test = generate(self) if self.pairs else read_real(self)
            for name, rows in (("train", train), ("test", test)):
                rows.tofile(FOLDER / "partial")
                (FOLDER / "partial").rename(FOLDER / f"{self.name}.{name}.rows")
        return path

    def rows(self, part: str = "train") -> Rows:
        return np.fromfile(self.path(part), dtype=ROW)

    def relevant(self) -> dict[int, list[int]]:
        """Each user's held-out items."""
        return group(self.rows("test")[["user", "item"]].tolist())

    def matrix(self) -> sparse.csr_matrix:
        """Users by items.  It is kept too, so that building it is not in a peer's peak memory."""
        path = FOLDER / f"{self.name}.npz"
        if not path.exists():
            rows = self.rows()
            matrix = sparse.csr_matrix((rows["value"], (rows["user"], rows["item"])))
            sparse.save_npz(path, matrix, compressed=False)
        return sparse.load_npz(path)


def generated(name: str, label: str, users: int, items: int, pairs: int, **kind: bool) -> Dataset:
    if SMOKE:
        users, items, pairs = max(users // 100, 200), max(items // 40, 100), max(pairs // 200, 2000)
    return Dataset(name, label, users, items, pairs, **kind)


EVENTS_10K = generated("events_10k", "10,000 pairs", 500, 300, 10_000)
EVENTS_1M = generated("events_1m", "1M pairs", 10_000, 4_000, 1_000_000)
EVENTS_10M = generated("events_10m", "10M pairs", 100_000, 20_000, 10_000_000)
EVENTS_100M = generated("events_100m", "100M pairs", 1_000_000, 100_000, 100_000_000)
RATINGS_10K = generated("ratings_10k", "10,000 ratings", 500, 300, 10_000, rated=True)
RATINGS_1M = generated("ratings_1m", "1M ratings", 6_000, 4_000, 1_000_000, rated=True)
ITEMS_100 = generated("items_100", "100 items", 20_000, 100, 300_000)
ITEMS_20K = generated("items_20k", "20,000 items", 50_000, 20_000, 1_800_000)
ITEMS_20K_TIMED = replace(ITEMS_20K, name="items_20k_timed", timed=True)
ITEMS_100K = generated("items_100k", "100,000 items", 30_000, 100_000, 1_000_000)
ITEMS_200K = generated("items_200k", "200,000 items", 50_000, 200_000, 1_800_000)
ITEMS_1M = generated("items_1m", "1M items", 80_000, 1_000_000, 3_000_000)

REAL = DATA is not None and not SMOKE
REAL_EVENTS = [Dataset("gowalla", "Gowalla")] if REAL else []
REAL_RATINGS = [Dataset("jester", "Jester", rated=True)] if REAL else []
SEQUENCES = (
    Dataset("beauty", "Beauty", timed=True)
    if REAL
    else generated("sequences", "200,000 timed pairs", 20_000, 12_000, 200_000, timed=True)
)


def draw_pairs(dataset: Dataset, count: int, random: np.random.Generator) -> Integers:
    """Exactly count distinct pairs, as user * items + item, in random order.

    Activity is log-normal.  Item i is in cluster i mod CLUSTERS and has the popularity
    1 / (rank + 20).  Three draws in four come from one of the user's three clusters.  Every item
    has a pair, so that the catalogue is as large as it says.
    """
    users, items = dataset.users, dataset.items
    activity = random.lognormal(0, 0.9, users)
    tastes = random.integers(CLUSTERS, size=(users, 3))

    by_cluster = np.argsort(np.arange(items) % CLUSTERS, kind="stable")
    edges = np.concatenate([[0], np.cumsum(1 / (random.permutation(items) + 20))])
    starts = edges[np.searchsorted(by_cluster % CLUSTERS, np.arange(CLUSTERS + 1))]

    keys = random.integers(users, size=items) * items + np.arange(items)
    while len(keys) < count:
        draws = random.multinomial(min(count - len(keys), 20_000_000), activity / activity.sum())
        user = np.repeat(np.arange(users), draws)
        cluster = tastes[user, random.choice(3, len(user), p=[0.55, 0.3, 0.15])]
        anywhere = random.random(len(user)) < 0.25
        low = np.where(anywhere, 0, starts[cluster])
        high = np.where(anywhere, edges[-1], starts[cluster + 1])
        place = np.searchsorted(edges, random.uniform(low, high), side="right") - 1
        keys = np.concatenate([keys, np.sort(user * items + by_cluster[place])])
        keys.sort(kind="stable")
        keys = keys[np.concatenate([[True], keys[1:] != keys[:-1]])]
    return random.permutation(keys)


def draw_ratings(dataset: Dataset, rows: Rows, random: np.random.Generator) -> NDArray[np.float64]:
    """Stars from 1 to 5: two biases, a product of vectors of falling spread, and noise."""
    spread = 0.6 / np.sqrt(np.arange(1, 13))
    user_vectors = random.normal(0, spread, (dataset.users, len(spread)))
    centres = random.normal(0, 0.5, (CLUSTERS, len(spread)))
    item_vectors = random.normal(centres[np.arange(dataset.items) % CLUSTERS], 0.35)
    stars = (
        random.normal(3.5, 0.4, dataset.users)[rows["user"]]
        + random.normal(0, 0.45, dataset.items)[rows["item"]]
        + np.einsum("ij,ij->i", user_vectors[rows["user"]], item_vectors[rows["item"]])
    )
    return np.asarray(np.clip(np.rint(random.normal(stars, 0.75)), 1, 5))


def generate(dataset: Dataset) -> tuple[Rows, Rows]:
    random = np.random.default_rng([dataset.users, dataset.items, dataset.pairs])
    keys = draw_pairs(dataset, dataset.pairs + min(dataset.pairs // 10, 1_000_000), random)
    rows = np.ones(len(keys), dtype=ROW)
    rows["user"], rows["item"] = np.divmod(keys, dataset.items)
    if dataset.rated:
        rows["value"] = draw_ratings(dataset, rows, random)
    if dataset.timed:
        rows["value"] = np.linspace(0, 365 * 24, len(rows))

    # One row of each item goes first, so that none is seen only in the held-out rows.
    later = np.ones(len(rows), dtype=bool)
    later[np.unique(rows["item"], return_index=True)[1]] = False
    held_out = np.zeros(len(rows), dtype=bool)
    held_out[np.flatnonzero(later)[dataset.pairs - len(rows) :]] = True
    return rows[~held_out], rows[held_out]


def read_real(dataset: Dataset) -> tuple[Rows, Rows]:
    assert DATA is not None
    value = "step" if dataset.timed else "rating"
    with gzip.open(DATA / f"{dataset.name}.csv.gz", "rt") as file:
        table = np.array(
            [
                (line["user_id"], line["item_id"], line.get(value, 1), line["held_out"] == "t")
                for line in csv.DictReader(file)
            ],
            dtype=object,
        ).astype(float)
    rows = np.empty(len(table), dtype=ROW)
    rows["user"] = np.unique(table[:, 0], return_inverse=True)[1]
    rows["item"] = np.unique(table[:, 1], return_inverse=True)[1]
    rows["value"] = table[:, 2]
    return rows[table[:, 3] == 0], rows[table[:, 3] == 1]
