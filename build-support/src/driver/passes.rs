//! Switching off passes of the simplifier from the environment.

use std::env;

use crate::Error;
use freia_graph::simplify::Passes;

/// The environment variable that lists the passes to leave out, separated by commas.
pub(crate) const DISABLE_VARIABLE: &str = "FREIA_DISABLE";

/// All passes but those that `FREIA_DISABLE` names, unless it is unset or empty.
pub fn passes_from_environment() -> Result<Option<Passes>, Error> {
    let Some(list) = env::var_os(DISABLE_VARIABLE).filter(|list| !list.is_empty()) else {
        return Ok(None);
    };
    let list = list.to_string_lossy();
    let names = list.split(',').map(str::trim);
    Passes::without(names.filter(|name| !name.is_empty()))
        .map(Some)
        .map_err(|cause| Error::new(format!("{DISABLE_VARIABLE}: {cause}")))
}
