"""How the compiler's own time grows with the program."""

import random
import subprocess
from collections.abc import Callable, Sequence

from .page import ratio, table
from .part import Part, Record
from .pipelines import Pipeline
from .places import TARGET
from .programs import BUILT, seconds_used_by_children

COUNTS = (500, 5000)
PRELUDE = """#include "freia.h"
void opaque(void);
static const int32_t cross[9] = {0, 1, 0, 1, 1, 1, 0, 1, 0};
"""


def calls(count: int) -> list[str]:
    pick = random.Random(0).choice
    forms = ["add(o, o, a)", "absdiff(o, o, b)", "erode_8c(o, o, cross)", "dilate_8c(o, o, cross)"]
    return [f"freia_aipo_{pick([*forms, f'xor_const(o, o, {i % 200})'])}" for i in range(count)]


def function(number: int, statements: Sequence[str]) -> str:
    heading = f"int f{number}(freia_data2d *o, freia_data2d *a, freia_data2d *b)"
    return "\n".join([heading, "{ int ret = 0;", *statements, "fail: return ret; }\n"])


def checked(count: int) -> str:
    check = 'if ((ret = {}) != FREIA_OK) {{ puts("failed"); goto fail; }}'
    return function(0, [check.format(call) for call in calls(count)])


def cut(count: int) -> str:
    return function(0, [f"{call};" + "opaque();" * (i % 2) for i, call in enumerate(calls(count))])


def functions(count: int) -> str:
    statements = [f"ret |= {call};" for call in calls(count)]
    return "".join(function(i, statements[i : i + 10]) for i in range(0, count, 10))


SHAPES: dict[str, Callable[[int], str]] = {
    "one chain, each status tested": checked,
    "an unknown call after every two": cut,
    "functions of ten": functions,
}


def seconds(text: str) -> float:
    source = BUILT / "analysis.c"
    source.write_text(PRELUDE + text)
    freia = str(TARGET / "debug" / "cargo-freia")
    command = [freia, "explain", "--message-format", "json", str(source)]
    before = seconds_used_by_children()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return seconds_used_by_children() - before


def analysis(_: Sequence[Pipeline]) -> Part:
    def row(name: str) -> list[str]:
        few, many = (seconds(SHAPES[name](count)) for count in COUNTS)
        return [name, f"{few:.2f}", f"{many:.2f}", ratio(many / few)]

    def measure(_: Record) -> str:
        return table(["", *(f"{count} operations" for count in COUNTS), "Ratio"], map(row, SHAPES))

    return Part([], measure)
