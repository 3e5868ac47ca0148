"""The parts that need no peer: frame sizes, memory, build time and reconstruction."""

from collections.abc import Sequence
from functools import partial
from itertools import product

from . import programs
from .frames import Size
from .page import mean_and_minimum, number, ratio, table, threads_text
from .part import FULL_HD, TARGETS, THREADS, ULTRA_HD, VGA, Part, Record
from .pipelines import EIGHT, Pipeline
from .programs import Program
from .timing import in_turns, run_harness, time_program, time_programs

SIZES = [Size(64, 64), Size(256, 256), VGA, FULL_HD, ULTRA_HD]
TENFOLD = [(Size(640, 324), FULL_HD), (Size(1280, 648), ULTRA_HD)]
SCRATCH_SIZES = [Size(1920, 540), FULL_HD, Size(3840, 1080)]
COUNTED_FRAMES = 20
SPIRAL = Size(512, 512)


def accelerated(chosen: Sequence[Pipeline]) -> list[Program]:
    return [programs.of(p, "cpu") for p in chosen if p in EIGHT]


def with_baselines(fused: Sequence[Program]) -> list[Program]:
    return [program.on(target) for program in fused for target in TARGETS]


def sizes(chosen: Sequence[Pipeline]) -> Part | None:
    fused = accelerated(chosen)

    def gain(program: Program, size: Size, threads: int) -> float:
        as_written, fused = time_programs(with_baselines([program]), size, threads)
        return as_written / fused

    def gains_table(threads: int) -> str:
        gains = {p.name: [gain(p, size, threads) for size in SIZES] for p in fused}
        rows = [[name, *map(ratio, row)] for name, row in gains.items()]
        closing = mean_and_minimum(list(zip(*gains.values())))
        return table([threads_text(threads), *map(str, SIZES)], rows + closing)

    def measure(_: Record) -> str:
        return "\n\n".join(map(gains_table, THREADS))

    return Part(with_baselines(fused), measure) if fused else None


def scaling(chosen: Sequence[Pipeline]) -> Part | None:
    pairs = {p.name: [programs.of(p, "cpu"), programs.floor(p)] for p in chosen if p in EIGHT}

    def growth(program: Program, small: Size, large: Size) -> str:
        less, more = in_turns(*(partial(time_program, program, s, 1) for s in (small, large)))
        return ratio(more / less)

    def measure(_: Record) -> str:
        heading = [cell for small, large in TENFOLD for cell in (f"{small} to {large}", "Floor")]
        rows = [
            [name, *(growth(program, *sizes) for sizes in TENFOLD for program in pair)]
            for name, pair in pairs.items()
        ]
        return table(["", *heading], rows)

    return Part([p for pair in pairs.values() for p in pair], measure) if pairs else None


def memory(chosen: Sequence[Pipeline]) -> Part:
    fused = [programs.of(p, "cpu") for p in chosen]

    def row(program: Program) -> list[str]:
        path = program.link_with_heap_counters()

        def heap(size: Size, threads: int, frames: int) -> list[int]:
            _, counters = run_harness(path, program.task, size, threads, frames)
            return [int(word) for word in counters.split()]

        counts = [str(heap(FULL_HD, threads, 1 + COUNTED_FRAMES)[0]) for threads in THREADS]
        kept = [f"{heap(size, 1, 1)[1] / 1024:.0f}" for size in SCRATCH_SIZES]
        return [program.name, *counts, *kept]

    def measure(_: Record) -> str:
        counts = [f"Allocations, {threads_text(threads)}" for threads in THREADS]
        return table(["", *counts, *(f"KiB at {size}" for size in SCRATCH_SIZES)], map(row, fused))

    return Part(fused, measure)


def build(chosen: Sequence[Pipeline]) -> Part:
    chain = programs.chain()
    names = {programs.of(p, "cpu"): p.name for p in chosen}
    names[chain] = f"{programs.CHAIN_LENGTH} mixed operations"

    def measure(record: Record) -> str:
        for program in with_baselines([chain]):
            run_harness(program.path, program.task, VGA, 1, 1)
        seconds = record.compile_seconds
        added = ([name, f"{seconds[p] - seconds[p.on('none')]:.1f}"] for p, name in names.items())
        return table(["", "Seconds added"], added)

    return Part(with_baselines(list(names)), measure)


def spiral(_: Sequence[Pipeline]) -> Part:
    forms = {"the library's call": False, "a convergence loop": True}

    def time(loop: bool, target: str) -> float:
        program = programs.spiral(loop, target)
        if loop and target == "none":  # one frame takes seconds
            return run_harness(program.path, program.task, SPIRAL, 1, 1)[0]
        return time_programs([program], SPIRAL, 1)[0]

    def measure(_: Record) -> str:
        rows = [[name, *(number(time(loop, t)) for t in TARGETS)] for name, loop in forms.items()]
        return table(["", *(f"`{target}`" for target in TARGETS)], rows)

    return Part([programs.spiral(*case) for case in product(forms.values(), TARGETS)], measure)
