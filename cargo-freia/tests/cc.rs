//! `cargo freia cc` as a stand-in for the C compiler.

mod linking;
mod support;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;

use support::{CARGO_FREIA, FUSED_C, Folder, MAIN_C, Program, Run};

const COMPILERS: [&str; 2] = ["gcc", "clang"];

fn sources() -> Folder {
    let folder = Folder::new();
    folder.write("fused.c", FUSED_C).write("main.c", MAIN_C);
    folder
}

/// Runs the command on a line of words that spaces separate.
#[track_caller]
fn cc(folder: &Folder, line: &str) -> Run {
    Run::of(folder.freia(&["cc"]).args(line.split(' ')))
}

#[track_caller]
fn start(folder: &Folder, program: &str) -> Run {
    Run::with_stats(&mut folder.command(folder.path(program)))
}

fn contains(file: &[u8], text: &str) -> bool {
    file.windows(text.len()).any(|part| part == text.as_bytes())
}

#[test]
fn compiles_and_links_in_one_call_on_the_chosen_target() {
    let folder = sources();
    let build = cc(&folder, "fused.c main.c").succeeded();
    build.said("freia: fused.c: target cpu, 1 region");
    start(&folder, "a.out").measured(2, true);

    let mut command = folder.freia(&["cc", "fused.c", "main.c"]);
    Run::of(command.env("FREIA_TARGET", "none")).succeeded();
    start(&folder, "a.out").measured(2, false);
    Run::of(command.args(["--target", "cpu", "-static"])).succeeded();
    start(&folder, "a.out").measured(2, true);
}

#[test]
fn one_object_holds_the_code_and_its_helpers() {
    for compiler in COMPILERS {
        let folder = sources();
        let strict = format!("--cc {compiler} -std=c89 -pedantic -Wall -Wextra -Werror -g");
        cc(&folder, &format!("{strict} -c fused.c main.c")).succeeded();
        let first = fs::read(folder.path("fused.o")).unwrap();
        cc(&folder, &format!("{strict} -c fused.c")).succeeded();
        assert!(
            fs::read(folder.path("fused.o")).unwrap() == first,
            "not reproducible"
        );

        // The same helpers again, from another object.
        cc(
            &folder,
            &format!("{strict} -DMEASURE=twin -c fused.c -otwin.o"),
        )
        .succeeded();
        Run::of(folder.command("ar").args(["rc", "libfused.a", "fused.o"])).succeeded();
        cc(
            &folder,
            &format!("{strict} main.o twin.o -L . -lfused -o x"),
        )
        .succeeded();
        start(&folder, "x").measured(2, true);

        let with_sources = "-I. -DSTEP=2 -MD -fuse-ld=bfd fused.c main.o -lm -o x";
        cc(&folder, &format!("{strict} {with_sources}")).succeeded();
        start(&folder, "x").measured(3, true);
    }
}

#[test]
fn macros_expand_once() {
    let prologue =
        "#undef linux\nstatic int linux = 3, count = 1;\n#define count (count + linux)\n";
    let source =
        format!("{prologue}{FUSED_C}\nint main(void) {{ printf(\"%d\\n\", measure() + count); }}");
    for compiler in COMPILERS {
        let program = Program::from_text(&source, "cpu", &["--cc", compiler]);
        program.run(&[]).measured(6, true);
    }
}

#[test]
fn the_users_macros_and_headers_do_not_reach_helpers() {
    let folder = sources();
    folder.write("forced.h", "int defined_once = 1;");
    folder.write("shadow/freia_helper.h", "#error not ours");
    cc(&folder, "-c fused.c -include forced.h -Ishadow -Dimage=3").succeeded();
    cc(&folder, "fused.o main.c").succeeded();
    start(&folder, "a.out").measured(2, true);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_isa_setting_keeps_one_instruction_set() {
    let folder = sources();
    let mut compile = folder.freia(&["cc", "-c", "fused.c"]);
    Run::of(compile.env("FREIA_SETTINGS", "isa=avx2")).succeeded();
    let object = fs::read(folder.path("fused.o")).unwrap();
    let kept = ["fr_sse2_", "fr_avx2_", "fr_avx512_"].map(|it| contains(&object, it));
    assert_eq!(kept, [false, true, false]);
    cc(&folder, "fused.o main.c").succeeded();
    start(&folder, "a.out").measured(2, is_x86_feature_detected!("avx2"));
    let mut held_back = folder.command(folder.path("a.out"));
    Run::with_stats(held_back.env("FREIA_ISA", "sse2")).measured(2, false);
}

#[test]
fn links_with_link_time_optimisation() {
    let folder = sources();
    for compiler in COMPILERS {
        cc(
            &folder,
            &format!("--cc {compiler} -O2 -flto fused.c main.c"),
        )
        .succeeded();
        start(&folder, "a.out").measured(2, true);
    }
}

#[test]
fn sources_work_as_people_save_them() {
    let latin1 = b"/* caf\xe9 */ const char name[] = \"caf\xe9\";\r\n";
    let crlf = FUSED_C.replace('\n', "\r\n");
    let source = [b"\xef\xbb\xbf", &latin1[..], crlf.as_bytes()].concat();
    for compiler in COMPILERS {
        let folder = sources();
        folder.write("caf\u{e9} au lait/main.c", &source);
        let files = ["caf\u{e9} au lait/main.c", "main.c"];
        let program = Program::build(folder, &files, "cpu", &["--cc", compiler]);
        program.run(&[]).measured(2, true);
        let binary = fs::read(program.folder.path("program")).unwrap();
        assert!(binary.windows(5).any(|part| part == b"caf\xe9\0"));
    }
}

#[test]
fn messages_are_the_compilers_own_and_come_once() {
    let folder = sources();
    folder.write("fused.c", format!("\nstatic int spare;\n{FUSED_C}"));
    for line in ["-Wall -c fused.c", "-Wall fused.c main.c"] {
        let run = cc(&folder, line).succeeded().said("fused.c:2:12: warning");
        assert_eq!(run.stderr.matches("warning").count(), 1, "{}", run.stderr);
        let run = cc(&folder, &format!("-Werror {line}")).exited_with(1);
        run.said("fused.c:2:12: error");
    }
    folder.write("fused.c", "#include \"absent.h\"");
    cc(&folder, "fused.c main.c")
        .exited_with(1)
        .said("fused.c:1:10: fatal error: absent.h");
    cc(&folder, "--cc no-such-cc main.c")
        .exited_with(101)
        .said("`no-such-cc`");
}

#[test]
fn helpers_are_instrumented_with_the_program() {
    // The row is a byte short of the image's width, and only a helper reads it.
    let short_row = "in->row[7] = calloc(1, 39); filter(out, in, &most);";
    let source = FUSED_C.replace("filter(out, in, &most);", short_row);
    let source = format!("#include <stdlib.h>\n{source}{MAIN_C}");
    for compiler in COMPILERS {
        let flags = ["--cc", compiler, "-g", "-fsanitize=address"];
        let run = Program::from_text(&source, "cpu", &flags).run(&[]);
        run.said("AddressSanitizer: heap-buffer-overflow");
    }
}

#[test]
fn stages_before_an_object_are_the_compilers_own() {
    let folder = sources();
    assert!(
        cc(&folder, "-E fused.c")
            .succeeded()
            .stdout
            .contains("freia_cipo_dilate(out")
    );
    assert!(
        cc(&folder, "-M fused.c")
            .succeeded()
            .stdout
            .contains("/freia.h")
    );
    assert!(
        cc(&folder, "--cc clang --version")
            .succeeded()
            .stdout
            .contains("clang version")
    );
    cc(&folder, "-c fused.c -o /dev/null").succeeded();
    cc(&folder, "-S fused.c").succeeded();
    cc(&folder, "fused.s main.c").succeeded();
    start(&folder, "a.out").measured(2, false);
}

#[test]
fn dependency_files_name_the_users_files() {
    let folder = sources();
    folder.write("step.h", "");
    for (flags, file, rule) in [
        ("-c -MMD", "fused.d", "fused.o: fused.c step.h\n"),
        (
            "-c -MMD -MF deps -MT rule -o b.o",
            "deps",
            "rule: fused.c step.h\n",
        ),
        (
            "-MMD -shared -fPIC -o x.so",
            "x.d",
            "x.so: fused.c step.h\n",
        ),
    ] {
        cc(&folder, &format!("-include step.h fused.c {flags}")).succeeded();
        assert_eq!(fs::read_to_string(folder.path(file)).unwrap(), rule);
    }
}

#[test]
fn reads_languages_and_response_files() {
    let folder = Folder::new();
    folder.write("a b.txt", FUSED_C).write("main.txt", MAIN_C);
    folder.write("outer", "--target none -x c 'a b.txt'\r\n@inner\r\n");
    folder.write("inner", "main.txt -DSTEP=4 -o x");
    cc(&folder, "@outer").succeeded();
    start(&folder, "x").measured(5, false);
    folder.write("outer", "-x c 'a b.txt'\r\n@inner\r\n");
    cc(&folder, "@outer").succeeded();
    start(&folder, "x").measured(5, true);

    // `#` starts no comment, and names need not be UTF-8.
    let latin1 = folder.path("").join(OsStr::from_bytes(b"#caf\xe9.c"));
    fs::write(latin1, MAIN_C).unwrap();
    folder.write(
        "bytes",
        b"#caf\xe9.c -xc a\\ b.txt -DSTEP='\\'\\\\7\\'' -o y",
    );
    cc(&folder, "@bytes").succeeded();
    start(&folder, "y").measured(8, true);

    // Too long for the command line of a process.
    let objects = format!("'{}an \"empty\".o' ", "./".repeat(1000)).repeat(1500);
    folder.write("empty.c", "").write("long", objects);
    let compile_empty = ["-c", "empty.c", "-o", "an \"empty\".o"];
    Run::of(folder.command("cc").args(compile_empty)).succeeded();
    cc(&folder, "@long @outer").succeeded();

    folder.write("inner", "@outer");
    cc(&folder, "@outer").exited_with(2).said("includes itself");
}

#[test]
fn cpp_gets_our_headers_and_is_accelerated() {
    let folder = sources();
    let cpp = "#include <iostream>\n#include <freia.h>\nextern \"C\" int measure();\n\
               int main() { std::cout << measure() + FREIA_OK << std::endl; }";
    folder.write("main.cpp", cpp);
    cc(&folder, "main.cpp fused.c -lstdc++").succeeded();
    start(&folder, "a.out").measured(2, true);
    cc(&folder, "--cc g++ fused.c main.c").said("1 region");
    start(&folder, "a.out").measured(2, true);
}

#[test]
fn precompiles_and_uses_headers() {
    let folder = sources();
    folder.write("all.h", "#include <freia.h>");
    cc(&folder, "all.h").succeeded();
    cc(&folder, "--cc clang -x c-header all.h -o pch").succeeded();
    let as_cmake = "-Xclang -include-pch -Xclang pch -Xclang -include -Xclang all.h";
    cc(&folder, &format!("--cc clang {as_cmake} -c fused.c")).said("1 region");
}

#[test]
fn links_as_old_makefiles_do() {
    let folder = sources();
    cc(&folder, "--coverage fused.c main.c --output=x").succeeded();
    start(&folder, "x").measured(2, false);
    assert!(folder.path("x-fused.gcda").exists());

    cc(&folder, "--target none -c fused.c main.c").succeeded();
    let archive = ["rc", "libapp.a", "fused.o", "main.o"];
    Run::of(folder.command("ar").args(archive)).succeeded();
    cc(&folder, "-L. -lapp -lfreia").succeeded();
    start(&folder, "a.out").measured(2, false);
}

#[test]
fn a_source_that_is_named_as_the_output_survives() {
    let folder = sources();
    cc(&folder, "fused.c main.c -o fused.c").exited_with(1);
    assert!(fs::read(folder.path("fused.c")).unwrap() == FUSED_C.as_bytes());
}

#[test]
fn a_profile_of_the_accelerated_program_can_be_used() {
    let folder = sources();
    for flag in ["-fprofile-generate", "-fprofile-use"] {
        let line = format!("--target aipo -O2 -Werror {flag} fused.c main.c");
        cc(&folder, &line).succeeded().never_said("warning");
        assert_eq!(start(&folder, "a.out").stat("helper_runs"), 1);
    }
}

#[test]
fn a_shared_library_carries_the_runtime() {
    let folder = sources();
    cc(&folder, "-shared -fPIC fused.c -o libfused.so").succeeded();
    let link = ["main.c", "-L.", "-lfused", "-Wl,-rpath,$ORIGIN"];
    Run::of(folder.command("cc").args(link)).succeeded();
    start(&folder, "a.out").measured(2, true);

    // It has even the functions that it does not call, but only if it calls any.
    cc(&folder, "-shared -fPIC main.c -o libplain.so").succeeded();
    let has_all = |name| {
        contains(
            &fs::read(folder.path(name)).unwrap(),
            "freia_common_draw_disc",
        )
    };
    assert!(has_all("libfused.so") && !has_all("libplain.so"));
}

#[test]
fn a_cross_compiler_builds_the_helpers_too() {
    let folder = sources();
    for compiler in ["aarch64-linux-gnu-gcc", "clang --target aarch64-linux-gnu"] {
        let build = cc(&folder, &format!("--cc {compiler} -c fused.c")).succeeded();
        build.said("1 region");
        let object = fs::read(folder.path("fused.o")).unwrap();
        const MACHINE_FIELD: usize = 18;
        const AARCH64: u8 = 183;
        assert_eq!(object[MACHINE_FIELD], AARCH64);
        assert!(contains(&object, "freia_rt_count_run"));
    }
}

#[test]
fn saved_temporaries_include_the_generated_files() {
    let folder = sources();
    cc(&folder, "-save-temps fused.c main.c").succeeded();
    let helpers = fs::read(folder.path("fused.helpers.c")).unwrap();
    assert!(contains(&helpers, "freia_rt_count_run"));
    assert!(folder.path("fused.rewritten.i").exists());
}

#[test]
fn without_libclang_builds_as_written_with_one_warning() {
    let folder = sources();
    folder.write("twin.c", format!("#define MEASURE twin\n{FUSED_C}"));
    let mut command = folder.freia(&["cc", "fused.c", "twin.c", "main.c"]);
    let build = Run::of(command.env("LIBCLANG_PATH", folder.path("."))).succeeded();
    assert_eq!(
        build.stderr.matches("libclang-dev").count(),
        1,
        "{}",
        build.stderr
    );
    build.said("couldn't find any valid shared libraries");
    start(&folder, "a.out").measured(2, false);
}

#[test]
fn ccache_in_front_tells_settings_apart() {
    let folder = sources();
    for target in ["none", "cpu", "none"] {
        let mut ccache = folder.command("ccache");
        ccache.args([CARGO_FREIA, "cc", "-c", "fused.c"]);
        ccache.env("CCACHE_DIR", folder.path("ccache"));
        // Otherwise it would not trust files that are as new as these.
        ccache.env("CCACHE_SLOPPINESS", "include_file_ctime,include_file_mtime");
        Run::of(ccache.env("FREIA_TARGET", target)).succeeded();
        let object = fs::read(folder.path("fused.o")).unwrap();
        assert_eq!(contains(&object, "freia_helper_"), target == "cpu");
    }
}

#[test]
fn without_a_cache_it_answers_questions_and_names_the_remedy() {
    let folder = sources();
    let run = |arguments: &[&str]| {
        Run::of(
            folder
                .freia(arguments)
                .env("FREIA_CACHE_DIR", folder.path("main.c/cache")),
        )
    };
    run(&["cc", "--version"]).succeeded();
    run(&["cc", "-c", "main.c"])
        .exited_with(101)
        .said("FREIA_CACHE_DIR");
}

#[test]
fn serves_make_in_parallel() {
    let folder = sources();
    folder.write("Makefile", "main: main.o fused.o\n");
    let mut make = folder.command("make");
    Run::of(
        make.arg("-j3")
            .env("CC", format!("'{CARGO_FREIA}' freia cc")),
    )
    .succeeded();
    start(&folder, "main").measured(2, true);
}

#[test]
fn serves_cmake() {
    let folder = sources();
    let project = "cmake_minimum_required(VERSION 3.13)\nproject(demo C)\n\
                   add_library(fused fused.c)\nadd_executable(main main.c)\n\
                   target_link_libraries(main fused)";
    folder.write("CMakeLists.txt", project);
    for arguments in [&["-B", "out"][..], &["--build", "out", "-j2"]] {
        let mut cmake = folder.command("cmake");
        Run::of(cmake.args(arguments).env("CC", "cargo-freia cc")).succeeded();
    }
    start(&folder, "out/main").measured(2, true);
}

#[test]
fn a_wrapper_around_the_command_does_not_recurse() {
    let folder = sources();
    let wrapper = folder.path("wrapper");
    folder.write(
        "wrapper",
        format!("#!/bin/sh\nexec '{CARGO_FREIA}' cc \"$@\"\n"),
    );
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = folder.command("sh");
    command.arg(&wrapper).args(["fused.c", "main.c"]);
    Run::of(command.env("CC", &wrapper)).succeeded();
    start(&folder, "a.out").measured(2, true);
    Run::of(command.env("FREIA_CC", &wrapper))
        .exited_with(101)
        .said("name the real one");
}
