//! Builds as people wrote them: each must reach the launcher, and tell its flags beforehand.

use std::fs;

use super::small_tree;
use crate::support::{FUSED_C, Folder, Run};

#[test]
fn the_launcher_is_reached_however_a_makefile_names_its_compiler() {
    let folder = Folder::new();
    let gcc = Run::of(folder.command("sh").args(["-c", "command -v gcc"])).stdout;
    for path in ["spelt", "early", "lazy", "nested/nested", "pathed"] {
        let name = path.trim_start_matches("nested/");
        folder.write(&format!("tree/{path}.c"), FUSED_C.replace("measure", name));
    }
    folder.replace_in(
        "tree/lazy.c",
        "#ifndef STEP",
        "#if __has_include(\"more.txt\") && !defined STEP\n#define STEP BASE\n#endif\n#ifndef STEP",
    );
    let makefile = include_str!("../c/convert/awkward.mk").replace("GCC_PATH", gcc.trim());
    let main = "#include <stdio.h>\nint spelt(), early(), lazy(), nested();\n\
                int main() { printf(\"%d%d%d%d\\n\", spelt(), early(), lazy(), nested()); }";
    folder
        .write(
            "tree/GNUmakefile",
            makefile.trim_end().replace('\n', "\r\n"),
        )
        .write(
            "tree/nested/nested.mk",
            "nested.o: CFLAGS = @flags.txt\nnested.o:\n",
        )
        .write("tree/nested/flags.txt", "@../more.txt\r\n")
        .write("tree/more.txt", "'-DSTEP=(2 + 3)'")
        .write("tree/main.c", main)
        .write("rules.mk", "EARLY_FLAGS = -DSTEP=3\n");
    let run = folder.convert("tree --out-dir out --target aipo");
    let run = run.succeeded().said("pathed.c: it will run as written");
    assert_eq!(run.stderr.matches("warning").count(), 1, "{}", run.stderr);

    let build = folder.make_converted("out program").never_said("freia");
    assert!(!build.stdout.contains("no rule"), "{}", build.stdout);
    let run = folder.start("out/program");
    assert_eq!((run.stat("helper_runs"), &*run.stdout), (4, "3456\n"));
    let hooked = folder.bytes_of("out/GNUmakefile");
    assert!(hooked.starts_with(&folder.bytes_of("tree/GNUmakefile")));
    folder
        .convert("out --out-dir again --target none")
        .succeeded();
    assert!(folder.bytes_of("again/GNUmakefile") == hooked);
}

#[test]
fn a_makefile_that_will_not_build_the_converted_files_gets_a_warning() {
    let folder = small_tree();
    let top = folder.path("tree").canonicalize().unwrap();
    let makefile = format!("TOP = {}\nall:\n\tg++ -c fused.c\n", top.display());
    folder.write("tree/Makefile", makefile);
    folder
        .convert("tree --out-dir out")
        .succeeded()
        .said("Makefile: it names the original tree")
        .said("fused.c: not converted, because it is compiled as C++");

    folder.write("tree/Makefile", "$(error set BOARD)\n");
    let run = folder.convert("tree --dry-run --target none").succeeded();
    run.said("`make -n` failed: set BOARD");
}

#[test]
fn a_copy_of_a_configured_cmake_tree_builds_its_own_files() {
    let folder = small_tree();
    let project = "cmake_minimum_required(VERSION 3.21)\nproject(demo C)\n\
                   add_executable(main main.c fused.c)\nadd_compile_definitions(STEP=6)";
    folder.write("tree/CMakeLists.txt", project);
    let cmake = |line: &str| Run::of(folder.command("cmake").args(line.split(' '))).succeeded();
    cmake("-S tree -B tree/build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
    let run = folder.convert("tree --out-dir out --target aipo");
    run.succeeded().printed_line("launch.cmake");
    cmake("-S out -B out/build -C out/freia-support/launch.cmake");
    folder.make_converted("out/build").never_said("warning");
    let run = folder.start("out/build/main");
    assert_eq!((run.stat("helper_runs"), &*run.stdout), (1, "7\n"));
}

#[test]
fn a_makefile_that_appears_later_is_not_hidden() {
    let folder = small_tree();
    folder.write("tree/win32/port.c", "#include <windows.h>\n");
    let run = folder.convert("tree --out-dir out --target none --exclude win32");
    run.succeeded();
    folder.convert("out --check").succeeded();
    assert!(folder.path("out/win32/port.c").exists());
    folder.write(
        "out/Makefile",
        "configured: main.c fused.c\n\tcc -o $@ $^\n",
    );
    folder.make_converted("out");
    folder.start("out/configured").measured(2, false);

    // A program without image code links although no runtime can be had.
    folder.write("out/tool.c", "int main(void) { return 0; }");
    let mut make = folder.command("make");
    make.env("FREIA_RUST_TARGET", "no-such-machine");
    Run::of(make.args(["-C", "out", "tool"])).succeeded();
}

#[test]
fn a_shared_library_that_carries_the_runtime_hides_no_library_of_the_users() {
    let folder = small_tree();
    let makefile = "CFLAGS = -fPIC\nLDFLAGS = -L. '-Wl,-rpath,$$ORIGIN'\nall: ours static shared\n\
                    libfused.so libown.so: lib%.so: %.o\n\t$(CC) -shared $(SCRIPT) -o $@ $^\n\
                    own.a: own.o\n\tar rc $@ $^\n\
                    ours: main.o libfused.so\n\t$(CC) $(LDFLAGS) -o $@ $< -lfused\n\
                    static: main.o libfused.so own.a\n\t$(CC) $(LDFLAGS) -o $@ $^\n\
                    shared: main.c libfused.so libown.so\n\t$(CC) $(LDFLAGS) -o $@ $< -lfused -lown\n";
    let own = "#include <freia.h>\n\
               freia_status freia_aipo_global_max(const freia_data2d *in, int32_t *most)\n\
               { *most = 77; return 0; }";
    folder
        .write("tree/Makefile", makefile)
        .write("tree/own.c", own)
        .write("tree/exports", "{ global: measure; local: *; };");
    folder.convert("tree --out-dir out").succeeded();
    folder.make_converted("out");
    folder.start("out/ours").measured(2, true);
    folder.start("out/static").measured(77, false);
    folder.start("out/shared").measured(77, false);

    fs::remove_file(folder.path("out/libfused.so")).unwrap();
    let mut make = folder.command("make");
    make.args(["-C", "out", "static", "SCRIPT=-Wl,--version-script=exports"]);
    Run::of(&mut make)
        .exited_with(2)
        .said("libfused.so has a private copy of our `freia_aipo_global_max`");
}

#[test]
fn a_freia_library_of_the_users_keeps_its_place() {
    let folder = small_tree();
    folder.copy_in("runtime/include", "tree/own");
    let makefile = "CFLAGS = -Iown -fPIC\nall: static shared\n\
                    static: main.o fused.o own/library.o\n\t$(CC) -o $@ $^\n\
                    shared: main.o fused.o own/libboard.so\n\
                    \t$(CC) -o $@ main.o fused.o -L own -lboard '-Wl,-rpath,$$ORIGIN/own'\n\
                    own/libboard.so: own/library.o\n\t$(CC) -shared -o $@ $^\n";
    folder
        .write("tree/Makefile", makefile)
        .write("tree/own/library.c", include_str!("../c/own_library.c"));
    folder.convert("tree --out-dir out").succeeded();
    folder.make_converted("out").never_said("warning");
    folder.make_through_cc("tree", "cpu");
    for program in ["out/static", "out/shared", "tree/static", "tree/shared"] {
        let run = folder.start(program).succeeded();
        assert_eq!((run.stdout.as_str(), run.stat("helper_runs")), ("41\n", 0));
    }

    let field = "uint32_t bpp;";
    folder.replace_in("tree/own/freiaCommonTypes.h", field, "uint32_t id, bpp;");
    fs::remove_file(folder.path("tree/own/library.c")).unwrap();
    let run = folder.convert("tree --dry-run").exited_with(101);
    run.said("lay out `freia_data2d` differently");
}
