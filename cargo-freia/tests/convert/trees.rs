//! Trees as they are found, and things that go wrong.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::small_tree;
use crate::support::package::Package;
use crate::support::{CARGO_FREIA, FUSED_C, Folder, MAIN_C, Run};

#[test]
fn a_messy_tree_without_a_makefile_is_converted_around_its_bad_file() {
    let folder = Folder::new();
    let twin = format!(
        "#include \"sub/step.h\"\n{}",
        FUSED_C.replace("measure", "twin")
    );
    folder
        .write("tree/my app/main.c", MAIN_C)
        .write("tree/a/fused.c", FUSED_C)
        .write("tree/b/fused.c", twin)
        .write("tree/headers/sub/step.h", "#define STEP 4\n")
        .write("tree/data/frame.bin", [0, 255, 13, 10])
        .write(
            "tree/bad.c",
            "int fine;\nint broken(void) { return 1 +; }\n",
        );
    symlink("..", folder.path("tree/a/up")).unwrap();
    symlink("self", folder.path("tree/self")).unwrap();
    for state in ["files written", "nothing to change"] {
        let run = folder
            .convert("tree --out-dir tree/out --target aipo")
            .exited_with(101);
        run.said("error: bad.c")
            .said("bad.c:2:30")
            .said("warning: a/up: this link loops")
            .said("warning: self: this link loops")
            .said("a/fused.c: 1 region")
            .printed_line("2 regions in 2 of 4 C files")
            .printed_line(state);
    }
    assert!(!folder.path("tree/out/out").exists());
    for name in ["bad.c", "data/frame.bin"] {
        let [old, new] = ["tree", "tree/out"].map(|at| folder.bytes_of(&format!("{at}/{name}")));
        assert_eq!(old, new);
    }
    folder.make_converted("tree/out").never_said("warning");
    assert_eq!(folder.start("tree/out/my app/main").stat("helper_runs"), 1);
    assert_eq!(folder.snapshot("tree/out/freia-support/helpers").len(), 2);
    // A build may compile every C file that it finds.
    let ours = walkdir::WalkDir::new(folder.path("tree/out/freia-support")).into_iter();
    let mut ours = ours.flatten().map(walkdir::DirEntry::into_path);
    assert_eq!(
        ours.find(|it| it.extension().is_some_and(|it| it == "c")),
        None
    );

    fs::remove_dir_all(folder.path("tree/b")).unwrap();
    fs::remove_file(folder.path("tree/bad.c")).unwrap();
    folder.convert("tree --out-dir tree/out").succeeded();
    assert!(!folder.path("tree/out/b/fused.c").exists());
    assert_eq!(folder.snapshot("tree/out/freia-support/helpers").len(), 1);
}

#[test]
fn compile_commands_give_the_flags_and_are_remembered() {
    let folder = small_tree();
    folder.write("tree/other.c", "#error freia_ is for another system\n");
    folder.write("tree/build/step.h", "#define STEP 6\n");
    let directory = folder.path("tree/build");
    let entries = json!([
        {"directory": directory, "file": "../fused.c", "command": "cc -I/o'neil -I #b -include step.h -c ../fused.c"},
        {"directory": directory, "file": "../fused.c", "command": "cc -DSTEP=2 -c ../fused.c"},
        {"directory": directory, "file": "../main.c", "arguments": ["clang", "-c", "--", "../main.c"]},
    ]);
    folder.write(
        "tree/build/compile_commands.json",
        format!("\u{feff}{entries}"),
    );
    let run = folder
        .convert("tree --out-dir out --target aipo")
        .succeeded();
    run.said("fused.c: it is compiled with two sets of flags")
        .said("other.c: not converted");
    folder.make_converted("out").never_said("warning");
    let run = folder.start("out/main");
    assert_eq!((run.stat("helper_runs"), run.stdout.as_str()), (1, "7\n"));
    folder.convert("out --check").succeeded();

    folder.write("tree/build/compile_commands.json", "[{\n\"directory\": 1}]");
    let run = folder.convert("tree --dry-run").exited_with(101);
    run.said("compile_commands.json: invalid type")
        .said("line 2");
}

#[test]
fn no_work_is_overwritten() {
    let folder = small_tree();
    folder.write("busy/notes.txt", "mine");
    for (out, complaint) in [
        ("tree/.", "is the tree itself"),
        (".", ". holds tree"),
        ("busy", "busy is neither empty nor a converted tree"),
    ] {
        folder
            .convert(&format!("tree --out-dir {out}"))
            .exited_with(2)
            .said(complaint);
    }
    folder
        .convert("tree --out-dir out --target aipo")
        .succeeded();
    folder.replace_in("out/main.c", "main", "main /* mine */");
    folder
        .convert("tree --out-dir out")
        .exited_with(101)
        .said("main.c has been edited");
    assert_ne!(folder.bytes_of("out/main.c"), MAIN_C.as_bytes());

    let git = |line: &str| {
        let line = format!("-C tree -c user.name=a -c user.email=a@example.com {line}");
        Run::of(folder.command("git").args(line.split(' '))).succeeded()
    };
    folder
        .convert("tree --in-place")
        .exited_with(101)
        .said("--allow-no-vcs");
    git("init");
    git("add fused.c");
    git("commit --no-gpg-sign -m first");
    folder
        .convert("tree --in-place")
        .exited_with(101)
        .said("?? main.c");
    assert!(!folder.path("tree/freia-support").exists());
    git("add main.c");
    let run = folder.convert("tree --in-place").exited_with(101);
    run.said("--allow-staged");
    let run = folder.convert("tree --in-place --allow-staged --target aipo");
    run.succeeded();
    git("status --short")
        .printed_line(" M fused.c\nA  main.c\n?? GNUmakefile\n?? freia-support/\n");
}

#[test]
fn a_write_that_stops_halfway_harms_no_file() {
    let folder = small_tree();
    let long = "x".repeat(3 << 20);
    folder.write("tree/frames.bin", &long);
    // The limit on a file's size either kills the process in a write, or fails the write.
    let line = "tree --out-dir copy --target none";
    for setup in ["", "trap '' XFSZ;"] {
        let script = format!("ulimit -c 0; ulimit -f 2048; {setup} exec \"$0\" convert {line}");
        let run = Run::of(folder.command("sh").args(["-c", &script, CARGO_FREIA]));
        assert!(
            !run.status.success() && !folder.path("copy/frames.bin").exists(),
            "{run:?}"
        );
        assert_eq!(
            run.stderr.contains("cannot write"),
            !setup.is_empty(),
            "{run:?}"
        );
    }
    folder.convert(line).succeeded();
    assert!(folder.bytes_of("copy/frames.bin") == long.as_bytes());
    assert!(folder.snapshot("copy/freia-support/build").is_empty());
}

#[test]
fn recursive_makefiles_keep_their_own_compilers_flags_and_headers() {
    let folder = Folder::new();
    let fused = format!("#include \"../inc/outer.h\"\n{FUSED_C}");
    let top = "CC = clang\nprogram: main.o\n\tcd lib; make\n\t$(CC) -o $@ $^ lib/fused.o -lfreia\n";
    folder
        .write("tree/Makefile", top)
        .write("tree/main.c", MAIN_C)
        .write(
            "tree/lib/makefile",
            "CC := gcc\nCFLAGS = -I../config -DBASE=3 -flto\nfused.o:\n",
        )
        .write("tree/lib/fused.c", fused)
        .write("tree/lib/step.h", "#define STEP 100\n")
        .write("tree/inc/outer.h", "#include \"step.h\"\n")
        .write("tree/config/step.h", "#define STEP (BASE + 1)\n");
    let before = folder.snapshot("tree");
    folder
        .convert("tree --out-dir out --target aipo")
        .succeeded();
    assert!(folder.snapshot("tree") == before);
    let build = folder.make_converted("out").never_said("freia");
    build
        .printed_line("gcc -I../config")
        .printed_line("clang -o program");
    let run = folder.start("out/program");
    assert_eq!((run.stat("helper_runs"), run.stdout.as_str()), (1, "5\n"));
}

#[test]
fn a_tree_for_an_external_runtime_asks_for_nothing_of_ours() {
    let folder = small_tree();
    folder.copy_in("runtime/include", "tree/board");
    folder.write("tree/Makefile", "CFLAGS = -Iboard\nfused.o:\n");
    let mut convert = folder.freia(&["convert", "tree", "--out-dir", "out", "--target", "aipo"]);
    Run::of(convert.env("FREIA_SETTINGS", "runtime=external")).succeeded();
    folder.convert("out --check").succeeded();
    assert!(!folder.path("out/freia-support/rust").exists());
    folder.make_converted("out").never_said("warning");
    let symbols = |flag| Run::of(folder.command("nm").args([flag, "out/fused.o"])).stdout;
    assert!(symbols("--defined-only").contains("freia_helper_"));
    assert!(!symbols("--undefined-only").contains("freia_rt_"));
    Run::of(&mut folder.freia(&["cc", "out/fused.o", "out/main.c"])).succeeded();
    assert_eq!(folder.start("a.out").stdout, "2\n");
}

#[test]
fn a_build_script_accelerates_a_converted_package_afresh() {
    let package = Package::new("converted");
    let run = package.folder.convert(". --in-place --allow-no-vcs");
    run.succeeded().printed_line("1 region");
    package.folder.replace_in("c/fused.c", "STEP 1", "STEP 4");
    package.run().measured(5, true);
}
