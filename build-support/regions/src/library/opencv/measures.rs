//! Calls that make numbers of an image, and the first halves of those that go on to write one.

use freia_graph::{Depth, Id, Int, Op, Prim, Reduce, Type};

use super::call::{BYTES, Call, Expanded, supports, throws_unless};
use super::conversion::CONVERTED;
use super::numbers::MODERATE;
use super::planes::Planes;
use super::{CvDepth, PixelType};

const AREA: &str = "(int64_t)@->operand[0].image.rows * @->operand[0].image.cols";

fn reduce(call: &mut Call, reduce: Reduce, plane: Id) -> Id {
    let ty = match reduce {
        Reduce::Sum => Type::Scalar(Int::I64),
        Reduce::Min | Reduce::Max => Type::Scalar(call.depth_of(plane).scalar()),
        Reduce::MinAt | Reduce::MaxAt => Type::Scalar(Int::U64),
        Reduce::Histogram => Type::Table(Depth::I32),
    };
    let origin = Some(call.site.origin);
    (call.recording.graph).add(Op::Reduce(reduce), &[plane], ty, origin)
}

pub(super) fn count_non_zero(call: &mut Call) -> Expanded {
    let image = call.image(0, &[PixelType::GREY])?;
    throws_unless(image.ty.channels == 1)?;
    let plane = image.planes[0];
    let zero = call.zero(call.depth_of(plane));
    if call.depth_of(plane) == Depth::U8 {
        let is_set = call.map(Prim::Gt, &[plane, zero]);
        let count = reduce(call, Reduce::Sum, is_set);
        return call.measure(vec![count], "cv_sums(answer, result, 1)");
    }
    let is_zero = call.map(Prim::Eq, &[plane, zero]);
    let zeros = reduce(call, Reduce::Sum, is_zero);
    call.measure(
        vec![zeros],
        &format!("(result[0] = {AREA} - result[0], cv_sums(answer, result, 1))"),
    )
}

/// The sum of each plane, and of its squares if `with_squares`. Returns them, and the C for how many
/// pixels the mask at operand `mask` selects.
fn sums(
    call: &mut Call,
    mask: Option<usize>,
    with_squares: bool,
) -> Expanded<(Vec<Id>, usize, String)> {
    let image = call.image(0, BYTES)?;
    supports(call.are_integers(&image), "a sum of floats with fractions")?;
    let selection = mask.map_or(Ok(None), |k| call.selection(k, 1))?;
    let mut planes = image.planes.clone();
    for plane in &mut planes {
        // OpenCV adds up floats in fours, and doubles hold every sum of up to 2³¹ pixels.
        let most = if with_squares { 1 << 11 } else { 1 << 22 };
        let is_exact = !image.ty.depth.is_real() || call.range(*plane).magnitude() <= most;
        supports(is_exact, "a sum of such large floats")?;
        if let Some(selection) = &selection {
            let (depth, zero) = (call.depth_of(*plane), call.int(0));
            *plane = call.select(depth, selection[0], *plane, zero);
        }
    }
    if with_squares {
        supports(image.ty.depth != CvDepth::U16, "squares of 16U pixels")?;
        if image.ty.depth != CvDepth::U8 {
            call.require(format!("{AREA} <= 1 << 23"));
        }
        for at in 0..planes.len() {
            let wide = call.widened(planes[at], Depth::I32);
            planes.push(call.map(Prim::Mul, &[wide, wide]));
        }
    }
    let count = match selection {
        Some(selection) => {
            planes.push(selection[0]);
            format!("result[{}]", planes.len() - 1)
        }
        None => AREA.to_owned(),
    };
    let results = planes.into_iter().map(|it| reduce(call, Reduce::Sum, it));
    Ok((results.collect(), image.ty.channels, count))
}

pub(super) fn sum(call: &mut Call) -> Expanded {
    let (results, channels, _) = sums(call, None, false)?;
    call.measure(results, &format!("cv_sums(answer, result, {channels})"))
}

pub(super) fn mean(call: &mut Call) -> Expanded {
    let (results, channels, count) = sums(call, Some(1), false)?;
    call.measure(
        results,
        &format!("cv_means(answer, result, {channels}, {count})"),
    )
}

/// Operand 2 says whether OpenCV's threads would share the work.
pub(super) fn mean_std_dev(call: &mut Call) -> Expanded {
    let (results, channels, count) = sums(call, Some(1), true)?;
    call.constant(2, &[0])?;
    call.require_last("cv_has_a_deviation(@)");
    call.measure(
        results,
        &format!("cv_deviations(answer, result, {channels}, {count}, @)"),
    )
}

/// The least and the greatest of all channels, and whether they are floats.
fn extremes(call: &mut Call, image: &Planes) -> Expanded<(Vec<Id>, u8)> {
    let are_floats = !call.are_integers(image);
    if are_floats {
        supports(
            image.ty.channels == 1,
            "the extremes of several channels of floats",
        )?;
        call.keep(0);
    }
    let results = [(Prim::Min, Reduce::Min), (Prim::Max, Reduce::Max)].map(|(prim, extreme)| {
        let mut planes = image.planes.clone();
        if planes
            .iter()
            .any(|&it| call.depth_of(it) != call.depth_of(image.planes[0]))
        {
            planes
                .iter_mut()
                .for_each(|it| *it = call.widened(*it, Depth::I32));
        }
        let all = planes[1..]
            .iter()
            .fold(planes[0], |all, &it| call.map(prim, &[all, it]));
        reduce(call, extreme, all)
    });
    Ok((results.into(), are_floats.into()))
}

/// Operand 1 is the mask, and operand 2 says whether a place is wanted.
pub(super) fn min_max_loc(call: &mut Call) -> Expanded {
    let image = call.image(0, CONVERTED)?;
    let has_places = call.constant(2, &[1, 0])?;
    let mut planes = [image.planes[0]; 2];
    let (mut results, are_floats) = match call.selection(1, 1)? {
        None if has_places == 0 => extremes(call, &image)?,
        _ if image.ty.channels > 1 => return Err(super::Declined::Throws),
        None => extremes(call, &image)?,
        Some(selection) => {
            supports(
                call.are_integers(&image),
                "the extremes of floats under a mask",
            )?;
            supports(
                call.range(planes[0]).magnitude() < i32::MAX.into(),
                "such large floats",
            )?;
            let wide = call.widened(planes[0], Depth::I32);
            planes = [i32::MAX, i32::MIN].map(|beyond| {
                let beyond = call.int(beyond.into());
                call.select(Depth::I32, selection[0], wide, beyond)
            });
            (
                vec![
                    reduce(call, Reduce::Min, planes[0]),
                    reduce(call, Reduce::Max, planes[1]),
                ],
                0,
            )
        }
    };
    if has_places != 0 {
        results.extend([
            reduce(call, Reduce::MinAt, planes[0]),
            reduce(call, Reduce::MaxAt, planes[1]),
        ]);
    }
    let answer = format!("cv_extremes_and_places(answer, result, {are_floats}, {has_places})");
    call.measure(results, &answer)
}

/// The operands are the image, the two bounds, the norm, the depth and the mask.
pub(super) fn normalisation(call: &mut Call) -> Expanded {
    const MINMAX: i64 = 32;
    let image = call.image(0, CONVERTED)?;
    supports(
        call.constant(3, &[MINMAX])? == MINMAX,
        "another norm than `NORM_MINMAX`",
    )?;
    supports(!call.is_given(5), "normalising under a mask")?;
    let to = call.depth(4, image.ty.depth)?;
    supports(
        ![image.ty.depth, to].contains(&CvDepth::F64),
        "normalising 64F",
    )?;
    call.real(1, MODERATE)?;
    call.real(2, MODERATE)?;
    let (results, are_floats) = extremes(call, &image)?;
    let makes_floats = u8::from(to == CvDepth::F32);
    call.measure(
        results,
        &format!("cv_normalisation(answer, result, {are_floats}, {makes_floats}, @)"),
    )
}

/// `function` makes the answer of the histogram.
fn of_histogram(call: &mut Call, function: &str) -> Expanded {
    let image = call.image(0, &[PixelType::GREY])?;
    throws_unless(image.ty.channels == 1)?;
    supports(
        image.ty == PixelType::GREY,
        "a histogram of other pixels than 8U",
    )?;
    call.require(format!("{AREA} <= INT32_MAX"));
    let histogram = reduce(call, Reduce::Histogram, image.planes[0]);
    let graph = &mut call.recording.graph;
    let counts = Vec::from_iter((0..256).map(|level| {
        let level = graph.constant(Depth::U8.int(), level);
        graph.add(Op::Entry, &[histogram, level], Type::Scalar(Int::I32), None)
    }));
    call.measure(counts, &format!("{function}(answer, result)"))
}

pub(super) fn equalisation(call: &mut Call) -> Expanded {
    of_histogram(call, "cv_equalisation")
}

/// Operand 1 is the kind of threshold.
pub(super) fn automatic_level(call: &mut Call) -> Expanded {
    match call.constant(1, &[])? & !7 {
        8 => of_histogram(call, "cv_otsu"),
        16 => of_histogram(call, "cv_triangle"),
        _ => Err(super::Declined::Unsupported("this kind of threshold")),
    }
}
