//! Atomic calls, as operations of the graph.

use super::{Evaluator, Outcome};
use crate::ir::{ImageCall, Ty};
use crate::region::place::Symbolic;
use crate::region::{Reason, limits};
use freia_graph::{Arith, Freia, Id, Int, Measure, Op, element};

impl Evaluator<'_> {
    fn weights(
        &mut self,
        kernel: &Symbolic,
        numbers: impl Iterator<Item = usize>,
    ) -> Outcome<Vec<Id>> {
        if let Symbolic::Parts(_) = kernel {
            return kernel
                .leaves()
                .into_iter()
                .map(|leaf| self.int(leaf, Int::I32))
                .collect();
        }
        let weight = |number| {
            let (place, held) = self.element(kernel, &Ty::Int(Int::I32), number)?;
            let value = self.read(&place, &held)?;
            self.int(&value, Int::I32)
        };
        numbers.map(weight).collect()
    }

    fn neighbourhood(&mut self, kernel: &Symbolic, hexagonal: bool) -> Outcome<Id> {
        let mut mask = self
            .graph
            .constant(Int::I32, if hexagonal { element::HEX } else { 0 });
        for (number, weight) in self.weights(kernel, 0..9)?.into_iter().enumerate() {
            if !hexagonal || element::CONNEX_6 >> number & 1 != 0 {
                let [bit, zero] =
                    [1 << number, 0].map(|value| self.graph.constant(Int::I32, value));
                let present = self.graph.convert(Int::BOOL, weight);
                let bit = self.graph.select(present, bit, zero);
                mask = self.graph.arith(Arith::Or, mask, bit);
            }
        }
        Ok(mask)
    }

    /// The side of a convolution's kernel. One that is known only at run time gets a version for
    /// each of the usual sizes.
    fn kernel_side(&mut self, side: &Symbolic) -> Outcome<usize> {
        let side = self.int(side, Int::U32)?;
        if let Some(known) = self.known_constant(side) {
            return if known % 2 == 1 && known <= 63 {
                Ok(known as usize)
            } else {
                self.refuse(Reason::AlwaysFails)
            };
        }
        for usual in [3, 5] {
            let matches = self.graph.equals(side, usual);
            if self.insist(matches)? {
                return Ok(usual as usize);
            }
        }
        let seven = self.graph.equals(side, 7);
        self.require(seven).map(|()| 7)
    }

    pub(super) fn measure(&mut self, measure: Measure, images: &[usize]) -> Id {
        let args: Vec<Id> = images.iter().map(|&image| self.get(image)).collect();
        self.compute(Op::Freia(Freia::Measure(measure)), &args, images[0])
    }

    /// An extreme value, its column and its row, which count as one operation.
    pub(super) fn locate(
        &mut self,
        value: Measure,
        position: Measure,
        images: &[usize],
    ) -> [Id; 3] {
        let [value, position] = [value, position].map(|measure| self.measure(measure, images));
        self.tally.operations -= 1;
        let shift = self.graph.constant(Int::U64, 32);
        let row = self.graph.arith(Arith::Shr, position, shift);
        let [column, row] = [position, row].map(|part| self.graph.convert(Int::U32, part));
        [value, column, row]
    }

    /// Counts a call, unless the segment is full.
    pub(super) fn count_call(&mut self) -> Outcome<()> {
        if self.tally.stages >= limits::STAGES {
            return self.refuse(Reason::TooLong);
        }
        self.tally.calls += 1;
        Ok(())
    }

    fn deliver(&mut self, pointer: &Symbolic, ty: Int, value: Id) -> Outcome<()> {
        let value = self.graph.convert(ty, value);
        self.store(pointer.clone(), &Ty::Int(ty), Symbolic::Int(value))
    }

    pub(super) fn image_call(&mut self, call: ImageCall, args: &[Symbolic]) -> Outcome<()> {
        self.require_certain()?;
        self.count_call()?;
        let (op, images, scalars): (Op, Vec<usize>, Vec<Id>) = match (call, args) {
            (ImageCall::Point(point), [out, left, right]) => (
                Op::Freia(Freia::Point(point)),
                self.alike([out, left, right])?.into(),
                vec![],
            ),
            (ImageCall::PointConst(point), [out, left, right]) => (
                Op::Freia(Freia::Point(point)),
                self.alike([out, left])?.into(),
                vec![self.int(right, Int::I32)?],
            ),
            (ImageCall::ConstPoint(point), [out, right, left]) => {
                let [out, right] = self.alike([out, right])?;
                let args = [self.int(left, Int::I32)?, self.get(right)];
                let value = self.compute(Op::Freia(Freia::Point(point)), &args, out);
                self.put(out, value);
                return Ok(());
            }
            (ImageCall::Not, [out, source]) => (
                Op::Freia(Freia::Not),
                self.alike([out, source])?.into(),
                vec![],
            ),
            (ImageCall::Log2, [out, source]) => (
                Op::Freia(Freia::Log2),
                self.alike([out, source])?.into(),
                vec![],
            ),
            (ImageCall::Copy | ImageCall::Cast, [out, source]) => {
                let images = self.agreeing([out, source], 1)?;
                self.images
                    .casts
                    .extend((call == ImageCall::Cast).then_some((images[0], images[1])));
                (Op::Freia(Freia::Cast), images.into(), vec![])
            }
            (ImageCall::Fill, [out, value]) => (
                Op::Freia(Freia::Fill),
                self.alike([out])?.into(),
                vec![self.int(value, Int::I32)?],
            ),
            (ImageCall::Threshold, [out, source, low, high, binarize]) => {
                let scalars = vec![
                    self.int(low, Int::I32)?,
                    self.int(high, Int::I32)?,
                    self.int(binarize, Int::BOOL)?,
                ];
                (
                    Op::Freia(Freia::Threshold),
                    self.alike([out, source])?.into(),
                    scalars,
                )
            }
            (ImageCall::Replace, [out, mask, source, key]) => (
                Op::Freia(Freia::Replace),
                self.alike([out, mask, source])?.into(),
                vec![self.int(key, Int::I32)?],
            ),
            (ImageCall::Step { morph, hexagonal }, [out, source, kernel]) => {
                let scalars = vec![
                    self.neighbourhood(kernel, hexagonal)?,
                    self.graph.constant(Int::U32, 1),
                ];
                (
                    Op::Freia(Freia::Morph(morph)),
                    self.alike([out, source])?.into(),
                    scalars,
                )
            }
            (ImageCall::Median, [out, source, kernel]) => (
                Op::Freia(Freia::Median),
                self.alike([out, source])?.into(),
                vec![self.neighbourhood(kernel, false)?],
            ),
            (ImageCall::Convolve, [out, source, kernel, width, height]) => {
                let (width, height) = (self.kernel_side(width)?, self.kernel_side(height)?);
                if width * height > limits::CONVOLUTION_WEIGHTS {
                    return self.refuse(Reason::UnsupportedCall("a convolution this large"));
                }
                (
                    Op::Freia(Freia::Convolve { width, height }),
                    self.alike([out, source])?.into(),
                    self.weights(kernel, 0..width * height)?,
                )
            }
            (ImageCall::Measure(Measure::Sad), [left, right, result]) => {
                let images = self.alike([left, right])?;
                let value = self.measure(Measure::Sad, &images);
                return self.deliver(result, Int::U32, value);
            }
            (ImageCall::Measure(measure), [source, result]) => {
                let images = self.alike([source])?;
                let value = self.measure(measure, &images);
                return self.deliver(result, Int::I32, value);
            }
            (ImageCall::Locate { value, position }, [source, result, x, y]) => {
                let images = self.alike([source])?;
                let [value, column, row] = self.locate(value, position, &images);
                self.deliver(result, Int::I32, value)?;
                self.deliver(x, Int::U32, column)?;
                return self.deliver(y, Int::U32, row);
            }
            (ImageCall::Correlate, _) => {
                return self.refuse(Reason::UnsupportedCall("correlation"));
            }
            _ => return self.composite(call, args),
        };
        self.apply(op, &images, &scalars);
        Ok(())
    }
}
