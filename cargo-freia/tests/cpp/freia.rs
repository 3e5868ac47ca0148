//! C++ that calls FREIA, run against itself as written.

use crate::source;
use crate::support::{Folder, Run};

/// Every case gives what it gives as written. Those of `fused.cpp` leave no call to the library.
fn check_cases(compiler: &str, flags: &[&str]) {
    let folder = Folder::new();
    for target in ["none", "cpu"] {
        let mut command =
            folder.freia(&["c++", "--target", target, "--cxx", compiler, "-o", target]);
        command.args(["driver.cpp", "fused.cpp", "traps.cpp"].map(source));
        Run::of(command.args(flags))
            .succeeded()
            .never_said("freia: warning");
    }
    let run = |program, arguments: &[&str]| {
        Run::with_stats(folder.command(folder.path(program)).args(arguments)).succeeded()
    };
    let cases = run("none", &[]).stdout;
    assert!(cases.contains("fused ") && cases.contains("trap "));
    for (kind, name) in cases.lines().filter_map(|line| line.split_once(' ')) {
        let (written, fused) = (run("none", &[name]), run("cpu", &[name]));
        assert_eq!(fused.stdout, written.stdout, "{name}");
        assert!(fused.stat("helper_runs") > 0, "{name}");
        if kind == "fused" {
            assert_eq!(fused.stat("library_ops"), 0, "{name}");
        }
    }
}

#[test]
fn results_are_the_same_with_gcc() {
    check_cases("g++", &["-O2", "-std=c++17"]);
}

#[test]
fn results_are_the_same_with_clang() {
    check_cases(
        "clang++",
        &["-g", "-std=gnu++20", "-fPIC", "-fvisibility=hidden"],
    );
}

#[test]
fn explain_names_the_construct_that_keeps_a_call_as_written() {
    let folder = Folder::new();
    folder.write(
        "a.cc",
        "#include <freia.h>\n\
         const char *help = R\"(it's \" /*\n# 9 \"b\"\n)\"; long big = 1'000;\n\
         template <class T> void twice(T *a) { freia_aipo_not(a, a); freia_aipo_not(a, a); }\n\
         void later(freia_data2d *a) {\n\
             [=] { freia_aipo_not(a, a); }();\n\
         }\n",
    );
    let text = Run::of(&mut folder.freia(&["explain", "a.cc"]))
        .succeeded()
        .stdout;
    for expected in [
        "a template cannot be analysed",
        "a.cc:5:1",
        "a lambda cannot be analysed",
        "a.cc:7:",
    ] {
        assert!(text.contains(expected), "no `{expected}` in:\n{text}");
    }
}
