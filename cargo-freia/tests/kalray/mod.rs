//! The `mppa` and `sigmac` targets, as a user meets them.

use std::fs;

use crate::simulated::estimates::check_workload;
use crate::support::{Folder, Program, Run, workload_file};

fn build(folder: Folder, target: &str, settings: &str) -> Program {
    folder.write("main.c", include_str!("../c/kalray.c"));
    let mut command = folder.freia(&["cc", "--target", target, "main.c", "-oprogram"]);
    let build = Run::of(command.env("FREIA_SETTINGS", settings));
    let build = match settings.contains("external") {
        true => build.succeeded().said("runs only on freia's simulator"),
        false => build.succeeded().never_said("freia: warning"),
    };
    Program { folder, build }
}

#[test]
fn the_workloads_are_right_and_on_the_device() {
    let photo = workload_file("camera.pgm").display().to_string();
    let table = fs::read_to_string(workload_file("expected.tsv")).unwrap();
    let rows = table.lines().map(|row| Vec::from_iter(row.split('\t')));
    let smallest = Vec::from_iter(rows.filter(|row| row[1] == "333"));
    assert_eq!(smallest.len(), 8);
    for row in smallest {
        for target in ["mppa", "sigmac"] {
            let files = [&format!("{}.c", row[0]), "harness.c"].map(workload_file);
            let program = Program::from_files(&files, target, &[]);
            let run = program.run(&[&photo, row[1], row[2], "1"]).succeeded();
            let results = Vec::from_iter(run.stdout.split(' ').take(3));
            assert_eq!(results, row[3..], "{} on {target}", row[0]);
            check_workload(row[0], target, [row[1], row[2]], &run);
            // MPPA has no convolution.
            let on_host = if (row[0], target) == ("deblock", "mppa") {
                7
            } else {
                0
            };
            assert_eq!(run.stat("library_ops"), on_host);
            assert_eq!(run.stat("guard_failures"), 0);
            assert!(run.stat("device_passes") > 0);
        }
    }
}

#[test]
fn the_widest_image_fits_and_a_wider_one_runs_as_written() {
    let written = build(Folder::new(), "none", "");
    for target in ["mppa", "sigmac"] {
        // Both need our runtime, and say that they ignore the setting.
        let mapped = build(Folder::new(), target, "runtime=external");
        for (arguments, failures) in [
            (["37", "90", "201"], 0),
            (["8192", "70", "54"], 0),
            (["8193", "3", "7"], 1),
        ] {
            let run = mapped.run(&arguments).succeeded().never_said("freia:");
            assert_eq!(
                run.stdout,
                written.run(&arguments).succeeded().stdout,
                "{target}"
            );
            assert_eq!(run.stat("guard_failures"), failures, "{target}");
            assert_eq!(run.stat("device_passes") > 0, failures == 0, "{target}");
        }
    }
}

#[test]
fn sigmac_programs_appear_beside_the_output_and_stale_ones_go() {
    let programs = |folder: &Folder| {
        let read = |number| fs::read_to_string(folder.path(&format!("main.{number}.sc"))).ok();
        Vec::from_iter((0..).map_while(read))
    };
    let folder = build(Folder::new(), "sigmac", "sigmac.cores=30").folder;
    let few_cores = programs(&folder);
    assert_eq!(few_cores.len(), 3);
    assert!(few_cores.iter().all(|it| it.contains("subgraph root()")));

    folder.write("main.3.sc", "/* The user's own. */");
    let folder = build(folder, "sigmac", "").folder;
    assert_eq!(programs(&folder).len(), 1);
    assert!(folder.path("main.3.sc").exists());
}
