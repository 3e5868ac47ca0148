//! The last step of a link, which adds the runtime.

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::{Command, ExitStatus};

use anyhow::Result;
use freia_build::internal::{LinkerSymbol, advice_on_own_library, warning_of_own_library};

use super::{CcInvocation, link_order};
use crate::process::{self, say, wait_for};
use crate::runtime;

impl CcInvocation {
    /// Most C++ programs have no use for the runtime, which takes a while to build.
    pub(super) fn link_cpp(&self, words: &[OsString]) -> Result<ExitStatus> {
        // The compiler cannot see that its messages are meant for a terminal.
        let has_colours = io::stderr().is_terminal() && self.line.may_preprocess();
        let colours = Vec::from_iter(has_colours.then(|| "-fdiagnostics-color=always".into()));
        let (status, messages) =
            process::hold_messages(&mut self.command(&[&colours, words].concat())?)?;
        let lacks_runtime = match status.success() {
            // A shared library may leave names undefined.
            true => self.line.has("-shared") && self.line.output().is_some_and(imports_freia),
            false => (String::from_utf8_lossy(&messages).lines()).any(|line| {
                names_missing_freia(line) || line.contains("undefined") && line.contains("freia_")
            }),
        };
        if lacks_runtime {
            return self.link_with_runtime(words);
        }
        let _ = io::stderr().write_all(&messages);
        Ok(status)
    }

    /// The runtime comes last, so the linker takes from it only what the user's libraries lack.
    pub(super) fn link_with_runtime(&self, words: &[OsString]) -> Result<ExitStatus> {
        if let Some(warning) = self.config.ignored_runtime() {
            say(format_args!("freia: warning: {warning}"));
        }
        let library = runtime::library(&self.compiler, &self.line.arguments)?;
        let hidden = link_order::hidden_libraries(&self.compiler, &self.line, self.scratch.path())?;
        let mut command = self.command(&[&hidden.words, words].concat())?;
        if self.line.has("-x*") {
            command.args(["-x", "none"]);
        }
        command.arg(&library).args(runtime::SYSTEM_LIBRARIES);
        let status = match words.iter().any(|word| may_name_freia(word)) {
            true => link_with_lfreia(command, &library.with_file_name(""))?,
            false => wait_for(&mut command)?,
        };
        let program = self.line.output().unwrap_or(Path::new("a.out"));
        let distrusted = hidden.function.filter(|_| !self.config.trusts_library());
        let advice = distrusted.as_deref().map(advice_on_own_library);
        if status.success()
            && program.is_file()
            && let Some(warning) = advice.or_else(|| warning_of_own_library(program))
        {
            say(format_args!(
                "freia: warning: {}: {warning}",
                program.display()
            ));
        }
        Ok(status)
    }
}

/// Whether a word may be a way to spell `-lfreia`, or a file of the linker's that has one.
fn may_name_freia(word: &OsStr) -> bool {
    let word = word.to_string_lossy();
    let is_flag = word.starts_with('-');
    word == "freia"
        || word.starts_with(":lib")
        || is_flag && (word.contains("freia") || word.contains('@'))
}

/// Runs a link. `-lfreia` means the runtime in `folder` only if the linker finds no such library by
/// itself, since a folder that is given with `-L` would come before the system's.
fn link_with_lfreia(mut command: Command, folder: &Path) -> Result<ExitStatus> {
    let (status, messages) = process::hold_messages(&mut command)?;
    if !status.success() && names_missing_freia(&String::from_utf8_lossy(&messages)) {
        return wait_for(command.arg("-L").arg(folder));
    }
    let _ = io::stderr().write_all(&messages);
    Ok(status)
}

/// Whether a linker says that it cannot find `-lfreia`.
fn names_missing_freia(messages: &str) -> bool {
    messages.contains("-lfreia") || messages.contains("-l:libfreia.a")
}

/// Whether an object or a library leaves a name of FREIA's to another file.
pub fn imports_freia(file: &Path) -> bool {
    // A stripped library has only the table of dynamic symbols.
    let tables = [&["-u"][..], &["-u", "-D"]].into_iter();
    let mut symbols = tables.flat_map(|flags| LinkerSymbol::list(file, flags));
    symbols.any(|it| it.is_imported() && it.name.starts_with("freia_"))
}
