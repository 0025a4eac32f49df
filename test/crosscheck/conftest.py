"""Fixtures for the tests that compare recsys with independent implementations.

They connect to the server that libpq's environment names: "make crosscheck" starts one.
"""

import os
import subprocess
from pathlib import Path

import psycopg
import pytest


def fresh_database(name):
    with psycopg.connect(autocommit=True) as admin:
        admin.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        admin.execute(f"CREATE DATABASE {name}")
    connection = psycopg.connect(dbname=name, autocommit=True)
    connection.execute("CREATE EXTENSION recsys")
    return connection


@pytest.fixture
def connection():
    """An autocommit connection to an empty database that has recsys."""
    with fresh_database(f"crosscheck_{os.getpid()}") as connection:
        yield connection


@pytest.fixture(scope="session")
def data_folder():
    """The folder of real data sets that DATA names.  Without one the test is skipped."""
    if not os.environ.get("DATA"):
        pytest.skip("DATA is not set")
    return Path(os.environ["DATA"])


@pytest.fixture(scope="session")
def data_connection(data_folder):
    """A connection, shared by a file's tests, with the real sets in the schema "data"."""
    name = f"crosscheck_data_{os.getpid()}"
    with fresh_database(name) as connection:
        subprocess.run(["psql", "-Xq", "-f", "load.sql", name], cwd=data_folder, check=True)
        yield connection
