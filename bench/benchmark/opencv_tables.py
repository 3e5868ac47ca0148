"""The OpenCV programs fused, against themselves as written and against rewrites."""

from collections.abc import Sequence
from pathlib import Path

from . import chart
from .frames import FULL_HD, SIZES, Size
from .halide_peer import hl
from .halide_rewrites import REWRITES, Rewrite
from .page import Ratio, Row, grouped_table
from .part import Options, Part, pairs
from .places import PROGRAMS
from .programs import Installation, Program, instruction_sets
from .timing import Run, race, right_results
from .workloads import (
    OPENCV_EIGHT,
    OPENCV_FURTHER,
    SYSTEM,
    TRAFFIC,
    Workload,
    cases,
    in_opencv,
    opencv_floor,
)

CHART = "performance.svg"


def row(name: str, size: Size, installations: Sequence[Installation]) -> Row:
    floor = Run(opencv_floor(name), size)
    versions = {it.version: in_opencv(name, it).pair() for it in installations}
    builds = [build for pair in versions.values() for build in pair]
    held = {it: pair[1].given(FREIA_ISA="avx2") for it, pair in versions.items()}
    if "avx512" not in instruction_sets():
        held = {}
    runs = [floor, *(Run(it, size) for it in [*builds, *held.values()])]
    runs += [Run(it, size, 2) for it in builds]
    times = dict(zip(runs, race(runs)))
    cells: dict[str, float] = {"Floor": times[floor]}
    for version, pair in versions.items():
        written, fused, written_on_two, fused_on_two = (
            times[Run(it, size, threads)] for threads in (1, 2) for it in pair
        )
        cells[f"{version} as written"] = written
        cells[f"{version} fused"] = fused
        cells[f"{version} gain"] = Ratio(written / fused)
        if held:
            cells[f"{version} gain, held to AVX2"] = Ratio(
                written / times[Run(held[version], size)]
            )
        cells[f"{version} gain, 2 threads"] = Ratio(written_on_two / fused_on_two)
    return cells


def opencv(options: Options) -> Part:
    installations = list(filter(None, [SYSTEM, options.newest]))
    groups = [[it for it in its if it in options.names] for its in (OPENCV_EIGHT, OPENCV_FURTHER)]
    names = [name for group in groups for name in group]

    def table(size: Size) -> str:
        rows = [{name: row(name, size, installations) for name in group} for group in groups]
        return grouped_table(str(size), rows)

    workloads = pairs(in_opencv(name, it) for name in names for it in installations)
    return Part([*workloads, *map(opencv_floor, names)], lambda: "\n\n".join(map(table, SIZES)))


def in_halide(fused: Workload) -> Workload:
    flags = "-std=c++17", f"-I{Path(hl.__file__).parent / 'include'}"
    linked = (str(Rewrite(fused.name).path),)
    program = Program(PROGRAMS / "halide.cpp", "none", fused.program.opencv, flags, linked)
    return Workload(fused.name, program, fused.task).given(**TRAFFIC.get(fused.name, {}))


def in_fluid(opencv: Installation) -> dict[str, Workload]:
    """Fluid rounds in ways of its own, so these have tasks of their own."""
    if not (opencv.headers / "opencv2/gapi.hpp").exists():
        return {}
    program = Program(PROGRAMS / "fluid.cpp", "none", opencv, ("-std=c++17",), ("-lopencv_gapi",))
    return {it.name: it for it in cases(program)}


def fault(workload: Workload, right: Workload) -> str:
    exact, given = (right_results()[it.task, FULL_HD][1] for it in (right, workload))
    if given == exact:
        return "exact"
    return f"other pixels; measure {float(given[1]) / float(exact[1]) - 1:+.2%}"


def rewrites(options: Options) -> Part:
    opencv = options.newest or SYSTEM
    fluid = in_fluid(opencv)
    fields: dict[str, dict[str, Workload]] = {}
    for fused in options.chosen(in_opencv(name, opencv) for name in sorted({*REWRITES, *fluid})):
        field = {
            "As written": fused.on("none"),
            "Fluid": fluid.get(fused.name),
            "Halide": in_halide(fused) if fused.name in REWRITES else None,
            "Fused": fused,
            "Floor": opencv_floor(fused.name),
        }
        fields[fused.name] = {who: it for who, it in field.items() if it}
    files: dict[str, str] = {}

    def measure() -> str:
        rows: dict[str, Row] = {}
        speeds = {}
        for name, field in fields.items():
            times = dict(zip(field, race([Run(it, FULL_HD) for it in field.values()])))
            gains = {who: Ratio(time / times["Fused"]) for who, time in times.items()}
            rows[name] = {
                **{who: times.get(who) for who in [*chart.COLOURS, "Floor"]},
                **{f"Over {who}": gains.get(who) for who in ("Fluid", "Halide")},
                "Fluid's result": fault(fluid[name], field["Fused"]) if name in fluid else None,
            }
            speeds[name] = {
                who: times["As written"] / times[who] for who in times if who != "Floor"
            }
        caption = f"Speed relative to OpenCV {opencv.version} as written: {FULL_HD}, 1 thread"
        files[CHART] = chart.draw(caption, speeds)
        return f"![{caption}]({CHART})\n\n{grouped_table(str(FULL_HD), [rows])}"

    workloads = [it for field in fields.values() for it in field.values()]
    return Part(workloads, measure, [Rewrite(it) for it in fields if it in REWRITES], files)
