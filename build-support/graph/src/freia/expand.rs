//! What each of FREIA's operations means: the one place where the compiler says so.

use super::{Freia, Measure, Point};
use crate::{Border, Combine, Depth, Expansion, Id, Op, Prim, Reduce, Taps, Window};

impl Point {
    pub fn prim(self) -> Prim {
        match self {
            Point::Add => Prim::Add,
            Point::Sub => Prim::Sub,
            Point::Mul => Prim::Mul,
            Point::Div => Prim::Div,
            Point::AddSat => Prim::AddSat,
            Point::SubSat => Prim::SubSat,
            Point::AbsDiff => Prim::AbsDiff,
            Point::Inf => Prim::Min,
            Point::Sup => Prim::Max,
            Point::And => Prim::And,
            Point::Or => Prim::Or,
            Point::Xor => Prim::Xor,
        }
    }
}

impl Freia {
    pub(crate) fn expand(self, e: &mut Expansion, args: &[Id]) -> Id {
        let window = |combine, taps| {
            Op::Window(Window {
                combine,
                taps,
                border: Border::Skip,
            })
        };
        match self {
            Freia::Fill => e.result(Op::Map(Prim::Fill), args),
            Freia::Cast => e.result(Op::Map(Prim::Convert), args),
            Freia::Not => {
                let ones = e.number(-1);
                e.result(Op::Map(Prim::Xor), &[args[0], ones])
            }
            Freia::Log2 => e.result(Op::Map(Prim::Log2), args),
            // Bytes have no multiplication on most vector units.
            Freia::Point(Point::Mul) if e.graph.as_constant(args[1]) == Some(2) => {
                e.result(Op::Map(Prim::Add), &[args[0], args[0]])
            }
            Freia::Point(point) => e.result(Op::Map(point.prim()), args),
            Freia::Threshold => threshold(e, args),
            Freia::Replace => {
                let (equal, zero) = (e.map(Prim::Eq, &[args[0], args[2]]), e.number(0));
                e.result(Op::Map(Prim::Select), &[equal, args[1], zero])
            }
            Freia::Morph(morph) => e.result(Op::Window(Window::steps(morph)), args),
            Freia::Median => e.result(window(Combine::Median, Taps::Element), args),
            Freia::Convolve { width, height } => {
                let weights = e.table(Depth::I32, &args[1..]);
                let grid = [width, height, width / 2, height / 2].map(|it| e.number(it as i128));
                let args = [&[args[0], weights][..], &grid].concat();
                e.result(window(Combine::Mean, Taps::Grid), &args)
            }
            Freia::Measure(measure) => {
                let (reduce, pixels) = match measure {
                    Measure::Min => (Reduce::Min, args[0]),
                    Measure::Max => (Reduce::Max, args[0]),
                    Measure::MinAt => (Reduce::MinAt, args[0]),
                    Measure::MaxAt => (Reduce::MaxAt, args[0]),
                    Measure::Vol => (Reduce::Sum, args[0]),
                    Measure::Sad => (Reduce::Sum, e.map(Prim::AbsDiff, args)),
                };
                e.result(Op::Reduce(reduce), &[pixels])
            }
        }
    }
}

/// Pixels between the bounds are kept, or become the highest value. The others become 0.
fn threshold(e: &mut Expansion, args: &[Id]) -> Id {
    let (pixels, binarize, int) = (args[0], args[3], e.depth().int());
    let [zero, lowest, highest] = [0, int.lowest(), int.highest()].map(|it| e.number(it));
    let inside = e.map(Prim::InRange, &args[..3]);
    let kept = match e.graph.as_constant(binarize) {
        Some(0) => pixels,
        Some(_) => highest,
        None => {
            let floor = e.graph.select(binarize, highest, lowest);
            e.map(Prim::Max, &[pixels, floor])
        }
    };
    e.result(Op::Map(Prim::Select), &[inside, kept, zero])
}
