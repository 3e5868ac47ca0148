//! Writes C: the helpers, and the code that calls them from the user's functions.

mod call_site;
mod cpp;
mod describe;
mod helper;
mod links;
mod phrase;
pub mod rust;
mod spelling;

pub use call_site::{Insertion, call_site};
pub use cpp::check_call_site;
pub use describe::{Interface, RunTimeValue, RunTimeValues, ValueKind, describe};
pub use helper::{HelperFile, Signature};
pub use links::Links;
pub use links::runtime_alias;
pub use phrase::Phrase;

/// A replacement for a byte range of preprocessed text.
pub type Edit = (std::ops::Range<usize>, String);

/// Insertions as edits of one file, which starts at `base`. Each stays on the line that it is
/// inserted in, so that line markers keep pointing at the user's lines.
pub fn edits(base: usize, insertions: &[Insertion]) -> Vec<Edit> {
    let edit = |Insertion { at, lines }: &Insertion| {
        (at - base..at - base, format!(" {} ", lines.join(" ")))
    };
    insertions.iter().map(edit).collect()
}

/// Applies edits that do not overlap. Those at one place keep their order.
pub fn rewrite(text: &[u8], mut edits: Vec<Edit>) -> Vec<u8> {
    edits.sort_by_key(|(range, _)| range.start);
    let mut rewritten = Vec::with_capacity(text.len());
    let mut copied = 0;
    for (range, replacement) in edits {
        rewritten.extend(&text[copied..range.start]);
        rewritten.extend(replacement.bytes());
        copied = range.end;
    }
    rewritten.extend(&text[copied..]);
    rewritten
}
