"""The programs that the benchmark runs, and how each is built.

A file's name holds a digest of all that it is made from, so that later runs can use it again.
"""

import hashlib
import os
import re
import resource
import subprocess
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from .places import BENCH, OPENCV_WORKLOADS, OUTPUT, PROGRAMS, TARGET, WORKLOADS

BUILT = OUTPUT / "programs"
# Chooses the `cargo-freia` to measure. It is a variable so that the processes that build see it.
TOOL_VARIABLE = "BENCH_TOOL"
Word = str | Path


def tool() -> Path:
    return Path(os.environ.get(TOOL_VARIABLE) or TARGET / "release" / "cargo-freia").resolve()


def execute(*command: Word, settings: str = "") -> None:
    environment = dict(os.environ, FREIA_SETTINGS=settings)
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode or "freia: warning" in done.stderr:
        raise SystemExit(f"{' '.join(map(str, command))}\n{done.stderr}")


def prepare() -> None:
    """Builds the command, and with the first link its runtime."""
    if not os.environ.get(TOOL_VARIABLE):
        subprocess.run(["cargo", "build", "--quiet", "--release", "-p", "cargo-freia"], check=True)
    BUILT.mkdir(parents=True, exist_ok=True)
    execute(tool(), "cc", "--target=none", PROGRAMS / "isa.c", "-o", BUILT / "isa")


@cache
def instruction_sets() -> list[str]:
    """Those that `FREIA_ISA` can choose on this machine, with the best last."""
    best = subprocess.check_output([BUILT / "isa"], text=True).strip()
    x86 = ["plain", "sse2", "avx2", "avx512"]
    return x86[: x86.index(best) + 1] if best in x86 else ["plain", best]


@cache
def contents_digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def digest(*ingredients: object) -> str:
    """A path stands for the contents of its file."""
    parts = [contents_digest(it) if isinstance(it, Path) else it for it in ingredients]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def seconds_used_by_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass(frozen=True)
class Installation:
    """An OpenCV, and the compiler for its machine."""

    prefix: Path
    compiler: str = "g++"

    @property
    def headers(self) -> Path:
        for folder in self.prefix.glob("include/opencv[0-9]"):
            return folder
        raise SystemExit(f"{self.prefix} has no include/opencv4 or include/opencv5")

    @property
    def version(self) -> str:
        text = (self.headers / "opencv2/core/version.hpp").read_text()
        return ".".join(re.findall(r"#define CV_VERSION_(?:MAJOR|MINOR) +(\d+)", text))

    def libraries(self) -> list[str]:
        folder = self.prefix / "lib"
        return [f"-L{folder}", f"-Wl,-rpath,{folder}", "-lopencv_imgproc", "-lopencv_core"]


@dataclass(frozen=True)
class Program:
    """A `workload` function, linked with its harness: in C++ if it has an OpenCV, or else in C."""

    source: Path
    # `none` is the program as written.
    target: str = "none"
    opencv: Installation | None = None
    flags: tuple[str, ...] = ()
    more_to_link: tuple[str, ...] = ()
    # As in FREIA_SETTINGS.
    settings: str = ""

    def compiler(self) -> list[Word]:
        if not self.opencv:
            return [tool(), "cc", f"--target={self.target}", f"-I{WORKLOADS}"]
        ours: list[Word] = [tool(), "c++", f"--target={self.target}", "--cxx"]
        plain = [self.opencv.compiler, f"-I{self.opencv.headers}", f"-I{OPENCV_WORKLOADS}"]
        return [*(ours if self.target != "none" else []), *plain]

    @property
    def harness(self) -> "Harness":
        source = OPENCV_WORKLOADS / "harness.cpp" if self.opencv else WORKLOADS / "harness.c"
        return Harness(source, opencv=self.opencv)

    @property
    def path(self) -> Path:
        made_from = self, self.source, self.harness.source, *self.compiler(), *headers()
        version = self.opencv and self.opencv.version
        return BUILT / f"{self.source.stem}-{self.target}-{digest(*made_from, version)}"

    def compile(self, output: Word) -> None:
        arguments = "-O2", *self.flags, "-c", self.source, "-o", output
        execute(*self.compiler(), *arguments, settings=self.settings)

    def build(self) -> None:
        before = seconds_used_by_children()
        self.compile(f"{self.path}.o")
        self.path.with_suffix(".seconds").write_text(str(seconds_used_by_children() - before))
        self.link(self.path)

    def compile_seconds(self) -> float:
        return float(self.path.with_suffix(".seconds").read_text())

    def link(self, path: Path, *more: Word) -> None:
        objects = f"{self.path}.o", self.harness.path, *self.more_to_link, *more
        libraries = self.opencv.libraries() if self.opencv else []
        execute(*self.harness.compiler(), *objects, *libraries, "-o", path)

    def on(self, target: str) -> "Program":
        return replace(self, target=target)


class Harness(Program):
    """Its path is an object."""

    def build(self) -> None:
        self.compile(self.path)


@cache
def headers() -> list[Path]:
    return sorted([*BENCH.glob("*/*.h"), *BENCH.glob("*/*.hpp")])
