//! Thresholds, and what spreads an image's levels.

use super::colour::without_alpha;
use crate::region::{EvalResult, Made, PlaneCall};
use freia_graph::{Arith, Border, Combine, Depth, Int, Op, Prim, Real, Reduce, Type};

pub(super) fn threshold(call: &mut PlaneCall) -> EvalResult<Made> {
    let (plane, level) = (call.image(0)?[0], call.bounded(1, 0..=255)?);
    let (is_above, [black, white]) = (
        call.map(Prim::Gt, &[plane, level]),
        [0, 255].map(|it| call.int(it)),
    );
    call.note_no_faster_alone();
    // `ToZero` clears what is above the level, whatever its name suggests.
    let [above, below] = match call.variant(2, 5)? {
        0 => [white, black],
        1 => [black, white],
        2 => return Ok(call.map(Prim::Min, &[plane, level]).into()),
        3 => [black, plane],
        _ => [plane, black],
    };
    Ok(call.select(Depth::U8, is_above, above, below).into())
}

pub(super) fn adaptive_threshold(call: &mut PlaneCall) -> EvalResult<Made> {
    let (plane, radius) = (call.image(0)?[0], call.radius(1, 1)?);
    let delta = match call.argument_count() {
        3 => call.bounded(2, -4096..=4096)?,
        _ => call.int(0),
    };
    // The library adds two entries of an integral image of `u32`.
    let total = call.reduce(Reduce::Sum, plane, Int::U64);
    let limit = call.graph().constant(Int::U64, 1 << 31);
    let fits = call.graph().arith(Arith::Lt, total, limit);
    call.require(fits)?;

    let grid = call.box_grid(Depth::I32, [radius; 2]);
    let mean = call.window(plane, Combine::Mean, grid, Border::Skip, Depth::U8);
    let pair = [mean, plane].map(|it| call.converted(it, Depth::I16));
    let shortfall = call.map(Prim::Sub, &pair);
    let is_dark = call.map(Prim::Gt, &[shortfall, delta]);
    let [black, white] = [0, 255].map(|it| call.int(it));
    Ok(call.select(Depth::U8, is_dark, black, white).into())
}

pub(super) fn stretch(call: &mut PlaneCall) -> EvalResult<Made> {
    let planes = call.image(0)?;
    let mut bound = |at| call.bounded(at, 0..=255);
    let [low, high, darkest, brightest] = [bound(1)?, bound(2)?, bound(3)?, bound(4)?];
    let [from, to] = [(high, low, 1), (brightest, darkest, 0)].map(|(upper, lower, least)| {
        let span = call.graph().arith(Arith::Sub, upper, lower);
        call.within(span, least..=255)
    });
    let (from, to) = (from?, to?);
    without_alpha(planes, |plane| {
        let excess = call.map(Prim::SubSat, &[*plane, low]);
        let excess = call.map(Prim::Min, &[excess, from]);
        let excess = call.converted(excess, Depth::U16);
        let scaled = call.map(Prim::Mul, &[excess, to]);
        let scaled = call.map(Prim::Div, &[scaled, from]);
        let scaled = call.converted(scaled, Depth::U8);
        *plane = call.map(Prim::Add, &[scaled, darkest]);
    })
}

pub(super) fn equalize(call: &mut PlaneCall) -> EvalResult<Made> {
    let plane = call.image(0)?[0];
    let (counts, area, white) = (call.histogram(plane)?, call.area(), call.single(255.0));
    let graph = call.graph();
    let area = graph.real(Real::FromInt, Int::U32, &[area]);
    let mut seen = graph.constant(Int::I32, 0);
    let entries = (0..256).map(|level| {
        let level = graph.constant(Depth::U8.int(), level);
        let count = graph.add(Op::Entry, &[counts, level], Type::Scalar(Int::I32), None);
        seen = graph.arith(Arith::Add, seen, count);
        let share = graph.real(Real::FromInt, Int::U32, &[seen]);
        let share = graph.real(Real::Div, Int::U32, &[share, area]);
        let level = graph.real(Real::Mul, Int::U32, &[white, share]);
        graph.real(Real::ToInt, Int::I32, &[level])
    });
    let entries = Vec::from_iter(entries);
    let table = call.table(Depth::U8, &entries);
    Ok(call.plane(Depth::U8, Op::Lookup, &[plane, table]).into())
}
