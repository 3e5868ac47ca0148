//! `--export FOLDER`: writes what a board needs in place of a simulator.
//!
//! Each source is compiled again, for a board's own library, and its callers are rewritten in the
//! user's own text. So the folder depends neither on the headers nor on the paths of this machine.

mod files;
mod folder;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use freia_backends::settings::RuntimeLibrary;
use freia_build::internal::{CompilationUnit, Configuration, Recipe, TargetName};
use freia_graph::words::counted;

use crate::options::{self, UsageError};
use files::ExportedSource;
use folder::ExportFolder;

const OPTION: &str = "--export";

pub struct Export {
    /// As the user named it.
    folder: PathBuf,
}

/// What a build says when its program has a simulator in it.
pub fn notice(target: TargetName, is_exported: bool) -> String {
    let fact = format!("this program is simulated: it runs on a model of the {target} accelerator");
    match is_exported {
        true => fact,
        false => format!("{fact}. `{OPTION} FOLDER` writes what a board needs"),
    }
}

/// Whether programs of this configuration run on a simulator.
pub fn is_simulated(config: &Configuration) -> bool {
    config.target.is_simulated() && !config.is_external()
}

fn for_board(config: &Configuration) -> Configuration {
    let mut config = config.clone();
    config.settings.runtime = RuntimeLibrary::External;
    config.settings.for_board = true;
    config
}

impl Export {
    /// Removes the option from `words`.
    pub fn take(words: &mut Vec<OsString>) -> Result<Option<Export>> {
        match options::take(words, OPTION)?.pop() {
            Some(name) if name.is_empty() || name.starts_with('-') => {
                bail!(UsageError(format!("`{OPTION}` needs a folder")))
            }
            Some(name) if name.contains(char::REPLACEMENT_CHARACTER) => {
                bail!(UsageError(format!("`{OPTION}`: {name} is not UTF-8")))
            }
            name => Ok(name.map(|name| Export {
                folder: name.into(),
            })),
        }
    }

    pub fn require_accelerator(target: TargetName) -> Result<(), UsageError> {
        target.is_simulated().then_some(()).ok_or_else(|| {
            UsageError(format!(
                "`{OPTION}` is for spoc, terapix, mppa and sigmac, and the target is {target}"
            ))
        })
    }

    /// Exports the sources of one call of the compiler. Unless they are the `whole` program, those
    /// of earlier calls stay. Returns a line for the user.
    pub fn units(
        &self,
        units: &[CompilationUnit],
        config: &Configuration,
        whole: bool,
    ) -> Result<String> {
        let (folder, config) = (ExportFolder::open(&self.folder)?, &for_board(config));
        let here = std::env::current_dir().context("the working directory")?;
        let mut sources = Vec::new();
        for unit in units {
            let name = folder.name_of(unit.source, &[folder.parent(), &here])?;
            sources.push(ExportedSource::of_c(
                &CompilationUnit { config, ..*unit },
                name,
            )?);
        }
        self.write(&folder, sources, config, whole)
    }

    /// Exports the libraries of a Cargo build, each with the name of its package.
    pub fn packages(&self, recipes: Vec<(String, Recipe)>) -> Result<String> {
        let is_simulated = |(_, it): &(_, Recipe)| it.config.target.is_simulated();
        let (recipes, others): (Vec<_>, Vec<_>) = recipes.into_iter().partition(is_simulated);
        let Some((first_package, first)) = recipes.first() else {
            let target = others.first().map(|(_, it)| it.config.target);
            Self::require_accelerator(target.unwrap_or_default())?;
            unreachable!("no target here is simulated");
        };
        let config = &for_board(&first.config);
        let folder = ExportFolder::open(&self.folder)?;
        let are_several = recipes.iter().any(|(it, _)| it != first_package);
        let mut sources = Vec::new();
        for (package, recipe) in &recipes {
            if for_board(&recipe.config).digest() != config.digest() {
                bail!(UsageError(format!(
                    "`{OPTION}`: {first_package} and {package} differ in their target or settings; choose one with `-p`"
                )));
            }
            let root = Path::new(".").join(&recipe.c.compiler.folder);
            let name_of = |source: &Path| -> Result<PathBuf> {
                let name = folder.name_of(&root.join(source), &[&root])?;
                Ok(Path::new(if are_several { package.as_str() } else { "" }).join(name))
            };
            for source in &recipe.sources {
                let unit = CompilationUnit {
                    config,
                    ..recipe.unit(source)
                };
                sources.push(ExportedSource::of_c(&unit, name_of(source)?)?);
            }
            for source in &recipe.crates.roots {
                let (name, path) = (name_of(source)?, root.join(source));
                sources.push(ExportedSource::of_crate(
                    &recipe.crates,
                    &path,
                    config,
                    name,
                )?);
            }
        }
        self.write(&folder, sources, config, true)
    }

    fn write(
        &self,
        folder: &ExportFolder,
        sources: Vec<ExportedSource>,
        config: &Configuration,
        whole: bool,
    ) -> Result<String> {
        let count = counted(folder.update(sources, config, whole)?, "source");
        let note = self.folder.join(folder::NOTE);
        Ok(format!(
            "{count} with regions for a board; see {}",
            note.display()
        ))
    }
}
