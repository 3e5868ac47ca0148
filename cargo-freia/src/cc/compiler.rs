//! Chooses the real C compiler.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, bail};
use freia_build::internal::{Compiler, nesting};

use crate::options::{self, UsageError};

/// Removes `--cc` from `words`. It comes before `FREIA_CC`, `CC` and `cc`.
pub fn choose(words: &mut Vec<OsString>) -> Result<Compiler> {
    if nesting() > 1 {
        bail!(UsageError(
            "the C compiler is this command again: name the real one with `--cc` or FREIA_CC"
                .into()
        ));
    }
    let variable = |name| env::var(name).ok().filter(|text| !text.trim().is_empty());
    // Make exports CC, which is then this command, or a script around it that has just called us.
    let inherited = || variable("CC").filter(|text| nesting() == 0 && !is_this_command(text));
    let text = options::take(words, "--cc")?
        .pop()
        .or_else(|| variable("FREIA_CC"))
        .or_else(inherited)
        .unwrap_or_else(|| "cc".into());
    if Path::new(&text).is_file() {
        return Ok(Compiler::new(text.into(), Vec::new()));
    }
    match shlex::split(&text).as_deref() {
        Some([program, leading @ ..]) => {
            let leading = leading.iter().map(OsString::from).collect();
            Ok(Compiler::new(program.into(), leading))
        }
        _ => bail!(UsageError(format!("`{text}` does not name a C compiler"))),
    }
}

/// CMake sets `CC` to the program alone, without the words after it.
fn is_this_command(text: &str) -> bool {
    let words = shlex::split(text).unwrap_or_default();
    let mut names = words.iter().filter_map(|word| Path::new(word).file_name());
    names.any(|name| name == "cargo" || name == "cargo-freia")
}
