//! What the front end must know of the user's compiler to read a file as that does.

use super::compiler::run_on;
use super::flags::{Argument, Role};
use super::text::Text;
use super::unit::Unit;
use crate::Error;
use freia_regions::frontend::c::Dialect;

pub(super) const WRITE_ON_THE_SIDE: &str = "-fstack-usage -fdump-* -fcallgraph-info* -fopt-info* \
    -ftime-* -fsave-optimization-record* -gsplit-dwarf*";

/// These hold statements to a form which a check would break.
const FIX_THE_FORM: &str = "-fopenmp* -fopenacc*";

impl Unit<'_> {
    /// Fails with the reason if the flags keep the file as written.
    pub fn dialect(&self, text: &Text) -> Result<Dialect, Error> {
        let leading = Argument::parse(self.compiler.leading.iter().cloned());
        let arguments = leading.iter().chain(self.flags);
        // Of the other flags with a value, none passes that on to the compiler proper.
        let words = arguments.flat_map(|it| it.words().take(1 + usize::from(it.is("-Xclang"))));
        let flags = Vec::from_iter(words.map(|word| word.display().to_string()));
        let mut dialect = Dialect::of(&flags).map_err(Error::new)?;

        self.require_faithful_preprocessing(text)?;
        dialect.has_foreign_accessors = self.has_foreign_accessors(text);

        let machine = self.compiler.machine(self.flags)?;
        dialect.hides_c_library |= !machine.contains("linux");
        dialect.arguments.push(format!("--target={machine}"));
        dialect.arguments.extend(text.dialect());

        let compiler = self.compiler.clone();
        let mut flags = self.flags.to_vec();
        flags.retain(|it| matches!(it.role(), Role::Machine | Role::Code));
        flags.retain(|it| !it.is(WRITE_ON_THE_SIDE) && !it.is(FIX_THE_FORM));
        dialect.check = Some(Box::new(move |text| {
            let mut command = compiler.command();
            command.args(flags.iter().flat_map(Argument::words));
            command.args(["-w", "-fsyntax-only", "-x", "cpp-output", "-"]);
            run_on(&mut command, &Text(text).without_live_macros()).map(drop)
        }));
        Ok(dialect)
    }
}
