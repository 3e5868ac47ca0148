//! Keeps a user's FREIA library ahead of the shared libraries that carry our runtime.
//!
//! As written, such a shared library would leave FREIA's names to the libraries after it.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use freia_build::internal::{ArgumentRole, Compiler, CompilerArgument};

use super::line::{CompilerLine, write_response_file};
use crate::symbols::FreiaFunctions;

/// The user's libraries that a copy of the runtime would hide.
#[derive(Default)]
pub struct Hidden {
    /// Words that bring them in, for the start of the link.
    pub words: Vec<OsString>,
    /// One of their functions.
    pub function: Option<String>,
}

pub fn hidden_libraries(
    compiler: &Compiler,
    line: &CompilerLine,
    scratch: &Path,
) -> Result<Hidden> {
    let libraries = libraries(compiler, line, scratch)?;
    let shared = libraries.iter().filter(|it| is_shared(it));
    let carriers = shared.map(|file| (file, FreiaFunctions::of(file)));
    let carriers = Vec::from_iter(carriers.filter(|(_, it)| !it.ours.is_empty()));
    if carriers.is_empty() {
        return Ok(Hidden::default());
    }
    // An object's definition wins wherever it stands.
    let inputs = line
        .arguments
        .iter()
        .filter(|it| it.role() == ArgumentRole::Input);
    let objects = inputs.filter(|it| has_extension(it, "o"));
    let objects = objects.map(|it| (Path::new(it.word()), false));
    let (mut words, mut function, mut found) = (Vec::new(), None, BTreeSet::new());
    for (file, is_library) in objects.chain(libraries.iter().map(|it| (it.as_path(), true))) {
        let defined = FreiaFunctions::of(file);
        let mut hidden = BTreeSet::new();
        for name in defined.own().filter(|&it| found.insert(it.clone())) {
            for (carrier, functions) in carriers.iter().filter(|it| it.1.ours.contains(name)) {
                if !functions.exported.contains(name) {
                    bail!(
                        "{} has a private copy of our `{name}`, and would not call the one in {}: \
                         name your FREIA library when you link it too",
                        carrier.display(),
                        file.display()
                    );
                }
                function.get_or_insert_with(|| name.clone());
                hidden.insert(format!("-Wl,-u,{name}").into());
            }
        }
        if is_library && !hidden.is_empty() {
            words.extend(hidden);
            words.push("-Wl,--push-state,--no-as-needed".into());
            words.extend([as_named(file, line), "-Wl,--pop-state".into()]);
        }
    }
    Ok(Hidden { words, function })
}

fn is_shared(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    name.to_string_lossy().contains(".so")
}

fn has_extension(input: &CompilerArgument, extensions: &str) -> bool {
    let extension = Path::new(input.word()).extension().unwrap_or_default();
    extensions.split(' ').any(|it| extension == it)
}

/// The libraries that the line names, in order. Only the linker knows every spelling, so it links
/// them with nothing else, which is quick, and lists what it has read.
fn libraries(compiler: &Compiler, line: &CompilerLine, scratch: &Path) -> Result<Vec<PathBuf>> {
    let names_library = |it: &CompilerArgument| match it.role() {
        ArgumentRole::Input => !it.is("-") && !has_extension(it, "o c cc cpp cxx s S"),
        ArgumentRole::Linker => !it.is("-lm -lpthread -ldl -lrt -shared*"),
        _ => false,
    };
    if line.has("-static -static-pie") || !line.arguments.iter().any(names_library) {
        return Ok(Vec::new());
    }
    let arguments = line.arguments.iter();
    let arguments = arguments.filter(|it| names_library(it) || it.role() == ArgumentRole::Machine);
    let words = Vec::from_iter(
        arguments
            .flat_map(CompilerArgument::words)
            .map(OsString::from),
    );
    let list = scratch.join("libraries.d");
    let mut link = compiler.command();
    link.arg(write_response_file(&words, scratch)?);
    link.args(["-Wl,--unresolved-symbols=ignore-all", "-o"]);
    link.arg(scratch.join("libraries"));
    link.args(["-Xlinker", "--dependency-file", "-Xlinker"]);
    // Errors are ignored, since the real link will report them.
    let _ = link.arg(&list).output();

    // Make's syntax, which ends with an empty rule for each file.
    let list = fs::read(list).unwrap_or_default();
    let rules = list.split(|&byte| byte == b'\n');
    let names = rules.filter_map(|rule| rule.strip_suffix(b":"));
    let unescaped = |name: &[u8]| Vec::from_iter(name.iter().copied().filter(|&it| it != b'\\'));
    let mut files = Vec::new();
    for file in names.map(|name| PathBuf::from(OsStr::from_bytes(&unescaped(name)))) {
        if !files.contains(&file) {
            files.push(file);
        }
    }
    Ok(files)
}

/// The file as the command line spells it. The linker records that spelling for a library without a
/// soname.
fn as_named(file: &Path, line: &CompilerLine) -> OsString {
    let name = file.file_name().unwrap_or_default();
    let mut words = line.arguments.iter().map(|it| Path::new(it.word()));
    match words.find(|word| word.file_name() == Some(name) && word.is_file()) {
        Some(path) => path.into(),
        None => OsString::from_iter([OsStr::new("-l:"), name]),
    }
}
