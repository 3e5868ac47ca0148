//! `freia_data2d`: its header, how it is created and destroyed, and the calls that inspect it.
//!
//! Calls work on an image's working area, which is a rectangle inside it.

use crate::library::{HeaderField, ImageShape, ImageStruct, Layout, ShapePart};
use crate::region::{CallBuilder, EvalResult, Reason};
use freia_graph::{Arith, Depth, Freia, Graph, Id, Int, Op, Point, Span, Type};

pub(super) const IMAGE: ImageStruct = ImageStruct {
    c_type: "freia_data2d",
    adapter: freia_templates::FREIA_IMAGE,
    lent_adapter: freia_templates::LENT_IMAGE,
    fields: &[BITS, WIDTH, HEIGHT, AREA_X, AREA_Y, AREA_WIDTH, AREA_HEIGHT],
    shape: [BITS, AREA_WIDTH, AREA_HEIGHT],
    row_length: WIDTH,
    depths: &[(Depth::U8, 8), (Depth::I16, 16)],
    create: "freia_common_create_data",
    is_valid,
    destroy: "freia_common_destruct_data",
    // `FREIA_NULL_PARAM`
    null_status: -16,
    layout: Layout::Plane { fill, select },
};

pub(super) use fields::*;

#[rustfmt::skip]
mod fields {
    use super::{HeaderField, ShapePart::*, field};

    pub const BITS: &HeaderField =        &field("bpp",      "bpp",      "bits",         Some(Depth));
    pub const WIDTH: &HeaderField =       &field("width",    "stride()", "packed_width", Some(Width));
    pub const HEIGHT: &HeaderField =      &field("height",   "height()", "height",       Some(Height));
    pub const AREA_WIDTH: &HeaderField =  &field("widthWa",  "width()",  "width",        Some(Width));
    pub const AREA_HEIGHT: &HeaderField = &field("heightWa", "height()", "height",       Some(Height));
    // Rust code cannot read these two.
    pub const AREA_X: &HeaderField =      &field("xStartWa", "",         "",             None);
    pub const AREA_Y: &HeaderField =      &field("yStartWa", "",         "",             None);
}

const fn field(
    c_name: &'static str,
    rust_name: &'static str,
    glue_name: &'static str,
    initial: Option<ShapePart>,
) -> HeaderField {
    HeaderField {
        c_name,
        rust_name,
        glue_name,
        initial,
    }
}

fn is_valid(graph: &mut Graph, [bits, width, height]: ImageShape) -> Vec<Id> {
    let [is_8, is_16] = [8, 16].map(|code| graph.equals(bits, code));
    let has_depth = graph.arith(Arith::Or, is_8, is_16);
    let [has_width, has_height] = [width, height].map(|side| is_valid_side(graph, side));
    vec![has_depth, has_width, has_height]
}

/// A side that is computed may be negative, and no image that large can be allocated.
fn is_valid_side(graph: &mut Graph, side: Id) -> Id {
    if matches!(graph[side].op, Op::Param(_)) {
        return graph.convert(Int::BOOL, side);
    }
    let (zero, signed) = (graph.constant(Int::I32, 0), graph.convert(Int::I32, side));
    graph.arith(Arith::Lt, zero, signed)
}

fn fill(graph: &mut Graph, pixel: Id, ty: Type, origin: Span) -> Id {
    graph.add(Op::Freia(Freia::Fill), &[pixel], ty, Some(origin))
}

/// FREIA has no instruction for this, so each image is masked with all ones or all zeros.
fn select(graph: &mut Graph, condition: Id, [if_true, if_false]: [Id; 2], origin: Span) -> Id {
    let ty = graph[if_true].ty;
    let point = |point| Op::Freia(Freia::Point(point));
    let [ones, zeros] = [-1, 0].map(|bits| graph.constant(Int::I32, bits));
    let masked = [(if_true, ones, zeros), (if_false, zeros, ones)].map(|(image, yes, no)| {
        let mask = graph.select(condition, yes, no);
        graph.add(point(Point::And), &[image, mask], ty, Some(origin))
    });
    graph.add(point(Point::Or), &masked, ty, Some(origin))
}

/// `image, &x, &y, &width, &height`
pub(super) fn read_area(call: &mut CallBuilder) -> EvalResult<Id> {
    for (result, field) in (1..).zip([AREA_X, AREA_Y, AREA_WIDTH, AREA_HEIGHT]) {
        let value = call.header(0, field)?;
        call.set_result(result, value)?;
    }
    Ok(call.graph().constant(Int::I32, super::OK))
}

pub(super) fn are_equal(call: &mut CallBuilder) -> EvalResult<Id> {
    let (left, right) = (call.number(0), call.number(1));
    Ok(call.graph().arith(Arith::Eq, left, right))
}

/// Whether the images of a list that ends with a null agree in these fields.
pub(super) fn agree(call: &mut CallBuilder, fields: &[&'static HeaderField]) -> EvalResult<Id> {
    let Some(count @ 1..) = call.first_null() else {
        return call.refuse(Reason::AlwaysFails);
    };
    let mut all = call.graph().truth(true);
    for field in fields {
        let first = call.header(0, field)?;
        for image in 1..count {
            let other = call.header(image, field)?;
            let equal = call.graph().arith(Arith::Eq, first, other);
            all = call.graph().arith(Arith::And, all, equal);
        }
    }
    Ok(all)
}
