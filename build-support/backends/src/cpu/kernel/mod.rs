//! A kernel as C. Its text names no line and no number, so equal loops share one function.

mod body;
mod extreme;
mod names;
mod operands;
mod order;
mod ports;
mod samples;
mod sinks;
mod sums;

use freia_templates::VECTOR_BYTES;

pub(super) use self::order::{Orders, Widening};
pub(super) use self::ports::{LineRead, Ports};
pub(super) use self::samples::are_on_samples;
use super::fuse::RowKernel;
use super::lanes::{LaneId, LaneOp, LaneType, Lanes};
use super::uniform::Uniform;

/// How many rows a column's kernel makes at once: `FR_GROUP` in the driver.
pub(super) const GROUP: i32 = 4;

/// How many pixels plain C makes in one inner loop: `FR_PLAIN_LANES` in the templates.
const PLAIN_LANES: i32 = 32;

/// A loop of more statements would take too long to compile for each row of a group.
const MOST_JAMMED: usize = 90;

/// What one call of a kernel makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum KernelRows {
    One,
    /// A block of rows. Its loop is unrolled and jammed to make so many at once, and they share what they can.
    Block(i32),
    /// A block of rows, of which its lanes make a [`GROUP`] at once.
    Groups,
}

impl KernelRows {
    fn copies(self) -> i32 {
        match self {
            KernelRows::Block(copies) => copies,
            _ => 1,
        }
    }

    pub fn group(self) -> i32 {
        if self == KernelRows::Groups {
            GROUP
        } else {
            self.copies()
        }
    }
}

/// A kernel's body for each size of vector.
pub(super) type KernelCode = [String; VECTOR_BYTES.len()];

pub(super) struct CompiledKernel {
    pub code: KernelCode,
    pub scalars: Vec<Uniform>,
    /// About how many instructions it takes for a vector of bytes.
    pub cost: usize,
}

/// How an iteration holds its pixels: in one vector of the narrowest type, and as many of each
/// wider type as that takes.
#[derive(Clone, Copy)]
struct VectorShape {
    /// The size of a vector, or 1 in plain C.
    bytes: i32,
    narrowest: LaneType,
}

impl VectorShape {
    /// Whether the body is a loop over single pixels, which is left to the C compiler to vectorise.
    fn is_scalar(self) -> bool {
        self.bytes == 1 && self.narrowest != LaneType::Bit
    }

    /// Whether a vector has several parts of 16 bytes, between which pixels move slowly.
    fn is_wide(self) -> bool {
        self.bytes > 16
    }

    fn parts(self, ty: LaneType) -> i32 {
        if self.is_scalar() {
            1
        } else {
            ty.bytes() / self.narrowest.bytes()
        }
    }

    /// How far an iteration moves: in pixels, or in bytes in a kernel of bits.
    fn step(self) -> i32 {
        match self.bytes {
            1 if self.is_scalar() => PLAIN_LANES,
            1 => 8,
            bytes => bytes / self.narrowest.bytes(),
        }
    }

    /// What the names of its operations start with. Plain C holds bits in words.
    fn prefix(self) -> char {
        match self.bytes {
            1 if self.is_scalar() => 'p',
            1 => 'w',
            _ => 'v',
        }
    }
}

/// Splats that cost less to make than to pass.
fn is_literal(value: &Uniform) -> bool {
    matches!(value.constant(), Some(0 | -1))
}

fn narrowest(lanes: &Lanes, orders: &Orders, kernel: &RowKernel) -> LaneType {
    let types = |&at: &LaneId| {
        let types = lanes[at]
            .args
            .iter()
            .copied()
            .chain([at])
            .map(|at| lanes[at].ty);
        // The pixels that count are found as bytes, and then widened in the same way.
        let counts = matches!(lanes[at].op, LaneOp::Total(..)) && orders.of(at).is_some();
        types.chain(counts.then_some(LaneType::U8))
    };
    let types = kernel.nodes.iter().flat_map(types);
    types
        .filter(|&ty| ty != LaneType::Bit)
        .min()
        .unwrap_or(LaneType::Bit)
}

/// The ports of a kernel of the pass. It makes several rows at once if those have enough work in common.
pub(super) fn ports(lanes: &Lanes, orders: &Orders, kernel: &RowKernel) -> Ports {
    let ports = |copies| Ports::new(lanes, kernel, KernelRows::Block(copies));
    let shape = VectorShape {
        bytes: 32,
        narrowest: narrowest(lanes, orders, kernel),
    };
    let reads_sideways = |read: &LineRead| read.reach > 0 && read.extra > 0;
    if shape.narrowest == LaneType::Bit || !ports(1).reads.iter().any(reads_sideways) {
        return ports(1);
    }
    let [one, two] =
        [1, 2].map(|copies| body::write(lanes, orders, kernel, &ports(copies), shape).1);
    let shared = 2 * one - two;
    match one {
        _ if 6 * shared < one => ports(1),
        ..=MOST_JAMMED => ports(GROUP),
        _ if one <= 2 * MOST_JAMMED => ports(2),
        _ => ports(1),
    }
}

pub(super) fn compile(
    lanes: &Lanes,
    orders: &Orders,
    kernel: &RowKernel,
    ports: &Ports,
) -> CompiledKernel {
    let scalars = kernel.nodes.iter().filter_map(|&at| lanes.uniform(at));
    let scalars = scalars.filter(|value| !is_literal(value)).cloned();
    let narrowest = narrowest(lanes, orders, kernel);
    let written = VECTOR_BYTES.map(|bytes| {
        body::write(
            lanes,
            orders,
            kernel,
            ports,
            VectorShape { bytes, narrowest },
        )
    });
    let statements = written[2].1 / ports.rows.group() as usize + 4 * ports.count();
    CompiledKernel {
        code: written.map(|(text, _)| text),
        scalars: scalars.collect(),
        cost: statements * narrowest.bits() / 8,
    }
}
