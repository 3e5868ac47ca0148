//! Learns a build's flags from `make -n`.

mod rehearsal;
mod transcript;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::listed::Listed;
use super::makefiles;
use super::report::Report;
use super::tree::{Entry, Tree};
use rehearsal::Rehearsal;
use transcript::Transcript;

const PATIENCE: Duration = Duration::from_secs(120);
/// A makefile that is fetched from outside the tree may include another.
const MOST_ATTEMPTS: usize = 8;

pub fn ask(tree: &Tree, report: &mut Report) -> Result<Listed> {
    let mut listed = Listed::default();
    let all = makefiles::of_user(tree);
    if all.is_empty() {
        return Ok(listed);
    }
    let rehearsal = Rehearsal::of(tree)?;
    for (&folder, name) in &all {
        // `make -n` enters a folder only through `$(MAKE)`, and many recipes spell `make`.
        let first_listed = listed.lines.range(folder.to_owned()..).next();
        if first_listed.is_some_and(|(source, _)| source.starts_with(folder)) {
            continue;
        }
        let is_top = !folder.ancestors().skip(1).any(|it| all.contains_key(it));
        if !is_top && !tree.under(folder).any(Entry::is_c) {
            continue;
        }
        let mut warn = |cause: &str| {
            let why = format!("its flags are not known, because `make -n` failed: {cause}");
            if is_top {
                report.warn(&folder.join(name), why);
            }
        };
        let transcript = match rehearse(&rehearsal, folder) {
            Ok(transcript) => transcript,
            Err(cause) => {
                warn(&cause.to_string());
                continue;
            }
        };
        // Otherwise it has said all that matters: it fails wherever a library is yet to be built.
        if let (Some(cause), []) = (&transcript.failure, &transcript.calls[..]) {
            warn(&rehearsal.in_original(cause));
        }
        for call in &transcript.calls {
            let words = call.words(&rehearsal).into_iter();
            let words = Vec::from_iter(words.map(|word| rehearsal.in_original(&word)));
            let folder = PathBuf::from(rehearsal.in_original(&call.folder.to_string_lossy()));
            let sources = listed.add_command(&words, &folder, tree);
            if call.misses_launcher() {
                let compiler = |source| (source, words[0].clone());
                listed.unlaunched.extend(sources.into_iter().map(compiler));
            }
        }
    }
    Ok(listed)
}

fn rehearse(rehearsal: &Rehearsal, folder: &Path) -> io::Result<Transcript> {
    let mut attempts = 1..MOST_ATTEMPTS;
    loop {
        let transcript = Transcript::read(&dry_run(rehearsal, &rehearsal.root.join(folder))?);
        let fetched = transcript.missing.iter().filter(|it| rehearsal.fetch(it));
        if fetched.count() == 0 || attempts.next().is_none() {
            return Ok(transcript);
        }
    }
}

/// All that `make -n` prints.
fn dry_run(rehearsal: &Rehearsal, folder: &Path) -> io::Result<String> {
    let printed = tempfile::NamedTempFile::new()?;
    let file = File::options().append(true).open(&printed)?;
    let mut command = rehearsal.command("make", folder);
    command.args(["--dry-run", "--keep-going", "--print-directory"]);
    command.stdin(Stdio::null()).stderr(file.try_clone()?);
    let mut make = command.stdout(file).spawn()?;
    let start = Instant::now();
    while make.try_wait()?.is_none() {
        if start.elapsed() > PATIENCE {
            make.kill()?;
            make.wait()?;
            return Err(ErrorKind::TimedOut.into());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(String::from_utf8_lossy(&fs::read(printed)?).into_owned())
}
