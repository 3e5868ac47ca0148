//! Gaussian, box and median filters.

use freia_graph::{Arith, Border, Combine, Depth, Id, Int, Prim, Real};

use super::CvDepth;
use super::call::{BYTES, Call, Declined, Expanded, supports, throws_unless};
use super::numbers::At;
use super::planes::Grid;

const REFLECT_101: i64 = 4;
const LONGEST: i64 = freia_graph::Grid::LONGEST_SIDE as i64;

/// A median's window is a table with an entry for each tap, and so is a box's up to this side.
const LARGEST_MEDIAN: i64 = 31;
const LARGEST_LISTED_BOX: i128 = 15;

/// From the edge to the centre, for sizes 1 to 9 without a sigma.
const FIXED_GAUSSIANS: [&[i128]; 5] = [
    &[256],
    &[64, 128],
    &[16, 64, 96],
    &[8, 28, 56, 72],
    &[4, 13, 30, 51, 60],
];

fn mirrored<T: Copy>(half: &[T]) -> Vec<T> {
    half.iter()
        .chain(half.iter().rev().skip(1))
        .copied()
        .collect()
}

/// Weights that sum to 1, from the edge to the centre.
fn gaussian_weights(side: usize, sigma: f64) -> Vec<f64> {
    let sigma = if sigma > 0.0 {
        sigma
    } else {
        side as f64 * 0.15 + 0.35
    };
    let weight = |distance: usize| ((distance * distance) as f64 * (-0.5 / (sigma * sigma))).exp();
    let weights = Vec::from_iter((0..=side / 2).rev().map(weight));
    let total = 2.0 * weights.iter().sum::<f64>() - 1.0;
    weights.iter().map(|it| it / total).collect()
}

/// Taps that sum to 256. Each rounding error is carried towards the centre.
fn gaussian_taps(side: usize, sigma: f64) -> Vec<i128> {
    if let Some(fixed) = FIXED_GAUSSIANS.get(side / 2).filter(|_| sigma <= 0.0) {
        return mirrored(fixed);
    }
    let (mut half, mut carry) = (Vec::new(), 0.0);
    for weight in &gaussian_weights(side, sigma)[..side / 2] {
        let wanted = weight * 256.0 + carry;
        carry = wanted - wanted.round_ties_even();
        half.push(wanted.round_ties_even() as i128);
    }
    half.push(256 - 2 * half.iter().sum::<i128>());
    mirrored(&half)
}

/// A row, or a column, with its anchor at `anchor`.
fn line(call: &mut Call, table: Id, [length, anchor]: [Id; 2], is_column: bool) -> Grid {
    let (one, zero) = (call.int(1), call.int(0));
    match is_column {
        true => [table, one, length, zero, anchor],
        false => [table, length, one, anchor, zero],
    }
}

/// Known taps around the centre, without the factors of two that they share. Returns how many
/// bits those that are left add.
fn known_line(call: &mut Call, taps: &[i128], is_column: bool) -> (Grid, u32) {
    let zeros = taps.iter().take_while(|&&it| it == 0).count();
    let taps = &taps[zeros..taps.len() - zeros];
    let shared = taps.iter().fold(0, |all, it| all | it).trailing_zeros();
    let table = call.constant_table(
        Depth::I32,
        &Vec::from_iter(taps.iter().map(|it| it >> shared)),
    );
    let shape = [taps.len(), taps.len() / 2].map(|it| call.int(it as i128));
    (line(call, table, shape, is_column), 8 - shared)
}

/// The sums by one line, which fit 16 bits, and then by the other.
fn separated(
    call: &mut Call,
    plane: Id,
    [first, second]: [Grid; 2],
    border: Border,
    to: Depth,
) -> Id {
    let sums = call.window(plane, Combine::Sum, first, border, Depth::U16);
    call.window(sums, Combine::Sum, second, border, to)
}

/// One grid for a known row and column, which leaves it to the target how to add it up.
fn product(call: &mut Call, [row, column]: [Grid; 2]) -> Grid {
    let graph = &call.recording.graph;
    let known = |id: &Id| graph.as_constant(*id).expect("the line is known");
    let [across, down] =
        [row, column].map(|it| Vec::from_iter(graph[it[0]].args.iter().map(known)));
    let weights = Vec::from_iter(down.iter().flat_map(|y| across.iter().map(move |x| x * y)));
    [
        call.constant_table(Depth::I32, &weights),
        row[1],
        column[2],
        row[3],
        column[4],
    ]
}

/// The sums by a row and a column, each with the bits that it adds. Those that pass 16 bits go along the row last,
/// where vectors widen fastest.
fn fixed_point_sums(
    call: &mut Call,
    plane: Id,
    [row, column]: [(Grid, u32); 2],
    border: Border,
) -> Id {
    if row.1 + column.1 > 8 {
        return separated(call, plane, [column.0, row.0], border, Depth::I32);
    }
    let grid = product(call, [row.0, column.0]);
    call.window(plane, Combine::Sum, grid, border, Depth::I32)
}

pub(super) fn gaussian_blur(call: &mut Call) -> Expanded {
    let image = call.image(0, BYTES)?;
    supports(
        image.ty.depth == CvDepth::U8,
        "a Gaussian blur of other pixels than 8U",
    )?;
    let (border, _) = call.border(5, REFLECT_101)?;
    let numbers = [At(2, 0), At(2, 1), At(3, 0), At(4, 0)].map(|it| call.number(it).known());
    let mut lines = Vec::new();
    for axis in 0..2 {
        lines.push(
            if let [Some(width), Some(height), Some(across), Some(down)] = numbers {
                let sigma = if axis == 1 && down > 0.0 {
                    down
                } else {
                    across
                };
                let side = match [width, height][axis] as i64 {
                    ..=0 if sigma > 0.0 => (sigma * 3.0 * 2.0 + 1.0).round_ties_even() as i64 | 1,
                    side => side,
                };
                throws_unless(side > 0 && side % 2 == 1)?;
                supports(side <= LONGEST, "a kernel as large as this")?;
                [At(2, axis), At(3 + axis, 0)]
                    .into_iter()
                    .for_each(|it| _ = call.known(it));
                known_line(call, &gaussian_taps(side as usize, sigma), axis == 1)
            } else {
                let taps = format!("cv_gaussian_taps(#, @, {axis})");
                let table = call.table(2, Depth::I32, "CV_LONGEST_SIDE", &taps);
                let name = format!("{}.{}", call.name(2), ["width", "height"][axis]);
                let side = call.parameter(Int::I32, &format!("cv_gaussian_side(@, {axis})"), &name);
                let one = call.int(1);
                let anchor = call.arith(Arith::Shr, side, one);
                (line(call, table, [side, anchor], axis == 1), 8)
            },
        );
    }
    call.require_last("cv_has_gaussian(@)");
    let bits = lines[0].1 + lines[1].1;
    let result = call.each(&image.planes, CvDepth::U8, |call, _, plane| {
        let sum = fixed_point_sums(call, plane, [lines[0], lines[1]], border);
        let raised = call.with(Prim::Add, sum, (1 << bits) >> 1);
        let rounded = call.with(Prim::Shr, raised, bits.into());
        Ok(call.saturated(rounded, Depth::U8))
    })?;
    call.output(1, result)
}

/// The local mean of an adaptive threshold, whose block is operand `k`. OpenCV blurs floats for it.
pub(super) fn gaussian_mean(call: &mut Call, plane: Id, k: usize) -> Expanded<Id> {
    const LARGEST: i64 = 51;
    let side = call.constant(k, &[11])?;
    throws_unless(side > 1)?;
    supports(side <= LARGEST, "a Gaussian block as large as this")?;
    let side = side as usize;
    if side / 2 < FIXED_GAUSSIANS.len() {
        let [row, column] = [false, true].map(|it| known_line(call, &gaussian_taps(side, 0.0), it));
        let sum = fixed_point_sums(call, plane, [row, column], Border::Replicate);
        return call.rounded_fixed_point(sum, row.1 + column.1, CvDepth::U8);
    }
    let weights = mirrored(&gaussian_weights(side, 0.0));
    let listed = Vec::from_iter(weights.iter().map(|&it| format!("{:?}f", it as f32))).join(", ");
    // The remainder of a row may have another formula, so each is tried when it is first met.
    let remainder = "@->operand[0].image.cols % 64";
    call.require_last(format!(
        "CV_PROBED(@, {remainder}, cv_has_float_gaussian(@, 64 + {remainder}, {side}, (const float[]){{{listed}}}))"
    ));
    call.require("@->operand[0].image.rows > 1 && @->operand[0].image.cols > 1");
    let weights = Vec::from_iter(weights.into_iter().map(|it| call.single(it)));
    // A minimum over one tap is a shift.
    let shifted = |call: &mut Call, plane: Id, tap: usize, is_column: bool| {
        let table = Vec::from_iter((0..side).map(|it| i128::from(it == tap)));
        let table = call.constant_table(Depth::U8, &table);
        let shape = [side, side / 2].map(|it| call.int(it as i128));
        let grid = line(call, table, shape, is_column);
        let least = Combine::Extreme(freia_graph::Morph::Erode);
        call.window(plane, least, grid, Border::Replicate, Depth::F32)
    };
    let floats = call.widened(plane, Depth::F32);
    let first = shifted(call, floats, 0, false);
    let mut rows = call.map(Prim::Mul, &[first, weights[0]]);
    for (tap, &weight) in weights.iter().enumerate().skip(1) {
        let next = shifted(call, floats, tap, false);
        rows = call.map(Prim::Fma, &[next, weight, rows]);
    }
    let mut mean = call.map(Prim::Mul, &[rows, weights[side / 2]]);
    for distance in 1..=side / 2 {
        let pair =
            [side / 2 - distance, side / 2 + distance].map(|it| shifted(call, rows, it, true));
        let both = call.map(Prim::Add, &pair);
        mean = call.map(Prim::Fma, &[both, weights[side / 2 + distance], mean]);
    }
    call.rounded_floats(mean, true, CvDepth::U8)
}

/// `shape` is the width, the height and the anchor.
fn box_sum(call: &mut Call, plane: Id, shape: [Id; 4], border: Border, to: Depth) -> Id {
    let lines = [0, 1].map(|axis| {
        let side = call.recording.graph.as_constant(shape[axis]);
        let table = call.constant_table(
            Depth::I32,
            &vec![1; side.unwrap_or(LONGEST.into()) as usize],
        );
        line(call, table, [shape[axis], shape[2 + axis]], axis == 1)
    });
    let is_short = |side: &Id| {
        call.recording
            .graph
            .as_constant(*side)
            .is_some_and(|it| it <= LARGEST_LISTED_BOX)
    };
    if !shape[..2].iter().all(is_short) {
        return separated(call, plane, lines, border, to);
    }
    let grid = product(call, lines);
    call.window(plane, Combine::Sum, grid, border, to)
}

/// `(plane + bias) / area`, for an area from 3 to 256 that is known only at run time. It is Robison's
/// multiplication by a 16-bit factor, which is rounded up, or else rounded down and made up for by adding 1.
fn by_area(call: &mut Call, plane: Id, bias: Id, area: Id) -> Id {
    // The greatest power of two that is less than the area.
    let power = (2..8).fold(call.int(2), |power, bits| {
        let next = call.int(1 << bits);
        let is_less = call.arith(Arith::Lt, next, area);
        call.recording.graph.select(is_less, next, power)
    });
    let (unit, low_half) = (call.int(1 << 16), call.int(0xffff));
    let scale = call.arith(Arith::Mul, power, unit);
    let [down, rest] = [Arith::Div, Arith::Rem].map(|op| call.arith(op, scale, area));
    let flags = [call.int(0), power].map(|bound| {
        let exceeds = call.arith(Arith::Lt, bound, rest);
        call.recording.graph.convert(Int::I32, exceeds)
    });
    let (is_inexact, rounds_up) = (flags[0], flags[1]);
    let increment = call.arith(Arith::Sub, is_inexact, rounds_up);
    let (bias, factor) = (
        call.arith(Arith::Add, bias, increment),
        call.arith(Arith::Add, down, rounds_up),
    );
    let shift = call.arith(Arith::Div, unit, power);
    [factor, shift]
        .into_iter()
        .fold(call.map(Prim::Add, &[plane, bias]), |plane, factor| {
            let (wide, factor) = (
                call.widened(plane, Depth::I32),
                call.arith(Arith::And, factor, low_half),
            );
            let product = call.map(Prim::Mul, &[wide, factor]);
            let high = call.with(Prim::Shr, product, 16);
            call.widened(high, Depth::U16)
        })
}

/// It may have more than 8 bits. `sides` says where the call has the width and the height.
pub(super) fn box_mean(
    call: &mut Call,
    plane: Id,
    shape: [Id; 4],
    sides: [At; 2],
    border: Border,
) -> Expanded<Id> {
    let area = call.arith(Arith::Mul, shape[0], shape[1]);
    let text = format!("(int)({} * {})", sides[0].text(), sides[1].text());
    let guess = sides.map(|it| call.number(it).guess().unwrap_or(1.0));
    let is_small = match call.recording.graph.as_constant(area) {
        // OpenCV gives 101 for the mean of 100 and 100, and another result at the end of a row.
        Some(2) => return Err(Declined::Unsupported("a box of two pixels")),
        Some(area) => area <= 256,
        None => call.choose_once(&[guess[0] * guess[1] <= 256.0, guess[0] * guess[1] > 256.0]),
    };
    if !is_small {
        call.require(format!("{text} > 256 && cv_box_rounds_alike({text})"));
        let sum = box_sum(call, plane, shape, border, Depth::I32);
        let (area, one) = (call.on_reals(Real::FromInt, &[area]), call.double(1.0));
        let unit = call.on_reals(Real::Div, &[one, area]);
        let (floats, unit) = (call.widened(sum, Depth::F32), call.narrowed(unit));
        let mean = call.map(Prim::Mul, &[floats, unit]);
        return call.rounded_floats(mean, true, CvDepth::U8);
    }
    let is_known = call.recording.graph.as_constant(area).is_some();
    call.require(format!(
        "{text} <= 256 && {text} {}",
        if is_known { "!= 2" } else { "> 2" }
    ));
    // Halves go up. With an area that is a power of two, so does what is just below a half.
    let (one, less) = (call.int(1), call.offset(area, -1));
    let low_bits = call.arith(Arith::And, area, less);
    let is_power = call.recording.graph.equals(low_bits, 0);
    let is_plural = call.arith(Arith::Lt, one, area);
    let extra = call.arith(Arith::And, is_power, is_plural);
    let extra = call.recording.graph.convert(Int::I32, extra);
    let half = call.arith(Arith::Shr, area, one);
    let bias = call.arith(Arith::Add, half, extra);
    let sum = box_sum(call, plane, shape, border, Depth::U16);
    if !is_known {
        return Ok(by_area(call, sum, bias, area));
    }
    let raised = call.map(Prim::Add, &[sum, bias]);
    Ok(call.map(Prim::Div, &[raised, area]))
}

/// Operand `k` is the size, and the next the anchor. `modes` are the depth and whether to normalise.
pub(super) fn box_filter(
    call: &mut Call,
    k: usize,
    modes: Option<[usize; 2]>,
    border: usize,
) -> Expanded {
    call.may_replace_input = true;
    let image = call.image(0, BYTES)?;
    supports(
        image.ty.depth == CvDepth::U8,
        "a box filter of other pixels than 8U",
    )?;
    let (to, is_mean) = match modes {
        Some([depth, normalise]) => (
            call.depth(depth, CvDepth::U8)?,
            call.constant(normalise, &[1, 0])? != 0,
        ),
        None => (CvDepth::U8, true),
    };
    supports(
        !is_mean || to == CvDepth::U8,
        "a mean at another depth than 8U",
    )?;
    let (border, is_isolated) = call.border(border, REFLECT_101)?;
    if is_isolated {
        // OpenCV then shrinks the box, for an image of one row or column.
        call.require("@->operand[0].image.rows > 1 && @->operand[0].image.cols > 1");
    }
    let (mut shape, one) = ([call.int(0); 4], call.int(1));
    for axis in 0..2 {
        let (side, anchor) = (At(k, axis), At(k + 1, axis));
        shape[axis] = call.integer(side, 1..=LONGEST)?;
        call.require(format!("{} < {}", anchor.text(), side.text()));
        let known = call.number(anchor).known().zip(call.number(side).known());
        throws_unless(known.is_none_or(|(anchor, side)| anchor < side))?;
        let given = call.integer(anchor, -1..=LONGEST - 1)?;
        let is_centred = call.recording.graph.equals(given, -1);
        let centre = call.arith(Arith::Shr, shape[axis], one);
        shape[2 + axis] = call.recording.graph.select(is_centred, centre, given);
    }
    let result = call.each(&image.planes, to, |call, _, plane| {
        if is_mean {
            let mean = box_mean(call, plane, shape, [At(k, 0), At(k, 1)], border)?;
            return Ok(call.saturated(mean, Depth::U8));
        }
        let sum = box_sum(call, plane, shape, border, Depth::I32);
        call.rounded_fixed_point(sum, 0, to)
    })?;
    call.output(1, result)
}

pub(super) fn median_blur(call: &mut Call) -> Expanded {
    let image = call.image(0, BYTES)?;
    supports(!image.ty.depth.is_real(), "a median of floats")?;
    let largest = if image.ty.depth == CvDepth::U8 {
        LARGEST_MEDIAN
    } else {
        5
    };
    throws_unless(call.number(2).known().is_none_or(|it| it % 2.0 == 1.0))?;
    call.require(format!("(int){} % 2 == 1", At(2, 0).text()));
    // The smallest sizes have a sorting network.
    let is_unrolled = call.number(2).known().is_some() || call.choose(&[true, false]);
    let grid = if is_unrolled {
        let side = call.constant(2, &[3, 5])?;
        supports((1..=largest).contains(&side), "a median as large as this")?;
        let side = side as usize;
        call.constant_grid(
            Depth::U8,
            &vec![1; side * side],
            [side, side, side / 2, side / 2],
        )
    } else {
        let (side, one) = (call.integer(2, 1..=largest)?, call.int(1));
        let anchor = call.arith(Arith::Shr, side, one);
        let table = call.constant_table(Depth::U8, &[1; LARGEST_MEDIAN.pow(2) as usize]);
        [table, side, side, anchor, anchor]
    };
    let result = call.each(&image.planes, image.ty.depth, |call, _, plane| {
        let depth = call.depth_of(plane);
        Ok(call.window(plane, Combine::Median, grid, Border::Replicate, depth))
    })?;
    call.output(1, result)
}
