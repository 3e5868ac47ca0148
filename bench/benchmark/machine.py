"""Says what the figures were measured on."""

import os
import platform
import re
import subprocess
from importlib.metadata import version

from .programs import instruction_sets


def first_line(*command: str) -> str:
    return subprocess.check_output(command, text=True).splitlines()[0]


def processor() -> str:
    listing = subprocess.check_output(["lscpu"], text=True, env=dict(os.environ, LC_ALL="C"))
    facts = dict(re.findall(r"^\s*(.+?): +(.+)$", listing, re.MULTILINE))
    model = facts.get("Model name", platform.machine())
    if "CPU family" in facts:
        model += f" (family {facts['CPU family']}, model {facts['Model']})"
    details = [model, f"{len(os.sched_getaffinity(0))} logical processors"]
    details += [f"{name} {facts[name]}" for name in ("L2 cache", "L3 cache") if name in facts]
    if "Hypervisor vendor" in facts:
        details.append(f"under {facts['Hypervisor vendor']}")
    return ", ".join(details)


def describe() -> str:
    compilers = first_line("cc", "--version"), first_line("rustc", "--version").split(" (")[0]
    peers = {"OpenCV": "opencv-python-headless", "Halide": "halide", "NumPy": "numpy"}
    return "\n".join(
        [
            f"- Machine: {processor()}.",
            f"- Best instruction set: `{instruction_sets()[-1]}`.",
            f"- Compilers: {', '.join(compilers)}.",
            f"- Peers from PyPI: {', '.join(f'{name} {version(pip)}' for name, pip in peers.items())}.",
        ]
    )
