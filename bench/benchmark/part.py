"""What every part of the benchmark has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .frames import Size
from .halide_library import Library
from .programs import Program

VGA, FULL_HD, ULTRA_HD = Size(640, 480), Size(1920, 1080), Size(3840, 2160)
THREADS = (1, 2)
TARGETS = ("none", "cpu")


@dataclass
class Record:
    """What building leaves for the parts, and what they leave beside their text."""

    compile_seconds: dict[Program, float] = field(default_factory=dict)
    # Contents by name, for the folder of the page.
    files: dict[str, str] = field(default_factory=dict)


@dataclass
class Part:
    """What to build first, and how then to measure it and put the figures into Markdown."""

    needs: Sequence[Program | Library]
    measure: Callable[[Record], str]
