//! What a converted tree remembers, so that converting it again needs no options.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use freia_build::internal::{CompilerArgument, Configuration, SETTINGS_VARIABLE, TargetName};
use serde::{Deserialize, Serialize};

use super::compile_commands::{CommandGroup, portable_flags};
use super::tree::tidy;
use super::{Convert, SUPPORT};
use crate::options::UsageError;

pub const FILE_NAME: &str = "settings.json";
const FORMAT: u32 = 1;

/// Users commit this, so every later release must read it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TreeSettings {
    format: u32,
    pub target: String,
    /// The target's own, as `FREIA_SETTINGS` lists them.
    pub settings: String,
    pub cc: Option<String>,
    pub flags: Vec<String>,
    pub no_make: bool,
    /// Files and folders that are only copied.
    pub exclude: Vec<PathBuf>,
    /// What `compile_commands.json` said, which names the places of another tree in a copy.
    pub commands: Vec<CommandGroup>,
}

impl TreeSettings {
    /// Those of the last conversion, with what is given now in their places.
    pub fn new(options: &Convert, root: &Path, out: &Path) -> Result<TreeSettings> {
        let files = [out, root].map(|tree| tree.join(SUPPORT).join(FILE_NAME));
        let mut settings = match files.iter().find(|file| file.exists()) {
            Some(file) => TreeSettings::read(file).with_context(|| file.display().to_string())?,
            None => TreeSettings::default(),
        };
        let misused = |cause: freia_build::Error| UsageError(cause.to_string());
        let target = match &options.target {
            Some(name) => Some(name.parse().map_err(misused)?),
            None => TargetName::from_environment().map_err(misused)?,
        };
        let target = match target {
            None if !settings.target.is_empty() => settings.target.parse()?,
            target => target.unwrap_or_default(),
        };
        settings.format = FORMAT;
        settings.target = target.to_string();
        settings.settings = env::var(SETTINGS_VARIABLE).unwrap_or(settings.settings);
        settings.configuration().map_err(misused)?;
        settings.cc = options.cc.clone().or(settings.cc);
        settings.no_make |= options.no_make;
        let folders = options.include.iter().map(|folder| format!("-I{folder}"));
        let macros = options.define.iter().map(|name| format!("-D{name}"));
        let flags = folders.chain(macros).chain(options.flags.iter().cloned());
        let flags = CompilerArgument::parse(flags.map(Into::into));
        let here = env::current_dir()?;
        let locate = |path: &Path| match root.join(path).exists() {
            true => path.to_owned(),
            false => here.join(path),
        };
        if !flags.is_empty() {
            settings.flags = portable_flags(&flags, root, locate);
        }
        let in_tree = |given: &PathBuf| {
            let path = tidy(root, &locate(given));
            let is_there = path.is_relative() && root.join(&path).exists();
            let absent = || UsageError(format!("{}: not in the tree", given.display()));
            is_there.then_some(path).ok_or_else(absent)
        };
        if !options.exclude.is_empty() {
            let paths = options.exclude.iter().map(in_tree);
            settings.exclude = paths.collect::<Result<_, _>>()?;
        }
        Ok(settings)
    }

    pub fn configuration(&self) -> Result<Configuration, freia_build::Error> {
        let mut config = Configuration {
            target: self.target.parse()?,
            ..Configuration::default()
        };
        config.apply_settings(&self.settings)?;
        Ok(config)
    }

    fn read(file: &Path) -> Result<TreeSettings> {
        let settings: TreeSettings = serde_json::from_str(&read_json(file)?)?;
        if settings.format > FORMAT {
            bail!("a later release of cargo-freia wrote this");
        }
        Ok(settings)
    }
}

pub fn read_json(file: &Path) -> Result<String> {
    let text = String::from_utf8_lossy(&fs::read(file)?).into_owned();
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
