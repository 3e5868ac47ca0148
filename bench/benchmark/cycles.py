"""What the simulators count for each workload, beside one device call per operation."""

import json
import re
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from .frames import VGA
from .page import ratio, table
from .part import Options, Part
from .pipelines import EIGHT
from .places import DOCS
from .programs import tool
from .timing import Run
from .workloads import Workload, in_freia

TARGETS_PAGE = "targets.md"
HEADING = ["Passes", "One call each", "Cycles", "One call each", "Ratio", "Host calls"]


class Counts(NamedTuple):
    passes: int
    cycles: int
    host_calls: int


def simulated_targets() -> list[str]:
    text = subprocess.check_output([tool(), "--help"], text=True)
    return re.findall(r"^  (\w+) .*simulated$", text, re.MULTILINE)


def count(workload: Workload) -> Counts:
    stats = workload.program.path.with_suffix(".json")
    Run(workload.given(FREIA_STATS=stats), VGA).once(1)
    counted = json.loads(stats.read_text())
    if counted["guard_failures"]:
        raise SystemExit(f"{workload.program.path} ran as written: {counted}")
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


def cycles(options: Options) -> Part:
    workloads = options.chosen(map(in_freia, EIGHT))
    mapped = {target: [it.on(target) for it in workloads] for target in simulated_targets()}
    files: dict[str, str] = {}

    def measure() -> str:
        tables, page = [], (DOCS / TARGETS_PAGE).read_text()
        for target, built in mapped.items():
            ours = [count(it) for it in built]
            calls = [count(it.call_per_operation()) for it in built]
            rows = list(map(row, (it.name for it in built), ours, calls))
            rows.append(row("**all**", total(ours), total(calls)))
            tables.append(table([f"`{target}`", *HEADING], rows))
            page = with_totals(page, target, total(ours), total(calls))
        if len(workloads) == len(EIGHT):
            files[TARGETS_PAGE] = page
        return "\n\n".join(tables)

    fused = [it for built in mapped.values() for it in built]
    return Part([*fused, *(it.call_per_operation() for it in fused)], measure, files=files)
