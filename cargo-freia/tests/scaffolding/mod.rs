//! `cargo freia new` and `init`.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use expect_test::expect;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::support::package::target_folder;
use crate::support::{CARGO_FREIA, Folder, Run, repository};

const PACKAGE: &str = "[package]\nname = 'old-one'\nedition = '2021'\n";
const MAIN: &str = "fn main() {}\n";

fn read(folder: &Folder, name: &str) -> String {
    let text = fs::read_to_string(folder.path(name)).unwrap();
    text.replace(repository("").to_str().unwrap(), "CHECKOUT/")
}

fn contents(folder: &Folder) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = WalkDir::new(folder.path("")).into_iter().flatten();
    let with_bytes = |path: PathBuf| (path.clone(), fs::read(path).ok());
    paths.map(|entry| with_bytes(entry.into_path())).collect()
}

fn package(manifest: &str) -> Folder {
    let folder = Folder::new();
    folder
        .write("Cargo.toml", manifest)
        .write("src/main.rs", MAIN);
    folder
}

/// Runs `init`, and checks that Cargo reads the result and that a second run changes nothing.
#[track_caller]
fn init(folder: &Folder, options: &[&str]) -> Run {
    let run = || Run::of(folder.freia(&["init"]).args(options)).succeeded();
    let (first, after_first) = (run(), contents(folder));
    run().never_said("Updated").never_said("Created");
    assert!(contents(folder) == after_first);
    first
}

#[track_caller]
fn assert_refused(folder: &Folder, arguments: &[&str], status: i32, cause: &str) {
    let before = contents(folder);
    Run::of(&mut folder.freia(arguments))
        .exited_with(status)
        .said(cause);
    assert!(contents(folder) == before);
}

/// Runs the package in `name` with the profile of the other tests, whose dependencies it shares.
fn run_package(folder: &Folder, name: &str) -> Run {
    fs::copy(
        repository("Cargo.lock"),
        folder.path(name).join("Cargo.lock"),
    )
    .unwrap();
    let mut command = folder.freia(&["run", "--config", "profile.dev.debug=false"]);
    command.current_dir(folder.path(name));
    Run::with_stats(command.env("CARGO_TARGET_DIR", target_folder())).succeeded()
}

#[test]
fn a_new_project_runs_accelerated_in_either_language() {
    let folder = Folder::new();
    for (name, language) in [("m", "c"), ("new-rust", "rust")] {
        Run::of(&mut folder.freia(&["new", name, "--lang", language])).succeeded();
        let run = run_package(&folder, name).never_said("warning");
        assert_eq!(run.stdout, "596 pixels of outline\n");
        assert_eq!(run.stat("library_ops"), 0, "{language}");
        init(&folder, &["--manifest-path", &format!("{name}/Cargo.toml")]).said("Nothing to");
    }
}

#[test]
fn bad_names_and_existing_folders_are_refused() {
    let folder = Folder::new();
    folder.write("taken/notes.txt", "mine");
    assert_refused(&folder, &["new", "taken"], 101, "cargo freia init");
    assert_refused(&folder, &["new", "freia"], 2, "cannot itself be called");
    assert_refused(&folder, &["new", "3d"], 101, "digit");
    assert_refused(&folder, &["new", "a\"b"], 101, "invalid character");
    assert_refused(&folder, &["new", "a", "--lang", "go"], 2, "c, rust");
    assert_refused(&folder, &["init"], 101, "no Cargo.toml");
    let run = Run::of(&mut folder.freia(&["new", "my project", "--name", "mine"]));
    run.succeeded().said("cd 'my project'");
}

#[test]
fn a_project_depends_on_where_the_command_was_installed_from() {
    let root = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let command = root.path().join("bin/cargo-freia");
    fs::create_dir(root.path().join("bin")).unwrap();
    fs::hard_link(CARGO_FREIA, &command).unwrap();
    let version = env!("CARGO_PKG_VERSION");
    for (source, dependency) in [
        ("path+file:///anywhere", r#"{ path = "CHECKOUT/runtime" }"#),
        (
            "git+https://example.org/c+f.git?branch=next#0a1b",
            r#"{ git = "https://example.org/c+f.git", rev = "0a1b" }"#,
        ),
        (
            "registry+https://github.com/rust-lang/crates.io-index",
            &format!("{version:?}"),
        ),
        (
            "sparse+https://example.org/",
            &format!(
                r#"{{ version = "{version}", registry-index = "sparse+https://example.org/" }}"#
            ),
        ),
    ] {
        let record = format!("[v1]\n\"cargo-freia {version} ({source})\" = [\"cargo-freia\"]\n");
        fs::write(root.path().join(".crates.toml"), record).unwrap();
        let folder = package(PACKAGE);
        Run::of(folder.command(&command).arg("init")).succeeded();
        let manifest = read(&folder, "Cargo.toml");
        assert!(
            manifest.contains(&format!("\nfreia = {dependency}\n")),
            "{manifest}"
        );
        init(&folder, &[]).said("Nothing to");
    }
}

#[test]
fn init_keeps_comments_order_and_the_way_that_files_are_saved() {
    let manifest = "# Mine.\n[dependencies]\nzlib = '1' # last\nadler = '1'\n\n\
                    [package]\nname = 'old-one'\nedition = '2021'\n# publish = false";
    let folder = package(manifest);
    init(&folder, &[]);
    let edited = read(&folder, "Cargo.toml");
    expect![[r#"
        # Mine.
        [dependencies]
        zlib = '1' # last
        adler = '1'
        freia = { path = "CHECKOUT/runtime" }

        [package]
        name = 'old-one'
        edition = '2021'
        # publish = false

        [build-dependencies]
        freia-build = { path = "CHECKOUT/build-support" }

        [package.metadata.freia]
        target = "cpu"

        [profile.dev.build-override]
        incremental = false
    "#]]
    .assert_eq(&edited);
    assert!(read(&folder, "build.rs").contains(r#".compile("old_one_freia")"#));
    let main = read(&folder, "src/main.rs");
    assert!(main.starts_with("use freia as _;") && main.ends_with(MAIN));

    let on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let folder = package(&on_windows(manifest));
    folder.write("src/main.rs", on_windows(MAIN));
    let path = folder.path("Cargo.toml");
    fs::set_permissions(&path, PermissionsExt::from_mode(0o664)).unwrap();
    init(&folder, &[]);
    assert_eq!(read(&folder, "Cargo.toml"), on_windows(&edited));
    assert_eq!(read(&folder, "src/main.rs"), on_windows(&main));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o664);
}

#[test]
fn init_follows_inline_tables_and_dotted_keys_and_changes_no_value() {
    let folder = package(
        "package = { name = 'old-one', metadata = { mine = 1 } }\n\
         build-dependencies.cc = '1'\n\
         profile.dev = { build-override = { incremental = true } }\n\n\
         [dependencies.vision]\npackage = 'freia'\nversion = '0.1'\n",
    );
    init(&folder, &[]);
    expect![[r#"
        package = { name = 'old-one', metadata = { mine = 1 , freia = { target = "cpu" } } }
        build-dependencies.cc = '1'
        build-dependencies.freia-build = { path = "CHECKOUT/build-support" }
        profile.dev = { build-override = { incremental = true } }

        [dependencies.vision]
        package = 'freia'
        version = '0.1'
    "#]]
    .assert_eq(&read(&folder, "Cargo.toml"));
    assert!(read(&folder, "src/main.rs").starts_with("extern crate vision as _;"));

    let folder = package(&format!("{PACKAGE}metadata = 1\n"));
    assert_refused(
        &folder,
        &["init"],
        101,
        "`package.metadata` must be a table",
    );
    assert_refused(&package("[package"), &["init"], 101, "Cargo.toml");
}

#[test]
fn a_build_script_is_never_overwritten() {
    for (setting, script) in [
        ("", "build.rs"),
        ("build = 'tools/make.rs'", "tools/make.rs"),
    ] {
        let folder = package(&format!("{PACKAGE}{setting}"));
        folder.write(script, MAIN);
        init(&folder, &[])
            .said(script)
            .said("freia_build::Build::new()");
        assert_eq!(read(&folder, script), MAIN);
        assert_eq!(folder.path("build.rs").exists(), script == "build.rs");
    }
    let folder = package(&format!("{PACKAGE}build = false"));
    init(&folder, &[]).said("`build = false`");
    assert!(!folder.path("build.rs").exists());
}

#[test]
fn a_workspace_gets_the_profile_and_the_vendored_crates_once() {
    let folder = Folder::new();
    folder.write(
        "Cargo.toml",
        "[workspace]\nresolver = '3'\nmembers = ['apps/old']\n",
    );
    folder
        .write("apps/old/Cargo.toml", PACKAGE)
        .write("apps/old/src/lib.rs", "");
    assert_refused(&folder, &["init"], 2, "cargo freia init -p old-one");
    assert_refused(&folder, &["init", "-p", "old"], 2, "has no package `old`");

    init(&folder, &["-p", "old-one", "--vendor"]).said("Vendored");
    let run = Run::of(&mut folder.freia(&["new", "young", "--vendor"]));
    run.succeeded().never_said("Vendored");
    expect![[r#"
        [workspace]
        resolver = '3'
        members = ['apps/old', "young"]
        exclude = ["vendor-freia"]

        [profile.dev.build-override]
        incremental = false
    "#]]
    .assert_eq(&read(&folder, "Cargo.toml"));
    assert!(read(&folder, "apps/old/Cargo.toml").contains(r#""../../vendor-freia/runtime""#));
    assert!(!read(&folder, "young/Cargo.toml").contains("profile"));

    fs::copy(repository("Cargo.lock"), folder.path("Cargo.lock")).unwrap();
    let tree = Run::of(folder.command(env!("CARGO")).arg("tree")).succeeded();
    assert!(
        tree.stdout.contains("vendor-freia/templates"),
        "{}",
        tree.stdout
    );
    assert!(!tree.stdout.contains(repository("").to_str().unwrap()));
}
