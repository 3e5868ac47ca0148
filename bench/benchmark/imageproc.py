"""Rust that calls `image` and `imageproc`, marked and as written."""

import fcntl
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .frames import Size
from .page import Ratio, Row, grouped_table
from .part import Options, Part
from .places import BENCH, COLOUR_PHOTO, OUTPUT
from .programs import BUILT, digest, tool
from .timing import QUICK, check

PACKAGE = BENCH / "imageproc"
SIZES = Size(1280, 720), Size(64, 64)


@dataclass(frozen=True)
class Binary:
    """The package, which runs all its pipelines, built for one target."""

    target: str

    @property
    def path(self) -> Path:
        sources = PACKAGE / "Cargo.toml", *sorted(PACKAGE.glob("src/*.rs"))
        return BUILT / f"imageproc-{self.target}-{digest(tool(), *sources)}"

    def build(self) -> None:
        folder = OUTPUT / "imageproc"
        environment = dict(os.environ, FREIA_TARGET=self.target, CARGO_TARGET_DIR=str(folder))
        # The targets share the crates' build, and so the name of their output.
        with (OUTPUT / "imageproc.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            command = "cargo", "build", "--quiet", "--release"
            subprocess.run(command, cwd=PACKAGE, env=environment, check=True)
            shutil.copy(folder / "release" / "imageproc-workloads", self.path)

    def milliseconds(self, size: Size) -> dict[str, float]:
        """The median of each pipeline, whose results are checked."""
        frames = 3 if self.target == "none" and size.width > 100 else 51
        command = list(map(str, [self.path, COLOUR_PHOTO, *size, frames]))
        environment = dict(os.environ, FREIA_THREADS="1", RAYON_NUM_THREADS="1")
        times = {}
        for line in subprocess.check_output(command, env=environment, text=True).splitlines():
            name, result, median = line.split()
            check(f"imageproc {name}", size, str(self.path), (result,))
            times[name] = float(median)
        return times


BINARIES = Binary("none"), Binary("cpu")


def columns(size: Size) -> dict[str, Row]:
    rounds = [[binary.milliseconds(size) for binary in BINARIES] for _ in range(QUICK.rounds)]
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
