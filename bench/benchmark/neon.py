"""Counts the instructions of the OpenCV programs on AArch64, under QEMU."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from .frames import Size
from .page import Ratio, grouped_table
from .part import Options, Part, pairs
from .places import OUTPUT, PROGRAMS
from .programs import Installation, execute
from .timing import PROCESSORS, Run
from .workloads import OPENCV_EIGHT, OPENCV_FURTHER, Workload, in_opencv

SIZE = Size(640, 240)
# The harness takes three frames in turn.
FRAMES = 3
PLUGIN = OUTPUT / "count.so"
BY_FUNCTION = OUTPUT / "neon.txt"


def instructions(workload: Workload, opencv: Installation, frames: int) -> Counter[str]:
    libraries = "-L", "/usr/aarch64-linux-gnu", "-E", f"LD_LIBRARY_PATH={opencv.prefix / 'lib'}"
    command = "qemu-aarch64", *libraries, "-plugin", PLUGIN, workload.program.path
    counts: Counter[str] = Counter()
    for line in Run(workload, SIZE).once(frames, *command)[1].splitlines():
        count, function = line.split(maxsplit=1)
        counts[function] += int(count)
    return counts


def per_pixel(workload: Workload, opencv: Installation) -> dict[str, float]:
    """By function, the dearest first. A run with fewer frames takes the set-up out."""
    counts = instructions(workload, opencv, FRAMES)
    counts.subtract(instructions(workload, opencv, 0))
    return {name: it / (FRAMES * SIZE.width * SIZE.height) for name, it in counts.most_common()}


def neon(options: Options) -> Part | None:
    opencv = options.aarch64
    if not opencv:
        return None
    groups = [
        options.chosen(in_opencv(name, opencv) for name in names)
        for names in (OPENCV_EIGHT, OPENCV_FURTHER)
    ]
    builds = pairs(it for group in groups for it in group)

    def measure() -> str:
        execute("cc", "-O2", "-shared", "-fPIC", PROGRAMS / "count.c", "-o", PLUGIN)
        with ThreadPoolExecutor(PROCESSORS) as pool:
            counts = dict(zip(builds, pool.map(lambda it: per_pixel(it, opencv), builds)))
        with BY_FUNCTION.open("w") as listing:
            for build, functions in counts.items():
                for function, count in functions.items():
                    if count >= 0.05:
                        print(
                            build.name, build.program.target, f"{count:.2f}", function, file=listing
                        )

        def row(workload: Workload) -> dict[str, float]:
            written, fused = (sum(counts[it].values()) for it in workload.pair())
            return {"As written": written, "Fused": fused, "Ratio": Ratio(written / fused)}

        rows = [{it.name: row(it) for it in group} for group in groups]
        return grouped_table(f"OpenCV {opencv.version}, {SIZE}", rows)

    return Part(builds, measure)
