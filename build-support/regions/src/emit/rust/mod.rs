//! Writes the Rust around a segment. The user's statements stay, and run when no version applies:
//!
//! ```text
//! let (outputs…) = {
//!     let outcome = { /* lend the images, test the guards, run the helper, fill the slots */ };
//!     if outcome == 0 { /* the user's statements */ (outputs…) } else { /* stores */ (slots…) }
//! };
//! ```
//!
//! A function or a closure whose regions need proofs from rustc has its body twice:
//!
//! ```text
//! let proof = tag();
//! if holds(proof) { /* the body with its regions, which give `proof` its type */ } else { /* as written */ }
//! ```

mod aggregates;
mod body;
mod borrows;
mod buffers;
mod claims;
mod lending;
mod prints;
mod site;
mod spelling;
mod tables;
mod version;
mod wraps;

pub use body::{NewBody, new_body};
pub(crate) use claims::proof_block;
pub use site::{HelperCall, Wrapping, wrapping};
pub use wraps::wrapped_body;
