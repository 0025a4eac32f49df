"""Replays real logs week by week, to check that retrain never refuses healthy data.

Each model is trained on a log's first weeks, and retrained as each later week arrives.  Before
every tenth week, retrain is also offered the next six with their items scrambled, and should
refuse.  Arguments choose among the logs and the algorithms.  The exit status is 1 if a healthy
week is refused, or scrambled ones are not.
"""

import sys
from dataclasses import dataclass, field
from typing import Any

import psycopg

Connection = psycopg.Connection[Any]

LOGS = {
    "retail": "user_id, item_id, weight, occurred_at",
    "journey": "user_id, item_id, occurred_at",
}
ALGORITHMS = ["auto", "als", "item_knn", "ease", "popular"]
FIRST_WEEKS = 2
SCRAMBLED_WEEKS = 6
SCRAMBLE_EVERY = 10


@dataclass
class Outcome:
    healthy: int = 0
    refused: list[int] = field(default_factory=list)
    scrambled: int = 0
    published: list[int] = field(default_factory=list)


def number_weeks(connection: Connection, log: str) -> int:
    """Copies a log into the table weeks, with a random item for each row.  Returns the last."""
    connection.execute("DROP TABLE IF EXISTS weeks")
    connection.execute(
        f"""CREATE TABLE weeks AS
            WITH items AS (SELECT item_id AS wrong_item,
                                  row_number() OVER (ORDER BY item_id) - 1 AS n
                           FROM data.{log} GROUP BY item_id)
            SELECT {LOGS[log]}, wrong_item,
                   (occurred_at::date - min(occurred_at::date) OVER ()) / 7 + 1 AS week
            FROM data.{log} JOIN items
              ON n = (hashtext(concat_ws(' ', user_id, item_id, occurred_at)) & 2147483647)
                     % (SELECT count(*) FROM items)
            WHERE user_id IS NOT NULL"""
    )
    connection.execute("CREATE INDEX ON weeks (week)")
    return int(connection.execute("SELECT max(week) FROM weeks").fetchall()[0][0])


def add_weeks(connection: Connection, columns: str, first: int, last: int) -> None:
    connection.execute(
        f"INSERT INTO arrived SELECT {columns} FROM weeks WHERE week BETWEEN %s AND %s",
        [first, last],
    )


def is_published(connection: Connection) -> bool:
    try:
        with connection.transaction():
            connection.execute("SELECT recsys.retrain('replayed')")
    except psycopg.errors.DataException:
        return False
    return True


def replay(connection: Connection, log: str, algorithm: str, weeks: int) -> Outcome:
    columns = LOGS[log]
    outcome = Outcome()
    connection.execute(
        f"CREATE TABLE arrived AS SELECT {columns} FROM weeks WHERE week <= {FIRST_WEEKS}"
    )
    connection.execute("SELECT recsys.train('arrived', 'replayed', %s)", [algorithm])

    for week in range(FIRST_WEEKS + 1, weeks + 1):
        last = week + SCRAMBLED_WEEKS - 1
        if week % SCRAMBLE_EVERY == 0 and last <= weeks:
            outcome.scrambled += 1
            with connection.transaction(force_rollback=True):
                add_weeks(connection, columns.replace("item_id", "wrong_item"), week, last)
                if is_published(connection):
                    outcome.published.append(week)
        add_weeks(connection, columns, week, week)
        outcome.healthy += 1
        if not is_published(connection):
            outcome.refused.append(week)

    connection.execute("SELECT recsys.drop_model('replayed')")
    connection.execute("DROP TABLE arrived")
    return outcome


def main(names: list[str]) -> None:
    logs = [log for log in LOGS if log in names] or list(LOGS)
    algorithms = [name for name in names if name not in LOGS] or ALGORITHMS
    sound = True
    print("| data | algorithm | healthy weeks | refused | scrambled spells | published |")
    print("|---|---|--:|---|--:|---|")
    with psycopg.connect(autocommit=True, prepare_threshold=None) as connection:
        connection.execute("CREATE EXTENSION IF NOT EXISTS recsys")
        for log in logs:
            weeks = number_weeks(connection, log)
            for algorithm in algorithms:
                outcome = replay(connection, log, algorithm, weeks)
                sound &= not outcome.refused and not outcome.published
                print(
                    f"| {log} | {algorithm} | {outcome.healthy} | {outcome.refused or 'none'} "
                    f"| {outcome.scrambled} | {outcome.published or 'none'} |",
                    flush=True,
                )
    sys.exit(not sound)


if __name__ == "__main__":
    main(sys.argv[1:])
