//! Builds the program that `cargo run` would start, and finds it.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use cargo_metadata::Message;
use freia_build::internal::{TARGET_VARIABLE, TargetName};

use super::messages::{collect, report_of};
use super::{Invocation, find_separator, setup};
use crate::options::UsageError;

/// A package's program, which can be built for one target after another.
pub struct CargoProgram(Invocation);

pub struct Built {
    pub executable: PathBuf,
    /// The folder of the program's package.
    pub package: PathBuf,
    pub target: TargetName,
}

impl CargoProgram {
    /// `words` are for `cargo build`. Unless they name a profile, it is `release`.
    pub fn new(words: Vec<OsString>) -> Result<Self> {
        let mut invocation = Invocation::new(words, find_separator)?;
        if !invocation.has(&["-r", "--release", "--profile"]) {
            invocation.flags.push("--release".into());
        }
        Ok(Self(invocation))
    }

    pub fn target_folder(&self) -> PathBuf {
        self.0.workspace.target_folder().into()
    }

    /// Without a `target`, the environment and the manifest choose.
    pub fn build(&self, target: Option<TargetName>) -> Result<Built> {
        let mut cargo = self.0.build_for_running();
        cargo.envs(target.map(|name| (TARGET_VARIABLE, name.to_string())));
        let messages = collect(cargo, &self.0)?.context("the package does not build")?;
        let (mut programs, mut targets) = (Vec::new(), Vec::new());
        for message in messages {
            match message {
                Message::CompilerArtifact(made) => {
                    let file = made.executable.map(PathBuf::from);
                    programs.extend(file.map(|file| (made.target.name, file, made.manifest_path)));
                }
                Message::BuildScriptExecuted(script) => {
                    targets.extend(report_of(&script).and_then(|report| report.target()));
                }
                _ => {}
            }
        }
        let target = targets.pop().ok_or_else(setup::nothing_accelerated)?;
        programs.sort();
        match programs.as_slice() {
            [(_, executable, manifest)] => Ok(Built {
                executable: executable.clone(),
                package: manifest.parent().unwrap_or(manifest).into(),
                target,
            }),
            [] => bail!(UsageError(
                "the package has no program: name one with `--example`".into()
            )),
            several => bail!(UsageError(format!(
                "choose a program with `-p`, `--bin` or `--example`: {}",
                Vec::from_iter(several.iter().map(|(name, ..)| name.as_str())).join(", ")
            ))),
        }
    }
}
