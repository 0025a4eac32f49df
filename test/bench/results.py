"""Figures, how they stand against their targets, and the JSON file that keeps them."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from settings import FOLDER

# What one run measured, by name: always "seconds", and perhaps "megabytes", "loss" and so on.
Run = dict[str, float]


@dataclass
class Figure:
    """A value of ours, or None where the note says why there is none.

    at_least is a target for how many times better than the peer it is.  at_most is a limit on
    the value, or on its multiple of the peer's.  Figures with a column are cells of a grid.
    """

    name: str
    value: float | None
    unit: str = "s"
    peer: str = ""
    peer_value: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    column: str = ""
    note: str = ""

    @property
    def ratio(self) -> float | None:
        if self.value is None or self.peer_value is None:
            return None
        if self.at_most is not None or self.unit == "nDCG":
            return self.value / self.peer_value
        return self.peer_value / self.value

    @property
    def met(self) -> bool | None:
        """None without a target."""
        if self.at_least is None and self.at_most is None:
            return None
        measure = self.value if self.ratio is None else self.ratio
        if measure is None:
            return False
        return (self.at_least or 0) <= measure <= (self.at_most or measure)

    def cells(self) -> list[str]:
        """The job, ours, the peer, the peer's, the ratio, the target and the verdict."""
        digits = 3 if self.unit in ("nDCG", "RMSE") else 2
        target = ""
        if self.at_least is not None:
            target = f"{self.at_least:g}x"
        elif self.at_most is not None:
            limit = f"{self.at_most:g}x" if self.peer else show(self.at_most, self.unit)
            target = f"within {limit}"
        return [
            f"{self.name} ({self.note})" if self.note else self.name,
            show(self.value, self.unit),
            self.peer,
            show(self.peer_value, self.unit) if self.peer else "",
            "" if self.ratio is None else f"{self.ratio:.{digits}f}x",
            target,
            {None: "", True: "met", False: "**missed**"}[self.met],
        ]


def show(value: float | None, unit: str) -> str:
    if value is None:
        return "none"
    if unit in ("nDCG", "RMSE"):
        return f"{value:.4f}"
    if unit == "s" and value < 1:
        value, unit = (value * 1e6, "µs") if value < 1e-3 else (value * 1e3, "ms")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def peak_megabytes(process: int | str) -> float:
    """A process's peak resident memory, less what it now has of PostgreSQL's shared buffers."""
    status = Path(f"/proc/{process}/status").read_text()
    kilobytes = dict(re.findall(r"(\w+):\s+(\d+) kB", status))
    return (int(kilobytes["VmHWM"]) - int(kilobytes["RssShmem"])) / 1024


class Results:
    """Each job's latest figures, and each peer's latest run."""

    path = FOLDER / "results.json"

    def __init__(self) -> None:
        stored = json.loads(self.path.read_text()) if self.path.exists() else {}
        self.machine: str = stored.get("machine", "")
        self.peers: dict[str, Run] = stored.get("peers", {})
        self.jobs: dict[str, list[Figure]] = {
            job: [Figure(**fields) for fields in figures]
            for job, figures in stored.get("jobs", {}).items()
        }

    def save(self) -> None:
        jobs = {job: list(map(asdict, figures)) for job, figures in self.jobs.items()}
        stored = {"machine": self.machine, "peers": self.peers, "jobs": jobs}
        self.path.write_text(json.dumps(stored, indent=1))
