//! The eight pipelines of `bench/opencv`. With `OPENCL_WORKLOADS` set, all run on `opencl` and not on `cpu`.

use std::env;

use crate::support::{Folder, Run, repository};
use crate::{build_both, compile_driver};

/// The last is shared between two threads.
const SIZES: [[&str; 2]; 7] = [
    ["1", "1"],
    ["2", "1"],
    ["1", "9"],
    ["5", "4"],
    ["64", "33"],
    ["131", "70"],
    ["752", "480"],
];

/// The harness runs five frames.
const FRAMES: u64 = 5;

/// `settings` are other values for the workload's own, as the environment gives them.
fn check(name: &str, target: &str, settings: &[&str]) {
    let target = env::var_os("OPENCL_WORKLOADS").map_or(target, |_| "opencl");
    let (folder, file) = (Folder::new(), |name: &str| {
        repository("bench/opencv").join(name)
    });
    compile_driver(&folder, file("harness.cpp"));
    build_both(
        &folder,
        "g++",
        &[file(&format!("{name}.cpp"))],
        &[&format!("--target={target}")],
    );
    for setting in [&[""], settings].concat() {
        for size in SIZES {
            let [plain, fused] = ["plain", "fused"].map(|program| {
                let mut command = folder.command(folder.path(program));
                command.envs(setting.split(' ').filter_map(|it| it.split_once('=')));
                Run::with_stats(command.arg(file("coffee.ppm")).args(size).args(["0", "2"]))
                    .succeeded()
            });
            let case = format!("{name} {size:?} {setting}: {}", fused.stats);
            assert_eq!(fused.stdout, plain.stdout, "{case}");
            assert!(fused.stat("helper_runs") >= FRAMES, "{case}");
            assert_eq!(fused.stat("guard_failures"), 0, "{case}");
            // OpenCV is asked for Otsu's level where two are as good, as in a small image.
            assert!(
                fused.stat("library_ops") == 0 || name == "label" && size != SIZES[6],
                "{case}"
            );
            assert!(!fused.stderr.contains("freia:"), "{case}: {}", fused.stderr);
            assert!(
                target != "opencl" || fused.stat("device_passes") > 0,
                "{case}"
            );
        }
    }
}

#[test]
fn flaws() {
    check(
        "flaws",
        "cpu",
        &["tolerance=5 smallest=0", "tolerance=-1 smallest=9"],
    );
}

#[test]
fn focus() {
    check("focus", "cpu", &[]);
}

#[test]
fn intruder() {
    check(
        "intruder",
        "cpu",
        &["blur=1 sensitivity=255", "blur=31 sensitivity=2"],
    );
}

#[test]
fn label() {
    check("label", "cpu", &[]);
}

#[test]
fn lamps() {
    check("lamps", "cpu", &["blue=1"]);
}

#[test]
fn lanes() {
    check("lanes", "cpu", &[]);
}

#[test]
fn marker() {
    check(
        "marker",
        "cpu",
        &["spread=40 saturation=30 value=300", "debug=1 saturation=90"],
    );
}

#[test]
fn page() {
    check("page", "cpu", &["block=3 offset=-4", "block=51 offset=0"]);
}

#[test]
fn marker_on_opencl() {
    check("marker", "opencl", &[]);
}

/// It has a histogram, a table that the host makes from it, and large windows.
#[test]
fn label_on_opencl() {
    check("label", "opencl", &[]);
}
