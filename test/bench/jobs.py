"""The benchmark's jobs, in the order in which they run and are reported."""

from collections.abc import Callable
from dataclasses import dataclass

import als
import inputs
import rules
import serving
import sweep
import training
from datasets import (
    EVENTS_1M,
    EVENTS_10M,
    ITEMS_1M,
    ITEMS_20K,
    ITEMS_20K_TIMED,
    ITEMS_200K,
    RATINGS_1M,
    REAL_EVENTS,
    REAL_RATINGS,
)
from harness import Bench, Figures, compare


def avx2(bench: Bench) -> Figures:
    """Our kernels without AVX-512, against peers that keep it."""
    for dataset in (EVENTS_1M, EVENTS_10M):
        runs = training.race_als(bench, dataset, 64)
        yield compare(f"`als`, 64 factors, {dataset.label}", runs, "implicit", 1)
    yield compare("item cosine, 10M pairs", training.race_cosine(bench, EVENTS_10M), "implicit", 1)
    yield training.against_libmf(bench, RATINGS_1M, 1)
    yield serving.recommend_all(bench, 1)
    training.trainer(bench, ITEMS_20K, "als", als.options(64))()
    runs = serving.race_pgvector(bench, ITEMS_20K, "hnsw")
    yield compare(f"`recommend`, {ITEMS_20K.label}", runs, "pgvector HNSW", 1)


def prepare(bench: Bench) -> Figures:
    """Does ahead the slow set-up that other jobs would do when they first need it."""
    for dataset in (EVENTS_1M, EVENTS_10M, ITEMS_1M, ITEMS_20K_TIMED, *REAL_EVENTS):
        bench.database.table(dataset)
    for dataset in (RATINGS_1M, *REAL_RATINGS):
        bench.database.table(dataset)
        training.tuned_libmf(bench, dataset)
    for dataset in (ITEMS_20K, ITEMS_200K):
        training.trainer(bench, dataset, "als", als.options(64))()
        serving.export_vectors(bench, dataset)
    yield from ()


@dataclass
class Job:
    run: Callable[[Bench], Figures]
    section: str
    kernels: str = "auto"
    timeout: str = "10min"
    by_default: bool = True


JOBS = {
    "prepare": Job(prepare, "Training", by_default=False),
    "als": Job(training.als_64, "Training"),
    "als128": Job(training.als_128, "Training"),
    "similarity": Job(training.similarity, "Training"),
    "ease": Job(training.ease, "Training"),
    "ratings": Job(training.ratings, "Training"),
    "auto": Job(training.auto, "Training"),
    "sasrec": Job(training.sasrec, "Training", by_default=False),
    "pgvector": Job(serving.pgvector, "Serving"),
    "rerank": Job(serving.rerank, "Serving"),
    "latency": Job(serving.latency, "Serving"),
    "bulk": Job(serving.bulk, "Serving"),
    "inputs": Job(inputs.inputs, "Embeddings, attributes and kinds of event"),
    "rules": Job(rules.rules, "A list of 12 under rules"),
    "avx2": Job(avx2, "Without AVX-512", kernels="avx2"),
    "scaling": Job(training.scaling, "Scaling and phases"),
    "huge": Job(training.huge, "Scaling and phases", by_default=False),
    "algorithms": Job(sweep.algorithms, "Every algorithm", timeout="1min"),
    "functions": Job(sweep.functions, "Every function, on 1M pairs", timeout="1min"),
    "shapes": Job(sweep.shapes, "Unusual shapes", timeout="1min"),
    "utilities": Job(sweep.utilities, "Upkeep, evaluation and aggregates", timeout="1min"),
}
