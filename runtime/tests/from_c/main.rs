//! The library as C programs meet it: through the headers, linked statically.

mod frames;
mod headers;
mod program;
mod simulators;
mod streams;
mod support;

use std::fs;

use program::{PACKAGE, Program, STRICT, compiler, succeed};

#[test]
fn common_calls_work_from_c_and_cpp() {
    for (language, standard) in [("c", "-std=c89"), ("c++", "-std=c++11")] {
        let program = Program::build_with(
            compiler(language).arg(standard).args(STRICT),
            "common_calls",
        );
        let printed =
            "first starts 1\n0 0 0 0\n0 1 2 8\n0 -4 5 262\ninfo: done\nsecond stops\nfirst stops\n";
        assert_eq!(succeed(&mut program.command()).0, printed);
    }
}

/// A model checks the library as it is built here. A machine without vectors takes other paths.
#[test]
fn the_library_computes_the_same_without_vectors() {
    let mut scalar = compiler("c");
    scalar.args([
        "-DLIB_BLOCK=1",
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all",
    ]);
    let files = [
        "areas",
        "convolution",
        "loops",
        "measures",
        "pointwise",
        "rank",
    ];
    scalar.args(files.map(|name| format!("{PACKAGE}/library/{name}.inc")));
    let [expected, found] = [&mut compiler("c"), &mut scalar].map(|compiler| {
        succeed(
            Program::build_with(compiler, "library_calls")
                .command()
                .arg("5000"),
        )
        .0
    });
    assert_eq!(expected.lines().count(), 5000);
    assert!(expected == found);
}

#[test]
fn a_call_that_runs_out_of_memory_leaves_no_old_pixels() {
    let mut compiler = compiler("c");
    compiler.args(STRICT).arg("-Wl,--wrap=malloc,--wrap=calloc");
    succeed(&mut Program::build_with(&mut compiler, "no_memory").command());
}

#[test]
fn reconstruction_works_on_a_forced_instruction_set() {
    let program = Program::build("helper_support");
    let (_, complaint) = succeed(program.command().env("FREIA_ISA", "plain"));
    assert_eq!(complaint, "");
    let (_, complaint) = succeed(program.command().env("FREIA_ISA", "mmx"));
    assert!(
        complaint.starts_with("freia: FREIA_ISA is \"mmx\""),
        "{complaint}"
    );
}

#[test]
fn workers_leave_signals_to_the_program() {
    let program = Program::build("helper_support");
    succeed(program.command().env("FREIA_THREADS", "3"));
}

#[test]
fn stats_count_operations_and_helpers() {
    let program = Program::build("helper_support");
    succeed(program.command().env("FREIA_STATS", "the stats.json"));
    assert_eq!(
        fs::read_to_string(program.path("the stats.json")).unwrap(),
        r#"{"library_ops": 5, "helper_runs": 2, "guard_failures": 1, "device_passes": 0, "device_transfers": 0, "device_cycles": 0}"#.to_owned() + "\n"
    );
    let (_, complaint) = succeed(program.command().env("FREIA_STATS", "missing/stats.json"));
    assert!(complaint.contains("FREIA_STATS") && complaint.contains("missing/stats.json"));
}
