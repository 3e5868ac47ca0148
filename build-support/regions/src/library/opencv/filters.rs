//! Derivatives and other linear filters, where OpenCV's floats are exact.

use freia_graph::{Border, Combine, Depth, Id, Prim};

use super::CvDepth;
use super::call::{BYTES, Call, Declined, Expanded, supports, throws_unless};
use super::morphology::{known_kernel, run_time_shape};
use super::planes::{EXACT_IN_FLOATS, Planes, binary_places};

const REFLECT_101: i64 = 4;
pub(super) const SCHARR: i64 = -1;

/// A size of 1 means three taps along a derivative, and no smoothing.
fn derivative_taps(order: i64, size: i64) -> Expanded<Vec<f64>> {
    if size == SCHARR {
        return Ok(if order == 1 {
            vec![-1.0, 0.0, 1.0]
        } else {
            vec![3.0, 10.0, 3.0]
        });
    }
    let length = if size == 1 && order > 0 { 3 } else { size };
    throws_unless(size > 0 && size % 2 == 1 && (0..length).contains(&order))?;
    supports(size <= 7, "a derivative of more than 7 taps")?;
    Ok((1..length).fold(vec![1.0], |taps, step| {
        let sign = if step <= order { -1.0 } else { 1.0 };
        let tap = |at: usize| taps.get(at).copied().unwrap_or(0.0);
        (0..=taps.len())
            .map(|at| sign * tap(at) + tap(at.wrapping_sub(1)))
            .collect()
    }))
}

/// Weights in raster order, with the width, height and anchor of their grid.
type Weights = (Vec<f64>, [usize; 4]);

fn derivative([across, down]: [i64; 2], size: i64) -> Expanded<Weights> {
    let (row, column) = (derivative_taps(across, size)?, derivative_taps(down, size)?);
    let weights = column.iter().flat_map(|y| row.iter().map(move |x| x * y));
    Ok((
        weights.collect(),
        [row.len(), column.len(), row.len() / 2, column.len() / 2],
    ))
}

/// A filter's source, the depth of its result, and its border, which is operand `k`.
fn filtered(call: &mut Call, k: usize) -> Expanded<(Planes, CvDepth, Border)> {
    use CvDepth::*;
    let image = call.image(0, BYTES)?;
    let to = call.depth(2, image.ty.depth)?;
    let is_allowed = matches!(
        (image.ty.depth, to),
        (U8, U8 | I16 | F32 | F64) | (I16, I16 | F32 | F64) | (F32, F32) | (F64, F64)
    );
    supports(is_allowed, "a filter between these depths")?;
    supports(
        call.are_integers(&image),
        "a linear filter of floats with fractions",
    )?;
    Ok((image, to, call.border(k, REFLECT_101)?.0))
}

/// Writes the sum of some filters, times `scale`, plus `delta`.
fn correlate(
    call: &mut Call,
    (image, to, border): (Planes, CvDepth, Border),
    filters: &[Weights],
    [scale, delta]: [Option<f64>; 2],
) -> Expanded {
    const INEXACT: &str = "a filter whose sums OpenCV rounds";
    let (scale, delta) = scale.zip(delta).ok_or(Declined::Unsupported(
        "a scale that is known only at run time",
    ))?;
    let all = filters.iter().flat_map(|it| &it.0).map(|it| it * scale);
    let places = binary_places(&Vec::from_iter(all.clone().chain([delta])));
    let places = places.filter(|_| delta.fract() == 0.0 && scale > 0.0);
    let places = places.ok_or(Declined::Unsupported(INEXACT))?;
    let scaled = |it: f64| (it * f64::from(1 << places)) as i128;
    let total: i128 = all.map(|it| scaled(it).abs()).sum();
    let result = call.each(&image.planes, to, |call, _, plane| {
        let most = call.range(plane).magnitude() * total + scaled(delta).abs();
        supports(most <= EXACT_IN_FLOATS, INEXACT)?;
        let sums = Vec::from_iter(filters.iter().map(|(weights, shape)| {
            let weights = Vec::from_iter(weights.iter().map(|it| scaled(it * scale)));
            let grid = call.constant_grid(Depth::I32, &weights, *shape);
            (
                call.window(plane, Combine::Sum, grid, border, Depth::I32),
                1,
            )
        }));
        let sum = call.weighted(&sums, scaled(delta));
        call.rounded_fixed_point(sum, places, to)
    })?;
    call.output(1, result)
}

/// Operand `k` is the scale, and `size` that of the kernel unless it is Scharr's.
pub(super) fn sobel(call: &mut Call, size: Option<usize>, k: usize) -> Expanded {
    let source = filtered(call, k + 2)?;
    let orders = [call.constant(3, &[1, 0])?, call.constant(4, &[0, 1])?];
    let size = size.map_or(Ok(SCHARR), |k| call.constant(k, &[3, 5]))?;
    let order = orders[0] + orders[1];
    throws_unless(orders[0].min(orders[1]) >= 0 && order > 0 && (size != SCHARR || order == 1))?;
    let factors = [call.known(k), call.known(k + 1)];
    correlate(call, source, &[derivative(orders, size)?], factors)
}

pub(super) fn laplacian(call: &mut Call) -> Expanded {
    let source = filtered(call, 6)?;
    let filters = match call.constant(3, &[1, 3])? {
        1 => vec![(
            vec![0.0, 1.0, 0.0, 1.0, -4.0, 1.0, 0.0, 1.0, 0.0],
            [3, 3, 1, 1],
        )],
        3 => vec![(
            vec![2.0, 0.0, 2.0, 0.0, -8.0, 0.0, 2.0, 0.0, 2.0],
            [3, 3, 1, 1],
        )],
        size => {
            throws_unless(size > 0)?;
            vec![derivative([2, 0], size)?, derivative([0, 2], size)?]
        }
    };
    let factors = [call.known(4), call.known(5)];
    correlate(call, source, &filters, factors)
}

pub(super) fn filter_2d(call: &mut Call) -> Expanded {
    call.may_replace_input = true;
    let source = filtered(call, 6)?;
    let delta = call.known(5);
    if let Some((weights, shape)) = known_kernel(call, 3)? {
        // OpenCV may take a larger kernel through a Fourier transform.
        supports(weights.len() < 50, "a kernel of 50 taps or more")?;
        return correlate(call, source, &[(weights, shape)], [Some(1.0), delta]);
    }
    let (image, to, border) = source;
    throws_unless(!matches!(call.operand(3), super::Operand::Absent))?;
    supports(
        image.ty.depth == CvDepth::U8,
        "an unknown kernel on other pixels than 8U",
    )?;
    let delta = delta.filter(|it| it.fract() == 0.0 && it.abs() <= 1024.0);
    let delta = delta.ok_or(Declined::Unsupported("this offset of a filter"))?;
    call.require("cv_is_grid(@, 3, 4) && cv_has_exact_weights(@, 3)");
    let table = call.table(3, Depth::I32, "49", "cv_weights(#, @, 3)");
    let [width, height, x, y]: [Id; 4] = run_time_shape(call, 3);
    let result = call.each(&image.planes, to, |call, _, plane| {
        let sum = call.window(
            plane,
            Combine::Sum,
            [table, width, height, x, y],
            border,
            Depth::I32,
        );
        let sum = call.with(Prim::Add, sum, delta as i128 * 256);
        call.rounded_fixed_point(sum, 8, to)
    })?;
    call.output(1, result)
}
