//! The runtime that a link adds is small, names nothing of the builder's, and gets along with other libraries.

use std::fs;

use super::tool;
use crate::support::{Folder, Program, Run, repository, workload_file};
use crate::{COMPILERS, cc, contains, sources, start};

/// It copies channel 0 to channel 1, and so needs the part of the runtime that is in Rust.
fn copy_frames() -> Vec<u8> {
    fs::read(repository("runtime/tests/c/copy_frames.c")).unwrap()
}

#[test]
fn a_stripped_workload_fits_in_250_kb() {
    let files = ["toggle.c", "harness.c"].map(workload_file);
    let program = Program::from_files(&files, "cpu", &["-O2", "-s"]);
    let bytes = fs::metadata(program.folder.path("program")).unwrap().len();
    assert!(bytes <= 250_000, "{bytes}");
}

#[test]
fn a_program_that_needs_no_rust_builds_without_it() {
    let folder = sources();
    folder.write("frames.c", copy_frames());
    folder.write("old-cargo", "#!/bin/sh\n[ $1 = --version ]\n");
    tool(&folder, "chmod +x old-cargo");
    let link = |line: &str| {
        let mut command = folder.freia(&["cc"]);
        command.env("CARGO", folder.path("old-cargo"));
        Run::of(
            command
                .env("FREIA_CACHE_DIR", folder.path("cache"))
                .args(line.split(' ')),
        )
    };
    link("fused.c main.c").succeeded().never_said("Rust");
    start(&folder, "a.out").measured(2, true);

    link("frames.c")
        .succeeded()
        .said("will not read or write PNG");
    folder.write("in.pgm", "P5 1 1 255 *");
    let copy = |to: &str| {
        let mut command = folder.command(folder.path("a.out"));
        Run::of(command.env("FREIA_IN0", "in.pgm").env("FREIA_OUT1", to))
    };
    copy("out.pgm").succeeded();
    assert!(fs::read(folder.path("out.pgm")).unwrap().ends_with(b"\n*"));
    copy("out.png").said("out.png: this program has no PNG support");

    link("--target spoc fused.c main.c")
        .exited_with(101)
        .said("the simulators need Cargo");
}

#[test]
fn the_rust_parts_link_beside_another_rust_library_and_name_no_folder() {
    let folder = sources();
    folder.write("frames.c", copy_frames());
    folder.write(
        "hello.rs",
        r#"#[no_mangle] pub extern "C" fn hello() { println!("hello"); }"#,
    );
    tool(&folder, "rustc --crate-type=staticlib hello.rs");
    cc(&folder, "--target spoc -c fused.c").succeeded();
    cc(&folder, "-Dmain=copy_frames -c frames.c").succeeded();
    for line in [
        "-Wl,-u,hello libhello.a",
        "-fuse-ld=lld -Wl,-u,hello libhello.a",
        "-s",
    ] {
        cc(&folder, &format!("main.c fused.o frames.o {line}")).succeeded();
        start(&folder, "a.out").measured(2, true);
    }
    let program = fs::read(folder.path("a.out")).unwrap();
    let home = std::env::home_dir().unwrap().display().to_string() + "/";
    for path in [&home, env!("CARGO_TARGET_TMPDIR"), "/.cargo/"] {
        assert!(!contains(&program, path), "{path}");
    }
}

#[test]
fn debug_information_does_not_name_the_cache() {
    let folder = sources();
    for compiler in COMPILERS {
        let objects = ["one", "two"].map(|cache| {
            let mut command = folder.freia(&["cc", "--cc", compiler, "-g", "-c", "fused.c"]);
            let object = format!("{cache}.o");
            command.args(["-o", &object]);
            Run::of(command.env("FREIA_CACHE_DIR", folder.path(cache))).succeeded();
            fs::read(folder.path(&object)).unwrap()
        });
        assert!(objects[0] == objects[1], "{compiler}");
    }
}

#[test]
fn shared_libraries_that_hide_the_runtime_count_together() {
    let folder = sources();
    folder.write("only.map", "{ global: measure; local: *; };");
    folder.write("host.c", include_str!("../c/linking/plug_in_host.c"));
    for (name, hiding) in [
        ("a", "--version-script=only.map"),
        ("b", "--exclude-libs,ALL"),
        ("c", "-Bsymbolic"),
    ] {
        cc(
            &folder,
            &format!("-shared -fPIC fused.c -Wl,{hiding} -o {name}.so"),
        )
        .succeeded();
    }
    tool(&folder, "cc host.c -ldl");
    let mut host = folder.command(folder.path("a.out"));
    let run = Run::with_stats(host.args(["./a.so", "./b.so", "./c.so", "./a.so"])).succeeded();
    assert_eq!(run.stdout, "2\n".repeat(4));
    assert_eq!(
        (run.stat("helper_runs"), run.stat("guard_failures")),
        (4, 0)
    );
}

/// The build fails at once here, after saying for which machine it was.
#[test]
fn the_machine_follows_the_compilers_macros() {
    let folder = Folder::new();
    folder.write("main.c", "int main(void) { return 0; }");
    for (flags, triple) in [
        (
            "--target=arm-poky-linux-gnueabi -mcpu=cortex-a9 -mfloat-abi=hard",
            "armv7-unknown-linux-gnueabihf",
        ),
        (
            "--target=arm-linux-gnueabihf -march=armv6 -mfpu=vfp",
            "arm-unknown-linux-gnueabihf",
        ),
        (
            "--target=arm-openwrt-linux-musleabi -march=armv5te -mfloat-abi=soft",
            "armv5te-unknown-linux-musleabi",
        ),
        ("--target=riscv64-linux-gnu", "riscv64gc-unknown-linux-gnu"),
        (
            "--target=x86_64-redhat-linux -m32",
            "i686-unknown-linux-gnu",
        ),
    ] {
        let mut command =
            folder.freia(&["cc", "--cc", &format!("clang -nostdinc {flags}"), "main.c"]);
        Run::of(command.env("FREIA_CACHE_DIR", folder.path("cache")))
            .exited_with(101)
            .said(&format!("building the runtime for {triple}, once"));
    }
}
