//! Works on one file in a process of its own: libclang can be used only once at a time in each,
//! whatever a file does to it ends with that file, and a sandbox can hold it and its compiler.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail};
use clap::Args;
use freia_build::internal::{Configuration, SETTINGS_VARIABLE, Unit};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Run;
use super::listed::Line;
use super::source::{self, Conversion, Survey};

/// The hidden subcommand.
pub const NAME: &str = "__convert-file";

#[derive(Args)]
pub struct Job {
    root: PathBuf,
    source: PathBuf,
    headers: PathBuf,
    checker: PathBuf,
    target: String,
    /// A [`Line`] in JSON.
    line: String,
    /// The name of the file of helpers. Without it, the file is only surveyed.
    helpers: Option<String>,
}

/// Why a file does not compile.
#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    /// The headers that may be missing.
    pub missing: Vec<String>,
}

/// Prints a line of JSON with what it found, and then the converted file.
pub fn run(job: &Job) -> Result<ExitCode> {
    let line: Line = serde_json::from_str(&job.line)?;
    let unit = Unit {
        compiler: &line.compiler(&job.root),
        flags: &line.arguments(),
        headers: &job.headers,
        source: &job.source,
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
            let survey = source::survey(&unit).map_err(|cause| Failure {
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

pub(super) fn survey(run: &Run, source: &Path, line: &Line) -> Result<Result<Survey, Failure>> {
    Ok(ask(run, source, line, None)?.0)
}

pub(super) fn convert(run: &Run, source: &Path, line: &Line, helpers: &str) -> Result<Conversion> {
    let ((findings, helpers), text) = ask(run, source, line, Some(helpers))?;
    Ok(Conversion {
        text,
        helpers,
        findings,
    })
}

fn ask<T: DeserializeOwned>(
    run: &Run,
    source: &Path,
    line: &Line,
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
