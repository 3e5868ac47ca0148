//! Corners that random programs seldom reach. Each file must print the same on every target.

mod support;

use support::{Program, TARGETS, repository};

fn prints_the_same(name: &str, flags: &[&str]) {
    let file = [repository("cargo-freia").join(format!("tests/c/exactness/{name}.c"))];
    let run = |target| {
        Program::from_files(&file, target, flags)
            .run(&[])
            .succeeded()
    };
    let expected = run("none").stdout;
    for target in TARGETS {
        let run = run(target);
        for (got, wanted) in run.stdout.lines().zip(expected.lines()) {
            assert_eq!(got, wanted, "on {target}");
        }
        assert_eq!(run.stdout, expected, "on {target}");
        assert!(run.stat("helper_runs") > 0, "{target} fused nothing");
    }
}

#[test]
fn habits_of_old_c_keep_their_meaning() {
    prints_the_same("legacy", &["-O1", "-std=gnu89", "-w", "-lm"]);
}

#[test]
fn stores_keep_their_order() {
    prints_the_same("stores", &["-O2"]);
}

#[test]
fn corners_of_the_language_keep_their_meaning() {
    prints_the_same("language", &["-O1", "-fopenmp"]);
}
