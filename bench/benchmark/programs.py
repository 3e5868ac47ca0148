"""The C programs that the benchmark runs, and how each is built."""

import os
import random
import resource
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from string import Template

from .pipelines import EIGHT, Pipeline
from .places import BENCH, OUTPUT, PROGRAMS, TARGET, WORKLOADS

BUILT = OUTPUT / "programs"
CHAIN_LENGTH = 200


def cc(target: str, *arguments: str | Path, settings: str = "") -> str:
    """Runs `cargo freia cc`, and returns what it said."""
    freia = TARGET / "debug" / "cargo-freia"
    command = [freia, "cc", "--target", target, "-O2", "-I", WORKLOADS, *arguments]
    environment = dict(os.environ, FREIA_SETTINGS=settings)
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode or "freia: warning" in done.stderr:
        raise SystemExit(f"{' '.join(map(str, command))}\n{done.stderr}")
    return done.stderr


def prepare() -> None:
    """Builds the command and what all programs share. The command is left unoptimised, as the
    compiler is in a build script."""
    subprocess.run(["cargo", "build", "--quiet", "--package", "cargo-freia"], check=True)
    BUILT.mkdir(parents=True, exist_ok=True)
    cc("none", PROGRAMS / "isa.c", "-o", BUILT / "isa")
    cc("none", "-c", WORKLOADS / "harness.c", "-o", BUILT / "harness.o")


def instruction_set() -> str:
    return subprocess.check_output([BUILT / "isa"], text=True).strip()


def seconds_used_by_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass(frozen=True)
class Program:
    """A `workload` function, linked with the harness."""

    name: str
    source: Path
    target: str
    flags: tuple[str, ...] = ()
    # Programs with the same task must give the same results.
    task: str = ""
    # As in FREIA_SETTINGS.
    settings: str = ""

    @property
    def path(self) -> Path:
        return BUILT / f"{self.name}-{self.target}"

    def build(self) -> float:
        """Returns the processor seconds that its own source took to compile."""
        before = seconds_used_by_children()
        output = f"{self.path}.o"
        cc(self.target, *self.flags, "-c", self.source, "-o", output, settings=self.settings)
        seconds = seconds_used_by_children() - before
        self.link(self.path, *self.flags)
        return seconds

    def link(self, path: Path, *more: str | Path) -> None:
        cc("none", f"{self.path}.o", BUILT / "harness.o", *more, "-o", path)

    def link_with_heap_counters(self) -> Path:
        path = Path(f"{self.path}-heap")
        self.link(path, PROGRAMS / "heap.c", "-Wl,--wrap=workload")
        return path

    def on(self, target: str) -> "Program":
        return replace(self, target=target)


def of(pipeline: Pipeline, target: str) -> Program:
    folder = WORKLOADS if pipeline in EIGHT else BENCH / "pipelines"
    return Program(pipeline.name, folder / f"{pipeline.name}.c", target, task=pipeline.name)


def floor(pipeline: Pipeline) -> Program:
    name = f"floor-{pipeline.frames_read}x{pipeline.bits}"
    shape = f"-DFRAMES={pipeline.frames_read}", f"-DBPP={pipeline.bits}"
    flags = "-O3", "-march=native", "-fopenmp", *shape
    return Program(name, PROGRAMS / "floor.c", "none", flags, task=name)


def single(operation: str, bits: int) -> Program:
    name, flags = f"{operation}-{bits}", (f"-DOPERATION={operation}", f"-DBPP={bits}")
    return Program(name, PROGRAMS / "single.c", "none", flags, task=name)


def spiral(loop: bool, target: str) -> Program:
    name, flags = ("spiral-loop", ("-DLOOP",)) if loop else ("spiral-call", ())
    return Program(name, PROGRAMS / "spiral.c", target, flags, task="spiral")


def chain() -> Program:
    """Writes a seeded mix of pointwise, morphological and linear operations."""
    pick = random.Random(0).choice
    lines, last, written = [], "in[0]", ["in[0]", "in[1]", "in[2]"]
    for i in range(CHAIN_LENGTH):
        out = "out" if i == CHAIN_LENGTH - 1 else f"t{i % 3}"
        other = pick([image for image in written if image != last])
        pointwise = pick(["add", "sub", "xor", "absdiff", "addsat", "subsat", "inf", "sup"])
        constant = pick(["add", "mul", "xor", "subsat", "absdiff"]) + "_const"
        morphology = pick(["erode_8c", "dilate_8c"])
        call, rest = pick(
            [(pointwise, other)] * 4
            + [(constant, str(pick(range(3, 40, 2))))] * 2
            + [(morphology, pick(["square", "cross", "across"]))] * 3
            + [("convolution", "gauss, 3, 3")]
        )
        lines.append(f"    freia_aipo_{call}({out}, {last}, {rest});")
        last = out
        written += [out] * (out not in written)
    source = BUILT / "chain.c"
    template = Template((PROGRAMS / "chain.c.in").read_text())
    source.write_text(template.substitute(calls="\n".join(lines)))
    return Program("chain", source, "cpu", task="chain")
