//! Erosion and dilation by known taps, as a few stages of them.

use super::super::lanes::{ColumnSpan, DriverStage, Extreme, LaneId, LaneOp, LaneType, Simd};
use super::mask::TwoValued;
use super::{Held, PassLowering};
use crate::shape::{Shape, corners, shape};
use freia_graph::range::Range;
use freia_graph::{Border, Combine, Depth, Id, Morph, Tap, Taps, Window, element};

/// Counts beyond these are left to the driver, which knows the size of the image.
const MOST_DOUBLED: i128 = 256;
const MOST_REPEATED: i128 = 4;

/// More taps than this are cheaper as the driver's runs, unless they are a few runs that registers can make.
const MOST_OFFSETS: usize = 36;
const MOST_RUNS: usize = 11;

/// No kernel makes a longer run in registers, or more rows of bits.
const LONGEST_RUN: i32 = 33;
const MOST_ROWS_OF_BITS: i32 = 7;

/// The most taps of a stage that lengthens a line.
const MOST_RADIX: i32 = 9;

/// From this length on, a column is cheaper for a block of rows at once.
const LONG_COLUMN: i32 = 5;

/// The cost of a stage whose taps are on several rows, in about a tenth of a nanosecond for a vector.
fn cost(ty: LaneType, taps: i32) -> i32 {
    // Rows of bits are so short that calling a stage is most of its cost.
    let stage = if ty == LaneType::Bit { 24 } else { 8 };
    stage + 4 * taps
}

/// The cheapest way to grow a window from `span` to `length` pixels: its cost, and the taps of
/// each stage.
fn radices(ty: LaneType, span: i32, length: i32) -> (i32, Vec<i32>) {
    let all = (length + span - 1) / span;
    let splits = (3..=all.min(MOST_RADIX))
        .chain((all == 2).then_some(2))
        .map(|taps| {
            let (later, mut rest) = radices(ty, span * taps, length);
            rest.insert(0, taps);
            (cost(ty, taps) + later, rest)
        });
    splits.min_by_key(|(cost, _)| *cost).unwrap_or_default()
}

/// The taps of a window that are known, and few enough to become kernels of their own.
enum Unrolled {
    /// The rows, and the columns to the left and to the right.
    Rectangle(ColumnSpan, (i32, i32)),
    /// An element, and how often it is repeated.
    Steps(i128, i32),
    Offsets(Vec<Tap>),
}

impl Unrolled {
    fn of_steps(element: i128, steps: i128) -> Option<Unrolled> {
        let most = match shape(element) {
            Shape::Other => MOST_REPEATED,
            _ => MOST_DOUBLED,
        };
        (element & element::HEX == 0 && steps <= most).then(|| match shape(element) {
            Shape::Rectangle { across, down } => {
                let (up, down) = down.reach(steps as i32);
                Unrolled::Rectangle(ColumnSpan { up, down }, across.reach(steps as i32))
            }
            _ => Unrolled::Steps(element, steps as i32),
        })
    }

    fn of_taps(taps: Vec<Tap>, border: Border, ty: LaneType) -> Option<Unrolled> {
        let reach = |side: fn(&Tap) -> i32| taps.iter().map(side).fold(0, i32::max);
        let [left, right, up, down] = [
            |it: &Tap| -it.dx,
            |it: &Tap| it.dx,
            |it: &Tap| -it.dy,
            |it: &Tap| it.dy,
        ]
        .map(reach);
        // Within a rectangle around the pixel, these borders only repeat taps that it has anyway.
        let adds_nothing = match border {
            Border::Skip | Border::Replicate => true,
            Border::Reflect | Border::Reflect101 => left == right && up == down,
            Border::Constant(_) => false,
        };
        if adds_nothing && taps.len() == ((left + right + 1) * (up + down + 1)) as usize {
            return Some(Unrolled::Rectangle(ColumnSpan { up, down }, (left, right)));
        }
        let all = Extreme::new(Morph::Erode, taps.iter().map(|it| (it.dx, it.dy)), border);
        let has_few_runs = all.runs().len() <= MOST_RUNS && all.fits_registers(ty);
        (taps.len() <= MOST_OFFSETS || has_few_runs).then_some(Unrolled::Offsets(taps))
    }
}

impl PassLowering<'_> {
    fn unrolled(&self, window: Window, id: Id, ty: LaneType) -> Option<Unrolled> {
        let args = &self.graph[id].args;
        let constant = |at: usize| self.ranges[args[at]].constant();
        match window.taps {
            Taps::Element => Unrolled::of_steps(constant(1)? & 0o1777, constant(2)?),
            Taps::Grid => {
                Unrolled::of_taps(self.graph.constant_grid(args)?.taps(), window.border, ty)
            }
        }
    }

    /// Whether the result has no other values than its operand, which has these two.
    fn only_selects(&self, window: Window, id: Id, plane: TwoValued) -> bool {
        let are_limits =
            Range::exactly(plane.on).with(plane.off) == Range::of(self.depth(id).int());
        !matches!(window.border, Border::Constant(_))
            && (are_limits
                || self
                    .ranges
                    .always_has_tap(self.graph, window, &self.graph[id].args))
    }

    pub(super) fn runs_on_bits(&self, window: Window, id: Id) -> bool {
        matches!(window.combine, Combine::Extreme(_))
            && matches!(window.border, Border::Skip | Border::Replicate)
            && (window.taps == Taps::Grid || self.unrolled(window, id, LaneType::Bit).is_some())
    }

    pub(super) fn morph(&mut self, morph: Morph, window: Window, id: Id) -> Held {
        let (args, depth) = (&self.graph[id].args, self.depth(id));
        if let Held::TwoValued(plane) = self.value(args[0])
            && depth != Depth::F32
            && self.only_selects(window, id, plane)
        {
            return Held::TwoValued(self.morph_two_valued(window, plane, id));
        }
        // One tap is a shift, for which the order of pixels does not matter.
        if window.taps == Taps::Grid
            && let Some(grid) = self.graph.constant_grid(args)
            && let [Tap { dx, dy, .. }] = grid.taps()[..]
            && !matches!(window.border, Border::Skip | Border::Constant(_))
        {
            let pixels = self.pixels(args[0], self.lane_type(args[0]));
            return Held::Lanes(self.lanes.tap(pixels, dx, dy, window.border));
        }
        // A pixel without a tap gets the limit of the lanes, which must then be that of the depth.
        let range = match self.ranges.always_has_tap(self.graph, window, args) {
            true => self.ranges[id],
            false => Range::of(depth.int()),
        };
        let (node, key) = self.sort_keys(args[0], range);
        let border = key.of_border(window.border);
        let extremes = self.morph_lanes(morph, Window { border, ..window }, node, id);
        let pixels = key.of_lanes(&mut self.lanes, extremes);
        Held::Lanes(
            self.lanes
                .with(Simd::And, pixels, if depth == Depth::Bool { 1 } else { -1 }),
        )
    }

    /// Window `id`, with `node` in place of its plane.
    pub(super) fn morph_lanes(
        &mut self,
        morph: Morph,
        window: Window,
        node: LaneId,
        id: Id,
    ) -> LaneId {
        let (args, ty) = (&self.graph[id].args, self.lanes[node].ty);
        let border = match window.border {
            Border::Skip => Border::Constant(ty.identity(morph) as i32),
            border => border,
        };
        match self.unrolled(window, id, ty) {
            Some(Unrolled::Rectangle(span, across)) => self.rectangle(morph, node, span, across),
            Some(Unrolled::Steps(element, steps)) => {
                self.steps(morph, node, element, steps, border)
            }
            Some(Unrolled::Offsets(taps)) => {
                self.extreme(morph, node, taps.iter().map(|tap| (tap.dx, tap.dy)), border)
            }
            None if window.taps == Taps::Grid => {
                self.grid_stage(id, Combine::Extreme(morph), border, node)
            }
            None => {
                let scalars = vec![self.scalar(args[1]), self.scalar(args[2])];
                self.lanes.add(
                    LaneOp::Stage(DriverStage::Steps(morph), scalars),
                    &[node],
                    ty,
                )
            }
        }
    }

    fn rectangle(
        &mut self,
        morph: Morph,
        node: LaneId,
        span: ColumnSpan,
        (left, right): (i32, i32),
    ) -> LaneId {
        let (ty, rows) = (self.lanes[node].ty, span.up + span.down + 1);
        let taps = (-span.up..=span.down).flat_map(|dy| (-left..=right).map(move |dx| (dx, dy)));
        // One stage does it all if it has few rows.
        let is_small = rows == 1
            || if ty == LaneType::Bit {
                rows <= MOST_ROWS_OF_BITS
            } else {
                rows <= 3
            };
        if is_small && left + right < LONGEST_RUN {
            let whole = Extreme::new(morph, taps, Border::Replicate);
            if whole.fits_registers(ty) {
                return self.lanes.extreme(node, whole);
            }
        }
        let column = match rows {
            1 => node,
            ..LONG_COLUMN => self.extreme(
                morph,
                node,
                (-span.up..=span.down).map(|dy| (0, dy)),
                Border::Replicate,
            ),
            _ => self.lanes.add(LaneOp::Column(morph, span), &[node], ty),
        };
        self.along_row(morph, column, (left, right))
    }

    /// For any element but a rectangle. `absent` pads with the identity.
    fn steps(
        &mut self,
        morph: Morph,
        node: LaneId,
        element: i128,
        steps: i32,
        absent: Border,
    ) -> LaneId {
        let ty = self.lanes[node].ty;
        match shape(element) {
            Shape::Diagonal { dx, sides } => {
                let (back, forth) = sides.reach(steps);
                let side = |length: i32| radices(ty, 1, length + 1).0;
                if cost(ty, back + forth + 1) <= side(back) + side(forth) {
                    return self.extreme(
                        morph,
                        node,
                        (-back..=forth).map(|at| (at * dx, at)),
                        absent,
                    );
                }
                // One side at a time: beyond the image, only that side's pixels are surely absent.
                let behind = self.segment(morph, (node, 1), (dx, 1), (back, 0), absent);
                self.segment(morph, (behind, 1), (dx, 1), (0, forth), absent)
            }
            Shape::Diamond => self.diamond(morph, node, steps),
            _ => (0..steps).fold(node, |node, _| {
                let entries = (0..9).filter(|entry| element >> entry & 1 == 1);
                self.extreme(
                    morph,
                    node,
                    entries.map(|at| (at % 3 - 1, at / 3 - 1)),
                    absent,
                )
            }),
        }
    }

    fn extreme(
        &mut self,
        morph: Morph,
        node: LaneId,
        offsets: impl Iterator<Item = (i32, i32)>,
        pad: Border,
    ) -> LaneId {
        self.lanes.extreme(node, Extreme::new(morph, offsets, pad))
    }

    /// The pixels from `back` behind to `forth` ahead: a run that registers can make, and then taps of that.
    fn along_row(&mut self, morph: Morph, node: LaneId, (back, forth): (i32, i32)) -> LaneId {
        let (ty, length) = (self.lanes[node].ty, back + forth + 1);
        let run = |behind: i32, length: i32| {
            Extreme::new(
                morph,
                (0..length).map(|at| (at - behind, 0)),
                Border::Replicate,
            )
        };
        if length == 1 {
            return node;
        }
        if run(back, length).fits_registers(ty) {
            return self.lanes.extreme(node, run(back, length));
        }
        let longest = if ty == LaneType::Bit {
            24
        } else {
            16 / ty.bytes()
        };
        let first = if ty != LaneType::Bit && 2 * length <= 3 * longest {
            longest / 2
        } else {
            longest
        };
        let behind = (first / 2).clamp((first - 1 - forth).max(0), back.min(first - 1));
        let node = self.lanes.extreme(node, run(behind, first));
        self.segment(
            morph,
            (node, first),
            (1, 0),
            (back - behind, forth - (first - 1 - behind)),
            Border::Replicate,
        )
    }

    /// Grows windows of `span` pixels by `back` steps behind and `forth` ahead. Every partial window holds its own
    /// pixel, so along an axis the one at the edge can stand for those beyond it.
    fn segment(
        &mut self,
        morph: Morph,
        (mut node, mut span): (LaneId, i32),
        (dx, dy): (i32, i32),
        (mut back, mut forth): (i32, i32),
        pad: Border,
    ) -> LaneId {
        for taps in radices(self.lanes[node].ty, span, span + back + forth).1 {
            let growth = ((taps - 1) * span).min(back + forth);
            // Centred where possible, so that one tap is aligned.
            let behind = ((taps - 1) / 2 * span).clamp((growth - forth).max(0), back.min(growth));
            let offsets = (0..taps).map(|tap| (tap * span).min(growth) - behind);
            node = self.extreme(morph, node, offsets.map(|at| (at * dx, at * dy)), pad);
            (span, back, forth) = (span + growth, back - behind, forth - (growth - behind));
        }
        node
    }

    fn diamond(&mut self, morph: Morph, mut node: LaneId, radius: i32) -> LaneId {
        for (stage, corners) in corners(radius).enumerate() {
            let taps = corners.into_iter().chain((stage == 0).then_some((0, 0)));
            node = self.extreme(morph, node, taps, Border::Replicate);
        }
        node
    }
}
