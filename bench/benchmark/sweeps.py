"""Searches for losses: over sizes, instruction sets, widths, thread counts and large windows."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from statistics import geometric_mean

from .frames import FULL_HD, VGA, WIDE_VGA, Size
from .page import Ratio, plain_table, ratio
from .part import Options, Part, pairs
from .programs import instruction_sets
from .timing import PROCESSORS, QUICK, Run, race
from .workloads import Workload, cases_in_both, whole_programs

SIZES = [Size(32, 32), Size(64, 64), Size(160, 120), Size(320, 240), WIDE_VGA, FULL_HD]
# Each with its aligned neighbour.
ODD_SIZES = {
    Size(750, 480): Size(768, 480),
    WIDE_VGA: Size(768, 480),
    Size(1918, 1080): FULL_HD,
}
GAP = 50
# What OpenCV has beside each of our instruction sets and not before. It cannot give up SSE2.
OPENCV_FEATURES = {
    "avx2": "SSSE3,SSE4.1,POPCNT,SSE4.2,AVX,FP16,FMA3,AVX2",
    "avx512": "AVX512F,AVX512-COMMON,AVX512-SKX,AVX512-ICL",
}
# A ratio under this gets more rounds, or the worst of many would only show the noise.
CLOSE = 1.03

# The run to beat, and ours.
Duel = tuple[Run, Run]
Columns = dict[str, Callable[[Workload], Duel]]


def gain(duel: Duel) -> float:
    """The speed of the second run over that of the first, pixel for pixel."""
    pixels = [run.size.width * run.size.height for run in duel]

    def of(times: Sequence[float]) -> float:
        return times[0] / pixels[0] / (times[1] / pixels[1])

    return of(race(duel, QUICK, is_in_doubt=lambda times: of(times) < CLOSE))


def summary(what: str, workloads: Sequence[Workload], duel: Callable[[Workload], Duel]) -> str:
    """The geometric mean, and then the worst and where it is."""
    gains = {it.name: gain(duel(it)) for it in workloads}
    losses = [f"{name} {ratio(it)}" for name, it in gains.items() if it < 1]
    if losses:
        print(f"  under 1 in {workloads[0].library}, {what}: {', '.join(losses)}", file=sys.stderr)
    worst = min(gains, key=gains.__getitem__)
    return f"{ratio(geometric_mean(gains.values()))}; {ratio(gains[worst])} {worst}"


def sweep(options: Options, cells: dict[str, Columns]) -> Part:
    """A table for each library, of all its workloads and its cheapest regions."""
    workloads = options.chosen([*whole_programs(), *cases_in_both("cheap")])

    def table(library: str) -> str:
        own = [it for it in workloads if it.library == library]
        rows = {
            row: {it: summary(f"{row}, {it}", own, duel) for it, duel in columns.items()}
            for row, columns in cells.items()
        }
        return plain_table(library, rows)

    libraries = dict.fromkeys(it.library for it in workloads)
    return Part(pairs(workloads), lambda: "\n\n".join(map(table, libraries)))


def against_as_written(size: Size, isa: str, workload: Workload) -> Duel:
    better = instruction_sets()[instruction_sets().index(isa) + 1 :]
    disabled = ",".join(OPENCV_FEATURES[it] for it in better if it in OPENCV_FEATURES)
    workload = workload.given(FREIA_ISA=isa, OPENCV_CPU_DISABLE=disabled)
    written, fused = (Run(it, size, PROCESSORS) for it in workload.pair())
    return written, fused


def against_one_thread(size: Size, workload: Workload) -> Duel:
    return Run(workload, size, 1), Run(workload, size, 2)


def against_aligned(size: Size, gap: int, workload: Workload) -> Duel:
    return Run(workload, ODD_SIZES[size]), Run(workload.given(gap=gap), size)


def sizes(options: Options) -> Part:
    def columns(size: Size) -> Columns:
        return {f"`{isa}`": partial(against_as_written, size, isa) for isa in instruction_sets()}

    return sweep(options, {str(size): columns(size) for size in SIZES})


def threads(options: Options) -> Part:
    column = "Two threads over one"
    return sweep(options, {str(it): {column: partial(against_one_thread, it)} for it in SIZES})


def widths(options: Options) -> Part:
    def columns(size: Size) -> Columns:
        gaps = {"Contiguous": 0, "With gaps between rows": GAP}
        return {name: partial(against_aligned, size, gap) for name, gap in gaps.items()}

    return sweep(options, {f"{a.width} over {b.width}": columns(a) for a, b in ODD_SIZES.items()})


def windows(options: Options) -> Part:
    workloads = options.chosen(cases_in_both("windows"))

    def measure() -> str:
        rows = {}
        for workload in workloads:
            written, fused = race([Run(it, VGA) for it in workload.pair()])
            name = f"{workload.library}, {workload.name.replace('_', ' of ')}"
            rows[name] = {"As written": written, "Fused": fused, "Gain": Ratio(written / fused)}
        return plain_table(str(VGA), rows)

    return Part(pairs(workloads), measure)
