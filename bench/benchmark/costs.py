"""What fusing costs in memory and in build time."""

from pathlib import Path

from .frames import FULL_HD, Size
from .page import Row, plain_table
from .part import Options, Part, pairs
from .places import PROGRAMS
from .programs import BUILT, execute
from .timing import Run
from .workloads import Workload, whole_programs

SCRATCH_SIZES = [Size(1920, 540), FULL_HD, Size(3840, 1080)]
COUNTERS = BUILT / "heap.o"
WRAPPED = {"FREIA": "workload", "OpenCV": "_Z8workloadRKN2cv3MatERS0_"}


def with_counters(workload: Workload) -> Path:
    path = workload.program.path.with_suffix(".heap")
    if not path.exists():
        workload.program.link(path, COUNTERS, f"-Wl,--wrap={WRAPPED[workload.library]}")
    return path


def heap(workload: Workload, size: Size, threads: int = 1) -> list[float]:
    """Allocations a frame after the first, and the bytes kept."""
    frames = 1 if workload.program.opencv else 4  # the harness in C++ runs five more
    _, counters = Run(workload, size, threads).once(frames, with_counters(workload))
    return [float(word) for word in counters.split()]


def row(workload: Workload) -> Row:
    written, fused = workload.pair()
    counters = {size: [heap(it, size) for it in (written, fused)] for size in SCRATCH_SIZES}
    before, after = counters[FULL_HD]
    return {
        "Allocations as written": f"{before[0]:.3g}",
        "Fused": f"{after[0]:.3g}",
        "Fused, 2 threads": f"{heap(fused, FULL_HD, 2)[0]:.3g}",
        **{f"KiB at {it}": f"{(b[1] - a[1]) / 1024:.0f}" for it, (a, b) in counters.items()},
        "Seconds added": f"{fused.program.compile_seconds() - written.program.compile_seconds():.1f}",
    }


def costs(options: Options) -> Part:
    workloads = options.chosen(whole_programs())

    def measure() -> str:
        execute("cc", "-O2", "-c", PROGRAMS / "heap.c", "-o", COUNTERS)
        return plain_table("", {f"{it.library}, {it.name}": row(it) for it in workloads})

    return Part(pairs(workloads), measure)
