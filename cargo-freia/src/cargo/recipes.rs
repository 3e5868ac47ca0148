//! Runs a package's build scripts, to learn what they compile and how.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use cargo_metadata::Message;
use freia_backends::settings::TargetSettings;
use freia_build::internal::{
    Compiler, CompilerArgument, Configuration, Crates, Recipe, Toolchain, dependencies,
};
use freia_graph::simplify::Passes;
use freia_regions::frontend::rust::source::Config;

use super::messages::{collect, library_folders, name_of};
use super::{Invocation, find_separator, setup};

pub struct Recipes {
    /// By the package's name and the library's folder.
    pub recipes: BTreeMap<(String, PathBuf), Recipe>,
    pub target_folder: PathBuf,
}

/// Runs `cargo check` with the arguments `words`, and loads the recipes that the build scripts
/// leave.
pub fn recipes(words: Vec<OsString>) -> Result<Recipes> {
    let invocation = Invocation::new(words, find_separator)?;
    let messages = collect(invocation.command("check"), &invocation)?;
    let messages = messages.context("the package must build before it can be explained")?;
    let mut recipes = BTreeMap::new();
    for message in messages {
        if let Message::BuildScriptExecuted(script) = message {
            let package = name_of(&script.package_id);
            recipes.extend(
                library_folders(&script)
                    .filter_map(|folder| Some(((package.into(), folder.into()), load(folder)?))),
            );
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

/// The recipe beside the archive in `folder`, if `Build` made one there.
pub(super) fn load(folder: &Path) -> Option<Recipe> {
    let contents = fs::read(folder.join(Recipe::FILE_NAME)).ok()?;
    let words: Vec<_> = contents.split(|&byte| byte == 0).collect();
    let all = |key: &str| {
        let key = key.to_owned();
        let pairs = words
            .chunks_exact(2)
            .filter(move |it| it[0] == key.as_bytes());
        pairs.map(|pair| OsString::from_vec(pair[1].to_vec()))
    };
    let package = PathBuf::from(all("folder").next()?);
    let nearby = env::current_dir().ok();
    let nearby = nearby.and_then(|here| Some(package.strip_prefix(here).ok()?.to_owned()));
    let mut settings = TargetSettings::default();
    for (key, value) in all("setting").zip(all("set to")) {
        settings.set(key.to_str()?, value.to_str()?).ok()?;
    }
    let lock = all("lock").next().map(PathBuf::from);
    let dependencies = dependencies(&package.join("Cargo.toml"), lock.as_deref());
    let folder = nearby.unwrap_or(package);
    let toolchain = |prefix: &str| {
        let all = |key: &str| all(&format!("{prefix}{key}"));
        let compiler = Compiler {
            program: all("program").next()?,
            leading: all("leading").collect(),
            environment: all("variable").zip(all("value")).collect(),
            folder: folder.clone(),
        };
        let flags = CompilerArgument::parse(all("flag"));
        Some(Toolchain { compiler, flags })
    };
    Some(Recipe {
        c: toolchain("")?,
        cpp: toolchain(Recipe::CPP_KEYS),
        headers: all("headers").next()?.into(),
        sources: all("source").map(PathBuf::from).collect(),
        crates: Crates {
            roots: all("crate").map(PathBuf::from).collect(),
            config: Config {
                options: all("cfg").flat_map(OsString::into_string).collect(),
                runtime: all("runtime").next()?.into_string().ok()?,
                dependencies,
            },
            lock,
            opencv: toolchain(Recipe::OPENCV_KEYS),
        },
        config: Configuration {
            target: all("target").next()?.to_str()?.parse().ok()?,
            settings,
            passes: Passes::without(all("disable").flat_map(OsString::into_string)).ok()?,
        },
    })
}
