//! Measures that can be taken from an earlier image, or fused with the operation before them.

use crate::simplify::element::has_centre;
use crate::simplify::rewriter::Rewriter;
use crate::simplify::view::{operands, pixel};
use crate::{Freia, Id, Int, Measure, Morph, Node, Op, Point, Type};

/// Widening changes no measure. An erosion that keeps its centre moves the minimum about, but
/// keeps its value.
pub(super) fn measure_at_source(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let (Op::Freia(Freia::Measure(measure)), &[image]) = (node.op, &node.args[..]) else {
        return None;
    };
    let made = &g[image];
    let is_kept = match (measure, made.op) {
        (_, Op::Freia(Freia::Cast)) => pixel(made).holds(pixel(&g[made.args[0]])),
        (Measure::Min, Op::Freia(Freia::Morph(Morph::Erode)))
        | (Measure::Max, Op::Freia(Freia::Morph(Morph::Dilate))) => has_centre(g, made.args[1]),
        _ => false,
    };
    let source = (is_kept && g.used_once(image)).then(|| made.args[0])?;
    Some(g.make(node.op, &[source], node.ty))
}

pub(super) fn sum_of_differences(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let [differences] = operands(node, Op::Freia(Freia::Measure(Measure::Vol)))?;
    let [a, b] = operands(&g[differences], Op::Freia(Freia::Point(Point::AbsDiff)))?;
    (g[a].ty == g[b].ty && g.used_once(differences)).then(|| {
        let sum = g.make(
            Op::Freia(Freia::Measure(Measure::Sad)),
            &[a, b],
            Type::Scalar(Int::U32),
        );
        g.scalars().convert(Int::I32, sum)
    })
}
