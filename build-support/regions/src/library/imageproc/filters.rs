//! Linear filters and medians. All of them repeat the pixels at an image's edge.

use crate::ir::Ty;
use crate::region::{EvalResult, GlueCall, Grid, Made, PlaneCall};
use freia_graph::{Arith, Border, Combine, Depth, Id, Int, Op, Prim, Real, Type, decode_real};

/// A table of weights.
#[derive(Clone, Copy)]
struct Weights {
    table: Id,
    count: Id,
    are_floats: bool,
    /// Integers stand for themselves over two to this power.
    shift: i128,
}

/// Below this magnitude of a float weight, no sum overflows. The library takes a NaN to white.
const MODERATE: f32 = 1e20;

impl Weights {
    /// The slice at argument `at`, or in the `Kernel` there, from planes of one depth to another.
    fn of(call: &mut PlaneCall, at: usize, [depth, to]: [Depth; 2]) -> EvalResult<Weights> {
        let (slice, ty) = call.slice(at)?;
        let elements = call.elements(&slice)?;
        if let (Ty::Real(_), Ok(weights), Depth::U8 | Depth::U16) = (&ty, &elements, to)
            && let Some((integers, shift)) = exact_fractions(call, weights, depth)
        {
            return Ok(Weights {
                shift,
                ..Weights::fixed(call, &integers)
            });
        }
        let are_floats = ty == Ty::Real(Int::U32);
        // The sums of integers have to fit the weights' own type, or the library may panic.
        let budget = match (ty.int(), depth) {
            (_, Depth::F32 | Depth::I32) => return call.unsupported("weights for 32-bit pixels"),
            (Some(int), _) => int.highest().min(i32::MAX.into()) / (depth.int().highest() + 1),
            (None, _) if are_floats => 0,
            (None, _) => return call.unsupported("`f64` weights that need rounding"),
        };
        let table_depth = if are_floats { Depth::F32 } else { Depth::I32 };
        let (table, count) = match elements {
            Ok(weights) => {
                let count = call.int(weights.len() as i128);
                let weights = match are_floats {
                    true => moderate_floats(call, weights)?,
                    false => small_integers(call, weights, budget)?,
                };
                (call.table(table_depth, &weights), count)
            }
            Err(place) => {
                let (code, limit) = match ty {
                    Ty::Int(Int::I32) => ("$glue::integer_weights($place, $0)", call.int(budget)),
                    Ty::Real(_) => ("$glue::float_weights($place, $0)", call.single(MODERATE)),
                    _ => return call.unsupported("a slice of such weights"),
                };
                let length = GlueCall::new("$glue::length($place)", []).about(place.clone());
                let weights = GlueCall::new(code, [limit]).about(place);
                (
                    call.ask_for_table(weights, table_depth)?,
                    call.ask(length, Int::I32)?,
                )
            }
        };
        Ok(Weights {
            table,
            count,
            are_floats,
            shift: 0,
        })
    }

    fn fixed(call: &mut PlaneCall, weights: &[i128]) -> Weights {
        Weights {
            table: call.constant_table(Depth::I32, weights.iter().copied()),
            count: call.int(weights.len() as i128),
            are_floats: false,
            shift: 0,
        }
    }

    fn gaussian(call: &mut PlaneCall, sigma: Id) -> EvalResult<Weights> {
        let question = |code| GlueCall::new(code, [sigma]);
        // They depend on the `exp` of the machine that runs the program.
        let mut table = call.ask_for_table(question("$glue::gaussian($real)"), Depth::F32)?;
        let count = match call.graph().as_constant(sigma) {
            Some(bits) => {
                let radius = i128::from((2.0 * f32::from_bits(bits as u32)).ceil() as u8);
                // A back end can unroll a list of scalars, and see that it is symmetric.
                let weights = Vec::from_iter((-radius..=radius).map(|offset| {
                    let at = call
                        .graph()
                        .constant(Depth::U8.int(), radius - offset.abs());
                    call.graph()
                        .add(Op::Entry, &[table, at], Type::Scalar(Int::U32), None)
                }));
                table = call.table(Depth::F32, &weights);
                call.int(2 * radius + 1)
            }
            None => call.ask(question("$glue::gaussian_taps($real)"), Int::I32)?,
        };
        Ok(Weights {
            table,
            count,
            are_floats: true,
            shift: 0,
        })
    }

    /// The weights as rows of this width and height, which must take them all.
    fn grid(self, call: &mut PlaneCall, [width, height]: [Id; 2]) -> EvalResult<Grid> {
        let longest = 2 * PlaneCall::LARGEST_RADIUS + 1;
        let [width, height] = [
            call.within(width, 1..=longest)?,
            call.within(height, 1..=longest)?,
        ];
        let (one, graph) = (call.int(1), call.graph());
        let area = graph.arith(Arith::Mul, width, height);
        let takes_all = graph.arith(Arith::Eq, area, self.count);
        let [x, y] = [width, height].map(|side| graph.arith(Arith::Shr, side, one));
        call.require_on_entry(takes_all)?;
        Ok([self.table, width, height, x, y])
    }

    /// The weighted sum, clamped to a depth and cut to a whole number.
    fn filter(self, call: &mut PlaneCall, plane: Id, sides: [Id; 2], to: Depth) -> EvalResult<Id> {
        let grid = self.grid(call, sides)?;
        let (plane, depth) = match self.are_floats {
            true => (call.converted(plane, Depth::F32), Depth::F32),
            false => (plane, Depth::I32),
        };
        let mut sum = call.window(plane, Combine::Sum, grid, Border::Replicate, depth);
        if self.shift > 0 {
            sum = call.with(Prim::Shr, sum, self.shift);
        }
        match (depth, to) {
            _ if depth == to => Ok(sum),
            (_, Depth::I32 | Depth::F32) => call.unsupported("this type of result"),
            (Depth::F32, _) => Ok(call.narrowed(Prim::Truncate, sum, to)),
            _ => Ok(call.narrowed(Prim::Saturate, sum, to)),
        }
    }
}

/// Constant floats as integers over a power of two, if an `f32` holds every sum of them exactly.
fn exact_fractions(
    call: &mut PlaneCall,
    weights: &[Id],
    depth: Depth,
) -> Option<(Vec<i128>, i128)> {
    let graph = call.graph();
    let values = weights
        .iter()
        .map(|&it| Some(decode_real(graph.int(it), graph.as_constant(it)?)));
    let values = values
        .collect::<Option<Vec<_>>>()
        .filter(|_| depth != Depth::F32)?;
    let scaled = |shift: i128| values.iter().map(move |it| it * f64::from(1 << shift));
    let shift = (0..16).find(|&it| scaled(it).all(|it| it.fract() == 0.0))?;
    let largest = scaled(shift).map(f64::abs).sum::<f64>() * (depth.int().highest() + 1) as f64;
    (largest <= f64::from(1 << 24)).then(|| (scaled(shift).map(|it| it as i128).collect(), shift))
}

fn moderate_floats(call: &mut PlaneCall, weights: Vec<Id>) -> EvalResult<Vec<Id>> {
    let [low, high] = [-MODERATE, MODERATE].map(|it| call.single(it));
    for &weight in &weights {
        for pair in [[low, weight], [weight, high]] {
            let is_inside = call.graph().real(Real::Lt, Int::BOOL, &pair);
            call.require(is_inside)?;
        }
    }
    Ok(weights)
}

/// As `i32`s, whose magnitudes must not add up to more than `budget`.
fn small_integers(call: &mut PlaneCall, weights: Vec<Id>, budget: i128) -> EvalResult<Vec<Id>> {
    let graph = call.graph();
    if weights.iter().any(|&it| graph.int(it).bits > 32) {
        return call.unsupported("64-bit weights");
    }
    let [zero, beyond] = [0, budget + 1].map(|it| graph.constant(Int::I64, it));
    let total = weights.iter().fold(zero, |total, &weight| {
        let weight = graph.convert(Int::I64, weight);
        let (is_negative, opposite) = (
            graph.arith(Arith::Lt, weight, zero),
            graph.arith(Arith::Sub, zero, weight),
        );
        let magnitude = graph.select(is_negative, opposite, weight);
        graph.arith(Arith::Add, total, magnitude)
    });
    let fits = graph.arith(Arith::Lt, total, beyond);
    let weights = Vec::from_iter(weights.iter().map(|&it| graph.convert(Int::I32, it)));
    call.require(fits).map(|()| weights)
}

/// Along the rows and then down the columns. Each pass gives pixels of the image's own type.
fn in_two_passes(call: &mut PlaneCall, plane: Id, passes: [Option<Weights>; 2]) -> EvalResult<Id> {
    let (depth, one) = (call.depth(plane), call.int(1));
    let mut passes = passes.into_iter().enumerate();
    passes.try_fold(plane, |plane, (axis, weights)| {
        let Some(weights) = weights else {
            return Ok(plane);
        };
        let mut sides = [one; 2];
        sides[axis] = weights.count;
        weights.filter(call, plane, sides, depth)
    })
}

/// `arguments` has the position of the weights for each direction.
pub(super) fn separable(call: &mut PlaneCall, arguments: [Option<usize>; 2]) -> EvalResult<Made> {
    let planes = call.image(0)?;
    let depth = call.depth(planes[0]);
    let [across, down] =
        arguments.map(|at| at.map(|at| Weights::of(call, at, [depth; 2])).transpose());
    let passes = [across?, down?];
    if let ([Some(across), Some(down)], 26..) = (passes, call.releases().imageproc) {
        let are_as_long = call.graph().arith(Arith::Eq, across.count, down.count);
        call.require(are_as_long)?;
    }
    call.each(planes, |call, plane| in_two_passes(call, plane, passes))
}

pub(super) fn gaussian_blur(call: &mut PlaneCall) -> EvalResult<Made> {
    let (planes, sigma) = (call.image(0)?, call.real(1)?);
    let passes = [Some(Weights::gaussian(call, sigma)?); 2];
    call.each(planes, |call, plane| in_two_passes(call, plane, passes))
}

pub(super) fn sharpen_gaussian(call: &mut PlaneCall) -> EvalResult<Made> {
    let (plane, sigma, amount) = (call.image(0)?[0], call.real(1)?, call.real(2)?);
    moderate_floats(call, vec![amount])?;
    let (plane, weights) = (
        call.converted(plane, Depth::F32),
        Weights::gaussian(call, sigma)?,
    );
    let (smooth, one) = (
        in_two_passes(call, plane, [Some(weights); 2])?,
        call.single(1.0),
    );
    let gain = call.graph().real(Real::Add, Int::U32, &[one, amount]);
    let terms = [[plane, gain], [smooth, amount]].map(|it| call.map(Prim::Mul, &it));
    let sharp = call.map(Prim::Sub, &terms);
    Ok(call.narrowed(Prim::Truncate, sharp, Depth::U8).into())
}

/// Filters each channel with the weights at argument 1, into the type that the caller chose.
fn two_dimensional(call: &mut PlaneCall, sides: [Id; 2]) -> EvalResult<Made> {
    let (planes, to) = (call.image(0)?, call.result_depth()?);
    let weights = Weights::of(call, 1, [call.depth(planes[0]), to])?;
    call.each(planes, |call, plane| weights.filter(call, plane, sides, to))
}

pub(super) fn filter3x3(call: &mut PlaneCall) -> EvalResult<Made> {
    let three = call.int(3);
    two_dimensional(call, [three; 2])
}

pub(super) fn clamped(call: &mut PlaneCall) -> EvalResult<Made> {
    let sides = call.sides_of_kernel(1)?;
    two_dimensional(call, sides)
}

fn with_fixed(call: &mut PlaneCall, weights: &[i128], to: Depth) -> EvalResult<Id> {
    let (plane, three) = (call.image(0)?[0], call.int(3));
    Weights::fixed(call, weights).filter(call, plane, [three; 2], to)
}

/// A filter of 3×3 weights that the library defines.
pub(super) fn fixed(call: &mut PlaneCall, weights: &[i128]) -> EvalResult<Made> {
    let to = call.result_depth()?;
    with_fixed(call, weights, to).map(Made::from)
}

fn magnitude(call: &mut PlaneCall, slopes: [EvalResult<Id>; 2]) -> EvalResult<Made> {
    let [across, down] = slopes;
    let squares = [across?, down?].map(|slope| {
        let slope = call.converted(slope, Depth::F32);
        call.map(Prim::Mul, &[slope, slope])
    });
    let sum = call.map(Prim::Add, &squares);
    let length = call.map(Prim::Sqrt, &[sum]);
    Ok(call.narrowed(Prim::Truncate, length, Depth::U16).into())
}

pub(super) fn fixed_gradients(call: &mut PlaneCall, weights: [&[i128]; 2]) -> EvalResult<Made> {
    let slopes = weights.map(|it| with_fixed(call, it, Depth::I16));
    magnitude(call, slopes)
}

pub(super) fn gradients(call: &mut PlaneCall) -> EvalResult<Made> {
    let plane = call.image(0)?[0];
    let slopes = [1, 2].map(|at| {
        let sides = call.sides_of_kernel(at)?;
        Weights::of(call, at, [Depth::U8, Depth::I16])?.filter(call, plane, sides, Depth::I16)
    });
    magnitude(call, slopes)
}

/// Each of its two passes rounds down.
pub(super) fn box_filter(call: &mut PlaneCall) -> EvalResult<Made> {
    let (mut plane, zero) = (call.image(0)?[0], call.int(0));
    for axis in 0..2 {
        let mut radii = [zero; 2];
        radii[axis] = call.radius(1 + axis, 0)?;
        let grid = call.box_grid(Depth::I32, radii);
        let sum = call.window(plane, Combine::Sum, grid, Border::Replicate, Depth::U16);
        let mean = call.map(Prim::Div, &[sum, grid[1 + axis]]);
        plane = call.converted(mean, Depth::U8);
    }
    Ok(plane.into())
}

pub(super) fn median(call: &mut PlaneCall) -> EvalResult<Made> {
    let (planes, radii) = (call.image(0)?, [call.radius(1, 0)?, call.radius(2, 0)?]);
    let grid = call.box_grid(Depth::U8, radii);
    call.each(planes, |call, plane| {
        Ok(call.window(plane, Combine::Median, grid, Border::Replicate, Depth::U8))
    })
}
