"""The C++ programs of bench/opencv, built by the plain compiler and by ours."""

import subprocess
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from .frames import Size
from .machine import processor
from .page import mean_and_minimum, number, ratio, table, threads_text
from .part import FULL_HD, THREADS, Part, Record
from .pipelines import Pipeline
from .places import BENCH, OUTPUT, TARGET
from .programs import instruction_set
from .timing import check, in_turns, settled

SOURCES = BENCH / "opencv"
BUILT = OUTPUT / "opencv"
NAMES = ("flaws", "focus", "intruder", "label", "lamps", "lanes", "marker", "page")
COMPILERS = {"plain": ["g++"], "fused": [str(TARGET / "release" / "cargo-freia"), "c++"]}
LIBRARIES = ("-lopencv_imgproc", "-lopencv_core")


def ask_pkg_config(flag: str) -> list[str]:
    return subprocess.check_output(["pkg-config", flag, "opencv4"], text=True).split()


def compile_seconds(name: str, build: str) -> float:
    source, output = SOURCES / f"{name}.cpp", BUILT / f"{name}-{build}.o"
    flags = ["-O2", *ask_pkg_config("--cflags"), "-c", str(source), "-o", str(output)]
    start = time.perf_counter()
    done = subprocess.run([*COMPILERS[build], *flags], capture_output=True, text=True, check=False)
    if done.returncode or "freia: warning" in done.stderr:
        raise SystemExit(f"{source}\n{done.stderr}")
    return time.perf_counter() - start


def link(name: str, build: str) -> Path:
    path = BUILT / f"{name}-{build}"
    objects = [f"{path}.o", str(BUILT / "harness-plain.o")]
    folders = ask_pkg_config("--libs-only-L")
    subprocess.run(["g++", *objects, *folders, *LIBRARIES, "-o", str(path)], check=True)
    return path


def time_frames(name: str, path: Path, size: Size, threads: int) -> float:
    def median_of(frames: int) -> float:
        command = [str(word) for word in (path, SOURCES / "coffee.ppm", *size, frames, threads)]
        *result, milliseconds = subprocess.check_output(command, text=True).split()
        check(f"opencv/{name}", size, path.name, tuple(result))
        return float(milliseconds)

    return settled(median_of)


def compile_times(name: str) -> list[float]:
    return in_turns(*(partial(compile_seconds, name, build) for build in COMPILERS), rounds=2)


def measure(_: Record) -> str:
    subprocess.run(["cargo", "build", "--quiet", "--release", "-p", "cargo-freia"], check=True)
    BUILT.mkdir(parents=True, exist_ok=True)
    plain, ours = compile_times("harness")
    rows: list[list[str]] = []
    gains: dict[int, list[float]] = {threads: [] for threads in THREADS}
    for name in NAMES:
        before, after = compile_times(name)
        paths = [link(name, build) for build in COMPILERS]
        cells = [name, f"{after - before:.1f}"]
        timings = {
            threads: in_turns(*(partial(time_frames, name, it, FULL_HD, threads) for it in paths))
            for threads in THREADS
        }
        cells += [number(it) for both in timings.values() for it in both]
        for threads, (written, fused) in timings.items():
            gains[threads].append(written / fused)
            cells.append(ratio(written / fused))
        rows.append(cells)
    counts = [threads_text(threads) for threads in THREADS]
    heading = ["", "Seconds added to the build"]
    heading += [f"{build}, {count}" for count in counts for build in ("As written", "Fused")]
    heading += [f"Gain, {count}" for count in counts]
    closing = mean_and_minimum(list(gains.values()), blanks=1 + 2 * len(THREADS))
    return (
        f"OpenCV {ask_pkg_config('--modversion')[0]}, on {processor()}, with {instruction_set()}."
        f"\n\n{table(heading, rows + closing)}\n\n"
        f"The harness, which includes OpenCV and makes no image call, takes {ratio(ours / plain)} "
        "as long to compile."
    )


def opencv(_: Sequence[Pipeline]) -> Part:
    return Part([], measure)
