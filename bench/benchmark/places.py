"""Where things are."""

import os
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1]
WORKLOADS = BENCH / "workloads"
OPENCV_WORKLOADS = BENCH / "opencv"
PROGRAMS = BENCH / "programs"
PHOTO = WORKLOADS / "camera.pgm"
COLOUR_PHOTO = OPENCV_WORKLOADS / "coffee.ppm"
DOCS = BENCH.parent / "docs"
TARGET = Path(os.environ["CARGO_TARGET_DIR"]).resolve()
OUTPUT = TARGET / "bench"
