"""What the environment asks of a run.  make passes its variables on in the environment."""

import os
from pathlib import Path

THREADS = 2

# A smoke run proves that every job works, on inputs a hundredth of the size.
SMOKE = os.environ.get("SIZE") == "smoke"
REPEATS = int(os.environ.get("REPEATS") or (1 if SMOKE else 2))
REUSE_PEERS = os.environ.get("PEERS") == "reuse"
DATA = Path(os.environ["DATA"]) if os.environ.get("DATA") else None

# A run that takes longer than this is not repeated.
LONG_SECONDS = 20

FOLDER = Path(os.environ["BENCH_FOLDER"]) / ("smoke" if SMOKE else "full")
