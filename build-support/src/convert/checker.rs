//! The source of the program that takes fingerprints.

use freia_regions::frontend::c::{MEANINGS, Meaning};

/// It holds the front end's own table of flags, so that a build under other flags knows which matter.
pub fn checker_source() -> String {
    let row = |&(meaning, patterns): &(Meaning, &'static str)| {
        let concern = match meaning {
            // Whose `printf` it is, is tested again when the program runs.
            Meaning::Unchanged | Meaning::HiddenCLibrary => "NEVER",
            Meaning::LooseReals => "REALS",
            Meaning::Types | Meaning::NoBuiltins | Meaning::Coverage | Meaning::Unknown => "ALWAYS",
        };
        patterns.split_whitespace().map(move |it| (it, concern))
    };
    freia_templates::convert::checker(MEANINGS.iter().flat_map(row))
}
