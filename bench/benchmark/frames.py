"""The frames that harness.c makes, as arrays."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from .places import PHOTO

Array = Any
CACHE_LINE = 64


class Size(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}×{self.height}"


SIZES = FULL_HD, VGA, WIDE_VGA = Size(1920, 1080), Size(640, 480), Size(752, 480)


def aligned(shape: tuple[int, int], dtype: Any) -> Array:
    """An uninitialised frame that starts on a cache line."""
    length = shape[0] * shape[1] * np.dtype(dtype).itemsize
    block = np.empty(length + CACHE_LINE, np.uint8)
    start = -block.ctypes.data % CACHE_LINE
    return block[start : start + length].view(dtype).reshape(shape)


def inputs(size: Size, bits: int) -> list[Array]:
    """The photo, mirrored to size, panning 5 right and 2 down a frame."""
    photo: Array = cv2.imread(str(PHOTO), cv2.IMREAD_UNCHANGED)
    field = np.pad(photo, ((0, size.height), (0, size.width)), mode="symmetric")
    dtype = np.uint8 if bits == 8 else np.int16
    frames = [aligned((size.height, size.width), dtype) for _ in range(3)]
    for i, frame in enumerate(frames):
        frame[:] = field[2 * i :, 5 * i :][: size.height, : size.width]
    return frames
