//! Turns FREIA's calls into nodes of the graph. Operands are named by their positions in C.
//!
//! A composite call is the sequence of atomic calls that the library makes. It reads its operands
//! again at every step, since the output may be one of them.

use crate::region::{CallBuilder, DepthHint, EvalResult, NodeCost, Reason};
use freia_graph::{
    Arith, Border, Combine, Freia, Id, Int, Measure, Morph, Op, Point, Taps, Window, element,
};

/// The most weights that a convolution is given one by one, unless they are known.
const LISTED_WEIGHTS: i128 = 15 * 15;

/// The library refuses a longer side, and an even one.
const LONGEST_SIDE: i128 = 63;

/// Where most calls take their output, and their first input.
const OUT: usize = 0;
const IN: usize = 1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tiling {
    Square,
    Hexagonal,
}

pub(super) fn instruction(call: &mut CallBuilder, instruction: Freia, args: &[Id]) -> Id {
    let is_faster = match instruction {
        Freia::Convolve { .. } => true,
        // A divisor that is a number becomes a reciprocal.
        Freia::Point(Point::Div) => call.graph()[args[1]].ty.scalar().is_some(),
        _ => false,
    };
    if is_faster {
        call.note_faster_on_host();
    }
    let (op, graph) = (Op::Freia(instruction), call.graph());
    let cost = match instruction {
        Freia::Measure(measure) => return call.add_scalar(op, args, measure.int(), NodeCost::ONE),
        Freia::Cast => NodeCost {
            stages: 0,
            ..NodeCost::ONE
        },
        Freia::Morph(_) => {
            let mut source = &graph[args[0]];
            while source.op == Op::Freia(Freia::Cast) {
                source = &graph[source.args[0]];
            }
            // The simplifier merges this with the same morphology just before it.
            let is_merged = source.op == op && source.args[1] == args[1];
            NodeCost {
                operations: graph.as_constant(args[2]).map(|steps| steps as usize),
                stages: usize::from(!is_merged),
            }
        }
        _ => NodeCost::ONE,
    };
    call.add_image(op, args, cost)
}

/// One atomic call: reads the images at `inputs`, and writes the output.
fn atomic(call: &mut CallBuilder, op: Freia, inputs: &[usize], scalars: &[Id]) -> EvalResult<()> {
    let mut args = Vec::from_iter(inputs.iter().map(|&at| call.read(at)));
    args.extend(scalars);
    let value = instruction(call, op, &args);
    call.write(OUT, value)
}

/// An instruction that takes the call's inputs and numbers in their own order.
pub(super) fn apply(call: &mut CallBuilder, op: Freia) -> EvalResult<()> {
    let args = call.arguments();
    let value = instruction(call, op, &args);
    call.write(OUT, value)
}

/// `out, right, left`, where `left` is a number.
pub(super) fn constant_first(call: &mut CallBuilder, point: Point) -> EvalResult<()> {
    let args = [call.number(2), call.read(IN)];
    let value = instruction(call, Freia::Point(point), &args);
    call.write(OUT, value)
}

pub(super) fn convert(call: &mut CallBuilder, hint: DepthHint) -> EvalResult<()> {
    call.hint_depths(OUT, IN, hint);
    apply(call, Freia::Cast)
}

/// The structuring element of the kernel in `out, in, kernel`.
fn kernel_element(call: &mut CallBuilder, tiling: Tiling) -> EvalResult<Id> {
    let entries = call.elements(2, 9)?;
    let (graph, is_hexagonal) = (call.graph(), tiling == Tiling::Hexagonal);
    let mut bits = graph.constant(Int::I32, if is_hexagonal { element::HEX } else { 0 });
    for (number, entry) in entries.into_iter().enumerate() {
        if !is_hexagonal || element::CONNEX_6 >> number & 1 != 0 {
            let [bit, zero] = [1 << number, 0].map(|value| graph.constant(Int::I32, value));
            let is_present = graph.convert(Int::BOOL, entry);
            let bit = graph.select(is_present, bit, zero);
            bits = graph.arith(Arith::Or, bits, bit);
        }
    }
    Ok(bits)
}

pub(super) fn step(call: &mut CallBuilder, morph: Morph, tiling: Tiling) -> EvalResult<()> {
    let element = kernel_element(call, tiling)?;
    let once = call.graph().constant(Int::U32, 1);
    atomic(call, Freia::Morph(morph), &[IN], &[element, once])
}

pub(super) fn median(call: &mut CallBuilder) -> EvalResult<()> {
    let element = kernel_element(call, Tiling::Square)?;
    atomic(call, Freia::Median, &[IN], &[element])
}

/// `out, in, weights, width, height`
pub(super) fn convolution(call: &mut CallBuilder) -> EvalResult<()> {
    let count = call.constant(3).zip(call.constant(4)).map(|(w, h)| w * h);
    let is_listed = count.is_some_and(|count| {
        count <= LISTED_WEIGHTS || call.takes_core_nodes() && call.has_known_elements(2)
    });
    let sides = [call.number(3), call.number(4)];
    for side in sides {
        let graph = call.graph();
        let [two, too_long] = [2, LONGEST_SIDE + 1].map(|it| graph.constant(Int::U32, it));
        let remainder = graph.arith(Arith::Rem, side, two);
        for condition in [
            graph.equals(remainder, 1),
            graph.arith(Arith::Lt, side, too_long),
        ] {
            call.require(condition)?;
        }
    }
    if !is_listed && call.takes_core_nodes() {
        let length = call.graph().arith(Arith::Mul, sides[0], sides[1]);
        if let Some(weights) = call.table(2, length)? {
            return convolution_by_table(call, weights, sides);
        }
    }
    // An instruction has a fixed size, so there is a version for each of the usual squares.
    if call.constant(3).is_none() && call.constant(4).is_none() {
        let is_square = call.graph().arith(Arith::Eq, sides[0], sides[1]);
        call.require(is_square)?;
    }
    let mut side = |at| call.specialize(at, &[3, 5, 7]);
    let (width, height) = (side(3)? as usize, side(4)? as usize);
    if !is_listed && (width * height) as i128 > LISTED_WEIGHTS {
        return call.refuse(Reason::UnsupportedCall("a convolution this large"));
    }
    let weights = call.elements(2, width * height)?;
    atomic(call, Freia::Convolve { width, height }, &[IN], &weights)
}

/// What [`Freia::Convolve`] expands to, with sides that may be known only at run time.
fn convolution_by_table(call: &mut CallBuilder, weights: Id, sides: [Id; 2]) -> EvalResult<()> {
    let (source, graph) = (call.read(IN), call.graph());
    let two = graph.constant(Int::I32, 2);
    let sides = sides.map(|side| graph.convert(Int::I32, side));
    let anchor = sides.map(|side| graph.arith(Arith::Div, side, two));
    let mean = Op::Window(Window {
        combine: Combine::Mean,
        taps: Taps::Grid,
        border: Border::Skip,
    });
    let args = [[source, weights], sides, anchor].concat();
    call.note_faster_on_host();
    let value = call.add_image(mean, &args, NodeCost::ONE);
    call.write(OUT, value)
}

pub(super) fn correlation(call: &mut CallBuilder) -> EvalResult<()> {
    call.refuse(Reason::UnsupportedCall("correlation"))
}

/// `images…, &result`
pub(super) fn measure(call: &mut CallBuilder, measure: Measure) -> EvalResult<()> {
    let images = call.arguments();
    let value = instruction(call, Freia::Measure(measure), &images);
    call.set_result(images.len(), value)
}

/// `image, &value, &x, &y`
pub(super) fn locate(call: &mut CallBuilder, value: Measure, position: Measure) -> EvalResult<()> {
    let image = [call.read(0)];
    let value = instruction(call, Freia::Measure(value), &image);
    // The library finds both in one operation.
    let cost = NodeCost {
        operations: Some(0),
        ..NodeCost::ONE
    };
    let op = Op::Freia(Freia::Measure(position));
    let position = call.add_scalar(op, &image, position.int(), cost);
    let shift = call.graph().constant(Int::U64, 32);
    let row = call.graph().arith(Arith::Shr, position, shift);
    let [x, y] = [position, row].map(|part| call.graph().convert(Int::U32, part));
    call.set_result(1, value)?;
    call.set_result(2, x)?;
    call.set_result(3, y)
}

/// `left, right, &result`
pub(super) fn greatest_difference(call: &mut CallBuilder) -> EvalResult<()> {
    let images = call.arguments();
    let difference = instruction(call, Freia::Point(Point::AbsDiff), &images);
    let greatest = instruction(call, Freia::Measure(Measure::Max), &[difference]);
    call.set_result(2, greatest)
}

/// The structuring element of the connexity at this position.
fn connexity_element(call: &mut CallBuilder, at: usize) -> Id {
    let (connexity, graph) = (call.number(at), call.graph());
    let mut chosen = graph.constant(Int::I32, element::CONNEX_8);
    for (number, element) in [(4, element::CONNEX_4), (6, element::CONNEX_6)] {
        let matches = graph.equals(connexity, number);
        let element = graph.constant(Int::I32, element);
        chosen = graph.select(matches, element, chosen);
    }
    chosen
}

/// The element and the number of steps, for `connexity, size` from this position on.
fn element_and_steps(call: &mut CallBuilder, at: usize) -> [Id; 2] {
    [connexity_element(call, at), call.trip_count(at + 1)]
}

/// What keeps the result of this morphology within a mask.
fn bound(morph: Morph) -> Freia {
    Freia::Point(match morph {
        Morph::Dilate => Point::Inf,
        Morph::Erode => Point::Sup,
    })
}

/// Reconstructs the output in place, under the image at position 1.
fn reconstruct_output(call: &mut CallBuilder, morph: Morph, element: Id) -> EvalResult<()> {
    let args = [call.read(OUT), call.read(IN), element];
    let value = call.add_image(Op::Reconstruct(morph), &args, NodeCost::ONE);
    call.write(OUT, value)
}

/// `out, in, connexity, size`, as are the next five.
pub(super) fn sized(call: &mut CallBuilder, morph: Morph) -> EvalResult<()> {
    let scalars = element_and_steps(call, 2);
    atomic(call, Freia::Morph(morph), &[IN], &scalars)
}

/// An opening or a closing, which starts with `first`.
pub(super) fn filter(call: &mut CallBuilder, first: Morph) -> EvalResult<()> {
    sized(call, first)?;
    let scalars = element_and_steps(call, 2);
    atomic(call, Freia::Morph(first.dual()), &[OUT], &scalars)
}

/// An opening or a closing by reconstruction.
pub(super) fn rebuild(call: &mut CallBuilder, first: Morph) -> EvalResult<()> {
    sized(call, first)?;
    let element = connexity_element(call, 2);
    reconstruct_output(call, first.dual(), element)
}

/// How far a filter moves each pixel.
pub(super) fn top_hat(
    call: &mut CallBuilder,
    first: Morph,
    filter: fn(&mut CallBuilder, Morph) -> EvalResult<()>,
) -> EvalResult<()> {
    filter(call, first)?;
    let greater_first = match first {
        Morph::Erode => [IN, OUT],
        Morph::Dilate => [OUT, IN],
    };
    atomic(call, Freia::Point(Point::Sub), &greater_first, &[])
}

pub(super) fn half_gradient(call: &mut CallBuilder, morph: Morph) -> EvalResult<()> {
    top_hat(call, morph, sized)
}

pub(super) fn gradient(call: &mut CallBuilder) -> EvalResult<()> {
    let ([element, steps], source) = (element_and_steps(call, 2), call.read(IN));
    let sides = [Morph::Dilate, Morph::Erode]
        .map(|morph| instruction(call, Freia::Morph(morph), &[source, element, steps]));
    let difference = instruction(call, Freia::Point(Point::Sub), &sides);
    call.write(OUT, difference)
}

/// `out, in, level, connexity`
pub(super) fn regional(call: &mut CallBuilder, shift: Point, morph: Morph) -> EvalResult<()> {
    let (level, element) = (call.number(2), connexity_element(call, 3));
    atomic(call, Freia::Point(shift), &[IN], &[level])?;
    reconstruct_output(call, morph, element)
}

/// `out, marker, mask, connexity, size`
pub(super) fn geodesic(call: &mut CallBuilder, morph: Morph) -> EvalResult<()> {
    let scalars = element_and_steps(call, 3);
    atomic(call, Freia::Morph(morph), &[IN], &scalars)?;
    atomic(call, bound(morph), &[OUT, 2], &[])
}

/// `marker, mask, connexity`, as is the next.
pub(super) fn reconstruct(call: &mut CallBuilder, morph: Morph) -> EvalResult<()> {
    let element = connexity_element(call, 2);
    reconstruct_output(call, morph, element)
}

/// The sum of both reconstructions, less the mask.
pub(super) fn level(call: &mut CallBuilder) -> EvalResult<()> {
    let (element, marker, mask) = (connexity_element(call, 2), call.read(0), call.read(1));
    let sides = [Morph::Dilate, Morph::Erode].map(|morph| {
        let bounded = instruction(call, bound(morph), &[marker, mask]);
        call.add_image(
            Op::Reconstruct(morph),
            &[bounded, mask, element],
            NodeCost::ONE,
        )
    });
    let sum = instruction(call, Freia::Point(Point::Add), &sides);
    let levelled = instruction(call, Freia::Point(Point::Sub), &[sum, mask]);
    call.write(OUT, levelled)
}
