//! `cargo freia compare`: are the results the same, and how much faster do they come?

mod mismatch;
mod recorder;
mod reference;
mod report;
mod request;
mod subject;
mod text;

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::process::{self, say};
use mismatch::{Detail, Mismatch};
use recorder::{Outlet, Recorder, Recording};
use reference::Reference;
use report::Row;
use request::Request;
use subject::{Executable, Subject};

pub const HELP: &str = include_str!("help.txt");

/// The exit status when results differ.
const DIFFERENT: u8 = 1;

struct Comparison {
    recorder: Recorder,
    as_written: Executable,
    reference: Reference,
    has_hurried: bool,
    runs: u32,
    out_dir: PathBuf,
}

pub fn run(words: Vec<OsString>) -> Result<ExitCode> {
    let request = Request::parse(words)?;
    let subject = Subject::new(request.build_words)?;
    let recorder = Recorder::new(request.arguments)?;
    let build = |target| subject.build(target, &recorder.new_folder()?.keep());
    let as_written = build(Some("none".parse()?))?;
    let first = recorder.record(&as_written, None)?;
    check_usable(&first)?;
    let programs = match request.targets.as_slice() {
        [] => vec![build(None)?],
        targets => Result::from_iter(targets.iter().map(|&target| build(Some(target))))?,
    };

    let mut comparison = Comparison {
        recorder,
        as_written,
        reference: Reference::new(first, request.ignored),
        has_hurried: false,
        runs: request.runs,
        out_dir: request.out_dir.unwrap_or(subject.default_out_dir()),
    };
    let mut rows = vec![comparison.run_as_written()?];
    for program in &programs {
        rows.push(comparison.run_accelerated(program)?);
    }
    for note in comparison.reference.notes()? {
        say(format_args!("note: {note}"));
    }
    process::print(&match request.json {
        true => report::json(&rows),
        false => report::text(&rows),
    })?;
    let differs = rows.iter().any(|row| !row.mismatches.is_empty());
    Ok(ExitCode::from(if differs { DIFFERENT } else { 0 }))
}

/// A program that stops for want of frames stops alike on every target, which proves nothing.
fn check_usable(run: &Recording) -> Result<()> {
    run.remarks.iter().for_each(say);
    let is_empty = |(_, file): &(Outlet, PathBuf)| fs::metadata(file).is_ok_and(|it| it.len() == 0);
    if run.status.success() {
        if run.outputs.iter().all(is_empty) {
            say("warning: the program prints and writes nothing, so only its status is compared");
        }
    } else if run.status.code().is_some() && run.stat("library_ops") > 0 && run.remarks.is_empty() {
        say(format_args!(
            "warning: as written, the program ends with {}",
            run.status
        ));
    } else {
        let streams = [Outlet::Stdout, Outlet::Stderr];
        for file in streams.iter().filter_map(|it| run.file_of(it)) {
            let text = String::from_utf8_lossy(&fs::read(file)?).into_owned();
            let lines = Vec::from_iter(text.lines());
            lines[lines.len().saturating_sub(10)..].iter().for_each(say);
        }
        bail!("the program fails as written ({})", run.status);
    }
    Ok(())
}

impl Comparison {
    fn run_as_written(&mut self) -> Result<Row> {
        say(format_args!("{:>12} as written", "Running"));
        let mut row = Row::new(self.as_written.target, &self.reference.run);
        for _ in 1..self.runs {
            let run = self.recorder.record(&self.as_written, None)?;
            self.reference.learn(&run)?;
            if let Some(mismatch) = self.reference.mismatches(&run)?.first() {
                bail!(
                    "the program as written gives other results each time, as when it reads pixels \
                     that it never set:\n  {}",
                    mismatch.describe("the next time")
                );
            }
            row.time = row.time.min(run.time);
        }
        Ok(row)
    }

    /// Every run is checked, since threads may go wrong only now and then.
    fn run_accelerated(&mut self, program: &Executable) -> Result<Row> {
        let target = program.target;
        say(format_args!("{:>12} on {target}", "Running"));
        let mut run = self.recorder.record(program, None)?;
        let is_new = |remark: &&String| !self.reference.run.remarks.contains(remark);
        run.remarks.iter().filter(is_new).for_each(say);
        let mut row = Row::new(target, &run);
        row.mismatches = self.mismatches(&run)?;
        for _ in 1..self.runs {
            if row.is_simulated() || !row.mismatches.is_empty() {
                break;
            }
            run = self.recorder.record(program, None)?;
            row.time = row.time.min(run.time);
            row.mismatches = self.mismatches(&run)?;
        }
        if !row.mismatches.is_empty() {
            let name = target.to_string();
            let runs = [("as-written", &self.reference.run), (&name, &run)];
            let saved = mismatch::save(&row.mismatches, runs, &self.out_dir);
            row.saved = saved
                .map_err(|it| say(format_args!("warning: {it:#}")))
                .ok();
        } else if row.helper_runs == 0 {
            say(format_args!(
                "warning: no fused code ran on {target}; `cargo freia explain` says why"
            ));
        }
        Ok(row)
    }

    /// A printed time can be the same in a few runs by chance, but not once the clocks race.
    fn mismatches(&mut self, run: &Recording) -> Result<Vec<Mismatch>> {
        let found = self.reference.mismatches(run)?;
        let is_text = |it: &Mismatch| matches!(it, Mismatch::Output(_, Detail::Line(..)));
        if self.has_hurried || !found.iter().any(is_text) {
            return Ok(found);
        }
        self.has_hurried = true;
        let limit = self.reference.run.time * 4 + Duration::from_secs(10);
        let hurried = self.recorder.record(&self.as_written, Some(limit))?;
        // If more than its text has changed, the clock steers the program, and teaches nothing.
        if self.reference.mismatches(&hurried)?.iter().all(is_text) {
            self.reference.learn(&hurried)?;
        }
        self.reference.mismatches(run)
    }
}
