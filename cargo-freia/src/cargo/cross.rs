//! Chooses the linker of a cross build, where Cargo would try this machine's own and fail.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use cargo_config2::Config;

use crate::options;

/// Cargo's variable and a linker, for each foreign GNU/Linux triple that the user gave none.
pub(super) fn linkers(flags: &[OsString]) -> Result<Vec<(String, PathBuf)>> {
    let config = Config::load()?;
    let named = options::take(&mut flags.to_vec(), "--target")?;
    let mut linkers = Vec::new();
    for triple in config.build_target_for_cli(named)? {
        let host = config.host_triple()?;
        if triple == host || !triple.contains("-linux-gnu") || config.linker(&triple)?.is_some() {
            continue;
        }
        let mut build = cc::Build::new();
        build.host(host).target(&triple).opt_level(0);
        build.cargo_metadata(false).cargo_warnings(false);
        let name = triple.to_uppercase().replace(['-', '.'], "_");
        let compiler = build.try_get_compiler()?;
        linkers.push((
            format!("CARGO_TARGET_{name}_LINKER"),
            compiler.path().to_owned(),
        ));
    }
    Ok(linkers)
}
