"""The Cargo packages that the benchmark runs."""

import fcntl
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .places import BENCH, OUTPUT
from .programs import BUILT, digest, tool


@dataclass(frozen=True)
class Binary:
    """The program `name` of the package in a folder of bench/, built for one target."""

    folder: str
    name: str
    target: str
    # That of the system's library, if it links one.
    version: str = ""

    @property
    def path(self) -> Path:
        package = BENCH / self.folder
        sources = package / "Cargo.toml", *sorted(package.glob("src/*.rs"))
        return BUILT / f"{self.folder}-{self.target}-{digest(tool(), self.version, *sources)}"

    def build(self) -> None:
        output = OUTPUT / self.folder
        environment = dict(os.environ, FREIA_TARGET=self.target, CARGO_TARGET_DIR=str(output))
        # The targets share the dependencies' build, and so the name of their output.
        with output.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            command = "cargo", "build", "--quiet", "--release"
            subprocess.run(command, cwd=BENCH / self.folder, env=environment, check=True)
            shutil.copy(output / "release" / self.name, self.path)
