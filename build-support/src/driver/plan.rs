//! Runs the compiler over files that are rebuilt together.

use std::hash::{Hash, Hasher};
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::OnceLock;

use super::text::PreprocessedText;
use super::unit::{CompilationUnit, Skipped};
use crate::Error;
use crate::compile::{self, AcceleratedFile, CompiledFiles, SourceFile};
use freia_regions::frontend::c::{Preprocessed, Unavailable};

/// In a build of more files than this, those that do not include our headers are not parsed. All
/// that they could contribute is a constant, which otherwise becomes a run-time parameter.
const FILES_READ_WHOLE: usize = 32;

/// The compiler's output for one file, or the reason that there is none.
pub struct FilePlan {
    pub(super) outcome: Result<Option<AcceleratedFile>, Skipped>,
    /// The calls in which our library would write past the end of a struct as this file declares
    /// it.
    pub(super) overrunning_calls: Vec<&'static str>,
    /// The accelerated object, if it has been built ahead.
    pub(super) object: Option<PathBuf>,
    /// What the user should know, whatever the outcome.
    pub warning: Option<String>,
}

impl FilePlan {
    /// A plan for each file. One may rely on the functions and constants of the others.
    pub fn for_all(files: &[(CompilationUnit, PreprocessedText)]) -> Vec<FilePlan> {
        let mut outcomes = Vec::from_iter(files.iter().map(|_| Ok(None)));
        let chosen = worth_reading(files);
        let together: Vec<_> = chosen.iter().map(|&at| &files[at]).collect();
        match compile_for_build(&together) {
            Ok(compiled) => chosen
                .iter()
                .zip(compiled.into_iter().flat_map(|compiled| compiled.files))
                .for_each(|(&at, file)| outcomes[at] = Ok(file)),
            // One file that cannot be read need not hold the others back.
            Err(_) => {
                for at in chosen
                    .into_iter()
                    .filter(|&at| files[at].1.has_image_calls() || files[at].1.has_opencv_calls())
                {
                    outcomes[at] = compile_for_build(&[&files[at]]).map(|compiled| {
                        compiled.and_then(|mut compiled| compiled.files.pop().flatten())
                    });
                }
            }
        }
        let plan = |(outcome, (unit, text)): (_, &(CompilationUnit, PreprocessedText))| FilePlan {
            outcome,
            overrunning_calls: unit.overrunning_calls(text),
            object: None,
            warning: unit.warning_of_target(text),
        };
        outcomes.into_iter().zip(files).map(plan).collect()
    }

    /// Whether the file stays as written, with nothing to say about it.
    pub fn is_idle(&self) -> bool {
        matches!(self.outcome, Ok(None))
            && self.overrunning_calls.is_empty()
            && self.warning.is_none()
    }
}

impl Hash for FilePlan {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.outcome.as_ref().ok().hash(state);
    }
}

/// The indices of the files that are worth parsing.
pub fn worth_reading(files: &[(CompilationUnit, PreprocessedText)]) -> Vec<usize> {
    let calls_freia = files.iter().any(|(_, text)| text.has_image_calls());
    let matters = |(unit, text): &(CompilationUnit, PreprocessedText)| match text.is_c() {
        _ if !unit.config.target.accelerates() => false,
        true => calls_freia && (files.len() <= FILES_READ_WHOLE || text.includes_our_headers()),
        false => text.has_image_calls() || unit.fuses_opencv(text),
    };
    (0..files.len()).filter(|&at| matters(&files[at])).collect()
}

impl CompilationUnit<'_> {
    /// A warning, if the file calls OpenCV and the target cannot take that.
    pub fn warning_of_target(&self, text: &PreprocessedText) -> Option<String> {
        let (target, file) = (self.config.target, self.source.display());
        (target.accelerates() && !target.takes_opencv() && text.has_opencv_calls()).then(|| {
            format!("{file}: target {target} takes only FREIA, so calls of OpenCV stay as written; cpu and opencl fuse them")
        })
    }

    fn fuses_opencv(&self, text: &PreprocessedText) -> bool {
        self.config.target.takes_opencv() && text.has_opencv_calls()
    }
}

/// Compiles into code that the files' own compiler is about to build.
fn compile_for_build(
    files: &[&(CompilationUnit, PreprocessedText)],
) -> Result<Option<CompiledFiles>, Skipped> {
    let Some((first, _)) = files.first() else {
        return Ok(None);
    };
    let toolchain = first.config.toolchain(first.compiler, first.flags);
    compile_for(Some(toolchain.map_err(|cause| first.failed(cause))?), files)
}

/// Compiles into code that does not depend on who builds it. `None` if there is no file, or the
/// target leaves the program as written.
pub fn compile_together(
    files: &[&(CompilationUnit, PreprocessedText)],
) -> Result<Option<CompiledFiles>, Error> {
    compile_for(None, files).map_err(Error::new)
}

fn compile_for(
    toolchain: Option<u64>,
    files: &[&(CompilationUnit, PreprocessedText)],
) -> Result<Option<CompiledFiles>, Skipped> {
    // After one failure to load it, the `clang` crate says only that it is in use.
    static WHY_NO_LIBCLANG: OnceLock<String> = OnceLock::new();
    let Some((first, _)) = files.first() else {
        return Ok(None);
    };
    let Some(back_end) = first.config.back_end(toolchain) else {
        return Ok(None);
    };
    for (unit, text) in files {
        let fits = unit.require_our_image_layout(text);
        fits.map_err(|cause| unit.failed(cause))?;
    }
    let dialects = files
        .iter()
        .map(|(unit, text)| unit.dialect(text).map_err(|cause| unit.failed(cause)));
    let dialects = dialects.collect::<Result<Vec<_>, _>>()?;
    let sources = files
        .iter()
        .zip(&dialects)
        .map(|((unit, text), dialect)| SourceFile {
            preprocessed: Preprocessed {
                text: &text.0,
                dialect,
            },
            is_read_for_freia: text.is_c() || text.has_image_calls(),
            is_read_for_opencv: unit.fuses_opencv(text),
        });
    let sources: Vec<_> = sources.collect();
    match panic::catch_unwind(AssertUnwindSafe(|| {
        compile::compile(&sources, &back_end, &first.config.passes)
    })) {
        Ok(Ok(compiled)) => Ok(Some(compiled)),
        Ok(Err(Unavailable::NoLibclang(cause))) => Err(Skipped::NoLibclang(
            WHY_NO_LIBCLANG.get_or_init(|| cause).clone(),
        )),
        Ok(Err(Unavailable::Unreadable(cause))) => Err(first.failed(cause)),
        Err(_) => Err(first.failed("it met a bug in freia-build; please report it")),
    }
}
