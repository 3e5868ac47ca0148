//! What all windows share: the order of pixels, and the stage for a grid that is not unrolled.

use super::super::lanes::{DriverStage, LaneId, LaneOp, LaneType, Lanes, Simd};
use super::super::uniform::Uniform;
use super::{Held, PassLowering};
use freia_graph::range::Range;
use freia_graph::{Border, Combine, Depth, Id, Op, Window};

/// A grid with more taps than this in one stage is left to the driver's loop.
pub(super) const MOST_TAPS: usize = 64;

/// How pixels are recoded so that lanes order them, which they do only for bytes and for signed
/// integers. Doing it twice gives the pixels back.
#[derive(Clone, Copy)]
pub(super) enum SortKey {
    Plain,
    /// A `u16` with its top bit flipped.
    Unsigned,
    /// As [`Depth::sort_key`].
    Float,
}

impl SortKey {
    pub fn of_lanes(self, lanes: &mut Lanes, node: LaneId) -> LaneId {
        match self {
            SortKey::Plain => node,
            SortKey::Unsigned => lanes.with(Simd::Xor, node, 0x8000),
            SortKey::Float => {
                let sign = lanes.unary(Simd::Shr(31), node);
                let magnitude = lanes.with(Simd::And, sign, i128::from(i32::MAX));
                lanes.apply(Simd::Xor, node, magnitude)
            }
        }
    }

    pub fn of_border(self, border: Border) -> Border {
        match (self, border) {
            (SortKey::Unsigned, Border::Constant(value)) => Border::Constant(value - 0x8000),
            (SortKey::Float, Border::Constant(bits)) => Border::Constant(Depth::F32.sort_key(bits)),
            _ => border,
        }
    }
}

impl PassLowering<'_> {
    pub(super) fn window(&mut self, window: Window, id: Id) -> Held {
        match window.combine {
            Combine::Extreme(morph) => self.morph(morph, window, id),
            Combine::Median => self.median(window, id),
            Combine::Sum if self.depth(id) == Depth::F32 => {
                Held::Lanes(self.float_sum(window.border, id))
            }
            Combine::Sum => Held::Lanes(self.sum(window, id)),
            Combine::Mean => Held::Lanes(self.mean(id)),
        }
    }

    /// A plane in the narrowest lanes that order all of `range`.
    pub(super) fn sort_keys(&mut self, id: Id, range: Range) -> (LaneId, SortKey) {
        let (ty, key) = match (self.depth(id), LaneType::ordering(range)) {
            (Depth::F32, ty) => (ty, SortKey::Float),
            (Depth::U16, LaneType::I32) => (LaneType::I16, SortKey::Unsigned),
            (_, ty) => (ty, SortKey::Plain),
        };
        let pixels = self.pixels(id, ty);
        (key.of_lanes(&mut self.lanes, pixels), key)
    }

    /// The scalars of the driver's stage for a window.
    pub(super) fn grid_scalars(&mut self, id: Id) -> Vec<Uniform> {
        let args = &self.graph[id].args;
        let table = Uniform::from(self.table(args[1]) as i128);
        let numbers = args[2..].iter().map(|&arg| self.scalar(arg));
        numbers.chain([table]).collect()
    }

    /// Window `id` over `node`, as a stage of the driver.
    pub(super) fn grid_stage(
        &mut self,
        id: Id,
        combine: Combine,
        border: Border,
        node: LaneId,
    ) -> LaneId {
        let (on_floats, ty) = match combine {
            Combine::Sum => (self.depth(id) == Depth::F32, LaneType::I32),
            Combine::Mean => (false, self.depth(id).into()),
            _ => (false, self.lanes[node].ty),
        };
        let table = &self.graph[self.graph[id].args[1]];
        let stage = DriverStage::Grid {
            has_few_taps: table.op == Op::Table && table.args.len() <= u8::MAX.into(),
            combine,
            border,
            on_floats,
        };
        let mut scalars = self.grid_scalars(id);
        if combine == Combine::Mean {
            scalars.extend([0, 0].map(Uniform::from));
        }
        self.lanes.add(LaneOp::Stage(stage, scalars), &[node], ty)
    }
}
