//! A helper runs only if the linker leads each name to the definition whose meaning it has.

mod runtime;

use std::fs;

use crate::support::{FUSED_C, Folder, MAIN_C, OWN_LIBRARY, Run, repository};
use crate::{COMPILERS, cc, sources, start};

const LINKERS: [&str; 3] = ["-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld"];

/// Runs another program on a line of words that spaces separate.
#[track_caller]
fn tool(folder: &Folder, line: &str) {
    let (program, arguments) = line.split_once(' ').unwrap();
    Run::of(folder.command(program).args(arguments.split(' '))).succeeded();
}

/// A program that prints 16, and replacements for what it uses.
fn replaceable() -> Folder {
    let folder = Folder::new();
    folder.write("caller.c", include_str!("../c/linking/caller.c"));
    folder.write(
        "far.c",
        "int far(void) { return 2; } const int offsets[] = {3, 4};",
    );
    folder.write("main.c", MAIN_C);
    folder
}

#[test]
fn a_followed_function_may_be_wrapped_or_redefined_in_any_spelling() {
    let folder = replaceable();
    folder.write("other.c", "int other(void) { return 5; }");
    folder.write("wrapper.c", "int __wrap_far(void) { return 5; }");
    folder.write("flags", "--wrap far");
    folder.write("script", "far = other;");
    tool(&folder, "cc -c other.c wrapper.c main.c");
    let build = |flags: &str| {
        cc(
            &folder,
            &format!("--target aipo caller.c far.c main.o other.o {flags}"),
        )
        .said("1 region");
        start(&folder, "a.out")
    };
    for flags in LINKERS
        .into_iter()
        .chain(["-O2 -flto", "-O2 -flto --cc clang", "-static"])
    {
        build(flags).measured_by_helper(16);
    }
    for flags in [
        "wrapper.o -Wl,--gc-sections,@flags",
        "wrapper.o -Xlinker --wrap=far -fuse-ld=lld --cc clang",
        "-Wl,--defsym,far=other -fuse-ld=gold",
        "script",
    ] {
        build(flags).measured(19, false);
    }
}

#[test]
fn a_shared_librarys_functions_and_constants_may_be_interposed() {
    let folder = replaceable();
    let replacements = [
        ("int near(void) { return 2; }", 26),
        ("int far(void) { return 0; }", 14),
        ("const int offsets[] = {0, 9};", 21),
    ];
    for (number, (source, _)) in replacements.iter().enumerate() {
        folder.write("other.c", source);
        tool(&folder, &format!("cc -shared -fPIC other.c -o {number}.so"));
    }
    for compiler in COMPILERS {
        let library = "--target aipo -shared -fPIC caller.c far.c -o libcaller.so";
        cc(&folder, &format!("--cc {compiler} {library}")).said("1 region");
        tool(&folder, "cc main.c ./libcaller.so");
        start(&folder, "a.out").measured_by_helper(16);
        for (number, &(_, result)) in replacements.iter().enumerate() {
            let mut program = folder.command(folder.path("a.out"));
            program.env("LD_PRELOAD", format!("./{number}.so"));
            Run::with_stats(&mut program).measured(result, false);
        }
    }
}

#[test]
fn inline_functions_and_the_mathematics_library_may_be_replaced() {
    let folder = replaceable();
    let caller = include_str!("../c/linking/caller.c");
    let near = "int near(void) { return 1; }";
    let rounding = "#include <math.h>\ndouble one = 1; int near(void) { return lround(one); }";
    let own = "long lround(double x) { return 2; }";
    for (source, other, flags) in [
        (
            rounding,
            &*own.replace("lround", "__wrap_lround"),
            "-Wl,--wrap=lround",
        ),
        (rounding, own, "-O2"),
        (
            &format!("extern inline __attribute__((gnu_inline)) {near}"),
            "int near(void) { return 2; }",
            "-O0",
        ),
    ] {
        folder.write("caller.c", caller.replace(near, source));
        folder.write("other.c", other);
        tool(&folder, "cc -c other.c main.c");
        let line = format!("--target aipo caller.c far.c main.o other.o -lm {flags}");
        cc(&folder, &line).succeeded();
        assert_eq!(start(&folder, "a.out").stdout, "26\n", "{source} {flags}");
    }
    folder.write("caller.c", caller.replace(near, rounding));
    cc(&folder, "--target aipo caller.c far.c main.o -lm").succeeded();
    start(&folder, "a.out").measured_by_helper(16);

    folder.write(
        "caller.c",
        caller.replace(near, &format!("extern inline {near}")),
    );
    let library = "--target aipo --cc clang -shared -fPIC caller.c far.c -o libcaller.so";
    cc(&folder, library).succeeded();
    tool(&folder, "cc main.o ./libcaller.so");
    start(&folder, "a.out").measured_by_helper(16);
    tool(&folder, "cc main.o other.o ./libcaller.so");
    start(&folder, "a.out").measured(26, false);
}

#[test]
fn a_check_in_the_users_own_header_keeps_its_meaning() {
    let folder = sources();
    let mut copy = folder.command("cp");
    Run::of(copy.arg("-R").arg(repository("runtime/include")).arg("own")).succeeded();
    let dilate = "freia_cipo_dilate(out, in, 8, 1)";
    let checked = format!("0; if (freia_common_check_image_bpp_compat(out, in, NULL)) {dilate}");
    let source = FUSED_C.replace(dilate, &checked);
    folder.write("fused.c", source);
    cc(&folder, "-Iown fused.c main.c").succeeded();
    start(&folder, "a.out").measured(2, true);
    let header = fs::read_to_string(folder.path("own/freiaCommonData.h")).unwrap();
    folder.write(
        "own/freiaCommonData.h",
        header.replace("next->bpp != first->bpp", "1"),
    );
    cc(&folder, "-Iown fused.c main.c").succeeded();
    assert_eq!(start(&folder, "a.out").stdout, "1\n");
}

#[test]
fn a_wrapper_sees_an_image_that_would_not_be_stored() {
    let folder = replaceable();
    folder.write("context.c", include_str!("../c/linking/context.c"));
    folder.write(
        "main.c",
        r#"#include <stdio.h>
        #include "freia.h"
        void start(void), reset(void);
        int step(freia_data2d *);
        int __wrap_freia_aipo_set_constant(freia_data2d *t) { return printf("%d", *(uint8_t *)t->raw); }
        int main(void) { start(); step(freia_common_create_data(8, 4, 4)); reset(); }"#,
    );
    cc(&folder, "--target aipo -c context.c main.c").said("1 region");
    cc(
        &folder,
        "context.o main.o -Wl,--wrap=freia_aipo_set_constant",
    )
    .succeeded();
    assert_eq!(start(&folder, "a.out").stdout, "255");
}

#[test]
fn freias_functions_and_kernels_may_be_wrapped_or_interposed() {
    let folder = sources();
    folder.write("wrapper.c", OWN_LIBRARY.replace("freia_", "__wrap_freia_"));
    let dilate = "freia_aipo_dilate_8c(out, in, freia_morpho_kernel_8c)";
    folder.write(
        "fused.c",
        FUSED_C.replace("freia_cipo_dilate(out, in, 8, 1)", dilate),
    );
    cc(&folder, "-fPIC -c fused.c main.c wrapper.c").succeeded();
    for linker in LINKERS {
        let wrap = "-Wl,--wrap=freia_aipo_global_max";
        cc(&folder, &format!("{linker} fused.o main.o")).succeeded();
        start(&folder, "a.out").measured(2, true);
        cc(
            &folder,
            &format!("{linker} fused.o main.o wrapper.o {wrap}"),
        )
        .succeeded();
        start(&folder, "a.out").measured(77, false);
    }

    cc(&folder, "-shared fused.o -o libfused.so").succeeded();
    for (source, result, is_fused) in [
        (OWN_LIBRARY, 77, false),
        ("const int freia_morpho_kernel_8c[9];", 1, false),
        // This copies the kernel into the program, and needs more of the API than the library does.
        (
            "extern const int freia_morpho_kernel_8c[9]; int freia_shutdown(void);\n\
             int first(void) { return freia_morpho_kernel_8c[0] + freia_shutdown(); }",
            2,
            true,
        ),
    ] {
        folder.write("other.c", source);
        tool(&folder, "cc main.o other.c ./libfused.so");
        start(&folder, "a.out").measured(result, is_fused);
    }
}

#[test]
fn exported_arrays_are_aligned_as_c_compilers_expect() {
    let folder = Folder::new();
    folder.write("main.c", include_str!("../c/linking/arrays.c"));
    for linker in LINKERS {
        cc(&folder, &format!("--cc clang -O2 {linker} main.c")).succeeded();
        let output = start(&folder, "a.out").succeeded().stdout;
        assert_eq!(output, "0 010111010\n0 011111011\n0 111111111\n0\n");
    }
}

#[test]
fn the_users_library_serves_however_it_is_linked() {
    let folder = sources();
    folder.write("own.c", OWN_LIBRARY).write("shared/empty", "");
    folder.write("script", "INPUT(-lown)");
    cc(&folder, "-fPIC -c fused.c main.c own.c").succeeded();
    tool(&folder, "ar rc libfreia.a own.o");
    tool(&folder, "cc -shared own.o -o shared/libown.so");
    for (search, libraries) in [
        ("", "own.o"),
        ("", "own.c"),
        ("", "-static libfreia.a"),
        (".", "-lfreia"),
        ("shared", "-lown -fuse-ld=gold"),
        ("", "-Wl,-Lshared,--as-needed,-l:libown.so"),
        ("", "-Lshared script -fuse-ld=lld"),
    ] {
        let mut link = folder.freia(&["cc", "main.o", "fused.o", "-Wl,-rpath,shared"]);
        link.args(libraries.split(' ')).env("LIBRARY_PATH", search);
        let link = Run::of(&mut link).succeeded().said("trust-library=true");
        assert_eq!(link.stderr.matches("cargo freia compare").count(), 1);
        let run = start(&folder, "a.out").measured(77, false);
        assert_eq!((run.stderr.as_str(), run.stat("guard_failures")), ("", 1));
    }

    // A header may be the whole library.
    let inline = OWN_LIBRARY.replace("void *in", "const freia_data2d *in");
    let header =
        "#define freia_aipo_global_max unused\n#include <freia.h>\n#undef freia_aipo_global_max";
    folder.write(
        "inline.c",
        format!("{header}\nstatic inline {inline}\n{FUSED_C}"),
    );
    cc(&folder, "inline.c main.o").succeeded();
    assert_eq!(start(&folder, "a.out").stdout, "77\n");
}

#[test]
fn the_users_library_serves_a_shared_library_that_carries_the_runtime() {
    let folder = sources();
    folder.write("own.c", OWN_LIBRARY).write("a b/empty", "");
    folder.write("exports", "{ global: measure; local: *; };");
    cc(&folder, "-fPIC -c fused.c main.c own.c").succeeded();
    cc(&folder, "-shared -s fused.o -o libfused.so").succeeded();
    tool(&folder, "ar rc libstatic.a own.o");
    tool(&folder, "cc -shared own.o -o libown.so");
    fs::copy(folder.path("libown.so"), folder.path("a b/libfar.so")).unwrap();
    for linker in LINKERS {
        for library in ["-lown", "./libown.so", "-lstatic", "-lfar", "own.o"] {
            let mut link = folder.freia(&["cc", linker, "main.o", "-L.", "-La b", "-lfused"]);
            let link = Run::of(link.args([library, "-Wl,-rpath,.:a b"])).succeeded();
            assert_eq!(link.stderr.matches("trust-library=true").count(), 1);
            start(&folder, "a.out").measured(77, false);
        }
    }
    let link = cc(&folder, "main.o ./libfused.so").succeeded();
    link.never_said("trust-library");
    start(&folder, "a.out").measured(2, true);

    let private = "-shared fused.o -Wl,--version-script=exports -o libfused.so";
    cc(&folder, private).succeeded();
    cc(&folder, "main.o ./libfused.so ./libown.so")
        .exited_with(101)
        .said("libfused.so has a private copy of our `freia_aipo_global_max`");
}

#[test]
fn compare_checks_a_library_that_is_trusted() {
    let folder = sources();
    folder.write("own.c", OWN_LIBRARY);
    tool(&folder, "cc -c own.c");
    let mut compare = folder.freia(&["compare", "--runs", "1", "fused.c", "main.c", "own.o"]);
    let run = Run::of(compare.env("FREIA_SETTINGS", "trust-library=true"));
    run.exited_with(1).never_said("trust-library");
}

#[test]
fn objects_with_other_flags_or_targets_share_no_helper() {
    let folder = sources();
    let helpers = |flags: &str| {
        cc(&folder, &format!("{flags} -c fused.c")).succeeded();
        let symbols = Run::of(folder.command("nm").args(["-g", "fused.o"])).stdout;
        let words = symbols.split_whitespace().map(str::to_owned);
        Vec::from_iter(words.filter(|word| word.starts_with("freia_helper_")))
    };
    let plain = helpers("--target aipo");
    assert!(!plain.is_empty());
    assert_eq!(helpers("--target aipo -Wall -DUNUSED"), plain);
    for flags in [
        "--target cpu",
        "--target aipo -mtune=native",
        "--target aipo -fsanitize=undefined",
        "--target aipo --cc clang",
    ] {
        assert!(
            helpers(flags).iter().all(|it| !plain.contains(it)),
            "{flags}"
        );
    }
}

#[test]
fn programs_for_the_original_headers_work_and_keep_their_memory() {
    let folder = Folder::new();
    folder.write("main.c", include_str!("../c/linking/original.c"));
    let output = |flags: &str| {
        cc(
            &folder,
            &format!("--target none -Wall -Werror main.c {flags}"),
        )
        .succeeded();
        start(&folder, "a.out").succeeded().stdout
    };
    let inline = output("--cc gcc");
    assert!(
        inline.starts_with("7 7; 1011; 2/0/9/0/-9 2/0/9/0/-9 1/-300/9/0/-9"),
        "{inline}"
    );
    assert_eq!(output("--cc clang"), inline);
    assert_eq!(output("-DOWN_HEADER"), inline);
    assert_eq!(output("-DFREIA_CONST= -std=c99 -pedantic"), inline);

    // With no room for the last fields, the struct needs a library that knows it.
    fs::remove_file(folder.path("a.out")).unwrap();
    let short = "-DOWN_HEADER -DSHORTER";
    cc(&folder, &format!("{short} -c main.c")).said("too small for our `freia_common_init_data`");
    cc(
        &folder,
        &format!("{short} -c main.c -Dmain=twin -Don_exit_=unused -o twin.o"),
    )
    .succeeded();
    cc(&folder, "main.o")
        .exited_with(1)
        .said("needs_our_structs");
    let own = "void freia_common_init_data(void) {} void freia_common_init_data_link(void) {}";
    folder.write("own.c", own);
    cc(&folder, "main.o twin.o own.c").succeeded();
}

impl Run {
    /// As [`Run::measured`], for the `aipo` target, whose helpers call the library.
    #[track_caller]
    fn measured_by_helper(self, number: i32) {
        let run = self.succeeded();
        assert_eq!(run.stdout, format!("{number}\n"));
        assert_eq!(
            (run.stat("helper_runs"), run.stat("guard_failures")),
            (1, 0)
        );
    }
}
