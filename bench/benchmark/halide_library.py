"""Compiles Halide's pipelines ahead of time, for this machine, and calls them.

The libraries are kept between runs, and a call costs less than one through Halide's Python module.
"""

import ctypes
import hashlib
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from .frames import CACHE_LINE, Array, Size, aligned
from .halide_peer import Func, Halide, hl, x, y
from .pipelines import Outputs, Pipeline
from .places import OUTPUT

# Adams2019 takes minutes for each of these pipelines.
AUTOSCHEDULER = "Mullapudi2016"
SCHEDULES = ("sliding", "tiles", "passes", AUTOSCHEDULER)


@cache
def folder() -> Path:
    """Named after all that the compiled code depends on."""
    digest = hashlib.sha256(f"{version('halide')} {hl.get_host_target()}".encode())
    for module in ("pipelines", "halide_peer", "halide_library"):
        digest.update(Path(__file__).with_stem(module).read_bytes())
    path = OUTPUT / "halide" / digest.hexdigest()[:16]
    path.mkdir(parents=True, exist_ok=True)
    return path


def link(library: Path) -> None:
    """Turns the object of the same name into `library`."""
    compiled, partial = library.with_suffix(".o"), library.with_suffix(".partial")
    subprocess.run(["cc", "-shared", compiled, "-o", partial, "-lpthread", "-ldl"], check=True)
    partial.rename(library)
    compiled.unlink()


@cache
def runtime() -> ctypes.CDLL:
    library = folder() / "runtime.so"
    if not library.exists():
        hl.compile_standalone_runtime(str(library.with_suffix(".o")), hl.get_host_target())
        link(library)
    return ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)


def compile_object(outputs: list[Func], inputs: list[Func], path: Path, *features: str) -> None:
    """As a function named `pipeline`, for this processor, which checks none of its arguments."""
    target = hl.get_host_target()
    for feature in ("NoAsserts", "NoBoundsQuery", *features):
        target = target.with_feature(getattr(hl.TargetFeature, feature))
    hl.Pipeline(outputs).compile_to_object(str(path), inputs, "pipeline", target)


def fix_shape(image: Func, size: Size) -> None:
    image.set_host_alignment(CACHE_LINE)
    image.dim(0).set_bounds(0, size.width)
    image.dim(1).set_bounds(0, size.height).set_stride(size.width)


@cache
def load_autoscheduler() -> None:
    name = f"libautoschedule_{AUTOSCHEDULER.lower()}.so"
    hl.load_plugin(str(next(Path(hl.__file__).parent.rglob(name))))


class Buffer(ctypes.Structure):
    """`halide_buffer_t`, over an array of integers."""

    _fields_ = (
        ("device", ctypes.c_uint64),
        ("device_interface", ctypes.c_void_p),
        ("host", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("type_code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("dimensions", ctypes.c_int32),
        ("dim", ctypes.POINTER(ctypes.c_int32)),
        ("padding", ctypes.c_void_p),
    )

    def __init__(self, array: Array) -> None:
        axes = reversed(list(zip(array.shape, array.strides)))
        dim = [n for extent, stride in axes for n in (0, extent, stride // array.itemsize, 0)]
        super().__init__(
            host=array.ctypes.data,
            type_code=array.dtype.kind == "u",
            bits=8 * array.itemsize,
            lanes=1,
            dimensions=array.ndim,
            dim=(ctypes.c_int32 * len(dim))(*dim),
        )
        self.array = array


@dataclass(frozen=True)
class Library:
    """One pipeline under one schedule."""

    pipeline: Pipeline
    size: Size
    schedule: str

    @property
    def path(self) -> Path:
        width, height = self.size
        return folder() / f"{self.pipeline.name}-{width}x{height}-{self.schedule}.so"

    def build(self) -> None:
        p = Halide(self.size)
        pixel = hl.UInt(8) if self.pipeline.bits == 8 else hl.Int(16)
        frames = [hl.ImageParam(pixel, 2, f"frame{i}") for i in range(3)]
        inputs = [p.func(frame[x, y]) for frame in frames]
        out, *measures = self.pipeline.run(p, inputs)
        out.bound(x, 0, self.size.width).bound(y, 0, self.size.height)
        for image in [*frames, out.output_buffer()]:
            fix_shape(image, self.size)
            image.set_estimates(p.bounds)
        scalars = hl.Func()
        scalars[()] = tuple(hl.i32(m) for m in measures)
        if self.schedule == AUTOSCHEDULER:
            load_autoscheduler()
            out.set_estimates(p.bounds)
            settings = hl.AutoschedulerParams(AUTOSCHEDULER, {"parallelism": "1"})
            hl.Pipeline([out, scalars]).apply_autoscheduler(hl.get_host_target(), settings)
        else:
            p.schedule(inputs, out, self.schedule)
        compile_object([out, scalars], frames, self.path.with_suffix(".o"), "NoRuntime")
        link(self.path)

    def load(self, frames: list[Array]) -> Callable[[], Outputs]:
        runtime()
        function = ctypes.CDLL(str(self.path)).pipeline
        outputs = aligned(frames[0].shape, frames[0].dtype), *(np.zeros((), "i4") for _ in "12")
        buffers = [ctypes.byref(Buffer(array)) for array in [*frames, *outputs]]
        image, first, second = outputs

        def run() -> Outputs:
            if function(*buffers):
                raise SystemExit(f"{self.path.name} failed")
            return image, first, second

        return run


def libraries(pipeline: Pipeline, size: Size) -> list[Library]:
    schedules = () if pipeline.converges else SCHEDULES
    return [Library(pipeline, size, schedule) for schedule in schedules]
