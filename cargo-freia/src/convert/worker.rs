//! Converts one file in a process of its own: libclang can be used only once at a time in each,
//! and whatever a file does to it ends with that file.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail};
use clap::Args;
use freia_build::internal::{Conversion, Passes, SETTINGS_VARIABLE, TargetName, Unit};

use super::Run;
use super::listed::Line;

/// The hidden subcommand.
pub const NAME: &str = "__convert-file";

#[derive(Args)]
pub struct Job {
    root: PathBuf,
    source: PathBuf,
    headers: PathBuf,
    checker: PathBuf,
    helpers: String,
    target: String,
    /// A [`Line`] in JSON.
    line: String,
}

/// Prints a line of JSON with the findings and the helpers, and then the converted file.
pub fn run(job: &Job) -> Result<ExitCode> {
    let line: Line = serde_json::from_str(&job.line)?;
    let target: TargetName = job.target.parse()?;
    let unit = Unit {
        compiler: &line.compiler(&job.root),
        flags: &line.arguments(),
        headers: &job.headers,
        source: &job.source,
        target: target.configured()?,
        passes: &Passes::from_environment()?.unwrap_or_default(),
    };
    let conversion = unit.convert(&job.checker, &job.helpers)?;
    let heading = serde_json::to_vec(&(conversion.findings, conversion.helpers))?;
    io::stdout().write_all(&[heading, conversion.text].join(&b'\n'))?;
    io::stdout().flush()?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn convert(run: &Run, source: &Path, line: &Line, helpers: &str) -> Result<Conversion> {
    let mut command = Command::new(env::current_exe()?);
    command.args([NAME, "--"]);
    command.args([&run.tree.root, source, &run.headers, &run.checker]);
    command.args([helpers, &run.settings.target, &serde_json::to_string(line)?]);
    command.env(SETTINGS_VARIABLE, &run.settings.settings);
    let output = command.stdin(Stdio::null()).output();
    let output = output.context("cannot start a worker")?;
    let messages = String::from_utf8_lossy(&output.stderr);
    let parts = Vec::from_iter(output.stdout.splitn(2, |&byte| byte == b'\n'));
    match (
        output.status.success(),
        messages.split_once("error: "),
        &parts[..],
    ) {
        (true, _, [heading, text]) => {
            let (findings, helpers) = serde_json::from_slice(heading)?;
            Ok(Conversion {
                text: text.to_vec(),
                helpers,
                findings,
            })
        }
        (_, Some((_, message)), _) => bail!("{}", message.trim_end()),
        _ => bail!("the analysis stopped ({}) {messages}", output.status),
    }
}
