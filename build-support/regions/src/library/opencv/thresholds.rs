//! Calls that compare pixels.

use freia_graph::{Arith, Depth, Id, Prim};

use super::arithmetic::{Other, operands};
use super::call::{BYTES, Call, Declined, Expanded, supports, throws_unless};
use super::numbers::{At, MODERATE};
use super::planes::Planes;
use super::smoothing::{box_mean, gaussian_mean};
use super::{CvDepth, Operand, PixelType};

pub(super) const BINARY: i64 = 0;
const BINARY_INV: i64 = 1;
const TRUNC: i64 = 2;
const TOZERO: i64 = 3;
const TOZERO_INV: i64 = 4;

const EQ: i64 = 0;
const GT: i64 = 1;
const GE: i64 = 2;
const LT: i64 = 3;
const LE: i64 = 4;
const NE: i64 = 5;

/// Of floats, of which a NaN is neither greater nor at most.
fn at_most(call: &mut Call, left: Id, right: Id) -> Id {
    let is_less = call.map(Prim::Gt, &[right, left]);
    let is_equal = call.map(Prim::Eq, &[left, right]);
    call.map(Prim::Or, &[is_less, is_equal])
}

/// A NaN in operand `source` fails every test, and so gives 0. With IPP, some thresholds keep it.
fn require_nan_fails(call: &mut Call, image: &Planes, source: usize, result: usize) {
    if !call.are_integers(image) {
        call.probe(&format!("cv_clears_nan(@, {source}, {result})"));
    }
}

pub(super) fn threshold(call: &mut Call) -> Expanded {
    let image = call.image(0, BYTES)?;
    let kind = call.constant(4, &[BINARY, BINARY_INV, TOZERO, TRUNC, TOZERO_INV])?;
    supports(
        (BINARY..=TOZERO_INV).contains(&kind),
        "this kind of threshold",
    )?;
    supports(
        kind != TRUNC || call.are_integers(&image),
        "truncating floats",
    )?;
    require_nan_fails(call, &image, 0, 1);
    let (depth, planes) = call.as_stored(&image)?;
    let level = call.real(2, MODERATE)?;
    let level = match depth {
        Depth::F32 => call.narrowed(level),
        _ => call.floor(level),
    };
    let (value, zero) = (call.pixel(3, depth)?, call.zero(depth));
    let result = call.each(&planes, image.ty.depth, |call, _, plane| {
        let is_above = call.map(Prim::Gt, &[plane, level]);
        let kept = if kind <= BINARY_INV { value } else { plane };
        Ok(match (kind, depth) {
            (TRUNC, Depth::F32) => call.select(depth, is_above, level, plane),
            (TRUNC, _) => call.map(Prim::Min, &[plane, level]),
            (BINARY | TOZERO, _) => call.select(depth, is_above, kept, zero),
            (_, Depth::F32) => {
                let is_kept = at_most(call, plane, level);
                call.select(depth, is_kept, kept, zero)
            }
            _ => call.select(depth, is_above, zero, kept),
        })
    })?;
    call.output(1, result)
}

pub(super) fn adaptive_threshold(call: &mut Call) -> Expanded {
    let plane = call.image_of(0, PixelType::GREY)?.planes[0];
    let method = call.constant(3, &[0, 1])?;
    let kind = call.constant(4, &[BINARY, BINARY_INV])?;
    throws_unless((0..=1).contains(&method) && (BINARY..=BINARY_INV).contains(&kind))?;
    throws_unless(call.number(5).known().is_none_or(|it| it % 2.0 == 1.0))?;
    call.require(format!("(int){} % 2 == 1", At(5, 0).text()));
    let mean = match method {
        0 => {
            let side = call.integer(5, 3..=127)?;
            let one = call.int(1);
            let anchor = call.arith(Arith::Shr, side, one);
            let shape = [side, side, anchor, anchor];
            box_mean(
                call,
                plane,
                shape,
                [At(5, 0); 2],
                freia_graph::Border::Replicate,
            )?
        }
        _ => gaussian_mean(call, plane, 5)?,
    };
    let (offset, zero) = (call.real(6, MODERATE)?, call.int(0));
    let offset = match kind {
        BINARY => call.ceiling(offset),
        _ => call.floor(offset),
    };
    let level = call.arith(Arith::Sub, zero, offset);
    let pair = [plane, mean].map(|it| call.widened(it, Depth::I16));
    let excess = call.map(Prim::Sub, &pair);
    let is_above = call.map(Prim::Gt, &[excess, level]);
    let value = call.pixel(2, Depth::U8)?;
    let [yes, no] = if kind == BINARY {
        [value, zero]
    } else {
        [zero, value]
    };
    let result = call.select(Depth::U8, is_above, yes, no);
    call.output(1, Planes::new(CvDepth::U8, vec![result]))
}

pub(super) fn in_range(call: &mut Call) -> Expanded {
    call.may_replace_input = true;
    let has_colour = match call.operand(2) {
        Operand::Numbers(high) => high.get(2).is_some_and(|it| it.known() != Some(0.0)),
        _ => false,
    };
    let colour_first = [PixelType::COLOUR, PixelType::bytes(4), PixelType::GREY];
    let image = call.image(0, if has_colour { &colour_first } else { BYTES })?;
    let channels = image.ty.channels;
    let [lows, highs] = [
        call.per_channel(1, channels)?,
        call.per_channel(2, channels)?,
    ];
    let is_shared = |all: &[At]| all.get(1).is_some_and(|it| it.1 == 0);
    supports(
        !is_shared(&lows) && !is_shared(&highs),
        "one bound for several channels",
    )?;
    require_nan_fails(call, &image, 0, 3);
    let (depth, planes) = call.as_stored(&image)?;
    let mut is_inside = None;
    for (channel, plane) in planes.into_iter().enumerate() {
        let bounds = [
            call.real(lows[channel], MODERATE)?,
            call.real(highs[channel], MODERATE)?,
        ];
        let test = if depth == Depth::F32 {
            let [low, high] = bounds.map(|it| call.narrowed(it));
            let both = [at_most(call, low, plane), at_most(call, plane, high)];
            call.map(Prim::And, &both)
        } else {
            let [low, high] = bounds.map(|it| call.nearest(it));
            call.map(Prim::InRange, &[plane, low, high])
        };
        is_inside = Some(is_inside.map_or(test, |all| call.map(Prim::And, &[all, test])));
    }
    let mask = call.mask(is_inside.expect("an image has a channel"), true);
    call.output(3, Planes::new(CvDepth::U8, vec![mask]))
}

/// Compares operand `left` with an image, or with a number, which `number` names if it is no operand.
pub(super) fn compare(
    call: &mut Call,
    [left, right, result]: [usize; 3],
    number: Option<At>,
    relation: At,
) -> Expanded {
    call.may_replace_input = true;
    let mut relation = call.constant(relation, &[GT, EQ])?;
    throws_unless((EQ..=NE).contains(&relation))?;
    let (image, other) = match number {
        Some(at) => (call.image(left, BYTES)?, Other::Numbers(vec![at], false)),
        None => operands(call, left, right)?,
    };
    // Whether a NaN is unequal depends on the processor, and on its place in the row.
    let are_whole = |it: &Planes| call.are_integers(it);
    let has_no_nan = are_whole(&image) && !matches!(&other, Other::Image(it) if !are_whole(it));
    supports(relation != NE || has_no_nan, "`!=` on floats")?;
    let is_swapped = matches!(other, Other::Numbers(_, true));
    require_nan_fails(call, &image, if is_swapped { right } else { left }, result);
    let (depth, planes) = match image.ty.depth {
        CvDepth::F64 => (Depth::I32, image.planes.clone()),
        _ => call.as_stored(&image)?,
    };
    // The greatest value that is not above the other operand, and the least that is not below it.
    let bounds = match other {
        Other::Image(other) => {
            throws_unless(other.ty == image.ty)?;
            Vec::from_iter(call.as_stored(&other)?.1.into_iter().map(|it| [it; 2]))
        }
        Other::Numbers(numbers, is_swapped) => {
            // From 5.1 on, each channel has its own number.
            for other in numbers.iter().skip(1).filter(|it| it.1 > 0) {
                let [first, own] = [numbers[0], *other].map(|it| call.number(it).known());
                if first.zip(own).is_some_and(|(first, own)| first != own) {
                    return Err(Declined::Unsupported(
                        "a comparison with a number for each channel",
                    ));
                }
                call.require(format!("{} == {}", other.text(), numbers[0].text()));
            }
            if is_swapped && (GT..=LE).contains(&relation) {
                relation = [LT, LE, GT, GE][relation as usize - 1];
            }
            let number = call.real(numbers[0], MODERATE)?;
            let bounds = match depth {
                Depth::F32 => [call.narrowed(number); 2],
                _ => [call.floor(number), call.ceiling(number)],
            };
            vec![bounds; planes.len()]
        }
    };
    let masks = call.each(&planes, CvDepth::U8, |call, channel, plane| {
        let [below, above] = bounds[channel];
        let (holds, wanted) = match relation {
            EQ | NE if below == above => (call.map(Prim::Eq, &[plane, below]), relation == EQ),
            EQ | NE => (
                call.map(Prim::InRange, &[plane, above, below]),
                relation == EQ,
            ),
            GE if depth == Depth::F32 => (at_most(call, above, plane), true),
            LE if depth == Depth::F32 => (at_most(call, plane, below), true),
            GT | LE => (call.map(Prim::Gt, &[plane, below]), relation == GT),
            _ => (call.map(Prim::Gt, &[above, plane]), relation == LT),
        };
        Ok(call.mask(holds, wanted))
    })?;
    call.output(result, masks)
}
