//! What the front end must know of the user's compiler to read a file as that does.

use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;

use super::flags::{Argument, Role};
use super::text::Text;
use super::unit::Unit;
use crate::Error;
use crate::frontend::c::Dialect;

/// Flags that write files on the side, or that hold statements to a form which a check would break.
const UNFIT_FOR_CHECKS: &str = "-fstack-usage -fdump-* -fcallgraph-info* -fopt-info* -ftime-* \
    -fsave-optimization-record* -gsplit-dwarf* -fopenmp* -fopenacc*";

impl Unit<'_> {
    /// Fails with the reason if the flags keep the file as written.
    pub(crate) fn dialect(&self, text: &Text) -> Result<Dialect, Error> {
        let leading = Argument::parse(self.compiler.leading.iter().cloned());
        let arguments = leading.iter().chain(self.flags);
        // Of the other flags with a value, none passes that on to the compiler proper.
        let words = arguments.flat_map(|it| it.words().take(1 + usize::from(it.is("-Xclang"))));
        let flags = Vec::from_iter(words.map(|word| word.display().to_string()));
        let mut dialect = Dialect::of(&flags).map_err(Error::new)?;

        let machine = self.compiler.machine(self.flags)?;
        dialect.hides_c_library |= !machine.contains("linux");
        dialect.arguments.push(format!("--target={machine}"));
        dialect.arguments.extend(text.dialect());

        let compiler = self.compiler.clone();
        let mut flags = self.flags.to_vec();
        flags.retain(|it| matches!(it.role(), Role::Machine | Role::Code));
        flags.retain(|it| !it.is(UNFIT_FOR_CHECKS));
        dialect.check = Some(Box::new(move |text| {
            let mut command = compiler.command();
            command.args(flags.iter().flat_map(Argument::words));
            command.args(["-w", "-fsyntax-only", "-x", "cpp-output", "-"]);
            errors(&mut command, &Text(text).without_live_macros())
                .unwrap_or_else(|cause| Err(cause.to_string()))
        }));
        Ok(dialect)
    }
}

/// Runs a compiler on `input`. The inner error holds its messages.
fn errors(command: &mut Command, input: &[u8]) -> std::io::Result<Result<(), String>> {
    command.stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = command.stdin(Stdio::piped()).spawn()?;
    let stdin = child.stdin.take();
    let output = thread::scope(|scope| {
        // A compiler that stops reading says why itself.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    })?;
    Ok(match output.status.success() {
        true => Ok(()),
        false => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
    })
}
