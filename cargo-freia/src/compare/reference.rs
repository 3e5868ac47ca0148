//! The program as written, which every target is held to.
//!
//! Nothing is left out of a comparison unless the user says so: a number that changes from run to
//! run may be the very result. Times do not change, because the clocks are stepped.

use std::fs;
use std::time::Duration;

use anyhow::{Result, bail};
use freia_build::internal::TargetName;
use freia_graph::words::counted;

use super::child::Termination;
use super::journal::OutputSink;
use super::mismatch::{self, Detail, Mismatch};
use super::recorder::{Clocks, Recording, RunRecorder};
use super::request::Request;
use super::subject::Executable;
use crate::process::say;

/// The shortest time limit of a run. It leaves a device's driver time to compile.
const LEAST_LIMIT: Duration = Duration::from_secs(60);

/// How many times slower than as written a target may be, and a simulated one.
const SLOWEST: u32 = 20;
const SLOWEST_SIMULATED: u32 = 2000;

/// How many of its last lines a program that fails is quoted with.
const QUOTED_LINES: usize = 10;

pub struct Reference {
    /// Its time is that of the fastest run.
    pub run: Recording,
    pub clocks: Clocks,
}

impl Reference {
    /// Runs the program as written, and makes sure that its results repeat.
    pub fn establish(
        recorder: &mut RunRecorder,
        program: &Executable,
        request: &Request,
    ) -> Result<Self> {
        let clocks = Clocks::Real;
        let run = recorder.record(program, clocks, request.timeout.unwrap_or(Duration::MAX))?;
        check_usable(&run, request)?;
        for path in &run.uncompared {
            say(format_args!(
                "warning: what goes to {} is not compared, since that is a pipe or a device; have \
                 the program write to a file",
                path.display()
            ));
        }
        let real = Self { run, clocks };
        let stepped = real.with_stepped_clocks(recorder, program, request)?;
        let all_work = real.work();
        let mut candidates = Vec::from_iter(stepped.into_iter().chain([real]));
        // Prefer clocks under which the program does all its work. A loop that runs for a set time
        // does less under stepped clocks, but is repeatable only under them.
        candidates.sort_by_key(|it| it.work() < all_work);
        let mut unrepeatable = None;
        for mut reference in candidates {
            match reference.repeat(recorder, program, request)? {
                None if reference.clocks == Clocks::Stepped && reference.work() < all_work => {
                    say(format_args!(
                        "warning: the program repeats only on stepped clocks, where it does {} of \
                         its {all_work} operations",
                        reference.work()
                    ));
                    return Ok(reference);
                }
                None => return Ok(reference),
                Some(mismatch) => unrepeatable = unrepeatable.or(Some(mismatch)),
            }
        }
        let mismatch = unrepeatable.expect("the real clocks were tried");
        let advice = match mismatch {
            Mismatch::Output(_, Detail::Lines(_)) => {
                "if this is no result, leave it out with `--ignore REGEX`"
            }
            _ => "does it read pixels that it never set, or use random numbers?",
        };
        bail!(
            "the program as written gives other results each time:\n  {}\nhelp: {advice}",
            mismatch.describe("the next time")
        )
    }

    /// `None` if the program needs none, or if they make it fail or do nothing.
    fn with_stepped_clocks(
        &self,
        recorder: &mut RunRecorder,
        program: &Executable,
        request: &Request,
    ) -> Result<Option<Self>> {
        if !self.run.reads_clock {
            return Ok(None);
        }
        let clocks = Clocks::Stepped;
        let run = recorder.record(program, clocks, self.limit(program.target, request))?;
        let is_sound = run.ending == self.run.ending
            && run.remarks.len() == self.run.remarks.len()
            && run.stat("library_ops") >= self.work().min(1);
        if !is_sound {
            say("note: the clocks steer the program, so it keeps the real ones");
        }
        Ok(is_sound.then_some(Self { run, clocks }))
    }

    fn work(&self) -> u64 {
        self.run.stat("library_ops")
    }

    /// The first thing in which a further run differs.
    fn repeat(
        &mut self,
        recorder: &mut RunRecorder,
        program: &Executable,
        request: &Request,
    ) -> Result<Option<Mismatch>> {
        for _ in 1..request.runs.max(2) {
            let run = recorder.record(program, self.clocks, self.limit(program.target, request))?;
            let mismatches = mismatch::find([&self.run, &run], &request.ignored)?;
            if let Some(mismatch) = mismatches.into_iter().next() {
                return Ok(Some(mismatch));
            }
            self.run.time = self.run.time.min(run.time);
        }
        Ok(None)
    }

    /// The time after which a run on `target` is assumed to hang.
    pub fn limit(&self, target: TargetName, request: &Request) -> Duration {
        let factor = if target.is_simulated() {
            SLOWEST_SIMULATED
        } else {
            SLOWEST
        };
        let default = LEAST_LIMIT + self.run.time * factor;
        request.timeout.unwrap_or(default)
    }

    /// What there is to compare, as in `2 files and 14 printed bytes`, unless that is nothing.
    pub fn extent(&self) -> Result<Option<String>> {
        let (mut files, mut printed) = (self.run.removed.len(), 0);
        for (sink, file) in &self.run.outputs {
            match sink {
                OutputSink::File(..) => files += 1,
                _ => printed += fs::metadata(file)?.len() as usize,
            }
        }
        let extent = [counted(files, "file"), counted(printed, "printed byte")];
        Ok((files + printed > 0).then(|| extent.join(" and ")))
    }
}

/// A program that cannot get at its frames fails alike on every target, which proves nothing.
fn check_usable(run: &Recording, request: &Request) -> Result<()> {
    let complaint = run
        .remarks
        .iter()
        .find(|it| !request.ignored.covers_part_of(it));
    let has_worked = |code| code == 0 || run.stat("library_ops") > 0;
    match (run.ending, complaint) {
        (Termination::Status(status), None) if status.code().is_some_and(has_worked) => {
            if !status.success() {
                say(format_args!(
                    "warning: as written, the program {}",
                    run.ending
                ));
            }
            Ok(())
        }
        (Termination::Status(status), Some(complaint)) if status.success() => bail!(
            "the program as written meets an error, so some of its frames are not compared:\n  \
             {complaint}\nhelp: if that is meant, pass it over with `--ignore REGEX`"
        ),
        _ => {
            for file in [OutputSink::Stdout, OutputSink::Stderr]
                .iter()
                .filter_map(|it| run.file_of(it))
            {
                let text = fs::read(file)?;
                let lines = Vec::from_iter(text.split_inclusive(|&byte| byte == b'\n'));
                let last = &lines[lines.len().saturating_sub(QUOTED_LINES)..];
                last.iter().for_each(|line| say(super::text::show(line, 0)));
            }
            complaint.iter().for_each(say);
            bail!("the program fails as written: it {}", run.ending)
        }
    }
}
