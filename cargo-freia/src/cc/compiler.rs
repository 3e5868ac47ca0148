//! Chooses the real compiler.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, bail};
use freia_build::internal::{Compiler, SourceLanguage, nesting};

use crate::options::{self, UsageError};

/// Removes `--cc` from `words`. It comes before `FREIA_CC`, `CC` and `cc`.
pub fn choose(words: &mut Vec<OsString>) -> Result<Compiler> {
    choose_for(SourceLanguage::C, words)
}

/// The same, or for C++ with `--cxx` or `--cc`, `FREIA_CXX`, `CXX` and `c++`.
pub fn choose_for(language: SourceLanguage, words: &mut Vec<OsString>) -> Result<Compiler> {
    let (name, flag, usual_variable, default) = match language {
        SourceLanguage::C => ("C", "--cc", "CC", "cc"),
        SourceLanguage::Cpp => ("C++", "--cxx", "CXX", "c++"),
    };
    let our_variable = format!("FREIA_{usual_variable}");
    if nesting() > 1 {
        bail!(UsageError(format!(
            "the {name} compiler is this command again: name the real one with `{flag}` or {our_variable}"
        )));
    }
    let variable = |name| env::var(name).ok().filter(|text| !text.trim().is_empty());
    // Make exports CC, which is then this command, or a script around it that has just called us.
    let inherited =
        || variable(usual_variable).filter(|text| nesting() == 0 && !is_this_command(text));
    let text = (options::take(words, flag)?.pop())
        .or(options::take(words, "--cc")?.pop())
        .or_else(|| variable(&our_variable))
        .or_else(inherited)
        .unwrap_or_else(|| default.into());
    if Path::new(&text).is_file() {
        return Ok(Compiler::new(text.into(), Vec::new()));
    }
    match shlex::split(&text).as_deref() {
        Some([program, leading @ ..]) => {
            let leading = leading.iter().map(OsString::from).collect();
            Ok(Compiler::new(program.into(), leading))
        }
        _ => bail!(UsageError(format!(
            "`{text}` does not name a {name} compiler"
        ))),
    }
}

/// CMake sets `CC` to the program alone, without the words after it.
fn is_this_command(text: &str) -> bool {
    let words = shlex::split(text).unwrap_or_default();
    let mut names = words.iter().filter_map(|word| Path::new(word).file_name());
    names.any(|name| name == "cargo" || name == "cargo-freia")
}
