//! Writes the Rust around a segment. The user's statements stay, and run when no version applies:
//!
//! ```text
//! let (outputs…) = {
//!     let way = { /* lend the images, test the guards, run the helper, fill the slots */ };
//!     if way == 0 { /* the user's statements */ (outputs…) } else { /* stores */ (slots…) }
//! };
//! ```

mod body;
mod borrows;
mod lending;
mod site;
mod spelling;
mod version;

pub(crate) use body::{NewBody, new_body};
pub(crate) use site::{Call, Wrapping, wrapping};
