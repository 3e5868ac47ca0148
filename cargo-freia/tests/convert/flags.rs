//! A converted tree is built with flags that its conversion did not see.

use super::small_tree;
use crate::support::{Folder, Run, YOCTO_COMPILER};

/// Compiles `fused.c` through the launcher, and lists the helpers in the object.
fn compile(folder: &Folder, line: &str) -> (Run, String) {
    let mut launcher = folder.command(folder.path("out/freia-support/cc"));
    launcher.current_dir(folder.path("out"));
    let build = Run::of(launcher.args(line.split(' ')).arg("fused.c")).succeeded();
    let symbols = Run::of(folder.command("nm").args(["-j", "out/fused.o"])).stdout;
    let helpers = symbols.lines().filter(|it| it.contains("freia_helper_"));
    (build, helpers.collect())
}

#[test]
fn a_flag_that_may_change_the_meaning_leaves_the_code_as_written() {
    let folder = small_tree();
    folder.replace_in("tree/fused.c", "STEP 1", "STEP (int)(0.1 * 10)");
    let run = folder.convert("tree --out-dir out --target aipo");
    run.succeeded();
    for flags in [
        "gcc --coverage",
        "gcc -frounding-math",
        "gcc -fno-trapv -ftrapv",
        "gcc -fno-builtin",
        "gcc -fplan9-extensions",
        "clang -fsanitize=integer,null",
    ] {
        let (build, helpers) = compile(&folder, &format!("{flags} -c"));
        build.said("runs as written, because its code");
        assert_eq!(helpers, "", "{flags}");
    }
    for line in [
        "gcc -ftrapv -fno-trapv -fno-strict-aliasing -fsanitize=undefined -c",
        "clang -c --",
    ] {
        let (build, helpers) = compile(&folder, line);
        build.never_said("warning");
        assert_ne!(helpers, "", "{line}");
    }

    let run = folder.convert("tree --out-dir out -- -frounding-math -fwrapv");
    run.succeeded();
    let (build, _) = compile(&folder, "gcc -frounding-math -fwrapv -c");
    build.never_said("warning");
    let run = folder
        .convert("tree --out-dir out -- --coverage")
        .succeeded();
    run.said("warning: fused.c: not converted, because `--coverage`");
    assert_eq!(
        folder.bytes_of("out/fused.c"),
        folder.bytes_of("tree/fused.c")
    );
}

#[test]
fn helpers_get_every_flag_but_those_of_dialect_and_optimisation() {
    let folder = small_tree();
    let run = folder.convert("tree --out-dir out --target aipo");
    run.succeeded();
    let spy = "case \"$*\" in *helpers/*) echo \"$*\" ;; esac; exec gcc \"$@\"";
    folder.write("out/spy", spy);
    let kept = "-fstack-protector-strong -fstack-clash-protection -Wa,--noexecstack -Xassembler \
                --warn --param ssp-buffer-size=4 -fno-plt -fno-delete-null-pointer-checks -pg";
    let line = format!("sh spy -O0 -std=c11 -Wall -DA=1 {kept} -fno-inline -c");
    let (build, hardened) = compile(&folder, &line);
    assert!(
        build.stdout.starts_with(&format!("{kept} -isystem")),
        "{build:?}"
    );
    let (_, plain) = compile(&folder, "sh spy -c");
    assert!(!plain.is_empty() && plain != hardened, "{plain}");
}

#[test]
fn helpers_find_the_c_library_where_the_flags_say() {
    let folder = small_tree();
    let convert = [
        "convert",
        "tree",
        "--out-dir",
        "out",
        "--cc",
        YOCTO_COMPILER,
    ];
    Run::of(&mut folder.freia(&convert)).succeeded();
    let line = format!("{YOCTO_COMPILER} -c");
    let (build, helpers) = compile(&folder, &line);
    assert!(!helpers.is_empty(), "{build:?}");
}

#[test]
fn a_target_that_ignores_an_external_runtime_says_so() {
    let folder = small_tree();
    let mut convert = folder.freia(&["convert", "tree", "--dry-run", "--target", "mppa"]);
    let run = Run::of(convert.env("FREIA_SETTINGS", "runtime=external"));
    run.succeeded().said("is ignored: target mppa");
}
