//! The helper file of the `cpu` target.

use minijinja::context;

use crate::render::render;

macro_rules! source {
    ($name:literal) => {
        include_str!(concat!("../c/cpu/", $name))
    };
}

/// The driver's files in order, with a name on those that are only included where they are used.
const DRIVER: [(Option<&str>, &str); 22] = [
    (None, source!("tables.c")),
    (None, source!("numbers.c")),
    (None, source!("pixels.c")),
    (None, source!("plan.c")),
    (None, source!("lines.c")),
    (Some("morph"), source!("morph.c")),
    (Some("median"), source!("median.c")),
    (Some("runs"), source!("runs.c")),
    (Some("boxes"), source!("boxes.c")),
    (Some("dots"), source!("dots.c")),
    (Some("mean"), source!("mean.c")),
    (Some("sliding_median"), source!("sliding_median.c")),
    (Some("grid"), source!("grid.c")),
    (None, source!("totals.c")),
    (Some("histogram"), source!("histogram.c")),
    (None, source!("build.c")),
    (None, source!("layout.c")),
    (None, source!("start.c")),
    (None, source!("margins.c")),
    (None, source!("step.c")),
    (None, source!("run.c")),
    (None, source!("views.c")),
];

/// The lane operations that are only included where they are used.
const OPERATIONS: [(&str, &str); 4] = [
    ("floats", source!("floats.c")),
    ("lookup", source!("lookup.c")),
    ("channels", source!("channels.c")),
    ("luma", source!("luma.c")),
];

/// The sizes of vector that kernels are written for. The first stands for plain C.
pub const VECTOR_BYTES: [i32; 4] = [1, 16, 32, 64];

/// A kernel of the driver that is not made of lanes, since it loops over taps or carries a sum along the row.
#[derive(Clone, Copy, Debug)]
pub enum CpuKernel {
    /// The extreme of runs of bits.
    BitRuns {
        /// Whether it is the least.
        erodes: bool,
    },
    /// The sums of a rectangle.
    Box {
        /// Whether wide vectors leave those of bytes as the even ones and the odd.
        by_parity: bool,
    },
    /// A weighted sum of any number of taps.
    Dots,
}

impl CpuKernel {
    /// Its body for each of [`VECTOR_BYTES`], from lanes of `from` bits to those of `to`.
    pub fn render(self, from: usize, to: usize) -> [String; VECTOR_BYTES.len()] {
        let (template, own) = match self {
            CpuKernel::BitRuns { erodes } => (source!("bit_runs.c.j2"), context! { erodes }),
            CpuKernel::Box { by_parity } => (source!("boxes.c.j2"), context! { by_parity }),
            CpuKernel::Dots => {
                let neon = render(source!("dots_neon.c.j2"), context! { from, to });
                (source!("dots.c.j2"), context! { neon })
            }
        };
        VECTOR_BYTES.map(|bytes| render(template, context! { bytes, from, to, ..own.clone() }))
    }
}

/// What the `cpu` target generates for one source file.
#[derive(Clone, Debug)]
pub struct CpuHelper {
    /// The macro of the only instruction set to compile, as `freia_isa.h` takes it.
    pub only_isa: Option<&'static str>,
    /// The names of the optional stages and lane operations that are used.
    pub library: Vec<&'static str>,
    /// The body of each kernel, for each of [`VECTOR_BYTES`].
    pub kernels: Vec<[String; VECTOR_BYTES.len()]>,
    /// The C functions that run the kernels.
    pub routines: Vec<String>,
}

impl CpuHelper {
    /// The text of the driver's files that the routines need.
    pub(crate) fn driver(&self) -> Vec<&'static str> {
        let used =
            (DRIVER.iter()).filter(|it| it.0.is_none_or(|name| self.library.contains(&name)));
        used.map(|&(_, text)| text).collect()
    }

    /// The driver, the kernels for every instruction set, and the routines. It follows
    /// `freia_helper.h` and [`OVERLAP`](crate::OVERLAP).
    pub fn render(self) -> String {
        let operations = OPERATIONS.iter().filter(|it| self.library.contains(&it.0));
        let counts = self
            .library
            .contains(&"counts")
            .then(|| render(source!("counts.c.j2"), context! {}));
        let values = context! {
            only_isa => self.only_isa,
            operations => Vec::from_iter(operations.map(|&(_, text)| text.to_owned()).chain(counts)),
            driver => self.driver(),
            x86 => source!("x86.c"),
            neon => concat!(source!("neon_intrinsics.c"), "\n", source!("neon.c")),
            plain => source!("plain.c"),
            kernels => self.kernels,
            routines => self.routines,
        };
        render(source!("helper.c.j2"), values) + "\n"
    }
}
