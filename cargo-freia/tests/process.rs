//! Helpers and the runtime as guests in a process: threads, signals, floating point, plug-ins and
//! ThreadSanitizer. Each scene has to print what it prints as written.

mod support;

use std::fs;
use std::process::Command;

use support::{Folder, Run, repository};

/// A copy of the sources. It gains `scenes-TARGET`, and the plug-ins `TARGET-1.so` and `TARGET-2.so`.
struct Builds(Folder);

impl Builds {
    fn new() -> Self {
        let folder = Folder::new();
        for file in fs::read_dir(repository("cargo-freia/tests/c/process")).unwrap() {
            let file = file.unwrap();
            let name = file.file_name().into_string().unwrap();
            folder.write(&name, fs::read(file.path()).unwrap());
        }
        Builds(folder)
    }

    #[track_caller]
    fn cc(&self, target: &str, arguments: &str) {
        let mut command = self.0.freia(&["cc", "--target", target, "-pthread"]);
        let run = Run::of(command.args(arguments.split(' ')));
        run.succeeded().never_said("freia: warning");
    }

    #[track_caller]
    fn plain_cc(&self, arguments: &str) {
        Run::of(self.0.command("cc").args(arguments.split(' '))).succeeded();
    }

    fn add(&self, target: &str) {
        self.cc(target, &format!("-O1 -fPIC -c pipeline.c -o {target}.o"));
        self.cc(
            "none",
            &format!("scenes.o {target}.o -lm -o scenes-{target}"),
        );
        for version in [1, 2] {
            let files = format!("plugin{version}.o {target}.o -o {target}-{version}.so");
            self.cc("none", &format!("-shared {files}"));
        }
    }

    /// A program that hangs is killed, and so fails.
    fn command(&self, program: &str) -> Command {
        let mut command = self.0.command("timeout");
        command.args(["-s", "KILL", "300", program]);
        command.env("FREIA_THREADS", "3");
        command
    }

    fn scene(&self, target: &str, scene: &str) -> Run {
        let mut command = self.command(&format!("./scenes-{target}"));
        // With a cache, a driver would skip compiling.
        if ["keep_signals", "exit_while_starting"].contains(&scene) {
            command.env("POCL_CACHE_DIR", self.0.path(scene));
        }
        if target == "opencl" {
            command.env("LD_PRELOAD", "./driver.so");
        }
        Run::with_stats(command.arg(scene)).succeeded()
    }

    /// What a host prints that loads one version of a plug-in, another, and the first again.
    fn reload(&self, target: &str) -> String {
        let mut host = self.command("./host");
        host.arg(if target == "opencl" { "0" } else { "1" });
        host.args([1, 2, 1].map(|version| format!("{target}-{version}.so")));
        Run::of(&mut host).succeeded().never_said("freia").stdout
    }
}

const SCENES: [&str; 8] = [
    "leave",
    "fork_while_running",
    "exit_while_running",
    "work_in_destructors",
    "keep_signals",
    "handle_faults",
    "keep_floats",
    "cancel",
];

/// One test, since building is most of its time.
#[test]
fn a_program_cannot_tell_that_helpers_have_run() {
    let builds = Builds::new();
    builds.cc("none", "-c scenes.c");
    builds.plain_cc("host.c -o host -pthread -ldl");
    builds.plain_cc("-shared -fPIC driver.c -o driver.so -pthread -ldl");
    for version in [1, 2] {
        builds.plain_cc(&format!(
            "-c -fPIC -DVERSION={version} plugin.c -o plugin{version}.o"
        ));
    }
    for target in ["none", "cpu", "opencl", "spoc"] {
        builds.add(target);
    }

    for scene in SCENES {
        let written = builds.scene("none", scene).stdout;
        if scene == "keep_floats" {
            let lines = Vec::from_iter(written.lines());
            assert!(
                lines[0].ends_with(" 1 1 1") && lines == [lines[0]; 8],
                "{lines:?}"
            );
        }
        for target in ["cpu", "opencl"] {
            let run = builds.scene(target, scene);
            assert_eq!(run.stdout, written, "{scene} on {target}");
            assert!(run.stat("helper_runs") > 0, "{scene} on {target}");
            assert_eq!(run.stat("device_passes") > 0, target == "opencl");
            if (scene, target) != ("fork_while_running", "opencl") {
                assert_eq!(run.stderr, "", "{scene} on {target}");
            }
        }
    }
    builds.scene("opencl", "exit_while_starting");
    // The scenes did have workers.
    assert_eq!(builds.scene("cpu", "count_threads").stdout, "3\n");

    let written = builds.reload("none");
    for target in ["cpu", "opencl", "spoc"] {
        assert_eq!(builds.reload(target), written, "{target}");
    }
}

#[test]
fn thread_sanitizer_finds_the_programs_races_and_no_others() {
    let builds = Builds::new();
    for (compiler, target) in [("gcc", "cpu"), ("clang", "opencl")] {
        let flags = "-O1 -fsanitize=thread pipeline.c scenes.c -lm -o scenes-checked";
        builds.cc(target, &format!("--cc {compiler} {flags}"));
        let clean = builds.scene("checked", "no_race");
        assert_eq!((clean.stat("helper_runs"), &clean.stderr[..]), (2, ""));
        let mut race = builds.command("./scenes-checked");
        race.arg("race").env("TSAN_OPTIONS", "halt_on_error=1");
        Run::of(&mut race)
            .exited_with(66)
            .said("data race")
            .said("take_turns");
    }
}
