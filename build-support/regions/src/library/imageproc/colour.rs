//! Grey from colour, single channels, and what changes colours but keeps alpha.

use crate::region::{EvalResult, GlueCall, Made, PlaneCall};
use freia_graph::{Depth, Id, Int, Prim};

/// What red, green and blue count towards grey.
pub const GREY_WEIGHTS: [i128; 3] = [2126, 7152, 722];
pub const GREY_DIVISOR: i128 = 10_000;

/// Applies `change` to each plane but alpha.
pub(super) fn without_alpha(mut planes: Vec<Id>, change: impl FnMut(&mut Id)) -> EvalResult<Made> {
    let colours = if planes.len() < 3 { 1 } else { 3 };
    planes[..colours].iter_mut().for_each(change);
    Ok(Made::Planes(planes))
}

/// The planes of the image, which must hold unsigned integers.
fn unsigned(call: &mut PlaneCall) -> EvalResult<(Vec<Id>, Depth)> {
    let planes = call.image(0)?;
    match call.depth(planes[0]) {
        depth @ (Depth::U8 | Depth::U16) => Ok((planes, depth)),
        _ => call.unsupported("this type of pixel"),
    }
}

pub(super) fn grayscale(call: &mut PlaneCall) -> EvalResult<Made> {
    let (planes, depth) = unsigned(call)?;
    if planes.len() < 3 {
        return Ok(planes[0].into());
    }
    let [red, green, blue] = [0, 1, 2].map(|at| {
        let wide = call.converted(planes[at], Depth::I32);
        call.with(Prim::Mul, wide, GREY_WEIGHTS[at])
    });
    let sum = call.map(Prim::Add, &[red, green]);
    let sum = call.map(Prim::Add, &[sum, blue]);
    let grey = call.with(Prim::Div, sum, GREY_DIVISOR);
    Ok(call.converted(grey, depth).into())
}

/// Where images have colour spaces this is done in floats, with weights that another crate derives.
pub(super) fn to_luma8(call: &mut PlaneCall) -> EvalResult<Made> {
    let (planes, releases) = (call.image(0)?, call.releases());
    if planes.len() < 3 || !releases.has_colour_spaces() {
        return grayscale(call);
    }
    let has_fma = call.ask(GlueCall::new("$glue::has_fma()", []), Int::BOOL)?;
    let as_expected = call.graph().equals(has_fma, releases.has_fma.into());
    call.require(as_expected)?;
    let mut sum = None;
    for (channel, &plane) in planes[..3].iter().enumerate() {
        let channel = call.int(channel as i128);
        let question = GlueCall::new("$glue::luma_weight!($image, $0)", [channel]);
        let weight = call.ask(question, Int::U32)?;
        let (level, unit) = (call.converted(plane, Depth::F32), call.single(1.0 / 255.0));
        let level = call.map(Prim::Mul, &[level, unit]);
        sum = Some(match sum {
            Some(sum) if releases.has_fma => call.map(Prim::Fma, &[level, weight, sum]),
            _ => {
                let term = call.map(Prim::Mul, &[level, weight]);
                sum.map_or(term, |sum| call.map(Prim::Add, &[sum, term]))
            }
        });
    }
    let scale = call.single(255.0);
    let level = call.map(Prim::Mul, &[sum.expect("there are three channels"), scale]);
    Ok(call.rounded_half_up(level, Depth::U8).into())
}

pub(super) fn invert(call: &mut PlaneCall) -> EvalResult<Made> {
    let (planes, depth) = unsigned(call)?;
    let highest = depth.int().highest();
    without_alpha(planes, |it| *it = call.with(Prim::Xor, *it, highest))
}

pub(super) fn brighten(call: &mut PlaneCall) -> EvalResult<Made> {
    let ((planes, _), amount) = (unsigned(call)?, call.bounded(1, -65535..=65535)?);
    without_alpha(planes, |it| *it = call.map(Prim::AddSat, &[*it, amount]))
}

pub(super) fn channel(call: &mut PlaneCall, channel: usize) -> EvalResult<Made> {
    Ok(call.image(0)?[channel].into())
}

/// A colour image that is black but for one channel.
pub(super) fn as_channel(call: &mut PlaneCall, channel: usize) -> EvalResult<Made> {
    let plane = call.image(0)?[0];
    let depth = call.depth(plane);
    let zero = call.graph().constant(depth.scalar(), 0);
    let mut planes = vec![call.filled(zero, depth); 3];
    planes[channel] = plane;
    Ok(Made::Planes(planes))
}
