//! Pointwise arithmetic and logic, on two images or on an image and numbers.

use freia_graph::{Depth, Id, Op, Prim};

use super::call::{BYTES, Call, Declined, Expanded, supports, throws_unless};
use super::conversion::{Formula, require_formula};
use super::numbers::{At, FACTOR, MODERATE};
use super::planes::{EXACT_IN_FLOATS, Planes};
use super::{CvDepth, Operand};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operation {
    Add,
    Subtract,
    AbsDiff,
    /// With its scale.
    Multiply(usize),
    /// One that takes its numbers as pixels, and keeps the type.
    Plain(Prim),
}

/// The operands of a call.
#[derive(Clone, Copy)]
pub(super) struct Binary {
    pub left: usize,
    pub right: usize,
    pub result: usize,
    pub mask: Option<usize>,
    pub depth: Option<usize>,
}

impl Binary {
    pub const fn new(left: usize, right: usize, result: usize) -> Binary {
        Binary {
            left,
            right,
            result,
            mask: None,
            depth: None,
        }
    }
}

/// The second operand, once the first is made the image.
pub(super) enum Other {
    Image(Planes),
    /// With whether they stood first.
    Numbers(Vec<At>, bool),
}

pub(super) fn operands(call: &mut Call, left: usize, right: usize) -> Expanded<(Planes, Other)> {
    let is_swapped = matches!(call.operand(left), Operand::Numbers(_));
    let (first, second) = if is_swapped {
        (right, left)
    } else {
        (left, right)
    };
    let known = call.header(second).and_then(|it| it.types.only());
    let image = call.image(first, known.as_ref().map_or(BYTES, std::slice::from_ref))?;
    let other = match call.operand(second) {
        Operand::Numbers(_) => {
            Other::Numbers(call.per_channel(second, image.ty.channels)?, is_swapped)
        }
        _ => Other::Image(call.image(second, &[image.ty])?),
    };
    if let Other::Image(other) = &other {
        throws_unless(other.ty.channels == image.ty.channels)?;
    }
    Ok((image, other))
}

pub(super) fn binary(call: &mut Call, operation: Operation, at: Binary) -> Expanded {
    let (image, other) = operands(call, at.left, at.right)?;
    let (from, is_depth_given) = (
        image.ty.depth,
        at.depth
            .is_some_and(|k| call.number(k).guess() >= Some(0.0)),
    );
    let to = at.depth.map_or(Ok(from), |k| call.depth(k, from))?;
    let selection = at.mask.map_or(Ok(None), |k| call.selection(k, 1))?;
    let result = match other {
        Other::Image(other) => {
            throws_unless(other.ty == image.ty || is_depth_given)?;
            let is_real = from.is_real() || other.ty.depth.is_real();
            supports(
                !is_real || to.is_real(),
                "this call from floats to integers",
            )?;
            let has_doubles = [from, other.ty.depth].contains(&CvDepth::F64);
            supports(!has_doubles || to == CvDepth::F64, "this call from 64F")?;
            call.each(&image.planes, to, |call, channel, plane| {
                let pair = [plane, other.planes[channel]];
                on_planes(
                    call,
                    operation,
                    pair,
                    [is_real, other.ty == image.ty],
                    to,
                    at,
                )
            })?
        }
        Other::Numbers(numbers, is_swapped) => {
            supports(
                !from.is_real() || from == to,
                "this call from floats to integers",
            )?;
            call.each(&image.planes, to, |call, channel, plane| match operation {
                Operation::Multiply(scale) => {
                    let source = if is_swapped { at.right } else { at.left };
                    times_number(
                        call,
                        plane,
                        [numbers[channel], scale.into()],
                        [from, to],
                        [source, at.result, channel],
                    )
                }
                _ => with_number(
                    call,
                    operation,
                    plane,
                    (numbers[channel], is_swapped),
                    [from, to],
                ),
            })?
        }
    };
    call.output_where(at.result, result, selection)
}

fn on_planes(
    call: &mut Call,
    operation: Operation,
    pair: [Id; 2],
    [is_real, have_one_type]: [bool; 2],
    to: CvDepth,
    at: Binary,
) -> Expanded<Id> {
    let depths = pair.map(|it| call.depth_of(it));
    let is_narrow = !is_real && depths.iter().all(|&it| Some(it) == to.stored());
    let prim = match operation {
        Operation::Plain(prim) => {
            supports(!is_real, "this call on floats")?;
            return Ok(call.map(prim, &pair));
        }
        Operation::Multiply(scale) if call.known(At(scale, 0)) != Some(1.0) => {
            let is_plain = is_narrow && have_one_type && to == CvDepth::U8;
            supports(is_plain, "a scaled product of other types than 8U")?;
            return scaled_product(call, pair, scale, at);
        }
        Operation::Multiply(_) => Prim::Mul,
        Operation::Add if is_narrow => return Ok(call.map(Prim::AddSat, &pair)),
        Operation::Subtract if is_narrow => return Ok(call.map(Prim::SubSat, &pair)),
        Operation::AbsDiff if is_narrow => return Ok(call.map(Prim::AbsDiff, &pair)),
        Operation::Add => Prim::Add,
        Operation::Subtract | Operation::AbsDiff => Prim::Sub,
    };
    let [left, right] = pair.map(|it| call.range(it));
    let exact = prim.exact_range(Depth::I32, left, right).magnitude();
    // In floats, zero times a negative number is the other zero.
    let has_no_negative_zero =
        prim != Prim::Mul || pair[0] == pair[1] || left.low.min(right.low) >= 0;
    let is_whole = !depths.contains(&Depth::F32)
        && exact
            <= if to == CvDepth::F32 {
                EXACT_IN_FLOATS
            } else {
                i32::MAX.into()
            }
        && (has_no_negative_zero || !to.is_real());
    supports(is_whole || to == CvDepth::F32, "this call at this depth")?;
    let pair = pair.map(|it| call.widened(it, if is_whole { Depth::I32 } else { Depth::F32 }));
    let mut result = call.map(prim, &pair);
    if operation == Operation::AbsDiff {
        result = magnitude(call, result);
    }
    match is_whole {
        true => call.rounded_fixed_point(result, 0, to),
        false => Ok(result),
    }
}

/// The absolute value of floats, or of integers in a depth that holds it.
pub(super) fn magnitude(call: &mut Call, plane: Id) -> Id {
    if call.depth_of(plane) == Depth::F32 {
        return call.map(Prim::Abs, &[plane]);
    }
    if call.range(plane).low >= 0 {
        return plane;
    }
    if call.range(plane).magnitude() <= i16::MAX.into() {
        let narrow = call.saturated(plane, Depth::I16);
        return call.with(Prim::AbsDiff, narrow, 0);
    }
    let (wide, zero) = (call.widened(plane, Depth::I32), call.int(0));
    let negated = call.map(Prim::Sub, &[zero, wide]);
    let larger = call.map(Prim::Max, &[wide, negated]);
    call.with(Prim::Max, larger, 0)
}

fn scaled_product(call: &mut Call, pair: [Id; 2], scale: usize, at: Binary) -> Expanded<Id> {
    let factor = call.real(scale, FACTOR)?;
    let factor = call.narrowed(factor);
    let [left, right] = pair.map(|it| call.widened(it, Depth::F32));
    let scaled = call.map(Prim::Mul, &[left, factor]);
    let product = call.map(Prim::Mul, &[scaled, right]);
    let formula = Formula::new(
        "CV_PRODUCT",
        [at.left, at.right, at.result],
        [scale.into(); 3],
    );
    require_formula(call, &formula);
    call.rounded_floats(product, true, CvDepth::U8)
}

fn with_number(
    call: &mut Call,
    operation: Operation,
    plane: Id,
    (at, is_swapped): (At, bool),
    [from, to]: [CvDepth; 2],
) -> Expanded<Id> {
    let ordered = |plane, number| {
        if is_swapped {
            [number, plane]
        } else {
            [plane, number]
        }
    };
    let is_zero = call.number(at).known() == Some(0.0);
    if operation == Operation::AbsDiff && from.is_real() && is_zero {
        call.known(at);
        return Ok(magnitude(call, plane));
    }
    let depth = to
        .stored()
        .ok_or(Declined::Unsupported("this call on 64F"))?;
    if let Operation::Plain(prim) = operation {
        supports(!from.is_real(), "this call on floats")?;
        let number = call.pixel(at, depth)?;
        return Ok(call.map(prim, &[plane, number]));
    }
    let number = call.real(at, MODERATE)?;
    let prim = if operation == Operation::Add {
        Prim::Add
    } else {
        Prim::Sub
    };
    if to.is_real() {
        let (plane, number) = (call.widened(plane, depth), call.narrowed(number));
        let result = call.map(prim, &ordered(plane, number));
        return Ok(match operation {
            Operation::AbsDiff => magnitude(call, result),
            _ => result,
        });
    }
    let known = call.number(at).known();
    supports(
        known.is_none_or(|it| it.fract().abs() != 0.5),
        "a `Scalar` that ends in .5",
    )?;
    call.require(format!("cv_is_far_from_a_tie({})", at.text()));
    let number = call.nearest(number);
    if operation == Operation::AbsDiff {
        // From 5.1 on, OpenCV clamps the number first.
        let (low, high) = (depth.int().lowest(), depth.int().highest());
        call.require(format!("cv_is_within({}, {low}, {high})", at.text()));
        return Ok(call.map(Prim::AbsDiff, &[plane, number]));
    }
    if from == to {
        let prim = if prim == Prim::Add {
            Prim::AddSat
        } else {
            Prim::SubSat
        };
        return Ok(call.map(prim, &ordered(plane, number)));
    }
    let wide = call.widened(plane, Depth::I32);
    let result = call.map(prim, &ordered(wide, number));
    Ok(call.saturated(result, depth))
}

/// `source` and `result` are the operands that a table is asked of OpenCV for.
fn times_number(
    call: &mut Call,
    plane: Id,
    [number, scale]: [At; 2],
    [from, to]: [CvDepth; 2],
    [source, result, channel]: [usize; 3],
) -> Expanded<Id> {
    let is_unscaled = call.known(scale) == Some(1.0);
    if to == CvDepth::F32 && is_unscaled {
        // OpenCV may multiply in doubles, which gives the same if the factor is a float.
        let text = number.text();
        let known = call.number(number).known();
        let is_float = known.is_none_or(|it| f64::from(it as f32) == it);
        supports(is_float, "a product of floats with a `double`")?;
        call.require(format!("(float){text} == {text}"));
        let factor = call.pixel(number, Depth::F32)?;
        let floats = call.widened(plane, Depth::F32);
        return Ok(call.map(Prim::Mul, &[floats, factor]));
    }
    let whole = call
        .known(number)
        .filter(|it| is_unscaled && it.fract() == 0.0 && !to.is_real());
    if let Some((product, _)) = whole.and_then(|it| call.exactly_weighted(&[(plane, it)], 0.0)) {
        return call.rounded_fixed_point(product, 0, to);
    }
    supports([from, to] == [CvDepth::U8; 2], "this product at this depth")?;
    call.real(number, FACTOR)?;
    call.real(scale, 256.0)?;
    call.require_last(format!("cv_is_table(@, {source}, {result})"));
    let ask = format!("cv_ask_for_table(#, @, {source}, {result}, {channel})");
    let table = call.table(number.0, Depth::U8, "256", &ask);
    Ok(call.plane(Depth::U8, Op::Lookup, &[plane, table]))
}

pub(super) fn not(call: &mut Call, source: usize, result: usize, mask: Option<usize>) -> Expanded {
    let image = call.image(source, BYTES)?;
    supports(!image.ty.depth.is_real(), "this call on floats")?;
    let selection = mask.map_or(Ok(None), |k| call.selection(k, 1))?;
    if selection.is_some() {
        // OpenCV then reads the image as a `Scalar` too, and may find it too short.
        let it = format!("@->operand[{source}].image");
        call.require(format!("(int64_t){it}.rows * {it}.cols >= {it}.channels"));
    }
    let inverse = call.each(&image.planes, image.ty.depth, |call, _, plane| {
        let int = call.depth_of(plane).int();
        Ok(call.with(Prim::Xor, plane, int.convert(-1)))
    })?;
    call.output_where(result, inverse, selection)
}
