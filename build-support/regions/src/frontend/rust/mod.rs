//! Lowers a Rust crate to the IR.
//!
//! syn gives no types, so the crate is lowered several times. Each pass starts from the types that
//! the last one inferred, and the first pass that learns nothing new gives the result.
//!
//! `items` holds what the crate defines, and `state` what changes during a pass. Three layers
//! work on that state, and each can call only those listed before it:
//!
//! | Layer | Turns |
//! |---|---|
//! | `types::TypeResolver` | types as written into `types::RustType`, and that into the IR's type |
//! | `builder::IrBuilder` | typed operands into an expression of the IR |
//! | `lower::Lowerer` | syntax into calls of the builder, and into statements |
//!
//! Whatever a layer assumes about code that it cannot read becomes one of the `claims`.

mod builder;
mod claims;
mod image;
mod items;
mod lower;
mod lowered;
pub mod opencv;
pub mod source;
mod state;
mod syntax;
mod types;

pub use claims::{Claim, ClaimCheck, ClaimSubject, Requirement, Snippet};
pub use lowered::*;

use items::Items;
use lower::Lowerer;
use source::{Config, SourceFile};
use state::Hints;
use types::Inference;

/// The first passes may retract what they found. Later ones only add to it, so inference ends.
const RETRACTING_PASSES: usize = 6;

/// Lowers the marked functions, or all if `everything`, and those that they call.
pub fn lower(files: &[SourceFile], config: &Config, everything: bool) -> LoweredCrate {
    let items = Items::collect(files, config);
    let (mut inference, mut hints) = (Inference::default(), Hints::default());
    for pass in 0.. {
        let lowered = Lowerer::new(&items, &mut inference, &mut hints).run(everything);
        if !(inference.end_pass(pass >= RETRACTING_PASSES) | hints.end_pass()) {
            return lowered;
        }
    }
    unreachable!("inference ends")
}
