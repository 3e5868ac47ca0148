//! Rust declarations for a package's own C headers, by bindgen.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use bindgen::callbacks::{DeriveTrait, ImplementsTrait, ParseCallbacks};

use super::Build;
use super::cargo::Package;
use crate::Error;
use crate::driver::compiler::{Compiler, run};
use crate::driver::flags::{ArgumentRole, CompilerArgument, select};
use crate::driver::text::PreprocessedText;
use crate::driver::write_if_changed;
use freia_regions::frontend::c::check_libclang;

/// The types that `freia::ffi` has, so that bindings and the runtime agree on them.
const RUNTIME_TYPES: &[&str] = &["freia_data2d", "freia_dataio", "freia_status"];

/// Flags, beside the preprocessor's, that change what a header declares.
const LAYOUT_FLAGS: &str = "-std=* -ansi --sysroot* -isysroot* -fshort-enums -fshort-wchar \
    -funsigned-char -fsigned-char -fpack-struct* -fms-extensions";

impl Build {
    /// Adds a header to make Rust declarations for, which `freia::include_bindings!` then includes.
    /// This needs the feature `bindgen`, and libclang.
    ///
    /// The header is read with this build's folders and macros. What it and the package's headers
    /// that it includes declare is bound; of system headers, only the types that those use.
    ///
    /// ```no_run
    /// # fn main() -> Result<(), freia_build::Error> {
    /// freia_build::Build::new().bindings("c/vision.h").compile("vision")
    /// # }
    /// ```
    pub fn bindings(&mut self, header: impl AsRef<Path>) -> &mut Self {
        self.headers.push(header.as_ref().to_owned());
        self
    }

    pub(super) fn write_bindings(&self, library: &str) -> Result<(), Error> {
        if self.headers.is_empty() {
            return Ok(());
        }
        let package = Package::from_environment()?;
        let folder = package.folder_for(library)?;
        let libraries = super::SystemLibraries::find(&self.libraries)?;
        let tool = self
            .cc_in(&folder, super::SourceLanguage::C, &libraries)
            .try_get_compiler()
            .map_err(Error::new)?;
        let bindings = generate(
            &self.headers,
            &Compiler::from_tool(&tool),
            &CompilerArgument::parse(tool.args().iter().cloned()),
            &package.headers,
        )?;
        bindings.read.iter().for_each(|file| package.watch(file));
        write_if_changed(&folder.join("bindings.rs"), bindings.code.as_bytes())
    }
}

struct Bindings {
    code: String,
    /// The files that the code came from.
    read: BTreeSet<PathBuf>,
}

fn generate(
    headers: &[PathBuf],
    compiler: &Compiler,
    flags: &[CompilerArgument],
    runtime_headers: &Path,
) -> Result<Bindings, Error> {
    // Without this, bindgen panics.
    check_libclang().map_err(|cause| {
        Error::new(format!(
            "bindings for C headers need libclang: install it (libclang-dev on Debian and Ubuntu) \
             or set LIBCLANG_PATH ({cause})"
        ))
    })?;

    let shared = |flag: &&CompilerArgument| {
        flag.role() == ArgumentRole::Preprocessor || flag.is(LAYOUT_FLAGS)
    };
    let shared = flags
        .iter()
        .filter(shared)
        .flat_map(CompilerArgument::words);
    let mut arguments: Vec<OsString> = shared.map(Into::into).collect();
    arguments.extend(["-isystem".into(), runtime_headers.into()]);
    for header in headers {
        fs::metadata(header).map_err(Error::at(header))?;
        arguments.extend(["-include".into(), header.into()]);
    }

    // The project's compiler says which headers are the package's, and where the system's are.
    let mut command = compiler.command();
    command
        .args(select(flags, &[ArgumentRole::Machine]))
        .args(&arguments);
    command.args(["-E", "-w", "-x", "c", "/dev/null"]);
    let text = PreprocessedText(run(&mut command)?.stdout);
    let report = run(command.arg("-v").env("LC_ALL", "C"))?.stderr;
    for folder in search_path(&String::from_utf8_lossy(&report)) {
        arguments.extend(["-idirafter".into(), folder.into()]);
    }

    let mut builder = bindgen::builder()
        .header_contents("bindings.h", "")
        .clang_args(arguments.iter().map(|word| word.to_string_lossy()))
        .blocklist_type(RUNTIME_TYPES.join("|"))
        .parse_callbacks(Box::new(RuntimeTypes))
        // So that constants may use the macros of `-D`.
        .emit_builtins()
        .prepend_enum_name(false)
        .derive_default(true)
        .use_core()
        // An indented line in a comment would become a doctest.
        .generate_comments(false);
    for header in text.own_headers().chain(headers.iter().cloned()) {
        builder = builder.allowlist_file(pattern_for(&header));
    }
    let declarations = builder.generate().map_err(|cause| {
        let names = Vec::from_iter(headers.iter().map(|header| header.display().to_string()));
        Error::new(format!("no bindings for {}: {cause}", names.join(", ")))
    })?;
    Ok(Bindings {
        code: format!(
            "#[allow(warnings, clippy::all, clippy::pedantic, clippy::restriction)]\n\
             mod bindings {{\npub use ::freia::ffi::{{{}}};\n{declarations}}}\n\
             #[allow(unused_imports)]\npub use self::bindings::*;\n",
            RUNTIME_TYPES.join(", ")
        ),
        read: text.included_files(),
    })
}

/// The folders that a compiler's `-v` lists for `#include <…>`.
fn search_path(report: &str) -> impl Iterator<Item = &str> {
    let lines = report.lines();
    let list = lines.skip_while(|line| !line.starts_with("#include <...>"));
    list.skip(1).map_while(|line| line.strip_prefix(' '))
}

/// A regular expression for a file, however libclang spells the way to it.
fn pattern_for(file: &Path) -> String {
    let parts = file.components().rev();
    let names = parts.map_while(|part| matches!(part, Component::Normal(_)).then_some(part));
    let escaped = names.map(|name| {
        let escape = |c: char| format!("\\x{{{:x}}}", u32::from(c));
        String::from_iter(name.as_os_str().to_string_lossy().chars().map(escape))
    });
    let mut escaped: Vec<_> = escaped.collect();
    escaped.reverse();
    format!("(.*/)?{}", escaped.join(r"(/\.?)*/"))
}

/// Lets a structure that holds one of [`RUNTIME_TYPES`] keep its derived traits.
#[derive(Debug)]
struct RuntimeTypes;

impl ParseCallbacks for RuntimeTypes {
    fn blocklisted_type_implements_trait(
        &self,
        _: &str,
        derived: DeriveTrait,
    ) -> Option<ImplementsTrait> {
        Some(match derived {
            DeriveTrait::Copy | DeriveTrait::Debug => ImplementsTrait::Yes,
            _ => ImplementsTrait::Manually,
        })
    }
}
