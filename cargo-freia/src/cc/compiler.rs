//! Chooses the real compiler.

use std::env;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Result, bail};
use freia_build::internal::{Compiler, SourceLanguage, nesting};

use crate::options::{self, UsageError};

/// Removes `--cc` from `words`. It comes before `FREIA_CC`, `CC` and `cc`.
pub fn choose(words: &mut Vec<OsString>) -> Result<Compiler> {
    choose_for(SourceLanguage::C, words)
}

/// The same, or for C++ with `--cxx` or `--cc`, `FREIA_CXX`, `CXX` and `c++`. Programs at the start
/// of `words` come before all of these: that is how CMake calls a launcher.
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
    let named = (options::take(words, flag)?.pop()).or(options::take(words, "--cc")?.pop());
    // Taking our own `--target` has moved the compiler's to the front.
    let first = words
        .iter()
        .take_while(|it| it.as_encoded_bytes().starts_with(b"--target="))
        .count();
    let count = words[first..]
        .iter()
        .take_while(|it| is_program(it.as_ref()))
        .count();
    let mut launched = words.drain(first..first + count);
    if let Some(program) = launched.next() {
        return Ok(Compiler::new(program, launched.collect()));
    }
    let text = named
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

/// Whether a word names a program, and not an input that happens to be executable.
fn is_program(word: &Path) -> bool {
    let name = word.file_name().unwrap_or_default().to_string_lossy();
    let is_version = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let mut extensions = name.split('.').skip(1);
    let is_executable = |file: &Path| {
        (file.metadata()).is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
    };
    let folders = env::var_os("PATH").unwrap_or_default();
    !word.as_os_str().as_encoded_bytes().starts_with(b"-")
        && extensions.all(|it| is_version(it) || ["sh", "py", "exe"].contains(&it))
        && match word.as_os_str() == &*name {
            true => env::split_paths(&folders).any(|folder| is_executable(&folder.join(word))),
            false => is_executable(word),
        }
}

/// CMake sets `CC` to the program alone, without the words after it.
fn is_this_command(text: &str) -> bool {
    let words = shlex::split(text).unwrap_or_default();
    let mut names = words.iter().filter_map(|word| Path::new(word).file_name());
    names.any(|name| name == "cargo" || name == "cargo-freia")
}
