//! `ImageBuffer`: interleaved channels, in rows without gaps.

use crate::library::{HeaderField, ImageShape, ImageStruct, Layout, ShapePart};
use freia_graph::{Arith, Graph, Id, Int};

pub(super) const IMAGE: ImageStruct = ImageStruct {
    c_type: "freia_rt_image",
    adapter: freia_templates::IMAGE_BUFFER,
    lent_adapter: freia_templates::IMAGE_BUFFER,
    fields: &[FORMAT, WIDTH, HEIGHT],
    shape: [FORMAT, WIDTH, HEIGHT],
    row_length: WIDTH,
    is_valid,
    layout: Layout::Interleaved,
    // Only Rust makes and frees one.
    depths: &[],
    create: "",
    destroy: "",
    null_status: 0,
};

const FORMAT: &HeaderField = &field("color()", "bits", ShapePart::Depth);
const WIDTH: &HeaderField = &field("width()", "width", ShapePart::Width);
const HEIGHT: &HeaderField = &field("height()", "height", ShapePart::Height);

const fn field(rust_name: &'static str, glue_name: &'static str, part: ShapePart) -> HeaderField {
    HeaderField {
        c_name: glue_name,
        rust_name,
        glue_name,
        initial: Some(part),
    }
}

/// An empty image is left to the library.
fn is_valid(graph: &mut Graph, [_, width, height]: ImageShape) -> Vec<Id> {
    let zero = graph.constant(Int::I32, 0);
    let is_positive = |side| {
        let signed = graph.convert(Int::I32, side);
        graph.arith(Arith::Lt, zero, signed)
    };
    [width, height].map(is_positive).into()
}
