//! C++ programs that call OpenCV, built by `cargo freia c++` and by the plain compiler.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::compare::by_function;
use crate::grammar::Grammar;
use crate::setting;
use crate::support::{Folder, Run, repository};

const GRAMMAR: [&str; 4] = [
    include_str!("opencv/functions.grammar"),
    include_str!("opencv/statements.grammar"),
    include_str!("opencv/calls.grammar"),
    include_str!("opencv/operands.grammar"),
];

/// A file with one function for each seed. A function depends on its seed alone.
fn source(seeds: Range<u64>) -> String {
    let grammar = Grammar::parse(&GRAMMAR.concat());
    let cases = seeds.map(|seed| {
        let text = grammar.generate("case", seed, 1 + seed as usize % 8);
        format!("\nnamespace case_{seed} {{\n{text}\nCase registered({seed}, run);\n}}\n")
    });
    format!("#include \"driver.hpp\"\n{}", String::from_iter(cases))
}

fn beside_the_grammar(name: &str) -> PathBuf {
    repository("cargo-freia/tests/generated/opencv").join(name)
}

pub struct Sweep {
    folder: Folder,
    prefix: PathBuf,
    functions: usize,
    /// In the usual rounds: the calls as written, and those that OpenCV still made.
    calls: [u64; 2],
    faults: Vec<String>,
}

impl Sweep {
    /// `compiler` builds the driver.
    pub fn new(compiler: &str) -> Sweep {
        let sweep = Sweep {
            folder: Folder::new(),
            prefix: setting("OPENCV", "/usr").into(),
            functions: 0,
            calls: [0; 2],
            faults: vec![],
        };
        let mut command = sweep.folder.command(compiler);
        command.args(sweep.includes()).args(["-Og", "-c"]);
        Run::of(command.arg(beside_the_grammar("driver.cpp"))).succeeded();
        sweep
    }

    fn includes(&self) -> Vec<String> {
        let folders = ["include/opencv4", "include/opencv5"].map(|it| self.prefix.join(it));
        let folders = folders.into_iter().chain([beside_the_grammar("")]);
        let flags = folders.map(|it| format!("-I{}", it.display()));
        flags.chain(["-std=c++17".to_owned()]).collect()
    }

    fn link(&self, compiler: &str, object: &str, program: &str) {
        let libraries = self.prefix.join("lib").display().to_string();
        let mut command = self.folder.command(compiler);
        command.args([object, "driver.o", "-o", program, "-L", &libraries]);
        command.arg(format!("-Wl,-rpath,{libraries}"));
        command.args(setting("FLAGS", "").split_whitespace());
        Run::of(command.args(["-lopencv_imgproc", "-lopencv_core"])).succeeded();
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.folder.command("env");
        // Blocks from glibc's cache would not be filled as the driver asks.
        command.arg("GLIBC_TUNABLES=glibc.malloc.tcache_count=0");
        command.args(setting("RUNNER", "").split_whitespace());
        command.arg(self.folder.path(program));
        command
    }

    /// Compares one program, which has a function for each seed.
    pub fn add(&mut self, seeds: Range<u64>, compiler: &str) {
        let faults = self.compare(seeds.clone(), compiler);
        println!("seeds {seeds:?}, {compiler}: {} faults", faults.len());
        for (seeds, what) in faults {
            let name = format!("generated-{}-{}.cpp", seeds.start, seeds.end);
            let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
            fs::write(&kept, source(seeds)).unwrap();
            let fault = format!("{}, by {compiler}: {what}", kept.display());
            println!("{fault}");
            self.faults.push(fault);
        }
    }

    fn compare(&mut self, seeds: Range<u64>, compiler: &str) -> Vec<(Range<u64>, String)> {
        self.folder.write("cases.cpp", source(seeds.clone()));
        let mut command = self.folder.freia(&["c++"]);
        command.env("FREIA_CXX", beside_the_grammar("compiler.sh"));
        command.env("REAL_COMPILER", compiler);
        command.env("HELPER_FLAGS", setting("HELPER_FLAGS", "-O1"));
        command.args(self.includes());
        command.args(setting("FLAGS", "").split_whitespace());
        let build = Run::of(command.args(["-w", "cases.cpp", "-c", "-o", "cases.o"]));
        if !build.status.success() || build.stderr.contains("freia: warning") {
            return vec![(seeds, build.stderr)];
        }
        self.link(compiler, "plain.o", "plain");
        self.link(compiler, "cases.o", "fused");
        let [wanted, got] = ["plain", "fused"].map(|it| Run::of(&mut self.command(it)).succeeded());
        let mut faults = Vec::new();
        for ((seed, wanted), (_, got)) in by_function(&wanted).zip(by_function(&got)) {
            if wanted.contains("\ncrashes") {
                println!("seed {seed} crashes as written");
                continue;
            }
            self.functions += 1;
            faults.extend(first_difference(wanted, got).map(|what| (seed..seed + 1, what)));
        }
        assert_eq!(by_function(&got).count(), seeds.count());
        for (at, mode) in ["library", "usual"].into_iter().enumerate() {
            let run = Run::with_stats(self.command("fused").arg(mode));
            self.calls[at] += run.stat("library_ops");
        }
        faults
    }

    /// Fails on any difference, and if too little was fused for their absence to mean much.
    pub fn conclude(self) {
        let (functions, [written, left]) = (self.functions, self.calls);
        println!("{functions} functions: {left} of {written} calls still ran in OpenCV");
        assert!(self.faults.is_empty(), "{} faults", self.faults.len());
        assert!(2 * left < written, "too little is fused");
    }
}

/// The first line that differs, and the round that it is in.
fn first_difference(wanted: &str, got: &str) -> Option<String> {
    let mut round = "";
    let mut lines = wanted.lines().chain([""]).zip(got.lines().chain([""]));
    let (wanted, got) = lines.find(|&(wanted, got)| {
        if wanted.starts_with("call on") {
            round = wanted;
        }
        wanted != got
    })?;
    Some(format!(
        "the {round} should print\n{wanted}\nbut prints\n{got}"
    ))
}
