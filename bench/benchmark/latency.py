"""The worst frame of many, beside the median."""

from .frames import Size
from .page import Row, plain_table
from .part import Options, Part, pairs
from .pipelines import EIGHT
from .places import PROGRAMS
from .timing import Run
from .workloads import Workload, in_freia

SIZE = Size(320, 240)
FRAMES = 10_000
# In the order that programs/latency.c prints them.
FIGURES = ("median", "99.9%", "worst")


def row(workload: Workload) -> Row:
    cells: dict[str, float] = {}
    for name, build in zip(("As written", "Fused"), workload.pair()):
        path = build.program.path.with_suffix(".latency")
        if not path.exists():
            build.program.link(path, PROGRAMS / "latency.c", "-Wl,--wrap=workload")
        _, times = Run(build, SIZE).once(FRAMES, path)
        cells |= {f"{name}, {what}": float(it) for what, it in zip(FIGURES, times.split())}
    return cells


def latency(options: Options) -> Part:
    workloads = options.chosen(map(in_freia, EIGHT))
    return Part(pairs(workloads), lambda: plain_table("", {it.name: row(it) for it in workloads}))
