//! Follows a build through Cargo's JSON messages, and says what was accelerated.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result};
use cargo_metadata::{BuildScript, Message, PackageId};
use freia_build::internal::BuildSummary;

use super::own_library::OwnLibraries;
use super::{Invocation, recipes, setup};
use crate::export;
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
    let mut libraries = BTreeSet::new();
    let mut exported = Ok(());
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
                    let package = name_of(&script.package_id);
                    let folders = library_folders(&script);
                    libraries.extend(folders.map(|it| (package.to_owned(), it.to_owned())));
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
                    exported = offer_to_board(&reports, &libraries, invocation);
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
    let status = child.wait()?;
    exported.map(|()| status)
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

/// Says if the program is simulated, and exports it if that was asked for. `libraries` has the
/// folder of each, with its package's name.
fn offer_to_board(
    reports: &BTreeMap<PackageId, BuildSummary>,
    libraries: &BTreeSet<(String, PathBuf)>,
    invocation: &Invocation,
) -> Result<()> {
    let mut targets = reports.values().filter_map(BuildSummary::target);
    if invocation.export.is_none() && !targets.any(|it| it.is_simulated()) {
        return Ok(());
    }
    let load =
        |(package, folder): &(String, PathBuf)| Some((package.clone(), recipes::load(folder)?));
    let recipes = Vec::from_iter(libraries.iter().filter_map(load));
    let status = |verb: &str, text: String| {
        if !invocation.has(&["-q", "--quiet"]) {
            say(format_args!("{verb:>12} {text}"));
        }
    };
    if let Some((_, recipe)) = recipes.iter().find(|it| export::is_simulated(&it.1.config)) {
        status(
            "Note",
            export::notice(recipe.config.target, invocation.export.is_some()),
        );
    }
    if let Some(export) = &invocation.export {
        status("Exported", export.packages(recipes)?);
    }
    Ok(())
}

/// A package ID is `URL#NAME@VERSION`, or `URL#VERSION` if the URL ends in the name.
pub(super) fn name_of(package: &PackageId) -> &str {
    let (url, fragment) = package.repr.rsplit_once('#').unwrap_or((&package.repr, ""));
    let path = url.split('?').next().unwrap_or(url);
    let named = fragment.split_once('@').map(|(name, _)| name);
    named.or(path.rsplit('/').next()).unwrap_or(url)
}
