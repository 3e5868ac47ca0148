//! Composite calls, as the atomic calls that define them. Each reads its operands again at every
//! step, since the output may be one of them.

use super::{Evaluator, Outcome};
use crate::ir::{ImageCall, SizedCall};
use crate::region::Reason;
use crate::region::place::Symbolic;
use freia_graph::{Freia, Id, Int, Morph, Op, Point, element};

/// What keeps the result of this morphology within a mask.
fn bound(morph: Morph) -> Op {
    Op::Freia(Freia::Point(if morph == Morph::Dilate {
        Point::Inf
    } else {
        Point::Sup
    }))
}

impl Evaluator<'_> {
    pub(super) fn composite(&mut self, call: ImageCall, args: &[Symbolic]) -> Outcome<()> {
        match (call, args) {
            (ImageCall::Sized(kind, morph), [out, source, connexity, size]) => {
                let images = self.alike([out, source])?;
                let extent = [self.grid(connexity)?, self.steps(size)?];
                self.sized(kind, morph, images, extent);
            }
            (ImageCall::Geodesic(morph), [out, marker, mask, connexity, size]) => {
                let [out, marker, mask] = self.alike([out, marker, mask])?;
                let extent = [self.grid(connexity)?, self.steps(size)?];
                self.apply(Op::Freia(Freia::Morph(morph)), &[out, marker], &extent);
                self.apply(bound(morph), &[out, out, mask], &[]);
            }
            (ImageCall::Reconstruct(morph), [marker, mask, connexity]) => {
                let [marker, mask] = self.alike([marker, mask])?;
                let grid = self.grid(connexity)?;
                self.apply(Op::Reconstruct(morph), &[marker, marker, mask], &[grid]);
            }
            (ImageCall::ReconstructDual, [marker, mask, connexity]) => {
                let [out, mask] = self.alike([marker, mask])?;
                let (grid, marker, mask) = (self.grid(connexity)?, self.get(out), self.get(mask));
                let sides = [Morph::Dilate, Morph::Erode].map(|morph| {
                    let bounded = self.compute(bound(morph), &[marker, mask], out);
                    self.compute(Op::Reconstruct(morph), &[bounded, mask, grid], out)
                });
                let sum = self.compute(Op::Freia(Freia::Point(Point::Add)), &sides, out);
                let levelled = self.compute(Op::Freia(Freia::Point(Point::Sub)), &[sum, mask], out);
                self.put(out, levelled);
            }
            (ImageCall::Regional(morph), [out, source, level, connexity]) => {
                let [out, source] = self.alike([out, source])?;
                let (level, grid) = (self.int(level, Int::I32)?, self.grid(connexity)?);
                let shift = if morph == Morph::Dilate {
                    Point::SubSat
                } else {
                    Point::AddSat
                };
                self.apply(Op::Freia(Freia::Point(shift)), &[out, source], &[level]);
                self.apply(Op::Reconstruct(morph), &[out, out, source], &[grid]);
            }
            _ => return self.refuse(Reason::Opaque("a call with these arguments")),
        }
        Ok(())
    }

    /// A count of steps. It is 0 if a loop around the call has no iteration: the call may be
    /// hoisted out of that loop, and a size such as `n - 1` would then take 2³² steps.
    fn steps(&mut self, size: &Symbolic) -> Outcome<Id> {
        let mut steps = self.int(size, Int::U32)?;
        if self.graph.as_constant(steps).is_none() {
            let none = self.graph.constant(Int::U32, 0);
            for rolled in self.rolled.iter().filter(|it| it.entered.is_some()) {
                steps = self.graph.select(rolled.starts, steps, none);
            }
        }
        Ok(steps)
    }

    /// The neighbourhood of a connexity.
    fn grid(&mut self, connexity: &Symbolic) -> Outcome<Id> {
        let connexity = self.int(connexity, Int::I32)?;
        let valid = self.is_one_of(connexity, &[4, 6, 8]);
        self.require(valid)?;
        let mut grid = self.graph.constant(Int::I32, element::CONNEX_8);
        for (number, element) in [(4, element::CONNEX_4), (6, element::CONNEX_6)] {
            let (chosen, element) = (
                self.graph.equals(connexity, number),
                self.graph.constant(Int::I32, element),
            );
            grid = self.graph.select(chosen, element, grid);
        }
        Ok(grid)
    }

    /// `extent` is the neighbourhood and the number of steps.
    fn sized(&mut self, kind: SizedCall, morph: Morph, [out, source]: [usize; 2], extent: [Id; 2]) {
        if kind == SizedCall::Gradient {
            let source = self.get(source);
            let sides = [Morph::Dilate, Morph::Erode].map(|morph| {
                self.compute(
                    Op::Freia(Freia::Morph(morph)),
                    &[source, extent[0], extent[1]],
                    out,
                )
            });
            let difference = self.compute(Op::Freia(Freia::Point(Point::Sub)), &sides, out);
            return self.put(out, difference);
        }
        self.apply(Op::Freia(Freia::Morph(morph)), &[out, source], &extent);
        match kind {
            SizedCall::Filter {
                by_reconstruction: true,
            }
            | SizedCall::TopHat {
                by_reconstruction: true,
            } => {
                self.apply(
                    Op::Reconstruct(morph.dual()),
                    &[out, out, source],
                    &extent[..1],
                );
            }
            SizedCall::Filter { .. } | SizedCall::TopHat { .. } => {
                self.apply(Op::Freia(Freia::Morph(morph.dual())), &[out, out], &extent)
            }
            _ => {}
        }
        if matches!(kind, SizedCall::Residue | SizedCall::TopHat { .. }) {
            let images = if morph == Morph::Erode {
                [out, source, out]
            } else {
                [out, out, source]
            };
            self.apply(Op::Freia(Freia::Point(Point::Sub)), &images, &[]);
        }
    }
}
