"""How the time and the memory of `cargo freia convert` grow with the tree."""

import json
import os
import random
import re
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from string import Template

from .page import number, ratio, table
from .part import Part, Record
from .pipelines import Pipeline
from .places import OUTPUT, PROGRAMS, TARGET, WORKLOADS

COUNTS = (500, 5000)
FILES_IN_A_FOLDER = 25
ONE_IMAGE_FILE_IN = 5
JOBS = 2
MAKEFILE = """CFLAGS = -O2 -Iinclude
libtree.a: $(patsubst %.c,%.o,$(wildcard */*.c))
\t$(AR) rcs $@ $^
"""


@dataclass
class Cost:
    seconds: float
    processor_seconds: float
    # The command's own peak, and that of the largest process for each job: no less than their sum.
    megabytes: float


def generate(tree: Path, count: int) -> None:
    """Each image file is one of the workloads, among as much other code as the rest have."""
    pick = random.Random(0).randrange
    workloads = [it.read_text() for it in sorted(WORKLOADS.glob("*.c")) if it.stem != "harness"]
    plain = Template((PROGRAMS / "plain.c.in").read_text())
    (tree / "include").mkdir(parents=True)
    shutil.copy(WORKLOADS / "workload.h", tree / "include")
    (tree / "Makefile").write_text(MAKEFILE)
    for at in range(count):
        text = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
        text += "".join(plain.substitute(name=f"m{at}_{i}", seed=pick(999)) for i in range(8))
        if at % ONE_IMAGE_FILE_IN == 0:
            workload = workloads[at // ONE_IMAGE_FILE_IN % len(workloads)]
            text += f"#define workload workload{at}\n#define workload_bpp bpp{at}\n{workload}"
        source = tree / f"module{at // FILES_IN_A_FOLDER}" / f"part{at % FILES_IN_A_FOLDER}.c"
        source.parent.mkdir(exist_ok=True)
        source.write_text(text)


def convert(count: int) -> Cost:
    folder = OUTPUT / "conversion"
    shutil.rmtree(folder, ignore_errors=True)
    generate(folder / "tree", count)
    command = [str(TARGET / "debug" / "cargo-freia"), "convert", "tree", "--out-dir", "out"]
    command += ["--quiet", f"--jobs={JOBS}", "--message-format=json"]
    with (folder / "report").open("w") as report:
        start, own = time.monotonic(), 0
        process = subprocess.Popen(command, cwd=folder, stdout=report)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            status = Path(f"/proc/{process.pid}/status").read_text()
            own = max([own, *map(int, re.findall(r"Vm(?:HWM|RSS):\s*(\d+)", status))])
            time.sleep(0.02)
        seconds = time.monotonic() - start
    _, process.returncode, usage = ended
    summary = json.loads((folder / "report").read_text().splitlines()[-1])
    if process.returncode or summary["converted"] != count // ONE_IMAGE_FILE_IN:
        raise SystemExit(f"{folder}: {summary}")
    shutil.rmtree(folder)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, (own + JOBS * usage.ru_maxrss) / 1024)


def conversion(_: Sequence[Pipeline]) -> Part:
    def measure(_: Record) -> str:
        few, many = (astuple(convert(count)) for count in COUNTS)
        names = ["seconds", "processor seconds", "peak memory, MB"]
        rows = ([n, number(a), number(b), ratio(b / a)] for n, a, b in zip(names, few, many))
        return table(["", *(f"{count} files" for count in COUNTS), "Ratio"], rows)

    return Part([], measure)
