//! Whole Rust programs: generated functions, and a driver that calls each on many arguments.

use std::ops::Range;

use crate::grammar::Grammar;
use crate::support::Run;
use crate::support::package::Package;

const GRAMMAR: [&str; 2] = [
    include_str!("rust/statements.grammar"),
    include_str!("rust/values.grammar"),
];

/// A module for each seed, which depends on that seed alone.
fn cases(seeds: Range<u64>) -> String {
    let grammar = Grammar::parse(&GRAMMAR.concat());
    let (mut modules, mut calls) = (String::new(), String::new());
    for seed in seeds {
        let text = grammar.generate("case", seed, 4 + seed as usize % 9);
        modules += &format!("mod case_{seed} {{\nuse crate::*;\n{text}\n}}\n");
        calls += &format!("crate::check({seed}, case_{seed}::run, |pixel| pixel as _);\n");
    }
    format!("{modules}pub fn check_all() {{\n{calls}}}\n")
}

/// Gives the number of operations that ran in the library: as written, and on the last target.
pub fn compare(seeds: Range<u64>, targets: &[&str]) -> [u64; 2] {
    let (package, cases) = (Package::without_c("generated"), cases(seeds));
    package
        .folder
        .write("src/main.rs", include_str!("rust/driver.rs"));
    package.folder.write("src/cases.rs", &cases);
    let kept = concat!(env!("CARGO_TARGET_TMPDIR"), "/generated-cases.rs");
    std::fs::write(kept, cases).unwrap();
    let run = |target: &str| {
        let mut command = package.cargo(&["run", "--quiet"]);
        Run::with_stats(command.env("FREIA_TARGET", target)).succeeded()
    };
    let written = run("none");
    assert_eq!(written.stat("helper_runs"), 0);
    let mut counts = [written.stat("library_ops"); 2];
    for target in targets {
        let fused = run(target).never_said("not accelerated");
        let trials = written
            .stdout
            .split("seed ")
            .zip(fused.stdout.split("seed "));
        let differing = Vec::from_iter(trials.filter(|(expected, got)| expected != got));
        let shown = &differing[..differing.len().min(10)];
        assert!(
            shown.is_empty(),
            "none and {target} differ on {kept}: {shown:#?}"
        );
        assert_eq!(fused.stdout, written.stdout);
        assert!(
            fused.stat("helper_runs") > 0,
            "nothing was fused on {target}"
        );
        counts[1] = fused.stat("library_ops");
    }
    counts
}
