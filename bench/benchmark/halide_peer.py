"""The pipelines' operations in Halide, and three general schedules for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from math import gcd
from operator import add
from typing import Any

import halide

from .frames import Size
from .pipelines import Element

# Its operators mix freely with numbers, which its type stubs do not all allow.
hl: Any = halide
Func = Any
Expr = Any
# How to combine two values, and the value to start from.
Fold = tuple[Callable[[Expr, Expr], Expr], Expr]

x, y = hl.Var("x"), hl.Var("y")
LANES = 64
TILE = Size(480, 120)


@dataclass
class Measure:
    """A fold of `image` down its columns, a band of rows at a time, and then across."""

    image: Func
    stages: list[Func]
    band: Func
    rows: Any
    total: Func
    rest: Any


class Halide:
    """Separable morphology by repeated tripling, for one frame size."""

    def __init__(self, size: Size) -> None:
        self.size = size
        self.bounds = [(0, size.width), (0, size.height)]
        # What is worth a buffer, since the last measure.
        self.stages: list[Func] = []
        self.measures: list[Measure] = []
        # The stages of each operation that has any, with its result last.
        self.operations: list[list[Func]] = []

    def func(self, value: Expr, stage: bool = False) -> Func:
        f = hl.Func()
        f[x, y] = value
        if stage:
            self.stages.append(f)
            self.operations[-1].append(f)
        return f

    def padded(self, a: Func, value: Expr) -> Func:
        self.operations.append([])
        outside = hl.cast(a.type(), value)
        padded = hl.BoundaryConditions.constant_exterior(a, outside, self.bounds)
        return self.func(padded[x, y], stage=True)

    def morph(self, best: Any, pad: Expr, a: Func, element: Element) -> Func:
        a = self.padded(a, pad)
        for dx, dy, first, last in element:
            span, length = 1, last - first + 1
            while span < length:
                grown = min(3 * span, length)
                shift = first if grown == length else 0
                taps = sorted({0, min(span, grown - span), grown - span})
                values = [a[x + dx * (t + shift), y + dy * (t + shift)] for t in taps]
                a = self.func(reduce(best, values), stage=True)
                span = grown
        return a

    def erode(self, a: Func, element: Element) -> Func:
        return self.morph(hl.min, a.type().max(), a, element)

    def dilate(self, a: Func, element: Element) -> Func:
        return self.morph(hl.max, a.type().min(), a, element)

    def addsat(self, a: Func, b: Func) -> Func:
        return self.func(hl.saturating_cast(hl.UInt(8), hl.u16(a[x, y]) + b[x, y]))

    def subsat(self, a: Func, b: Func) -> Func:
        return self.func(hl.max(a[x, y], b[x, y]) - b[x, y])

    def absdiff(self, a: Func, b: Func) -> Func:
        return self.func(hl.cast(a.type(), hl.absd(a[x, y], b[x, y])))

    def inf(self, a: Func, b: Func) -> Func:
        return self.func(hl.min(a[x, y], b[x, y]))

    def sup(self, a: Func, b: Func) -> Func:
        return self.func(hl.max(a[x, y], b[x, y]))

    def both(self, a: Func, b: Func) -> Func:
        return self.func(a[x, y] & b[x, y])

    def invert(self, a: Func) -> Func:
        return self.func(~a[x, y])

    def cap(self, a: Func, most: int) -> Func:
        return self.func(hl.min(a[x, y], hl.u8(most)))

    def between(self, a: Func, low: Expr, high: Expr) -> Func:
        inside = (a[x, y] >= hl.cast(a.type(), low)) & (a[x, y] <= hl.cast(a.type(), high))
        return self.func(hl.select(inside, hl.u8(255), hl.u8(0)))

    def where(self, mask: Func, a: Func) -> Func:
        return self.func(hl.select(mask[x, y] != 0, a[x, y], 0))

    def pick(self, mask: Func, a: Func, b: Func) -> Func:
        return self.func(hl.select(mask[x, y] != 0, a[x, y], b[x, y]))

    def blend(self, a: Func, b: Func) -> Func:
        return self.func((a[x, y] * 7 + b[x, y] * 3) / 10)

    def choose(self, test: Expr, a: Expr, b: Expr) -> Expr:
        return hl.select(test, a, b)

    def least(self, a: Func) -> Expr:
        return self.measure(a, [(hl.min, a.type().max())])[0]

    def vol(self, a: Func) -> Expr:
        return self.measure(a, [(add, hl.i32(0))])[0]

    def extremes(self, a: Func) -> list[Expr]:
        return self.measure(a, [(hl.min, a.type().max()), (hl.max, a.type().min())])

    def flatness(self, level: Func, least: Expr, most: Expr) -> Func:
        self.operations.append([])
        gain = hl.i16(hl.select(most > least, 32767 / (most - least), 1))
        scaled = (level[x, y] - hl.i16(least)) * gain / 128
        log2 = sum(hl.i16(scaled >= 1 << bit) for bit in range(1, 8))
        return self.func(hl.u8(7 - log2), stage=True)

    def box(self, a: Func) -> Func:
        a = self.padded(a, 0)
        total = sum((a[x + i, y + j] for i in (-1, 0, 1) for j in (-1, 0, 1)), hl.i16(0))
        side = (x <= 0) | (x >= self.size.width - 1)
        top = (y <= 0) | (y >= self.size.height - 1)
        mean = hl.select(side & top, total / 4, side | top, total / 6, hl.likely(total / 9))
        return self.func(mean, stage=True)

    def measure(self, a: Func, folds: Sequence[Fold]) -> list[Expr]:
        def parts(value: Any) -> list[Expr]:
            return [value[i] for i in range(len(folds))] if folds[1:] else [hl.Expr(value)]

        def folded(so_far: Any, more: Sequence[Expr]) -> tuple[Expr, ...]:
            return tuple(fold(p, q) for (fold, _), p, q in zip(folds, parts(so_far), more))

        width, height = self.size
        tall = next(n for n in (60, 8, 1) if height % n == 0)
        rows, rest = hl.RDom([(0, tall)]), hl.RDom([(0, width), (0, height // tall)])
        band, total = hl.Func(), hl.Func()
        band[x, y] = total[()] = tuple(start for _, start in folds)
        band[x, y] = folded(band[x, y], [a[x, y * tall + rows.x]] * len(folds))
        total[()] = folded(total[()], parts(band[rest.x, rest.y]))
        self.measures.append(Measure(a, self.stages, band, rows, total, rest))
        self.stages = []
        return [hl.i32(part) for part in parts(total[()])]

    def fuse(self, root: Func, stages: Sequence[Func], tiled: bool) -> None:
        """In tiles, or else as sliding windows."""
        outer, inner, column = hl.Var(), hl.Var(), hl.Var()
        root.compute_root()
        if tiled:
            root.tile(x, y, column, outer, x, inner, *map(min, self.size, TILE))
        root.vectorize(x, LANES)
        for f in stages:
            if f.name() == root.name():
                continue
            if tiled:
                f.compute_at(root, column)
            else:
                f.store_root().compute_at(root, y)
            f.vectorize(x, LANES)

    def schedule(self, inputs: Sequence[Func], out: Func, how: str) -> None:
        """`sliding` and `tiles` fuse all between two measures; `passes`, each operation alone."""
        groups = [(m.image, m.stages) for m in self.measures] + [(out, self.stages)]
        if how == "passes":
            groups = [(s[-1], s) for s in self.operations] + [(root, []) for root, _ in groups]
        stored = {f.name() for f in inputs}
        for root, stages in groups:
            if root.name() not in stored:
                self.fuse(root, stages, how == "tiles")
                stored.add(root.name())
        # A fold may not take a pixel twice, so its vectors must divide the row.
        lanes = gcd(self.size.width, LANES)
        for m in self.measures:
            m.band.compute_root().vectorize(x, lanes)
            m.band.update().reorder(x, m.rows.x, y).vectorize(x, lanes)
            m.total.compute_root().update().atomic().vectorize(m.rest.x, min(lanes, LANES // 2))
