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

// The findings and their parts are read only by `explain`.
#![cfg_attr(not(feature = "__command"), allow(dead_code))]

mod build;
mod compile;
mod compile_rust;
#[cfg(test)]
mod compile_tests;
#[cfg(feature = "__command")]
mod convert;
mod driver;
mod error;
#[cfg(feature = "__command")]
mod explain;
mod findings;
#[cfg(feature = "__command")]
mod source_map;

pub use build::Build;
pub use error::Error;

/// What `cargo-freia` needs beyond [`Build`]. It may change with every version.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "__command")]
    pub use crate::convert::{
        Conversion, Findings, PLACEHOLDERS, Position, Remark, Survey, checker_source,
    };
    pub use crate::driver::compiler::{Compiler, NESTING_VARIABLE, nesting};
    pub use crate::driver::crates::Crates;
    pub use crate::driver::flags::{Argument, Role};
    pub use crate::driver::own_library::{
        TOLD_VARIABLE, advice_on_own_library, warning_of_own_library,
    };
    pub use crate::driver::passes::passes_from_environment;
    pub use crate::driver::plan::Plan;
    pub use crate::driver::recipe::Recipe;
    pub use crate::driver::report::{Report, counted};
    pub use crate::driver::targets::{SETTINGS_VARIABLE, TARGET_VARIABLE, TargetName};
    pub use crate::driver::text::Text;
    pub use crate::driver::unit::{Skipped, Unit};
    #[cfg(feature = "__command")]
    pub use crate::explain::Explanation;
    pub use freia_graph::digest::digest;
    pub use freia_graph::simplify::Passes;
    pub use freia_regions::emit::runtime_alias;
}
