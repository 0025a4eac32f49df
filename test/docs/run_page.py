"""Runs the SQL examples of one Markdown page, and prints the Test Anything Protocol.

The page's sql blocks run in order, in one psql session, in a fresh database that holds the
demo shop.  A text block straight after an sql block is its expected output.
docs/development.md describes how outputs are compared and the comments that steer a block.

With UPDATE set in the environment, outputs that differ are rewritten in the page.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
DATABASE = "docs"
BOUNDARY = "--- next example ---"
MARKS = re.compile(r"skip|varies|movielens|needs \w+")

EXAMPLE = re.compile(
    r"<!-- test: setup\n(?P<setup>.*?)-->"
    r"|(?:<!-- test: (?P<mark>[^\n]*?) -->\s*)?"
    r"^(?P<indent> *)```sql\n(?P<sql>.*?)^ *```\n"
    r"(?:\s*^ *```text\n(?P<output>.*?)^ *```$)?",
    re.DOTALL | re.MULTILINE,
)
NOTICE = re.compile(r"^NOTICE: .*\n(?:(?:DETAIL|HINT): .*\n)*", re.MULTILINE)
DURATION = re.compile(r"\b00:\d\d:\d\d(?:\.\d+)?")
DECIMAL = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?)")


@dataclass
class Example:
    sql: str
    line: int
    mark: str
    output: str | None
    output_span: tuple[int, int]
    indent: str


def parse(page: str) -> list[Example]:
    for mark in re.findall(r"<!-- test: ([^\n]*?) -->", page):
        if not MARKS.fullmatch(mark):
            sys.exit(f"unknown mark: {mark}")
    return [
        Example(
            sql=found["setup"] or found["sql"],
            line=page.count("\n", 0, found.start()) + 1,
            mark=found["mark"] or "",
            output=found["output"],
            output_span=found.span("output"),
            indent=found["indent"] or "",
        )
        for found in EXAMPLE.finditer(page)
    ]


def psql(script: str, database: str = DATABASE, *, stop_on_error: bool = True) -> str:
    """What psql prints, messages included."""
    done = subprocess.run(
        ["psql", "--no-psqlrc", "--quiet", f"--set=ON_ERROR_STOP={stop_on_error}", database],
        input=script,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=os.environ | {"PGCLIENTENCODING": "UTF8"},
        check=False,
    )
    if done.returncode:
        sys.exit(done.stdout)
    return done.stdout


def prepare_database(page: str) -> None:
    psql(
        f"""
        SELECT format('DROP DATABASE %I WITH (FORCE)', datname)
        FROM pg_database WHERE datname = '{DATABASE}' \\gexec
        SELECT format('DROP ROLE %I', rolname)
        FROM pg_roles WHERE rolname !~ '^(pg_|postgres$)' \\gexec
        CREATE DATABASE {DATABASE};
        """,
        "postgres",
    )
    psql(f"\\i '{HERE.parent}/demo/shop.sql'")
    if "<!-- test: movielens -->" in page:
        psql(f"\\i '{HERE}/movielens.sql'")
    if not any("CREATE EXTENSION recsys" in example.sql for example in parse(page)):
        psql("CREATE EXTENSION recsys")


def reason_to_skip(example: Example) -> str | None:
    if example.mark == "skip":
        return "it is marked so"
    if example.mark.startswith("needs "):
        name = example.mark.removeprefix("needs ")
        if "(0 rows)" in psql(f"SELECT FROM pg_available_extensions WHERE name = '{name}'"):
            return f"{name} is not installed"
    return None


def significant_lines(output: str) -> list[str]:
    """The lines of an output, less padding, rules, row counts and durations."""
    lines = (" ".join(line.split()) for line in DURATION.sub("time", output).splitlines())
    return [line for line in lines if not re.fullmatch(r"[-+]*|\(\d+ rows?\)", line)]


def is_close(expected: str, actual: str) -> bool:
    """Within 2%, or one in the last digit shown: kernels round differently by CPU."""
    digits = len(expected.partition(".")[2])
    tolerance = max(0.02 * abs(float(expected)), 1.01 * 10.0**-digits)
    return abs(float(expected) - float(actual)) <= tolerance


def line_matches(expected: str, actual: str) -> bool:
    # Splitting on a group alternates the text between decimals with the decimals.
    parts = DECIMAL.split(expected)
    pattern = r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)".join(
        re.escape(text).replace(re.escape("..."), ".*") for text in parts[::2]
    )
    found = re.fullmatch(pattern, actual)
    return found is not None and all(map(is_close, parts[1::2], found.groups()))


def lines_match(expected: list[str], actual: list[str]) -> bool:
    if not expected:
        return not actual
    if expected[0] == "...":
        return any(lines_match(expected[1:], actual[skip:]) for skip in range(len(actual) + 1))
    return (
        bool(actual)
        and line_matches(expected[0], actual[0])
        and lines_match(expected[1:], actual[1:])
    )


def error_count(output: str) -> int:
    return len(re.findall(r"^ *(?:ERROR:|FATAL:|invalid command|\S+: No such file)", output, re.M))


def passes(example: Example, actual: str, *, stand_in: bool) -> bool:
    if error_count(actual) != error_count(example.output or ""):
        return False
    if example.output is None:
        return True
    expected_lines, actual_lines = significant_lines(example.output), significant_lines(actual)
    if stand_in or example.mark == "varies":
        return lines_match(expected_lines[:1], actual_lines[:1])
    return lines_match(expected_lines, actual_lines)


def rewrite(path: Path, page: str, changes: list[tuple[Example, str]]) -> None:
    for example, actual in reversed(changes):
        start, end = example.output_span
        lines = actual.strip("\n").splitlines()
        block = "".join(f"{example.indent}{line}".rstrip() + "\n" for line in lines)
        page = page[:start] + block + page[end:]
    path.write_text(page, encoding="utf-8")


def main(path: Path) -> None:
    page = path.read_text(encoding="utf-8")
    uses_movielens = "<!-- test: movielens -->" in page or "ratings.csv" in page
    stand_in = uses_movielens and not os.environ.get("DATA")
    prepare_database(page)

    examples = []
    for example in parse(page):
        if reason := reason_to_skip(example):
            print(f"ok - {path.name}:{example.line} # skip: {reason}")
        else:
            examples.append(example)

    script = "".join(f"{example.sql}\n;\n\\echo '{BOUNDARY}'\n" for example in examples)
    outputs = psql(script, stop_on_error=False).split(f"{BOUNDARY}\n")[:-1]
    changes = []
    for example, output in zip(examples, outputs, strict=True):
        actual = output if "NOTICE:" in (example.output or "") else NOTICE.sub("", output)
        if passes(example, actual, stand_in=stand_in):
            print(f"ok - {path.name}:{example.line}")
        elif os.environ.get("UPDATE") and example.output is not None and not stand_in:
            changes.append((example, actual))
            print(f"ok - {path.name}:{example.line} is rewritten")
        else:
            print(f"not ok - {path.name}:{example.line} printed:\n{actual}")
    if changes:
        rewrite(path, page, changes)
    print(f"1..{len(parse(page))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
