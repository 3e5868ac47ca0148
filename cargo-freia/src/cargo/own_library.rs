//! Tells the user how a program that Cargo has linked uses a FREIA library of their own.

use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::BuildScript;
use freia_build::internal::{WARNED_VARIABLE, warning_of_own_library};

use super::messages::name_of;
use crate::process::say;
use crate::symbols::FreiaFunctions;

#[derive(Default)]
pub(super) struct OwnLibraries {
    /// Scripts whose libraries are not inspected yet. That waits until a program is linked, which
    /// may be never.
    unread: Vec<BuildScript>,
    found: Vec<LinkedLibrary>,
    has_warned: bool,
}

/// A library that a build script links, and that has FREIA functions of the user's.
struct LinkedLibrary {
    package: String,
    /// The value of the script's `rustc-link-lib`.
    directive: String,
    functions: FreiaFunctions,
}

impl OwnLibraries {
    pub fn add(&mut self, script: &BuildScript) {
        self.has_warned |= script.env.iter().any(|it| it.0 == WARNED_VARIABLE);
        self.unread.push(script.clone());
    }

    pub fn check(&mut self, program: &Path) {
        if !self.has_warned
            && let Some(warning) =
                (self.warning_of_order(program)).or_else(|| warning_of_own_library(program))
        {
            say(format_args!("warning: {warning}"));
            self.has_warned = true;
        }
    }

    /// rustc chooses the order of crates, so the runtime may come before another package's library.
    fn warning_of_order(&mut self, program: &Path) -> Option<String> {
        for script in self.unread.drain(..) {
            self.found.extend(libraries_of(&script));
        }
        if self.found.is_empty() {
            return None;
        }
        let ours = FreiaFunctions::of(program).ours;
        self.found.iter().find_map(|library| {
            let name = library.functions.own().find(|&name| ours.contains(name))?;
            Some(format!(
                "{} calls our `{name}`, not the one in the library that `{}` links. To use that \
                 one, print `cargo::rustc-link-lib={}` from the build script of the program's \
                 package too",
                program.display(),
                library.package,
                library.directive,
            ))
        })
    }
}

fn libraries_of(script: &BuildScript) -> impl Iterator<Item = LinkedLibrary> {
    script.linked_libs.iter().filter_map(|directive| {
        let functions = FreiaFunctions::of(&locate(directive.as_str(), script)?);
        functions.own().next()?;
        Some(LinkedLibrary {
            package: name_of(&script.package_id).to_owned(),
            directive: directive.to_string(),
            functions,
        })
    })
}

/// The file for a script's `[KIND[:MODIFIERS]=]NAME`, in its folders or in the system's.
fn locate(library: &str, script: &BuildScript) -> Option<PathBuf> {
    fn without_kind(text: &str) -> &str {
        text.split_once('=').map_or(text, |(_, rest)| rest)
    }
    let name = without_kind(library);
    let files = [format!("lib{name}.so"), format!("lib{name}.a"), name.into()];
    let folders = script.linked_paths.iter();
    let folders = folders.map(|folder| Path::new(without_kind(folder.as_str())));
    let named = folders.flat_map(|folder| files.iter().map(|file| folder.join(file)));
    let in_system = files.iter().filter_map(|file| {
        let answer = (Command::new("cc").arg(format!("-print-file-name={file}"))).output();
        Some(String::from_utf8(answer.ok()?.stdout).ok()?.trim().into())
    });
    named.chain(in_system).find(|file| file.is_file())
}
