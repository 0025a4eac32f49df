"""The one ALS problem that recsys and its peers are given, and how a solution is judged."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from datasets import Dataset
from metrics import group

ITERATIONS = 15
CONFIDENCE = 10.0
REGULARIZATION = 10.0
SAMPLED_USERS = 5000


def options(factors: int, iterations: int = ITERATIONS) -> dict[str, Any]:
    """An observed pair has the confidence 1 + alpha in recsys."""
    return {
        "factors": factors,
        "iterations": iterations,
        "alpha": CONFIDENCE - 1,
        "regularization": REGULARIZATION,
    }


def sample_stride(users: int) -> int:
    return max(users // SAMPLED_USERS, 1)


def loss(dataset: Dataset, item_factors: NDArray[np.floating]) -> float:
    """The objective of Hu, Koren and Volinsky at the best user factors for these item factors.

    With Y_u the vectors of the user's n items, b = c Y_u' 1 and
    A = Y'Y + (c - 1) Y_u' Y_u + lambda I, the least that a user adds is c n - b' A^-1 b.
    That is summed over a fixed sample of users and scaled to all of them.
    """
    matrix = dataset.matrix()
    vectors = item_factors.astype(np.float64)
    shared = vectors.T @ vectors + REGULARIZATION * np.eye(vectors.shape[1])
    users = range(0, matrix.shape[0], sample_stride(matrix.shape[0]))
    total = 0.0
    for user in users:
        own = vectors[matrix.indices[matrix.indptr[user] : matrix.indptr[user + 1]]]
        pull = CONFIDENCE * own.sum(axis=0)
        solution = np.linalg.solve(shared + (CONFIDENCE - 1) * (own.T @ own), pull)
        total += CONFIDENCE * len(own) - pull @ solution
    return float(total * matrix.shape[0] / len(users) + REGULARIZATION * np.sum(vectors**2))


def sampled_relevant(dataset: Dataset) -> dict[int, list[int]]:
    """The held-out items of a fixed sample of the users."""
    users = int(dataset.rows()["user"].max()) + 1
    test = dataset.rows("test")
    test = test[(test["user"] % sample_stride(users) == 0) & (test["user"] < users)]
    return group(test[["user", "item"]].tolist())
