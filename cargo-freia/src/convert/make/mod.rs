//! Learns a build's flags from `make -n`.

mod dry_run;
mod transcript;

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::compile_commands::CompileCommands;
use super::makefiles;
use super::report::ConversionReport;
use super::tree::{Tree, TreeEntry};
use crate::process::say;
use crate::sandbox::Scratch;
use dry_run::DryRunSandbox;
use transcript::Transcript;

const PATIENCE: Duration = Duration::from_secs(120);
const GLANCE: Duration = Duration::from_secs(1);

pub fn ask(tree: &Tree, report: &mut ConversionReport) -> Result<CompileCommands> {
    let mut listed = CompileCommands::default();
    let all = makefiles::of_user(tree);
    if all.is_empty() {
        return Ok(listed);
    }
    let scratch = Scratch::new()?;
    let sandbox = match DryRunSandbox::of(tree, &scratch) {
        Ok(sandbox) => sandbox,
        Err(cause) => {
            say(format_args!(
                "warning: `make -n` is not run, and the flags are guessed, because {cause:#}\n\
                 help: give them with `-I`, `-D` or `--compile-commands`, and pass `--no-make`"
            ));
            return Ok(listed);
        }
    };
    for (&folder, name) in &all {
        // `make -n` enters a folder only through `$(MAKE)`, and many recipes spell `make`.
        let first_listed = listed.lines.range(folder.to_owned()..).next();
        if first_listed.is_some_and(|(source, _)| source.starts_with(folder)) {
            continue;
        }
        let is_top = !folder.ancestors().skip(1).any(|it| all.contains_key(it));
        if !is_top && !tree.under(folder).any(TreeEntry::is_c) {
            continue;
        }
        let mut warn = |cause: &str| {
            let why = format!("its flags are not known, because `make -n` failed: {cause}");
            if is_top {
                report.warn(&folder.join(name), why);
            }
        };
        let transcript = match print_commands(&sandbox, &sandbox.root.join(folder)) {
            Ok(printed) => Transcript::read(&printed),
            Err(cause) => {
                warn(&cause.to_string());
                continue;
            }
        };
        // A failure after some compiler calls is normal: `make -n` fails wherever a library is not
        // built yet.
        if let (Some(cause), []) = (&transcript.failure, &transcript.calls[..]) {
            warn(&sandbox.in_original(cause));
        }
        for call in &transcript.calls {
            let words = call.words(&sandbox).into_iter();
            let words = Vec::from_iter(words.map(|word| sandbox.in_original(&word)));
            let folder = PathBuf::from(sandbox.in_original(&call.folder.to_string_lossy()));
            let sources = listed.add_command(&words, &folder, tree);
            if call.misses_launcher() {
                let compiler = |source| (source, words[0].clone());
                listed.unlaunched.extend(sources.into_iter().map(compiler));
            }
        }
    }
    Ok(listed)
}

/// All that `make -n` prints.
fn print_commands(sandbox: &DryRunSandbox, folder: &Path) -> io::Result<String> {
    // A pipe, which recipes can open again as /dev/stdout.
    let (mut reader, writer) = io::pipe()?;
    let mut command = sandbox.command("make", folder)?;
    command.args(["--dry-run", "--keep-going", "--print-directory"]);
    command.stdin(Stdio::null()).stderr(writer.try_clone()?);
    let mut make = command.stdout(writer).spawn()?;
    drop(command);
    let (sender, chunks) = mpsc::channel();
    thread::spawn(move || {
        let mut chunk = [0; 8192];
        while let Ok(length @ 1..) = reader.read(&mut chunk) {
            let _ = sender.send(chunk[..length].to_vec());
        }
    });
    let (start, mut printed, mut has_ended) = (Instant::now(), Vec::new(), false);
    while start.elapsed() < PATIENCE {
        match chunks.recv_timeout(GLANCE) {
            Ok(chunk) => printed.extend(chunk),
            // A server that the makefile has started may keep the pipe open.
            Err(RecvTimeoutError::Timeout) if !has_ended => has_ended = make.try_wait()?.is_some(),
            Err(_) => {
                make.wait()?;
                return Ok(String::from_utf8_lossy(&printed).into_owned());
            }
        }
    }
    make.kill()?;
    make.wait()?;
    Err(ErrorKind::TimedOut.into())
}
