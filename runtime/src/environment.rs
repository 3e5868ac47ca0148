//! Settings that a program gets at run time, and warnings about them.

use std::env;
use std::fmt::Display;
use std::io::{self, Write};

use crate::process::unnoticed;

/// An environment variable without surrounding spaces; empty if it is not set.
pub(crate) fn setting(name: &str) -> String {
    let value = env::var_os(name).unwrap_or_default();
    value.to_string_lossy().trim().to_owned()
}

/// A closed standard error must not stop the program.
pub(crate) fn warn(warning: impl Display) {
    unnoticed(|| writeln!(io::stderr(), "freia: {warning}").ok());
}
