"""Fused OpenCL kernels against a kernel for each operation, and against `cpu`."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from .frames import FULL_HD, Size
from .page import Ratio, Row, grouped_table
from .part import Options, Part
from .pipelines import EIGHT
from .places import OUTPUT
from .timing import PROCESSORS, QUICK, Run, race
from .workloads import Workload, in_freia

STATS = OUTPUT / "opencl-stats.json"


def contestants(workload: Workload) -> list[Workload]:
    on_device = workload.on("opencl").given(FREIA_OPENCL_ALWAYS=1)
    return [on_device.call_per_operation(), on_device, workload]


def first_frame(workload: Workload) -> tuple[float, str]:
    """Also returns how many kernels it launches."""
    milliseconds, said = Run(workload.given(FREIA_STATS=STATS), FULL_HD, PROCESSORS).once(1)
    if "freia:" in said:
        raise SystemExit(f"{workload.program.path}: {said}")
    return milliseconds, str(json.loads(STATS.read_text())["device_passes"])


def devices(workload: Workload) -> str:
    """The runtime lists them when it is asked for one that does not exist."""
    _, said = Run(workload.on("opencl").given(FREIA_OPENCL_DEVICE="(list)"), Size(1, 1)).once(1)
    return ", ".join(re.findall(r'\d+ "(.*?)"', said))


def row(workload: Workload, empty_cache: Path) -> Row:
    baseline, fused, cpu = contestants(workload)
    baseline = baseline.given(POCL_CACHE_DIR=OUTPUT / "pocl")
    fused = fused.given(POCL_CACHE_DIR=empty_cache)
    (cold, kernels), (warm, _), (_, calls) = map(first_frame, [fused, fused, baseline])
    times = race([Run(it, FULL_HD, PROCESSORS) for it in (baseline, fused, cpu)], QUICK)
    return {
        "Kernels, baseline": calls,
        "Kernels, fused": kernels,
        **dict(zip(["Baseline", "Fused", "`cpu`"], times)),
        "First frame": cold,
        "First frame, cached": warm,
        "Fused over baseline": Ratio(times[0] / times[1]),
        "Fused over `cpu`": Ratio(times[2] / times[1]),
    }


def opencl(options: Options) -> Part:
    workloads = options.chosen(map(in_freia, EIGHT))

    def measure() -> str:
        with TemporaryDirectory() as cache:
            rows = {it.name: row(it, Path(cache)) for it in workloads}
        return f"Devices: {devices(workloads[0])}.\n\n{grouped_table(str(FULL_HD), [rows])}"

    return Part([build for it in workloads for build in contestants(it)], measure)
