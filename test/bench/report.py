"""Writes the latest results into docs/performance.md, between its marks, and draws its chart.

A smoke run's report goes beside its results instead.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

from matplotlib import pyplot
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from jobs import JOBS
from results import Figure, Results, show
from settings import FOLDER, SMOKE

START, END = "<!-- benchmark: start -->", "<!-- benchmark: end -->"
CHART = "performance.svg"
COLOURS = {"target met": "#336791", "target missed": "#c8502d"}


def table(header: list[str], rows: Iterable[list[str]], left: tuple[int, ...] = (0,)) -> str:
    rule = ["---" if column in left else "--:" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *rows])


def comparisons(figures: list[Figure]) -> str:
    header = ["job", "recsys", "against", "its figure", "ratio", "target", ""]
    return table(header, (figure.cells() for figure in figures), left=(0, 2, 6))


def grid(figures: list[Figure]) -> str:
    cells = {
        (figure.name, figure.column): figure.note or show(figure.value, figure.unit)
        for figure in figures
    }
    rows = dict.fromkeys(row for row, _ in cells)
    columns = dict.fromkeys(column for _, column in cells)
    return table(
        ["", *columns],
        ([row, *(cells.get((row, column), "") for column in columns)] for row in rows),
    )


def markdown(machine: str, sections: dict[str, list[Figure]]) -> str:
    parts = [f"Measured on {machine}.", f"![How many times faster than each peer]({CHART})"]
    for title, figures in sections.items():
        parts.append(f"### {title}")
        if plain := [figure for figure in figures if not figure.column]:
            parts.append(comparisons(plain))
        if gridded := [figure for figure in figures if figure.column]:
            parts.append(grid(gridded))
    return "\n\n".join(parts)


def draw(figures: list[Figure], path: Path) -> None:
    """Speed-ups on a log scale.  Bars start at 1, so that a loss points the other way."""
    figures = [each for each in figures if each.unit == "s" and each.at_least is not None]
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "recsys", "font.size": 9})
    chart, axes = pyplot.subplots(figsize=(10, 1.2 + 0.26 * len(figures)), layout="constrained")
    for place, figure in enumerate(figures):
        ratio = figure.ratio or 1
        colour = COLOURS["target met" if figure.met else "target missed"]
        axes.barh(place, ratio - 1, left=1, height=0.65, color=colour)
        axes.plot(figure.at_least, place, "k|", markersize=13)
        label = f"  {ratio:.1f}x" if figure.ratio else f"  {figure.note}"
        axes.text(max(ratio, figure.at_least or 1), place, label, va="center")
    labels = [f"{figure.name}: {figure.peer}".replace("`", "") for figure in figures]
    axes.set_yticks(range(len(figures)), labels)
    axes.set(xscale="log", ylim=(len(figures), -1), xlabel="times faster than the peer")
    axes.set_xlim(min(0.9, axes.get_xlim()[0]), 1.5 * axes.get_xlim()[1])
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right", "left"]].set_visible(False)
    handles = [Patch(color=colour, label=label) for label, colour in COLOURS.items()]
    target = Line2D([], [], color="black", marker="|", linestyle="", markersize=13, label="target")
    chart.legend(handles=[*handles, target], loc="outside upper right", ncols=3, frameon=False)
    chart.savefig(path, metadata={"Date": None})


def main() -> None:
    results = Results()
    if not results.jobs:
        sys.exit('There are no results: run "make bench" first.')
    sections: dict[str, list[Figure]] = {}
    for name, job in JOBS.items():
        if name in results.jobs:
            sections.setdefault(job.section, []).extend(results.jobs[name])

    path = (FOLDER if SMOKE else Path("docs")) / "performance.md"
    page = path.read_text(encoding="utf-8") if path.exists() else "# Performance\n"
    if START not in page:
        page += f"\n{START}\n{END}\n"
    report = f"{START}\n{markdown(results.machine, sections)}\n{END}"
    path.write_text(re.sub(f"(?s){START}.*{END}", lambda _: report, page), encoding="utf-8")
    draw(sections.get("Training", []) + sections.get("Serving", []), path.with_name(CHART))
    print(f"Wrote {path} and {path.with_name(CHART)}")


if __name__ == "__main__":
    main()
