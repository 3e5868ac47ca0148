//! `cargo freia build`, `run` and `test`; `new` and `init`.

mod compare;
mod manual;
#[cfg(feature = "__bindgen")]
mod mixed_example;
mod scaffolding;
mod support;

use std::{env, fs};

use support::package::{MAIN_RS, Package};
use support::{CARGO_FREIA, Folder, Run};

#[test]
fn a_build_says_what_it_did_also_when_fresh() {
    let package = Package::new("summary");
    let line = "Freia summary: target cpu, 1 region in 1 file, 3 operations before and 3 after\n";
    Run::of(&mut package.freia(&["build"]))
        .succeeded()
        .said(line);
    let again = Run::of(&mut package.freia(&["build"])).succeeded();
    assert_eq!(again.said(line).never_said("Compiling").stdout, "");
    Run::of(&mut package.freia(&["build", "-q"]))
        .succeeded()
        .never_said("Freia");

    let json = Run::of(&mut package.freia(&["build", "--message-format", "json"])).said(line);
    let last: serde_json::Value = json.stdout.lines().last().unwrap().parse().unwrap();
    assert_eq!(last["reason"], "build-finished");
}

#[test]
fn arguments_and_exit_statuses_pass_through() {
    let package = Package::new("passing");
    let program = r#"
        fn main() {
            let unused = 0;
            print!("{:?} {}", Vec::from_iter(std::env::args().skip(1)), cfg!(feature = "extra"));
            std::process::exit(7);
        }
        #[test] fn fails() { panic!("on purpose"); }"#;
    package.manifest("[features]\nextra = []");
    package.folder.write("src/main.rs", program);
    let arguments = [
        "run",
        "-F",
        "extra",
        "--target=none",
        "--",
        "--target",
        "x",
        "--",
    ];
    let run = Run::of(&mut package.freia(&arguments)).exited_with(7);
    assert_eq!(run.stdout, r#"["--target", "x", "--"] true"#);
    assert_eq!(
        run.stderr.matches("unused variable").count(),
        1,
        "{}",
        run.stderr
    );
    let run = Run::of(&mut package.freia(&["run", "a", "--target", "x"])).exited_with(7);
    assert_eq!(run.stdout, r#"["a", "--target", "x"] false"#);

    let run = Run::of(&mut package.freia(&["test"])).exited_with(101);
    assert!(run.stdout.contains("on purpose"), "{}", run.stdout);
    Run::of(&mut package.freia(&["test", "--", "--skip", "fails"])).succeeded();
    Run::of(&mut package.freia(&["build", "--no-such-flag"])).exited_with(1);

    package
        .folder
        .write("src/main.rs", "fn main() { missing() }");
    Run::of(&mut package.freia(&["run"]))
        .exited_with(101)
        .said("error[E0425]");
}

#[test]
fn one_target_is_ours_and_one_is_cargos() {
    let package = Package::new("two-targets");
    let version = Run::of(&mut package.cargo(&["-vV"])).stdout;
    let host = version
        .lines()
        .find_map(|l| l.strip_prefix("host: "))
        .unwrap();
    let mut command = package.freia(&["run", "-v", "--target", host, "--target", "none"]);
    let run = Run::with_stats(&mut command).measured(2, false);
    run.said(&format!("{host}/debug/two-targets"));
}

#[test]
fn an_unknown_target_lists_the_known_ones() {
    let folder = Folder::new();
    for (command, name) in [("build", "cpuu"), ("run", "c-pu"), ("cc", "cpuu")] {
        let run = Run::of(&mut folder.freia(&[command, "--target", name])).exited_with(2);
        run.said(&format!("unknown target `{name}`"))
            .said("\n  cpu ")
            .said("\n  none ");
    }
    let run = Run::of(&mut folder.freia(&["test", "--target=cpu", "--target=none"]));
    run.exited_with(2).said("both `cpu` and `none`");
    Run::of(&mut folder.freia(&["build", "--target"])).exited_with(2);
}

#[test]
fn a_package_that_is_not_set_up_is_told_how() {
    let package = Package::new("not-set-up");
    let folder = &package.folder;
    folder.write("src/main.rs", MAIN_RS.replace("use freia as _;", ""));
    Run::of(&mut package.freia(&["build"]))
        .exited_with(101)
        .said("add `use freia as _;`");

    fs::remove_file(folder.path("build.rs")).unwrap();
    folder.write("src/main.rs", "fn main() {}");
    let run = Run::of(&mut package.freia(&["build"])).succeeded();
    run.said("nothing in this build uses freia-build")
        .said("cargo freia init");

    folder.write(
        "Cargo.toml",
        "[package]\nname = 'not-set-up'\nedition = '2024'",
    );
    let run = Run::of(&mut package.freia(&["build"])).exited_with(101);
    run.said("not set up").said("cargo freia init");

    let run = Run::of(&mut Folder::new().freia(&["build"])).exited_with(101);
    run.said("could not find `Cargo.toml`");
}

#[test]
fn starts_from_cargo_or_directly() {
    let folder = Folder::new();
    let mut through_cargo = folder.command(env!("CARGO"));
    through_cargo
        .env("CARGO_HOME", folder.path("home"))
        .arg("freia");
    for mut command in [
        through_cargo,
        folder.freia(&[]),
        folder.command(CARGO_FREIA),
    ] {
        let help = Run::of(command.args(["cc", "--help"])).succeeded().stdout;
        assert!(
            help.contains("Usage: cargo freia cc") && help.contains("\n  none "),
            "{help}"
        );
    }
}

#[test]
fn a_run_on_a_simulator_ends_with_its_passes_and_cycles() {
    let package = Package::new("simulated");
    package.manifest("[package.metadata.freia.spoc]\ndepth = 3");
    let run = |settings: &str| {
        let mut command = package.freia(&["run", "--target", "spoc"]);
        let run = Run::with_stats(command.env("FREIA_SETTINGS", settings)).measured(2, true);
        let cycles = run.stat("device_cycles");
        run.said(&format!("   Simulated 1 pass, {cycles} cycles\n"));
        cycles
    };
    assert!(run("") < run("spoc.depth=4"));

    // The exported C lies in the package, and must not become one of its sources.
    let marked = "#[freia::accelerate]\nfn _grow(im: &freia::Image<u8>) -> freia::Image<u8> { im.not().add(im) }";
    package
        .folder
        .write("src/main.rs", format!("{MAIN_RS}{marked}"));
    for _ in 0..2 {
        let mut command = package.freia(&["run", "--target", "spoc", "--export", "board"]);
        let run = Run::of(&mut command).succeeded().said("Exported 2 sources");
        assert_eq!(run.stderr.matches("is simulated").count(), 1, "{run:?}");
    }
    for file in ["c/fused.c", "c/fused.helpers.c", "src/main.rs.helpers.c"] {
        assert!(package.folder.path("board").join(file).exists(), "{file}");
    }
    package.manifest("[package.metadata.freia.spoc]\ndepth = 0");
    Run::of(&mut package.freia(&["build"]))
        .exited_with(101)
        .said("Cargo.toml:11: `spoc.depth` in [package.metadata.freia]: expected a whole number");
}
