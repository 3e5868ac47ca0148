//! Tells the front end how the user's compiler reads a file: its flags, target and predefined
//! macros.

use super::compiler::run_on;
use super::flags::{ArgumentRole, CompilerArgument};
use super::text::PreprocessedText;
use super::unit::CompilationUnit;
use crate::Error;
use freia_regions::frontend::c::Dialect;

pub(super) const WRITE_SIDE_FILES: &str = "-fstack-usage -fdump-* -fcallgraph-info* -fopt-info* \
    -ftime-* -fsave-optimization-record* -gsplit-dwarf*";

/// OpenMP and OpenACC require some statements to have a fixed form, which our inserted checks
/// break.
const PARALLEL_PRAGMAS: &str = "-fopenmp* -fopenacc*";

impl CompilationUnit<'_> {
    /// How libclang must parse the file. Fails, with the reason, if the file must stay as written.
    pub fn dialect(&self, text: &PreprocessedText) -> Result<Dialect, Error> {
        let leading = CompilerArgument::parse(self.compiler.leading.iter().cloned());
        let arguments = leading.iter().chain(self.flags);
        // Only the value of `-Xclang` is itself a flag for the compiler.
        let words = arguments.flat_map(|it| it.words().take(1 + usize::from(it.is("-Xclang"))));
        let flags = Vec::from_iter(words.map(|word| word.display().to_string()));
        let mut dialect = Dialect::of(&flags).map_err(Error::new)?;

        dialect.is_cpp = !text.is_c();
        self.require_faithful_preprocessing(text)?;
        dialect.has_foreign_accessors = self.has_foreign_accessors(text);

        let machine = self.compiler.machine(self.flags)?;
        dialect.hides_c_library |= !machine.contains("linux");
        dialect.arguments.push(format!("--target={machine}"));
        dialect.arguments.extend(text.dialect());

        let (compiler, language) = (self.compiler.clone(), self.language);
        let mut flags = self.flags.to_vec();
        flags.retain(|it| matches!(it.role(), ArgumentRole::Machine | ArgumentRole::Code));
        flags.retain(|it| !it.is(WRITE_SIDE_FILES) && !it.is(PARALLEL_PRAGMAS));
        dialect.check = Some(Box::new(move |text| {
            let mut command = compiler.command();
            command.args(flags.iter().flat_map(CompilerArgument::words));
            command.args([
                "-w",
                "-fsyntax-only",
                "-x",
                language.preprocessed_name(),
                "-",
            ]);
            run_on(&mut command, &PreprocessedText(text).without_live_macros()).map(drop)
        }));
        Ok(dialect)
    }
}
