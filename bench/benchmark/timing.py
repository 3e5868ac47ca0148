"""Times every contestant by one rule, and checks what it computed."""

import csv
import os
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from math import inf
from typing import IO, NamedTuple, cast

from .frames import Size
from .places import COLOUR_PHOTO, PHOTO, WORKLOADS
from .programs import Word
from .workloads import Workload

# A digest of the output, and the measures.
Result = tuple[str, ...]
# Runs so many frames, and returns their median milliseconds.
Timer = Callable[[int], float]

PROCESSORS = len(os.sched_getaffinity(0))
MOST_FRAMES = 2001
# Cold caches cost little beside a frame of this many milliseconds, so one is enough for a round.
LONG_FRAME = 15


class Effort(NamedTuple):
    rounds: int
    milliseconds: float


THOROUGH, QUICK = Effort(7, 20), Effort(3, 3)


@cache
def right_results() -> dict[tuple[str, Size], tuple[str, Result]]:
    """Each with who gave it. Where the table is silent, the first to answer is added."""
    with (WORKLOADS / "expected.tsv").open() as table:
        rows = list(csv.reader(table, delimiter="\t"))[1:]
    return {(r[0], Size(int(r[1]), int(r[2]))): ("expected.tsv", tuple(r[3:])) for r in rows}


def check(task: str, size: Size, who: str, result: Result) -> None:
    source, right = right_results().setdefault((task, size), (who, result))
    if result != right:
        raise SystemExit(f"{task} at {size}: {who} gives {result}, but {source} gives {right}")


@dataclass(frozen=True)
class Run:
    """A workload at one size and thread count."""

    workload: Workload
    size: Size
    threads: int = 1

    def arguments(self, frames: int) -> list[str]:
        if self.workload.program.opencv:
            return list(map(str, [COLOUR_PHOTO, *self.size, frames, self.threads]))
        return list(map(str, [PHOTO, *self.size, frames]))

    def environment(self) -> dict[str, str]:
        variables = {name: str(value) for name, value in self.workload.variables}
        threads = {} if self.workload.program.opencv else {"FREIA_THREADS": str(self.threads)}
        return {**os.environ, **threads, **variables}

    def accept(self, line: str) -> float:
        """Checks the harness's first line, and returns the milliseconds on it."""
        who = f"{self.workload.program.path} with {dict(self.workload.variables)}"
        if not line:
            raise SystemExit(f"{who} failed at {self.size}")
        *result, milliseconds = line.split()
        check(self.workload.task, self.size, who, tuple(result))
        return float(milliseconds)

    def once(self, frames: int, *command: Word) -> tuple[float, str]:
        """The median milliseconds, and the standard error. `command` stands for the program."""
        words = [*(command or [self.workload.program.path]), *self.arguments(frames)]
        environment = self.environment()
        done = subprocess.run(words, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(f"{' '.join(map(str, words))}: {done.returncode}\n{done.stderr}")
        return self.accept(done.stdout), done.stderr

    @contextmanager
    def started(self) -> Iterator[subprocess.Popen[str]]:
        command = [str(self.workload.program.path), *self.arguments(1), "-"]
        pipe = subprocess.PIPE
        environment = self.environment()
        with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True) as it:
            try:
                yield it
            finally:
                it.kill()

    def timer(self, harness: subprocess.Popen[str]) -> Timer:
        """The harness is stopped between its turns, or its idle threads might spin in another's."""
        requests, answers = cast(IO[str], harness.stdin), cast(IO[str], harness.stdout)
        self.accept(answers.readline())
        harness.send_signal(signal.SIGSTOP)

        def median_of(frames: int) -> float:
            print(frames, file=requests, flush=True)
            harness.send_signal(signal.SIGCONT)
            answer = answers.readline()
            harness.send_signal(signal.SIGSTOP)
            if not answer:
                raise SystemExit(f"{self.workload.program.path} failed at {self.size}")
            return float(answer)

        return median_of


def frames_that_fill(milliseconds: float, frame: float) -> int:
    return 1 if frame > LONG_FRAME else min(max(int(milliseconds / frame) | 1, 3), MOST_FRAMES)


def race(
    contestants: Sequence[Run | Timer],
    effort: Effort = THOROUGH,
    is_in_doubt: Callable[[Sequence[float]], bool] = lambda _: False,
) -> list[float]:
    """The best round of each. They take turns, so that a busy spell of the machine cannot fall on
    one of them alone. An outcome that is in doubt gets up to three times the rounds."""
    with ExitStack() as stack:
        started = {
            it: stack.enter_context(it.started()) for it in contestants if isinstance(it, Run)
        }
        running = {run: run.timer(harness) for run, harness in started.items()}
        timers = [running[it] if isinstance(it, Run) else it for it in contestants]
        last, best = [timer(1) for timer in timers], [inf] * len(timers)
        for done in range(3 * effort.rounds):
            if done >= effort.rounds and not is_in_doubt(best):
                break
            counts = [frames_that_fill(effort.milliseconds, frame) for frame in last]
            last = [timer(count) for timer, count in zip(timers, counts)]
            best = [min(pair) for pair in zip(best, last)]
    return best
