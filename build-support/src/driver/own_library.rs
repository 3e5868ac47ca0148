//! Tells the user when a FREIA library of their own keeps helpers from running.

use std::collections::BTreeSet;
use std::path::Path;

use super::symbols::LinkerSymbol;
use freia_regions::emit::runtime_alias;

/// A build script that has given the warning sets this, so that `cargo freia` does not repeat it.
pub const WARNED_VARIABLE: &str = "__FREIA_OWN_LIBRARY";

/// Returns a warning if `file` links a FREIA function from another library, which turns helpers
/// off. Helpers test that themselves at run time, so a missing `nm` or a stripped file loses only
/// the warning.
pub fn warning_of_own_library(file: &Path) -> Option<String> {
    let symbols = LinkerSymbol::list(file, &[]);
    let defined = symbols.iter().filter(|symbol| symbol.is_defined());
    let defined = BTreeSet::from_iter(defined.map(|symbol| symbol.name.as_str()));
    // The accessors that headers define inline are local, or weak references to nothing.
    let is_global = |symbol: &LinkerSymbol| symbol.is_exported_function() || symbol.is_imported();
    // Without the runtime, an alias may still come from a shared library that carries it.
    let has_runtime = defined.contains("freia_rt_count_run");
    let prefix = runtime_alias("");
    let name = defined.iter().find_map(|label| {
        // See `FREIA_LINK_SAME`.
        let (alias, _) = label.split_once('.')?;
        let name = alias.strip_prefix(&prefix)?;
        let is_linked = || symbols.iter().any(|it| it.name == name && is_global(it));
        let is_foreign = defined.contains(name) || has_runtime;
        (!defined.contains(alias) && is_foreign && is_linked()).then_some(name)
    })?;
    Some(advice_on_own_library(name))
}

/// What to tell a user whose own library defines the function `name`.
pub fn advice_on_own_library(name: &str) -> String {
    format!(
        "`{name}` comes from your own FREIA library, whose results may differ from ours, so code \
         that uses that library runs as written. To fuse it, build with \
         FREIA_SETTINGS=trust-library=true, or `trust-library = true` in the manifest, and check \
         the results with `cargo freia compare` under the same setting"
    )
}
