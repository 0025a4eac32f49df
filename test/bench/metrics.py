"""Measures of quality, written from their definitions and sharing nothing with recsys."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

Lists = Mapping[Any, Sequence[Hashable]]


def group(pairs: Iterable[Sequence[Any]]) -> dict[Any, list[Any]]:
    """Each user's items, in the order given."""
    groups = defaultdict(list)
    for user, item in pairs:
        groups[user].append(item)
    return dict(groups)


def ndcg(lists: Lists, relevant: Lists, k: int) -> float:
    """Binary gains, over the users who have relevant items.  No list scores 0."""
    gains = [1 / math.log2(rank + 2) for rank in range(k)]
    return fmean(
        sum(gain for gain, item in zip(gains, lists.get(user, ()), strict=False) if item in items)
        / sum(gains[: len(items)])
        for user, items in relevant.items()
    )


def recall(lists: Lists, relevant: Lists, k: int) -> float:
    return fmean(
        len(set(lists.get(user, ())[:k]) & set(items)) / len(items)
        for user, items in relevant.items()
    )


def mrr(lists: Lists, relevant: Lists, k: int) -> float:
    """The mean of 1 over the rank of the first hit.  A list without one scores 0."""
    return fmean(
        next((1 / rank for rank, item in enumerate(lists.get(user, ())[:k], 1) if item in items), 0)
        for user, items in relevant.items()
    )
