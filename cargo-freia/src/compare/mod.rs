//! `cargo freia compare`: are the results the same, and how much faster do they come?

mod child;
mod frames;
mod input;
mod journal;
mod mismatch;
mod recorder;
mod reference;
mod report;
mod request;
mod signals;
mod subject;
mod text;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::process::{self, say};
use recorder::RunRecorder;
use reference::Reference;
use report::TargetResult;
use request::Request;
use subject::{Executable, ProgramSource};

pub const HELP: &str = include_str!("help.txt");

/// The exit status when results differ.
const DIFFERENT: u8 = 1;

pub fn run(words: Vec<OsString>) -> Result<ExitCode> {
    let request = Request::parse(words)?;
    let subject = ProgramSource::new(&request.build_words)?;
    let rows = signals::deferring(|| compare(&subject, &request))?;
    process::print(&match request.json {
        true => report::json(&rows),
        false => report::text(&rows),
    })?;
    let differs = rows.iter().any(TargetResult::differs);
    Ok(ExitCode::from(if differs { DIFFERENT } else { 0 }))
}

/// A row for the program as written, and one for each target.
fn compare(subject: &ProgramSource, request: &Request) -> Result<Vec<TargetResult>> {
    let mut recorder = RunRecorder::new(request.arguments.clone())?;
    let as_written = subject.build(Some("none".parse()?), &recorder)?;
    say(format_args!("{:>12} as written", "Running"));
    let reference = Reference::establish(&mut recorder, &as_written, request)?;
    let out_dir = request.out_dir.clone().unwrap_or(subject.default_out_dir());

    let mut rows = vec![TargetResult::new(as_written.target, &reference.run)];
    let named = request.targets.iter().copied().map(Some);
    for target in named.chain(request.targets.is_empty().then_some(None)) {
        let program = subject.build(target, &recorder)?;
        if !program.target.accelerates() {
            bail!(request::nothing_to_compare());
        }
        say(format_args!("{:>12} on {}", "Running", program.target));
        rows.push(check(
            &mut recorder,
            &program,
            &reference,
            request,
            &out_dir,
        )?);
    }
    match reference.extent()? {
        Some(extent) => say(format_args!("{:>12} {extent}", "Compared")),
        None if rows.iter().any(TargetResult::differs) => {}
        None => bail!("the program prints and writes nothing, so there are no results to compare"),
    }
    Ok(rows)
}

/// Every run is checked, since threads may go wrong only now and then.
fn check(
    recorder: &mut RunRecorder,
    program: &Executable,
    reference: &Reference,
    request: &Request,
    out_dir: &Path,
) -> Result<TargetResult> {
    let target = program.target;
    let mut record =
        || recorder.record(program, reference.clocks, reference.limit(target, request));
    let mut run = record()?;
    let is_new = |remark: &&String| !reference.run.remarks.contains(remark);
    run.remarks.iter().filter(is_new).for_each(say);
    let mut row = TargetResult::new(target, &run);
    for number in 1.. {
        row.mismatches = mismatch::find([&reference.run, &run], &request.ignored)?;
        if row.differs() || target.is_simulated() || number == request.runs {
            break;
        }
        run = record()?;
        row.time = row.time.min(run.time);
    }
    if row.differs() {
        let name = target.to_string();
        let runs = [("as-written", &reference.run), (&name, &run)];
        match mismatch::save(&row.mismatches, runs, out_dir) {
            Ok(folder) => row.saved = folder,
            Err(cause) => say(format_args!("warning: {cause:#}")),
        }
    } else if row.helper_runs == 0 {
        say(format_args!(
            "warning: no fused code ran on {target}; `cargo freia explain` says why"
        ));
    }
    Ok(row)
}
