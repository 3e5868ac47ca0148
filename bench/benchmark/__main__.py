"""Builds all that the chosen parts need, in parallel, and then measures one thing at a time."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from . import (
    against_peers,
    analysis,
    conversion,
    cycles,
    machine,
    on_its_own,
    opencl,
    opencv_programs,
    page,
    programs,
    rust,
)
from .halide_library import Library
from .part import Part, Record
from .pipelines import EIGHT, FURTHER, Pipeline
from .places import DOCS
from .programs import Program

# A part is None if it has nothing to do with the chosen pipelines.
PARTS: dict[str, Callable[[Sequence[Pipeline]], Part | None]] = {
    "opencv": opencv_programs.opencv,
    "peers": against_peers.peers,
    "further": against_peers.further,
    "rust": rust.rust,
    "singles": against_peers.singles,
    "sizes": on_its_own.sizes,
    "scaling": on_its_own.scaling,
    "memory": on_its_own.memory,
    "spiral": on_its_own.spiral,
    "cycles": cycles.cycles,
    "opencl": opencl.opencl,
    "build": on_its_own.build,
    "analysis": analysis.analysis,
    "conversion": conversion.conversion,
}
PIPELINES = {pipeline.name: pipeline for pipeline in EIGHT + FURTHER}
STARTED = time.monotonic()


def say(status: str) -> None:
    print(f"[{time.monotonic() - STARTED:4.0f} s] {status}", file=sys.stderr)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    for flag, names in [("--parts", list(PARTS)), ("--workloads", list(PIPELINES))]:
        text = f"some of {', '.join(names)} (default: all)"
        parser.add_argument(
            flag, nargs="+", choices=names, default=names, metavar="NAME", help=text
        )
    parser.add_argument(
        "--write", action="store_true", help="put these parts' figures in docs/performance.md"
    )
    return parser.parse_args()


def build(needs: Iterable[Program | Library]) -> Record:
    by_path = {need.path: need for need in needs}.values()
    ours = [need for need in by_path if isinstance(need, Program)]
    theirs = [need for need in by_path if isinstance(need, Library) and not need.path.exists()]
    say(f"building {len(ours)} programs and {len(theirs)} Halide pipelines")
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), get_context("spawn")) as pool:
        seconds, compiled = pool.map(Program.build, ours), pool.map(Library.build, theirs)
        record = Record(dict(zip(ours, seconds)))
        list(compiled)
    return record


def main() -> None:
    arguments = parse_arguments()
    if os.getloadavg()[0] > 1:
        say("warning: the machine has just been busy; if it still is, the times are noise")
    say("building cargo-freia and its runtime")
    programs.prepare()
    chosen = [pipeline for name, pipeline in PIPELINES.items() if name in arguments.workloads]
    parts = {name: part for name in arguments.parts if (part := PARTS[name](chosen))}
    record = build(need for part in parts.values() for need in part.needs)

    blocks = {"machine": machine.describe()}
    print(blocks["machine"], end="\n\n", flush=True)
    for name, part in parts.items():
        say(f"measuring {name}")
        blocks[name] = part.measure(record)
        print(f"## {name}\n\n{blocks[name]}", end="\n\n", flush=True)
    if arguments.write:
        page.write(blocks)
        for name, contents in record.files.items():
            (DOCS / name).write_text(contents)
    say("done: every result was right")


if __name__ == "__main__":
    main()
