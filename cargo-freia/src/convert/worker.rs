//! Converts one file in a child process. libclang allows one user at a time in a process, a crash
//! then affects only that file, and a sandbox can confine the child and its compiler.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail};
use clap::Args;
use freia_build::internal::{CompilationUnit, Configuration, SETTINGS_VARIABLE};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::ConversionRun;
use super::compile_commands::CompileCommand;
use super::source::{self, Conversion, SourceSurvey};

/// The hidden subcommand.
pub const NAME: &str = "__convert-file";

#[derive(Args)]
pub struct WorkerJob {
    root: PathBuf,
    source: PathBuf,
    headers: PathBuf,
    checker: PathBuf,
    target: String,
    /// A [`CompileCommand`] in JSON.
    line: String,
    /// The name of the file of helpers. Without it, the file is only surveyed.
    helpers: Option<String>,
}

/// Why a file does not compile.
#[derive(Serialize, Deserialize)]
pub struct CompileFailure {
    pub message: String,
    /// The headers that may be missing.
    pub missing: Vec<String>,
}

/// Prints a line of JSON with what it found, and then the converted file.
pub fn run(job: &WorkerJob) -> Result<ExitCode> {
    let line: CompileCommand = serde_json::from_str(&job.line)?;
    let unit = CompilationUnit {
        compiler: &line.compiler(&job.root),
        flags: &line.arguments(),
        headers: &job.headers,
        source: &job.source,
        language: freia_build::internal::SourceLanguage::C,
        config: &Configuration::default().with_environment(Some(job.target.parse()?))?,
    };
    let answer = match &job.helpers {
        Some(helpers) => {
            let conversion = source::convert(&unit, &job.checker, helpers)?;
            let heading = serde_json::to_vec(&(conversion.findings, conversion.helpers))?;
            [heading, conversion.text]
        }
        None => {
            let missing = || source::missing_headers(&unit).into_iter();
            let survey = source::survey(&unit).map_err(|cause| CompileFailure {
                message: format!("{cause:#}"),
                missing: missing().map(|it| it.display().to_string()).collect(),
            });
            [serde_json::to_vec(&survey)?, Vec::new()]
        }
    };
    io::stdout().write_all(&answer.join(&b'\n'))?;
    io::stdout().flush()?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn survey(
    run: &ConversionRun,
    source: &Path,
    line: &CompileCommand,
) -> Result<Result<SourceSurvey, CompileFailure>> {
    Ok(ask(run, source, line, None)?.0)
}

pub(super) fn convert(
    run: &ConversionRun,
    source: &Path,
    line: &CompileCommand,
    helpers: &str,
) -> Result<Conversion> {
    let ((findings, helpers), text) = ask(run, source, line, Some(helpers))?;
    Ok(Conversion {
        regions: vec![],
        text,
        helpers,
        findings,
    })
}

fn ask<T: DeserializeOwned>(
    run: &ConversionRun,
    source: &Path,
    line: &CompileCommand,
    helpers: Option<&str>,
) -> Result<(T, Vec<u8>)> {
    let (program, mut root) = (env::current_exe()?, run.tree.root.clone());
    let mut command = Command::new(&program);
    if let Some(sandbox) = run.sandbox {
        root = sandbox.inside(&root);
        command = sandbox.command(program, &root)?;
        command.env(crate::sandbox::NO_CCACHE, "1");
    }
    command.args([NAME, "--"]);
    command.args([&root, source, &run.headers, &run.checker]);
    command.args([&run.settings.target, &serde_json::to_string(line)?]);
    command.env(SETTINGS_VARIABLE, &run.settings.settings);
    let output = command.args(helpers).stdin(Stdio::null()).output();
    let output = output.context("cannot start a worker")?;
    let messages = String::from_utf8_lossy(&output.stderr);
    let parts = Vec::from_iter(output.stdout.splitn(2, |&byte| byte == b'\n'));
    match (
        output.status.success(),
        messages.split_once("error: "),
        &parts[..],
    ) {
        (true, _, [heading, text]) => Ok((serde_json::from_slice(heading)?, text.to_vec())),
        (_, Some((_, message)), _) => bail!("{}", message.trim_end()),
        _ => bail!("the analysis stopped ({}) {messages}", output.status),
    }
}
