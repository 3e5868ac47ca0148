//! The `opencl` target: the workloads, and what happens when the device cannot be used.

use crate::support::{Folder, Program, Run, repository, workload_file};

const FRAMES_C: &str = include_str!("../c/opencl/frames.c");

/// As one file, since most of a file's compile time is the same for any.
#[test]
fn the_workloads_run_right_and_wholly_on_the_device() {
    let names = "gradient plate motion toggle deblock watch spots zones".split(' ');
    let renamed = |name| {
        format!(
            "#define workload {name}\n#define workload_bpp {name}_bpp\n#include \"{name}.c\"\n\
             #undef workload\n#undef workload_bpp\n"
        )
    };
    let include = format!("-I{}", workload_file("").display());
    let all = Program::from_text(
        String::from_iter(names.clone().map(renamed)),
        "opencl",
        &[&include, "-c"],
    );
    let object = all.folder.path("all.o");
    std::fs::rename(all.folder.path("program"), &object).unwrap();
    for name in names {
        let flags = [
            &format!("-Dworkload={name}"),
            &format!("-Dworkload_bpp={name}_bpp"),
        ];
        let files = [workload_file("harness.c"), object.clone()];
        let program = Program::from_files(&files, "none", &["-O1", flags[0], flags[1]]);
        for run in crate::checked_runs(&program, name, "opencl") {
            assert_eq!(
                (run.stat("library_ops"), run.stat("guard_failures")),
                (0, 0)
            );
            assert!(run.never_said("freia").stat("device_passes") > 0);
        }
    }
}

#[test]
fn a_loop_of_very_many_launches_is_left_to_the_host() {
    let source = include_str!("../c/opencl/spiral.c");
    let expected = Program::from_text(source, "none", &[]).run(&["128", "1"]);
    let program = Program::from_text(source, "opencl", &[]);
    let launches = |always: &str| {
        let mut command = program.command();
        let run = Run::with_stats(
            command
                .args(["128", "1"])
                .env("FREIA_OPENCL_ALWAYS", always),
        );
        assert_eq!(run.stdout, expected.stdout);
        run.succeeded().never_said("freia").stat("device_passes")
    };
    assert!(launches("1") > 400);
    assert!((1..50).contains(&launches("")));
}

struct Bench {
    program: Program,
    expected: String,
}

impl Bench {
    fn new() -> Bench {
        let folder = Folder::new();
        folder
            .write("main.c", FRAMES_C)
            .write("empty.c", "")
            .write("nothing/.keep", "");
        let faults = repository("cargo-freia").join("tests/c/opencl/faults.c");
        for (source, library) in [
            (faults, "faults.so"),
            (folder.path("empty.c"), "nothing/libOpenCL.so.1"),
            (folder.path("empty.c"), "nothing/libOpenCL.so"),
        ] {
            let mut cc = folder.command("cc");
            Run::of(cc.args(["-shared", "-fPIC", "-o", library]).arg(source)).succeeded();
        }
        let mut cc = folder.freia(&["cc", "--target", "opencl", "main.c", "-o", "program"]);
        let build = Run::of(cc.env("FREIA_SETTINGS", "opencl.device=no \"such\" \\ ??/ thing"));
        let build = build.succeeded().never_said("warning");
        let expected = Program::from_text(FRAMES_C, "none", &[])
            .run(&[])
            .succeeded()
            .stdout;
        Bench {
            program: Program { folder, build },
            expected,
        }
    }

    /// Checks the results, and how many kernels were launched.
    #[track_caller]
    fn run(&self, mode: &str, variables: &[(&str, &str)], launches: u64) -> Run {
        let mut command = self.program.command();
        command.arg(mode).env("LD_PRELOAD", "./faults.so");
        command
            .env("FREIA_OPENCL_DEVICE", "0")
            .envs(variables.iter().copied());
        let run = Run::with_stats(&mut command).succeeded();
        assert_eq!(run.stdout, self.expected, "{variables:?}");
        assert_eq!(run.stat("device_passes"), launches, "{variables:?}");
        assert_eq!(
            (run.stat("guard_failures"), run.stat("library_ops")),
            (0, 0)
        );
        run
    }

    #[track_caller]
    fn warns(&self, mode: &str, variables: &[(&str, &str)], launches: u64, cause: &str) {
        let run = self.run(mode, variables, launches).said(cause);
        assert_eq!(
            run.stderr.matches("running on the host").count(),
            1,
            "{run:?}"
        );
    }
}

#[test]
fn the_device_is_used_when_it_can_be_and_the_host_otherwise() {
    let bench = Bench::new();
    bench
        .run("", &[], 3)
        .said("programs: 1, buffers: 4")
        .never_said("freia");
    bench
        .run("threads", &[], 12)
        .said("programs: 1,")
        .never_said("freia");
    // As on Rusticl, the first tiles turn out not to fit.
    let refitted = bench.run("", &[("SHORT_OF", "32768")], 3);
    refitted.said("programs: 2,").never_said("freia");
    // Of the first four runs, two are the host's. Times decide only the later ones.
    bench
        .run("", &[("FREIA_OPENCL_ALWAYS", "0")], 2)
        .never_said("freia");
    bench.warns("fork", &[], 3, "opened before fork");

    let device = |name| [("FREIA_OPENCL_DEVICE", name)];
    bench.run("", &device("none"), 0).never_said("freia");
    bench.warns(
        "",
        &device(""),
        0,
        r#"no device is "no \"such\" \\ ??/ thing""#,
    );
    bench.warns(
        "threads",
        &[("OCL_ICD_VENDORS", "./nothing")],
        0,
        "there is no device",
    );
    bench.warns(
        "",
        &[("LD_LIBRARY_PATH", "nothing"), ("LD_PRELOAD", "")],
        0,
        "no libOpenCL.so.1",
    );

    // A frame maps its input, its totals and its two outputs.
    for (fault, launches) in [
        ("clBuildProgram 1", 0),
        ("clCreateBuffer 3", 0),
        ("clEnqueueNDRangeKernel 2", 1),
        ("clWaitForEvents 1", 1),
        ("clEnqueueMapBuffer 8", 2),
        ("clEnqueueUnmapMemObject 3", 1),
    ] {
        let function = fault.split(' ').next().unwrap();
        bench.warns(
            "",
            &[("FAULT", fault)],
            launches,
            &format!("{function} failed"),
        );
    }
    for (report, cause) in [
        ("0x1023 256", "too little local memory"),
        ("0x1017 16", "too little room for arguments"),
        ("0x1010 4096", "an image of 150x70 is too large"),
    ] {
        bench.warns("", &[("REPORT", report)], 0, cause);
    }
}
