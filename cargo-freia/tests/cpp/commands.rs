//! `cargo freia c++` as a stand-in for the compiler, whatever the program calls.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{FUSED_C, Folder, MAIN_C, Run};
use crate::{COMPILERS, cpp, start};

const PLAIN: &str = "int main() { int unused; return 0; }\n";

/// `FUSED_C` and `MAIN_C` are C++ too.
fn freia_sources() -> Folder {
    let folder = Folder::new();
    folder.write("fused.cpp", FUSED_C).write("main.cpp", MAIN_C);
    folder
}

/// Writes a script that notes its arguments in `NAME.log`, and then runs `g++`.
fn write_logging_compiler(folder: &Folder, name: &str) {
    folder.write(
        name,
        format!("#!/bin/sh\necho \"$@\" >>{name}.log\nexec g++ \"$@\"\n"),
    );
    fs::set_permissions(folder.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_file_without_image_calls_is_compiled_once_and_exactly_as_by_the_compiler() {
    let folder = Folder::new();
    folder.write("plain.cc", PLAIN);
    let flags = "-Wall -g -MMD -c plain.cc";
    let outputs = || ["plain.o", "plain.d"].map(|name| fs::read(folder.path(name)).unwrap());
    for compiler in COMPILERS {
        let plain = Run::of(folder.command(compiler).args(flags.split(' '))).succeeded();
        let expected = outputs();
        let ours = cpp(&folder, &format!("--cxx {compiler} {flags}")).succeeded();
        assert_eq!(ours.said("unused").stderr, plain.stderr);
        assert!(outputs() == expected, "{compiler}");
    }

    // It has the names of image calls, and its debug information has their symbols.
    let header = "#include <opencv2/core.hpp>\n";
    folder.write(
        "size.cc",
        format!("{header}int sum(cv::Mat a) {{ return std::max(a.rows, 1); }}"),
    );
    write_logging_compiler(&folder, "logging");
    let flags = crate::opencv_flags("--cflags");
    cpp(
        &folder,
        &format!("--cxx ./logging {flags} -g -femit-class-debug-always -c size.cc"),
    )
    .succeeded();
    let log = fs::read_to_string(folder.path("logging.log")).unwrap();
    assert_eq!(log.lines().count(), 1, "{log}");
}

#[test]
fn the_real_compiler_is_the_first_of_launched_named_and_inherited() {
    let folder = Folder::new();
    folder.write("plain.cc", PLAIN);
    let names = ["launched", "named", "ours", "usual"];
    names
        .iter()
        .for_each(|name| write_logging_compiler(&folder, name));
    for (rank, name) in names.iter().enumerate() {
        let mut command = folder.freia(&["c++"]);
        command.args(["./launched", "--cxx=./named"].iter().skip(rank));
        command.envs(
            [("FREIA_CXX", "./ours"), ("CXX", "./usual")]
                .into_iter()
                .skip(rank.saturating_sub(2)),
        );
        let log = folder.path(&format!("{name}.log"));
        assert!(!log.exists());
        Run::of(command.args(["-c", "plain.cc"])).succeeded();
        assert!(log.exists(), "{name}");
    }
}

#[test]
fn a_link_builds_the_runtime_only_if_something_refers_to_it() {
    let folder = freia_sources();
    folder.write("plain.cc", PLAIN);
    // Without Cargo, and with an empty cache, there can be no runtime.
    let without_runtime = |line: &str| {
        let mut command = folder.freia(&["c++"]);
        command
            .env("CARGO", "false")
            .env("FREIA_CACHE_DIR", folder.path("cache"));
        Run::of(command.args(line.split(' ')))
    };
    without_runtime("plain.cc").succeeded();
    without_runtime("-shared -fPIC plain.cc -o plain.so").succeeded();
    without_runtime("main.cpp").exited_with(1).said("measure");

    cpp(&folder, "-c -fPIC fused.cpp main.cpp")
        .succeeded()
        .said("freia: fused.cpp: target cpu, 1 region");
    cpp(&folder, "fused.o main.o -lfreia")
        .succeeded()
        .never_said("undefined");
    start(&folder, "a.out").measured(2, true);
    cpp(&folder, "-shared fused.o -o fused.so").succeeded();
    Run::of(folder.command("g++").args(["main.o", "./fused.so"])).succeeded();
    start(&folder, "a.out").measured(2, true);
}

#[test]
fn make_builds_with_it_and_calls_in_a_header_are_found() {
    let folder = freia_sources();
    folder
        .write("fused.hpp", FUSED_C)
        .write("hidden.cc", "#include \"fused.hpp\"\n");
    folder.write("Makefile", "program: hidden.o main.o\n\t$(CXX) $^ -o $@\n");
    let mut make = folder.command("make");
    Run::of(make.args(["CXX=cargo freia c++", "CXXFLAGS=-O2 -flto -std=c++98"]))
        .succeeded()
        .never_said("warning");
    start(&folder, "program").measured(2, true);
}

#[test]
fn the_language_follows_the_compiler_and_generated_files_are_kept() {
    let folder = freia_sources();
    folder.write("fused.c", FUSED_C).write("fused.txt", FUSED_C);
    for source in ["fused.c", "-x c++ fused.txt"] {
        cpp(&folder, &format!("-save-temps -c {source}")).succeeded();
        for kept in ["fused.rewritten.ii", "fused.helpers.c"] {
            fs::remove_file(folder.path(kept)).expect(kept);
        }
        cpp(&folder, "main.cpp fused.o").succeeded();
        start(&folder, "a.out").measured(2, true);
    }
}

#[test]
fn errors_are_the_compilers_own_and_a_file_that_libclang_cannot_read_still_builds() {
    let folder = freia_sources();
    folder.write("wrong.cpp", format!("{FUSED_C}\nint wrong = missing;\n"));
    let expected = Run::of(
        folder
            .freia(&["c++", "--target", "none", "-c", "wrong.cpp"])
            .env("LC_ALL", "C"),
    );
    let ours = Run::of(folder.freia(&["c++", "-c", "wrong.cpp"]).env("LC_ALL", "C")).exited_with(1);
    assert_eq!(ours.said("missing").stderr, expected.stderr);

    let only_for_gcc = "{ static_assert(!__builtin_has_attribute(filter, cold), \"\");";
    folder.write("fused.cpp", FUSED_C.replacen('{', only_for_gcc, 1));
    cpp(&folder, "--cxx g++ fused.cpp main.cpp").succeeded();
    start(&folder, "a.out").measured(2, false);
}

#[test]
fn cmake_launches_it_for_both_languages_with_precompiled_headers_and_ccache() {
    for (c, cpp) in [("gcc", "g++"), ("clang", "clang++")] {
        let folder = freia_sources();
        folder.write("fused.c", FUSED_C).write("main.c", MAIN_C);
        folder.write(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.21)\nproject(both C CXX)\n\
             add_executable(in_c fused.c main.c)\nadd_executable(in_cpp fused.cpp main.cpp)\n\
             target_precompile_headers(in_cpp PRIVATE <vector> <freia.h>)\n",
        );
        let mut cmake = folder.command("cmake");
        cmake
            .args(["-B", "build"])
            .env("CC", c)
            .env("CXX", cpp)
            .args([
                "-DCMAKE_C_COMPILER_LAUNCHER=cargo;freia;cc",
                "-DCMAKE_C_LINKER_LAUNCHER=cargo;freia;cc",
                "-DCMAKE_CXX_COMPILER_LAUNCHER=cargo;freia;c++;ccache",
                "-DCMAKE_CXX_LINKER_LAUNCHER=cargo;freia;c++",
            ]);
        Run::of(cmake.env("CCACHE_DIR", folder.path("ccache"))).succeeded();
        let mut build = folder.command("cmake");
        build
            .args(["--build", "build"])
            .env("CCACHE_DIR", folder.path("ccache"));
        Run::of(&mut build).succeeded().never_said("warning");
        start(&folder, "build/in_c").measured(2, true);
        start(&folder, "build/in_cpp").measured(2, true);
    }
}
