"""The libraries that recsys is compared with, each run in a process of its own.

A peer is given its data in memory, in the layout that it likes, and only the call that does the
work is timed.  Each function returns seconds, and what else there is to compare.
"""

import json
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from scipy import linalg
from threadpoolctl import threadpool_limits

import als
from datasets import Dataset
from metrics import group, ndcg
from results import Run, peak_megabytes
from settings import FOLDER, THREADS

T = TypeVar("T")

# A peer is imported where it is used, so that its memory counts for no other.


def timed(work: Callable[[], T]) -> tuple[Run, T]:
    start = time.perf_counter()
    result = work()
    return {"seconds": time.perf_counter() - start, "megabytes": peak_megabytes("self")}, result


def fit_implicit(matrix: Any, factors: int, iterations: int) -> tuple[Run, Any]:
    from implicit.cpu.als import AlternatingLeastSquares

    matrix.data *= als.CONFIDENCE
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(
            factors, als.REGULARIZATION, iterations=iterations, num_threads=THREADS, random_state=1
        )
        return timed(lambda: model.fit(matrix, show_progress=False))[0], model


def implicit_als(dataset: Dataset, factors: int) -> Run:
    matrix = dataset.matrix()
    run, model = fit_implicit(matrix, factors, als.ITERATIONS)
    relevant = als.sampled_relevant(dataset)
    users = np.array(list(relevant))
    lists = dict(zip(relevant, model.recommend(users, matrix[users])[0].tolist(), strict=True))
    return run | {"loss": als.loss(dataset, model.item_factors), "ndcg": ndcg(lists, relevant, 10)}


def implicit_default(dataset: Dataset) -> Run:
    from implicit.cpu.als import AlternatingLeastSquares

    matrix = dataset.matrix()
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(num_threads=THREADS)
        return timed(lambda: model.fit(matrix, show_progress=False))[0]


def implicit_recommend(dataset: Dataset) -> Run:
    """Its batch scoring is one large product, so BLAS has its threads here."""
    matrix = dataset.matrix()
    model = fit_implicit(matrix, 64, 1)[1]
    return timed(lambda: model.recommend(np.arange(matrix.shape[0]), matrix, N=10))[0]


def implicit_cosine(dataset: Dataset) -> Run:
    from implicit.nearest_neighbours import CosineRecommender

    matrix = dataset.matrix()
    model = CosineRecommender(K=100, num_threads=THREADS)
    return timed(lambda: model.fit(matrix, show_progress=False))[0]


def numpy_ease(dataset: Dataset) -> Run:
    """B = -P / diag(P) with a zero diagonal, P = (X'X + lambda I)^-1, in float32 and in place."""
    matrix = dataset.matrix()

    def solve() -> None:
        gram = (matrix.T.tocsr() @ matrix).toarray().T
        gram[np.diag_indices_from(gram)] += 500
        factor, failed = linalg.lapack.spotrf(gram, lower=True, overwrite_a=True, clean=False)
        assert not failed
        weights = linalg.lapack.spotri(factor, lower=True, overwrite_c=True)[0]
        for start in range(0, len(weights), 512):
            end = start + 512
            corner = np.tril(weights[start:end, start:end])
            weights[start:end, start:end] = corner + np.tril(corner, -1).T
            weights[start:end, end:] = weights[end:, start:end].T
        weights /= -weights.diagonal().copy()
        np.fill_diagonal(weights, 0)

    return timed(solve)[0]


def surprise_fit(dataset: Dataset, algorithm: str) -> Run:
    import surprise

    train = dataset.rows()
    reader = surprise.Reader(rating_scale=(train["value"].min(), train["value"].max()))
    trainset = surprise.Dataset(reader).construct_trainset([(*row, None) for row in train.tolist()])
    if algorithm == "SVD":
        model = surprise.SVD(random_state=1)
    else:
        similarity = {"name": "pearson_baseline", "user_based": False}
        model = surprise.KNNBaseline(sim_options=similarity, verbose=False)
    run = timed(lambda: model.fit(trainset))[0]
    test = dataset.rows("test").tolist()
    testing, predictions = timed(lambda: model.test(test))
    rmse = float(surprise.accuracy.rmse(predictions, verbose=False))
    return run | {"predict_seconds": testing["seconds"], "rmse": rmse}


def rectools_sasrec(dataset: Dataset, epochs: int) -> Run:
    """Its packages are in an environment of their own, that of SASREC_PYTHON."""
    import pandas as pd  # type: ignore[import-untyped]
    import torch  # type: ignore[import-not-found]
    from pytorch_lightning import Trainer  # type: ignore[import-not-found]
    from rectools import dataset as rectools_dataset  # type: ignore[import-not-found]
    from rectools import models

    torch.set_num_threads(THREADS)
    torch.manual_seed(1)
    rows = dataset.rows()
    times = pd.to_datetime(rows["value"].astype(float), unit="h")
    columns = {"user_id": rows["user"], "item_id": rows["item"], "weight": 1, "datetime": times}
    events = rectools_dataset.Dataset.construct(pd.DataFrame(columns))
    silent = dict.fromkeys(
        ["logger", "enable_checkpointing", "enable_model_summary", "enable_progress_bar"], False
    )
    model = models.SASRecModel(
        n_factors=64,
        n_blocks=2,
        n_heads=2,
        session_max_len=20,
        loss="softmax",
        dropout_rate=0.4,
        batch_size=256,
        lr=0.002,
        get_trainer_func=lambda: Trainer(accelerator="cpu", max_epochs=epochs, **silent),
        recommend_torch_device="cpu",
    )
    run = timed(lambda: model.fit(events))[0]
    relevant = dataset.relevant()
    lists = model.recommend(
        list(relevant), events, k=10, filter_viewed=True, on_unsupported_targets="ignore"
    ).sort_values(["user_id", "rank"])
    return run | {"ndcg": ndcg(group(lists[["user_id", "item_id"]].values.tolist()), relevant, 10)}


def run_r(function: str, dataset: Dataset, *arguments: object) -> Run:
    script = Path(__file__).with_name("peers.R")
    files = [dataset.path("train"), dataset.path("test")]
    command = [os.environ["RSCRIPT"], script, function, THREADS, *files, *arguments]
    output = subprocess.check_output(list(map(str, command)), text=True)
    return {name: float(value) for name, value in map(str.split, output.splitlines())}


def rsparse_als(dataset: Dataset, factors: int) -> Run:
    path = FOLDER / "rsparse.factors"
    settings = (factors, als.ITERATIONS, als.CONFIDENCE, als.REGULARIZATION)
    run = run_r("rsparse_als", dataset, path, *settings)
    return run | {"loss": als.loss(dataset, np.fromfile(path, np.float32).reshape(-1, factors))}


def libmf_tune(dataset: Dataset) -> Run:
    return run_r("libmf_tune", dataset)


def libmf(dataset: Dataset, factors: int, penalty: float, iterations: int) -> Run:
    return run_r("libmf", dataset, factors, penalty, iterations)


def in_own_process(peer: Callable[..., Run], dataset: Dataset, *arguments: object) -> Run:
    dataset.matrix()
    python = sys.executable
    environment = {"OMP_NUM_THREADS": str(THREADS), "OPENBLAS_NUM_THREADS": str(THREADS)}
    if peer is rectools_sasrec:
        python = os.environ["SASREC_PYTHON"]
        # Unless glibc keeps freed memory, each batch's logits are mapped afresh, and half of the
        # time goes to page faults.
        environment |= {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**36)}
    output = subprocess.check_output(
        [python, "-W", "ignore", __file__],
        input=pickle.dumps((peer.__name__, dataset, *arguments)),
        env=os.environ | environment,
    )
    run: Run = json.loads(output)
    return run


if __name__ == "__main__":
    name, *call = pickle.load(sys.stdin.buffer)
    print(json.dumps(globals()[name](*call)))
