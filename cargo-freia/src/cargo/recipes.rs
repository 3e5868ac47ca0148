//! Runs a package's build scripts, to learn what they compile and how.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use cargo_metadata::Message;
use freia_build::internal::Recipe;

use super::messages::{collect, library_folders, name_of};
use super::{Invocation, find_separator, setup};

pub struct Recipes {
    /// By the package's name and the library's folder.
    pub recipes: BTreeMap<(String, PathBuf), Recipe>,
    pub target_folder: PathBuf,
}

/// `words` are for `cargo check`, which talks on the standard error.
pub fn recipes(words: Vec<OsString>) -> Result<Recipes> {
    let invocation = Invocation::new(words, find_separator)?;
    let messages = collect(invocation.command("check"), &invocation)?;
    let messages = messages.context("the package must build before it can be explained")?;
    let mut recipes = BTreeMap::new();
    for message in messages {
        if let Message::BuildScriptExecuted(script) = message {
            let package = name_of(&script.package_id);
            recipes.extend(library_folders(&script).filter_map(|folder| {
                Some(((package.into(), folder.into()), Recipe::load(folder)?))
            }));
        }
    }
    if recipes.is_empty() {
        bail!(setup::nothing_accelerated());
    }
    Ok(Recipes {
        recipes,
        target_folder: invocation.workspace.target_folder().into(),
    })
}
