//! Warnings that a program gets at run time.

use std::fmt::Display;
use std::io::{self, Write};

use crate::process::unnoticed;

/// A closed standard error must not stop the program.
pub(crate) fn warn(warning: impl Display) {
    unnoticed(|| writeln!(io::stderr(), "freia: {warning}").ok());
}
