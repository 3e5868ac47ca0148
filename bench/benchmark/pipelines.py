"""The pipelines, rewritten for speed over operations that each peer provides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

# An `OpenCV`, whose images are arrays, or a `Halide`, whose images are functions.
Peer = Any
Image = Any
Frames = Sequence[Image]
# The output and its two measures.
Outputs = tuple[Image, Any, Any]


class Line(NamedTuple):
    """The offsets i * (dx, dy), for i from first to last."""

    dx: int
    dy: int
    first: int
    last: int


# A structuring element: the sum of its lines.
Element = tuple[Line, ...]


def line(dx: int, dy: int, first: int, last: int) -> Element:
    return (Line(dx, dy, first, last),)


def square(r: int) -> Element:
    return line(0, 1, -r, r) + line(1, 0, -r, r)


def opening(p: Peer, a: Image, element: Element) -> Image:
    return p.dilate(p.erode(a, element), element)


def closing(p: Peer, a: Image, element: Element) -> Image:
    return p.erode(p.dilate(a, element), element)


def edges(p: Peer, a: Image, r: int) -> Image:
    return p.subsat(p.dilate(a, square(r)), p.erode(a, square(r)))


def gradient(p: Peer, f: Frames) -> Outputs:
    least, volume = p.least(f[0]), p.vol(f[0])
    high = p.dilate(f[0], square(10))
    return p.addsat(p.subsat(high, p.erode(f[0], square(10))), high), least, volume


def plate(p: Peer, f: Frames) -> Outputs:
    dark = opening(p, f[0], line(1, 0, -15, 15))
    light = closing(p, f[0], line(1, 0, -8, 8))
    mask = p.both(p.between(dark, 1, 50), p.between(light, 150, 255))
    mask = p.erode(opening(p, mask, line(0, 1, -4, 4)), line(1, 0, -4, 4))
    return p.where(p.dilate(mask, line(0, 1, -3, 3) + line(1, 0, -7, 7)), f[0]), 0, 0


def motion(p: Peer, f: Frames) -> Outputs:
    a, b, c = (edges(p, frame, 1) for frame in f)
    moved = (opening(p, p.absdiff(*pair), square(1)) for pair in [(a, b), (b, c)])
    out = p.between(p.inf(*moved), 15, 255)
    return out, p.vol(out), 0


def toggle(p: Peer, f: Frames) -> Outputs:
    high, low = p.dilate(f[0], square(3)), p.erode(f[0], square(3))
    nearer_low = p.subsat(p.subsat(high, f[0]), p.subsat(f[0], low))
    out = p.pick(p.between(nearer_low, 1, 255), low, high)
    return out, p.vol(out), 0


def deblock(p: Peer, f: Frames) -> Outputs:
    level = edges(p, f[0], 1)
    least, most = p.extremes(level)
    flatness, blur, out = p.flatness(level, least, most), f[0], f[0]
    for k in range(1, 8):
        blur = p.box(blur)
        out = p.pick(p.between(flatness, k, k), blur, out)
    return out, least, most


def watch(p: Peer, f: Frames) -> Outputs:
    change = p.absdiff(f[2], p.blend(f[0], f[1]))
    peak = p.extremes(change)[1]
    cut = p.choose(peak > 40, peak * 10 // 100, 128)
    mask = opening(p, p.between(change, cut, 255), square(2))
    return p.where(p.invert(edges(p, mask, 4)), f[2]), peak, 0


def spots(p: Peer, f: Frames) -> Outputs:
    lines = (line(dx, dy, -5, 5) for dx, dy in [(1, 0), (0, 1), (1, -1)])
    kept = reduce(p.sup, (opening(p, f[0], element) for element in lines))
    kept, volume = p.reconstruct(kept, f[0])
    return p.between(p.subsat(f[0], kept), 20, 255), volume, 0


def zones(p: Peer, f: Frames) -> Outputs:
    def close_along(dx: int, dy: int) -> Image:
        return p.erode(p.dilate(f[0], line(dx, dy, 0, 100)), line(dx, dy, -100, 0))

    closed = p.inf(close_along(1, 0), close_along(0, -1))
    rise = p.subsat(closed, f[0])
    parts = [(rise, 105, 255, 40), (rise, 60, 104, 100), (closed, 100, 150, 170)]
    greys = (p.cap(p.between(a, low, high), grey) for a, low, high, grey in parts)
    return reduce(p.sup, greys), 0, 0


def solder(p: Peer, f: Frames) -> Outputs:
    excess = p.subsat(f[1], p.dilate(f[0], square(2)))
    missing = p.subsat(p.erode(f[0], square(2)), f[1])
    flaws = opening(p, p.between(p.sup(excess, missing), 30, 255), square(1))
    volume = p.vol(flaws)
    return p.sup(f[1], p.dilate(flaws, square(4))), volume, 0


def stars(p: Peer, f: Frames) -> Outputs:
    smooth = p.box(f[0])
    signal = p.subsat(smooth, opening(p, smooth, square(6)))
    brightest = p.extremes(signal)[1]
    peaks = p.between(p.subsat(p.dilate(signal, square(2)), signal), 0, 0)
    peaks = p.both(peaks, p.between(signal, brightest // 4, 255))
    return p.where(p.dilate(peaks, square(3)), f[0]), brightest, 0


@dataclass(frozen=True)
class Pipeline:
    run: Callable[[Peer, Frames], Outputs]
    bits: int
    frames_read: int = 1
    # Halide has no loop that runs until nothing changes.
    converges: bool = False

    @property
    def name(self) -> str:
        return self.run.__name__


# Those of bench/workloads.
EIGHT = [
    Pipeline(gradient, 8),
    Pipeline(plate, 16),
    Pipeline(motion, 8, frames_read=3),
    Pipeline(toggle, 8),
    Pipeline(deblock, 16),
    Pipeline(watch, 16, frames_read=3),
    Pipeline(spots, 8, converges=True),
    Pipeline(zones, 8),
]
# Those of bench/further.
FURTHER = [Pipeline(solder, 8, frames_read=2), Pipeline(stars, 16)]
