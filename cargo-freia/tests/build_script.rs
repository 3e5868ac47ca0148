//! `freia_build::Build`, in packages that plain Cargo builds.

mod rust;
mod support;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::time::SystemTime;

use support::package::{MAIN_RS, Package};
use support::{FUSED_C, OWN_LIBRARY, Run};

const BROKEN_C: &str = "#error this file must not be compiled\n";

fn times(files: &[PathBuf]) -> Vec<SystemTime> {
    assert!(!files.is_empty());
    let time = |file: &PathBuf| file.metadata().unwrap().modified().unwrap();
    files.iter().map(time).collect()
}

#[test]
fn finds_only_the_packages_own_sources() {
    let package = Package::without_c("finds");
    package.manifest("[package.metadata.freia]\nexclude = ['./old/', 'c/draft.c']");
    let folder = &package.folder;
    let main = "int a(void), b(void);\n#include \"part.c\"\nint measure(void) { return SUM; }";
    folder.write("top.c", main);
    folder.write(
        "part.c",
        "#define SUM a() + b()\nint part(void) { return a(); }",
    );
    folder.write("include/step.h", "#define STEP 10");
    folder.write("c/one/same name.c", format!("#define MEASURE a\n{FUSED_C}"));
    let second = format!("#define MEASURE b\n#include <step.h>\n{FUSED_C}");
    folder.write("c/two/same name.c", second);
    symlink("one", folder.path("c/three")).unwrap();
    symlink("..", folder.path("c/loop")).unwrap();
    folder.write("nested/Cargo.toml", "");
    folder.write("cmake-out/CMakeCache.txt", "");
    for name in ".git/a.c c/.a.c nested/a.c cmake-out/a.c tests/a.c old/a.c c/draft.c".split(' ') {
        folder.write(name, BROKEN_C);
    }
    package.run().measured(13, true);
    package.assert_fresh();
}

#[test]
fn rebuilds_what_changed_and_nothing_else() {
    let package = Package::without_c("edits");
    let folder = &package.folder;
    folder.write("c/fused.c", format!("#include \"outer.h\"\n{FUSED_C}"));
    folder.write("c/outer.h", "#include \"../.hidden away/inner.h\"");
    folder.write(".hidden away/inner.h", "#define STEP 4");
    folder.write("c/other.c", "int other;");
    package.run().measured(5, true);
    package.assert_fresh();

    let other = package.outputs("other");
    let before = times(&other);
    folder.write(".hidden away/inner.h", "#define STEP 6");
    package.run().measured(7, true);
    folder.write("c/fused.c", FUSED_C);
    package.run().measured(2, true);
    assert_eq!(times(&other), before);

    let archive = package.outputs("libvision.a");
    let (before, bytes) = (times(&archive), fs::read(&archive[0]).unwrap());
    folder.write("c/fused.c", FUSED_C);
    package.run().measured(2, true);
    assert_eq!(times(&archive), before);

    folder.write("c/deeper/new.c", "int added;");
    assert_eq!(package.outputs("new").len(), 1);
    fs::remove_file(folder.path("c/deeper/new.c")).unwrap();
    assert_eq!(package.outputs("new").len(), 0);
    assert!(fs::read(&archive[0]).unwrap() == bytes);
    package.assert_fresh();

    folder.write("top.c", "int added;");
    assert_eq!(package.outputs("top").len(), 1);
    package.assert_fresh();
}

#[test]
fn takes_files_and_flags_as_cc_does() {
    let package = Package::new("flags");
    let checks = "#include <extra.h>\n\
                  #if __STDC_VERSION__ != 199901L || !__OPTIMIZE__ || !FLAG\n#error\n#endif\n";
    package.folder.write("c/checks.c", checks);
    package.folder.write("headers/extra.h", "int extra;");
    package.folder.write("c/unlisted.c", BROKEN_C);
    package.build_script(
        r#".file("c/fused.c").files(["c/checks.c"]).include("headers").define("STEP", "20")
           .flag("-DFLAG").flag_if_supported("-fno-such-flag").std("c99").opt_level(1)
           .warnings(true).extra_warnings(true).warnings_into_errors(true)"#,
    );
    package.run().measured(21, true);

    package.build_script(r#".file("c/missing.c")"#);
    package
        .run()
        .exited_with(101)
        .said("c/missing.c: No such file");
}

#[test]
fn shows_the_compilers_messages_at_the_users_lines() {
    let package = Package::new("messages");
    let folder = &package.folder;
    folder.write("c/fused.c", format!("\nstatic int spare;\n{FUSED_C}"));
    let run = package
        .run()
        .measured(2, true)
        .said("c/fused.c:2:12: warning");
    assert_eq!(run.stderr.matches("-Wunused-variable").count(), 1);
    folder.write("src/main.rs", format!("{MAIN_RS}\n"));
    package.run().said("c/fused.c:2:12: warning");

    folder.write("c/fused.c", format!("\n\nint x = oops;\n{FUSED_C}"));
    let run = package.run().exited_with(101);
    run.said("\n  c/fused.c:3:9: error").said("int x = oops;");
}

#[test]
fn the_target_comes_from_the_flag_the_variable_or_the_manifest() {
    let package = Package::new("precedence");
    let text = package.manifest_text("# As written.\n[package.metadata.freia]\ntarget = 'none'");
    let saved_on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    package.folder.write("Cargo.toml", saved_on_windows);
    package.run().measured(2, false);
    Run::with_stats(package.cargo(&["run"]).env("FREIA_TARGET", "cpu")).measured(2, true);
    let mut command = package.freia(&["run", "--target", "none"]);
    Run::with_stats(command.env("FREIA_TARGET", "cpu")).measured(2, false);
    assert_eq!(package.outputs("fused").len(), 1);

    let run = Run::of(package.cargo(&["build"]).env("FREIA_TARGET", "gpu"));
    run.exited_with(101)
        .said("FREIA_TARGET: unknown target `gpu`");
}

#[test]
fn a_wrong_setting_is_named_with_its_line() {
    let package = Package::new("settings");
    for (setting, cause) in [
        (
            "traget = 'cpu'",
            "`traget` in [package.metadata.freia]: unknown key (did you mean `target`?)",
        ),
        ("spok = { depth = 3 }", "did you mean `spoc.depth`?"),
        ("target = 3", "expected a string, found integer"),
        ("target = 'cpuu'", "`cpuu` (did you mean `cpu`?)"),
        ("disable = 'loops'", "expected an array of passes"),
        (
            "disable = ['lops']",
            "`lops` (did you mean `loops`?); the passes are",
        ),
        ("exclude = 'c'", "expected an array of paths, found string"),
        ("exclude = ['c/*.c']", "without wildcards"),
    ] {
        package.manifest(&format!("[package.metadata.freia]\n{setting}"));
        package
            .run()
            .exited_with(101)
            .said("Cargo.toml:11: ")
            .said(cause);
    }
    package.manifest("[package.metadata.friea]\ntarget = 'none'");
    let run = package.run().succeeded();
    run.said("Cargo.toml:10: [package.metadata.friea] is not read");
}

#[test]
fn a_workspaces_settings_hold_unless_the_package_has_its_own() {
    let package = Package::new("shared-settings");
    let workspace = "[workspace.metadata.freia]\ntarget = 'none'";
    package.manifest(workspace).run().measured(2, false);
    let both = format!("{workspace}\n[package.metadata.freia]\ntarget = 'cpu'");
    package.manifest(&both).run().measured(2, true);
    package.manifest("[workspace.metadata.freia]\ntraget = 'cpu'");
    let run = package.run().exited_with(101);
    run.said("Cargo.toml:11: `traget` in [workspace.metadata.freia]: unknown key");
}

#[test]
fn links_into_a_library_a_binary_that_never_names_it_and_tests() {
    let package = Package::new("linking");
    let library = "use freia as _;\nunsafe extern \"C\" { pub safe fn measure() -> i32; }\n\
                   #[test] fn unit() { assert_eq!(measure(), 2); }";
    package.folder.write("src/lib.rs", library);
    let through_library = "#[test] fn named() { assert_eq!(linking::measure(), 2); }";
    package.folder.write("tests/named.rs", through_library);
    package.run().measured(2, true);
    let run = Run::of(&mut package.freia(&["test", "--tests"])).succeeded();
    assert_eq!(run.stdout.matches("1 passed").count(), 2, "{}", run.stdout);

    // GNU ld, the default off x86-64, minds the order of libraries.
    let mut command = package.cargo(&["rustc", "--bin", "linking", "--"]);
    Run::of(command.arg("-Clink-arg=-fuse-ld=bfd")).succeeded();
}

#[test]
fn a_runtime_of_another_version_runs_the_program_as_written() {
    let package = Package::new("skewed");
    let script = r#"fn main() -> Result<(), freia_build::Error> {
        assert!(std::env::var("DEP_FREIA_VERSION").is_ok());
        unsafe { std::env::set_var("DEP_FREIA_VERSION", "0.0.1") };
        freia_build::Build::new().compile("vision")
    }"#;
    package.folder.write("build.rs", script);
    let run = package.run().measured(2, false);
    run.said("because freia is version 0.0.1 and freia-build");
}

#[test]
fn a_c_main_links() {
    let package = Package::new("c-main");
    package.folder.write("c/main.c", support::MAIN_C);
    let rust = "#![cfg_attr(not(test), no_main)]\nuse freia as _;";
    package.folder.write("src/main.rs", rust);
    package.run().measured(2, true);
}

#[test]
fn without_libclang_one_warning_lasts_until_it_is_installed() {
    let package = Package::new("no-libclang");
    let folder = &package.folder;
    folder.write("c/second.c", format!("#define MEASURE second\n{FUSED_C}"));
    fs::create_dir(folder.path("libraries")).unwrap();
    let mut command = package.cargo(&["run"]);
    command.env("LIBCLANG_PATH", folder.path("libraries"));
    let run = Run::with_stats(&mut command).measured(2, false);
    assert_eq!(
        run.stderr.matches("libclang-dev").count(),
        1,
        "{}",
        run.stderr
    );
    run.said("couldn't find any valid shared libraries");

    let resources = Run::of(folder.command("clang").arg("-print-resource-dir")).stdout;
    let library = PathBuf::from(resources.trim()).join("../../libclang.so");
    symlink(library, folder.path("libraries/libclang.so")).unwrap();
    let run = Run::with_stats(&mut command).measured(2, true);
    run.never_said("libclang-dev");
}

#[test]
fn follows_the_cc_variable_even_to_our_own_command() {
    let package = Package::new("compilers");
    let source = format!("#ifdef __clang__\n#define STEP 7\n#endif\n{FUSED_C}");
    package.folder.write("c/fused.c", source);
    Run::with_stats(package.cargo(&["run"]).env("CC", "clang")).measured(8, true);
    let mut command = package.cargo(&["run"]);
    command.env("CC", "cargo-freia cc");
    Run::with_stats(command.env("FREIA_CC", "gcc")).measured(2, true);
}

#[test]
fn links_with_the_flags_of_a_distribution_and_honours_the_linkers() {
    let package = Package::without_c("link-flags");
    let folder = &package.folder;
    folder.write(
        "c/fused.c",
        format!("int step(void);\n#define STEP step()\n{FUSED_C}"),
    );
    folder.write("c/step.c", "int step(void) { return 3; }");
    let mut command = package.cargo(&["run"]);
    Run::with_stats(command.env("CC", "gcc").env("CFLAGS", "-flto")).measured(4, true);

    let main = format!("{MAIN_RS}#[unsafe(no_mangle)] fn __wrap_step() -> i32 {{ 6 }}");
    folder.write("src/main.rs", main);
    let wrap = ["rustc", "--", "-Clink-arg=-Wl,--wrap=step"];
    Run::of(&mut package.cargo(&wrap)).succeeded();
    let program = folder.path("target/debug/link-flags");
    Run::with_stats(&mut folder.command(program)).measured(7, false);
}

#[test]
fn a_freia_library_of_the_packages_own_serves_its_calls() {
    let package = Package::new("own-library");
    let folder = &package.folder;
    let own = "#include <freia.h>\n\
               freia_status freia_aipo_global_max(const freia_data2d *in, int32_t *most)\n\
               { *most = 77; return FREIA_OK; }";
    let told_once = |run: Run| assert_eq!(run.stderr.matches("cargo freia compare").count(), 1);
    folder.write("c/own.c", own);
    told_once(package.run().measured(77, false));
    let mut trusting = package.cargo(&["run"]);
    Run::with_stats(trusting.env("FREIA_SETTINGS", "trust-library=true")).measured(2, true);

    fs::rename(folder.path("c/own.c"), folder.path("own.txt")).unwrap();
    let shared = ["cc", "-fPIC", "-c", "-xc", "own.txt"];
    Run::of(&mut folder.freia(&shared)).succeeded();
    Run::of(
        folder
            .command("cc")
            .args(["-shared", "own.o", "-olibown.so"]),
    )
    .succeeded();
    let script = r#"fn main() -> Result<(), freia_build::Error> {
        freia_build::Build::new().compile("vision")?;
        println!("cargo::rustc-link-search={}", env!("CARGO_MANIFEST_DIR"));
        Ok(println!("cargo::rustc-link-lib=own"))
    }"#;
    folder.write("build.rs", script);
    let mut command = package.freia(&["run"]);
    told_once(Run::with_stats(command.env("LD_LIBRARY_PATH", folder.path(""))).measured(77, false));
}

#[test]
fn another_packages_freia_library_serves_or_the_command_says_how_it_can() {
    let package = Package::new("sys-library");
    let folder = &package.folder;
    package.manifest("[dependencies.board]\npath = 'board'");
    folder.write("src/main.rs", format!("use board as _;{MAIN_RS}"));
    let manifest = "[package]\nname = 'board'\nedition = '2024'";
    folder.write("board/Cargo.toml", manifest);
    folder.write("board/src/lib.rs", "");
    folder.write("own.txt", OWN_LIBRARY);
    Run::of(folder.command("cc").args(["-fPIC", "-c", "-xc", "own.txt"])).succeeded();
    Run::of(folder.command("ar").args(["rc", "libown.a", "own.o"])).succeeded();
    let shared = ["-shared", "own.o", "-olibshared.so"];
    Run::of(folder.command("cc").args(shared)).succeeded();

    let print = |key: &str, value: &str| format!("println!(\"cargo::rustc-link-{key}={value}\");");
    let run = || Run::with_stats((package.freia(&["run"])).env("LD_LIBRARY_PATH", folder.path("")));
    for library in ["static=own", "shared"] {
        let search = print("search", folder.path("").to_str().unwrap());
        let link = print("lib", library);
        folder.write("board/build.rs", format!("fn main() {{ {search} {link} }}"));
        package.build_script("");
        run().said(&format!("print `cargo::rustc-link-lib={library}`"));

        let build = "freia_build::Build::new().compile(\"vision\").unwrap();";
        folder.write("build.rs", format!("fn main() {{ {build} {link} }}"));
        run().measured(77, false).never_said("rustc-link-lib");
    }
}
