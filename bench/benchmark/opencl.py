"""Fused OpenCL kernels against a kernel for each operation, and against `cpu`."""

import json
import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from . import programs
from .page import mean_and_minimum, number, ratio, table
from .part import FULL_HD, Part, Record
from .pipelines import EIGHT, Pipeline
from .places import OUTPUT, PHOTO
from .programs import Program
from .timing import in_turns, run_harness

THREADS = len(os.sched_getaffinity(0))
# Every run starts the driver, so there are few runs of few frames.
FRAMES = 7
ROUNDS = 2
HEADING = [
    *["", "Kernels, baseline", "Kernels, fused", "Baseline", "Fused", "`cpu`"],
    *["First frame", "First frame, cached", "Fused over baseline", "Fused over `cpu`"],
]


def contestants(pipeline: Pipeline) -> list[Program]:
    fused = programs.of(pipeline, "opencl")
    baseline = replace(fused, name=f"{fused.name}-unfused", settings="call-per-operation=true")
    return [baseline, fused, fused.on("cpu")]


def run(program: Program, frames: int, **variables: str | Path) -> float:
    with patch.dict(os.environ, {name: str(value) for name, value in variables.items()}):
        milliseconds, said = run_harness(program.path, program.task, FULL_HD, THREADS, frames)
    if "freia:" in said:
        raise SystemExit(f"{program.path}: {said}")
    return milliseconds


def first_frame(program: Program, cache: Path) -> tuple[float, int]:
    """Also returns how many kernels it launches."""
    stats = OUTPUT / "opencl-stats.json"
    milliseconds = run(program, 1, POCL_CACHE_DIR=cache, FREIA_STATS=stats)
    return milliseconds, json.loads(stats.read_text())["device_passes"]


def devices(program: Program) -> str:
    """The runtime lists them when it is asked for one that does not exist."""
    environment = dict(os.environ, FREIA_OPENCL_DEVICE="(list)")
    command = [str(word) for word in (program.path, PHOTO, 1, 1, 1)]
    said = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return ", ".join(re.findall(r'\d+ "(.*?)"', said.stderr))


def row(pipeline: Pipeline, cache: Path) -> tuple[list[str], list[float]]:
    baseline, fused, _ = three = contestants(pipeline)
    cold, launches = first_frame(fused, cache)
    warm, _ = first_frame(fused, cache)
    _, single_launches = first_frame(baseline, OUTPUT / "pocl")
    caches = [OUTPUT / "pocl", cache, cache]
    timings = [partial(run, it, FRAMES, POCL_CACHE_DIR=at) for it, at in zip(three, caches)]
    times = in_turns(*timings, rounds=ROUNDS)
    gains = [times[0] / times[1], times[2] / times[1]]
    figures = [*map(number, [*times, cold, warm]), *map(ratio, gains)]
    return [pipeline.name, str(single_launches), str(launches), *figures], gains


def opencl(chosen: Sequence[Pipeline]) -> Part | None:
    workloads = [pipeline for pipeline in chosen if pipeline in EIGHT]
    needs = [program for pipeline in workloads for program in contestants(pipeline)]

    def measure(_: Record) -> str:
        with TemporaryDirectory() as cache:
            rows, gains = zip(*(row(pipeline, Path(cache)) for pipeline in workloads))
        closing = mean_and_minimum(list(zip(*gains)), blanks=len(HEADING) - 3)
        return f"Devices: {devices(needs[0])}.\n\n{table(HEADING, [*rows, *closing])}"

    return Part(needs, measure) if workloads else None
