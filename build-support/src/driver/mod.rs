//! Runs the user's C compiler around ours. `Build` and `cargo freia cc` share all of it.

pub(crate) mod compiler;
pub(crate) mod configuration;
pub(crate) mod cpp;
pub(crate) mod crates;
mod dialect;
mod faithful;
pub(crate) mod flags;
pub(crate) mod language;
mod layout;
pub(crate) mod line_table;
pub(crate) mod manifests;
pub(crate) mod own_library;
pub(crate) mod plan;
pub(crate) mod recipe;
mod scratch;
pub(crate) mod sigmac_files;
pub(crate) mod summary;
mod support;
pub(crate) mod symbols;
pub(crate) mod targets;
pub(crate) mod text;
pub(crate) mod unit;

use std::fs;
use std::path::Path;

use crate::Error;

/// The file that marks a folder of code for a board, which is no part of a package's sources.
pub const EXPORT_LEDGER: &str = "freia-export.json";

/// Leaves a file that already has these contents alone, and so keeps its time.
pub(crate) fn write_if_changed(path: &Path, contents: &[u8]) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    fs::write(path, contents).map_err(Error::at(path))
}
