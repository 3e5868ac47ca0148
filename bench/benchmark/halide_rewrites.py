"""Four of the OpenCV workloads in Halide, exact to the bit, for 1920×1080 and one thread.

Each is the fastest of a dozen or more versions that were timed with AVX2. They differed in the order
and the types of their arithmetic, in what was inlined, in vector width, and in sliding by rows or by
strips. Sizes and thresholds are constants here, though the programs read them at run time.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from importlib.metadata import version
from operator import add
from pathlib import Path

import numpy as np

from .frames import FULL_HD, Size
from .halide_library import compile_object, fix_shape
from .halide_peer import Expr, Func, hl, x, y
from .programs import BUILT, digest

WIDTH, HEIGHT = FULL_HD
u8, u16, i16, i32, f32 = hl.u8, hl.u16, hl.i16, hl.i32, hl.f32
# The output, the image that is kept for the next frame, and the measure.
Outputs = tuple[Func, Func | None, Expr]


def func(value: Expr) -> Func:
    f = hl.Func()
    f[x, y] = value
    return f


def total(terms: Iterable[Expr]) -> Expr:
    return reduce(add, terms)


def clamped(row: Expr) -> Expr:
    return hl.clamp(row, 0, HEIGHT - 1)


def mirrored(row: Expr) -> Expr:
    return clamped(hl.min(hl.max(row, -row), 2 * HEIGHT - 2 - row))


def inside(value: Expr, outside: int) -> Expr:
    """Clamping the rows of a stage instead would stop it from sliding."""
    return hl.select((y >= 0) & (y < HEIGHT), value, u8(outside))


class Stages:
    """Line buffers that slide down the frame, a row at a time."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        self.frame, self.previous = (hl.ImageParam(hl.UInt(8), 2) for _ in range(2))
        self.waiting: list[Func] = []

    def stage(self, value: Expr) -> Func:
        self.waiting.append(func(value).vectorize(x, self.lanes))
        return self.waiting[-1]

    def padded(self, value: Expr, margin: int, rows: int, mirror: bool = False) -> Func:
        """Copies the margins once the row is made, which is far faster than Halide's boundary
        conditions. `rows` of it are kept."""
        row, f, r = func(value), hl.Func(), hl.RDom([(0, WIDTH)])
        f[x, y] = tuple(map(hl.undef, row.types()))
        f[r.x, y] = row[r.x, y]
        f.align_bounds(x, 32).fold_storage(y, rows)
        f.update().allow_race_conditions().vectorize(r.x, self.lanes)
        for i in range(1, margin + 1):
            f[-i, y] = f[i * mirror, y]
            f[WIDTH - 1 + i, y] = f[WIDTH - 1 - i * mirror, y]
        for i in range(1, f.num_update_definitions()):
            f.update(i).unscheduled()
        self.waiting.append(f)
        return f

    def store(self, value: Expr) -> Func:
        """A whole frame, with the stages so far sliding under it."""
        f = func(value).compute_root().vectorize(x, self.lanes)
        for stage in self.waiting:
            stage.store_root().compute_at(f, y).align_storage(x, 32)
        self.waiting = []
        return f.bound(x, 0, WIDTH).bound(y, 0, HEIGHT)

    def grey(self, row: Expr) -> Expr:
        """OpenCV's 15-bit weights in two bytes each, so that every sum fits 16 bits."""
        blue, green, red = (self.frame[3 * x + i, row] for i in range(3))

        def pair(first: int, second: int) -> Expr:
            return hl.saturating_cast(hl.Int(16), i32(blue) * first + i32(green) * second)

        low = pair(-105, 35) + i16(red) * 70
        return u8((u16(pair(15, 75)) + u16(red) * 38 + 64 + u16(low >> 8)) >> 7)


def volume(image: Func) -> Expr:
    f, r = hl.Func(), hl.RDom([(0, WIDTH), (0, HEIGHT)])
    f[()] = i32(0)
    f[()] += i32(image[r.x, r.y])
    f.compute_root().update().atomic().vectorize(r.x, 128)
    return f[()]


def focus(s: Stages) -> Outputs:
    grey = s.padded(s.grey(mirrored(y)), 2, 4, mirror=True)
    down = s.stage(u16(grey[x, y - 1]) + u16(grey[x, y]) * 2 + grey[x, y + 1])
    b = s.stage(i16((down[x - 1, y] + down[x, y] * 2 + down[x + 1, y] + 8) >> 4))
    falling, rising = b[x + 1, y + 1] - b[x - 1, y - 1], b[x + 1, y - 1] - b[x - 1, y + 1]
    dx = falling + rising + (b[x + 1, y] - b[x - 1, y]) * 2
    dy = falling - rising + (b[x, y + 1] - b[x, y - 1]) * 2
    p, q = (hl.saturating_cast(hl.UInt(8), i16(hl.abs(slope))) for slope in (dx, dy))
    half_up = u8((u16(p) + q + 1) >> 1)
    half_even = half_up - ((p ^ q) & half_up & 1)
    out = s.store(hl.select(half_even > 20, half_even, 0))
    return out, None, volume(out)


def intruder(s: Stages) -> Outputs:
    taps = [2, 7, 17, 31, 45, 52, 45, 31, 17, 7, 2]
    grey = s.padded(s.grey(mirrored(y)), 6, 16, mirror=True)
    sides = ((u16(grey[x, y - i]) + grey[x, y + i]) * taps[5 + i] for i in range(1, 6))
    down = s.stage(i16((u16(grey[x, y]) * taps[5] + total(sides)) ^ 32768))
    # Even and odd pixels apart, so that pairs of neighbours go straight into a dot product.
    across, odd, r = hl.Func(), hl.Var(), hl.RDom([(0, 12)])
    weights = hl.Buffer(np.array([*taps, 0], np.int16))
    across[x, y, odd] = i32(32768 * 257)
    across[x, y, odd] += i32(down[2 * x + odd + r.x - 5, y]) * i32(weights[r.x])
    kept = s.store(u8(across[x / 2, y, x % 2] >> 16))
    pair, half = hl.RVar("pair"), hl.RVar("half")
    across.compute_at(kept, x).vectorize(x, s.lanes // 2).unroll(odd)
    dot = across.update().split(r.x, pair, half, 2).reorder(half, x, pair, odd)
    dot.atomic().vectorize(half).vectorize(x, s.lanes // 2).unroll(pair).unroll(odd)

    change = s.stage(hl.absd(kept[x, clamped(y)], s.previous[x, clamped(y)]))
    tall = s.padded(hl.max(*(change[x, y + i] for i in range(-2, 3))), 2, 1)
    most = hl.max(*(tall[x + i, y] for i in range(-2, 3)))
    out = s.store(hl.select(most > 25, u8(255), u8(0)))
    return out, kept, volume(out) / 255


def marker(s: Stages) -> Outputs:
    def binomial(at: Callable[[int], Expr]) -> Expr:
        return at(-2) + at(2) + (at(-1) + at(1)) * 4 + at(0) * 6

    def scaled(value: Expr, numerator: int, divisor: Expr) -> Expr:
        """OpenCV's tables of reciprocals, as divisions. Halide does not vectorise look-ups."""
        product = f32(value) * hl.round(f32(numerator << 12) / f32(hl.max(divisor, 1)))
        return hl.saturating_cast(hl.Int(16), i32(product + 2048) >> 12)

    planes = s.padded(tuple(s.frame[3 * x + c, mirrored(y)] for c in range(3)), 2, 8, mirror=True)

    def down_column(c: int) -> Expr:
        return binomial(lambda i: u16(planes[x, y + i][c]))

    down = s.stage(tuple(map(down_column, range(3))))

    def blurred(c: int) -> Expr:
        return i16((binomial(lambda i: down[x + i, y][c]) + 128) >> 8)

    b, g, r = map(blurred, range(3))
    value = hl.max(b, g, r)
    spread = value - hl.min(b, g, r)
    turn = hl.select(value == r, g - b, value == g, b - r + 2 * spread, r - g + 4 * spread)
    hue = scaled(turn, 30, spread)
    hue = hl.select(hue < 0, hue + 180, hue)
    red = ((hue <= 6) | (hue >= 174)) & (scaled(spread, 255, value) >= 170) & (value >= 70)
    mask = hl.select(red, u8(255), u8(0))
    for best, outside in [(hl.min, 255), (hl.max, 0), (hl.max, 0), (hl.min, 255)]:
        f = s.stage(inside(mask, outside))
        tall = s.padded(best(f[x, y - 1], f[x, y], f[x, y + 1]), 2, 1)
        mask = best(*(tall[x + i, y] for i in range(-2, 3)), f[x, y - 2], f[x, y + 2])
    out = s.store(mask)
    return out, None, volume(out) / 255


def page(s: Stages) -> Outputs:
    def middle(a: Expr, b: Expr, c: Expr) -> Expr:
        return hl.max(hl.min(a, b), hl.min(hl.max(a, b), c))

    def square(best: Expr, f: Func) -> Expr:
        return best(f[x - 1, y - 1], f[x - 1, y], f[x, y - 1], f[x, y])

    # Any three rows outside the frame are those that the edge row's median has, so that repeats.
    below = HEIGHT - 1 - i32((y - HEIGHT) % 3 == 1)
    grey = s.padded(s.grey(clamped(hl.select(y < 0, i32(y % 3 == 1), y >= HEIGHT, below, y))), 1, 4)
    columns = [[grey[x + i, y + j] for j in (-1, 0, 1)] for i in (-1, 0, 1)]
    low, mid, high = ([rank(*it) for it in columns] for rank in (hl.min, middle, hl.max))
    median = s.padded(middle(hl.max(*low), middle(*mid), hl.min(*high)), 8, 16)
    three = s.stage(u16(median[x - 1, y]) + median[x, y] + median[x + 1, y])
    fifteen = s.stage(total(three[x + i, y] for i in range(-6, 7, 3)))
    band = s.stage(total(fifteen[x, y + i] for i in (-1, 0, 1)))
    box = total(band[x, y + i] for i in range(-6, 7, 3))
    is_ink = box >= u16(median[x, y]) * 225 + (8 * 225 - 112)
    paper = s.padded(inside(hl.select(is_ink, u8(0), u8(255)), 0), 1, 2)
    grown = s.padded(inside(square(hl.max, paper), 255), 1, 2)
    return s.store(square(hl.min, grown)), None, i32(0)


# Each with its vector width.
REWRITES = {
    "focus": (focus, 64),
    "intruder": (intruder, 64),
    "marker": (marker, 32),
    "page": (page, 32),
}


@dataclass(frozen=True)
class Rewrite:
    """An object for programs/halide.cpp to call."""

    name: str

    @property
    def path(self) -> Path:
        made_from = Path(__file__), version("halide"), str(hl.get_host_target())
        return BUILT / f"halide-{self.name}-{digest(*made_from)}.o"

    def build(self) -> None:
        define, lanes = REWRITES[self.name]
        stages = Stages(lanes)
        out, kept, value = define(stages)
        fix_shape(stages.frame, Size(3 * WIDTH, HEIGHT))
        for image in [
            out.output_buffer(),
            *([kept.output_buffer(), stages.previous] if kept else []),
        ]:
            fix_shape(image, FULL_HD)
        measure = hl.Func()
        measure[()] = value
        compile_object(
            [out, kept or func(u8(0)), measure], [stages.frame, stages.previous], self.path
        )
