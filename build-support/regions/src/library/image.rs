//! What a library says about its image type.

use freia_graph::{Depth, Graph, Id, Span, Type};

/// An image's depth code, width and height, as scalars of a graph. [`ShapePart`] indexes it.
pub type ImageShape = [Id; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ShapePart {
    Depth,
    Width,
    Height,
}

/// A `u32` in an image's header. Fields that are not listed, such as pointers to pixels, are opaque.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HeaderField {
    pub c_name: &'static str,
    /// What a Rust programmer calls it, for reports.
    pub rust_name: &'static str,
    /// The field that holds it in what generated Rust code learns about an image.
    pub glue_name: &'static str,
    /// What it holds in a new image. `None` is 0.
    pub initial: Option<ShapePart>,
}

pub struct ImageStruct {
    pub c_type: &'static str,
    /// C for the file of helpers, which defines `working_area`, `is_readable`, `overlap`
    /// and `holds` for this type. Each name starts with the library's name and an underscore.
    pub adapter: &'static str,
    /// The same for an image that Rust's glue has lent without a table of rows.
    pub lent_adapter: &'static str,
    pub fields: &'static [&'static HeaderField],
    /// The fields that give the [`ImageShape`] of the pixels that calls work on.
    pub shape: [&'static HeaderField; 3],
    /// The length of a row in memory. If it equals the width, the rows have no gaps between them.
    pub row_length: &'static HeaderField,
    /// Each depth with its code in the header, the most usual first.
    pub depths: &'static [(Depth, i128)],
    /// The C function that takes a shape and returns a new image, or null.
    pub create: &'static str,
    /// The conditions under which `create` accepts a shape.
    pub is_valid: fn(&mut Graph, ImageShape) -> Vec<Id>,
    /// The C function that frees an image.
    pub destroy: &'static str,
    /// What `destroy` returns for a null.
    pub null_status: i128,
    pub layout: Layout,
}

pub enum Layout {
    /// One plane, whose depth is fixed only when the helper is built.
    Plane {
        /// Adds an image of this type whose pixels all equal an `i32` scalar.
        fill: fn(&mut Graph, Id, Type, Span) -> Id,
        /// Adds the first of two images if a scalar is true, and otherwise the second.
        select: fn(&mut Graph, Id, [Id; 2], Span) -> Id,
    },
    /// Channels in the [`Format`](super::Format) that the code in its shape stands for. Such an image
    /// is never carried by a loop of the graph, nor selected.
    Interleaved,
}

impl ImageStruct {
    pub fn field(&self, c_name: &str) -> Option<&'static HeaderField> {
        self.fields.iter().copied().find(|it| it.c_name == c_name)
    }

    pub fn is_interleaved(&self) -> bool {
        matches!(self.layout, Layout::Interleaved)
    }

    pub fn fill(&self, graph: &mut Graph, pixel: Id, ty: Type, origin: Span) -> Id {
        match self.layout {
            Layout::Plane { fill, .. } => fill(graph, pixel, ty, origin),
            Layout::Interleaved => unreachable!("each channel is filled by itself"),
        }
    }

    pub fn select(&self, graph: &mut Graph, condition: Id, sides: [Id; 2], origin: Span) -> Id {
        match self.layout {
            Layout::Plane { select, .. } => select(graph, condition, sides, origin),
            Layout::Interleaved => unreachable!("such images are refused before"),
        }
    }

    pub fn depth(&self, code: i128) -> Option<Depth> {
        if self.is_interleaved() {
            return Some(super::Format::of_code(code).depth);
        }
        Some(self.depths.iter().find(|it| it.1 == code)?.0)
    }

    pub fn code(&self, depth: Depth) -> Option<i128> {
        Some(self.depths.iter().find(|it| it.0 == depth)?.1)
    }
}
