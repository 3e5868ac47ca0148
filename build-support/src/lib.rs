//! Fuses and vectorises FREIA image calls from a build script.
//!
//! ```no_run
//! fn main() -> Result<(), freia_build::Error> {
//!     freia_build::Build::new().compile("vision")
//! }
//! ```
//!
//! The package also depends on the `freia` crate, which holds the C headers and the library, and
//! names it once, as in `use freia as _;`, so that it is linked.

mod build;
// `internal` shows its types to the command alone.
#[allow(missing_docs)]
mod compile;
mod driver;
mod error;

pub use build::Build;
pub use error::Error;

/// The driver, for the `cargo-freia` command. It may change with every version.
#[doc(hidden)]
pub mod internal {
    pub use crate::compile::RegionTotals;
    pub use crate::compile::findings::{
        CompiledRegion, CompiledVariant, CompiledVersion, Findings,
    };
    pub use crate::driver::EXPORT_LEDGER;
    pub use crate::driver::compiler::{
        Compiler, NESTING_VARIABLE, Toolchain, nesting, run as run_compiler,
    };
    pub use crate::driver::configuration::{Configuration, SETTINGS_VARIABLE};
    pub use crate::driver::cpp::{CppFile, plan_while_compiling};
    pub use crate::driver::crates::Crates;
    pub use crate::driver::flags::{ArgumentRole, CompilerArgument, system_header_flags};
    pub use crate::driver::language::SourceLanguage;
    pub use crate::driver::manifests::dependencies;
    pub use crate::driver::own_library::{
        WARNED_VARIABLE, advice_on_own_library, warning_of_own_library,
    };
    pub use crate::driver::plan::{FilePlan, compile_together, worth_reading};
    pub use crate::driver::recipe::Recipe;
    pub use crate::driver::summary::BuildSummary;
    pub use crate::driver::symbols::LinkerSymbol;
    pub use crate::driver::targets::{TARGET_VARIABLE, TargetName};
    pub use crate::driver::text::{CALL_PREFIXES, LineMarker, PreprocessedText};
    pub use crate::driver::unit::{CompilationUnit, Skipped, headers_prefix_map};
}
