"""Builds all that the chosen parts need, in parallel, and then measures one thing at a time."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from operator import methodcaller
from pathlib import Path

from . import (
    costs,
    cycles,
    freia_tables,
    imageproc,
    latency,
    machine,
    neon,
    opencl,
    opencv_tables,
    page,
    sweeps,
)
from .opencv_crate import opencv_crate
from .part import Buildable, Options, Part
from .pipelines import FURTHER
from .places import DOCS, OUTPUT
from .programs import TOOL_VARIABLE, Installation, prepare
from .timing import PROCESSORS
from .workloads import OPENCV_FURTHER, cases_in_both, whole_programs

# A part is None if it lacks the OpenCV that it needs.
PARTS: dict[str, Callable[[Options], Part | None]] = {
    "opencv": opencv_tables.opencv,
    "rewrites": opencv_tables.rewrites,
    "opencv-crate": opencv_crate,
    "freia": freia_tables.freia,
    "imageproc": imageproc.imageproc,
    "sizes": sweeps.sizes,
    "threads": sweeps.threads,
    "widths": sweeps.widths,
    "windows": sweeps.windows,
    "neon": neon.neon,
    "costs": costs.costs,
    "latency": latency.latency,
    "opencl": opencl.opencl,
    "cycles": cycles.cycles,
}
STARTED = time.monotonic()


def say(status: str) -> None:
    print(f"[{time.monotonic() - STARTED:4.0f} s] {status}", file=sys.stderr)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    workloads = [*whole_programs(), *cases_in_both("cheap"), *cases_in_both("windows")]
    choices = {
        "--parts": list(PARTS),
        "--workloads": list(dict.fromkeys(it.name for it in workloads)),
    }
    for flag, names in choices.items():
        text = f"some of {', '.join(names)} (default: all)"
        parser.add_argument(flag, nargs="+", choices=names, metavar="NAME", help=text)
    for name, what in [("newest", "a newer OpenCV"), ("aarch64", "an OpenCV for AArch64")]:
        usual = OUTPUT / f"opencv-{name}"
        text = f"{what}, in PREFIX/include and PREFIX/lib (default: {usual}, if that exists)"
        default = usual if usual.exists() else None
        parser.add_argument(f"--{name}", type=Path, default=default, metavar="PREFIX", help=text)
    parser.add_argument("--tool", help="the cargo-freia to measure (default: a release build)")
    parser.add_argument("--write", action="store_true", help="put these parts' figures in docs/")
    arguments = parser.parse_args()
    # The further workloads run only by name or for the page, so that nobody tunes for them by chance.
    unseen = [] if arguments.write else [*OPENCV_FURTHER, *(it.name for it in FURTHER)]
    arguments.parts = arguments.parts or list(PARTS)
    arguments.workloads = arguments.workloads or [
        it.name for it in workloads if it.name not in unseen
    ]
    return arguments


def build(what: str, needs: Iterable[Buildable]) -> None:
    missing = {need.path: need for need in needs if not need.path.exists()}
    say(f"building {len(missing)} {what}")
    with ProcessPoolExecutor(PROCESSORS, get_context("spawn")) as pool:
        list(pool.map(methodcaller("build"), missing.values()))


def main() -> None:
    arguments = parse_arguments()
    if os.getloadavg()[0] > 1:
        say("warning: the machine has just been busy; if it still is, the times are noise")
    if arguments.tool:
        os.environ[TOOL_VARIABLE] = arguments.tool
    say("building cargo-freia and its runtime")
    prepare()
    newest = arguments.newest and Installation(arguments.newest.resolve())
    aarch64 = arguments.aarch64 and Installation(
        arguments.aarch64.resolve(), "aarch64-linux-gnu-g++"
    )
    options = Options(arguments.workloads, newest, aarch64)
    parts = {}
    for name in arguments.parts:
        if (part := PARTS[name](options)) and (part.workloads or part.stands_alone):
            parts[name] = part
        else:
            say(f"leaving out {name}: it has no workload, or lacks its OpenCV")
    programs = [program for part in parts.values() for program in part.programs()]
    libraries = [library for part in parts.values() for library in part.libraries]
    build("harnesses and Halide pipelines", [*(it.harness for it in programs), *libraries])
    build("programs", programs)

    for name, part in {"machine": Part([], machine.describe), **parts}.items():
        say(f"measuring {name}")
        block = part.measure()
        print(f"## {name}\n\n{block}", end="\n\n", flush=True)
        if arguments.write:
            page.write(name, block)
            for file, contents in part.files.items():
                (DOCS / file).write_text(contents)
    say("done: every result was right")


if __name__ == "__main__":
    main()
