//! Follows a build through Cargo's JSON messages, and says what was accelerated.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result};
use cargo_metadata::{BuildScript, Message, PackageId};
use freia_build::internal::BuildSummary;

use super::own_library::OwnLibraries;
use super::{Invocation, setup};
use crate::options;
use crate::process::{cannot_run, say};

/// The user's `--message-format`.
pub(super) enum CargoMessageFormat {
    Human,
    Short,
    /// Passed to Cargo as it is, and Cargo's messages are passed on.
    Json(String),
}

impl CargoMessageFormat {
    pub fn take(flags: &mut Vec<OsString>) -> Result<Self> {
        let formats = options::take(flags, "--message-format")?.join(",");
        Ok(match formats.as_str() {
            "" | "human" => Self::Human,
            "short" => Self::Short,
            _ => Self::Json(formats),
        })
    }

    /// The flag for a Cargo command whose output goes straight to the user.
    pub fn for_people(&self) -> Option<&'static str> {
        matches!(self, Self::Short).then_some("--message-format=short")
    }

    /// The flag for a Cargo command whose messages we parse. With `hold`, rustc's diagnostics come
    /// to us too, and Cargo does not print them.
    fn for_us(&self, hold: bool, colour: bool) -> String {
        let mut formats = match self {
            Self::Json(formats) => return format!("--message-format={formats}"),
            Self::Human => "json",
            Self::Short => "json-diagnostic-short",
        }
        .to_owned();
        if !hold {
            formats += ",json-render-diagnostics";
        } else if colour {
            formats += ",json-diagnostic-rendered-ansi";
        }
        format!("--message-format={formats}")
    }
}

/// Runs Cargo to its end. If `runs_again`, a second call will repeat rustc's warnings and take the
/// program's arguments, so the diagnostics are shown only if the build fails.
pub(super) fn follow(
    mut cargo: Command,
    invocation: &Invocation,
    runs_again: bool,
) -> Result<ExitStatus> {
    cargo.arg(invocation.format.for_us(
        runs_again,
        options::wants_colour(&invocation.flags, &io::stderr())?,
    ));
    if !runs_again {
        cargo.args(&invocation.rest);
    }
    let child = cargo.stdout(Stdio::piped()).spawn();
    let mut child = child.with_context(|| cannot_run(&cargo))?;
    let mut stream = BufReader::new(child.stdout.take().context("Cargo has no output")?);
    let wants_json = matches!(invocation.format, CargoMessageFormat::Json(_));
    let mut reports = BTreeMap::new();
    let mut diagnostics = String::new();
    let mut line = Vec::new();
    let mut finished = false;
    let mut own_libraries = OwnLibraries::default();
    while !finished && stream.read_until(b'\n', &mut line)? > 0 {
        let message = Message::parse_stream(line.as_slice()).next();
        let message = message.and_then(Result::ok);
        if wants_json || matches!(message, None | Some(Message::TextLine(_))) {
            // If our reader has gone, the build still finishes.
            let _ = io::stdout().write_all(&line);
        }
        match message {
            Some(Message::BuildScriptExecuted(script)) => {
                own_libraries.add(&script);
                if let Some(report) = report_of(&script) {
                    reports.insert(script.package_id, report);
                }
            }
            Some(Message::CompilerArtifact(built)) if !built.fresh => {
                if let Some(program) = built.executable {
                    own_libraries.check(program.as_ref());
                }
            }
            Some(Message::CompilerMessage(message)) if !wants_json => {
                diagnostics.extend(message.message.rendered);
            }
            Some(Message::BuildFinished(build)) => {
                finished = true;
                if build.success {
                    summarise(&reports, invocation);
                } else {
                    let _ = io::stderr().write_all(diagnostics.as_bytes());
                    invocation.workspace.explain_failure();
                }
            }
            _ => {}
        }
        line.clear();
    }
    pass_on(stream);
    Ok(child.wait()?)
}

/// Runs Cargo and returns its messages, leaving its standard error to the user. `None` if the build
/// fails.
pub(super) fn collect(mut cargo: Command, invocation: &Invocation) -> Result<Option<Vec<Message>>> {
    cargo.arg("--message-format=json-render-diagnostics");
    let output = cargo.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| cannot_run(&cargo))?;
    if !output.status.success() {
        invocation.workspace.explain_failure();
        return Ok(None);
    }
    let messages = Message::parse_stream(output.stdout.as_slice());
    Ok(Some(messages.collect::<Result<_, _>>()?))
}

/// Copies the output of tests as it comes, even in the middle of a line.
fn pass_on(mut stream: impl BufRead) {
    let mut stdout = io::stdout();
    while let Ok(chunk @ [_, ..]) = stream.fill_buf() {
        if stdout
            .write_all(chunk)
            .and_then(|()| stdout.flush())
            .is_err()
        {
            return;
        }
        let length = chunk.len();
        stream.consume(length);
    }
}

/// The folders of the libraries that a script linked. Cargo repeats these on a fresh build.
pub(super) fn library_folders(script: &BuildScript) -> impl Iterator<Item = &Path> {
    let folders = script.linked_paths.iter();
    folders.filter_map(|path| path.as_str().strip_prefix("native=").map(Path::new))
}

/// The totals of all the libraries that a build script made.
pub(super) fn report_of(script: &BuildScript) -> Option<BuildSummary> {
    let reports = library_folders(script).filter_map(BuildSummary::load);
    reports.reduce(|mut sum, report| {
        sum += &report;
        sum
    })
}

fn summarise(reports: &BTreeMap<PackageId, BuildSummary>, invocation: &Invocation) {
    if reports.is_empty() {
        say(format_args!("warning: {}", setup::nothing_accelerated()));
    } else if !invocation.has(&["-q", "--quiet"]) {
        for (package, report) in reports {
            say(format_args!(
                "{:>12} {}: {report}",
                "Freia",
                name_of(package)
            ));
        }
    }
}

/// A package ID is `URL#NAME@VERSION`, or `URL#VERSION` if the URL ends in the name.
pub(super) fn name_of(package: &PackageId) -> &str {
    let (url, fragment) = package.repr.rsplit_once('#').unwrap_or((&package.repr, ""));
    let path = url.split('?').next().unwrap_or(url);
    let named = fragment.split_once('@').map(|(name, _)| name);
    named.or(path.rsplit('/').next()).unwrap_or(url)
}
