"""Markdown tables, and their places in docs/performance.md."""

import re
from collections.abc import Callable, Iterable, Sequence
from math import floor, log10
from statistics import geometric_mean

from .places import DOCS

PAGE = DOCS / "performance.md"


def number(value: float | None) -> str:
    """Three significant digits, or more before the point."""
    if value is None:
        return "–"
    return f"{value:.{max(0, 2 - floor(log10(abs(value) or 1)))}f}"


def ratio(value: float | None) -> str:
    return "–" if value is None else f"{value:.{1 if value >= 10 else 2}f}×"


def threads_text(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, ["---"] + ["--:"] * (len(heading) - 1), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def mean_and_minimum(columns: Sequence[Sequence[float]], blanks: int = 0) -> list[list[str]]:
    """Two closing rows, for columns of ratios that follow `blanks` other columns."""
    folds: dict[str, Callable[[Sequence[float]], float]] = {
        "geometric mean": geometric_mean,
        "minimum": min,
    }
    return [
        [f"**{name}**", *[""] * blanks, *(f"**{ratio(fold(c))}**" if c else "–" for c in columns)]
        for name, fold in folds.items()
    ]


def write(blocks: dict[str, str]) -> None:
    """Puts each block between `<!-- NAME -->` and `<!-- /NAME -->`."""
    text = PAGE.read_text()
    for name, block in blocks.items():
        place = re.search(f"<!-- {name} -->(.*)<!-- /{name} -->", text, re.DOTALL)
        if not place:
            raise SystemExit(f"{PAGE} has no markers for `{name}`")
        text = f"{text[: place.start(1)]}\n\n{block}\n\n{text[place.end(1) :]}"
    PAGE.write_text(text)
