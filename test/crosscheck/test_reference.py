"""Holds docs/reference.md against the code, and checks the links between the manual's pages."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = (ROOT / "docs/reference.md").read_text(encoding="utf-8")

EVENTS = """SELECT u AS user_id, i AS item_id
            FROM generate_series(1, 20) u, generate_series(1, 10) i WHERE (u + i) % 3 > 0"""


def section(heading):
    return re.search(rf"^#+ {heading}\n(.*?)(?=^#|\Z)", REFERENCE, re.M | re.S)[1]


def option_names():
    table = (ROOT / "src/core/train/options.c").read_text().partition("option_specs[] = {")[2]
    return set(re.findall(r"^\t[A-Z]+\((\w+),", table.partition("};")[0], re.M))


def test_options_are_those_of_the_table():
    options = REFERENCE.partition("\n## Options\n")[2].partition("\n## ")[0]
    tables = re.findall(r"^\| option \|.*\n\|-.*\n((?:\|.*\n)+)", options, re.M)
    cells = [row.split("|")[1] for table in tables for row in table.splitlines()]
    cells += re.findall(r"^\| algorithm \|.*", options, re.M)
    assert set(re.findall(r"`(\w+)`", " ".join(cells))) == option_names()


def test_every_public_function_is_shown_with_its_arguments(connection):
    connection.execute("SELECT recsys.train(%s, 'shop', 'popular')", [EVENTS])
    functions = connection.execute(
        """SELECT proname, coalesce(proargnames[:pronargs], '{}') FROM pg_proc
           WHERE pronamespace IN ('recsys'::regnamespace, 'shop'::regnamespace)
             AND NOT starts_with(proname, '_')"""
    ).fetchall()
    assert len(functions) > 40
    for name, arguments in functions:
        shown = " ".join(re.findall(rf"[` ]{name}(\([^)]*\))", REFERENCE))
        assert shown, name
        assert set(arguments) - {"options"} <= set(re.findall(r"\w+", shown)), name


def test_every_setting_has_a_row(connection):
    connection.execute("LOAD 'recsys'")
    settings = connection.execute("SELECT name FROM pg_settings WHERE name LIKE 'recsys.%'")
    assert set(re.findall(r"^\| `([\w.]+)`", section("Settings"), re.M)) == {
        name for (name,) in settings
    }


@pytest.mark.parametrize(
    ("algorithm", "heading"),
    [
        ("als", "Factor models"),
        ("ease", "ease"),
        ("item_knn", "Neighbours"),
        ("popular", "Strength and time"),
    ],
)
def test_plain_numeric_defaults_are_those_that_training_reports(connection, algorithm, heading):
    stated = dict(re.findall(r"^\| `(\w+)` \| ([\d.]+) \|", section(heading), re.M))
    (used,) = connection.execute(
        "SELECT settings FROM recsys.train(%s, algorithm => %s)", [EVENTS, algorithm]
    ).fetchone()
    shared = stated.keys() & used.keys()
    assert shared
    assert {name: float(stated[name]) for name in shared} == {name: used[name] for name in shared}


def test_links_between_pages_lead_to_a_page_and_a_heading():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken, "\n".join(broken)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
