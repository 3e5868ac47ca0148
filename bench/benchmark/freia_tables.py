"""The FREIA programs against the same pipelines in OpenCV and Halide."""

import time
import zlib
from collections.abc import Callable
from functools import partial

import cv2

from .frames import SIZES, Size, inputs
from .halide_library import libraries
from .opencv_peer import OpenCV
from .page import Ratio, Row, grouped_table
from .part import Options, Part, pairs
from .pipelines import EIGHT, FURTHER, Outputs, Pipeline
from .programs import instruction_sets
from .timing import Run, Timer, check, race
from .workloads import freia_floor, in_freia


def timer(task: str, size: Size, who: str, run: Callable[[], Outputs]) -> Timer:
    image, *measures = run()
    check(task, size, who, (f"{zlib.crc32(image):08x}", *(str(int(m)) for m in measures)))

    def median_of(frames: int) -> float:
        times = []
        for _ in range(frames):
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
        return sorted(times)[frames // 2] * 1e3

    return median_of


def peers(pipeline: Pipeline, size: Size) -> list[Timer]:
    """OpenCV with whole and with factored kernels, and then Halide's schedules."""
    frames = inputs(size, pipeline.bits)
    checked = partial(timer, pipeline.name, size)
    opencv = (partial(pipeline.run, OpenCV(size, factored), frames) for factored in (False, True))
    halide = (checked(it.path.name, it.load(frames)) for it in libraries(pipeline, size))
    return [*(checked("OpenCV", run) for run in opencv), *halide]


def row(pipeline: Pipeline, size: Size) -> Row:
    workload = in_freia(pipeline)
    ours = [freia_floor(pipeline), *workload.pair()]
    ours += [workload.given(FREIA_ISA="avx2")] * ("avx512" in instruction_sets())
    times = race([*(Run(it, size) for it in ours), *peers(pipeline, size)])
    (floor, written, fused, *held), theirs = times[: len(ours)], times[len(ours) :]
    return {
        "As written": written,
        "OpenCV": min(theirs[:2]),
        "Halide": min(theirs[2:], default=None),
        "Fused": fused,
        "Floor": floor,
        "Over as written": Ratio(written / fused),
        "Over the faster peer": Ratio(min(theirs) / fused),
        **({"The same, held to AVX2": Ratio(min(theirs) / held[0])} if held else {}),
    }


def freia(options: Options) -> Part:
    groups = [options.chosen(EIGHT), options.chosen(FURTHER)]
    pipelines = [pipeline for group in groups for pipeline in group]

    def measure() -> str:
        cv2.setNumThreads(1)
        return "\n\n".join(
            grouped_table(str(size), [{it.name: row(it, size) for it in group} for group in groups])
            for size in SIZES
        )

    workloads = [*pairs(map(in_freia, pipelines)), *map(freia_floor, pipelines)]
    halide = [library for it in pipelines for size in SIZES for library in libraries(it, size)]
    return Part(workloads, measure, halide)
