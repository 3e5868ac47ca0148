//! Sums of pixels. C's wrap at 32 bits. Rust's never wrap: they have 64 bits, or they panic.
//!
//! Up to some area no sum can overflow, so the instruction that wraps serves under a guard. For
//! larger images the helper checks the sum, and is undone if that fails.

use super::nodes::{instruction, measure};
use crate::library::ImageShape;
use crate::region::{CallBuilder, EvalResult, NodeCost};
use freia_graph::{Arith, Freia, Graph, Id, Int, Measure, Op, Point, Reduce};

/// A further step of a call that the library makes in one pass.
const SAME_PASS: NodeCost = NodeCost {
    operations: Some(0),
    ..NodeCost::ONE
};

/// `images…, &result`
pub(super) fn in_32_bits(call: &mut CallBuilder, sum: Measure) -> EvalResult<()> {
    if !call.is_method() || takes_as_small(call)? {
        return measure(call, sum);
    }
    let images = call.arguments();
    let terms = match sum {
        Measure::Sad => point(call, Point::AbsDiff, &images),
        _ => images[0],
    };
    let value = if call.takes_core_nodes() {
        let wide = wide_sum(call, terms);
        require_fit(call, wide, sum.int()).map(|()| wide)?
    } else {
        bounded_sum(call, terms, sum.int())?
    };
    call.set_result(images.len(), value)
}

/// `image, &result`
pub(super) fn in_64_bits(call: &mut CallBuilder) -> EvalResult<()> {
    let image = call.read(0);
    let sum = if call.takes_core_nodes() {
        wide_sum(call, image)
    } else if takes_as_small(call)? {
        volume(call, image)
    } else {
        bounded_sum(call, image, Int::I32)?
    };
    call.set_result(1, sum)
}

/// `image, &result`
pub(super) fn count_nonzero(call: &mut CallBuilder) -> EvalResult<()> {
    let (image, shape, graph) = (call.read(0), call.shape(0), call.graph());
    let (area, limit) = (area(graph, shape), graph.constant(Int::U64, 1 << 31));
    let fits = graph.arith(Arith::Lt, area, limit);
    let [zero, one] = [0, 1].map(|it| graph.constant(Int::I32, it));
    call.require(fits)?;
    let magnitudes = point(call, Point::AbsDiff, &[image, zero]);
    let ones = point(call, Point::Inf, &[magnitudes, one]);
    let count = volume(call, ones);
    call.set_result(1, count)
}

fn point(call: &mut CallBuilder, point: Point, args: &[Id]) -> Id {
    call.add_image(Op::Freia(Freia::Point(point)), args, SAME_PASS)
}

fn volume(call: &mut CallBuilder, terms: Id) -> Id {
    instruction(call, Freia::Measure(Measure::Vol), &[terms])
}

fn wide_sum(call: &mut CallBuilder, terms: Id) -> Id {
    call.add_scalar(Op::Reduce(Reduce::Sum), &[terms], Int::I64, NodeCost::ONE)
}

/// For a target that has only 32 bits. The least and the greatest term must show that it fits `ty`.
fn bounded_sum(call: &mut CallBuilder, terms: Id, ty: Int) -> EvalResult<Id> {
    let shape = call.shape(0);
    for extreme in [Measure::Min, Measure::Max] {
        let op = Op::Freia(Freia::Measure(extreme));
        let (term, graph) = (
            call.add_scalar(op, &[terms], extreme.int(), SAME_PASS),
            call.graph(),
        );
        let [area, term] = [area(graph, shape), term].map(|it| graph.convert(Int::I64, it));
        let bound = graph.arith(Arith::Mul, area, term);
        require_fit(call, bound, ty)?;
    }
    Ok(volume(call, terms))
}

fn require_fit(call: &mut CallBuilder, wide: Id, ty: Int) -> EvalResult<()> {
    let graph = call.graph();
    let narrow = graph.convert(ty, wide);
    let again = graph.convert(Int::I64, narrow);
    let fits = graph.arith(Arith::Eq, again, wide);
    call.require_or_undo(fits)
}

/// Whether this version of the region is for images whose sums all fit an `i32`.
fn takes_as_small(call: &mut CallBuilder) -> EvalResult<bool> {
    // The other targets would rather leave 8 megapixels to the library than have two versions.
    if !call.takes_core_nodes() && call.known_depth(0) == Some(8) {
        let ([_, width, height], graph) = (call.shape(0), call.graph());
        let bits = graph.constant(Int::U32, 8);
        let is_small = is_small(graph, [bits, width, height]);
        return call.require(is_small).map(|()| true);
    }
    call.fork_on_shape(0, is_small)
}

fn is_small(graph: &mut Graph, shape: ImageShape) -> Id {
    let (area, has_bytes) = (area(graph, shape), graph.equals(shape[0], 8));
    let [of_bytes, of_words] =
        [255, 1 << 15].map(|most| graph.constant(Int::U64, (1 << 31) / most + 1));
    let limit = graph.select(has_bytes, of_bytes, of_words);
    graph.arith(Arith::Lt, area, limit)
}

fn area(graph: &mut Graph, [_, width, height]: ImageShape) -> Id {
    let [width, height] = [width, height].map(|side| graph.convert(Int::U64, side));
    graph.arith(Arith::Mul, width, height)
}
