"""The workloads of both libraries, each as written and fused."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from .pipelines import EIGHT, FURTHER, Pipeline
from .places import BENCH, OPENCV_WORKLOADS, PROGRAMS, WORKLOADS
from .programs import Installation, Program

SYSTEM = Installation(Path("/usr"))
OPENCV_EIGHT = ("flaws", "focus", "intruder", "label", "lamps", "lanes", "marker", "page")
OPENCV_FURTHER = ("barcode", "parking", "skin", "weeds")
# Where a workload has to move more than a frame in and a byte a pixel out. See programs/floor.cpp.
TRAFFIC = {
    "flaws": {"out": 3, "kept_read": 3},
    "intruder": {"kept_read": 1, "kept_written": 1},
    "lanes": {"out": 3, "percent_of_rows": 50},
    "skin": {"out": 3},
}
FLOOR_FLAGS = "-O3", "-march=native"


@dataclass(frozen=True)
class Workload:
    """A program, and the variables that it runs with."""

    name: str
    program: Program
    # Workloads with the same task must give the same results.
    task: str
    variables: tuple[tuple[str, object], ...] = ()

    @property
    def library(self) -> str:
        return "OpenCV" if self.program.opencv else "FREIA"

    def on(self, target: str) -> "Workload":
        return replace(self, program=self.program.on(target))

    def given(self, **variables: object) -> "Workload":
        return replace(self, variables=(*self.variables, *variables.items()))

    def call_per_operation(self) -> "Workload":
        return replace(self, program=replace(self.program, settings="call-per-operation=true"))

    def pair(self) -> list["Workload"]:
        """As written, and then fused."""
        return [self.on("none"), self.on("cpu")]


def in_freia(pipeline: Pipeline) -> Workload:
    folder = WORKLOADS if pipeline in EIGHT else BENCH / "further"
    return Workload(pipeline.name, Program(folder / f"{pipeline.name}.c", "cpu"), pipeline.name)


def in_opencv(name: str, opencv: Installation = SYSTEM) -> Workload:
    folder = OPENCV_WORKLOADS if name in OPENCV_EIGHT else BENCH / "further"
    program = Program(folder / f"{name}.cpp", "cpu", opencv)
    return Workload(name, program, f"{name} on {opencv.prefix}")


def freia_floor(pipeline: Pipeline) -> Workload:
    flags = *FLOOR_FLAGS, f"-DFRAMES={pipeline.frames_read}", f"-DBPP={pipeline.bits}"
    return Workload("floor", Program(PROGRAMS / "floor.c", flags=flags), f"floor {flags}")


def opencv_floor(name: str) -> Workload:
    program = Program(PROGRAMS / "floor.cpp", opencv=SYSTEM, flags=FLOOR_FLAGS)
    return Workload("floor", program, f"floor of {name}").given(**TRAFFIC.get(name, {}))


def cases(program: Program) -> list[Workload]:
    """Those that its source lists. See programs/cases.h."""
    listed = re.findall(r"^CASES\((.*)\)", program.source.read_text(), re.MULTILINE)[0]
    return [
        Workload(name, program, f"{name} of {program.source.name}").given(case=index)
        for index, name in enumerate(listed.split(", "))
    ]


def cases_in_both(stem: str) -> list[Workload]:
    grey = [it.given(channels=1) for it in cases(Program(PROGRAMS / f"{stem}.cpp", "cpu", SYSTEM))]
    return grey + cases(Program(PROGRAMS / f"{stem}.c", "cpu"))


def whole_programs() -> list[Workload]:
    return [*map(in_opencv, OPENCV_EIGHT + OPENCV_FURTHER), *map(in_freia, EIGHT + FURTHER)]
