//! The last step of a link, which adds the runtime.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result};
use freia_build::internal::{
    CompilerArgument, LinkerSymbol, advice_on_own_library, warning_of_own_library,
};

use super::{CcInvocation, firmware, link_order};
use crate::process::{self, say};
use crate::runtime;
use crate::symbols::FreiaFunctions;

/// With these, other files may call any function of the program's.
const EXPORTING_FLAGS: &str = "-shared -rdynamic -Wl,-E -Wl,--export-dynamic -Wl,-export-dynamic";

const COLOUR_FLAGS: &str = "-fdiagnostics-color* -fno-diagnostics-color -fno-color-diagnostics";

impl CcInvocation {
    /// Runs a link that may have to be run again, and returns its messages.
    fn try_link(&self, command: &mut Command) -> Result<(ExitStatus, Vec<u8>)> {
        // The compiler cannot see that its messages are meant for a terminal.
        if io::stderr().is_terminal() && self.line.may_preprocess() && !self.line.has(COLOUR_FLAGS)
        {
            command.arg("-fdiagnostics-color=always");
        }
        command.stdin(Stdio::inherit());
        if self.line.has("-") {
            let copy = self.scratch.path().join("standard input");
            if !copy.exists() {
                io::copy(&mut io::stdin(), &mut File::create(&copy)?)?;
            }
            command.stdin(File::open(copy)?);
        }
        let output = command.stdout(Stdio::inherit()).output();
        let output = output.with_context(|| process::cannot_run(command))?;
        Ok((output.status, output.stderr))
    }

    /// Most C++ programs have no use for the runtime, which takes a while to build.
    pub(super) fn link_cpp(&self, words: &[OsString]) -> Result<ExitStatus> {
        let (status, messages) = self.try_link(&mut self.command(words)?)?;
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
        let hidden = link_order::hidden_libraries(&self.compiler, &self.line, self.scratch.path())?;
        let status = self.link_until_complete(&[&hidden.words, words].concat())?;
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

    /// Whether the output offers some of the runtime to other files, which may then expect all of it.
    fn exports_runtime(&self) -> bool {
        let output = self.line.output().unwrap_or(Path::new("a.out"));
        self.line.has(EXPORTING_FLAGS) && !FreiaFunctions::of(output).ours.is_empty()
    }

    /// Only the linker knows what a program needs. So this links again for each thing that it misses:
    /// a part that is in Rust, or `-lfreia`. That means the runtime only if the linker finds no such
    /// library by itself, since a folder that is given with `-L` would come before the system's.
    fn link_until_complete(&self, words: &[OsString]) -> Result<ExitStatus> {
        let (mut parts, mut supplies_lfreia, mut exports_all) = (Vec::new(), false, false);
        loop {
            let libraries =
                runtime::libraries(&self.compiler, &self.line.arguments, &self.config, &parts)?;
            let mut command = self.command(words)?;
            if self.line.has("-x*") {
                command.args(["-x", "none"]);
            }
            if exports_all {
                command.arg("-Wl,-u,__freia_exports");
            }
            if supplies_lfreia {
                command.arg("-L");
                command.arg(Path::new(&libraries[0]).with_file_name(""));
            }
            command.args(libraries);
            // The compiler then adds no library after ours, which needs some of those that the user names.
            if self.line.has("-nostdlib -nodefaultlibs -nolibc") {
                let named = self.line.arguments.iter().filter(|it| it.is("-l*"));
                command.args(named.flat_map(CompilerArgument::words));
            }
            let (status, messages) = self.try_link(&mut command)?;
            if status.success() && !exports_all && self.exports_runtime() {
                exports_all = true;
                continue;
            }
            let text = String::from_utf8_lossy(&messages);
            let mut missing = vec![runtime::PNG, runtime::SIMULATORS];
            missing.retain(|part| !parts.contains(part) && text.contains(part.prefix));
            let lacks_lfreia = !supplies_lfreia && names_missing_freia(&text);
            let is_bare =
                !status.success() && !self.compiler.has_operating_system(&self.line.arguments)?;
            if status.success() || (missing.is_empty() || is_bare) && !lacks_lfreia {
                let _ = io::stderr().write_all(&messages);
                for advice in firmware::advice(&text).filter(|_| is_bare) {
                    say(format_args!("freia: note: {advice}"));
                }
                return Ok(status);
            }
            parts.extend(missing);
            supplies_lfreia |= lacks_lfreia;
        }
    }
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
