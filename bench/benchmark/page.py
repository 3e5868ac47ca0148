"""Markdown tables, and their places in the pages of docs/."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import floor, log10
from statistics import geometric_mean

from .places import DOCS


class Ratio(float):
    """A figure that is printed with a times sign, and that a table sums up."""


# Cells by their headings. A plain number gets three digits.
Row = Mapping[str, float | str | None]
FOLDS: dict[str, Callable[[Sequence[float]], float]] = {
    "geometric mean": geometric_mean,
    "worst": min,
}


def ratio(value: float) -> str:
    return f"{value:.{1 if value >= 10 else 2}f}×"


def cell(value: float | str | None) -> str:
    if value is None or isinstance(value, str):
        return value or "–"
    if isinstance(value, Ratio):
        return ratio(value)
    return f"{value:.{max(0, 2 - floor(log10(abs(value) or 1)))}f}"


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, ["---"] + ["--:"] * (len(heading) - 1), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def plain_table(corner: str, rows: Mapping[str, Row]) -> str:
    return grouped_table(corner, [rows], folds={})


def grouped_table(
    corner: str,
    groups: Sequence[Mapping[str, Row]],
    folds: Mapping[str, Callable[[Sequence[float]], float]] = FOLDS,
) -> str:
    """Each group of rows is closed by the folds of its ratios."""
    heading = list(dict.fromkeys(it for group in groups for row in group.values() for it in row))
    lines = []
    for group in filter(None, groups):
        lines += [[name, *(cell(row.get(it)) for it in heading)] for name, row in group.items()]
        columns = [[row.get(it) for row in group.values()] for it in heading]
        ratios = [[it for it in column if isinstance(it, Ratio)] for column in columns]
        for name, fold in folds.items():
            lines.append(
                [f"**{name}**", *(f"**{ratio(fold(it))}**" if it else "" for it in ratios)]
            )
    return table([corner, *heading], lines)


def write(name: str, block: str) -> None:
    """Puts it between `<!-- NAME -->` and `<!-- /NAME -->`, on the page that has them."""
    for page in DOCS.glob("*.md"):
        text = page.read_text()
        if place := re.search(f"<!-- {name} -->(.*)<!-- /{name} -->", text, re.DOTALL):
            page.write_text(f"{text[: place.start(1)]}\n\n{block}\n\n{text[place.end(1) :]}")
            return
    raise SystemExit(f"no page in {DOCS} has markers for `{name}`")
