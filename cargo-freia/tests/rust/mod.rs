//! Rust under `#[freia::accelerate]`, in a workspace of a program and a library.

use std::fs;

use crate::support::package::Package;
use crate::support::{Run, repository};

const MAIN: &str = include_str!("package/main.rs");

fn workspace() -> Package {
    let package = Package::without_c("marked");
    let folder = &package.folder;
    let library = format!(
        "[package]\nname = 'library'\nedition = '2018'\n\
         [features]\nprobed = []\n[dependencies]\nvision.workspace = true\n\
         [build-dependencies]\nfreia-build.path = {:?}\n",
        repository("build-support")
    );
    folder.write("library/Cargo.toml", library);
    folder.write("library/build.rs", include_str!("package/probing.rs"));
    folder.write("library/src/others.rs", include_str!("package/others.rs"));
    // Where `#[path]` looks for it, from a module that is written inline.
    folder.write(
        "library/src/with_unread_module/platform.rs",
        include_str!("package/platform.rs"),
    );
    package.add_procedural_macros();
    package.manifest(&format!(
        "[workspace.dependencies]\nvision = {{ package = 'freia', path = {:?} }}\n\
         [features]\nwide = []\n[dependencies.library]\npath = 'library'\n\
         [dependencies.procedural]\npath = 'procedural'\n[dependencies.log]\nversion = '0.4'\n\
         [dependencies.tracing]\nversion = '0.1'\ndefault-features = false",
        repository("runtime")
    ));
    // As some editors save it.
    let saved = format!(
        "\u{feff}{}",
        include_str!("package/library.rs").replace('\n', "\r\n")
    );
    folder.write("library/src/lib.rs", saved);
    folder.write(
        "library/tests/program.rs",
        include_str!("package/program.rs"),
    );
    folder.write(
        "library/examples/program.rs",
        include_str!("package/program.rs"),
    );
    folder.write("src/main.rs", MAIN);
    for (name, text) in [
        ("accepted", include_str!("package/accepted.rs")),
        ("corners", include_str!("package/corners.rs")),
        ("effects", include_str!("package/effects.rs")),
        ("everyday", include_str!("package/everyday.rs")),
        ("foreign", include_str!("package/foreign.rs")),
        ("included", include_str!("package/included.rs")),
        ("names", include_str!("package/names.rs")),
        ("ordinary", include_str!("package/ordinary.rs")),
        ("sums", include_str!("package/sums.rs")),
        ("surrounded", include_str!("package/surrounded.rs")),
        ("unread", include_str!("package/unread.rs")),
    ] {
        folder.write(&format!("src/{name}.rs"), text);
    }
    package
}

/// Runs Cargo where libclang cannot be found.
fn cargo(package: &Package, arguments: &str) -> Run {
    let mut command = package.cargo(&Vec::from_iter(arguments.split(' ')));
    Run::with_stats(command.env("LIBCLANG_PATH", package.folder.path("src")))
}

fn place_of(text: &str) -> String {
    let line = MAIN.lines().position(|line| line.contains(text)).unwrap();
    format!("src/main.rs:{}:", line + 1)
}

/// One test, since each step reuses what the one before has built.
#[test]
fn marked_rust_is_fused_and_cannot_be_told_from_what_was_written() {
    let package = workspace();
    let fused = cargo(&package, "run -- fused")
        .succeeded()
        .never_said("warning");
    assert_eq!(
        [fused.stat("library_ops"), fused.stat("guard_failures")],
        [0, 0]
    );
    let foreign = cargo(&package, "run -- foreign").succeeded();
    assert!(foreign.stat("helper_runs") > 0);
    let sums = cargo(&package, "run -- sums").succeeded();
    assert_eq!(
        [sums.stat("library_ops"), sums.stat("guard_failures")],
        [0, 0]
    );
    let overflows = cargo(&package, "run -- overflows").succeeded();
    assert!(
        overflows
            .stdout
            .starts_with("(3060000000, 12000000) None 255 0\n")
    );
    let overflows = overflows.said("src/sums.rs:").said("use `global_sum`");
    assert_eq!(overflows.stdout.matches("None").count(), 4);
    let panicked = cargo(&package, "run -- panic").exited_with(101);
    panicked
        .said(&place_of("Divides by zero"))
        .said("attempt to divide by zero");
    let full = fs::File::create("/dev/full").unwrap();
    assert!(
        package
            .cargo(&["run", "-q", "--", "print"])
            .stdout(full)
            .status()
            .unwrap()
            .success()
    );
    package.assert_fresh();

    for command in [
        "test -p library --test program",
        "run -p library --example program",
    ] {
        let run = cargo(&package, command).succeeded().never_said("warning");
        assert_eq!([run.stat("library_ops"), run.stat("helper_runs")], [0, 1]);
    }
    for (probed, volume) in [(true, "volume 100\n"), (false, "volume 60\n")] {
        let mut command = package.cargo(&["run", "-p", "library", "--example", "program"]);
        let run = Run::of(command.envs(probed.then_some(("PROBED", "1")))).succeeded();
        assert_eq!(run.stdout, volume);
    }

    let explained = Run::of(&mut package.freia(&["explain"])).succeeded().stdout;
    for text in [
        "in `push`",
        "self.background",
        "`library::edges` is in another crate",
        ": call left alone in `with_unfusable_closure`",
        "[unmarked]: all calls left alone in `forgotten`",
    ] {
        assert!(explained.contains(text), "{text} is not in\n{explained}");
    }
    // Both versions of a loop on `global_vol` have the shortcut.
    let converge = explained
        .split("region ")
        .find(|it| it.contains("in `converge`"));
    assert_eq!(
        converge.unwrap().matches("jumps to its").count(),
        2,
        "{explained}"
    );
    for (function, regions) in [
        ("let_else", 1),
        ("running", 1),
        ("taken", 1),
        ("overwritten", 1),
        ("cleared", 1),
        ("learning", 1),
        ("by_mode", 1),
        ("windows", 1),
        ("masked", 1),
        ("in_a_loop", 1),
        ("through_a_pointer", 1),
        ("inspect_among", 1),
        // One for when logging is off, around three for when it is on.
        ("logged", 4),
    ] {
        let found = explained
            .matches(&format!(" operations in `{function}`"))
            .count()
            + explained
                .matches(&format!(" operation in `{function}`"))
                .count();
        assert_eq!(found, regions, "{function} in\n{explained}");
    }
    assert!(!explained.contains("alone in `twice`"), "{explained}");
    let remarks = explained.matches("left alone in `with_unfusable_closure`");
    assert_eq!(remarks.count(), 1, "{explained}");

    for (right, wrong, code) in [
        (
            "self.background.sup(frame)",
            "self.background.sup(frame).add_const(true)",
            "E0308",
        ),
        (
            "let eroded = frame.erode",
            "drop(frame); println!(); let eroded = frame.erode",
            "E0382",
        ),
        (
            "image.sub_const(least)",
            "image.sub_const(lest)",
            "a local variable with a similar name exists",
        ),
        (
            "sub_const(least).mul_const(gain)",
            "sub_const(least).mul_const(gain);",
            "remove this semicolon",
        ),
    ] {
        package
            .folder
            .write("src/main.rs", MAIN.replace(right, wrong));
        for command in ["check", "build"] {
            let run = cargo(&package, command).exited_with(101).said(code);
            assert_eq!(run.stderr.matches("error[").count(), 1, "{}", run.stderr);
            // The source line that rustc shows, after its number.
            let shown = format!("{} |", place_of(right).split(':').nth(1).unwrap());
            run.said(&shown)
                .never_said("accelerate]")
                .never_said("__freia");
        }
    }

    package.folder.write("src/main.rs", MAIN);
    for script in ["build.rs", "library/build.rs"] {
        fs::remove_file(package.folder.path(script)).unwrap();
    }
    for (part, accelerated) in [
        ("fused", fused),
        ("foreign", foreign),
        ("sums", sums),
        ("overflows", overflows),
    ] {
        let written = cargo(&package, &format!("run -- {part}"))
            .succeeded()
            .never_said("warning");
        assert_eq!(written.stat("helper_runs"), 0);
        assert_eq!(accelerated.stdout, written.stdout);
    }
}
