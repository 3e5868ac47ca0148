"""Some of the OpenCV programs written for the `opencv` crate, against the same in C++."""

import shutil
from dataclasses import replace
from pathlib import Path

from .frames import SIZES, Size
from .packages import Binary
from .page import Ratio, Row, grouped_table
from .part import Options, Part, pairs
from .programs import BUILT, Program
from .timing import Run, race
from .workloads import SYSTEM, Workload, in_opencv

NAMES = "focus", "label", "intruder", "marker", "flaws"


def binary(target: str) -> Binary:
    """It has all the workloads."""
    return Binary("opencv-rust", "opencv-workloads", target, SYSTEM.version)


class InRust(Program):
    """A copy of the binary. Its name chooses the workload."""

    @property
    def path(self) -> Path:
        return BUILT / f"{self.source.stem}-{binary(self.target).path.name}"

    def build(self) -> None:
        shutil.copy(binary(self.target).path, self.path)


def in_rust(cpp: Workload) -> Workload:
    """It has the same task, so it must give the same results."""
    return replace(cpp, program=InRust(cpp.program.source, "cpu", SYSTEM))


def row(cpp: Workload, size: Size) -> Row:
    written, fused, in_cpp = race([Run(it, size) for it in (*in_rust(cpp).pair(), cpp)])
    return {
        "As written": written,
        "Fused": fused,
        "Gain": Ratio(written / fused),
        "Fused C++": in_cpp,
        "Over C++": Ratio(in_cpp / fused),
    }


def opencv_crate(options: Options) -> Part:
    chosen = options.chosen(map(in_opencv, NAMES))

    def table(size: Size) -> str:
        return grouped_table(str(size), [{it.name: row(it, size) for it in chosen}])

    workloads = [*chosen, *pairs(map(in_rust, chosen))]
    binaries = binary("none"), binary("cpu")
    return Part(workloads, lambda: "\n\n".join(map(table, SIZES[:2])), binaries)
