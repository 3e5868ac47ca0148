"""The pipelines' operations in OpenCV."""

import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import cv2
import numpy as np

from .frames import Array, Size, aligned
from .pipelines import Element, Line, square

# A kernel and its anchor.
Kernel = tuple[Array, tuple[int, int]]
LONG_LINE = 15
STEPS_PER_CONVERGENCE_TEST = 4


def kernel_of(element: Sequence[tuple[Line, Sequence[int]]]) -> Kernel:
    """The sum of lines, each cut down to the given steps along it."""
    points: Array = np.zeros((1, 2), int)
    for line, steps in element:
        offsets = np.outer(steps, (line.dx, line.dy))
        points = (points[:, None] + offsets).reshape(-1, 2)
    corner = points.min(0)
    kernel = np.zeros((points.max(0) - corner + 1)[::-1], np.uint8)
    kernel[tuple((points - corner).T[::-1])] = 1
    return kernel, (-int(corner[0]), -int(corner[1]))


def factors(line: Line) -> tuple[list[int], list[int]]:
    """A short run and a comb whose sum is `line`. Each point is reached by two steps in one
    direction, so the sum holds at the borders too."""
    pitch = round(max(-line.first, line.last) ** 0.5)
    low, high = max(line.first, 1 - pitch), min(line.last, pitch - 1)
    start, end = line.first - low, line.last - high
    comb = {start, end, 0, *range(0, end, pitch), *range(0, start, -pitch)}
    return list(range(low, high + 1)), sorted(comb)


@cache
def kernels(element: Element, factored: bool) -> list[Kernel]:
    """What to apply in turn. OpenCV's cost grows with the points of a line."""
    whole: list[tuple[Line, Sequence[int]]] = []
    combs = []
    for line in element:
        steps = list(range(line.first, line.last + 1))
        if factored and len(steps) >= LONG_LINE:
            steps, comb = factors(line)
            combs.append(kernel_of([(line, comb)]))
        whole.append((line, steps))
    return [kernel_of(whole), *combs]


class OpenCV:
    """Few calls, 8-bit masks, and buffers reused so that no frame allocates."""

    def __init__(self, size: Size, factored: bool = False) -> None:
        self.shape = size.height, size.width
        self.factored = factored
        self.buffers: dict[Any, list[Array]] = {}

    def free(self, dtype: Any) -> Array:
        """A buffer that nothing refers to any more."""
        buffers = self.buffers.setdefault(np.dtype(dtype), [])
        for i in range(len(buffers)):
            if sys.getrefcount(buffers[i]) == 2:
                return buffers[i]
        buffers.append(aligned(self.shape, dtype))
        return buffers[-1]

    def morph(self, call: Any, a: Array, element: Element) -> Array:
        for kernel, anchor in kernels(element, self.factored):
            a = call(a, kernel, dst=self.free(a.dtype), anchor=anchor)
        return a

    def erode(self, a: Array, element: Element) -> Array:
        return self.morph(cv2.erode, a, element)

    def dilate(self, a: Array, element: Element) -> Array:
        return self.morph(cv2.dilate, a, element)

    def addsat(self, a: Array, b: Array) -> Array:
        return cv2.add(a, b, dst=self.free(a.dtype))

    def subsat(self, a: Array, b: Array) -> Array:
        return cv2.subtract(a, b, dst=self.free(a.dtype))

    def absdiff(self, a: Array, b: Array) -> Array:
        return cv2.absdiff(a, b, dst=self.free(a.dtype))

    def inf(self, a: Array, b: Array) -> Array:
        return cv2.min(a, b, dst=self.free(a.dtype))

    def sup(self, a: Array, b: Array) -> Array:
        return cv2.max(a, b, dst=self.free(a.dtype))

    def both(self, a: Array, b: Array) -> Array:
        return cv2.bitwise_and(a, b, dst=self.free(a.dtype))

    def invert(self, a: Array) -> Array:
        return cv2.bitwise_not(a, dst=self.free(a.dtype))

    def cap(self, a: Array, most: int) -> Array:
        return cv2.threshold(a, most, 0, cv2.THRESH_TRUNC, dst=self.free(a.dtype))[1]

    def between(self, a: Array, low: Any, high: Any) -> Array:
        out = self.free(np.uint8)
        if a.dtype == np.uint8 and high == 255:
            return cv2.threshold(a, low - 1, 255, cv2.THRESH_BINARY, dst=out)[1]
        return cv2.inRange(a, low, high, dst=out)

    def extremes(self, a: Array) -> tuple[int, int]:
        least, most, _, _ = cv2.minMaxLoc(a)
        return int(least), int(most)

    def least(self, a: Array) -> int:
        return self.extremes(a)[0]

    def vol(self, a: Array) -> int:
        return int(cv2.sumElems(a)[0])

    def choose(self, test: bool, a: int, b: int) -> int:
        return a if test else b

    def blend(self, a: Array, b: Array) -> Array:
        return cv2.addWeighted(a, 0.7, b, 0.3, -0.45, dst=self.free(a.dtype))

    def where(self, mask: Array, a: Array) -> Array:
        """For 16-bit `a`: 255, taken as signed, widens to all ones."""
        return np.bitwise_and(a, mask.view(np.int8), out=self.free(a.dtype))

    def pick(self, mask: Array, a: Array, b: Array) -> Array:
        out = self.free(a.dtype)
        np.copyto(out, b)
        return cv2.copyTo(a, mask, out)

    def flatness(self, level: Array, least: int, most: int) -> Array:
        gain = 32767 // (most - least) if most > least else 1
        scaled = (np.arange(256) - least).clip(0) * gain // 128
        table = (7 - np.log2(scaled.clip(1)).astype(int)).astype(np.uint8)
        narrow = cv2.convertScaleAbs(level, dst=self.free(np.uint8))
        return cv2.LUT(narrow, table, dst=self.free(np.uint8))

    def box(self, a: Array) -> Array:
        """Four additions of shifted views are faster than `boxFilter`."""
        down, total = self.free(a.dtype), self.free(a.dtype)
        down[0], down[-1] = a[1], a[-2]
        cv2.add(a[:-2], a[2:], dst=down[1:-1])
        cv2.add(down, a, dst=down)
        total[:, 0], total[:, -1] = down[:, 1], down[:, -2]
        cv2.add(down[:, :-2], down[:, 2:], dst=total[:, 1:-1])
        cv2.add(total, down, dst=total)
        out = np.floor_divide(total, 9, out=self.free(a.dtype))
        out[[0, -1]], out[:, [0, -1]] = total[[0, -1]] // 6, total[:, [0, -1]] // 6
        corners = np.ix_([0, -1], [0, -1])
        out[corners] = total[corners] // 4
        return out

    def reconstruct(self, marker: Array, mask: Array) -> tuple[Array, int]:
        before, after, neighbours = -1, self.vol(marker), square(1)
        while before != after:
            for _ in range(STEPS_PER_CONVERGENCE_TEST):
                marker = self.dilate(marker, neighbours)
                cv2.min(marker, mask, dst=marker)
            before, after = after, self.vol(marker)
        return marker, after
