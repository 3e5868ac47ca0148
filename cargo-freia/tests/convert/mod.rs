//! `cargo freia convert`, and the trees that it makes, as users build and edit them.

mod builds;
mod confined;
mod edits;
mod flags;
mod staleness;
mod trees;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use walkdir::WalkDir;

use crate::support::{FUSED_C, Folder, MAIN_C, Program, Run, repository};

impl Folder {
    /// Copies a folder of the repository to `name`.
    fn copy_in(&self, from: &str, name: &str) -> &Self {
        for entry in WalkDir::new(repository("examples").with_file_name(from)) {
            let entry = entry.unwrap();
            if entry.file_type().is_file() {
                let to = format!("{name}/{}", entry.relative_path().display());
                self.write(&to, fs::read(entry.path()).unwrap());
            }
        }
        self
    }

    /// A folder whose `tree` holds one of the test trees.
    fn with_tree(name: &str) -> Self {
        let folder = Folder::new();
        folder.copy_in(&format!("cargo-freia/tests/c/convert/{name}"), "tree");
        folder.write("tree/main.c", include_str!("../c/convert/main.c"));
        folder
    }

    /// Runs the command with the words of `line`.
    fn convert(&self, line: &str) -> Run {
        Run::of(self.freia(&["convert"]).args(line.split(' ')))
    }

    /// Builds a converted tree where neither libclang nor this command can be used.
    #[track_caller]
    fn make_converted(&self, line: &str) -> Run {
        static CACHED_RUNTIME: std::sync::Once = std::sync::Once::new();
        CACHED_RUNTIME.call_once(|| drop(Program::from_text("int main(){}", "none", &[])));
        let mut make = self.command("make");
        make.env("LIBCLANG_PATH", "/nowhere").env("CARGO", "false");
        Run::of(make.args(["-j2", "-C"]).args(line.split(' '))).succeeded()
    }

    /// Builds a tree through `cargo freia cc`, which passes its `GNUmakefile` by.
    #[track_caller]
    fn make_through_cc(&self, line: &str, target: &str) -> Run {
        let cc = format!("CC='{}' cc --target {target}", crate::support::CARGO_FREIA);
        let mut make = self.command("make");
        Run::of(
            make.args(["-Bf", "Makefile", &cc, "-C"])
                .args(line.split(' ')),
        )
        .succeeded()
    }

    #[track_caller]
    fn start(&self, program: &str) -> Run {
        Run::with_stats(&mut self.command(self.path(program))).succeeded()
    }

    fn bytes_of(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    #[track_caller]
    fn replace_in(&self, name: &str, old: &str, new: &str) {
        let text = String::from_utf8(self.bytes_of(name)).unwrap();
        assert!(text.contains(old), "no `{old}` in {name}");
        self.write(name, text.replacen(old, new, 1));
    }

    /// The contents and the time of every file under `name`.
    fn snapshot(&self, name: &str) -> BTreeMap<PathBuf, (Vec<u8>, std::time::SystemTime)> {
        let entries = WalkDir::new(self.path(name))
            .into_iter()
            .map(Result::unwrap);
        let files = entries.filter(|entry| entry.file_type().is_file());
        let state = |entry: walkdir::DirEntry| {
            let time = entry.path().metadata().unwrap().modified().unwrap();
            (
                entry.relative_path().into(),
                (fs::read(entry.path()).unwrap(), time),
            )
        };
        files.map(state).collect()
    }
}

impl Run {
    #[track_caller]
    fn printed_line(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "no `{text}` in:\n{}",
            self.stdout
        );
        self
    }

    /// The objects of `--message-format json` that have this reason.
    fn objects(&self, reason: &str) -> Vec<serde_json::Value> {
        let all = self
            .stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap());
        all.filter(|it: &serde_json::Value| it["reason"] == reason)
            .collect()
    }
}

#[test]
fn the_legacy_example_gives_the_same_results_on_each_kind_of_target() {
    let folder = Folder::new();
    folder.copy_in("examples/legacy", "tree");
    folder.make_through_cc("tree", "none");
    let expected = folder.start("tree/inspect");
    assert_eq!(expected.stdout.lines().count(), 4);
    // One folder, with the objects of the build before: each conversion must get them rebuilt.
    for target in ["aipo", "cpu", "terapix"] {
        let line = format!("tree --out-dir out --target {target}");
        folder
            .convert(&line)
            .succeeded()
            .printed_line("3 regions in 2 of 5 C files");
        folder.make_converted("out").never_said("warning");
        let run = folder.start("out/inspect");
        assert_eq!(run.stdout, expected.stdout, "on {target}");
        assert_eq!(
            (run.stat("helper_runs"), run.stat("guard_failures")),
            (12, 0)
        );
        assert_eq!(
            run.stat("library_ops") == 0,
            target != "aipo",
            "on {target}"
        );
        assert_eq!(run.stat("device_passes") > 0, target == "terapix");
    }
}

#[test]
fn every_byte_is_kept_wherever_a_region_lies() {
    let folder = Folder::with_tree("awkward");
    let text = String::from_utf8(folder.bytes_of("tree/cases.c")).unwrap();
    let text = text.replace('\n', "\r\n").replace("\\351", "\0");
    let latin = text
        .trim_end()
        .bytes()
        .map(|byte| if byte == 0 { 0xe9 } else { byte });
    let original = Vec::from_iter(b"\xef\xbb\xbf".iter().copied().chain(latin));
    folder.write("tree/cases.c", &original);

    let run = folder.convert("tree --out-dir out --target aipo --message-format json");
    let run = run.succeeded();
    let left = run.objects("left-alone").into_iter().map(|it| {
        let (span, code) = (&it["span"], &it["cause"]["code"]);
        format!("{}:{} {code}", span["file_name"], span["line_start"]).replace('"', "")
    });
    let expected = [
        "cases.c:39 inside-macro",
        "cases.c:42 changed-by-macro",
        "cases.c:45 file-name",
        "inline.h:3 included-file",
    ];
    assert_eq!(Vec::from_iter(left), expected);
    assert_eq!(run.objects("summary")[0]["regions"], 3);
    let converted = folder.bytes_of("out/cases.c");
    assert!(
        converted
            .windows(2)
            .all(|two| two[1] != b'\n' || two[0] == b'\r')
    );

    let diff = folder
        .freia(&["convert", "tree", "--dry-run", "--target", "aipo"])
        .output();
    folder.copy_in("cargo-freia/tests/c/convert/awkward", "patched");
    folder
        .write("patched/cases.c", &original)
        .write("diff", diff.unwrap().stdout);
    Run::of(
        folder
            .command("git")
            .args(["-C", "patched", "apply", "../diff"]),
    )
    .succeeded();
    assert!(folder.bytes_of("patched/cases.c") == converted);
    assert!(!folder.path("tree/freia-support").exists());

    folder.make_through_cc("tree", "none");
    folder.make_converted("out").never_said("warning");
    let run = folder.start("out/program");
    assert_eq!(run.stdout, folder.start("tree/program").stdout);
    assert_eq!(run.stat("helper_runs"), 3);

    let before = folder.snapshot("out");
    folder
        .convert("out --in-place --allow-no-vcs")
        .succeeded()
        .printed_line("nothing to change");
    assert!(folder.snapshot("out") == before);
    folder
        .convert("out --in-place --allow-no-vcs --target none")
        .succeeded();
    assert!(folder.bytes_of("out/cases.c") == original);
}

/// The fixture is never to be converted again: it stands for the trees that users have committed.
#[test]
fn a_file_in_the_first_format_is_still_understood() {
    let folder = Folder::new();
    folder.copy_in("cargo-freia/tests/c/convert/format1", "tree");
    Program::from_files(&[folder.path("tree/converted.c")], "aipo", &[])
        .run(&[])
        .succeeded()
        .printed_line("765 at line 12");
    let run = folder.convert("tree --out-dir again").succeeded();
    run.printed_line("target aipo: 1 region");
    folder.make_converted("again").never_said("warning");
    let run = folder
        .start("again/converted")
        .printed_line("765 at line 12");
    assert_eq!(run.stat("helper_runs"), 1);
    folder
        .convert("tree --out-dir plain --target none")
        .succeeded();
    assert!(folder.bytes_of("plain/converted.c") == folder.bytes_of("tree/original.txt"));

    let text = String::from_utf8(folder.bytes_of("tree/converted.c")).unwrap();
    for (edited, complaint) in [
        (
            text.replace("FRESH_1_", "FRESH_2_"),
            "converted.c:9:1: a later release",
        ),
        (
            text.replacen("#endif", "//", 1),
            "converted.c:9:1: this inserted block has lost",
        ),
    ] {
        folder.write("tree/converted.c", edited);
        folder
            .convert("tree --check")
            .exited_with(101)
            .said(complaint);
    }
}

/// `tree` holds a program that prints `STEP + 1`.
fn small_tree() -> Folder {
    let folder = Folder::new();
    folder
        .write("tree/main.c", MAIN_C)
        .write("tree/fused.c", FUSED_C);
    folder
}
