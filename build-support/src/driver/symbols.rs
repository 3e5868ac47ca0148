//! The symbol table of an object, a library or a program, as `nm` lists it.

use std::path::Path;
use std::process::Command;

/// One line of `nm -P`.
pub struct LinkerSymbol {
    /// Without a version suffix such as `@GLIBC_2.34`.
    pub name: String,
    /// The letter that `nm` gives its type.
    kind: char,
}

impl LinkerSymbol {
    /// The symbols of `file`, or none if `nm` is missing or fails. `flags` are added to `nm -P`.
    pub fn list(file: &Path, flags: &[&str]) -> Vec<Self> {
        let output = Command::new("nm").arg("-P").args(flags).arg(file).output();
        let listing = output.map(|it| it.stdout).unwrap_or_default();
        let listing = String::from_utf8_lossy(&listing);
        listing.lines().filter_map(Self::parse).collect()
    }

    fn parse(line: &str) -> Option<Self> {
        let (name, rest) = line.split_once(' ')?;
        Some(Self {
            name: name.split('@').next()?.to_owned(),
            kind: rest.chars().next()?,
        })
    }

    /// Whether the file holds its definition.
    pub fn is_defined(&self) -> bool {
        !matches!(self.kind, 'U' | 'w' | 'v')
    }

    /// Whether it is a function that the file defines for other files to call.
    pub fn is_exported_function(&self) -> bool {
        matches!(self.kind, 'T' | 'W' | 'i')
    }

    /// Whether another file must define it. A weak reference may stay unresolved, and is not one.
    pub fn is_imported(&self) -> bool {
        self.kind == 'U'
    }
}
