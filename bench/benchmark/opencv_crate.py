"""Some of the OpenCV programs written for the `opencv` crate, against the same in C++."""

import fcntl
import os
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from .frames import SIZES, Size
from .page import Ratio, Row, grouped_table
from .part import Options, Part, pairs
from .places import BENCH, OUTPUT
from .programs import BUILT, Program, digest, tool
from .timing import Run, race
from .workloads import SYSTEM, Workload, in_opencv

PACKAGE = BENCH / "opencv-rust"
NAMES = "focus", "label", "intruder", "marker", "flaws"


@dataclass(frozen=True)
class Binary:
    """The package, which has all the workloads, built for one target."""

    target: str

    @property
    def path(self) -> Path:
        sources = PACKAGE / "Cargo.toml", *sorted(PACKAGE.glob("src/*.rs"))
        return BUILT / f"crate-{self.target}-{digest(tool(), SYSTEM.version, *sources)}"

    def build(self) -> None:
        folder = OUTPUT / "opencv-rust"
        environment = dict(os.environ, FREIA_TARGET=self.target, CARGO_TARGET_DIR=str(folder))
        # The targets share the crate's build, and so the name of their output.
        with (OUTPUT / "opencv-rust.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            command = "cargo", "build", "--quiet", "--release"
            subprocess.run(command, cwd=PACKAGE, env=environment, check=True)
            shutil.copy(folder / "release" / "opencv-workloads", self.path)


class InRust(Program):
    """A copy of the binary. Its name chooses the workload."""

    @property
    def path(self) -> Path:
        return BUILT / f"{self.source.stem}-{Binary(self.target).path.name}"

    def build(self) -> None:
        shutil.copy(Binary(self.target).path, self.path)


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
    binaries = Binary("none"), Binary("cpu")
    return Part(workloads, lambda: "\n\n".join(map(table, SIZES[:2])), binaries)
