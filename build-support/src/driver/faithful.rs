//! Whether a file means the same once it is preprocessed, which is the form that is read and compiled.
//!
//! It may not: under `-E`, Clang leaves macros in pragmas, GCC before 14 does not let
//! `#pragma GCC target` define macros, and neither reads a precompiled header.

use std::ffi::OsString;

use super::compiler::{run, run_on};
use super::dialect::WRITE_ON_THE_SIDE;
use super::flags::{Argument, Role};
use super::layout::contains;
use super::text::Text;
use super::unit::Unit;
use crate::Error;

const HARMLESS_PRAGMAS: [&str; 5] = [
    "GCC diagnostic ",
    "GCC visibility ",
    "clang diagnostic ",
    "omp ",
    "once",
];

/// What a second pass of the preprocessor takes for a trigraph, or finds in another place.
const UNSTEADY_WORDS: [&str; 3] = ["??", "__builtin_LINE", "__builtin_COLUMN"];

/// These put columns, or the command line, into the code.
const RECORD_THE_BUILD: &str = "-fsanitize* -fprofile-* -fcs-profile-* -frecord-* -fverbose-asm";

/// The two compilations must not differ by their places or their times.
const ALIKE: &str = r#"-g0 -w -D__DATE__="_" -D__TIME__="_" -D__TIMESTAMP__="_""#;

impl Unit<'_> {
    /// Compiles the file both ways, where there is a reason to doubt it.
    pub(super) fn require_faithful_preprocessing(&self, text: &Text) -> Result<(), Error> {
        if !self.may_change(text) || self.compiles_alike() {
            return Ok(());
        }
        Err(Error::new(
            "the compiler gives other code for it once it is preprocessed, as it may for a macro \
             in a pragma, an `#if` after `#pragma GCC target`, or an old precompiled header",
        ))
    }

    fn may_change(&self, text: &Text) -> bool {
        let is_harmless = |it: &[u8]| {
            HARMLESS_PRAGMAS
                .iter()
                .any(|of| it.starts_with(of.as_bytes()))
        };
        let is_doubtful = |line: &[u8]| match line.trim_ascii_start().strip_prefix(b"#") {
            Some(it) => (it.strip_prefix(b"pragma ")).is_some_and(|it| !is_harmless(it)),
            None => UNSTEADY_WORDS.iter().any(|word| contains(line, word)),
        };
        let mut headers = text.included_files().into_iter();
        text.0.split(|&byte| byte == b'\n').any(is_doubtful)
            || headers.any(|it| {
                self.compiler
                    .folder
                    .join(it)
                    .with_added_extension("gch")
                    .exists()
            })
    }

    fn compiles_alike(&self) -> bool {
        let mut flags = self.flags.to_vec();
        flags.retain(|it| !it.is(WRITE_ON_THE_SIDE) && !it.is(RECORD_THE_BUILD));
        flags.extend(Argument::parse(ALIKE.split(' ').map(OsString::from)));
        let unit = Unit {
            flags: &flags,
            ..*self
        };
        let assemble = ["-w", "-S", "-o", "-"];
        let (Ok(direct), Ok(text)) = (run(unit.on_source(&[]).args(assemble)), unit.preprocess())
        else {
            return false;
        };
        let mut command = unit.command(&[Role::Instrumentation, Role::Code]);
        command.args(assemble).args(["-x", "cpp-output", "-"]);
        let indirect = run_on(&mut command, &text.without_live_macros());
        indirect.is_ok_and(|indirect| code(&indirect).eq(code(&direct.stdout)))
    }
}

/// The lines of assembly, less the name of the input, and the `nop`s that stand for places in it.
fn code(assembly: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = assembly.split(|&byte| byte == b'\n');
    let lines = lines.map(<[u8]>::trim_ascii);
    lines.filter(|line| !line.starts_with(b".file") && *line != b"nop")
}
