//! Builds and runs programs on each target, and holds what they do against `none`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::support::{Folder, Run};
use crate::{c_program, setting};

/// The sums of a target's `FREIA_STATS`.
#[derive(Default)]
struct Counts {
    helper_runs: u64,
    guard_failures: u64,
    library_ops: u64,
    library_ops_as_written: u64,
}

pub struct Comparison<'a> {
    targets: BTreeMap<&'a str, Counts>,
    flags: Option<&'a str>,
    functions: usize,
    faults: Vec<String>,
}

impl<'a> Comparison<'a> {
    pub fn new(targets: impl Iterator<Item = &'a str>, flags: Option<&'a str>) -> Self {
        Comparison {
            targets: targets.map(|target| (target, Counts::default())).collect(),
            flags,
            functions: 0,
            faults: vec![],
        }
    }

    /// Compares one program, which has a function for each seed, on the targets that are due.
    pub fn add(&mut self, seeds: Range<u64>, is_due: impl Fn(&str) -> bool) {
        let folder = Folder::new();
        c_program::write(&folder.path(""), seeds.clone());
        let commands = c_program::commands(seeds.start, self.flags);
        let expected = build_and_run(&folder, "none", &commands).and_then(|run| {
            let complaint = format!("{}\n{}", run.status, run.stderr);
            run.status.success().then_some(run).ok_or(complaint)
        });
        let expected = expected.unwrap_or_else(|complaint| {
            panic!(
                "{} fails as written by {commands:?}: {complaint}",
                keep(seeds.clone()).display()
            )
        });
        let mut faults = Vec::new();
        for (&target, counts) in self.targets.iter_mut().filter(|(it, _)| is_due(it)) {
            let mut fault = |seeds: Range<u64>, what: String| {
                let source = keep(seeds.clone());
                faults.push(format!(
                    "{target}, seeds {seeds:?}, in {}, by {commands:?}: {what}",
                    source.display()
                ));
            };
            let run = match build_and_run(&folder, target, &commands) {
                Ok(run) => run,
                Err(complaint) => {
                    fault(seeds.clone(), complaint);
                    continue;
                }
            };
            for ((seed, wanted), (_, got)) in by_function(&expected).zip(by_function(&run)) {
                if let Some(what) = first_difference(wanted, got) {
                    fault(seed..seed + 1, format!("case_{seed} {what}"));
                }
            }
            if run.status != expected.status || by_function(&run).count() != seeds.clone().count() {
                fault(seeds.clone(), format!("{}\n{}", run.status, run.stderr));
                continue;
            }
            counts.helper_runs += run.stat("helper_runs");
            counts.guard_failures += run.stat("guard_failures");
            counts.library_ops += run.stat("library_ops");
            counts.library_ops_as_written += expected.stat("library_ops");
        }
        assert_eq!(by_function(&expected).count(), seeds.clone().count());
        self.functions += seeds.clone().count();
        println!("seeds {seeds:?}: {} faults", faults.len());
        faults.iter().for_each(|fault| println!("{fault}"));
        self.faults.append(&mut faults);
    }

    /// Fails on any difference, and if too little was fused for their absence to mean much.
    pub fn conclude(self) {
        for (target, counts) in &self.targets {
            println!(
                "{target}: {} functions, {} helper runs, {} guard failures, {} library operations for {} as written",
                self.functions,
                counts.helper_runs,
                counts.guard_failures,
                counts.library_ops,
                counts.library_ops_as_written,
            );
        }
        assert!(self.faults.is_empty(), "{}", self.faults.join("\n"));
        for (target, counts) in &self.targets {
            assert!(
                counts.helper_runs > counts.guard_failures,
                "{target} fuses too little"
            );
            assert!(counts.guard_failures > 0, "{target} never falls back");
        }
    }
}

fn build_and_run(folder: &Folder, target: &str, commands: &[String]) -> Result<Run, String> {
    let (target, settings) = target.split_once(':').unwrap_or((target, ""));
    for line in commands {
        let mut words = line.split_whitespace();
        let mut command = match words.next().unwrap() {
            "cc" => folder.freia(&["cc", "--target", target]),
            other => folder.command(other),
        };
        let build = Run::of(command.args(words).env("FREIA_SETTINGS", settings));
        // Rust may have no library for the machine of a sweep.
        let is_fault = |line: &str| line.contains("freia: warning") && !line.contains("PNG");
        if !build.status.success() || build.stderr.lines().any(is_fault) {
            return Err(build.stderr);
        }
    }
    let mut command = folder.command("env");
    command.args(setting("RUNNER", "").split_whitespace());
    Ok(Run::with_stats(command.arg(folder.path("program"))))
}

/// Each function's seed, and what was printed while it was called.
pub fn by_function(run: &Run) -> impl Iterator<Item = (u64, &str)> {
    run.stdout.split("function ").filter_map(|text| {
        let (seed, output) = text.split_once('\n')?;
        Some((seed.parse().ok()?, output))
    })
}

fn first_difference(wanted: &str, got: &str) -> Option<String> {
    let mut calls = wanted.split("call ").zip(got.split("call ").chain([""]));
    let (wanted, got) = calls.find(|(wanted, got)| wanted != got)?;
    Some(format!("should print\ncall {wanted}but prints\ncall {got}"))
}

/// Writes a program where it outlives the test.
fn keep(seeds: Range<u64>) -> PathBuf {
    let name = format!("generated-{}-{}", seeds.start, seeds.end);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    c_program::write(&folder, seeds);
    folder
}
