//! What detection hands to the later stages.

use std::collections::BTreeMap;

use super::place::{GlueCall, LiveIn, Place, Symbolic};
use super::refusal::Refusal;
use crate::ir::{FnId, Jump};
use crate::library::{Format, ImageLibrary, ImageShape};
use freia_graph::{Depth, Graph, Id, Span};

/// Consecutive statements, with faster equivalents that are tried before them.
pub struct Segment {
    pub function: FnId,
    pub span: Span,
    /// The block around it, if that has no braces yet.
    pub needs_braces: Option<Span>,
    /// It has no version for the paths that cannot be followed, such as one with a debug dump. Those
    /// go on to the segments inside it.
    pub is_shortcut: bool,
    /// One for each path through the statements.
    pub versions: Vec<SegmentVersion>,
    /// Why it does not reach the image calls that follow.
    pub cut: Option<Refusal>,
    /// What was not done to it, although it is fused.
    pub remarks: Vec<Refusal>,
}

impl Segment {
    pub fn helpers(&self) -> impl Iterator<Item = &Helper> {
        self.versions
            .iter()
            .filter_map(|version| version.work.as_ref())
            .map(|work| &work.helper)
    }

    /// Atomic operations as written, on the longest path.
    pub fn operations(&self) -> usize {
        self.helpers()
            .map(|helper| helper.operations)
            .max()
            .unwrap_or(0)
    }
}

pub struct SegmentVersion {
    /// Holds every scalar that is named below.
    pub scalars: Graph,
    pub live_ins: Vec<LiveIn>,
    /// What has to hold for this version to apply. Each makes it safe to evaluate the next.
    pub guards: Vec<Id>,
    /// The variables that it takes for constants, which are checked among the guards.
    pub folded: Vec<FoldedConstant>,
    /// The interleaved images that it reads, and whether that format is a guess.
    pub formats: BTreeMap<Place, (Format, bool)>,
    /// `None` if this path has no image work, so that the statements run as written.
    pub work: Option<FusedWork>,
}

/// A place that was traced to a constant.
pub struct FoldedConstant {
    /// How many guards have to hold before it may be read.
    pub guards_before: usize,
    pub place: Place,
    /// `None` for a pointer to something that has no name here, which is only not null.
    pub value: Option<Symbolic>,
}

/// What replaces the statements once the guards hold, in this order.
pub struct FusedWork {
    /// The library of all its images and calls.
    pub library: &'static ImageLibrary,
    /// In the order of their numbers.
    pub creations: Vec<Creation>,
    pub helper: Helper,
    /// The helper's arguments.
    pub images: Vec<Place>,
    /// The graph numbers these after the images.
    pub tables: Vec<Table>,
    pub arguments: Vec<Id>,
    pub watched: Vec<Watched>,
    /// The scalars that the helper's results stand for.
    pub results: Vec<Id>,
    pub prints: Vec<Print>,
    /// To objects that exist before the segment.
    pub stores: Vec<Assignment>,
    pub destructions: Vec<Destruction>,
    /// To variables that the segment declares, which can be named only at its end.
    pub declared: Vec<Assignment>,
    pub exit: SegmentExit,
}

impl FusedWork {
    /// The streams of all its prints, each once.
    pub fn streams(&self) -> Vec<&Symbolic> {
        let mut streams = Vec::new();
        for stream in self.prints.iter().flat_map(|print| &print.streams) {
            if !streams.contains(&stream) {
                streams.push(stream);
            }
        }
        streams
    }
}

/// An image that outlives the segment.
pub struct Creation {
    pub image: usize,
    pub shape: ImageShape,
}

/// A row of numbers that the helper takes beside its images.
#[derive(Clone, PartialEq)]
pub struct Table {
    pub source: TableSource,
    pub depth: Depth,
}

#[derive(Clone, PartialEq)]
pub enum TableSource {
    /// An array that is read where it lies. It too must be no part of an image.
    Array { first: Place, length: Id },
    /// A slice or a `Vec`.
    Glue(GlueCall),
    /// A scalar, for each value of the scalars `inputs`. The first of those has the index's low bits.
    Scalar { value: Id, inputs: Vec<Id> },
}

/// Neighbouring objects that the segment assumes are no part of an image.
#[derive(Clone)]
pub struct Watched {
    pub first: Place,
    /// `None` for a string, which runs on to its null character.
    pub count: Option<usize>,
    pub written: bool,
}

#[derive(Clone)]
pub struct Print {
    pub function: String,
    pub args: Vec<Symbolic>,
    /// The C streams that the helper has to check. A null stands for the standard ones alone.
    pub streams: Vec<Symbolic>,
    pub when: Id,
}

pub struct Assignment {
    pub place: Place,
    pub value: Symbolic,
    pub when: Id,
}

#[derive(Clone)]
pub struct Destruction {
    pub image: Symbolic,
    pub when: Id,
}

pub enum SegmentExit {
    FallThrough,
    Jump(Jump),
    Return(Option<Symbolic>),
}

/// The image work of a version, which knows nothing of the program around it.
pub struct Helper {
    /// For each image parameter, whether the statements write it.
    pub written: Vec<bool>,
    /// Pairs of image parameters that may not overlap.
    pub apart: Vec<(usize, usize)>,
    pub variants: Vec<DepthVariant>,
    /// Atomic operations as written.
    pub operations: usize,
    /// Its nodes are steps of calls, so that their number says nothing about the operations left.
    pub counts_calls: bool,
    /// Whether it can beat the library's calls.
    pub is_profitable: bool,
}

/// The graph for one guess of the depths.
pub struct DepthVariant {
    pub depths: Vec<(DepthOf, Depth)>,
    pub graph: Graph,
}

/// Where a helper finds the code of a depth.
#[derive(Clone, Copy)]
pub enum DepthOf {
    Image(usize),
    Argument(usize),
}
