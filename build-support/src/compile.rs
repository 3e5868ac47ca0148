//! The way through the compiler for one C file. Nothing here reads or writes a file.

use std::path::Path;

use crate::simplify::Passes;
use crate::target::Target;

/// One C file after the project's own preprocessor, with its line markers.
pub(crate) struct Preprocessed<'a> {
    /// The file as the user named it.
    pub path: &'a Path,
    pub text: &'a [u8],
    /// What libclang must know to read the text as the C compiler does: the target triple, the
    /// language standard and flags that change types, such as `-funsigned-char`.
    pub dialect: &'a [String],
}

/// What replaces a file that has something to fuse.
pub(crate) struct Accelerated {
    /// The preprocessed text with calls to helpers inserted.
    pub rewritten: Vec<u8>,
    /// A C99 file that defines the helpers. It needs the runtime's headers and nothing of the user's.
    pub helpers: String,
    pub summary: Summary,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Summary {
    pub regions: usize,
    /// Atomic operations in those regions, as written.
    pub operations_before: usize,
    pub operations_after: usize,
}

/// Why a file could not be analysed. It still compiles as written.
#[derive(Debug)]
pub(crate) enum Unavailable {
    NoLibclang(String),
    Unreadable(String),
}

/// `None` if the file has nothing worth fusing.
pub(crate) fn accelerate(
    source: &Preprocessed,
    target: &dyn Target,
    passes: &Passes,
) -> Result<Option<Accelerated>, Unavailable> {
    let _ = (source, target, passes);
    Ok(None)
}
