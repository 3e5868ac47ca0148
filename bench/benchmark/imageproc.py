"""Rust that calls `image` and `imageproc`, marked and as written."""

import os
import subprocess

from .frames import Size
from .packages import Binary
from .page import Ratio, Row, grouped_table
from .part import Options, Part
from .places import COLOUR_PHOTO
from .timing import QUICK, check

SIZES = Size(1280, 720), Size(64, 64)
BINARIES = [Binary("imageproc", "imageproc-workloads", target) for target in ("none", "cpu")]


def milliseconds(binary: Binary, size: Size) -> dict[str, float]:
    """The median of each pipeline, whose results are checked."""
    frames = 3 if binary.target == "none" and size.width > 100 else 51
    command = list(map(str, [binary.path, COLOUR_PHOTO, *size, frames]))
    environment = dict(os.environ, FREIA_THREADS="1", RAYON_NUM_THREADS="1")
    times = {}
    for line in subprocess.check_output(command, env=environment, text=True).splitlines():
        name, result, median = line.split()
        check(f"imageproc {name}", size, str(binary.path), (result,))
        times[name] = float(median)
    return times


def columns(size: Size) -> dict[str, Row]:
    rounds = [[milliseconds(binary, size) for binary in BINARIES] for _ in range(QUICK.rounds)]
    rows: dict[str, Row] = {}
    for name in rounds[0][0]:
        written, fused = (min(times[name] for times in build) for build in zip(*rounds))
        gain = Ratio(written / fused)
        rows[name] = {f"{size} as written": written, f"{size} fused": fused, f"{size} gain": gain}
    return rows


def measure() -> str:
    large, small = map(columns, SIZES)
    return grouped_table("", [{name: {**large[name], **small[name]} for name in large}])


def imageproc(_: Options) -> Part:
    return Part([], measure, BINARIES, stands_alone=True)
