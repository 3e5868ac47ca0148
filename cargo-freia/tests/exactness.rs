//! Corners that random programs seldom reach. Each file must print the same on every target.

mod support;

use support::{FUSED_C, Folder, MAIN_C, Program, Run, TARGETS, repository};

fn prints_the_same(name: &str, flags: &[&str]) {
    prints_the_same_on(&TARGETS, name, flags);
}

fn prints_the_same_on(targets: &[&str], name: &str, flags: &[&str]) {
    let file = [repository("cargo-freia").join(format!("tests/c/exactness/{name}.c"))];
    let run = |target| {
        Program::from_files(&file, target, flags)
            .run(&[])
            .succeeded()
    };
    let expected = run("none").stdout;
    for target in targets {
        let run = run(target);
        for (got, wanted) in run.stdout.lines().zip(expected.lines()) {
            assert_eq!(got, wanted, "on {target} with {flags:?}");
        }
        assert_eq!(run.stdout, expected, "on {target}");
        assert!(run.stat("helper_runs") > 0, "{target} fused nothing");
    }
}

/// What surrounds the image calls is read alike for all targets, so the quickest one serves.
fn is_read_right(name: &str, flags: &str) {
    prints_the_same_on(&["aipo"], name, &Vec::from_iter(flags.split(' ')));
}

#[test]
fn habits_of_old_c_keep_their_meaning() {
    prints_the_same("legacy", &["-O1", "-std=gnu89", "-w", "-lm"]);
}

#[test]
fn stores_keep_their_order() {
    prints_the_same("stores", &["-O2"]);
}

#[test]
fn corners_of_the_language_keep_their_meaning() {
    prints_the_same("language", &["-O1", "-fopenmp"]);
}

#[test]
fn what_was_not_read_is_unknown() {
    is_read_right("unread", "--cc gcc -O1 -w");
}

#[test]
fn pragmas_keep_their_meaning() {
    is_read_right("pragmas", "--cc gcc -O1 -fopenmp");
}

#[test]
fn a_print_waits_only_if_nothing_can_tell() {
    is_read_right("prints", "--cc gcc -O1 -w -lm");
    is_read_right("prints", "--cc clang -O2 -w -D_FORTIFY_SOURCE=0 -lm");
}

#[test]
fn flags_keep_their_meaning() {
    for flags in [
        "--cc gcc -O2 -lm -fshort-enums -fno-short-enums -fpack-struct=2 -frounding-math",
        "--cc gcc -O0 -lm -fno-short-enums -fshort-enums -fsingle-precision-constant -fno-builtin",
        "--cc clang -O2 -lm -funsigned-char -fsigned-char -ffp-model=strict",
    ] {
        is_read_right("flags", flags);
    }
}

#[test]
fn floating_point_that_does_not_run_does_not_trap() {
    is_read_right("flags", "--cc gcc -O1 -lm -DTRAPS");
}

/// No flag tells of what such a compiler does, as with one that is configured otherwise.
#[test]
fn the_compiler_has_the_last_word_on_constants() {
    let source = repository("cargo-freia/tests/c/exactness/flags.c");
    let [written, fused] = ["none", "aipo"].map(|target| {
        let folder = Folder::new();
        folder.write("cc.sh", "exec gcc -fshort-enums -fpack-struct=1 \"$@\"");
        let flags = ["--cc", "sh cc.sh", "-O1", "-lm"];
        Program::build(folder, &[&source], target, &flags).run(&[])
    });
    assert!(fused.stat("helper_runs") > 0);
    assert_eq!(fused.succeeded().stdout, written.stdout);
}

#[test]
fn some_flags_keep_a_file_as_written() {
    let folder = Folder::new();
    folder.write("fused.c", FUSED_C).write("main.c", MAIN_C);
    for (flag, why) in [
        ("--coverage", "`--coverage` counts on each statement"),
        ("-ftrapv", "`-ftrapv` may change what the code means"),
    ] {
        let mut build = folder.freia(&["cc", "--cc", "gcc", flag, "fused.c", "main.c"]);
        Run::of(&mut build).succeeded().said(why);
        Run::with_stats(&mut folder.command(folder.path("a.out"))).measured(2, false);
    }
}

#[test]
fn a_file_that_preprocessing_changes_stays_as_written() {
    let packed = "#define ONE 1\n#pragma pack(push, ONE)\nstruct s { char c; int i; };\n\
                  #pragma pack(pop)\n#define STEP sizeof(struct s)\n";
    let optimised = "#pragma GCC optimize(\"O2\")\n#ifdef __OPTIMIZE__\n#define STEP 5\n#endif\n";
    let plain = packed.replace("push, ONE", "push, 1") + "const char *built = __TIME__;\n";
    for (compiler, start, must_fuse) in [
        ("clang", packed, false),
        ("gcc", optimised, false),
        ("clang", &plain, true),
        ("gcc", &plain, true),
    ] {
        let folder = Folder::new();
        folder
            .write("fused.c", [start, FUSED_C].concat())
            .write("main.c", MAIN_C);
        let mut build = folder.freia(&["cc", "--target", "aipo", "--cc", compiler, "-g"]);
        Run::of(build.args(["fused.c", "main.c"])).succeeded();
        let run = Run::with_stats(&mut folder.command(folder.path("a.out")));
        assert_eq!(run.stdout, "6\n", "{compiler} {start}");
        assert!(!must_fuse || run.stat("helper_runs") > 0);
    }
}

/// As a debugger or a calibration tool would, this edits a constant in the finished program.
#[test]
fn a_constant_that_turns_out_otherwise_fails_its_guard() {
    let source = "#include \"freia.h\"
        static int32_t level = 0x5eed1e01;
        int main(void) {
            freia_data2d *im = freia_common_create_data(8, 1, 1);
            freia_aipo_add_const(im, im, level & 15);
            freia_aipo_mul_const(im, im, 2);
            printf(\"%d\\n\", freia_common_get(im, 0, 0));
        }";
    let program = Program::from_text(source, "aipo", &["--cc", "gcc", "-O0"]);
    assert_eq!(program.run(&[]).stat("guard_failures"), 0);
    let mut bytes = std::fs::read(program.folder.path("program")).unwrap();
    // The data come after the code, in which the guard has the same number.
    let level = bytes
        .windows(4)
        .rposition(|it| it == 0x5eed1e01_u32.to_le_bytes());
    bytes[level.unwrap()] = 3;
    program.folder.write("program", bytes);
    program.run(&[]).measured(6, false);
}

#[test]
fn a_print_of_the_programs_own_is_not_put_off() {
    let main = "#include \"freia.h\"
        int lines;
        int main(void) {
            freia_data2d *im = freia_common_create_data(8, 1, 1);
            freia_aipo_add_const(im, im, 1);
            printf(\"becomes puts\\n\");
            freia_aipo_add_const(im, im, lines);
            return freia_common_get(im, 0, 0);
        }";
    let folder = Folder::new();
    folder.write("main.c", main);
    folder.write(
        "uart.c",
        "extern int lines; int puts(const char *s) { return lines += !!s; }",
    );
    Run::of(folder.command("gcc").args(["-c", "uart.c"])).succeeded();
    let program = Program::build(folder, &["main.c", "uart.o"], "aipo", &["--cc", "gcc"]);
    program.run(&[]).exited_with(2);
}

#[test]
fn a_loop_that_never_ends_does_not_end_or_hold_back_a_print() {
    let source = "#include <unistd.h>
        #include \"freia.h\"
        int main(int argc, char **argv) {
            freia_data2d *im = freia_common_create_data(8, 1, 1);
            int32_t volume;
            ualarm(300000, 0);
            freia_aipo_not(im, im);
            if (argv[1]) { puts(\"started\"); fflush(stdout); }
            for (;;) {
                freia_aipo_not(im, im);
                freia_aipo_global_vol(im, &volume);
                if (volume == argc) break;
            }
            freia_common_destruct_data(im);
        }";
    let program = Program::from_text(source, "aipo", &["-O1"]);
    for (arguments, printed) in [(&[][..], ""), (&["verbose"], "started\n")] {
        let run = program.run(arguments);
        assert_eq!((run.status.code(), &*run.stdout), (None, printed));
    }
}
