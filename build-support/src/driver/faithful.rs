//! Whether a file means the same once it is preprocessed, which is the form that is read and compiled.
//!
//! It may not: under `-E`, Clang leaves macros in pragmas, GCC before 14 does not let
//! `#pragma GCC target` define macros, and neither reads a precompiled header.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::compiler::{run, run_on};
use super::dialect::WRITE_SIDE_FILES;
use super::flags::{ArgumentRole, CompilerArgument};
use super::layout::contains;
use super::text::PreprocessedText;
use super::unit::CompilationUnit;
use crate::Error;

const HARMLESS_PRAGMAS: [&str; 5] = [
    "GCC diagnostic ",
    "GCC visibility ",
    "clang diagnostic ",
    "omp ",
    "once",
];

/// Text that can change meaning when it is preprocessed twice: trigraphs, and source positions.
const UNSTABLE_WORDS: [&str; 3] = ["??", "__builtin_LINE", "__builtin_COLUMN"];

/// Flags that put column numbers or the command line into the code, which would then always differ.
const RECORD_THE_BUILD: &str = "-fsanitize* -fprofile-* -fcs-profile-* -frecord-* -fverbose-asm";

/// Flags that keep source positions and the time of day out of both compilations.
const REPRODUCIBLE: &str = r#"-g0 -w -D__DATE__="_" -D__TIME__="_" -D__TIMESTAMP__="_""#;

impl CompilationUnit<'_> {
    /// Fails if the file compiles to other code after preprocessing. Only suspect files are
    /// compared.
    pub(super) fn require_faithful_preprocessing(
        &self,
        text: &PreprocessedText,
    ) -> Result<(), Error> {
        if !self.may_change(text) || self.compiles_alike() {
            return Ok(());
        }
        Err(Error::new(
            "the compiler gives other code for it once it is preprocessed, as it may for a macro \
             in a pragma, an `#if` after `#pragma GCC target`, or an old precompiled header",
        ))
    }

    fn may_change(&self, text: &PreprocessedText) -> bool {
        let is_harmless = |it: &[u8]| {
            HARMLESS_PRAGMAS
                .iter()
                .any(|of| it.starts_with(of.as_bytes()))
        };
        let may_differ = |line: &[u8]| match line.trim_ascii_start().strip_prefix(b"#") {
            Some(it) => (it.strip_prefix(b"pragma ")).is_some_and(|it| !is_harmless(it)),
            None => UNSTABLE_WORDS.iter().any(|word| contains(line, word)),
        };
        let mut headers = text.included_files().into_iter();
        // The libraries of C++ are full of both, and are written to survive preprocessing.
        let has_suspect_line = match text.is_c() {
            true => text.0.split(|&byte| byte == b'\n').any(may_differ),
            false => text.own_lines().any(may_differ),
        };
        has_suspect_line || headers.any(|it| self.may_be_stale(text, &it))
    }

    /// Whether GCC has a precompiled form of `header` that may differ from it.
    fn may_be_stale(&self, text: &PreprocessedText, header: &Path) -> bool {
        let time = |file: &Path| self.compiler.folder.join(file).metadata()?.modified();
        time(&header.with_added_extension("gch")).is_ok_and(|precompiled| {
            let is_older = |file: &PathBuf| time(file).is_ok_and(|it| it < precompiled);
            // Comparing two compilations of C++ takes too long to do it without cause.
            text.is_c() || !text.files_read_for(header).iter().all(is_older)
        })
    }

    fn compiles_alike(&self) -> bool {
        let mut flags = self.flags.to_vec();
        flags.retain(|it| !it.is(WRITE_SIDE_FILES) && !it.is(RECORD_THE_BUILD));
        flags.extend(CompilerArgument::parse(
            REPRODUCIBLE.split(' ').map(OsString::from),
        ));
        let unit = CompilationUnit {
            flags: &flags,
            ..*self
        };
        let assemble = ["-w", "-S", "-o", "-"];
        let (Ok(direct), Ok(text)) = (run(unit.on_source(&[]).args(assemble)), unit.preprocess())
        else {
            return false;
        };
        let mut command = unit.command(&[ArgumentRole::Instrumentation, ArgumentRole::Code]);
        command
            .args(assemble)
            .args(["-x", self.language.preprocessed_name(), "-"]);
        let indirect = run_on(&mut command, &text.without_live_macros());
        indirect.is_ok_and(|indirect| code(&indirect).eq(code(&direct.stdout)))
    }
}

/// The lines of assembly, without `.file` directives and the `nop`s that only mark source
/// positions.
fn code(assembly: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = assembly.split(|&byte| byte == b'\n');
    let lines = lines.map(<[u8]>::trim_ascii);
    lines.filter(|line| !line.starts_with(b".file") && *line != b"nop")
}
