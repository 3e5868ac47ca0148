//! The FREIA functions that an object, a library or a program defines, as `nm` lists them.

use std::collections::BTreeSet;
use std::path::Path;

use freia_build::internal::LinkerSymbol;
use freia_regions::emit::runtime_alias;

pub struct FreiaFunctions {
    /// Those that the file offers to others.
    pub exported: BTreeSet<String>,
    /// Those that are the runtime's, offered or not.
    pub ours: BTreeSet<String>,
}

impl FreiaFunctions {
    pub fn of(file: &Path) -> Self {
        // A stripped library has only the table of dynamic symbols.
        let tables = [&[][..], &["-D"]].map(|flags| LinkerSymbol::list(file, flags));
        let (prefix, mut exported, mut ours) =
            (runtime_alias(""), BTreeSet::new(), BTreeSet::new());
        for symbol in tables
            .into_iter()
            .flatten()
            .filter(LinkerSymbol::is_defined)
        {
            ours.extend(symbol.name.strip_prefix(&prefix).map(str::to_owned));
            if symbol.name.starts_with("freia_") && symbol.is_exported_function() {
                exported.insert(symbol.name);
            }
        }
        FreiaFunctions { exported, ours }
    }

    /// Those that the file offers, and that are not the runtime's.
    pub fn own(&self) -> impl Iterator<Item = &String> {
        self.exported.difference(&self.ours)
    }
}
