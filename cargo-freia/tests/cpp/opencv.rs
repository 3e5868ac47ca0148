//! The ways to build a program that calls OpenCV. What is fused in it is tested elsewhere.

use std::fs;

use crate::support::package::Package;
use crate::support::{FUSED_C, Folder, MAIN_C, Run, repository};
use crate::{cpp, opencv_flags, start};

const MEASURE: &str = include_str!("measure.cpp");

fn sources() -> Folder {
    let folder = Folder::new();
    folder.write("measure.cpp", MEASURE).write("main.c", MAIN_C);
    folder
}

#[track_caller]
fn assert_fused(run: Run) {
    let run = run.succeeded();
    assert_eq!(run.stdout, "2\n");
    assert!(run.stat("helper_runs") > 0);
}

#[test]
fn the_example_builds_with_the_documented_line_and_gives_the_same_results() {
    let launcher = r#"-DCMAKE_CXX_COMPILER_LAUNCHER="cargo;freia;c++""#;
    for page in ["examples/README.md", "docs/command-line.md"] {
        assert!(
            fs::read_to_string(repository(page))
                .unwrap()
                .contains(launcher),
            "{page}"
        );
    }
    let folder = Folder::new();
    let [plain, fused] = [None, Some(launcher.replace('"', ""))].map(|launcher| {
        let build = if launcher.is_some() { "fused" } else { "plain" };
        let mut cmake = folder.command("cmake");
        cmake.arg(repository("examples/opencv")).args(["-B", build]);
        Run::of(cmake.arg("-DCMAKE_BUILD_TYPE=Release").args(launcher)).succeeded();
        Run::of(folder.command("cmake").args(["--build", build]))
            .succeeded()
            .never_said("warning");
        start(&folder, &format!("{build}/scratches")).succeeded()
    });
    assert_eq!(plain.stdout.lines().count(), 5);
    assert_eq!(fused.stdout, plain.stdout);
    assert!(fused.stat("helper_runs") >= 5);
}

#[test]
fn objects_link_with_the_plain_compiler_in_any_mix() {
    let folder = sources();
    let (headers, libraries) = (opencv_flags("--cflags"), "-lopencv_imgproc -lopencv_core");
    let plain = |line: &str| Run::of(folder.command("g++").args(line.split(' '))).succeeded();
    cpp(
        &folder,
        &format!("{headers} -O2 -flto -fno-pie -c measure.cpp"),
    )
    .succeeded();
    let shared = "--cxx clang++ -fPIC -fvisibility-inlines-hidden -Dmeasure=other -o other.o";
    cpp(&folder, &format!("{headers} {shared} -c measure.cpp")).succeeded();
    plain(&format!(
        "-shared other.o {libraries} -Wl,--no-undefined -o other.so"
    ));
    folder.write(
        "both.c",
        "int measure(void), other(void), printf(const char *, ...);\n\
        int main(void) { printf(\"%d\\n\", (measure() + other()) / 2); }",
    );
    plain("-x c -c both.c");
    for other in ["other.o", "./other.so"] {
        plain(&format!("-no-pie both.o measure.o {other} {libraries}"));
        let run = start(&folder, "a.out");
        assert_eq!(run.stat("helper_runs"), 2, "{other}");
        assert_fused(run);
    }

    // One file may call both libraries, and then has the runtime besides its own support.
    let other = "extern \"C\" int other();\n#define MEASURE other\n";
    folder.write("mixed.cpp", format!("{MEASURE}{other}{FUSED_C}"));
    cpp(&folder, &format!("{headers} both.o mixed.cpp {libraries}")).succeeded();
    let run = start(&folder, "a.out");
    assert_eq!(run.stat("helper_runs"), 2);
    assert_fused(run);
}

#[test]
fn other_targets_say_that_they_take_only_freia() {
    let folder = sources();
    let line = format!("--target spoc {} -c measure.cpp", opencv_flags("--cflags"));
    cpp(&folder, &line)
        .succeeded()
        .said("freia: warning: measure.cpp: target spoc takes only FREIA");
    assert!(folder.path("measure.o").exists());
}

#[test]
fn compare_takes_cpp_files_and_their_flags() {
    let folder = sources();
    let main = "extern \"C\" int measure(), printf(const char *, ...);\nint main() { printf(\"%d\\n\", measure()); }";
    folder.write("main.cc", main);
    let mut compare = folder.freia(&[
        "compare",
        "--runs=1",
        "--message-format=json",
        "measure.cpp",
        "main.cc",
    ]);
    compare
        .args(opencv_flags("--cflags").split(' '))
        .args(["-lopencv_imgproc", "-lopencv_core"]);
    let rows = Run::of(&mut compare).succeeded().stdout;
    let row: serde_json::Value = serde_json::from_str(rows.lines().last().unwrap()).unwrap();
    assert_eq!(
        (&row["same"], &row["helper_runs"]),
        (&true.into(), &1.into()),
        "{rows}"
    );
}

#[test]
fn a_build_script_finds_cpp_beside_c_and_links_its_libraries() {
    let package = Package::without_c("with-opencv");
    package.folder.write("vision/measure.cpp", MEASURE);
    package
        .folder
        .write("vision/only.c", "int class = __STDC_VERSION__;");
    package.build_script(
        r#".pkg_config("opencv4").std("c++14").std("c11").warnings_into_errors(true)"#,
    );
    assert_fused(package.run().never_said("warning"));
    package.assert_fresh();
    let text = Run::of(&mut package.freia(&["explain"])).succeeded().stdout;
    assert!(text.contains("vision/measure.cpp:"), "{text}");
}
