"""What the simulators count for each workload, beside one device call per operation."""

import json
import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from . import programs
from .page import ratio, table
from .part import VGA, Part, Record
from .pipelines import EIGHT, Pipeline
from .places import DOCS, PHOTO, TARGET
from .programs import Program
from .timing import check

TARGETS_PAGE = "targets.md"
HEADING = ["", "Passes", "One call each", "Cycles", "One call each", "Ratio", "Host calls"]


class Counts(NamedTuple):
    passes: int
    cycles: int
    host_calls: int


def simulated_targets() -> list[str]:
    text = subprocess.check_output([TARGET / "debug" / "cargo-freia", "--help"], text=True)
    return re.findall(r"^  (\w+) .*simulated$", text, re.MULTILINE)


def call_per_operation(program: Program) -> Program:
    return replace(program, name=f"{program.name}-calls", settings="call-per-operation=true")


def count(program: Program) -> Counts:
    stats = program.path.with_suffix(".json")
    command = [str(word) for word in (program.path, PHOTO, *VGA, 1)]
    output = subprocess.check_output(command, env=dict(os.environ, FREIA_STATS=str(stats)))
    check(program.task, VGA, program.path.name, tuple(output.decode().split()[:-1]))
    counted = json.loads(stats.read_text())
    if counted["guard_failures"]:
        raise SystemExit(f"{program.path.name} ran as written: {counted}")
    return Counts(counted["device_passes"], counted["device_cycles"], counted["library_ops"])


def row(name: str, ours: Counts, calls: Counts) -> list[str]:
    numbers = ours.passes, calls.passes, ours.cycles, calls.cycles
    gain = ratio(calls.cycles / ours.cycles)
    return [name, *(f"{number:,}" for number in numbers), gain, str(ours.host_calls)]


def total(counts: Sequence[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts)))


def with_totals(page: str, target: str, ours: Counts, calls: Counts) -> str:
    """Puts them in the last cell of the target's row."""
    cell = f"{ours.cycles / 1e6:.1f} million; {calls.cycles / 1e6:.1f} million"
    return re.sub(rf"^(\| \[`{target}`.*\|)[^|]*\|$", rf"\1 {cell} |", page, flags=re.MULTILINE)


def cycles(chosen: Sequence[Pipeline]) -> Part | None:
    workloads = [pipeline for pipeline in chosen if pipeline in EIGHT]
    mapped = {
        target: [programs.of(pipeline, target) for pipeline in workloads]
        for target in simulated_targets()
    }

    def measure(record: Record) -> str:
        sections, page = [], (DOCS / TARGETS_PAGE).read_text()
        for target, built in mapped.items():
            ours = [count(program) for program in built]
            calls = [count(call_per_operation(program)) for program in built]
            rows = list(map(row, (program.task for program in built), ours, calls))
            rows.append(row("**all**", total(ours), total(calls)))
            sections.append(f"### `{target}`\n\n{table(HEADING, rows)}")
            page = with_totals(page, target, total(ours), total(calls))
        if len(workloads) == len(EIGHT):
            record.files[TARGETS_PAGE] = page
        return "\n\n".join(sections)

    needs = [program for built in mapped.values() for program in built]
    return Part(needs + list(map(call_per_operation, needs)), measure) if workloads else None
