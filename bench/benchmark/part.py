"""What every part of the benchmark has."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

from .programs import Installation, Program
from .workloads import Workload


class Buildable(Protocol):
    @property
    def path(self) -> Path: ...

    def build(self) -> None: ...


class Named(Protocol):
    @property
    def name(self) -> str: ...


T = TypeVar("T", bound=Named)


@dataclass
class Options:
    """What the command line chose."""

    names: Sequence[str]
    newest: Installation | None
    aarch64: Installation | None

    def chosen(self, workloads: Iterable[T]) -> list[T]:
        return [it for it in workloads if it.name in self.names]


@dataclass
class Part:
    """What to build first, and how then to measure it and put the figures into Markdown."""

    workloads: Sequence[Workload]
    measure: Callable[[], str]
    # Built before the programs, which may link them.
    libraries: Sequence[Buildable] = ()
    # What measuring leaves beside its text, by name, for the folder of the pages.
    files: dict[str, str] = field(default_factory=dict)
    # Its libraries are whole programs, so it needs no workloads.
    stands_alone: bool = False

    def programs(self) -> list[Program]:
        return [workload.program for workload in self.workloads]


def pairs(workloads: Iterable[Workload]) -> list[Workload]:
    return [build for workload in workloads for build in workload.pair()]
