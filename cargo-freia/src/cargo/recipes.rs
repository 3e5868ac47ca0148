//! Runs a package's build scripts, to learn what they compile and how.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use cargo_metadata::Message;
use freia_build::internal::Recipe;

use super::messages::{library_folders, name_of};
use super::{Invocation, find_separator, setup};
use crate::process::cannot_run;

pub struct Recipes {
    /// By the package's name and the library's folder.
    pub recipes: BTreeMap<(String, PathBuf), Recipe>,
    pub target_folder: PathBuf,
}

/// `words` are for `cargo check`, which talks on the standard error.
pub fn recipes(words: Vec<OsString>) -> Result<Recipes> {
    let invocation = Invocation::new(words, find_separator)?;
    let mut cargo = invocation.command("check");
    cargo.arg("--message-format=json-render-diagnostics");
    let output = cargo.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| cannot_run(&cargo))?;
    if !output.status.success() {
        bail!("the package must build before it can be explained");
    }
    let mut recipes = BTreeMap::new();
    for message in Message::parse_stream(output.stdout.as_slice()) {
        if let Message::BuildScriptExecuted(script) = message? {
            let package = name_of(&script.package_id);
            recipes.extend(library_folders(&script).filter_map(|folder| {
                Some(((package.into(), folder.into()), Recipe::load(folder)?))
            }));
        }
    }
    if recipes.is_empty() {
        bail!("nothing in this build uses freia-build\n{}", setup::ADVICE);
    }
    Ok(Recipes {
        recipes,
        target_folder: invocation.workspace.target_folder().into(),
    })
}
