//! Where operations were written, for comments and reports.

use std::collections::HashMap;
use std::path::Path;

use freia_graph::Span;

/// The file and line of each origin, where they are known.
#[derive(Clone, Debug, Default)]
pub struct Sources(HashMap<Span, String>);

impl Sources {
    /// Only the file's name is kept, so that code does not depend on where it is built. It then has
    /// no `/` either, and so cannot end a comment.
    pub fn insert(&mut self, origin: Span, file: &Path, line: usize) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let name = name.replace(|it: char| it.is_control() || it == '?', "_");
        self.0.insert(origin, format!("{name}:{line}"));
    }

    /// `what`, followed by where it was written.
    pub fn locate(&self, what: String, origin: Option<Span>) -> String {
        match origin.and_then(|origin| self.0.get(&origin)) {
            Some(place) => format!("{what} ({place})"),
            None => what,
        }
    }
}
