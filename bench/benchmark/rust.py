"""The Rust workloads, against their C versions and against the imageproc crate."""

import os
import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from . import programs
from .frames import Size
from .page import mean_and_minimum, number, ratio, table
from .part import FULL_HD, VGA, Part, Record
from .pipelines import EIGHT, Pipeline
from .places import BENCH, OUTPUT, TARGET
from .timing import in_turns, run_harness, settled, time_program

# See bench/imageproc/src/workloads.rs.
BEYOND_IMAGEPROC = {"deblock"}
# Unrolled vector loops would leave imageproc a long scalar tail on every row.
PEER_FLAGS = "-C target-cpu=native -C llvm-args=-force-vector-interleave=1"


def cargo_build(folder: Path, name: str, target: Path, **variables: str) -> Path:
    command = ["cargo", "build", "--quiet", "--release", "--package", name]
    environment = dict(os.environ, CARGO_TARGET_DIR=str(target), **variables)
    subprocess.run(command, cwd=folder, env=environment, check=True)
    return target / "release" / name


def time_named(path: Path, name: str, size: Size) -> float:
    """For a program that holds several workloads, and takes the name of one first."""
    return settled(lambda frames: run_harness(path, name, size, 1, frames, first=[name])[0])


def rust(chosen: Sequence[Pipeline]) -> Part | None:
    in_c = {p.name: programs.of(p, "cpu") for p in chosen if p in EIGHT}
    if not in_c:
        return None
    ours = cargo_build(BENCH.parent / "examples", "rust-workloads", TARGET, FREIA_TARGET="cpu")
    peer = cargo_build(BENCH / "imageproc", "imageproc-peer", OUTPUT / "peer", RUSTFLAGS=PEER_FLAGS)

    def race(name: str, size: Size) -> list[float]:
        paths = [ours] if name in BEYOND_IMAGEPROC else [ours, peer]
        in_rust = (partial(time_named, path, name, size) for path in paths)
        return in_turns(partial(time_program, in_c[name], size, 1), *in_rust)

    def race_table(size: Size) -> str:
        rows, gains = [], []
        for name in in_c:
            c, in_rust, *rest = race(name, size)
            theirs = min(rest, default=None)
            gain = theirs and theirs / in_rust
            gains += [gain] if gain else []
            rows.append([name, *map(number, [c, in_rust, theirs]), ratio(in_rust / c), ratio(gain)])
        heading = ["", "C", "Rust", "imageproc", "Rust's time over C's", "Over imageproc"]
        return table(heading, rows + mean_and_minimum([gains], blanks=4))

    def measure(_: Record) -> str:
        return "\n\n".join(f"### {size}\n\n{race_table(size)}" for size in (FULL_HD, VGA))

    return Part(list(in_c.values()), measure)
