//! Writes C: the helpers, and the code that calls them from the user's functions.

mod call_site;
mod describe;
mod helper;
mod links;
mod phrase;
pub mod rust;
mod spelling;

pub use call_site::{Insertion, call_site};
pub use describe::{Interface, describe};
pub use helper::{HelperFile, Signature};
pub use links::Links;
pub use links::runtime_alias;
pub use phrase::Phrase;

/// Applies insertions to the text of one file, which starts at `base`. Each stays on the line that
/// it is inserted in, so that line markers keep pointing at the user's lines.
pub fn rewrite(text: &[u8], base: usize, mut insertions: Vec<Insertion>) -> Vec<u8> {
    insertions.sort_by_key(|insertion| insertion.at);
    let mut rewritten = Vec::with_capacity(text.len());
    let mut copied = 0;
    for insertion in insertions {
        rewritten.extend(&text[copied..insertion.at - base]);
        rewritten.extend(format!(" {} ", insertion.lines.join(" ")).bytes());
        copied = insertion.at - base;
    }
    rewritten.extend(&text[copied..]);
    rewritten
}
