"""The parts that compare us with OpenCV and Halide."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import inf

import cv2
import numpy as np

from . import chart, programs
from .frames import Array, Size, aligned, inputs
from .halide_library import Library, libraries
from .page import mean_and_minimum, number, ratio, table, threads_text
from .part import FULL_HD, TARGETS, THREADS, VGA, Part, Record
from .pipelines import EIGHT, FURTHER, Outputs, Pipeline
from .programs import Program
from .timing import in_turns, time_call, time_halide, time_opencv, time_program

CHART = "performance.svg"
# A frame size and a thread count.
Setting = tuple[Size, int]


@dataclass
class Race:
    """Milliseconds per frame on one pipeline."""

    times: dict[str, float | None]
    cpu: float
    cpu_avx2: float | None
    floor: float

    @property
    def faster_peer(self) -> float:
        return min(filter(None, [self.times["OpenCV"], self.times["Halide"]]))

    def gains(self) -> list[float | None]:
        """Over `none`, over the faster peer, and the same with AVX2 forced."""
        none, peer = self.times["none"], self.faster_peer
        return [none and none / self.cpu, peer / self.cpu, self.cpu_avx2 and peer / self.cpu_avx2]

    def speeds(self) -> dict[str, float]:
        times = {**self.times, "cpu": self.cpu}
        return {who: self.faster_peer / time for who, time in times.items() if time}


def race(pipeline: Pipeline, size: Size, threads: int) -> Race:
    none, cpu = (programs.of(pipeline, target) for target in TARGETS)
    has_avx2 = programs.instruction_set().startswith("AVX")
    as_written, opencv, halide, fused, avx2, floor = in_turns(
        partial(time_program, none, size, threads),
        partial(time_opencv, pipeline, size, threads),
        partial(time_halide, pipeline, size, threads),
        partial(time_program, cpu, size, threads),
        partial(time_program, cpu, size, threads, "avx2" if has_avx2 else ""),
        partial(time_program, programs.floor(pipeline), size, threads),
    )
    times = {"none": as_written, "OpenCV": opencv, "Halide": halide if halide < inf else None}
    return Race(times, fused, avx2 if has_avx2 else None, floor)


def race_table(races: dict[str, Race]) -> str:
    times = ["`none`", "OpenCV", "Halide", "`cpu`", "Floor"]
    gains = ["Over `none`", "Over the faster peer", "The same, AVX2 forced"]
    rows = [
        [name, *map(number, [*r.times.values(), r.cpu, r.floor]), *map(ratio, r.gains())]
        for name, r in races.items()
    ]
    columns = [list(filter(None, c)) for c in zip(*(r.gains() for r in races.values()))]
    return table(["", *times, *gains], rows + mean_and_minimum(columns, len(times)))


def races_of(pipelines: Sequence[Pipeline], settings: Sequence[Setting], charted: bool) -> Part:
    def measure(record: Record) -> str:
        blocks: list[str] = []
        for size, threads in settings:
            title = f"{size}, {threads_text(threads)}"
            races = {p.name: race(p, size, threads) for p in pipelines}
            if charted and not blocks:
                speeds = {name: r.speeds() for name, r in races.items()}
                caption = f"Speed relative to the faster peer: {title}"
                record.files[CHART] = chart.draw(caption, speeds)
                blocks.append(f"![{caption}]({CHART})")
            blocks += [f"### {title}", race_table(races)]
        return "\n\n".join(blocks)

    needs: list[Program | Library] = []
    for p in pipelines:
        needs += [programs.floor(p), *(programs.of(p, target) for target in TARGETS)]
        needs += [library for setting in settings for library in libraries(p, *setting)]
    return Part(needs, measure)


def peers(chosen: Sequence[Pipeline]) -> Part | None:
    pipelines = [p for p in chosen if p in EIGHT]
    settings = list(product([FULL_HD, VGA], THREADS))
    return races_of(pipelines, settings, charted=True) if pipelines else None


def further(chosen: Sequence[Pipeline]) -> Part | None:
    pipelines = [p for p in chosen if p in FURTHER]
    return races_of(pipelines, [(FULL_HD, 1)], charted=False) if pipelines else None


def opencv_call(operation: str, frames: list[Array]) -> Callable[[], Outputs]:
    """One call into OpenCV, with its arguments ready."""
    a, b, _ = frames
    out = aligned(a.shape, a.dtype)
    calls: dict[str, Callable[[], object]] = {
        "erode": partial(cv2.erode, a, np.ones((3, 3), np.uint8), out),
        "add": partial(cv2.add, a, b, out),
        "threshold": partial(cv2.threshold, a, 99, np.iinfo(a.dtype).max, cv2.THRESH_BINARY, out),
    }
    call = calls[operation]

    def run() -> Outputs:
        call()
        return out, 0, 0

    return run


def singles(_: Sequence[Pipeline]) -> Part:
    cases, sizes = list(product(["erode", "add", "threshold"], [8, 16])), [VGA, FULL_HD]

    def cells(operation: str, bits: int, size: Size) -> list[str]:
        program = programs.single(operation, bits)
        call = opencv_call(operation, inputs(size, bits))
        ours, theirs = in_turns(
            partial(time_program, program, size, 1),
            partial(time_call, program.task, size, "OpenCV", call),
        )
        return [number(ours), number(theirs), ratio(ours / theirs)]

    def measure(_: Record) -> str:
        cv2.setNumThreads(1)
        heading = [cell for size in sizes for cell in (f"`none`, {size}", "OpenCV", "Ratio")]
        rows = [
            [f"{operation}, {bits} bits", *(c for s in sizes for c in cells(operation, bits, s))]
            for operation, bits in cases
        ]
        return table(["", *heading], rows)

    return Part([programs.single(*case) for case in cases], measure)
