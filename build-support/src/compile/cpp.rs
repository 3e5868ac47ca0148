//! The compiler's stages for C++ that calls OpenCV.

use std::ops::Range;

use super::BackEnd;
use super::findings::{CompiledRegion, LeftAlone};
use freia_graph::Span;
use freia_graph::simplify::Passes;
use freia_regions::frontend::c::{Preprocessed, Unavailable};

pub(crate) struct TracedFile {
    /// Replacements for byte ranges of the preprocessed text, sorted and disjoint.
    pub edits: Vec<(Range<usize>, String)>,
    /// C99 that needs only `freia_helper.h`. Empty if there is no helper.
    pub helpers: String,
    pub regions: Vec<CompiledRegion>,
    pub left_alone: Vec<LeftAlone>,
}

/// `file` is where the source lies among the spans of the findings. Functions that hold one of
/// `skipped` stay as they are.
pub(crate) fn compile_opencv(
    _source: &Preprocessed,
    _file: Span,
    _back_end: &BackEnd,
    _passes: &Passes,
    _skipped: &[Span],
) -> Result<Option<TracedFile>, Unavailable> {
    Ok(None)
}
