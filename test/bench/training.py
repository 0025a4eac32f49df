"""Jobs that time the whole of recsys.train, from scan to store, against a peer's fit alone."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import als
import peers
from datasets import (
    EVENTS_1M,
    EVENTS_10M,
    EVENTS_100M,
    RATINGS_1M,
    REAL_EVENTS,
    REAL_RATINGS,
    SEQUENCES,
    Dataset,
)
from harness import Bench, Figures, Peer, compare, fastest, least_iterations, library
from metrics import Lists, group, ndcg
from results import Figure, Run
from settings import THREADS

COSINE = {"similarity": "cosine", "neighbors": 100}
SASREC_EPOCHS = 15


def trainer(
    bench: Bench, dataset: Dataset, algorithm: str, options: dict[str, Any] | None = None
) -> Callable[[], Run]:
    return partial(bench.database.train, bench.database.table(dataset), algorithm, options)


def model_ndcg(bench: Bench, relevant: Lists) -> float:
    query = """SELECT user_id, item_id FROM model.recommend_all(10, %s::bigint[])
               ORDER BY user_id, rank"""
    return ndcg(group(bench.database.execute(query, list(relevant))), relevant, 10)


@cache
def als_loss(bench: Bench, dataset: Dataset, factors: int, iterations: int) -> float:
    trainer(bench, dataset, "als", als.options(factors, iterations))()
    return als.loss(dataset, bench.database.item_factors(dataset))


def to_same_quality(
    name: str, iterations: int | None, train: Callable[[int], Run], peer: str, run: Run, goal: float
) -> Figure:
    if iterations is None:
        return Figure(name, None, "s", peer, run["seconds"], goal, note="not reached")
    seconds = fastest(lambda: train(iterations))[0]["seconds"]
    return Figure(name, seconds, "s", peer, run["seconds"], goal, note=f"{iterations} iterations")


def to_same_loss(
    bench: Bench, dataset: Dataset, factors: int, peer: str, run: Run, goal: float
) -> Figure:
    return to_same_quality(
        f"`als`, {factors} factors, {dataset.label}, to the same loss",
        least_iterations(lambda n: als_loss(bench, dataset, factors, n) <= run["loss"], 8, 32),
        lambda n: trainer(bench, dataset, "als", als.options(factors, n))(),
        *(peer, run, goal),
    )


def race_als(bench: Bench, dataset: Dataset, factors: int) -> tuple[Run, Run]:
    return bench.race(
        trainer(bench, dataset, "als", als.options(factors)),
        library(peers.implicit_als, dataset, factors),
    )


def against_implicit(
    bench: Bench, dataset: Dataset, factors: int, goals: tuple[float, float]
) -> Figures:
    name = f"`als`, {factors} factors, {dataset.label}"
    ours, theirs = race_als(bench, dataset, factors)
    yield compare(f"{name}, {als.ITERATIONS} iterations", (ours, theirs), "implicit", goals[0])
    if factors == 64:
        ours["ndcg"] = model_ndcg(bench, als.sampled_relevant(dataset))
        yield compare(f"{name}: nDCG@10", (ours, theirs), "implicit", 1, "ndcg")
    if dataset is EVENTS_10M:
        yield compare(f"{name}: peak memory", (ours, theirs), "implicit", 1, "megabytes")
    yield to_same_loss(bench, dataset, factors, "implicit", theirs, goals[1])


def als_64(bench: Bench) -> Figures:
    for dataset in (EVENTS_1M, EVENTS_10M, *REAL_EVENTS):
        yield from against_implicit(bench, dataset, 64, (7, 10))
    ours = trainer(bench, EVENTS_10M, "als", als.options(64))
    theirs = bench.race(ours, library(peers.rsparse_als, EVENTS_10M, 64))[1]
    yield to_same_loss(bench, EVENTS_10M, 64, "rsparse", theirs, 4)


def als_128(bench: Bench) -> Figures:
    for dataset in (EVENTS_1M, EVENTS_10M):
        yield from against_implicit(bench, dataset, 128, (5, 8))


def race_cosine(bench: Bench, dataset: Dataset) -> tuple[Run, Run]:
    ours = trainer(bench, dataset, "item_knn", COSINE)
    return bench.race(ours, library(peers.implicit_cosine, dataset))


def similarity(bench: Bench) -> Figures:
    for dataset in (EVENTS_1M, EVENTS_10M, *REAL_EVENTS):
        name = f"item cosine, 100 neighbours, {dataset.label}"
        runs = race_cosine(bench, dataset)
        yield compare(name, runs, "implicit", 4)
        yield compare(f"{name}: peak memory", runs, "implicit", 1, "megabytes")


def ease(bench: Bench) -> Figures:
    """Both sides solve for the whole catalogue."""
    for dataset in (EVENTS_1M, EVENTS_10M):
        ours = trainer(bench, dataset, "ease", {"exact_items": dataset.items})
        runs = bench.race(ours, library(peers.numpy_ease, dataset))
        yield compare(f"`ease`, {dataset.items:,} items", runs, "numpy and scipy", 2)


def predictions(bench: Bench, dataset: Dataset) -> Run:
    """The time of predict over the held-out rows, history read included, and its error."""
    query = f"""SELECT sqrt(avg((model.predict(user_id, item_id) - rating) ^ 2))
                FROM {bench.database.table(dataset, "test")}"""
    rmse = bench.database.value(query)
    seconds = fastest(lambda: bench.database.run(query))[0]["seconds"]
    return {"predict_seconds": seconds, "rmse": rmse}


def tuned_libmf(bench: Bench, dataset: Dataset) -> Peer:
    best = bench.once(library(peers.libmf_tune, dataset))
    settings = int(best["factors"]), best["penalty"], int(best["iterations"])
    return library(peers.libmf, dataset, *settings)


def against_libmf(bench: Bench, dataset: Dataset, goal: float) -> Figure:
    def train(iterations: int) -> Run:
        return trainer(bench, dataset, "bayesian_mf", {"iterations": iterations})()

    def is_enough(iterations: int) -> bool:
        train(iterations)
        return predictions(bench, dataset)["rmse"] <= theirs["rmse"]

    theirs = bench.race(lambda: train(4), tuned_libmf(bench, dataset))[1]
    name = f"`bayesian_mf`, {dataset.label}, to the peer's best RMSE of {theirs['rmse']:.3f}"
    return to_same_quality(name, least_iterations(is_enough, 4, 32), train, "LIBMF", theirs, goal)


def ratings(bench: Bench) -> Figures:
    for dataset in (RATINGS_1M, *REAL_RATINGS):
        yield against_libmf(bench, dataset, 2)
    for algorithm, peer, goals in (
        ("bayesian_mf", "SVD", (10, 3)),
        ("item_knn", "KNNBaseline", (20, 20)),
    ):
        ours, theirs = bench.race(
            trainer(bench, RATINGS_1M, algorithm), library(peers.surprise_fit, RATINGS_1M, peer)
        )
        runs = ours | predictions(bench, RATINGS_1M), theirs
        name, peer = f"`{algorithm}`, {RATINGS_1M.label}, defaults", f"Surprise {peer}"
        yield compare(name, runs, peer, goals[0])
        yield compare(f"{name}: RMSE", runs, peer, 1, "rmse")
        name = f"`predict` over 100,000 rows, `{algorithm}`"
        yield compare(name, runs, peer, goals[1], "predict_seconds")


def auto(bench: Bench) -> Figures:
    ours, theirs = bench.race(
        trainer(bench, EVENTS_10M, "auto"), library(peers.implicit_default, EVENTS_10M)
    )
    name = f"`auto`, the whole search, {EVENTS_10M.label}"
    yield Figure(
        name, ours["seconds"], "s", "one default fit of implicit", theirs["seconds"], at_most=2
    )
    for dataset in (*REAL_EVENTS, *REAL_RATINGS):
        seconds = trainer(bench, dataset, "auto")()["seconds"]
        yield Figure(f"`auto`, the whole search, {dataset.label}", seconds, at_most=15)


def sasrec(bench: Bench) -> Figures:
    """Each user's next item, against a transformer.  That takes minutes, so there is one round."""
    ours, theirs = bench.race(
        trainer(bench, SEQUENCES, "auto", {"horizon": "next"}),
        library(peers.rectools_sasrec, SEQUENCES, SASREC_EPOCHS),
        rounds=1,
    )
    ours["ndcg"] = model_ndcg(bench, SEQUENCES.relevant())
    name = f"`auto` for the next item, {SEQUENCES.label}"
    peer = f"RecTools SASRec, {SASREC_EPOCHS} epochs"
    yield compare(name, (ours, theirs), peer, 100)
    yield compare(f"{name}: nDCG@10", (ours, theirs), peer, 1, "ndcg")


def scaling(bench: Bench) -> Figures:
    """Ten times the rows, a second thread, and the phases with one thread and with two."""
    cases = (("als", als.options(64)), ("item_knn", COSINE))
    for algorithm, options in cases:
        name = f"`{algorithm}`, {EVENTS_10M.label}"
        small, large = fastest(
            *(trainer(bench, dataset, algorithm, options) for dataset in (EVENTS_1M, EVENTS_10M))
        )
        yield Figure(name, large["seconds"], "s", EVENTS_1M.label, small["seconds"], at_most=10)
        memory = f"{name}: peak memory"
        yield Figure(
            memory, large["megabytes"], "MB", EVENTS_1M.label, small["megabytes"], at_most=10
        )

        bench.database.configure({"recsys.threads": 1})
        alone = fastest(trainer(bench, EVENTS_10M, algorithm, options))[0]
        bench.database.configure({"recsys.threads": THREADS})
        yield compare(f"{name}, {THREADS} threads", (large, alone), "1 thread", 1.7)

        for phase in (key for key in large if key.startswith("phase ")):
            row = f"`{algorithm}`: {phase.removeprefix('phase ')}"
            yield Figure(row, alone.get(phase), column="1 thread")
            yield Figure(row, large[phase], column=f"{THREADS} threads")
            yield Figure(row, 100 * large[phase] / large["seconds"], "%", column="share")


def huge(bench: Bench) -> Figures:
    small = trainer(bench, EVENTS_10M, "als", als.options(64))()
    large = trainer(bench, EVENTS_100M, "als", als.options(64))()
    name = f"`als`, 64 factors, {EVENTS_100M.label}"
    yield Figure(name, large["seconds"], "s", EVENTS_10M.label, small["seconds"], at_most=10)
    yield Figure(f"{name}: peak memory", large["megabytes"], "MB", at_most=3072)
