//! The FREIA functions that an object, a library or a program defines, as `nm` lists them.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use freia_build::internal::runtime_alias;

pub struct Functions {
    /// Those that the file offers to others.
    pub exported: BTreeSet<String>,
    /// Those that are the runtime's, offered or not.
    pub ours: BTreeSet<String>,
}

impl Functions {
    pub fn of(file: &Path) -> Self {
        let mut listing = String::new();
        // A stripped library has only the table of dynamic symbols.
        for flags in ["-P", "-PD"] {
            let nm = Command::new("nm")
                .args([flags, "--defined-only"])
                .arg(file)
                .output();
            listing += &String::from_utf8_lossy(&nm.map(|it| it.stdout).unwrap_or_default());
        }
        let (prefix, mut exported, mut ours) =
            (runtime_alias(""), BTreeSet::new(), BTreeSet::new());
        for (symbol, kind) in listing.lines().filter_map(|line| line.split_once(' ')) {
            let name = symbol.split('@').next().unwrap_or(symbol);
            ours.extend(name.strip_prefix(&prefix).map(str::to_owned));
            if name.starts_with("freia_") && kind.starts_with(['T', 'W', 'i']) {
                exported.insert(name.to_owned());
            }
        }
        Functions { exported, ours }
    }

    /// Those that the file offers, and that are not the runtime's.
    pub fn own(&self) -> impl Iterator<Item = &String> {
        self.exported.difference(&self.ours)
    }
}
