//! What the layers of the front end share during a pass. Each part keeps its fields to itself.

mod borrows;
mod env;
mod hints;
mod points;
mod variables;

pub use borrows::Borrows;
pub use env::Env;
pub use hints::{Hint, Hints};
pub use points::ProgramPoints;
pub use variables::Variables;
