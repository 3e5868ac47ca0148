"""Times every contestant by one rule, and checks what it computed."""

import csv
import os
import subprocess
import time
import zlib
from collections.abc import Callable, Iterable
from functools import cache, partial
from math import inf
from pathlib import Path

import cv2

from . import halide_library
from .frames import Size, inputs
from .opencv_peer import OpenCV
from .pipelines import Outputs, Pipeline
from .places import PHOTO, WORKLOADS
from .programs import Program

# The output's CRC-32 and the two measures.
Result = tuple[str, ...]

TRIAL_FRAMES = 3
MOST_FRAMES = 5001
MILLISECONDS_PER_TIMING = 50
ROUNDS = 5


@cache
def right_results() -> dict[tuple[str, Size], tuple[str, Result]]:
    """Each with who gave it. Where the table is silent, the first to answer is added."""
    with (WORKLOADS / "expected.tsv").open() as table:
        rows = list(csv.reader(table, delimiter="\t"))[1:]
    return {(r[0], Size(int(r[1]), int(r[2]))): ("expected.tsv", tuple(r[3:])) for r in rows}


def check(task: str, size: Size, who: str, result: Result) -> None:
    source, right = right_results().setdefault((task, size), (who, result))
    if result != right:
        raise SystemExit(f"{task} at {size}: {who} gives {result}, but {source} gives {right}")


def settled(median_of: Callable[[int], float]) -> float:
    """A short trial warms up, and tells how many frames fill the time allowed."""
    trial = median_of(TRIAL_FRAMES)
    frames = min(int(MILLISECONDS_PER_TIMING / max(trial, 1e-4)) | 1, MOST_FRAMES)
    return median_of(frames) if frames > TRIAL_FRAMES else trial


def in_turns(*timings: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    """The best of each over several rounds. They take turns, so that a busy spell of the machine
    cannot fall on one of them alone."""
    turns = [[timing() for timing in timings] for _ in range(rounds)]
    return [min(times) for times in zip(*turns)]


def run_harness(
    path: Path,
    task: str,
    size: Size,
    threads: int,
    frames: int,
    isa: str = "",
    first: Iterable[str] = (),
) -> tuple[float, str]:
    """The median milliseconds per frame, and the standard error."""
    count = str(threads)
    environment = dict(os.environ, FREIA_THREADS=count, OMP_NUM_THREADS=count, FREIA_ISA=isa)
    command = [str(word) for word in (path, *first, PHOTO, *size, frames)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{' '.join(command)}: status {done.returncode}\n{done.stderr}")
    *result, milliseconds = done.stdout.split()
    check(task, size, path.name, tuple(result))
    return float(milliseconds), done.stderr


def time_program(program: Program, size: Size, threads: int, isa: str = "") -> float:
    run = partial(run_harness, program.path, program.task, size, threads)
    return settled(lambda frames: run(frames, isa)[0])


def time_programs(programs: Iterable[Program], size: Size, threads: int) -> list[float]:
    return in_turns(*(partial(time_program, program, size, threads) for program in programs))


def time_call(task: str, size: Size, who: str, run: Callable[[], Outputs]) -> float:
    def median_of(frames: int) -> float:
        times = []
        for _ in range(frames):
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
        return sorted(times)[frames // 2] * 1e3

    milliseconds = settled(median_of)
    image, *measures = run()
    check(task, size, who, (f"{zlib.crc32(image):08x}", *(str(int(m)) for m in measures)))
    return milliseconds


def time_opencv(pipeline: Pipeline, size: Size, threads: int) -> float:
    """The better of whole and factored kernels."""
    cv2.setNumThreads(threads)
    frames = inputs(size, pipeline.bits)
    runs = (partial(pipeline.run, OpenCV(size, factored), frames) for factored in (False, True))
    return min(time_call(pipeline.name, size, "OpenCV", run) for run in runs)


def time_halide(pipeline: Pipeline, size: Size, threads: int) -> float:
    """The best of its schedules, or infinity if it cannot express the pipeline."""
    halide_library.set_threads(threads)
    frames = inputs(size, pipeline.bits)
    times = (
        time_call(pipeline.name, size, f"Halide ({library.schedule})", library.load(frames))
        for library in halide_library.libraries(pipeline, size, threads)
    )
    return min(times, default=inf)
