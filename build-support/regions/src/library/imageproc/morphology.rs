//! Erosion and dilation, of masks and of grey levels. Neither looks outside the image.

use crate::region::{EvalResult, GlueCall, Grid, Made, PlaneCall};
use freia_graph::{Arith, Border, Combine, Depth, Id, Int, Morph, Op, Window, element};

/// The points within a distance of the centre.
#[derive(Clone, Copy)]
enum Shape {
    Square,
    Diamond,
    Disc,
}

/// Which pixels one step takes.
enum Element {
    /// A 3×3 element, and how often it is repeated.
    Repeated(i128, Id),
    Grid(Grid),
}

impl Element {
    fn of(call: &mut PlaneCall, shape: Shape, radius: Id) -> EvalResult<Element> {
        let steps = call.graph().convert(Int::U32, radius);
        match shape {
            Shape::Square => Ok(Element::Repeated(element::CONNEX_8, steps)),
            Shape::Diamond => Ok(Element::Repeated(element::CONNEX_4, steps)),
            Shape::Disc => disc(call, radius).map(Element::Grid),
        }
    }

    fn apply(&self, call: &mut PlaneCall, plane: Id, steps: &[Morph]) -> Id {
        let depth = call.depth(plane);
        steps.iter().fold(plane, |plane, &morph| match *self {
            Element::Repeated(element, count) => {
                let element = call.int(element);
                call.plane(
                    depth,
                    Op::Window(Window::steps(morph)),
                    &[plane, element, count],
                )
            }
            Element::Grid(grid) => {
                call.window(plane, Combine::Extreme(morph), grid, Border::Skip, depth)
            }
        })
    }
}

fn disc(call: &mut PlaneCall, radius: Id) -> EvalResult<Grid> {
    let radius = call.within(radius, 0..=PlaneCall::LARGEST_RADIUS)?;
    let table = match call.graph().as_constant(radius) {
        Some(r) => {
            let row = |y: i128| (-r..=r).map(move |x| i128::from(x * x + y * y <= r * r));
            call.constant_table(Depth::U8, (-r..=r).flat_map(row))
        }
        None => call.ask_for_table(GlueCall::new("$glue::disc($0)", [radius]), Depth::U8)?,
    };
    Ok(call.centred_grid(table, [radius; 2]))
}

/// Any level but 0 is set. The library compares a distance transform with the radius.
pub(super) fn binary(call: &mut PlaneCall, steps: &[Morph]) -> EvalResult<Made> {
    let (plane, radius) = (call.image(0)?[0], call.bounded(2, 0..=254)?);
    let shape = [Shape::Diamond, Shape::Disc, Shape::Square][call.variant(1, 3)?];
    // Its distances stop at 255, or at the width plus the height. From there on, all is in reach.
    let [width, height] = call.size().map(|it| call.graph().convert(Int::I64, it));
    let graph = call.graph();
    let (reach, cap) = (
        graph.convert(Int::I64, radius),
        graph.arith(Arith::Add, width, height),
    );
    let is_below_cap = graph.arith(Arith::Lt, reach, cap);
    call.require(is_below_cap)?;

    let is_set = call.is_non_zero(plane);
    let is_set = Element::of(call, shape, radius)?.apply(call, is_set, steps);
    let [white, black] = [255, 0].map(|it| call.int(it));
    Ok(call.select(Depth::U8, is_set, white, black).into())
}

pub(super) fn grey(call: &mut PlaneCall, steps: &[Morph]) -> EvalResult<Made> {
    let plane = call.image(0)?[0];
    let element = match call.object_from_before(1)? {
        // Its points are private, so the glue reads them when the region starts.
        Some(mask) => {
            let ask = |code| GlueCall::new(code, []).about(mask.clone());
            let shape = ask("$glue::mask_shape::<$imageproc::morphology::Mask, _>($place)");
            let points = ask("$glue::mask_points::<$imageproc::morphology::Mask, _>($place)");
            let shape = call.ask(shape, Int::I32)?;
            let [width, height, x, y] = [0, 8, 16, 24].map(|shift| {
                let [shift, bits] = [shift, 127].map(|it| call.int(it));
                let shifted = call.graph().arith(Arith::Shr, shape, shift);
                call.graph().arith(Arith::And, shifted, bits)
            });
            Element::Grid([call.ask_for_table(points, Depth::U8)?, width, height, x, y])
        }
        None => {
            let [shape, radius] = call.numbers_in(1)?[..] else {
                return call.unsupported("this mask");
            };
            let shape = [Shape::Square, Shape::Diamond, Shape::Disc][call.decide(shape, 3)?];
            let radius = call.graph().convert(Int::I32, radius);
            Element::of(call, shape, radius)?
        }
    };
    Ok(element.apply(call, plane, steps).into())
}
