"""Runs the jobs that JOBS names, prints each figure as it comes, and keeps the results.

A missed target is a result.  Only a job or a cell that fails makes the exit status 1.
"""

import ctypes
import os
import re
import sys
import time
import traceback
from importlib.metadata import version
from pathlib import Path

from harness import Bench
from jobs import JOBS
from settings import FOLDER, THREADS


def describe_machine(bench: Bench) -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    blas = ctypes.CDLL("libopenblas.so.0")
    blas.openblas_get_config.restype = blas.openblas_get_corename.restype = ctypes.c_char_p
    return (
        f"{processor[0] if processor else os.uname().machine}, {THREADS} threads; "
        f"PostgreSQL {bench.database.value('SHOW server_version').split()[0]} "
        f"with OpenBLAS {blas.openblas_get_config().decode().split()[1]} "
        f"({blas.openblas_get_corename().decode()} kernels); "
        + ", ".join(f"{name} {version(name)}" for name in ("implicit", "scikit-surprise", "scipy"))
    )


def run_job(bench: Bench, name: str) -> bool:
    job = JOBS[name]
    bench.database.configure({"recsys.kernels": job.kernels, "statement_timeout": job.timeout})
    figures = []
    try:
        for figure in job.run(bench):
            figures.append(figure)
            print("  " + " | ".join(filter(None, [figure.column, *figure.cells()])), flush=True)
        bench.results.jobs[name] = figures
    except Exception:
        traceback.print_exc()
        return False
    finally:
        bench.results.save()
    return not any(figure.column and figure.note for figure in figures)


def main() -> None:
    names = os.environ.get("JOBS", "").replace(",", " ").split()
    if not set(names) <= set(JOBS):
        sys.exit(f"The jobs are: {' '.join(JOBS)}")

    FOLDER.mkdir(exist_ok=True)
    bench = Bench()
    bench.database.reinstall()
    bench.results.machine = describe_machine(bench)
    failed = []
    for name in names or [name for name, job in JOBS.items() if job.by_default]:
        print(f"== {name}", flush=True)
        start = time.monotonic()
        if not run_job(bench, name):
            failed.append(name)
        print(f"  ({time.monotonic() - start:.0f} s)")
    print(f"The results are in {bench.results.path}")
    if failed:
        sys.exit(f"Failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()
