"""Runs recsys and a peer in turn, so that both meet the same state of the machine."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from database import Database
from datasets import Dataset
from peers import in_own_process
from results import Figure, Results, Run
from settings import LONG_SECONDS, REPEATS, REUSE_PEERS

Figures = Iterator[Figure]


@dataclass
class Peer:
    key: str
    run: Callable[[], Run]


def library(function: Callable[..., Run], dataset: Dataset, *arguments: object) -> Peer:
    """A function of peers.py."""
    key = " ".join(map(str, [function.__name__, dataset.name, *arguments]))
    return Peer(key, lambda: in_own_process(function, dataset, *arguments))


def fastest(*contenders: Callable[[], Run], rounds: int = REPEATS) -> list[Run]:
    """Each contender's fastest of so many interleaved runs."""
    runs: list[list[Run]] = [[] for _ in contenders]
    for _ in range(rounds):
        for contender, done in zip(contenders, runs, strict=True):
            if not done or done[0]["seconds"] < LONG_SECONDS:
                done.append(contender())
    return [min(done, key=lambda run: run["seconds"]) for done in runs]


def least_iterations(is_enough: Callable[[int], bool], guess: int, limit: int) -> int | None:
    """The fewest iterations that are enough, by bisection from a guess."""
    too_few, enough = 0, guess
    while not is_enough(enough):
        if enough >= limit:
            return None
        too_few, enough = enough, min(2 * enough, limit)
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if is_enough(middle) else (middle, enough)
    return enough


class Bench:
    def __init__(self) -> None:
        self.database = Database(os.environ["PGHOST"])
        self.pgvector = Database(os.environ["PGVECTOR_HOST"])
        self.results = Results()
        self.settled = set(self.results.peers) if REUSE_PEERS else set()

    def race(self, ours: Callable[[], Run], peer: Peer, rounds: int = REPEATS) -> tuple[Run, Run]:
        """Our best run and the peer's.  A peer runs for the first job that needs it only."""
        if peer.key in self.settled:
            return fastest(ours, rounds=rounds)[0], self.results.peers[peer.key]
        our_run, self.results.peers[peer.key] = fastest(ours, peer.run, rounds=rounds)
        self.settled.add(peer.key)
        return our_run, self.results.peers[peer.key]

    def once(self, peer: Peer) -> Run:
        """A result that is not a time, and so holds from run to run."""
        if peer.key not in self.results.peers:
            self.results.peers[peer.key] = peer.run()
        return self.results.peers[peer.key]


def compare(
    name: str,
    runs: tuple[Run, Run],
    peer: str,
    at_least: float | None,
    measure: str = "seconds",
) -> Figure:
    unit = {"megabytes": "MB", "ndcg": "nDCG", "rmse": "RMSE"}.get(measure, "s")
    return Figure(name, runs[0][measure], unit, peer, runs[1][measure], at_least)
