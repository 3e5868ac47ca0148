//! Erosion and dilation by a known element and count, as a few stages of taps.

use super::super::lanes::{Kind, Lane, Pad, Prim, Ref, Stage, Window};
use super::{Lowering, Value};
use crate::shape::{Shape, corners, shape};
use freia_graph::{Id, Morph, element};

/// Counts beyond these are left to the driver, which knows the size of the image.
const MOST_DOUBLED: i128 = 256;
const MOST_REPEATED: i128 = 4;

const MOST_TAPS: i32 = 9;

/// From this length on, a column is cheaper for a block of rows at once.
const LONG_COLUMN: i32 = 5;

/// The cost of a stage whose taps are on several rows, in about a tenth of a nanosecond for a vector.
fn cost(kind: Kind, taps: i32) -> i32 {
    // Rows of bits are so short that calling a stage is most of its cost.
    let stage = if kind == Kind::Bit { 24 } else { 8 };
    stage + 4 * taps
}

/// The cheapest way to grow a window from `span` to `length` pixels: its cost, and the taps of
/// each stage.
fn radices(kind: Kind, span: i32, length: i32) -> (i32, Vec<i32>) {
    let all = (length + span - 1) / span;
    let splits = (3..=all.min(MOST_TAPS))
        .chain((all == 2).then_some(2))
        .map(|taps| {
            let (later, mut rest) = radices(kind, span * taps, length);
            rest.insert(0, taps);
            (cost(kind, taps) + later, rest)
        });
    splits.min_by_key(|(cost, _)| *cost).unwrap_or_default()
}

impl Lowering<'_> {
    /// The element and the count, if both are known and modest.
    fn unrolled(&self, element: Id, steps: Id) -> Option<(i128, i32)> {
        let element = self.ranges[element].constant()? & 0o1777;
        let steps = self.ranges[steps].constant()?;
        let most = match shape(element) {
            Shape::Other => MOST_REPEATED,
            _ => MOST_DOUBLED,
        };
        (element & element::HEX == 0 && steps <= most).then_some((element, steps as i32))
    }

    pub(super) fn runs_on_bits(&self, element: Id, steps: Id) -> bool {
        self.ranges.has_centre(self.graph, element) && self.unrolled(element, steps).is_some()
    }

    pub(super) fn morph(&mut self, morph: Morph, args: &[Id]) -> Value {
        let (image, element) = (args[0], args[1]);
        // Without its centre an element may find no pixel, and gives a limit of the depth.
        let kind = match self.value(image) {
            _ if !self.ranges.has_centre(self.graph, element) => self.depth(image).into(),
            Value::Mask(mask) => return Value::Mask(self.morph_mask(morph, mask, args)),
            Value::Uniform(value) => return Value::Uniform(value),
            Value::Grey(_) => self.narrowest(image),
        };
        let pixels = self.pixels(image, kind);
        Value::Grey(self.morph_lanes(morph, pixels, args))
    }

    /// `node` stands for the first of the operation's `args`.
    pub(super) fn morph_lanes(&mut self, morph: Morph, node: Ref, args: &[Id]) -> Ref {
        let (alone, element, steps) = (self.uses[&args[0]] == 1, args[1], args[2]);
        let kind = self.lanes[node].kind;
        let Some((element, steps)) = self.unrolled(element, steps) else {
            let scalars = vec![self.scalar(element), self.scalar(steps)];
            return self
                .lanes
                .add(Lane::Stage(Stage::Morph(morph), scalars), &[node], kind);
        };
        let identity = kind.identity(morph);
        let absent = Pad::Value(identity);
        match shape(element) {
            Shape::Rectangle { across, down } => {
                let ((up, down), across) = (down.reach(steps), across.reach(steps));
                let prim = kind.extreme(morph);
                if up + down + 1 < LONG_COLUMN {
                    let taps = (-up..=down).map(|dy| (0, dy));
                    let column = match up + down {
                        0 => node,
                        _ => self.extreme(morph, node, taps, Pad::Edge),
                    };
                    return self.along_row(prim, column, across, identity);
                }
                // The row goes with the kernel that makes the operand, where there is one for it alone.
                let is_made = !self.lanes[node].is_line() && self.lanes[node].op != Lane::Pack;
                let (before, after) = match alone && is_made {
                    true => (across, (0, 0)),
                    false => ((0, 0), across),
                };
                let row = self.along_row(prim, node, before, identity);
                let column = Lane::Column(morph, Window { up, down });
                let column = self.lanes.add(column, &[row], kind);
                self.along_row(prim, column, after, identity)
            }
            Shape::Diagonal { dx, sides } => {
                let (back, forth) = sides.reach(steps);
                let side = |length: i32| radices(kind, 1, length + 1).0;
                if cost(kind, back + forth + 1) <= side(back) + side(forth) {
                    return self.extreme(
                        morph,
                        node,
                        (-back..=forth).map(|at| (at * dx, at)),
                        absent,
                    );
                }
                // One side at a time: beyond the image, only that side's pixels are surely absent.
                let behind = self.segment(morph, node, (dx, 1), (back, 0), absent);
                self.segment(morph, behind, (dx, 1), (0, forth), absent)
            }
            Shape::Diamond => self.diamond(morph, node, steps),
            Shape::Other if element == 0 && steps > 0 => self.lanes.splat(kind, identity),
            Shape::Other => (0..steps).fold(node, |node, _| {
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
        node: Ref,
        offsets: impl Iterator<Item = (i32, i32)>,
        pad: Pad,
    ) -> Ref {
        let prim = self.lanes[node].kind.extreme(morph);
        let mut best = None;
        for (dx, dy) in offsets {
            let tap = self.lanes.tap(node, dx, dy, pad);
            best = Some(best.map_or(tap, |best| self.lanes.apply(prim, best, tap)));
        }
        best.unwrap_or(node)
    }

    /// The pixels from `back` behind to `forth` ahead. Windows double backwards, and only the last
    /// step looks ahead, so the loop has to lead but once.
    fn along_row(&mut self, prim: Prim, node: Ref, (back, forth): (i32, i32), pad: i128) -> Ref {
        if back + forth == 0 {
            return node;
        }
        let half = back.max((back + forth) / 2) + 1;
        let (mut window, mut span) = (self.lanes.within(node, pad), 1);
        while span < half {
            let growth = span.min(half - span);
            let behind = self.lanes.slide(window, -growth, pad);
            (window, span) = (self.lanes.apply(prim, window, behind), span + growth);
        }
        let [first, last] = [half - 1 - back, forth].map(|dx| self.lanes.slide(window, dx, pad));
        self.lanes.apply(prim, first, last)
    }

    /// The pixels from `back` steps behind to `forth` ahead. Every partial window holds its own
    /// pixel, so along an axis the one at the edge can stand for those beyond it.
    fn segment(
        &mut self,
        morph: Morph,
        mut node: Ref,
        (dx, dy): (i32, i32),
        (mut back, mut forth): (i32, i32),
        pad: Pad,
    ) -> Ref {
        let mut span = 1;
        for taps in radices(self.lanes[node].kind, 1, back + forth + 1).1 {
            let growth = ((taps - 1) * span).min(back + forth);
            // Centred where possible, so that one tap is aligned.
            let behind = ((taps - 1) / 2 * span).clamp((growth - forth).max(0), back.min(growth));
            let offsets = (0..taps).map(|tap| (tap * span).min(growth) - behind);
            node = self.extreme(morph, node, offsets.map(|at| (at * dx, at * dy)), pad);
            (span, back, forth) = (span + growth, back - behind, forth - (growth - behind));
        }
        node
    }

    fn diamond(&mut self, morph: Morph, mut node: Ref, radius: i32) -> Ref {
        for (stage, corners) in corners(radius).enumerate() {
            let taps = corners.into_iter().chain((stage == 0).then_some((0, 0)));
            node = self.extreme(morph, node, taps, Pad::Edge);
        }
        node
    }
}
