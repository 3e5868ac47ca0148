"""Where things are."""

import os
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1]
WORKLOADS = BENCH / "workloads"
PROGRAMS = BENCH / "programs"
PHOTO = WORKLOADS / "camera.pgm"
DOCS = BENCH.parent / "docs"
TARGET = Path(os.environ["CARGO_TARGET_DIR"]).resolve()
OUTPUT = TARGET / "bench"
