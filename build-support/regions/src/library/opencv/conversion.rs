//! Calls that scale pixels and add them up, which OpenCV does in floats.

use freia_graph::{Depth, Id, Prim, Real};

use super::arithmetic::{Binary, Other, magnitude, operands};
use super::call::{BYTES, Call, Expanded, supports, throws_unless};
use super::numbers::{At, FACTOR, MODERATE};
use super::planes::Planes;
use super::{CvDepth, PixelType};

const SIGNED: PixelType = PixelType::new(CvDepth::I16, 1);
const FLOATS: PixelType = PixelType::new(CvDepth::F32, 1);

const REMAINDER: &str = "the end of a row, where OpenCV has another formula";

/// The likeliest sources of a conversion to bytes.
pub(super) const CONVERTED: &[PixelType] = &[PixelType::GREY, FLOATS, PixelType::COLOUR, SIGNED];

/// A `struct cv_pointwise`, which tells a probe where a call has its operands.
pub(super) struct Formula {
    text: String,
    result: usize,
}

impl Formula {
    pub fn new(name: &str, [a, b, result]: [usize; 3], factors: [At; 3]) -> Formula {
        let [x, y, z] = factors.map(|At(k, index)| 4 * k + index);
        let text =
            format!("(struct cv_pointwise){{{name}, {a}, {b}, {result}, {{{x}, {y}, {z}}}}}");
        Formula { text, result }
    }

    fn probe(&self, offset: u8, in_remainder: bool) -> String {
        let (formula, in_remainder) = (&self.text, u8::from(in_remainder));
        format!("CV_PROBED(@, 0, cv_has_formula(@, {formula}, {offset}, {in_remainder}))")
    }
}

pub(super) fn require_formula(call: &mut Call, formula: &Formula) {
    call.require_last(formula.probe(0, false));
    let (result, remainder) = (formula.result, formula.probe(0, true));
    call.require_last(format!("(cv_has_no_remainder(@, {result}) || {remainder})"));
}

/// `pixel * alpha + beta`, at another depth.
pub(super) struct Scaling {
    pub source: usize,
    pub result: usize,
    pub alpha: At,
    pub beta: At,
    pub takes_magnitude: bool,
}

pub(super) fn convert_to(call: &mut Call) -> Expanded {
    let makes_bytes = call.number(2).guess() == Some(0.0);
    let image = call.image(0, if makes_bytes { CONVERTED } else { BYTES })?;
    let to = call.depth(2, image.ty.depth)?;
    let scaling = Scaling {
        source: 0,
        result: 1,
        alpha: At(3, 0),
        beta: At(4, 0),
        takes_magnitude: false,
    };
    scale(call, &image, to, &scaling)
}

pub(super) fn convert_scale_abs(call: &mut Call) -> Expanded {
    let image = call.image(0, &[SIGNED, FLOATS, PixelType::GREY, PixelType::COLOUR])?;
    let scaling = Scaling {
        source: 0,
        result: 1,
        alpha: At(2, 0),
        beta: At(3, 0),
        takes_magnitude: true,
    };
    scale(call, &image, CvDepth::U8, &scaling)
}

pub(super) fn scale(call: &mut Call, image: &Planes, to: CvDepth, at: &Scaling) -> Expanded {
    call.may_replace_input = true;
    let known = call.known(at.alpha).zip(call.known(at.beta));
    let finish = |call: &mut Call, plane| match at.takes_magnitude {
        true => magnitude(call, plane),
        false => plane,
    };
    let result = call.each(&image.planes, to, |call, _, plane| {
        let is_float = call.depth_of(plane) == Depth::F32;
        if known == Some((1.0, 0.0)) {
            let plane = finish(call, plane);
            return match is_float {
                true => call.rounded_floats(plane, false, to),
                false => call.rounded_fixed_point(plane, 0, to),
            };
        }
        let exact = known.and_then(|(alpha, beta)| call.exactly_weighted(&[(plane, alpha)], beta));
        if let Some((sum, places)) = exact {
            let sum = finish(call, sum);
            return call.rounded_fixed_point(sum, places, to);
        }
        supports(image.ty.depth != CvDepth::F64, "this scaling of 64F")?;
        let fits_int = !is_float && call.range(plane).magnitude() <= u16::MAX.into();
        let scaled = scale_floats(call, plane, to, at)?;
        let scaled = finish(call, scaled);
        call.rounded_floats(scaled, fits_int, to)
    })?;
    call.output(at.result, result)
}

fn scale_floats(call: &mut Call, plane: Id, to: CvDepth, at: &Scaling) -> Expanded<Id> {
    let (alpha, beta) = (call.real(at.alpha, FACTOR)?, call.real(at.beta, MODERATE)?);
    if to.is_real() {
        // OpenCV leaves out a scaling that is all but none.
        let (alpha, beta) = (at.alpha.text(), at.beta.text());
        let is_harmless = u8::from(call.depth_of(plane) != Depth::F32);
        call.require(format!(
            "(fabs({alpha} - 1) >= 0x1p-52 || fabs({beta}) >= 0x1p-52 || ({is_harmless} && {beta} == 0))"
        ));
    }
    // Without an offset it makes no difference whether OpenCV rounds the product.
    if call.number(at.beta).known() != Some(0.0) {
        let name = if at.takes_magnitude {
            "CV_SCALED_ABS"
        } else {
            "CV_SCALED"
        };
        let images = [at.source, at.source, at.result];
        require_formula(
            call,
            &Formula::new(name, images, [at.alpha, at.beta, at.beta]),
        );
    }
    let [alpha, beta] = [alpha, beta].map(|it| call.narrowed(it));
    let floats = call.widened(plane, Depth::F32);
    Ok(
        match call.number(at.beta).known() == Some(0.0) && !to.is_real() {
            true => call.map(Prim::Mul, &[floats, alpha]),
            false => call.map(Prim::Fma, &[floats, alpha, beta]),
        },
    )
}

/// Of bytes. A tie goes up, and back down if that made it odd.
fn mean_of_two(call: &mut Call, planes: [Id; 2]) -> Id {
    call.require_standard_floats();
    let sum = call.weighted(&planes.map(|it| (it, 1)), 1);
    let halved = call.with(Prim::Shr, sum, 1);
    let (up, is_tie) = (
        call.saturated(halved, Depth::U8),
        call.map(Prim::Xor, &planes),
    );
    let is_odd = call.with(Prim::And, up, 1);
    let excess = call.map(Prim::And, &[is_odd, is_tie]);
    call.map(Prim::Sub, &[up, excess])
}

/// `left * alpha + right * beta + gamma`. `is_swapped` says that OpenCV takes the two terms the other
/// way round, and a `gamma` of `None` is 0.
pub(super) fn add_weighted(
    call: &mut Call,
    at: Binary,
    [alpha, beta, gamma]: [At; 3],
    is_swapped: bool,
) -> Expanded {
    let (image, other) = operands(call, at.left, at.right)?;
    let from = image.ty.depth;
    let is_depth_given = at
        .depth
        .is_some_and(|k| call.number(k).guess() >= Some(0.0));
    let to = at.depth.map_or(Ok(from), |k| call.depth(k, from))?;
    let known = [alpha, beta, gamma].map(|it| call.known(it));
    let result = call.each(&image.planes, to, |call, channel, plane| {
        let second = match &other {
            Other::Image(other) => {
                throws_unless(other.ty == image.ty || is_depth_given)?;
                Ok(other.planes[channel])
            }
            Other::Numbers(numbers, is_first) => {
                Err(call.known(numbers[channel]).filter(|_| !is_first))
            }
        };
        let is_of_bytes = |call: &Call, plane| call.depth_of(plane) == Depth::U8;
        if let Ok(second) = second
            && known == [0.5, 0.5, 0.0].map(Some)
            && to == CvDepth::U8
            && is_of_bytes(call, plane)
            && is_of_bytes(call, second)
        {
            return Ok(mean_of_two(call, [plane, second]));
        }
        let exact = match (known, second) {
            ([Some(a), Some(b), Some(c)], Ok(second)) => {
                call.exactly_weighted(&[(plane, a), (second, b)], c)
            }
            ([Some(a), Some(_), Some(c)], Err(Some(0.0))) => {
                call.exactly_weighted(&[(plane, a)], c)
            }
            _ => None,
        };
        if let Some((sum, places)) = exact {
            return call.rounded_fixed_point(sum, places, to);
        }
        let is_plain = matches!(&other, Other::Image(it) if it.ty == image.ty);
        supports(
            is_plain && from == to && !to.is_real(),
            "these weights at this depth",
        )?;
        let second = second.expect("it is an image");
        let mut terms = [(plane, alpha), (second, beta)];
        terms.rotate_left(is_swapped.into());
        let offset = call.real(gamma, MODERATE)?;
        let mut sum = call.narrowed(offset);
        for (plane, factor) in terms.into_iter().rev() {
            let factor = call.real(factor, FACTOR / 2.0)?;
            let (floats, factor) = (call.widened(plane, Depth::F32), call.narrowed(factor));
            sum = call.map(Prim::Fma, &[floats, factor, sum]);
        }
        // The remainder of a row adds gamma last, which matters unless it is 0.
        let formula = Formula::new(
            "CV_WEIGHTED",
            [at.left, at.right, at.result],
            [alpha, beta, gamma],
        );
        call.require_last(formula.probe(if known[2] == Some(0.0) { 0 } else { 10 }, false));
        let (result, gamma, remainder) = (at.result, gamma.text(), formula.probe(0, true));
        call.require_last(format!(
            "(cv_has_no_remainder(@, {result}) || ({gamma} == 0 && {remainder}))"
        ));
        call.doubt = (known[2] != Some(0.0)).then_some(REMAINDER);
        call.rounded_floats(sum, true, to)
    })?;
    call.output(at.result, result)
}

pub(super) fn accumulate_weighted(call: &mut Call) -> Expanded {
    let image = call.image(0, &[PixelType::GREY, PixelType::COLOUR, FLOATS])?;
    let ty = PixelType::new(CvDepth::F32, image.ty.channels);
    let total = call.image(1, &[ty])?;
    let is_usual = [CvDepth::U8, CvDepth::F32].contains(&image.ty.depth) && total.ty == ty;
    supports(is_usual, "an accumulation at this depth")?;
    supports(!call.is_given(3), "an accumulation under a mask")?;
    let (alpha, one) = (call.real(2, FACTOR)?, call.double(1.0));
    let rest = call.on_reals(Real::Sub, &[one, alpha]);
    let [alpha, rest] = [alpha, rest].map(|it| call.narrowed(it));
    let result = call.each(&image.planes, CvDepth::F32, |call, channel, plane| {
        let [new, old] = [plane, total.planes[channel]].map(|it| call.widened(it, Depth::F32));
        let share = call.map(Prim::Mul, &[new, alpha]);
        Ok(call.map(Prim::Fma, &[old, rest, share]))
    })?;
    // The remainder of a row has another formula.
    call.require_last("cv_has_no_remainder(@, 1)");
    call.doubt = Some(REMAINDER);
    let formula = Formula::new("CV_ACCUMULATED", [0, 1, 1], [At(2, 0); 3]);
    call.require_last(formula.probe(0, false));
    call.output(1, result)
}
