"""Our side of the benchmark: tables, and ways to time a statement."""

import json
import re
import statistics
import subprocess
import time
from collections import defaultdict
from typing import Any

import numpy as np
import psycopg
from numpy.typing import NDArray
from psycopg.conninfo import make_conninfo

from datasets import CLUSTERS, Dataset, Rows
from results import Run, peak_megabytes
from settings import FOLDER, SMOKE, THREADS

DATABASE = f"bench_{FOLDER.name}"
PHASE = re.compile(r'recsys phase "(.*)": ([\d.]+) ms')


def binary_rows(rows: Rows, fields: list[str]) -> bytes:
    """Rows of four-byte fields in COPY's binary format."""
    layout = [("count", ">i2")]
    for field in fields:
        layout += [(f"{field} size", ">i4"), (field, ">f4" if field == "value" else ">i4")]
    packed = np.full(len(rows), 4, dtype=layout)
    packed["count"] = len(fields)
    for field in fields:
        packed[field] = rows[field]
    return packed.tobytes()


class Database:
    """The benchmark's database on one server.  Tables in its public schema are kept."""

    def __init__(self, host: str) -> None:
        with psycopg.connect(host=host, autocommit=True) as admin:
            query = "SELECT 1 FROM pg_database WHERE datname = %s"
            if not admin.execute(query, [DATABASE]).fetchone():
                admin.execute(f"CREATE DATABASE {DATABASE}")
        self.host = host
        self.settings: dict[str, object] = {}
        self.configure({"recsys.threads": THREADS, "statement_timeout": "10min"})

    def configure(self, settings: dict[str, object]) -> None:
        """Changes settings for this connection and all later ones."""
        self.settings |= settings
        options = " ".join(f"-c {name}={value}" for name, value in self.settings.items())
        self.address = make_conninfo(host=self.host, dbname=DATABASE, options=options)
        self.connection = self.connect()

    def connect(self) -> psycopg.Connection[Any]:
        return psycopg.connect(self.address, autocommit=True, prepare_threshold=None)

    def execute(self, statement: str, *parameters: object) -> psycopg.Cursor[Any]:
        return self.connection.execute(statement, parameters or None)

    def value(self, statement: str, *parameters: object) -> Any:
        return self.execute(statement, *parameters).fetchall()[0][0]

    def has(self, table: str) -> bool:
        return self.value("SELECT to_regclass(%s)", table) is not None

    def reinstall(self) -> None:
        """Drops the last run's models, and creates the extension from this build's script."""
        self.execute("DROP EXTENSION IF EXISTS recsys CASCADE")
        query = "SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|public|information_)'"
        for (schema,) in self.execute(query).fetchall():
            self.execute(f"DROP SCHEMA {schema} CASCADE")
        self.execute("CREATE EXTENSION recsys")

    def table(self, dataset: Dataset, part: str = "train") -> str:
        """The name of the table of these rows.  They lie in random order, as in a log."""
        name = dataset.name if part == "train" else f"{dataset.name}_{part}"
        if self.has(name):
            return name
        rows = dataset.rows(part)
        value = "rating" if dataset.rated else "occurred_at" if dataset.timed else ""
        fields = ["user", "item", "value"] if value else ["user", "item"]
        with self.connection.transaction():
            column = f", {value} real" if value else ""
            self.execute(f"CREATE TABLE {name} (user_id integer, item_id integer{column})")
            with self.connection.cursor().copy(f"COPY {name} FROM STDIN (FORMAT binary)") as copy:
                copy.write(b"PGCOPY\n\xff\r\n\0" + bytes(8))
                for start in range(0, len(rows), 1_000_000):
                    copy.write(binary_rows(rows[start : start + 1_000_000], fields))
                copy.write(b"\xff\xff")
            if dataset.timed:
                self.execute(
                    f"""ALTER TABLE {name} ALTER occurred_at TYPE timestamp
                        USING timestamp '2020-01-01' + occurred_at * interval '1 hour'"""
                )
            if part == "train":
                include = f" INCLUDE ({value})" if value else ""
                self.execute(f"CREATE INDEX ON {name} (user_id, item_id){include}")
        self.execute(f"VACUUM (FREEZE, ANALYZE) {name}")
        return name

    def derived(self, name: str, query: str, index: str = "") -> str:
        """The name of a table that holds the query's rows."""
        if not self.has(name):
            indexing = f"CREATE INDEX ON {name} ({index})" if index else ""
            self.execute(f"CREATE TABLE {name} AS {query}; {indexing}")
            self.execute(f"VACUUM (FREEZE, ANALYZE) {name}")
        return name

    def catalogue(self, dataset: Dataset, available: str = "", name: str = "catalogue") -> str:
        """Items with a title and features that follow their taste cluster."""
        cluster = f"item_id % {CLUSTERS}"
        return self.derived(
            f"{dataset.name}_{name}",
            f"""SELECT item_id,
                       concat('topic', {cluster}, ' brand', item_id % 997, ' style', item_id % 31,
                              ' line', item_id / 8) AS title,
                       ARRAY(SELECT sin(n * ({cluster})) FROM generate_series(1, 8) n)::real[]
                           AS features {available and f", {available} AS available"}
                FROM generate_series(0, {dataset.items - 1}) item_id""",
            "item_id",
        )

    def run(self, statement: str, *parameters: object) -> Run:
        """Times a statement on a new connection, whose peak memory is then the statement's.

        Each phase that recsys reports is in the result too, as "phase NAME".
        """
        phases: dict[str, float] = defaultdict(float)

        def note_phase(notice: psycopg.errors.Diagnostic) -> None:
            if found := PHASE.search(notice.message_primary or ""):
                phases[f"phase {found[1]}"] += float(found[2]) / 1000

        with self.connect() as connection:
            connection.add_notice_handler(note_phase)
            connection.execute("SET client_min_messages = debug1")
            start = time.perf_counter()
            connection.execute(statement, parameters or None)
            seconds = time.perf_counter() - start
            megabytes = peak_megabytes(connection.info.backend_pid)
        return {"seconds": seconds, "megabytes": megabytes, **phases}

    def train(
        self,
        source: str,
        algorithm: str,
        options: dict[str, Any] | None = None,
        items: str | None = None,
        model: str = "model",
        users: str | None = None,
    ) -> Run:
        self.execute("SELECT recsys.drop_model(%s, if_exists => true)", model)
        return self.run(
            "SELECT recsys.train(%s, %s, %s, items => %s, users => %s, options => %s)",
            *(source, model, algorithm, items, users, json.dumps(options or {})),
        )

    def item_factors(self, dataset: Dataset) -> NDArray[np.float32]:
        """The model's vectors by item number, with zeros for an item that it does not know."""
        rows = self.connection.execute("SELECT * FROM model.item_factors()", binary=True).fetchall()
        vectors = np.zeros((dataset.matrix().shape[1], len(rows[0][1])), dtype=np.float32)
        vectors[[row[0] for row in rows]] = [row[1] for row in rows]
        return vectors

    def pgbench(self, statement: str, dataset: Dataset) -> Run:
        """The mean latency of one prepared statement, with random :user and :item."""
        script = FOLDER / "script.pgbench"
        script.write_text(
            f"\\set user random(0, {dataset.users - 1})\n"
            f"\\set item random(0, {dataset.items - 1})\n{statement};\n"
        )
        command = ["pgbench", "--no-vacuum", "--protocol=prepared", f"--file={script}"]
        length = "--transactions=20" if SMOKE else "--time=2"
        output = subprocess.check_output([*command, length, self.address], text=True)
        return {"seconds": 1 / float(re.findall(r"tps = ([\d.]+)", output)[0])}

    def latency(self, statement: str) -> float:
        """The median time of a prepared statement over a tenth of a second, after a first call."""
        times: list[float] = []
        while len(times) < 2 or (sum(times[1:]) < 0.1 and len(times) < (3 if SMOKE else 500)):
            start = time.perf_counter()
            self.connection.execute(statement, prepare=True)
            times.append(time.perf_counter() - start)
        return statistics.median(times[1:])

    def first_call(self, statement: str) -> float:
        """The median time of a statement as the first of a connection."""
        times = []
        for _ in range(9):
            with self.connect() as connection:
                start = time.perf_counter()
                connection.execute(statement)
                times.append(time.perf_counter() - start)
        return statistics.median(times)
