//! The eight workloads, unedited, through `cargo freia cc`.

#[path = "generated/grammar.rs"]
mod grammar;
mod kalray;
mod opencl;
mod simulated;
mod support;

use std::fs;

use support::{Program, Run, repository, workload_file};

/// Runs a workload at each size of `expected.tsv`, and checks the results.
fn results_of(name: &str, target: &str) -> Vec<Run> {
    let files = [&format!("{name}.c"), "harness.c"].map(workload_file);
    checked_runs(&Program::from_files(&files, target, &["-O2"]), name, target)
}

fn checked_runs(program: &Program, name: &str, target: &str) -> Vec<Run> {
    let photo = workload_file("camera.pgm").display().to_string();
    let table = fs::read_to_string(workload_file("expected.tsv")).unwrap();
    let rows = table.lines().map(|row| Vec::from_iter(row.split('\t')));
    let runs = Vec::from_iter(rows.filter(|row| row[0] == name).map(|row| {
        let run = program.run(&[&photo, row[1], row[2], "1"]).succeeded();
        let results = Vec::from_iter(run.stdout.split(' ').take(3));
        assert_eq!(
            results,
            row[3..],
            "{name} on {target} at {}x{}",
            row[1],
            row[2]
        );
        simulated::estimates::check_workload(name, target, [row[1], row[2]], &run);
        run
    }));
    assert_eq!(runs.len(), 3);
    runs
}

fn is_wholly_on_the_device(name: &str, target: &str) {
    for run in results_of(name, target) {
        assert_eq!(run.stat("library_ops"), 0);
        assert_eq!(run.stat("guard_failures"), 0);
        assert!(run.stat("device_passes") > 0);
    }
}

fn is_clean_at_every_small_size(name: &str) {
    let driver = repository("cargo-freia").join("tests/c/every_size.c");
    let files = [workload_file(&format!("{name}.c")), driver];
    let include = format!("-I{}", workload_file("").display());
    let run = |target, flags: &[&str]| {
        Program::from_files(&files, target, flags)
            .run(&[])
            .succeeded()
    };
    let fused = run("cpu", &[&include, "-fsanitize=address"]);
    assert!(
        fused.stdout == run("none", &[&include]).stdout,
        "{name} differs"
    );
    assert_eq!(fused.stat("helper_runs"), 130 * 9);
    assert_eq!(fused.stat("library_ops"), 0);
}

macro_rules! workloads {
    ($($name:ident)*) => {$(
        mod $name {
            #[test]
            fn is_right_as_written() {
                for run in super::results_of(stringify!($name), "none") {
                    assert_eq!(run.stat("helper_runs"), 0);
                }
            }

            #[test]
            fn is_right_on_aipo() {
                for run in super::results_of(stringify!($name), "aipo") {
                    assert_eq!(run.stat("guard_failures"), 0);
                    assert!(run.stat("helper_runs") > 0);
                }
            }

            #[test]
            fn is_right_and_wholly_on_the_device_on_spoc() {
                super::is_wholly_on_the_device(stringify!($name), "spoc");
            }

            #[test]
            fn is_right_and_wholly_on_the_device_on_terapix() {
                super::is_wholly_on_the_device(stringify!($name), "terapix");
            }

            #[test]
            fn is_clean_under_address_sanitizer() {
                super::is_clean_at_every_small_size(stringify!($name));
            }

            #[test]
            fn is_right_and_wholly_fused_on_cpu() {
                for run in super::results_of(stringify!($name), "cpu") {
                    assert_eq!(run.stat("library_ops"), 0);
                    assert_eq!(run.stat("guard_failures"), 0);
                    assert!(run.stat("helper_runs") > 0);
                }
            }
        }
    )*};
}

workloads!(gradient plate motion toggle deblock watch spots zones);
